/* A context: the bound state, and the batches being recorded from it. */
#pragma once

#include "driver/gallium/batch.h"
#include "driver/gallium/binding_layout.h"
#include "driver/gallium/handles.h"
#include "driver/gallium/timestamps.h"
#include "driver/runtime/api_limits.h"
#include "driver/runtime/geometry_stages.h"
#include "pipe/p_context.h"

/* What has changed since the last draw. */
enum qn_dirty {
    QN_DIRTY_VERTEX_KEY = 1 << 0,
    QN_DIRTY_FRAGMENT_KEY = 1 << 1,
    QN_DIRTY_FIXED_FUNCTION = 1 << 2,
    QN_DIRTY_QUERY = 1 << 3,
    QN_DIRTY_ALL = (1 << 4) - 1,
};

/* The same for what one stage reads. */
enum qn_stage_dirty {
    QN_STAGE_DIRTY_PROGRAM = 1 << 0,
    QN_STAGE_DIRTY_BUFFERS = 1 << 1,
    QN_STAGE_DIRTY_TEXTURES = 1 << 2,
    QN_STAGE_DIRTY_VALUES = 1 << 3,
    QN_STAGE_DIRTY_ALL = (1 << 4) - 1,
};

#define QN_CONTEXT_STAGES PIPE_SHADER_TYPES
#define QN_HANDLES_EMULATE_EDGES BITFIELD_BIT(QN_MAX_SAMPLERS)

struct qn_stage_state {
    struct qn_source *source;
    struct pipe_constant_buffer buffers[QN_MAX_UNIFORM_BUFFERS];
    struct pipe_shader_buffer storage_buffers[QN_MAX_STORAGE_BUFFERS];
    uint32_t writable_storage_buffers; /* a mask */
    struct pipe_sampler_view *views[QN_MAX_SAMPLERS];
    struct qn_sampler *samplers[QN_MAX_SAMPLERS];
    struct pipe_image_view images[QN_MAX_IMAGES];
    uint32_t
        emulated_edges; /* the units that need a twin of qn_sampler_values, and the bit above */
    uint32_t dirty;

    /* As of the last draw. */
    struct qn_program *program;
    uint64_t roots[QN_ROOT_COUNT];
    union qn_root_numbers numbers;
};

/* That of the stage's program, which may be one of the runtime's and bind nothing. */
static inline const struct qn_binding_layout *qn_stage_layout(const struct qn_stage_state *stage)
{
    static const struct qn_binding_layout nothing;
    return stage->program->bindings ? stage->program->bindings : &nothing;
}

#define QN_FACES 2

struct qn_rasterizer {
    struct pipe_rasterizer_state base;
    struct qn_raster_state raster;
    /* If the faces have different polygon modes, a state that keeps only the back, and one that
     * keeps only the front. Otherwise NULL. */
    struct qn_rasterizer *faces;
    bool draws_outlines; /* a copy, bound while the outline shader stands in for polygon mode */
};

struct qn_depth_stencil {
    struct qn_depth_stencil_state state;
    uint32_t tested, written; /* masks of attachments */
    bool two_sided;
};

struct qn_blend {
    struct qn_blend_key attachments[QN_MAX_ATTACHMENTS];
    bool logic_op_enabled, alpha_to_coverage, alpha_to_one;
    uint8_t logic_op;
};

struct qn_vertex_element {
    struct qn_attribute_key key; /* but for the alignment */
    uint32_t offset_B, stride_B, divisor;
    uint8_t buffer, size_B;
};

struct qn_vertex_layout {
    unsigned count;
    bool steps_by_instance;
    struct qn_vertex_element elements[QN_MAX_ATTRIBUTES];
};

/* Masks of the open batches that access one buffer. */
struct qn_bo_access {
    uint16_t users, writers;
    uint16_t pass_users; /* The other users only write it ahead of their passes. */
};

/* Conditional rendering. All zeros lets everything through. */
struct qn_condition {
    bool has_failed;      /* as the CPU already knows */
    struct qn_bo *result; /* Otherwise NULL, or a word that the GPU will have written. */
    bool is_inverted;     /* Work takes effect if that is 0. */
};

struct qn_context {
    struct pipe_context base;
    struct qn_screen *screen;
    struct blitter_context *blitter;
    struct primconvert_context *primitive_converter;

    /* Bound state. */
    struct pipe_framebuffer_state framebuffer;
    union {
        struct qn_stage_state stages[QN_CONTEXT_STAGES];
        struct {
            struct qn_stage_state vertex, control, evaluation, geometry, fragment, compute;
        };
    };
    struct qn_rasterizer *rasterizer;
    struct qn_depth_stencil *depth_stencil;
    struct qn_blend *blend;
    struct qn_vertex_layout *vertex_layout;
    struct pipe_vertex_buffer vertex_buffers[PIPE_MAX_ATTRIBS];
    unsigned vertex_buffer_count;
    struct pipe_viewport_state viewports[QN_MAX_VIEWPORTS];
    struct pipe_scissor_state scissors[QN_MAX_VIEWPORTS];
    uint32_t patch_size;
    float default_levels[6];                        /* of tessellation: outer, and then inner */
    const struct pipe_scissor_state *clear_scissor; /* while a scissored clear is drawn */
    struct pipe_stencil_ref stencil_reference;
    struct qn_fragment_values fragment_values;
    struct qn_residents residents;
    unsigned least_shaded_samples; /* of a pixel; above 1, all are shaded */

    /* Transform feedback and queries. */
    struct pipe_stream_output_target *xfb_targets[QN_MAX_XFB_BUFFERS];
    unsigned xfb_target_count;
    enum mesa_prim xfb_primitive;
    struct qn_query *occlusion_query;
    struct qn_timestamp_pool timestamps;
    struct qn_condition condition;
    bool queries_paused;
    bool has_short_passes;                        /* QUINCE_DEBUG=shortpass */
    struct qn_bo *counters[QN_GEOMETRY_COUNTERS]; /* of the active queries that kernels count */
    uint32_t counter_mask;

    struct hash_table *outline_shaders; /* or NULL */
    struct draw_context *draw_module;   /* gets the primitives in place of the GPU, or NULL */
    bool has_only_vertices;             /* The stages after the vertex shader are skipped. */

    /* Of the draw being recorded. */
    struct qn_stage_state *rasterised; /* whose source the hardware runs as its vertex shader */
    struct qn_stage_state own_stage;   /* for the driver's own shaders, which bind nothing */
    struct qn_vertex_source vertex_source;
    struct qn_draw_parameters draw_parameters;
    uint32_t draw_id, view;
    bool draws_views; /* It is made once for each, in the layer of that number. */
    enum qn_primitive_ids primitive_ids;

    /* The last draw's state, valid for `bound_batch` but for what is dirty. */
    struct qn_draw_state draw_state;
    struct qn_window_transform later_viewports[QN_MAX_VIEWPORTS - 1];
    struct qn_batch *bound_batch;
    uint32_t dirty;
    uint32_t storage_epoch;
    uint32_t attachments_drawn, attachments_written;
    enum mesa_prim primitive;

    struct qn_batch batches[QN_MAX_BATCHES];
    uint32_t open_batches;
    struct qn_batch *batch;        /* the bound framebuffer's, or NULL if not yet looked up */
    struct qn_bo_access *accesses; /* by BO ID */
    uint32_t access_count;
    uint64_t clock;        /* orders batches and names queries */
    qn_failure job_failed; /* and the application has not been told */
};

static inline struct qn_context *qn_context(struct pipe_context *pipe)
{
    return (struct qn_context *)pipe;
}

static inline struct qn_stage_state *qn_context_stage(struct pipe_context *pipe,
                                                      enum pipe_shader_type stage)
{
    return &qn_context(pipe)->stages[stage];
}

static inline uint32_t qn_active_counters(const struct qn_context *context)
{
    return context->queries_paused ? 0 : context->counter_mask;
}

struct pipe_context *qn_context_create(struct pipe_screen *screen, void *private, unsigned flags);

void qn_context_init_bindings(struct pipe_context *pipe);
bool qn_context_init_blits(struct pipe_context *pipe);
void qn_context_init_xfb(struct pipe_context *pipe);
void qn_context_init_clears(struct pipe_context *pipe);
void qn_context_init_conditions(struct pipe_context *pipe);
void qn_context_init_compute(struct pipe_context *pipe);
bool qn_context_init_draws(struct pipe_context *pipe);
void qn_context_init_fences(struct pipe_context *pipe);
void qn_context_init_images(struct pipe_context *pipe);
void qn_context_init_queries(struct pipe_context *pipe);
void qn_context_init_rasterizer(struct pipe_context *pipe);
void qn_context_init_shaders(struct pipe_context *pipe);
void qn_context_init_state(struct pipe_context *pipe);
void qn_context_init_textures(struct pipe_context *pipe);
void qn_context_init_transfers(struct pipe_context *pipe);

/* ---- rasterizer.c ---- */

/* Points, lines or triangles: what the draw's primitives become under the polygon mode. */
enum mesa_prim qn_rasterised_primitive(const struct qn_context *context);
/* What the fragment shader must do for those. */
enum qn_pattern qn_fragment_pattern(const struct qn_context *context);
bool qn_lines_are_smooth(const struct qn_context *context);
enum qn_shading_rate qn_shading_rate(const struct qn_batch *batch);

/* ---- shaders.c ---- */

/* Starts compiling a shader, or gives NULL. If `message` is not NULL and the shader is past a limit
 * of the hardware, that gets the reason, and Mesa fails the link. */
struct qn_source *qn_start_shader(struct pipe_context *pipe, struct nir_shader *nir,
                                  char **message);
/* Finds a stage's program, or else marks the context as having lost work. */
struct qn_program *qn_find_program(struct qn_context *context, struct qn_source *source,
                                   const struct qn_program_key *key);
/* How a vertex shader's attributes are laid out. */
void qn_describe_attributes(const struct qn_context *context, const struct qn_source *source,
                            struct qn_attribute_key keys[QN_MAX_ATTRIBUTES]);
/* Brings both stages' programs up to date. Returns false if one cannot be compiled. */
bool qn_update_programs(struct qn_context *context, const struct qn_batch *batch);

/* ---- bindings.c ---- */

/* The offset of an attribute's first element in its buffer. */
uint64_t qn_attribute_offset_B(const struct qn_context *context,
                               const struct qn_vertex_element *element);
/* Fills in what a vertex shader reads of the draw, the attributes and the point size. */
void qn_bind_vertex_values(struct qn_batch *batch, const struct qn_source *source,
                           struct qn_vertex_values *values);
/* Uploads what is dirty of a stage, and returns its launch. */
uint32_t qn_bind_stage(struct qn_batch *batch, struct qn_stage_state *stage, const void *values);

/* ---- texture_tables.c ---- */

/* Uploads the stage's tables of textures, samplers and images, and sets their roots. */
void qn_bind_textures(struct qn_batch *batch, struct qn_stage_state *stage);

/* ---- queries.c ---- */

/* Points the draw state at the counters of samples and of fragment shaders in this batch. */
void qn_bind_queries(struct qn_batch *batch);

/* Whether a query's result can be had without waiting. */
bool qn_query_is_ready(struct qn_context *context, struct pipe_query *handle);
/* A word that the GPU sets to whether the result is not 0. The query keeps the reference. NULL if
 * memory ran out. */
struct qn_bo *qn_query_truth(struct qn_context *context, struct pipe_query *handle);

/* ---- conditions.c ---- */

/* Has a kernel copy the arguments of a draw or a dispatch, with zeros if the condition fails. Gives
 * their address, which is the same if the condition has no `result`. */
uint64_t qn_apply_condition(struct qn_batch *batch, uint64_t address, unsigned words);

/* For work that no condition affects. Give the result back to the context afterwards. */
static inline struct qn_condition qn_suspend_condition(struct qn_context *context)
{
    const struct qn_condition condition = context->condition;
    context->condition = (struct qn_condition){0};
    return condition;
}

/* ---- compute.c ---- */

/* For a batch that has a barrier: whether a draw with the bound state needs a new pass. */
bool qn_draw_depends_on_barrier(const struct qn_batch *batch);

/* ---- draw.c ---- */

/* The batch to draw into, with room for one draw. NULL if memory ran out. */
struct qn_batch *qn_batch_for_draw(struct qn_context *context);
/* Records a draw with the bound state. `mode`, which the GPU must have, sets its primitive. */
void qn_rasterise(struct qn_batch *batch, enum mesa_prim mode, struct qn_draw *draw);
/* A draw's counts and addresses, with indices uploaded if they are the application's. It also notes
 * the parameters that the vertex shader reads. `indirect` is NULL or names a buffer. */
struct qn_draw qn_describe_draw(struct qn_batch *batch, const struct pipe_draw_info *info,
                                const struct pipe_draw_indirect_info *indirect,
                                const struct pipe_draw_start_count_bias *range);

/* The address of a direct draw's arguments, written as those of an indirect one. */
uint64_t qn_write_draw_arguments(struct qn_batch *batch, const struct qn_draw *draw,
                                 uint32_t base_instance);

/* ---- blit.c ---- */

/* Saves the state that any of the blitter's operations changes. */
void qn_blitter_save(struct qn_context *context);
