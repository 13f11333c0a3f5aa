/* The vector kernels of the texture unit: they filter a host register of lanes at a time, and give
 * the same bits as the general path, to which they leave the rare cases. */
#include "sim/gpu/image/vector_address.h"
#include "sim/gpu/image/vector_texel.h"

#define ALL_CHANNELS 15u

/* The four texels of a bilinear filter, by row and column. */
struct taps {
    vint row_B[2], column_B[2];
    vint row_outside[2], column_outside[2];
    vint weight_x, weight_y;
};

/* The channels that are filtered: a comparison has only its outcome. */
VECTOR_INLINE unsigned filtered_channels(const struct batch *batch)
{
    if (batch->rgba8)
        return ALL_CHANNELS;
    return batch->sampling->mode.compare ? 1 : batch->sampling->channels_read;
}

/* `weight` is in units of 1 / `whole`. A weight of 0 hides an infinite neighbour. */
VECTOR_INLINE void blend(const struct batch *batch, struct texels *first,
                         const struct texels *second, vint weight, int whole)
{
    const vfloat share = to_float(weight) * (1.0f / (float)whole);
    FOR_EACH_CHANNEL(c, filtered_channels(batch))
    {
        const vfloat mixed = first->channel[c] * (1 - share) + second->channel[c] * share;
        first->channel[c] =
            batch->rgba8 ? mixed : pick_float(weight != 0, mixed, first->channel[c]);
    }
}

/* Any plain format */

VECTOR_INLINE void read_tap(const struct batch *batch, const struct taps *taps, unsigned row,
                            unsigned column, struct texels *out)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_texel_format *format = &sampling->view.format;

    read_texels(sampling, filtered_channels(batch), taps->row_B[row] + taps->column_B[column],
                taps->row_outside[row] | taps->column_outside[column], out);
    if (!sampling->mode.compare)
        return;

    vfloat reference = (vfloat)parameter(batch, QN_WORD_THIRD);
    if (format->number == QN_HW_NUMBER_UNORM)
        reference = clamp_float(reference, 0, 1);
    if (format->scale[0] != 1)
        out->channel[0] = normalise(format, 0, out->channel[0]);
    out->channel[0] = (vfloat)(passes(sampling->sampler.compare, reference, out->channel[0]) &
                               (int32_t)qn_float_bits(1));
}

VECTOR_INLINE void filter_row(const struct batch *batch, const struct taps *taps, unsigned row,
                              struct texels *out)
{
    read_tap(batch, taps, row, 0, out);
    if (any_active(batch, taps->weight_x)) {
        struct texels right;
        read_tap(batch, taps, row, 1, &right);
        blend(batch, out, &right, taps->weight_x, QN_SUBTEXELS);
    }
}

static void filter_any(const struct batch *batch, const struct taps *taps, struct texels *out)
{
    filter_row(batch, taps, 0, out);
    if (any_active(batch, taps->weight_y)) {
        struct texels bottom;
        filter_row(batch, taps, 1, &bottom);
        blend(batch, out, &bottom, taps->weight_y, QN_SUBTEXELS);
    }
}

/* Four 8-bit channels. Their bilinear sum has 24 bits, so it is exact in any order. */

/* `weights` has the left texel's in its low half and the right one's in its high half. */
VECTOR_INLINE struct texels weigh_rgba8_row(vint left, vint right, vint weights)
{
    const vhalves pairs[2] = {(vhalves)((left & UINT16_MAX) | shift_left(right, 16)),
                              (vhalves)(shift_right_logical(left, 16) | (right & ~UINT16_MAX))};
    struct texels row;
    for (unsigned c = 0; c < 4; c++)
        row.channel[c] = to_float(
            dot_halves((vint)(c % 2 ? pairs[c / 2] >> 8 : pairs[c / 2] & UINT8_MAX), weights));
    return row;
}

VECTOR_INLINE void filter_rgba8(const struct batch *batch, const struct taps *taps,
                                struct texels *out)
{
    const uint8_t *image = batch->sampling->view.host;

    if (!any_active(batch, taps->weight_x | taps->weight_y)) {
        const vint word = read_words(image, taps->row_B[0] + taps->column_B[0]);
        for (int c = 0; c < 4; c++)
            out->channel[c] = to_float(shift_right_logical(word, 8 * c) & UINT8_MAX);
        return;
    }

    const vint weights = (QN_SUBTEXELS - taps->weight_x) | taps->weight_x << 16;
    const float unit = 1.0f / (QN_SUBTEXELS * QN_SUBTEXELS);
    const vfloat bottom_share = to_float(taps->weight_y) * unit;
    const vfloat top_share = QN_SUBTEXELS * unit - bottom_share;
    struct texels rows[2];
    for (unsigned i = 0; i < 2; i++)
        rows[i] = weigh_rgba8_row(gather_words(image, taps->row_B[i] + taps->column_B[0]),
                                  gather_words(image, taps->row_B[i] + taps->column_B[1]), weights);
    for (unsigned c = 0; c < 4; c++)
        out->channel[c] =
            add_exact_product(rows[0].channel[c], top_share, rows[1].channel[c] * bottom_share);
}

/* Levels */

struct lookup {
    vfloat place[3];
    vint layer_B;
    vint linear; /* a mask */
};

VECTOR_INLINE void filter_slices(const struct batch *batch, const struct taps *taps, struct span z,
                                 struct texels *out)
{
    const unsigned slices = any_active(batch, z.weight) ? 2 : 1;
    struct texels back;

    for (unsigned i = 0; i < slices; i++) {
        struct taps slice = *taps;
        for (unsigned row = 0; row < 2; row++) {
            slice.row_B[row] += z.index[i] * (int32_t)batch->sampling->view.layer_stride_B;
            slice.row_outside[row] |= z.outside[i];
        }
        filter_any(batch, &slice, i ? &back : out);
    }
    if (slices == 2)
        blend(batch, out, &back, z.weight, QN_SUBTEXELS);
}

VECTOR_INLINE void filter_level(struct batch *batch, const struct lookup *lookup, vint level,
                                struct texels *out)
{
    const struct level_layout layout = find_layout(batch, level);
    const struct span x = find_span(batch, 0, lookup->place[0], level, lookup->linear);
    const struct span y = find_span(batch, 1, lookup->place[1], level, lookup->linear);
    const struct taps taps = {
        .row_B = {lookup->layer_B + row_offset_B(&layout, y.index[0]),
                  lookup->layer_B + row_offset_B(&layout, y.index[1])},
        .column_B = {column_offset_B(&layout, x.index[0]), column_offset_B(&layout, x.index[1])},
        .row_outside = {y.outside[0], y.outside[1]},
        .column_outside = {x.outside[0], x.outside[1]},
        .weight_x = x.weight,
        .weight_y = y.weight,
    };

    if (batch->rgba8) {
        filter_rgba8(batch, &taps, out);
    } else if (is_volume(batch)) {
        filter_slices(batch, &taps, find_span(batch, 2, lookup->place[2], level, lookup->linear),
                      out);
    } else {
        if (batch->sampling->seamless)
            batch->declined |=
                nonzero_lanes(x.outside[0] | x.outside[1] | y.outside[0] | y.outside[1]);
        filter_any(batch, &taps, out);
    }
}

VECTOR_INLINE void filter_levels(struct batch *batch, struct lookup *lookup, struct texels *out)
{
    const struct qn_hw_sampler *sampler = &batch->sampling->sampler;
    vint lod = find_lod(batch);

    lookup->linear =
        pick(lod > 0, splat(-(sampler->minify == QN_HW_FILTER_LINEAR)), lookup->linear);
    lod = min_int(
        lod, splat(sampler->mip_filter == QN_HW_MIP_FILTER_NONE ? 0 : batch->sampling->last_lod));
    if (sampler->mip_filter == QN_HW_MIP_FILTER_NEAREST)
        lod = (lod + (QN_LOD_STEPS / 2 - 1)) & -QN_LOD_STEPS;

    filter_level(batch, lookup, lod >> QN_LOD_BITS, out);
    const vint weight = low_field(lod, QN_LOD_BITS);
    if (any_active(batch, weight)) {
        struct texels coarser;
        filter_level(batch, lookup, (lod + (QN_LOD_STEPS - 1)) >> QN_LOD_BITS, &coarser);
        blend(batch, out, &coarser, weight, QN_LOD_STEPS);
    }
}

VECTOR_INLINE void sample(struct batch *batch, struct texels *out)
{
    struct lookup lookup = {
        .place = {reduce_coordinate(batch, 0), reduce_coordinate(batch, 1)},
        .layer_B = layer_offset_B(batch),
        .linear = splat(-(batch->sampling->sampler.magnify == QN_HW_FILTER_LINEAR)),
    };
    if (is_volume(batch))
        lookup.place[2] = reduce_coordinate(batch, 2);

    if (batch->one_level)
        filter_level(batch, &lookup, splat(0), out);
    else
        filter_levels(batch, &lookup, out);
}

/* Gives 0 for an index that is out of range, and notes it in `outside`. */
VECTOR_INLINE vint fetch_index(const struct batch *batch, unsigned axis, vint level, vint *outside)
{
    const vint index = parameter(batch, axis);
    const vint beyond =
        (vuint)index >= (vuint)level_entry(batch, batch->sampling->tables.size_px[axis], level);
    *outside |= beyond;
    return index & ~beyond;
}

VECTOR_INLINE void fetch(const struct batch *batch, struct texels *out)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_image_view *view = &sampling->view;
    const vint level =
        clamp_int(lod_field(batch, QN_LOD_FIELD_FIRST_BIT), splat(0), splat(sampling->last_lod)) >>
        QN_LOD_BITS;
    const struct level_layout layout = find_layout(batch, level);
    vint outside = {0};
    vint offset_B = column_offset_B(&layout, fetch_index(batch, 0, level, &outside));

    offset_B += row_offset_B(&layout, fetch_index(batch, 1, level, &outside));
    if (is_volume(batch)) {
        offset_B += fetch_index(batch, 2, level, &outside) * (int32_t)view->layer_stride_B;
    } else if (view->samples > 1) {
        const vint third = parameter(batch, QN_WORD_THIRD);
        const vint layer = low_field(third, QN_SHORT_LAYER_FIELD_BITS);
        const vint number = shift_right_logical(third, QN_SHORT_LAYER_FIELD_BITS);
        offset_B +=
            min_int(layer, splat((int32_t)view->layers - 1)) * (int32_t)view->layer_stride_B;
        offset_B += min_int(number, splat((int32_t)view->samples - 1)) *
                    (int32_t)view->format.info->element_B;
    } else {
        offset_B += layer_offset_B(batch);
    }
    read_texels(sampling, sampling->channels_read, offset_B, outside, out);
}

/* Results */

VECTOR_INLINE vfloat finish(const struct batch *batch, const struct texels *texels,
                            unsigned channel)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_texel_format *format = &sampling->view.format;

    if (batch->rgba8)
        return normalise(format, 0, texels->channel[channel]);
    if (sampling->mode.compare)
        return texels->channel[0];

    const vfloat value = texels->channel[channel];
    if (qn_format_is_normalised(format))
        return normalise(format, channel, value);
    if (format->number != QN_HW_NUMBER_FLOAT || sampling->mode.lod == QN_TEX_LOD_FETCH)
        return value;
    return (vfloat)pick(((vint)value & INT32_MAX) > (int32_t)QN_FLOAT_INFINITY, splat(QN_FLOAT_NAN),
                        (vint)value);
}

VECTOR_INLINE void write_results(const struct batch *batch, const struct texels *texels,
                                 union qn_lanes results[4])
{
    const struct qn_sampling *sampling = batch->sampling;
    vfloat sources[QN_HW_SWIZZLE_ZERO + 1];

    FOR_EACH_CHANNEL(c, batch->rgba8 ? ALL_CHANNELS : sampling->channels_read)
    {
        sources[c] = finish(batch, texels, c);
    }
    sources[QN_HW_SWIZZLE_ONE] = (vfloat)splat((int32_t)sampling->one);
    sources[QN_HW_SWIZZLE_ZERO] = splat_float(0);
    FOR_EACH_CHANNEL(c, batch->rgba8 ? ALL_CHANNELS : sampling->site.channels)
    {
        *(vfloat *)&results[c].f[batch->first_lane] = sources[sampling->swizzle[c]];
    }
}

VECTOR_INLINE void run(struct batch batch, bool fetches, union qn_lanes results[4], uint32_t active)
{
    uint32_t declined = 0;

    for (batch.first_lane = 0; batch.first_lane < QN_LANES; batch.first_lane += WIDTH) {
        struct texels texels;
        batch.active = active >> batch.first_lane & qn_low_bits(WIDTH);
        batch.declined = 0;
        if (!batch.active)
            continue;
        if (fetches)
            fetch(&batch, &texels);
        else
            sample(&batch, &texels);
        write_results(&batch, &texels, results);
        declined |= batch.declined << batch.first_lane;
    }
    if (declined & active)
        qn_sample_general(batch.sampling, batch.parameters, results, declined & active);
}

#define KERNEL(name, fetches, ...)                                                                 \
    static void name(const void *state, const union qn_lanes *parameters,                          \
                     union qn_lanes results[4], uint32_t active)                                   \
    {                                                                                              \
        run((struct batch){.sampling = state, .parameters = parameters, __VA_ARGS__}, fetches,     \
            results, active);                                                                      \
    }

KERNEL(sample_rgba8_level, false, .rgba8 = true, .one_level = true)
KERNEL(sample_rgba8, false, .rgba8 = true)
KERNEL(sample_any_level, false, .one_level = true)
KERNEL(sample_any, false, .one_level = false)
KERNEL(fetch_any, true, .one_level = false)

static bool wraps_with(const struct qn_sampling *sampling, enum qn_hw_wrap wrap)
{
    const enum qn_hw_wrap *wraps = sampling->sampler.wrap;
    return wraps[0] == wrap || wraps[1] == wrap ||
           (wraps[2] == wrap && sampling->mode.target == QN_TEX_TARGET_3D);
}

static bool is_plain_rgba8(const struct qn_sampling *sampling)
{
    const struct qn_texel_format *format = &sampling->view.format;
    const enum qn_tex_target target = sampling->mode.target;

    return format->channels == QN_HW_CHANNELS_8_8_8_8 && format->number == QN_HW_NUMBER_UNORM &&
           !format->srgb_count && !sampling->mode.compare &&
           !wraps_with(sampling, QN_HW_WRAP_BORDER) &&
           (target == QN_TEX_TARGET_2D || target == QN_TEX_TARGET_2D_ARRAY);
}

qn_texture_kernel *QN_VECTORISED(qn_choose_sampling_kernel)(const struct qn_sampling *sampling)
{
    const struct qn_hw_sampler *sampler = &sampling->sampler;
    const bool one_level = sampler->minify == sampler->magnify &&
                           (sampler->mip_filter == QN_HW_MIP_FILTER_NONE || !sampling->last_lod);

    /* Gathers take signed 32-bit offsets. */
    if (sampling->view.size_B > INT32_MAX || sampling->view.format.decode_block)
        return qn_sample_general;
    if (sampling->mode.lod == QN_TEX_LOD_FETCH)
        return fetch_any;
    if (sampling->site.gather || sampling->site.query || sampling->anisotropic ||
        wraps_with(sampling, QN_HW_WRAP_GL_CLAMP) || wraps_with(sampling, QN_HW_WRAP_MIRRORED_EDGE))
        return qn_sample_general;
    if (is_plain_rgba8(sampling))
        return one_level ? sample_rgba8_level : sample_rgba8;
    return one_level ? sample_any_level : sample_any;
}
