/* Hands out ranges of GPU addresses, lowest first. */
#pragma once

#include "util/u_math.h"

struct qn_heap {
    struct qn_heap_hole *holes; /* in address order, never touching */
    unsigned hole_count, capacity;
    unsigned range_count; /* handed out; there is always room for one more hole than this */
};

bool qn_heap_init(struct qn_heap *heap, uint64_t start, uint64_t end);
void qn_heap_finish(struct qn_heap *heap);

/* Returns 0 when nothing fits, or memory runs out. */
uint64_t qn_heap_alloc(struct qn_heap *heap, uint64_t size_B);
void qn_heap_free(struct qn_heap *heap, uint64_t address, uint64_t size_B);
