/* Selects the operations between lanes: barriers and fences, derivatives, shuffles, ballots and
 * reductions. */
#include "driver/compiler/backend/select.h"

static struct qn_ref source(struct qn_selector *s, nir_intrinsic_instr *intr, unsigned i)
{
    return qn_words(s, intr->src[i].ssa)[0];
}

static void select_barrier(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    const nir_variable_mode device_modes = nir_var_mem_ssbo | nir_var_mem_global | nir_var_image;

    /* A SIMD group runs in lockstep, and threadgroup memory needs no fence. */
    if (nir_intrinsic_memory_scope(intr) != SCOPE_NONE &&
        (nir_intrinsic_memory_modes(intr) & device_modes))
        qn_build(s->at, QN_OP_FENCE, 0, 0, NULL)->hw.fence = QN_FENCE_DEVICE;
    if (nir_intrinsic_execution_scope(intr) >= SCOPE_WORKGROUP)
        qn_build(s->at, QN_OP_FENCE, 0, 0, NULL)->hw.fence = QN_FENCE_BARRIER_SHARED;
}

static bool select_reduction(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    static const nir_op ops[] = {
        [QN_REDUCE_AND] = nir_op_iand,  [QN_REDUCE_OR] = nir_op_ior,
        [QN_REDUCE_XOR] = nir_op_ixor,  [QN_REDUCE_IADD] = nir_op_iadd,
        [QN_REDUCE_SMIN] = nir_op_imin, [QN_REDUCE_SMAX] = nir_op_imax,
        [QN_REDUCE_UMIN] = nir_op_umin, [QN_REDUCE_UMAX] = nir_op_umax,
    };
    bool scan = intr->intrinsic != nir_intrinsic_reduce;
    unsigned reduction = 0;

    while (reduction < ARRAY_SIZE(ops) && ops[reduction] != nir_intrinsic_reduction_op(intr))
        reduction++;
    if (reduction == ARRAY_SIZE(ops) || intr->def.num_components > 1)
        return false;
    if (scan ? reduction != QN_REDUCE_IADD : nir_intrinsic_cluster_size(intr) % QN_SIMD_WIDTH != 0)
        return false;

    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_REDUCE, 1, source(s, intr, 0));

    instr->hw.reduction = (enum qn_reduction)reduction;
    instr->hw.scan = scan;
    qn_bind_results(s, &intr->def, 0, instr);
    if (intr->intrinsic == nir_intrinsic_inclusive_scan)
        qn_words(s, &intr->def)[0] = QN_VALUE(s, QN_OP_IADD, instr->dest[0], source(s, intr, 0));
    return true;
}

static void select_each_component(struct qn_selector *s, nir_intrinsic_instr *intr, enum qn_op op)
{
    for (unsigned c = 0; c < intr->def.num_components; c++) {
        struct qn_ir_instr *instr = qn_build(s->at, op, 1, qn_op_info(op)->num_srcs, NULL);

        qn_set_src(&instr->src[0], qn_words(s, intr->src[0].ssa)[c]);
        if (op == QN_OP_SHUFFLE) {
            qn_set_src(&instr->src[1], qn_part_of(source(s, intr, 1), QN_LOW_HALF));
            instr->hw.shuffle =
                intr->intrinsic == nir_intrinsic_shuffle_xor ? QN_SHUFFLE_XOR : QN_SHUFFLE_INDEX;
        }
        qn_bind_results(s, &intr->def, c, instr);
    }
}

bool qn_select_between_lanes(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_barrier:
        select_barrier(s, intr);
        return true;
    case nir_intrinsic_ddx:
    case nir_intrinsic_ddx_fine:
    case nir_intrinsic_ddx_coarse:
        select_each_component(s, intr, QN_OP_DDX);
        return true;
    case nir_intrinsic_ddy:
    case nir_intrinsic_ddy_fine:
    case nir_intrinsic_ddy_coarse:
        select_each_component(s, intr, QN_OP_DDY);
        return true;
    case nir_intrinsic_shuffle:
    case nir_intrinsic_shuffle_xor:
    case nir_intrinsic_read_invocation:
        select_each_component(s, intr, QN_OP_SHUFFLE);
        return true;
    case nir_intrinsic_ballot: {
        struct qn_ir_instr *instr =
            QN_BUILD(s->at, QN_OP_BALLOT, 1, source(s, intr, 0), qn_const(0));

        instr->hw.ballot_cond = QN_BALLOT_EQ;
        instr->hw.invert = true;
        qn_bind_results(s, &intr->def, 0, instr);
        return true;
    }
    case nir_intrinsic_reduce:
    case nir_intrinsic_exclusive_scan:
    case nir_intrinsic_inclusive_scan:
        return select_reduction(s, intr);
    default:
        return false;
    }
}
