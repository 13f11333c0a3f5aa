/* The depth and stencil tests, on one sample of each pixel of a block. */
#pragma once

#include "sim/gpu/simd.h"
#include "sim/gpu/tile.h"

/* Where each lane lies in its block. */
static const union qn_lanes qn_lane_x = {.i = {0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3,
                                               4, 5, 4, 5, 6, 7, 6, 7, 4, 5, 4, 5, 6, 7, 6, 7}};
static const union qn_lanes qn_lane_y = {.i = {0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3,
                                               0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3}};

/* One word for each lane of a block, in registers. */
struct qn_block {
    qn_vu parts[QN_PARTS];
};

/* A primitive's depth plane, ready for any block. */
struct qn_depth_plane {
    qn_vf offsets[QN_PARTS]; /* of each lane from the first */
    qn_vf low, high;
    double a, b, c;
};

static QN_ALWAYS_INLINE struct qn_depth_plane qn_depth_plane(const struct qn_draw *draw,
                                                             const struct qn_primitive *primitive)
{
    const struct qn_viewport *viewport = &draw->viewports[primitive->viewport];
    struct qn_depth_plane plane = {.low = qn_splat_float(viewport->min_depth),
                                   .high = qn_splat_float(viewport->max_depth),
                                   .a = primitive->depth_a,
                                   .b = primitive->depth_b,
                                   .c = primitive->depth_c};
    QN_FOR_EACH_PART(part) {
        const qn_vf x = __builtin_convertvector(((const qn_vi *)&qn_lane_x)[part], qn_vf);
        const qn_vf y = __builtin_convertvector(((const qn_vi *)&qn_lane_y)[part], qn_vf);
        plane.offsets[part] = x * primitive->depth_a + y * primitive->depth_b;
    }
    return plane;
}

/* Both formats order as integers, since a depth is never negative. */
static QN_ALWAYS_INLINE qn_vu qn_depth_bits(const struct qn_render *render, qn_vf depth)
{
    return render->depth_is_unorm16 ? (qn_vu)qn_round(depth * (float)UINT16_MAX) : (qn_vu)depth;
}

static QN_ALWAYS_INLINE struct qn_block qn_block_depth(const struct qn_tile *tile,
                                                       const struct qn_depth_plane *plane,
                                                       unsigned column, unsigned row,
                                                       unsigned sample)
{
    const struct qn_shader_tile *place = &tile->place;
    const float x =
        (float)(int32_t)(place->x_px + column * QN_BLOCK_WIDTH_PX) + place->sample_x_px[sample];
    const float y =
        (float)(int32_t)(place->y_px + row * QN_BLOCK_HEIGHT_PX) + place->sample_y_px[sample];
    const float first = (float)(plane->c + plane->b * y + plane->a * x);

    struct qn_block depth;
    QN_FOR_EACH_PART(part)
        depth.parts[part] = qn_depth_bits(
            tile->render, qn_clamp(plane->offsets[part] + first, plane->low, plane->high));
    return depth;
}

static QN_ALWAYS_INLINE uint32_t qn_compare(struct qn_comparison comparison,
                                            const struct qn_block *incoming, const qn_vu *stored)
{
    uint32_t lanes = 0;
    QN_FOR_EACH_PART(part)
        lanes |= qn_lanes_at_most(incoming->parts[part] - comparison.low - stored[part],
                                  qn_splat(comparison.span))
                 << part * QN_VECTOR_LANES;
    return lanes;
}

static QN_ALWAYS_INLINE void qn_store_lanes(qn_vu *stored, const struct qn_block *values,
                                            uint32_t lanes)
{
    QN_FOR_EACH_PART(part)
        stored[part] = qn_blend(lanes >> part * QN_VECTOR_LANES, values->parts[part], stored[part]);
}

/* Tests and updates the stencil of `lanes`, of which `depth_passed` passed the depth test. Returns
 * those that pass both. `references` is NULL for the face's own. */
uint32_t QN_VECTORISED(qn_test_stencil)(const struct qn_face *face, union qn_lanes *stencil,
                                        const struct qn_block *references, uint32_t lanes,
                                        uint32_t depth_passed);

/* Runs both tests, with their updates, and returns the lanes that pass. */
static QN_ALWAYS_INLINE uint32_t qn_test_block(struct qn_tile *tile, const struct qn_draw *draw,
                                               const struct qn_face *face, unsigned block,
                                               unsigned sample, const struct qn_block *depth,
                                               const struct qn_block *references, uint32_t lanes)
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
