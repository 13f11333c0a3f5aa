/* Builds a primitive's coefficient registers for one tile. */
#include "sim/gpu/tile.h"

/* A register: a, b, c, and the word that marks a constant. */
typedef float plane __attribute__((vector_size(16), may_alias));
typedef uint32_t plane_bits __attribute__((vector_size(16), may_alias));

static const plane one = {0, 0, 1, 0};

/* A value is made from vertex 0's and the differences to the other two, which keeps its precision
 * on small triangles. */
struct weights {
    plane whole, second, third;
};

struct interpolator {
    const float *outputs[3];
    struct weights perspective, linear;
};

static plane in_tile(const struct qn_tile *tile, double a, double b, double c)
{
    return (plane){(float)a, (float)b, (float)(c + a * tile->place.x_px + b * tile->place.y_px), 0};
}

static plane basis_plane(const struct qn_tile *tile, const struct qn_plane *of)
{
    return in_tile(tile, of->a, of->b, of->c);
}

static void weigh_basis(struct interpolator *in, const struct qn_tile *tile,
                        const struct qn_plane *w)
{
    in->perspective = (struct weights){
        in_tile(tile, w[0].a + w[1].a + w[2].a, w[0].b + w[1].b + w[2].b, w[0].c + w[1].c + w[2].c),
        basis_plane(tile, &w[1]), basis_plane(tile, &w[2])};
    in->linear = (struct weights){one, in->perspective.second * qn_output(in->outputs[1], 3),
                                  in->perspective.third * qn_output(in->outputs[2], 3)};
}

/* An edge function, divided by the area, is the weight of the vertex opposite. */
static QN_ALWAYS_INLINE void weigh_edges(struct interpolator *in, const struct qn_tile *tile,
                                         const struct qn_primitive *primitive)
{
    const int64_t x = (int64_t)tile->place.x_px * QN_SUBPIXELS,
                  y = (int64_t)tile->place.y_px * QN_SUBPIXELS;
    const int64_t area =
        (int64_t)primitive->a[1] * primitive->b[2] - (int64_t)primitive->a[2] * primitive->b[1];
    const plane w = {qn_output(in->outputs[0], 3), qn_output(in->outputs[1], 3),
                     qn_output(in->outputs[2], 3), __builtin_fabsf((float)area)};
    const plane reciprocals = 1.0f / w;
    const plane scale = (plane){QN_SUBPIXELS, QN_SUBPIXELS, 1, 0} * reciprocals[3];

    plane linear[3];
#pragma GCC unroll 2
    for (unsigned i = 1; i < 3; i++) {
        const int32_t a = primitive->a[i], b = primitive->b[i];
        const int64_t c = primitive->c[i] + qn_edge_bias(a, b) + a * x + b * y;
        linear[i] = (plane){(float)a, (float)b, (float)c, 0} * scale;
    }
    in->linear = (struct weights){one, linear[1], linear[2]};
    in->perspective =
        (struct weights){one * reciprocals[0] + (linear[1] * (reciprocals[1] - reciprocals[0]) +
                                                 linear[2] * (reciprocals[2] - reciprocals[0])),
                         linear[1] * reciprocals[1], linear[2] * reciprocals[2]};
}

static plane constant(uint32_t bits)
{
    return (plane)(plane_bits){0, 0, bits, UINT32_MAX};
}

static uint32_t output_bits(const struct interpolator *in, unsigned vertex, size_t word)
{
    return ((const uint32_t *)in->outputs[vertex])[word * QN_LANES];
}

/* A value that is the same at all vertices is kept as it is, and not divided by w. */
static QN_ALWAYS_INLINE void interpolate_varyings(const struct interpolator *in,
                                                  const struct weights *weights,
                                                  struct qn_binding binding, plane *out)
{
    const plane_bits terms = {UINT32_MAX, UINT32_MAX, UINT32_MAX, 0};
    for (unsigned i = 0, word = binding.first_word; i < binding.count; i++, word++) {
        const uint32_t bits = output_bits(in, 0, word);
        const float first = qn_output(in->outputs[0], word);
        const plane varying =
            weights->whole * first + (weights->second * (qn_output(in->outputs[1], word) - first) +
                                      weights->third * (qn_output(in->outputs[2], word) - first));
        const uint32_t differences =
            (bits ^ output_bits(in, 1, word)) | (bits ^ output_bits(in, 2, word));
        const plane_bits same = (plane_bits)((plane_bits){0} + differences == 0);
        out[i] =
            (plane)(((plane_bits)varying & terms & ~same) | ((plane_bits)constant(bits) & same));
    }
}

static void give_weights(const struct weights *weights, plane out[2])
{
    out[0] = weights->whole - weights->second - weights->third;
    out[1] = weights->second;
}

/* The kinds that most draws do not have. */
static void interpolate_other(const struct interpolator *in, const struct qn_tile *tile,
                              const struct qn_primitive *primitive, struct qn_binding binding,
                              plane *out)
{
    switch (binding.interpolation) {
    case QN_INTERPOLATE_LINEAR:
        interpolate_varyings(in, &in->linear, binding, out);
        break;
    case QN_INTERPOLATE_FLAT:
        for (unsigned i = 0; i < binding.count; i++)
            out[i] =
                constant(output_bits(in, tile->draw->provoking_vertex, binding.first_word + i));
        break;
    case QN_INTERPOLATE_PER_VERTEX:
        for (unsigned i = 0, word = binding.first_word; i < binding.count; i++, word++)
            out[i] = (plane)(plane_bits){output_bits(in, 0, word), output_bits(in, 1, word),
                                         output_bits(in, 2, word), 0};
        break;
    case QN_INTERPOLATE_DEPTH:
        *out = in_tile(tile, primitive->depth_a, primitive->depth_b, primitive->depth_c);
        break;
    case QN_INTERPOLATE_POINT_COORDINATE:
        for (unsigned i = 0; i < 2; i++)
            out[i] =
                primitive->basis ? basis_plane(tile, &primitive->basis->sprite[i]) : (plane){0};
        break;
    case QN_INTERPOLATE_PRIMITIVE_ID:
        *out = constant(primitive->vertices->first_primitive_id + primitive->number);
        break;
    default:
        give_weights(binding.interpolation == QN_INTERPOLATE_LINEAR_WEIGHTS ? &in->linear
                                                                            : &in->perspective,
                     out);
    }
}

void QN_VECTORISED(qn_interpolate)(const struct qn_tile *tile, const struct qn_primitive *primitive,
                                   struct qn_coefficient *out)
{
    const struct qn_draw *draw = tile->draw;
    plane *registers = (plane *)out;
    struct interpolator in;
    for (unsigned i = 0; i < 3; i++)
        in.outputs[i] = qn_vertex_outputs(primitive->vertices, primitive->corners[i]);
    if (QN_UNLIKELY(primitive->basis))
        weigh_basis(&in, tile, primitive->basis->weights);
    else
        weigh_edges(&in, tile, primitive);

    if (QN_UNLIKELY(draw->has_unbound_registers))
        memset(out, UINT8_MAX, draw->register_count * sizeof(*out));
    registers[0] = in.perspective.whole;
    for (unsigned i = 1; i < draw->binding_count; i++) {
        const struct qn_binding binding = draw->bindings[i];
        if (binding.interpolation == QN_INTERPOLATE_PERSPECTIVE)
            interpolate_varyings(&in, &in.perspective, binding, &registers[binding.first_register]);
        else
            interpolate_other(&in, tile, primitive, binding, &registers[binding.first_register]);
    }
}
