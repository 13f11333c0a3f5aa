/* Runs a geometry shader. An item is an input primitive of one instance. The shader runs twice,
 * first only to count, so that its output takes just the room that it needs, and keeps its order.
 */
#include "driver/geometry/plan.h"

static void plan_amplification(nir_builder *b, uint64_t variant)
{
    const struct qn_draw_arguments draw = qn_load_draw_arguments(b, 0);
    nir_def *primitives =
        qn_nir_count_primitives(b, qn_kernel_variant(variant).topology, draw.count);
    nir_def *vertices = nir_bcsel(b, nir_ieq_imm(b, primitives, 0), primitives,
                                  nir_imul(b, draw.count, draw.instances));

    qn_push_if_first_lane(b);
    qn_plan_items(b, nir_imul(b, primitives, draw.instances),
                  nir_imul(b, vertices, QN_VALUE(b, input_words)));
    QN_PLAN(b, vertices.threads, vertices);
    QN_PLAN(b, primitives, primitives);
    QN_PLAN(b, result.instances, nir_imm_int(b, 1));
    nir_pop_if(b, NULL);
}

static void run(struct qn_step *step, struct qn_geometry_variant variant, uint64_t grid_address)
{
    step->encoder->run_shader(step->encoder->driver, &variant, &step->values, grid_address);
}

void qn_record_feeding(struct qn_step *step, uint64_t slots, bool of_last_shader)
{
    static const struct qn_builtin plan = QN_GEOMETRY_KERNEL(plan_amplification);
    const struct qn_geometry_variant feed = {
        .role = QN_ROLE_FEED,
        .fed_slots = slots,
        .index_size_B = step->variant.index_size_B,
        .of_last_shader = of_last_shader,
    };

    step->values.input_words = qn_record_words(slots);
    qn_step_run_kernel(step, &plan, 0);
    if (slots)
        run(step, feed, QN_PLAN_ADDRESS(step, vertices));
}

void qn_record_amplification(struct qn_step *step, const struct qn_geometry_shader_info *shader)
{
    const struct qn_topology topology = step->variant.topology;
    step->values.output_words = qn_record_words(shader->output_slots);
    step->values.output_corners = mesa_vertices_per_prim(shader->output_primitive);

    qn_record_feeding(step, shader->input_slots, false);
    run(step, (struct qn_geometry_variant){.role = QN_ROLE_COUNT, .topology = topology},
        QN_PLAN_ADDRESS(step, items));
    qn_step_run_plain_kernel(step, &qn_sum_kernel, 0);
    run(step, (struct qn_geometry_variant){.role = QN_ROLE_EMIT, .topology = topology},
        QN_PLAN_ADDRESS(step, items));
}
