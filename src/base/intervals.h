/* An ordered set of intervals that do not overlap, such as the bindings of an address space. Each
 * operation takes logarithmic time, and none allocates: the nodes lie in the caller's objects. */
#pragma once

#include "base/macros.h"

/* The bounds may change while it is in a set, as long as it overlaps no other. */
struct qn_interval {
    uint64_t start, end; /* `end` is excluded */
    struct qn_interval *children[2];
};

/* Starts zeroed. */
struct qn_intervals {
    struct qn_interval *root;
};

void qn_intervals_insert(struct qn_intervals *set, struct qn_interval *interval);
void qn_intervals_remove(struct qn_intervals *set, struct qn_interval *interval);

/* The interval that holds a value, or else the first one above it, or else NULL. */
struct qn_interval *qn_intervals_from(const struct qn_intervals *set, uint64_t value);

/* The interval that holds a value, or NULL. */
static inline struct qn_interval *qn_intervals_find(const struct qn_intervals *set, uint64_t value)
{
    struct qn_interval *found = qn_intervals_from(set, value);
    return found && found->start <= value ? found : NULL;
}

/* How the owner of a set makes and frees its intervals. */
struct qn_interval_owner {
    struct qn_interval *(*copy)(void *data, const struct qn_interval *original);
    void (*release)(void *data, struct qn_interval *removed);
    void *data;
};

/* Takes a range out of a set. Intervals that reach out of it keep those parts, and one that does so
 * at both ends is copied. */
void qn_intervals_cut(struct qn_intervals *set, uint64_t start, uint64_t end,
                      const struct qn_interval_owner *owner);

/* Visits each object of a set in order. Its interval must be its first member. The current one may
 * be removed and freed. */
#define QN_INTERVALS_FOR_EACH(type, object, set)                                                   \
    for (type *object = (type *)qn_intervals_from(set, 0), *object##_next;                         \
         object && (object##_next =                                                                \
                        (type *)qn_intervals_from(set, ((const struct qn_interval *)object)->end), \
                   true);                                                                          \
         object = object##_next)
