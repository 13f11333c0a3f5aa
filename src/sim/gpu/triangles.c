/* The short way into the bins, for filled triangles that need no clipping. */
#include "sim/gpu/setup.h"

static QN_ALWAYS_INLINE void set_depth(const struct qn_binner *binner,
                                       struct qn_primitive *primitive, struct qn_point first,
                                       int64_t area)
{
    const float *depths = binner->projected.z;
    const double z[3] = {depths[primitive->corners[0]], depths[primitive->corners[1]],
                         depths[primitive->corners[2]]};
    const double scale = QN_SUBPIXELS / fabs((double)area);
    const double dz1 = z[1] - z[0], dz2 = z[2] - z[0];
    const double a = (dz1 * primitive->a[1] + dz2 * primitive->a[2]) * scale;
    const double b = (dz1 * primitive->b[1] + dz2 * primitive->b[2]) * scale;

    qn_set_depth(primitive, a, b, first.x * (1.0 / QN_SUBPIXELS), first.y * (1.0 / QN_SUBPIXELS),
                 z[0]);
    if (QN_UNLIKELY(binner->draw->biased))
        primitive->depth_c += qn_depth_bias(binner, a, b, QN_MAX(QN_MAX(z[0], z[1]), z[2]));
}

static QN_ALWAYS_INLINE bool bin_triangle(struct qn_binner *binner, const uint16_t corners[3],
                                          unsigned number)
{
    const struct qn_projected *in = &binner->projected;
    const struct qn_draw *draw = binner->draw;
    const unsigned v0 = corners[0], v1 = corners[1], v2 = corners[2];
    if (QN_UNLIKELY(in->codes[v0] | in->codes[v1] | in->codes[v2]))
        return (in->codes[v0] & in->codes[v1] & in->codes[v2] & ~QN_OUT_BEHIND) ||
               qn_bin_general(binner, corners, number);

    const struct qn_point points[3] = {
        {in->x[v0], in->y[v0]}, {in->x[v1], in->y[v1]}, {in->x[v2], in->y[v2]}};
    const int64_t area = qn_signed_area(points);
    const bool back_facing = (area < 0) != draw->front_is_ccw;
    if (area == 0 || draw->faces[back_facing].culled)
        return true;

    struct qn_rect pixels = qn_triangle_pixels(binner->render, points);
    if (!qn_intersect(&pixels, &draw->viewports->scissor))
        return true;

    struct qn_primitive *primitive = qn_new_primitive(binner);
    if (!primitive)
        return false;
    *primitive = (struct qn_primitive){.vertices = binner->vertices,
                                       .corners = {v0, v1, v2},
                                       .number = number,
                                       .back_facing = back_facing};
    qn_set_edges(primitive, points, area < 0);
    set_depth(binner, primitive, points[0], area);
    return qn_bin_primitive(binner, primitive, pixels, 0);
}

bool QN_VECTORISED(qn_bin_triangles)(struct qn_binner *binner, unsigned first_vertex)
{
    const unsigned count = binner->assembly.primitive_count;
    for (unsigned number = 0; number < count; number++) {
        const uint16_t *own = &binner->assembly.corners[3 * (size_t)number];
        const uint16_t corners[3] = {first_vertex + own[0], first_vertex + own[1],
                                     first_vertex + own[2]};
        if (!bin_triangle(binner, corners, number))
            return false;
    }
    return true;
}
