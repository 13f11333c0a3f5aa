/* Takes away from a trace all that a test can do without. */
#pragma once

#include "tools/trace/trace.h"

/* In the order in which they run. Those from commands to bindings pass a firmware trace by. */
enum qn_reduce_phase {
    QN_REDUCE_STEPS,
    QN_REDUCE_COMMANDS,
    QN_REDUCE_DRAWS, /* and dispatches */
    QN_REDUCE_BINDINGS,
    QN_REDUCE_PAGES, /* inputs that may as well be zero */
    QN_REDUCE_WORDS,
    QN_REDUCE_PHASE_COUNT,
};

const char *qn_reduce_phase_name(enum qn_reduce_phase phase);

struct qn_reducer {
    /* Runs a candidate, whose recorded results may be stale. If it still shows what is wanted,
     * gives it with fresh results, as qn_trace_replay() does; else NULL. Pages added to the store
     * during a test that gives NULL are forgotten. */
    struct qn_trace *(*test)(void *data, const struct qn_trace *candidate);
    /* Called after each test. False stops the reduction. May be NULL. */
    bool (*progress)(void *data, enum qn_reduce_phase phase, const struct qn_trace *best);
    void *data;
    unsigned skipped_phases; /* a mask of 1 << phase */
};

/* Takes over a trace that passes the test, and gives the smallest that it found. It sets
 * `unfinished` for each phase that left things untried, as they would have taken too many tests. */
struct qn_trace *qn_trace_reduce(struct qn_trace *trace, const struct qn_reducer *reducer,
                                 bool unfinished[QN_REDUCE_PHASE_COUNT]);
