/* The fixed-function state of a draw. Window coordinates have row 0 at the top of the image. */
#pragma once

#include "hw/packets.h"
#include "util/u_math.h"

struct qn_vertex_stage {
    uint32_t launch_offset; /* from qn_launch_emit() */
    /* What follows the position and the fragment stage's varyings among the outputs. */
    bool writes_point_size, writes_layer_viewport;
    uint8_t clip_distance_count;
};

/* Coefficient register 0 is 1/W. The smooth, flat and linear words follow, and then, each only if
 * read, the primitive ID, the depth and the two of the point coordinate. */
struct qn_fragment_inputs {
    uint8_t smooth_words, flat_words, linear_words;
    bool reads_primitive_id, reads_depth, reads_point_coord;
};

/* Every draw has one, even with rasterisation off. */
struct qn_fragment_stage {
    uint32_t launch_offset; /* from qn_launch_emit() */
    struct qn_fragment_inputs inputs;
    /* For code that numbers its coefficients otherwise: a table in the USC window, or zeros. */
    struct {
        uint32_t offset, bindings;
    } own_coefficients;
    bool triggers_tests; /* it kills samples, or writes depth or stencil */
    bool writes_depth;
    bool needs_earlier_fragments; /* it reads the tile, leaves part of a pixel or writes memory */
    bool needs_whole_quads;       /* it takes derivatives */
    bool writes_memory;
    bool orders_pixels; /* fragments of one pixel take turns, whatever their samples */
};

struct qn_raster_state {
    bool cull_front, cull_back;
    bool front_is_ccw;          /* as seen with row 0 on top */
    bool first_vertex_provokes; /* else the last */
    bool depth_clamp;           /* instead of clipping to 0 <= z <= w */
    bool depth_is_unbounded;    /* held to 0 and 1 alone, not to the viewport's range */
    bool discard;               /* nothing is rasterised */
    bool point_origin_lower_left;
    bool lines_cover_pixel;               /* aliased lines on a multisampled target */
    enum qn_hw_polygon_mode polygon_mode; /* of both faces */
    float line_width_px;
    bool depth_bias;    /* applies to triangles only */
    float bias_units;   /* in least resolvable steps of the depth buffer */
    bool bias_is_exact; /* each unit is one step of the format, and not two */
    float bias_slope, bias_clamp;
};

/* A test that is off writes nothing. One whose buffer the render lacks is off whatever this says.
 */
struct qn_depth_stencil_state {
    bool depth_test, depth_write;
    enum qn_hw_compare depth_function;
    bool stencil_test;
    struct qn_hw_stencil stencil[2]; /* front, back: fill in both */
    uint8_t stencil_reference[2];
};

/* The maxima are exclusive. */
struct qn_rectangle {
    uint32_t min_x, min_y, max_x, max_y;
};

struct qn_window_transform {
    struct qn_hw_viewport viewport;
    struct qn_rectangle scissor;
};

struct qn_draw_state {
    struct qn_vertex_stage vertex;
    struct qn_fragment_stage fragment;
    struct qn_raster_state raster;
    struct qn_depth_stencil_state depth_stencil;
    /* Clip z runs from 0 to w, so translate_z is the near value and scale_z is far - near. */
    struct qn_hw_viewport viewport;
    bool scissor_test; /* the viewport's rectangle and the render's size always apply */
    struct qn_rectangle scissor;
    /* Viewports 1 and up, for a vertex stage that chooses one. */
    const struct qn_window_transform *later_viewports;
    uint32_t later_viewport_count;
    enum qn_hw_occlusion occlusion;
    uint32_t occlusion_index; /* of a 64-bit counter, below QN_HW_MAX_OCCLUSION_COUNTERS */
};

/* The GPU skips the fragment shader under a depth test that never passes, which would lose its
 * writes to memory. Such a draw instead tests whether a depth of 1 is less. */
static inline bool qn_fails_depth_late(const struct qn_draw_state *state)
{
    return state->fragment.writes_memory && state->depth_stencil.depth_test &&
           state->depth_stencil.depth_function == QN_HW_COMPARE_NEVER;
}
