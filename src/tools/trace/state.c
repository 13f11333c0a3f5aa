/* Turns the changes that steps hold into states of memory, and states back into changes. */
#include "tools/trace/state.h"

#include <stdlib.h>

/* ---- Pages ---- */

static int compare_pages(const void *a, const void *b)
{
    return QN_ORDER(qn_trace_page_key(a), qn_trace_page_key(b));
}

size_t qn_trace_pages_place(const struct qn_trace_pages *pages, uint32_t buffer, uint32_t index)
{
    const struct qn_trace_page key = {.buffer = buffer, .index = index};
    size_t low = 0;
    for (size_t high = pages->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_pages(&pages->items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct qn_trace_page *find_page(const struct qn_trace_pages *pages, uint32_t buffer,
                                       uint32_t index)
{
    const size_t place = qn_trace_pages_place(pages, buffer, index);
    struct qn_trace_page *page = place < pages->count ? &pages->items[place] : NULL;
    return page && page->buffer == buffer && page->index == index ? page : NULL;
}

qn_page_id qn_trace_pages_find(const struct qn_trace_pages *pages, uint32_t buffer, uint32_t index)
{
    const struct qn_trace_page *found = find_page(pages, buffer, index);
    return found ? found->contents : QN_ZERO_PAGE;
}

/* Walks two lists side by side. */
struct pairing {
    const struct qn_trace_pages *lists[2];
    size_t next[2];
    const struct qn_trace_page *page[2]; /* NULL in the list that lacks it */
};

static bool next_pair(struct pairing *pairing)
{
    const struct qn_trace_page **page = pairing->page;
    for (unsigned i = 0; i < 2; i++) {
        const struct qn_trace_pages *list = pairing->lists[i];
        page[i] = pairing->next[i] < list->count ? &list->items[pairing->next[i]] : NULL;
    }
    int order = page[0] && page[1] ? compare_pages(page[0], page[1]) : 0;
    if (order)
        page[order < 0] = NULL;
    pairing->next[0] += page[0] != NULL;
    pairing->next[1] += page[1] != NULL;
    return page[0] || page[1];
}

/* Most steps only change pages that are listed, which need not cost a pass over the whole list. */
static bool overlay_in_place(struct qn_trace_pages *pages, const struct qn_trace_pages *changes)
{
    QN_EACH(change, changes) {
        struct qn_trace_page *page = find_page(pages, change->buffer, change->index);
        if (!page || change->contents == QN_ZERO_PAGE)
            return false;
        *page = *change;
    }
    return true;
}

/* With `drops_zeros` false, the result is a list of changes too. */
static void overlay(struct qn_trace_pages *pages, const struct qn_trace_pages *changes,
                    bool drops_zeros)
{
    struct qn_trace_pages merged = {0};
    if (overlay_in_place(pages, changes))
        return;
    for (struct pairing both = {.lists = {pages, changes}}; next_pair(&both);) {
        const struct qn_trace_page *page = both.page[1] ? both.page[1] : both.page[0];
        if (page->contents != QN_ZERO_PAGE || !drops_zeros)
            QN_APPEND(&merged, *page);
    }
    free(pages->items);
    *pages = merged;
}

void qn_trace_pages_apply(struct qn_trace_pages *pages, const struct qn_trace_pages *changes)
{
    overlay(pages, changes, true);
}

struct qn_trace_pages qn_trace_pages_changed(const struct qn_trace_pages *from,
                                             const struct qn_trace_pages *to)
{
    struct qn_trace_pages changes = {0};
    for (struct pairing both = {.lists = {from, to}}; next_pair(&both);) {
        struct qn_trace_page page = both.page[1] ? *both.page[1] : *both.page[0];
        page.contents = both.page[1] ? page.contents : QN_ZERO_PAGE;
        if (page.contents != (both.page[0] ? both.page[0]->contents : QN_ZERO_PAGE))
            QN_APPEND(&changes, page);
    }
    return changes;
}

/* ---- Bindings ---- */

static int compare_with_binding(const void *key, const void *item)
{
    const uint64_t *address = key;
    const struct qn_trace_binding *binding = item;
    return *address < binding->address ? -1 : *address - binding->address >= binding->size_B;
}

static const struct qn_trace_binding *find_binding(const struct qn_trace_bindings *bindings,
                                                   uint64_t address)
{
    return bindings->count ? bsearch(&address, bindings->items, bindings->count,
                                     sizeof(*bindings->items), compare_with_binding)
                           : NULL;
}

/* The bindings of `all` that `others` does not have. */
static struct qn_trace_bindings without(const struct qn_trace_bindings *all,
                                        const struct qn_trace_bindings *others)
{
    struct qn_trace_bindings rest = {0};
    QN_EACH(binding, all) {
        const struct qn_trace_binding *other = find_binding(others, binding->address);
        if (!other || memcmp(other, binding, sizeof(*other)) != 0)
            QN_APPEND(&rest, *binding);
    }
    return rest;
}

bool qn_trace_rebind(struct qn_trace_bindings *bindings, const struct qn_trace_step *step)
{
    if (!step->unbound.count && !step->bound.count)
        return true;
    struct qn_trace_bindings rest = without(bindings, &step->unbound);
    bool is_valid = rest.count + step->unbound.count == bindings->count;

    bindings->count = 0;
    uint64_t end = 0;
    for (size_t old = 0, added = 0; old < rest.count || added < step->bound.count;) {
        bool takes_old =
            added == step->bound.count ||
            (old < rest.count && rest.items[old].address < step->bound.items[added].address);
        const struct qn_trace_binding next =
            takes_old ? rest.items[old++] : step->bound.items[added++];
        is_valid &= next.address >= end;
        end = next.address + next.size_B;
        QN_APPEND(bindings, next);
    }
    free(rest.items);
    return is_valid;
}

/* ---- States ---- */

void qn_trace_state_enter(struct qn_trace_state *state, const struct qn_trace_step *step)
{
    qn_trace_rebind(&state->bindings, step);
    qn_trace_pages_apply(&state->pages, &step->inputs);
}

void qn_trace_state_leave(struct qn_trace_state *state, const struct qn_trace_step *step)
{
    qn_trace_pages_apply(&state->pages, &step->outputs);
}

struct qn_trace_state qn_trace_state_at(const struct qn_trace *trace, size_t step)
{
    struct qn_trace_state state = {0};
    for (size_t i = 0; i <= step; i++) {
        qn_trace_state_enter(&state, &trace->steps.items[i]);
        if (i < step)
            qn_trace_state_leave(&state, &trace->steps.items[i]);
    }
    return state;
}

struct qn_trace_state qn_trace_state_after(const struct qn_trace *trace)
{
    struct qn_trace_state state = {0};
    QN_EACH(step, &trace->steps) {
        qn_trace_state_enter(&state, step);
        qn_trace_state_leave(&state, step);
    }
    return state;
}

void qn_trace_state_release(struct qn_trace_state *state)
{
    free(state->bindings.items);
    free(state->pages.items);
    *state = (struct qn_trace_state){0};
}

void qn_trace_step_lead(struct qn_trace_step *step, const struct qn_trace_state *from,
                        const struct qn_trace_state *to)
{
    free(step->unbound.items);
    free(step->bound.items);
    free(step->inputs.items);
    step->unbound = without(&from->bindings, &to->bindings);
    step->bound = without(&to->bindings, &from->bindings);
    step->inputs = qn_trace_pages_changed(&from->pages, &to->pages);
}

void qn_trace_append(struct qn_trace *trace, const struct qn_trace *from, const bool *keep)
{
    struct qn_trace_state state = {0}, reached = qn_trace_state_after(trace);
    QN_EACH(step, &from->steps) {
        qn_trace_state_enter(&state, step);
        if (!keep || keep[step - from->steps.items]) {
            struct qn_trace_step copy = qn_trace_step_clone(step);
            qn_trace_step_lead(&copy, &reached, &state);
            qn_trace_state_enter(&reached, &copy);
            qn_trace_state_leave(&reached, &copy);
            QN_APPEND(&trace->steps, copy);
        }
        qn_trace_state_leave(&state, step);
    }
    qn_trace_state_release(&state);
    qn_trace_state_release(&reached);
}

struct qn_trace *qn_trace_extract(const struct qn_trace *trace, size_t first, size_t count)
{
    struct qn_trace *part = qn_trace_create(trace->level, trace->device, trace->store);
    bool *keep = qn_trace_alloc(trace->steps.count, sizeof(*keep));
    for (size_t i = first; i < trace->steps.count && i - first < count; i++)
        keep[i] = true;
    qn_trace_append(part, trace, keep);
    free(keep);
    return part;
}

/* ---- By address ---- */

const struct qn_trace_binding *qn_trace_state_binding(const struct qn_trace_state *state,
                                                      uint64_t address)
{
    return find_binding(&state->bindings, address);
}

bool qn_trace_state_page(const struct qn_trace_state *state, uint64_t address,
                         struct qn_trace_page *page)
{
    const struct qn_trace_binding *binding = qn_trace_state_binding(state, address);
    if (!binding)
        return false;
    uint64_t inside_B = (address - binding->address) % qn_trace_binding_span_B(binding);
    page->buffer = binding->buffer;
    page->index = (binding->offset_B + inside_B) / QN_PAGE_B;
    page->contents = qn_trace_pages_find(&state->pages, page->buffer, page->index);
    return true;
}

uint64_t qn_trace_state_address(const struct qn_trace_state *state,
                                const struct qn_trace_page *page)
{
    QN_EACH(binding, &state->bindings) {
        uint64_t inside_B = page->index * QN_PAGE_B - binding->offset_B;
        if (binding->buffer == page->buffer && inside_B < qn_trace_binding_span_B(binding))
            return binding->address + inside_B;
    }
    return 0;
}

static size_t piece_B(uint64_t address, size_t left_B)
{
    return QN_MIN(left_B, QN_PAGE_B - address % QN_PAGE_B);
}

size_t qn_trace_state_read(const struct qn_trace_state *state, struct qn_page_store *store,
                           uint64_t address, void *bytes, size_t size_B)
{
    struct qn_trace_page page;
    size_t done_B = 0;
    while (done_B < size_B && qn_trace_state_page(state, address + done_B, &page)) {
        size_t length_B = piece_B(address + done_B, size_B - done_B);
        memcpy((uint8_t *)bytes + done_B,
               qn_page_store_view(store, page.contents) + (address + done_B) % QN_PAGE_B, length_B);
        done_B += length_B;
    }
    return done_B;
}

bool qn_trace_patch(struct qn_trace *trace, size_t step, uint64_t address, const void *bytes,
                    size_t size_B)
{
    struct qn_trace_state state = qn_trace_state_at(trace, step);
    struct qn_trace_page page;
    const struct qn_trace_pages change = {&page, 1, 1};
    size_t done_B = 0;

    while (done_B < size_B && qn_trace_state_page(&state, address + done_B, &page)) {
        uint8_t contents[QN_PAGE_B];
        size_t length_B = piece_B(address + done_B, size_B - done_B);
        qn_page_store_read(trace->store, page.contents, contents);
        memcpy(contents + (address + done_B) % QN_PAGE_B, (const uint8_t *)bytes + done_B,
               length_B);
        page.contents = qn_page_store_add(trace->store, contents);
        overlay(&trace->steps.items[step].inputs, &change, false);
        done_B += length_B;
    }
    qn_trace_state_release(&state);
    return done_B == size_B;
}
