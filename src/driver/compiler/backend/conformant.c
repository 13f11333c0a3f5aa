/* For QUINCE_DEBUG=proven: rewrites the operations that no conformance run has used, where several
 * that one has used do the same. The choice of operands and of forms is for legalize.c and emit.c.
 */
#include "base/debug.h"
#include "driver/compiler/backend/passes.h"
#include "util/bitscan.h"

#define TT_AND (QN_TT_A & QN_TT_B)
#define TT_OR (QN_TT_A | QN_TT_B)
#define TT_XOR (QN_TT_A ^ QN_TT_B)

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

void qn_keep_to_conformant_forms(struct qn_ir *ir)
{
    if (!qn_debug(QN_DEBUG_PROVEN))
        return;
    qn_foreach_instr_in(instr, ir) {
        if (instr->op == QN_OP_CSEL && instr->hw.cc == QN_CC_SLT)
            select_unsigned(qn_before(ir, instr), instr);
        else if (instr->op == QN_OP_BITOP)
            use_basic_logic(qn_before(ir, instr), instr);
    }
}
