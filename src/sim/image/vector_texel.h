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
