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

/* One primitive's pixels in one block, as a set of lanes. */
struct qn_fragments {
    const struct qn_primitive *primitive;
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
    const struct qn_render *render;
    struct qn_worker *worker;
    struct qn_shader_tile place;
    struct qn_rect pixels; /* those within the render, from the tile's corner */

    const struct qn_launch *background; /* may be NULL */
    bool background_done;

    unsigned fragment_count;
    const struct qn_draw *punch_through; /* the draw whose tests are among the fragments, or NULL */

    /* The batch of groups that is being put together or shaded. */
    const struct qn_draw *draw;
    uint64_t passed_samples;
    struct qn_fragment_group groups[QN_MAX_GROUPS];
    const struct qn_primitive *sources[QN_MAX_GROUPS][QN_GROUP_QUADS]; /* for punch-through */
    struct qn_coefficient coefficients[QN_MAX_COEFFICIENTS];

    union qn_lanes depth[QN_MAX_SAMPLES][QN_TILE_BLOCKS], stencil[QN_MAX_SAMPLES][QN_TILE_BLOCKS];
    struct qn_fragments fragments[QN_MAX_FRAGMENTS];
    struct qn_fragment_samples fragment_samples[QN_MAX_FRAGMENTS];
    struct qn_tile_plane colour[QN_MAX_TILE_PLANES];
};

/* All return false only after a report. */

/* Finds the render's clear pattern, if it has one. */
bool qn_prepare_tiles(struct qn_render *render);

/* Shades and stores the tiles that need it, and empties all bins. */
bool qn_render_tiles(struct qn_render *render, bool partial);

/* ---- Between the stage's own files ---- */

/* Rasterises and shades a bin's primitives over the background. */
typedef bool qn_draw_tile(struct qn_tile *tile, const struct qn_run *runs);
QN_DECLARE_VECTORISED(qn_draw_tile, qn_draw_tile);

/* A shader hook; its context is a worker. */
typedef bool qn_test_samples(void *context, struct qn_fragment_group *group,
                             const struct qn_sample_test *test);
QN_DECLARE_VECTORISED(qn_test_samples, qn_test_samples);

#ifdef QN_VECTOR_UNIT
/* Shades the fragments, after the background if that is still to come, and empties the list. */
bool QN_VECTORISED(qn_shade_fragments)(struct qn_tile *tile);

/* Fills the tile but for the blocks that are wholly `hidden`. */
bool QN_VECTORISED(qn_draw_background)(struct qn_tile *tile, const uint32_t hidden[QN_TILE_BLOCKS]);

/* Gives the draw's `register_count` coefficients, for this tile. */
void QN_VECTORISED(qn_interpolate)(const struct qn_tile *tile, const struct qn_primitive *primitive,
                                   struct qn_coefficient *out);
#endif

/* ---- Blocks: their numbers and lanes are in Morton order ---- */

static inline unsigned qn_block_at(unsigned column, unsigned row)
{
    static const uint8_t of_column[] = {0, 2, 8, 10}, of_row[] = {0, 1, 4, 5, 16, 17, 20, 21};
    return of_column[column] | of_row[row];
}

static inline unsigned qn_block_column(unsigned block)
{
    return (block >> 1 & 1) | (block >> 2 & 2);
}

static inline unsigned qn_block_row(unsigned block)
{
    return (block & 1) | (block >> 1 & 2) | (block >> 2 & 4);
}

/* Bits `first` to `last` of a word. */
static inline uint32_t qn_bit_range(unsigned first, unsigned last)
{
    return (UINT32_MAX << first) & (UINT32_MAX >> (31 - last));
}

#define QN_SPREAD(n, a, b, c, d)                                                                   \
    ((n) % 2 * (a) | (n) / 2 % 2 * (b) | (n) / 4 % 2 * (c) | (n) / 8 * (d))
#define QN_SPREAD_4(n, ...)                                                                        \
    QN_SPREAD(n, __VA_ARGS__), QN_SPREAD((n) + 1, __VA_ARGS__), QN_SPREAD((n) + 2, __VA_ARGS__),   \
        QN_SPREAD((n) + 3, __VA_ARGS__)
#define QN_SPREAD_16(...)                                                                          \
    {QN_SPREAD_4(0, __VA_ARGS__), QN_SPREAD_4(4, __VA_ARGS__), QN_SPREAD_4(8, __VA_ARGS__),        \
     QN_SPREAD_4(12, __VA_ARGS__)}

/* The lanes of a block that lie in a set of the tile's pixel columns, or rows. */
static inline uint32_t qn_lanes_in_columns(uint32_t columns, unsigned block_column)
{
    enum {
        FIRST = 1 | 1 << 2 | 1 << 8 | 1 << 10
    };
    static const uint16_t lanes[] = QN_SPREAD_16(FIRST, FIRST << 1, FIRST << 4, FIRST << 5);
    columns >>= block_column * QN_BLOCK_WIDTH_PX;
    return lanes[columns % 16] | (uint32_t)lanes[columns / 16 % 16] << 16;
}

static inline uint32_t qn_lanes_in_rows(uint32_t rows, unsigned block_row)
{
    enum {
        FIRST = 3 | 3 << 4 | 3 << 16 | 3 << 20
    };
    static const uint32_t lanes[] =
        QN_SPREAD_16(FIRST, FIRST << 2, (uint32_t)FIRST << 8, (uint32_t)FIRST << 10);
    return lanes[(rows >> block_row * QN_BLOCK_HEIGHT_PX) % 16];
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

static inline void qn_count_passed_samples(const struct qn_draw *draw, uint64_t count)
{
    if (!draw->occlusion_counter || count == 0)
        return;
    if (draw->occlusion_is_boolean)
        __atomic_store_n(draw->occlusion_counter, 1, __ATOMIC_RELAXED);
    else
        __atomic_fetch_add(draw->occlusion_counter, count, __ATOMIC_RELAXED);
}
