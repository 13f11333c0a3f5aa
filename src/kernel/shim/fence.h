/* Fences: of a submission, signalled from the start, or joined from two others. */
#pragma once

#include "kernel/shim/device.h"

struct qn_shim_fence {
    struct qn_list link; /* among the device's joined ones, while it is one and unsignalled */
    struct qn_shim_fence *parts[2];
    bool signalled;
    int error;     /* 0 if the work succeeded, or -errno */
    char *failure; /* the same in words, or NULL */
    unsigned references;
};

struct qn_shim_fence *qn_shim_fence_create(bool signalled);
struct qn_shim_fence *qn_shim_fence_ref(struct qn_shim_fence *fence);
void qn_shim_fence_unref(struct qn_shim_fence *fence); /* accepts NULL */

/* Makes `*fence`, which may be NULL, one that also waits for `other`. False if memory ran out. */
bool qn_shim_fence_add(struct qn_host *device, struct qn_shim_fence **fence,
                       struct qn_shim_fence *other);

/* Signals the joined fences whose parts have signalled. */
void qn_shim_signal_joined(struct qn_host *device);
