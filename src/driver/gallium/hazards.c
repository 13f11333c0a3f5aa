/* Tracks which batches and jobs use each buffer, and orders their accesses and the CPU's. */
#include "driver/gallium/context.h"

uint32_t qn_bo_batches(const struct qn_context *context, const struct qn_bo *bo,
                       enum qn_accessors which)
{
    if (bo->id >= context->access_count)
        return 0;
    const struct qn_bo_access *access = &context->accesses[bo->id];
    if (which == QN_PASS_USERS)
        return access->pass_users;
    return which == QN_WRITERS ? access->writers : access->users;
}

static bool grow_accesses(struct qn_context *context, uint32_t id)
{
    uint32_t count = util_next_power_of_two(id + 1);
    struct qn_bo_access *accesses = realloc(context->accesses, count * sizeof(*accesses));
    if (!accesses)
        return false;
    memset(accesses + context->access_count, 0,
           (count - context->access_count) * sizeof(*accesses));
    context->accesses = accesses;
    context->access_count = count;
    return true;
}

static struct qn_bo_access *add_user(struct qn_batch *batch, struct qn_bo *bo)
{
    struct qn_context *context = batch->context;
    if (qn_bo_batches(context, bo, QN_USERS) & batch->bit)
        return &context->accesses[bo->id];

    struct qn_job_bo *held = NULL;
    if (bo->id < context->access_count || grow_accesses(context, bo->id))
        held = util_dynarray_grow(&batch->submission->bos, struct qn_job_bo, 1);
    if (!held) {
        batch->job->out_of_memory = true;
        return NULL;
    }
    *held = (struct qn_job_bo){.bo = qn_bo_ref(bo)};
    context->accesses[bo->id].users |= batch->bit;
    return &context->accesses[bo->id];
}

void qn_batch_read(struct qn_batch *batch, struct qn_bo *bo)
{
    uint32_t writers = qn_bo_batches(batch->context, bo, QN_WRITERS) & ~batch->bit;
    if (writers)
        qn_batches_flush(batch->context, writers, NULL);
    struct qn_bo_access *access = add_user(batch, bo);
    if (access)
        access->pass_users |= batch->bit;
}

void qn_batch_write_ahead(struct qn_batch *batch, struct qn_bo *bo)
{
    uint32_t users = qn_bo_batches(batch->context, bo, QN_USERS) & ~batch->bit;
    if (users)
        qn_batches_flush(batch->context, users, "another pass writes what it uses");
    struct qn_bo_access *access = add_user(batch, bo);
    if (access)
        access->writers |= batch->bit;
}

void qn_batch_write(struct qn_batch *batch, struct qn_bo *bo)
{
    qn_batch_write_ahead(batch, bo);
    qn_batch_read(batch, bo);
}

void qn_batch_end_accesses(struct qn_batch *batch)
{
    util_dynarray_foreach (&batch->submission->bos, struct qn_job_bo, held) {
        struct qn_bo_access *access = &batch->context->accesses[held->bo->id];
        held->written = access->writers & batch->bit;
        access->users &= ~batch->bit;
        access->pass_users &= ~batch->bit;
        access->writers &= ~batch->bit;
    }
}

static uint64_t last_serial(struct qn_jobs *jobs, const struct qn_bo *bo, enum qn_accessors which)
{
    struct qn_bo_history *history = qn_jobs_history(jobs, bo);
    return which == QN_WRITERS ? history->written_serial : history->used_serial;
}

bool qn_bo_is_busy(struct qn_context *context, const struct qn_bo *bo, enum qn_accessors which)
{
    struct qn_jobs *jobs = &context->screen->jobs;
    return qn_bo_batches(context, bo, which) ||
           !qn_jobs_wait(jobs, last_serial(jobs, bo, which), 0) ||
           !qn_jobs_wait_for_others(jobs, bo, which != QN_WRITERS, 0);
}

void qn_bo_wait(struct qn_context *context, const struct qn_bo *bo, enum qn_accessors which,
                const char *reason)
{
    if (!qn_bo_is_busy(context, bo, which))
        return;
    if (reason)
        qn_perf_warning("waiting for the GPU: %s", reason);
    struct qn_jobs *jobs = &context->screen->jobs;
    qn_batches_flush(context, qn_bo_batches(context, bo, which), NULL);
    qn_jobs_wait(jobs, last_serial(jobs, bo, which), QN_WAIT_FOREVER);
    qn_jobs_wait_for_others(jobs, bo, which != QN_WRITERS, QN_WAIT_FOREVER);
}
