/* Selects instructions for 8-bit and 16-bit values.
 *
 * A narrow value lies in the low bits of a whole register, and the bits above it mean nothing. So
 * truncation is free, and an operation whose low bits depend only on low bits is the 32-bit one.
 * FP16 has sums, products and fused multiply-adds of its own. All else comes here widened: the
 * narrow forms of shifts, comparisons and reciprocals have not passed conformance tests on silicon.
 */
#include "driver/compiler/backend/select.h"

#define HALF_SIGN_BIT 0x8000u
#define HALF_ONE 0x3c00u

static bool has_narrow_form(nir_op op)
{
    switch (op) {
    case nir_op_iadd:
    case nir_op_isub:
    case nir_op_ineg:
    case nir_op_imul:
    case nir_op_imad:
    case nir_op_iand:
    case nir_op_ior:
    case nir_op_ixor:
    case nir_op_inot:
    case nir_op_bcsel:
    case nir_op_fadd:
    case nir_op_fsub:
    case nir_op_fmul:
    case nir_op_ffma:
    case nir_op_fneg:
    case nir_op_fabs:
    /* These are how the rest are widened and narrowed again. */
    case nir_op_f2f32:
    case nir_op_i2i8:
    case nir_op_i2i16:
    case nir_op_i2i32:
    case nir_op_u2u8:
    case nir_op_u2u16:
    case nir_op_u2u32:
        return true;
    default:
        return nir_op_is_vec_or_mov(op);
    }
}

bool qn_must_widen(const nir_alu_instr *alu)
{
    const nir_op_info *info = &nir_op_infos[alu->op];

    for (unsigned i = 0; i < info->num_inputs; i++) {
        unsigned bit_size = nir_src_bit_size(alu->src[i].src);

        if ((bit_size == 8 || bit_size == 16) && !nir_alu_type_get_type_size(info->input_types[i]))
            return !has_narrow_form(alu->op);
    }
    return false;
}

static struct qn_ref low_half(struct qn_ref ref)
{
    return qn_part_of(ref, QN_LOW_HALF);
}

static struct qn_ref as_half(struct qn_ir_instr *instr)
{
    struct qn_ref value = instr->dest[0];

    instr->dest[0].part = QN_LOW_HALF;
    return value;
}

/* Adding -0 changes no float, so it only converts. */
struct qn_ref qn_select_to_half(struct qn_selector *s, struct qn_ref value)
{
    return as_half(QN_BUILD(s->at, QN_OP_FADD, 1, value, qn_const_float(-0.0f)));
}

struct qn_ref qn_select_from_half(struct qn_selector *s, struct qn_ref value)
{
    return QN_VALUE(s, QN_OP_FADD, low_half(value), qn_const_float(-0.0f));
}

static struct qn_ref select_half(struct qn_selector *s, nir_op op, const struct qn_ref *src)
{
    struct qn_ref a = low_half(src[0]), b = low_half(src[1]);

    switch (op) {
    case nir_op_fadd:
    case nir_op_fsub:
        b.neg = op == nir_op_fsub;
        return as_half(QN_BUILD(s->at, QN_OP_HADD, 1, a, b));
    case nir_op_fmul:
        return as_half(QN_BUILD(s->at, QN_OP_HMUL, 1, a, b));
    case nir_op_ffma:
        return as_half(QN_BUILD(s->at, QN_OP_HFMA, 1, a, b, low_half(src[2])));
    case nir_op_fneg:
        return qn_select_bitop(s, QN_TT_A ^ QN_TT_B, src[0], qn_const(HALF_SIGN_BIT));
    case nir_op_fabs:
        return qn_select_extract(s, src[0], qn_const(0), util_logbase2(HALF_SIGN_BIT));
    /* FP32 holds every integer that does not overflow FP16, so this rounds only once. */
    case nir_op_i2f16:
    case nir_op_u2f16:
        return qn_select_to_half(s,
                                 QN_VALUE(s, QN_OP_I2F, qn_as_signed(src[0], op == nir_op_i2f16)));
    case nir_op_f2f16:
    case nir_op_f2f16_rtne:
        return qn_select_to_half(s, src[0]);
    case nir_op_b2f16:
        return qn_select_choice(s, src[0], qn_const(HALF_ONE), qn_const(0));
    default:
        return (struct qn_ref){0};
    }
}

struct qn_ref qn_select_narrow(struct qn_selector *s, const nir_alu_instr *alu,
                               const struct qn_ref *src)
{
    unsigned from = nir_src_bit_size(alu->src[0].src), to = alu->def.bit_size;

    switch (alu->op) {
    case nir_op_i2i8:
    case nir_op_i2i16:
    case nir_op_i2i32:
        return to > from ? qn_select_element(s, src[0], from, 0, true) : src[0];
    case nir_op_u2u8:
    case nir_op_u2u16:
    case nir_op_u2u32:
        return to > from ? qn_select_element(s, src[0], from, 0, false) : src[0];
    case nir_op_f2f32:
        return from == 16 ? qn_select_from_half(s, src[0]) : src[0];
    case nir_op_b2i8:
    case nir_op_b2i16:
    case nir_op_unpack_32_2x16_split_x:
        return src[0];
    case nir_op_unpack_32_2x16_split_y:
        return qn_select_element(s, src[0], 16, 1, false);
    case nir_op_pack_32_2x16_split:
        return QN_VALUE(s, QN_OP_IADD, QN_VALUE(s, QN_OP_BFI, src[1], qn_const(16), qn_const(0)),
                        low_half(src[0]));
    default:
        return to == 16 ? select_half(s, alu->op, src) : (struct qn_ref){0};
    }
}
