/* The rare arithmetic that is not worth expressing in the IR, done a lane at a time. */
#include <string.h>

#include "sim/alter.h"
#include "sim/shader/program.h"

#define SMALL_FLOAT_BIAS 15
#define SHARED_MANTISSA_BITS 9

static __int128 integer(const struct qn_instr *instr, unsigned src, uint32_t value)
{
    return instr->src[src].sext ? (int32_t)value : (__int128)value;
}

/* The result is signed if any source is. */
static uint64_t saturate(const struct qn_instr *instr, const uint32_t args[4])
{
    bool multiplies = instr->op == QN_OP_IMAD || instr->op == QN_OP_IMSUB;
    __int128 value = integer(instr, 0, args[0]), term = integer(instr, 1, args[1]);
    if (multiplies) {
        value *= term;
        term = integer(instr, 2, args[2]);
    }
    value += instr->op == QN_OP_ISUB || instr->op == QN_OP_IMSUB ? -term : term;

    bool is_signed = instr->src[0].sext || instr->src[1].sext || instr->src[2].sext;
    __int128 beyond = (__int128)1 << (instr->dst.bits - is_signed);
    return QN_CLAMP(value, is_signed ? -beyond : 0, beyond - 1);
}

static uint32_t convert_toward_zero(const struct qn_instr *instr, uint32_t source)
{
    bool is_half = instr->dst.bits == 16;
    if (instr->low_byte)
        source = instr->src[0].sext ? (uint32_t)(int8_t)source : (uint8_t)source;
    int64_t value = integer(instr, 0, source), magnitude = value < 0 ? -value : value;
    if (is_half)
        magnitude = QN_MIN(magnitude, UINT16_MAX);

    int kept_bits = 1 + (is_half ? QN_F16_FRACTION_BITS : QN_F32_FRACTION_BITS);
    int dropped_bits = QN_MAX(64 - __builtin_clzll(magnitude | 1) - kept_bits, 0);
    magnitude = magnitude >> dropped_bits << dropped_bits;
    uint32_t bits = qn_float_bits((float)(value < 0 ? -magnitude : magnitude));
    return is_half ? qn_float_bits_to_half(bits) : bits;
}

/* ---- sRGB ---- */

static bool element_is_srgb(const struct qn_instr *instr, unsigned element)
{
    return element == 0 || instr->norm_format == QN_NORM_SRGB8;
}

static uint64_t unpack_srgb(const struct qn_instr *instr, uint32_t codes)
{
    uint64_t result = 0;
    for (unsigned i = 0; i <= instr->two; i++) {
        double value = (uint8_t)(codes >> 8 * i) / (double)UINT8_MAX;
        if (element_is_srgb(instr, i))
            value = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
        uint32_t bits = qn_float_bits((float)value);
        result |= (uint64_t)(instr->dst.bits == 16 ? qn_float_bits_to_half(bits) : bits)
                  << i * instr->dst.bits;
    }
    return result;
}

/* A NaN gives 0. */
static double clamp_positive(uint32_t bits, double max)
{
    double value = qn_bits_float(bits);
    return value > 0 ? QN_MIN(value, max) : 0;
}

static uint32_t pack_srgb(const struct qn_instr *instr, const uint32_t args[2])
{
    uint32_t codes = 0;
    for (unsigned i = 0; i < 2; i++) {
        double value = clamp_positive(args[i], 1);
        if (element_is_srgb(instr, i))
            value = value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
        codes |= (uint32_t)rint(value * UINT8_MAX) << 8 * i;
    }
    return codes;
}

/* ---- Packed floats. They round toward zero, as stores of these formats were seen to. ---- */

static int exponent_of(double value, int lowest)
{
    return value > 0 ? QN_MAX(ilogb(value), lowest) : lowest;
}

static uint32_t pack_small_float(uint32_t bits, int fraction_bits)
{
    uint32_t infinity = (2u * SMALL_FLOAT_BIAS + 1) << fraction_bits;
    if (bits == QN_F32_INFINITY || isnan(qn_bits_float(bits)))
        return infinity | (bits != QN_F32_INFINITY) << (fraction_bits - 1);

    double value = clamp_positive(bits, UINT16_MAX);
    int exponent = exponent_of(value, 1 - SMALL_FLOAT_BIAS);
    double significand = ldexp(value, fraction_bits - exponent);
    return ((uint32_t)(exponent + SMALL_FLOAT_BIAS - 1) << fraction_bits) +
           (uint32_t)(qn_altered(QN_ALTER_PACK_ROUNDING) ? rint(significand) : significand);
}

static uint32_t pack_shared_exponent(const uint32_t args[3])
{
    double values[3];
    int exponent = -SMALL_FLOAT_BIAS;
    for (unsigned i = 0; i < 3; i++) {
        values[i] = clamp_positive(args[i], UINT16_MAX);
        exponent = exponent_of(2 * values[i], exponent);
    }
    uint32_t word = (uint32_t)(exponent + SMALL_FLOAT_BIAS) << 3 * SHARED_MANTISSA_BITS;
    for (unsigned i = 0; i < 3; i++)
        word |= (uint32_t)ldexp(values[i], SHARED_MANTISSA_BITS - exponent)
                << i * SHARED_MANTISSA_BITS;
    return word;
}

static uint64_t compute(const struct qn_instr *instr, const uint32_t args[4])
{
    switch (instr->op) {
    case QN_OP_I2F:
        return convert_toward_zero(instr, args[0]);
    case QN_OP_UNPACKN:
        return unpack_srgb(instr, args[0]);
    case QN_OP_PACKN:
        return pack_srgb(instr, args);
    case QN_OP_PACKF:
        if (instr->packed_float == QN_PACKED_RGB9E5)
            return pack_shared_exponent(args);
        return pack_small_float(args[0], 6) | pack_small_float(args[1], 6) << 11 |
               pack_small_float(args[2], 5) << 22;
    default:
        return saturate(instr, args);
    }
}

bool qn_call_arithmetic(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    memset(exec->results, 0, 2 * sizeof(exec->results[0]));
    QN_FOR_EACH_LANE(lane, lanes)
    {
        uint32_t args[QN_MAX_SRCS];
        for (unsigned i = 0; i < QN_MAX_SRCS; i++)
            args[i] = exec->args[i].u[lane];
        uint64_t result = compute(qn_exec_instr(exec, index), args);
        exec->results[0].u[lane] = result;
        exec->results[1].u[lane] = result >> 32;
    }
    return true;
}

bool qn_call_lanewise(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    union qn_lanes *operands = exec->operands;
    QN_FOR_EACH_LANE(lane, lanes)
    operands[0].u[lane] =
        qn_ir_evaluate(index, operands[0].u[lane], operands[1].u[lane], operands[2].u[lane]);
    return true;
}
