/* The cache of BOs: a stack for each window, access and size. */
#include "driver/device/cache.h"

#include "base/clock.h"
#include "hw/platform.h"

#define STEPS 4 /* size classes in each doubling */
#define LIMIT_B (UINT64_C(192) << 20)
#define LARGEST_B (UINT64_C(64) << 20)
#define STALE_NS ((uint64_t)QN_NS_PER_S)

void qn_bo_cache_init(struct qn_bo_cache *cache)
{
    for (unsigned window = 0; window < QN_WINDOW_COUNT; window++) {
        for (unsigned size_class = 0; size_class < QN_CACHE_CLASSES; size_class++) {
            list_inithead(&cache->alike[window][false][size_class]);
            list_inithead(&cache->alike[window][true][size_class]);
        }
    }
    list_inithead(&cache->by_age);
    cache->size_B = 0;
}

/* The distance between classes near this size is 1 << the result, in pages. */
static unsigned step_shift(uint64_t pages)
{
    unsigned shift = 0;
    while (pages >> shift >= UINT64_C(2) * STEPS)
        shift++;
    return shift;
}

uint64_t qn_bo_cache_round(uint64_t size_B)
{
    uint64_t pages = DIV_ROUND_UP(MAX2(size_B, 1), QN_HW_PAGE_SIZE_B);
    if (size_B <= LARGEST_B)
        pages = align64(pages, UINT64_C(1) << step_shift(pages));
    return pages * QN_HW_PAGE_SIZE_B;
}

/* Returns NULL for a kind of BO that is not kept. */
static struct list_head *stack_for(struct qn_bo_cache *cache, uint64_t size_B,
                                   enum qn_window window, uint32_t flags)
{
    if (size_B > LARGEST_B || window == QN_WINDOW_ENTRY || (flags & QN_BO_SHAREABLE))
        return NULL;
    uint64_t pages = size_B / QN_HW_PAGE_SIZE_B, shift = step_shift(pages);
    return &cache->alike[window][!!(flags & QN_BO_READ_ONLY)][shift * STEPS + (pages >> shift)];
}

static struct qn_bo *take_out(struct qn_bo_cache *cache, struct qn_bo *bo)
{
    list_del(&bo->alike);
    list_del(&bo->by_age);
    cache->size_B -= bo->size_B;
    return bo;
}

struct qn_bo *qn_bo_cache_take(struct qn_bo_cache *cache, uint64_t size_B, enum qn_window window,
                               uint32_t flags)
{
    struct list_head *stack = stack_for(cache, size_B, window, flags);
    if (!stack || list_is_empty(stack))
        return NULL;
    return take_out(cache, list_last_entry(stack, struct qn_bo, alike));
}

bool qn_bo_cache_put(struct qn_bo_cache *cache, struct qn_bo *bo, uint64_t now_ns)
{
    struct list_head *stack = stack_for(cache, bo->size_B, bo->window, bo->flags);
    if (!stack)
        return false;
    bo->stale_at_ns = now_ns + STALE_NS;
    list_addtail(&bo->alike, stack);
    list_addtail(&bo->by_age, &cache->by_age);
    cache->size_B += bo->size_B;
    return true;
}

struct qn_bo *qn_bo_cache_evict(struct qn_bo_cache *cache, uint64_t now_ns)
{
    if (list_is_empty(&cache->by_age))
        return NULL;
    struct qn_bo *oldest = list_first_entry(&cache->by_age, struct qn_bo, by_age);
    return oldest->stale_at_ns <= now_ns || cache->size_B > LIMIT_B ? take_out(cache, oldest)
                                                                    : NULL;
}
