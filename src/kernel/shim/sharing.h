/* The requests that pass buffers, fences and sync objects as file descriptors. */
#pragma once

#include "kernel/shim/descriptor.h"
#include "kernel/shim/file.h"

struct qn_shim_buffer;

/* For a buffer whose handle is closed, and for a client that is. */
void qn_shim_forget_shared(struct qn_shim_file *file, const struct qn_shim_buffer *buffer);
void qn_shim_forget_all_shared(struct qn_shim_file *file);

int qn_shim_prime_export(struct qn_shim_file *file, struct drm_prime_handle *request);
int qn_shim_prime_import(struct qn_shim_file *file, struct drm_prime_handle *request);
int qn_shim_syncobj_export(struct qn_shim_file *file, struct drm_syncobj_handle *request);
int qn_shim_syncobj_import(struct qn_shim_file *file, struct drm_syncobj_handle *request);

/* A request on a dma-buf or on a sync file. */
int qn_shim_shared_ioctl(struct qn_host *device, const struct qn_shim_descriptor *descriptor,
                         unsigned long request, void *argument);
