/* Selects instructions for NIR's logic, shifts and bit fields. */
#include "driver/compiler/backend/select.h"

#define SHIFT_MASK 31u
#define TT_AND (QN_TT_A & QN_TT_B)

static nir_scalar source_scalar(const nir_alu_instr *alu, unsigned i)
{
    return nir_scalar_resolved(alu->src[i].src.ssa, alu->src[i].swizzle[0]);
}

struct qn_ref qn_select_bitop(struct qn_selector *s, unsigned truth_table, struct qn_ref a,
                              struct qn_ref b)
{
    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_BITOP, 1, a, b);

    instr->hw.truth_table = truth_table & QN_TT_ONES;
    return instr->dest[0];
}

struct qn_ref qn_select_extract(struct qn_selector *s, struct qn_ref value, struct qn_ref shift,
                                unsigned width)
{
    /* A width is known to work only with an immediate amount. */
    if (width && shift.file != QN_FILE_IMM)
        return qn_select_extract(s, qn_select_extract(s, value, shift, 0), qn_const(0), width);

    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_BFE, 1, value, shift, qn_const(0));

    instr->hw.width = (uint8_t)width;
    return instr->dest[0];
}

static bool is_comparison(nir_scalar scalar)
{
    return nir_scalar_is_alu(scalar) &&
           nir_alu_instr_is_comparison(nir_instr_as_alu(scalar.def->parent_instr));
}

/* As a select, `and` or `or` can absorb the comparison that makes one of its sources. */
static struct qn_ref select_boolean(struct qn_selector *s, const nir_alu_instr *alu,
                                    const struct qn_ref *src)
{
    if (alu->op == nir_op_inot)
        return qn_select_choice(s, src[0], qn_const(0), qn_const(1));
    for (int i = 1; i >= 0 && alu->op != nir_op_ixor; i--) {
        nir_scalar scalar = source_scalar(alu, (unsigned)i);

        if (is_comparison(scalar) && list_is_singular(&scalar.def->uses)) {
            return alu->op == nir_op_iand ? qn_select_choice(s, src[i], src[!i], qn_const(0))
                                          : qn_select_choice(s, src[i], qn_const(1), src[!i]);
        }
    }
    return (struct qn_ref){0};
}

/* An `and` with low ones is a field extraction, which needs no constant and absorbs a shift. */
static struct qn_ref select_field(struct qn_selector *s, const nir_alu_instr *alu,
                                  const struct qn_ref *src)
{
    unsigned m = src[1].file == QN_FILE_IMM;
    nir_scalar value = source_scalar(alu, !m);
    uint32_t mask = src[m].value;

    if (src[m].file != QN_FILE_IMM || !util_is_power_of_two_nonzero(mask + 1) || !mask)
        return (struct qn_ref){0};
    if (nir_scalar_is_alu(value) && nir_scalar_alu_op(value) == nir_op_ushr) {
        nir_scalar amount = nir_scalar_chase_alu_src(value, 1);

        if (nir_scalar_is_const(amount)) {
            return qn_select_extract(s, qn_scalar_word(s, nir_scalar_chase_alu_src(value, 0), 0),
                                     qn_const(nir_scalar_as_uint(amount) & SHIFT_MASK),
                                     util_bitcount(mask));
        }
    }
    return mask > QN_LARGEST_INLINE_INTEGER
               ? qn_select_extract(s, src[!m], qn_const(0), util_bitcount(mask))
               : (struct qn_ref){0};
}

static struct qn_ref select_logic(struct qn_selector *s, const nir_alu_instr *alu,
                                  struct qn_ref *src)
{
    unsigned tables[2] = {QN_TT_A, QN_TT_B};
    struct qn_ref special = {0};

    if (alu->def.bit_size == 1)
        special = select_boolean(s, alu, src);
    else if (alu->op == nir_op_iand)
        special = select_field(s, alu, src);
    if (special.file != QN_FILE_NONE)
        return special;
    if (alu->op == nir_op_inot)
        return qn_select_bitop(s, ~TT_AND, src[0], src[0]);

    for (unsigned i = 0; i < 2 && alu->def.bit_size == 32; i++) {
        nir_scalar scalar = source_scalar(alu, i);

        if (nir_scalar_is_alu(scalar) && nir_scalar_alu_op(scalar) == nir_op_inot) {
            src[i] = qn_scalar_word(s, nir_scalar_chase_alu_src(scalar, 0), 0);
            tables[i] = ~tables[i];
        }
    }
    if (alu->op == nir_op_ixor)
        return qn_select_bitop(s, tables[0] ^ tables[1], src[0], src[1]);
    return qn_select_bitop(
        s, alu->op == nir_op_iand ? tables[0] & tables[1] : tables[0] | tables[1], src[0], src[1]);
}

static bool is_masked_amount(nir_scalar amount)
{
    if (!nir_scalar_is_alu(amount) || nir_scalar_alu_op(amount) != nir_op_iand)
        return false;
    for (unsigned i = 0; i < 2; i++) {
        nir_scalar mask = nir_scalar_chase_alu_src(amount, i);

        if (nir_scalar_is_const(mask) && nir_scalar_as_uint(mask) <= SHIFT_MASK)
            return true;
    }
    return false;
}

/* NIR takes an amount modulo 32, and the hardware does not. */
static struct qn_ref shift_amount(struct qn_selector *s, const nir_alu_instr *alu,
                                  struct qn_ref amount)
{
    if (amount.file == QN_FILE_IMM)
        return qn_const(amount.value & SHIFT_MASK);
    if (is_masked_amount(source_scalar(alu, 1)))
        return amount;
    return qn_select_bitop(s, TT_AND, amount, qn_const(SHIFT_MASK));
}

static struct qn_ref shift_signed(struct qn_selector *s, struct qn_ref value, struct qn_ref amount)
{
    return QN_VALUE(s, QN_OP_ASR, qn_as_signed(value, true),
                    amount.file == QN_FILE_IMM ? amount : qn_part_of(amount, QN_LOW_HALF));
}

struct qn_ref qn_select_element(struct qn_selector *s, struct qn_ref value, unsigned bit_size,
                                unsigned index, bool is_signed)
{
    if (bit_size == 16) {
        value = qn_part_of(value, index ? QN_HIGH_HALF : QN_LOW_HALF);
        return QN_VALUE(s, QN_OP_IADD, qn_as_signed(value, is_signed), qn_const(0));
    }
    if (!is_signed)
        return qn_select_extract(s, value, qn_const(8 * index), 8);
    if (index < 3)
        value = QN_VALUE(s, QN_OP_BFI, value, qn_const(24 - 8 * index), qn_const(0));
    return shift_signed(s, value, qn_const(24));
}

/* The index is usually a constant, but NIR may merge those of several branches into a phi. */
static struct qn_ref extract_element(struct qn_selector *s, const struct qn_ref *src,
                                     unsigned bit_size, bool is_signed)
{
    if (src[1].file == QN_FILE_IMM)
        return qn_select_element(s, src[0], bit_size, src[1].value, is_signed);

    struct qn_ref amount =
        QN_VALUE(s, QN_OP_BFI, src[1], qn_const(util_logbase2(bit_size)), qn_const(0));

    return qn_select_element(s, qn_select_extract(s, src[0], amount, 0), bit_size, 0, is_signed);
}

static struct qn_ref extract_field(struct qn_selector *s, const nir_alu_instr *alu,
                                   const struct qn_ref *src)
{
    unsigned width = alu->op == nir_op_ubfe ? src[2].value & SHIFT_MASK : src[2].value;

    if (src[2].file != QN_FILE_IMM)
        return (struct qn_ref){0};
    if (!width)
        return qn_const(0);
    return qn_select_extract(s, src[0], shift_amount(s, alu, src[1]), width & SHIFT_MASK);
}

static struct qn_ref funnel_shift(struct qn_selector *s, const struct qn_ref *src)
{
    const unsigned amount_mask = 127;
    struct qn_ref amount = src[2].file == QN_FILE_IMM
                               ? qn_const(src[2].value & amount_mask)
                               : qn_select_bitop(s, TT_AND, src[2], qn_const(amount_mask));
    struct qn_ref shifted = QN_VALUE(s, QN_OP_EXTR, src[1], amount, src[0]);
    unsigned width = src[3].value & SHIFT_MASK;

    return width ? qn_select_extract(s, shifted, qn_const(0), width) : shifted;
}

struct qn_ref qn_select_bits(struct qn_selector *s, const nir_alu_instr *alu, struct qn_ref *src)
{
    switch (alu->op) {
    case nir_op_iand:
    case nir_op_ior:
    case nir_op_ixor:
    case nir_op_inot:
        return select_logic(s, alu, src);
    case nir_op_ishl:
        return QN_VALUE(s, QN_OP_BFI, src[0], shift_amount(s, alu, src[1]), qn_const(0));
    case nir_op_ushr:
        return qn_select_extract(s, src[0], shift_amount(s, alu, src[1]), 0);
    case nir_op_ishr:
        return shift_signed(s, src[0], shift_amount(s, alu, src[1]));
    case nir_op_extract_u8:
    case nir_op_extract_i8:
        return extract_element(s, src, 8, alu->op == nir_op_extract_i8);
    case nir_op_extract_u16:
    case nir_op_extract_i16:
        return extract_element(s, src, 16, alu->op == nir_op_extract_i16);
    case nir_op_ubfe:
    case nir_op_ubitfield_extract:
        return extract_field(s, alu, src);
    case nir_op_extract_quince:
        return funnel_shift(s, src);
    default:
        return (struct qn_ref){0};
    }
}
