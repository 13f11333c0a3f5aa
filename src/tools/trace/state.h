/* The whole of memory at one moment of a trace, and edits to a trace by address. */
#pragma once

#include "tools/trace/trace.h"

/* Starts zeroed. It lists no page of zeros. */
struct qn_trace_state {
    struct qn_trace_bindings bindings;
    struct qn_trace_pages pages;
};

/* Moves on to the moment when a step starts, and then to the one when it has ended. */
void qn_trace_state_enter(struct qn_trace_state *state, const struct qn_trace_step *step);
void qn_trace_state_leave(struct qn_trace_state *state, const struct qn_trace_step *step);
/* The state in which a step starts. */
struct qn_trace_state qn_trace_state_at(const struct qn_trace *trace, size_t step);
/* The state in which the last step leaves memory. */
struct qn_trace_state qn_trace_state_after(const struct qn_trace *trace);
void qn_trace_state_release(struct qn_trace_state *state);
/* Applies a step's changes to the bindings alone. False if it removes one that is not there, or
 * adds one that overlaps another. */
bool qn_trace_rebind(struct qn_trace_bindings *bindings, const struct qn_trace_step *step);
/* Puts changed pages into a list that has no page of zeros. */
void qn_trace_pages_apply(struct qn_trace_pages *pages, const struct qn_trace_pages *changes);

/* Sets a step's `unbound`, `bound` and `inputs` to what leads from one state to another. */
void qn_trace_step_lead(struct qn_trace_step *step, const struct qn_trace_state *from,
                        const struct qn_trace_state *to);
/* The pages of `to` that differ from `from`, those that became zero included. */
struct qn_trace_pages qn_trace_pages_changed(const struct qn_trace_pages *from,
                                             const struct qn_trace_pages *to);
/* The place in the list of the first page that is not before this one. */
size_t qn_trace_pages_place(const struct qn_trace_pages *pages, uint32_t buffer, uint32_t index);
/* Gives QN_ZERO_PAGE for one that is not listed. */
qn_page_id qn_trace_pages_find(const struct qn_trace_pages *pages, uint32_t buffer, uint32_t index);

/* The binding that holds a GPU address, or NULL. */
const struct qn_trace_binding *qn_trace_state_binding(const struct qn_trace_state *state,
                                                      uint64_t address);
/* The page behind a GPU address. False if nothing is bound there. */
bool qn_trace_state_page(const struct qn_trace_state *state, uint64_t address,
                         struct qn_trace_page *page);
/* The lowest address at which a page is bound, or 0. */
uint64_t qn_trace_state_address(const struct qn_trace_state *state,
                                const struct qn_trace_page *page);
/* Reads GPU memory. Gives the number of bytes before the first that is not bound. */
size_t qn_trace_state_read(const struct qn_trace_state *state, struct qn_page_store *store,
                           uint64_t address, void *bytes, size_t size_B);

/* Changes the bytes that a step finds at a GPU address. False if some are not bound. */
bool qn_trace_patch(struct qn_trace *trace, size_t step, uint64_t address, const void *bytes,
                    size_t size_B);

/* Appends the steps of `from`, which has the same store, for which `keep` is true; NULL keeps all.
 * Each finds memory as it did: what the others wrote becomes its input. */
void qn_trace_append(struct qn_trace *trace, const struct qn_trace *from, const bool *keep);
/* A new trace of some steps in a row, made that way. */
struct qn_trace *qn_trace_extract(const struct qn_trace *trace, size_t first, size_t count);
