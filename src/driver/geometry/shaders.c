/* Describes geometry shaders, builds their readers, and compiles kernels. */
#include "driver/compiler/passes/passes.h"
#include "driver/geometry/lowering.h"
#include "nir_xfb_info.h"

static void note_slots(nir_intrinsic_instr *intr, struct qn_geometry_shader_info *info)
{
    if (intr->intrinsic == nir_intrinsic_load_per_vertex_input)
        info->input_slots |= BITFIELD64_BIT(qn_varying_slot(intr));
    else if (intr->intrinsic == nir_intrinsic_store_output)
        info->output_slots |= BITFIELD64_BIT(qn_varying_slot(intr));
}

struct qn_geometry_shader_info qn_describe_geometry_shader(const nir_shader *nir)
{
    struct qn_geometry_shader_info info = {
        .output_slots = VARYING_BIT_POS, /* so that a record is never empty */
        .max_vertices = MIN2(nir->info.gs.vertices_out, QN_MAX_GEOMETRY_VERTICES),
        .output_primitive = nir->info.gs.output_primitive,
    };
    nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
        nir_foreach_instr(instr, block) {
            if (instr->type == nir_instr_type_intrinsic)
                note_slots(nir_instr_as_intrinsic(instr), &info);
        }
    }
    return info;
}

nir_shader *qn_build_geometry_reader(const nir_shader *nir)
{
    const uint64_t slots = qn_describe_geometry_shader(nir).output_slots;
    nir_builder builder =
        nir_builder_init_simple_shader(MESA_SHADER_VERTEX, qn_nir_options(), "geometry reader");
    nir_builder *b = &builder;
    nir_def *zero = nir_imm_int(b, 0);
    nir_def *heap = nir_pack_64_2x32(
        b, nir_load_ubo(b, 2, 32, zero, zero, .align_mul = 4, .range = sizeof(uint64_t)));
    nir_def *record = nir_imul_imm(b, nir_load_vertex_id(b), qn_record_words(slots));

    u_foreach_bit64(slot, slots) {
        nir_def *place = nir_iadd_imm_nuw(b, record, qn_slot_offset_words(slots, slot));
        nir_store_output(b, qn_load_constant_words(b, heap, place, 2, QN_SLOT_WORDS), zero,
                         .src_type = nir_type_uint32, .io_semantics.location = slot,
                         .io_semantics.num_slots = 1);
    }
    b->shader->info.io_lowered = true;
    b->shader->info.num_ubos = 1;
    if (nir->xfb_info) {
        b->shader->xfb_info =
            ralloc_memdup(b->shader, nir->xfb_info, nir_xfb_info_size(nir->xfb_info->output_count));
    }
    return b->shader;
}

struct qn_primitive qn_find_primitive(nir_builder *b, struct qn_topology topology, nir_def *number)
{
    nir_def *per_instance = QN_PLANNED(b, primitives);
    struct qn_primitive primitive = {.instance = nir_udiv(b, number, per_instance)};
    primitive.id = nir_isub(b, number, nir_imul(b, primitive.instance, per_instance));
    qn_nir_find_corners(b, topology, primitive.id, qn_load_draw_arguments(b, 0).count,
                        primitive.positions);
    return primitive;
}

static void relabel_as_compute(nir_shader *nir)
{
    nir->info.stage = MESA_SHADER_COMPUTE;
    memset(&nir->info.cs, 0, sizeof(nir->info.cs));
    nir->info.workgroup_size[0] = QN_GROUP_THREADS;
    nir->info.workgroup_size[1] = nir->info.workgroup_size[2] = 1;
    nir->xfb_info = NULL;
    nir_foreach_variable_with_modes_safe(variable, nir, nir_var_shader_in | nir_var_shader_out)
        exec_node_remove(&variable->node);
}

struct qn_shader *qn_compile_geometry(const nir_shader *source, const struct qn_geometry_key *key,
                                      struct qn_compile_error *error)
{
    nir_shader *nir = nir_shader_clone(NULL, source);
    if (nir->info.stage == MESA_SHADER_VERTEX)
        qn_lower_vertex_to_kernel(nir, key);
    else
        qn_lower_geometry_to_kernel(nir, &key->variant);
    nir_metadata_preserve(nir_shader_get_entrypoint(nir), nir_metadata_none);
    relabel_as_compute(nir);

    /* What is dead must go first, or it would count among the resources to bind. */
    NIR_PASS(_, nir, nir_lower_vars_to_ssa);
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
    NIR_PASS(_, nir, nir_opt_idiv_const, 32);
    qn_nir_sweep(nir);

    const struct qn_compute_key compute = {.emulates_edges = key->emulates_edges};
    struct qn_shader *shader = qn_compile_compute(nir, &compute, error);
    ralloc_free(nir);
    return shader;
}
