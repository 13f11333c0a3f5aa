/*
 * The shader compiler as a driver sees it: NIR and a key in, machine code and its needs out.
 *
 * Run qn_preprocess_shader once for each shader, and then lower its bindings (bindings.h). A key is
 * the state that becomes code. qn_compile_* makes a whole shader for one; a driver instead keeps
 * the parts of vertex and fragment shaders, and links them for each key (parts.h).
 *
 * Keys have no hidden padding, so a key that starts zeroed can be hashed and compared as bytes.
 * They hold nothing of what a descriptor holds. Nothing here keeps state; any thread may call it.
 */
#pragma once

#include <stddef.h>

#include "compiler/shader_enums.h"
#include "driver/compiler/abi.h"
#include "driver/compiler/backend/backend.h"
#include "driver/compiler/tile.h"

struct blob;
struct blob_reader;
struct nir_shader;
struct nir_shader_compiler_options;

/* Keys */

/*
 * The words passed from the vertex to the fragment stage: all smooth ones, then flat, then linear.
 * Word i is vertex output 4 + i and coefficient register 1 + i.
 */
struct qn_varying_layout {
    uint8_t smooth_count, flat_count, linear_count;
    uint8_t padding;
    uint8_t words[QN_MAX_VARYING_WORDS]; /* 4 * gl_varying_slot + component */
};

static inline unsigned qn_varying_count(const struct qn_varying_layout *layout)
{
    return (unsigned)layout->smooth_count + layout->flat_count + layout->linear_count;
}

enum qn_attribute_step {
    QN_STEP_VERTEX,
    QN_STEP_INSTANCE,
    QN_STEP_DIVIDED, /* Once in qn_vertex_values.divisors[] instances. */
};

struct qn_attribute_key {
    uint16_t format;     /* enum pipe_format; PIPE_FORMAT_NONE reads (0, 0, 0, 1). */
    uint8_t step;        /* enum qn_attribute_step */
    uint8_t alignment_B; /* 1, 2 or 4: divides both the address and the stride. */
};

enum qn_point_size {
    QN_POINT_SIZE_NONE,   /* Not drawing points. */
    QN_POINT_SIZE_SHADER, /* The shader's, or the fixed one if it writes none. */
    QN_POINT_SIZE_FIXED,
};

struct qn_vertex_key {
    struct qn_attribute_key attributes[QN_MAX_ATTRIBUTES]; /* By the input's driver location. */
    struct qn_varying_layout varyings;                     /* The fragment shader's. */
    uint8_t point_size;                                    /* enum qn_point_size */
    bool depth_is_zero_to_one;  /* False: the shader's clip volume is -w <= z <= w. */
    uint8_t clip_distance_mask; /* The enabled ones; they are written without gaps. */
    bool emulates_edges;        /* The code heeds the twins of qn_sampler_values. */
    bool keeps_only_wanted;     /* Set only by qn_keep_vertex_main_key. */
    bool zeroes_outside;        /* An element past its buffer reads as zeros, not as the last. */
    bool has_first_layer;       /* qn_vertex_values.first_layer may not be 0. */
    uint8_t padding;
};

struct qn_blend_equation {
    uint8_t function;                          /* enum pipe_blend_func */
    uint8_t source_factor, destination_factor; /* enum pipe_blendfactor */
};

struct qn_blend_key {
    bool enabled; /* If not, leave the equations zero. */
    uint8_t write_mask;
    struct qn_blend_equation rgb, alpha;
};

/* Which of the fragments that the rasteriser makes are dropped. */
enum qn_pattern {
    QN_PATTERN_NONE,
    QN_PATTERN_POLYGON_STIPPLE,
    QN_PATTERN_LINE_STIPPLE,
    /* These also multiply alpha by coverage. */
    QN_PATTERN_ROUND_POINT,
    QN_PATTERN_SMOOTH_LINE, /* The line must be drawn wider: see qn_widen_smooth_line. */
    QN_PATTERN_SMOOTH_STIPPLED_LINE,
};

/* What a fragment shader reads as the primitive ID. */
enum qn_primitive_ids {
    QN_PRIMITIVE_IDS_COUNTED, /* The hardware's count of the primitives drawn. */
    QN_PRIMITIVE_IDS_VARYING, /* An output of the vertex stage. */
    QN_PRIMITIVE_IDS_HALVED,  /* Half the count: two triangles are one quad. */
    QN_PRIMITIVE_IDS_ZERO,    /* All triangles are one polygon. */
};

/* What one invocation stands for in a tile of several samples. */
enum qn_shading_rate {
    QN_SHADES_PIXEL,
    QN_SHADES_ALIASED_PIXEL, /* Multisampling is off, so the shader's sample mask is ignored. */
    /* The only one in qn_fragment_values.sample_mask; needs `masks_samples`. The hardware runs a
     * shader once for a pixel, so draw once for each sample. */
    QN_SHADES_ONE_SAMPLE,
};

struct qn_fragment_key {
    struct qn_blend_key blend[QN_MAX_ATTACHMENTS];
    struct qn_tile_format tile;
    bool logic_op_enabled;
    uint8_t logic_op; /* enum pipe_logicop */
    bool alpha_to_coverage, alpha_to_one;
    bool masks_samples;        /* qn_fragment_values.sample_mask excludes some sample. */
    uint8_t point_coord_slots; /* Bit i: VARYING_SLOT_TEX0 + i reads the point coordinate. */
    uint8_t pattern;           /* enum qn_pattern */
    uint8_t primitive_ids;     /* enum qn_primitive_ids */
    bool facing_is_varying;    /* VARYING_SLOT_FACE is an output of the vertex stage; 0 is back. */
    uint8_t rate;              /* enum qn_shading_rate */
    bool emulates_edges;       /* As in the vertex key. */
    /* Vulkan's way: sample masks count even if the tile has one sample. */
    bool masks_one_sample;
    bool counts_invocations;                   /* At qn_fragment_values.invocations_address. */
    uint8_t moved_outputs[QN_MAX_ATTACHMENTS]; /* See qn_colour_output. */
    /* For each input attachment, 1 + the attachment in the tile, or 0 if it is read as a texture.
     */
    uint8_t tile_inputs[QN_MAX_INPUT_ATTACHMENTS];
};

/* The location of the output that an attachment takes. In a zeroed key that is its own number. */
static inline unsigned qn_colour_output(const struct qn_fragment_key *key, unsigned attachment)
{
    return key->moved_outputs[attachment] ^ attachment;
}

static inline void qn_set_colour_output(struct qn_fragment_key *key, unsigned attachment,
                                        unsigned location)
{
    key->moved_outputs[attachment] = (uint8_t)(location ^ attachment);
}

/* The attachment of location 0, which gives alpha to coverage and may have a second source. */
static inline unsigned qn_first_colour(const struct qn_fragment_key *key)
{
    unsigned attachment = QN_MAX_ATTACHMENTS - 1;
    while (attachment && qn_colour_output(key, attachment))
        attachment--;
    return attachment;
}

/* For a launch whose roots are not those of enum qn_root. Such a shader has no textures or images,
 * since the hardware finds their tables in the first two roots. */
struct qn_root_layout {
    uint8_t count; /* 0 for enum qn_root. */
    uint8_t stage_values, shared_memory;
};

struct qn_compute_key {
    struct qn_root_layout roots;
    bool emulates_edges; /* As in the vertex key. */
};

/* Results */

/* What a shader reads through its roots. */
struct qn_shader_resources {
    /* Bit i: the code loads through enum qn_root i. For the two tables, that means their values:
     * the hardware reads the descriptors. */
    uint8_t root_mask;
    uint16_t stage_values_size_B; /* Only this much of the stage's values is read. */
    bool writes_memory;           /* The shader's own stores and atomics, or spilled colours. */
};

/* What a main part takes from its prolog and leaves for its epilog. */
struct qn_vertex_interface {
    uint8_t attribute_components[QN_MAX_ATTRIBUTES]; /* Masks. They are passed in this order. */
    /* By 4 * gl_varying_slot + component: 1 + the publication word that holds the output, or 0. */
    uint8_t published[QN_OUTPUT_NAMES];
};

#define QN_FRAGMENT_OUTPUTS (FRAG_RESULT_DATA0 + QN_MAX_ATTACHMENTS + 1)

/* Passed in this order: the coverage, a mask that a discard clears, and the outputs. */
struct qn_fragment_interface {
    bool discards, writes_memory, has_early_tests, interlocks, reads_tile;
    uint8_t output_components[QN_FRAGMENT_OUTPUTS]; /* Masks, by gl_frag_result. */
};

struct qn_vertex_info {
    uint8_t output_words; /* Position, varyings and the three below. */
    bool writes_point_size, writes_layer_viewport;
    uint8_t clip_distance_count;
    struct qn_vertex_interface interface;
};

/*
 * Coefficient register 0 is 1/W, and the varyings follow. After them come, each only if read, the
 * primitive ID, the depth, and the two of the point coordinate.
 */
struct qn_fragment_info {
    struct qn_varying_layout varyings;
    bool reads_primitive_id, reads_depth, reads_point_coord;
    bool triggers_tests; /* It kills samples or writes depth or stencil: punch-through. */
    bool writes_depth, writes_stencil;
    bool needs_earlier_fragments; /* It reads the tile or leaves part of a pixel: never opaque. */
    bool needs_whole_quads;       /* Derivatives or side effects: do not merge triangles. */
    bool orders_pixels;           /* Its interlock holds off fragments of other samples too. */
    bool reads_coverage;          /* Of a main part or an epilog: its prolog must pass that on. */
    bool needs_early_tests;       /* Of an epilog: its prolog must run them. */
    struct qn_fragment_interface interface;
};

struct qn_compute_info {
    uint16_t workgroup_size[3];
    uint32_t shared_size_B; /* As declared, not rounded. */
};

struct qn_shader_statistics {
    uint32_t instructions, preamble_instructions;
    uint32_t registers, uniform_registers;
    uint32_t spills, fills;
};

struct qn_shader_info {
    gl_shader_stage stage; /* Tile programs are MESA_SHADER_FRAGMENT. */
    uint32_t body_size_B;
    uint32_t preamble_size_B; /* 0 if there is none. */
    uint32_t table_size_B;    /* Of its constant arrays. */
    uint32_t table_root;      /* A launch passes the table's address as this root. */
    uint32_t publication_count;
    uint32_t frame_size_B;
    struct qn_code_uses uses;
    struct qn_shader_resources resources;
    struct qn_shader_statistics statistics;
    union {
        struct qn_vertex_info vertex;
        struct qn_fragment_info fragment;
        struct qn_compute_info compute;
    };
};

struct qn_shader {
    struct qn_shader_info info;
    uint8_t
        code[]; /* The body, then the preamble. Both can run at any even address. Then the table. */
};

/* Where the table lies among the code's bytes. */
static inline uint32_t qn_table_offset_B(const struct qn_shader_info *info)
{
    const uint32_t end_B = info->body_size_B + info->preamble_size_B;
    return info->table_size_B ? ALIGN_POT(end_B, 16) : end_B;
}

/* What a driver needs to know of a shader before it has a key, and to keep its keys small. */
struct qn_shader_summary {
    uint16_t attribute_mask;
    uint16_t input_attachment_mask;   /* A colour output that is read counts as one. */
    uint8_t attachment_mask;          /* Colour outputs written. */
    uint8_t texture_coordinate_slots; /* Bit i: it reads VARYING_SLOT_TEX0 + i. */
    bool reads_primitive_id, reads_facing, reads_draw_parameters;
    bool reads_coverage;
    bool reads_centroid; /* Or it interpolates at a sample of its choice. */
    bool uses_samplers;
    bool writes_point_size, writes_viewport, writes_memory;
    bool has_side_effects;    /* It writes memory otherwise than by transform feedback. */
    bool affects_tests;       /* It discards, or writes depth, stencil or the sample mask. */
    bool has_surplus_outputs; /* More than can wait for an epilog to choose among them. */
    uint8_t clip_distances, cull_distances; /* The second follow the first. */
};

struct qn_compile_error {
    char message[160];
};

/* Compiling */

/* With these, a terminate ends its lane, and a demoted lane runs all the rest as a helper. */
const struct nir_shader_compiler_options *qn_nir_options(void);
/* For GLSL, whose shaders take derivatives after a discard, and also count on it to end a loop.
 * With these a discard is a demote, and a demoted lane leaves every loop. */
const struct nir_shader_compiler_options *qn_nir_demoting_options(void);

/* Whether vertex shaders can read attributes of this format. */
bool qn_supports_attribute_format(enum pipe_format format);
/* Whether shaders can use it in buffer textures and storage images. */
bool qn_supports_texel_format(enum pipe_format format);
/* The same, and if so how it is described to them. */
bool qn_describe_texel_format(enum pipe_format format, struct qn_format_values *out);

/*
 * Does, in place, all the work that no key affects. Inputs and outputs may be variables with
 * driver locations, or intrinsics. Uniforms must be in buffers, and no operation may be left on
 * doubles (kernels/doubles.h).
 * Transform feedback is described by nir->xfb_info.
 *
 * Functions are inlined, unless they are marked `dont_inline`. Such a function is compiled once and
 * called from the entry point, with all that it calls inlined into it. Its parameters are values of
 * any width, or derefs of the caller's local variables, which it casts, loads and stores. It
 * returns through a deref; if that is marked `is_return`, what it leaves unwritten is undefined.
 * It is inlined all the same if
 *   - more than QN_MAX_CALL_WORDS words would go in, or come out;
 *   - it puts a deref to another use, or uses a shader_temp variable;
 *   - outside compute shaders, it uses inputs, outputs or system values, or discards;
 *   - in a fragment shader, it writes memory;
 * and so is one call whose derefs may overlap. Recursion, and a call to a function with no body,
 * make compilation fail.
 */
void qn_preprocess_shader(struct nir_shader *nir, struct qn_shader_summary *summary);

/* False only if the shader, as the front end made it, is so far from every limit of the hardware
 * that it will compile. It takes far less time than compiling. */
bool qn_shader_may_exceed_limits(const struct nir_shader *nir);

/* These take a preprocessed shader, and what came of compiling it for some key. The first tells
 * whether it could fail for another. The second whether there is room for the outputs and values
 * that clip planes, outlines and the like add; if not, it says why. */
bool qn_shader_is_near_limits(const struct nir_shader *nir, const struct qn_shader_info *compiled);
bool qn_shader_leaves_room_for_state(const struct nir_shader *nir,
                                     const struct qn_shader_info *compiled,
                                     struct qn_compile_error *error);

/* These leave `source` unchanged. On failure they return NULL and say why in `error`. */
struct qn_shader *qn_compile_vertex(const struct nir_shader *source,
                                    const struct qn_shader_summary *summary,
                                    const struct qn_vertex_key *key,
                                    struct qn_compile_error *error);
struct qn_shader *qn_compile_fragment(const struct nir_shader *source,
                                      const struct qn_shader_summary *summary,
                                      const struct qn_fragment_key *key,
                                      struct qn_compile_error *error);
struct qn_shader *qn_compile_compute(const struct nir_shader *source,
                                     const struct qn_compute_key *key,
                                     struct qn_compile_error *error);

void qn_shader_destroy(struct qn_shader *shader);

/* For a disk cache. Reading returns NULL if the data is cut short or memory runs out. */
void qn_shader_serialize(struct blob *blob, const struct qn_shader *shader);
struct qn_shader *qn_shader_deserialize(struct blob_reader *reader);
