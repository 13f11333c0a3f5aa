/* The lists of assumptions and of experiments. */
#include "tools/check/rig.h"

static const struct qn_assumption assumptions[] = {
#include "hw/assumptions.inc"
};

/* Each is a file in experiments/. Those that try the firmware come last, as the likeliest to take
 * the GPU down. */
#define GROUPS(X)                                                                                  \
    X(arithmetic) X(control) X(sampling) X(draws) X(raster) X(fragments) X(depth) X(system)

#define DECLARE(name) extern const struct qn_experiment qn_##name##_experiments[];
#define LIST(name) qn_##name##_experiments,
GROUPS(DECLARE)
static const struct qn_experiment *const groups[] = {GROUPS(LIST)};

const struct qn_assumption *qn_assumption_at(size_t index)
{
    return index < QN_ARRAY_SIZE(assumptions) ? &assumptions[index] : NULL;
}

const struct qn_experiment *qn_experiment_at(size_t index)
{
    for (size_t i = 0; i < QN_ARRAY_SIZE(groups); i++) {
        for (const struct qn_experiment *experiment = groups[i]; experiment->name; experiment++) {
            if (index-- == 0)
                return experiment;
        }
    }
    return NULL;
}
