/* The kernels for the commonest textures: 2D, with four 8-bit channels, clamped or repeated.
 *
 * Sums of such channels are exact, so they can be made in integers and in any order, and still be
 * the general path's bits. A position has x in its low half and y in its high half. */
#include "sim/image/vector_lines.h"
#include "sim/image/vector_texel.h"

struct rgba8_lookup {
    struct batch batch;
    qn_vf place[2];
    qn_vi layer_index, lod;
    qn_vi nearest; /* a mask */
};

/* One level, for each lane. */
struct level {
    qn_vf subtexels[2];
    qn_vi first_index, size, tile_mask, strides, scattered;
};

QN_VECTOR_INLINE qn_vi level_value(const struct rgba8_lookup *lookup, const void *table,
                                   qn_vi number)
{
    return level_entry(&lookup->batch, table, number);
}

QN_VECTOR_INLINE struct level find_level(const struct rgba8_lookup *lookup, qn_vi number)
{
    const struct qn_rgba8_tables *tables = &lookup->batch.sampling->rgba8;
    return (struct level){
        .subtexels = {(qn_vf)level_value(lookup, tables->subtexels[0], number),
                      (qn_vf)level_value(lookup, tables->subtexels[1], number)},
        .first_index = level_value(lookup, tables->first_index, number) + lookup->layer_index,
        .size = level_value(lookup, tables->size, number),
        .tile_mask = level_value(lookup, tables->tile_mask, number),
        .strides = level_value(lookup, tables->strides, number),
        .scattered = level_value(lookup, tables->scattered, number),
    };
}

QN_VECTOR_INLINE qn_vi position_of(qn_vi x_subtexels, qn_vi y_subtexels)
{
    return ((x_subtexels >> QN_SUBTEXEL_BITS) & UINT16_MAX) |
           (qn_shift_left(y_subtexels, 16 - QN_SUBTEXEL_BITS) & ~UINT16_MAX);
}

/* Repeats, then clamps: an axis that does not repeat has a period of 0. */
QN_VECTOR_INLINE qn_vi wrap_position(const struct rgba8_lookup *lookup, const struct level *level,
                                     qn_vi position, bool may_be_negative)
{
    const qn_vu16 period = (qn_vu16)(level->size & lookup->batch.sampling->rgba8.repeats);
    const qn_vi below = (qn_vi)((qn_vu16)position - period);

    if (may_be_negative)
        position = qn_min_uhalves(qn_max_halves((qn_vi)((qn_vu16)position + period), qn_splat(0)),
                                  qn_min_uhalves(position, below));
    else
        position = qn_min_uhalves(position, below);
    return qn_min_uhalves(position, (qn_vi)((qn_vu16)level->size - 1));
}

QN_VECTOR_INLINE qn_vi index_of(const struct level *level, qn_vi position)
{
    return level->first_index + qn_dot_halves(position & ~level->tile_mask, level->strides) +
           qn_dot_halves(qn_spread_halves(position & level->tile_mask), qn_splat(1 | 2 << 16));
}

QN_VECTOR_INLINE const uint32_t *image_of(const struct rgba8_lookup *lookup)
{
    return (const uint32_t *)lookup->batch.sampling->texels->memory.host;
}

QN_VECTOR_INLINE qn_vi read_index(const struct rgba8_lookup *lookup, qn_vi index)
{
    have_decoded(lookup->batch.sampling, &index, 1);
    return qn_gather_words(image_of(lookup), index);
}

QN_VECTOR_INLINE struct texels unpack(qn_vi word)
{
    struct texels texels;
    for (int c = 0; c < 4; c++)
        texels.channel[c] = qn_to_float(qn_shift_right_logical(word, 8 * c) & UINT8_MAX);
    return texels;
}

QN_VECTOR_INLINE void write_channel(const struct rgba8_lookup *lookup, unsigned channel,
                                    qn_vf value, union qn_lanes results[4])
{
    union qn_lanes *result = &results[lookup->batch.sampling->rgba8.component[channel]];
    *(qn_vf *)&result->f[lookup->batch.first_lane] = value;
}

/* `code` is `whole` times too large. */
QN_VECTOR_INLINE qn_vf normalise_code(qn_vf code, int whole)
{
    const float high = 1.0f / 256 / (float)whole, low = 1.0f / 256 / 255 / (float)whole;
    return qn_add_exact_product(code, qn_splat_float(high), code * low);
}

/* In binary, a byte over 255 is the byte repeated for ever. The first bit that FP32 drops is the
 * byte's leading one, so the nearest number is always the one above. */
QN_VECTOR_INLINE qn_vf normalise_byte(qn_vi word, int byte)
{
#if QN_VECTOR_B == 64
    const qn_vi repeated = qn_shuffle_bytes(word, BYTE_ORDER_OF(byte, byte, byte, byte));
    return _mm512_cvt_roundepu32_ps((qn_vraw)repeated, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC) *
           qn_power_of_two(-32);
#else
    return normalise_code(unpack(word).channel[byte], 1);
#endif
}

/* The compiler leaves the work for a channel until it is known to be wanted. */
#define FINISH(lookups, results, v, c, value)                                                      \
    FOR_EACH_CHANNEL(c, (lookups)->batch.sampling->channels_read)                                  \
    FOR_PAIR(v) write_channel(&(lookups)[v], c, value, results)

QN_VECTOR_INLINE qn_vi level_weight(const struct rgba8_lookup *lookup)
{
    return low_field(lookup->lod, QN_LOD_BITS);
}

QN_VECTOR_INLINE qn_vi level_number(const struct rgba8_lookup *lookup, bool coarser)
{
    return (lookup->lod + (coarser ? QN_LOD_STEPS - 1 : 0)) >> QN_LOD_BITS;
}

QN_VECTOR_INLINE bool blends_levels(const struct rgba8_lookup lookups[PAIR])
{
    return !lookups->batch.one_level &&
           qn_nonzero_lanes(level_weight(&lookups[0]) | level_weight(&lookups[1]));
}

/* Nearest filters */

QN_VECTOR_INLINE void read_nearest(const struct rgba8_lookup lookups[PAIR], bool coarser,
                                   qn_vi words[PAIR])
{
    qn_vi indices[PAIR];
    FOR_PAIR(v)
    {
        const struct rgba8_lookup *lookup = &lookups[v];
        const struct level level = find_level(lookup, level_number(lookup, coarser));
        const qn_vi position = position_of(qn_truncate(lookup->place[0] * level.subtexels[0]),
                                           qn_truncate(lookup->place[1] * level.subtexels[1]));
        indices[v] = index_of(&level, wrap_position(lookup, &level, position, false));
    }
    FOR_PAIR(v)
    {
        words[v] = read_index(lookups, indices[v]);
    }
}

QN_VECTOR_INLINE void sample_nearest(const struct rgba8_lookup lookups[PAIR],
                                     union qn_lanes results[4])
{
    qn_vi finer[PAIR], coarser[PAIR];

    if (blends_levels(lookups)) {
        read_nearest(lookups, false, finer);
        read_nearest(lookups, true, coarser);
        struct texels sums[PAIR];
        FOR_PAIR(v)
        {
            sums[v] = weigh(finer[v], coarser[v], level_weight(&lookups[v]), QN_LOD_STEPS);
        }
        FINISH(lookups, results, v, c, normalise_code(sums[v].channel[c], QN_LOD_STEPS));
        return;
    }
    read_nearest(lookups, false, finer);
    FINISH(lookups, results, v, c, normalise_byte(finer[v], c));
}

/* Linear filters */

/* The top left and bottom right taps, and the weights of the latter. */
struct tap_square {
    qn_vi first, second, weight[2];
};

QN_VECTOR_INLINE struct tap_square find_square(const struct rgba8_lookup *lookup,
                                               const struct level *level)
{
    qn_vi fixed[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        const qn_vf subtexels = lookup->place[axis] * level->subtexels[axis];
        fixed[axis] = qn_round(subtexels) - QN_SUBTEXELS / 2;
        if (lookup->batch.two_filters)
            fixed[axis] =
                qn_select(lookup->nearest, qn_truncate(subtexels) & -QN_SUBTEXELS, fixed[axis]);
    }
    const qn_vi first = position_of(fixed[0], fixed[1]);
    return (struct tap_square){
        wrap_position(lookup, level, first, true),
        wrap_position(lookup, level,
                      position_of(fixed[0] + (QN_SUBTEXELS - 1), fixed[1] + (QN_SUBTEXELS - 1)),
                      false),
        {low_field(fixed[0], QN_SUBTEXEL_BITS), low_field(fixed[1], QN_SUBTEXEL_BITS)},
    };
}

QN_VECTOR_INLINE void gather_square(const struct rgba8_lookup *lookup, const struct level *level,
                                    const struct tap_square *square, qn_vi taps[4])
{
    qn_vi indices[4];
    FOR_EACH(4, i)
    {
        const qn_vi from_second = qn_splat((i & 1 ? UINT16_MAX : 0) | (i & 2 ? ~UINT16_MAX : 0));
        indices[i] = index_of(level, qn_select(from_second, square->second, square->first));
    }
    have_decoded(lookup->batch.sampling, indices, 4);
    FOR_EACH(4, i) taps[i] = qn_gather_words(image_of(lookup), indices[i]);
}

QN_VECTOR_INLINE void read_squares(const struct rgba8_lookup lookups[PAIR],
                                   const struct level levels[PAIR],
                                   const struct tap_square squares[PAIR], qn_vi taps[PAIR][4])
{
#if READS_LINES
    struct quad_window windows[PAIR];
    qn_vi lines[PAIR];
    FOR_PAIR(v)
    {
        windows[v] = find_quad_window(squares[v].first, squares[v].second);
        windows[v].missed |= levels[v].scattered |
                             (levels[v].first_index ^ QN_FROM_QUAD_LANE(levels[v].first_index, 0));
        lines[v] = index_of(&levels[v], windows[v].line_corner);
    }
    if (!qn_nonzero_lanes(windows[0].missed | windows[1].missed)) {
        have_decoded(lookups->batch.sampling, lines, PAIR);
        FOR_PAIR(v)
        {
            read_quad_windows(image_of(lookups), lines[v], windows[v].places, taps[v]);
        }
        return;
    }
#endif
    FOR_PAIR(v)
    {
        gather_square(&lookups[v], &levels[v], &squares[v], taps[v]);
    }
}

/* Gives false if every lane is at a texel's centre, and then reads only the first tap. */
QN_VECTOR_INLINE bool read_level(const struct rgba8_lookup lookups[PAIR], bool coarser,
                                 struct tap_square squares[PAIR], qn_vi taps[PAIR][4])
{
    struct level levels[PAIR];
    qn_vi weights = {0};

    FOR_PAIR(v)
    {
        levels[v] = find_level(&lookups[v], level_number(&lookups[v], coarser));
        squares[v] = find_square(&lookups[v], &levels[v]);
        weights |= squares[v].weight[0] | squares[v].weight[1];
    }
    if (qn_nonzero_lanes(weights)) {
        read_squares(lookups, levels, squares, taps);
        return true;
    }
    FOR_PAIR(v)
    {
        taps[v][0] = read_index(&lookups[v], index_of(&levels[v], squares[v].first));
    }
    return false;
}

QN_VECTOR_INLINE void filter_level(const struct rgba8_lookup lookups[PAIR], bool coarser,
                                   struct texels out[PAIR])
{
    struct tap_square squares[PAIR];
    qn_vi taps[PAIR][4];
    const bool weighs = read_level(lookups, coarser, squares, taps);
    FOR_PAIR(v)
    {
        out[v] = weighs ? weigh_square(squares[v].weight, taps[v]) : unpack(taps[v][0]);
    }
}

QN_VECTOR_INLINE void sample_trilinear(const struct rgba8_lookup lookups[PAIR],
                                       union qn_lanes results[4])
{
    struct texels finer[PAIR], coarser[PAIR];
    qn_vf shares[PAIR];

    filter_level(lookups, false, finer);
    filter_level(lookups, true, coarser);
    FOR_PAIR(v)
    {
        shares[v] = qn_to_float(level_weight(&lookups[v])) * (1.0f / QN_LOD_STEPS);
    }
    FINISH(lookups, results, v, c,
           normalise_code(finer[v].channel[c] * (1 - shares[v]) + coarser[v].channel[c] * shares[v],
                          1));
}

QN_VECTOR_INLINE void sample_bilinear(const struct rgba8_lookup lookups[PAIR],
                                      union qn_lanes results[4])
{
    struct tap_square squares[PAIR];
    struct texels sums[PAIR];
    qn_vi taps[PAIR][4];

    if (!read_level(lookups, false, squares, taps)) {
        FINISH(lookups, results, v, c, normalise_byte(taps[v][0], c));
        return;
    }
    FOR_PAIR(v)
    {
        sums[v] = weigh_square(squares[v].weight, taps[v]);
    }
    FINISH(lookups, results, v, c, normalise_code(sums[v].channel[c], 1));
}

/* Beyond 0 and 1, a clamped coordinate finds only the edge, whatever the weights. */
QN_VECTOR_INLINE void start_lookup(struct rgba8_lookup *lookup)
{
    struct batch *batch = &lookup->batch;
    const struct qn_hw_sampler *sampler = &batch->sampling->sampler;

    if (!batch->one_level) {
        const qn_vi lod = clamp_to_sampler(batch->sampling, find_footprint(batch).lod);
        lookup->nearest = ~linear_lanes(sampler, lod);
        lookup->lod = choose_levels(batch->sampling, lod);
    }
    for (unsigned axis = 0; axis < 2; axis++) {
        qn_vf place = (qn_vf)parameter(batch, axis);
        if (sampler->wrap[axis] == QN_HW_WRAP_REPEAT)
            place -= qn_floor(place);
        lookup->place[axis] = qn_clamp_all(place, 0, 1);
    }
    lookup->layer_index = layer_index(batch);
}

QN_VECTOR_INLINE uint32_t run(struct batch batch, bool linear, union qn_lanes results[4],
                              uint32_t active)
{
    for (unsigned lane = 0; lane < QN_LANES; lane += PAIR * QN_VECTOR_LANES) {
        struct rgba8_lookup lookups[PAIR];
        if (!(active >> lane & qn_low_bits(PAIR * QN_VECTOR_LANES)))
            continue;
        FOR_PAIR(v)
        {
            batch.first_lane = lane + v * QN_VECTOR_LANES;
            lookups[v] = (struct rgba8_lookup){.batch = batch};
            start_lookup(&lookups[v]);
        }
        if (!linear)
            sample_nearest(lookups, results);
        else if (blends_levels(lookups))
            sample_trilinear(lookups, results);
        else
            sample_bilinear(lookups, results);
    }
    QN_FOR_EACH_LANE(c, batch.sampling->rgba8.constant_components)
    {
        const float value = batch.sampling->swizzle[c] == QN_HW_SWIZZLE_ONE;
        for (unsigned lane = 0; lane < QN_LANES; lane += QN_VECTOR_LANES)
            *(qn_vf *)&results[c].f[lane] = qn_splat_float(value);
    }
    return 0;
}

KERNEL(nearest_level, false, .rgba8 = true, .one_level = true)
KERNEL(nearest_levels, false, .rgba8 = true)
KERNEL(linear_level, true, .rgba8 = true, .one_level = true)
KERNEL(linear_levels, true, .rgba8 = true)
KERNEL(mixed_levels, true, .rgba8 = true, .two_filters = true)

qn_texture_kernel *QN_VECTORISED(qn_choose_rgba8_kernel)(struct qn_sampling *sampling)
{
    if (sampling->sampler.minify != sampling->sampler.magnify)
        return mixed_levels;
    if (sampling->sampler.minify == QN_HW_FILTER_LINEAR)
        return sampling->one_level ? linear_level : linear_levels;
    return sampling->one_level ? nearest_level : nearest_levels;
}
