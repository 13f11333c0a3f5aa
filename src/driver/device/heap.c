/* A best-fit allocator of addresses. */
#include "driver/device/heap.h"

#include <assert.h>

static struct qn_range *range_of(const struct rb_node *node)
{
    return rb_node_data(struct qn_range, node, node);
}

/* Mesa's tree puts `second` to the left of `first` if this is negative. */
static int compare_holes(const struct rb_node *first, const struct rb_node *second)
{
    const struct qn_range *a = range_of(first), *b = range_of(second);
    return (a->size_B != b->size_B ? b->size_B < a->size_B : b->address < a->address) ? -1 : 1;
}

static void add_hole(struct qn_heap *heap, struct qn_range *range)
{
    range->is_free = true;
    rb_tree_insert(&heap->holes, &range->node, compare_holes);
}

static struct qn_range *add_region(struct qn_heap *heap, uint64_t address, uint64_t size_B,
                                   void *owner)
{
    struct qn_range *region = malloc(sizeof(*region));
    if (!region)
        return NULL;
    *region = (struct qn_range){.address = address, .size_B = size_B, .owner = owner};
    add_hole(heap, region);
    return region;
}

bool qn_heap_add(struct qn_heap *heap, uint64_t address, uint64_t size_B)
{
    return add_region(heap, address, size_B, NULL);
}

void qn_heap_finish(struct qn_heap *heap)
{
    while (heap->holes.root) {
        struct qn_range *hole = range_of(heap->holes.root);
        rb_tree_remove(&heap->holes, &hole->node);
        free(hole);
    }
}

static struct qn_range *smallest_fit(const struct qn_heap *heap, uint64_t size_B)
{
    struct qn_range *best = NULL;
    for (struct rb_node *node = heap->holes.root; node;) {
        bool fits = range_of(node)->size_B >= size_B;
        if (fits)
            best = range_of(node);
        node = fits ? node->left : node->right;
    }
    return best;
}

/* Cuts a range down, and returns what is left over as a range in use. NULL if memory ran out. */
static struct qn_range *split(struct qn_range *range, uint64_t size_B)
{
    assert(size_B > 0 && size_B < range->size_B);
    struct qn_range *rest = malloc(sizeof(*rest));
    if (!rest)
        return NULL;
    *rest = (struct qn_range){.address = range->address + size_B,
                              .size_B = range->size_B - size_B,
                              .owner = range->owner,
                              .before = range,
                              .after = range->after};
    if (rest->after)
        rest->after->before = rest;
    range->after = rest;
    range->size_B = size_B;
    return rest;
}

void qn_heap_shrink(struct qn_heap *heap, struct qn_range *range, uint64_t size_B)
{
    struct qn_range *rest = size_B < range->size_B ? split(range, size_B) : NULL;
    if (rest)
        qn_heap_free(heap, rest);
}

static struct qn_range *take_start(struct qn_heap *heap, struct qn_range *hole, uint64_t size_B)
{
    rb_tree_remove(&heap->holes, &hole->node);
    hole->is_free = false;
    qn_heap_shrink(heap, hole, size_B);
    if (hole->size_B == size_B)
        return hole;
    add_hole(heap, hole);
    return NULL;
}

struct qn_range *qn_heap_alloc(struct qn_heap *heap, uint64_t size_B)
{
    struct qn_range *hole = smallest_fit(heap, size_B);
    return hole ? take_start(heap, hole, size_B) : NULL;
}

struct qn_range *qn_heap_add_and_alloc(struct qn_heap *heap, uint64_t address, uint64_t region_B,
                                       void *owner, uint64_t size_B)
{
    struct qn_range *region = add_region(heap, address, region_B, owner);
    if (!region || take_start(heap, region, size_B))
        return region;
    rb_tree_remove(&heap->holes, &region->node);
    free(region);
    return NULL;
}

static void absorb_next(struct qn_range *range)
{
    struct qn_range *next = range->after;
    range->size_B += next->size_B;
    range->after = next->after;
    if (range->after)
        range->after->before = range;
    free(next);
}

void *qn_heap_free(struct qn_heap *heap, struct qn_range *range)
{
    assert(!range->is_free);
    if (range->after && range->after->is_free) {
        rb_tree_remove(&heap->holes, &range->after->node);
        absorb_next(range);
    }
    if (range->before && range->before->is_free) {
        range = range->before;
        rb_tree_remove(&heap->holes, &range->node);
        absorb_next(range);
    }

    void *emptied = range->before || range->after ? NULL : range->owner;
    if (emptied)
        free(range);
    else
        add_hole(heap, range);
    return emptied;
}
