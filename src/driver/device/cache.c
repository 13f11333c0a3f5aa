/* The cache of buffers: a stack for each window and size. */
#include "driver/device/cache.h"

#include "base/clock.h"
#include "hw/platform.h"

#define STEPS 4 /* size classes in each doubling */
#define LIMIT_B (UINT64_C(256) << 20)
#define LARGEST_B (UINT64_C(64) << 20)
#define STALE_NS ((uint64_t)QN_NS_PER_S)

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

static struct qn_bo **stack_for(struct qn_bo_cache *cache, uint64_t size_B, enum qn_window window)
{
    uint64_t pages = size_B / QN_HW_PAGE_SIZE_B, shift = step_shift(pages);
    return &cache->newest[window][shift * STEPS + (pages >> shift)];
}

static bool is_cacheable(uint64_t size_B, enum qn_window window, uint32_t flags)
{
    return size_B <= LARGEST_B && window != QN_WINDOW_ENTRY && !(flags & QN_BO_SHAREABLE);
}

struct qn_bo *qn_bo_cache_take(struct qn_bo_cache *cache, uint64_t size_B, enum qn_window window,
                               uint32_t flags)
{
    if (!is_cacheable(size_B, window, flags))
        return NULL;

    struct qn_bo **link = stack_for(cache, size_B, window);
    while (*link && ((*link)->flags ^ flags) & QN_BO_READ_ONLY)
        link = &(*link)->next_cached;

    struct qn_bo *bo = *link;
    if (bo) {
        *link = bo->next_cached;
        cache->size_B -= bo->size_B;
    }
    return bo;
}

bool qn_bo_cache_put(struct qn_bo_cache *cache, struct qn_bo *bo, uint64_t now_ns)
{
    if (!is_cacheable(bo->size_B, bo->window, bo->flags) || cache->size_B + bo->size_B > LIMIT_B)
        return false;

    struct qn_bo **stack = stack_for(cache, bo->size_B, bo->window);
    bo->cached_at_ns = now_ns;
    bo->next_cached = *stack;
    *stack = bo;
    cache->size_B += bo->size_B;
    return true;
}

static struct qn_bo *remove_older(struct qn_bo_cache *cache, uint64_t time_ns)
{
    struct qn_bo *removed = NULL;
    for (unsigned window = 0; window < QN_WINDOW_COUNT; window++) {
        for (unsigned size_class = 0; size_class < QN_CACHE_CLASSES; size_class++) {
            struct qn_bo **link = &cache->newest[window][size_class];
            while (*link && (*link)->cached_at_ns >= time_ns)
                link = &(*link)->next_cached;
            while (*link) {
                struct qn_bo *bo = *link;
                *link = bo->next_cached;
                cache->size_B -= bo->size_B;
                bo->next_cached = removed;
                removed = bo;
            }
        }
    }
    return removed;
}

struct qn_bo *qn_bo_cache_remove_stale(struct qn_bo_cache *cache, uint64_t now_ns)
{
    if (now_ns - cache->last_sweep_ns < STALE_NS)
        return NULL;
    cache->last_sweep_ns = now_ns;
    return remove_older(cache, now_ns - STALE_NS);
}

struct qn_bo *qn_bo_cache_remove_all(struct qn_bo_cache *cache)
{
    return remove_older(cache, UINT64_MAX);
}
