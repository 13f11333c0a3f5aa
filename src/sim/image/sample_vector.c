/* The vector kernels of the texture unit: they filter a host register of lanes at a time, and give
 * the same bits as the general path, to which they leave the rare cases. */
#include "sim/image/vector_address.h"
#include "sim/image/vector_texel.h"

/* The four texels of a bilinear filter, by row and column. */
struct taps {
    qn_vi x[2], y[2], row_B[2], column_B[2];
    qn_vi row_outside[2], column_outside[2];
    qn_vi weight_x, weight_y;
};

/* The channels that are filtered: a comparison has only its outcome. */
QN_VECTOR_INLINE unsigned filtered_channels(const struct batch *batch)
{

    return batch->sampling->mode.compare ? 1 : batch->sampling->channels_read;
}

/* `weight` is in units of 1 / `whole`. A weight of 0 hides an infinite neighbour. */
QN_VECTOR_INLINE void blend(const struct batch *batch, struct texels *first,
                            const struct texels *second, qn_vi weight, int whole)
{
    const qn_vf share = qn_to_float(weight) * (1.0f / (float)whole);
    FOR_EACH_CHANNEL(c, filtered_channels(batch))
    {
        const qn_vf mixed = first->channel[c] * (1 - share) + second->channel[c] * share;
        first->channel[c] = qn_select_float(weight != 0, mixed, first->channel[c]);
    }
}

QN_VECTOR_INLINE void read_tap(const struct batch *batch, const struct taps *taps, unsigned row,
                               unsigned column, struct texels *out)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_texel_format *format = &sampling->view.format;

    read_texels(sampling, filtered_channels(batch), taps->row_B[row] + taps->column_B[column],
                number_in_block(taps->x[column], taps->y[row]),
                taps->row_outside[row] | taps->column_outside[column], out);
    if (!sampling->mode.compare)
        return;

    qn_vf reference = (qn_vf)parameter(batch, QN_WORD_THIRD);
    if (format->number == QN_HW_NUMBER_UNORM)
        reference = qn_clamp_all(reference, 0, 1);
    if (format->scale[0] != 1)
        out->channel[0] = normalise(format, 0, out->channel[0]);
    out->channel[0] = (qn_vf)(passes(sampling->sampler.compare, reference, out->channel[0]) &
                              (int32_t)qn_float_bits(1));
}

QN_VECTOR_INLINE void filter_row(const struct batch *batch, const struct taps *taps, unsigned row,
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

/* Levels */

struct vector_lookup {
    qn_vf place[3];
    qn_vi layer_B;
    qn_vi linear; /* a mask */
};

QN_VECTOR_INLINE void filter_slices(const struct batch *batch, const struct taps *taps,
                                    struct span z, struct texels *out)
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

QN_VECTOR_INLINE void filter_level(struct batch *batch, const struct vector_lookup *lookup,
                                   qn_vi level, struct texels *out)
{
    const struct level_layout layout = find_layout(batch, level);
    const struct span x = find_span(batch, 0, lookup->place[0], level, lookup->linear);
    const struct span y = find_span(batch, 1, lookup->place[1], level, lookup->linear);
    const struct taps taps = {
        .x = {x.index[0], x.index[1]},
        .y = {y.index[0], y.index[1]},
        .row_B = {lookup->layer_B + row_offset_B(&layout, y.index[0]),
                  lookup->layer_B + row_offset_B(&layout, y.index[1])},
        .column_B = {column_offset_B(&layout, x.index[0]), column_offset_B(&layout, x.index[1])},
        .row_outside = {y.outside[0], y.outside[1]},
        .column_outside = {x.outside[0], x.outside[1]},
        .weight_x = x.weight,
        .weight_y = y.weight,
    };

    if (is_volume(batch)) {
        filter_slices(batch, &taps, find_span(batch, 2, lookup->place[2], level, lookup->linear),
                      out);
    } else {
        if (batch->sampling->seamless)
            batch->declined |=
                qn_nonzero_lanes(x.outside[0] | x.outside[1] | y.outside[0] | y.outside[1]);
        filter_any(batch, &taps, out);
    }
}

QN_VECTOR_INLINE void filter_levels(struct batch *batch, const struct vector_lookup *lookup,
                                    qn_vi lod, struct texels *out)
{
    const qn_vi weight = low_field(lod, QN_LOD_BITS);
    const int levels = any_active(batch, weight) ? 2 : 1;
    struct texels coarser;

#pragma GCC unroll 1
    for (int i = 0; i < levels; i++)
        filter_level(batch, lookup, (lod + i * (QN_LOD_STEPS - 1)) >> QN_LOD_BITS,
                     i ? &coarser : out);
    if (levels == 2)
        blend(batch, out, &coarser, weight, QN_LOD_STEPS);
}

/* Each lane averages as many taps as its own footprint has. */
QN_VECTOR_INLINE void filter_footprint(struct batch *batch, struct vector_lookup *lookup,
                                       struct texels *out)
{
    const struct footprint footprint = find_footprint(batch);
    const qn_vi lod = choose_levels(batch->sampling, footprint.lod);
    int taps = 0;

    lookup->linear = linear_lanes(&batch->sampling->sampler, footprint.lod);
    do {
        struct texels tap;
        for (unsigned axis = 0; axis < 2 && batch->sampling->anisotropic; axis++)
            lookup->place[axis] = reduce_coordinate(
                batch, axis,
                (qn_vf)parameter(batch, axis) +
                    footprint.axis[axis] * (((float)taps + 0.5f) / footprint.taps - 0.5f));
        filter_levels(batch, lookup, lod, taps ? &tap : out);
        FOR_EACH_CHANNEL(c, taps ? filtered_channels(batch) : 0)
        {
            out->channel[c] = qn_select_float(footprint.taps > (float)taps,
                                              out->channel[c] + tap.channel[c], out->channel[c]);
        }
        taps++;
    } while (any_active(batch, footprint.taps > (float)taps));

    FOR_EACH_CHANNEL(c, taps > 1 ? filtered_channels(batch) : 0)
    {
        out->channel[c] =
            qn_select_float(footprint.taps > 1, out->channel[c] / footprint.taps, out->channel[c]);
    }
}

QN_VECTOR_INLINE void sample(struct batch *batch, struct texels *out)
{
    struct vector_lookup lookup = {
        .layer_B = layer_offset_B(batch),
        .linear = qn_splat(-(batch->sampling->sampler.magnify == QN_HW_FILTER_LINEAR)),
    };
    for (unsigned axis = 0; axis < 2u + is_volume(batch); axis++)
        lookup.place[axis] = reduce_coordinate(batch, axis, (qn_vf)parameter(batch, axis));

    if (batch->one_level)
        filter_level(batch, &lookup, qn_splat(0), out);
    else
        filter_footprint(batch, &lookup, out);
}

/* Gives 0 for an index that is out of range, and notes it in `outside`. */
QN_VECTOR_INLINE qn_vi fetch_index(const struct batch *batch, unsigned axis, qn_vi level,
                                   qn_vi *outside)
{
    const qn_vi index = parameter(batch, axis);
    const qn_vi beyond =
        (qn_vu)index >= (qn_vu)level_entry(batch, batch->sampling->tables.size_px[axis], level);
    *outside |= beyond;
    return index & ~beyond;
}

QN_VECTOR_INLINE void fetch(const struct batch *batch, struct texels *out)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_sim_image_view *view = &sampling->view;
    const qn_vi level = qn_clamp_int(lod_field(batch, QN_LOD_FIELD_FIRST_BIT), qn_splat(0),
                                     qn_splat(sampling->last_lod)) >>
                        QN_LOD_BITS;
    const struct level_layout layout = find_layout(batch, level);
    qn_vi outside = {0};
    qn_vi offset_B = column_offset_B(&layout, fetch_index(batch, 0, level, &outside));

    offset_B += row_offset_B(&layout, fetch_index(batch, 1, level, &outside));
    if (is_volume(batch)) {
        offset_B += fetch_index(batch, 2, level, &outside) * (int32_t)view->layer_stride_B;
    } else if (view->samples > 1) {
        const qn_vi third = parameter(batch, QN_WORD_THIRD);
        const qn_vi layer = low_field(third, QN_SHORT_LAYER_FIELD_BITS);
        const qn_vi number = qn_shift_right_logical(third, QN_SHORT_LAYER_FIELD_BITS);
        offset_B +=
            qn_min_int(layer, qn_splat((int32_t)view->layers - 1)) * (int32_t)view->layer_stride_B;
        offset_B += qn_min_int(number, qn_splat((int32_t)view->samples - 1)) *
                    (int32_t)view->format.info->element_B;
    } else {
        offset_B += layer_offset_B(batch);
    }
    read_texels(sampling, sampling->channels_read, offset_B,
                number_in_block(parameter(batch, QN_WORD_U), parameter(batch, QN_WORD_V)), outside,
                out);
}

/* Results */

QN_VECTOR_INLINE qn_vf finish(const struct batch *batch, const struct texels *texels,
                              unsigned channel)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_texel_format *format = &sampling->view.format;

    if (sampling->mode.compare)
        return texels->channel[0];

    const qn_vf value = texels->channel[channel];
    if (qn_format_is_normalised(format))
        return normalise(format, channel, value);
    if (format->number != QN_HW_NUMBER_FLOAT || sampling->mode.lod == QN_TEX_LOD_FETCH)
        return value;
    return (qn_vf)qn_select(((qn_vi)value & INT32_MAX) > (int32_t)QN_FLOAT_INFINITY,
                            qn_splat(QN_FLOAT_NAN), (qn_vi)value);
}

QN_VECTOR_INLINE void write_results(const struct batch *batch, const struct texels *texels,
                                    union qn_lanes results[4])
{
    const struct qn_sampling *sampling = batch->sampling;
    FOR_EACH_CHANNEL(c, sampling->site.channels)
    {
        const enum qn_hw_swizzle source = sampling->swizzle[c];
        qn_vi *result = (qn_vi *)&results[c].i[batch->first_lane];
        if (source <= QN_HW_SWIZZLE_W)
            *result = (qn_vi)finish(batch, texels, source);
        else
            *result = qn_splat(source == QN_HW_SWIZZLE_ONE ? (int32_t)sampling->one : 0);
    }
}

QN_VECTOR_INLINE void run(struct batch batch, bool fetches, union qn_lanes results[4],
                          uint32_t active)
{
    uint32_t declined = 0;

    for (batch.first_lane = 0; batch.first_lane < QN_LANES; batch.first_lane += QN_VECTOR_LANES) {
        struct texels texels;
        batch.active = active >> batch.first_lane & qn_low_bits(QN_VECTOR_LANES);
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

KERNEL(sample_level, false, .one_level = true)
KERNEL(sample_levels, false, .one_level = false)
KERNEL(fetch_level, true, .one_level = true)
KERNEL(fetch_levels, true, .one_level = false)

qn_texture_kernel *QN_VECTORISED(qn_choose_plain_kernel)(const struct qn_sampling *sampling)
{
    if (sampling->mode.lod == QN_TEX_LOD_FETCH)
        return sampling->one_level ? fetch_level : fetch_levels;
    return sampling->one_level ? sample_level : sample_levels;
}
