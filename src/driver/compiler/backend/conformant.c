/* For QUINCE_DEBUG=proven: rewrites the operations that no conformance run has used, where several
 * that one has used do the same. The choice of operands and of forms is for legalize.c and emit.c.
 */
#include "base/debug.h"
#include "driver/compiler/backend/passes.h"
#include "util/bitscan.h"

#define TT_AND (QN_TT_A & QN_TT_B)
#define TT_OR (QN_TT_A | QN_TT_B)
#define TT_XOR (QN_TT_A ^ QN_TT_B)
#define QUAD_LANES 4

static struct qn_ref logic(struct qn_cursor at, unsigned table, struct qn_ref a, struct qn_ref b)
{
    struct qn_ir_instr *instr = QN_BUILD(at, QN_OP_BITOP, 1, a, b);

    instr->hw.truth_table = (uint8_t)table;
    return instr->dest[0];
}

static struct qn_ref flipped(struct qn_cursor at, struct qn_ref value, uint32_t bits)
{
    return value.file == QN_FILE_IMM ? qn_const(value.value ^ bits)
                                     : logic(at, TT_XOR, value, qn_const(bits));
}

/* Flipping both signs turns the signed order into the unsigned one. */
static void select_unsigned(struct qn_cursor at, struct qn_ir_instr *select)
{
    for (unsigned i = 0; i < 2; i++)
        qn_set_src(&select->src[i], flipped(at, select->src[i], QN_SIGN_BIT));
    select->hw.cc = QN_CC_ULT;
}

/* A table with one bit set is an AND, and one with one bit clear an OR, of sources that may be
 * inverted. That bit's number says which are. */
static void use_basic_logic(struct qn_cursor at, struct qn_ir_instr *instr)
{
    const unsigned table = instr->hw.truth_table, ones = util_bitcount(table);
    unsigned inverted;

    if (ones == 2) {
        assert(table == TT_XOR || table == (TT_XOR ^ QN_TT_ONES));
        inverted = table != TT_XOR;
        instr->hw.truth_table = TT_XOR;
    } else {
        inverted = ones == 1 ? util_logbase2(table) ^ 3 : util_logbase2(table ^ QN_TT_ONES);
        instr->hw.truth_table = ones == 1 ? TT_AND : TT_OR;
    }
    u_foreach_bit(i, inverted)
        qn_set_src(&instr->src[i], flipped(at, instr->src[i], UINT32_MAX));
}

/* An unsigned sum has overflowed if it is below a source, and a difference if it is above the
 * first. A signed result has if its sign is one that the sources' signs rule out. */
static void saturate_by_selection(struct qn_cursor at, struct qn_ir_instr *instr)
{
    struct qn_ref a = instr->src[0], b = instr->src[1];
    const bool is_signed = a.sext, adds = instr->op == QN_OP_IADD;

    a.sext = b.sext = false;

    const struct qn_ref wrapped = QN_BUILD(at, instr->op, 1, a, b)->dest[0];
    struct qn_ref src[] = {adds ? wrapped : a, adds ? a : wrapped, qn_const(adds ? UINT32_MAX : 0),
                           wrapped};

    if (is_signed) {
        struct qn_ref signed_a = a;

        signed_a.sext = true;
        src[0] = qn_const(INT32_MAX);
        src[1] = logic(at, TT_AND, logic(at, TT_XOR, a, wrapped),
                       logic(at, TT_XOR, b, adds ? wrapped : a));
        src[2] =
            flipped(at, QN_BUILD(at, QN_OP_ASR, 1, signed_a, qn_const(31))->dest[0], INT32_MAX);
    }

    struct qn_ir_instr *select = qn_build_to(at, QN_OP_CSEL, instr->dest[0], ARRAY_SIZE(src), src);

    select->hw.cc = QN_CC_ULT;
    select->hw.int_select = true;
    list_del(&instr->link);
}

/* Works out which lane of the whole group a shuffle reads. */
static void shuffle_by_index(struct qn_cursor at, struct qn_ir_instr *shuffle)
{
    struct qn_ir_instr *read = qn_build(at, QN_OP_GETSR, 1, 0, NULL);
    struct qn_ref own = read->dest[0], lane = qn_part_of(shuffle->src[1], QN_WHOLE);

    read->hw.sr = QN_SR_LANE;
    read->dest[0].part = QN_LOW_HALF;
    if (shuffle->hw.shuffle == QN_SHUFFLE_XOR)
        lane = logic(at, TT_XOR, own, lane);
    else if (shuffle->hw.shuffle == QN_SHUFFLE_INDEX)
        lane = logic(at, TT_OR, logic(at, TT_AND, own, qn_const(QN_SIMD_WIDTH - QUAD_LANES)), lane);
    else
        lane = QN_BUILD(at, shuffle->hw.shuffle == QN_SHUFFLE_UP ? QN_OP_ISUB : QN_OP_IADD, 1, own,
                        lane)
                   ->dest[0];
    lane = logic(at, TT_AND, lane, qn_const(QN_SIMD_WIDTH - 1));
    qn_set_src(&shuffle->src[1], qn_part_of(lane, QN_LOW_HALF));
    shuffle->hw.shuffle = QN_SHUFFLE_INDEX;
    shuffle->hw.quad = false;
}

/* Each of these orders more than the fence that it stands for. */
static void use_wider_fences(struct qn_cursor at, struct qn_ir_instr *fence)
{
    if (fence->hw.fence == QN_FENCE_BARRIER_DEVICE)
        qn_build(at, QN_OP_FENCE, 0, 0, NULL)->hw.fence = QN_FENCE_DEVICE;
    if (fence->hw.fence == QN_FENCE_BARRIER_DEVICE || fence->hw.fence == QN_FENCE_BARRIER)
        fence->hw.fence = QN_FENCE_BARRIER_SHARED;
}

static void rewrite(struct qn_cursor at, struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_CSEL:
        if (instr->hw.cc == QN_CC_SLT)
            select_unsigned(at, instr);
        break;
    case QN_OP_BITOP:
        use_basic_logic(at, instr);
        break;
    case QN_OP_IADD:
    case QN_OP_ISUB:
        if (instr->hw.sat)
            saturate_by_selection(at, instr);
        break;
    case QN_OP_SHUFFLE:
        if (instr->hw.quad || instr->hw.shuffle != QN_SHUFFLE_INDEX)
            shuffle_by_index(at, instr);
        else if (instr->src[1].file == QN_FILE_IMM)
            instr->src[1].part = QN_LOW_HALF;
        break;
    case QN_OP_FENCE:
        use_wider_fences(at, instr);
        break;
    default:
        break;
    }
}

void qn_keep_to_conformant_forms(struct qn_ir *ir)
{
    if (!qn_debug(QN_DEBUG_PROVEN))
        return;
    qn_foreach_instr_in(instr, ir)
        rewrite(qn_before(ir, instr), instr);
}
