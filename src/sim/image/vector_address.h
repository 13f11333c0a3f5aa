/* The vector kernels' first half: from a texture instruction's parameters to levels, weights and
 * the offsets of texels. Each step mirrors one of footprint.c or sample.c. */
#pragma once

#include "sim/image/numbers.h"
#include "sim/image/sampling.h"
#include "sim/simd/simd.h"

/* QN_VECTOR_LANES lanes of one run of an instruction. */
struct batch {
    const struct qn_sampling *sampling;
    const union qn_lanes *parameters;
    unsigned first_lane;
    uint32_t active;
    uint32_t declined; /* lanes that are left to the general path */

    /* Constants of a kernel, so that the compiler drops what it does not need */
    bool rgba8;       /* one of sample_rgba8.c */
    bool one_level;   /* as the binding's */
    bool two_filters; /* it magnifies and minifies differently */
};

/* Defines a kernel from the file's run(). */
#define KERNEL(name, variant, ...)                                                                 \
    static void name(const void *state, const union qn_lanes *parameters,                          \
                     union qn_lanes results[4], uint32_t active)                                   \
    {                                                                                              \
        run((struct batch){.sampling = state, .parameters = parameters, __VA_ARGS__}, variant,     \
            results, active);                                                                      \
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

/* Of the array layer or cube face that the LOD word names. */
QN_VECTOR_INLINE qn_vi layer_offset_B(const struct batch *batch)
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
    return layer * (int32_t)view->layer_stride_B;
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

/* As struct qn_footprint, but the LOD is clamped to the sampler's range. */
struct footprint {
    qn_vi lod;
    qn_vf taps, axis[2];
};

/* The change in a coordinate for a step in x or in y. */
QN_VECTOR_INLINE qn_vf gradient(const struct batch *batch, unsigned axis, bool in_y)
{
    if (!batch->rgba8 && batch->sampling->mode.lod == QN_TEX_LOD_GRADIENT)
        return (qn_vf)parameter(batch, QN_WORD_GRADIENTS + 2 * axis + in_y);

    const qn_vf place = (qn_vf)parameter(batch, axis);
    if (in_y)
        return QN_FROM_QUAD_LANE(place, 2) - QN_FROM_QUAD_LANE(place, 0);
    return QN_FROM_QUAD_LANE(place, 1) - QN_FROM_QUAD_LANE(place, 0);
}

QN_VECTOR_INLINE qn_vf squared_texels(const struct batch *batch, unsigned axis, bool in_y)
{
    const qn_vf texels = gradient(batch, axis, in_y) * batch->sampling->base_size_px[axis];
    return texels * texels;
}

QN_VECTOR_INLINE qn_vi squared_length(const struct batch *batch, bool in_y)
{
    qn_vf sum = squared_texels(batch, 0, in_y) + squared_texels(batch, 1, in_y);
    if (is_volume(batch))
        sum += squared_texels(batch, 2, in_y);
    return (qn_vi)sum;
}

/* Spreads the taps, and gives the squared length that the LOD follows. */
QN_VECTOR_INLINE qn_vi stretch(const struct batch *batch, qn_vi longer_in_y, qn_vi major_bits,
                               struct footprint *footprint)
{
    const float *size = batch->sampling->base_size_px;
    const float limit = (float)(1u << batch->sampling->sampler.log2_anisotropy);
    const qn_vi finite = (major_bits != 0) & (major_bits != (int32_t)QN_FLOAT_INFINITY);
    const qn_vf major = (qn_vf)major_bits, least = major / (limit * limit);
    const qn_vf area = (gradient(batch, 0, false) * gradient(batch, 1, true) -
                        gradient(batch, 1, false) * gradient(batch, 0, true)) *
                       size[0] * size[1];
    const qn_vf minor = qn_min_float(qn_max_float(area * area / major, least), major);
    const qn_vf ratio = qn_square_root(major / qn_max_float(minor, qn_splat_float(1)));

    footprint->taps = qn_select_float(finite, qn_to_float(qn_round(qn_clamp_all(ratio, 1, limit))),
                                      qn_splat_float(1));
    for (unsigned axis = 0; axis < 2; axis++)
        footprint->axis[axis] = (qn_vf)((footprint->taps > 1) &
                                        qn_select(longer_in_y, (qn_vi)gradient(batch, axis, true),
                                                  (qn_vi)gradient(batch, axis, false)));
    return qn_select(finite, (qn_vi)minor, major_bits);
}

QN_VECTOR_INLINE void measure(struct batch *batch, struct footprint *footprint)
{
    const qn_vi across = squared_length(batch, false), down = squared_length(batch, true);
    qn_vi squared = qn_min_uint(qn_max_uint(across, down), qn_splat(QN_FLOAT_INFINITY));

    if (!batch->rgba8 && batch->sampling->anisotropic)
        squared = stretch(batch, down > across, squared, footprint);
    if (is_cube(batch)) {
        const qn_vi face = cube_face(batch);
        batch->declined |= qn_nonzero_lanes((face ^ QN_FROM_QUAD_LANE(face, 0)) |
                                            (face ^ QN_FROM_QUAD_LANE(face, 1)) |
                                            (face ^ QN_FROM_QUAD_LANE(face, 2)));
    }
    footprint->lod = lod_of(batch->sampling, squared);
}

QN_VECTOR_INLINE struct footprint find_footprint(struct batch *batch)
{
    const struct qn_sampling *sampling = batch->sampling;
    const enum qn_tex_lod source = sampling->mode.lod;
    struct footprint footprint = {.taps = qn_splat_float(1)};

    if (source != QN_TEX_LOD_EXPLICIT)
        measure(batch, &footprint);
    footprint.lod += sampling->lod_bias;
    if (source == QN_TEX_LOD_EXPLICIT || source == QN_TEX_LOD_BIAS)
        footprint.lod += lod_field(batch, QN_LOD_FIELD_FIRST_BIT);
    if (!batch->rgba8 && sampling->mode.min_lod)
        footprint.lod =
            qn_max_int(footprint.lod,
                       lod_field(batch, source == QN_TEX_LOD_BIAS ? 0 : QN_LOD_FIELD_FIRST_BIT));
    footprint.lod =
        qn_clamp_int(footprint.lod, qn_splat(sampling->min_lod), qn_splat(sampling->max_lod));
    return footprint;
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
    return qn_clamp_all(place, -QN_FAR_COORDINATE, QN_FAR_COORDINATE);
}

/* Without a texel offset, an index is at most one period out. */
QN_VECTOR_INLINE qn_vi modulo(const struct batch *batch, qn_vi index, qn_vi period)
{
    if (QN_UNLIKELY(batch->sampling->mode.offset))
        index -= period * qn_round(qn_floor(qn_to_float(index) / qn_to_float(period)));
    return qn_min_uint(qn_min_uint(index, index + period), index - period);
}

/* Always gives a texel of the level. `outside` is not 0 where a clamp had to move the index. */
QN_VECTOR_INLINE qn_vi wrap_index(const struct batch *batch, unsigned axis, qn_vi index, qn_vi size,
                                  qn_vi *outside)
{
    const enum qn_hw_wrap wrap = batch->sampling->sampler.wrap[axis];

    *outside = qn_splat(0);
    if (wrap == QN_HW_WRAP_REPEAT)
        return modulo(batch, index, size);
    if (wrap == QN_HW_WRAP_MIRRORED_REPEAT) {
        index = modulo(batch, index, 2 * size);
        return qn_min_int(index, 2 * size - 1 - index);
    }
    const qn_vi inside = qn_clamp_int(index, qn_splat(0), size - 1);
    if (wrap == QN_HW_WRAP_BORDER || batch->sampling->seamless)
        *outside = inside ^ index;
    return inside;
}

/* The two texels that a filter blends along an axis. With a weight of 0 they are the same. */
struct span {
    qn_vi index[2], outside[2];
    qn_vi weight; /* of the second, in subtexels */
};

QN_VECTOR_INLINE qn_vi level_entry(const struct batch *batch, const int32_t *table, qn_vi level)
{
    return batch->one_level ? qn_splat(table[0]) : qn_look_up(table, level);
}

QN_VECTOR_INLINE struct span find_span(const struct batch *batch, unsigned axis, qn_vf place,
                                       qn_vi level, qn_vi linear)
{
    const struct qn_sampling *sampling = batch->sampling;
    const qn_vi size = level_entry(batch, sampling->tables.size_px[axis], level);
    const qn_vf subtexels = place * qn_to_float(size << QN_SUBTEXEL_BITS);
    qn_vi fixed = qn_select(linear, qn_round(subtexels) - QN_SUBTEXELS / 2,
                            qn_round(qn_floor(subtexels)) & -QN_SUBTEXELS);
    struct span span = {.weight = low_field(fixed, QN_SUBTEXEL_BITS)};

    if (QN_UNLIKELY(sampling->mode.offset))
        fixed += sampling->site.offset_el[axis] * QN_SUBTEXELS;
    for (int i = 0; i < 2; i++)
        span.index[i] =
            wrap_index(batch, axis, (fixed + i * (QN_SUBTEXELS - 1)) >> QN_SUBTEXEL_BITS, size,
                       &span.outside[i]);
    return span;
}

/* Offsets: that of a texel is its column's plus its row's. */

struct level_layout {
    qn_vi offset_B, tile_shift, tile_mask, tile_row_B;
    int element_shift, block_shift;
};

QN_VECTOR_INLINE struct level_layout find_layout(const struct batch *batch, qn_vi level)
{
    const struct qn_level_tables *tables = &batch->sampling->tables;
    return (struct level_layout){
        .offset_B = level_entry(batch, tables->offset_B, level),
        .tile_shift = level_entry(batch, tables->tile_shift, level),
        .tile_mask = level_entry(batch, tables->tile_mask, level),
        .tile_row_B = level_entry(batch, tables->tile_row_B, level),
        .element_shift = __builtin_ctz(batch->sampling->view.levels[0].element_B),
        .block_shift = batch->sampling->view.format.decode_block ? 2 : 0,
    };
}

QN_VECTOR_INLINE qn_vi column_offset_B(const struct level_layout *layout, qn_vi x)
{
    x >>= layout->block_shift;
    return ((x & ~layout->tile_mask) << layout->tile_shift |
            qn_spread_halves(x & layout->tile_mask))
           << layout->element_shift;
}

QN_VECTOR_INLINE qn_vi row_offset_B(const struct level_layout *layout, qn_vi y)
{
    y >>= layout->block_shift;
    return layout->offset_B + (y >> layout->tile_shift) * layout->tile_row_B +
           (qn_spread_halves(y & layout->tile_mask) << (layout->element_shift + 1));
}
