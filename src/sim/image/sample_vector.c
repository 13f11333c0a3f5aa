/* The vector kernels for every format, target and filter: they work on a host register of lanes at
 * a time, and give the same bits as the general path.
 *
 * A filter reads its taps as words, and then takes one channel at a time through decoding, borders
 * and comparison to the blend. So what depends on the binding is asked once for four taps. */
#include "sim/image/vector_texel.h"

/* The texels of a bilinear filter: top left, top right, bottom left, bottom right. */
struct square {
    qn_vi index[MAX_TAPS];
    qn_vi weight[2];
    /* Masks of the taps that have no texel: those in the border, or beyond a cube's corner. */
    qn_vi absent[MAX_TAPS];
    bool any_absent;
};

/* The channels that are filtered: a comparison has only its outcome. */
QN_VECTOR_INLINE unsigned filtered_channels(const struct batch *batch)
{
    return batch->sampling->mode.compare ? 1 : batch->sampling->channels_read;
}

/* A weight of the second of two values. One of 0 hides an infinite neighbour. */
struct share {
    qn_vf first, second;
    qn_vi counts;
};

QN_VECTOR_INLINE struct share share_of(qn_vi weight)
{
    static_assert(QN_SUBTEXELS == QN_LOD_STEPS, "all weights have the same unit");
    const qn_vf second = qn_to_float(weight) * (1.0f / QN_SUBTEXELS);
    return (struct share){1 - second, second, weight != 0};
}

QN_VECTOR_INLINE qn_vf blend(qn_vf first, qn_vf second, struct share share)
{
    return qn_select_float(share.counts, first * share.first + second * share.second, first);
}

QN_VECTOR_INLINE void blend_texels(const struct batch *batch, struct texels *first,
                                   const struct texels *second, qn_vi weight)
{
    const struct share share = share_of(weight);
    FOR_EACH_CHANNEL(c, filtered_channels(batch))
    first->channel[c] = blend(first->channel[c], second->channel[c], share);
}

/* ---- Squares ---- */

/* Beyond a cube's corner lies the mean of the square's three other texels. */
QN_VECTOR_INLINE void fill_corners(const struct square *square, qn_vf values[MAX_TAPS])
{
    qn_vf sum = {0};
    FOR_EACH(MAX_TAPS, i)
    sum = qn_select_float(square->absent[i], values[i ^ 3] + values[i ^ 2] + values[i ^ 1], sum);
    FOR_EACH(MAX_TAPS, i) values[i] = qn_select_float(square->absent[i], sum / 3, values[i]);
}

/* One channel of the first `count` taps, as it enters the filter. */
QN_VECTOR_INLINE void read_taps(const struct batch *batch, const struct square *square,
                                unsigned channel, qn_vi words[][4], unsigned count, qn_vf *values)
{
    const struct qn_sampling *sampling = batch->sampling;

    read_channel(batch, channel, words, count, values);
    if (square->any_absent && !sampling->seamless) {
        const qn_vf border = (qn_vf)qn_splat_uint(sampling->border.u[channel]);
        FOR_EACH(count, i) values[i] = qn_select_float(square->absent[i], border, values[i]);
    }
    if (sampling->mode.compare)
        compare_depths(batch, count, values);
    if (count == MAX_TAPS && square->any_absent && sampling->seamless)
        fill_corners(square, values);
}

/* Two taps are blended with the first weight. */
QN_VECTOR_INLINE void filter_taps(const struct batch *batch, const struct square *square,
                                  unsigned count, struct texels *out)
{
    const struct share across = share_of(square->weight[0]), down = share_of(square->weight[1]);
    qn_vi words[MAX_TAPS][4];

    read_words(batch->sampling, square->index, count, words);
    QN_FOR_EACH_LANE(c, filtered_channels(batch))
    {
        qn_vf values[MAX_TAPS];
        read_taps(batch, square, c, words, count, values);
        if (count > 1)
            values[0] = blend(values[0], values[1], across);
        if (count > 2)
            values[0] = blend(values[0], blend(values[2], values[3], across), down);
        out->channel[c] = values[0];
    }
}

/* Reads no tap that has no weight in any lane. */
static __attribute__((noinline)) void filter_needed_taps(const struct qn_sampling *sampling,
                                                         const union qn_lanes *parameters,
                                                         unsigned first_lane, uint32_t active,
                                                         const struct square *square,
                                                         struct texels *out)
{
    const struct batch batch = {sampling, parameters, first_lane, .active = active};
    const bool across = any_active(&batch, square->weight[0]);
    const bool down = any_active(&batch, square->weight[1]);

    if (QN_LIKELY(across && down) || (square->any_absent && batch.sampling->seamless)) {
        filter_taps(&batch, square, MAX_TAPS, out);
    } else if (across || down) {
        struct square pair = *square;
        pair.index[1] = square->index[down ? 2 : 1];
        pair.absent[1] = square->absent[down ? 2 : 1];
        pair.weight[0] = square->weight[down];
        filter_taps(&batch, &pair, 2, out);
    } else {
        filter_taps(&batch, square, 1, out);
    }
}

/* If the batch's address got out, the compiler would forget the kernel's constants. */
QN_VECTOR_INLINE void filter_square(const struct batch *batch, const struct square *square,
                                    struct texels *out)
{
    filter_needed_taps(batch->sampling, batch->parameters, batch->first_lane, batch->active, square,
                       out);
}

/* ---- Levels ---- */

struct vector_lookup {
    qn_vf place[3];
    qn_vi layer_index;
    qn_vi linear; /* a mask */
};

/* Moves the taps that are beyond one edge of their face to the adjacent face. */
QN_VECTOR_INLINE void cross_seams(const struct batch *batch, const struct vector_lookup *lookup,
                                  qn_vi level, const struct level_layout *layout,
                                  const struct span *x, const struct span *y, struct square *square)
{
    const struct qn_sampling *sampling = batch->sampling;
    const qn_vi face = cube_face(batch);
    const qn_vi last = level_entry(batch, sampling->tables.size_px[0], level) - 1;
    const qn_vi seams[2] = {qn_look_up(sampling->tables.seams[0], 2 * face - (x->outside[1] > 0)),
                            qn_look_up(sampling->tables.seams[1], 2 * face - (y->outside[1] > 0))};
    qn_vi corners = {0};

    FOR_EACH(MAX_TAPS, i)
    {
        const qn_vi beyond_x = x->outside[i % 2] != 0, beyond_y = y->outside[i / 2] != 0;
        const qn_vi seam = qn_select(beyond_y, seams[1], seams[0]);
        const qn_vi in_y = (seam & QN_SEAM_RUNS_IN_Y) != 0;
        const qn_vi given = qn_select(beyond_y, x->index[i % 2], y->index[i / 2]);
        const qn_vi along = qn_select((seam & QN_SEAM_IS_REVERSED) != 0, last - given, given);
        const qn_vi edge = last & ((seam & QN_SEAM_IS_AT_END) != 0);
        const qn_vi moved =
            lookup->layer_index + ((seam & QN_SEAM_FACE) - face) * sampling->layer_stride +
            texel_index(layout, qn_select(in_y, edge, along), qn_select(in_y, along, edge));

        square->index[i] = qn_select(beyond_x ^ beyond_y, moved, square->index[i]);
        corners |= square->absent[i] = beyond_x & beyond_y;
    }
    square->any_absent =
        any_active(batch, corners) && !qn_format_is_integer(&sampling->view.format);
}

QN_VECTOR_INLINE void find_square(const struct batch *batch, const struct vector_lookup *lookup,
                                  qn_vi level, struct square *square)
{
    const struct level_layout layout = find_layout(batch, level);
    const struct span x = find_span(batch, 0, lookup->place[0], level, lookup->linear);
    const struct span y = find_span(batch, 1, lookup->place[1], level, lookup->linear);
    qn_vi columns[2], rows[2];

    FOR_EACH(2, i) find_lines(&layout, x.index[i], y.index[i], &columns[i], &rows[i]);
    FOR_EACH(MAX_TAPS, i) square->index[i] = lookup->layer_index + rows[i / 2] + columns[i % 2];
    square->weight[0] = x.weight;
    square->weight[1] = y.weight;
    square->any_absent = false;
    if (!any_active(batch, x.outside[0] | x.outside[1] | y.outside[0] | y.outside[1]))
        return;

    if (batch->sampling->seamless) {
        cross_seams(batch, lookup, level, &layout, &x, &y, square);
    } else {
        FOR_EACH(MAX_TAPS, i) square->absent[i] = (x.outside[i % 2] | y.outside[i / 2]) != 0;
        square->any_absent = true;
    }
}

QN_VECTOR_INLINE void filter_slices(const struct batch *batch, const struct square *square,
                                    struct span z, struct texels *out)
{
    const bool has_back = any_active(batch, z.weight);
    struct texels back;

    FOR_EACH(2, side)
    {
        if (side && !has_back)
            return;
        const qn_vi first = z.index[side] * batch->sampling->layer_stride;
        struct square slice;
        FOR_EACH(MAX_TAPS, i) slice.index[i] = square->index[i] + first;
        FOR_EACH(2, axis) slice.weight[axis] = square->weight[axis];
        slice.any_absent = square->any_absent || any_active(batch, z.outside[side]);
        for (unsigned i = 0; slice.any_absent && i < MAX_TAPS; i++) {
            slice.absent[i] = z.outside[side] != 0;
            if (square->any_absent)
                slice.absent[i] |= square->absent[i];
        }
        filter_square(batch, &slice, side ? &back : out);
    }
    blend_texels(batch, out, &back, z.weight);
}

QN_VECTOR_INLINE void filter_level(const struct batch *batch, const struct vector_lookup *lookup,
                                   qn_vi level, struct texels *out)
{
    struct square square;
    find_square(batch, lookup, level, &square);
    if (is_volume(batch))
        filter_slices(batch, &square, find_span(batch, 2, lookup->place[2], level, lookup->linear),
                      out);
    else
        filter_square(batch, &square, out);
}

QN_VECTOR_INLINE void filter_levels(const struct batch *batch, const struct vector_lookup *lookup,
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
        blend_texels(batch, out, &coarser, weight);
}

/* Each lane averages as many taps as its own footprint has. */
QN_VECTOR_INLINE void filter_footprint(const struct batch *batch, struct vector_lookup *lookup,
                                       struct texels *out)
{
    const struct footprint footprint = find_footprint(batch);
    const qn_vi clamped = clamp_to_sampler(batch->sampling, footprint.lod);
    const qn_vi lod = choose_levels(batch->sampling, clamped);
    int taps = 0;

    lookup->linear = linear_lanes(&batch->sampling->sampler, clamped);
    do {
        struct texels tap;
        for (unsigned axis = 0; axis < 2 && batch->anisotropic; axis++)
            lookup->place[axis] =
                reduce_coordinate(batch, axis, place_of_tap(batch, &footprint, axis, taps));
        filter_levels(batch, lookup, lod, taps ? &tap : out);
        FOR_EACH_CHANNEL(c, taps ? filtered_channels(batch) : 0)
        {
            out->channel[c] = qn_select_float(footprint.taps > (float)taps,
                                              out->channel[c] + tap.channel[c], out->channel[c]);
        }
        taps++;
    } while (batch->anisotropic && any_active(batch, footprint.taps > (float)taps));

    FOR_EACH_CHANNEL(c, taps > 1 ? filtered_channels(batch) : 0)
    {
        out->channel[c] =
            qn_select_float(footprint.taps > 1, out->channel[c] / footprint.taps, out->channel[c]);
    }
}

QN_VECTOR_INLINE struct vector_lookup read_lookup(const struct batch *batch, bool is_linear)
{
    struct vector_lookup lookup = {.layer_index = layer_index(batch),
                                   .linear = qn_splat(-is_linear)};
    FOR_EACH(2, axis)
    lookup.place[axis] = reduce_coordinate(batch, axis, (qn_vf)parameter(batch, axis));
    if (is_volume(batch))
        lookup.place[2] = reduce_coordinate(batch, 2, (qn_vf)parameter(batch, 2));
    return lookup;
}

/* ---- Results ---- */

/* Component c of the result, given the value of the channel that the swizzle names for it. */
QN_VECTOR_INLINE qn_vi finish(const struct batch *batch, unsigned c, const qn_vf *value)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_texel_format *format = &sampling->view.format;
    const enum qn_hw_swizzle source = sampling->swizzle[c];

    if (source > QN_HW_SWIZZLE_W)
        return qn_splat(source == QN_HW_SWIZZLE_ONE ? (int32_t)sampling->one : 0);
    if (qn_format_is_normalised(format) && !sampling->mode.compare)
        return (qn_vi)normalise(format, source, *value);
    if (format->number != QN_HW_NUMBER_FLOAT || batch->fetches)
        return (qn_vi)*value;
    return qn_select(*value != *value, qn_splat(QN_FLOAT_NAN), (qn_vi)*value);
}

QN_VECTOR_INLINE qn_vi *result_of(const struct batch *batch, union qn_lanes results[4], unsigned c)
{
    return (qn_vi *)&results[c].i[batch->first_lane];
}

QN_VECTOR_INLINE void write_results(const struct batch *batch, const struct texels *texels,
                                    union qn_lanes results[4])
{
    const struct qn_sampling *sampling = batch->sampling;
    QN_FOR_EACH_LANE(c, sampling->site.channels)
    {
        const unsigned channel = sampling->mode.compare ? 0 : sampling->swizzle[c] % 4;
        *result_of(batch, results, c) = finish(batch, c, &texels->channel[channel]);
    }
}

/* ---- The instructions ---- */

QN_VECTOR_INLINE void sample(const struct batch *batch, union qn_lanes results[4])
{
    struct vector_lookup lookup =
        read_lookup(batch, batch->sampling->sampler.magnify == QN_HW_FILTER_LINEAR);
    struct texels texels;
    if (batch->one_level)
        filter_level(batch, &lookup, qn_splat(0), &texels);
    else
        filter_footprint(batch, &lookup, &texels);
    write_results(batch, &texels, results);
}

QN_VECTOR_INLINE void gather(const struct batch *batch, union qn_lanes results[4])
{
    static const uint8_t order[MAX_TAPS] = {2, 3, 1, 0};
    const struct vector_lookup lookup = read_lookup(batch, true);
    const unsigned component = __builtin_ctz(batch->sampling->site.channels);
    struct square square = {0};
    qn_vi words[MAX_TAPS][4];
    qn_vf values[MAX_TAPS] = {{0}};

    find_square(batch, &lookup, qn_splat(0), &square);
    read_words(batch->sampling, square.index, MAX_TAPS, words);
    if (filtered_channels(batch))
        read_taps(batch, &square, __builtin_ctz(filtered_channels(batch)), words, MAX_TAPS, values);
    FOR_EACH(MAX_TAPS, i)
    *result_of(batch, results, i) = finish(batch, component, &values[order[i]]);
}

QN_VECTOR_INLINE void query(const struct batch *batch, union qn_lanes results[4])
{
    const struct qn_sampling *sampling = batch->sampling;
    const qn_vi lod = find_footprint(batch).lod;
    const qn_vi used = qn_min_int(clamp_to_sampler(sampling, lod), qn_splat(sampling->last_lod));
    *result_of(batch, results, 0) = (qn_vi)(qn_to_float(used) / QN_LOD_STEPS);
    *result_of(batch, results, 1) = (qn_vi)(qn_to_float(lod) / QN_LOD_STEPS);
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

QN_VECTOR_INLINE void fetch(const struct batch *batch, union qn_lanes results[4])
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_sim_image_view *view = &sampling->view;
    const qn_vi level = qn_clamp_int(lod_field(batch, QN_LOD_FIELD_FIRST_BIT), qn_splat(0),
                                     qn_splat(sampling->last_lod)) >>
                        QN_LOD_BITS;
    const struct level_layout layout = find_layout(batch, level);
    qn_vi outside = {0}, index;
    const qn_vi x = fetch_index(batch, 0, level, &outside),
                y = fetch_index(batch, 1, level, &outside);

    if (is_volume(batch)) {
        index = texel_index(&layout, x, y) +
                fetch_index(batch, 2, level, &outside) * sampling->layer_stride;
    } else if (view->samples > 1) {
        /* The tables count in samples, and the place within a row of tiles in pixels. */
        const qn_vi third = parameter(batch, QN_WORD_THIRD), row_start = y & ~layout.tile_mask;
        const qn_vi layer = low_field(third, QN_SHORT_LAYER_FIELD_BITS);
        const qn_vi number = qn_shift_right_logical(third, QN_SHORT_LAYER_FIELD_BITS);
        index = texel_index(&layout, qn_splat(0), row_start) +
                (texel_index(&layout, x, y - row_start) << __builtin_ctz(view->samples)) +
                qn_min_int(layer, qn_splat((int32_t)view->layers - 1)) * sampling->layer_stride +
                qn_min_int(number, qn_splat((int32_t)view->samples - 1));
    } else {
        index = texel_index(&layout, x, y) + layer_index(batch);
    }

    const struct square square = {
        {index}, .absent = {outside}, .any_absent = any_active(batch, outside)};
    struct texels texels;
    filter_taps(batch, &square, 1, &texels);
    write_results(batch, &texels, results);
}

QN_VECTOR_INLINE void run(struct batch batch,
                          void (*instruction)(const struct batch *, union qn_lanes *),
                          union qn_lanes results[4], uint32_t active)
{
    for (batch.first_lane = 0; batch.first_lane < QN_LANES; batch.first_lane += QN_VECTOR_LANES) {
        batch.active = active >> batch.first_lane & qn_low_bits(QN_VECTOR_LANES);
        if (batch.active)
            instruction(&batch, results);
    }
}

KERNEL(sample_level, sample, .one_level = true)
KERNEL(sample_levels, sample, .one_level = false)
KERNEL(sample_footprints, sample, .anisotropic = true)
KERNEL(fetch_level, fetch, .fetches = true, .one_level = true)
KERNEL(fetch_levels, fetch, .fetches = true)
KERNEL(gather_level, gather, .one_level = true)
KERNEL(query_levels, query, .anisotropic = ((const struct qn_sampling *)state)->anisotropic)

qn_texture_kernel *QN_VECTORISED(qn_choose_plain_kernel)(const struct qn_sampling *sampling)
{
    if (sampling->mode.lod == QN_TEX_LOD_FETCH)
        return sampling->one_level ? fetch_level : fetch_levels;
    if (sampling->site.gather || sampling->site.query)
        return sampling->site.gather ? gather_level : query_levels;
    if (sampling->anisotropic)
        return sample_footprints;
    return sampling->one_level ? sample_level : sample_levels;
}
