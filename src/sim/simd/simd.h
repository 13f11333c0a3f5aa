/* Vectors of one host register, for the files that are compiled once for each vector unit (see
 * base/cpu.h). Every operation gives the same bits on every unit.
 *
 * A mask is a vector with all or none of each lane's bits set. A set of lanes is a word with one
 * bit for each. A part is one vector of a union qn_lanes, and a row is four lanes of a vector. */
#pragma once

#include "sim/simd/lanes.h"

#define QN_VECTOR_LANES (QN_VECTOR_B / 4)
#define QN_VECTOR_ROWS (QN_VECTOR_LANES / 4)
#define QN_PARTS (QN_LANES / QN_VECTOR_LANES)
#define QN_WIDE (QN_VECTOR_B > 16) /* AVX2 or AVX-512 */
#define QN_VECTOR_INLINE static QN_ALWAYS_INLINE

typedef int32_t qn_vi __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef uint32_t qn_vu __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef float qn_vf __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef int16_t qn_vi16 __attribute__((vector_size(QN_VECTOR_B)));
typedef uint16_t qn_vu16 __attribute__((vector_size(QN_VECTOR_B)));
typedef long long qn_vraw __attribute__((vector_size(QN_VECTOR_B))); /* what intrinsics take */

typedef int32_t qn_any_word __attribute__((may_alias, aligned(1)));
typedef long long qn_any_pair __attribute__((may_alias, aligned(4)));

typedef int32_t qn_row __attribute__((vector_size(16), may_alias));
typedef float qn_float_row __attribute__((vector_size(16), may_alias));

/* QN_X86() names an intrinsic of this width. QN_EACH_ROW() lists `pattern(first lane, n)` for each
 * row. */
#if QN_VECTOR_B == 64
#include <immintrin.h>
#define QN_X86(name) _mm512_##name
#define QN_EACH_ROW(pattern, n) pattern(0, n), pattern(4, n), pattern(8, n), pattern(12, n)
#elif QN_VECTOR_B == 32
#include <immintrin.h>
#define QN_X86(name) _mm256_##name
#define QN_EACH_ROW(pattern, n) pattern(0, n), pattern(4, n)
#else
#define QN_EACH_ROW(pattern, n) pattern(0, n)
#ifdef __x86_64__
#include <emmintrin.h>
#define QN_X86(name) _mm_##name
#else
#include <arm_neon.h>
#endif
#endif

/* Whether there are instructions for all that SSE2 lacks. */
#if QN_WIDE || !defined(QN_X86)
#define QN_BEYOND_SSE2 1
#else
#define QN_BEYOND_SSE2 0
#endif

#define QN_FOR_EACH_PART(part)                                                                     \
    _Pragma("GCC unroll 8") for (unsigned part = 0; part < QN_PARTS; part++)

/* ---- Making vectors ---- */

#define QN_COUNT_UP(at, n) (at), (at) + 1, (at) + 2, (at) + 3
#define QN_LANE_NUMBERS ((qn_vi){QN_EACH_ROW(QN_COUNT_UP, 0)})

/* The numbers that the lanes of a part have in their SIMD group. */
QN_VECTOR_INLINE qn_vu qn_numbers_of_part(unsigned part)
{
    return (qn_vu)QN_LANE_NUMBERS + part * QN_VECTOR_LANES;
}

QN_VECTOR_INLINE qn_vi qn_splat(int32_t value)
{
    return (qn_vi){0} + value;
}

QN_VECTOR_INLINE qn_vu qn_splat_uint(uint32_t value)
{
    return (qn_vu){0} + value;
}

/* Adding 0 would lose the sign of -0. */
QN_VECTOR_INLINE qn_vf qn_splat_float(float value)
{
    return value - (qn_vf){0};
}

/* The memory need not be aligned. */
QN_VECTOR_INLINE qn_vi qn_load_vector(const void *memory)
{
    qn_vi value;
    __builtin_memcpy(&value, memory, sizeof(value));
    return value;
}

/* ---- Masks and sets of lanes ---- */

/* Each integer type has its own expansion: through casts, the depth test needs more registers. */
#define QN_SELECT(mask, if_set, if_clear) (((if_set) & (mask)) | ((if_clear) & ~(mask)))

QN_VECTOR_INLINE qn_vi qn_select(qn_vi mask, qn_vi if_set, qn_vi if_clear)
{
    return QN_SELECT(mask, if_set, if_clear);
}

QN_VECTOR_INLINE qn_vu qn_select_uint(qn_vi mask, qn_vu if_set, qn_vu if_clear)
{
    return QN_SELECT((qn_vu)mask, if_set, if_clear);
}

QN_VECTOR_INLINE qn_vf qn_select_float(qn_vi mask, qn_vf if_set, qn_vf if_clear)
{
    return (qn_vf)qn_select(mask, (qn_vi)if_set, (qn_vi)if_clear);
}

#if QN_VECTOR_B == 64
/* GCC 12 takes a comparison's result to be zero-extended even when it spills just its 16 bits. */
QN_VECTOR_INLINE uint32_t qn_lanes_of_comparison(uint16_t lanes)
{
    __asm__("" : "+k"(lanes));
    return lanes;
}
#endif

/* Of a mask, these are the lanes that are set. */
QN_VECTOR_INLINE uint32_t qn_negative_lanes(qn_vi value)
{
#if QN_VECTOR_B == 64
    return _mm512_movepi32_mask((qn_vraw)value);
#elif defined(QN_X86)
    return QN_X86(movemask_ps)((qn_vf)value);
#else
    return vaddvq_u32((uint32x4_t)(value >> 31 & 1 << QN_LANE_NUMBERS));
#endif
}

QN_VECTOR_INLINE uint32_t qn_nonzero_lanes(qn_vi value)
{
#if QN_VECTOR_B == 64
    return qn_lanes_of_comparison(_mm512_test_epi32_mask((qn_vraw)value, (qn_vraw)value));
#else
    return qn_negative_lanes(value != 0);
#endif
}

QN_VECTOR_INLINE uint32_t qn_lanes_at_most(qn_vu value, qn_vu limit)
{
#if QN_VECTOR_B == 64
    return qn_lanes_of_comparison(_mm512_cmple_epu32_mask((qn_vraw)value, (qn_vraw)limit));
#else
    return qn_negative_lanes(value <= limit);
#endif
}

/* One part of the mask of a SIMD group's set of lanes. Only AVX-512 can test for "not equal". */
QN_VECTOR_INLINE qn_vi qn_mask_of_part(uint32_t lanes, unsigned part)
{
    const qn_vu bits = 1u << qn_numbers_of_part(part);
    return QN_VECTOR_B == 64 ? (bits & lanes) != 0 : (bits & lanes) == bits;
}

/* These two convert between a SIMD group's masks and its sets of lanes. */
QN_VECTOR_INLINE uint32_t qn_collect_lanes(const uint32_t *mask)
{
    uint32_t lanes = 0;
    QN_FOR_EACH_PART(part)
        lanes |= qn_negative_lanes(((const qn_vi *)mask)[part]) << part * QN_VECTOR_LANES;
    return lanes;
}

QN_VECTOR_INLINE void qn_expand_lanes(uint32_t *mask, uint32_t lanes)
{
    QN_FOR_EACH_PART(part)
        ((qn_vi *)mask)[part] = qn_mask_of_part(lanes, part);
}

/* Bits of `lanes` beyond the vector's are ignored. */
QN_VECTOR_INLINE qn_vu qn_blend(uint32_t lanes, qn_vu if_in, qn_vu if_out)
{
#if QN_VECTOR_B == 64
    return (qn_vu)_mm512_mask_blend_epi32(lanes, (qn_vraw)if_out, (qn_vraw)if_in);
#else
    return qn_select_uint(qn_mask_of_part(lanes, 0), if_in, if_out);
#endif
}

/* `a + b` where `key` is not 0, and elsewhere `otherwise`. */
QN_VECTOR_INLINE qn_vf qn_add_unless_zero(qn_vi key, qn_vf a, qn_vf b, qn_vf otherwise)
{
#if QN_VECTOR_B == 64
    return _mm512_mask_add_ps(otherwise, _mm512_test_epi32_mask((qn_vraw)key, (qn_vraw)key), a, b);
#else
    return qn_select_float(key == 0, otherwise, a + b);
#endif
}

/* Stores `value` in those of the lanes with no negative `veto` where `key <= limit`, if `enabled`
 * is all ones, and returns those lanes. The set never leaves the vector unit on the way. */
QN_VECTOR_INLINE uint32_t qn_store_if_at_most(qn_vu *to, qn_vu value, qn_vi veto, qn_vu key,
                                              qn_vu limit, uint32_t enabled)
{
#if QN_VECTOR_B == 64
    const __mmask16 allowed = _mm512_cmpge_epi32_mask((qn_vraw)veto, _mm512_setzero_si512());
    const __mmask16 lanes = _mm512_mask_cmple_epu32_mask(allowed, (qn_vraw)key, (qn_vraw)limit);
    *to = (qn_vu)_mm512_mask_mov_epi32(
        (qn_vraw)*to, lanes, (qn_vraw)qn_select_uint(qn_splat((int32_t)enabled), value, *to));
    return qn_lanes_of_comparison(lanes);
#else
    const qn_vi lanes = (key <= limit) & (veto >= 0);
    *to = qn_select_uint(lanes & (int32_t)enabled, value, *to);
    return qn_negative_lanes(lanes);
#endif
}

/* ---- Integers ---- */

#if QN_WIDE
#define QN_CHOICE(type, order, x86, neon) (qn_vi) QN_X86(x86)((qn_vraw)a, (qn_vraw)b)
#elif defined(QN_X86)
#define QN_CHOICE(type, order, x86, neon) qn_select((qn_vi)((type)a order(type) b), a, b)
#else
#define QN_CHOICE(type, order, x86, neon) (qn_vi) neon((type)a, (type)b)
#endif
#define QN_DEFINE_CHOICE(name, ...)                                                                \
    QN_VECTOR_INLINE qn_vi name(qn_vi a, qn_vi b)                                                  \
    {                                                                                              \
        return QN_CHOICE(__VA_ARGS__);                                                             \
    }
QN_DEFINE_CHOICE(qn_min_int, qn_vi, <, min_epi32, vminq_s32)
QN_DEFINE_CHOICE(qn_max_int, qn_vi, >, max_epi32, vmaxq_s32)
QN_DEFINE_CHOICE(qn_min_uint, qn_vu, <, min_epu32, vminq_u32)
QN_DEFINE_CHOICE(qn_max_uint, qn_vu, >, max_epu32, vmaxq_u32)
QN_DEFINE_CHOICE(qn_max_halves, qn_vi16, >, max_epi16, vmaxq_s16)
QN_DEFINE_CHOICE(qn_min_uhalves, qn_vu16, <, min_epu16, vminq_u16)
QN_DEFINE_CHOICE(qn_max_uhalves, qn_vu16, >, max_epu16, vmaxq_u16)

QN_VECTOR_INLINE qn_vi qn_clamp_int(qn_vi value, qn_vi low, qn_vi high)
{
    return qn_min_int(qn_max_int(value, low), high);
}

QN_VECTOR_INLINE qn_vi qn_shift_right_logical(qn_vi value, int count)
{
    return (qn_vi)((qn_vu)value >> count);
}

QN_VECTOR_INLINE qn_vi qn_shift_left(qn_vi value, int count)
{
    return (qn_vi)((qn_vu)value << count);
}

QN_VECTOR_INLINE qn_vi qn_sign_extend_field(qn_vi word, unsigned first_bit, unsigned bits)
{
    return qn_shift_left(word, (int)(32 - first_bit - bits)) >> (int)(32 - bits);
}

/* The dot product of each lane's two 16-bit halves, which are below 32768. */
QN_VECTOR_INLINE qn_vi qn_dot_halves(qn_vi a, qn_vi b)
{
#ifdef QN_X86
    return (qn_vi)QN_X86(madd_epi16)((qn_vraw)a, (qn_vraw)b);
#else
    return vpaddq_s32(vmull_s16(vget_low_s16((qn_vi16)a), vget_low_s16((qn_vi16)b)),
                      vmull_high_s16((qn_vi16)a, (qn_vi16)b));
#endif
}

#if QN_BEYOND_SSE2
/* Each byte of `order` picks one from the same row of `bytes`. */
QN_VECTOR_INLINE qn_vi qn_shuffle_bytes(qn_vi bytes, qn_vi order)
{
#ifdef QN_X86
    return (qn_vi)QN_X86(shuffle_epi8)((qn_vraw)bytes, (qn_vraw)order);
#else
    return (qn_vi)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)order);
#endif
}
#endif

/* In each byte, which is below 16, moves bit i to bit 2i. */
QN_VECTOR_INLINE qn_vi qn_spread_nibbles(qn_vi value)
{
#if QN_BEYOND_SSE2
#define QN_SPREAD_NIBBLES(at, n) 0x05040100, 0x15141110, 0x45444140, 0x55545150
    return qn_shuffle_bytes((qn_vi){QN_EACH_ROW(QN_SPREAD_NIBBLES, 0)}, value);
#else
    value = (value | value << 2) & 0x33333333;
    return (value | value << 1) & 0x55555555;
#endif
}

/* In each half, which is below 128, moves bit i to bit 2i. */
QN_VECTOR_INLINE qn_vi qn_spread_halves(qn_vi value)
{
    return qn_spread_nibbles((value | value << 4) & 0x0f0f0f0f);
}

/* ---- Floats ---- */

/* These two give `b` if either is NaN. */
QN_VECTOR_INLINE qn_vf qn_min_float(qn_vf a, qn_vf b)
{
#ifdef QN_X86
    return QN_X86(min_ps)(a, b);
#else
    return qn_select_float(a < b, a, b);
#endif
}

QN_VECTOR_INLINE qn_vf qn_max_float(qn_vf a, qn_vf b)
{
#ifdef QN_X86
    return QN_X86(max_ps)(a, b);
#else
    return qn_select_float(a > b, a, b);
#endif
}

/* In these two, NaN gives `low`. */
QN_VECTOR_INLINE qn_vf qn_clamp(qn_vf value, qn_vf low, qn_vf high)
{
    return qn_min_float(qn_max_float(value, low), high);
}

QN_VECTOR_INLINE qn_vf qn_clamp_all(qn_vf value, float low, float high)
{
    return qn_clamp(value, qn_splat_float(low), qn_splat_float(high));
}

QN_VECTOR_INLINE qn_vf qn_square_root(qn_vf value)
{
    for (int i = 0; i < QN_VECTOR_LANES; i++)
        value[i] = __builtin_sqrtf(value[i]);
    return value;
}

QN_VECTOR_INLINE qn_vf qn_to_float(qn_vi value)
{
    return __builtin_convertvector(value, qn_vf);
}

QN_VECTOR_INLINE qn_vi qn_truncate(qn_vf value)
{
    return __builtin_convertvector(value, qn_vi);
}

/* To the nearest integer, and ties to even. Lanes out of range get any value. */
QN_VECTOR_INLINE qn_vi qn_round(qn_vf value)
{
#ifdef QN_X86
    return (qn_vi)QN_X86(cvtps_epi32)(value);
#else
    return vcvtnq_s32_f32(value);
#endif
}

QN_VECTOR_INLINE qn_vf qn_floor(qn_vf value)
{
#if QN_WIDE
    return QN_X86(floor_ps)(value);
#elif !defined(QN_X86)
    return vrndmq_f32(value);
#else
    const qn_vi whole = ((qn_vi)value & INT32_MAX) >= (int32_t)qn_float_bits(1 << 23);
    const qn_vf nearest = qn_to_float(qn_round(qn_select_float(whole, qn_splat_float(0), value)));
    return qn_select_float(whole, value, nearest + qn_to_float(nearest > value));
#endif
}

/* a * b + c, where the product is exact, so that fusing changes nothing. */
QN_VECTOR_INLINE qn_vf qn_add_exact_product(qn_vf a, qn_vf b, qn_vf c)
{
#if QN_WIDE
    return QN_X86(fmadd_ps)(a, b, c);
#elif !defined(QN_X86)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

#if QN_BEYOND_SSE2
/* Of the FP16 number in each lane's low half. A signalling NaN becomes a quiet one. */
QN_VECTOR_INLINE qn_vf qn_widen_halves(qn_vi words)
{
#if QN_VECTOR_B == 64
    return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((qn_vraw)words));
#elif !defined(QN_X86)
    return vcvt_f32_f16((float16x4_t)vmovn_s32(words));
#else
    const qn_vi low_halves = {0x05040100, 0x0d0c0908, 0, 0, 0x05040100, 0x0d0c0908, 0, 0};
    const qn_vraw rows = (qn_vraw)qn_shuffle_bytes(words, low_halves);
    return _mm256_cvtph_ps((__m128i)__builtin_shufflevector(rows, rows, 0, 2));
#endif
}
#endif

/* ---- Looking lanes up ---- */

/* Lane i gets lane `from[i] % QN_VECTOR_LANES`. */
QN_VECTOR_INLINE qn_vi qn_permute(qn_vi value, qn_vi from)
{
#if QN_VECTOR_B == 64
    return (qn_vi)_mm512_permutexvar_epi32((qn_vraw)from, (qn_vraw)value);
#elif QN_VECTOR_B == 32
    return (qn_vi)_mm256_permutevar8x32_epi32((qn_vraw)value, (qn_vraw)from);
#elif !defined(QN_X86)
    return qn_shuffle_bytes(value, (from & 3) * 0x04040404 + 0x03020100);
#else
    from &= QN_VECTOR_LANES - 1;
    return (qn_vi){value[from[0]], value[from[1]], value[from[2]], value[from[3]]};
#endif
}

/* A vector's lanes as numbers. Reading them back from memory is cheaper than extracting them. */
struct qn_indices {
    _Alignas(QN_VECTOR_B) uint32_t of[QN_VECTOR_LANES];
};

QN_VECTOR_INLINE void qn_spill_indices(struct qn_indices *out, qn_vi index)
{
    *(qn_vi *)out->of = index;
    __asm__("" : "+m"(*out));
}

/* Loads are what limits a gather, so one load serves two lanes. */
QN_VECTOR_INLINE size_t qn_index_at(const struct qn_indices *indices, unsigned lane)
{
    uint64_t both;
    __builtin_memcpy(&both, &indices->of[lane & ~1u], sizeof(both));
    __asm__("" : "+r"(both));
    return lane % 2 ? both >> 32 : (uint32_t)both;
}

/* QN_MERGE takes the lanes of a constant set from its last operand. With a broadcast from memory,
 * that is one operation. The hosts' own gathers are microcoded on many CPUs, and slower. */
#if QN_VECTOR_B == 64
#define QN_MERGE(lanes, old, new)                                                                  \
    (qn_vi) _mm512_mask_mov_epi32((qn_vraw)(old), lanes, (qn_vraw)(new))
#define QN_MERGE_PAIRS(pairs, old, new)                                                            \
    (qn_vi) _mm512_mask_mov_epi64((qn_vraw)(old), pairs, (qn_vraw)(new))
#define QN_ODD_PAIRS 0xaa
#define QN_JOIN_ROWS(row)                                                                          \
    QN_MERGE(0xff00, QN_MERGE(0xf0f0, row(0), row(4)), QN_MERGE(0xf0f0, row(8), row(12)))
#elif QN_VECTOR_B == 32
#define QN_MERGE(lanes, old, new)                                                                  \
    (qn_vi) _mm256_blend_epi32((qn_vraw)(old), (qn_vraw)(new), (lanes) & 0xff)
#define QN_MERGE_PAIRS QN_MERGE
#define QN_ODD_PAIRS 0xcc
#define QN_JOIN_ROWS(row) QN_MERGE(0xf0, row(0), row(4))
#endif

#if QN_WIDE
/* Otherwise GCC may keep each word apart until a branch that needs the vector, on the stack. */
QN_VECTOR_INLINE qn_vi qn_finish_gather(qn_vi words)
{
    __asm__ volatile("" : "+v"(words));
    return words;
}
#endif

/* Each lane reads the word that is its index times `step_B` bytes further. */
QN_VECTOR_INLINE qn_vi qn_gather_scaled(const void *base, const struct qn_indices *at,
                                        size_t step_B)
{
#define QN_AT(i) (*(const qn_any_word *)((const char *)base + qn_index_at(at, i) * step_B))
#if QN_WIDE
#define QN_WORD(i) qn_splat(QN_AT(i))
#define QN_ROW(i)                                                                                  \
    QN_MERGE(0x8888,                                                                               \
             QN_MERGE(0x4444, QN_MERGE(0x2222, QN_WORD(i), QN_WORD((i) + 1)), QN_WORD((i) + 2)),   \
             QN_WORD((i) + 3))
    return qn_finish_gather(QN_JOIN_ROWS(QN_ROW));
#undef QN_ROW
#undef QN_WORD
#else
    return (qn_vi){QN_AT(0), QN_AT(1), QN_AT(2), QN_AT(3)};
#endif
#undef QN_AT
}

QN_VECTOR_INLINE qn_vi qn_gather_words_at(const void *words, const struct qn_indices *at)
{
    return qn_gather_scaled(words, at, sizeof(uint32_t));
}

/* No index is negative. */
QN_VECTOR_INLINE qn_vi qn_gather_words(const void *words, qn_vi index)
{
    struct qn_indices at;
    qn_spill_indices(&at, index);
    return qn_gather_words_at(words, &at);
}

#define QN_EVERY_OTHER(at, n)                                                                      \
    (at) + (n), (at) + (n) + 2, (at) + (n) + QN_VECTOR_LANES, (at) + (n) + 2 + QN_VECTOR_LANES

/* The same for items of two words. */
QN_VECTOR_INLINE void qn_gather_pairs(qn_vi words[2], const void *pairs,
                                      const struct qn_indices *at)
{
    const qn_any_pair *table = pairs;
    qn_vi halves[2];
#pragma GCC unroll 2
    for (unsigned half = 0; half < 2; half++) {
#if QN_WIDE
#define QN_PAIR(i) ((qn_vraw){0} + table[qn_index_at(at, 2 * half + (i))])
#define QN_ROW(i) QN_MERGE_PAIRS(QN_ODD_PAIRS, QN_PAIR(i), QN_PAIR((i) + 1))
        halves[half] = qn_finish_gather(QN_JOIN_ROWS(QN_ROW));
#undef QN_ROW
#undef QN_PAIR
#else
        halves[half] = (qn_vi)(qn_vraw){table[qn_index_at(at, 2 * half)],
                                        table[qn_index_at(at, 2 * half + 1)]};
#endif
    }
    words[0] = __builtin_shufflevector(halves[0], halves[1], QN_EACH_ROW(QN_EVERY_OTHER, 0));
    words[1] = __builtin_shufflevector(halves[0], halves[1], QN_EACH_ROW(QN_EVERY_OTHER, 1));
}

/* Each lane gets lane `from % 32` of the group. */
QN_VECTOR_INLINE qn_vi qn_read_lanes(const union qn_lanes *values, qn_vi from)
{
#if QN_VECTOR_B == 64
    const qn_vraw *parts = (const qn_vraw *)values;
    return (qn_vi)_mm512_permutex2var_epi32(parts[0], (qn_vraw)from, parts[1]);
#else
    qn_vi result = {0};
    from &= QN_LANES - 1;
    if (!QN_WIDE)
        return qn_gather_words(values, from);
    QN_FOR_EACH_PART(part)
        result |= qn_permute(((const qn_vi *)values)[part], from) &
                  ((qn_vu)from / QN_VECTOR_LANES == part);
    return result;
#endif
}

/* Each lane's entry of a table of 16. */
QN_VECTOR_INLINE qn_vi qn_look_up(const int32_t *table, qn_vi index)
{
#if QN_VECTOR_B == 64
    return qn_permute(qn_load_vector(table), index);
#elif QN_VECTOR_B == 32
    return (qn_vi)_mm256_blendv_ps((qn_vf)qn_permute(qn_load_vector(table), index),
                                   (qn_vf)qn_permute(qn_load_vector(table + 8), index),
                                   (qn_vf)qn_shift_left(index, 28));
#elif !defined(QN_X86)
    return (qn_vi)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table),
                             (uint8x16_t)((index & 15) * 0x04040404 + 0x03020100));
#else
    return qn_gather_words(table, index);
#endif
}

#if QN_VECTOR_B == 64
/* For each half of a lane, the entry of a table of 256 that its low byte names. */
QN_VECTOR_INLINE qn_vi qn_look_up_halves(const uint16_t table[256], qn_vi index)
{
    qn_vraw quarters[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        quarters[i] =
            _mm512_permutex2var_epi16((qn_vraw)qn_load_vector(&table[64 * i]), (qn_vraw)index,
                                      (qn_vraw)qn_load_vector(&table[64 * i + 32]));
    const __mmask32 odd = _mm512_test_epi16_mask((qn_vraw)index, _mm512_set1_epi16(64));
    return (qn_vi)_mm512_mask_blend_epi16(
        _mm512_test_epi16_mask((qn_vraw)index, _mm512_set1_epi16(128)),
        _mm512_mask_blend_epi16(odd, quarters[0], quarters[1]),
        _mm512_mask_blend_epi16(odd, quarters[2], quarters[3]));
}
#endif

/* ---- Rows: four words of one item, where a vector has one word of each item ---- */

#define QN_SAME_LANE(at, n) (at) + (n), (at) + (n), (at) + (n), (at) + (n)
#define QN_WORD_OF_ROW(at, n) QN_SAME_LANE((at) / 4, 0)
#define QN_ZIP_WORDS(at, n)                                                                        \
    (at) + (n), (at) + (n) + QN_VECTOR_LANES, (at) + (n) + 1, (at) + (n) + 1 + QN_VECTOR_LANES
#define QN_ZIP_PAIRS(at, n)                                                                        \
    (at) + (n), (at) + (n) + 1, (at) + (n) + QN_VECTOR_LANES, (at) + (n) + 1 + QN_VECTOR_LANES

/* Gives each lane the value of lane n of its row, which in a fragment shader is its quad. */
#define QN_FROM_QUAD_LANE(vector, n)                                                               \
    __builtin_shufflevector(vector, vector, QN_EACH_ROW(QN_SAME_LANE, n))

/* Transposes each square of four rows that lie one above another. */
QN_VECTOR_INLINE void qn_transpose(qn_vi v[4])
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

/* Row i of the result is the 16 bytes at `rows[i]`, which need not be aligned. */
QN_VECTOR_INLINE qn_vi qn_load_rows(const void *const rows[QN_VECTOR_ROWS])
{
#if QN_VECTOR_B == 64
    qn_vraw all = _mm512_castsi128_si512(_mm_loadu_si128(rows[0]));
    all = _mm512_inserti32x4(all, _mm_loadu_si128(rows[1]), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128(rows[2]), 2);
    return (qn_vi)_mm512_inserti32x4(all, _mm_loadu_si128(rows[3]), 3);
#elif QN_VECTOR_B == 32
    return (qn_vi)_mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(rows[0])),
                                          _mm_loadu_si128(rows[1]), 1);
#else
    return qn_load_vector(rows[0]);
#endif
}

/* As qn_gather_words_at, for items of four words. */
QN_VECTOR_INLINE void qn_gather_fours(qn_vi words[4], const void *items,
                                      const struct qn_indices *at)
{
#define QN_ITEM(first, i) ((const qn_row *)items + qn_index_at(at, (first) + (i)))
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        words[i] = qn_load_rows((const void *const[]){QN_EACH_ROW(QN_ITEM, i)});
#undef QN_ITEM
    qn_transpose(words);
}

QN_VECTOR_INLINE qn_vi qn_repeat_row(qn_row row)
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
QN_VECTOR_INLINE qn_vi qn_word_to_each_row(const void *words)
{
    qn_row row;
    __builtin_memcpy(&row, words, sizeof(row));
    const qn_vi repeated = qn_repeat_row(row);
    return __builtin_shufflevector(repeated, repeated, QN_EACH_ROW(QN_WORD_OF_ROW, 0));
}

/* Lane i of `words[w]` gets word w of `rows[numbers[i * stride]]`. */
QN_VECTOR_INLINE void qn_gather_rows(qn_vi words[4], const qn_row *rows, const uint16_t *numbers,
                                     size_t stride)
{
#define QN_NUMBERED_ROW(at, i) &rows[numbers[((at) + (i)) * stride]]
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        words[i] = qn_load_rows((const void *const[]){QN_EACH_ROW(QN_NUMBERED_ROW, i)});
    qn_transpose(words);
}

/* `rows[i * stride]` gets lane i of the four vectors. */
QN_VECTOR_INLINE void qn_store_rows(qn_row *rows, size_t stride, qn_vi first, qn_vi second,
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
