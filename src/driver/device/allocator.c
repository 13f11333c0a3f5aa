/* Gives out BOs that are ready to use: a part of a slab, a recycled one, or a new one.
 *
 * The kernel deals in 16 KiB pages, and each of its BOs costs system calls and a mapping. So small
 * BOs may be parts of slabs, which are ordinary BOs that go back to the cache once they are empty.
 */
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "driver/device/private.h"
#include "hw/platform.h"

#define SLAB_B (UINT64_C(512) << 10)
#define RESERVE_B (UINT64_C(8) << 20)
#define LARGEST_PART_B (UINT64_C(64) << 10)

/* Returns whether there was any. */
static bool destroy_stale(struct qn_device *device, uint64_t now_ns)
{
    for (bool any = false;; any = true) {
        pthread_mutex_lock(&device->lock);
        struct qn_bo *bo = qn_bo_cache_evict(&device->cache, now_ns);
        pthread_mutex_unlock(&device->lock);
        if (!bo)
            return any;
        qn_bo_destroy(bo);
    }
}

bool qn_device_empty_cache(struct qn_device *device)
{
    const bool had_any = destroy_stale(device, UINT64_MAX);
    return qn_unbind_now(device) || had_any;
}

void qn_device_on_shortage(struct qn_device *device, qn_reclaim_function *reclaim, void *data)
{
    device->reclaim = reclaim;
    device->reclaim_data = data;
}

bool qn_device_reclaim(struct qn_device *device, bool urgent)
{
    if (qn_device_empty_cache(device) || (device->reclaim && device->reclaim(device->reclaim_data)))
        return true;
    struct qn_bo *reserve = urgent ? atomic_exchange(&device->reserve, NULL) : NULL;
    qn_bo_unref(reserve);
    return reserve;
}

bool qn_device_has_reserve(const struct qn_device *device)
{
    return device->reserve;
}

bool qn_device_restore_reserve(struct qn_device *device)
{
    while (!device->reserve) {
        struct qn_bo *bo = qn_bo_allocate(device, RESERVE_B, 0);
        if (bo)
            qn_bo_unref(atomic_exchange(&device->reserve, bo));
        else if (!qn_device_reclaim(device, false))
            return false;
    }
    return true;
}

static struct qn_bo *create_whole(struct qn_device *device, uint64_t size_B, enum qn_window window,
                                  uint32_t flags)
{
    size_B = qn_bo_cache_round(size_B);
    pthread_mutex_lock(&device->lock);
    struct qn_bo *bo = qn_bo_cache_take(&device->cache, size_B, window, flags);
    pthread_mutex_unlock(&device->lock);
    if (bo) {
        bo->flags = flags;
        bo->references = 1;
        if (flags & QN_BO_ZEROED)
            memset(bo->map, 0, size_B);
        return bo;
    }

    bo = qn_bo_allocate(device, size_B, flags);
    if (!bo || qn_bo_place(bo, window))
        return bo;
    if (flags & QN_BO_SHAREABLE)
        qn_bo_unref(bo);
    else
        qn_bo_destroy(bo);
    return NULL;
}

static struct qn_heap *slabs_for(struct qn_device *device, enum qn_window window, uint32_t flags)
{
    return &device->slabs[window][!!(flags & QN_BO_READ_ONLY)];
}

static struct qn_range *take_from_slabs(struct qn_device *device, uint64_t size_B,
                                        enum qn_window window, uint32_t flags)
{
    struct qn_heap *slabs = slabs_for(device, window, flags);
    pthread_mutex_lock(&device->lock);
    struct qn_range *range = qn_heap_alloc(slabs, size_B);
    pthread_mutex_unlock(&device->lock);
    if (range)
        return range;

    struct qn_bo *slab =
        create_whole(device, SLAB_B, window, flags & (QN_BO_READ_ONLY | QN_BO_NO_RECLAIM));
    if (!slab)
        return NULL;
    pthread_mutex_lock(&device->lock);
    range = qn_heap_add_and_alloc(slabs, slab->address, slab->size_B, slab, size_B);
    pthread_mutex_unlock(&device->lock);
    if (!range)
        qn_bo_unref(slab);
    return range;
}

static struct qn_bo *create_part(struct qn_device *device, uint64_t size_B, enum qn_window window,
                                 uint32_t flags)
{
    struct qn_bo *bo = qn_bo_new(device);
    if (!bo)
        return NULL;
    bo->size_B = align64(MAX2(size_B, 1), QN_BO_PART_ALIGN_B);
    bo->range = take_from_slabs(device, bo->size_B, window, flags);
    if (!bo->range) {
        qn_bo_delete(bo);
        return NULL;
    }

    const struct qn_bo *slab = bo->range->owner;
    bo->is_part = true;
    bo->address = bo->range->address;
    bo->map = (uint8_t *)slab->map + (bo->address - slab->address);
    bo->flags = flags;
    bo->window = window;
    if (flags & QN_BO_ZEROED)
        memset(bo->map, 0, bo->size_B);
    return bo;
}

struct qn_bo *qn_bo_create(struct qn_device *device, uint64_t size_B, enum qn_window window,
                           uint32_t flags)
{
    if (size_B > QN_HW_VM_END)
        return NULL;
    bool is_part =
        (flags & QN_BO_SHARES_PAGES) && !(flags & QN_BO_SHAREABLE) && size_B <= LARGEST_PART_B;
    for (;;) {
        struct qn_bo *bo = is_part ? create_part(device, size_B, window, flags)
                                   : create_whole(device, size_B, window, flags);
        if (bo)
            return bo;
        if ((flags & QN_BO_NO_RECLAIM) || !qn_device_reclaim(device, flags & QN_BO_URGENT))
            return NULL;
    }
}

void qn_bo_shrink(struct qn_bo *bo, uint64_t size_B)
{
    if (!bo->is_part)
        return;
    struct qn_device *device = bo->device;
    pthread_mutex_lock(&device->lock);
    qn_heap_shrink(slabs_for(device, bo->window, bo->flags), bo->range,
                   align64(MAX2(size_B, 1), QN_BO_PART_ALIGN_B));
    bo->size_B = bo->range->size_B;
    pthread_mutex_unlock(&device->lock);
}

static void free_part(struct qn_bo *bo)
{
    struct qn_device *device = bo->device;
    pthread_mutex_lock(&device->lock);
    struct qn_bo *emptied = qn_heap_free(slabs_for(device, bo->window, bo->flags), bo->range);
    pthread_mutex_unlock(&device->lock);
    qn_bo_delete(bo);
    qn_bo_unref(emptied);
}

void qn_bo_recycle(struct qn_bo *bo)
{
    if (bo->is_part) {
        free_part(bo);
        return;
    }
    struct qn_device *device = bo->device;
    uint64_t now_ns = qn_clock_ns();
    pthread_mutex_lock(&device->lock);
    bool kept = bo->range && qn_bo_cache_put(&device->cache, bo, now_ns);
    pthread_mutex_unlock(&device->lock);
    if (!kept)
        qn_bo_destroy(bo);
    destroy_stale(device, now_ns);
}
