/* The fragment stage: from a micro-tile's bin to its pixels in memory.
 *
 * Primitives are rasterised and tested first, a block of 8 x 4 pixels at a time, into a list of
 * fragments. Shading is put off as long as possible, and then skips what opaque fragments hide. */
#pragma once

#include "sim/gpu/primitive.h"

#define QN_BLOCK_WIDTH_PX 8
#define QN_BLOCK_HEIGHT_PX 4
#define QN_TILE_BLOCKS (QN_TILE_PLANE_PX / QN_LANES)
#define QN_MAX_TILE_PLANES 64

/* What tile memory holds until a program writes it. */
#define QN_TILE_POISON 0xdeadbeefu

#define QN_MAX_FRAGMENTS 4096
#define QN_MAX_GROUPS 32
#define QN_MAX_COEFFICIENTS 1024
#define QN_SPARE_COEFFICIENTS 3

/* One primitive's pixels in one block, as a set of lanes. */
struct qn_fragments {
    const struct qn_sim_primitive *primitive;
    uint32_t pixels;
    uint8_t block;
    bool opaque;
};

/* The same for each sample, in a multisampled render. */
struct qn_fragment_samples {
    uint32_t covered[QN_MAX_SAMPLES], passed[QN_MAX_SAMPLES];
};

/* One worker's tile memory. */
struct qn_tile {
    const struct qn_sim_render *render;
    struct qn_worker *worker;
    struct qn_shader_tile place;
    struct qn_rect pixels; /* those within the render, from the tile's corner */
    int32_t sample_x[QN_MAX_SAMPLES],
        sample_y[QN_MAX_SAMPLES]; /* its first pixel's, in subpixels */

    const struct qn_sim_launch *background; /* may be NULL */
    bool background_done;

    /* What the last tile of this task left cleared need not be cleared again. */
    bool colour_is_clear, depth_is_clear, stencil_is_clear;

    unsigned fragment_count;
    bool any_opaque;
    const struct qn_sim_draw
        *punch_through; /* the draw whose tests are among the fragments, or NULL */

    /* The batch of groups that is being put together or shaded. */
    const struct qn_sim_draw *draw;
    uint64_t passed_samples;
    struct qn_fragment_group groups[QN_MAX_GROUPS];
    const struct qn_sim_primitive *sources[QN_MAX_GROUPS][QN_GROUP_QUADS]; /* for punch-through */
    struct qn_coefficient coefficients[QN_MAX_COEFFICIENTS + QN_SPARE_COEFFICIENTS];

    union qn_lanes depth[QN_MAX_SAMPLES][QN_TILE_BLOCKS], stencil[QN_MAX_SAMPLES][QN_TILE_BLOCKS];
    struct qn_fragments fragments[QN_MAX_FRAGMENTS];
    struct qn_fragment_samples fragment_samples[QN_MAX_FRAGMENTS];
    struct qn_tile_plane colour[QN_MAX_TILE_PLANES];
};

/* All return false only after a report. */

/* Finds the render's clear pattern, if it has one. */
bool qn_prepare_tiles(struct qn_sim_render *render);

/* Shades and stores the tiles that need it, and empties all bins. */
bool qn_render_tiles(struct qn_sim_render *render, bool partial);

/* ---- Between the stage's own files ---- */

/* Rasterises and shades a bin's primitives over the background. */
typedef bool qn_draw_tile(struct qn_tile *tile, const struct qn_bin_page *page);
QN_DECLARE_VECTORISED(qn_draw_tile, qn_draw_tile);

typedef void qn_move_stencil(struct qn_tile *tile);
QN_DECLARE_VECTORISED(qn_move_stencil, qn_load_stencil);
QN_DECLARE_VECTORISED(qn_move_stencil, qn_store_stencil);

static inline struct qn_tile_place qn_tile_zls_place(const struct qn_tile *tile)
{
    return (struct qn_tile_place){tile->place.x_px, tile->place.y_px, tile->place.layer};
}

/* A shader hook; its context is a worker. */
typedef bool qn_test_samples(void *context, struct qn_fragment_group *group,
                             const struct qn_sample_test *test);
QN_DECLARE_VECTORISED(qn_test_samples, qn_test_samples);

#ifdef QN_VECTOR_UNIT
/* Shades the fragments, after the background if that is still to come, and empties the list. */
bool QN_VECTORISED(qn_shade_fragments)(struct qn_tile *tile);

/* Fills the tile but for the blocks that are wholly `hidden`. */
bool QN_VECTORISED(qn_draw_background)(struct qn_tile *tile, const uint32_t hidden[QN_TILE_BLOCKS]);

/* Gives the draw's `register_count` coefficients for this tile, and may spoil the spare ones after
 * them. */
void QN_VECTORISED(qn_interpolate)(const struct qn_tile *tile,
                                   const struct qn_sim_primitive *primitive,
                                   struct qn_coefficient *out);
#endif

/* ---- Blocks: their numbers and lanes are in Morton order ---- */

static inline unsigned qn_block_column(unsigned block)
{
    return (block >> 1 & 1) | (block >> 2 & 2);
}

static inline unsigned qn_block_row(unsigned block)
{
    return (block & 1) | (block >> 1 & 2) | (block >> 2 & 4);
}

/* Entry n is the places of a Morton order that lie before n, on its axis of 8 or on that of 4. The
 * first is x for a block's lanes and y for a tile's blocks. */
static const uint32_t qn_before_of_8[] = {0,         0x505,     0xf0f,      0x5f5f,    0xffff,
                                          0x505ffff, 0xf0fffff, 0x5f5fffff, 0xffffffff};
static const uint32_t qn_before_of_4[] = {0, 0x330033, 0xff00ff, 0x33ff33ff, 0xffffffff};

/* The blocks that a rectangle within the tile touches. */
static inline uint32_t qn_blocks_in(struct qn_rect pixels)
{
    return (qn_before_of_4[(uint32_t)pixels.x0 / QN_BLOCK_WIDTH_PX] ^
            qn_before_of_4[(uint32_t)pixels.x1 / QN_BLOCK_WIDTH_PX + 1]) &
           (qn_before_of_8[(uint32_t)pixels.y0 / QN_BLOCK_HEIGHT_PX] ^
            qn_before_of_8[(uint32_t)pixels.y1 / QN_BLOCK_HEIGHT_PX + 1]);
}

/* The lanes of such a block that lie in the rectangle. */
static inline uint32_t qn_lanes_in(struct qn_rect pixels, unsigned block)
{
    const int32_t x = (int32_t)qn_block_column(block) * QN_BLOCK_WIDTH_PX;
    const int32_t y = (int32_t)qn_block_row(block) * QN_BLOCK_HEIGHT_PX;
    return (qn_before_of_8[QN_MAX(pixels.x0 - x, 0)] ^
            qn_before_of_8[QN_MIN(pixels.x1 + 1 - x, QN_BLOCK_WIDTH_PX)]) &
           (qn_before_of_4[QN_MAX(pixels.y0 - y, 0)] ^
            qn_before_of_4[QN_MIN(pixels.y1 + 1 - y, QN_BLOCK_HEIGHT_PX)]);
}

/* Makes a group of a whole block, with no coverage yet. */
static inline void qn_block_group(struct qn_fragment_group *group, unsigned block,
                                  const struct qn_coefficient *coefficients)
{
    for (unsigned i = 0; i < QN_GROUP_QUADS; i++) {
        group->coefficients[i] = coefficients;
        group->quads[i] = block * QN_GROUP_QUADS + i;
    }
    memset(group->covered, 0, sizeof(group->covered));
    memset(group->writable, 0, sizeof(group->writable));
    group->back_facing = 0;
    group->quad_count = QN_GROUP_QUADS;
    group->one_primitive = group->consecutive = true;
}

static inline void qn_count_passed_samples(const struct qn_sim_draw *draw, uint64_t count)
{
    if (!draw->occlusion_counter || count == 0)
        return;
    if (draw->occlusion_is_boolean)
        __atomic_store_n(draw->occlusion_counter, 1, __ATOMIC_RELAXED);
    else
        __atomic_fetch_add(draw->occlusion_counter, count, __ATOMIC_RELAXED);
}
