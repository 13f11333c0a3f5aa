/* Finds out what the pages behind bindings hold. */
#pragma once

#include "tools/trace/state.h"

/* Pages of one buffer, `end` excluded. */
struct qn_page_run {
    uint32_t buffer, first, end;
};
struct qn_page_runs QN_LIST_OF(struct qn_page_run);

/* The pages behind those bindings that have all of `flags`: in order, and each once. */
struct qn_page_runs qn_bound_pages(const struct qn_trace_bindings *bindings, uint32_t flags);

struct qn_live_memory {
    const uint8_t *(*bytes_of)(void *data, uint32_t buffer); /* NULL if it cannot be read */
    void *data;
    struct qn_page_store *store;
};

/* Gives those of these pages that hold something else than `known` says. */
struct qn_trace_pages qn_scan_changes(const struct qn_live_memory *memory,
                                      const struct qn_trace_bindings *bindings, uint32_t flags,
                                      const struct qn_trace_pages *known);
