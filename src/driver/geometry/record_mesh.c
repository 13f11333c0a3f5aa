/* Records a mesh shader, and the list of its primitives. An item is one workgroup. */
#include "driver/geometry/lowering.h"
#include "driver/geometry/steps.h"

#include "mesh.spv.h"

static const struct qn_own_kernel plan = QN_FUNCTION(mesh, "plan_meshes");

nir_shader *qn_open_mesh_library(void)
{
    return qn_library_to_nir(&plan);
}

static void describe_records(struct qn_mesh_values *values, const struct qn_mesh_info *info)
{
    const uint64_t slots = info->primitive_slots;

    values->max_primitives = info->max_primitives;
    values->corners = info->corners;
    values->primitive_words = qn_record_words(slots);
    values->indices_word = qn_slot_offset_words(slots, VARYING_SLOT_PRIMITIVE_INDICES);
    values->cull_word = slots & BITFIELD64_BIT(VARYING_SLOT_CULL_PRIMITIVE)
                            ? qn_slot_offset_words(slots, VARYING_SLOT_CULL_PRIMITIVE)
                            : QN_MESH_CULLS_NONE;
    values->names_corners = qn_mesh_shades_primitives(info);
}

struct qn_geometry_list qn_record_meshes(struct qn_geometry_encoder *encoder,
                                         const struct qn_geometry_request *request)
{
    static const struct qn_own_kernel count = QN_FUNCTION(mesh, "count_primitives_of_meshes");
    static const struct qn_own_kernel sum = QN_FUNCTION(mesh, "sum_meshes");
    static const struct qn_own_kernel write = QN_FUNCTION(mesh, "list_meshes");
    static const enum mesa_prim lists[] = {MESA_PRIM_POINTS, MESA_PRIM_LINES, MESA_PRIM_TRIANGLES};
    const struct qn_mesh_info *info = request->mesh.info;
    const uint64_t items = request->piece.positions, primitives = items * info->max_primitives;
    struct qn_step step = {.encoder = encoder, .input.shader = request->reader};
    struct qn_step_values *values = &step.values.step;

    values->plan = qn_take_words(&encoder->scratch, sizeof(struct qn_plan) / sizeof(uint32_t));
    values->first = request->piece.first_position;
    values->count = request->piece.positions;
    values->max_vertices = info->max_vertices;
    values->counters.items = request->counters[QN_COUNT_MESH_PRIMITIVES];
    values->mesh.runs = request->mesh.runs_address;
    values->mesh.run_count = request->mesh.run_count;
    describe_records(&values->mesh, info);
    values->emitted = step.values.source.records = qn_take_words(
        &encoder->kept, items * info->max_vertices * qn_record_words(info->vertex_slots));
    values->mesh.primitives = step.values.source.primitives =
        qn_take_words(&encoder->kept, primitives * values->mesh.primitive_words);
    values->end_counts = qn_take_words(&encoder->scratch, items);
    values->indices = qn_take_words(&encoder->kept, primitives * info->corners);
    qn_step_take_sums(&step, &encoder->scratch, items);

    const struct qn_geometry_list list =
        qn_step_result(&step, lists[info->corners - 1], primitives * info->corners);
    qn_step_run_kernel(&step, &plan, 0);
    qn_step_run_shader(&step, &request->mesh.shader, (struct qn_geometry_variant){0}, 0);
    qn_step_run_kernel(&step, &count, QN_PLAN_ADDRESS(&step, items));
    qn_step_run_kernel(&step, &sum, 0);
    qn_step_run_kernel(&step, &write, QN_PLAN_ADDRESS(&step, items));
    return list;
}
