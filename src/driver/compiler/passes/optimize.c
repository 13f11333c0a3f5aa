/* The optimisation loops. A draw may wait for what is compiled for a key, so that loop is short. */
#include "driver/compiler/passes/passes.h"

/* The most instructions of an `if` that are run in all lanes to spare the branch. */
#define SELECT_LIMIT 8

void qn_nir_sweep(nir_shader *nir)
{
    NIR_PASS(_, nir, nir_copy_prop);
    NIR_PASS(_, nir, nir_opt_dce);
}

/* Returns whether the algebraic rules have anything new to look at. */
static bool tidy_values(nir_shader *nir)
{
    bool progress = false;

    NIR_PASS(progress, nir, nir_lower_alu_to_scalar, NULL, NULL);
    NIR_PASS(progress, nir, nir_copy_prop);
    NIR_PASS(progress, nir, nir_opt_constant_folding);
    NIR_PASS(_, nir, nir_opt_dce);
    NIR_PASS(progress, nir, nir_opt_cse);
    return progress;
}

static bool apply_algebra(nir_shader *nir)
{
    bool progress = false;

    NIR_PASS(progress, nir, nir_opt_algebraic);
    return progress;
}

static bool has_control_flow(nir_shader *nir)
{
    nir_foreach_function_impl(impl, nir)
    {
        if (!exec_list_is_singular(&impl->body))
            return true;
    }
    return false;
}

static bool simplify_control_flow(nir_shader *nir)
{
    bool progress = false;

    if (!has_control_flow(nir))
        return false;
    NIR_PASS(progress, nir, nir_lower_phis_to_scalar, true);
    NIR_PASS(progress, nir, nir_opt_remove_phis);
    NIR_PASS(progress, nir, nir_opt_dead_cf);
    NIR_PASS(progress, nir, nir_opt_peephole_select, SELECT_LIMIT, true, true);
    return progress;
}

void qn_nir_optimize(nir_shader *nir)
{
    bool progress;

    do {
        progress = false;
        NIR_PASS(progress, nir, nir_lower_vars_to_ssa);
        tidy_values(nir);
        /* A later loop finishes the algebra. Here, only a new constant could change anything. */
        if (apply_algebra(nir)) {
            NIR_PASS(progress, nir, nir_copy_prop);
            NIR_PASS(progress, nir, nir_opt_constant_folding);
            NIR_PASS(_, nir, nir_opt_dce);
        }
        progress |= simplify_control_flow(nir);
        if (has_control_flow(nir)) {
            NIR_PASS(progress, nir, nir_opt_if, nir_opt_if_optimize_phi_true_false);
            NIR_PASS(progress, nir, nir_opt_loop_unroll);
        }
    } while (progress);
}

/* These leave arithmetic of any width. Addresses must still have 64 bits. */
static void lower_intrinsics(nir_shader *nir)
{
    NIR_PASS(_, nir, qn_nir_lower_subgroups);
    NIR_PASS(_, nir, qn_nir_lower_global_memory);
    NIR_PASS(_, nir, qn_nir_lower_private_memory);
    NIR_PASS(_, nir, qn_nir_split_shared_accesses);
}

static bool lower_arithmetic(nir_shader *nir)
{
    const nir_lower_idiv_options division = {0};
    bool progress = false;

    NIR_PASS(progress, nir, nir_lower_int64);
    NIR_PASS(progress, nir, nir_lower_idiv, &division);
    NIR_PASS(progress, nir, qn_nir_lower_division);
    return progress;
}

/* A part that only passes values on has nothing to simplify. */
static bool computes(nir_shader *nir)
{
    if (!exec_list_is_singular(&nir->functions) || has_control_flow(nir) || nir->info.shared_size)
        return true;
    nir_foreach_instr(instr, nir_start_block(nir_shader_get_entrypoint(nir))) {
        if (instr->type == nir_instr_type_alu || instr->type == nir_instr_type_tex)
            return true;
    }
    return false;
}

void qn_nir_optimize_lowered(nir_shader *nir)
{
    bool progress;

    lower_intrinsics(nir);
    if (!computes(nir)) {
        qn_nir_sweep(nir);
        return;
    }
    NIR_PASS(_, nir, qn_nir_widen);
    lower_arithmetic(nir);
    do {
        /* The rules follow up their own results, so only tidying can give them more to do. */
        tidy_values(nir);
        while (apply_algebra(nir) && tidy_values(nir))
            continue;
    } while (simplify_control_flow(nir) || lower_arithmetic(nir));

    do {
        progress = false;
        NIR_PASS(progress, nir, nir_opt_algebraic_late);
        if (progress) {
            NIR_PASS(_, nir, nir_opt_constant_folding);
            qn_nir_sweep(nir);
            NIR_PASS(_, nir, nir_opt_cse);
        }
    } while (progress);

    /* The algebraic rules narrow some operations again. */
    NIR_PASS(progress, nir, qn_nir_widen);
    if (progress) {
        NIR_PASS(_, nir, nir_opt_constant_folding);
        qn_nir_sweep(nir);
    }
    if (nir->info.shared_size)
        qn_nir_lower_shared_memory(nir);
}
