/* Conditional rendering. The GPU cannot skip a command, but it does skip an indirect one whose
 * count is 0. So until the CPU knows the result, draws and dispatches become indirect, and a kernel
 * decides on their arguments. Clears are then drawn. */
#include "driver/gallium/context.h"

/* A mode that need not wait ends no pass: until the result is there, everything is drawn. */
static void set_render_condition(struct pipe_context *pipe, struct pipe_query *query, bool inverted,
                                 enum pipe_render_cond_flag mode)
{
    struct qn_context *context = qn_context(pipe);
    const bool waits = mode == PIPE_RENDER_COND_WAIT || mode == PIPE_RENDER_COND_BY_REGION_WAIT;
    qn_bo_unref(qn_suspend_condition(context).result);
    if (!query)
        return;

    const bool is_ready = qn_query_is_ready(context, query);
    struct qn_bo *truth = waits && !is_ready ? qn_query_truth(context, query) : NULL;
    union pipe_query_result result = {.u64 = 0};
    if (truth)
        context->condition = (struct qn_condition){false, qn_bo_ref(truth), inverted};
    else if ((is_ready || waits) && pipe->get_query_result(pipe, query, true, &result))
        context->condition.has_failed = (result.u64 != 0) == inverted;
}

uint64_t qn_apply_condition(struct qn_batch *batch, uint64_t address, unsigned words)
{
    const struct qn_condition *condition = &batch->context->condition;
    if (!condition->result)
        return address;

    const struct qn_indirect_records record = {
        .address = address,
        .condition_address = condition->result->address,
        .count = 1,
        .words = words,
        .is_inverted = condition->is_inverted,
    };
    qn_batch_read(batch, condition->result);
    return qn_job_filter_to_scratch(batch->job, &record);
}

void qn_context_init_conditions(struct pipe_context *pipe)
{
    pipe->render_condition = set_render_condition;
}
