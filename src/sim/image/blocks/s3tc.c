/* BC1 to BC5: two endpoints and an index for each texel. */
#include <math.h>

#include "sim/image/blocks/blocks.h"

static uint64_t read_half(const uint8_t *block, size_t half)
{
    uint64_t bits;
    memcpy(&bits, block + half * sizeof(bits), sizeof(bits));
    return bits;
}

/* Only BC1 has the form with three colours and a transparent black. */
static void decode_colour(uint64_t block, unsigned texel, bool has_transparent, uint32_t rgba[4])
{
    static const uint8_t first_bit[3] = {11, 5, 0}, bits[3] = {5, 6, 5};
    static const uint8_t sixths[2][4] = {{0, 6, 2, 4}, {0, 6, 3, 0}};
    const unsigned index = qn_bit_field(block, 32 + 2 * texel, 2);
    const bool three = has_transparent && qn_bit_field(block, 0, 16) <= qn_bit_field(block, 16, 16);
    const bool transparent = three && index == 3;

    for (unsigned c = 0; c < 3; c++) {
        const uint32_t a = qn_replicate(qn_bit_field(block, first_bit[c], bits[c]), bits[c], 8);
        const uint32_t b =
            qn_replicate(qn_bit_field(block, 16 + first_bit[c], bits[c]), bits[c], 8);
        const unsigned share = sixths[three][index];
        rgba[c] = transparent ? 0 : (a * (6 - share) + b * share + 3) / 6;
    }
    rgba[3] = transparent ? 0 : 255;
}

/* One channel, from -1 or 0 to 1. */
static double decode_ramp(uint64_t block, unsigned texel, bool is_signed)
{
    const int a = is_signed ? qn_sign_extend(block, 8) : (int)qn_bit_field(block, 0, 8);
    const int b = is_signed ? qn_sign_extend(block >> 8, 8) : (int)qn_bit_field(block, 8, 8);
    const int index = (int)qn_bit_field(block, 16 + 3 * texel, 3), steps = a > b ? 7 : 5;
    const int share = index == 0 ? 0 : index == 1 ? steps : index - 1;

    if (index > steps)
        return index == 7 ? 1 : -is_signed;
    return (double)(QN_MAX(a, -127) * (steps - share) + QN_MAX(b, -127) * share) /
           (steps * (is_signed ? 127 : 255));
}

void qn_decode_s3tc(const struct qn_texel_format *format, const uint8_t *block, unsigned x_px,
                    unsigned y_px, uint32_t codes[4])
{
    const unsigned texel = y_px * 4 + x_px;
    const bool bc1 = format->channels == QN_HW_CHANNELS_BC1;

    decode_colour(read_half(block, !bc1), texel, bc1, codes);
    if (format->channels == QN_HW_CHANNELS_BC2)
        codes[3] = qn_replicate(qn_bit_field(read_half(block, 0), 4 * texel, 4), 4, 8);
    else if (format->channels == QN_HW_CHANNELS_BC3)
        codes[3] = (uint32_t)lround(decode_ramp(read_half(block, 0), texel, false) * 255);
}

void qn_decode_rgtc(const struct qn_texel_format *format, const uint8_t *block, unsigned x_px,
                    unsigned y_px, uint32_t codes[4])
{
    for (unsigned c = 0; c < format->info->count; c++) {
        const double value =
            decode_ramp(read_half(block, c), y_px * 4 + x_px, format->number == QN_HW_NUMBER_SNORM);
        codes[c] = (uint32_t)lround(value * format->scale[c]) & qn_low_bits(format->bits[c]);
    }
}
