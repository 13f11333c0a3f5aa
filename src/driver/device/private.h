/* The inside of a device. */
#pragma once

#include <pthread.h>

#include "driver/device/cache.h"
#include "driver/device/heap.h"
#include "driver/device/kernel.h"

struct qn_device {
    struct qn_kernel *kernel;
    struct qn_device_info info;
    uint32_t vm_id;
    bool is_quiet; /* the client judges failures itself */

    pthread_mutex_t lock; /* guards what follows */
    struct qn_heap heaps[QN_WINDOW_COUNT];
    struct qn_bo_cache cache;
    struct qn_bo *shared; /* the shareable buffers in use, linked by `next_cached` */
};

struct qn_fence {
    struct qn_device *device;
    uint32_t syncobj;
    _Atomic int references;
    _Atomic bool signalled;
    bool error_known; /* this and `error` are guarded by the device's lock */
    char *error;
};

/* With a sync object of its own; NULL on failure. */
struct qn_fence *qn_fence_create(struct qn_device *device, uint32_t syncobj_flags);

static inline int qn_device_ioctl(struct qn_device *device, unsigned long request, void *argument)
{
    return device->kernel->ioctl(device->kernel, request, argument);
}

/* Gives every cached buffer back to the kernel. */
void qn_device_empty_cache(struct qn_device *device);
