/* The depth and stencil tests, on one sample of each pixel of a block. */
#pragma once

#include "sim/gpu/tile.h"
#include "sim/simd/simd.h"

/* Where each lane lies in its block, and each block in its tile. */
static const union qn_lanes qn_lane_x = {.i = {0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3,
                                               4, 5, 4, 5, 6, 7, 6, 7, 4, 5, 4, 5, 6, 7, 6, 7}};
static const union qn_lanes qn_lane_y = {.i = {0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3,
                                               0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3}};
static const union qn_lanes qn_block_x = {.i = {0,  0,  8,  8,  0,  0,  8,  8,  16, 16, 24,
                                                24, 16, 16, 24, 24, 0,  0,  8,  8,  0,  0,
                                                8,  8,  16, 16, 24, 24, 16, 16, 24, 24}};
static const union qn_lanes qn_block_y = {.i = {0,  4,  0,  4,  8,  12, 8,  12, 0,  4,  0,
                                                4,  8,  12, 8,  12, 16, 20, 16, 20, 24, 28,
                                                24, 28, 16, 20, 16, 20, 24, 28, 24, 28}};

/* One word for each lane of a block, in registers. */
struct qn_pixel_block {
    qn_vu parts[QN_PARTS];
};

/* How a draw's depths become the buffer's bits. Both formats then order as integers, since a depth
 * is never negative. */
struct qn_depth_range {
    qn_vf low, high;
    bool unorm16;
};

static QN_ALWAYS_INLINE struct qn_depth_range qn_depth_range(const struct qn_tile *tile,
                                                             const struct qn_viewport *viewport)
{
    return (struct qn_depth_range){qn_splat_float(viewport->min_depth),
                                   qn_splat_float(viewport->max_depth),
                                   tile->render->depth_is_unorm16};
}

static QN_ALWAYS_INLINE qn_vu qn_depth_bits(const struct qn_depth_range *range, qn_vf depth)
{
    depth = qn_clamp(depth, range->low, range->high);
    return range->unorm16 ? (qn_vu)qn_round(depth * (float)UINT16_MAX) : (qn_vu)depth;
}

/* A primitive's depth plane in one tile. */
struct qn_depth_plane {
    qn_vf lanes[QN_PARTS];       /* the change from a block's first lane */
    union qn_lanes blocks;       /* the change from the tile's first block */
    float first[QN_MAX_SAMPLES]; /* in the tile's first pixel */
};

static QN_ALWAYS_INLINE qn_vf qn_depth_change(const union qn_lanes *x, const union qn_lanes *y,
                                              const struct qn_sim_primitive *primitive,
                                              unsigned part)
{
    return qn_to_float(((const qn_vi *)x)[part]) * primitive->depth_a +
           qn_to_float(((const qn_vi *)y)[part]) * primitive->depth_b;
}

static QN_ALWAYS_INLINE void qn_place_depth(struct qn_depth_plane *plane,
                                            const struct qn_tile *tile,
                                            const struct qn_sim_primitive *primitive,
                                            unsigned samples)
{
    QN_FOR_EACH_PART(part) {
        plane->lanes[part] = qn_depth_change(&qn_lane_x, &qn_lane_y, primitive, part);
        ((qn_vf *)&plane->blocks)[part] =
            qn_depth_change(&qn_block_x, &qn_block_y, primitive, part);
    }
    for (unsigned s = 0; s < samples; s++)
        plane->first[s] = qn_depth_at(primitive, tile->sample_x[s], tile->sample_y[s]);
}

/* The small terms are added first, so that the sum is rounded only once at the depth's scale. */
static QN_ALWAYS_INLINE struct qn_pixel_block qn_block_depth(const struct qn_depth_plane *plane,
                                                             const struct qn_depth_range *range,
                                                             unsigned block, unsigned sample)
{
    struct qn_pixel_block depth;
    QN_FOR_EACH_PART(part)
        depth.parts[part] = qn_depth_bits(range, plane->lanes[part] + plane->blocks.f[block] +
                                                     plane->first[sample]);
    return depth;
}

/* The same bits, without a plane for the whole tile. */
static QN_ALWAYS_INLINE struct qn_pixel_block
qn_one_block_depth(const struct qn_tile *tile, const struct qn_sim_primitive *primitive,
                   const struct qn_depth_range *range, unsigned block, unsigned sample)
{
    const float a = primitive->depth_a, b = primitive->depth_b;
    const float change = (float)qn_block_x.i[block] * a + (float)qn_block_y.i[block] * b;
    const float first = qn_depth_at(primitive, tile->sample_x[sample], tile->sample_y[sample]);
    struct qn_pixel_block depth;
    QN_FOR_EACH_PART(part)
        depth.parts[part] = qn_depth_bits(
            range, qn_depth_change(&qn_lane_x, &qn_lane_y, primitive, part) + change + first);
    return depth;
}

static QN_ALWAYS_INLINE uint32_t qn_compare(struct qn_comparison comparison,
                                            const struct qn_pixel_block *incoming,
                                            const qn_vu *stored)
{
    uint32_t lanes = 0;
    QN_FOR_EACH_PART(part)
        lanes |= qn_lanes_at_most(incoming->parts[part] - comparison.low - stored[part],
                                  qn_splat_uint(comparison.span))
                 << part * QN_VECTOR_LANES;
    return lanes;
}

static QN_ALWAYS_INLINE void qn_store_lanes(qn_vu *stored, const struct qn_pixel_block *values,
                                            uint32_t lanes)
{
    QN_FOR_EACH_PART(part)
        stored[part] = qn_blend(lanes >> part * QN_VECTOR_LANES, values->parts[part], stored[part]);
}

/* Tests and updates the stencil of `lanes`, of which `depth_passed` passed the depth test. Returns
 * those that pass both. `references` is NULL for the face's own. */
uint32_t QN_VECTORISED(qn_test_stencil)(const struct qn_face *face, union qn_lanes *stencil,
                                        const struct qn_pixel_block *references, uint32_t lanes,
                                        uint32_t depth_passed);

/* Runs both tests, with their updates, and returns the lanes that pass. */
static QN_ALWAYS_INLINE uint32_t qn_test_block(struct qn_tile *tile, const struct qn_sim_draw *draw,
                                               const struct qn_face *face, unsigned block,
                                               unsigned sample, const struct qn_pixel_block *depth,
                                               const struct qn_pixel_block *references,
                                               uint32_t lanes)
{
    qn_vu *stored = (qn_vu *)&tile->depth[sample][block];
    uint32_t passed = lanes;
    if (draw->tests_depth)
        passed &= qn_compare(face->depth, depth, stored);
    if (QN_UNLIKELY(draw->tests_stencil))
        passed = QN_VECTORISED(qn_test_stencil)(face, &tile->stencil[sample][block], references,
                                                lanes, passed);
    if (face->writes_depth)
        qn_store_lanes(stored, depth, passed);
    return passed;
}
