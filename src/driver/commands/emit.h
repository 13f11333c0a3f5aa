/* What the encoders share: packing a record at a cursor, and offsets within the windows. */
#pragma once

#include "hw/packets.h"
#include "hw/platform.h"
#include "util/u_math.h"

/* Packs the record `name`, with the fields that follow, and moves the byte pointer past it. */
#define QN_EMIT(cursor, name, NAME, ...)                                                           \
    (qn_hw_##name##_pack(cursor, &(struct qn_hw_##name){__VA_ARGS__}),                             \
     (cursor) += QN_HW_##NAME##_SIZE_B)
#define QN_EMIT_FIXED(cursor, name, NAME)                                                          \
    (qn_hw_##name##_pack(cursor), (cursor) += QN_HW_##NAME##_SIZE_B)

static inline uint32_t qn_usc_offset(uint64_t address)
{
    assert(address - QN_HW_USC_BASE < QN_HW_WINDOW_SIZE_B);
    return (uint32_t)(address - QN_HW_USC_BASE);
}

static inline uint32_t qn_context_offset(uint64_t address)
{
    assert(address - QN_HW_CONTEXT_BASE < QN_HW_WINDOW_SIZE_B);
    return (uint32_t)(address - QN_HW_CONTEXT_BASE);
}

/* Packs a branch that will lie at `offset` in the USC window, and returns its end. */
static inline uint8_t *qn_emit_branch(uint8_t *out, uint32_t offset, uint32_t target_offset)
{
    QN_EMIT(out, launch_branch, LAUNCH_BRANCH, .displacement_low = target_offset - offset,
            .displacement_high = target_offset < offset ? UINT16_MAX : 0);
    return out;
}
