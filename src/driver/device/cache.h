/* Keeps released BOs for a moment, because making one costs system calls and page faults. */
#pragma once

#include "driver/device/device.h"

#define QN_CACHE_CLASSES 64

/* The caller locks. */
struct qn_bo_cache {
    struct list_head alike[QN_WINDOW_COUNT][2][QN_CACHE_CLASSES]; /* [window][read-only][size] */
    struct list_head by_age;                                      /* the oldest first */
    uint64_t size_B;
};

void qn_bo_cache_init(struct qn_bo_cache *cache);

/* The size of the BO to make for a request: whole pages, and one of the cache's classes. */
uint64_t qn_bo_cache_round(uint64_t size_B);

/* `size_B` is rounded. Returns NULL if the cache has no such BO. */
struct qn_bo *qn_bo_cache_take(struct qn_bo_cache *cache, uint64_t size_B, enum qn_window window,
                               uint32_t flags);
/* Returns false if the BO is not wanted. */
bool qn_bo_cache_put(struct qn_bo_cache *cache, struct qn_bo *bo, uint64_t now_ns);

/* Removes and returns the oldest BO if it is stale or the cache is too large, or else NULL. All are
 * stale at UINT64_MAX. */
struct qn_bo *qn_bo_cache_evict(struct qn_bo_cache *cache, uint64_t now_ns);
