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

/* Whether the back end takes it as it is. Of the operations on 64 bits, only addresses count. */
static bool is_plain_alu(const nir_alu_instr *alu)
{
    static const bool is_plain[nir_num_opcodes] = {
        [nir_op_fadd] = true,
        [nir_op_fsub] = true,
        [nir_op_fmul] = true,
        [nir_op_ffma] = true,
        [nir_op_fneg] = true,
        [nir_op_fabs] = true,
        [nir_op_fsat] = true,
        [nir_op_fmin] = true,
        [nir_op_fmax] = true,
        [nir_op_ffloor] = true,
        [nir_op_fceil] = true,
        [nir_op_ftrunc] = true,
        [nir_op_fround_even] = true,
        [nir_op_frcp] = true,
        [nir_op_frsq] = true,
        [nir_op_fsqrt] = true,
        [nir_op_fexp2] = true,
        [nir_op_flog2] = true,
        [nir_op_fsin_quince] = true,
        [nir_op_flt] = true,
        [nir_op_fge] = true,
        [nir_op_feq] = true,
        [nir_op_fneu] = true,
        [nir_op_iadd] = true,
        [nir_op_uadd_sat] = true,
        [nir_op_usub_sat] = true,
        [nir_op_iabs] = true,
        [nir_op_umul_high] = true,
        [nir_op_extract_u8] = true,
        [nir_op_extract_u16] = true,
        [nir_op_pack_half_2x16_split] = true,
        [nir_op_unpack_half_2x16_split_x] = true,
        [nir_op_unpack_half_2x16_split_y] = true,
        [nir_op_isub] = true,
        [nir_op_ineg] = true,
        [nir_op_imul] = true,
        [nir_op_iand] = true,
        [nir_op_ior] = true,
        [nir_op_ixor] = true,
        [nir_op_inot] = true,
        [nir_op_ishl] = true,
        [nir_op_ishr] = true,
        [nir_op_ushr] = true,
        [nir_op_imin] = true,
        [nir_op_imax] = true,
        [nir_op_umin] = true,
        [nir_op_umax] = true,
        [nir_op_bcsel] = true,
        [nir_op_ieq] = true,
        [nir_op_ine] = true,
        [nir_op_ilt] = true,
        [nir_op_ige] = true,
        [nir_op_ult] = true,
        [nir_op_uge] = true,
        [nir_op_i2f32] = true,
        [nir_op_u2f32] = true,
        [nir_op_f2i32] = true,
        [nir_op_f2u32] = true,
        [nir_op_b2f32] = true,
        [nir_op_b2i32] = true,
        [nir_op_pack_unorm_4x8] = true,
        [nir_op_unpack_unorm_4x8] = true,
        [nir_op_pack_64_2x32] = true,
        [nir_op_pack_64_2x32_split] = true,
    };
    const bool is_wide = alu->def.bit_size == 64 || nir_src_bit_size(alu->src[0].src) == 64;

    return (is_plain[alu->op] || nir_op_is_vec_or_mov(alu->op)) &&
           (!is_wide || alu->op == nir_op_iadd || alu->op == nir_op_pack_64_2x32 ||
            alu->op == nir_op_pack_64_2x32_split);
}

/* Then no rule and no pass has anything to lower, and the shader can do without another look. */
static bool has_plain_arithmetic(nir_shader *nir)
{
    nir_foreach_function_impl(impl, nir) {
        nir_foreach_block(block, impl) {
            nir_foreach_instr(instr, block) {
                if (instr->type == nir_instr_type_alu && !is_plain_alu(nir_instr_as_alu(instr)))
                    return false;
            }
        }
    }
    return true;
}

static bool has_control_flow(nir_shader *nir)
{
    nir_foreach_function_impl(impl, nir) {
        if (!exec_list_is_singular(&impl->body))
            return true;
    }
    return false;
}

static bool has_variables(nir_shader *nir)
{
    NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_function_temp, NULL);
    nir_foreach_function_impl(impl, nir) {
        if (!exec_list_is_empty(&impl->locals))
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
        /* An index that has only now become a constant may free its array. */
        progress |= tidy_values(nir) && has_variables(nir);
        /* A later loop finishes the algebra. Here, only a new constant could change anything. */
        if (apply_algebra(nir)) {
            NIR_PASS(progress, nir, nir_copy_prop);
            NIR_PASS(progress, nir, nir_opt_constant_folding);
            NIR_PASS(_, nir, nir_opt_dce);
        }
        progress |= simplify_control_flow(nir);
        if (has_control_flow(nir)) {
            /* SPIR-V puts the body of a loop in the `if` of its test, with a `continue`. */
            NIR_PASS(progress, nir, nir_opt_loop);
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

    if (has_plain_arithmetic(nir))
        return false;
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
        /* What one rule makes, another may have to lower. */
        tidy_values(nir);
        while (apply_algebra(nir) && (tidy_values(nir) || !has_plain_arithmetic(nir)))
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
