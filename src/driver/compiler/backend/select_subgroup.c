/* Selects the operations between lanes: barriers and fences, derivatives, shuffles, ballots,
 * reductions and matrix products. */
#include "driver/compiler/backend/select.h"

#define QUAD_LANES 4

static struct qn_ref source(struct qn_selector *s, nir_intrinsic_instr *intr, unsigned i)
{
    return qn_words(s, intr->src[i].ssa)[0];
}

/* Barriers ------------------------------------------------------------------------------------ */

void qn_select_fence(struct qn_selector *s, enum qn_fence_kind kind)
{
    const struct qn_ir_instr *last = qn_last_instr(s->at.block);

    if (kind != QN_FENCE_DEVICE || !last || last->op != QN_OP_FENCE || last->hw.fence != kind)
        qn_build(s->at, QN_OP_FENCE, 0, 0, NULL)->hw.fence = kind;
}

/* A workgroup runs on one core, whose cache is coherent, so only a wider scope needs the device's
 * fence. A rendezvous says which memory it orders. Shaders reach storage images as they do buffers.
 */
static void select_barrier(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    mesa_scope scope = nir_intrinsic_memory_scope(intr);
    nir_variable_mode modes = scope >= SCOPE_WORKGROUP ? nir_intrinsic_memory_modes(intr) : 0;
    bool device = modes & (nir_var_mem_ssbo | nir_var_mem_global | nir_var_image);
    bool shared = modes & nir_var_mem_shared;
    bool beyond_core = device && scope > SCOPE_WORKGROUP;

    if (beyond_core)
        qn_select_fence(s, QN_FENCE_DEVICE);

    if (nir_intrinsic_execution_scope(intr) < SCOPE_WORKGROUP) {
        /* With no fence to wait before, an acquire still needs the earlier loads complete. */
        if (!beyond_core && scope > SCOPE_INVOCATION &&
            (nir_intrinsic_memory_semantics(intr) & NIR_MEMORY_ACQUIRE))
            qn_build(s->at, QN_IR_DRAIN, 0, 0, NULL);
        return;
    }
    if (device && !beyond_core)
        qn_select_fence(s, QN_FENCE_BARRIER_DEVICE);
    if (shared)
        qn_select_fence(s, QN_FENCE_BARRIER_SHARED);
    else if (!device || beyond_core)
        qn_select_fence(s, QN_FENCE_BARRIER);
}

/* Reductions ---------------------------------------------------------------------------------- */

static bool select_reduction(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    static const struct {
        nir_op op;
        enum qn_reduction reduction;
        enum qn_op combine; /* Only those whose scan has run on silicon name it. */
    } kinds[] = {
        {nir_op_iadd, QN_REDUCE_IADD, QN_OP_IADD}, {nir_op_fadd, QN_REDUCE_FADD, QN_OP_FADD},
        {nir_op_fmul, QN_REDUCE_FMUL, QN_OP_FMUL}, {nir_op_iand, QN_REDUCE_AND, QN_NUM_OPS},
        {nir_op_ior, QN_REDUCE_OR, QN_NUM_OPS},    {nir_op_ixor, QN_REDUCE_XOR, QN_NUM_OPS},
        {nir_op_imin, QN_REDUCE_SMIN, QN_NUM_OPS}, {nir_op_imax, QN_REDUCE_SMAX, QN_NUM_OPS},
        {nir_op_umin, QN_REDUCE_UMIN, QN_NUM_OPS}, {nir_op_umax, QN_REDUCE_UMAX, QN_NUM_OPS},
        {nir_op_fmin, QN_REDUCE_FMIN, QN_NUM_OPS}, {nir_op_fmax, QN_REDUCE_FMAX, QN_NUM_OPS},
    };
    bool scan = intr->intrinsic != nir_intrinsic_reduce;
    unsigned cluster = scan ? 0 : nir_intrinsic_cluster_size(intr) % QN_SIMD_WIDTH, kind = 0;

    while (kind < ARRAY_SIZE(kinds) && kinds[kind].op != nir_intrinsic_reduction_op(intr))
        kind++;
    if (kind == ARRAY_SIZE(kinds) || intr->def.num_components > 1 || intr->def.bit_size != 32 ||
        (scan && kinds[kind].combine == QN_NUM_OPS) || (cluster && cluster != QUAD_LANES))
        return false;

    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_REDUCE, 1, source(s, intr, 0));

    instr->hw.reduction = kinds[kind].reduction;
    instr->hw.scan = scan;
    instr->hw.quad = cluster == QUAD_LANES;
    /* The hardware's scan is the exclusive one. */
    if (intr->intrinsic == nir_intrinsic_inclusive_scan)
        instr = QN_BUILD(s->at, kinds[kind].combine, 1, instr->dest[0], source(s, intr, 0));
    qn_bind_results(s, &intr->def, 0, instr);
    return true;
}

/* Shuffles ------------------------------------------------------------------------------------ */

/* A shuffle moves a whole register, so it serves every type. */
static bool select_shuffle(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    static const struct {
        nir_intrinsic_op intrinsic;
        enum qn_shuffle shuffle;
        bool quad;
        unsigned operand; /* If the intrinsic has none. */
    } kinds[] = {
        {nir_intrinsic_shuffle, QN_SHUFFLE_INDEX, false, 0},
        {nir_intrinsic_read_invocation, QN_SHUFFLE_INDEX, false, 0},
        {nir_intrinsic_shuffle_xor, QN_SHUFFLE_XOR, false, 0},
        {nir_intrinsic_shuffle_up, QN_SHUFFLE_UP, false, 0},
        {nir_intrinsic_shuffle_down, QN_SHUFFLE_DOWN, false, 0},
        {nir_intrinsic_quad_broadcast, QN_SHUFFLE_INDEX, true, 0},
        {nir_intrinsic_quad_swap_horizontal, QN_SHUFFLE_XOR, true, 1},
        {nir_intrinsic_quad_swap_vertical, QN_SHUFFLE_XOR, true, 2},
        {nir_intrinsic_quad_swap_diagonal, QN_SHUFFLE_XOR, true, 3},
    };
    unsigned kind = 0;

    while (kind < ARRAY_SIZE(kinds) && kinds[kind].intrinsic != intr->intrinsic)
        kind++;
    if (kind == ARRAY_SIZE(kinds))
        return false;

    struct qn_ref lane = kinds[kind].operand ? qn_const(kinds[kind].operand) : source(s, intr, 1);

    if (lane.file == QN_FILE_IMM)
        lane.value %= QN_SIMD_WIDTH;
    else
        lane.part = QN_LOW_HALF;
    for (unsigned w = 0; w < qn_word_count(&intr->def); w++) {
        struct qn_ir_instr *instr =
            QN_BUILD(s->at, QN_OP_SHUFFLE, 1, qn_words(s, intr->src[0].ssa)[w], lane);

        instr->hw.shuffle = kinds[kind].shuffle;
        instr->hw.quad = kinds[kind].quad;
        qn_bind_results(s, &intr->def, w, instr);
    }
    return true;
}

static void select_ballot(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_BALLOT, 1, source(s, intr, 0), qn_const(0));

    instr->hw.ballot_cond = QN_BALLOT_EQ;
    instr->hw.invert = true;
    qn_bind_results(s, &intr->def, 0, instr);
}

static void select_matrix_product(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    const unsigned factor_words = nir_src_num_components(intr->src[0]);
    const unsigned sum_words = intr->def.num_components;
    struct qn_ir_instr *instr =
        qn_build(s->at, QN_OP_MMA, sum_words, 2 * factor_words + sum_words, NULL);
    struct qn_ref *src = instr->src;

    for (unsigned operand = 0; operand < 3; operand++) {
        for (unsigned w = 0; w < nir_src_num_components(intr->src[operand]); w++, src++) {
            *src = qn_words(s, intr->src[operand].ssa)[w];
            src->operand = (uint8_t)operand;
        }
    }
    if (factor_words == 2)
        instr->hw.matrix_type = QN_MATRIX_F32;
    else
        instr->hw.matrix_type = sum_words == 2 ? QN_MATRIX_F16_F32 : QN_MATRIX_F16;
    qn_bind_results(s, &intr->def, 0, instr);
}

/* Derivatives have only an FP32 form. */
static void select_derivative(struct qn_selector *s, nir_intrinsic_instr *intr, enum qn_op op)
{
    bool is_half = intr->def.bit_size == 16;

    for (unsigned c = 0; c < intr->def.num_components; c++) {
        struct qn_ref value = qn_words(s, intr->src[0].ssa)[c];

        value = QN_VALUE(s, op, is_half ? qn_select_from_half(s, value) : value);
        qn_words(s, &intr->def)[c] = is_half ? qn_select_to_half(s, value) : value;
    }
}

bool qn_select_between_lanes(struct qn_selector *s, nir_intrinsic_instr *intr)
{
    switch (intr->intrinsic) {
    case nir_intrinsic_barrier:
        select_barrier(s, intr);
        return true;
    case nir_intrinsic_fence_quince:
        qn_select_fence(s, (enum qn_fence_kind)nir_intrinsic_base(intr));
        return true;
    case nir_intrinsic_ddx:
    case nir_intrinsic_ddx_fine:
    case nir_intrinsic_ddx_coarse:
        select_derivative(s, intr, QN_OP_DDX);
        return true;
    case nir_intrinsic_ddy:
    case nir_intrinsic_ddy_fine:
    case nir_intrinsic_ddy_coarse:
        select_derivative(s, intr, QN_OP_DDY);
        return true;
    case nir_intrinsic_matrix_multiply_quince:
        select_matrix_product(s, intr);
        return true;
    case nir_intrinsic_ballot:
        select_ballot(s, intr);
        return true;
    case nir_intrinsic_reduce:
    case nir_intrinsic_exclusive_scan:
    case nir_intrinsic_inclusive_scan:
        return select_reduction(s, intr);
    default:
        return select_shuffle(s, intr);
    }
}
