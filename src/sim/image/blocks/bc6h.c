/* BC6H, which decodes to halves. */
#include <stdlib.h>

#include "sim/image/blocks/bptc.h"

/* The endpoint bits of each mode, in the order of the block. A field is four characters: its
 * channel, its endpoint, and its first and last bit in hexadecimal. */
#define BASE "r009 g009 b009 "
#define ENDING "b311 b203 r204 b322 r304 b333"
static const char *const layouts[32] = {
    [0] = "g244 b244 b344 " BASE "r104 g344 g203 g104 b300 g303 b104 " ENDING,
    [1] = "g255 g345 r006 b301 b244 g006 b255 b322 g244 b006 b333 b354 r105 g203 g105 g303 b105 "
          "b203 r205 r305",
    [2] = BASE "r104 r0aa g203 g103 g0aa b300 g303 b103 b0aa " ENDING,
    [6] =
        BASE "r103 r0aa g344 g203 g104 g0aa g303 b103 b0aa b311 b203 r203 b300 b322 r303 g244 b333",
    [10] = BASE "r103 r0aa b244 g203 g103 g0aa b300 g303 b104 b0aa b203 r203 b312 r303 b343",
    [14] = "r008 b244 g008 g244 b008 b344 r104 g344 g203 g104 b300 g303 b104 " ENDING,
    [18] = "r007 g344 b244 g007 b322 g244 b007 b334 r105 g203 g104 b300 g303 b104 b311 b203 r205 "
           "r305",
    [22] = "r007 b300 b244 g007 g254 b007 g355 b344 r104 g344 g203 g105 g303 b104 " ENDING,
    [26] = "r007 b311 b244 g007 b255 g244 b007 b354 r104 g344 g203 g104 b300 g303 b105 b203 r204 "
           "b322 r304 b333",
    [30] = "r005 g344 b301 b244 g005 g255 b255 b322 g244 b005 g355 b333 b354 r105 g203 g105 g303 "
           "b105 b203 r205 r305",
    [3] = BASE "r109 g109 b109",
    [7] = BASE "r108 r0aa g108 g0aa b108 b0aa",
    [11] = BASE "r107 r0ba g107 g0ba b107 b0ba",
    [15] = BASE "r103 r0fa g103 g0fa b103 b0fa",
};

struct endpoints {
    uint32_t code[4][3];
    unsigned bits[4][3];
};

static unsigned hex_digit(char digit)
{
    return (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
}

static struct endpoints read_endpoints(qn_block_bits *bits, const char *layout)
{
    struct endpoints endpoints = {0};
    for (const char *field = layout; *field; field += field[4] ? 5 : 4) {
        const unsigned c = field[0] == 'r' ? 0 : field[0] == 'g' ? 1 : 2;
        const unsigned i = hex_digit(field[1]), last = hex_digit(field[3]);
        for (unsigned bit = hex_digit(field[2]);; bit += bit < last ? 1 : -1) {
            endpoints.code[i][c] |= qn_take_bits(bits, 1) << bit;
            endpoints.bits[i][c]++;
            if (bit == last)
                break;
        }
    }
    return endpoints;
}

/* Spreads a magnitude over `range_bits`. */
static int widen(uint32_t magnitude, unsigned bits, unsigned range_bits)
{
    if (bits >= 15 || magnitude == 0)
        return (int)magnitude;
    if (magnitude >= qn_low_bits(bits))
        return (int)qn_low_bits(range_bits);
    return (int)((2 * magnitude + 1) << (range_bits - 1) >> bits);
}

/* An endpoint that is narrower than the first is a difference from it. */
static int endpoint_value(const struct endpoints *endpoints, unsigned i, unsigned c, bool is_signed)
{
    const unsigned bits = endpoints->bits[0][c];
    uint32_t code = endpoints->code[i][c];

    if (endpoints->bits[i][c] < bits)
        code = endpoints->code[0][c] + (uint32_t)qn_sign_extend(code, endpoints->bits[i][c]);
    if (!is_signed)
        return widen(code & qn_low_bits(bits), bits, 16);

    const int value = qn_sign_extend(code, bits), magnitude = widen(abs(value), bits - 1, 15);
    return value < 0 ? -magnitude : magnitude;
}

void qn_decode_bc6h(const struct qn_texel_format *format, const uint8_t *block, unsigned first,
                    unsigned count, uint32_t codes[][4])
{
    const bool is_signed = format->channels == QN_HW_CHANNELS_BC6H_SIGNED;
    qn_block_bits bits = qn_read_block(block);
    const char *layout = layouts[qn_take_bits(&bits, block[0] & 2 ? 5 : 2)];

    memset(codes, 0, count * sizeof(codes[0]));
    if (!layout)
        return;

    const struct endpoints endpoints = read_endpoints(&bits, layout);
    const bool split = endpoints.bits[2][0];
    const char *partition = qn_bptc_partition(1 + split, qn_take_bits(&bits, split ? 5 : 0));
    int weights[QN_BPTC_TEXELS];

    qn_bptc_read_weights(&bits, partition, split ? 3 : 4, weights);
    for (unsigned c = 0; c < 3; c++) {
        int ends[4] = {0};
        for (unsigned i = 0; i < (split ? 4u : 2u); i++)
            ends[i] = endpoint_value(&endpoints, i, c, is_signed);
        for (unsigned i = 0; i < count; i++) {
            const size_t end = (size_t)2 * qn_bptc_subset(partition, first + i);
            const int value = qn_mix_64ths(ends[end], ends[end + 1], weights[first + i]);
            codes[i][c] =
                (uint32_t)abs(value) * 31 >> (is_signed ? 5 : 6) | (value < 0 ? QN_HALF_SIGN : 0);
        }
    }
}
