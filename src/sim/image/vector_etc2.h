/* ETC2 and EAC for the vector kernels: each lane decodes a texel of a block of its own. It mirrors
 * blocks/etc2.c. */
#pragma once

#include "sim/image/blocks/etc2_tables.h"
#include "sim/image/texel.h"
#include "sim/simd/simd.h"

/* 64 bits of a block, and a texel of it. */
struct etc2_texels {
    qn_vi high, low;
    qn_vi number; /* 4x + y */
};

QN_VECTOR_INLINE qn_vi number_in_block(qn_vi x, qn_vi y)
{
    return (x & (QN_ETC2_BLOCK_PX - 1)) * QN_ETC2_BLOCK_PX + (y & (QN_ETC2_BLOCK_PX - 1));
}

QN_VECTOR_INLINE qn_vi gather_big_endian(const void *image, qn_vi index)
{
    const qn_vu16 halves = (qn_vu16)qn_gather_words(image, index);
    const qn_vi swapped = (qn_vi)(halves << 8 | halves >> 8);
    return qn_shift_left(swapped, 16) | qn_shift_right_logical(swapped, 16);
}

QN_VECTOR_INLINE struct etc2_texels read_etc2(const void *image, qn_vi offset_B, qn_vi number)
{
    return (struct etc2_texels){gather_big_endian(image, offset_B >> 2),
                                gather_big_endian(image, (offset_B >> 2) + 1), number};
}

/* The field lies within one word. */
QN_VECTOR_INLINE qn_vi etc2_field(const struct etc2_texels *texels, int first, unsigned count)
{
    if (first >= 32)
        return texels->high >> (first - 32) & (int32_t)qn_low_bits(count);
    return texels->low >> first & (int32_t)qn_low_bits(count);
}

/* Appends a field to a number. */
QN_VECTOR_INLINE qn_vi etc2_append(qn_vi upper, const struct etc2_texels *texels, int first,
                                   unsigned count)
{
    return upper << (int)count | etc2_field(texels, first, count);
}

QN_VECTOR_INLINE qn_vi widen_to_byte(qn_vi code, int bits)
{
    return code << (8 - bits) | code >> (2 * bits - 8);
}

QN_VECTOR_INLINE qn_vi negate_where(qn_vi mask, qn_vi value)
{
    return (value ^ mask) - mask;
}

/* The T and H modes: one of two colours, moved by a distance. */
QN_VECTOR_INLINE void paint_two_colours(const struct etc2_texels *t, qn_vi index, qn_vi is_t,
                                        qn_vi rgb[3])
{
    const qn_vi t_colours[2] = {etc2_append(etc2_field(t, 59, 2), t, 48, 10),
                                etc2_field(t, 36, 12)};
    const qn_vi h_colours[2] = {etc2_append(etc2_append(etc2_field(t, 56, 7), t, 51, 2), t, 47, 3),
                                etc2_field(t, 35, 12)};
    const qn_vi t_distance = etc2_append(etc2_field(t, 34, 2), t, 32, 1);
    const qn_vi h_distance =
        2 * etc2_append(etc2_field(t, 34, 1), t, 32, 1) - (h_colours[0] >= h_colours[1]);
    const qn_vi distance = qn_look_up(qn_etc2_distances, qn_select(is_t, t_distance, h_distance));
    const qn_vi odd = (index & 1) != 0;
    const qn_vi colour = qn_select(is_t, qn_select(index != 0, t_colours[1], t_colours[0]),
                                   qn_select(index >= 2, h_colours[1], h_colours[0]));
    const qn_vi change =
        qn_select(is_t, odd & negate_where(index >= 2, distance), negate_where(odd, distance));

    for (int c = 0; c < 3; c++)
        rgb[c] = widen_to_byte(colour >> (8 - 4 * c) & 15, 4) + change;
}

QN_VECTOR_INLINE void paint_plane(const struct etc2_texels *t, qn_vi rgb[3])
{
    const qn_vi corners[3][3] = {
        {etc2_field(t, 57, 6), etc2_append(etc2_field(t, 34, 5), t, 32, 1), etc2_field(t, 13, 6)},
        {etc2_append(etc2_field(t, 56, 1), t, 49, 6), etc2_field(t, 25, 7), etc2_field(t, 6, 7)},
        {etc2_append(etc2_append(etc2_field(t, 48, 1), t, 43, 2), t, 39, 3), etc2_field(t, 19, 6),
         etc2_field(t, 0, 6)},
    };
    for (int c = 0; c < 3; c++) {
        const int bits = c == 1 ? 7 : 6;
        const qn_vi origin = widen_to_byte(corners[c][0], bits);
        rgb[c] =
            ((t->number >> 2) * (widen_to_byte(corners[c][1], bits) - origin) +
             (t->number & 3) * (widen_to_byte(corners[c][2], bits) - origin) + 4 * origin + 2) >>
            2;
    }
}

/* The individual and differential modes. Also finds where the second colour overflows. */
QN_VECTOR_INLINE void paint_halves(const struct etc2_texels *t, qn_vi index, qn_vi differential,
                                   qn_vi opaque, qn_vi rgb[3], qn_vi overflows[3])
{
    const qn_vi second = qn_select(etc2_field(t, 32, 1) != 0, t->number & 2, t->number & 8) != 0;
    const qn_vi table = qn_select(second, etc2_field(t, 34, 3), etc2_field(t, 37, 3));
    const qn_vi change =
        negate_where(index >= 2, qn_look_up(qn_etc2_changes, 2 * table + (index & 1))) &
        (opaque | ((index & 1) != 0));

    for (int c = 0; c < 3; c++) {
        const qn_vi byte = etc2_field(t, 56 - 8 * c, 8);
        const qn_vi moved = (byte >> 3) + qn_sign_extend_field(byte, 0, 3);
        overflows[c] = differential & ((qn_vu)moved > 31);
        rgb[c] = change + qn_select(differential,
                                    widen_to_byte(qn_select(second, moved & 31, byte >> 3), 5),
                                    widen_to_byte(qn_select(second, byte & 15, byte >> 4), 4));
    }
}

QN_VECTOR_INLINE void decode_etc2_colour(const struct etc2_texels *t, bool punch_through,
                                         qn_vi rgba[4])
{
    const qn_vi index = (t->low >> (t->number + 15) & 2) | (t->low >> t->number & 1);
    const qn_vi flag = etc2_field(t, 33, 1) != 0, opaque = flag | qn_splat(-!punch_through);
    qn_vi overflows[3], other[3];

    paint_halves(t, index, flag | qn_splat(-punch_through), opaque, rgba, overflows);
    const qn_vi two_colours = overflows[0] | overflows[1], planar = overflows[2] & ~two_colours;
    if (qn_nonzero_lanes(two_colours)) {
        paint_two_colours(t, index, overflows[0], other);
        for (unsigned c = 0; c < 3; c++)
            rgba[c] = qn_select(two_colours, other[c], rgba[c]);
    }
    if (qn_nonzero_lanes(planar)) {
        paint_plane(t, other);
        for (unsigned c = 0; c < 3; c++)
            rgba[c] = qn_select(planar, other[c], rgba[c]);
    }
    rgba[3] = (opaque | planar | (index != QN_ETC2_TRANSPARENT_INDEX)) & UINT8_MAX;
    for (unsigned c = 0; c < 3; c++)
        rgba[c] = qn_clamp_int(rgba[c], qn_splat(0), rgba[3]);
}

/* An alpha byte if `bits` is 8, and otherwise 11 bits. */
static inline qn_vi decode_eac(const struct etc2_texels *t, unsigned bits, bool is_signed)
{
    const qn_vi indices =
        qn_select(t->number < 8, etc2_append(etc2_field(t, 32, 16), t, 24, 8), t->low);
    const qn_vi index = indices >> (21 - 3 * (t->number & 7));
    const qn_vi steps = qn_look_up((const int32_t *)qn_eac_steps, etc2_field(t, 48, 4));
    const qn_vi step = steps >> (index & 3) * 8 & UINT8_MAX;
    const qn_vi modifier = qn_select((index & 4) != 0, step - 1, -step);
    const qn_vi base = etc2_field(t, 56, 8), multiplier = etc2_field(t, 52, 4);

    if (bits == 8)
        return qn_clamp_int(base + multiplier * modifier, qn_splat(0), qn_splat(UINT8_MAX));
    const qn_vi change = qn_max_int(8 * multiplier, qn_splat(1)) * modifier;
    if (is_signed)
        return qn_clamp_int(qn_max_int(t->high >> 24, qn_splat(-127)) * 8 + change, qn_splat(-1023),
                            qn_splat(1023));
    return qn_clamp_int(base * 8 + 4 + change, qn_splat(0), qn_splat(2047));
}

/* Gives the codes of at least the `channels`. */
static __attribute__((noinline, unused)) void decode_etc2(const struct qn_texel_format *format,
                                                          const void *image, qn_vi offset_B,
                                                          qn_vi number, unsigned channels,
                                                          qn_vi codes[4])
{
    const bool has_alpha = format->channels == QN_HW_CHANNELS_ETC2_RGBA8;

    if (format->info->count > 2) {
        const struct etc2_texels colour = read_etc2(image, offset_B + 8 * has_alpha, number);
        decode_etc2_colour(&colour, format->channels == QN_HW_CHANNELS_ETC2_RGB8_A1, codes);
        channels &= (unsigned)has_alpha << 3;
    }
    for (int c = 0; c < 4; c++) {
        if (channels >> c & 1) {
            const struct etc2_texels texels = read_etc2(image, offset_B + 8 * (c == 1), number);
            codes[c] = decode_eac(&texels, format->bits[c], format->number == QN_HW_NUMBER_SNORM);
        }
    }
}
