/* Lowers moves, integer arithmetic, logic, shifts and bit counting. */
#include "sim/shader/lower.h"

#define SOURCE(src) qn_lower_read_int(l, src)

/* Of a shift amount, the bits that one reading of the hardware keeps. */
#define SHORT_AMOUNT_MASK 127

struct wide {
    qn_value low, high;
};

/* ---- 64-bit arithmetic ---- */

static struct wide read_wide(struct qn_sim_lowering *l, unsigned src)
{
    const struct qn_operand *operand = &l->instr->src[src];
    qn_value low = SOURCE(src);
    if (operand->bits == 64)
        return (struct wide){low, qn_lower_read(l, operand, 1)};
    return (struct wide){low, operand->sext ? OP2(SAR, low, INT(31)) : INT(0)};
}

static struct wide add_wide(struct qn_sim_lowering *l, struct wide a, struct wide b, bool subtract)
{
    enum qn_ir_op op = subtract ? QN_IR_SUB : QN_IR_ADD;
    qn_value low = qn_ir_compute(&l->builder, op, a.low, b.low, 0);
    qn_value high = qn_ir_compute(&l->builder, op, a.high, b.high, 0);
    qn_value carries = subtract ? OP2(ULT, a.low, b.low) : OP2(ULT, low, b.low);
    qn_value carry = NODE(b.low).possible ? OP3(SELECT, carries, INT(1), INT(0)) : INT(0);
    return (struct wide){low, qn_ir_compute(&l->builder, op, high, carry, 0)};
}

static struct wide multiply_wide(struct qn_sim_lowering *l)
{
    struct wide a = read_wide(l, 0), b = read_wide(l, 1);
    qn_value low = OP2(MUL, a.low, b.low);
    if (l->instr->src[0].sext && l->instr->src[1].sext)
        return (struct wide){low, OP2(MULHI_S, a.low, b.low)};

    /* A high word is 0 or -1 here. */
    qn_value cross = OP2(ADD, OP2(AND, a.high, b.low), OP2(AND, b.high, a.low));
    return (struct wide){low, OP2(SUB, OP2(MULHI_U, a.low, b.low), cross)};
}

static struct wide shift_wide(struct qn_sim_lowering *l, struct wide value, unsigned amount)
{
    if (!amount)
        return value;
    qn_value crossing = OP2(SHR, value.low, INT(32 - amount));
    return (struct wide){OP2(SHL, value.low, INT(amount)),
                         OP2(OR, OP2(SHL, value.high, INT(amount)), crossing)};
}

/* Of an exact sum. The result is signed if any source is. */
static qn_value saturate(struct qn_sim_lowering *l, struct wide sum)
{
    const bool is_signed = l->instr->src[0].sext || l->instr->src[1].sext;
    const qn_value fits = OP2(EQ, sum.high, is_signed ? OP2(SAR, sum.low, INT(31)) : INT(0));
    const qn_value end =
        OP2(XOR, OP2(SAR, sum.high, INT(31)), INT(is_signed ? INT32_MAX : UINT32_MAX));
    return OP3(SELECT, fits, sum.low, end);
}

/* Pruning removes the high word where the destination has none. */
static void lower_arithmetic(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    bool subtract = instr->op == QN_OP_ISUB || instr->op == QN_OP_IMSUB;
    bool multiply = instr->op == QN_OP_IMAD || instr->op == QN_OP_IMSUB;
    if (instr->sat && (multiply || instr->dst.bits != 32 || instr->shift)) {
        qn_lower_by_call(l, QN_CALL_ARITHMETIC);
        return;
    }
    struct wide first = multiply ? multiply_wide(l) : read_wide(l, 0);
    struct wide second = shift_wide(l, read_wide(l, multiply ? 2 : 1), instr->shift);
    struct wide result = add_wide(l, first, second, subtract);
    qn_lower_write(l, &instr->dst, 0, instr->sat ? saturate(l, result) : result.low);
    if (instr->dst.bits == 64)
        qn_lower_write(l, &instr->dst, 1, result.high);
}

/* ---- Logic ---- */

/* The table in algebraic normal form, whose zero terms fold away. */
static qn_value truth_table(struct qn_sim_lowering *l)
{
    unsigned table = l->instr->truth_table;
    qn_value a = qn_src_is_read(l->instr, 0) ? SOURCE(0) : INT(0);
    qn_value b = qn_src_is_read(l->instr, 1) ? SOURCE(1) : INT(0);
    qn_value inverted = INT(QN_MASK(table & 1));
    if (table & 1)
        table ^= QN_TT_ONES;
    if (table == (QN_TT_A | QN_TT_B))
        return OP2(XOR, OP2(OR, a, b), inverted);

    qn_value only_a = OP2(AND, a, INT(QN_MASK(table & 2)));
    qn_value only_b = OP2(AND, b, INT(QN_MASK(table & 4)));
    qn_value both = OP2(AND, OP2(AND, a, b), INT(QN_MASK(__builtin_parity(table))));
    return OP2(XOR, OP2(XOR, OP2(XOR, only_a, only_b), both), inverted);
}

static qn_value blend_bits(struct qn_sim_lowering *l, qn_value mask, qn_value set, qn_value clear)
{
    return OP2(OR, OP2(AND, set, mask), OP2(AND, clear, OP2(XOR, mask, INT(UINT32_MAX))));
}

/* ---- Shifts. The IR's give 0 for any amount from 32 up, and so for a negative one. ---- */

/* Bits 0-31 of (value << 32) >> amount, given the same shift of 32 bits. */
static qn_value shift_from_high(struct qn_sim_lowering *l, enum qn_ir_op right, qn_value value,
                                qn_value amount)
{
    qn_value far = qn_ir_compute(&l->builder, right, value, OP2(SUB, amount, INT(32)), 0);
    return OP3(SELECT, OP2(ULT, amount, INT(32)), OP2(SHL, value, OP2(SUB, INT(32), amount)), far);
}

static qn_value shift(struct qn_sim_lowering *l, qn_value amount)
{
    unsigned width = l->instr->width;
    qn_value mask = INT(width ? (1u << width) - 1 : UINT32_MAX), a = SOURCE(0), c = SOURCE(2);
    qn_value beyond = OP2(SUB, amount, INT(32)), within = OP2(SUB, INT(32), amount);
    qn_value is_far = OP2(ULT, INT(32), amount);

    switch (l->instr->op) {
    case QN_OP_BFI:
        if (!NODE(c).possible)
            return OP2(SHL, OP2(AND, a, mask), amount);
        return blend_bits(l, OP2(SHL, mask, amount), OP2(SHL, a, amount), c);
    case QN_OP_BFE:
        return blend_bits(l, mask, OP2(SHR, a, amount), c);
    case QN_OP_EXTR:
        return OP2(AND, OP2(OR, shift_from_high(l, QN_IR_SHR, a, amount), OP2(SHR, c, amount)),
                   mask);
    case QN_OP_SHLHI:
        return blend_bits(l, OP3(SELECT, is_far, OP2(SHL, mask, beyond), mask),
                          OP3(SELECT, is_far, OP2(SHL, a, beyond), OP2(SHR, a, within)), c);
    case QN_OP_SHRHI:
        return blend_bits(l, OP3(SELECT, is_far, mask, OP2(SHL, mask, within)),
                          shift_from_high(l, QN_IR_SHR, a, amount), c);
    case QN_OP_ASR:
        return OP2(SAR, a, amount);
    default:
        return shift_from_high(l, QN_IR_SAR, a, amount);
    }
}

static qn_value checked_shift(struct qn_sim_lowering *l)
{
    qn_value amount = OP2(AND, SOURCE(1), INT(UINT16_MAX)), value = shift(l, amount);
    if (NODE(amount).possible > SHORT_AMOUNT_MASK) {
        qn_value other = shift(l, OP2(AND, amount, INT(SHORT_AMOUNT_MASK)));
        qn_lower_check(l, NOT(OP2(EQ, value, other)), QN_CALL_BAD_SHIFT);
    }
    return value;
}

/* ---- Bit counting ---- */

/* The low half of every field of 2 * width bits. */
static qn_value low_fields(struct qn_sim_lowering *l, unsigned width)
{
    return INT(UINT32_MAX / ((1u << width) + 1));
}

static qn_value count_bits(struct qn_sim_lowering *l, qn_value value)
{
    for (unsigned width = 1; width < 32; width *= 2) {
        qn_value mask = low_fields(l, width);
        value = OP2(ADD, OP2(AND, value, mask), OP2(AND, OP2(SHR, value, INT(width)), mask));
    }
    return value;
}

static qn_value reverse_bits(struct qn_sim_lowering *l, qn_value value)
{
    for (unsigned width = 1; width < 32; width *= 2)
        value = blend_bits(l, low_fields(l, width), OP2(SHR, value, INT(width)),
                           OP2(SHL, value, INT(width)));
    return value;
}

/* With the bit below the highest cleared, the conversion cannot round up to the next exponent. */
static qn_value highest_bit(struct qn_sim_lowering *l, qn_value value)
{
    qn_value sparse = OP2(AND, value, OP2(XOR, OP2(SHR, value, INT(1)), INT(UINT32_MAX)));
    qn_value exponent = OP2(SHR, OP1(U2F, sparse), INT(QN_F32_FRACTION_BITS));
    return OP3(SELECT, OP2(EQ, value, INT(0)), INT(UINT32_MAX),
               OP2(SUB, exponent, INT(QN_F32_BIAS)));
}

static qn_value move(struct qn_sim_lowering *l)
{
    if (l->program->use.open_literals && qn_is_open_literal(l->instr))
        return qn_lower_input(l, QN_IR_LOAD_WORD, QN_BASE_LITERALS, l->index * sizeof(uint32_t));
    return qn_lower_read(l, &l->instr->src[0], 0);
}

bool qn_lower_integer(struct qn_sim_lowering *l)
{
    qn_value value;
    switch (l->instr->op) {
    case QN_OP_IADD:
    case QN_OP_ISUB:
    case QN_OP_IMAD:
    case QN_OP_IMSUB:
        lower_arithmetic(l);
        return true;
    case QN_OP_MOV:
    case QN_OP_SAVE:
    case QN_OP_FILL:
    case QN_OP_ATOMRES:
        value = move(l);
        break;
    case QN_OP_BITOP:
        value = truth_table(l);
        break;
    case QN_OP_BFI:
    case QN_OP_BFE:
    case QN_OP_EXTR:
    case QN_OP_SHLHI:
    case QN_OP_SHRHI:
    case QN_OP_ASR:
    case QN_OP_ASRH:
        value = checked_shift(l);
        break;
    case QN_OP_POPCOUNT:
        value = count_bits(l, SOURCE(0));
        break;
    case QN_OP_FINDMSB:
        value = highest_bit(l, SOURCE(0));
        break;
    case QN_OP_BITREV:
        value = reverse_bits(l, SOURCE(0));
        break;
    default:
        return false;
    }
    qn_lower_write(l, &l->instr->dst, 0, value);
    return true;
}
