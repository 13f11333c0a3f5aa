/* A trace in memory: a list of steps, each with the changes to memory that lead up to it, what was
 * asked of the GPU, and what came of it. docs/trace-format.md describes the file.
 *
 * Tools stop with a message when memory runs out, so nothing here fails for want of it. */
#pragma once

#include <stdarg.h>

#include "tools/trace/pages.h"

/* ---- Growing lists, which start zeroed ---- */

#define QN_LIST_OF(type)                                                                           \
    {                                                                                              \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
#define QN_APPEND(list, ...)                                                                       \
    ((list)->items = qn_trace_grow((list)->items, &(list)->capacity, (list)->count + 1,            \
                                   sizeof(*(list)->items)),                                        \
     (void)((list)->items[(list)->count++] = __VA_ARGS__))
#define QN_EACH(item, list)                                                                        \
    for (__auto_type item = (list)->items; (item) && (item) < (list)->items + (list)->count;       \
         (item)++)

/* For qsort() and bsearch(). */
#define QN_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Sorts a list, and keeps one of each run of equal items. */
#define QN_SORT_UNIQUE(list, compare)                                                              \
    ((list)->count =                                                                               \
         qn_trace_sort_unique((list)->items, (list)->count, sizeof(*(list)->items), compare))

#define QN_COPY_LIST(to, from)                                                                     \
    ((to)->items = qn_trace_copy_of((from)->items, (from)->count * sizeof(*(from)->items)),        \
     (to)->count = (to)->capacity = (from)->count)

void *qn_trace_must(void *allocated);                     /* gives it back, unless it is NULL */
void *qn_trace_alloc(size_t count, size_t size_B);        /* zeroed */
void *qn_trace_copy_of(const void *bytes, size_t size_B); /* followed by a NUL */
void *qn_trace_grow(void *items, size_t *capacity, size_t count, size_t size_B);
size_t qn_trace_sort_unique(void *items, size_t count, size_t size_B,
                            int (*compare)(const void *, const void *));
/* Both give text for the caller to free. */
char *qn_trace_format(const char *format, ...) QN_PRINTF(1, 2);
char *qn_trace_vformat(const char *format, va_list arguments) QN_PRINTF(1, 0);

/* Fills `why`, and returns false. */
bool qn_trace_fail(struct qn_reason *why, const char *format, ...) QN_PRINTF(2, 3);

/* ---- Memory ---- */

/* At the firmware level there are no bindings, and one buffer: physical memory, from its base. */
#define QN_TRACE_PHYSICAL 0u

struct qn_trace_page {
    uint32_t buffer, index; /* which page of which buffer */
    qn_page_id contents;
};

struct qn_trace_binding {
    uint64_t address, size_B, offset_B;
    uint32_t buffer;
    uint32_t flags; /* DRM_ASAHI_BIND_READ, _WRITE and _SINGLE_PAGE */
};

/* How much of its buffer a binding shows. */
static inline uint64_t qn_trace_binding_span_B(const struct qn_trace_binding *binding)
{
    return binding->flags & DRM_ASAHI_BIND_SINGLE_PAGE ? QN_PAGE_B : binding->size_B;
}

/* What a binding shows between two of its addresses. */
static inline struct qn_trace_binding qn_trace_binding_part(const struct qn_trace_binding *binding,
                                                            uint64_t start, uint64_t end)
{
    uint64_t skipped_B = (start - binding->address) % qn_trace_binding_span_B(binding);
    return (struct qn_trace_binding){start, end - start, binding->offset_B + skipped_B,
                                     binding->buffer, binding->flags};
}

static inline uint64_t qn_trace_page_key(const struct qn_trace_page *page)
{
    return (uint64_t)page->buffer << 32 | page->index;
}

/* Pages are in the order of buffer and index, each once; bindings in the order of address. */
struct qn_trace_pages QN_LIST_OF(struct qn_trace_page);
struct qn_trace_bindings QN_LIST_OF(struct qn_trace_binding);

/* ---- Steps ---- */

enum qn_trace_level {
    QN_TRACE_UAPI,     /* a step is a submission, and its request is the command buffer */
    QN_TRACE_FIRMWARE, /* a step is a doorbell, and its request is the host's accesses */
};

enum qn_trace_outcome {
    QN_TRACE_UNKNOWN, /* the recording ended first */
    QN_TRACE_DONE,
    QN_TRACE_FAILED,
    QN_TRACE_REFUSED, /* by the kernel */
};

struct qn_trace_step {
    uint32_t frame;
    uint64_t usc_base, kernel_start, kernel_end; /* as the queue and its address space were made */

    /* What changed since the step before had ended, in the order that it is applied. */
    struct qn_trace_bindings unbound, bound;
    struct qn_trace_pages inputs;

    uint8_t *request;
    size_t request_size_B;

    enum qn_trace_outcome outcome;
    char *report; /* "rule: details" of a failure, or of a warning if done; or NULL */
    struct qn_trace_pages outputs; /* the pages that it changed */
};

struct qn_trace {
    enum qn_trace_level level;
    char device[64];    /* that gave the outcomes */
    bool is_unfinished; /* its recorder was cut off */
    struct qn_page_store *store;
    struct QN_LIST_OF(struct qn_trace_step) steps;
};

/* An empty trace. It takes a reference to `store`, or makes its own if that is NULL. */
struct qn_trace *qn_trace_create(enum qn_trace_level level, const char *device,
                                 struct qn_page_store *store);
/* Copies the steps, and shares the store. */
struct qn_trace *qn_trace_clone(const struct qn_trace *trace);
void qn_trace_destroy(struct qn_trace *trace); /* accepts NULL */

const char *qn_trace_step_noun(const struct qn_trace *trace); /* "submission" or "doorbell" */
const char *qn_trace_outcome_name(enum qn_trace_outcome outcome);

struct qn_trace_step qn_trace_step_clone(const struct qn_trace_step *step);
void qn_trace_step_forget_result(struct qn_trace_step *step);
void qn_trace_step_release(struct qn_trace_step *step);

/* Whether two steps of one store had the same outcome and, if they were done, the same outputs.
 * What a failed job leaves behind is a matter of timing. */
bool qn_trace_same_result(const struct qn_trace_step *a, const struct qn_trace_step *b);
