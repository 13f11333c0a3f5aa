/* The state of one client of the shim.
 *
 * One lock guards it all, and is held through every request. A job runs without the lock. */
#pragma once

#include <errno.h>
#include <pthread.h>

#include "hw/platform.h"
#include "kernel/shim/handles.h"
#include "kernel/shim/shim.h"
#include "uapi/asahi_drm.h"

struct qn_shim_file {
    pthread_mutex_t lock;
    pthread_cond_t fence_changed;
    struct qn_handles buffers, spaces, timestamp_buffers, queues, syncobjs;
    bool quiet;

    /* The GPU takes submissions in the order that they came. A fence that can be waited for
     * belongs to an earlier submission, so that order meets every dependency. */
    struct qn_gpu *gpu; /* NULL until the first submission starts the thread */
    pthread_t gpu_thread;
    pthread_cond_t work_arrived;
    struct qn_shim_submission *first_pending, *last_pending;
    bool job_running, closing;
    struct qn_shim_binding *retired; /* unbound while a job ran, which may still use them */
};

/* Records why a request fails, and returns -error. */
int qn_shim_refuse(int error, const char *format, ...) QN_PRINTF(2, 3);

/* The UAPI passes pointers as integers. */
static inline void *qn_shim_user_pointer(uint64_t value)
{
    return (void *)(uintptr_t)value;
}

static inline bool qn_shim_is_page_aligned(uint64_t value)
{
    return value % QN_HW_PAGE_SIZE_B == 0;
}
