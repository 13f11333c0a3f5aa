/* Reduces the subgroup operations of Vulkan and OpenCL to those that have run on silicon: ballots,
 * shuffles, reductions of a whole SIMD group or of its quads, and scans of sums and FP32 products.
 *
 * The hardware's reductions and scans skip inactive lanes. The others are NIR's ladders of
 * shuffles, which follow a ballot of the active lanes wherever some are missing.
 */
#include "base/debug.h"
#include "driver/compiler/passes/passes.h"
#include "isa/isa.h"

#define QUAD_LANES 4

static const nir_lower_subgroups_options common = {
    .subgroup_size = QN_SIMD_WIDTH,
    .ballot_bit_size = QN_SIMD_WIDTH,
    .ballot_components = 1,
    .lower_to_scalar = true,
    .lower_vote_eq = true,
    .lower_vote_bool_eq = true,
    .lower_first_invocation_to_ballot = true,
    .lower_read_first_invocation = true,
    .lower_subgroup_masks = true,
    .lower_quad_vote = true,
    .lower_elect = true,
    .lower_rotate_to_shuffle = true,
    .lower_inverse_ballot = true,
    .lower_boolean_reduce = true,
};

static const nir_intrinsic_instr *as_reduction(const nir_instr *instr)
{
    return instr->type == nir_instr_type_intrinsic &&
                   nir_intrinsic_has_reduction_op(nir_instr_as_intrinsic(instr))
               ? nir_instr_as_intrinsic(instr)
               : NULL;
}

/* Aurora had to widen the 16-bit reductions to pass the conformance tests. */
static unsigned reduction_bit_size(const nir_instr *instr, UNUSED void *data)
{
    const nir_intrinsic_instr *intr = as_reduction(instr);

    return intr && (intr->def.bit_size == 8 || intr->def.bit_size == 16) ? 32 : 0;
}

static bool needs_ladder(const nir_instr *instr, UNUSED const void *data)
{
    const nir_intrinsic_instr *intr = as_reduction(instr);

    if (!intr)
        return false;

    nir_op op = nir_intrinsic_reduction_op(intr);

    if (intr->def.bit_size != 32 || op == nir_op_imul)
        return true;
    /* Only the scan of integer sums has been through a conformance run. */
    if (qn_debug(QN_DEBUG_PROVEN))
        return op != nir_op_iadd || intr->intrinsic == nir_intrinsic_reduce;
    if (intr->intrinsic != nir_intrinsic_reduce)
        return op != nir_op_iadd && op != nir_op_fadd && op != nir_op_fmul;
    return nir_intrinsic_cluster_size(intr) && nir_intrinsic_cluster_size(intr) != QUAD_LANES;
}

static nir_def *count_subgroups(nir_builder *b)
{
    const shader_info *info = &b->shader->info;
    const uint16_t *fixed = info->workgroup_size;
    nir_def *size = info->workgroup_size_variable ? nir_load_workgroup_size(b)
                                                  : nir_imm_ivec3(b, fixed[0], fixed[1], fixed[2]);
    nir_def *lanes = nir_imul(b, nir_imul(b, nir_channel(b, size, 0), nir_channel(b, size, 1)),
                              nir_channel(b, size, 2));

    return nir_udiv_imm(b, nir_iadd_imm(b, lanes, QN_SIMD_WIDTH - 1), QN_SIMD_WIDTH);
}

/* What nir_lower_subgroups leaves that the hardware lacks. */
static nir_def *replacement(nir_builder *b, nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_vote_any:
        return nir_ine_imm(b, nir_ballot(b, 1, QN_SIMD_WIDTH, intr->src[0].ssa), 0);
    case nir_intrinsic_vote_all:
        return nir_ieq_imm(b, nir_ballot(b, 1, QN_SIMD_WIDTH, nir_inot(b, intr->src[0].ssa)), 0);
    case nir_intrinsic_load_num_subgroups:
        return count_subgroups(b);
    default:
        return NULL;
    }
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *reduces)
{
    *(bool *)reduces |= nir_intrinsic_has_reduction_op(intr);
    b->cursor = nir_before_instr(&intr->instr);

    nir_def *value = replacement(b, intr);

    if (value)
        nir_def_replace(&intr->def, value);
    return value;
}

bool qn_nir_lower_subgroups(nir_shader *nir)
{
    nir_lower_subgroups_options ladders = common;
    bool progress = false, reduces = false;

    NIR_PASS(progress, nir, nir_lower_subgroups, &common);
    progress |=
        nir_shader_intrinsics_pass(nir, lower_intrinsic, nir_metadata_control_flow, &reduces);
    if (!reduces)
        return progress;

    ladders.filter = needs_ladder;
    ladders.lower_reduce = true;
    NIR_PASS(progress, nir, nir_lower_bit_size, reduction_bit_size, NULL);
    NIR_PASS(progress, nir, nir_opt_dce);
    /* The ladders are not valid NIR until their own ballots have been lowered. */
    progress |= nir_lower_subgroups(nir, &ladders);
    NIR_PASS(progress, nir, nir_lower_subgroups, &common);
    return progress;
}
