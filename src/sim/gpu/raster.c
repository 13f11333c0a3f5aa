/* Rasterises a tile's primitives into its list of fragments, with the fixed-function tests. */
#include "sim/gpu/depth_stencil.h"

/* No edge function changes by this much across a tile, so a value beyond it keeps its sign. */
#define EDGE_LIMIT (1 << 30)

#define QUEUE_PRIMITIVES 256
#define BATCH_PRIMITIVES 8
#define PREFETCH_DISTANCE 12

/* The scan is compiled for each of these. */
enum tests {
    NO_TESTS,
    DEPTH_ALONE,   /* by fixed function */
    DEPTH_PREVIEW, /* the same, writing nothing: the shader will test again */
    ANY_TESTS,
};

/* A primitive's edges in whole pixels from the tile's corner: inside is where none is negative. */
struct edges {
    qn_row a, b, c[QN_MAX_SAMPLES];
};

struct edge_scan {
    qn_vi lanes[3][QN_PARTS];       /* each edge's change from a block's first lane */
    union qn_lanes blocks[3];       /* its value at each block's first sample */
    qn_row samples[QN_MAX_SAMPLES]; /* its change from the first sample */
    struct qn_depth_plane depth;
    const struct qn_sim_primitive *primitive;
    uint32_t touched_blocks;
    bool cut; /* its rectangle matters here, not only its edges */
};

/* A pixel is a whole number of steps, so dropping the fraction of c changes no sign. */
static __attribute__((noinline)) void place_any_edges(struct edges *out, const struct qn_tile *tile,
                                                      const struct qn_sim_primitive *primitive)
{
    const struct qn_edges edges = qn_primitive_edges(primitive);
    const struct qn_piece *piece = qn_as_piece(primitive);
    const bool centre = piece && piece->whole_pixels;
    out->a = (qn_row){edges.a[0], edges.a[1], edges.a[2]};
    out->b = (qn_row){edges.b[0], edges.b[1], edges.b[2]};

    for (unsigned s = 0; s < tile->render->samples; s++) {
        const int64_t x = centre ? (int32_t)tile->place.x_px * QN_SUBPIXELS + QN_SUBPIXELS / 2
                                 : tile->sample_x[s];
        const int64_t y = centre ? (int32_t)tile->place.y_px * QN_SUBPIXELS + QN_SUBPIXELS / 2
                                 : tile->sample_y[s];
        int32_t c[3];
#pragma GCC unroll 3
        for (unsigned i = 0; i < 3; i++) {
            const int64_t value =
                (edges.c[i] + edges.a[i] * x + edges.b[i] * y) >> QN_SUBPIXEL_BITS;
            c[i] = (int32_t)QN_CLAMP(value, -EDGE_LIMIT, EDGE_LIMIT);
        }
        out->c[s] = (qn_row){c[0], c[1], c[2]};
    }
}

/* The same as qn_triangle_edges and the above, with all three edges at once. */
static QN_ALWAYS_INLINE void place_small_edges(struct edges *out, const struct qn_tile *tile,
                                               const struct qn_sim_primitive *primitive,
                                               unsigned samples)
{
    const qn_row x_row = *(const qn_row *)primitive->x, y_row = *(const qn_row *)primitive->y;
    const qn_row x = __builtin_shufflevector(x_row, x_row, 0, 1, 2, 2);
    const qn_row y = __builtin_shufflevector(y_row, y_row, 0, 1, 2, 2);
    const qn_row turned =
        (__builtin_shufflevector(x_row, x_row, 3, 3, 3, 3) & QN_PRIMITIVE_COUNTER_CLOCKWISE) != 0;
    const qn_row a = ((y - __builtin_shufflevector(y, y, 1, 2, 0, 0)) ^ turned) - turned;
    const qn_row b = ((__builtin_shufflevector(x, x, 1, 2, 0, 0) - x) ^ turned) - turned;
    const qn_row bias = a + a - (b > 0) < 1;

    out->a = a;
    out->b = b;
    for (unsigned s = 0; s < samples; s++)
        out->c[s] =
            (a * (tile->sample_x[s] - x) + b * (tile->sample_y[s] - y) + bias) >> QN_SUBPIXEL_BITS;
}

/* a * x + b * y + c at 32 places. Each part's places are those of the first, moved. */
static QN_ALWAYS_INLINE void evaluate(qn_vi *out, qn_vi a, qn_vi b, int32_t c,
                                      const union qn_lanes *x, const union qn_lanes *y)
{
    const qn_vi first = a * *(const qn_vi *)x + b * *(const qn_vi *)y + c;
    QN_FOR_EACH_PART(part)
        out[part] = first + a * x->i[(size_t)part * QN_VECTOR_LANES] +
                    b * y->i[(size_t)part * QN_VECTOR_LANES];
}

/* Returns the blocks that have a corner inside each edge. */
static QN_ALWAYS_INLINE uint32_t spread_edges(struct edge_scan *scan, const struct edges *edges,
                                              unsigned samples)
{
    qn_row reach = {0};
    for (unsigned s = 0; s < samples; s++) {
        const qn_row change = scan->samples[s] = edges->c[s] - edges->c[0];
        reach += (change - reach) & (change > reach);
    }
    reach += (edges->a & (edges->a > 0)) * (QN_BLOCK_WIDTH_PX - 1) +
             (edges->b & (edges->b > 0)) * (QN_BLOCK_HEIGHT_PX - 1);

#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        /* With a signed splat, GCC does the products as scalars and broadcasts each of them. */
        const qn_vi a = (qn_vi)qn_splat_uint(edges->a[i]), b = (qn_vi)qn_splat_uint(edges->b[i]);
        evaluate(scan->lanes[i], a, b, 0, &qn_lane_x, &qn_lane_y);
        evaluate((qn_vi *)&scan->blocks[i], a, b, edges->c[0][i], &qn_block_x, &qn_block_y);
    }

    const qn_vi(*blocks)[QN_PARTS] = (const qn_vi(*)[QN_PARTS])scan->blocks;
    uint32_t outside = 0;
    QN_FOR_EACH_PART(part)
        outside |= qn_negative_lanes((blocks[0][part] + reach[0]) | (blocks[1][part] + reach[1]) |
                                     (blocks[2][part] + reach[2]))
                   << part * QN_VECTOR_LANES;
    return ~outside;
}

/* Negative in the lanes that are outside an edge. */
static QN_ALWAYS_INLINE qn_vi outside_edges(const struct edge_scan *scan, size_t block,
                                            unsigned sample, unsigned part)
{
    qn_vi signs = {0};
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++)
        signs |= scan->lanes[i][part] +
                 (scan->blocks[i].i[block] + (sample ? scan->samples[sample][i] : 0));
    return signs;
}

static QN_ALWAYS_INLINE uint32_t lanes_inside(const struct edge_scan *scan, size_t block,
                                              unsigned sample)
{
    uint32_t outside = 0;
    QN_FOR_EACH_PART(part)
        outside |= qn_negative_lanes(outside_edges(scan, block, sample, part))
                   << part * QN_VECTOR_LANES;
    return ~outside;
}

/* Returns the lanes that are to be shaded. */
static QN_ALWAYS_INLINE uint32_t run_any_tests(struct qn_tile *tile, const struct qn_sim_draw *draw,
                                               const struct qn_face *face, unsigned block,
                                               unsigned sample, const struct qn_pixel_block *depth,
                                               uint32_t covered)
{
    if (draw->shading != QN_SHADING_PUNCH_THROUGH)
        return qn_test_block(tile, draw, face, block, sample, depth, NULL, covered);
    if (!draw->rejects_early)
        return covered;
    return covered & qn_compare(face->depth, depth, (qn_vu *)&tile->depth[sample][block]);
}

/* The primitive's pixels in this tile, from the tile's corner. */
static QN_ALWAYS_INLINE struct qn_rect pixels_in_tile(const struct qn_tile *tile,
                                                      const struct qn_sim_primitive *primitive)
{
    const struct qn_rect pixels = qn_primitive_pixels(primitive);
    const int32_t x = (int32_t)tile->place.x_px, y = (int32_t)tile->place.y_px;
    return (struct qn_rect){QN_MAX(pixels.x0 - x, 0), QN_MAX(pixels.y0 - y, 0),
                            QN_MIN(pixels.x1 - x, tile->pixels.x1),
                            QN_MIN(pixels.y1 - y, tile->pixels.y1)};
}

static bool is_cut(const struct qn_tile *tile, const struct qn_sim_primitive *primitive)
{
    const struct qn_piece *piece = qn_as_piece(primitive);
    const struct qn_rect rect = piece && piece->boxed ? qn_primitive_pixels(primitive)
                                                      : qn_primitive_viewport(primitive)->scissor;
    const int32_t x = (int32_t)tile->place.x_px, y = (int32_t)tile->place.y_px;
    return rect.x0 > x || rect.y0 > y || rect.x1 < x + QN_TILE_WIDTH_PX - 1 ||
           rect.y1 < y + (1 << tile->render->tile_height_log2) - 1;
}

static QN_ALWAYS_INLINE void prepare_scan(struct edge_scan *scan, const struct qn_tile *tile,
                                          const struct qn_sim_primitive *primitive,
                                          unsigned samples, enum tests tests)
{
    struct edges edges;
    if (QN_UNLIKELY(primitive->first_pixel & QN_PRIMITIVE_LARGE))
        place_any_edges(&edges, tile, primitive);
    else
        place_small_edges(&edges, tile, primitive, samples);
    if (tests != NO_TESTS)
        qn_place_depth(&scan->depth, tile, primitive, samples);
    scan->primitive = primitive;
    scan->cut = QN_UNLIKELY(primitive->first_pixel & QN_PRIMITIVE_CUT) && is_cut(tile, primitive);
    scan->touched_blocks =
        spread_edges(scan, &edges, samples) & qn_blocks_in(pixels_in_tile(tile, primitive));
}

/* Both return the number of samples that pass. The list must have room for a whole tile. */

static QN_ALWAYS_INLINE unsigned scan_blocks(struct qn_tile *tile, const struct edge_scan *scan,
                                             unsigned samples, enum tests tests)
{
    const struct qn_sim_primitive *primitive = scan->primitive;
    const struct qn_sim_draw *draw = primitive->draw;
    const struct qn_face *face = &draw->faces[qn_is_back_facing(primitive)];
    const struct qn_depth_range range = qn_depth_range(tile, qn_primitive_viewport(primitive));
    const struct qn_rect pixels = pixels_in_tile(tile, primitive);
    const bool cut = scan->cut;
    const bool opaque = draw->shading == QN_SHADING_OPAQUE;

    size_t count = tile->fragment_count;
    unsigned passed_samples = 0;
    QN_FOR_EACH_LANE(block, scan->touched_blocks)
    {
        const uint32_t bounds = QN_UNLIKELY(cut) ? qn_lanes_in(pixels, block) : QN_ALL_LANES;
        uint32_t any_passed = 0;
        for (unsigned s = 0; s < samples; s++) {
            const uint32_t covered = bounds & lanes_inside(scan, block, s);
            uint32_t passed = covered;
            if (tests != NO_TESTS) {
                const struct qn_pixel_block depth = qn_block_depth(&scan->depth, &range, block, s);
                passed = run_any_tests(tile, draw, face, block, s, &depth, covered);
            }
            any_passed |= passed;
            passed_samples += __builtin_popcount(passed);
            if (samples > 1) {
                tile->fragment_samples[count].covered[s] = covered;
                tile->fragment_samples[count].passed[s] = passed;
            }
        }
        tile->fragments[count] = (struct qn_fragments){primitive, any_passed, block, opaque};
        count += any_passed != 0;
    }
    tile->fragment_count = count;
    return passed_samples;
}

/* The commonest case: one sample, a primitive that is not cut, and the depth test alone. */
static QN_ALWAYS_INLINE unsigned scan_blocks_for_depth(struct qn_tile *tile,
                                                       const struct edge_scan *scan, bool preview)
{
    const struct qn_sim_primitive *primitive = scan->primitive;
    const struct qn_depth_range range = qn_depth_range(tile, qn_primitive_viewport(primitive));
    const struct qn_face *face = &primitive->draw->faces[qn_is_back_facing(primitive)];
    const struct qn_comparison comparison = face->depth;
    const uint32_t writes = -(uint32_t)face->writes_depth;
    const bool opaque = primitive->draw->shading == QN_SHADING_OPAQUE;

    size_t count = tile->fragment_count;
    unsigned passed_samples = 0;
    QN_FOR_EACH_LANE(block, scan->touched_blocks)
    {
        const struct qn_pixel_block depth = qn_block_depth(&scan->depth, &range, block, 0);
        qn_vu *stored = (qn_vu *)&tile->depth[0][block];
        uint32_t passed = 0;
        QN_FOR_EACH_PART(part) {
            const qn_vi outside = outside_edges(scan, block, 0, part);
            const qn_vu key = depth.parts[part] - (comparison.low + stored[part]);
            const qn_vu span = qn_splat_uint(comparison.span);
            const uint32_t lanes = preview ? qn_negative_lanes((key <= span) & ~outside)
                                           : qn_store_if_at_most(&stored[part], depth.parts[part],
                                                                 outside, key, span, writes);
            passed |= lanes << part * QN_VECTOR_LANES;
        }
        passed_samples += __builtin_popcount(passed);
        tile->fragments[count] = (struct qn_fragments){primitive, passed, block, opaque};
        count += passed != 0;
    }
    tile->fragment_count = count;
    return passed_samples;
}

static __attribute__((noinline)) unsigned scan_cut_blocks(struct qn_tile *tile,
                                                          const struct edge_scan *scan)
{
    return scan_blocks(tile, scan, 1, ANY_TESTS);
}

/* Primitives in their order, so that later ones can be prefetched. */
struct queue {
    unsigned next, count;
    uint64_t passed_samples;
    const struct qn_sim_primitive
        *primitives[QUEUE_PRIMITIVES + QN_PAGE_RUNS * QN_RUN_PRIMITIVES + PREFETCH_DISTANCE];
};

static bool is_full(const struct qn_tile *tile)
{
    return tile->fragment_count + BATCH_PRIMITIVES * QN_TILE_BLOCKS >= QN_MAX_FRAGMENTS;
}

static QN_ALWAYS_INLINE void prefetch_vertices(const struct qn_sim_primitive *primitive)
{
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++)
        __builtin_prefetch(qn_kept_vertex(primitive, i));
}

/* Scans a batch of one draw's primitives. All are prepared first, so that a mispredicted end of one
 * primitive's blocks does not hold up the long calculation for the next. */
static QN_ALWAYS_INLINE void scan_batch(struct qn_tile *tile, struct queue *queue, unsigned samples,
                                        enum tests tests)
{
    const struct qn_sim_primitive *const *primitives = &queue->primitives[queue->next];
    const struct qn_sim_draw *draw = primitives[0]->draw;

    const size_t limit = QN_MIN(queue->count - queue->next, BATCH_PRIMITIVES);
    struct edge_scan scans[BATCH_PRIMITIVES];
    size_t count = 0;

    for (; count < limit && primitives[count]->draw == draw; count++) {
        __builtin_prefetch(primitives[count + PREFETCH_DISTANCE]);
        prefetch_vertices(primitives[count]);
        prepare_scan(&scans[count], tile, primitives[count], samples, tests);
    }
    queue->next += count;

    for (const struct edge_scan *scan = scans; scan < scans + count; scan++) {
        if (tests != DEPTH_ALONE && tests != DEPTH_PREVIEW)
            queue->passed_samples += scan_blocks(tile, scan, samples, tests);
        else if (QN_UNLIKELY(scan->cut))
            queue->passed_samples += scan_cut_blocks(tile, scan);
        else
            queue->passed_samples += scan_blocks_for_depth(tile, scan, tests == DEPTH_PREVIEW);
    }
}

#define SCAN(name, samples, tests)                                                                 \
    static __attribute__((noinline)) void name(struct qn_tile *tile, struct queue *queue)          \
    {                                                                                              \
        scan_batch(tile, queue, samples, tests);                                                   \
    }

SCAN(scan_untested, 1, NO_TESTS)
SCAN(scan_with_depth, 1, DEPTH_ALONE)
SCAN(scan_with_preview, 1, DEPTH_PREVIEW)
SCAN(scan_with_any_tests, 1, ANY_TESTS)
SCAN(scan_multisampled, tile->render->samples == 2 ? 2 : QN_MAX_SAMPLES, ANY_TESTS)

static bool draw_some(struct qn_tile *tile, struct queue *queue)
{
    const struct qn_sim_draw *draw = queue->primitives[queue->next]->draw;
    const bool punch_through = draw->shading == QN_SHADING_PUNCH_THROUGH;
    if ((is_full(tile) || (tile->punch_through && tile->punch_through != draw)) &&
        !QN_VECTORISED(qn_shade_fragments)(tile))
        return false;

    const unsigned fragment_count = tile->fragment_count;
    queue->passed_samples = 0;
    if (tile->render->samples > 1)
        scan_multisampled(tile, queue);
    else if (!draw->tests_depth && !draw->tests_stencil)
        scan_untested(tile, queue);
    else if (!draw->tests_stencil && !punch_through)
        scan_with_depth(tile, queue);
    else if (punch_through && draw->rejects_early)
        scan_with_preview(tile, queue);
    else
        scan_with_any_tests(tile, queue);

    if (draw->shading == QN_SHADING_NONE)
        tile->fragment_count = fragment_count;
    tile->any_opaque |= draw->shading == QN_SHADING_OPAQUE;
    if (!punch_through)
        qn_count_passed_samples(draw, queue->passed_samples);
    else if (queue->passed_samples)
        tile->punch_through = draw;
    return true;
}

/* Returns the first page that is left. */
static const struct qn_bin_page *fill_queue(struct queue *queue, const struct qn_bin_page *page)
{
    size_t count = 0;
    for (; page && count < QUEUE_PRIMITIVES; page = page->next) {
        qn_prefetch_page(page->next);
        for (const struct qn_run *run = page->runs; run < page->runs + page->count; run++) {
            __builtin_prefetch(run->first);
            for (uint64_t left = run->members; left; left &= left - 1)
                queue->primitives[count++] = &run->first[__builtin_ctzll(left)];
        }
    }
    for (size_t i = 0; i < PREFETCH_DISTANCE; i++) {
        queue->primitives[count + i] = NULL;
        __builtin_prefetch(queue->primitives[i]);
    }
    queue->next = 0;
    queue->count = count;
    return page;
}

bool QN_VECTORISED(qn_draw_tile)(struct qn_tile *tile, const struct qn_bin_page *page)
{
    struct queue queue;
    while (page) {
        page = fill_queue(&queue, page);
        while (queue.next < queue.count) {
            if (!draw_some(tile, &queue))
                return false;
        }
    }
    return QN_VECTORISED(qn_shade_fragments)(tile);
}
