/* Finds the bytes that lie beside decoded objects, but in none of them, and the rest of arrays. */
#include <stdlib.h>

#include "tools/trace/decoder.h"

/* Fewer zeros than this do not end a run. */
#define GAP_B 64
#define RUNS_SHOWN 16

static int compare_extents(const void *a, const void *b)
{
    const struct qn_tree_extent *first = a, *second = b;
    return first->start != second->start ? QN_ORDER(first->start, second->start)
                                         : QN_ORDER(first->is_open, second->is_open);
}

struct finder {
    const struct qn_gpu_memory *memory;
    struct qn_node *node;
    uint64_t bytes, runs;
};

static void add_run(struct finder *finder, uint64_t address, size_t size_B)
{
    finder->bytes += size_B;
    if (finder->runs++ >= RUNS_SHOWN)
        return;
    struct qn_node *run = qn_node_add(finder->node, QN_NODE_UNEXPLAINED, "run");
    run->address = address;
    run->size_B = size_B;
}

/* The range lies in one page. */
static void search(struct finder *finder, uint64_t start, uint64_t end)
{
    uint8_t bytes[QN_PAGE_B];
    size_t size_B =
        start < end ? finder->memory->read(finder->memory, start, bytes, end - start) : 0;
    for (size_t first = 0; first < size_B; first++) {
        if (!bytes[first])
            continue;
        size_t last = first;
        for (size_t i = first; i < size_B && i <= last + GAP_B; i++)
            last = bytes[i] ? i : last;
        const uint64_t first_word = (start + first) & ~(sizeof(uint32_t) - 1);
        const uint64_t from = QN_MAX(first_word, start);
        add_run(finder, from, QN_MIN(qn_align(start + last + 1, sizeof(uint32_t)), end) - from);
        first = last;
    }
}

/* Only the two pages at the ends of a gap hold an object. */
static void search_gap(struct finder *finder, const struct qn_tree_extent *before, uint64_t next)
{
    uint64_t page_end = QN_MIN(qn_align(before->end, QN_PAGE_B), next);
    if (before->is_open)
        return;
    search(finder, before->end, page_end);
    search(finder, QN_MAX(page_end, next - next % QN_PAGE_B), next);
}

/* An array is taken to reach to the next object that starts after it, or to unmapped memory. */
static void digest_arrays(struct qn_decoder *decoder, const struct qn_tree_extents *extents,
                          struct qn_array_digests *arrays)
{
    uint64_t start = UINT64_MAX, next = UINT64_MAX;
    for (size_t i = extents->count; i-- > 0;) {
        const struct qn_tree_extent *extent = &extents->items[i];
        if (extent->start != start) {
            next = start;
            start = extent->start;
        }
        if (extent->is_input)
            QN_APPEND(arrays, (struct qn_array_digest){
                                  start, qn_decoder_digest(decoder, start, next - start)});
    }
}

void qn_decode_unexplained(struct qn_decoder *decoder, struct qn_node *root)
{
    struct qn_tree_extents extents = {0};
    qn_node_gather_extents(root, &extents);
    if (!extents.count)
        return;
    qsort(extents.items, extents.count, sizeof(*extents.items), compare_extents);
    if (decoder->flags & QN_DECODE_CONTENTS && decoder->fuel > 0) {
        digest_arrays(decoder, &extents, &root->arrays);
        qn_decoder_check_fuel(decoder, root);
    }

    struct finder finder = {.memory = &decoder->memory,
                            .node = qn_node_add(root, QN_NODE_UNEXPLAINED, "unexplained")};
    struct qn_tree_extent reached = {0};
    QN_EACH(extent, &extents) {
        if (extent->start > reached.end)
            search_gap(&finder, &reached, extent->start);
        reached.end = QN_MAX(reached.end, extent->end);
        reached.is_open = extent->is_open;
    }
    search_gap(&finder, &reached, qn_align(reached.end, QN_PAGE_B));
    qn_node_value(finder.node, "bytes", QN_VALUE_UINT, finder.bytes);
    qn_node_value(finder.node, "runs", QN_VALUE_UINT, finder.runs);
    if (finder.runs > RUNS_SHOWN)
        qn_node_text(finder.node, "listed", QN_VALUE_REMARK, "the first %d", RUNS_SHOWN);
    free(extents.items);
}
