/* Conversions between floats and the numbers that a channel can hold. None depends on the host's
 * rounding or denormal mode. */
#pragma once

#include "base/macros.h"

#define QN_FLOAT_MANTISSA_BITS 23
#define QN_FLOAT_BIAS 127
#define QN_FLOAT_SIGN (1u << 31)
#define QN_FLOAT_INFINITY (255u << QN_FLOAT_MANTISSA_BITS)
#define QN_FLOAT_NAN (QN_FLOAT_INFINITY | 1u << (QN_FLOAT_MANTISSA_BITS - 1))

/* Halves, the 11-bit and 10-bit floats, and RGB9E5 all have this exponent. */
#define QN_SMALL_EXPONENT_BITS 5
#define QN_SMALL_BIAS 15
#define QN_HALF_MANTISSA_BITS 10
#define QN_HALF_SIGN (1u << 15)
#define QN_HALF_INFINITY (31u << QN_HALF_MANTISSA_BITS)
#define QN_SHARED_MANTISSA_BITS 9

static inline uint32_t qn_low_bits(unsigned count)
{
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

static inline int32_t qn_sign_extend(uint32_t value, unsigned bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static inline float qn_power_of_two(int exponent)
{
    return qn_bits_float((uint32_t)(exponent + QN_FLOAT_BIAS) << QN_FLOAT_MANTISSA_BITS);
}

/* NaN gives `low`. */
static inline float qn_clamp_float(float value, float low, float high)
{
    value = value > low ? value : low;
    return value < high ? value : high;
}

static inline float qn_half_to_float(uint32_t half)
{
    const uint32_t magnitude = half & (QN_HALF_SIGN - 1);
    const uint32_t moved = magnitude << (QN_FLOAT_MANTISSA_BITS - QN_HALF_MANTISSA_BITS);
    const uint32_t normal = moved + ((QN_FLOAT_BIAS - QN_SMALL_BIAS) << QN_FLOAT_MANTISSA_BITS);
    const uint32_t denormal = qn_float_bits(
        (float)(int32_t)magnitude * qn_power_of_two(1 - QN_SMALL_BIAS - QN_HALF_MANTISSA_BITS));
    const uint32_t bits = magnitude >> QN_HALF_MANTISSA_BITS == 0 ? denormal
                          : magnitude >= QN_HALF_INFINITY         ? moved | QN_FLOAT_INFINITY
                                                                  : normal;
    return qn_bits_float(bits | (half & QN_HALF_SIGN) << 16);
}

/* The product is exact in a double, so it is rounded only once. */
static inline uint32_t qn_float_to_unorm(float value, unsigned bits)
{
    return (uint32_t)(int32_t)((double)qn_clamp_float(value, 0, 1) * qn_low_bits(bits) + 0.5);
}

static inline uint32_t qn_float_to_snorm(float value, unsigned bits)
{
    const uint32_t magnitude = qn_float_to_unorm(__builtin_fabsf(value), bits - 1);
    return (value < 0 ? -magnitude : magnitude) & qn_low_bits(bits);
}
