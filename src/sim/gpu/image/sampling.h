/* A texture instruction bound to its descriptors, and the arithmetic that all its kernels share.
 *
 * The hardware's filter arithmetic has not been measured. The general path defines ours, and every
 * vector kernel gives the same bits. */
#pragma once

#include "base/cpu.h"
#include "isa/isa.h"
#include "sim/gpu/image/view.h"
#include "sim/shader/texture.h"

#define QN_SUBTEXEL_BITS 8
#define QN_SUBTEXELS (1 << QN_SUBTEXEL_BITS)
#define QN_LOD_BITS 6
#define QN_LOD_STEPS (1 << QN_LOD_BITS)

/* A coordinate that does not repeat is clamped to this: beyond the reach of any texel offset. */
#define QN_FAR_COORDINATE 16.0f

/* log2(1 + m) is about m (A + m (B + m C)) for m in [0, 1], within a tenth of a step of LOD. */
#define QN_LOG2_A 1.4208645f
#define QN_LOG2_B (-0.5772507f)
#define QN_LOG2_C 0.1563862f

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

/* The view's levels, from its first, as vector kernels look them up. */
struct qn_level_tables {
    _Alignas(64) int32_t size_px[3][QN_LEVEL_TABLE_SIZE];
    int32_t offset_B[QN_LEVEL_TABLE_SIZE];
    int32_t tile_shift[QN_LEVEL_TABLE_SIZE];
    int32_t tile_mask[QN_LEVEL_TABLE_SIZE];
    int32_t tile_row_B[QN_LEVEL_TABLE_SIZE];
};

struct qn_sampling {
    struct qn_level_tables tables;
    qn_texture_kernel *kernel;
    struct qn_texture_site site;
    struct qn_tex_mode_info mode;
    struct qn_hw_sampler sampler;
    enum qn_hw_swizzle swizzle[4];
    uint32_t one;          /* the bits that the "one" selector gives */
    uint8_t channels_read; /* bit c is set if a result comes from memory channel c */
    bool seamless;         /* a cube that is filtered across its faces */
    bool anisotropic;
    int32_t last_lod; /* of the view's last level, in steps from its first */
    float base_size_px[3];
    union qn_texel border;
    struct qn_image_view view;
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
typedef qn_texture_kernel *qn_kernel_chooser(const struct qn_sampling *sampling);
QN_DECLARE_VECTORISED(qn_kernel_chooser, qn_choose_sampling_kernel);
