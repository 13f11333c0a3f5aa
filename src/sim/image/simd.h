/* Vectors of one host register, for code that is compiled once for each vector unit. Every
 * operation gives the same bits on every unit. A mask has all or none of a lane's bits set. */
#pragma once

#include <string.h>

#include "sim/image/numbers.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define WIDTH (QN_VECTOR_B / 4)
#define VECTOR_INLINE static QN_ALWAYS_INLINE

typedef float vfloat __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef int32_t vint __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef uint32_t vuint __attribute__((vector_size(QN_VECTOR_B), may_alias));
typedef uint16_t vhalves __attribute__((vector_size(QN_VECTOR_B)));
typedef int16_t vsigned_halves __attribute__((vector_size(QN_VECTOR_B)));
typedef long long vraw __attribute__((vector_size(QN_VECTOR_B)));

/* X86() names an intrinsic of this width. QUADS() repeats a pattern for each four lanes. */
#if QN_VECTOR_B == 64
#define X86(name) _mm512_##name
#define QUADS(pattern, i) pattern(0, i), pattern(4, i), pattern(8, i), pattern(12, i)
#elif QN_VECTOR_B == 32
#define X86(name) _mm256_##name
#define QUADS(pattern, i) pattern(0, i), pattern(4, i)
#else
#define QUADS(pattern, i) pattern(0, i)
#ifdef __x86_64__
#define X86(name) _mm_##name
#endif
#endif
#define WIDE (QN_VECTOR_B > 16)

#define SAME_LANE(first, i) (first) + (i), (first) + (i), (first) + (i), (first) + (i)
#define EACH_LANE(first, i) (first), (first) + 1, (first) + 2, (first) + 3

/* Gives each lane the value of lane i of its quad. */
#define FROM_QUAD_LANE(vector, i) __builtin_shufflevector(vector, vector, QUADS(SAME_LANE, i))
#define LANE_NUMBERS ((vint){QUADS(EACH_LANE, 0)})

VECTOR_INLINE vint splat(int32_t value)
{
    return (vint){0} + value;
}

VECTOR_INLINE vfloat splat_float(float value)
{
    return (vfloat)splat((int32_t)qn_float_bits(value));
}

VECTOR_INLINE vint pick(vint mask, vint chosen, vint otherwise)
{
    return (mask & chosen) | (~mask & otherwise);
}

VECTOR_INLINE vfloat pick_float(vint mask, vfloat chosen, vfloat otherwise)
{
    return (vfloat)pick(mask, (vint)chosen, (vint)otherwise);
}

/* Bit i is set if lane i is not 0. */
VECTOR_INLINE uint32_t nonzero_lanes(vint value)
{
#if QN_VECTOR_B == 64
    return qn_lanes_of_mask(_mm512_test_epi32_mask((vraw)value, (vraw)value));
#elif defined(X86)
    return (uint32_t)X86(movemask_ps)((vfloat)(value != 0));
#else
    return (value[0] != 0) | (value[1] != 0) << 1 | (value[2] != 0) << 2 | (value[3] != 0) << 3;
#endif
}

#if WIDE
#define CHOOSE(type, intrinsic, order) (vint) X86(intrinsic)((vraw)a, (vraw)b)
#else
#define CHOOSE(type, intrinsic, order) pick((vint)((type)a order(type) b), a, b)
#endif
#define LANEWISE_CHOICE(name, type, intrinsic, order)                                              \
    VECTOR_INLINE vint name(vint a, vint b)                                                        \
    {                                                                                              \
        return CHOOSE(type, intrinsic, order);                                                     \
    }
LANEWISE_CHOICE(min_int, vint, min_epi32, <)
LANEWISE_CHOICE(max_int, vint, max_epi32, >)
LANEWISE_CHOICE(min_uint, vuint, min_epu32, <)
LANEWISE_CHOICE(max_uint, vuint, max_epu32, >)
LANEWISE_CHOICE(max_halves, vsigned_halves, max_epi16, >)
LANEWISE_CHOICE(min_uhalves, vhalves, min_epu16, <)
LANEWISE_CHOICE(max_uhalves, vhalves, max_epu16, >)

VECTOR_INLINE vint clamp_int(vint value, vint low, vint high)
{
    return min_int(max_int(value, low), high);
}

/* These two give `b` if either is NaN. */
VECTOR_INLINE vfloat min_float(vfloat a, vfloat b)
{
#ifdef X86
    return X86(min_ps)(a, b);
#else
    return pick_float(a < b, a, b);
#endif
}

VECTOR_INLINE vfloat max_float(vfloat a, vfloat b)
{
#ifdef X86
    return X86(max_ps)(a, b);
#else
    return pick_float(a > b, a, b);
#endif
}

/* NaN gives `low`. */
VECTOR_INLINE vfloat clamp_float(vfloat value, float low, float high)
{
    return min_float(max_float(value, splat_float(low)), splat_float(high));
}

VECTOR_INLINE vfloat square_root(vfloat value)
{
    for (int i = 0; i < WIDTH; i++)
        value[i] = __builtin_sqrtf(value[i]);
    return value;
}

VECTOR_INLINE vint shift_right_logical(vint value, int count)
{
    return (vint)((vuint)value >> count);
}

VECTOR_INLINE vint shift_left(vint value, int count)
{
    return (vint)((vuint)value << count);
}

VECTOR_INLINE vint sign_extend_field(vint word, unsigned first_bit, unsigned bits)
{
    return shift_left(word, (int)(32 - first_bit - bits)) >> (int)(32 - bits);
}

VECTOR_INLINE vfloat to_float(vint value)
{
    return __builtin_convertvector(value, vfloat);
}

VECTOR_INLINE vint truncate_to_int(vfloat value)
{
    return __builtin_convertvector(value, vint);
}

VECTOR_INLINE vint round_to_int(vfloat value)
{
#ifdef X86
    return (vint)X86(cvtps_epi32)(value);
#else
    for (int i = 0; i < WIDTH; i++)
        value[i] = __builtin_rintf(value[i]);
    return __builtin_convertvector(value, vint);
#endif
}

VECTOR_INLINE vfloat floor_float(vfloat value)
{
#if WIDE
    return X86(floor_ps)(value);
#else
    const vint whole = ((vint)value & INT32_MAX) >= (int32_t)qn_float_bits(1 << 23);
    const vfloat nearest = to_float(round_to_int(pick_float(whole, splat_float(0), value)));
    return pick_float(whole, value, nearest + to_float(nearest > value));
#endif
}

/* a * b + c, where the product is exact, so that fusing changes nothing. */
VECTOR_INLINE vfloat add_exact_product(vfloat a, vfloat b, vfloat c)
{
#if WIDE
    return X86(fmadd_ps)(a, b, c);
#else
    return a * b + c;
#endif
}

/* The dot product of each lane's two 16-bit halves, which are below 32768. */
VECTOR_INLINE vint dot_halves(vint a, vint b)
{
#ifdef X86
    return (vint)X86(madd_epi16)((vraw)a, (vraw)b);
#else
    return (a & UINT16_MAX) * (b & UINT16_MAX) + (a >> 16) * (b >> 16);
#endif
}

#if WIDE
/* Each byte of `order` picks one from the same 16 bytes of `bytes`. */
VECTOR_INLINE vint shuffle_bytes(vint bytes, vint order)
{
    return (vint)X86(shuffle_epi8)((vraw)bytes, (vraw)order);
}
#endif

/* In each byte, which is below 16, moves bit i to bit 2i. */
VECTOR_INLINE vint spread_nibbles(vint value)
{
#if WIDE
#define SPREAD_NIBBLES(first, i) 0, 1, 4, 5, 16, 17, 20, 21, 64, 65, 68, 69, 80, 81, 84, 85
    typedef uint8_t vbytes __attribute__((vector_size(QN_VECTOR_B)));
    return shuffle_bytes((vint)(vbytes){QUADS(SPREAD_NIBBLES, 0)}, value);
#else
    value = (value | value << 2) & (int32_t)(UINT32_MAX / 5);
    return (value | value << 1) & (int32_t)(UINT32_MAX / 3);
#endif
}

/* In each half, which is below 128, moves bit i to bit 2i. */
VECTOR_INLINE vint spread_bits(vint value)
{
    return spread_nibbles((value | value << 4) & (int32_t)(UINT32_MAX / 17));
}

VECTOR_INLINE vint load_vector(const void *memory)
{
    vint value;
    memcpy(&value, memory, sizeof(value));
    return value;
}

VECTOR_INLINE vint gather_words(const void *words, vint index)
{
#if QN_VECTOR_B == 64
    return (vint)_mm512_mask_i32gather_epi32((vraw){0}, UINT16_MAX, (vraw)index, words, 4);
#elif QN_VECTOR_B == 32
    /* AVX2's own gather is microcoded on many CPUs, and slower than this. */
    const vraw pairs = (vraw)index;
#define INDEX(i) ((int32_t)((uint64_t)pairs[(i) / 2] >> (i) % 2 * 32))
#define LANE(i) _mm256_set1_epi32(((const int32_t *)words)[INDEX(i)])
#define TWO(i) _mm256_blend_epi32(LANE(i), LANE((i) + 1), 2 << (i))
#define FOUR(i) _mm256_blend_epi32(TWO(i), TWO((i) + 2), 3 << ((i) + 2))
    return (vint)_mm256_blend_epi32(FOUR(0), FOUR(4), 15 << 4);
#undef FOUR
#undef TWO
#undef LANE
#undef INDEX
#else
    const int32_t *table = words;
    return (vint){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
#endif
}

/* Each lane's entry of a table of 16. */
VECTOR_INLINE vint look_up(const int32_t *table, vint index)
{
#if QN_VECTOR_B == 64
    return (vint)_mm512_permutexvar_epi32((vraw)index, (vraw)load_vector(table));
#elif QN_VECTOR_B == 32
    return (vint)_mm256_blendv_ps(
        _mm256_permutevar8x32_ps((vfloat)load_vector(table), (vraw)index),
        _mm256_permutevar8x32_ps((vfloat)load_vector(table + 8), (vraw)index),
        (vfloat)shift_left(index, 28));
#else
    return gather_words(table, index);
#endif
}
