/* The interpreter's loop. It is compiled for each vector unit, and written for the C compiler to
 * vectorise. */
#include "sim/shader/interp.h"

#include <string.h>

#include "sim/simd/simd.h"

#define QUAD_B (QN_QUAD_LANES * sizeof(uint32_t))

typedef uint32_t quad __attribute__((vector_size(QUAD_B)));

#define DEFINE_KERNEL(name, sources, expression)                                                   \
    static QN_ALWAYS_INLINE void run_##name(uint32_t *restrict d, const uint32_t *restrict a,      \
                                            const uint32_t *restrict b,                            \
                                            const uint32_t *restrict c)                            \
    {                                                                                              \
        for (unsigned i = 0; i < QN_LANES; i++)                                                    \
            d[i] = qn_ir_##name(a[i], (sources) > 1 ? b[i] : 0, (sources) > 2 ? c[i] : 0);         \
    }

QN_IR_INTEGER_OPS(DEFINE_KERNEL)
QN_IR_COMPARE_OPS(DEFINE_KERNEL)
QN_IR_FLOAT_OPS(DEFINE_KERNEL)

/* The plain kernel would go a lane at a time. */
static QN_ALWAYS_INLINE void run_flushing_fma(uint32_t *restrict d, const uint32_t *restrict a,
                                              const uint32_t *restrict b,
                                              const uint32_t *restrict c)
{
    qn_vi at_the_edge = {0};
    run_FMA(d, a, b, c);
    for (unsigned part = 0; part < QN_PARTS; part++)
        at_the_edge |= (((const qn_vu *)d)[part] & ~QN_F32_SIGN) == qn_float_bits(FLT_MIN);
    if (QN_UNLIKELY(qn_negative_lanes(at_the_edge)))
        run_FMA_FLUSH(d, a, b, c);
}
#define run_FMA_FLUSH run_flushing_fma

#ifdef __F16C__
#define HALF_LANES 8

static QN_ALWAYS_INLINE void run_H2F(uint32_t *d, const uint32_t *a, const void *b, const void *c)
{
    (void)b, (void)c;
    for (unsigned i = 0; i < QN_LANES; i += HALF_LANES) {
        __m256i low = _mm256_and_si256(*(const __m256i *)&a[i], _mm256_set1_epi32(UINT16_MAX));
        *(__m256 *)&d[i] = _mm256_cvtph_ps(
            _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
    }
}

static QN_ALWAYS_INLINE void run_F2H(uint32_t *d, const uint32_t *a, const void *b, const void *c)
{
    (void)b, (void)c;
    for (unsigned i = 0; i < QN_LANES; i += HALF_LANES)
        *(__m256i *)&d[i] = _mm256_cvtepu16_epi32(
            _mm256_cvtps_ph(*(const __m256 *)&a[i], _MM_FROUND_TO_NEAREST_INT));
}
#else
QN_IR_HALF_OPS(DEFINE_KERNEL)
#endif

static QN_ALWAYS_INLINE void fill(uint32_t *d, uint32_t word)
{
    for (unsigned i = 0; i < QN_LANES; i++)
        d[i] = word;
}

static QN_ALWAYS_INLINE void copy(void *d, const void *a)
{
    for (unsigned part = 0; part < QN_PARTS; part++)
        ((qn_vu *)d)[part] = ((const qn_vu *)a)[part];
}

static QN_ALWAYS_INLINE void number_lanes(uint32_t *d)
{
    for (unsigned part = 0; part < QN_PARTS; part++)
        ((qn_vu *)d)[part] = qn_numbers_of_part(part);
}

static QN_ALWAYS_INLINE void swizzle(uint32_t *d, const uint32_t *a, uint32_t pattern)
{
    qn_vu lane = qn_numbers_of_part(0), within = lane % QN_QUAD_LANES;
    for (unsigned part = 0; part < QN_PARTS; part++) {
        qn_vu from = lane - within + (pattern >> 2 * within) % QN_QUAD_LANES;
        ((qn_vi *)d)[part] = qn_permute(((const qn_vi *)a)[part], (qn_vi)from);
    }
}

static QN_ALWAYS_INLINE void fill_quad(uint32_t *d, unsigned index, uint32_t word)
{
    ((quad *)d)[index] = (quad){word, word, word, word};
}

static QN_ALWAYS_INLINE void load_quads(uint32_t *d, const uint8_t *bytes)
{
    for (unsigned q = 0; q < QN_GROUP_QUADS; q++)
        fill_quad(d, q, bytes[q]);
}

static QN_ALWAYS_INLINE void load_coefficient(uint32_t *d, const struct qn_exec *exec, size_t word)
{
    const struct qn_fragment_group *group = exec->bases[QN_BASE_GROUP];
    if (group->one_primitive) {
        fill(d, ((const uint32_t *)group->coefficients[0])[word]);
        return;
    }
    for (unsigned q = 0; q < QN_GROUP_QUADS; q++)
        fill_quad(d, q, ((const uint32_t *)group->coefficients[q])[word]);
}

static QN_ALWAYS_INLINE quad *tile_quad(const struct qn_exec *exec, uint32_t plane, unsigned index)
{
    const struct qn_fragment_group *group = exec->bases[QN_BASE_GROUP];
    struct qn_tile_plane *planes = exec->bases[QN_BASE_PLANES];
    return (quad *)planes[plane].quads[group->quads[index]];
}

static QN_ALWAYS_INLINE void load_tile(uint32_t *d, const struct qn_exec *exec, uint32_t plane)
{
    for (unsigned q = 0; q < QN_GROUP_QUADS; q++)
        ((quad *)d)[q] = *tile_quad(exec, plane, q);
}

static QN_ALWAYS_INLINE void store_tile(const struct qn_exec *exec, uint32_t plane,
                                        const uint32_t *value, const uint32_t *lanes)
{
    for (unsigned q = 0; q < QN_GROUP_QUADS; q++) {
        quad *pixels = tile_quad(exec, plane, q), mask = ((const quad *)lanes)[q];
        *pixels = (((const quad *)value)[q] & mask) | (*pixels & ~mask);
    }
}

static QN_ALWAYS_INLINE void *memory(const struct qn_exec *exec, const struct qn_interp_step *step)
{
    return (uint8_t *)exec->bases[step->kind] + step->imm;
}

/* Does a step that cannot jump or fail. Returns false for any other. */
static QN_ALWAYS_INLINE bool run_plain(struct qn_exec *exec, const struct qn_interp_step *step,
                                       uint8_t *slots)
{
#define SLOT(offset_B) ((uint32_t *)__builtin_assume_aligned(slots + (offset_B), 64))
#define D SLOT(step->dst_B)
#define A SLOT(step->src_B[0])
#define B SLOT(step->src_B[1])
#define RUN(name, action)                                                                          \
    case QN_IR_##name:                                                                             \
        action;                                                                                    \
        return true;
#define RUN_KERNEL(name, sources, expression) RUN(name, run_##name(D, A, B, SLOT(step->src_B[2])))
    switch (step->op) {
        QN_IR_LANEWISE_OPS(RUN_KERNEL)
        RUN(CONST, fill(D, step->imm))
        RUN(UNIFORM, fill(D, ((const uint32_t *)exec->bases[QN_BASE_UNIFORMS])[step->imm]))
        RUN(LANE, number_lanes(D))
        RUN(SWIZZLE, swizzle(D, A, step->imm))
        RUN(LOAD, copy(D, memory(exec, step)))
        RUN(LOAD_WORD, fill(D, *(uint32_t *)memory(exec, step)))
        RUN(LOAD_MASK, qn_expand_lanes(D, *(uint32_t *)memory(exec, step)))
        RUN(LOAD_QUADS, load_quads(D, memory(exec, step)))
        RUN(COEFFICIENT, load_coefficient(D, exec, step->imm))
        RUN(TILE_LOAD, load_tile(D, exec, step->imm))
        RUN(STORE, copy(memory(exec, step), A))
        RUN(STORE_WORD, *(uint32_t *)memory(exec, step) = *A)
        RUN(TILE_STORE, store_tile(exec, step->imm, A, B))
    case QN_IR_GET:
        RUN(SET, copy(D, A))
    default:
        return false;
    }
}

uint32_t QN_VECTORISED(qn_interpret)(struct qn_exec *exec, const struct qn_interp_step *steps,
                                     uint32_t first)
{
    uint8_t *slots = (uint8_t *)exec->slots;
    for (const struct qn_interp_step *next = &steps[first];;) {
        const struct qn_interp_step *step = next++;
        if (run_plain(exec, step, slots))
            continue;

        uint32_t lanes = qn_collect_lanes(A);
        switch (step->op) {
        case QN_IR_CALL:
        case QN_IR_CHECK:
            if (lanes && !exec->calls[step->kind](exec, step->imm, lanes))
                return QN_RUN_FAILED;
            break;
        case QN_IR_SPEND:
            exec->budget -= step->dst_B;
            if (exec->budget < 0 && !qn_call_timeout(exec, step->imm, QN_ALL_LANES))
                return QN_RUN_FAILED;
            break;
        case QN_IR_JUMP:
        case QN_IR_JUMP_ANY:
        case QN_IR_JUMP_NONE:
            if (step->op == QN_IR_JUMP || (step->op == QN_IR_JUMP_ANY) == (lanes != 0))
                next = &steps[step->imm];
            break;
        default:
            return step->op == QN_IR_YIELD ? QN_RUN_YIELDED + step->imm : QN_RUN_STOPPED;
        }
    }
}
