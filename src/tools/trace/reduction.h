/* What the phases of a reduction share. Private to it. */
#pragma once

#include "tools/trace/reduce.h"

struct qn_reduction {
    const struct qn_reducer *reducer;
    enum qn_reduce_phase phase;
    struct qn_trace *best;
    bool is_stopped;
    bool *unfinished; /* for each phase */
};

/* Takes a candidate over, and makes it the best if it passes the test. */
bool qn_reduction_try(struct qn_reduction *reduction, struct qn_trace *candidate);

/* Things in the best trace that a phase could take away. */
struct qn_removables {
    size_t count;
    /* Edits a copy of the trace as it was when the search began. */
    void (*remove)(const void *data, struct qn_trace *copy, const bool *keep);
    const void *data;
    size_t max_round; /* see struct qn_minimiser */
    bool needs_one;   /* they cannot all go */
};

void qn_reduction_search(struct qn_reduction *reduction, const struct qn_removables *removables);

void qn_reduce_commands(struct qn_reduction *reduction);
void qn_reduce_draws(struct qn_reduction *reduction);
void qn_reduce_bindings(struct qn_reduction *reduction);
void qn_reduce_pages(struct qn_reduction *reduction);
void qn_reduce_words(struct qn_reduction *reduction);
