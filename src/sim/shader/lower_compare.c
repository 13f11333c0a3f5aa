/* Lowers comparisons, and the selections that depend on them. */
#include "sim/shader/lower.h"

/* `beaten` is the comparison that fails; it also fails when either is a NaN. */
static qn_value wins_over_nan(struct qn_sim_lowering *l, qn_value a, qn_value beaten)
{
    return OP2(AND, NOT(beaten), OP2(FEQ, a, a));
}

static bool is_number(struct qn_sim_lowering *l, qn_value value)
{
    return NODE(value).op == QN_IR_CONST && !isnan(qn_bits_float(NODE(value).imm));
}

static qn_value compare_floats(struct qn_sim_lowering *l, qn_value a, qn_value b)
{
    switch (l->instr->cc) {
    case QN_CC_FGTN:
        return is_number(l, b) ? OP2(FLT, b, a) : wins_over_nan(l, a, OP2(FLE, a, b));
    case QN_CC_FLTN:
        return is_number(l, b) ? OP2(FLT, a, b) : wins_over_nan(l, a, OP2(FLE, b, a));
    case QN_CC_FGT:
        return OP2(FLT, b, a);
    case QN_CC_FLT:
        return OP2(FLT, a, b);
    case QN_CC_FGE:
        return OP2(FLE, b, a);
    case QN_CC_FLE:
        return OP2(FLE, a, b);
    default:
        return OP2(FEQ, a, b);
    }
}

/* Booleans live in registers as selections between constants; testing one gives its mask back. */
static qn_value equal(struct qn_sim_lowering *l, qn_value a, qn_value b)
{
    struct qn_sim_node select = NODE(a);
    if (select.op != QN_IR_SELECT || NODE(b).op != QN_IR_CONST ||
        NODE(select.src[1]).op != QN_IR_CONST || NODE(select.src[2]).op != QN_IR_CONST)
        return OP2(EQ, a, b);
    bool then = NODE(select.src[1]).imm == NODE(b).imm;
    bool otherwise = NODE(select.src[2]).imm == NODE(b).imm;
    return then == otherwise ? TRUTH(then) : OP2(XOR, select.src[0], TRUTH(otherwise));
}

static qn_value compare_integers(struct qn_sim_lowering *l, qn_value a, qn_value b)
{
    switch (l->instr->cc) {
    case QN_CC_UGT:
        return OP2(ULT, b, a);
    case QN_CC_ULT:
        return OP2(ULT, a, b);
    case QN_CC_SGT:
        return OP2(SLT, b, a);
    case QN_CC_SLT:
        return OP2(SLT, a, b);
    case QN_CC_TEST:
        return NOT(OP2(EQ, OP2(AND, a, b), INT(0)));
    default:
        return equal(l, a, b);
    }
}

static qn_value compare(struct qn_sim_lowering *l)
{
    if (qn_src_is_float(l->instr, 0))
        return compare_floats(l, qn_lower_read_float(l, 0), qn_lower_read_float(l, 1));
    return compare_integers(l, qn_lower_read_int(l, 0), qn_lower_read_int(l, 1));
}

/* Selection moves bits, with modifiers on the sign alone, unless it has to convert. */
static qn_value selected(struct qn_sim_lowering *l, unsigned src)
{
    const struct qn_operand *operand = &l->instr->src[src];
    bool resized = operand->bits != l->instr->dst.bits || operand->bfloat;
    bool is_float =
        operand->file == QN_FILE_IMM ? qn_src_is_float(l->instr, src) : !l->instr->int_select;
    if (is_float && resized)
        return qn_lower_to_format(l, OP1(CANON, qn_lower_read_float(l, src)));

    qn_value value = qn_lower_read_int(l, src);
    uint32_t sign = operand->bits == 16 ? QN_F16_SIGN : QN_F32_SIGN;
    if (is_float && operand->abs)
        value = OP2(AND, value, INT(~sign));
    return is_float && operand->neg ? OP2(XOR, value, INT(sign)) : value;
}

bool qn_lower_comparison(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    if (instr->op == QN_OP_PCMP) {
        qn_lower_write_predicate(l, OP2(XOR, compare(l), TRUTH(instr->invert)));
        return true;
    }
    if (instr->op != QN_OP_MINMAX && instr->op != QN_OP_CSEL)
        return false;

    unsigned first = instr->op == QN_OP_CSEL ? 2 : 0;
    qn_value value = OP3(SELECT, compare(l), selected(l, first), selected(l, first + 1));
    qn_lower_write(l, &instr->dst, 0, value);
    return true;
}
