/* The separate steps behind qn_bo_create: memory, GPU addresses, bindings between the two, and
 * the CPU's mapping. They are for callers that place memory themselves. */
#pragma once

#include "driver/device/device.h"
#include "driver/device/heap.h"

/* Zeroed memory with neither an address nor a mapping, or NULL. The only flag that matters here is
 * QN_BO_SHAREABLE. */
struct qn_bo *qn_bo_allocate(struct qn_device *device, uint64_t size_B, uint32_t flags);

/* Maps the BO for the CPU unless it is mapped already, and returns `bo->map`: NULL on failure. */
void *qn_bo_map(struct qn_bo *bo);
/* Only for a BO from qn_bo_allocate. Its last reference unmaps it too. */
void qn_bo_unmap(struct qn_bo *bo);

/* Whole pages of GPU addresses with nothing bound to them, or NULL if the window is full. */
struct qn_range *qn_addresses_reserve(struct qn_device *device, uint64_t size_B,
                                      enum qn_window window);
/* Also unbinds whatever is bound to them, though perhaps only once the GPU is idle. */
void qn_addresses_release(struct qn_device *device, struct qn_range *range, enum qn_window window);

/* Addresses, offsets and sizes are whole pages. The GPU's caches are tagged by address, so a
 * command must reach a page that it writes through one address only. */
struct qn_binding {
    uint64_t address, size_B;
    const struct qn_bo *bo; /* NULL unbinds; never one that shares its pages */
    uint64_t offset_B;
    bool read_only;
    bool repeats_page; /* the one page at `offset_B` appears throughout the range */
};

/* Applies the bindings in order, each replacing what its range held. Keep a BO for as long as the
 * GPU uses it: the public kernel drops the bindings of one that is gone. That kernel also waits for
 * all the device's work before it removes or replaces a binding. Gives 0 or -errno. */
int qn_device_bind(struct qn_device *device, const struct qn_binding *bindings, unsigned count);
