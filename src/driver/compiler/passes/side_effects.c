/* Keeps a fragment shader from writing memory in helper lanes, in discarded lanes, and in lanes
 * that failed early tests. On silicon, killed lanes went on storing. */
#include "driver/compiler/passes/passes.h"

static bool guard_write(nir_builder *b, nir_intrinsic_instr *write, UNUSED void *data)
{
    if (!nir_intrinsic_writes_external_memory(write))
        return false;
    b->shader->info.writes_memory = true;
    if (b->shader->info.stage != MESA_SHADER_FRAGMENT)
        return false;

    bool returns = nir_intrinsic_infos[write->intrinsic].has_dest;

    b->cursor = nir_before_instr(&write->instr);

    nir_def *zero =
        returns ? nir_imm_zero(b, write->def.num_components, write->def.bit_size) : NULL;
    nir_if *live = nir_push_if(b, nir_inot(b, nir_is_helper_invocation(b, 1)));
    nir_intrinsic_instr *guarded =
        nir_instr_as_intrinsic(nir_instr_clone(b->shader, &write->instr));

    nir_builder_instr_insert(b, &guarded->instr);
    nir_pop_if(b, live);
    if (returns)
        nir_def_rewrite_uses(&write->def, nir_if_phi(b, &guarded->def, zero));
    nir_instr_remove(&write->instr);
    return true;
}

bool qn_nir_guard_side_effects(nir_shader *nir)
{
    return nir_shader_intrinsics_pass(nir, guard_write, nir_metadata_none, NULL);
}

/* The GPU counts only the samples that pass, and has no 64-bit atomics. */
void qn_nir_count_invocations(nir_shader *nir, struct qn_lowering *state)
{
    nir_builder builder = nir_builder_at(nir_before_impl(nir_shader_get_entrypoint(nir))),
                *b = &builder;
    nir_def *address = nir_pack_64_2x32(
        b, QN_STAGE_VALUE(b, state, struct qn_fragment_values, invocations_address));
    nir_def *one = nir_imm_int(b, 1);

    nir_push_if(b, nir_inot(b, nir_is_helper_invocation(b, 1)));

    nir_def *old = nir_global_atomic_quince(b, 32, address, nir_imm_int(b, 0), one,
                                            .atomic_op = nir_atomic_op_iadd);

    nir_push_if(b, nir_ieq_imm(b, old, UINT32_MAX));
    nir_global_atomic_quince(b, 32, address, one, one, .atomic_op = nir_atomic_op_iadd);
    nir_pop_if(b, NULL);
    nir_pop_if(b, NULL);
    nir->info.writes_memory = true;
    nir_metadata_preserve(b->impl, nir_metadata_none);
}
