/* Ends a terminated lane. The hardware cannot stop one lane, and the epilog needs them all for its
 * kill, so the lane is demoted and skips what is left of the main part:
 *
 *     terminate_if(c);  rest        becomes        if (c) demote; else rest
 *
 * It then loads nothing, counts in no subgroup operation, and enters no loop.
 */
#include "driver/compiler/passes/passes.h"

static bool return_instead(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    if (intr->intrinsic != nir_intrinsic_terminate && intr->intrinsic != nir_intrinsic_terminate_if)
        return false;

    b->cursor = nir_before_instr(&intr->instr);
    nir_push_if(b, intr->intrinsic == nir_intrinsic_terminate ? nir_imm_true(b) : intr->src[0].ssa);
    nir_demote(b);
    nir_jump(b, nir_jump_return);
    nir_pop_if(b, NULL);
    nir_instr_remove(&intr->instr);
    return true;
}

/* Functions that terminate have been inlined, so each return leaves the entry point. */
bool qn_nir_lower_terminate(nir_shader *nir)
{
    if (!nir_shader_intrinsics_pass(nir, return_instead, nir_metadata_none, NULL))
        return false;
    nir_lower_returns(nir);
    return true;
}
