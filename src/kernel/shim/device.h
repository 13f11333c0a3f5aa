/* The shim's GPU: the kernel's core, the simulated machine and its memory. The clients of a process
 * share one, as they would share a render node.
 *
 * One lock guards the device and all its clients. It is held through every request, and by the
 * machine's thread while the core handles a message; jobs run without it. */
#pragma once

#include <pthread.h>

#include "base/intervals.h"
#include "kernel/core/core.h"
#include "kernel/core/list.h"
#include "kernel/shim/memory.h"
#include "sim/machine.h"

struct qn_host {
    pthread_mutex_t lock;
    pthread_cond_t fence_changed;
    unsigned references; /* guarded by the lock of the process's shared device */

    struct qn_shim_memory memory;
    struct qn_shim_extent *reserved; /* the machine's own regions */
    struct qn_machine *machine;
    struct qn_core *core;
    struct qn_shim_tap *tap; /* NULL unless the firmware's seam is watched */

    pthread_t timer;
    pthread_cond_t timer_changed;
    int64_t poll_at_ns;       /* 0 if no poll is due */
    uint64_t now_ns, idle_ns; /* the clock of time-outs, and the machine's when it was last read */
    bool has_timer, closing;

    /* Submissions, each list the oldest first. */
    struct qn_list waiting, running, ended;
    uint64_t started;          /* submissions, ever */
    struct qn_list dying;      /* extents that a job may still reach */
    struct qn_list reports;    /* the simulator's, until the jobs that they are about have ended */
    struct qn_list joined;     /* fences that wait for two others */
    struct qn_list sync_files; /* descriptors whose fences have not signalled */
    struct qn_intervals descriptors; /* all of them, by cookie */

    /* Every buffer, by where the process sees it. A change needs both locks, and a search either:
     * the preloaded munmap() searches, whatever its caller holds. */
    struct qn_intervals buffers;
    pthread_mutex_t buffers_lock;

    bool acts_as_public; /* see public.h */
    unsigned drains;     /* the unbinds that have had to wait for work, ever */

    const char *death;        /* why the device died, or NULL */
    struct qn_report warning; /* the first that nobody has asked for yet */
};

/* Boots a device of its own. `limits` may be NULL; only its max_ members count. NULL on failure. */
struct qn_host *qn_shim_device_create(const struct qn_core_platform *limits);
/* The device that the process shares; a dead one is replaced, as by a reboot. NULL on failure. */
struct qn_host *qn_shim_device_share(void);
struct qn_host *qn_shim_device_ref(struct qn_host *device);
void qn_shim_device_unref(struct qn_host *device);
