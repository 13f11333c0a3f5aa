/* The general path's level of detail: from a lane's parameters to its footprint in the texture. */
#include <math.h>

#include "sim/image/cube.h"
#include "sim/image/sampling.h"

/* The change in each coordinate for a step in x (row 0) and in y (row 1). */
struct gradients {
    float along[2][3];
};

static int32_t lod_field(uint32_t word, unsigned first_bit)
{
    return qn_sign_extend(word >> first_bit, QN_LOD_FIELD_BITS) * QN_LOD_FIELD_STEPS;
}

unsigned qn_cube_face(const struct qn_sampling *sampling, uint32_t lod_word)
{
    uint32_t face = lod_word & qn_low_bits(QN_LAYER_FIELD_BITS);
    if (sampling->mode.target == QN_TEX_TARGET_CUBE_ARRAY)
        face >>= QN_SHORT_LAYER_FIELD_BITS;
    return QN_MIN(face, QN_CUBE_FACES - 1u);
}

/* Moves a neighbour's coordinates to the plane of a lane's own face. */
static void project_to_face(unsigned from, unsigned to, float place[2])
{
    float point[3] = {place[0] - 0.5f, place[1] - 0.5f, 0.5f};
    qn_change_face(from, to, point);
    for (unsigned i = 0; i < 2; i++)
        place[i] = point[2] > 0 ? 0.5f + 0.5f * point[i] / point[2] : INFINITY;
}

/* A quad has one set of gradients: from its top left lane to the two beside it. */
static struct gradients quad_gradients(const struct qn_sampling *sampling,
                                       const union qn_lanes *parameters, unsigned lane,
                                       unsigned axes)
{
    const unsigned corner = lane & ~(QN_QUAD_LANES - 1u);
    float places[3][3] = {0};
    struct gradients gradients = {0};

    for (unsigned i = 0; i < 3; i++) {
        for (unsigned axis = 0; axis < axes; axis++)
            places[i][axis] = parameters[axis].f[corner + i];
        if (qn_dimension_is_cube(sampling->view.dimension)) {
            const unsigned from = qn_cube_face(sampling, parameters[QN_WORD_LOD].u[corner + i]);
            const unsigned to = qn_cube_face(sampling, parameters[QN_WORD_LOD].u[lane]);
            if (from != to)
                project_to_face(from, to, places[i]);
        }
    }
    for (unsigned axis = 0; axis < axes; axis++) {
        gradients.along[0][axis] = places[1][axis] - places[0][axis];
        gradients.along[1][axis] = places[2][axis] - places[0][axis];
    }
    return gradients;
}

static struct gradients given_gradients(const union qn_lanes *parameters, unsigned lane,
                                        unsigned axes)
{
    struct gradients gradients = {0};
    for (unsigned i = 0; i < 2 * axes; i++)
        gradients.along[i % 2][i / 2] = parameters[QN_WORD_GRADIENTS + i].f[lane];
    return gradients;
}

/* The bits of the squared length in texels. They order as the lengths do, and NaN is infinite. */
static uint32_t squared_length(const struct qn_sampling *sampling, const float step[3],
                               unsigned axes)
{
    float sum = 0;
    for (unsigned axis = 0; axis < axes; axis++) {
        const float texels = step[axis] * sampling->base_size_px[axis];
        sum += texels * texels;
    }
    return QN_MIN(qn_float_bits(sum), QN_FLOAT_INFINITY);
}

/* The logarithm of a length, in steps. */
static int32_t lod_of(const struct qn_sampling *sampling, uint32_t squared)
{
    const uint32_t length = qn_float_bits(sqrtf(qn_bits_float(squared)));
    const int32_t exponent = (int32_t)(length >> QN_FLOAT_MANTISSA_BITS) - QN_FLOAT_BIAS;
    const float m =
        qn_bits_float((length & qn_low_bits(QN_FLOAT_MANTISSA_BITS)) | qn_float_bits(1)) - 1;
    float steps = QN_LOD_STEPS;
#define LINE(slope, intercept) steps = QN_MIN(steps, m * (slope) + (intercept));
    QN_LOG2_LINES(LINE, sampling->log2_lift)
#undef LINE
    return exponent * QN_LOD_STEPS + (int32_t)rintf(steps + sampling->lod_rounding);
}

/* The level follows the minor axis, taken as the area over the major one. The hardware's taps are
 * not known: ours are evenly spaced, about a texel of that level apart. */
static struct qn_footprint anisotropic_footprint(const struct qn_sampling *sampling,
                                                 const struct gradients *gradients,
                                                 unsigned major_row, float major_squared)
{
    const float *dx = gradients->along[0], *dy = gradients->along[1];
    const float limit = (float)(1u << sampling->sampler.log2_anisotropy);
    const float area =
        (dx[0] * dy[1] - dx[1] * dy[0]) * sampling->base_size_px[0] * sampling->base_size_px[1];
    const float minor_squared =
        qn_clamp_float(area * area / major_squared, major_squared / (limit * limit), major_squared);
    const float ratio = sqrtf(major_squared / QN_MAX(minor_squared, 1.0f));

    return (struct qn_footprint){
        .lod = lod_of(sampling, qn_float_bits(minor_squared)),
        .taps = (unsigned)qn_clamp_float(rintf(ratio), 1, limit),
        .axis = {gradients->along[major_row][0], gradients->along[major_row][1]},
    };
}

static struct qn_footprint measure(const struct qn_sampling *sampling,
                                   const union qn_lanes *parameters, unsigned lane)
{
    const unsigned axes = sampling->mode.target == QN_TEX_TARGET_3D ? 3 : 2;
    const struct gradients gradients = sampling->mode.lod == QN_TEX_LOD_GRADIENT
                                           ? given_gradients(parameters, lane, axes)
                                           : quad_gradients(sampling, parameters, lane, axes);
    const uint32_t across = squared_length(sampling, gradients.along[0], axes);
    const uint32_t down = squared_length(sampling, gradients.along[1], axes);
    const uint32_t major = QN_MAX(across, down);

    if (sampling->anisotropic && major != 0 && major != QN_FLOAT_INFINITY)
        return anisotropic_footprint(sampling, &gradients, down > across, qn_bits_float(major));
    return (struct qn_footprint){.lod = lod_of(sampling, major), .taps = 1};
}

struct qn_footprint qn_find_footprint(const struct qn_sampling *sampling,
                                      const union qn_lanes *parameters, unsigned lane)
{
    const struct qn_tex_mode_info *mode = &sampling->mode;
    struct qn_footprint footprint = mode->lod == QN_TEX_LOD_EXPLICIT
                                        ? (struct qn_footprint){.taps = 1}
                                        : measure(sampling, parameters, lane);
    footprint.lod += sampling->lod_bias;
    if (mode->lod == QN_TEX_LOD_IMPLICIT)
        return footprint;

    const uint32_t word = parameters[QN_WORD_LOD].u[lane];
    const int32_t given = lod_field(word, QN_LOD_FIELD_FIRST_BIT);
    if (mode->lod == QN_TEX_LOD_EXPLICIT || mode->lod == QN_TEX_LOD_BIAS)
        footprint.lod += given;
    if (mode->min_lod) {
        const int32_t least = mode->lod == QN_TEX_LOD_BIAS ? lod_field(word, 0) : given;
        footprint.lod = QN_MAX(footprint.lod, least);
    }
    return footprint;
}
