/* Decides when a batch is large enough, and makes room when memory runs short.
 *
 * An application need never flush. A batch therefore ends by itself, before its memory grows
 * without bound or its job takes so long that the watchdog stops it. */
#include "driver/gallium/context.h"

#define MAX_DRAWS (1u << 17)
#define SHORT_PASS_DRAWS 3u
#define MAX_VERTICES (UINT64_C(1) << 25)
#define MAX_THREADS (UINT64_C(1) << 26)
#define MAX_COMPUTE_STREAM_B (64u << 10) /* of a batch without a pass */
#define MAX_JOB_B (UINT64_C(48) << 20)
#define MAX_ABANDONED_B (UINT64_C(64) << 20)
/* What is assumed of a draw whose counts the GPU has yet to write. */
#define UNKNOWN_VERTICES (UINT64_C(1) << 17)

void qn_batch_count_vertices(struct qn_batch *batch, const struct qn_draw *draw,
                             const struct pipe_draw_indirect_info *indirect)
{
    uint32_t counts[2] = {draw->count, draw->instances};
    if (indirect) {
        const struct qn_resource *buffer = qn_resource(indirect->buffer);
        if (qn_bo_is_busy(batch->context, buffer->bo, QN_WRITERS)) {
            batch->vertices += UNKNOWN_VERTICES;
            return;
        }
        memcpy(counts, qn_resource_bytes(buffer) + indirect->offset, sizeof(counts));
    }
    batch->vertices += MIN2((uint64_t)counts[0] * counts[1], MAX_VERTICES);
}

static void make_room(struct qn_context *context)
{
    struct qn_jobs *jobs = &context->screen->jobs;
    qn_batches_flush(context, context->open_batches, "memory is short");
    qn_jobs_wait(jobs, jobs->submitted_serial, QN_WAIT_FOREVER);
    qn_device_restore_reserve(context->screen->device);
}

bool qn_batch_recover(struct qn_batch *batch, uint32_t draw_count)
{
    if (likely(!batch->job->out_of_memory) ||
        qn_render_draw_count(batch->pass.render) != draw_count)
        return false;
    batch->job->out_of_memory = false;
    make_room(batch->context);
    return true;
}

static const char *why_pass_is_full(const struct qn_batch *batch)
{
    const uint32_t most_draws = batch->context->has_short_passes ? SHORT_PASS_DRAWS : MAX_DRAWS;
    if (qn_render_is_full(batch->pass.render) || batch->counter_count == QN_COUNTERS_PER_PASS)
        return "it has too many scissors, biases or queries";
    return qn_render_draw_count(batch->pass.render) >= most_draws ? "it has too many draws" : NULL;
}

static const char *why_full(const struct qn_batch *batch)
{
    const uint64_t abandoned_B =
        batch->context->screen->jobs.abandoned_B - batch->submission->abandoned_before_B;
    if (batch->vertices >= MAX_VERTICES || batch->dispatched_threads >= MAX_THREADS)
        return "it has too many vertices or threads";
    if (qn_job_size_B(batch->job) >= MAX_JOB_B || abandoned_B >= MAX_ABANDONED_B)
        return "it holds too much memory";
    if (batch->pass.target.samples)
        return why_pass_is_full(batch);
    return batch->job->compute.stream.size >= MAX_COMPUTE_STREAM_B ? "it has too many dispatches"
                                                                   : NULL;
}

bool qn_batch_flush_if_full(struct qn_batch *batch)
{
    struct qn_context *context = batch->context;
    if (unlikely(batch->job->out_of_memory || !qn_device_has_reserve(context->screen->device) ||
                 qn_code_heap_is_short(context->screen->runtime->code_heap))) {
        make_room(context);
        return true;
    }
    const char *reason = why_full(batch);
    if (unlikely(reason))
        qn_batches_flush(context, batch->bit, batch->pass.target.samples ? reason : NULL);
    return reason;
}
