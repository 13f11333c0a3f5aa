/* The inside of a device. */
#pragma once

#include <pthread.h>

#include "driver/device/cache.h"
#include "driver/device/kernel.h"
#include "driver/device/memory.h"
#include "driver/device/timeline.h"
#include "driver/device/unbinds.h"
#include "util/sparse_array.h"

#define QN_BINDINGS_PER_REQUEST 128u

struct qn_device {
    struct qn_kernel *kernel;
    struct qn_device_info info;
    uint32_t vm_id;
    bool is_quiet; /* the client judges failures itself */

    qn_reclaim_function *reclaim;
    void *reclaim_data;
    struct qn_bo *_Atomic reserve; /* never bound or touched */
    _Atomic uint64_t allocated_B;  /* from the kernel */

    pthread_mutex_t lock; /* guards what follows */
    struct qn_heap windows[QN_WINDOW_COUNT];
    struct qn_heap slabs[QN_WINDOW_COUNT][2]; /* [window][read-only]; a region's owner is its BO */
    struct qn_bo_cache cache;
    struct qn_unbinds unbinds;
    struct list_head queues;
    uint32_t last_id;
    struct util_dynarray free_ids; /* uint32_t */

    pthread_mutex_t shared_lock;     /* guards what follows; taken before `lock` */
    struct util_sparse_array shared; /* struct qn_bo *, by handle */
};

struct qn_fence {
    struct qn_device *device;
    uint32_t syncobj;
    _Atomic int references;
    _Atomic bool signalled;
    bool status_known; /* this and what follows are guarded by the device's lock */
    int status;
    char *error;
};

struct qn_timeline {
    struct qn_device *device;
    uint32_t syncobj;
    bool is_binary;
};

/* Point 0 of a timeline that is not binary is always reached, so the kernel is not told of it. */
static inline bool qn_point_is_real(struct qn_point point)
{
    return point.value || point.timeline->is_binary;
}

/* The time at which DRM ends a wait. */
int64_t qn_deadline_after(uint64_t timeout_ns);

/* Whether all that was submitted to any queue has ended. */
bool qn_device_is_idle(struct qn_device *device);

/* With a sync object of its own; NULL on failure. */
struct qn_fence *qn_fence_create(struct qn_device *device, uint32_t syncobj_flags);

static inline int qn_device_ioctl(struct qn_device *device, unsigned long request, void *argument)
{
    return device->kernel->ioctl(device->kernel, request, argument);
}

/* qn_addresses_reserve() without the wait for released addresses. */
struct qn_range *qn_addresses_take(struct qn_device *device, uint64_t size_B,
                                   enum qn_window window);

/* A BO's record, with an ID and one reference but no memory; or NULL. */
struct qn_bo *qn_bo_new(struct qn_device *device);
void qn_bo_delete(struct qn_bo *bo);
/* Binds a whole BO at addresses of its own, and maps it. */
bool qn_bo_place(struct qn_bo *bo, enum qn_window window);
/* Gives a whole BO back to the kernel. Its memory stays until its addresses are unbound. */
void qn_bo_destroy(struct qn_bo *bo);
/* Takes a private BO that has lost its last reference. */
void qn_bo_recycle(struct qn_bo *bo);

/* Gives every cached or released BO back to the kernel, and tells whether there was any. It may
 * wait for the device's work. */
bool qn_device_empty_cache(struct qn_device *device);
