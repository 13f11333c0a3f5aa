/* One word for each lane of a SIMD group: the unit of all data that enters or leaves a shader. */
#pragma once

#include "base/macros.h"

#define QN_LANES 32
#define QN_QUAD_LANES 4 /* top left, top right, bottom left, bottom right */
#define QN_GROUP_QUADS (QN_LANES / QN_QUAD_LANES)

/* A set of lanes is a uint32_t, with bit i for lane i. */
#define QN_ALL_LANES UINT32_MAX

union qn_lanes {
    _Alignas(64) uint32_t u[QN_LANES];
    int32_t i[QN_LANES];
    float f[QN_LANES];
};

/* Lanes 0 to count - 1, for a count of 0 to 32. */
static inline uint32_t qn_first_lanes(unsigned count)
{
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

#define QN_FOR_EACH_LANE(lane, set)                                                                \
    for (uint32_t lane##_left = (set), lane;                                                       \
         lane##_left && (lane = __builtin_ctz(lane##_left), true); lane##_left &= lane##_left - 1)
