/* The meaning of each lane-wise operation of the IR, as a C expression for one lane.
 *
 * The interpreter and the constant folder are made from this list; the host compiler must match it.
 * The sources are a, b and c as bits, and fa, fb and fc as floats. A mask is 0 or all ones. Float
 * arithmetic flushes denormals, and the bits of a NaN mean nothing until CANON has fixed them. */
#pragma once

#include <float.h>
#include <math.h>

#include "base/macros.h"
#include "sim/shader/half.h"

#define QN_MASK(condition) ((condition) ? UINT32_MAX : 0u)

/* The GPU's fused multiply-add flushes its exact result, and only then rounds. So it gives 0 where
 * a host may round up to the least normal number. For such a result the doubles are exact. */
static inline float qn_flushing_fma(float a, float b, float c)
{
    const float rounded = fmaf(a, b, c);
    if (fabsf(rounded) != FLT_MIN)
        return rounded;
    const double excess = ((double)c - rounded) + (double)a * b;
    return excess * rounded < 0 ? copysignf(0, rounded) : rounded;
}

/* X(name, sources, expression) */
#define QN_IR_INTEGER_OPS(X)                                                                       \
    X(ADD, 2, a + b)                                                                               \
    X(SUB, 2, a - b)                                                                               \
    X(MUL, 2, (a) * (b))                                                                           \
    X(MULHI_U, 2, (uint32_t)((uint64_t)a * b >> 32))                                               \
    X(MULHI_S, 2, (uint32_t)((int64_t)(int32_t)a * (int32_t)b >> 32))                              \
    X(AND, 2, (a) & (b))                                                                           \
    X(OR, 2, a | b)                                                                                \
    X(XOR, 2, a ^ b)                                                                               \
    X(SHL, 2, b < 32 ? a << (b & 31) : 0)                                                          \
    X(SHR, 2, b < 32 ? a >> (b & 31) : 0)                                                          \
    X(SAR, 2, (uint32_t)((int32_t)a >> QN_MIN(b, 31u)))                                            \
    X(PACK, 2, (a & UINT16_MAX) | b << 16)                                                         \
    X(SELECT, 3, (a & b) | (~a & c))

#define QN_IR_COMPARE_OPS(X)                                                                       \
    X(EQ, 2, QN_MASK(a == b))                                                                      \
    X(ULT, 2, QN_MASK(a < b))                                                                      \
    X(SLT, 2, QN_MASK((int32_t)a < (int32_t)b))                                                    \
    X(FEQ, 2, QN_MASK(fa == fb))                                                                   \
    X(FLT, 2, QN_MASK(fa < fb))                                                                    \
    X(FLE, 2, QN_MASK(fa <= fb))

/* Hosts differ on denormals in FMIN, FMAX, FLOOR and CEIL, so none may reach them where it could
 * show. F2I and F2U must be given values that they can hold. */
#define QN_IR_FLOAT_OPS(X)                                                                         \
    X(FADD, 2, qn_float_bits(fa + fb))                                                             \
    X(FMUL, 2, qn_float_bits((fa) * (fb)))                                                         \
    X(FMA, 3, qn_float_bits(fmaf(fa, fb, fc)))                                                     \
    X(FMA_FLUSH, 3, qn_float_bits(qn_flushing_fma(fa, fb, fc)))                                    \
    X(FDIV, 2, qn_float_bits(fa / fb))                                                             \
    X(FSQRT, 1, qn_float_bits(sqrtf(fa)))                                                          \
    X(FMIN, 2, qn_float_bits(fa < fb ? fa : fb))                                                   \
    X(FMAX, 2, qn_float_bits(fa > fb ? fa : fb))                                                   \
    X(FNEG, 1, a ^ QN_F32_SIGN)                                                                    \
    X(FABS, 1, a & ~QN_F32_SIGN)                                                                   \
    X(RINT, 1, qn_float_bits(rintf(fa)))                                                           \
    X(FLOOR, 1, qn_float_bits(floorf(fa)))                                                         \
    X(CEIL, 1, qn_float_bits(ceilf(fa)))                                                           \
    X(TRUNC, 1, qn_float_bits(truncf(fa)))                                                         \
    X(I2F, 1, qn_float_bits((float)(int32_t)a))                                                    \
    X(U2F, 1, qn_float_bits((float)a))                                                             \
    X(F2I, 1, (uint32_t)(int32_t)fa)                                                               \
    X(F2U, 1, (uint32_t)fa)                                                                        \
    X(CANON, 1, isnan(fa) ? QN_F32_NAN : a)

#define QN_IR_HALF_OPS(X)                                                                          \
    X(H2F, 1, qn_half_to_float_bits(a))                                                            \
    X(F2H, 1, qn_float_bits_to_half(a))

#define QN_IR_LANEWISE_OPS(X)                                                                      \
    QN_IR_INTEGER_OPS(X) QN_IR_COMPARE_OPS(X) QN_IR_FLOAT_OPS(X) QN_IR_HALF_OPS(X)

/* Defines qn_ir_ADD(a, b, c) and so on. */
#define QN_IR_DEFINE_LANE(name, sources, expression)                                               \
    static QN_ALWAYS_INLINE uint32_t qn_ir_##name(uint32_t a, uint32_t b, uint32_t c)              \
    {                                                                                              \
        float fa = qn_bits_float(a), fb = qn_bits_float(b), fc = qn_bits_float(c);                 \
        (void)fa, (void)fb, (void)fc;                                                              \
        return expression;                                                                         \
    }
QN_IR_LANEWISE_OPS(QN_IR_DEFINE_LANE)
