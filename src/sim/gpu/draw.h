/* One draw, as the later stages want it: read from the VDM stream and its records, and checked. */
#pragma once

#include "hw/packets.h"
#include "sim/region.h"
#include "sim/shader/shader.h"

/* Pixels, both ends included. */
struct qn_rect {
    int32_t x0, y0, x1, y1;
};

struct qn_viewport {
    float scale[3], translate[3];
    float min_depth, max_depth;
    float guard_min_px[2], guard_max_px[2]; /* where x and y are clipped */
    struct qn_rect scissor; /* within the region clip and the render; may be empty */
};

/* Any of the eight functions as one unsigned comparison: `a OP b` is `a - b - low <= span`, for
 * operands from 0 to INT32_MAX. */
struct qn_comparison {
    uint32_t low, span;
};

struct qn_face {
    struct qn_comparison depth, stencil;
    struct qn_hw_stencil stencil_state;
    uint8_t stencil_reference;
    uint8_t polygon_mode;
    uint16_t line_width_16ths;
    bool writes_depth, culled;
};

enum qn_interpolation {
    QN_INTERPOLATE_UNBOUND, /* reads as NaN */
    QN_INTERPOLATE_PERSPECTIVE,
    QN_INTERPOLATE_LINEAR,
    QN_INTERPOLATE_FLAT,
    QN_INTERPOLATE_PER_VERTEX,
    QN_INTERPOLATE_INVERSE_W,
    QN_INTERPOLATE_DEPTH,
    QN_INTERPOLATE_POINT_COORDINATE,
    QN_INTERPOLATE_PRIMITIVE_ID,
    QN_INTERPOLATE_PERSPECTIVE_WEIGHTS,
    QN_INTERPOLATE_LINEAR_WEIGHTS,
};

/* Consecutive coefficient registers that are made in one way. */
struct qn_sim_coefficient {
    uint8_t interpolation, count;
    uint8_t first_word; /* for varyings: from the vertex's w */
};

enum qn_shading {
    QN_SHADING_NONE, /* the tests alone */
    QN_SHADING_OPAQUE,
    QN_SHADING_TRANSLUCENT,
    QN_SHADING_PUNCH_THROUGH,
};

/* The vertices of a draw, by position in its index list. */
struct qn_index_list {
    enum qn_hw_primitive primitive;
    uint32_t count, instances;
    uint32_t base_vertex, base_instance; /* without indices, the base is the first vertex */
    bool indexed, restart;
    uint8_t size_log2;
    uint32_t restart_index;
    struct qn_region indices;
};

struct qn_sim_draw {
    const struct qn_sim_launch *vertex, *fragment;
    const struct qn_viewport *viewports;
    const struct qn_sim_coefficient *bindings; /* of the registers, in order */
    uint64_t *occlusion_counter;               /* NULL without a query */

    enum qn_shading shading;
    bool tests_depth, tests_stencil;
    bool rejects_early; /* punch-through fragments that fail the depth test need not be shaded */
    bool orders_pixels; /* fragments of one pixel never run together, whatever their samples */
    bool occlusion_is_boolean;
    struct qn_face faces[2]; /* front, back */

    uint8_t binding_count, register_count, viewport_count;
    uint8_t kept_words;         /* of each vertex, for the fragment stage */
    bool starts_with_inverse_w; /* register 0 is that, and has no binding */
    bool needs_primitive_id;
    uint8_t output_words, clip_distance_count;
    uint8_t point_size_word, layer_word, first_clip_word; /* 0 where there is none */
    uint8_t provoking_vertex;
    bool rasterizer_discard, front_is_ccw, depth_clip, unfilled;
    bool lines_cover_pixel, sprite_origin_is_lower;
    bool biased;
    struct qn_hw_depth_bias bias;

    struct qn_index_list list;
    uint32_t number; /* in the stream, from 0 */
};

/* 1, 2 or 3. */
static inline unsigned qn_primitive_corners(enum qn_hw_primitive primitive)
{
    return primitive == QN_HW_PRIMITIVE_POINTS ? 1 : primitive < QN_HW_PRIMITIVE_TRIANGLES ? 2 : 3;
}
