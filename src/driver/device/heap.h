/* Hands out ranges of addresses, in time logarithmic in their number.
 *
 * Mesa's util_vma_heap walks a list of its holes on each call, so that freeing every other one of
 * 100,000 buffers would take quadratic time. This keeps them in Mesa's red-black tree instead. */
#pragma once

#include "util/rb_tree.h"

struct qn_range {
    uint64_t address, size_B;
    void *owner;           /* of the region that it is part of */
    struct qn_range *next; /* for its user's lists */

    /* Private to the heap. */
    struct qn_range *before, *after; /* its neighbours in the region */
    struct rb_node node;
    bool is_free;
};

/* Starts as zeros. The caller locks. */
struct qn_heap {
    struct rb_tree holes; /* by size, then by address */
};

/* Adds a region for good. No range ever spans two. Returns false if memory ran out. */
bool qn_heap_add(struct qn_heap *heap, uint64_t address, uint64_t size_B);
/* Forgets the free ranges. */
void qn_heap_finish(struct qn_heap *heap);

/* Takes the start of the smallest hole that fits, so ranges are aligned as all sizes are. Returns
 * NULL when nothing fits, or memory runs out. */
struct qn_range *qn_heap_alloc(struct qn_heap *heap, uint64_t size_B);
/* Adds a region that stays only while any of it is in use, and takes a range from its start. */
struct qn_range *qn_heap_add_and_alloc(struct qn_heap *heap, uint64_t address, uint64_t region_B,
                                       void *owner, uint64_t size_B);
/* Frees all but the first `size_B` of a range, unless memory runs out. */
void qn_heap_shrink(struct qn_heap *heap, struct qn_range *range, uint64_t size_B);
/* Cannot fail. Returns the owner of a region that has thereby left the heap, or NULL. */
void *qn_heap_free(struct qn_heap *heap, struct qn_range *range);
