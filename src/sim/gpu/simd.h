/* Host vectors, for the files that are compiled once for each vector unit. A set of lanes is a
 * word with one bit each. Every unit gives the same bits. */
#pragma once

#include "sim/shader/lanes.h"

#ifdef __x86_64__
#if QN_VECTOR_B == 16
#include <emmintrin.h>
#else
#include <immintrin.h>
#endif
#endif

#define QN_VECTOR_LANES (QN_VECTOR_B / 4)
#define QN_PARTS (QN_LANES / QN_VECTOR_LANES) /* vectors in a qn_lanes */

typedef uint32_t qn_vu __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef int32_t qn_vi __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef float qn_vf __attribute__((vector_size(QN_VECTOR_B), may_alias));

#define QN_FOR_EACH_PART(part)                                                                     \
    _Pragma("GCC unroll 8") for (unsigned part = 0; part < QN_PARTS; part++)

#if defined(__x86_64__) && QN_VECTOR_B == 64
#define QN_X86(operation) _mm512_##operation
#elif defined(__x86_64__) && QN_VECTOR_B == 32
#define QN_X86(operation) _mm256_##operation
#elif defined(__x86_64__)
#define QN_X86(operation) _mm_##operation
#endif

static QN_ALWAYS_INLINE qn_vu qn_splat(uint32_t value)
{
    return (qn_vu){0} + value;
}

static QN_ALWAYS_INLINE qn_vf qn_splat_float(float value)
{
    return value - (qn_vf){0};
}

/* `mask` is all ones or all zeros in each lane. */
static QN_ALWAYS_INLINE qn_vu qn_select(qn_vi mask, qn_vu if_set, qn_vu if_clear)
{
    return (if_set & (qn_vu)mask) | (if_clear & ~(qn_vu)mask);
}

static QN_ALWAYS_INLINE uint32_t qn_negative_lanes(qn_vi value)
{
#if QN_VECTOR_B == 64
    return _mm512_movepi32_mask((__m512i)value);
#elif defined(QN_X86)
    return QN_X86(movemask_ps)((qn_vf)value);
#else
    uint32_t lanes = 0;
    for (unsigned i = 0; i < QN_VECTOR_LANES; i++)
        lanes |= (uint32_t)(value[i] < 0) << i;
    return lanes;
#endif
}

static QN_ALWAYS_INLINE uint32_t qn_lanes_at_most(qn_vu value, qn_vu limit)
{
#if QN_VECTOR_B == 64
    return _mm512_cmple_epu32_mask((__m512i)value, (__m512i)limit);
#else
    return qn_negative_lanes(value <= limit);
#endif
}

/* Bits of `lanes` beyond the vector's are ignored. */
static QN_ALWAYS_INLINE qn_vu qn_blend(uint32_t lanes, qn_vu if_in, qn_vu if_out)
{
#if QN_VECTOR_B == 64
    return (qn_vu)_mm512_mask_blend_epi32(lanes, (__m512i)if_out, (__m512i)if_in);
#else
    static const union qn_lanes lane_bits = {.u = {1, 2, 4, 8, 16, 32, 64, 128}};
    const qn_vu bits = *(const qn_vu *)lane_bits.u;
    return qn_select((bits & lanes) == bits, if_in, if_out);
#endif
}

/* NaN gives `low`. */
static QN_ALWAYS_INLINE qn_vf qn_clamp(qn_vf value, qn_vf low, qn_vf high)
{
#ifdef QN_X86
    return QN_X86(min_ps)(QN_X86(max_ps)(value, low), high);
#else
    value = (qn_vf)qn_select(value > low, (qn_vu)value, (qn_vu)low);
    return (qn_vf)qn_select(value < high, (qn_vu)value, (qn_vu)high);
#endif
}

/* To the nearest even integer. Lanes out of range get any value. */
static QN_ALWAYS_INLINE qn_vi qn_round(qn_vf value)
{
#ifdef QN_X86
    return (qn_vi)QN_X86(cvtps_epi32)(value);
#else
    for (unsigned i = 0; i < QN_VECTOR_LANES; i++)
        value[i] = __builtin_rintf(value[i]);
    return __builtin_convertvector(value, qn_vi);
#endif
}
