/* The host's vector registers, for the files that are compiled once for each vector unit. */
#pragma once

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "sim/shader/lanes.h"

#define QN_VECTOR_LANES (QN_VECTOR_B / 4)
#define QN_VECTOR_PARTS (QN_LANES / QN_VECTOR_LANES)

typedef uint32_t qn_vector __attribute__((vector_size(QN_VECTOR_B)));

static const union qn_lanes qn_lane_numbers = {.u = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                     11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                     22, 23, 24, 25, 26, 27, 28, 29, 30, 31}};

static QN_ALWAYS_INLINE qn_vector qn_vector_lanes(unsigned part)
{
    return ((const qn_vector *)qn_lane_numbers.u)[part];
}

static QN_ALWAYS_INLINE qn_vector qn_vector_permute(qn_vector value, qn_vector from)
{
#if QN_VECTOR_B == 64
    return (qn_vector)_mm512_permutexvar_epi32((__m512i)from, (__m512i)value);
#elif QN_VECTOR_B == 32
    return (qn_vector)_mm256_permutevar8x32_epi32((__m256i)value, (__m256i)from);
#else
    qn_vector result = value;
    for (unsigned i = 0; i < QN_VECTOR_LANES; i++)
        result[i] = value[from[i]];
    return result;
#endif
}

/* A bit for each lane of a mask. */
static QN_ALWAYS_INLINE uint32_t qn_vector_bits(qn_vector mask)
{
#if QN_VECTOR_B == 64
    return _mm512_movepi32_mask((__m512i)mask);
#elif QN_VECTOR_B == 32
    return _mm256_movemask_ps((__m256)mask);
#elif defined(__SSE2__)
    return _mm_movemask_ps((__m128)mask);
#else
    return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
#endif
}

static QN_ALWAYS_INLINE qn_vector qn_vector_mask(uint32_t lanes, unsigned part)
{
    return (qn_vector)((1u << qn_vector_lanes(part) & lanes) != 0);
}

static QN_ALWAYS_INLINE uint32_t qn_collect_lanes(const uint32_t *mask)
{
    uint32_t lanes = 0;
    for (unsigned part = 0; part < QN_VECTOR_PARTS; part++)
        lanes |= qn_vector_bits(((const qn_vector *)mask)[part]) << part * QN_VECTOR_LANES;
    return lanes;
}

static QN_ALWAYS_INLINE void qn_expand_lanes(uint32_t *mask, uint32_t lanes)
{
    for (unsigned part = 0; part < QN_VECTOR_PARTS; part++)
        ((qn_vector *)mask)[part] = qn_vector_mask(lanes, part);
}
