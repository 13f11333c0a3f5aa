/* A texture instruction bound to its descriptors, and the arithmetic that all its kernels share.
 *
 * The hardware's filter arithmetic has not been measured. The general path defines ours, and every
 * vector kernel gives the same bits. */
#pragma once

#include "base/cpu.h"
#include "isa/isa.h"
#include "sim/image/decoded.h"
#include "sim/shader/texture.h"

#define QN_SUBTEXEL_BITS 8
#define QN_SUBTEXELS (1 << QN_SUBTEXEL_BITS)
#define QN_LOD_BITS 8
#define QN_LOD_STEPS (1 << QN_LOD_BITS)
/* Instructions and samplers give a LOD in 64ths, each of this many steps. */
#define QN_LOD_FIELD_STEPS (QN_LOD_STEPS / QN_HW_LOD_STEPS)

/* A coordinate that does not repeat is clamped to this: beyond the reach of any texel offset. */
#define QN_FAR_COORDINATE 16.0f

/* The hardware's logarithm is exact at 1, 1.25, 1.5, 1.75 and 2, and straight between: that gives
 * all twelve recorded LODs to the step. It is concave, so for a length of 1 + m it is the least of
 * these lines `slope * m + intercept`, in steps. */
#define QN_LOG2_LINES(X, lift)                                                                     \
    X(329.65437f, 0.0f)                                                                            \
    X(269.34723f, 15.076784f + (lift)) X(227.72984f, 35.885483f) X(197.26856f, 58.731440f)

/* No LOD was recorded with the nearest mip filter. There, the second line is lifted so that the
 * level changes just above a length of sqrt(2), as with an exact logarithm. */
#define QN_NEAREST_LOG2_LIFT 1.846f

/* What QN_ALTER_LOD_ROUNDING adds before rounding to nearest. It leaves room for noise. */
#define QN_LOD_ROUNDING_UP 0.49f

/* The parameter words of the instruction. */
enum {
    QN_WORD_U,
    QN_WORD_V,
    QN_WORD_THIRD,     /* w, z, the reference value, or a layer and sample */
    QN_WORD_LOD,       /* also a layer or face */
    QN_WORD_GRADIENTS, /* d/dx and d/dy of each coordinate in turn */
};
#define QN_LOD_FIELD_FIRST_BIT 16
#define QN_LOD_FIELD_BITS 12
#define QN_LAYER_FIELD_BITS 16
#define QN_SHORT_LAYER_FIELD_BITS 12 /* when a face or sample shares the field */

#define QN_LEVEL_TABLE_SIZE 16

/* A seam's entry has the face beyond it, and how a texel there follows from the place along it. */
#define QN_SEAM_FACE 0x7
#define QN_SEAM_RUNS_IN_Y 0x8
#define QN_SEAM_IS_REVERSED 0x10
#define QN_SEAM_IS_AT_END 0x20

/* The view's levels, from its first, as vector kernels look them up. They count in texels, and each
 * sample is one. */
struct qn_level_tables {
    _Alignas(64) int32_t size_px[3][QN_LEVEL_TABLE_SIZE];
    int32_t first_index[QN_LEVEL_TABLE_SIZE];
    int32_t tile_shift[QN_LEVEL_TABLE_SIZE];
    int32_t tile_row[QN_LEVEL_TABLE_SIZE];
    int32_t seams[2][QN_LEVEL_TABLE_SIZE]; /* by the axis that is left; then 2 * face + is high */
};

/* The same for sample_rgba8.c, which keeps x and y in the halves of a word. */
struct qn_rgba8_tables {
    _Alignas(64) float subtexels[2][QN_LEVEL_TABLE_SIZE];
    int32_t first_index[QN_LEVEL_TABLE_SIZE];
    int32_t size[QN_LEVEL_TABLE_SIZE];
    int32_t tile_mask[QN_LEVEL_TABLE_SIZE];
    int32_t strides[QN_LEVEL_TABLE_SIZE];   /* for each texel of a tile's position */
    int32_t scattered[QN_LEVEL_TABLE_SIZE]; /* not 0 unless each 4 x 4 texels are together */
    int32_t repeats;                        /* all ones for an axis that repeats */

    /* Each memory channel that is read goes to one component; the others wanted are constants. */
    uint8_t component[4];
    uint8_t constant_components;
};

/* See vector_filter.h. */
struct qn_sampling;
struct square;
struct texels;
typedef void qn_square_filter(const struct qn_sampling *sampling, const struct square *squares,
                              struct texels *out);
enum {
    QN_FILTER_ONE_TAP,
    QN_FILTER_TWO_TAPS,
    QN_FILTER_FOUR_TAPS,
    QN_FILTER_SIZES
};

struct qn_sampling {
    union {
        struct qn_level_tables tables;
        struct qn_rgba8_tables rgba8;
    };
    qn_texture_kernel *kernel;
    qn_square_filter *filters[QN_FILTER_SIZES]; /* for sample_vector.c */
    struct qn_texture_site site;
    struct qn_tex_mode_info mode;
    struct qn_hw_sampler sampler;
    enum qn_hw_swizzle swizzle[4];
    uint32_t one;          /* the bits that the "one" selector gives */
    uint8_t channels_read; /* bit c is set if a result comes from memory channel c */
    bool seamless;         /* a cube that is filtered across its faces */
    bool anisotropic;
    bool has_border;                    /* some axis may reach it */
    bool one_level;                     /* the level of detail makes no difference */
    int32_t last_lod;                   /* of the view's last level, in steps from its first */
    int32_t lod_bias, min_lod, max_lod; /* the sampler's, in steps */
    float lod_rounding; /* added to a measured LOD, in steps, before it is rounded to nearest */
    float log2_lift;    /* see QN_LOG2_LINES */
    float base_size_px[3];
    union qn_texel border;

    /* Vector kernels read `texels`: the view itself, or else the decoded image. */
    struct qn_decoded_image *decoded;
    const struct qn_sim_image_view *texels;
    int32_t layer_stride; /* in texels */
    struct qn_sim_image_view view;
};

/* What the level of detail of one lane comes to. */
struct qn_footprint {
    int32_t lod; /* in steps, before any clamp but the instruction's own */
    unsigned taps;
    float axis[2]; /* the taps are spread along this, in normalised coordinates */
};

struct qn_footprint qn_find_footprint(const struct qn_sampling *sampling,
                                      const union qn_lanes *parameters, unsigned lane);

/* The face, 0 to 5, that a lane of a cube instruction names. */
unsigned qn_cube_face(const struct qn_sampling *sampling, uint32_t lod_word);

/* Runs any instruction, a lane at a time, and writes only the active lanes. */
qn_texture_kernel qn_sample_general;

/* Gives the unit's fastest kernel for a binding, which may be the general one. */
qn_texture_kernel *qn_choose_kernel(struct qn_sampling *sampling, enum qn_vector_unit unit);

typedef qn_texture_kernel *qn_kernel_chooser(struct qn_sampling *sampling);
QN_DECLARE_VECTORISED(qn_kernel_chooser, qn_choose_plain_kernel);
QN_DECLARE_VECTORISED(qn_kernel_chooser, qn_choose_rgba8_kernel);
