/* A treap (Aragon and Seidel, "Randomized Search Trees"): a search tree by the intervals' starts
 * that is also a heap by random priorities, and so is balanced whatever the order of insertion. */
#include "base/intervals.h"

#include <assert.h>

/* A hash of the node's own address is random enough, and takes no room. */
static uint64_t priority(const struct qn_interval *node)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t bits = (uintptr_t)node * golden_ratio;
    return (bits ^ bits >> 32) * golden_ratio;
}

void qn_intervals_insert(struct qn_intervals *set, struct qn_interval *interval)
{
    assert(interval->start < interval->end);
    assert(!qn_intervals_from(set, interval->start) ||
           qn_intervals_from(set, interval->start)->start >= interval->end);

    struct qn_interval **link = &set->root;
    while (*link && priority(*link) > priority(interval))
        link = &(*link)->children[(*link)->start < interval->start];

    /* The subtree that it displaces is split into the nodes below it and those above it. */
    struct qn_interval **ends[] = {&interval->children[0], &interval->children[1]};
    for (struct qn_interval *node = *link; node;) {
        const bool is_above = node->start > interval->start;
        *ends[is_above] = node;
        ends[is_above] = &node->children[!is_above];
        node = *ends[is_above];
    }
    *ends[0] = *ends[1] = NULL;
    *link = interval;
}

void qn_intervals_remove(struct qn_intervals *set, struct qn_interval *interval)
{
    struct qn_interval **link = &set->root;
    while (*link != interval)
        link = &(*link)->children[(*link)->start < interval->start];

    /* Its two subtrees are joined along the edges that face each other. */
    struct qn_interval *sides[] = {interval->children[0], interval->children[1]};
    while (sides[0] && sides[1]) {
        const bool side = priority(sides[1]) > priority(sides[0]);
        *link = sides[side];
        link = &sides[side]->children[!side];
        sides[side] = *link;
    }
    *link = sides[0] ? sides[0] : sides[1];
}

struct qn_interval *qn_intervals_from(const struct qn_intervals *set, uint64_t value)
{
    struct qn_interval *found = NULL;
    for (struct qn_interval *node = set->root; node; node = node->children[node->end <= value])
        found = node->end > value ? node : found;
    return found;
}

void qn_intervals_cut(struct qn_intervals *set, uint64_t start, uint64_t end,
                      const struct qn_interval_owner *owner)
{
    for (struct qn_interval *node; (node = qn_intervals_from(set, start)) && node->start < end;) {
        if (node->start < start && node->end > end) {
            struct qn_interval *rest = owner->copy(owner->data, node);
            *rest = (struct qn_interval){.start = end, .end = node->end};
            node->end = start;
            qn_intervals_insert(set, rest);
        } else if (node->start < start) {
            node->end = start;
        } else if (node->end > end) {
            node->start = end;
        } else {
            qn_intervals_remove(set, node);
            owner->release(owner->data, node);
        }
    }
}
