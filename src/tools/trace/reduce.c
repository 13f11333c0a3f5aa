/* Runs the phases of a reduction, and keeps the best trace so far. */
#include <stdlib.h>

#include "tools/trace/minimise.h"
#include "tools/trace/reduction.h"
#include "tools/trace/scan.h"

/* No step needs the pages that it cannot reach. */
static struct qn_trace_pages reachable_pages(const struct qn_trace_state *state)
{
    struct qn_page_runs runs = qn_bound_pages(&state->bindings, 0);
    struct qn_trace_pages pages = {0};
    size_t next = 0;
    QN_EACH(page, &state->pages) {
        while (next < runs.count &&
               (runs.items[next].buffer != page->buffer ? runs.items[next].buffer < page->buffer
                                                        : runs.items[next].end <= page->index))
            next++;
        if (next < runs.count && runs.items[next].buffer == page->buffer &&
            runs.items[next].first <= page->index)
            QN_APPEND(&pages, *page);
    }
    free(runs.items);
    return pages;
}

/* Drops the inputs that an edit has left without effect. */
static void tidy(struct qn_trace *trace)
{
    struct qn_trace_state state = {0}, reached = {0};
    QN_EACH(step, &trace->steps) {
        qn_trace_state_enter(&state, step);
        struct qn_trace_state needed = state;
        if (trace->level == QN_TRACE_UAPI)
            needed.pages = reachable_pages(&state);
        qn_trace_step_lead(step, &reached, &needed);
        if (trace->level == QN_TRACE_UAPI)
            free(needed.pages.items);
        qn_trace_state_enter(&reached, step);
        qn_trace_state_leave(&reached, step);
        qn_trace_state_leave(&state, step);
    }
    qn_trace_state_release(&state);
    qn_trace_state_release(&reached);
}

bool qn_reduction_try(struct qn_reduction *reduction, struct qn_trace *candidate)
{
    const struct qn_reducer *reducer = reduction->reducer;
    struct qn_trace *passed = NULL;
    if (!reduction->is_stopped) {
        uint32_t pages = qn_page_store_count(candidate->store);
        tidy(candidate);
        if ((passed = reducer->test(reducer->data, candidate))) {
            qn_trace_destroy(reduction->best);
            reduction->best = passed;
        } else {
            qn_page_store_truncate(candidate->store, pages);
        }
        reduction->is_stopped =
            reducer->progress &&
            !reducer->progress(reducer->data, reduction->phase, reduction->best);
    }
    qn_trace_destroy(candidate);
    return passed;
}

struct reduction_search {
    struct qn_reduction *reduction;
    const struct qn_removables *removables;
    struct qn_trace *start;
};

static enum qn_trial attempt(void *data, const bool *keep)
{
    const struct reduction_search *search = data;
    if (search->removables->needs_one && qn_is_zero(keep, search->removables->count))
        return QN_TRIAL_FAILED;

    uint32_t pages = qn_page_store_count(search->start->store);
    struct qn_trace *candidate = qn_trace_clone(search->start);
    search->removables->remove(search->removables->data, candidate, keep);
    if (qn_reduction_try(search->reduction, candidate))
        return QN_TRIAL_PASSED;
    qn_page_store_truncate(search->start->store, pages);
    return search->reduction->is_stopped ? QN_TRIAL_STOP : QN_TRIAL_FAILED;
}

void qn_reduction_search(struct qn_reduction *reduction, const struct qn_removables *removables)
{
    if (reduction->is_stopped)
        return;
    struct reduction_search search = {reduction, removables, qn_trace_clone(reduction->best)};
    free(qn_minimise(&(struct qn_minimiser){removables->count, attempt, &search,
                                            removables->max_round,
                                            &reduction->unfinished[reduction->phase]}));
    qn_trace_destroy(search.start);
}

static void remove_steps(const void *data, struct qn_trace *copy, const bool *keep)
{
    struct qn_trace all = *copy;
    (void)data;
    copy->steps = (__typeof__(copy->steps)){0};
    qn_trace_append(copy, &all, keep);
    QN_EACH(step, &all.steps)
        qn_trace_step_release(step);
    free(all.steps.items);
}

static void reduce_steps(struct qn_reduction *reduction)
{
    qn_reduction_search(reduction, &(struct qn_removables){.count = reduction->best->steps.count,
                                                           .remove = remove_steps,
                                                           .needs_one = true});
}

static const struct phase {
    const char *name;
    void (*run)(struct qn_reduction *reduction);
    bool needs_uapi;
} phases[QN_REDUCE_PHASE_COUNT] = {
    [QN_REDUCE_STEPS] = {"submissions", reduce_steps, false},
    [QN_REDUCE_COMMANDS] = {"commands", qn_reduce_commands, true},
    [QN_REDUCE_DRAWS] = {"draws", qn_reduce_draws, true},
    [QN_REDUCE_BINDINGS] = {"bindings", qn_reduce_bindings, true},
    [QN_REDUCE_PAGES] = {"pages", qn_reduce_pages, false},
    [QN_REDUCE_WORDS] = {"words", qn_reduce_words, false},
};

const char *qn_reduce_phase_name(enum qn_reduce_phase phase)
{
    return phases[phase].name;
}

static void run_phase(struct qn_reduction *reduction, enum qn_reduce_phase phase)
{
    reduction->phase = phase;
    reduction->unfinished[phase] = false;
    if (!(reduction->reducer->skipped_phases & 1u << phase) &&
        (!phases[phase].needs_uapi || reduction->best->level == QN_TRACE_UAPI))
        phases[phase].run(reduction);
}

struct qn_trace *qn_trace_reduce(struct qn_trace *trace, const struct qn_reducer *reducer,
                                 bool unfinished[QN_REDUCE_PHASE_COUNT])
{
    struct qn_reduction reduction = {.reducer = reducer, .best = trace};
    reduction.unfinished = unfinished;
    for (unsigned phase = 0; phase < QN_REDUCE_PHASE_COUNT; phase++)
        run_phase(&reduction, phase);
    /* What the lost words pointed to may now be free to go. */
    if (!(reducer->skipped_phases & 1u << QN_REDUCE_WORDS)) {
        run_phase(&reduction, QN_REDUCE_BINDINGS);
        run_phase(&reduction, QN_REDUCE_PAGES);
    }
    return reduction.best;
}
