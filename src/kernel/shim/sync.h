/* Fences, and the binary and timeline sync objects that hold them. */
#pragma once

#include "kernel/shim/file.h"

struct qn_shim_fence {
    bool signalled;
    int error;     /* 0 if the work succeeded, or -errno */
    char *failure; /* the same in words, or NULL */
    unsigned references;
};

struct qn_shim_fence *qn_shim_fence_create(bool signalled);
void qn_shim_fence_unref(struct qn_shim_fence *fence); /* accepts NULL */
void qn_shim_syncobj_free(void *object);

/* Checks that a submission can wait for `sync`. */
int qn_shim_sync_check_wait(struct qn_shim_file *file, const struct drm_asahi_sync *sync);
/* Gives references to the unsignalled fences that such a wait is for, and returns their number.
 * With NULL it only counts. */
size_t qn_shim_sync_take_fences(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                                struct qn_shim_fence **fences);
/* Checks `sync` and makes room in it, so that the next function cannot fail `count` times. */
int qn_shim_sync_prepare_signal(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                                uint32_t count);
void qn_shim_sync_attach(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                         struct qn_shim_fence *fence);

int qn_shim_syncobj_create(struct qn_shim_file *file, struct drm_syncobj_create *request);
int qn_shim_syncobj_destroy(struct qn_shim_file *file, struct drm_syncobj_destroy *request);
int qn_shim_syncobj_reset(struct qn_shim_file *file, struct drm_syncobj_array *request);
int qn_shim_syncobj_signal(struct qn_shim_file *file, struct drm_syncobj_array *request);
int qn_shim_syncobj_wait(struct qn_shim_file *file, struct drm_syncobj_wait *request);
int qn_shim_timeline_signal(struct qn_shim_file *file, struct drm_syncobj_timeline_array *request);
int qn_shim_timeline_query(struct qn_shim_file *file, struct drm_syncobj_timeline_array *request);
int qn_shim_timeline_wait(struct qn_shim_file *file, struct drm_syncobj_timeline_wait *request);

/* Takes the lock itself. */
char *qn_shim_failure(struct qn_shim_file *file, uint32_t handle);
