/* Small arithmetic and attribute helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QN_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define QN_GOLDEN_RATIO_64 UINT64_C(0x9e3779b97f4a7c15) /* a multiplier for hashing */
#define QN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define QN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define QN_CLAMP(v, low, high) QN_MIN(QN_MAX(v, low), high)
#define QN_DIV_ROUND_UP(v, d) (((v) + (d) - 1) / (d))

#define QN_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define QN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define QN_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))
#define QN_EXPORT __attribute__((visibility("default")))

/* With a sanitizer's checks in every copy, specialised code takes many minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define QN_ALWAYS_INLINE inline
#else
#define QN_ALWAYS_INLINE inline __attribute__((always_inline))
#endif

/* Rounds up to a multiple of a power of two. */
static inline uint64_t qn_align(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint32_t qn_float_bits(float value)
{
    uint32_t bits;
    __builtin_memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static inline float qn_bits_float(uint32_t bits)
{
    float value;
    __builtin_memcpy(&value, &bits, sizeof(value));
    return value;
}
