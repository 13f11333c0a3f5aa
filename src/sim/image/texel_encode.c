/* Converts a shader's colour to a texel, as an image write does. */
#include <math.h>

#include "sim/image/texel.h"

static uint32_t float_to_srgb(float value)
{
    const double linear = qn_clamp_float(value, 0, 1);
    const double encoded =
        linear <= 0.0031308 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055;
    return (uint32_t)lround(encoded * 255);
}

/* Rounds toward zero, so a finite value stays finite. */
static uint32_t float_to_half(uint32_t value)
{
    const uint32_t sign = value >> 16 & QN_HALF_SIGN, magnitude = value & ~QN_FLOAT_SIGN;
    const uint32_t rebias = (QN_FLOAT_BIAS - QN_SMALL_BIAS) << QN_FLOAT_MANTISSA_BITS;

    if (magnitude > QN_FLOAT_INFINITY)
        return QN_HALF_INFINITY | 1u << (QN_HALF_MANTISSA_BITS - 1);
    if (magnitude == QN_FLOAT_INFINITY)
        return sign | QN_HALF_INFINITY;
    if (magnitude < qn_float_bits(qn_power_of_two(1 - QN_SMALL_BIAS)))
        return sign | (uint32_t)(qn_bits_float(magnitude) *
                                 qn_power_of_two(QN_SMALL_BIAS - 1 + QN_HALF_MANTISSA_BITS));
    return sign | QN_MIN((magnitude - rebias) >> (QN_FLOAT_MANTISSA_BITS - QN_HALF_MANTISSA_BITS),
                         QN_HALF_INFINITY - 1);
}

static uint32_t float_code(uint32_t value, unsigned bits)
{
    if (bits == 32)
        return value;
    const uint32_t half = float_to_half(value);
    if (bits == 16)
        return half;
    return half & QN_HALF_SIGN ? 0 : half >> (15 - bits);
}

static uint32_t channel_code(const struct qn_texel_format *format, unsigned channel, uint32_t value)
{
    const unsigned bits = format->bits[channel];
    const int32_t signed_max = (int32_t)qn_low_bits(bits - 1);

    switch (format->number) {
    case QN_HW_NUMBER_UNORM:
        return channel < format->srgb_count ? float_to_srgb(qn_bits_float(value))
                                            : qn_float_to_unorm(qn_bits_float(value), bits);
    case QN_HW_NUMBER_SNORM:
        return qn_float_to_snorm(qn_bits_float(value), bits);
    case QN_HW_NUMBER_UINT:
        return QN_MIN(value, qn_low_bits(bits));
    case QN_HW_NUMBER_SINT:
        return (uint32_t)QN_CLAMP((int32_t)value, -signed_max - 1, signed_max) & qn_low_bits(bits);
    default:
        return float_code(value, bits);
    }
}

static void shared_exponent_codes(const uint32_t values[4], uint32_t codes[4])
{
    const int unit = QN_SMALL_BIAS + QN_SHARED_MANTISSA_BITS;
    const float limit = (float)qn_low_bits(QN_SHARED_MANTISSA_BITS) *
                        qn_power_of_two((int)qn_low_bits(QN_SMALL_EXPONENT_BITS) - unit);
    float colour[3], largest = 0;

    for (unsigned c = 0; c < 3; c++) {
        colour[c] = qn_clamp_float(qn_bits_float(values[c]), 0, limit);
        largest = QN_MAX(largest, colour[c]);
    }
    const int log2_largest =
        (int)(qn_float_bits(largest) >> QN_FLOAT_MANTISSA_BITS) - QN_FLOAT_BIAS;
    const int exponent = QN_MAX(log2_largest + 1 + QN_SMALL_BIAS, 0);
    for (unsigned c = 0; c < 3; c++)
        codes[c] = (uint32_t)(colour[c] * qn_power_of_two(unit - exponent));
    codes[3] = (uint32_t)exponent;
}

void qn_texel_encode(const struct qn_texel_format *format, const uint32_t values[4],
                     uint8_t *element)
{
    uint32_t codes[4] = {0}, words[4] = {0};

    if (format->channels == QN_HW_CHANNELS_9_9_9_E5) {
        shared_exponent_codes(values, codes);
    } else {
        for (unsigned c = 0; c < format->info->count; c++)
            codes[c] = channel_code(format, c, values[c]);
    }
    for (unsigned c = 0; c < 4 && format->bits[c]; c++)
        words[format->first_bit[c] / 32] |= codes[c] << format->first_bit[c] % 32;
    memcpy(element, words, format->info->element_B);
}
