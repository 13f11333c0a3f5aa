/* Selects instructions for NIR's arithmetic. Modifiers, saturation and comparisons come out as
 * instructions of their own, which fold.c merges into their neighbours. */
#include "base/debug.h"
#include "driver/compiler/backend/select.h"

#define SMALLEST_NORMAL_HALF 0x1p-14f

struct qn_ref qn_select_compare(struct qn_selector *s, enum qn_cc cc, struct qn_ref a,
                                struct qn_ref b, struct qn_ref x, struct qn_ref y)
{
    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_CSEL, 1, a, b, x, y);

    instr->hw.cc = cc;
    instr->hw.int_select = true;
    return instr->dest[0];
}

struct qn_ref qn_select_choice(struct qn_selector *s, struct qn_ref condition,
                               struct qn_ref if_true, struct qn_ref if_false)
{
    return qn_select_compare(s, QN_CC_ULT, condition, qn_const(1), if_false, if_true);
}

static struct qn_ref compare(struct qn_selector *s, enum qn_cc cc, const struct qn_ref *src,
                             bool holds)
{
    return qn_select_compare(s, cc, src[0], src[1], qn_const(holds), qn_const(!holds));
}

static struct qn_ref extremum(struct qn_selector *s, enum qn_cc cc, struct qn_ref a,
                              struct qn_ref b)
{
    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_MINMAX, 1, a, b);

    instr->hw.cc = cc;
    instr->hw.int_select = true;
    return instr->dest[0];
}

static struct qn_ref negated(struct qn_ref ref)
{
    ref.neg = !ref.neg;
    return ref;
}

static struct qn_ref absolute(struct qn_ref ref)
{
    ref.abs = true;
    return ref;
}

/* Adding -0 changes no float, so it applies a source's modifiers and nothing else. */
static struct qn_ref float_move(struct qn_selector *s, struct qn_ref value)
{
    return QN_VALUE(s, QN_OP_FADD, value, qn_const_float(-0.0f));
}

static struct qn_ref saturating(struct qn_selector *s, enum qn_op op, struct qn_ref a,
                                struct qn_ref b, bool is_signed)
{
    struct qn_ir_instr *instr =
        QN_BUILD(s->at, op, 1, qn_as_signed(a, is_signed), qn_as_signed(b, is_signed));

    instr->hw.sat = true;
    return instr->dest[0];
}

static struct qn_ref rounded(struct qn_selector *s, enum qn_round round, struct qn_ref value)
{
    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_ROUND, 1, value);

    instr->hw.round = round;
    return instr->dest[0];
}

static struct qn_ref to_integer(struct qn_selector *s, enum qn_int_type type, struct qn_ref value)
{
    struct qn_ir_instr *instr = QN_BUILD(s->at, QN_OP_F2I, 1, value);

    instr->hw.int_type = type;
    return instr->dest[0];
}

static struct qn_ref quantize_to_half(struct qn_selector *s, struct qn_ref value)
{
    struct qn_ref packed = QN_VALUE(s, QN_IR_PACK_HALVES, value, value);
    struct qn_ref widened = float_move(s, qn_part_of(packed, QN_LOW_HALF));

    return qn_select_compare(s, QN_CC_FLT, float_move(s, absolute(value)),
                             qn_const_float(SMALLEST_NORMAL_HALF),
                             QN_VALUE(s, QN_OP_FMUL, value, qn_const(0)), widened);
}

static struct qn_ref select_float(struct qn_selector *s, nir_op op, const struct qn_ref *src)
{
    switch (op) {
    case nir_op_fadd:
        return QN_VALUE(s, QN_OP_FADD, src[0], src[1]);
    case nir_op_fsub:
        return QN_VALUE(s, QN_OP_FADD, src[0], negated(src[1]));
    case nir_op_fmul:
        return QN_VALUE(s, QN_OP_FMUL, src[0], src[1]);
    case nir_op_ffma:
        return QN_VALUE(s, QN_OP_FFMA, src[0], src[1], src[2]);
    case nir_op_fneg:
        return float_move(s, negated(src[0]));
    case nir_op_fabs:
        return float_move(s, absolute(src[0]));
    case nir_op_fsat:
        return saturating(s, QN_OP_FADD, src[0], qn_const(0), false);
    case nir_op_fmin:
        return extremum(s, QN_CC_FLTN, src[0], src[1]);
    case nir_op_fmax:
        return extremum(s, QN_CC_FGTN, src[0], src[1]);
    case nir_op_ffloor:
        return rounded(s, QN_ROUND_FLOOR, src[0]);
    case nir_op_fceil:
        return rounded(s, QN_ROUND_CEIL, src[0]);
    case nir_op_ftrunc:
        return rounded(s, QN_ROUND_TRUNC, src[0]);
    case nir_op_fround_even:
        return rounded(s, QN_ROUND_EVEN, src[0]);
    case nir_op_frcp:
        return QN_VALUE(s, QN_OP_RCP, src[0]);
    case nir_op_frsq:
        return QN_VALUE(s, QN_OP_RSQRT, src[0]);
    case nir_op_fsqrt:
        return QN_VALUE(s, QN_OP_FMUL, src[0], QN_VALUE(s, QN_OP_SQRTFAC, src[0]));
    case nir_op_fsin_quince:
        return QN_VALUE(s, QN_OP_FMUL, src[0], QN_VALUE(s, QN_OP_SINFAC, src[0]));
    case nir_op_fexp2:
        return QN_VALUE(s, QN_OP_EXP2, src[0]);
    case nir_op_flog2:
        return QN_VALUE(s, QN_OP_LOG2, src[0]);
    case nir_op_fquantize2f16:
        return quantize_to_half(s, src[0]);
    default:
        return (struct qn_ref){0};
    }
}

static struct qn_ref add(struct qn_selector *s, struct qn_ref a, struct qn_ref b)
{
    if (a.file == QN_FILE_IMM && b.file != QN_FILE_IMM)
        return add(s, b, a);
    if (qn_is_const(b, 0))
        return a;
    if (b.file == QN_FILE_IMM && -b.value <= QN_LARGEST_INLINE_INTEGER)
        return QN_VALUE(s, QN_OP_ISUB, a, qn_const(-b.value));
    return QN_VALUE(s, QN_OP_IADD, a, b);
}

static struct qn_ref high_product(struct qn_selector *s, const struct qn_ref *src, bool is_signed)
{
    return QN_BUILD(s->at, QN_OP_IMAD, 2, qn_as_signed(src[0], is_signed),
                    qn_as_signed(src[1], is_signed), qn_const(0))
        ->dest[1];
}

static struct qn_ref select_integer(struct qn_selector *s, nir_op op, const struct qn_ref *src)
{
    switch (op) {
    case nir_op_iadd:
        return add(s, src[0], src[1]);
    case nir_op_isub:
        return QN_VALUE(s, QN_OP_ISUB, src[0], src[1]);
    case nir_op_ineg:
        return QN_VALUE(s, QN_OP_ISUB, qn_const(0), src[0]);
    case nir_op_iabs:
        return extremum(s, QN_CC_SGT, src[0], QN_VALUE(s, QN_OP_ISUB, qn_const(0), src[0]));
    case nir_op_imul:
        return QN_VALUE(s, QN_OP_IMAD, src[0], src[1], qn_const(0));
    case nir_op_imad:
        return QN_VALUE(s, QN_OP_IMAD, src[0], src[1], src[2]);
    case nir_op_imul_high:
    case nir_op_umul_high:
        return high_product(s, src, op == nir_op_imul_high);
    case nir_op_iadd_sat:
    case nir_op_uadd_sat:
        return saturating(s, QN_OP_IADD, src[0], src[1], op == nir_op_iadd_sat);
    case nir_op_isub_sat:
    case nir_op_usub_sat:
        return saturating(s, QN_OP_ISUB, src[0], src[1], op == nir_op_isub_sat);
    case nir_op_imin:
        return extremum(s, QN_CC_SLT, src[0], src[1]);
    case nir_op_imax:
        return extremum(s, QN_CC_SGT, src[0], src[1]);
    case nir_op_umin:
        return extremum(s, QN_CC_ULT, src[0], src[1]);
    case nir_op_umax:
        return extremum(s, QN_CC_UGT, src[0], src[1]);
    case nir_op_bit_count:
        return QN_VALUE(s, QN_OP_POPCOUNT, src[0]);
    case nir_op_ufind_msb:
        return QN_VALUE(s, QN_OP_FINDMSB, src[0]);
    case nir_op_bitfield_reverse:
        return QN_VALUE(s, QN_OP_BITREV, src[0]);
    default:
        return (struct qn_ref){0};
    }
}

static struct qn_ref select_comparison(struct qn_selector *s, nir_op op, const struct qn_ref *src)
{
    switch (op) {
    case nir_op_flt:
        return compare(s, QN_CC_FLT, src, true);
    case nir_op_fge:
        return compare(s, QN_CC_FGE, src, true);
    case nir_op_feq:
    case nir_op_fneu:
        return compare(s, QN_CC_FEQ, src, op == nir_op_feq);
    case nir_op_ilt:
    case nir_op_ige:
        return compare(s, QN_CC_SLT, src, op == nir_op_ilt);
    case nir_op_ult:
    case nir_op_uge:
        return compare(s, QN_CC_ULT, src, op == nir_op_ult);
    case nir_op_ieq:
    case nir_op_ine:
        return compare(s, QN_CC_IEQ, src, op == nir_op_ieq);
    case nir_op_bcsel:
        return qn_select_choice(s, src[0], src[1], src[2]);
    default:
        return (struct qn_ref){0};
    }
}

static struct qn_ref pack_normalised(struct qn_selector *s, unsigned op, enum qn_norm_format format,
                                     const struct qn_ref *src)
{
    struct qn_ir_instr *instr = qn_build(s->at, op, 1, op == QN_OP_PACKN ? 2 : 4, src);

    instr->hw.norm_format = format;
    return instr->dest[0];
}

static struct qn_ref select_conversion(struct qn_selector *s, nir_op op, const struct qn_ref *src)
{
    switch (op) {
    case nir_op_i2f32:
    case nir_op_u2f32:
        return QN_VALUE(s, QN_OP_I2F, qn_as_signed(src[0], op == nir_op_i2f32));
    case nir_op_f2i8:
    case nir_op_f2i16:
    case nir_op_f2i32:
        return to_integer(s, QN_INT_S32, src[0]);
    case nir_op_f2u8:
    case nir_op_f2u16:
    case nir_op_f2u32:
        return to_integer(s, QN_INT_U32, src[0]);
    case nir_op_b2f32:
        return qn_select_choice(s, src[0], qn_const_float(1.0f), qn_const(0));
    case nir_op_b2b1:
        return qn_select_choice(s, src[0], qn_const(1), qn_const(0));
    case nir_op_b2b32:
        return QN_VALUE(s, QN_OP_ISUB, qn_const(0), src[0]);
    case nir_op_b2i32:
    case nir_op_unpack_64_2x32_split_x:
        return src[0];
    case nir_op_pack_half_2x16_split:
        return QN_VALUE(s, QN_IR_PACK_HALVES, src[0], src[1]);
    case nir_op_unpack_half_2x16_split_x:
        return qn_select_from_half(s, src[0]);
    case nir_op_unpack_half_2x16_split_y:
        return float_move(s, qn_part_of(src[0], QN_HIGH_HALF));
    case nir_op_pack_unorm_2x16:
        return pack_normalised(s, QN_OP_PACKN, QN_NORM_UNORM16, src);
    case nir_op_pack_snorm_2x16:
        return pack_normalised(s, QN_OP_PACKN, QN_NORM_SNORM16, src);
    case nir_op_pack_unorm_4x8:
        return pack_normalised(s, QN_IR_PACK_BYTES, QN_NORM_UNORM8, src);
    case nir_op_pack_snorm_4x8:
        return pack_normalised(s, QN_IR_PACK_BYTES, QN_NORM_SNORM8, src);
    default:
        return (struct qn_ref){0};
    }
}

/* Vectors and addresses ----------------------------------------------------------------------- */

static struct qn_ref source_word(struct qn_selector *s, const nir_alu_instr *alu, unsigned i,
                                 unsigned component, unsigned word)
{
    return qn_scalar_word(s, nir_get_scalar(alu->src[i].src.ssa, alu->src[i].swizzle[component]),
                          word);
}

static void select_copy(struct qn_selector *s, const nir_alu_instr *alu, struct qn_ref *out)
{
    bool is_mov = alu->op == nir_op_mov;

    for (unsigned c = 0; c < alu->def.num_components; c++) {
        for (unsigned w = 0; w < (alu->def.bit_size == 64 ? 2u : 1u); w++)
            *out++ = source_word(s, alu, is_mov ? 0 : c, is_mov ? c : 0, w);
    }
}

static void unpack_normalised(struct qn_selector *s, const nir_alu_instr *alu,
                              enum qn_norm_format format, struct qn_ref packed)
{
    for (unsigned c = 0; c < alu->def.num_components; c += 2) {
        enum qn_part half = c ? QN_HIGH_HALF : QN_LOW_HALF;
        struct qn_ir_instr *instr =
            QN_BUILD(s->at, QN_OP_UNPACKN, 2,
                     qn_part_of(packed, alu->def.num_components == 4 ? half : QN_WHOLE));

        instr->hw.norm_format = format;
        instr->hw.two = true;
        qn_bind_results(s, &alu->def, c, instr);
    }
}

/* A pair of words, or one immediate. */
struct wide {
    struct qn_ref words[2];
    unsigned count;
};

static struct wide subtract_pairs(struct qn_selector *s, struct wide a, struct wide b)
{
    struct qn_ir_instr *instr = qn_build(s->at, QN_OP_ISUB, 2, a.count + b.count, NULL);

    for (unsigned i = 0; i < instr->src_count; i++) {
        instr->src[i] = i < a.count ? a.words[i] : b.words[i - a.count];
        instr->src[i].operand = i >= a.count;
    }
    return (struct wide){{instr->dest[0], instr->dest[1]}, 2};
}

/* The hardware's 64-bit sum is not known to carry, but its difference has been checked on pairs of
 * registers, and so has a - (0 - b). Any other operand would need copies that undo the gain. */
static struct wide add_or_subtract_wide(struct qn_selector *s, const nir_alu_instr *alu)
{
    const struct wide a = {{source_word(s, alu, 0, 0, 0), source_word(s, alu, 0, 0, 1)}, 2};
    const struct wide b = {{source_word(s, alu, 1, 0, 0), source_word(s, alu, 1, 0, 1)}, 2};
    bool is_native = !qn_debug(QN_DEBUG_PROVEN);

    for (unsigned w = 0; w < 2; w++)
        is_native &= a.words[w].file == QN_FILE_GPR && b.words[w].file == QN_FILE_GPR;
    if (is_native) {
        return subtract_pairs(
            s, a,
            alu->op == nir_op_isub ? b : subtract_pairs(s, (struct wide){{qn_const(0)}, 1}, b));
    }
    if (alu->op == nir_op_isub) {
        const struct qn_ref lows[] = {a.words[0], b.words[0]};
        struct qn_ref high = QN_VALUE(s, QN_OP_ISUB, a.words[1], b.words[1]);
        struct qn_ref low = QN_VALUE(s, QN_OP_ISUB, lows[0], lows[1]);

        return (struct wide){
            {low, QN_VALUE(s, QN_OP_ISUB, high, compare(s, QN_CC_ULT, lows, true))}, 2};
    }

    struct qn_ref high = add(s, a.words[1], b.words[1]), low = add(s, a.words[0], b.words[0]);

    return (struct wide){
        {low, add(s, high, compare(s, QN_CC_ULT, (struct qn_ref[]){low, a.words[0]}, true))}, 2};
}

/* Operations with more than one word in a source or the result. */
static bool select_wide(struct qn_selector *s, const nir_alu_instr *alu, const struct qn_ref *src,
                        struct qn_ref *out)
{
    switch (alu->op) {
    case nir_op_unpack_unorm_2x16:
        unpack_normalised(s, alu, QN_NORM_UNORM16, src[0]);
        return true;
    case nir_op_unpack_snorm_2x16:
        unpack_normalised(s, alu, QN_NORM_SNORM16, src[0]);
        return true;
    case nir_op_unpack_unorm_4x8:
        unpack_normalised(s, alu, QN_NORM_UNORM8, src[0]);
        return true;
    case nir_op_unpack_snorm_4x8:
        unpack_normalised(s, alu, QN_NORM_SNORM8, src[0]);
        return true;
    case nir_op_unpack_64_2x32:
        out[0] = src[0];
        out[1] = source_word(s, alu, 0, 0, 1);
        return true;
    case nir_op_unpack_64_2x32_split_y:
        out[0] = source_word(s, alu, 0, 0, 1);
        return true;
    default:
        return false;
    }
}

static bool select_address(struct qn_selector *s, const nir_alu_instr *alu,
                           const struct qn_ref *src, struct qn_ref *out)
{
    switch (alu->op) {
    case nir_op_pack_64_2x32:
    case nir_op_pack_64_2x32_split:
    case nir_op_u2u64:
        out[0] = src[0];
        out[1] = alu->op == nir_op_u2u64 ? qn_const(0) : src[1];
        return nir_src_bit_size(alu->src[0].src) == 32;
    case nir_op_iadd:
    case nir_op_isub:
        memcpy(out, add_or_subtract_wide(s, alu).words, 2 * sizeof(*out));
        return true;
    case nir_op_bcsel:
        for (unsigned w = 0; w < 2; w++)
            out[w] = qn_select_choice(s, src[0], source_word(s, alu, 1, 0, w),
                                      source_word(s, alu, 2, 0, w));
        return true;
    default:
        return false;
    }
}

static bool select_scalar(struct qn_selector *s, const nir_alu_instr *alu, struct qn_ref *src,
                          struct qn_ref *out)
{
    static struct qn_ref (*const families[])(struct qn_selector *, nir_op,
                                             const struct qn_ref *) = {
        select_float, select_integer, select_comparison, select_conversion};

    if (alu->def.num_components > 1 || qn_must_widen(alu))
        return false;
    if (alu->def.bit_size == 64)
        return select_address(s, alu, src, out);
    if (nir_src_bit_size(alu->src[0].src) == 64 && alu->op != nir_op_u2u32 &&
        alu->op != nir_op_unpack_64_2x32_split_x)
        return false;

    struct qn_ref result = qn_select_narrow(s, alu, src);

    if (result.file == QN_FILE_NONE)
        result = qn_select_bits(s, alu, src);
    for (unsigned i = 0; i < ARRAY_SIZE(families) && result.file == QN_FILE_NONE; i++)
        result = families[i](s, alu->op, src);
    if (result.file != QN_FILE_NONE)
        *out = result;
    return result.file != QN_FILE_NONE;
}

void qn_select_alu(struct qn_selector *s, nir_alu_instr *alu)
{
    const nir_op_info *info = &nir_op_infos[alu->op];
    struct qn_ref *out = qn_words(s, &alu->def);
    struct qn_ref src[QN_MAX_SRCS] = {0};
    unsigned count = 0;

    if (nir_op_is_vec_or_mov(alu->op)) {
        select_copy(s, alu, out);
        return;
    }
    /* The low word of each component that is read, in order. */
    for (unsigned i = 0; i < info->num_inputs; i++) {
        for (unsigned c = 0; c < MAX2(info->input_sizes[i], 1u) && count < QN_MAX_SRCS; c++)
            src[count++] = source_word(s, alu, i, c, 0);
    }
    if (!select_wide(s, alu, src, out) && !select_scalar(s, alu, src, out)) {
        qn_ir_fail(s->ir, "the operation %s (%u x %u bits) is not supported", info->name,
                   alu->def.num_components, alu->def.bit_size);
    }
}
