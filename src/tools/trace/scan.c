/* Compares live memory with what a trace knows of it. */
#include "tools/trace/scan.h"

#include <stdlib.h>

static int compare_runs(const void *a, const void *b)
{
    const struct qn_page_run *first = a, *second = b;
    return first->buffer != second->buffer ? QN_ORDER(first->buffer, second->buffer)
                                           : QN_ORDER(first->first, second->first);
}

struct qn_page_runs qn_bound_pages(const struct qn_trace_bindings *bindings, uint32_t flags)
{
    struct qn_page_runs runs = {0};
    QN_EACH(binding, bindings) {
        uint64_t end_B = binding->offset_B + qn_trace_binding_span_B(binding);
        if ((binding->flags & flags) == flags)
            QN_APPEND(&runs, (struct qn_page_run){binding->buffer, binding->offset_B / QN_PAGE_B,
                                                  end_B / QN_PAGE_B});
    }
    if (!runs.count)
        return runs;

    qsort(runs.items, runs.count, sizeof(*runs.items), compare_runs);
    struct qn_page_run *last = runs.items;
    QN_EACH(run, &runs) {
        if (run->buffer == last->buffer && run->first <= last->end)
            last->end = QN_MAX(last->end, run->end);
        else
            *++last = *run;
    }
    runs.count = last - runs.items + 1;
    return runs;
}

struct qn_trace_pages qn_scan_changes(const struct qn_live_memory *memory,
                                      const struct qn_trace_bindings *bindings, uint32_t flags,
                                      const struct qn_trace_pages *known)
{
    struct qn_page_runs runs = qn_bound_pages(bindings, flags);
    struct qn_trace_pages changes = {0};
    QN_EACH(run, &runs) {
        const uint8_t *bytes = memory->bytes_of(memory->data, run->buffer);
        for (uint32_t index = run->first; bytes && index < run->end; index++) {
            qn_page_id contents = qn_page_store_add(memory->store, bytes + index * QN_PAGE_B);
            if (contents != qn_trace_pages_find(known, run->buffer, index))
                QN_APPEND(&changes, (struct qn_trace_page){run->buffer, index, contents});
        }
    }
    free(runs.items);
    return changes;
}
