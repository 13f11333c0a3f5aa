/* Draws that need src/driver/geometry: geometry shaders, transform feedback, counts of primitives,
 * and topologies that the hardware lacks. */
#pragma once

#include "driver/gallium/context.h"
#include "driver/geometry/emitted.h"

/* A draw on its way through the steps. */
struct qn_geometry_call {
    struct pipe_draw_info info;
    const struct pipe_draw_indirect_info *indirect; /* NULL, or names a buffer or an xfb target */
    struct pipe_draw_start_count_bias range;
    struct qn_geometry_request request;
    struct qn_bo *carries; /* for partial pieces */

    /* For each outline of the request: its shader, and the state that draws what it emits. */
    struct qn_geometry_shader *outline_shaders[QN_MAX_OUTLINES];
    struct qn_rasterizer outline_states[QN_MAX_OUTLINES];
};

/* Whether the CPU reads the primitives that the steps leave. */
static inline bool qn_call_reads_back(const struct qn_context *context,
                                      const struct qn_geometry_call *call)
{
    return context->draw_module || call->request.outline_count > 1;
}

/* ---- geometry.c ---- */

void qn_context_init_geometry(struct pipe_context *pipe);
const struct qn_geometry_shader_info *
qn_geometry_shader_info(const struct qn_geometry_shader *shader);

/* Records the request's piece. Returns false if it was dropped. */
bool qn_draw_piece(struct qn_context *context, struct qn_geometry_call *call);

/* ---- geometry_draws.c ---- */

/* Whether all draws need it in the present state. */
static inline bool qn_geometry_is_active(const struct qn_context *context)
{
    return context->geometry_shader || context->xfb_target_count || context->draw_module ||
           (context->generated_count && !context->queries_paused);
}

void qn_draw_with_geometry(struct qn_context *context, const struct pipe_draw_info *info,
                           const struct pipe_draw_indirect_info *indirect,
                           const struct pipe_draw_start_count_bias *range);

/* ---- feedback.c ---- */

/* The outputs that Mesa's draw module reads. */
#define QN_FEEDBACK_SLOTS                                                                          \
    (VARYING_BIT_POS | VARYING_BITS_COLOR | VARYING_BITS_TEX_ANY | VARYING_BIT_CLIP_VERTEX |       \
     VARYING_BIT_CLIP_DIST0 | VARYING_BIT_CLIP_DIST1)

/* Gives a run to the context's draw module. */
void qn_feed_back(struct qn_context *context, const struct qn_emitted *list,
                  const struct qn_emitted_run *run);

/* ---- xfb.c ---- */

/* Submits the batches whose draws use a buffer that xfb is about to overwrite. */
void qn_prepare_xfb(struct qn_context *context);
/* The buffers that a draw with this last shader writes, and the counts that it adds to. */
struct qn_xfb qn_bind_xfb(struct qn_batch *batch, const struct qn_source *source);

/* The most vertices that a target can hold from its last xfb; 0 if there was none. */
uint32_t qn_xfb_vertex_limit(const struct pipe_stream_output_target *base);
/* How many it does hold, which waits for the GPU. */
uint32_t qn_read_xfb_vertices(struct qn_context *context,
                              const struct pipe_stream_output_target *base);
/* Its counter and stride. */
struct qn_xfb_buffer qn_bind_xfb_source(struct qn_batch *batch,
                                        const struct pipe_stream_output_target *base);
