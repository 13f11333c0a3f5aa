/* A first-fit allocator of addresses. */
#include "driver/device/heap.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 16

struct qn_heap_hole {
    uint64_t start, end;
};

bool qn_heap_init(struct qn_heap *heap, uint64_t start, uint64_t end)
{
    *heap = (struct qn_heap){.holes = calloc(FIRST_CAPACITY, sizeof(*heap->holes)),
                             .hole_count = 1,
                             .capacity = FIRST_CAPACITY};
    if (heap->holes)
        heap->holes[0] = (struct qn_heap_hole){start, end};
    return heap->holes;
}

void qn_heap_finish(struct qn_heap *heap)
{
    free(heap->holes);
}

static void remove_hole(struct qn_heap *heap, unsigned index)
{
    heap->hole_count--;
    memmove(&heap->holes[index], &heap->holes[index + 1],
            (heap->hole_count - index) * sizeof(*heap->holes));
}

/* Growing here means that freeing cannot fail. */
static bool make_room(struct qn_heap *heap)
{
    if (heap->range_count + 2 < heap->capacity)
        return true;
    struct qn_heap_hole *holes = reallocarray(heap->holes, heap->capacity, 2 * sizeof(*holes));
    if (!holes)
        return false;
    heap->holes = holes;
    heap->capacity *= 2;
    return true;
}

uint64_t qn_heap_alloc(struct qn_heap *heap, uint64_t size_B)
{
    if (!make_room(heap))
        return 0;
    for (unsigned i = 0; i < heap->hole_count; i++) {
        struct qn_heap_hole *hole = &heap->holes[i];
        uint64_t address = hole->start;
        if (hole->end - address < size_B)
            continue;
        hole->start += size_B;
        if (hole->start == hole->end)
            remove_hole(heap, i);
        heap->range_count++;
        return address;
    }
    return 0;
}

static unsigned first_hole_after(const struct qn_heap *heap, uint64_t address)
{
    unsigned low = 0, high = heap->hole_count;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (heap->holes[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void merge_with_next(struct qn_heap *heap, unsigned index)
{
    if (index + 1 < heap->hole_count && heap->holes[index].end == heap->holes[index + 1].start) {
        heap->holes[index].end = heap->holes[index + 1].end;
        remove_hole(heap, index + 1);
    }
}

void qn_heap_free(struct qn_heap *heap, uint64_t address, uint64_t size_B)
{
    unsigned index = first_hole_after(heap, address);
    memmove(&heap->holes[index + 1], &heap->holes[index],
            (heap->hole_count - index) * sizeof(*heap->holes));
    heap->holes[index] = (struct qn_heap_hole){address, address + size_B};
    heap->hole_count++;
    heap->range_count--;

    merge_with_next(heap, index);
    if (index > 0)
        merge_with_next(heap, index - 1);
}
