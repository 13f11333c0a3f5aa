/* The vector kernels' first half: from a texture instruction's parameters to levels, weights and
 * the offsets of texels. Each step mirrors one of footprint.c or sample.c. */
#pragma once

#include "sim/image/sampling.h"
#include "sim/image/simd.h"

/* WIDTH lanes of one run of an instruction. */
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

VECTOR_INLINE vint parameter(const struct batch *batch, unsigned word)
{
    return *(const vint *)&batch->parameters[word].i[batch->first_lane];
}

VECTOR_INLINE bool any_active(const struct batch *batch, vint value)
{
    return nonzero_lanes(value) & batch->active;
}

VECTOR_INLINE bool is_volume(const struct batch *batch)
{
    return !batch->rgba8 && batch->sampling->mode.target == QN_TEX_TARGET_3D;
}

VECTOR_INLINE bool is_cube(const struct batch *batch)
{
    return !batch->rgba8 && qn_dimension_is_cube(batch->sampling->view.dimension);
}

VECTOR_INLINE vint low_field(vint word, unsigned bits)
{
    return word & (int32_t)qn_low_bits(bits);
}

VECTOR_INLINE vint cube_face(const struct batch *batch)
{
    vint face = low_field(parameter(batch, QN_WORD_LOD), QN_LAYER_FIELD_BITS);
    if (batch->sampling->mode.target == QN_TEX_TARGET_CUBE_ARRAY)
        face >>= QN_SHORT_LAYER_FIELD_BITS;
    return min_int(face, splat(QN_CUBE_FACES - 1));
}

/* Of the array layer or cube face that the LOD word names. */
VECTOR_INLINE vint layer_offset_B(const struct batch *batch)
{
    const struct qn_sim_image_view *view = &batch->sampling->view;
    if (view->layers == 1 || is_volume(batch))
        return splat(0);

    const vint word = parameter(batch, QN_WORD_LOD);
    const int32_t layers = (int32_t)view->layers;
    vint layer = min_int(low_field(word, QN_LAYER_FIELD_BITS), splat(layers - 1));
    if (is_cube(batch))
        layer =
            cube_face(batch) + min_int(low_field(word, QN_SHORT_LAYER_FIELD_BITS) * QN_CUBE_FACES,
                                       splat(layers - QN_CUBE_FACES));
    return layer * (int32_t)view->layer_stride_B;
}

/* Level of detail */

VECTOR_INLINE vint lod_field(const struct batch *batch, unsigned first_bit)
{
    return sign_extend_field(parameter(batch, QN_WORD_LOD), first_bit, QN_LOD_FIELD_BITS);
}

VECTOR_INLINE vint lod_of(const struct qn_sampling *sampling, vint squared)
{
    const vint exponent = (squared >> QN_FLOAT_MANTISSA_BITS) - QN_FLOAT_BIAS;
    const vfloat m =
        (vfloat)(low_field(squared, QN_FLOAT_MANTISSA_BITS) | (int32_t)qn_float_bits(1)) - 1;
    const vfloat steps =
        (m * QN_LOG2_A + sampling->lod_rounding) + m * m * (QN_LOG2_B + m * QN_LOG2_C);
    return exponent * (QN_LOD_STEPS / 2) + round_to_int(steps);
}

/* As struct qn_footprint, but the LOD is clamped to the sampler's range. */
struct footprint {
    vint lod;
    vfloat taps, axis[2];
};

/* The change in a coordinate for a step in x or in y. */
VECTOR_INLINE vfloat gradient(const struct batch *batch, unsigned axis, bool in_y)
{
    if (!batch->rgba8 && batch->sampling->mode.lod == QN_TEX_LOD_GRADIENT)
        return (vfloat)parameter(batch, QN_WORD_GRADIENTS + 2 * axis + in_y);

    const vfloat place = (vfloat)parameter(batch, axis);
    if (in_y)
        return FROM_QUAD_LANE(place, 2) - FROM_QUAD_LANE(place, 0);
    return FROM_QUAD_LANE(place, 1) - FROM_QUAD_LANE(place, 0);
}

VECTOR_INLINE vfloat squared_texels(const struct batch *batch, unsigned axis, bool in_y)
{
    const vfloat texels = gradient(batch, axis, in_y) * batch->sampling->base_size_px[axis];
    return texels * texels;
}

VECTOR_INLINE vint squared_length(const struct batch *batch, bool in_y)
{
    vfloat sum = squared_texels(batch, 0, in_y) + squared_texels(batch, 1, in_y);
    if (is_volume(batch))
        sum += squared_texels(batch, 2, in_y);
    return (vint)sum;
}

/* Spreads the taps, and gives the squared length that the LOD follows. */
VECTOR_INLINE vint stretch(const struct batch *batch, vint longer_in_y, vint major_bits,
                           struct footprint *footprint)
{
    const float *size = batch->sampling->base_size_px;
    const float limit = (float)(1u << batch->sampling->sampler.log2_anisotropy);
    const vint finite = (major_bits != 0) & (major_bits != (int32_t)QN_FLOAT_INFINITY);
    const vfloat major = (vfloat)major_bits, least = major / (limit * limit);
    const vfloat area = (gradient(batch, 0, false) * gradient(batch, 1, true) -
                         gradient(batch, 1, false) * gradient(batch, 0, true)) *
                        size[0] * size[1];
    const vfloat minor = min_float(max_float(area * area / major, least), major);
    const vfloat ratio = square_root(major / max_float(minor, splat_float(1)));

    footprint->taps =
        pick_float(finite, to_float(round_to_int(clamp_float(ratio, 1, limit))), splat_float(1));
    for (unsigned axis = 0; axis < 2; axis++)
        footprint->axis[axis] =
            (vfloat)((footprint->taps > 1) & pick(longer_in_y, (vint)gradient(batch, axis, true),
                                                  (vint)gradient(batch, axis, false)));
    return pick(finite, (vint)minor, major_bits);
}

VECTOR_INLINE void measure(struct batch *batch, struct footprint *footprint)
{
    const vint across = squared_length(batch, false), down = squared_length(batch, true);
    vint squared = min_uint(max_uint(across, down), splat(QN_FLOAT_INFINITY));

    if (!batch->rgba8 && batch->sampling->anisotropic)
        squared = stretch(batch, down > across, squared, footprint);
    if (is_cube(batch)) {
        const vint face = cube_face(batch);
        batch->declined |=
            nonzero_lanes((face ^ FROM_QUAD_LANE(face, 0)) | (face ^ FROM_QUAD_LANE(face, 1)) |
                          (face ^ FROM_QUAD_LANE(face, 2)));
    }
    footprint->lod = lod_of(batch->sampling, squared);
}

VECTOR_INLINE struct footprint find_footprint(struct batch *batch)
{
    const struct qn_sampling *sampling = batch->sampling;
    const enum qn_tex_lod source = sampling->mode.lod;
    struct footprint footprint = {.taps = splat_float(1)};

    if (source != QN_TEX_LOD_EXPLICIT)
        measure(batch, &footprint);
    if (source == QN_TEX_LOD_EXPLICIT || source == QN_TEX_LOD_BIAS)
        footprint.lod += lod_field(batch, QN_LOD_FIELD_FIRST_BIT);
    if (!batch->rgba8 && sampling->mode.min_lod)
        footprint.lod =
            max_int(footprint.lod,
                    lod_field(batch, source == QN_TEX_LOD_BIAS ? 0 : QN_LOD_FIELD_FIRST_BIT));
    footprint.lod = clamp_int(footprint.lod, splat((int32_t)sampling->sampler.min_lod_64ths),
                              splat((int32_t)sampling->sampler.max_lod_64ths));
    return footprint;
}

/* The mask of the lanes whose LOD selects a linear filter. */
VECTOR_INLINE vint linear_lanes(const struct qn_hw_sampler *sampler, vint lod)
{
    return pick(lod > 0, splat(-(sampler->minify == QN_HW_FILTER_LINEAR)),
                splat(-(sampler->magnify == QN_HW_FILTER_LINEAR)));
}

/* Gives the finer level, and in the fraction the weight of the next. */
VECTOR_INLINE vint choose_levels(const struct qn_sampling *sampling, vint lod)
{
    const enum qn_hw_mip_filter filter = sampling->sampler.mip_filter;
    lod = min_int(lod, splat(filter == QN_HW_MIP_FILTER_NONE ? 0 : sampling->last_lod));
    if (filter == QN_HW_MIP_FILTER_NEAREST)
        lod = (lod + (QN_LOD_STEPS / 2 - 1)) & -QN_LOD_STEPS;
    return lod;
}

/* Coordinates */

VECTOR_INLINE vfloat reduce_coordinate(const struct batch *batch, unsigned axis, vfloat place)
{
    const enum qn_hw_wrap wrap = batch->sampling->sampler.wrap[axis];

    if (wrap == QN_HW_WRAP_REPEAT)
        return clamp_float(place - floor_float(place), 0, 1);
    if (wrap == QN_HW_WRAP_MIRRORED_REPEAT)
        return clamp_float(place - 2 * floor_float(place * 0.5f), 0, 2);
    if (batch->sampling->seamless)
        return clamp_float(place, 0, 1);
    return clamp_float(place, -QN_FAR_COORDINATE, QN_FAR_COORDINATE);
}

/* Without a texel offset, an index is at most one period out. */
VECTOR_INLINE vint modulo(const struct batch *batch, vint index, vint period)
{
    if (QN_UNLIKELY(batch->sampling->mode.offset))
        index -= period * round_to_int(floor_float(to_float(index) / to_float(period)));
    return min_uint(min_uint(index, index + period), index - period);
}

/* Always gives a texel of the level. `outside` is not 0 where a clamp had to move the index. */
VECTOR_INLINE vint wrap_index(const struct batch *batch, unsigned axis, vint index, vint size,
                              vint *outside)
{
    const enum qn_hw_wrap wrap = batch->sampling->sampler.wrap[axis];

    *outside = splat(0);
    if (wrap == QN_HW_WRAP_REPEAT)
        return modulo(batch, index, size);
    if (wrap == QN_HW_WRAP_MIRRORED_REPEAT) {
        index = modulo(batch, index, 2 * size);
        return min_int(index, 2 * size - 1 - index);
    }
    const vint inside = clamp_int(index, splat(0), size - 1);
    if (wrap == QN_HW_WRAP_BORDER || batch->sampling->seamless)
        *outside = inside ^ index;
    return inside;
}

/* The two texels that a filter blends along an axis. With a weight of 0 they are the same. */
struct span {
    vint index[2], outside[2];
    vint weight; /* of the second, in subtexels */
};

VECTOR_INLINE vint level_entry(const struct batch *batch, const int32_t *table, vint level)
{
    return batch->one_level ? splat(table[0]) : look_up(table, level);
}

VECTOR_INLINE struct span find_span(const struct batch *batch, unsigned axis, vfloat place,
                                    vint level, vint linear)
{
    const struct qn_sampling *sampling = batch->sampling;
    const vint size = level_entry(batch, sampling->tables.size_px[axis], level);
    const vfloat subtexels = place * to_float(size << QN_SUBTEXEL_BITS);
    vint fixed = pick(linear, round_to_int(subtexels) - QN_SUBTEXELS / 2,
                      round_to_int(floor_float(subtexels)) & -QN_SUBTEXELS);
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
    vint offset_B, tile_shift, tile_mask, tile_row_B;
    int element_shift, block_shift;
};

VECTOR_INLINE struct level_layout find_layout(const struct batch *batch, vint level)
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

VECTOR_INLINE vint column_offset_B(const struct level_layout *layout, vint x)
{
    x >>= layout->block_shift;
    return ((x & ~layout->tile_mask) << layout->tile_shift | spread_bits(x & layout->tile_mask))
           << layout->element_shift;
}

VECTOR_INLINE vint row_offset_B(const struct level_layout *layout, vint y)
{
    y >>= layout->block_shift;
    return layout->offset_B + (y >> layout->tile_shift) * layout->tile_row_B +
           (spread_bits(y & layout->tile_mask) << (layout->element_shift + 1));
}
