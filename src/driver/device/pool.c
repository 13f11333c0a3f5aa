/* Pools: a bump allocator over a list of BOs. */
#include <string.h>

#include "driver/device/device.h"

/* A pool's BOs double in size, so that a small pool is cheap and a large one has few. */
#define FIRST_BO_B (UINT64_C(32) << 10)
#define LARGEST_BO_B (UINT64_C(2) << 20)

void qn_pool_init(struct qn_pool *pool, struct qn_device *device, enum qn_window window,
                  uint32_t flags)
{
    *pool = (struct qn_pool){.device = device, .window = window, .flags = flags | QN_BO_URGENT};
}

static bool add_bo(struct qn_pool *pool, uint64_t least_B)
{
    if (!util_dynarray_ensure_cap(&pool->bos, pool->bos.size + sizeof(struct qn_bo *)))
        return false;
    uint64_t usual_B = CLAMP(util_next_power_of_two64(pool->size_B + 1), FIRST_BO_B, LARGEST_BO_B);
    struct qn_bo *bo =
        qn_bo_create(pool->device, MAX2(least_B, usual_B), pool->window, pool->flags);
    if (!bo)
        return false;
    util_dynarray_append(&pool->bos, struct qn_bo *, bo);
    pool->current = bo;
    pool->size_B += bo->size_B;
    return true;
}

struct qn_span qn_pool_alloc(struct qn_pool *pool, uint64_t size_B, uint32_t alignment_B)
{
    uint64_t offset_B = align64(pool->used_B, alignment_B);
    uint64_t end_B = pool->current ? pool->current->size_B : 0;

    if (unlikely(offset_B >= end_B || size_B > end_B - offset_B)) {
        if (!add_bo(pool, size_B))
            return (struct qn_span){0};
        offset_B = 0;
    }
    const struct qn_bo *bo = pool->current;
    pool->used_B = offset_B + size_B;
    return (struct qn_span){(uint8_t *)bo->map + offset_B, bo->address + offset_B};
}

struct qn_span qn_pool_upload(struct qn_pool *pool, const void *data, uint64_t size_B,
                              uint32_t alignment_B)
{
    struct qn_span span = qn_pool_alloc(pool, size_B, alignment_B);
    if (span.cpu && size_B)
        memcpy(span.cpu, data, size_B);
    return span;
}

void qn_pool_release(struct qn_pool *pool)
{
    util_dynarray_foreach(&pool->bos, struct qn_bo *, bo)
        qn_bo_unref(*bo);
    util_dynarray_fini(&pool->bos);
    qn_pool_init(pool, pool->device, pool->window, pool->flags);
}
