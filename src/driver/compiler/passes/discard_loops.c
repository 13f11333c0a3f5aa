/* Takes discarded lanes out of loops, where a discard is a demote. Such a lane goes on running, and
 * the shader may count on the discard to end a loop. Mesa does this only from GLSL ES 3.00 on. */
#include "driver/compiler/passes/passes.h"
#include "util/u_dynarray.h"

static bool record_discard(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
    nir_variable **discarded = data;
    bool always = intr->intrinsic == nir_intrinsic_demote;

    if (!always && intr->intrinsic != nir_intrinsic_demote_if)
        return false;
    if (!*discarded) {
        *discarded = nir_local_variable_create(b->impl, glsl_bool_type(), NULL);
        b->cursor = nir_before_impl(b->impl);
        nir_store_var(b, *discarded, nir_imm_false(b), 1);
    }
    b->cursor = nir_after_instr(&intr->instr);

    nir_def *now = always ? nir_imm_true(b) : intr->src[0].ssa;

    nir_store_var(b, *discarded, nir_ior(b, nir_load_var(b, *discarded), now), 1);
    return true;
}

/* The values that leave the loop go through registers, so that the new exit needs no phis. */
static void add_exit(nir_builder *b, nir_loop *loop, nir_variable *discarded)
{
    nir_convert_loop_to_lcssa(loop);
    nir_lower_phis_to_regs_block(nir_cf_node_as_block(nir_cf_node_next(&loop->cf_node)));
    b->cursor = nir_after_phis(nir_loop_first_block(loop));
    nir_break_if(b, nir_load_var(b, discarded));
    nir_metadata_preserve(b->impl, nir_metadata_none);
}

bool qn_nir_leave_loops_on_discard(nir_shader *nir)
{
    nir_builder b = nir_builder_create(nir_shader_get_entrypoint(nir));
    nir_variable *discarded = NULL;
    struct util_dynarray loops;

    util_dynarray_init(&loops, NULL);
    nir_foreach_block(block, b.impl) {
        nir_loop *loop = nir_block_get_following_loop(block);

        if (loop)
            util_dynarray_append(&loops, nir_loop *, loop);
    }
    if (loops.size &&
        nir_shader_intrinsics_pass(nir, record_discard, nir_metadata_control_flow, &discarded)) {
        util_dynarray_foreach(&loops, nir_loop *, loop)
            add_exit(&b, *loop, discarded);
        nir_lower_reg_intrinsics_to_ssa(nir);
    }
    util_dynarray_fini(&loops);
    return discarded;
}
