/* The order of elements within a tiled level. An element's index is the sum of a part that depends
 * only on x and a part that depends only on y. */
#pragma once

#include "driver/layout/layout.h"

/* Moves bit i, for i below 8, to bit 2i. */
static inline uint32_t qn_spread_bits(uint32_t value)
{
    uint32_t spread = 0;
    for (unsigned bit = 0; bit < 8; bit++)
        spread |= (value >> bit & 1) << 2 * bit;
    return spread;
}

static inline unsigned qn_log2_tile_el(const struct qn_level_layout *level)
{
    return level->log2_tile_width_el + level->log2_tile_height_el;
}

static inline size_t qn_column_index(const struct qn_level_layout *level, uint32_t x_el)
{
    size_t tile = x_el >> level->log2_tile_width_el;
    return (tile << qn_log2_tile_el(level)) +
           qn_spread_bits(x_el & ((1u << level->log2_tile_width_el) - 1));
}

static inline size_t qn_row_index(const struct qn_level_layout *level, uint32_t y_el)
{
    size_t tile = (size_t)(y_el >> level->log2_tile_height_el) * level->tiles_per_row;
    return (tile << qn_log2_tile_el(level)) +
           (qn_spread_bits(y_el & ((1u << level->log2_tile_height_el) - 1)) << 1);
}

/* The bits that a column's index can have. */
static inline size_t qn_column_mask(const struct qn_level_layout *level)
{
    return ~qn_row_index(level, (1u << level->log2_tile_height_el) - 1);
}

static inline size_t qn_next_column(size_t index, size_t column_mask)
{
    return (index - column_mask) & column_mask;
}
