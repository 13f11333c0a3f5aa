/* How the vector kernels read texels of the plain formats and of ETC2. It mirrors texel.c. */
#pragma once

#include "sim/image/sampling.h"
#include "sim/image/vector_etc2.h"

/* As union qn_texel. Only the channels that the binding reads are set. */
struct texels {
    qn_vf channel[4];
};

#define FOR_EACH_CHANNEL(c, set)                                                                   \
    for (unsigned c = 0; (c) < 4; (c)++)                                                           \
        if ((set) >> (c) & 1)

QN_VECTOR_INLINE qn_vf half_to_float(qn_vi half)
{
    const qn_vi magnitude = half & (QN_HALF_SIGN - 1);
    const qn_vi moved = magnitude << (QN_FLOAT_MANTISSA_BITS - QN_HALF_MANTISSA_BITS);
    const qn_vi normal = moved + ((QN_FLOAT_BIAS - QN_SMALL_BIAS) << QN_FLOAT_MANTISSA_BITS);
    const qn_vf denormal =
        qn_to_float(magnitude) * qn_power_of_two(1 - QN_SMALL_BIAS - QN_HALF_MANTISSA_BITS);
    const qn_vi bits = qn_select(
        magnitude < 1 << QN_HALF_MANTISSA_BITS, (qn_vi)denormal,
        qn_select(magnitude >= (int32_t)QN_HALF_INFINITY, moved | QN_FLOAT_INFINITY, normal));
    return (qn_vf)(bits | qn_shift_left(half & QN_HALF_SIGN, 16));
}

QN_VECTOR_INLINE qn_vf float_channel(const struct qn_texel_format *format, qn_vi word, qn_vi code,
                                     unsigned bits)
{
    if (format->channels == QN_HW_CHANNELS_9_9_9_E5) {
        const qn_vi exponent = qn_shift_right_logical(word, 32 - QN_SMALL_EXPONENT_BITS) +
                               (QN_FLOAT_BIAS - QN_SMALL_BIAS - QN_SHARED_MANTISSA_BITS);
        return qn_to_float(code) * (qn_vf)(exponent << QN_FLOAT_MANTISSA_BITS);
    }
    return half_to_float(bits == 16 ? code : code << (int)(15 - bits));
}

QN_VECTOR_INLINE qn_vf channel_value(const struct qn_texel_format *format, unsigned channel,
                                     qn_vi word)
{
    const unsigned bits = format->bits[channel], first_bit = format->first_bit[channel] % 32;
    if (bits == 32)
        return (qn_vf)word;

    const qn_vi code = qn_shift_right_logical(word, (int)first_bit) & (int32_t)qn_low_bits(bits);
    switch (format->number) {
    case QN_HW_NUMBER_UNORM:
        return channel < format->srgb_count ? (qn_vf)qn_gather_words(qn_srgb_to_linear, code)
                                            : qn_to_float(code);
    case QN_HW_NUMBER_SNORM:
        return qn_to_float(qn_max_int(qn_sign_extend_field(word, first_bit, bits),
                                      qn_splat(-(int32_t)qn_low_bits(bits - 1))));
    case QN_HW_NUMBER_SINT:
        return (qn_vf)qn_sign_extend_field(word, first_bit, bits);
    case QN_HW_NUMBER_FLOAT:
        return float_channel(format, word, code, bits);
    default:
        return (qn_vf)code;
    }
}

/* Gives the word that holds each of the channels. */
QN_VECTOR_INLINE void read_plain(const struct qn_sim_image_view *view, const uint8_t *image,
                                 qn_vi offset_B, unsigned channels, qn_vi words[4])
{
    qn_vi word = {0};
    int word_number = -1;

    FOR_EACH_CHANNEL(c, channels)
    {
        if (view->format.first_bit[c] / 32 != word_number) {
            word_number = view->format.first_bit[c] / 32;
            word = qn_gather_words(image, (offset_B >> 2) + word_number);
            if (view->format.info->element_B < 4)
                word = (qn_vi)((qn_vu)word >> (qn_vu)((offset_B & 3) * 8));
        }
        words[c] = word;
    }
}

#define MAX_TEXEL_B 16 /* or a block's */

/* A gather needs one base, so those of a scattered image read a copy of each lane's texel. Returns
 * the offsets in `copies`. */
static __attribute__((noinline, unused)) qn_vi
copy_texels(const struct qn_sim_image_view *view, qn_vi offset_B,
            uint8_t copies[QN_VECTOR_LANES][MAX_TEXEL_B])
{
    const struct qn_region *memory = &view->memory;
    const unsigned size_B = view->format.info->element_B;
    struct qn_mapping last = {0};
    for (unsigned lane = 0; lane < QN_VECTOR_LANES; lane++) {
        const uint64_t address = memory->address + (uint32_t)offset_B[lane];
        memset(copies[lane], 0, MAX_TEXEL_B);
        memcpy(copies[lane],
               qn_translate_near(memory->space, &last, address, size_B, QN_ACCESS_READ), size_B);
    }
    return QN_LANE_NUMBERS * MAX_TEXEL_B;
}

/* Lanes in which `outside` is not 0 get the border; their offsets are still inside the image.
 * `in_block` is the texel's number in a block of ETC2. */
static inline void read_texels(const struct qn_sampling *sampling, unsigned channels,
                               qn_vi offset_B, qn_vi in_block, qn_vi outside, struct texels *out)
{
    const struct qn_texel_format *format = &sampling->view.format;
    const bool any_outside = qn_nonzero_lanes(outside);
    const uint8_t *image = sampling->view.memory.host;
    _Alignas(MAX_TEXEL_B) uint8_t copies[QN_VECTOR_LANES][MAX_TEXEL_B];
    qn_vi words[4];

    if (QN_UNLIKELY(!image)) {
        offset_B = copy_texels(&sampling->view, offset_B, copies);
        image = copies[0];
    }
    if (format->decode_block)
        decode_etc2(format, image, offset_B, in_block, channels, words);
    else
        read_plain(&sampling->view, image, offset_B, channels, words);
    FOR_EACH_CHANNEL(c, channels)
    {
        out->channel[c] = channel_value(format, c, words[c]);
        if (any_outside)
            out->channel[c] = (qn_vf)qn_select(
                outside != 0, qn_splat((int32_t)sampling->border.u[c]), (qn_vi)out->channel[c]);
    }
}

QN_VECTOR_INLINE qn_vi passes(enum qn_hw_shadow_compare function, qn_vf reference, qn_vf depth)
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
        return qn_splat(-(function == QN_HW_SHADOW_COMPARE_ALWAYS));
    }
}

/* As qn_normalise. */
QN_VECTOR_INLINE qn_vf normalise(const struct qn_texel_format *format, unsigned channel,
                                 qn_vf value)
{
    return qn_add_exact_product(value, qn_splat_float(format->unit_high[channel]),
                                value * format->unit_low[channel]);
}
