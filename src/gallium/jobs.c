/* Submits jobs, waits for them, and releases what they held. */
#include "gallium/jobs.h"

#include "base/debug.h"
#include "gallium/programs.h"

/* Bounds the memory of an application that never waits. */
#define MAX_RUNNING_JOBS 32
#define HISTORIES_PER_NODE 256

bool qn_jobs_init(struct qn_jobs *jobs, struct qn_device *device)
{
    list_inithead(&jobs->running);
    simple_mtx_init(&jobs->lock, mtx_plain);
    util_sparse_array_init(&jobs->histories, sizeof(struct qn_bo_history), HISTORIES_PER_NODE);
    jobs->logs_failures = !qn_device_info(device)->simulated; /* The simulator logs its own. */
    jobs->queue = qn_queue_create(device);
    return jobs->queue;
}

void qn_jobs_release(struct qn_jobs *jobs)
{
    qn_jobs_wait(jobs, jobs->submitted_serial, QN_WAIT_FOREVER);
    if (jobs->queue)
        qn_queue_destroy(jobs->queue);
    util_sparse_array_finish(&jobs->histories);
    simple_mtx_destroy(&jobs->lock);
}

struct qn_job *qn_job_create(struct qn_device *device, _Atomic bool *failed)
{
    struct qn_job *job = calloc(1, sizeof(*job));
    if (!job)
        return NULL;
    job->failed = failed;
    qn_command_pools_init(&job->pools, device);
    qn_pool_init(&job->scratch, device, QN_WINDOW_USC, 0);
    return job;
}

void qn_job_destroy(struct qn_job *job)
{
    util_dynarray_foreach (&job->bos, struct qn_job_bo, held)
        qn_bo_unref(held->bo);
    util_dynarray_foreach (&job->programs, struct qn_program *, program)
        qn_program_unref(*program);
    util_dynarray_fini(&job->bos);
    util_dynarray_fini(&job->programs);
    qn_command_pools_release(&job->pools);
    qn_pool_release(&job->scratch);
    qn_fence_unref(job->fence);
    free(job);
}

static void retire_finished(struct qn_jobs *jobs)
{
    simple_mtx_assert_locked(&jobs->lock);
    while (!list_is_empty(&jobs->running)) {
        struct qn_job *job = list_first_entry(&jobs->running, struct qn_job, link);
        if (!qn_fence_wait(job->fence, 0))
            break;
        const char *error = qn_fence_error(job->fence);
        if (error)
            *job->failed = true;
        if (error && jobs->logs_failures)
            qn_log("cannot finish a job: %s", error);
        jobs->finished_serial = job->serial;
        list_del(&job->link);
        qn_job_destroy(job);
    }
}

/* Returns whether the job uses a buffer that another process may use. */
static bool record_history(struct qn_jobs *jobs, struct qn_job *job)
{
    bool uses_shared = false;
    util_dynarray_foreach (&job->bos, struct qn_job_bo, held) {
        struct qn_bo_history *history = qn_jobs_history(jobs, held->bo);
        history->used_serial = job->serial;
        if (held->written)
            history->written_serial = job->serial;
        uses_shared |= (held->bo->flags & QN_BO_SHAREABLE) != 0;
    }
    return uses_shared;
}

void qn_jobs_submit(struct qn_jobs *jobs, struct qn_job *job, const struct qn_command *commands,
                    unsigned command_count)
{
    simple_mtx_lock(&jobs->lock);
    retire_finished(jobs);
    job->fence = qn_queue_submit(jobs->queue, commands, command_count, NULL, 0);
    if (!job->fence) {
        *job->failed = true;
        simple_mtx_unlock(&jobs->lock);
        qn_job_destroy(job);
        return;
    }
    uint64_t serial = job->serial = ++jobs->submitted_serial;
    bool uses_shared = record_history(jobs, job);
    list_addtail(&job->link, &jobs->running);
    simple_mtx_unlock(&jobs->lock);

    /* The UAPI puts no implicit fence on a shared buffer, so its other users would not wait. */
    if (uses_shared)
        qn_jobs_wait(jobs, serial, QN_WAIT_FOREVER);
    else if (serial > MAX_RUNNING_JOBS)
        qn_jobs_wait(jobs, serial - MAX_RUNNING_JOBS, QN_WAIT_FOREVER);
}

/* Returns a reference to the fence of a job, or NULL if the job has finished. */
static struct qn_fence *find_fence(struct qn_jobs *jobs, uint64_t serial)
{
    struct qn_fence *fence = NULL;
    simple_mtx_lock(&jobs->lock);
    retire_finished(jobs);
    list_for_each_entry (struct qn_job, job, &jobs->running, link) {
        if (job->serial == serial)
            fence = qn_fence_ref(job->fence);
    }
    simple_mtx_unlock(&jobs->lock);
    return fence;
}

bool qn_jobs_wait(struct qn_jobs *jobs, uint64_t serial, uint64_t timeout_ns)
{
    if (serial <= jobs->finished_serial)
        return true;
    struct qn_fence *fence = find_fence(jobs, serial);
    if (!fence)
        return true;
    bool finished = timeout_ns && qn_fence_wait(fence, timeout_ns);
    qn_fence_unref(fence);
    if (finished) {
        simple_mtx_lock(&jobs->lock);
        retire_finished(jobs);
        simple_mtx_unlock(&jobs->lock);
    }
    return finished;
}
