/* The general way into the bins: clipped triangles, lines and points. */
#pragma once

#include "sim/gpu/setup.h"

#include <math.h>

/* In subpixels. */
struct qn_sim_point {
    int32_t x, y;
};

/* A point of a primitive, after clipping. */
struct qn_shape_vertex {
    struct qn_sim_point at;
    double depth;
    double weights[3]; /* of the primitive's vertices, divided by this point's w */
};

/* What all the pieces of a primitive share. */
struct qn_shape {
    struct qn_binner *binner;
    const struct qn_viewport *viewport;
    const uint16_t *corners;
    uint32_t layer;
    double depth_bias;
    bool back_facing;
    struct qn_piece common; /* all but the edges, the corners, the pixels and the flags */
};

/* Gives the depth at a point, before the bias, and its steps for a pixel. */
void qn_shape_set_depth(struct qn_shape *shape, struct qn_sim_point at, double depth, double a,
                        double b);

/* These return false only after a report. */

/* Keeps a copy of the basis for the pieces that follow. */
bool qn_shape_set_basis(struct qn_shape *shape, const struct qn_basis *basis);

/* A convex polygon, whose basis and depth are set. Slivers that snapping has turned are left out.
 */
bool qn_shape_polygon(struct qn_shape *shape, const struct qn_sim_point *points, unsigned count,
                      bool counter_clockwise);

bool qn_shape_line(struct qn_shape *shape, const struct qn_shape_vertex *from,
                   const struct qn_shape_vertex *to);
bool qn_shape_point(struct qn_shape *shape, const struct qn_shape_vertex *centre, float size_px);
