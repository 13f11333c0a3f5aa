/* The vector kernels' second half: from the indices of texels to their filtered channels. */
#pragma once

#include "sim/image/vector_texel.h"

/* The texels of a bilinear filter: top left, top right, bottom left, bottom right. One of two taps
 * uses the first two and the first weight. Filters take a pair of squares, and give a pair. */
struct square {
    qn_vi index[MAX_TAPS];
    qn_vi weight[2];
    qn_vf reference; /* of a comparison */
    /* Masks of the taps that have no texel: those in the border, or beyond a cube's corner. */
    qn_vi absent[MAX_TAPS];
    bool any_absent;
};

/* Sets the sampling's filters, which are only for squares with no absent tap. */
void QN_VECTORISED(qn_choose_square_filters)(struct qn_sampling *sampling);

/* These take any squares. The last gives the taps of one channel, unfiltered, as four channels. */
extern qn_square_filter *const QN_VECTORISED(qn_any_square_filters)[QN_FILTER_SIZES];
qn_square_filter QN_VECTORISED(qn_gather_squares);

/* The channels that are filtered: a comparison has only its outcome. */
QN_VECTOR_INLINE unsigned filtered_channels(const struct qn_sampling *sampling)
{
    return sampling->mode.compare ? 1 : sampling->channels_read;
}

/* A weight of the second of two values. */
struct share {
    qn_vf first, second;
    qn_vi weight;
};

QN_VECTOR_INLINE struct share share_of(qn_vi weight)
{
    /* NOLINTNEXTLINE(misc-redundant-expression) */
    static_assert(QN_SUBTEXELS == QN_LOD_STEPS, "all weights have the same unit");
    const qn_vf second = qn_to_float(weight) * (1.0f / QN_SUBTEXELS);
    return (struct share){1 - second, second, weight};
}

/* A weight of 0 hides an infinite neighbour. */
QN_VECTOR_INLINE qn_vf blend(qn_vf first, qn_vf second, struct share share)
{
    return qn_add_unless_zero(share.weight, first * share.first, second * share.second, first);
}
