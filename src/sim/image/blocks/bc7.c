/* BC7. */
#include "sim/image/blocks/bptc.h"

/* The widths of a mode's fields, in the order of the block. */
struct mode {
    uint8_t subsets, partition, rotation, selection, colour, alpha;
    uint8_t endpoint_parity, subset_parity, index, second_index;
};

static const struct mode modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0},
};

static void read_endpoints(qn_block_bits *bits, const struct mode *mode, uint32_t endpoints[6][4])
{
    const unsigned count = 2 * mode->subsets;
    const unsigned parity_bits = mode->endpoint_parity | mode->subset_parity;
    const unsigned widths[4] = {mode->colour, mode->colour, mode->colour, mode->alpha};
    uint32_t parity = 0;

    for (unsigned c = 0; c < 4; c++) {
        for (unsigned i = 0; i < count; i++)
            endpoints[i][c] = qn_take_bits(bits, widths[c]);
    }
    for (unsigned i = 0; i < count; i++) {
        if (mode->endpoint_parity || i % 2 == 0)
            parity = qn_take_bits(bits, parity_bits);
        for (unsigned c = 0; c < 4; c++) {
            const uint32_t code = endpoints[i][c] << parity_bits | parity;
            endpoints[i][c] = widths[c] ? qn_replicate(code, widths[c] + parity_bits, 8) : 255;
        }
    }
}

void qn_decode_bc7(const struct qn_texel_format *format, const uint8_t *block, unsigned first,
                   unsigned count, uint32_t codes[][4])
{
    (void)format;
    if (!block[0]) {
        memset(codes, 0, count * sizeof(codes[0]));
        return;
    }

    const unsigned number = __builtin_ctz(block[0]);
    const struct mode *mode = &modes[number];
    qn_block_bits bits = qn_read_block(block) >> (number + 1);
    const char *partition = qn_bptc_partition(mode->subsets, qn_take_bits(&bits, mode->partition));
    const unsigned rotation = qn_take_bits(&bits, mode->rotation);
    const unsigned selection = qn_take_bits(&bits, mode->selection);
    uint32_t endpoints[6][4] = {0};
    int weights[2][QN_BPTC_TEXELS];

    read_endpoints(&bits, mode, endpoints);
    qn_bptc_read_weights(&bits, partition, mode->index, weights[0]);
    if (mode->second_index)
        qn_bptc_read_weights(&bits, partition, mode->second_index, weights[1]);

    /* A rotation exchanges alpha with one of the colours. */
    const unsigned alpha_place = (rotation + 3) % 4;
    for (unsigned c = 0; c < 4; c++) {
        const unsigned place = c == 3 ? alpha_place : c == alpha_place ? 3 : c;
        const int *own = &weights[mode->second_index && (c == 3) != selection][first];
        for (unsigned i = 0; i < count; i++) {
            const size_t end = (size_t)2 * qn_bptc_subset(partition, first + i);
            codes[i][place] =
                qn_mix_64ths((int)endpoints[end][c], (int)endpoints[end + 1][c], own[i]);
        }
    }
}
