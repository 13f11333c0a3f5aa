/* Describes formats, and reads their texels. */
#include "sim/image/texel.h"

#include <math.h>
#include <pthread.h>

#include "sim/image/blocks/blocks.h"

float qn_srgb_to_linear[256];
_Alignas(64) uint16_t qn_srgb_to_linear_code[256];

static void fill_srgb_table(void)
{
    for (unsigned code = 0; code < QN_ARRAY_SIZE(qn_srgb_to_linear); code++) {
        const double encoded = code / 255.0;
        const double linear =
            encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
        qn_srgb_to_linear_code[code] = (uint16_t)round(linear * qn_low_bits(QN_SRGB_LINEAR_BITS));
        qn_srgb_to_linear[code] = qn_srgb_to_linear_code[code];
    }
}

static float channel_scale(const struct qn_texel_format *format, unsigned channel)
{
    if (channel < format->srgb_count)
        return (float)qn_low_bits(QN_SRGB_LINEAR_BITS);
    if (channel < format->info->count && format->number == QN_HW_NUMBER_UNORM)
        return (float)qn_low_bits(format->bits[channel]);
    if (channel < format->info->count && format->number == QN_HW_NUMBER_SNORM)
        return (float)qn_low_bits(format->bits[channel] - 1);
    return 1;
}

static const char *check_srgb(const struct qn_texel_format *format, bool srgb, bool two_channels)
{
    if (srgb && !(format->info->srgb && format->number == QN_HW_NUMBER_UNORM))
        return "the format has no sRGB form";
    if (two_channels && !(srgb && format->channels == QN_HW_CHANNELS_8_8))
        return "the two-channel sRGB bit needs sRGB and two 8-bit channels";
    return NULL;
}

const char *qn_texel_format_init(struct qn_texel_format *format, enum qn_hw_channels channels,
                                 enum qn_hw_number number, bool srgb, bool srgb_two_channels)
{
    static pthread_once_t srgb_table_once = PTHREAD_ONCE_INIT;
    const struct qn_hw_channels_info *info = qn_hw_channels_info(channels);

    *format = (struct qn_texel_format){.info = info, .channels = channels, .number = number};
    if (!(info->numbers >> number & 1))
        return "the number type does not go with the channels";
    if (number == QN_HW_NUMBER_EXTENDED_RANGE)
        return "the values of extended-range formats are not known";
    const char *problem = check_srgb(format, srgb, srgb_two_channels);
    if (problem)
        return problem;
    if (srgb) {
        pthread_once(&srgb_table_once, fill_srgb_table);
        format->srgb_count = info->count > 2 ? 3 : 1 + srgb_two_channels;
    }

    for (unsigned c = 0, bit = 0; c < 4; bit += info->bits[c++]) {
        format->bits[c] = info->bits[c];
        format->first_bit[c] = bit;
    }
    if (info->block_width_px > 1 && !qn_block_format_init(format))
        return "the simulator has no decoder for the format";
    for (unsigned c = 0; c < 4; c++) {
        format->scale[c] = channel_scale(format, c);
        format->unit_high[c] = 1 / (format->scale[c] + 1);
        format->unit_low[c] = format->unit_high[c] / format->scale[c];
    }
    return NULL;
}

static uint32_t float_channel(uint32_t code, unsigned bits)
{
    if (bits == 32)
        return code;
    /* The 11-bit and 10-bit floats are the top of a half that has no sign. */
    return qn_float_bits(qn_half_to_float(bits == 16 ? code : code << (15 - bits)));
}

static uint32_t channel_value(const struct qn_texel_format *format, unsigned channel, uint32_t code)
{
    const unsigned bits = format->bits[channel];
    switch (format->number) {
    case QN_HW_NUMBER_UNORM:
        return qn_float_bits(channel < format->srgb_count ? qn_srgb_to_linear[code] : (float)code);
    case QN_HW_NUMBER_SNORM:
        return qn_float_bits(QN_MAX((float)qn_sign_extend(code, bits), -format->scale[channel]));
    case QN_HW_NUMBER_SINT:
        return (uint32_t)qn_sign_extend(code, bits);
    case QN_HW_NUMBER_FLOAT:
        return float_channel(code, bits);
    default:
        return code;
    }
}

static void read_codes(const struct qn_texel_format *format, const uint8_t *element,
                       uint32_t codes[4])
{
    for (unsigned c = 0; c < 4 && format->bits[c]; c++) {
        const unsigned first_bit = format->first_bit[c];
        uint32_t word = 0;
        if (format->info->element_B >= 4)
            memcpy(&word, element + first_bit / 32 * sizeof(word), sizeof(word));
        else
            word = element[0] | (uint32_t)element[format->info->element_B - 1] << 8;
        codes[c] = word >> first_bit % 32 & qn_low_bits(format->bits[c]);
    }
}

union qn_texel qn_texel_decode(const struct qn_texel_format *format, const uint8_t *element,
                               unsigned x_px, unsigned y_px)
{
    uint32_t codes[4] = {0};
    union qn_texel texel = {0};

    if (format->decode_block)
        format->decode_block(format, element, y_px * format->info->block_width_px + x_px, 1,
                             &codes);
    else
        read_codes(format, element, codes);

    for (unsigned c = 0; c < format->info->count; c++) {
        if (format->channels == QN_HW_CHANNELS_9_9_9_E5)
            texel.f[c] = (float)codes[c] *
                         qn_power_of_two((int)codes[3] - QN_SMALL_BIAS - QN_SHARED_MANTISSA_BITS);
        else
            texel.u[c] = channel_value(format, c, codes[c]);
    }
    return texel;
}

static uint32_t custom_border_value(const struct qn_texel_format *format, unsigned channel,
                                    uint32_t word)
{
    const unsigned bits = format->bits[channel];
    if (channel < format->srgb_count)
        return qn_float_bits((float)(word & qn_low_bits(QN_SRGB_LINEAR_BITS)));
    if (format->number == QN_HW_NUMBER_FLOAT && bits < 32)
        return float_channel(word, 16);
    return channel_value(format, channel, word & qn_low_bits(bits));
}

union qn_texel qn_texel_from_border(const struct qn_texel_format *format,
                                    const struct qn_hw_sampler *sampler)
{
    union qn_texel texel = {0};
    for (unsigned c = 0; c < format->info->count; c++) {
        if (sampler->border == QN_HW_BORDER_CUSTOM)
            texel.u[c] = custom_border_value(format, c, sampler->custom_border[c]);
        else if (sampler->border == QN_HW_BORDER_OPAQUE_WHITE ||
                 (sampler->border == QN_HW_BORDER_OPAQUE_BLACK && c == 3))
            texel.u[c] = qn_format_is_integer(format) ? 1 : qn_float_bits(format->scale[c]);
    }
    return texel;
}
