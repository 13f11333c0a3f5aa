/* Builds a primitive's coefficient registers for one tile. */
#include "sim/gpu/tile.h"
#include "sim/simd/simd.h"

/* A register: a, b, c, and the word that marks a constant. */
typedef qn_float_row plane;

static const plane one = {0, 0, 1, 0};

/* A value is made from vertex 0's and the differences to the other two, which keeps its precision
 * on small triangles. */
struct weights {
    plane whole, second, third;
};

struct interpolator {
    const float *vertices[3];
    struct weights perspective, linear;
};

static plane in_tile(const struct qn_tile *tile, struct qn_sim_plane of)
{
    return (plane){(float)of.a, (float)of.b,
                   (float)(of.c + of.a * tile->place.x_px + of.b * tile->place.y_px), 0};
}

static QN_ALWAYS_INLINE void weigh_piece(struct interpolator *in, const struct qn_tile *tile,
                                         const struct qn_sim_plane *w)
{
    const struct qn_sim_plane whole = {w[0].a + w[1].a + w[2].a, w[0].b + w[1].b + w[2].b,
                                       w[0].c + w[1].c + w[2].c};
    in->perspective =
        (struct weights){in_tile(tile, whole), in_tile(tile, w[1]), in_tile(tile, w[2])};
    in->linear = (struct weights){one, in->perspective.second * in->vertices[1][0],
                                  in->perspective.third * in->vertices[2][0]};
}

/* An edge function, divided by the area, is the weight of the vertex opposite. */
static QN_ALWAYS_INLINE void weigh_triangle(struct interpolator *in, const struct qn_tile *tile,
                                            const struct qn_sim_primitive *primitive)
{
    const int32_t *px = primitive->x, *py = primitive->y;
    const int64_t x = (int32_t)tile->place.x_px * QN_SUBPIXELS - px[0];
    const int64_t y = (int32_t)tile->place.y_px * QN_SUBPIXELS - py[0];
    const int64_t x1 = px[1] - px[0], y1 = py[1] - py[0], x2 = px[2] - px[0], y2 = py[2] - py[0];

    const plane reciprocals = 1.0f / (plane){in->vertices[0][0], in->vertices[1][0],
                                             in->vertices[2][0], (float)(x1 * y2 - x2 * y1)};
    const plane second = (plane){(float)y2, (float)x2, (float)(x * y2 - y * x2), 0} *
                         (plane){QN_SUBPIXELS, -QN_SUBPIXELS, 1, 0} * reciprocals[3];
    const plane third = (plane){(float)y1, (float)x1, (float)(y * x1 - x * y1), 0} *
                        (plane){-QN_SUBPIXELS, QN_SUBPIXELS, 1, 0} * reciprocals[3];

    in->linear = (struct weights){one, second, third};
    in->perspective =
        (struct weights){one * reciprocals[0] + (second * (reciprocals[1] - reciprocals[0]) +
                                                 third * (reciprocals[2] - reciprocals[0])),
                         second * reciprocals[1], third * reciprocals[2]};
}

static QN_ALWAYS_INLINE qn_vf repeat(plane row)
{
    return (qn_vf)qn_repeat_row((qn_row)row);
}

/* Makes a vector of registers at a time, and may write up to three too many. A value that is the
 * same at all vertices is kept as it is in C, and not divided by w. The hardware marks it with the
 * least denormal in A and B, which arithmetic takes for 0. */
static QN_ALWAYS_INLINE void interpolate_varyings(const struct interpolator *in,
                                                  const struct weights *weights,
                                                  struct qn_sim_coefficient binding, plane *out)
{
    const qn_vf whole = repeat(weights->whole), second = repeat(weights->second),
                third = repeat(weights->third);
    const qn_vi term_c = qn_repeat_row((qn_row){0, 0, -1, 0}),
                mark = qn_repeat_row((qn_row){0, 0, 0, -1}),
                marks = qn_repeat_row((qn_row){1, 1, 0, -1});

    for (size_t i = 0; i < binding.count; i += QN_VECTOR_ROWS) {
        const qn_vi v0 = qn_word_to_each_row(in->vertices[0] + binding.first_word + i);
        const qn_vi v1 = qn_word_to_each_row(in->vertices[1] + binding.first_word + i);
        const qn_vi v2 = qn_word_to_each_row(in->vertices[2] + binding.first_word + i);
        const qn_vf varying = whole * (qn_vf)v0 +
                              (second * ((qn_vf)v1 - (qn_vf)v0) + third * ((qn_vf)v2 - (qn_vf)v0));
        const qn_vu registers =
            qn_select_uint(((v0 ^ v1) | (v0 ^ v2)) == 0, (qn_vu)((v0 & term_c) | marks),
                           (qn_vu)((qn_vi)varying & ~mark));
        memcpy(&out[i], &registers, sizeof(registers));
    }
}

static plane constant(uint32_t bits)
{
    return (plane)(qn_row){0, 0, (int32_t)bits, -1};
}

static void give_weights(const struct weights *weights, plane out[2])
{
    out[0] = weights->whole - weights->second - weights->third;
    out[1] = weights->second;
}

/* The kinds that most draws do not have. */
static QN_ALWAYS_INLINE void interpolate_other(const struct interpolator *in,
                                               const struct qn_tile *tile,
                                               const struct qn_sim_primitive *primitive,
                                               struct qn_sim_coefficient binding, plane *out)
{
    const struct qn_piece *piece = qn_as_piece(primitive);
    const float *provoking = qn_kept_vertex(primitive, primitive->draw->provoking_vertex);
    switch (binding.interpolation) {
    case QN_INTERPOLATE_LINEAR:
        interpolate_varyings(in, &in->linear, binding, out);
        break;
    case QN_INTERPOLATE_FLAT:
        for (unsigned i = 0; i < binding.count; i++)
            out[i] = constant(qn_float_bits(provoking[binding.first_word + i]));
        break;
    case QN_INTERPOLATE_PER_VERTEX:
        for (unsigned i = 0, word = binding.first_word; i < binding.count; i++, word++)
            out[i] =
                (plane){in->vertices[0][word], in->vertices[1][word], in->vertices[2][word], 0};
        break;
    case QN_INTERPOLATE_INVERSE_W:
        *out = in->perspective.whole;
        break;
    case QN_INTERPOLATE_DEPTH:
        *out = (plane){primitive->depth_a, primitive->depth_b,
                       qn_depth_at(primitive, (int32_t)tile->place.x_px * QN_SUBPIXELS,
                                   (int32_t)tile->place.y_px * QN_SUBPIXELS),
                       0};
        break;
    case QN_INTERPOLATE_POINT_COORDINATE:
        for (unsigned i = 0; i < 2; i++)
            out[i] = piece ? in_tile(tile, piece->basis->sprite[i]) : (plane){0};
        break;
    case QN_INTERPOLATE_PRIMITIVE_ID:
        *out = constant(((const struct qn_piece *)primitive)->primitive_id);
        break;
    case QN_INTERPOLATE_LINEAR_WEIGHTS:
        give_weights(&in->linear, out);
        break;
    case QN_INTERPOLATE_PERSPECTIVE_WEIGHTS:
        give_weights(&in->perspective, out);
        break;
    default:
        memset(out, UINT8_MAX, binding.count * sizeof(*out));
    }
}

void QN_VECTORISED(qn_interpolate)(const struct qn_tile *tile,
                                   const struct qn_sim_primitive *primitive,
                                   struct qn_coefficient *out)
{
    const struct qn_sim_draw *draw = primitive->draw;
    const struct qn_piece *piece = qn_as_piece(primitive);
    struct interpolator in;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++)
        in.vertices[i] = qn_kept_vertex(primitive, i);
    if (QN_UNLIKELY(piece))
        weigh_piece(&in, tile, piece->basis->weights);
    else
        weigh_triangle(&in, tile, primitive);

    plane *registers = (plane *)out;
    *registers = in.perspective.whole;
    registers += draw->starts_with_inverse_w;
    for (unsigned i = 0, count = draw->binding_count; i < count; i++) {
        const struct qn_sim_coefficient binding = draw->bindings[i];
        if (QN_LIKELY(binding.interpolation == QN_INTERPOLATE_PERSPECTIVE))
            interpolate_varyings(&in, &in.perspective, binding, registers);
        else
            interpolate_other(&in, tile, primitive, binding, registers);
        registers += binding.count;
    }
}
