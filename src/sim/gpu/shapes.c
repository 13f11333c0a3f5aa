/* Turns polygons, lines and points into primitives of three edges and a rectangle. */
#include "sim/gpu/shapes.h"

#include <stdlib.h>

#include "sim/alter.h"

#define HALF_PIXEL (QN_SUBPIXELS / 2)
#define POINT_SIZE_LIMIT_PX 512 /* from here on nothing is drawn */
#define LINE_WIDTH_STEPS 16

static double to_pixels(int32_t subpixels)
{
    return (double)subpixels / QN_SUBPIXELS;
}

bool qn_shape_set_basis(struct qn_shape *shape, const struct qn_basis *basis)
{
    struct qn_worker *worker = shape->binner->worker;
    struct qn_basis *copy = QN_ARENA_NEW(&worker->geometry[QN_ARENA_OTHER], struct qn_basis, 1);
    if (!copy)
        return qn_out_of_memory(&worker->report);
    *copy = *basis;
    shape->common.basis = copy;
    return true;
}

void qn_shape_set_depth(struct qn_shape *shape, struct qn_sim_point at, double depth, double a,
                        double b)
{
    struct qn_sim_primitive *primitive = &shape->common.primitive;
    primitive->x[0] = at.x;
    primitive->y[0] = at.y;
    primitive->depth = (float)(depth + shape->depth_bias);
    primitive->depth_a = (float)a;
    primitive->depth_b = (float)b;
}

/* The pixels with a sample from `low` up to, but without, `high`. */
static struct qn_rect pixels_between(const struct qn_sim_render *render, struct qn_sim_point low,
                                     struct qn_sim_point high)
{
    return (struct qn_rect){
        (low.x - render->last_sample[0] + QN_SUBPIXELS - 1) >> QN_SUBPIXEL_BITS,
        (low.y - render->last_sample[1] + QN_SUBPIXELS - 1) >> QN_SUBPIXEL_BITS,
        (high.x - render->first_sample[0] - 1) >> QN_SUBPIXEL_BITS,
        (high.y - render->first_sample[1] - 1) >> QN_SUBPIXEL_BITS,
    };
}

static bool add_piece(struct qn_shape *shape, const struct qn_edges *edges, struct qn_rect pixels)
{
    const struct qn_rect *scissor = &shape->viewport->scissor;
    pixels = (struct qn_rect){QN_MAX(pixels.x0, scissor->x0), QN_MAX(pixels.y0, scissor->y0),
                              QN_MIN(pixels.x1, scissor->x1), QN_MIN(pixels.y1, scissor->y1)};
    if (pixels.x1 < pixels.x0 || pixels.y1 < pixels.y0)
        return true;

    struct qn_piece *piece = qn_new_primitive(shape->binner, sizeof(*piece));
    if (!piece)
        return false;
    const bool counter_clockwise = shape->back_facing != shape->binner->draw->front_is_ccw;
    *piece = shape->common;
    piece->edges = *edges;
    piece->primitive.corners = qn_keep_corners(shape->binner, shape->corners);
    piece->primitive.first_pixel = pixels.x0 | pixels.y0 << QN_PIXEL_BITS | QN_PRIMITIVE_PIECE |
                                   QN_PRIMITIVE_LARGE | QN_PRIMITIVE_CUT |
                                   (counter_clockwise ? QN_PRIMITIVE_COUNTER_CLOCKWISE : 0);
    piece->primitive.last_pixel = pixels.x1 | pixels.y1 << QN_PIXEL_BITS;
    return qn_bin_primitive(shape->binner, &piece->primitive, shape->layer);
}

static void give_level_edges_to_the_top(struct qn_edges *edges, struct qn_sim_point *high)
{
    for (unsigned i = 0; i < 3; i++) {
        if (edges->a[i] == 0)
            edges->c[i] += edges->b[i] > 0 ? -1 : 1;
    }
    high->y++;
}

bool qn_shape_polygon(struct qn_shape *shape, const struct qn_sim_point *points, unsigned count,
                      bool counter_clockwise)
{
    for (unsigned last = 2; last < count; last++) {
        const int32_t x[3] = {points[0].x, points[last - 1].x, points[last].x};
        const int32_t y[3] = {points[0].y, points[last - 1].y, points[last].y};
        const int64_t area =
            (int64_t)(x[1] - x[0]) * (y[2] - y[0]) - (int64_t)(x[2] - x[0]) * (y[1] - y[0]);
        if (area == 0 || (area < 0) != counter_clockwise)
            continue;

        struct qn_edges edges = qn_triangle_edges(x, y, counter_clockwise);
        const struct qn_sim_point low = {QN_MIN(QN_MIN(x[0], x[1]), x[2]),
                                         QN_MIN(QN_MIN(y[0], y[1]), y[2])};
        struct qn_sim_point high = {QN_MAX(QN_MAX(x[0], x[1]), x[2]),
                                    QN_MAX(QN_MAX(y[0], y[1]), y[2])};
        if (qn_altered(QN_ALTER_FILL_RULE))
            give_level_edges_to_the_top(&edges, &high);
        if (!add_piece(shape, &edges, pixels_between(shape->binner->render, low, high)))
            return false;
    }
    return true;
}

/* ---- Lines ---- */

/* A line with its axes swapped, if need be, so that x is the major one. */
struct line {
    struct qn_sim_point from, to;
    int32_t half_width;
    bool swapped;
};

static struct qn_sim_point swap_if(bool swapped, struct qn_sim_point point)
{
    return swapped ? (struct qn_sim_point){point.y, point.x} : point;
}

/* Values vary along (dx, dy), from one end to the other. */
static bool set_line_planes(struct qn_shape *shape, const struct qn_shape_vertex *from,
                            const struct qn_shape_vertex *to, double dx, double dy)
{
    const double x = to_pixels(from->at.x), y = to_pixels(from->at.y);
    const double length = dx * (to_pixels(to->at.x) - x) + dy * (to_pixels(to->at.y) - y);
    const double a = dx / length, b = dy / length, dz = to->depth - from->depth;

    struct qn_basis basis = {0};
    for (unsigned i = 0; i < 3; i++) {
        const double step = to->weights[i] - from->weights[i];
        basis.weights[i] =
            (struct qn_sim_plane){step * a, step * b, from->weights[i] - step * (a * x + b * y)};
    }
    qn_shape_set_depth(shape, from->at, from->depth, dz * a, dz * b);
    return qn_shape_set_basis(shape, &basis);
}

/* The first column at or after an end, in the line's direction. An end inside a pixel's diamond
 * belongs to that pixel; any other is judged against the column's centre. */
static int32_t end_column(const struct line *line, struct qn_sim_point end)
{
    const int32_t x = (end.x & (QN_SUBPIXELS - 1)) - HALF_PIXEL;
    const int32_t y = ((end.y - line->half_width + HALF_PIXEL) & (QN_SUBPIXELS - 1)) - HALF_PIXEL;
    const int32_t column = end.x >> QN_SUBPIXEL_BITS;
    if (abs(x) + abs(y) < HALF_PIXEL)
        return column;
    return line->to.x > line->from.x ? column + (x > 0) : column - (x < 0);
}

/* A line that runs down from the lowest corner of a pixel's diamond lights that pixel too, as the
 * record from (4.5, 1) to (4.5, 7) shows. One that runs right from its rightmost corner does not.
 */
static int32_t first_column(const struct line *line)
{
    const int32_t across = line->from.y - line->half_width;
    const bool on_corner = !((line->from.x | across) & (QN_SUBPIXELS - 1));
    return end_column(line, line->from) - (on_corner && line->swapped && line->to.x > line->from.x);
}

/* In each column, the pixels whose centres are within half the width of the line. */
static bool add_pixel_line(struct qn_shape *shape, const struct line *line)
{
    const int32_t sign = line->to.x > line->from.x ? 1 : -1;
    const int32_t dx = sign * (line->to.x - line->from.x), dy = sign * (line->to.y - line->from.y);
    const int64_t c = (int64_t)dy * line->from.x - (int64_t)dx * line->from.y;
    const int64_t reach = (int64_t)line->half_width * dx;
    const struct qn_sim_point normal = swap_if(line->swapped, (struct qn_sim_point){-dy, dx});

    const struct qn_edges edges = {
        .a = {normal.x, -normal.x}, .b = {normal.y, -normal.y}, .c = {reach + c, reach - c - 1}};
    shape->common.whole_pixels = shape->common.boxed = true;

    const int32_t first = first_column(line), last = end_column(line, line->to) - sign;
    const int32_t margin = line->half_width + QN_SUBPIXELS;
    const struct qn_sim_point low =
        swap_if(line->swapped, (struct qn_sim_point){sign > 0 ? first : last,
                                                     (QN_MIN(line->from.y, line->to.y) - margin) >>
                                                         QN_SUBPIXEL_BITS});
    const struct qn_sim_point high =
        swap_if(line->swapped, (struct qn_sim_point){sign > 0 ? last : first,
                                                     (QN_MAX(line->from.y, line->to.y) + margin) >>
                                                         QN_SUBPIXEL_BITS});
    return add_piece(shape, &edges, (struct qn_rect){low.x, low.y, high.x, high.y});
}

static bool add_rectangle_line(struct qn_shape *shape, struct qn_sim_point from,
                               struct qn_sim_point to, int32_t half_width)
{
    const double dx = to.x - from.x, dy = to.y - from.y;
    const double scale = half_width / sqrt(dx * dx + dy * dy);
    const int32_t x = (int32_t)lrint(-dy * scale), y = (int32_t)lrint(dx * scale);
    const struct qn_sim_point points[] = {{from.x - x, from.y - y},
                                          {to.x - x, to.y - y},
                                          {to.x + x, to.y + y},
                                          {from.x + x, from.y + y}};
    return qn_shape_polygon(shape, points, QN_ARRAY_SIZE(points), false);
}

bool qn_shape_line(struct qn_shape *shape, const struct qn_shape_vertex *from,
                   const struct qn_shape_vertex *to)
{
    const struct qn_sim_draw *draw = shape->binner->draw;
    const int32_t dx = to->at.x - from->at.x, dy = to->at.y - from->at.y;
    const int32_t half_width =
        draw->faces[shape->back_facing].line_width_16ths * HALF_PIXEL / LINE_WIDTH_STEPS;
    if (dx == 0 && dy == 0)
        return true;

    if (shape->binner->render->samples > 1 && !draw->lines_cover_pixel)
        return set_line_planes(shape, from, to, dx, dy) &&
               add_rectangle_line(shape, from->at, to->at, half_width);

    /* A wide line repeats each fragment along the minor axis. */
    const bool swapped = abs(dy) > abs(dx), wide = half_width > HALF_PIXEL;
    const struct line line = {swap_if(swapped, from->at), swap_if(swapped, to->at), half_width,
                              swapped};
    return set_line_planes(shape, from, to, wide && swapped ? 0 : dx, wide && !swapped ? 0 : dy) &&
           add_pixel_line(shape, &line);
}

/* ---- Points ---- */

bool qn_shape_point(struct qn_shape *shape, const struct qn_shape_vertex *centre, float size_px)
{
    if (!(size_px > 0 && size_px < POINT_SIZE_LIMIT_PX))
        return true;

    const double step = 1.0 / size_px;
    const double row_step = shape->binner->draw->sprite_origin_is_lower ? -step : step;
    const struct qn_basis basis = {
        .weights = {{.c = centre->weights[0]},
                    {.c = centre->weights[1]},
                    {.c = centre->weights[2]}},
        .sprite = {{step, 0, 0.5 - step * to_pixels(centre->at.x)},
                   {0, row_step, 0.5 - row_step * to_pixels(centre->at.y)}},
    };
    qn_shape_set_depth(shape, centre->at, centre->depth, 0, 0);
    if (!qn_shape_set_basis(shape, &basis))
        return false;

    const struct qn_sim_render *render = shape->binner->render;
    const int32_t half = (int32_t)lrintf(size_px * (QN_SUBPIXELS / 2.0f));
    const struct qn_sim_point low = {centre->at.x - half, centre->at.y - half};
    const struct qn_sim_point high = {centre->at.x + half, centre->at.y + half};
    shape->common.boxed = render->samples == 1;
    if (shape->common.boxed)
        return add_piece(shape, &(struct qn_edges){0}, pixels_between(render, low, high));

    const struct qn_sim_point points[] = {low, {high.x, low.y}, high, {low.x, high.y}};
    return qn_shape_polygon(shape, points, QN_ARRAY_SIZE(points), false);
}
