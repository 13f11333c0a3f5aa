/* Opens, finds and submits batches. */
#include "driver/gallium/attachments.h"
#include "driver/gallium/resource.h"
#include "util/u_inlines.h"

static void begin_render(struct qn_batch *batch)
{
    const struct qn_target *target = &batch->target;
    bool depth16 = target->attachments[QN_ATTACHMENT_DEPTH].format == PIPE_FORMAT_Z16_UNORM;
    const struct qn_render_target render_target = {
        .width_px = target->width_px,
        .height_px = target->height_px,
        .layers = target->layers,
        .tile = batch->tile_size,
        .has_depth = target->mask & QN_DEPTH_BIT,
        .has_stencil = target->mask & QN_STENCIL_BIT,
        .depth_format = depth16 ? QN_HW_DEPTH_FORMAT_UNORM16 : QN_HW_DEPTH_FORMAT_FLOAT32,
    };
    qn_render_begin(batch->render, &batch->job->pools, &render_target);
}

/* Every attachment counts as written, since a partial render stores them all. */
static void take_attachments(struct qn_batch *batch)
{
    u_foreach_bit (i, batch->target.mask) {
        const struct qn_attachment *attachment = &batch->target.attachments[i];
        pipe_reference(NULL, &attachment->resource->base.reference);
        qn_batch_write(batch, attachment->bo);
        if (attachment->resource->defined_levels & BITFIELD_BIT(attachment->level))
            batch->loaded |= BITFIELD_BIT(i);
    }
}

static unsigned free_slot(struct qn_context *context)
{
    uint32_t closed = ~context->open_batches & BITFIELD_MASK(QN_MAX_BATCHES);
    if (closed)
        return ffs((int)closed) - 1;

    unsigned oldest = 0;
    for (unsigned i = 1; i < QN_MAX_BATCHES; i++) {
        if (context->batches[i].last_used < context->batches[oldest].last_used)
            oldest = i;
    }
    qn_batches_flush(context, BITFIELD_BIT(oldest), "too many passes are open");
    return oldest;
}

static struct qn_batch *open_batch(struct qn_context *context, const struct qn_target *target)
{
    unsigned slot = free_slot(context);
    struct qn_batch *batch = &context->batches[slot];
    *batch = (struct qn_batch){
        .context = context,
        .bit = BITFIELD_BIT(slot),
        .target = *target,
        .render = batch->render ? batch->render : qn_render_create(),
        .clear_depth = 1.0f,
    };
    batch->job =
        batch->render ? qn_job_create(context->screen->device, &context->job_failed) : NULL;
    if (!batch->job)
        return NULL;

    context->open_batches |= batch->bit;
    if (target->samples) {
        qn_batch_lay_out_tile(batch);
        begin_render(batch);
        take_attachments(batch);
    }
    return batch;
}

static struct qn_batch *find_or_open(struct qn_context *context, const struct qn_target *target)
{
    u_foreach_bit (i, context->open_batches) {
        if (memcmp(&context->batches[i].target, target, sizeof(*target)) == 0)
            return &context->batches[i];
    }
    return open_batch(context, target);
}

struct qn_batch *qn_batch_current(struct qn_context *context)
{
    if (likely(context->batch))
        return context->batch;

    const struct qn_target target = qn_describe_target(&context->framebuffer);
    context->batch = find_or_open(context, &target);
    if (context->batch)
        context->batch->last_used = ++context->clock;
    return context->batch;
}

struct qn_batch *qn_batch_without_target(struct qn_context *context)
{
    const struct qn_target target = {.width_px = 1, .height_px = 1, .layers = 1, .samples = 1};
    return open_batch(context, &target);
}

struct qn_batch *qn_batch_for_compute(struct qn_context *context)
{
    static const struct qn_target no_pass;
    struct qn_batch *batch = find_or_open(context, &no_pass);
    if (batch)
        batch->last_used = ++context->clock;
    return batch;
}

void qn_batch_store(struct qn_batch *batch, uint32_t attachments)
{
    u_foreach_bit (i, attachments & ~batch->stored) {
        const struct qn_attachment *attachment = &batch->target.attachments[i];
        attachment->resource->defined_levels |= BITFIELD_BIT(attachment->level);
    }
    batch->stored |= attachments;
}

static bool pass_has_effect(const struct qn_batch *batch)
{
    if (!batch->target.samples)
        return false;
    bool writes_memory =
        batch->draws_write_memory || (!batch->target.mask && qn_render_draw_count(batch->render));
    return batch->stored || batch->counter_count || batch->end_time.handle || writes_memory;
}

static void close_batch(struct qn_batch *batch)
{
    struct qn_context *context = batch->context;
    context->open_batches &= ~batch->bit;
    if (context->batch == batch)
        context->batch = NULL;
    if (context->bound_batch == batch)
        context->bound_batch = NULL;
    u_foreach_bit (i, batch->target.mask) {
        struct pipe_resource *resource = &batch->target.attachments[i].resource->base;
        pipe_resource_reference(&resource, NULL);
    }
}

static void flush_batch(struct qn_batch *batch)
{
    struct drm_asahi_cmd_compute compute;
    struct drm_asahi_cmd_render render;
    struct qn_command commands[2];
    unsigned count = 0;
    if (batch->compute.stream.count) {
        commands[count++] = (struct qn_command){.compute = &compute};
        batch->out_of_memory |= !qn_compute_finish(&batch->compute, &batch->job->pools, &compute);
    }
    if (pass_has_effect(batch)) {
        commands[count++] = (struct qn_command){.render = &render};
        batch->out_of_memory |= !qn_batch_finish(batch, &render);
    }
    if (batch->out_of_memory) {
        qn_log("cannot allocate a %s, so it is dropped",
               batch->target.samples ? "render pass" : "dispatch");
        *batch->job->failed = PIPE_GUILTY_CONTEXT_RESET;
    }

    qn_compute_release(&batch->compute);
    qn_batch_end_accesses(batch);
    if (count && !batch->out_of_memory)
        qn_jobs_submit(&batch->context->screen->jobs, batch->job, commands, count);
    else
        qn_job_destroy(batch->job);
    close_batch(batch);
}

void qn_batches_flush(struct qn_context *context, uint32_t batches, const char *reason)
{
    u_foreach_bit (i, batches & context->open_batches) {
        if (reason)
            qn_perf_warning("a render pass ends early: %s", reason);
        flush_batch(&context->batches[i]);
    }
    if (!context->open_batches)
        context->moved_B = 0;
}

void qn_batches_release(struct qn_context *context)
{
    struct qn_jobs *jobs = &context->screen->jobs;
    qn_batches_flush(context, context->open_batches, NULL);
    qn_jobs_wait(jobs, jobs->submitted_serial, QN_WAIT_FOREVER);
    for (unsigned i = 0; i < QN_MAX_BATCHES; i++)
        qn_render_destroy(context->batches[i].render);
    free(context->accesses);
}
