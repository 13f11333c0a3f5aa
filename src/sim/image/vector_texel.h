/* How the vector kernels read texels of the plain formats and of ETC2. It mirrors texel.c. */
#pragma once

#include "sim/image/sampling.h"
#include "sim/image/vector_etc2.h"

/* As union qn_texel. Only the channels that the binding reads are set. */
struct texels {
    vfloat channel[4];
};

#define FOR_EACH_CHANNEL(c, set)                                                                   \
    for (unsigned c = 0; (c) < 4; (c)++)                                                           \
        if ((set) >> (c) & 1)

VECTOR_INLINE vfloat half_to_float(vint half)
{
    const vint magnitude = half & (QN_HALF_SIGN - 1);
    const vint moved = magnitude << (QN_FLOAT_MANTISSA_BITS - QN_HALF_MANTISSA_BITS);
    const vint normal = moved + ((QN_FLOAT_BIAS - QN_SMALL_BIAS) << QN_FLOAT_MANTISSA_BITS);
    const vfloat denormal =
        to_float(magnitude) * qn_power_of_two(1 - QN_SMALL_BIAS - QN_HALF_MANTISSA_BITS);
    const vint bits =
        pick(magnitude < 1 << QN_HALF_MANTISSA_BITS, (vint)denormal,
             pick(magnitude >= (int32_t)QN_HALF_INFINITY, moved | QN_FLOAT_INFINITY, normal));
    return (vfloat)(bits | shift_left(half & QN_HALF_SIGN, 16));
}

VECTOR_INLINE vfloat float_channel(const struct qn_texel_format *format, vint word, vint code,
                                   unsigned bits)
{
    if (format->channels == QN_HW_CHANNELS_9_9_9_E5) {
        const vint exponent = shift_right_logical(word, 32 - QN_SMALL_EXPONENT_BITS) +
                              (QN_FLOAT_BIAS - QN_SMALL_BIAS - QN_SHARED_MANTISSA_BITS);
        return to_float(code) * (vfloat)(exponent << QN_FLOAT_MANTISSA_BITS);
    }
    return half_to_float(bits == 16 ? code : code << (int)(15 - bits));
}

VECTOR_INLINE vfloat channel_value(const struct qn_texel_format *format, unsigned channel,
                                   vint word)
{
    const unsigned bits = format->bits[channel], first_bit = format->first_bit[channel] % 32;
    if (bits == 32)
        return (vfloat)word;

    const vint code = shift_right_logical(word, (int)first_bit) & (int32_t)qn_low_bits(bits);
    switch (format->number) {
    case QN_HW_NUMBER_UNORM:
        return channel < format->srgb_count ? (vfloat)gather_words(qn_srgb_to_linear, code)
                                            : to_float(code);
    case QN_HW_NUMBER_SNORM:
        return to_float(max_int(sign_extend_field(word, first_bit, bits),
                                splat(-(int32_t)qn_low_bits(bits - 1))));
    case QN_HW_NUMBER_SINT:
        return (vfloat)sign_extend_field(word, first_bit, bits);
    case QN_HW_NUMBER_FLOAT:
        return float_channel(format, word, code, bits);
    default:
        return (vfloat)code;
    }
}

/* Gives the word that holds each of the channels. */
VECTOR_INLINE void read_plain(const struct qn_sim_image_view *view, vint offset_B,
                              unsigned channels, vint words[4])
{
    vint word = {0};
    int word_number = -1;

    FOR_EACH_CHANNEL(c, channels)
    {
        if (view->format.first_bit[c] / 32 != word_number) {
            word_number = view->format.first_bit[c] / 32;
            word = gather_words(view->host, (offset_B >> 2) + word_number);
            if (view->format.info->element_B < 4)
                word = (vint)((vuint)word >> (vuint)((offset_B & 3) * 8));
        }
        words[c] = word;
    }
}

/* Lanes in which `outside` is not 0 get the border; their offsets are still inside the image.
 * `in_block` is the texel's number in a block of ETC2. */
static inline void read_texels(const struct qn_sampling *sampling, unsigned channels, vint offset_B,
                               vint in_block, vint outside, struct texels *out)
{
    const struct qn_texel_format *format = &sampling->view.format;
    const bool any_outside = nonzero_lanes(outside);
    vint words[4];

    if (format->decode_block)
        decode_etc2(format, sampling->view.host, offset_B, in_block, channels, words);
    else
        read_plain(&sampling->view, offset_B, channels, words);
    FOR_EACH_CHANNEL(c, channels)
    {
        out->channel[c] = channel_value(format, c, words[c]);
        if (any_outside)
            out->channel[c] = (vfloat)pick(outside != 0, splat((int32_t)sampling->border.u[c]),
                                           (vint)out->channel[c]);
    }
}

VECTOR_INLINE vint passes(enum qn_hw_shadow_compare function, vfloat reference, vfloat depth)
{
    switch (function) {
    case QN_HW_SHADOW_COMPARE_LESS_EQUAL:
        return reference <= depth;
    case QN_HW_SHADOW_COMPARE_GREATER_EQUAL:
        return reference >= depth;
    case QN_HW_SHADOW_COMPARE_LESS:
        return reference < depth;
    case QN_HW_SHADOW_COMPARE_GREATER:
        return reference > depth;
    case QN_HW_SHADOW_COMPARE_EQUAL:
        return reference == depth;
    case QN_HW_SHADOW_COMPARE_NOT_EQUAL:
        return reference != depth;
    default:
        return splat(-(function == QN_HW_SHADOW_COMPARE_ALWAYS));
    }
}

/* As qn_normalise. */
VECTOR_INLINE vfloat normalise(const struct qn_texel_format *format, unsigned channel, vfloat value)
{
    return add_exact_product(value, splat_float(format->unit_high[channel]),
                             value * format->unit_low[channel]);
}
