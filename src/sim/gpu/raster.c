/* Rasterises a tile's primitives into its list of fragments, with the fixed-function tests. */
#include "sim/gpu/depth_stencil.h"

/* No edge function changes by this much across a tile, so a value beyond it keeps its sign. */
#define EDGE_LIMIT (1 << 30)

/* A primitive's edges in whole pixels from the tile's corner: inside is where none is negative. */
struct edges {
    qn_vi offsets[3][QN_PARTS]; /* of each lane from the first */
    int32_t a[3], b[3], c[QN_MAX_SAMPLES][3];
};

struct scan {
    struct qn_tile *tile;
    const struct qn_draw *draw;
    const struct qn_face *face;
    struct edges edges;
    struct qn_depth_plane depth;
};

/* A pixel is a whole number of steps, so dropping the fraction of c changes no sign. */
static QN_ALWAYS_INLINE void place_edges(struct edges *edges, const struct qn_tile *tile,
                                         const struct qn_primitive *primitive, unsigned samples)
{
    const struct qn_render *render = tile->render;
    for (unsigned s = 0; s < samples; s++) {
        const bool centre = samples > 1 && primitive->whole_pixels;
        const int64_t x = tile->place.x_px * QN_SUBPIXELS +
                          (centre ? QN_SUBPIXELS / 2 : render->sample_positions[0][s]);
        const int64_t y = tile->place.y_px * QN_SUBPIXELS +
                          (centre ? QN_SUBPIXELS / 2 : render->sample_positions[1][s]);
#pragma GCC unroll 3
        for (unsigned i = 0; i < 3; i++) {
            const int64_t c =
                (primitive->c[i] + primitive->a[i] * x + primitive->b[i] * y) >> QN_SUBPIXEL_BITS;
            edges->c[s][i] = (int32_t)QN_CLAMP(c, -EDGE_LIMIT, EDGE_LIMIT);
        }
    }

#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        edges->a[i] = primitive->a[i] * QN_BLOCK_WIDTH_PX;
        edges->b[i] = primitive->b[i] * QN_BLOCK_HEIGHT_PX;
        QN_FOR_EACH_PART(part)
            edges->offsets[i][part] = ((const qn_vi *)&qn_lane_x)[part] * primitive->a[i] +
                                      ((const qn_vi *)&qn_lane_y)[part] * primitive->b[i];
    }
}

static QN_ALWAYS_INLINE uint32_t lanes_inside(const struct edges *edges, int32_t column,
                                              int32_t row, unsigned sample)
{
    const int32_t *c = edges->c[sample];
    const int32_t e0 = c[0] + edges->b[0] * row + edges->a[0] * column;
    const int32_t e1 = c[1] + edges->b[1] * row + edges->a[1] * column;
    const int32_t e2 = c[2] + edges->b[2] * row + edges->a[2] * column;
    uint32_t outside = 0;
    QN_FOR_EACH_PART(part)
        outside |=
            qn_negative_lanes((edges->offsets[0][part] + e0) | (edges->offsets[1][part] + e1) |
                              (edges->offsets[2][part] + e2))
            << part * QN_VECTOR_LANES;
    return ~outside;
}

/* Returns the lanes that are to be shaded. */
static QN_ALWAYS_INLINE uint32_t test_sample(const struct scan *scan, unsigned column, unsigned row,
                                             unsigned sample, uint32_t covered)
{
    const struct qn_draw *draw = scan->draw;
    const unsigned block = qn_block_at(column, row);
    if (!draw->tests_depth && !draw->tests_stencil)
        return covered;

    const struct qn_block depth = qn_block_depth(scan->tile, &scan->depth, column, row, sample);
    if (QN_LIKELY(draw->shading != QN_SHADING_PUNCH_THROUGH))
        return qn_test_block(scan->tile, draw, scan->face, block, sample, &depth, NULL, covered);
    if (!draw->rejects_early)
        return covered;
    return covered &
           qn_compare(scan->face->depth, &depth, (qn_vu *)&scan->tile->depth[sample][block]);
}

/* The primitive's pixels in this tile, from the tile's corner. */
static QN_ALWAYS_INLINE struct qn_rect pixels_in_tile(const struct qn_tile *tile,
                                                      const struct qn_primitive *primitive)
{
    const int32_t x = (int32_t)tile->place.x_px, y = (int32_t)tile->place.y_px;
    return (struct qn_rect){QN_MAX(primitive->x0 - x, 0), QN_MAX(primitive->y0 - y, 0),
                            QN_MIN(primitive->x1 - x, tile->pixels.x1),
                            QN_MIN(primitive->y1 - y, tile->pixels.y1)};
}

/* Returns the number of samples that pass. The list must have room for a whole tile. */
static QN_ALWAYS_INLINE unsigned rasterise(struct qn_tile *tile, const struct qn_draw *draw,
                                           const struct qn_primitive *primitive, unsigned samples)
{
    struct scan scan;
    scan.tile = tile;
    scan.draw = draw;
    scan.face = &draw->faces[primitive->back_facing];
    scan.depth = qn_depth_plane(draw, primitive);
    place_edges(&scan.edges, tile, primitive, samples);

    const struct qn_rect pixels = pixels_in_tile(tile, primitive);
    const uint32_t columns = qn_bit_range(pixels.x0, pixels.x1);
    const uint32_t rows = qn_bit_range(pixels.y0, pixels.y1);
    const unsigned first_column = (unsigned)pixels.x0 / QN_BLOCK_WIDTH_PX;
    const unsigned last_column = (unsigned)pixels.x1 / QN_BLOCK_WIDTH_PX;
    const unsigned last_row = (unsigned)pixels.y1 / QN_BLOCK_HEIGHT_PX;
    const bool opaque = draw->shading == QN_SHADING_OPAQUE;
    unsigned count = tile->fragment_count, passed_samples = 0;

    /* One loop for both axes has fewer exits to mispredict. */
    for (unsigned row = (unsigned)pixels.y0 / QN_BLOCK_HEIGHT_PX, column = first_column;
         row <= last_row;) {
        const uint32_t bounds = qn_lanes_in_columns(columns, column) & qn_lanes_in_rows(rows, row);
        uint32_t any_passed = 0;
        for (unsigned s = 0; s < samples; s++) {
            const uint32_t covered =
                bounds & lanes_inside(&scan.edges, (int32_t)column, (int32_t)row, s);
            const uint32_t passed = test_sample(&scan, column, row, s, covered);
            any_passed |= passed;
            passed_samples += __builtin_popcount(passed);
            if (samples > 1) {
                tile->fragment_samples[count].covered[s] = covered;
                tile->fragment_samples[count].passed[s] = passed;
            }
        }
        tile->fragments[count] =
            (struct qn_fragments){primitive, any_passed, qn_block_at(column, row), opaque};
        count += any_passed != 0;

        const unsigned wraps = column == last_column;
        row += wraps;
        column += 1 + ((first_column - column - 1) & -wraps);
    }
    if (draw->shading != QN_SHADING_NONE)
        tile->fragment_count = count;
    return passed_samples;
}

static QN_ALWAYS_INLINE bool draw_run(struct qn_tile *tile, const struct qn_run *run,
                                      unsigned samples)
{
    const struct qn_draw *draw = run->first->vertices->draw;
    const bool punch_through = draw->shading == QN_SHADING_PUNCH_THROUGH;
    if (tile->punch_through && tile->punch_through != draw &&
        !QN_VECTORISED(qn_shade_fragments)(tile))
        return false;

    uint64_t passed_samples = 0;
    for (uint64_t left = run->members; left; left &= left - 1) {
        if (tile->fragment_count + QN_TILE_BLOCKS >= QN_MAX_FRAGMENTS &&
            !QN_VECTORISED(qn_shade_fragments)(tile))
            return false;
        passed_samples += rasterise(tile, draw, &run->first[__builtin_ctzll(left)], samples);
    }

    if (!punch_through)
        qn_count_passed_samples(draw, passed_samples);
    else if (passed_samples)
        tile->punch_through = draw;
    return true;
}

static bool draw_multisampled_run(struct qn_tile *tile, const struct qn_run *run)
{
    return draw_run(tile, run, tile->render->samples == 2 ? 2 : QN_MAX_SAMPLES);
}

bool QN_VECTORISED(qn_draw_tile)(struct qn_tile *tile, const struct qn_run *runs)
{
    for (const struct qn_run *run = runs; run; run = run->next) {
        if (run->next) {
            __builtin_prefetch(run->next->next);
            __builtin_prefetch(run->next->first);
        }
        if (!(tile->render->samples == 1 ? draw_run(tile, run, 1)
                                         : draw_multisampled_run(tile, run)))
            return false;
    }
    return QN_VECTORISED(qn_shade_fragments)(tile);
}
