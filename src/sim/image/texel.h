/* Formats: from a texel's bits to the values that are filtered, and from a colour to bits. */
#pragma once

#include "hw/images.h"
#include "sim/image/numbers.h"

#define QN_SRGB_LINEAR_BITS 12 /* the precision of a decoded sRGB channel */

/* One value for each memory channel. An integer is itself. Any other channel is a float that has
 * yet to be divided by the format's `scale`, so a normalised one is its code. */
union qn_texel {
    float f[4];
    uint32_t u[4];
};

struct qn_texel_format;

#define QN_MAX_BLOCK_TEXELS 144

/* Gives the codes of `count` texels of a block, from the `first`, row by row. They have as many
 * bits as the format's `bits` say. */
typedef void qn_block_decoder(const struct qn_texel_format *format, const uint8_t *block,
                              unsigned first, unsigned count, uint32_t codes[][4]);

struct qn_texel_format {
    const struct qn_hw_channels_info *info;
    qn_block_decoder *decode_block; /* NULL in a plain format */
    enum qn_hw_channels channels;
    enum qn_hw_number number;
    uint8_t bits[4], first_bit[4];
    uint8_t srgb_count; /* so many channels, from the first, are sRGB */
    float scale[4];     /* the value that means 1 */

    /* 1 / scale, as a power of two and the rest */
    float unit_high[4], unit_low[4];
};

/* Divides by the channel's scale. Two products are quicker than a division, and as good for a code:
 * the first is exact, and the second is small. */
static inline float qn_normalise(const struct qn_texel_format *format, unsigned channel,
                                 float value)
{
    return value * format->unit_high[channel] + value * format->unit_low[channel];
}

static inline bool qn_format_is_normalised(const struct qn_texel_format *format)
{
    return format->number == QN_HW_NUMBER_UNORM || format->number == QN_HW_NUMBER_SNORM;
}

static inline bool qn_format_is_integer(const struct qn_texel_format *format)
{
    return format->number == QN_HW_NUMBER_UINT || format->number == QN_HW_NUMBER_SINT;
}

/* Returns NULL, or why there is no such format. */
const char *qn_texel_format_init(struct qn_texel_format *format, enum qn_hw_channels channels,
                                 enum qn_hw_number number, bool srgb, bool srgb_two_channels);

/* The linear value of each sRGB byte, in QN_SRGB_LINEAR_BITS; filled by qn_texel_format_init. */
extern float qn_srgb_to_linear[256];
extern uint16_t qn_srgb_to_linear_code[256];

/* `element` is a sample or a block; the position is within the block. */
union qn_texel qn_texel_decode(const struct qn_texel_format *format, const uint8_t *element,
                               unsigned x_px, unsigned y_px);

union qn_texel qn_texel_from_border(const struct qn_texel_format *format,
                                    const struct qn_hw_sampler *sampler);

/* Writes a texel of a plain format, from one float or integer for each memory channel. */
void qn_texel_encode(const struct qn_texel_format *format, const uint32_t values[4],
                     uint8_t *element);
