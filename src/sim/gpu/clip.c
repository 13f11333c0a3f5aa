/* Clips and culls any primitive in homogeneous coordinates, in double precision. A point of the
 * primitive is kept as the weights of its vertices, so no outputs are ever interpolated here. */
#include "sim/gpu/shapes.h"

#define MAX_PLANES (6 + 8)
#define MAX_POLYGON (3 + 2 * MAX_PLANES) /* rounding can make a plane cut more than once */
#define LAYER_BITS 16

struct clip_weights {
    double of[3];
};

struct polygon {
    unsigned count;
    struct clip_weights points[MAX_POLYGON];
};

struct clipper {
    struct qn_shape shape;
    const float *outputs[3];
    const struct qn_projected *projected[3];

    /* For each vertex: window x, y and z times w, and w. */
    double x[3], y[3], z[3], w[3];

    /* The planes that some vertex is outside of, as each vertex's distance. */
    unsigned plane_count;
    double planes[MAX_PLANES][3];
};

static const struct clip_weights own_weights[3] = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}};

static double mix(const struct clip_weights *weights, const double values[3])
{
    return weights->of[0] * values[0] + weights->of[1] * values[1] + weights->of[2] * values[2];
}

/* Returns false if nothing can be inside. */
static bool add_plane(struct clipper *clipper, const double distances[3])
{
    const unsigned outside = (distances[0] < 0) + (distances[1] < 0) + (distances[2] < 0);
    if (outside)
        memcpy(clipper->planes[clipper->plane_count++], distances, sizeof(clipper->planes[0]));
    return outside < 3 && isfinite(distances[0] + distances[1] + distances[2]);
}

static bool find_planes(struct clipper *clipper)
{
    const struct qn_sim_draw *draw = clipper->shape.binner->draw;
    const struct qn_viewport *viewport = clipper->shape.viewport;
    double distances[MAX_PLANES][3];
    unsigned count = 0;

    for (unsigned i = 0; i < 3; i++) {
        const float *outputs = clipper->outputs[i];
        const double z = qn_output(outputs, 2), w = qn_output(outputs, 3);
        clipper->x[i] =
            (double)qn_output(outputs, 0) * viewport->scale[0] + viewport->translate[0] * w;
        clipper->y[i] =
            (double)qn_output(outputs, 1) * viewport->scale[1] + viewport->translate[1] * w;
        clipper->z[i] = z * viewport->scale[2] + viewport->translate[2] * w;
        clipper->w[i] = w;

        count = 0;
        if (draw->depth_clip) {
            distances[count++][i] = z;
            distances[count++][i] = w - z;
        }
        for (unsigned k = 0; k < draw->clip_distance_count; k++)
            distances[count++][i] = qn_output(outputs, draw->first_clip_word + k);
        distances[count++][i] = clipper->x[i] - viewport->guard_min_px[0] * w;
        distances[count++][i] = viewport->guard_max_px[0] * w - clipper->x[i];
        distances[count++][i] = clipper->y[i] - viewport->guard_min_px[1] * w;
        distances[count++][i] = viewport->guard_max_px[1] * w - clipper->y[i];
    }

    clipper->plane_count = 0;
    for (unsigned k = 0; k < count; k++) {
        if (!add_plane(clipper, distances[k]))
            return false;
    }
    return true;
}

/* Always from the inside outward, so that neighbours find the same point on their shared edge. */
static struct clip_weights crossing(const struct clip_weights *inside,
                                    const struct clip_weights *outside, const double plane[3])
{
    const double kept = mix(inside, plane), lost = -mix(outside, plane);
    struct clip_weights result;
    for (unsigned i = 0; i < 3; i++)
        result.of[i] = (inside->of[i] * lost + outside->of[i] * kept) / (kept + lost);
    return result;
}

static void cut_polygon(const struct polygon *in, const double plane[3], struct polygon *out)
{
    out->count = 0;
    for (unsigned i = 0; i < in->count && out->count + 2 <= MAX_POLYGON; i++) {
        const struct clip_weights *from = &in->points[i],
                                  *to = &in->points[i + 1 < in->count ? i + 1 : 0];
        const bool from_inside = mix(from, plane) >= 0, to_inside = mix(to, plane) >= 0;
        if (from_inside)
            out->points[out->count++] = *from;
        if (from_inside != to_inside)
            out->points[out->count++] =
                from_inside ? crossing(from, to, plane) : crossing(to, from, plane);
    }
}

static int32_t snap(double pixels)
{
    return (int32_t)lrint(QN_CLAMP(pixels, -QN_GUARD_BAND_PX, QN_GUARD_BAND_PX) * QN_SUBPIXELS);
}

/* Returns false at the eye itself, which has no place in the window. A vertex that needs no
 * clipping must land where it does for its unclipped neighbours. */
static bool project(const struct clipper *clipper, const struct clip_weights *point,
                    struct qn_shape_vertex *out)
{
    const double w = mix(point, clipper->w), reciprocal = 1 / w;
    if (!(w > 0))
        return false;

    bool placed = false;
    for (unsigned i = 0; i < 3; i++) {
        const struct qn_projected *vertex = clipper->projected[i];
        out->weights[i] = point->of[i] * reciprocal;
        if (point->of[i] == 1 && vertex->code == 0 && clipper->shape.common.viewport == 0) {
            out->at = (struct qn_sim_point){vertex->x, vertex->y};
            out->depth = vertex->depth;
            placed = true;
        }
    }
    if (!placed) {
        out->at = (struct qn_sim_point){snap(mix(point, clipper->x) * reciprocal),
                                        snap(mix(point, clipper->y) * reciprocal)};
        out->depth = mix(point, clipper->z) * reciprocal;
    }
    return true;
}

static bool clip_point(struct clipper *clipper, unsigned corner)
{
    const struct qn_sim_draw *draw = clipper->shape.binner->draw;
    struct qn_shape_vertex centre;
    for (unsigned k = 0; k < clipper->plane_count; k++) {
        if (clipper->planes[k][corner] < 0)
            return true;
    }
    return !project(clipper, &own_weights[corner], &centre) ||
           qn_shape_point(&clipper->shape, &centre,
                          qn_output(clipper->outputs[corner], draw->point_size_word));
}

static bool clip_line(struct clipper *clipper, unsigned first, unsigned second)
{
    struct clip_weights ends[2] = {own_weights[first], own_weights[second]};
    for (unsigned k = 0; k < clipper->plane_count; k++) {
        const double *plane = clipper->planes[k];
        const bool inside[2] = {mix(&ends[0], plane) >= 0, mix(&ends[1], plane) >= 0};
        if (!inside[0] && !inside[1])
            return true;
        if (inside[0] != inside[1])
            ends[inside[0]] = crossing(&ends[inside[1]], &ends[inside[0]], plane);
    }

    struct qn_shape_vertex from, to;
    return !project(clipper, &ends[0], &from) || !project(clipper, &ends[1], &to) ||
           qn_shape_line(&clipper->shape, &from, &to);
}

/* The weights' planes are the rows of the inverse of the vertices' matrix (Olano and Greer, 1997).
 * Returns its determinant, which has the sign of the visible part's area. */
static double find_basis(const struct clipper *clipper, struct qn_basis *basis)
{
    const double *x = clipper->x, *y = clipper->y, *w = clipper->w;
    double determinant = 0;
    for (unsigned i = 0; i < 3; i++) {
        const unsigned j = (i + 1) % 3, k = (i + 2) % 3;
        basis->weights[i] = (struct qn_sim_plane){
            y[j] * w[k] - y[k] * w[j], x[k] * w[j] - x[j] * w[k], x[j] * y[k] - x[k] * y[j]};
        determinant += basis->weights[i].c * w[i];
    }
    const double scale = determinant != 0 ? 1 / determinant : 0;
    for (unsigned i = 0; i < 3; i++) {
        struct qn_sim_plane *plane = &basis->weights[i];
        *plane = (struct qn_sim_plane){plane->a * scale, plane->b * scale, plane->c * scale};
    }
    return determinant;
}

static void set_depth(struct clipper *clipper, const struct qn_basis *basis, struct qn_sim_point at,
                      double max_depth)
{
    struct qn_shape *shape = &clipper->shape;
    struct qn_sim_plane depth = {0};
    for (unsigned i = 0; i < 3; i++) {
        depth.a += basis->weights[i].a * clipper->z[i];
        depth.b += basis->weights[i].b * clipper->z[i];
        depth.c += basis->weights[i].c * clipper->z[i];
    }
    if (shape->binner->draw->biased)
        shape->depth_bias = qn_depth_bias(shape->binner, depth.a, depth.b, max_depth);
    qn_shape_set_depth(shape, at, (depth.a * at.x + depth.b * at.y) / QN_SUBPIXELS + depth.c,
                       depth.a, depth.b);
}

/* Returns the number of points, and gives their greatest depth. */
static unsigned clip_polygon(const struct clipper *clipper, struct qn_sim_point *points,
                             double *max_depth)
{
    struct polygon polygons[2];
    polygons[0].count = 3;
    memcpy(polygons[0].points, own_weights, sizeof(own_weights));
    for (unsigned k = 0; k < clipper->plane_count; k++)
        cut_polygon(&polygons[k % 2], clipper->planes[k], &polygons[(k + 1) % 2]);

    const struct polygon *polygon = &polygons[clipper->plane_count % 2];
    *max_depth = 0;
    for (unsigned i = 0; i < polygon->count; i++) {
        struct qn_shape_vertex vertex;
        if (!project(clipper, &polygon->points[i], &vertex))
            return 0;
        points[i] = vertex.at;
        *max_depth = QN_MAX(*max_depth, vertex.depth);
    }
    return polygon->count;
}

static bool clip_triangle(struct clipper *clipper)
{
    struct qn_shape *shape = &clipper->shape;
    const struct qn_sim_draw *draw = shape->binner->draw;
    struct qn_basis basis = {0};
    const double determinant = find_basis(clipper, &basis);
    shape->back_facing = (determinant < 0) != draw->front_is_ccw;
    const struct qn_face *face = &draw->faces[shape->back_facing];
    if (face->culled)
        return true;

    struct qn_sim_point points[MAX_POLYGON];
    double max_depth;
    const unsigned count = clip_polygon(clipper, points, &max_depth);
    if (count == 0)
        return true;
    set_depth(clipper, &basis, points[0], max_depth);

    if (face->polygon_mode == QN_HW_POLYGON_MODE_LINE)
        return clip_line(clipper, 0, 1) && clip_line(clipper, 1, 2) && clip_line(clipper, 2, 0);
    if (face->polygon_mode == QN_HW_POLYGON_MODE_POINT)
        return clip_point(clipper, 0) && clip_point(clipper, 1) && clip_point(clipper, 2);
    return determinant == 0 || (qn_shape_set_basis(shape, &basis) &&
                                qn_shape_polygon(shape, points, count, determinant < 0));
}

/* The provoking vertex chooses the layer and the viewport. */
static bool choose_layer(struct clipper *clipper)
{
    struct qn_shape *shape = &clipper->shape;
    const struct qn_sim_draw *draw = shape->binner->draw;
    const uint32_t word =
        qn_float_bits(qn_output(clipper->outputs[draw->provoking_vertex], draw->layer_word));
    const uint32_t layers = shape->binner->render->job->layers;
    const uint32_t viewport = draw->viewport_count > 1 ? word >> LAYER_BITS : 0;

    shape->layer = word % (1u << LAYER_BITS);
    if (shape->layer >= layers || viewport >= draw->viewport_count)
        return qn_report_fail(&shape->binner->worker->report, "layer-range",
                              "a primitive goes to layer %u of %u, through viewport %u of %u",
                              shape->layer, layers, viewport, draw->viewport_count);
    shape->common.viewport = viewport;
    shape->viewport = &draw->viewports[viewport];
    return true;
}

bool qn_bin_general(struct qn_binner *binner, const uint16_t corners[3], unsigned number)
{
    const struct qn_sim_draw *draw = binner->draw;
    struct clipper clipper;
    clipper.shape = (struct qn_shape){
        .binner = binner,
        .viewport = draw->viewports,
        .corners = corners,
        .common = {.primitive = {.draw = draw, .vertices = binner->kept}},
    };
    if (draw->needs_primitive_id)
        clipper.shape.common.primitive_id =
            binner->span.first_primitive_id +
            number % (binner->assembly.primitive_count / binner->span.instances);
    for (unsigned i = 0; i < 3; i++) {
        clipper.outputs[i] = qn_vertex_outputs(binner, corners[i]);
        clipper.projected[i] = &binner->projected[corners[i]];
    }

    if (draw->layer_word && !choose_layer(&clipper))
        return false;
    if (!find_planes(&clipper))
        return true;

    switch (qn_primitive_corners(draw->list.primitive)) {
    case 1:
        return clip_point(&clipper, 0);
    case 2:
        return clip_line(&clipper, 0, 1);
    default:
        return clip_triangle(&clipper);
    }
}
