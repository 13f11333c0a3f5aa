/* The short way into the bins: culls and sets up filled triangles, a vector of them at a time. */
#include "sim/gpu/setup.h"
#include "sim/simd/simd.h"

typedef double wide_doubles __attribute__((vector_size(2 * QN_VECTOR_B)));

/* The words of a struct qn_projected. */
enum word {
    X,
    Y,
    Z,
    CODE
};

/* The rows of a struct qn_sim_primitive that differ from one triangle to the next. */
enum row {
    ROW_X,
    ROW_Y,
    ROW_DEPTH,
    ROWS,
};

struct triangles {
    qn_vi corners[3][4];
    qn_vf area; /* doubled, and negative if counter-clockwise */
    qn_vi first[2], last[2], flags;
};

/* The products are exact in double precision, so the sign is right. */
static QN_ALWAYS_INLINE qn_vf signed_area(const qn_vi (*v)[4])
{
    const wide_doubles x1 = __builtin_convertvector(v[1][X] - v[0][X], wide_doubles);
    const wide_doubles y1 = __builtin_convertvector(v[1][Y] - v[0][Y], wide_doubles);
    const wide_doubles x2 = __builtin_convertvector(v[2][X] - v[0][X], wide_doubles);
    const wide_doubles y2 = __builtin_convertvector(v[2][Y] - v[0][Y], wide_doubles);
    return __builtin_convertvector(x1 * y2 - x2 * y1, qn_vf);
}

/* Returns a negative number where no pixel is left. */
static QN_ALWAYS_INLINE qn_vi bound(const struct qn_sim_render *render, struct triangles *t,
                                    enum word axis, int32_t scissor_first, int32_t scissor_last)
{
    const qn_vi low =
        qn_min_int(qn_min_int(t->corners[0][axis], t->corners[1][axis]), t->corners[2][axis]);
    const qn_vi high =
        qn_max_int(qn_max_int(t->corners[0][axis], t->corners[1][axis]), t->corners[2][axis]);
    const qn_vi first = (low + (QN_SUBPIXELS - 1 - render->last_sample[axis])) >> QN_SUBPIXEL_BITS;
    const qn_vi last = (high - (1 + render->first_sample[axis])) >> QN_SUBPIXEL_BITS;

    t->first[axis] = qn_max_int(first, qn_splat(scissor_first));
    t->last[axis] = qn_min_int(last, qn_splat(scissor_last));
    t->flags |= (((first < scissor_first) | (last > scissor_last)) & QN_PRIMITIVE_CUT) |
                ((high - low >= QN_SMALL_EXTENT) & QN_PRIMITIVE_LARGE);
    return t->last[axis] - t->first[axis];
}

/* Returns the lanes that face the right way and may cover a sample. */
static QN_ALWAYS_INLINE uint32_t cull(const struct qn_binner *binner, struct triangles *t)
{
    const struct qn_sim_draw *draw = binner->draw;
    const struct qn_rect *scissor = &draw->viewports->scissor;
    t->area = signed_area(t->corners);
    t->flags = (t->area < 0) & QN_PRIMITIVE_COUNTER_CLOCKWISE;

    const uint32_t counter_clockwise = qn_negative_lanes(t->area < 0);
    const uint32_t clockwise = qn_negative_lanes(t->area > 0);
    const qn_vi empty = bound(binner->render, t, X, scissor->x0, scissor->x1) |
                        bound(binner->render, t, Y, scissor->y0, scissor->y1);
    return ((draw->faces[!draw->front_is_ccw].culled ? 0 : counter_clockwise) |
            (draw->faces[draw->front_is_ccw].culled ? 0 : clockwise)) &
           ~qn_negative_lanes(empty);
}

static QN_ALWAYS_INLINE void set_up(const struct triangles *t, qn_row (*rows)[ROWS])
{
    const qn_vi(*v)[4] = t->corners;
    const qn_vf scale = (float)QN_SUBPIXELS / t->area;
    const qn_vf z1 = (qn_vf)v[1][Z] - (qn_vf)v[0][Z], z2 = (qn_vf)v[2][Z] - (qn_vf)v[0][Z];
    const qn_vf a =
        (z1 * qn_to_float(v[2][Y] - v[0][Y]) - z2 * qn_to_float(v[1][Y] - v[0][Y])) * scale;
    const qn_vf b =
        (z2 * qn_to_float(v[1][X] - v[0][X]) - z1 * qn_to_float(v[2][X] - v[0][X])) * scale;

    qn_store_rows(&rows[0][ROW_X], ROWS, v[0][X], v[1][X], v[2][X],
                  t->first[X] | (qn_vi)((qn_vu)t->first[Y] << QN_PIXEL_BITS) | t->flags);
    qn_store_rows(&rows[0][ROW_Y], ROWS, v[0][Y], v[1][Y], v[2][Y],
                  t->last[X] | (qn_vi)((qn_vu)t->last[Y] << QN_PIXEL_BITS));
    qn_store_rows(&rows[0][ROW_DEPTH], ROWS, v[0][Z], (qn_vi)a, (qn_vi)b, (qn_vi){0});
}

static void add_depth_bias(const struct qn_binner *binner, struct qn_sim_primitive *primitive,
                           const uint16_t corners[3])
{
    float max_depth = 0;
    for (unsigned i = 0; i < 3; i++)
        max_depth = QN_MAX(max_depth, binner->projected[corners[i]].depth);
    primitive->depth +=
        (float)qn_depth_bias(binner, primitive->depth_a, primitive->depth_b, max_depth);
}

static QN_ALWAYS_INLINE bool add_triangle(struct qn_binner *binner, const qn_row rows[ROWS],
                                          const uint16_t corners[3])
{
    struct qn_sim_primitive *primitive = qn_new_primitive(binner, sizeof(*primitive));
    if (!primitive)
        return false;
#pragma GCC unroll 3
    for (unsigned i = 0; i < ROWS; i++)
        ((qn_row *)primitive)[i] = rows[i];
    primitive->corners = qn_keep_corners(binner, corners);
    primitive->draw = binner->draw;
    primitive->vertices = binner->kept;
    if (QN_UNLIKELY(binner->draw->biased))
        add_depth_bias(binner, primitive, corners);
    return qn_bin_primitive(binner, primitive, 0);
}

static QN_ALWAYS_INLINE bool bin_vector(struct qn_binner *binner, unsigned first, uint32_t present)
{
    const uint16_t(*corners)[3] = (const uint16_t(*)[3])binner->assembly.corners + first;
    struct triangles t;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++)
        qn_gather_rows(t.corners[i], (const qn_row *)binner->projected, &corners[0][i], 3);

    const qn_vi any = t.corners[0][CODE] | t.corners[1][CODE] | t.corners[2][CODE];
    const qn_vi all = t.corners[0][CODE] & t.corners[1][CODE] & t.corners[2][CODE];
    const uint32_t inside = qn_lanes_at_most((qn_vu)any, qn_splat_uint(0)) & present;
    const uint32_t crossing =
        qn_lanes_at_most((qn_vu)all & ~QN_OUT_BEHIND, qn_splat_uint(0)) & present & ~inside;
    const uint32_t whole = inside & cull(binner, &t);

    qn_row rows[QN_VECTOR_LANES][ROWS];
    if (!(whole | crossing))
        return true;
    set_up(&t, rows);
    QN_FOR_EACH_LANE(lane, whole | crossing)
    {
        if (!(QN_UNLIKELY(crossing >> lane & 1)
                  ? qn_bin_general(binner, corners[lane], first + lane)
                  : add_triangle(binner, rows[lane], corners[lane])))
            return false;
    }
    return true;
}

bool QN_VECTORISED(qn_bin_triangles)(struct qn_binner *binner)
{
    const unsigned count = binner->assembly.primitive_count;
    for (unsigned first = 0; first < count; first += QN_VECTOR_LANES) {
        if (!bin_vector(binner, first, qn_first_lanes(QN_MIN(count - first, QN_VECTOR_LANES))))
            return false;
    }
    return true;
}
