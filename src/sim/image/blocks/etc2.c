/* ETC2 and EAC. A block is a big-endian 64-bit word, and numbers its texels down the columns. */
#include "sim/image/blocks/blocks.h"

#define HALF_BLOCK_B 8
#define BLOCK_PX 4
#define TRANSPARENT_INDEX 2

/* The small and the large change of each intensity table. */
static const int32_t intensity_changes[16] = {2,  8,  5,  17, 9,  29,  13, 42,
                                              18, 60, 24, 80, 33, 106, 47, 183};

static const int32_t paint_distances[8] = {3, 6, 11, 16, 23, 32, 41, 64};

/* The first half of each table goes down by these; the second goes up by one less. */
static const uint8_t eac_steps[16][4] = {
    {3, 6, 9, 15}, {3, 7, 10, 13}, {2, 5, 8, 13}, {2, 4, 6, 13}, {3, 6, 8, 12}, {3, 7, 9, 11},
    {4, 7, 8, 11}, {3, 5, 8, 11},  {2, 6, 8, 10}, {2, 5, 8, 10}, {2, 4, 8, 10}, {2, 5, 7, 10},
    {3, 4, 7, 10}, {1, 2, 3, 10},  {4, 6, 8, 9},  {3, 5, 7, 9},
};

static uint64_t read_block(const uint8_t *bytes)
{
    uint64_t block;
    memcpy(&block, bytes, sizeof(block));
    return __builtin_bswap64(block);
}

struct colour_texel {
    uint64_t block;
    unsigned x, y, index;
    bool opaque;
};

static uint32_t field(const struct colour_texel *texel, unsigned first, unsigned count)
{
    return qn_bit_field(texel->block, first, count);
}

/* `base` has `bits` in each channel. */
static void paint(const uint32_t base[3], unsigned bits, int change, uint32_t rgb[3])
{
    for (unsigned c = 0; c < 3; c++)
        rgb[c] = (uint32_t)QN_CLAMP((int)qn_replicate(base[c], bits, 8) + change, 0, 255);
}

static bool in_second_half(const struct colour_texel *texel)
{
    return (field(texel, 32, 1) ? texel->y : texel->x) >= 2;
}

static int intensity_change(const struct colour_texel *texel)
{
    const unsigned large = texel->index & 1;
    const int change =
        intensity_changes[2 * field(texel, in_second_half(texel) ? 34 : 37, 3) + large];
    if (!texel->opaque && !large)
        return 0;
    return texel->index & 2 ? -change : change;
}

static void decode_t(const struct colour_texel *t, uint32_t rgb[3])
{
    const uint32_t bases[2][3] = {
        {field(t, 59, 2) << 2 | field(t, 56, 2), field(t, 52, 4), field(t, 48, 4)},
        {field(t, 44, 4), field(t, 40, 4), field(t, 36, 4)},
    };
    const int distance = paint_distances[field(t, 34, 2) << 1 | field(t, 32, 1)];
    const int changes[4] = {0, distance, 0, -distance};
    paint(bases[t->index != 0], 4, changes[t->index], rgb);
}

static uint32_t joined(const uint32_t base[3])
{
    return base[0] << 8 | base[1] << 4 | base[2];
}

static void decode_h(const struct colour_texel *t, uint32_t rgb[3])
{
    const uint32_t bases[2][3] = {
        {field(t, 59, 4), field(t, 56, 3) << 1 | field(t, 52, 1),
         field(t, 51, 1) << 3 | field(t, 47, 3)},
        {field(t, 43, 4), field(t, 39, 4), field(t, 35, 4)},
    };
    const int distance = paint_distances[field(t, 34, 1) << 2 | field(t, 32, 1) << 1 |
                                         (joined(bases[0]) >= joined(bases[1]))];
    paint(bases[t->index >> 1], 4, t->index & 1 ? -distance : distance, rgb);
}

static void decode_planar(const struct colour_texel *t, uint32_t rgb[3])
{
    const uint32_t corners[3][3] = {
        {field(t, 57, 6), field(t, 34, 5) << 1 | field(t, 32, 1), field(t, 13, 6)},
        {field(t, 56, 1) << 6 | field(t, 49, 6), field(t, 25, 7), field(t, 6, 7)},
        {field(t, 48, 1) << 5 | field(t, 43, 2) << 3 | field(t, 39, 3), field(t, 19, 6),
         field(t, 0, 6)},
    };
    for (unsigned c = 0; c < 3; c++) {
        const unsigned bits = c == 1 ? 7 : 6;
        const int origin = (int)qn_replicate(corners[c][0], bits, 8);
        const int across = (int)qn_replicate(corners[c][1], bits, 8) - origin;
        const int down = (int)qn_replicate(corners[c][2], bits, 8) - origin;
        const int value = ((int)t->x * across + (int)t->y * down + 4 * origin + 2) >> 2;
        rgb[c] = (uint32_t)QN_CLAMP(value, 0, 255);
    }
}

static void decode_individual(const struct colour_texel *texel, uint32_t rgb[3])
{
    uint32_t base[3];
    for (unsigned c = 0; c < 3; c++)
        base[c] = field(texel, (in_second_half(texel) ? 56 : 60) - 8 * c, 4);
    paint(base, 4, intensity_change(texel), rgb);
}

/* The channel in which the second colour overflows selects another mode. */
static void decode_differential(const struct colour_texel *texel, uint32_t rgba[4])
{
    uint32_t bases[2][3];
    for (unsigned c = 0; c < 3; c++) {
        bases[0][c] = field(texel, 59 - 8 * c, 5);
        bases[1][c] = bases[0][c] + (uint32_t)qn_sign_extend(field(texel, 56 - 8 * c, 3), 3);
    }
    if (bases[1][0] > 31) {
        decode_t(texel, rgba);
    } else if (bases[1][1] > 31) {
        decode_h(texel, rgba);
    } else if (bases[1][2] > 31) {
        decode_planar(texel, rgba);
        return;
    } else {
        paint(bases[in_second_half(texel)], 5, intensity_change(texel), rgba);
    }
    if (!texel->opaque && texel->index == TRANSPARENT_INDEX)
        memset(rgba, 0, 4 * sizeof(rgba[0]));
}

static int eac_modifier(uint64_t block, unsigned x, unsigned y)
{
    const unsigned index = qn_bit_field(block, 45 - 3 * (x * 4 + y), 3);
    const int step = eac_steps[qn_bit_field(block, 48, 4)][index & 3];
    return index & 4 ? step - 1 : -step;
}

static uint32_t decode_alpha(uint64_t block, unsigned x, unsigned y)
{
    const int alpha = (int)qn_bit_field(block, 56, 8) +
                      (int)qn_bit_field(block, 52, 4) * eac_modifier(block, x, y);
    return (uint32_t)QN_CLAMP(alpha, 0, 255);
}

static void decode_etc2(const struct qn_texel_format *format, const uint8_t *block, unsigned x_px,
                        unsigned y_px, uint32_t codes[4])
{
    const bool has_alpha = format->channels == QN_HW_CHANNELS_ETC2_RGBA8;
    const bool punch_through = format->channels == QN_HW_CHANNELS_ETC2_RGB8_A1;
    struct colour_texel texel = {
        .block = read_block(block + (has_alpha ? HALF_BLOCK_B : 0)), .x = x_px, .y = y_px};
    const unsigned number = x_px * 4 + y_px;
    const bool flag = field(&texel, 33, 1);

    texel.index = field(&texel, 16 + number, 1) << 1 | field(&texel, number, 1);
    texel.opaque = flag || !punch_through;
    codes[3] = has_alpha ? decode_alpha(read_block(block), x_px, y_px) : 255;
    if (flag || punch_through)
        decode_differential(&texel, codes);
    else
        decode_individual(&texel, codes);
}

static void decode_eac(const struct qn_texel_format *format, const uint8_t *block, unsigned x_px,
                       unsigned y_px, uint32_t codes[4])
{
    for (size_t c = 0; c < format->info->count; c++) {
        const uint64_t half = read_block(block + c * HALF_BLOCK_B);
        const uint32_t base = qn_bit_field(half, 56, 8);
        const int multiplier = (int)qn_bit_field(half, 52, 4) * 8;
        const int change = QN_MAX(multiplier, 1) * eac_modifier(half, x_px, y_px);
        const int value =
            format->number == QN_HW_NUMBER_SNORM
                ? QN_CLAMP(QN_MAX(qn_sign_extend(base, 8), -127) * 8 + change, -1023, 1023)
                : QN_CLAMP((int)base * 8 + 4 + change, 0, 2047);
        codes[c] = (uint32_t)value & qn_low_bits(QN_EAC_BITS);
    }
}

void qn_decode_etc2(const struct qn_texel_format *format, const uint8_t *block, unsigned first,
                    unsigned count, uint32_t codes[][4])
{
    for (unsigned i = 0; i < count; i++)
        decode_etc2(format, block, (first + i) % 4, (first + i) / 4, codes[i]);
}

void qn_decode_eac(const struct qn_texel_format *format, const uint8_t *block, unsigned first,
                   unsigned count, uint32_t codes[][4])
{
    for (unsigned i = 0; i < count; i++)
        decode_eac(format, block, (first + i) % 4, (first + i) / 4, codes[i]);
}
