/* Makes a compute shader of a task or mesh shader. */
#include "driver/geometry/lowering.h"
#include "driver/geometry/mesh.h"

struct lowering {
    const nir_shader *library;
    nir_def *run; /* the number of the workgroup's own */
};

static nir_def *payload_address(nir_builder *b, const struct lowering *state)
{
    return nir_pack_64_2x32(b,
                            b->shader->info.stage == MESA_SHADER_TASK
                                ? QN_CALL(b, state->library, "own_payload", 2, qn_own_workgroup(b))
                                : QN_CALL(b, state->library, "run_payload", 2, state->run));
}

static nir_def *workgroup_id(nir_builder *b, const struct lowering *state)
{
    return QN_CALL(b, state->library, "place_in_run", 3, state->run, qn_own_workgroup(b));
}

static nir_def *load_value(nir_builder *b, const struct lowering *state,
                           const nir_intrinsic_instr *load)
{
    const uint16_t *size = b->shader->info.workgroup_size;

    switch (load->intrinsic) {
    case nir_intrinsic_load_workgroup_id:
        return workgroup_id(b, state);
    case nir_intrinsic_load_global_invocation_id:
        return nir_iadd(
            b, nir_imul(b, workgroup_id(b, state), nir_imm_ivec3(b, size[0], size[1], size[2])),
            nir_load_local_invocation_id(b));
    case nir_intrinsic_load_num_workgroups:
        return QN_CALL(b, state->library, "run_size", 3, state->run);
    case nir_intrinsic_load_draw_id:
        return QN_CALL(b, state->library, "run_draw_id", 1, state->run);
    default:
        return NULL;
    }
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    const nir_variable_mode moved = nir_var_shader_out | nir_var_mem_task_payload;
    const struct lowering *state = data;

    b->cursor = nir_before_instr(&intr->instr);
    if (intr->intrinsic == nir_intrinsic_barrier && (nir_intrinsic_memory_modes(intr) & moved)) {
        nir_intrinsic_set_memory_modes(intr, (nir_intrinsic_memory_modes(intr) & ~moved) |
                                                 nir_var_mem_global);
        return true;
    }
    if (intr->intrinsic == nir_intrinsic_launch_mesh_workgroups ||
        intr->intrinsic == nir_intrinsic_launch_mesh_workgroups_with_payload_deref) {
        nir_push_if(b, nir_ieq_imm(b, nir_load_local_invocation_index(b), 0));
        QN_CALL(b, state->library, "launch_meshes", 0, state->run, qn_own_workgroup(b),
                intr->src[0].ssa);
        nir_pop_if(b, NULL);
        nir_instr_remove(&intr->instr);
        return true;
    }

    nir_def *value = load_value(b, state, intr);
    if (value)
        nir_def_replace(&intr->def, nir_u2uN(b, value, intr->def.bit_size));
    return value;
}

static bool restore_name(UNUSED nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    if (intr->intrinsic != nir_intrinsic_load_base_workgroup_id)
        return false;
    intr->intrinsic = nir_intrinsic_load_workgroup_id;
    return true;
}

/* A shader has one payload at most, and its address is found once. */
static nir_def *known_address(UNUSED nir_builder *b, UNUSED const nir_variable *variable,
                              void *address)
{
    return address;
}

void qn_lower_mesh_stage(nir_shader *nir, struct qn_mesh_info *info)
{
    nir_shader *library = qn_open_mesh_library();
    nir_builder b = nir_builder_at(nir_before_impl(nir_shader_get_entrypoint(nir)));
    struct lowering state = {library, QN_CALL(&b, library, "find_run", 1, qn_own_workgroup(&b))};
    nir_def *payload = payload_address(&b, &state);

    memset(info, 0, sizeof(*info));
    if (nir->info.stage == MESA_SHADER_MESH)
        qn_lower_mesh_outputs(nir, info);
    nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_none, &state);
    nir_shader_intrinsics_pass(nir, restore_name, nir_metadata_control_flow, NULL);
    nir_index_ssa_defs(b.impl);
    qn_nir_move_variables_to_memory(nir, nir_var_mem_task_payload, known_address, payload);
    info->payload_B = align(nir->info.task_payload_size, QN_SLOT_WORDS * sizeof(uint32_t));

    qn_nir_return_for_halt(nir);
    memset(&nir->info.mesh, 0, sizeof(nir->info.mesh));
    nir->info.clip_distance_array_size = nir->info.cull_distance_array_size = 0;
    qn_relabel_shader(nir, MESA_SHADER_COMPUTE);
    qn_resolve_calls(nir);
    ralloc_free(library);
}
