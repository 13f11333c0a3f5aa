/* Draws that need src/driver/geometry: tessellation, geometry shaders, transform feedback, counts
 * of primitives, and topologies that the hardware lacks. */
#pragma once

#include "driver/gallium/context.h"
#include "driver/gallium/emitted.h"

/* What is left to rasterise. Two polygon modes leave two. */
struct qn_geometry_part {
    struct qn_geometry_list list;
    struct qn_line_table line_table; /* or zeros */
    uint64_t slots;                  /* of its records, if a geometry shader emitted it */
};

struct qn_outline {
    struct qn_geometry_shader shader, reader;
    struct qn_outline_values values;
    struct qn_rasterizer state; /* that draws what it emits */
};

/* A draw on its way through the steps. */
struct qn_geometry_call {
    struct qn_context *context;
    struct pipe_draw_info info;
    const struct pipe_draw_indirect_info *indirect; /* NULL, or names a buffer or an xfb target */
    struct pipe_draw_start_count_bias range;
    struct qn_geometry_request request;
    struct qn_split_room room;
    struct qn_bo *carries; /* for pieces that are less than an instance */

    /* OpenGL's own steps. Each outline gets all the primitives, after transform feedback. */
    enum mesa_prim last_primitive; /* what the application's last shader makes */
    struct qn_outline outlines[QN_MAX_OUTLINES];
    unsigned outline_count;
    uint32_t stipple_period_px; /* 0 unless lines are to be stippled */
    struct qn_geometry_part parts[QN_MAX_OUTLINES];
};

/* Whether the CPU reads the primitives that the steps leave. */
static inline bool qn_call_reads_back(const struct qn_geometry_call *call)
{
    return call->context->draw_module || call->outline_count > 1;
}

/* ---- geometry.c ---- */

/* Records the request's piece. Returns false if it was dropped. */
bool qn_draw_piece(struct qn_geometry_call *call);

/* ---- geometry_draws.c ---- */

/* Whether all draws need it in the present state. */
static inline bool qn_geometry_is_active(const struct qn_context *context)
{
    return context->geometry.source || context->evaluation.source || context->xfb_target_count ||
           context->draw_module || (qn_active_counters(context) & QN_COUNTERS_OF_STEPS);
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
/* Gives addresses to the buffers that have a stride. */
void qn_bind_xfb(struct qn_batch *batch, struct qn_xfb_buffer buffers[QN_MAX_XFB_BUFFERS]);

/* The most vertices that a target can hold from its last xfb; 0 if there was none. */
uint32_t qn_xfb_vertex_limit(const struct pipe_stream_output_target *base);
/* How many it does hold, which waits for the GPU. */
uint32_t qn_read_xfb_vertices(struct qn_context *context,
                              const struct pipe_stream_output_target *base);
/* Its counter and stride. */
struct qn_xfb_buffer qn_bind_xfb_source(struct qn_batch *batch,
                                        const struct pipe_stream_output_target *base);
