/*
 * Submitted work, and the memory that it keeps alive.
 *
 * All contexts of a screen submit to one queue, which runs jobs in order. So a job's serial number
 * stands for it and all before it, and work that one context has flushed precedes another's.
 *
 * A wait for another process's fence takes its place among them, as a job without commands.
 */
#pragma once

#include <sys/types.h>

#include "driver/runtime/job.h"
#include "pipe/p_defines.h"
#include "util/list.h"
#include "util/simple_mtx.h"
#include "util/sparse_array.h"
#include "util/u_dynarray.h"

typedef _Atomic enum pipe_reset_status qn_failure;

struct qn_job_bo {
    struct qn_bo *bo;
    bool written;
};

struct qn_submission {
    struct list_head link;
    uint64_t serial;
    struct qn_fence *fence;
    qn_failure *failed; /* the submitting context's, which outlives the job; NULL for a wait */
    struct qn_job job;
    struct util_dynarray bos;    /* struct qn_job_bo, each with a reference */
    uint64_t abandoned_before_B; /* the screen's `abandoned_B` as recording began */
};

/* The last jobs that used and wrote a buffer. */
struct qn_bo_history {
    _Atomic uint64_t used_serial, written_serial;
};

struct qn_jobs {
    struct qn_device *device;
    struct qn_queue *queue;
    struct util_sparse_array histories; /* by BO ID */
    _Atomic uint64_t submitted_serial, finished_serial;
    _Atomic uint64_t awaited_serial; /* of the last wait */
    bool logs_failures;
    /* All the memory that resources have ever let go of. A job may keep alive what this has grown
     * by since its recording began, but no more. */
    _Atomic uint64_t abandoned_B;
    struct list_head link; /* among all of the process's */
    pid_t process;         /* A child does not inherit the jobs. */

    simple_mtx_t lock; /* of the queue and the list */
    struct list_head running;
    uint64_t running_B;    /* the size of those jobs */
    uint64_t timed_serial; /* of the last job that notes a time */
};

bool qn_jobs_init(struct qn_jobs *jobs, struct qn_device *device);
void qn_jobs_release(struct qn_jobs *jobs);

struct qn_submission *qn_submission_create(struct qn_runtime *runtime, qn_failure *failed);
/* For a job that will not be submitted. */
void qn_submission_destroy(struct qn_submission *job);
/* Takes the job over, and frees it once it has run. Waits for earlier jobs if there are too many,
 * or they hold too much memory. */
void qn_jobs_submit(struct qn_jobs *jobs, struct qn_submission *job, struct qn_command *commands,
                    unsigned command_count);

/* Whether the job with this serial finished within the time; 0 only asks. */
bool qn_jobs_wait(struct qn_jobs *jobs, uint64_t serial, uint64_t timeout_ns);
/* A reference to a fence for the job and all before it, or NULL if they have finished. */
struct qn_fence *qn_jobs_fence(struct qn_jobs *jobs, uint64_t serial);

/* Has later jobs wait for a fence from elsewhere. */
void qn_jobs_await(struct qn_jobs *jobs, struct qn_runtime *runtime, struct qn_fence *foreign);
/* Whether other processes and drivers let the CPU access a buffer within the time. */
bool qn_jobs_wait_for_others(struct qn_jobs *jobs, const struct qn_bo *bo, bool writes,
                             uint64_t timeout_ns);

static inline struct qn_bo_history *qn_jobs_history(struct qn_jobs *jobs, const struct qn_bo *bo)
{
    return util_sparse_array_get(&jobs->histories, bo->id);
}
