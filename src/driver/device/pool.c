/* Pools: a bump allocator over a list of buffers. */
#include <stdlib.h>
#include <string.h>

#include "driver/device/device.h"

/* A pool's buffers double in size, so that a small pool is cheap and a large one has few. */
#define FIRST_BUFFER_B (UINT64_C(32) << 10)
#define MOST_DOUBLINGS 6u
#define FIRST_CAPACITY 4u

void qn_pool_init(struct qn_pool *pool, struct qn_device *device, enum qn_window window,
                  uint32_t flags)
{
    *pool = (struct qn_pool){.device = device, .window = window, .flags = flags};
}

static bool add_buffer(struct qn_pool *pool, uint64_t least_B)
{
    if (pool->bo_count == pool->bo_capacity) {
        unsigned capacity = MAX2(2 * pool->bo_capacity, FIRST_CAPACITY);
        struct qn_bo **bos =
            (struct qn_bo **)reallocarray((void *)pool->bos, capacity, sizeof(*bos));
        if (!bos)
            return false;
        pool->bos = bos;
        pool->bo_capacity = capacity;
    }

    uint64_t usual_B = FIRST_BUFFER_B << MIN2(pool->bo_count, MOST_DOUBLINGS);
    struct qn_bo *bo =
        qn_bo_create(pool->device, MAX2(least_B, usual_B), pool->window, pool->flags);
    if (bo)
        pool->bos[pool->bo_count++] = bo;
    return bo;
}

struct qn_span qn_pool_alloc(struct qn_pool *pool, uint64_t size_B, uint32_t alignment_B)
{
    uint64_t offset_B = align64(pool->used_B, alignment_B);
    uint64_t end_B = pool->bo_count ? pool->bos[pool->bo_count - 1]->size_B : 0;

    if (unlikely(offset_B >= end_B || size_B > end_B - offset_B)) {
        if (!add_buffer(pool, size_B))
            return (struct qn_span){0};
        offset_B = 0;
    }
    const struct qn_bo *bo = pool->bos[pool->bo_count - 1];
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
    for (unsigned i = 0; i < pool->bo_count; i++)
        qn_bo_unref(pool->bos[i]);
    free((void *)pool->bos);
    qn_pool_init(pool, pool->device, pool->window, pool->flags);
}
