/* Records primitive assembly: see kernels/assemble.comp. */
#include "driver/geometry/steps.h"

#include "assemble.spv.h"

static void run_kernels(const struct qn_step *step)
{
    static const struct {
        struct qn_own_kernel kernel;
        bool has_items, is_for_restart;
    } kernels[] = {
        {QN_FUNCTION(assemble, "plan_assembly"), false, false},
        {QN_FUNCTION(assemble, "find_restarts"), true, true},
        {QN_FUNCTION(assemble, "carry_restarts"), false, true},
        {QN_FUNCTION(assemble, "count_assembled"), true, false},
        {QN_FUNCTION(assemble, "sum_assembled"), false, false},
        {QN_FUNCTION(assemble, "list_assembled"), true, false},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(kernels); i++) {
        if (step->values.step.from.restarts || !kernels[i].is_for_restart)
            qn_step_run_kernel(step, &kernels[i].kernel,
                               kernels[i].has_items ? QN_PLAN_ADDRESS(step, items) : 0);
    }
}

void qn_record_assembly(struct qn_geometry_encoder *encoder,
                        const struct qn_geometry_request *request, struct qn_geometry_list *list)
{
    const struct qn_geometry_piece *piece = &request->piece;
    struct qn_step step;
    struct qn_step_values *values = &step.values.step;
    qn_step_begin(&step, encoder, request, list, request->geometry.info);

    /* A partial piece may end primitives that an earlier one began. */
    const struct qn_primitive_shape *shape = &values->from.shape;
    const uint64_t primitives = qn_count_primitives(
        shape, (uint64_t)piece->positions + (piece->is_partial ? shape->least - 1 : 0));
    const uint64_t indices = primitives * shape->corners;

    values->first = piece->first_position;
    values->count = piece->positions;
    values->indices = qn_take_words(&encoder->kept, indices);
    values->marks = request->marks_strips ? qn_take_words(&encoder->scratch, primitives) : 0;
    if (!piece->first_tessellated) {
        values->counters.vertices[0] = request->counters[QN_COUNT_VERTICES];
        values->counters.vertices[1] = request->counters[QN_COUNT_VERTEX_INVOCATIONS];
    }
    qn_step_take_sums(&step, &encoder->scratch, piece->positions);

    *list = qn_step_result(&step, qn_topology_list(step.topology), indices);
    list->most_instances = piece->instances;
    list->marks_address = values->marks;
    run_kernels(&step);
}
