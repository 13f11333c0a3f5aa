/* Records a geometry shader, and the lists of its streams. An item is one invocation. */
#include "driver/geometry/lowering.h"
#include "driver/geometry/steps.h"

#include "emitted.spv.h"

static uint64_t most_items(const struct qn_step *step)
{
    return qn_bounded_product(step->most_primitives, step->values.step.invocations);
}

static struct qn_topology output_topology(const struct qn_step *step,
                                          const struct qn_stage_info *info)
{
    return (struct qn_topology){.primitive = info->output_primitive,
                                .first_vertex_provokes = step->topology.first_vertex_provokes};
}

void qn_record_geometry_shader(struct qn_step *step, const struct qn_geometry_shader *shader)
{
    const struct qn_stage_info *info = shader->info;
    struct qn_geometry_encoder *encoder = step->encoder;
    struct qn_step_values *values = &step->values.step;
    values->invocations = info->invocations;
    values->max_vertices = info->max_vertices;
    values->output_shape = qn_topology_shape(output_topology(step, info));

    const uint64_t items = most_items(step);
    const uint64_t records =
        qn_bounded_product(align64(items, QN_GROUP_THREADS), info->max_vertices);
    values->emitted = qn_take_words(&encoder->kept, records * qn_record_words(info->output_slots));
    values->ends = qn_take_words(&encoder->scratch, records);
    values->end_counts = qn_take_words(&encoder->scratch, items);
    qn_step_take_sums(step, &encoder->scratch, items);

    qn_record_feeding(step, info->input_slots);
    qn_step_run_shader(step, shader, (struct qn_geometry_variant){.role = QN_ROLE_OWN},
                       QN_PLAN_ADDRESS(step, items));
}

struct qn_geometry_list qn_record_stream(struct qn_step *step,
                                         const struct qn_geometry_shader *shader,
                                         const struct qn_geometry_shader *reader, unsigned stream)
{
    static const struct qn_own_kernel count = QN_FUNCTION(emitted, "count_emitted");
    static const struct qn_own_kernel sum = QN_FUNCTION(emitted, "sum_emitted");
    static const struct qn_own_kernel write = QN_FUNCTION(emitted, "list_emitted");
    struct qn_step_values *values = &step->values.step;
    const struct qn_primitive_shape *shape = &values->output_shape;
    const uint64_t indices = qn_bounded_product(
        most_items(step), qn_count_primitives(shape, shader->info->max_vertices) * shape->corners);

    values->stream = stream;
    values->indices = qn_take_words(&step->encoder->kept, indices);
    struct qn_geometry_list list =
        qn_step_result(step, qn_topology_list(output_topology(step, shader->info)), indices);
    list.shader = *reader;
    list.source = (struct qn_vertex_source){.records = values->emitted};

    qn_step_run_kernel(step, &count, QN_PLAN_ADDRESS(step, items));
    qn_step_run_kernel(step, &sum, 0);
    qn_step_run_kernel(step, &write, QN_PLAN_ADDRESS(step, items));
    return list;
}
