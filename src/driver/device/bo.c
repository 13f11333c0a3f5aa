/* Buffers: made, given an address, mapped, recycled and shared. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/device/private.h"
#include "hw/platform.h"

/* An unmapped page follows each buffer, so that an overrun faults. The arena must be one piece. */
static uint64_t address_range_B(const struct qn_bo *bo)
{
    return bo->size_B + (bo->window == QN_WINDOW_ENTRY ? 0 : QN_HW_PAGE_SIZE_B);
}

static int change_binding(const struct qn_bo *bo, uint32_t flags, uint32_t handle)
{
    struct drm_asahi_gem_bind_op op = {
        .flags = flags, .handle = handle, .range = bo->size_B, .addr = bo->address};
    struct drm_asahi_vm_bind bind = {.vm_id = bo->device->vm_id,
                                     .num_binds = 1,
                                     .stride = sizeof(op),
                                     .userptr = (uintptr_t)&op};
    return qn_device_ioctl(bo->device, DRM_IOCTL_ASAHI_VM_BIND, &bind);
}

static void close_handle(struct qn_device *device, uint32_t handle)
{
    qn_device_ioctl(device, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = handle});
}

/* The functions from here to the public ones run under the device's lock. */

static void destroy(struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    if (bo->map)
        device->kernel->unmap(device->kernel, bo->map, bo->size_B);
    if (bo->address) {
        change_binding(bo, DRM_ASAHI_BIND_UNBIND, 0);
        qn_heap_free(&device->heaps[bo->window], bo->address, address_range_B(bo));
    }
    close_handle(device, bo->handle);
    free(bo);
}

static void destroy_list(struct qn_bo *bo)
{
    while (bo) {
        struct qn_bo *next = bo->next_cached;
        destroy(bo);
        bo = next;
    }
}

static bool bind_and_map(struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    uint32_t access =
        DRM_ASAHI_BIND_READ | (bo->flags & QN_BO_READ_ONLY ? 0 : DRM_ASAHI_BIND_WRITE);
    struct drm_asahi_gem_mmap_offset where = {.handle = bo->handle};

    bo->address = qn_heap_alloc(&device->heaps[bo->window], address_range_B(bo));
    if (!bo->address || change_binding(bo, access, bo->handle) ||
        qn_device_ioctl(device, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where))
        return false;
    bo->map = device->kernel->map(device->kernel, where.offset, bo->size_B);
    return bo->map;
}

/* Takes the handle over, also on failure. */
static struct qn_bo *wrap_handle(struct qn_device *device, uint32_t handle, uint64_t size_B,
                                 enum qn_window window, uint32_t flags)
{
    struct qn_bo *bo = malloc(sizeof(*bo));
    if (!bo) {
        close_handle(device, handle);
        return NULL;
    }
    *bo = (struct qn_bo){.device = device,
                         .size_B = size_B,
                         .handle = handle,
                         .flags = flags,
                         .window = window,
                         .references = 1};
    if (!bind_and_map(bo)) {
        destroy(bo);
        return NULL;
    }
    if (flags & QN_BO_SHAREABLE) {
        bo->next_cached = device->shared;
        device->shared = bo;
    }
    return bo;
}

static struct qn_bo *create_new(struct qn_device *device, uint64_t size_B, enum qn_window window,
                                uint32_t flags)
{
    bool is_private = !(flags & QN_BO_SHAREABLE);
    struct drm_asahi_gem_create create = {
        .size = size_B,
        .flags = DRM_ASAHI_GEM_WRITEBACK | (is_private ? DRM_ASAHI_GEM_VM_PRIVATE : 0),
        .vm_id = is_private ? device->vm_id : 0,
    };
    if (qn_device_ioctl(device, DRM_IOCTL_ASAHI_GEM_CREATE, &create))
        return NULL;
    return wrap_handle(device, create.handle, size_B, window, flags);
}

static struct qn_bo **shared_link(struct qn_device *device, uint32_t handle)
{
    struct qn_bo **link = &device->shared;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next_cached;
    return link;
}

static struct qn_bo *import(struct qn_device *device, int dma_buf, enum qn_window window)
{
    struct drm_prime_handle prime = {.fd = dma_buf};
    /* Where the CPU's pages are smaller than the GPU's, a buffer's end may be out of reach. */
    off_t size_B = lseek(dma_buf, 0, SEEK_END) / QN_HW_PAGE_SIZE_B * QN_HW_PAGE_SIZE_B;
    if (size_B <= 0 || qn_device_ioctl(device, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime))
        return NULL;

    /* The kernel gives a buffer the same handle each time, and does not count them. */
    struct qn_bo *known = *shared_link(device, prime.handle);
    if (known)
        return known->window == window ? qn_bo_ref(known) : NULL;
    return wrap_handle(device, prime.handle, size_B, window, QN_BO_SHAREABLE);
}

/* ---- Public ---- */

struct qn_bo *qn_bo_create(struct qn_device *device, uint64_t size_B, enum qn_window window,
                           uint32_t flags)
{
    if (size_B > QN_HW_VM_END)
        return NULL;
    size_B = qn_bo_cache_round(size_B);

    pthread_mutex_lock(&device->lock);
    struct qn_bo *recycled = qn_bo_cache_take(&device->cache, size_B, window, flags);
    struct qn_bo *bo = recycled ? recycled : create_new(device, size_B, window, flags);
    if (!bo) {
        destroy_list(qn_bo_cache_remove_all(&device->cache));
        bo = create_new(device, size_B, window, flags);
    }
    pthread_mutex_unlock(&device->lock);

    if (recycled) {
        bo->flags = flags;
        bo->references = 1;
        if (flags & QN_BO_ZEROED)
            memset(bo->map, 0, size_B);
    }
    return bo;
}

struct qn_bo *qn_bo_ref(struct qn_bo *bo)
{
    atomic_fetch_add_explicit(&bo->references, 1, memory_order_relaxed);
    return bo;
}

/* An import can find a shared buffer and take a reference, so its last one goes under the lock. */
static void unref_shared(struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    pthread_mutex_lock(&device->lock);
    if (--bo->references == 0) {
        *shared_link(device, bo->handle) = bo->next_cached;
        destroy(bo);
    }
    pthread_mutex_unlock(&device->lock);
}

static void recycle(struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    pthread_mutex_lock(&device->lock);
    uint64_t now_ns = qn_clock_ns();
    destroy_list(qn_bo_cache_remove_stale(&device->cache, now_ns));
    if (!qn_bo_cache_put(&device->cache, bo, now_ns))
        destroy(bo);
    pthread_mutex_unlock(&device->lock);
}

void qn_bo_unref(struct qn_bo *bo)
{
    if (bo && bo->flags & QN_BO_SHAREABLE)
        unref_shared(bo);
    else if (bo && --bo->references == 0)
        recycle(bo);
}

void qn_device_empty_cache(struct qn_device *device)
{
    pthread_mutex_lock(&device->lock);
    destroy_list(qn_bo_cache_remove_all(&device->cache));
    pthread_mutex_unlock(&device->lock);
}

int qn_bo_export(const struct qn_bo *bo)
{
    struct drm_prime_handle prime = {.handle = bo->handle, .flags = DRM_CLOEXEC | DRM_RDWR};
    if (!(bo->flags & QN_BO_SHAREABLE) ||
        qn_device_ioctl(bo->device, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime))
        return -1;
    return prime.fd;
}

struct qn_bo *qn_bo_import(struct qn_device *device, int dma_buf, enum qn_window window)
{
    pthread_mutex_lock(&device->lock);
    struct qn_bo *bo = import(device, dma_buf, window);
    pthread_mutex_unlock(&device->lock);
    return bo;
}

uint32_t qn_bo_bind_timestamps(struct qn_bo *bo)
{
    struct drm_asahi_gem_bind_object bind = {.op = DRM_ASAHI_BIND_OBJECT_OP_BIND,
                                             .flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
                                             .handle = bo->handle,
                                             .range = bo->size_B};
    return qn_device_ioctl(bo->device, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &bind) ? 0
                                                                               : bind.object_handle;
}

void qn_device_unbind_timestamps(struct qn_device *device, uint32_t handle)
{
    struct drm_asahi_gem_bind_object unbind = {.op = DRM_ASAHI_BIND_OBJECT_OP_UNBIND,
                                               .object_handle = handle};
    qn_device_ioctl(device, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &unbind);
}
