/* Loads for 32 lanes at once. Each lane reads 16 bytes, and the words are then transposed, which is
 * quicker than the host's gather instructions. Compiled for each vector unit. */
#include "sim/shader/gather.h"

#include <string.h>

#include "sim/shader/vector.h"

#define ROW_B 16
#define CACHE_LINE_B 64
#define MAX_PREFETCH_B 2048

#if QN_VECTOR_B == 64
#define EACH_QUAD(indices) indices(0), indices(4), indices(8), indices(12)
#elif QN_VECTOR_B == 32
#define EACH_QUAD(indices) indices(0), indices(4)
#else
#define EACH_QUAD(indices) indices(0)
#endif
#define OTHER(lane) ((lane) + QN_VECTOR_LANES)
#define LOW_WORDS(q) (q), OTHER(q), (q) + 1, OTHER((q) + 1)
#define HIGH_WORDS(q) LOW_WORDS((q) + 2)
#define LOW_PAIRS(q) (q), (q) + 1, OTHER(q), OTHER((q) + 1)
#define HIGH_PAIRS(q) LOW_PAIRS((q) + 2)
#define INTERLEAVE(a, b, which) __builtin_shufflevector(a, b, EACH_QUAD(which))

/* The bytes at the offset of every fourth lane. */
static QN_ALWAYS_INLINE qn_vector load_rows(const uint8_t *host, const uint32_t *offsets_B)
{
#define ROW(quad) _mm_loadu_si128((const __m128i *)(host + offsets_B[(quad) * QN_QUAD_LANES]))
#if QN_VECTOR_B == 64
    __m512i rows = _mm512_inserti32x4(_mm512_castsi128_si512(ROW(0)), ROW(1), 1);
    return (qn_vector)_mm512_inserti32x4(_mm512_inserti32x4(rows, ROW(2), 2), ROW(3), 3);
#elif QN_VECTOR_B == 32
    return (qn_vector)_mm256_inserti128_si256(_mm256_castsi128_si256(ROW(0)), ROW(1), 1);
#else
    qn_vector row;
    memcpy(&row, host + offsets_B[0], ROW_B);
    return row;
#endif
}

static QN_ALWAYS_INLINE void load_part(union qn_lanes *results, unsigned part, const uint8_t *host,
                                       const uint32_t *offsets_B, unsigned size_B)
{
#define RESULT(word) ((qn_vector *)results[word].u)[part]
    qn_vector a = load_rows(host, offsets_B), b = load_rows(host, offsets_B + 1);
    qn_vector c = load_rows(host, offsets_B + 2), d = load_rows(host, offsets_B + 3);
    qn_vector ab = INTERLEAVE(a, b, LOW_WORDS), cd = INTERLEAVE(c, d, LOW_WORDS);
    RESULT(0) = INTERLEAVE(ab, cd, LOW_PAIRS) & (size_B == 1 ? UINT8_MAX : UINT32_MAX);
    RESULT(1) = INTERLEAVE(ab, cd, HIGH_PAIRS);
    if (size_B > 2 * sizeof(uint32_t)) {
        ab = INTERLEAVE(a, b, HIGH_WORDS);
        cd = INTERLEAVE(c, d, HIGH_WORDS);
        RESULT(2) = INTERLEAVE(ab, cd, LOW_PAIRS);
        RESULT(3) = INTERLEAVE(ab, cd, HIGH_PAIRS);
    }
}

/* Vertex fetch walks through its buffers, so a later group will want the bytes that follow. */
static QN_ALWAYS_INLINE void prefetch_ahead(const uint8_t *host, const union qn_lanes *offsets_B)
{
    uint32_t last_B = offsets_B->u[QN_LANES - 1], span_B = last_B - offsets_B->u[0];
    if (span_B > MAX_PREFETCH_B)
        return;
    for (size_t ahead_B = span_B; ahead_B < (size_t)2 * span_B; ahead_B += CACHE_LINE_B)
        __builtin_prefetch(host + last_B + ahead_B);
}

bool QN_VECTORISED(qn_gather)(struct qn_exec *exec, const struct qn_instr *instr,
                              struct qn_mapping *mapping, uint32_t lanes)
{
    const union qn_lanes *args = exec->args;
    unsigned first = __builtin_ctz(lanes), shift = __builtin_ctz(instr->step_B | ROW_B);
    uint32_t low = args[0].u[first], high = args[1].u[first], first_index = args[2].u[first];
    uint64_t start = ((uint64_t)high << 32 | low) + (int64_t)instr->offset;
    uint32_t alignment = qn_element_size_B(instr->mem_format) - 1;
    const uint8_t *host = qn_translate_near(exec->space, mapping, start, ROW_B, QN_ACCESS_READ);
    if (!host || start & alignment)
        return false;

    /* Inactive lanes read what the first active one does. */
    uint32_t last_index = QN_MIN(mapping->end - ROW_B - start, (uint64_t)INT32_MAX) >> shift;
    union qn_lanes offsets_B;
    qn_vector unfit = {0};
    for (unsigned part = 0; part < QN_VECTOR_PARTS; part++) {
#define ARG(number) ((const qn_vector *)args[number].u)[part]
        qn_vector active = qn_vector_mask(lanes, part);
        qn_vector index = (ARG(2) & active) | (first_index & ~active);
        unfit |= (((ARG(0) ^ low) | (ARG(1) ^ high)) & active) | (qn_vector)(index > last_index) |
                 (index << shift & alignment);
        ((qn_vector *)offsets_B.u)[part] = index << shift;
    }
    if (qn_vector_bits((qn_vector)(unfit != 0)))
        return false;

    /* Reading the offsets back from memory is cheaper than extracting them from registers. */
    __asm__("" : "+m"(offsets_B));
    prefetch_ahead(host, &offsets_B);
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->dst);
    for (unsigned part = 0; part < QN_VECTOR_PARTS; part++)
        load_part(exec->results, part, host, &offsets_B.u[(size_t)part * QN_VECTOR_LANES], size_B);
    return true;
}
