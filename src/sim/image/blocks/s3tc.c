/* BC1 to BC5: two endpoints and an index for each texel. */
#include "sim/image/blocks/blocks.h"

static uint64_t read_half(const uint8_t *block, size_t half)
{
    uint64_t bits;
    memcpy(&bits, block + half * sizeof(bits), sizeof(bits));
    return bits;
}

/* Only BC1 has the form with three colours and a transparent black. */
static void make_palette(uint64_t block, bool has_transparent, uint32_t palette[4][4])
{
    static const uint8_t first_bit[3] = {11, 5, 0}, bits[3] = {5, 6, 5};
    const bool three = has_transparent && qn_bit_field(block, 0, 16) <= qn_bit_field(block, 16, 16);

    for (unsigned c = 0; c < 3; c++) {
        const uint32_t a = qn_replicate(qn_bit_field(block, first_bit[c], bits[c]), bits[c], 8);
        const uint32_t b =
            qn_replicate(qn_bit_field(block, 16 + first_bit[c], bits[c]), bits[c], 8);
        palette[0][c] = a;
        palette[1][c] = b;
        palette[2][c] = three ? (a + b + 1) / 2 : (2 * a + b + 1) / 3;
        palette[3][c] = three ? 0 : (a + 2 * b + 1) / 3;
    }
    palette[0][3] = palette[1][3] = palette[2][3] = UINT8_MAX;
    palette[3][3] = three ? 0 : UINT8_MAX;
}

/* The eight values of one channel, of which `one` is the highest, rounded to nearest. */
static void make_ramp(uint64_t block, bool is_signed, int one, int ramp[8])
{
    const int a = is_signed ? qn_sign_extend(block, 8) : (int)qn_bit_field(block, 0, 8);
    const int b = is_signed ? qn_sign_extend(block >> 8, 8) : (int)qn_bit_field(block, 8, 8);
    const int steps = a > b ? 7 : 5, whole = steps * (is_signed ? 127 : 255);

    ramp[6] = -is_signed * one;
    ramp[7] = one;
    for (int index = 0; index <= steps; index++) {
        const int share = index == 0 ? 0 : index == 1 ? steps : index - 1;
        const int sum = one * (QN_MAX(a, -127) * (steps - share) + QN_MAX(b, -127) * share);
        ramp[index] = (sum + (sum < 0 ? -whole : whole) / 2) / whole;
    }
}

static void decode_ramp(const struct qn_texel_format *format, uint64_t block, unsigned channel,
                        unsigned first, unsigned count, uint32_t codes[][4])
{
    const uint32_t all = qn_low_bits(format->bits[channel]);
    const bool is_signed = format->number == QN_HW_NUMBER_SNORM;
    int ramp[8];

    make_ramp(block, is_signed, (int)(all >> is_signed), ramp);
    for (unsigned i = 0; i < count; i++)
        codes[i][channel] = (uint32_t)ramp[qn_bit_field(block, 16 + 3 * (first + i), 3)] & all;
}

void qn_decode_s3tc(const struct qn_texel_format *format, const uint8_t *block, unsigned first,
                    unsigned count, uint32_t codes[][4])
{
    const bool bc1 = format->channels == QN_HW_CHANNELS_BC1;
    const uint64_t colours = read_half(block, !bc1), alphas = read_half(block, 0);
    uint32_t palette[4][4];

    make_palette(colours, bc1, palette);
    for (unsigned i = 0; i < count; i++)
        memcpy(codes[i], palette[qn_bit_field(colours, 32 + 2 * (first + i), 2)], sizeof(codes[i]));
    for (unsigned i = 0; i < count && format->channels == QN_HW_CHANNELS_BC2; i++)
        codes[i][3] = qn_replicate(qn_bit_field(alphas, 4 * (first + i), 4), 4, 8);
    if (format->channels == QN_HW_CHANNELS_BC3)
        decode_ramp(format, alphas, 3, first, count, codes);
}

void qn_decode_rgtc(const struct qn_texel_format *format, const uint8_t *block, unsigned first,
                    unsigned count, uint32_t codes[][4])
{
    for (unsigned c = 0; c < format->info->count; c++)
        decode_ramp(format, read_half(block, c), c, first, count, codes);
}
