/* The steps that every kind of primitive takes on its way into the bins. */
#pragma once

#include "sim/gpu/binner.h"

#include <math.h>

/* In subpixels. */
struct qn_point {
    int32_t x, y;
};

/* Twice the area. It is negative for counter-clockwise corners, as seen with row 0 on top. */
static inline int64_t qn_signed_area(const struct qn_point p[3])
{
    return (int64_t)(p[1].x - p[0].x) * (p[2].y - p[0].y) -
           (int64_t)(p[2].x - p[0].x) * (p[1].y - p[0].y);
}

/* Returns false if nothing is left. */
static inline bool qn_intersect(struct qn_rect *rect, const struct qn_rect *with)
{
    *rect = (struct qn_rect){QN_MAX(rect->x0, with->x0), QN_MAX(rect->y0, with->y0),
                             QN_MIN(rect->x1, with->x1), QN_MIN(rect->y1, with->y1)};
    return ((rect->x1 - rect->x0) | (rect->y1 - rect->y0)) >= 0;
}

/* The pixels with a sample from `low` up to, but without, `high`. */
static inline struct qn_rect qn_pixels_between(const struct qn_render *render, struct qn_point low,
                                               struct qn_point high)
{
    return (struct qn_rect){
        (low.x - render->last_sample[0] + QN_SUBPIXELS - 1) >> QN_SUBPIXEL_BITS,
        (low.y - render->last_sample[1] + QN_SUBPIXELS - 1) >> QN_SUBPIXEL_BITS,
        (high.x - render->first_sample[0] - 1) >> QN_SUBPIXEL_BITS,
        (high.y - render->first_sample[1] - 1) >> QN_SUBPIXEL_BITS,
    };
}

static inline struct qn_rect qn_triangle_pixels(const struct qn_render *render,
                                                const struct qn_point p[3])
{
    struct qn_point low = p[0], high = p[0];
#pragma GCC unroll 2
    for (unsigned i = 1; i < 3; i++) {
        low = (struct qn_point){QN_MIN(low.x, p[i].x), QN_MIN(low.y, p[i].y)};
        high = (struct qn_point){QN_MAX(high.x, p[i].x), QN_MAX(high.y, p[i].y)};
    }
    return qn_pixels_between(render, low, high);
}

static inline void qn_set_edges(struct qn_primitive *primitive, const struct qn_point p[3],
                                bool counter_clockwise)
{
    const int32_t sign = counter_clockwise ? -1 : 1;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        const struct qn_point from = p[(i + 1) % 3], to = p[(i + 2) % 3];
        const int32_t a = sign * (from.y - to.y), b = sign * (to.x - from.x);
        primitive->a[i] = a;
        primitive->b[i] = b;
        primitive->c[i] = -(int64_t)a * from.x - (int64_t)b * from.y - qn_edge_bias(a, b);
    }
}

/* Rounds the gradient, and keeps the plane exact at a point that is given in pixels. */
static inline void qn_set_depth(struct qn_primitive *primitive, double a, double b, double x,
                                double y, double depth)
{
    primitive->depth_a = (float)a;
    primitive->depth_b = (float)b;
    primitive->depth_c = depth - primitive->depth_a * x - primitive->depth_b * y;
}

/* What the draw's depth bias adds to a triangle with this gradient and greatest depth. */
double qn_depth_bias(const struct qn_binner *binner, double a, double b, double max_depth);

static QN_ALWAYS_INLINE bool qn_add_to_tile(struct qn_binner *binner,
                                            const struct qn_primitive *primitive, uint32_t layer,
                                            uint32_t column, uint32_t row)
{
    const struct qn_render *render = binner->render;
    const uint32_t tile = (layer * render->rows + row) * render->columns + column;
    struct qn_open_run *open = &binner->open_runs[(row * 16 + column) % QN_OPEN_RUNS];
    struct qn_run *run = open->run;
    binner->entry_count++;

    if (open->chunk_serial == binner->chunk_serial && run->tile == tile) {
        const uintptr_t distance_B = (uintptr_t)primitive - (uintptr_t)run->first;
        if (distance_B < 64 * sizeof(*primitive)) {
            run->members |= UINT64_C(1) << (uint32_t)distance_B / (uint32_t)sizeof(*primitive);
            return true;
        }
    }

    run = QN_ARENA_NEW(&binner->worker->vertices, struct qn_run, 1);
    if (!run)
        return qn_out_of_memory(&binner->worker->report);
    *run = (struct qn_run){.first = primitive, .members = 1, .tile = tile};
    *open = (struct qn_open_run){run, binner->chunk_serial};
    *binner->last_link = run;
    binner->last_link = &run->next;
    return true;
}

bool qn_add_to_tiles(struct qn_binner *binner, const struct qn_primitive *primitive,
                     uint32_t layer);

/* Returns NULL after a report. */
static inline struct qn_primitive *qn_new_primitive(struct qn_binner *binner)
{
    struct qn_primitive *primitive =
        QN_ARENA_NEW(&binner->worker->primitives, struct qn_primitive, 1);
    if (!primitive)
        qn_out_of_memory(&binner->worker->report);
    binner->primitive_count++;
    return primitive;
}

/* Bins a primitive that is whole but for its pixels, which lie within the scissor. */
static QN_ALWAYS_INLINE bool qn_bin_primitive(struct qn_binner *binner,
                                              struct qn_primitive *primitive, struct qn_rect pixels,
                                              uint32_t layer)
{
    const unsigned height_log2 = binner->render->tile_height_log2;
    primitive->x0 = pixels.x0;
    primitive->y0 = pixels.y0;
    primitive->x1 = pixels.x1;
    primitive->y1 = pixels.y1;
    if ((pixels.x0 ^ pixels.x1) >> QN_TILE_WIDTH_LOG2 | (pixels.y0 ^ pixels.y1) >> height_log2)
        return qn_add_to_tiles(binner, primitive, layer);
    return qn_add_to_tile(binner, primitive, layer, pixels.x0 >> QN_TILE_WIDTH_LOG2,
                          pixels.y0 >> height_log2);
}
