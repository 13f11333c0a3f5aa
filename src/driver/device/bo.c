/* BOs as the kernel knows them: allocated, mapped, shared and destroyed. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/debug.h"
#include "driver/device/private.h"
#include "hw/platform.h"

#define LOW_MEMORY_B (UINT64_C(96) << 20) /* all that a device gets under QUINCE_DEBUG=lowmem */

struct qn_bo *qn_bo_new(struct qn_device *device)
{
    struct qn_bo *bo = malloc(sizeof(*bo));
    if (!bo)
        return NULL;
    *bo = (struct qn_bo){.device = device, .references = 1};

    /* The list has room for every ID, so that giving one back cannot fail. */
    pthread_mutex_lock(&device->lock);
    if (device->free_ids.size)
        bo->id = util_dynarray_pop(&device->free_ids, uint32_t);
    else if (util_dynarray_ensure_cap(&device->free_ids, (device->last_id + 1) * sizeof(uint32_t)))
        bo->id = ++device->last_id;
    pthread_mutex_unlock(&device->lock);
    if (bo->id)
        return bo;
    free(bo);
    return NULL;
}

void qn_bo_delete(struct qn_bo *bo)
{
    pthread_mutex_lock(&bo->device->lock);
    util_dynarray_append(&bo->device->free_ids, uint32_t, bo->id);
    pthread_mutex_unlock(&bo->device->lock);
    free(bo);
}

/* The kernel gives a dma-buf the same handle each time, and does not count them. So the device
 * remembers its shareable BOs, under `shared_lock`. */
static struct qn_bo **shared_slot(struct qn_device *device, uint32_t handle)
{
    return (struct qn_bo **)util_sparse_array_get(&device->shared, handle);
}

static void close_handle(struct qn_device *device, uint32_t handle)
{
    qn_device_ioctl(device, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = handle});
}

/* Takes the handle over, also on failure. */
static struct qn_bo *wrap_handle(struct qn_device *device, uint32_t handle, uint64_t size_B,
                                 uint32_t flags)
{
    struct qn_bo *bo = qn_bo_new(device);
    if (!bo) {
        close_handle(device, handle);
        return NULL;
    }
    bo->size_B = size_B;
    bo->handle = handle;
    bo->flags = flags;
    device->allocated_B += size_B;
    return bo;
}

static struct qn_bo *allocate(struct qn_device *device, uint64_t size_B, uint32_t flags)
{
    if (qn_debug(QN_DEBUG_LOW_MEMORY) &&
        device->allocated_B + device->unbinds.ranges_B + size_B > LOW_MEMORY_B)
        return NULL;

    bool is_private = !(flags & QN_BO_SHAREABLE);
    struct drm_asahi_gem_create create = {
        .size = align64(MAX2(size_B, 1), QN_HW_PAGE_SIZE_B),
        .flags = DRM_ASAHI_GEM_WRITEBACK | (is_private ? DRM_ASAHI_GEM_VM_PRIVATE : 0),
        .vm_id = is_private ? device->vm_id : 0,
    };
    if (qn_device_ioctl(device, DRM_IOCTL_ASAHI_GEM_CREATE, &create))
        return NULL;
    struct qn_bo *bo = wrap_handle(device, create.handle, create.size, flags);
    if (bo && !is_private) {
        pthread_mutex_lock(&device->shared_lock);
        *shared_slot(device, bo->handle) = bo;
        pthread_mutex_unlock(&device->shared_lock);
    }
    return bo;
}

struct qn_bo *qn_bo_allocate(struct qn_device *device, uint64_t size_B, uint32_t flags)
{
    if (size_B > QN_HW_VM_END)
        return NULL;
    if (flags & QN_BO_NO_RECLAIM)
        return allocate(device, size_B, flags);

    struct qn_bo *bo;
    qn_unbind_if_due(device);
    while (!(bo = allocate(device, size_B, flags)) && qn_unbind_now(device))
        ;
    return bo;
}

void *qn_bo_map(struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    struct drm_asahi_gem_mmap_offset where = {.handle = bo->handle};
    pthread_mutex_lock(&device->lock);
    if (!bo->map && !qn_device_ioctl(device, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where))
        bo->map = device->kernel->map(device->kernel, where.offset, bo->size_B);
    void *map = bo->map;
    pthread_mutex_unlock(&device->lock);
    return map;
}

void qn_bo_unmap(struct qn_bo *bo)
{
    assert(!bo->is_part);
    if (bo->map)
        bo->device->kernel->unmap(bo->device->kernel, bo->map, bo->size_B);
    bo->map = NULL;
}

bool qn_bo_place(struct qn_bo *bo, enum qn_window window)
{
    /* An unmapped page follows each BO, so that an overrun faults. The arena must be one piece. */
    uint64_t guard_B = window == QN_WINDOW_ENTRY ? 0 : QN_HW_PAGE_SIZE_B;
    bo->window = window;
    bo->range = qn_addresses_take(bo->device, bo->size_B + guard_B, window);
    if (!bo->range)
        return false;
    bo->address = bo->range->address;
    const struct qn_binding whole = {bo->address, bo->size_B, bo,
                                     .read_only = bo->flags & QN_BO_READ_ONLY};
    return !qn_device_bind(bo->device, &whole, 1) && qn_bo_map(bo);
}

void qn_bo_destroy(struct qn_bo *bo)
{
    qn_bo_unmap(bo);
    if (bo->range)
        qn_unbind_later(bo->device, bo->range, bo->window);
    close_handle(bo->device, bo->handle);
    bo->device->allocated_B -= bo->size_B;
    qn_bo_delete(bo);
}

struct qn_bo *qn_bo_ref(struct qn_bo *bo)
{
    atomic_fetch_add_explicit(&bo->references, 1, memory_order_relaxed);
    return bo;
}

/* ---- Sharing ---- */

/* An import can find the BO and take a reference, so its last one goes under the lock. */
static void unref_shared(struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    pthread_mutex_lock(&device->shared_lock);
    if (--bo->references == 0) {
        *shared_slot(device, bo->handle) = NULL;
        qn_bo_destroy(bo);
    }
    pthread_mutex_unlock(&device->shared_lock);
}

void qn_bo_unref(struct qn_bo *bo)
{
    if (bo && bo->flags & QN_BO_SHAREABLE)
        unref_shared(bo);
    else if (bo && --bo->references == 0)
        qn_bo_recycle(bo);
}

int qn_bo_export(const struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    struct drm_prime_handle prime = {.handle = bo->handle, .flags = DRM_CLOEXEC | DRM_RDWR};
    if (!(bo->flags & QN_BO_SHAREABLE) ||
        qn_device_ioctl(device, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime))
        return -1;
    return prime.fd;
}

static struct qn_bo *import(struct qn_device *device, int dma_buf, enum qn_window window)
{
    struct drm_prime_handle prime = {.fd = dma_buf};
    /* Where the CPU's pages are smaller than the GPU's, a buffer's end may be out of reach. */
    off_t size_B = lseek(dma_buf, 0, SEEK_END) / QN_HW_PAGE_SIZE_B * QN_HW_PAGE_SIZE_B;
    if (size_B <= 0 || qn_device_ioctl(device, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime))
        return NULL;

    struct qn_bo **known = shared_slot(device, prime.handle);
    if (*known)
        return (*known)->range && (*known)->window == window ? qn_bo_ref(*known) : NULL;

    struct qn_bo *bo = wrap_handle(device, prime.handle, size_B, QN_BO_SHAREABLE);
    if (bo && qn_bo_place(bo, window))
        return *known = bo;
    if (bo)
        qn_bo_destroy(bo);
    return NULL;
}

struct qn_bo *qn_bo_import(struct qn_device *device, int dma_buf, enum qn_window window)
{
    qn_unbind_if_due(device);
    pthread_mutex_lock(&device->shared_lock);
    struct qn_bo *bo = import(device, dma_buf, window);
    pthread_mutex_unlock(&device->shared_lock);
    return bo;
}
