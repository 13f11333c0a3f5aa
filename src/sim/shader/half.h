/* The layout of FP32 and FP16 numbers, and exact conversions between them. */
#pragma once

#include "base/macros.h"

#define QN_F32_FRACTION_BITS 23
#define QN_F32_BIAS 127
#define QN_F32_SIGN (1u << 31)
#define QN_F32_FRACTION ((1u << QN_F32_FRACTION_BITS) - 1)
#define QN_F32_INFINITY (255u << QN_F32_FRACTION_BITS)
#define QN_F32_NAN (QN_F32_INFINITY | 1u << (QN_F32_FRACTION_BITS - 1))
#define QN_F32_POWER_OF_TWO(exponent) ((uint32_t)(QN_F32_BIAS + (exponent)) << QN_F32_FRACTION_BITS)

#define QN_F16_FRACTION_BITS 10
#define QN_F16_BIAS 15
#define QN_F16_SIGN (1u << 15)
#define QN_F16_INFINITY (31u << QN_F16_FRACTION_BITS)
#define QN_F16_NAN (QN_F16_INFINITY | 1u << (QN_F16_FRACTION_BITS - 1))

#define QN_F16_DROPPED_BITS (QN_F32_FRACTION_BITS - QN_F16_FRACTION_BITS)
#define QN_F16_REBIAS QN_F32_POWER_OF_TWO(-QN_F16_BIAS)

/* Reads the low 16 bits. */
static inline uint32_t qn_half_to_float_bits(uint32_t half)
{
    uint32_t sign = (half & QN_F16_SIGN) << 16, magnitude = half & (QN_F16_SIGN - 1);
    if (magnitude >= QN_F16_INFINITY)
        return sign | QN_F32_INFINITY | magnitude << QN_F16_DROPPED_BITS;
    if (magnitude >> QN_F16_FRACTION_BITS)
        return sign | ((magnitude << QN_F16_DROPPED_BITS) + QN_F16_REBIAS);
    return sign | qn_float_bits((float)(int32_t)magnitude / (1 << 24));
}

/* Rounds to nearest even, as the host must be set to do. */
static inline uint32_t qn_float_bits_to_half(uint32_t bits)
{
    uint32_t sign = bits >> 16 & QN_F16_SIGN, magnitude = bits & ~QN_F32_SIGN;
    if (magnitude >= QN_F32_POWER_OF_TWO(16))
        return sign | (magnitude > QN_F32_INFINITY ? QN_F16_NAN : QN_F16_INFINITY);

    /* The last place of a number near one half is the step of FP16 denormals. */
    if (magnitude < QN_F32_POWER_OF_TWO(1 - QN_F16_BIAS))
        return sign | (qn_float_bits(qn_bits_float(magnitude) + 0.5f) - qn_float_bits(0.5f));

    uint32_t below_half = (1u << (QN_F16_DROPPED_BITS - 1)) - 1;
    uint32_t odd = magnitude >> QN_F16_DROPPED_BITS & 1;
    return sign | (magnitude - QN_F16_REBIAS + below_half + odd) >> QN_F16_DROPPED_BITS;
}
