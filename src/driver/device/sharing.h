/* Fences that other processes and drivers see: sync files, and those that a dma-buf carries.
 *
 * These work on render nodes only. They fail with NULL, -1 or false. */
#pragma once

#include "driver/device/device.h"

/* Gives a sync file. A NULL fence stands for one that has signalled. */
int qn_fence_export(struct qn_device *device, const struct qn_fence *fence);
/* The sync file stays the caller's. */
struct qn_fence *qn_fence_import(struct qn_device *device, int sync_file);
/* A new fence that signals once both have. */
struct qn_fence *qn_fence_join(const struct qn_fence *first, const struct qn_fence *second);

/* The UAPI leaves the implicit fences of a shareable buffer to its clients. This gives what an
 * access must wait for: everyone's writes, and before a write their reads too. */
struct qn_fence *qn_bo_implicit_fence(const struct qn_bo *bo, bool writes);
/* Has the buffer's other users wait for an access that ends with the fence. */
bool qn_bo_add_implicit_fence(const struct qn_bo *bo, const struct qn_fence *fence, bool writes);
