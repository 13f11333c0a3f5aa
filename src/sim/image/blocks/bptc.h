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

/* Reads all 16 indices, and gives one texel's as a weight out of 64. An anchor's is a bit short. */
static inline int qn_bptc_read_weight(qn_block_bits *bits, const char *partition, unsigned texel,
                                      unsigned index_bits)
{
    const uint32_t last = qn_low_bits(index_bits);
    uint32_t index = 0;
    for (unsigned i = 0; i < QN_BPTC_TEXELS; i++) {
        const uint32_t read = qn_take_bits(bits, index_bits - (partition[i] < 'a'));
        index = i == texel ? read : index;
    }
    return (int)((index * 64 + last / 2) / last);
}
