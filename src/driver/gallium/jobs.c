/* Submits jobs, waits for them, and releases what they held. */
#include "driver/gallium/jobs.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/loss.h"
#include "driver/device/sharing.h"

/* These bound the memory of an application that never waits. */
#define MAX_RUNNING_JOBS 32
#define MAX_RUNNING_B (UINT64_C(128) << 20)
#define HISTORIES_PER_NODE 256

static struct {
    simple_mtx_t lock;
    struct list_head list;
    _Atomic pid_t last_process; /* to have added to the list */
} all = {SIMPLE_MTX_INITIALIZER, {&all.list, &all.list}, 0};

/* A failure shows only when its job has ended, and a program need not wait for that. */
__attribute__((destructor)) static void finish_at_exit(void)
{
    if (!qn_losses_are_watched() || all.last_process != getpid())
        return;
    simple_mtx_lock(&all.lock);
    list_for_each_entry (struct qn_jobs, jobs, &all.list, link) {
        if (jobs->process == getpid() &&
            !qn_jobs_wait(jobs, jobs->submitted_serial, QN_EXIT_WAIT_S * QN_NS_PER_S))
            qn_report_loss(QN_LOSS_JOB_FAILED, "a job still ran %d s after the program's exit",
                           QN_EXIT_WAIT_S);
    }
    simple_mtx_unlock(&all.lock);
}

/* Memory has run short, and the oldest job is the next to give some back. */
static bool wait_for_oldest(void *data)
{
    struct qn_jobs *jobs = data;
    uint64_t oldest = jobs->finished_serial + 1;
    return oldest <= jobs->submitted_serial && qn_jobs_wait(jobs, oldest, QN_WAIT_FOREVER);
}

bool qn_jobs_init(struct qn_jobs *jobs, struct qn_device *device)
{
    list_inithead(&jobs->running);
    simple_mtx_init(&jobs->lock, mtx_plain);
    util_sparse_array_init(&jobs->histories, sizeof(struct qn_bo_history), HISTORIES_PER_NODE);
    jobs->logs_failures = !qn_device_info(device)->simulated; /* The simulator logs its own. */
    jobs->device = device;
    jobs->queue = qn_queue_create(device);
    qn_device_on_shortage(device, wait_for_oldest, jobs);

    simple_mtx_lock(&all.lock);
    all.last_process = jobs->process = getpid();
    list_addtail(&jobs->link, &all.list);
    simple_mtx_unlock(&all.lock);
    return jobs->queue && qn_device_restore_reserve(device);
}

void qn_jobs_release(struct qn_jobs *jobs)
{
    simple_mtx_lock(&all.lock);
    list_del(&jobs->link);
    simple_mtx_unlock(&all.lock);

    qn_jobs_wait(jobs, jobs->submitted_serial, QN_WAIT_FOREVER);
    if (jobs->queue)
        qn_queue_destroy(jobs->queue);
    util_sparse_array_finish(&jobs->histories);
    simple_mtx_destroy(&jobs->lock);
}

struct qn_submission *qn_submission_create(struct qn_runtime *runtime, qn_failure *failed)
{
    struct qn_submission *job = calloc(1, sizeof(*job));
    if (!job)
        return NULL;
    job->failed = failed;
    qn_job_init(&job->job, runtime);
    return job;
}

void qn_submission_destroy(struct qn_submission *job)
{
    util_dynarray_foreach (&job->bos, struct qn_job_bo, held)
        qn_bo_unref(held->bo);
    util_dynarray_fini(&job->bos);
    qn_job_release(&job->job);
    qn_fence_unref(job->fence);
    free(job);
}

static bool is_wait(const struct qn_submission *job)
{
    return !job->failed;
}

static void note_failure(const struct qn_jobs *jobs, const struct qn_submission *job)
{
    if (qn_fence_status(job->fence) != -ECANCELED)
        *job->failed = PIPE_GUILTY_CONTEXT_RESET;
    else if (*job->failed == PIPE_NO_RESET)
        *job->failed = PIPE_INNOCENT_CONTEXT_RESET;
    if (jobs->logs_failures)
        qn_report_loss(QN_LOSS_JOB_FAILED, "cannot finish a job: %s", qn_fence_error(job->fence));
}

static void retire_finished(struct qn_jobs *jobs)
{
    simple_mtx_assert_locked(&jobs->lock);
    while (!list_is_empty(&jobs->running)) {
        struct qn_submission *job = list_first_entry(&jobs->running, struct qn_submission, link);
        if (!qn_fence_wait(job->fence, 0))
            break;
        if (!is_wait(job) && qn_fence_status(job->fence))
            note_failure(jobs, job);
        const uint64_t serial = job->serial;
        jobs->running_B -= qn_job_size_B(&job->job);
        list_del(&job->link);
        qn_submission_destroy(job);
        jobs->finished_serial = serial;
    }
}

static struct qn_submission *last_running(struct qn_jobs *jobs)
{
    retire_finished(jobs);
    return list_is_empty(&jobs->running)
               ? NULL
               : list_last_entry(&jobs->running, struct qn_submission, link);
}

static uint64_t add_running(struct qn_jobs *jobs, struct qn_submission *job)
{
    job->serial = ++jobs->submitted_serial;
    util_dynarray_foreach (&job->bos, struct qn_job_bo, held) {
        struct qn_bo_history *history = qn_jobs_history(jobs, held->bo);
        history->used_serial = job->serial;
        if (held->written)
            history->written_serial = job->serial;
    }
    jobs->running_B += qn_job_size_B(&job->job);
    list_addtail(&job->link, &jobs->running);
    return job->serial;
}

static bool is_shared(const struct qn_bo *bo)
{
    return bo->flags & QN_BO_SHAREABLE;
}

static struct qn_fence *others_fence(const struct qn_bo *bo, bool writes)
{
    struct qn_fence *fence = qn_bo_implicit_fence(bo, writes);
    if (!fence)
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot wait for the other users of a shared image");
    return fence;
}

/* Adds to the one fence that a job waits for, and takes `more` over. */
static void wait_also_for(struct qn_fence **wait, struct qn_fence *more)
{
    struct qn_fence *both = NULL;
    if (more && !qn_fence_wait(more, 0)) {
        both = *wait ? qn_fence_join(*wait, more) : qn_fence_ref(more);
        if (!both)
            qn_fence_wait(more, QN_WAIT_FOREVER);
    }
    qn_fence_unref(more);
    if (both) {
        qn_fence_unref(*wait);
        *wait = both;
    }
}

/* What a job must wait for beyond the queue's earlier commands, or NULL. */
static struct qn_fence *foreign_dependencies(struct qn_jobs *jobs, const struct qn_submission *job)
{
    struct qn_submission *last = last_running(jobs);
    struct qn_fence *wait = last && is_wait(last) ? qn_fence_ref(last->fence) : NULL;
    util_dynarray_foreach (&job->bos, struct qn_job_bo, held) {
        if (is_shared(held->bo))
            wait_also_for(&wait, others_fence(held->bo, held->written));
    }
    return wait;
}

static void make_others_wait(const struct qn_submission *job)
{
    util_dynarray_foreach (&job->bos, struct qn_job_bo, held) {
        if (is_shared(held->bo) && !qn_bo_add_implicit_fence(held->bo, job->fence, held->written))
            qn_fence_wait(job->fence, QN_WAIT_FOREVER);
    }
}

static bool depends_on_running(struct qn_jobs *jobs, const struct qn_submission *job)
{
    util_dynarray_foreach (&job->bos, struct qn_job_bo, held) {
        const struct qn_bo_history *history = qn_jobs_history(jobs, held->bo);
        if ((held->written ? history->used_serial : history->written_serial) >
            jobs->finished_serial)
            return true;
    }
    return false;
}

/* A pass that shares nothing written with any running job need not wait for their passes, so its
 * vertex work overlaps their fragment work. It still waits for their dispatches: commands of two
 * kinds could otherwise end out of order. Timed work keeps to itself. */
static void relax_barrier(struct qn_jobs *jobs, const struct qn_submission *job,
                          struct qn_command *first)
{
    static const struct qn_barriers only_dispatches = {.renders = QN_NO_BARRIER, .computes = 0};
    if (first->render && first->render->ts_frag.end.handle)
        jobs->timed_serial = jobs->submitted_serial + 1;
    if (first->render && jobs->timed_serial <= jobs->finished_serial &&
        !depends_on_running(jobs, job))
        first->barriers = &only_dispatches;
}

/* Gives the serial of the job to wait for, or 0. The newest always runs on beside the CPU. */
static uint64_t excess_job(struct qn_jobs *jobs)
{
    uint64_t serial = 0;
    simple_mtx_lock(&jobs->lock);
    if (jobs->submitted_serial - jobs->finished_serial > 1) {
        const struct qn_submission *oldest =
            list_first_entry(&jobs->running, struct qn_submission, link);
        uint64_t held_B = jobs->running_B + jobs->abandoned_B - oldest->abandoned_before_B;
        if (held_B > MAX_RUNNING_B || jobs->submitted_serial - oldest->serial >= MAX_RUNNING_JOBS)
            serial = oldest->serial;
    }
    simple_mtx_unlock(&jobs->lock);
    return serial;
}

void qn_jobs_submit(struct qn_jobs *jobs, struct qn_submission *job, struct qn_command *commands,
                    unsigned command_count)
{
    simple_mtx_lock(&jobs->lock);
    struct qn_fence *wait = foreign_dependencies(jobs, job);
    relax_barrier(jobs, job, commands);
    job->fence = qn_queue_submit(jobs->queue, commands, command_count, &wait, wait != NULL);
    qn_fence_unref(wait);
    if (!job->fence) {
        *job->failed = PIPE_GUILTY_CONTEXT_RESET;
        simple_mtx_unlock(&jobs->lock);
        qn_submission_destroy(job);
        return;
    }
    make_others_wait(job);
    add_running(jobs, job);
    simple_mtx_unlock(&jobs->lock);

    for (uint64_t serial;
         (serial = excess_job(jobs)) && qn_jobs_wait(jobs, serial, QN_WAIT_FOREVER);)
        ;
}

void qn_jobs_await(struct qn_jobs *jobs, struct qn_runtime *runtime, struct qn_fence *foreign)
{
    struct qn_submission *job = qn_submission_create(runtime, NULL);
    if (!job) {
        qn_fence_wait(foreign, QN_WAIT_FOREVER);
        return;
    }
    simple_mtx_lock(&jobs->lock);
    struct qn_submission *last = last_running(jobs);
    job->abandoned_before_B = jobs->abandoned_B;
    job->fence = qn_fence_ref(foreign);
    wait_also_for(&job->fence, last ? qn_fence_ref(last->fence) : NULL);
    jobs->awaited_serial = add_running(jobs, job);
    simple_mtx_unlock(&jobs->lock);
}

struct qn_fence *qn_jobs_fence(struct qn_jobs *jobs, uint64_t serial)
{
    struct qn_fence *fence = NULL;
    simple_mtx_lock(&jobs->lock);
    retire_finished(jobs);
    list_for_each_entry (struct qn_submission, job, &jobs->running, link) {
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
    struct qn_fence *fence = qn_jobs_fence(jobs, serial);
    if (!fence)
        return true;
    bool finished = timeout_ns && qn_fence_wait(fence, timeout_ns);
    qn_fence_unref(fence);
    if (finished) {
        simple_mtx_lock(&jobs->lock);
        retire_finished(jobs);
        simple_mtx_unlock(&jobs->lock);
        qn_device_tidy(jobs->device);
    }
    return finished;
}

bool qn_jobs_wait_for_others(struct qn_jobs *jobs, const struct qn_bo *bo, bool writes,
                             uint64_t timeout_ns)
{
    if (!is_shared(bo))
        return true;
    struct qn_fence *fence = others_fence(bo, writes);
    bool finished = !fence || qn_fence_wait(fence, timeout_ns);
    qn_fence_unref(fence);
    return finished && qn_jobs_wait(jobs, jobs->awaited_serial, timeout_ns);
}
