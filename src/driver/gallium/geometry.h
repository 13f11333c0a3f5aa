/* Draws that need src/driver/geometry: geometry shaders, transform feedback, counts of primitives,
 * and topologies that the hardware lacks. */
#pragma once

#include "driver/gallium/context.h"
#include "driver/geometry/geometry.h"

/* ---- geometry.c ---- */

void qn_context_init_geometry(struct pipe_context *pipe);
void qn_context_release_geometry(struct qn_context *context);

/* Whether all draws need it in the present state. */
static inline bool qn_geometry_is_active(const struct qn_context *context)
{
    return context->geometry_shader || context->capture_target_count ||
           (context->generated_count && !context->queries_paused);
}

/* `indirect` may be NULL, or name a buffer or a capture target. */
void qn_draw_with_geometry(struct qn_context *context, const struct pipe_draw_info *info,
                           const struct pipe_draw_indirect_info *indirect,
                           const struct pipe_draw_start_count_bias *range);

/* ---- geometry_heap.c ---- */

#define QN_GEOMETRY_HEAP_MIB 256
/* What a draw needs of the heap if only the GPU knows its size. */
#define QN_UNKNOWN_NEED UINT64_MAX

/* Whether the batch's earlier draws leave all that this one may need. */
bool qn_batch_has_heap_room(const struct qn_batch *batch, uint64_t need_B);
/* Gives zeros if nothing is needed; and also, failing the batch, if memory ran out. */
struct qn_geometry_heap qn_batch_reserve_heap(struct qn_batch *batch, uint64_t need_B);
/* For a finished job: whether it dropped a draw for lack of room, which is then logged. */
bool qn_job_overflowed_heap(const struct qn_submission *job);

/* ---- capture.c ---- */

/* Submits the batches whose draws use a buffer that a capture is about to overwrite. */
void qn_prepare_capture(struct qn_context *context);
/* The buffers that a draw with this last shader writes, and the counts that it adds to. */
struct qn_capture qn_bind_capture(struct qn_batch *batch, const struct qn_source *source);

/* The most vertices that a target can hold from its last capture; 0 if there was none. */
uint32_t qn_captured_vertex_limit(const struct pipe_stream_output_target *base);
/* Its counter and stride. */
struct qn_capture_buffer qn_bind_captured(struct qn_batch *batch,
                                          const struct pipe_stream_output_target *base);
