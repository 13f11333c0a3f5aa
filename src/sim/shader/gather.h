/* The fast path of loads and stores: all lanes at once, within one mapping, threadgroup memory or
 * the frame. It is part of call_memory.c. */
#pragma once

#include <string.h>

#include "sim/shader/access.h"
#include "sim/shader/exec.h"
#include "sim/simd/simd.h"

#define CACHE_LINE_B 64
#define MAX_PREFETCH_B 2048
#define POINTER_REACH_B (1u << 30)

#define PART(lanes) ((qn_vu *)(lanes).u)[part]

/* Where the operands of an access lie among a call's arguments. */
enum {
    QN_DEVICE_LOW,
    QN_DEVICE_HIGH,
    QN_DEVICE_INDEX,
    QN_DEVICE_DATA
};
enum {
    QN_SHARED_ROOT,
    QN_SHARED_INDEX,
    QN_SHARED_DATA
};
enum {
    QN_PRIVATE_INDEX,
    QN_PRIVATE_DATA
};

/* What each lane needs: bytes for each step of its index, in all, and in each aligned element. */
struct access {
    unsigned step_B, size_B, element_B;
};

static inline struct access access_of(const struct qn_instr *instr, unsigned size_B)
{
    return (struct access){instr->step_B, size_B, qn_element_size_B(instr->mem_format)};
}

/* Where each lane's bytes lie. An inactive lane has the offset of the first active one. */
struct reach {
    union qn_lanes offsets_B;
    uint8_t *host;
};

static QN_ALWAYS_INLINE bool has_any(qn_vu bits)
{
    return qn_nonzero_lanes((qn_vi)bits);
}

/* ---- Loads. Each lane reads 16 bytes, and the words are then transposed, which is quicker than
 * the host's gather instructions. ---- */

static QN_ALWAYS_INLINE void load_part(union qn_lanes *results, unsigned part, const uint8_t *host,
                                       const struct qn_indices *offsets_B, unsigned size_B)
{
#define ROW(at, i) (host + qn_index_at(offsets_B, (at) + (i)))
    qn_vi words[4];
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        words[i] = qn_load_rows((const void *const[]){QN_EACH_ROW(ROW, i)});
    qn_transpose(words);
    PART(results[0]) = (qn_vu)words[0] & (size_B == 1 ? UINT8_MAX : UINT32_MAX);
    PART(results[1]) = (qn_vu)words[1];
    if (size_B > 2 * sizeof(uint32_t)) {
        PART(results[2]) = (qn_vu)words[2];
        PART(results[3]) = (qn_vu)words[3];
    }
}

/* Vertex fetch and most kernels walk through their buffers, so a later group will want the bytes
 * that follow. */
static QN_ALWAYS_INLINE void prefetch_ahead(const uint8_t *host, const union qn_lanes *offsets_B)
{
    uint32_t last_B = offsets_B->u[QN_LANES - 1], span_B = last_B - offsets_B->u[0];
    if (span_B > MAX_PREFETCH_B)
        return;
    for (size_t ahead_B = span_B; ahead_B < (size_t)2 * span_B; ahead_B += CACHE_LINE_B)
        __builtin_prefetch(host + last_B + ahead_B);
}

/* Lanes often want the same word, or words that follow each other. One read then serves them all.
 */
static QN_ALWAYS_INLINE bool load_nearby_words(union qn_lanes *result, unsigned part,
                                               const struct reach *reach)
{
    uint32_t first_B = reach->offsets_B.u[(size_t)part * QN_VECTOR_LANES];
    qn_vu beyond_B = PART(reach->offsets_B) - first_B;
    if (QN_VECTOR_B == ROW_B || has_any(beyond_B & ~(QN_VECTOR_B - WORD_B)))
        return false;
    PART(*result) =
        (qn_vu)qn_permute(qn_load_vector(reach->host + first_B), (qn_vi)(beyond_B / WORD_B));
    return true;
}

static QN_ALWAYS_INLINE void load(union qn_lanes *results, struct reach *reach, unsigned size_B)
{
    /* Reading the offsets back from memory is cheaper than extracting them from registers. */
    __asm__("" : "+m"(reach->offsets_B));
    for (unsigned part = 0; part < QN_PARTS; part++) {
        const struct qn_indices *at = (const struct qn_indices *)&reach->offsets_B + part;
        if (size_B != WORD_B)
            load_part(results, part, reach->host, at, size_B);
        else if (!load_nearby_words(results, part, reach))
            PART(results[0]) = (qn_vu)qn_gather_scaled(reach->host, at, 1);
    }
}

/* ---- Stores. Where lanes race, the lowest wins. ---- */

/* Lane `lane` of a part has its bytes in quad `lane / 4` of row `lane % 4`. */
static QN_ALWAYS_INLINE void make_rows(qn_vi rows[QN_QUAD_LANES], const union qn_lanes *data,
                                       unsigned part)
{
    for (unsigned i = 0; i < QN_QUAD_LANES; i++)
        rows[i] = (qn_vi)PART(data[i]);
    qn_transpose(rows);
}

static QN_ALWAYS_INLINE void store_part(const struct reach *reach, const union qn_lanes *data,
                                        unsigned part, uint32_t lanes, unsigned size_B)
{
    const uint32_t *offsets_B = &reach->offsets_B.u[(size_t)part * QN_VECTOR_LANES];
    if (size_B == WORD_B && lanes == qn_first_lanes(QN_VECTOR_LANES) &&
        !has_any(PART(reach->offsets_B) - offsets_B[0] - qn_numbers_of_part(0) * WORD_B)) {
        memcpy(reach->host + offsets_B[0], &PART(data[0]), QN_VECTOR_B);
        return;
    }

    qn_vi rows[QN_QUAD_LANES];
    if (size_B > WORD_B)
        make_rows(rows, data, part);
#define STORE_LANE(lane)                                                                           \
    memcpy(reach->host + offsets_B[lane],                                                          \
           size_B > WORD_B                                                                         \
               ? (const uint32_t *)&rows[(lane) % QN_QUAD_LANES] + (lane) - (lane) % QN_QUAD_LANES \
               : (const uint32_t *)&PART(data[0]) + (lane),                                        \
           size_B)
    if (lanes == qn_first_lanes(QN_VECTOR_LANES) && __builtin_constant_p(size_B)) {
#pragma GCC unroll 16
        for (size_t lane = QN_VECTOR_LANES; lane > 0; lane--)
            STORE_LANE(lane - 1);
        return;
    }
    while (lanes) {
        const size_t lane = QN_LANES - 1 - __builtin_clz(lanes);
        STORE_LANE(lane);
        lanes ^= 1u << lane;
    }
#undef STORE_LANE
}

static QN_ALWAYS_INLINE void store_parts(const struct reach *reach, const union qn_lanes *data,
                                         uint32_t lanes, unsigned size_B)
{
    for (unsigned part = QN_PARTS; part-- > 0;)
        store_part(reach, data, part,
                   lanes >> part * QN_VECTOR_LANES & qn_first_lanes(QN_VECTOR_LANES), size_B);
}

/* The usual sizes are made constants, so that each lane's copy is one instruction. */
static void store(const struct reach *reach, const union qn_lanes *data, uint32_t lanes,
                  unsigned size_B)
{
    if (size_B == WORD_B)
        store_parts(reach, data, lanes, WORD_B);
    else if (size_B == 2 * WORD_B)
        store_parts(reach, data, lanes, 2 * WORD_B);
    else if (size_B == 3 * WORD_B)
        store_parts(reach, data, lanes, 3 * WORD_B);
    else if (size_B == ROW_B)
        store_parts(reach, data, lanes, ROW_B);
    else if (size_B == 1)
        store_parts(reach, data, lanes, 1);
    else if (size_B == 2)
        store_parts(reach, data, lanes, 2);
    else
        store_parts(reach, data, lanes, size_B);
}

/* ---- Addresses ---- */

/* For lanes with pointers of their own: the offsets count from the start of the mapping that the
 * first lane's base is in, or from 1 GiB below that base. */
static bool reach_pointers(struct reach *reach, const struct qn_exec *exec,
                           const struct qn_instr *instr, const struct qn_mapping *mapping,
                           uint32_t lanes, struct access each)
{
    const union qn_lanes *args = exec->args;
    unsigned first = __builtin_ctz(lanes), shift = __builtin_ctz(each.step_B | ROW_B);
    uint32_t low = args[QN_DEVICE_LOW].u[first], high = args[QN_DEVICE_HIGH].u[first];
    uint64_t start = ((uint64_t)high << 32 | low) + (int64_t)instr->offset;
    uint32_t back_B = QN_MIN(QN_MIN(start - mapping->start, low), POINTER_REACH_B) & ~(WORD_B - 1);
    uint64_t origin = start - back_B;
    uint32_t last_B = QN_MIN(mapping->end - each.size_B - origin, 2 * POINTER_REACH_B - 1);
    uint32_t first_B = back_B + (args[QN_DEVICE_INDEX].u[first] << shift);
    uint32_t alignment = each.element_B - 1;
    qn_vu unfit = {0};
    for (unsigned part = 0; part < QN_PARTS; part++) {
        qn_vu active = (qn_vu)qn_mask_of_part(lanes, part), index = PART(args[QN_DEVICE_INDEX]);
        qn_vu base_B = PART(args[QN_DEVICE_LOW]) - (low - back_B), at_B = base_B + (index << shift);
        unfit |= active &
                 ((PART(args[QN_DEVICE_HIGH]) ^ high) |
                  (qn_vu)(PART(args[QN_DEVICE_LOW]) < low - back_B) | (qn_vu)(base_B > last_B) |
                  (qn_vu)(index > last_B >> shift) | (qn_vu)(at_B > last_B) | (at_B & alignment));
        PART(reach->offsets_B) = (at_B & active) | (first_B & ~active);
    }
    reach->host -= back_B;
    return !has_any(unfit);
}

/* False unless all lanes are aligned and lie in one mapping. */
static QN_ALWAYS_INLINE bool reach_device(struct reach *reach, const struct qn_exec *exec,
                                          const struct qn_instr *instr, struct qn_mapping *mapping,
                                          uint32_t lanes, struct access each, enum qn_access access)
{
    const union qn_lanes *args = exec->args;
    unsigned first = __builtin_ctz(lanes), shift = __builtin_ctz(each.step_B | ROW_B);
    uint32_t low = args[QN_DEVICE_LOW].u[first], high = args[QN_DEVICE_HIGH].u[first];
    uint32_t first_index = args[QN_DEVICE_INDEX].u[first];
    uint64_t start = ((uint64_t)high << 32 | low) + (int64_t)instr->offset;
    uint32_t alignment = each.element_B - 1;
    reach->host = qn_translate_near(exec->space, mapping, start, each.size_B, access);
    if (!reach->host || start & alignment)
        return false;

    uint32_t last_index = QN_MIN(mapping->end - each.size_B - start, (uint64_t)INT32_MAX) >> shift;
    qn_vu unfit = {0};
    for (unsigned part = 0; part < QN_PARTS; part++) {
        qn_vu active = (qn_vu)qn_mask_of_part(lanes, part);
        qn_vu index = (PART(args[QN_DEVICE_INDEX]) & active) | (first_index & ~active);
        unfit |=
            (((PART(args[QN_DEVICE_LOW]) ^ low) | (PART(args[QN_DEVICE_HIGH]) ^ high)) & active) |
            (qn_vu)(index > last_index) | (index << shift & alignment);
        PART(reach->offsets_B) = index << shift;
    }
    return !has_any(unfit) || reach_pointers(reach, exec, instr, mapping, lanes, each);
}

static QN_ALWAYS_INLINE bool reach_shared(struct reach *reach, const struct qn_exec *exec,
                                          uint32_t lanes, struct access each)
{
    const union qn_lanes *args = exec->args;
    unsigned first = __builtin_ctz(lanes), shift = __builtin_ctz(each.step_B | ROW_B);
    uint32_t first_B = args[QN_SHARED_ROOT].u[first] + (args[QN_SHARED_INDEX].u[first] << shift);
    uint32_t alignment = each.element_B - 1;
    uint32_t last_B = exec->launch->shared_B - each.size_B;
    qn_vu unfit = {0};
    for (unsigned part = 0; part < QN_PARTS; part++) {
        qn_vu at_B = PART(args[QN_SHARED_ROOT]) + (PART(args[QN_SHARED_INDEX]) << shift);
        if (lanes != QN_ALL_LANES) {
            qn_vu active = (qn_vu)qn_mask_of_part(lanes, part);
            at_B = (at_B & active) | (first_B & ~active);
        }
        unfit |= (qn_vu)(at_B > last_B) | (at_B & alignment);
        PART(reach->offsets_B) = at_B;
    }
    reach->host = exec->shared.host;
    return each.size_B <= exec->launch->shared_B && !has_any(unfit);
}

/* ---- Each of these does an access, or returns false, having done nothing, if it cannot. ---- */

/* The lowering cannot see that the lanes agree on a loop's counter, or on what they have loaded. */
static QN_ALWAYS_INLINE bool have_one_address(const struct qn_exec *exec, uint32_t lanes)
{
    const union qn_lanes *args = exec->args;
    const unsigned first = __builtin_ctz(lanes);
    uint32_t others = 0;
    QN_FOR_EACH_PART(part) {
        qn_vu differences = {0};
#pragma GCC unroll 3
        for (unsigned i = QN_DEVICE_LOW; i <= QN_DEVICE_INDEX; i++)
            differences |= PART(args[i]) ^ args[i].u[first];
        others |= qn_nonzero_lanes((qn_vi)differences) << part * QN_VECTOR_LANES;
    }
    return !(others & lanes);
}

static QN_ALWAYS_INLINE bool gather(struct qn_exec *exec, const struct qn_instr *instr,
                                    struct qn_mapping *mapping, uint32_t lanes)
{
    struct reach reach;
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->dst);
    if (!reach_device(&reach, exec, instr, mapping, lanes,
                      access_of(instr, size_B == WORD_B ? QN_VECTOR_B : ROW_B), QN_ACCESS_READ))
        return false;
    prefetch_ahead(reach.host, &reach.offsets_B);
    load(exec->results, &reach, size_B);
    return true;
}

static QN_ALWAYS_INLINE bool scatter(struct qn_exec *exec, const struct qn_instr *instr,
                                     struct qn_mapping *mapping, uint32_t lanes)
{
    struct reach reach;
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->src[QN_SRC_DATA]);
    if (!reach_device(&reach, exec, instr, mapping, lanes, access_of(instr, size_B),
                      QN_ACCESS_WRITE))
        return false;
    prefetch_ahead(reach.host, &reach.offsets_B);
    store(&reach, &exec->args[QN_DEVICE_DATA], lanes, size_B);
    return true;
}

static QN_ALWAYS_INLINE bool gather_shared(struct qn_exec *exec, const struct qn_instr *instr,
                                           uint32_t lanes)
{
    _Static_assert(QN_VECTOR_B <= QN_SHARED_SLACK_B, "a load reads up to a whole vector");
    struct reach reach;
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->dst);
    if (!reach_shared(&reach, exec, lanes, access_of(instr, size_B)))
        return false;
    load(exec->results, &reach, size_B);
    return true;
}

static QN_ALWAYS_INLINE bool scatter_shared(struct qn_exec *exec, const struct qn_instr *instr,
                                            uint32_t lanes)
{
    struct reach reach;
    unsigned size_B = qn_access_size_B(instr->mem_format, &instr->src[QN_SRC_DATA]);
    if (!reach_shared(&reach, exec, lanes, access_of(instr, size_B)))
        return false;
    store(&reach, &exec->args[QN_SHARED_DATA], lanes, size_B);
    return true;
}

/* A word of the frame holds all 32 lanes, so lanes that agree on the index share one vector. */
static QN_ALWAYS_INLINE bool access_private(struct qn_exec *exec, const struct qn_instr *instr,
                                            uint32_t lanes)
{
    union qn_lanes *frame = exec->bases[QN_BASE_FRAME], indices;
    uint32_t words = exec->launch->frame_B / WORD_B;
    uint32_t first = exec->args[QN_PRIVATE_INDEX].u[__builtin_ctz(lanes)];
    qn_vu unfit = {0}, differing = {0};
    if ((uint32_t)instr->offset >= words)
        return false;

    frame += instr->offset;
    QN_FOR_EACH_PART(part) {
        PART(indices) = qn_select_uint(qn_mask_of_part(lanes, part),
                                       PART(exec->args[QN_PRIVATE_INDEX]), qn_splat_uint(first));
        unfit |= (qn_vu)(PART(indices) >= words - instr->offset);
        differing |= PART(indices) ^ first;
    }
    if (has_any(unfit))
        return false;

    const union qn_lanes *data = &exec->args[QN_PRIVATE_DATA];
    if (instr->op == QN_OP_PLD) {
        QN_FOR_EACH_PART(part) {
            qn_vi places = (qn_vi)(PART(indices) * QN_LANES + qn_numbers_of_part(part));
            PART(exec->results[0]) =
                has_any(differing) ? (qn_vu)qn_gather_words(frame, places) : PART(frame[first]);
        }
    } else if (has_any(differing) && lanes == QN_ALL_LANES) {
        struct qn_indices places_B[QN_PARTS];
        QN_FOR_EACH_PART(part)
            qn_spill_indices(&places_B[part],
                             (qn_vi)(PART(indices) * (uint32_t)sizeof(union qn_lanes)));
#pragma GCC unroll 32
        for (unsigned lane = 0; lane < QN_LANES; lane++) {
            const size_t at_B =
                qn_index_at(&places_B[lane / QN_VECTOR_LANES], lane % QN_VECTOR_LANES);
            ((union qn_lanes *)((char *)frame + at_B))->u[lane] = data->u[lane];
        }
    } else if (has_any(differing)) {
        QN_FOR_EACH_LANE(lane, lanes)
        frame[indices.u[lane]].u[lane] = data->u[lane];
    } else {
        QN_FOR_EACH_PART(part)
            PART(frame[first]) =
                qn_select_uint(qn_mask_of_part(lanes, part), PART(*data), PART(frame[first]));
    }
    return true;
}
