/* Where the elements of an image lie in memory. This is the simulator's own reading of the layout
 * rules: it shares no code with the driver's, so that each checks the other. */
#pragma once

#include "base/macros.h"

/* One level of one layer: rows of square tiles, each in Morton order. A 2:1 tile is two of them,
 * and a linear image has tiles of one element. */
struct qn_surface {
    uint64_t offset_B; /* from the start of the layer */
    uint64_t size_B;
    uint32_t width_px, height_px;
    uint32_t element_B;  /* a block, or a pixel with all its samples */
    uint32_t tile_shift; /* log2 of a tile's edge, in elements */
    uint32_t tile_row_B;
};

/* All that the layout of a tiled image depends on. */
struct qn_surface_shape {
    uint32_t width_px, height_px;
    uint32_t block_width_px, block_height_px;
    uint32_t element_B;
};

static inline uint32_t qn_level_size(uint32_t size, unsigned level)
{
    return QN_MAX(size >> level, 1u);
}

/* Moves bit i of a 16-bit value to bit 2i. */
static inline uint32_t qn_spread_bits(uint32_t value)
{
    value = (value | value << 8) & UINT32_MAX / 257;
    value = (value | value << 4) & UINT32_MAX / 17;
    value = (value | value << 2) & UINT32_MAX / 5;
    return (value | value << 1) & UINT32_MAX / 3;
}

static inline uint32_t qn_morton_index(uint32_t x, uint32_t y)
{
    return qn_spread_bits(x) | qn_spread_bits(y) << 1;
}

/* From the start of the layer. */
static inline uint64_t qn_surface_offset_B(const struct qn_surface *surface, uint32_t x_el,
                                           uint32_t y_el)
{
    const unsigned shift = surface->tile_shift;
    const uint32_t inner = (1u << shift) - 1;
    const uint32_t in_row =
        ((x_el & ~inner) << shift) + qn_morton_index(x_el & inner, y_el & inner);
    return surface->offset_B + (uint64_t)(y_el >> shift) * surface->tile_row_B +
           (uint64_t)in_row * surface->element_B;
}

static inline uint64_t qn_surface_end_B(const struct qn_surface *surface)
{
    return surface->offset_B + surface->size_B;
}

struct qn_surface qn_linear_surface(const struct qn_surface_shape *shape, uint32_t stride_B);

/* Fills the first `count` levels of a tiled image. */
void qn_tiled_surfaces(const struct qn_surface_shape *shape, unsigned count,
                       struct qn_surface *levels);

/* The end of the level or of its last element, whichever is further: the padded pitch of a block
 * format can put that element beyond the level's size. */
uint64_t qn_surface_reach_B(const struct qn_surface_shape *shape, const struct qn_surface *surface);
