/* The vector kernels' first half: from a texture instruction's parameters to levels, weights and
 * the indices of texels. Each step mirrors one of footprint.c or sample.c. */
#pragma once

#include "sim/image/cube.h"
#include "sim/image/numbers.h"
#include "sim/image/sampling.h"
#include "sim/simd/simd.h"

/* QN_VECTOR_LANES lanes of one run of an instruction. */
struct batch {
    const struct qn_sampling *sampling;
    const union qn_lanes *parameters;
    unsigned first_lane;
    uint32_t active;

    /* Constants of a kernel, so that the compiler drops what it does not need */
    bool rgba8;       /* one of sample_rgba8.c */
    bool one_level;   /* as the binding's */
    bool anisotropic; /* likewise */
    bool fetches;     /* likewise */
    bool two_filters; /* it magnifies and minifies differently */
};

#define PRAGMA(text) _Pragma(#text)
#define FOR_EACH(count, i) PRAGMA(GCC unroll 6) for (unsigned i = 0; (i) < (count); (i)++)

/* The steps of one vector wait for each other, so each is taken for two vectors before the next. */
#define PAIR 2
#define FOR_PAIR(v) FOR_EACH(PAIR, v)

/* Defines a kernel from the file's run(). */
#define KERNEL(name, variant, ...)                                                                 \
    static uint32_t name(const void *state, const union qn_lanes *parameters,                      \
                         union qn_lanes results[4], uint32_t active)                               \
    {                                                                                              \
        return run((struct batch){.sampling = state, .parameters = parameters, __VA_ARGS__},       \
                   variant, results, active);                                                      \
    }

QN_VECTOR_INLINE qn_vi parameter(const struct batch *batch, unsigned word)
{
    return *(const qn_vi *)&batch->parameters[word].i[batch->first_lane];
}

QN_VECTOR_INLINE bool any_active(const struct batch *batch, qn_vi value)
{
    return qn_nonzero_lanes(value) & batch->active;
}

QN_VECTOR_INLINE bool is_volume(const struct batch *batch)
{
    return !batch->rgba8 && batch->sampling->mode.target == QN_TEX_TARGET_3D;
}

QN_VECTOR_INLINE bool is_cube(const struct batch *batch)
{
    return !batch->rgba8 && qn_dimension_is_cube(batch->sampling->view.dimension);
}

QN_VECTOR_INLINE qn_vi low_field(qn_vi word, unsigned bits)
{
    return word & (int32_t)qn_low_bits(bits);
}

QN_VECTOR_INLINE qn_vi cube_face(const struct batch *batch)
{
    qn_vi face = low_field(parameter(batch, QN_WORD_LOD), QN_LAYER_FIELD_BITS);
    if (batch->sampling->mode.target == QN_TEX_TARGET_CUBE_ARRAY)
        face >>= QN_SHORT_LAYER_FIELD_BITS;
    return qn_min_int(face, qn_splat(QN_CUBE_FACES - 1));
}

/* The index of the first texel of the array layer or cube face that the LOD word names. */
QN_VECTOR_INLINE qn_vi layer_index(const struct batch *batch)
{
    const struct qn_sim_image_view *view = &batch->sampling->view;
    if (view->layers == 1 || is_volume(batch))
        return qn_splat(0);

    const qn_vi word = parameter(batch, QN_WORD_LOD);
    const int32_t layers = (int32_t)view->layers;
    qn_vi layer = qn_min_int(low_field(word, QN_LAYER_FIELD_BITS), qn_splat(layers - 1));
    if (is_cube(batch))
        layer = cube_face(batch) +
                qn_min_int(low_field(word, QN_SHORT_LAYER_FIELD_BITS) * QN_CUBE_FACES,
                           qn_splat(layers - QN_CUBE_FACES));
    return layer * batch->sampling->layer_stride;
}

/* Level of detail */

QN_VECTOR_INLINE qn_vi lod_field(const struct batch *batch, unsigned first_bit)
{
    return qn_sign_extend_field(parameter(batch, QN_WORD_LOD), first_bit, QN_LOD_FIELD_BITS) *
           QN_LOD_FIELD_STEPS;
}

QN_VECTOR_INLINE qn_vi lod_of(const struct qn_sampling *sampling, qn_vi squared)
{
    const qn_vi length = (qn_vi)qn_square_root((qn_vf)squared);
    const qn_vi exponent = (length >> QN_FLOAT_MANTISSA_BITS) - QN_FLOAT_BIAS;
    const qn_vf m =
        (qn_vf)(low_field(length, QN_FLOAT_MANTISSA_BITS) | (int32_t)qn_float_bits(1)) - 1;
    qn_vf steps = qn_splat_float(QN_LOD_STEPS);
#define LINE(slope, intercept) steps = qn_min_float(steps, m * (slope) + (intercept));
    QN_LOG2_LINES(LINE, sampling->log2_lift)
#undef LINE
    return exponent * QN_LOD_STEPS + qn_round(steps + sampling->lod_rounding);
}

/* As struct qn_footprint. */
struct footprint {
    qn_vi lod;
    qn_vf taps, axis[2];
};

/* As struct gradients. */
struct vector_gradients {
    qn_vf along[2][3];
};

QN_VECTOR_INLINE qn_vf with_sign(qn_vf value, int sign)
{
    return (qn_vf)((qn_vi)value ^ (sign < 0 ? INT32_MIN : 0));
}

/* Each lane's own face decides, so these two go through all six. */
QN_VECTOR_INLINE void find_direction(qn_vi face, const qn_vf point[3], qn_vf direction[3])
{
    FOR_EACH(6, f) FOR_EACH(3, i)
    {
        const struct qn_face_axis along = qn_face_axis(f, i);
        direction[along.axis] =
            qn_select_float(face == (int)f, with_sign(point[i], along.sign), direction[along.axis]);
    }
}

QN_VECTOR_INLINE void find_on_face(qn_vi face, const qn_vf direction[3], qn_vf point[3])
{
    FOR_EACH(6, f) FOR_EACH(3, i)
    {
        const struct qn_face_axis along = qn_face_axis(f, i);
        point[i] =
            qn_select_float(face == (int)f, with_sign(direction[along.axis], along.sign), point[i]);
    }
}

#define QUAD_CORNERS(vector)                                                                       \
    {QN_FROM_QUAD_LANE(vector, 0), QN_FROM_QUAD_LANE(vector, 1), QN_FROM_QUAD_LANE(vector, 2)}

/* For quads that lie on several faces. */
static __attribute__((noinline, unused)) void project_gradients(qn_vi face, qn_vf s, qn_vf t,
                                                                struct vector_gradients *gradients)
{
    qn_vf direction[3] = {{0}}, places[2][3] = {QUAD_CORNERS(s), QUAD_CORNERS(t)};
    find_direction(face, (const qn_vf[]){s - 0.5f, t - 0.5f, qn_splat_float(0.5f)}, direction);

    const qn_vi faces[3] = QUAD_CORNERS(face);
    const qn_vf directions[3][3] = {QUAD_CORNERS(direction[0]), QUAD_CORNERS(direction[1]),
                                    QUAD_CORNERS(direction[2])};
    FOR_EACH(3, i)
    {
        qn_vf point[3] = {{0}};
        find_on_face(face, (const qn_vf[]){directions[0][i], directions[1][i], directions[2][i]},
                     point);
        FOR_EACH(2, axis)
        {
            const qn_vf moved = qn_select_float(point[2] > 0, 0.5f + 0.5f * point[axis] / point[2],
                                                qn_splat_float(__builtin_inff()));
            places[axis][i] = qn_select_float(faces[i] == face, places[axis][i], moved);
        }
    }
    FOR_EACH(2, step) FOR_EACH(2, axis)
    {
        gradients->along[step][axis] = places[axis][1 + step] - places[axis][0];
    }
}

QN_VECTOR_INLINE struct vector_gradients find_gradients(const struct batch *batch)
{
    const bool are_given = batch->sampling->mode.lod == QN_TEX_LOD_GRADIENT;
    struct vector_gradients gradients = {{{{0}}}};

    FOR_EACH(3, axis)
    {
        if (axis == 2 && !is_volume(batch))
            break;
        const qn_vf place = (qn_vf)parameter(batch, axis), corners[3] = QUAD_CORNERS(place);
        FOR_EACH(2, step)
        {
            if (are_given)
                gradients.along[step][axis] =
                    (qn_vf)parameter(batch, QN_WORD_GRADIENTS + 2 * axis + step);
            else
                gradients.along[step][axis] = corners[1 + step] - corners[0];
        }
    }
    if (is_cube(batch) && !are_given) {
        const qn_vi face = cube_face(batch), faces[3] = QUAD_CORNERS(face);
        if (any_active(batch, (face ^ faces[0]) | (face ^ faces[1]) | (face ^ faces[2]))) {
            struct vector_gradients projected = gradients;
            project_gradients(face, (qn_vf)parameter(batch, QN_WORD_U),
                              (qn_vf)parameter(batch, QN_WORD_V), &projected);
            gradients = projected;
        }
    }
    return gradients;
}

QN_VECTOR_INLINE qn_vi squared_length(const struct batch *batch, const qn_vf step[3])
{
    const float *size = batch->sampling->base_size_px;
    const qn_vf x = step[0] * size[0], y = step[1] * size[1], z = step[2] * size[2];
    return (qn_vi)(is_volume(batch) ? x * x + y * y + z * z : x * x + y * y);
}

/* Spreads the taps, and gives the squared length that the LOD follows. */
QN_VECTOR_INLINE qn_vi stretch(const struct batch *batch, const struct vector_gradients *gradients,
                               qn_vi longer_in_y, qn_vi major_bits, struct footprint *footprint)
{
    const qn_vf *dx = gradients->along[0], *dy = gradients->along[1];
    const float *size = batch->sampling->base_size_px;
    const int log2_limit = (int)batch->sampling->sampler.log2_anisotropy;
    const qn_vi finite = (major_bits != 0) & (major_bits != (int32_t)QN_FLOAT_INFINITY);
    const qn_vf major = (qn_vf)major_bits, least = major * qn_power_of_two(-2 * log2_limit);
    const qn_vf area = (dx[0] * dy[1] - dx[1] * dy[0]) * size[0] * size[1];
    const qn_vf minor = qn_min_float(qn_max_float(area * area / major, least), major);
    const qn_vf ratio = qn_square_root(major / qn_max_float(minor, qn_splat_float(1)));
    const qn_vi taps = qn_round(qn_clamp_all(ratio, 1, qn_power_of_two(log2_limit)));

    footprint->taps = qn_select_float(finite, qn_to_float(taps), qn_splat_float(1));
    for (unsigned axis = 0; axis < 2; axis++)
        footprint->axis[axis] = (qn_vf)((footprint->taps > 1) &
                                        (qn_vi)qn_select_float(longer_in_y, dy[axis], dx[axis]));
    return qn_select(finite, (qn_vi)minor, major_bits);
}

QN_VECTOR_INLINE void measure(const struct batch *batch, struct footprint *footprint)
{
    const struct vector_gradients gradients = find_gradients(batch);
    const qn_vi across = squared_length(batch, gradients.along[0]);
    const qn_vi down = squared_length(batch, gradients.along[1]);
    qn_vi squared = qn_min_uint(qn_max_uint(across, down), qn_splat(QN_FLOAT_INFINITY));

    if (batch->anisotropic)
        squared = stretch(batch, &gradients, down > across, squared, footprint);
    footprint->lod = lod_of(batch->sampling, squared);
}

QN_VECTOR_INLINE struct footprint find_footprint(const struct batch *batch)
{
    const struct qn_sampling *sampling = batch->sampling;
    const enum qn_tex_lod source = sampling->mode.lod;
    struct footprint footprint = {.taps = qn_splat_float(1)};

    if (source != QN_TEX_LOD_EXPLICIT)
        measure(batch, &footprint);
    footprint.lod += sampling->lod_bias;
    if (source == QN_TEX_LOD_EXPLICIT || source == QN_TEX_LOD_BIAS)
        footprint.lod += lod_field(batch, QN_LOD_FIELD_FIRST_BIT);
    if (QN_UNLIKELY(sampling->mode.min_lod))
        footprint.lod =
            qn_max_int(footprint.lod,
                       lod_field(batch, source == QN_TEX_LOD_BIAS ? 0 : QN_LOD_FIELD_FIRST_BIT));
    return footprint;
}

QN_VECTOR_INLINE qn_vi clamp_to_sampler(const struct qn_sampling *sampling, qn_vi lod)
{
    return qn_clamp_int(lod, qn_splat(sampling->min_lod), qn_splat(sampling->max_lod));
}

/* A coordinate of tap i of an anisotropic footprint. */
QN_VECTOR_INLINE qn_vf place_of_tap(const struct batch *batch, const struct footprint *footprint,
                                    unsigned axis, int i)
{
    return (qn_vf)parameter(batch, axis) +
           footprint->axis[axis] * (((float)i + 0.5f) / footprint->taps - 0.5f);
}

/* Adds tap i to the sum, in the lanes that have so many. */
QN_VECTOR_INLINE qn_vf add_tap(const struct footprint *footprint, int i, qn_vf sum, qn_vf tap)
{
    return qn_select_float(footprint->taps > (float)i, sum + tap, sum);
}

/* The mask of the lanes whose LOD selects a linear filter. */
QN_VECTOR_INLINE qn_vi linear_lanes(const struct qn_hw_sampler *sampler, qn_vi lod)
{
    return qn_select(lod > 0, qn_splat(-(sampler->minify == QN_HW_FILTER_LINEAR)),
                     qn_splat(-(sampler->magnify == QN_HW_FILTER_LINEAR)));
}

/* Gives the finer level, and in the fraction the weight of the next. */
QN_VECTOR_INLINE qn_vi choose_levels(const struct qn_sampling *sampling, qn_vi lod)
{
    const enum qn_hw_mip_filter filter = sampling->sampler.mip_filter;
    lod = qn_min_int(lod, qn_splat(filter == QN_HW_MIP_FILTER_NONE ? 0 : sampling->last_lod));
    if (filter == QN_HW_MIP_FILTER_NEAREST)
        lod = (lod + (QN_LOD_STEPS / 2 - 1)) & -QN_LOD_STEPS;
    return lod;
}

/* Coordinates */

QN_VECTOR_INLINE qn_vf reduce_coordinate(const struct batch *batch, unsigned axis, qn_vf place)
{
    const enum qn_hw_wrap wrap = batch->sampling->sampler.wrap[axis];

    if (wrap == QN_HW_WRAP_REPEAT)
        return qn_clamp_all(place - qn_floor(place), 0, 1);
    if (wrap == QN_HW_WRAP_MIRRORED_REPEAT)
        return qn_clamp_all(place - 2 * qn_floor(place * 0.5f), 0, 2);
    if (batch->sampling->seamless)
        return qn_clamp_all(place, 0, 1);
    if (QN_UNLIKELY(wrap == QN_HW_WRAP_GL_CLAMP))
        return place;
    return qn_clamp_all(place, -QN_FAR_COORDINATE, QN_FAR_COORDINATE);
}

/* Without a texel offset, an index is at most one period out. */
QN_VECTOR_INLINE qn_vi modulo(const struct batch *batch, qn_vi index, qn_vi period)
{
    if (QN_UNLIKELY(batch->sampling->mode.offset))
        index -= period * qn_round(qn_floor(qn_to_float(index) / qn_to_float(period)));
    return qn_min_uint(qn_min_uint(index, index + period), index - period);
}

/* The two texels that a filter blends along an axis. Both lie in the level. */
struct span {
    qn_vi index[2];
    qn_vi
        outside[2]; /* the same before a clamp, less that after it; 0 where that is all there is */
    qn_vi weight;   /* of the second, in subtexels */
};

QN_VECTOR_INLINE void wrap_span(const struct batch *batch, unsigned axis, qn_vi first, qn_vi size,
                                qn_vi linear, struct span *span)
{
    const enum qn_hw_wrap wrap = batch->sampling->sampler.wrap[axis];

    if (wrap == QN_HW_WRAP_REPEAT) {
        span->index[0] = modulo(batch, first, size);
        span->index[1] = qn_min_uint(span->index[0] + 1, span->index[0] + 1 - size);
    } else if (wrap == QN_HW_WRAP_MIRRORED_REPEAT) {
        FOR_EACH(2, i)
        {
            const qn_vi index = modulo(batch, first + (int)i, 2 * size);
            span->index[i] = qn_min_int(index, 2 * size - 1 - index);
        }
    } else if (QN_UNLIKELY(wrap == QN_HW_WRAP_MIRRORED_EDGE)) {
        FOR_EACH(2, i)
        span->index[i] = qn_min_int((first + (int)i) ^ (first + (int)i) >> 31, size - 1);
    } else {
        FOR_EACH(2, i) span->index[i] = qn_clamp_int(first + (int)i, qn_splat(0), size - 1);
        if (wrap == QN_HW_WRAP_EDGE && !batch->sampling->seamless)
            return;
        FOR_EACH(2, i)
        {
            span->outside[i] = (first + (int)i - span->index[i]) &
                               (linear | qn_splat(-(wrap == QN_HW_WRAP_BORDER)));
        }
    }
}

QN_VECTOR_INLINE qn_vi level_entry(const struct batch *batch, const int32_t *table, qn_vi level)
{
    return batch->one_level ? qn_splat(table[0]) : qn_look_up(table, level);
}

QN_VECTOR_INLINE struct span find_span(const struct batch *batch, unsigned axis, qn_vf place,
                                       qn_vi level, qn_vi linear)
{
    const struct qn_sampling *sampling = batch->sampling;
    const qn_vi size = level_entry(batch, sampling->tables.size_px[axis], level);
    const qn_vf end = qn_to_float(size << QN_SUBTEXEL_BITS);
    const int32_t offset = sampling->site.offset_el[axis] * QN_SUBTEXELS;
    qn_vf subtexels = place * end;

    if (QN_UNLIKELY(sampling->sampler.wrap[axis] == QN_HW_WRAP_GL_CLAMP))
        subtexels = qn_clamp(subtexels, qn_splat_float((float)-offset), end - (float)offset);

    const qn_vi fixed = qn_select(linear, qn_round(subtexels) - QN_SUBTEXELS / 2,
                                  qn_round(qn_floor(subtexels)) & -QN_SUBTEXELS);
    struct span span = {.weight = low_field(fixed, QN_SUBTEXEL_BITS)};
    wrap_span(batch, axis, (fixed + offset) >> QN_SUBTEXEL_BITS, size, linear, &span);
    return span;
}

/* Indices: that of a texel is its column's plus its row's. */

struct level_layout {
    qn_vi first_index, tile_shift, tile_mask, tile_row;
};

QN_VECTOR_INLINE struct level_layout find_layout(const struct batch *batch, qn_vi level)
{
    const struct qn_level_tables *tables = &batch->sampling->tables;
    const qn_vi tile_shift = level_entry(batch, tables->tile_shift, level);
    return (struct level_layout){
        .first_index = level_entry(batch, tables->first_index, level),
        .tile_shift = tile_shift,
        .tile_mask = (1 << tile_shift) - 1,
        .tile_row = level_entry(batch, tables->tile_row, level),
    };
}

/* For a pixel of one sample. Both places along the two axes are spread at once. */
QN_VECTOR_INLINE void find_lines(const struct level_layout *layout, qn_vi x, qn_vi y, qn_vi *column,
                                 qn_vi *row)
{
    const qn_vi spread = qn_spread_halves((x & layout->tile_mask) | (y & layout->tile_mask) << 16);
    *column = (x & ~layout->tile_mask) << layout->tile_shift | (spread & UINT16_MAX);
    *row = layout->first_index + (y >> layout->tile_shift) * layout->tile_row + (spread >> 15);
}

QN_VECTOR_INLINE qn_vi texel_index(const struct level_layout *layout, qn_vi x, qn_vi y)
{
    qn_vi column, row;
    find_lines(layout, x, y, &column, &row);
    return column + row;
}
