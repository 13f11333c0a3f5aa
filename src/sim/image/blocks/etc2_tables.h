/* The constants of ETC2 and EAC, padded to the size of a table that vectors can look up. */
#pragma once

#include <stdint.h>

#define QN_ETC2_BLOCK_PX 4
#define QN_ETC2_TRANSPARENT_INDEX 2

/* The small and the large change of each intensity table. */
static const int32_t qn_etc2_changes[16] = {2,  8,  5,  17, 9,  29,  13, 42,
                                            18, 60, 24, 80, 33, 106, 47, 183};

static const int32_t qn_etc2_distances[16] = {3, 6, 11, 16, 23, 32, 41, 64};

/* The first half of each table goes down by these; the second goes up by one less. */
static const _Alignas(int32_t) uint8_t qn_eac_steps[16][4] = {
    {3, 6, 9, 15}, {3, 7, 10, 13}, {2, 5, 8, 13}, {2, 4, 6, 13}, {3, 6, 8, 12}, {3, 7, 9, 11},
    {4, 7, 8, 11}, {3, 5, 8, 11},  {2, 6, 8, 10}, {2, 5, 8, 10}, {2, 4, 8, 10}, {2, 5, 7, 10},
    {3, 4, 7, 10}, {1, 2, 3, 10},  {4, 6, 8, 9},  {3, 5, 7, 9},
};
