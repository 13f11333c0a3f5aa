/* Makes, copies and releases traces and their steps. */
#include "tools/trace/trace.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/debug.h"

#define EXIT_OUT_OF_MEMORY 2
#define FIRST_CAPACITY 4

void *qn_trace_must(void *allocated)
{
    if (!allocated) {
        qn_log("there is not enough memory for the trace");
        _exit(EXIT_OUT_OF_MEMORY);
    }
    return allocated;
}

void *qn_trace_alloc(size_t count, size_t size_B)
{
    return qn_trace_must(calloc(QN_MAX(count, 1), size_B));
}

void *qn_trace_copy_of(const void *bytes, size_t size_B)
{
    char *copy = qn_trace_must(malloc(size_B + 1));
    copy[size_B] = '\0';
    return size_B ? memcpy(copy, bytes, size_B) : copy;
}

void *qn_trace_grow(void *items, size_t *capacity, size_t count, size_t size_B)
{
    if (items && count <= *capacity)
        return items;
    *capacity = QN_MAX(count + count / 2, FIRST_CAPACITY);
    return qn_trace_must(reallocarray(items, *capacity, size_B));
}

size_t qn_trace_sort_unique(void *items, size_t count, size_t size_B,
                            int (*compare)(const void *, const void *))
{
    uint8_t *const first = items, *last = first;
    if (!count)
        return 0;
    qsort(items, count, size_B, compare);
    for (const uint8_t *item = first; item < first + count * size_B; item += size_B) {
        if (compare(item, last) != 0)
            memmove(last += size_B, item, size_B);
    }
    return (last - first) / size_B + 1;
}

char *qn_trace_vformat(const char *format, va_list arguments)
{
    char *text;
    return qn_trace_must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *qn_trace_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = qn_trace_vformat(format, arguments);
    va_end(arguments);
    return text;
}

bool qn_trace_fail(struct qn_reason *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof(why->text), format, arguments);
    va_end(arguments);
    return false;
}

/* ---- Steps ---- */

const char *qn_trace_step_noun(const struct qn_trace *trace)
{
    return trace->level == QN_TRACE_UAPI ? "submission" : "doorbell";
}

const char *qn_trace_outcome_name(enum qn_trace_outcome outcome)
{
    static const char *const names[] = {[QN_TRACE_UNKNOWN] = "unknown",
                                        [QN_TRACE_DONE] = "done",
                                        [QN_TRACE_FAILED] = "failed",
                                        [QN_TRACE_REFUSED] = "refused"};
    return names[outcome];
}

struct qn_trace_step qn_trace_step_clone(const struct qn_trace_step *step)
{
    struct qn_trace_step copy = *step;
    QN_COPY_LIST(&copy.unbound, &step->unbound);
    QN_COPY_LIST(&copy.bound, &step->bound);
    QN_COPY_LIST(&copy.inputs, &step->inputs);
    QN_COPY_LIST(&copy.outputs, &step->outputs);
    copy.request = qn_trace_copy_of(step->request, step->request_size_B);
    copy.report = step->report ? qn_trace_copy_of(step->report, strlen(step->report)) : NULL;
    return copy;
}

void qn_trace_step_forget_result(struct qn_trace_step *step)
{
    free(step->report);
    free(step->outputs.items);
    step->outcome = QN_TRACE_UNKNOWN;
    step->report = NULL;
    step->outputs = (struct qn_trace_pages){0};
}

void qn_trace_step_release(struct qn_trace_step *step)
{
    qn_trace_step_forget_result(step);
    free(step->unbound.items);
    free(step->bound.items);
    free(step->inputs.items);
    free(step->request);
    *step = (struct qn_trace_step){0};
}

bool qn_trace_same_result(const struct qn_trace_step *a, const struct qn_trace_step *b)
{
    if (a->outcome != QN_TRACE_DONE || b->outcome != QN_TRACE_DONE)
        return a->outcome == b->outcome;
    size_t count = a->outputs.count;
    return count == b->outputs.count && (!count || memcmp(a->outputs.items, b->outputs.items,
                                                          count * sizeof(*a->outputs.items)) == 0);
}

/* ---- Traces ---- */

struct qn_trace *qn_trace_create(enum qn_trace_level level, const char *device,
                                 struct qn_page_store *store)
{
    struct qn_trace *trace = qn_trace_alloc(1, sizeof(*trace));
    trace->level = level;
    snprintf(trace->device, sizeof(trace->device), "%s", device);
    trace->store = store ? qn_page_store_ref(store) : qn_page_store_create();
    return trace;
}

struct qn_trace *qn_trace_clone(const struct qn_trace *trace)
{
    struct qn_trace *copy = qn_trace_create(trace->level, trace->device, trace->store);
    QN_EACH(step, &trace->steps)
        QN_APPEND(&copy->steps, qn_trace_step_clone(step));
    return copy;
}

void qn_trace_destroy(struct qn_trace *trace)
{
    if (!trace)
        return;
    QN_EACH(step, &trace->steps)
        qn_trace_step_release(step);
    free(trace->steps.items);
    qn_page_store_unref(trace->store);
    free(trace);
}
