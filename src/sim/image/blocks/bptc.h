/* What BC6H and BC7 have in common: partitions, indices and interpolation. */
#pragma once

#include "sim/image/blocks/blocks.h"

#define QN_BPTC_TEXELS 16
#define QN_BPTC_PARTITIONS 64

/* For two subsets, then for three: a letter for each texel's subset, a capital at its anchor. */
extern const char qn_bptc_partitions[2][QN_BPTC_PARTITIONS][QN_BPTC_TEXELS + 1];

static inline const char *qn_bptc_partition(unsigned subsets, unsigned number)
{
    return subsets == 1 ? "Aaaaaaaaaaaaaaaa" : qn_bptc_partitions[subsets - 2][number];
}

static inline unsigned qn_bptc_subset(const char *partition, unsigned texel)
{
    return (unsigned)(partition[texel] - (partition[texel] < 'a' ? 'A' : 'a'));
}

/* Reads all 16 indices, as weights out of 64. An anchor's is a bit short. */
static inline void qn_bptc_read_weights(qn_block_bits *bits, const char *partition,
                                        unsigned index_bits, int weights[QN_BPTC_TEXELS])
{
    const uint32_t last = qn_low_bits(index_bits), fraction_bits = 16;
    const uint32_t step = (64u << fraction_bits) / last;
    uint64_t indices = (uint64_t)*bits;
    unsigned taken = 0;

    for (unsigned i = 0; i < QN_BPTC_TEXELS; i++) {
        const unsigned width = index_bits - (partition[i] < 'a');
        const uint32_t index = qn_bit_field(indices, taken, width);
        weights[i] = (int)((index * step + (1u << fraction_bits) / 2) >> fraction_bits);
        taken += width;
    }
    *bits >>= taken;
}
