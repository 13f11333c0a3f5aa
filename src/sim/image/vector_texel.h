/* What all vector kernels share about texels. */
#pragma once

#include "sim/image/vector_address.h"

#define MAX_TAPS 4

/* As union qn_texel. Only the channels that the binding reads are set. */
struct texels {
    qn_vf channel[4];
};

#define FOR_EACH_CHANNEL(c, set)                                                                   \
    for (unsigned c = 0; (c) < 4; (c)++)                                                           \
        if ((set) >> (c) & 1)

static __attribute__((noinline, unused)) void refresh_chunks(const struct qn_sampling *sampling,
                                                             const qn_vi *indices, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        struct qn_indices chunks;
        uint64_t staleness = 0;
        qn_spill_indices(&chunks, indices[i] >> QN_CHUNK_BITS);
#pragma GCC unroll 16
        for (unsigned lane = 0; lane < QN_VECTOR_LANES; lane++)
            staleness |= qn_chunk_staleness(sampling->decoded, chunks.of[lane]);
        for (unsigned lane = 0; staleness && lane < QN_VECTOR_LANES; lane++)
            qn_refresh_chunk(sampling->decoded, &sampling->view, chunks.of[lane]);
    }
}

/* Call it before reading texels. Usually they all lie in one chunk. */
QN_VECTOR_INLINE void have_decoded(const struct qn_sampling *sampling, const qn_vi *indices,
                                   unsigned count)
{
    if (!sampling->decoded)
        return;
    const int32_t first = indices[0][0];
    qn_vi differences = {0}, copies[MAX_TAPS];
    FOR_EACH(count, i) differences |= indices[i] ^ first;
    if (QN_LIKELY(!qn_nonzero_lanes(differences >> QN_CHUNK_BITS) &&
                  !qn_chunk_staleness(sampling->decoded, first >> QN_CHUNK_BITS)))
        return;
    FOR_EACH(count, i) copies[i] = indices[i];
    refresh_chunks(sampling, copies, count);
}

/* As qn_normalise. */
QN_VECTOR_INLINE qn_vf normalise(const struct qn_texel_format *format, unsigned channel,
                                 qn_vf value)
{
    return qn_add_exact_product(value, qn_splat_float(format->unit_high[channel]),
                                value * format->unit_low[channel]);
}

/* Blends of 8-bit codes are exact, so they can be made in integers and in any order. */

/* `whole` times the blend of two texels, with a `weight` of the second. */
QN_VECTOR_INLINE struct texels weigh(qn_vi first, qn_vi second, qn_vi weight, int whole)
{
    const qn_vi weights = (whole - weight) | weight << 16;
    const qn_vu16 pairs[2] = {
        (qn_vu16)((first & UINT16_MAX) | qn_shift_left(second, 16)),
        (qn_vu16)(qn_shift_right_logical(first, 16) | (second & ~UINT16_MAX))};
    struct texels sum;
    for (unsigned c = 0; c < 4; c++)
        sum.channel[c] = qn_to_float(
            qn_dot_halves((qn_vi)(c % 2 ? pairs[c / 2] >> 8 : pairs[c / 2] & UINT8_MAX), weights));
    return sum;
}

QN_VECTOR_INLINE struct texels weigh_square(const qn_vi weights[2], const qn_vi taps[4])
{
    const float unit = 1.0f / (QN_SUBTEXELS * QN_SUBTEXELS);
    const qn_vf bottom_share = qn_to_float(weights[1]) * unit;
    const qn_vf top_share = QN_SUBTEXELS * unit - bottom_share;
    const struct texels bottom = weigh(taps[2], taps[3], weights[0], QN_SUBTEXELS);
    struct texels sum = weigh(taps[0], taps[1], weights[0], QN_SUBTEXELS);

    for (unsigned c = 0; c < 4; c++)
        sum.channel[c] =
            qn_add_exact_product(sum.channel[c], top_share, bottom.channel[c] * bottom_share);
    return sum;
}
