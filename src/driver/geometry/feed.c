/* Runs a vertex shader as a kernel, for a step that reads its outputs. */
#include "driver/geometry/lowering.h"
#include "driver/geometry/steps.h"

#include "feed.spv.h"

/* With fewer indices, finding the equal ones costs more than shading them all. */
#define LEAST_SHARED_POSITIONS 96
#define MOST_OWNER_BITS 20

static void find_distinct_indices(struct qn_step *step)
{
    static const struct qn_own_kernel kernels[] = {QN_FUNCTION(feed, "claim_indices"),
                                                   QN_FUNCTION(feed, "number_owners"),
                                                   QN_FUNCTION(feed, "share_records")};
    for (unsigned i = 0; i < ARRAY_SIZE(kernels); i++)
        qn_step_run_kernel(step, &kernels[i], QN_PLAN_ADDRESS(step, positions));
}

void qn_record_feeding(struct qn_step *step, uint64_t slots)
{
    static const struct qn_own_kernel plan = QN_FUNCTION(feed, "plan_feeding");
    struct qn_step_values *values = &step->values.step;
    struct qn_room *scratch = &step->encoder->scratch;
    const uint64_t positions = step->input.most_positions;
    const uint64_t vertices = qn_bounded_product(positions, step->input.most_instances);

    values->fed = qn_take_words(scratch, vertices * qn_record_words(slots));
    qn_step_run_kernel(step, &plan, 0);
    if (step->input.index_size_B && positions >= LEAST_SHARED_POSITIONS) {
        const unsigned bits = MIN2(util_logbase2_ceil64(positions), MOST_OWNER_BITS);
        values->owner_shift = 32 - bits;
        values->owners = qn_take_words(scratch, BITFIELD_BIT(bits));
        values->numbers = qn_take_words(scratch, positions);
        values->distinct = qn_take_words(scratch, positions);
        find_distinct_indices(step);
    }
    /* It runs even if no output is wanted, since it may write memory. */
    qn_step_run_shader(step, &step->input.shader,
                       (struct qn_geometry_variant){.role = QN_ROLE_FEED, .fed_slots = slots},
                       QN_PLAN_ADDRESS(step, vertices));
}
