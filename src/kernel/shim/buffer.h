/* Buffer objects, and the ranges of them that receive timestamps. */
#pragma once

#include "kernel/shim/fence.h"
#include "kernel/shim/file.h"

struct qn_shim_buffer {
    struct qn_interval place; /* of `bytes`, among the device's buffers */
    struct qn_host *device;
    struct qn_shim_extent *extent;
    uint8_t *bytes; /* what clients map: the extent's, or a mirror of them (see mirror.h) */
    uint64_t size_B;
    uint64_t private_to;         /* the serial of the only address space that may bind it, or 0 */
    struct qn_shim_fence *fence; /* of those who share it as a dma-buf, or NULL */
    unsigned references;         /* its handles, mappings, bindings and timestamps */
};

struct qn_shim_buffer *qn_shim_buffer_ref(struct qn_shim_buffer *buffer);
void qn_shim_buffer_unref(void *object); /* accepts NULL */
/* Drops the reference of a binding that is gone from the page tables. */
void qn_shim_buffer_unbound(struct qn_shim_buffer *buffer);
/* Frees an extent, now or once no job can reach it any more; the second function sees to that. */
void qn_shim_retire(struct qn_host *device, struct qn_shim_extent *extent);
void qn_shim_free_dying(struct qn_host *device);

void qn_shim_timestamp_buffer_release(void *object);

/* Finds a buffer, and checks that whole pages of it are meant. Gives 0 or -errno. */
int qn_shim_buffer_find_range(struct qn_shim_file *file, uint32_t handle, uint64_t offset_B,
                              uint64_t size_B, struct qn_shim_buffer **buffer);

int qn_shim_gem_create(struct qn_shim_file *file, struct drm_asahi_gem_create *request);
int qn_shim_gem_close(struct qn_shim_file *file, struct drm_gem_close *request);
int qn_shim_gem_mmap_offset(struct qn_shim_file *file, struct drm_asahi_gem_mmap_offset *request);
int qn_shim_gem_bind_object(struct qn_shim_file *file, struct drm_asahi_gem_bind_object *request);

/* These take the lock themselves. */
void *qn_shim_map(struct qn_shim_file *file, uint64_t offset, uint64_t size_B);
bool qn_shim_unmap_from(struct qn_host *device, void *pointer); /* false if it is in no buffer */
