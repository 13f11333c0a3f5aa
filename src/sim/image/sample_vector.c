/* The vector kernels for every format, target and filter: they work on two host registers of lanes
 * at a time, and give the same bits as the general path. */
#include "sim/image/vector_filter.h"

/* ---- Squares ---- */

struct vector_lookup {
    qn_vf place[3];
    qn_vi layer_index, lod;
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
    if (batch->sampling->mode.compare)
        square->reference = (qn_vf)parameter(batch, QN_WORD_THIRD);
    if (!any_active(batch, x.outside[0] | x.outside[1] | y.outside[0] | y.outside[1]))
        return;

    if (batch->sampling->seamless) {
        cross_seams(batch, lookup, level, &layout, &x, &y, square);
    } else {
        FOR_EACH(MAX_TAPS, i) square->absent[i] = (x.outside[i % 2] | y.outside[i / 2]) != 0;
        square->any_absent = true;
    }
}

QN_VECTOR_INLINE bool any_of_pair(const struct batch batches[PAIR], qn_vi first, qn_vi second)
{
    return any_active(&batches[0], first) | any_active(&batches[1], second);
}

QN_VECTOR_INLINE void filter_taps(const struct qn_sampling *sampling,
                                  const struct square squares[PAIR], unsigned size,
                                  struct texels out[PAIR])
{
    const bool any_absent = squares[0].any_absent | squares[1].any_absent;
    (any_absent ? QN_VECTORISED(qn_any_square_filters) : sampling->filters)[size](sampling, squares,
                                                                                  out);
}

/* Reads no tap that has no weight in any lane. Gives the size of filter. */
QN_VECTOR_INLINE unsigned count_taps(const struct batch batches[PAIR], struct square squares[PAIR])
{
    const bool across = any_of_pair(batches, squares[0].weight[0], squares[1].weight[0]);
    const bool down = any_of_pair(batches, squares[0].weight[1], squares[1].weight[1]);

    if (QN_LIKELY(across && down) ||
        (batches->sampling->seamless && (squares[0].any_absent || squares[1].any_absent)))
        return QN_FILTER_FOUR_TAPS;
    for (unsigned v = 0; v < PAIR && down; v++) {
        squares[v].index[1] = squares[v].index[2];
        squares[v].weight[0] = squares[v].weight[1];
        if (squares[v].any_absent)
            squares[v].absent[1] = squares[v].absent[2];
    }
    return across || down ? QN_FILTER_TWO_TAPS : QN_FILTER_ONE_TAP;
}

/* ---- Levels ---- */

QN_VECTOR_INLINE void blend_texels(const struct qn_sampling *sampling, struct texels first[PAIR],
                                   const struct texels second[PAIR], const qn_vi weights[PAIR])
{
    const struct share shares[PAIR] = {share_of(weights[0]), share_of(weights[1])};
    FOR_EACH_CHANNEL(c, filtered_channels(sampling)) FOR_PAIR(v)
    {
        first[v].channel[c] = blend(first[v].channel[c], second[v].channel[c], shares[v]);
    }
}

QN_VECTOR_INLINE void take_slice(const struct batch *batch, const struct square *square,
                                 const struct span *z, unsigned side, struct square *slice)
{
    const qn_vi first = z->index[side] * batch->sampling->layer_stride;
    FOR_EACH(MAX_TAPS, i) slice->index[i] = square->index[i] + first;
    FOR_EACH(2, axis) slice->weight[axis] = square->weight[axis];
    slice->any_absent =
        batch->sampling->has_border && (square->any_absent || any_active(batch, z->outside[side]));
    for (unsigned i = 0; slice->any_absent && i < MAX_TAPS; i++) {
        slice->absent[i] = z->outside[side] != 0;
        if (square->any_absent)
            slice->absent[i] |= square->absent[i];
    }
}

QN_VECTOR_INLINE void filter_slices(const struct batch batches[PAIR],
                                    const struct square squares[PAIR], unsigned size,
                                    const struct span z[PAIR], struct texels out[PAIR])
{
    const struct qn_sampling *sampling = batches->sampling;
    const bool has_back = any_of_pair(batches, z[0].weight, z[1].weight);
    struct square slices[2][PAIR];
    struct texels back[PAIR];

    FOR_EACH(2, side)
    FOR_PAIR(v) take_slice(&batches[v], &squares[v], &z[v], side, &slices[side][v]);
    filter_taps(sampling, slices[0], size, out);
    if (has_back) {
        filter_taps(sampling, slices[1], size, back);
        blend_texels(sampling, out, back, (const qn_vi[]){z[0].weight, z[1].weight});
    }
}

/* A lane's level is its LOD plus `rounding`, rounded down. */
QN_VECTOR_INLINE void filter_level(const struct batch batches[PAIR],
                                   const struct vector_lookup lookups[PAIR], int rounding,
                                   struct texels out[PAIR])
{
    struct square squares[PAIR];
    struct span z[PAIR];
    qn_vi levels[PAIR];

    FOR_PAIR(v) levels[v] = (lookups[v].lod + rounding) >> QN_LOD_BITS;
    FOR_PAIR(v) find_square(&batches[v], &lookups[v], levels[v], &squares[v]);
    const unsigned size = count_taps(batches, squares);
    if (!is_volume(batches)) {
        filter_taps(batches->sampling, squares, size, out);
        return;
    }
    FOR_PAIR(v) z[v] = find_span(&batches[v], 2, lookups[v].place[2], levels[v], lookups[v].linear);
    filter_slices(batches, squares, size, z, out);
}

QN_VECTOR_INLINE void filter_levels(const struct batch batches[PAIR],
                                    const struct vector_lookup lookups[PAIR],
                                    struct texels out[PAIR])
{
    const qn_vi weights[PAIR] = {low_field(lookups[0].lod, QN_LOD_BITS),
                                 low_field(lookups[1].lod, QN_LOD_BITS)};
    const int levels = any_of_pair(batches, weights[0], weights[1]) ? 2 : 1;
    struct texels coarser[PAIR];

#pragma GCC unroll 1
    for (int i = 0; i < levels; i++)
        filter_level(batches, lookups, i * (QN_LOD_STEPS - 1), i ? coarser : out);
    if (levels == 2)
        blend_texels(batches->sampling, out, coarser, weights);
}

/* Each lane averages as many taps as its own footprint has. */
QN_VECTOR_INLINE void filter_footprint(const struct batch batches[PAIR],
                                       struct vector_lookup lookups[PAIR], struct texels out[PAIR])
{
    const struct qn_sampling *sampling = batches->sampling;
    struct footprint footprints[PAIR];
    int taps = 0;

    FOR_PAIR(v)
    {
        footprints[v] = find_footprint(&batches[v]);
        const qn_vi clamped = clamp_to_sampler(sampling, footprints[v].lod);
        lookups[v].lod = choose_levels(sampling, clamped);
        lookups[v].linear = linear_lanes(&sampling->sampler, clamped);
    }
    do {
        struct texels tap[PAIR];
        FOR_PAIR(v) FOR_EACH(2u * batches->anisotropic, axis)
        {
            lookups[v].place[axis] = reduce_coordinate(
                &batches[v], axis, place_of_tap(&batches[v], &footprints[v], axis, taps));
        }
        filter_levels(batches, lookups, taps ? tap : out);
        FOR_EACH_CHANNEL(c, taps ? filtered_channels(sampling) : 0) FOR_PAIR(v)
        {
            out[v].channel[c] = add_tap(&footprints[v], taps, out[v].channel[c], tap[v].channel[c]);
        }
        taps++;
    } while (batches->anisotropic && any_of_pair(batches, footprints[0].taps > (float)taps,
                                                 footprints[1].taps > (float)taps));

    FOR_EACH_CHANNEL(c, taps > 1 ? filtered_channels(sampling) : 0) FOR_PAIR(v)
    {
        out[v].channel[c] = qn_select_float(
            footprints[v].taps > 1, out[v].channel[c] / footprints[v].taps, out[v].channel[c]);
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

QN_VECTOR_INLINE qn_vi *result_of(const struct batch *batch, union qn_lanes results[4], unsigned c)
{
    return (qn_vi *)&results[c].i[batch->first_lane];
}

/* Writes what a swizzle's selector gives, where the channel that it names is `texels[].channel[i]`.
 */
QN_VECTOR_INLINE void finish(const struct batch batches[PAIR], enum qn_hw_swizzle source,
                             const struct texels texels[PAIR], unsigned i, qn_vi out[PAIR])
{
    const struct qn_sampling *sampling = batches->sampling;
    const struct qn_texel_format *format = &sampling->view.format;

    if (source > QN_HW_SWIZZLE_W) {
        FOR_PAIR(v) out[v] = qn_splat(source == QN_HW_SWIZZLE_ONE ? (int32_t)sampling->one : 0);
    } else if (qn_format_is_normalised(format) && !sampling->mode.compare) {
        FOR_PAIR(v) out[v] = (qn_vi)normalise(format, source, texels[v].channel[i]);
    } else if (format->number != QN_HW_NUMBER_FLOAT || batches->fetches) {
        FOR_PAIR(v) out[v] = (qn_vi)texels[v].channel[i];
    } else {
        FOR_PAIR(v)
        {
            const qn_vf value = texels[v].channel[i];
            /* NOLINTNEXTLINE(misc-redundant-expression) */
            out[v] = qn_select(value != value, qn_splat(QN_FLOAT_NAN), (qn_vi)value);
        }
    }
}

QN_VECTOR_INLINE void write_results(const struct batch batches[PAIR],
                                    const struct texels texels[PAIR], union qn_lanes results[4])
{
    const struct qn_sampling *sampling = batches->sampling;
    FOR_EACH(4, c)
    {
        const enum qn_hw_swizzle source = sampling->swizzle[c];
        if (sampling->site.channels >> c & 1)
            finish(batches, source, texels, sampling->mode.compare ? 0 : source % 4,
                   result_of(batches, results, c));
    }
}

/* ---- The instructions. Each gives its stray lanes. ---- */

QN_VECTOR_INLINE uint32_t sample(const struct batch batches[PAIR], union qn_lanes results[4])
{
    const bool is_linear = batches->sampling->sampler.magnify == QN_HW_FILTER_LINEAR;
    struct vector_lookup lookups[PAIR];
    struct texels texels[PAIR];

    FOR_PAIR(v) lookups[v] = read_lookup(&batches[v], is_linear);
    if (batches->one_level)
        filter_level(batches, lookups, 0, texels);
    else
        filter_footprint(batches, lookups, texels);
    write_results(batches, texels, results);
    return 0;
}

QN_VECTOR_INLINE uint32_t gather(const struct batch batches[PAIR], union qn_lanes results[4])
{
    static const uint8_t order[MAX_TAPS] = {2, 3, 1, 0};
    const struct qn_sampling *sampling = batches->sampling;
    const enum qn_hw_swizzle source = sampling->swizzle[__builtin_ctz(sampling->site.channels)];
    struct square squares[PAIR];
    struct texels taps[PAIR];

    FOR_PAIR(v)
    {
        const struct vector_lookup lookup = read_lookup(&batches[v], true);
        find_square(&batches[v], &lookup, qn_splat(0), &squares[v]);
    }
    if (source <= QN_HW_SWIZZLE_W)
        QN_VECTORISED(qn_gather_squares)(sampling, squares, taps);
    FOR_EACH(MAX_TAPS, i) finish(batches, source, taps, order[i], result_of(batches, results, i));
    return 0;
}

QN_VECTOR_INLINE uint32_t query(const struct batch batches[PAIR], union qn_lanes results[4])
{
    const struct qn_sampling *sampling = batches->sampling;
    FOR_PAIR(v)
    {
        const qn_vi lod = find_footprint(&batches[v]).lod;
        const qn_vi used =
            qn_min_int(clamp_to_sampler(sampling, lod), qn_splat(sampling->last_lod));
        *result_of(&batches[v], results, 0) = (qn_vi)(qn_to_float(used) / QN_LOD_STEPS);
        *result_of(&batches[v], results, 1) = (qn_vi)(qn_to_float(lod) / QN_LOD_STEPS);
    }
    return 0;
}

/* Brings a number into the range from 0 to `last`. `moved` gets some bits where it was not there.
 */
QN_VECTOR_INLINE qn_vi confine(qn_vi number, qn_vi last, qn_vi *moved)
{
    const qn_vi confined = qn_min_uint(number, last);
    *moved |= confined ^ number;
    return confined;
}

QN_VECTOR_INLINE qn_vi fetch_index(const struct batch *batch, unsigned axis, qn_vi level,
                                   qn_vi *outside)
{
    return confine(parameter(batch, axis),
                   level_entry(batch, batch->sampling->tables.size_px[axis], level) - 1, outside);
}

/* Probes read the border outside a view, but another driver met texels from elsewhere in the image.
 * So this gives the lanes that are there. */
QN_VECTOR_INLINE uint32_t find_texel(const struct batch *batch, struct square *square)
{
    const struct qn_sampling *sampling = batch->sampling;
    const struct qn_sim_image_view *view = &sampling->view;
    const qn_vi last_layer = qn_splat((int32_t)view->layers - 1);
    const qn_vi wanted = lod_field(batch, QN_LOD_FIELD_FIRST_BIT) >> QN_LOD_BITS;
    const qn_vi level =
        qn_clamp_int(wanted, qn_splat(0), qn_splat(sampling->last_lod >> QN_LOD_BITS));
    const struct level_layout layout = find_layout(batch, level);
    qn_vi outside = {0}, clamped = level ^ wanted, layer;
    const qn_vi x = fetch_index(batch, 0, level, &outside),
                y = fetch_index(batch, 1, level, &outside);

    if (view->samples > 1) {
        /* The tables count in samples, and the place within a row of tiles in pixels. */
        const qn_vi third = parameter(batch, QN_WORD_THIRD), row_start = y & ~layout.tile_mask;
        layer = confine(low_field(third, QN_SHORT_LAYER_FIELD_BITS), last_layer, &clamped);
        square->index[0] =
            texel_index(&layout, qn_splat(0), row_start) +
            (texel_index(&layout, x, y - row_start) << __builtin_ctz(view->samples)) +
            confine(qn_shift_right_logical(third, QN_SHORT_LAYER_FIELD_BITS),
                    qn_splat((int32_t)view->samples - 1), &clamped);
    } else {
        square->index[0] = texel_index(&layout, x, y);
        if (is_volume(batch))
            layer = fetch_index(batch, 2, level, &outside);
        else
            layer = confine(low_field(parameter(batch, QN_WORD_LOD), QN_LAYER_FIELD_BITS),
                            last_layer, &clamped);
    }
    if (view->layers > 1)
        square->index[0] += layer * sampling->layer_stride;
    square->absent[0] = outside != 0;
    square->any_absent = any_active(batch, outside);
    return qn_nonzero_lanes(outside | clamped) << batch->first_lane;
}

QN_VECTOR_INLINE uint32_t fetch(const struct batch batches[PAIR], union qn_lanes results[4])
{
    struct square squares[PAIR];
    struct texels texels[PAIR];
    uint32_t strays = 0;

    FOR_PAIR(v) strays |= find_texel(&batches[v], &squares[v]);
    filter_taps(batches->sampling, squares, QN_FILTER_ONE_TAP, texels);
    write_results(batches, texels, results);
    return strays;
}

QN_VECTOR_INLINE uint32_t run(struct batch batch,
                              uint32_t (*instruction)(const struct batch *, union qn_lanes *),
                              union qn_lanes results[4], uint32_t active)
{
    uint32_t strays = 0;
#pragma GCC unroll 1
    for (unsigned lane = 0; lane < QN_LANES; lane += PAIR * QN_VECTOR_LANES) {
        struct batch batches[PAIR] = {batch, batch};
        FOR_PAIR(v)
        {
            batches[v].first_lane = lane + v * QN_VECTOR_LANES;
            batches[v].active = active >> batches[v].first_lane & qn_low_bits(QN_VECTOR_LANES);
        }
        if (batches[0].active | batches[1].active)
            strays |= instruction(batches, results);
    }
    return strays & active;
}

KERNEL(sample_level, sample, .one_level = true)
KERNEL(sample_levels, sample, .one_level = false)
KERNEL(sample_footprints, sample, .anisotropic = true)
KERNEL(fetch_level, fetch, .fetches = true, .one_level = true)
KERNEL(fetch_levels, fetch, .fetches = true)
KERNEL(gather_level, gather, .one_level = true)
KERNEL(query_levels, query, .anisotropic = ((const struct qn_sampling *)state)->anisotropic)

qn_texture_kernel *QN_VECTORISED(qn_choose_plain_kernel)(struct qn_sampling *sampling)
{
    QN_VECTORISED(qn_choose_square_filters)(sampling);
    if (sampling->mode.lod == QN_TEX_LOD_FETCH)
        return sampling->one_level ? fetch_level : fetch_levels;
    if (sampling->site.gather || sampling->site.query)
        return sampling->site.gather ? gather_level : query_levels;
    if (sampling->anisotropic)
        return sample_footprints;
    return sampling->one_level ? sample_level : sample_levels;
}
