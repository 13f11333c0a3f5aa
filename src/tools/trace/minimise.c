/* The complement half of Zeller and Hildebrandt's delta debugging. */
#include "tools/trace/minimise.h"

#include <stdlib.h>

#include "tools/trace/trace.h"

static void set_all(bool *keep, const size_t *items, size_t count, bool value)
{
    for (size_t i = 0; i < count; i++)
        keep[items[i]] = value;
}

/* Tries to do without each chunk of the items that are left. False if told to stop. */
static bool run_round(const struct qn_minimiser *minimiser, bool *keep, size_t *left, size_t *count,
                      size_t chunk)
{
    size_t kept = 0;
    for (size_t first = 0; first < *count; first += chunk) {
        size_t length = QN_MIN(chunk, *count - first);
        set_all(keep, left + first, length, false);
        enum qn_trial trial = minimiser->attempt(minimiser->data, keep);
        if (trial == QN_TRIAL_PASSED)
            continue;
        set_all(keep, left + first, length, true);
        if (trial == QN_TRIAL_STOP)
            return false;
        memmove(left + kept, left + first, length * sizeof(*left));
        kept += length;
    }
    *count = kept;
    return true;
}

bool *qn_minimise(const struct qn_minimiser *minimiser)
{
    size_t count = minimiser->count, chunk = 1;
    size_t *left = qn_trace_alloc(count, sizeof(*left));
    bool *keep = qn_trace_alloc(count, sizeof(*keep));
    for (size_t i = 0; i < count; i++) {
        left[i] = i;
        keep[i] = true;
    }

    while (chunk < count)
        chunk *= 2;
    for (; chunk; chunk /= 2) {
        bool is_too_long = minimiser->max_round && count / chunk > minimiser->max_round;
        if (is_too_long && minimiser->has_given_up)
            *minimiser->has_given_up = true;
        if (is_too_long || !run_round(minimiser, keep, left, &count, chunk))
            break;
    }
    free(left);
    return keep;
}
