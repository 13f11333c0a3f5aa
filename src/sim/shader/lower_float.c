/* Lowers float arithmetic, conversions, normalised formats, cube coordinates and matrices. */
#include "sim/shader/lower.h"

#define SOURCE(src) qn_lower_read_float(l, src)

/* Adding this leaves an integer of either sign in the low bits, rounded to nearest even. */
#define INTEGER_ROUNDER (1.5f * (1 << QN_F32_FRACTION_BITS))

/* The product of two halves is exact in FP32. The sum is rounded to odd, which makes the later
 * rounding to FP16 come out as if it were the only one (Boldo and Melquiond, 2008). */
static qn_value half_fma(struct qn_sim_lowering *l, qn_value a, qn_value b, qn_value c)
{
    qn_value product = OP2(FMUL, a, b), sum = OP2(FADD, product, c);
    qn_value c_part = OP2(FADD, sum, OP1(FNEG, product));
    qn_value product_error = OP2(FADD, product, OP2(FADD, c_part, OP1(FNEG, sum)));
    qn_value error = OP2(FADD, product_error, OP2(FADD, c, OP1(FNEG, c_part)));

    qn_value rounded_away = OP2(SHR, OP2(XOR, error, sum), INT(31));
    qn_value odd = OP2(OR, OP2(SUB, sum, rounded_away), INT(1));
    return OP3(SELECT, OP2(FLT, FLOAT(0), OP1(FABS, error)), odd, sum);
}

/* A product that cancels a large addend leaves a multiple of the least denormal, which no rounding
 * lifts to a normal number. Then the host's own operation will do, and it is quicker. */
static qn_value single_fma(struct qn_sim_lowering *l, qn_value a, qn_value b, qn_value c)
{
    const float least_large = 0x1p-100f;
    if (NODE(c).op == QN_IR_CONST && fabsf(qn_bits_float(NODE(c).imm)) >= least_large)
        return OP3(FMA, a, b, c);
    return OP3(FMA_FLUSH, a, b, c);
}

static qn_value flush_denormal(struct qn_sim_lowering *l, qn_value value)
{
    return OP2(FMUL, value, FLOAT(1));
}

static qn_value round_to_integer(struct qn_sim_lowering *l, qn_value value)
{
    switch (l->instr->round) {
    case QN_ROUND_FLOOR:
        return OP1(FLOOR, flush_denormal(l, value));
    case QN_ROUND_CEIL:
        return OP1(CEIL, flush_denormal(l, value));
    case QN_ROUND_TRUNC:
        return OP1(TRUNC, value);
    default:
        return OP1(RINT, value);
    }
}

/* The difference between the lanes of a quad that have bit `step` of their number set and clear. */
static qn_value derivative(struct qn_sim_lowering *l, qn_value value, unsigned step)
{
    struct qn_sim_node low = {.op = QN_IR_SWIZZLE, .src = {value}}, high = low;
    for (unsigned lane = 0; lane < QN_QUAD_LANES; lane++) {
        low.imm |= (lane & ~step) << 2 * lane;
        high.imm |= (lane | step) << 2 * lane;
    }
    qn_value from = qn_ir_share(&l->builder, low), to = qn_ir_share(&l->builder, high);
    return OP2(FADD, to, OP1(FNEG, from));
}

static qn_value arithmetic(struct qn_sim_lowering *l)
{
    switch (l->instr->op) {
    case QN_OP_FADD:
    case QN_OP_HADD:
        return OP2(FADD, SOURCE(0), SOURCE(1));
    case QN_OP_FMUL:
    case QN_OP_HMUL:
        return OP2(FMUL, SOURCE(0), SOURCE(1));
    case QN_OP_FFMA:
        return single_fma(l, SOURCE(0), SOURCE(1), SOURCE(2));
    case QN_OP_HFMA:
        return half_fma(l, SOURCE(0), SOURCE(1), SOURCE(2));
    case QN_OP_ROUND:
        return round_to_integer(l, SOURCE(0));
    case QN_OP_DDX:
        return derivative(l, SOURCE(0), 1);
    case QN_OP_DDY:
        return derivative(l, SOURCE(0), 2);
    default:
        return 0;
    }
}

/* ---- Conversions ---- */

static qn_value sign_extend(struct qn_sim_lowering *l, qn_value value, unsigned bits)
{
    return OP2(SAR, OP2(SHL, value, INT(32 - bits)), INT(32 - bits));
}

static void lower_i2f(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    if (instr->toward_zero) {
        qn_lower_by_call(l, QN_CALL_ARITHMETIC);
        return;
    }
    bool is_signed = instr->src[0].sext;
    qn_value value = qn_lower_read_int(l, 0);
    if (instr->low_byte)
        value = is_signed ? sign_extend(l, value, 8) : OP2(AND, value, INT(UINT8_MAX));
    value = is_signed || NODE(value).possible <= INT32_MAX ? OP1(I2F, value) : OP1(U2F, value);
    qn_lower_write(l, &instr->dst, 0, qn_lower_to_format(l, value));
}

/* A NaN gives 0. */
static qn_value clamp(struct qn_sim_lowering *l, qn_value value, float low, float high)
{
    if (low != 0)
        value = OP3(SELECT, OP2(FEQ, value, value), value, FLOAT(0));
    return OP2(FMIN, OP2(FMAX, value, FLOAT(low)), FLOAT(high));
}

static void lower_f2i(struct qn_sim_lowering *l)
{
    static const struct {
        int64_t min, max;
    } ranges[] = {
        [QN_INT_U32] = {0, UINT32_MAX}, [QN_INT_S32] = {INT32_MIN, INT32_MAX},
        [QN_INT_U16] = {0, UINT16_MAX}, [QN_INT_S16] = {INT16_MIN, INT16_MAX},
        [QN_INT_U8] = {0, UINT8_MAX},   [QN_INT_S8] = {INT8_MIN, INT8_MAX},
    };
    enum qn_int_type type = l->instr->int_type;
    int64_t max = ranges[type].max;
    float beyond = (float)(max + 1);
    qn_value source = SOURCE(0);
    qn_value value = clamp(l, source, (float)ranges[type].min, nextafterf(beyond, 0));
    value = type == QN_INT_U32 ? OP1(F2U, value) : OP1(F2I, value);
    if (max >= INT32_MAX)
        value = OP3(SELECT, OP2(FLE, FLOAT(beyond), source), INT(max), value);
    qn_lower_write(l, &l->instr->dst, 0, value);
}

/* ---- Normalised formats ---- */

static bool is_srgb(enum qn_norm_format format)
{
    return format == QN_NORM_SRGB8 || format == QN_NORM_SRGB8_UNORM8;
}

static bool is_snorm(enum qn_norm_format format)
{
    return format == QN_NORM_SNORM8 || format == QN_NORM_SNORM16;
}

static unsigned element_bits(enum qn_norm_format format)
{
    return format == QN_NORM_UNORM16 || format == QN_NORM_SNORM16 ? 16 : 8;
}

/* A reciprocal in two parts is close enough to give the correctly rounded quotient. */
static qn_value unpack_element(struct qn_sim_lowering *l, qn_value code, unsigned bits,
                               bool is_signed)
{
    uint32_t one = (1u << (bits - is_signed)) - 1;
    float high = (float)(1.0 / one), low = (float)(1.0 / one - high);
    qn_value value = OP1(I2F, is_signed ? sign_extend(l, code, bits) : OP2(AND, code, INT(one)));
    value = OP3(FMA, value, FLOAT(high), OP2(FMUL, value, FLOAT(low)));
    return is_signed ? OP2(FMAX, value, FLOAT(-1)) : value;
}

static qn_value pack_element(struct qn_sim_lowering *l, unsigned src, unsigned bits, bool is_signed)
{
    float one = (float)((1u << (bits - is_signed)) - 1);
    qn_value value = clamp(l, SOURCE(src), is_signed ? -1 : 0, 1);
    return OP2(AND, OP3(FMA, value, FLOAT(one), FLOAT(INTEGER_ROUNDER)), INT((1u << bits) - 1));
}

static void lower_unpackn(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    unsigned bits = element_bits(instr->norm_format);
    bool is_signed = is_snorm(instr->norm_format);
    qn_value codes = qn_lower_read(l, &instr->src[0], 0);
    for (unsigned i = 0; i <= instr->two; i++) {
        qn_value value = unpack_element(l, OP2(SHR, codes, INT(i * bits)), bits, is_signed);
        struct qn_operand element = qn_operand_at(
            instr->dst.file, instr->dst.value + i * instr->dst.bits / 16, instr->dst.bits);
        qn_lower_write(l, &element, 0, qn_lower_to_format(l, value));
    }
}

static void lower_packn(struct qn_sim_lowering *l)
{
    unsigned bits = element_bits(l->instr->norm_format);
    bool is_signed = is_snorm(l->instr->norm_format);
    qn_value low = pack_element(l, 0, bits, is_signed), high = pack_element(l, 1, bits, is_signed);
    qn_lower_write(l, &l->instr->dst, 0, OP2(OR, low, OP2(SHL, high, INT(bits))));
}

static void lower_pack_rgb10a2(struct qn_sim_lowering *l)
{
    qn_value word = INT(0);
    for (unsigned i = 0; i < 4; i++)
        word = OP2(OR, word, OP2(SHL, pack_element(l, i, i < 3 ? 10 : 2, false), INT(10 * i)));
    qn_lower_write(l, &l->instr->dst, 0, word);
}

/* ---- Cube coordinates ---- */

struct cube_axes {
    qn_value x_major, y_major, negative;
};

static qn_value by_axis(struct qn_sim_lowering *l, const struct cube_axes *axes, qn_value x,
                        qn_value y, qn_value z)
{
    return OP3(SELECT, axes->x_major, x, OP3(SELECT, axes->y_major, y, z));
}

static qn_value by_side(struct qn_sim_lowering *l, const struct cube_axes *axes, qn_value value)
{
    return OP3(SELECT, axes->negative, OP1(FNEG, value), value);
}

static void lower_cube(struct qn_sim_lowering *l)
{
    qn_value x = SOURCE(0), y = SOURCE(1), z = SOURCE(2);
    qn_value size_x = OP1(FABS, x), size_y = OP1(FABS, y), size_z = OP1(FABS, z);
    struct cube_axes axes = {
        .x_major = OP2(AND, OP2(FLE, size_y, size_x), OP2(FLE, size_z, size_x)),
        .y_major = OP2(FLE, size_z, size_y),
    };
    qn_value major = by_axis(l, &axes, x, y, z);
    axes.negative = OP2(FLT, major, FLOAT(0));

    if (l->instr->cube == QN_CUBE_MAJOR) {
        /* The half above the face is undefined; poison shows up a shader that relies on it. */
        qn_value side = OP3(SELECT, axes.negative, INT(1), INT(0));
        qn_value face = OP2(OR, by_axis(l, &axes, INT(0), INT(2), INT(4)), side);
        qn_lower_write(l, &l->instr->dst, 0, OP1(CANON, flush_denormal(l, OP1(FABS, major))));
        qn_lower_write(l, &l->instr->dst, 1, OP2(PACK, face, INT(QN_POISON_BYTE)));
        return;
    }
    qn_value down = OP1(FNEG, y);
    qn_value numerator =
        l->instr->cube == QN_CUBE_S
            ? by_axis(l, &axes, by_side(l, &axes, OP1(FNEG, z)), x, by_side(l, &axes, x))
            : by_axis(l, &axes, down, by_side(l, &axes, z), down);
    qn_lower_write_float(l, OP2(FMUL, numerator, FLOAT(0.5f)));
}

/* ---- The matrix unit ---- */

/* One of the two elements that a lane has of a matrix, as FP32. */
static qn_value matrix_element(struct qn_sim_lowering *l, unsigned src, unsigned element)
{
    const struct qn_operand *matrix = &l->instr->src[src];
    if (matrix->file == QN_FILE_NONE)
        return FLOAT(-0.0f);

    qn_value value = qn_lower_read(l, matrix, matrix->count == 2 ? element : 0);
    if (matrix->count == 1) {
        value = element ? OP2(SHR, value, INT(16)) : OP2(AND, value, INT(UINT16_MAX));
        value = l->instr->matrix_type == QN_MATRIX_BF16_F32 ? OP2(SHL, value, INT(16))
                                                            : OP1(H2F, value);
    }
    value = matrix->abs ? OP1(FABS, value) : value;
    return matrix->neg ? OP1(FNEG, value) : value;
}

static void lower_matrix(struct qn_sim_lowering *l)
{
    const struct qn_operand *dst = &l->instr->dst;
    for (unsigned i = 0; i < 3 * 2; i++)
        qn_lower_argument(l, i, matrix_element(l, i / 2, i % 2));
    qn_lower_call(l, QN_CALL_MATRIX);

    const qn_value first = OP1(CANON, qn_lower_result(l, 0)),
                   second = OP1(CANON, qn_lower_result(l, 1));
    qn_lower_write(l, dst, 0,
                   dst->count == 2 ? first : OP2(PACK, OP1(F2H, first), OP1(F2H, second)));
    if (dst->count == 2)
        qn_lower_write(l, dst, 1, second);
}

static void lower_inline_unless(struct qn_sim_lowering *l, bool rare,
                                void (*lower)(struct qn_sim_lowering *))
{
    if (rare)
        qn_lower_by_call(l, QN_CALL_ARITHMETIC);
    else
        lower(l);
}

bool qn_lower_float(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    qn_value value = arithmetic(l);
    if (value)
        qn_lower_write_float(l, value);
    else if (instr->op == QN_OP_I2F)
        lower_i2f(l);
    else if (instr->op == QN_OP_F2I)
        lower_f2i(l);
    else if (instr->op == QN_OP_UNPACKN)
        lower_inline_unless(l, is_srgb(instr->norm_format), lower_unpackn);
    else if (instr->op == QN_OP_PACKN)
        lower_inline_unless(l, is_srgb(instr->norm_format), lower_packn);
    else if (instr->op == QN_OP_PACKF)
        lower_inline_unless(l, instr->packed_float != QN_PACKED_RGB10A2, lower_pack_rgb10a2);
    else if (instr->op == QN_OP_CUBE)
        lower_cube(l);
    else if (instr->op == QN_OP_MMA)
        lower_matrix(l);
    else
        return l->builder.failed;
    return true;
}
