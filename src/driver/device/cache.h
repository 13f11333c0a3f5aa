/* Keeps released buffers for a moment, because making one costs system calls and page faults. */
#pragma once

#include "driver/device/device.h"

#define QN_CACHE_CLASSES 64

/* Starts zeroed. The caller locks. */
struct qn_bo_cache {
    struct qn_bo *newest[QN_WINDOW_COUNT][QN_CACHE_CLASSES];
    uint64_t size_B;
    uint64_t last_sweep_ns;
};

/* The size of the buffer to make for a request: whole pages, and one of the cache's classes. */
uint64_t qn_bo_cache_round(uint64_t size_B);

/* `size_B` is rounded. Returns NULL if the cache has no such buffer. */
struct qn_bo *qn_bo_cache_take(struct qn_bo_cache *cache, uint64_t size_B, enum qn_window window,
                               uint32_t flags);
/* Returns false if the buffer is not wanted. */
bool qn_bo_cache_put(struct qn_bo_cache *cache, struct qn_bo *bo, uint64_t now_ns);

/* These remove buffers, and return them linked by `next_cached`. */
struct qn_bo *qn_bo_cache_remove_stale(struct qn_bo_cache *cache, uint64_t now_ns);
struct qn_bo *qn_bo_cache_remove_all(struct qn_bo_cache *cache);
