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
typedef __m512i qn_x86_integers;
#elif defined(__x86_64__) && QN_VECTOR_B == 32
#define QN_X86(operation) _mm256_##operation
typedef __m256i qn_x86_integers;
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
    return qn_lanes_of_mask(_mm512_cmple_epu32_mask((__m512i)value, (__m512i)limit));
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

/* Stores `value` in those of the lanes with no negative `veto` where `key <= limit`, if `enabled`
 * is all ones, and returns those lanes. The set never leaves the vector unit on the way. */
static QN_ALWAYS_INLINE uint32_t qn_store_if_at_most(qn_vu *to, qn_vu value, qn_vi veto, qn_vu key,
                                                     qn_vu limit, uint32_t enabled)
{
#if QN_VECTOR_B == 64
    const __mmask16 allowed = _mm512_cmpge_epi32_mask((__m512i)veto, _mm512_setzero_si512());
    const __mmask16 lanes = _mm512_mask_cmple_epu32_mask(allowed, (__m512i)key, (__m512i)limit);
    *to = (qn_vu)_mm512_mask_mov_epi32((__m512i)*to, lanes,
                                       (__m512i)qn_select((qn_vi)qn_splat(enabled), value, *to));
    return qn_lanes_of_mask(lanes);
#else
    const qn_vi lanes = (key <= limit) & (veto >= 0);
    *to = qn_select(lanes & (int32_t)enabled, value, *to);
    return qn_negative_lanes(lanes);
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

static QN_ALWAYS_INLINE qn_vi qn_min(qn_vi a, qn_vi b)
{
#if QN_VECTOR_B > 16
    return (qn_vi)QN_X86(min_epi32)((qn_x86_integers)a, (qn_x86_integers)b);
#else
    return (qn_vi)qn_select(a < b, (qn_vu)a, (qn_vu)b);
#endif
}

static QN_ALWAYS_INLINE qn_vi qn_max(qn_vi a, qn_vi b)
{
#if QN_VECTOR_B > 16
    return (qn_vi)QN_X86(max_epi32)((qn_x86_integers)a, (qn_x86_integers)b);
#else
    return (qn_vi)qn_select(a > b, (qn_vu)a, (qn_vu)b);
#endif
}

static QN_ALWAYS_INLINE qn_vf qn_to_float(qn_vi value)
{
    return __builtin_convertvector(value, qn_vf);
}

/* ---- Rows: four words of one item, where a vector has one word of each item ---- */

#define QN_VECTOR_ROWS (QN_VECTOR_LANES / 4)

typedef int32_t qn_row __attribute__((vector_size(16), may_alias));
typedef float qn_float_row __attribute__((vector_size(16), may_alias));

/* Lists `pattern(first lane, ...)` for each row of a vector. */
#if QN_VECTOR_B == 64
#define QN_EACH_ROW(pattern, n) pattern(0, n), pattern(4, n), pattern(8, n), pattern(12, n)
#elif QN_VECTOR_B == 32
#define QN_EACH_ROW(pattern, n) pattern(0, n), pattern(4, n)
#else
#define QN_EACH_ROW(pattern, n) pattern(0, n)
#endif

#define QN_ZIP_WORDS(at, n)                                                                        \
    (at) + (n), (at) + (n) + QN_VECTOR_LANES, (at) + (n) + 1, (at) + (n) + 1 + QN_VECTOR_LANES
#define QN_ZIP_PAIRS(at, n)                                                                        \
    (at) + (n), (at) + (n) + 1, (at) + (n) + QN_VECTOR_LANES, (at) + (n) + 1 + QN_VECTOR_LANES
#define QN_WORD_OF_ROW(at, n) (at) / 4, (at) / 4, (at) / 4, (at) / 4

/* Transposes each square of four rows that lie one above another. */
static QN_ALWAYS_INLINE void qn_transpose(qn_vi v[4])
{
    const qn_vi low01 = __builtin_shufflevector(v[0], v[1], QN_EACH_ROW(QN_ZIP_WORDS, 0));
    const qn_vi high01 = __builtin_shufflevector(v[0], v[1], QN_EACH_ROW(QN_ZIP_WORDS, 2));
    const qn_vi low23 = __builtin_shufflevector(v[2], v[3], QN_EACH_ROW(QN_ZIP_WORDS, 0));
    const qn_vi high23 = __builtin_shufflevector(v[2], v[3], QN_EACH_ROW(QN_ZIP_WORDS, 2));
    v[0] = __builtin_shufflevector(low01, low23, QN_EACH_ROW(QN_ZIP_PAIRS, 0));
    v[1] = __builtin_shufflevector(low01, low23, QN_EACH_ROW(QN_ZIP_PAIRS, 2));
    v[2] = __builtin_shufflevector(high01, high23, QN_EACH_ROW(QN_ZIP_PAIRS, 0));
    v[3] = __builtin_shufflevector(high01, high23, QN_EACH_ROW(QN_ZIP_PAIRS, 2));
}

static QN_ALWAYS_INLINE qn_vi qn_repeat_row(qn_row row)
{
#if QN_VECTOR_B == 64
    return (qn_vi)_mm512_broadcast_i32x4((__m128i)row);
#elif QN_VECTOR_B == 32
    return (qn_vi)_mm256_broadcastsi128_si256((__m128i)row);
#else
    return row;
#endif
}

/* Row i of the result is all word i of `words`, which has QN_VECTOR_ROWS of them and may be read
 * for four. */
static QN_ALWAYS_INLINE qn_vi qn_word_to_each_row(const void *words)
{
    qn_row row;
    __builtin_memcpy(&row, words, sizeof(row));
    const qn_vi repeated = qn_repeat_row(row);
    return __builtin_shufflevector(repeated, repeated, QN_EACH_ROW(QN_WORD_OF_ROW, 0));
}

/* Lane i of `words[w]` gets word w of `rows[numbers[i * stride]]`. */
static QN_ALWAYS_INLINE void qn_gather_rows(qn_vi words[4], const qn_row *rows,
                                            const uint16_t *numbers, size_t stride)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        words[i] = qn_repeat_row(rows[numbers[i * stride]]);
#if QN_VECTOR_B == 64
        __m512i v =
            _mm512_inserti32x4((__m512i)words[i], (__m128i)rows[numbers[(i + 4) * stride]], 1);
        v = _mm512_inserti32x4(v, (__m128i)rows[numbers[(i + 8) * stride]], 2);
        words[i] = (qn_vi)_mm512_inserti32x4(v, (__m128i)rows[numbers[(i + 12) * stride]], 3);
#elif QN_VECTOR_B == 32
        words[i] = (qn_vi)_mm256_inserti128_si256((__m256i)words[i],
                                                  (__m128i)rows[numbers[(i + 4) * stride]], 1);
#endif
    }
    qn_transpose(words);
}

/* `rows[i * stride]` gets lane i of the four vectors. */
static QN_ALWAYS_INLINE void qn_store_rows(qn_row *rows, size_t stride, qn_vi first, qn_vi second,
                                           qn_vi third, qn_vi fourth)
{
    qn_vi v[4] = {first, second, third, fourth};
    qn_transpose(v);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        rows[i * stride] = __builtin_shufflevector(v[i], v[i], 0, 1, 2, 3);
#if QN_VECTOR_B > 16
        rows[(i + 4) * stride] = __builtin_shufflevector(v[i], v[i], 4, 5, 6, 7);
#endif
#if QN_VECTOR_B > 32
        rows[(i + 8) * stride] = __builtin_shufflevector(v[i], v[i], 8, 9, 10, 11);
        rows[(i + 12) * stride] = __builtin_shufflevector(v[i], v[i], 12, 13, 14, 15);
#endif
    }
}
