/* Opens, finds and submits batches. */
#include "base/loss.h"
#include "driver/gallium/attachments.h"
#include "driver/gallium/resource.h"
#include "util/u_inlines.h"

static void take_shown_texture(struct qn_batch *batch, unsigned index)
{
    struct qn_resource *texture = qn_shown_resource(batch, index);
    qn_batch_write_resource(batch, texture);
    if (index >= QN_MAX_ATTACHMENTS)
        return;
    batch->resolved |= BITFIELD_BIT(index);
    batch->shown_addresses[index] = qn_resource_address(texture);
    if (texture->defined_levels & BITFIELD_BIT(qn_attached_resource(batch, index)->shown_level))
        batch->unfilled |= BITFIELD_BIT(index);
}

/* Every attachment counts as written, since a partial render stores them all. */
static void take_attachments(struct qn_batch *batch)
{
    u_foreach_bit (i, batch->pass.target.mask) {
        struct qn_resource *resource = qn_attached_resource(batch, i);
        pipe_reference(NULL, &resource->base.reference);
        qn_batch_write_resource(batch, resource);
        if (resource->defined_levels & BITFIELD_BIT(batch->pass.target.attachments[i].level))
            batch->pass.loaded |= BITFIELD_BIT(i);
        if (resource->shown)
            take_shown_texture(batch, i);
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
        .identity = ++context->clock,
        .submission = qn_submission_create(context->screen->runtime, &context->job_failed),
        .pass.render = batch->pass.render,
    };
    batch->job = batch->submission ? &batch->submission->job : NULL;
    if (!batch->job || (target->samples && !qn_pass_begin(&batch->pass, batch->job, target))) {
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot allocate a batch, so its work is dropped");
        if (batch->submission)
            qn_submission_destroy(batch->submission);
        return NULL;
    }
    batch->submission->abandoned_before_B = context->screen->jobs.abandoned_B;
    context->open_batches |= batch->bit;
    take_attachments(batch);
    return batch;
}

/* A texture may have moved since, while its hidden samples stayed. */
static bool draws_to(const struct qn_batch *batch, const struct qn_target *target)
{
    bool is_same = memcmp(&batch->pass.target, target, sizeof(*target)) == 0;
    u_foreach_bit (i, batch->resolved)
        is_same &= batch->shown_addresses[i] == qn_resource_address(qn_shown_resource(batch, i));
    return is_same;
}

static struct qn_batch *find_or_open(struct qn_context *context, const struct qn_target *target)
{
    u_foreach_bit (i, context->open_batches) {
        if (draws_to(&context->batches[i], target))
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
    if (batch && qn_batch_flush_if_full(batch))
        batch = open_batch(context, &no_pass);
    if (batch)
        batch->last_used = ++context->clock;
    return batch;
}

void qn_batch_store(struct qn_batch *batch, uint32_t attachments)
{
    u_foreach_bit (i, attachments & ~batch->pass.stored) {
        struct qn_resource *attached = qn_attached_resource(batch, i);
        if (batch->resolved & BITFIELD_BIT(i))
            qn_shown_resource(batch, i)->defined_levels |= BITFIELD_BIT(attached->shown_level);
        else
            attached->defined_levels |= BITFIELD_BIT(batch->pass.target.attachments[i].level);
    }
    batch->pass.stored |= attachments;
}

static bool pass_has_effect(const struct qn_batch *batch)
{
    if (!batch->pass.target.samples)
        return false;
    bool writes_memory = batch->draws_write_memory ||
                         (!batch->pass.target.mask && qn_render_draw_count(batch->pass.render));
    return batch->pass.stored || batch->counter_count || batch->end_time.handle || writes_memory;
}

static void close_batch(struct qn_batch *batch)
{
    struct qn_context *context = batch->context;
    context->open_batches &= ~batch->bit;
    if (context->batch == batch)
        context->batch = NULL;
    if (context->bound_batch == batch)
        context->bound_batch = NULL;
    u_foreach_bit (i, batch->pass.target.mask) {
        struct pipe_resource *resource = &qn_attached_resource(batch, i)->base;
        pipe_resource_reference(&resource, NULL);
    }
}

static void report_loss(struct qn_batch *batch, const char *what)
{
    qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot allocate a %s, so it is dropped", what);
    *batch->submission->failed = PIPE_GUILTY_CONTEXT_RESET;
}

static void flush_batch(struct qn_batch *batch)
{
    struct drm_asahi_cmd_compute compute;
    struct drm_asahi_cmd_render render;
    struct qn_command commands[2];
    unsigned count = 0;
    /* What was recorded before the failure is whole, and can still run. */
    if (batch->job->out_of_memory)
        report_loss(batch, batch->pass.target.samples ? "draw" : "dispatch");
    batch->job->out_of_memory = false;

    const bool has_effect = pass_has_effect(batch);
    qn_batch_resolve_hidden_samples(batch);
    if (qn_job_end_dispatches(batch->job, &compute))
        commands[count++] = (struct qn_command){.compute = &compute};
    if (has_effect && qn_pass_finish(&batch->pass, &render)) {
        render.ts_frag.end = batch->end_time;
        commands[count++] = (struct qn_command){.render = &render};
    }
    if (batch->job->out_of_memory)
        report_loss(batch, batch->pass.target.samples ? "render pass" : "dispatch");

    /* Queries keep the counters, perhaps for long. */
    if (batch->counters)
        qn_bo_shrink(batch->counters, batch->counter_count * sizeof(uint64_t));
    qn_batch_end_accesses(batch);
    if (count && !batch->job->out_of_memory)
        qn_jobs_submit(&batch->context->screen->jobs, batch->submission, commands, count);
    else
        qn_submission_destroy(batch->submission);
    close_batch(batch);
}

void qn_batches_flush(struct qn_context *context, uint32_t batches, const char *reason)
{
    u_foreach_bit (i, batches & context->open_batches) {
        if (reason)
            qn_perf_warning("a render pass ends early: %s", reason);
        flush_batch(&context->batches[i]);
    }
}

void qn_batches_release(struct qn_context *context)
{
    struct qn_jobs *jobs = &context->screen->jobs;
    qn_batches_flush(context, context->open_batches, NULL);
    qn_jobs_wait(jobs, jobs->submitted_serial, QN_WAIT_FOREVER);
    for (unsigned i = 0; i < QN_MAX_BATCHES; i++)
        qn_pass_release(&context->batches[i].pass);
    free(context->accesses);
}
