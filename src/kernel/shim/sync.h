/* Binary and timeline sync objects. */
#pragma once

#include "kernel/shim/fence.h"
#include "kernel/shim/file.h"

void qn_shim_syncobj_ref(void *object);
void qn_shim_syncobj_unref(void *object);

/* Adds what a wait for a point waits for to `*fence`; see qn_shim_fence_add(). */
int qn_shim_sync_get(struct qn_shim_file *file, uint32_t handle, uint64_t value,
                     struct qn_shim_fence **fence);
int qn_shim_sync_set(struct qn_shim_file *file, uint32_t handle, uint64_t value,
                     struct qn_shim_fence *fence);

/* The same as the first, for a submission. */
int qn_shim_sync_wait_for(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                          struct qn_shim_fence **fence);
/* Checks `sync` and makes room in it, so that setting it cannot fail `count` times. */
int qn_shim_sync_prepare_signal(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                                uint32_t count);

int qn_shim_syncobj_create(struct qn_shim_file *file, struct drm_syncobj_create *request);
int qn_shim_syncobj_destroy(struct qn_shim_file *file, struct drm_syncobj_destroy *request);
int qn_shim_syncobj_reset(struct qn_shim_file *file, struct drm_syncobj_array *request);
int qn_shim_syncobj_signal(struct qn_shim_file *file, struct drm_syncobj_array *request);
int qn_shim_syncobj_wait(struct qn_shim_file *file, struct drm_syncobj_wait *request);
int qn_shim_syncobj_transfer(struct qn_shim_file *file, struct drm_syncobj_transfer *request);
int qn_shim_timeline_signal(struct qn_shim_file *file, struct drm_syncobj_timeline_array *request);
int qn_shim_timeline_query(struct qn_shim_file *file, struct drm_syncobj_timeline_array *request);
int qn_shim_timeline_wait(struct qn_shim_file *file, struct drm_syncobj_timeline_wait *request);

/* Takes the lock itself. */
int qn_shim_failure(struct qn_shim_file *file, uint32_t handle, char **text);
