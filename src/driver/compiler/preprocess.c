/* The part of compilation that no key affects. */
#include "driver/compiler/passes/passes.h"

static void lower_variables(nir_shader *nir)
{
    const nir_lower_compute_system_values_options no_base_ids = {0};

    NIR_PASS(_, nir, nir_lower_returns);
    NIR_PASS(_, nir, nir_lower_continue_constructs);
    NIR_PASS(_, nir, nir_lower_variable_initializers, nir_var_function_temp | nir_var_shader_temp);
    NIR_PASS(_, nir, qn_nir_lower_calls);
    if (nir->info.stage == MESA_SHADER_FRAGMENT)
        NIR_PASS(_, nir, qn_nir_lower_terminate);
    if (!nir->info.io_lowered)
        nir_lower_io_passes(nir, false);
    NIR_PASS(_, nir, nir_lower_global_vars_to_local);
    NIR_PASS(_, nir, nir_split_var_copies);
    NIR_PASS(_, nir, nir_lower_var_copies);
    NIR_PASS(_, nir, nir_lower_system_values);
    if (nir->info.stage == MESA_SHADER_COMPUTE)
        NIR_PASS(_, nir, nir_lower_compute_system_values, &no_base_ids);
    if (nir->info.stage != MESA_SHADER_GEOMETRY && nir->info.stage != MESA_SHADER_TESS_CTRL)
        NIR_PASS(_, nir, qn_nir_sink_outputs);
    if (nir->info.stage == MESA_SHADER_FRAGMENT && nir->info.cull_distance_array_size)
        NIR_PASS(_, nir, qn_nir_read_cull_distances);
}

static void lower_operations(nir_shader *nir)
{
    qn_nir_simplify_textures(nir);
    NIR_PASS(_, nir, nir_lower_frexp);
    qn_nir_keep_roundings(nir);
    NIR_PASS(_, nir, qn_nir_widen);
    NIR_PASS(_, nir, nir_lower_flrp, 32, false);
    NIR_PASS(_, nir, qn_nir_guard_side_effects);
}

/* These come after the first loop, which unrolls loops and makes operands constant. */
static bool lower_what_did_not_fold(nir_shader *nir)
{
    bool progress = false;

    NIR_PASS(progress, nir, qn_nir_lower_constant_tables);
    NIR_PASS(progress, nir, qn_nir_lower_private_arrays);
    NIR_PASS(progress, nir, nir_opt_idiv_const, 32);
    if (nir->options->discard_is_demote)
        NIR_PASS(progress, nir, qn_nir_leave_loops_on_discard);
    NIR_PASS(progress, nir, qn_nir_lower_trigonometry);
    return progress;
}

void qn_preprocess_shader(nir_shader *nir, struct qn_shader_summary *summary)
{
    /* Constants and uniforms take no register, and finding their place costs most. */
    const nir_move_options near_their_uses =
        nir_move_load_input | nir_move_comparisons | nir_move_copies;

    lower_variables(nir);
    lower_operations(nir);
    qn_nir_optimize(nir);
    if (lower_what_did_not_fold(nir))
        qn_nir_optimize(nir);
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
    NIR_PASS(_, nir, nir_lower_undef_to_zero);
    NIR_PASS(_, nir, nir_opt_shrink_vectors, false);
    NIR_PASS(_, nir, nir_opt_sink, near_their_uses);
    NIR_PASS(_, nir, nir_opt_move, near_their_uses | nir_move_load_ubo);
    *summary = qn_summarise_shader(nir);
}
