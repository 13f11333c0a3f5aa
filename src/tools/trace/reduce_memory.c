/* Unbinds memory, and turns pages and words into zeros. */
#include <stdlib.h>

#include "tools/trace/reduction.h"

/* These bound the attempts on a trace that needs nearly all that it has. */
#define MAX_ROUND 1024
#define MAX_WORD_TESTS 8192 /* in the last rounds of all pages together */

#define PAGE_WORDS (QN_PAGE_B / sizeof(uint32_t))

/* ---- Bindings ---- */

static int compare_bindings(const void *a, const void *b)
{
    uint64_t first = ((const struct qn_trace_binding *)a)->address;
    uint64_t second = ((const struct qn_trace_binding *)b)->address;
    return first != second ? QN_ORDER(first, second)
                           : memcmp(a, b, sizeof(struct qn_trace_binding));
}

/* Each once, in order. */
static struct qn_trace_bindings all_bindings(const struct qn_trace *trace)
{
    struct qn_trace_bindings all = {0};
    QN_EACH(step, &trace->steps) {
        QN_EACH(binding, &step->bound)
            QN_APPEND(&all, *binding);
    }
    QN_SORT_UNIQUE(&all, compare_bindings);
    return all;
}

/* Each of `old` that the list has becomes its fellow in `parts`, or goes if that is empty. */
static void shrink_list(struct qn_trace_bindings *list, const struct qn_trace_bindings *old,
                        const struct qn_trace_binding *parts)
{
    size_t count = 0;
    QN_EACH(binding, list) {
        const struct qn_trace_binding *found =
            bsearch(binding, old->items, old->count, sizeof(*found), compare_bindings);
        list->items[count] = found ? parts[found - old->items] : *binding;
        count += list->items[count].size_B != 0;
    }
    list->count = count;
}

static void shrink(struct qn_trace *trace, const struct qn_trace_bindings *old,
                   const struct qn_trace_binding *parts)
{
    QN_EACH(step, &trace->steps) {
        shrink_list(&step->bound, old, parts);
        shrink_list(&step->unbound, old, parts);
    }
}

static void remove_bindings(const void *data, struct qn_trace *copy, const bool *keep)
{
    const struct qn_trace_bindings *all = data;
    struct qn_trace_binding *parts = qn_trace_alloc(all->count, sizeof(*parts));
    for (size_t i = 0; i < all->count; i++) {
        if (keep[i])
            parts[i] = all->items[i];
    }
    shrink(copy, all, parts);
    free(parts);
}

/* Cuts as much off one end as can go. An image needs one piece of memory, so holes are no use. */
static void trim(struct qn_reduction *reduction, struct qn_trace_binding *binding, bool from_start)
{
    uint64_t most_pages = binding->size_B / QN_PAGE_B - 1;
    for (uint64_t pages = most_pages; most_pages && !reduction->is_stopped;) {
        uint64_t start = binding->address + (from_start ? pages * QN_PAGE_B : 0);
        const struct qn_trace_binding part =
            qn_trace_binding_part(binding, start, start + binding->size_B - pages * QN_PAGE_B);
        struct qn_trace *candidate = qn_trace_clone(reduction->best);
        shrink(candidate, &(struct qn_trace_bindings){binding, 1, 1}, &part);
        if (qn_reduction_try(reduction, candidate)) {
            *binding = part;
            most_pages -= pages;
        } else {
            most_pages = pages - 1;
        }
        pages = QN_DIV_ROUND_UP(most_pages, 2);
    }
}

void qn_reduce_bindings(struct qn_reduction *reduction)
{
    struct qn_trace_bindings all = all_bindings(reduction->best);
    qn_reduction_search(reduction, &(struct qn_removables){all.count, remove_bindings, &all,
                                                           .max_round = MAX_ROUND});
    free(all.items);

    all = all_bindings(reduction->best);
    QN_EACH(binding, &all) {
        trim(reduction, binding, false);
        trim(reduction, binding, true);
    }
    free(all.items);
}

/* ---- Pages ---- */

struct input {
    size_t step;
    struct qn_trace_page page;
};
struct inputs QN_LIST_OF(struct input);

static struct inputs all_inputs(const struct qn_trace *trace)
{
    struct inputs all = {0};
    QN_EACH(step, &trace->steps) {
        QN_EACH(page, &step->inputs) {
            if (page->contents != QN_ZERO_PAGE)
                QN_APPEND(&all, (struct input){step - trace->steps.items, *page});
        }
    }
    return all;
}

static void remove_pages(const void *data, struct qn_trace *copy, const bool *keep)
{
    (void)data;
    QN_EACH(step, &copy->steps) {
        QN_EACH(page, &step->inputs) {
            if (page->contents != QN_ZERO_PAGE && !*keep++)
                page->contents = QN_ZERO_PAGE;
        }
    }
}

void qn_reduce_pages(struct qn_reduction *reduction)
{
    struct inputs all = all_inputs(reduction->best);
    qn_reduction_search(reduction,
                        &(struct qn_removables){all.count, remove_pages, .max_round = MAX_ROUND});
    free(all.items);
}

/* ---- Words ---- */

struct page_words {
    const struct input *input;
    uint32_t words[PAGE_WORDS];
};

static void remove_words(const void *data, struct qn_trace *copy, const bool *keep)
{
    const struct page_words *old = data;
    uint32_t words[PAGE_WORDS];
    for (size_t i = 0; i < PAGE_WORDS; i++)
        words[i] = old->words[i] && *keep++ ? old->words[i] : 0;
    QN_EACH(page, &copy->steps.items[old->input->step].inputs) {
        if (qn_trace_page_key(page) == qn_trace_page_key(&old->input->page))
            page->contents = qn_page_store_add(copy->store, words);
    }
}

/* Gives the number of words that are not zero. */
static size_t read_words(const struct qn_trace *trace, const struct input *input,
                         struct page_words *page)
{
    size_t count = 0;
    page->input = input;
    qn_page_store_read(trace->store, input->page.contents, page->words);
    for (size_t i = 0; i < PAGE_WORDS; i++)
        count += page->words[i] != 0;
    return count;
}

/* Each page gets a share of the tests by its words, so a small trace has every word tried. */
void qn_reduce_words(struct qn_reduction *reduction)
{
    struct inputs all = all_inputs(reduction->best);
    struct page_words page;
    size_t total = 0;
    if (all.count > MAX_WORD_TESTS) {
        reduction->unfinished[reduction->phase] = true;
        all.count = 0;
    }
    QN_EACH(input, &all)
        total += read_words(reduction->best, input, &page);
    QN_EACH(input, &all) {
        const size_t count = read_words(reduction->best, input, &page);
        qn_reduction_search(
            reduction, &(struct qn_removables){
                           count, remove_words, &page,
                           .max_round = QN_DIV_ROUND_UP(count * MAX_WORD_TESTS, QN_MAX(total, 1))});
    }
    free(all.items);
}
