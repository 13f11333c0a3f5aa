/* How the vector kernels read the texels of plain formats. It mirrors texel.c. */
#pragma once

#include "sim/image/vector_address.h"

#define MAX_TAPS 4

/* As union qn_texel. Only the channels that the binding reads are set. */
struct texels {
    qn_vf channel[4];
};

#define FOR_EACH_CHANNEL(c, set)                                                                   \
    for (unsigned c = 0; (c) < 4; (c)++)                                                           \
        if ((set) >> (c) & 1)

/* ---- Memory ---- */

static __attribute__((noinline, unused)) void refresh_chunks(const struct qn_sampling *sampling,
                                                             const qn_vi *indices, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        struct qn_indices chunks;
        uint64_t staleness = 0;
        qn_spill_indices(&chunks, indices[i] >> QN_CHUNK_BITS);
#pragma GCC unroll 16
        for (unsigned lane = 0; lane < QN_VECTOR_LANES; lane++)
            staleness |= qn_chunk_staleness(sampling->decoded, chunks.of[lane]);
        for (unsigned lane = 0; staleness && lane < QN_VECTOR_LANES; lane++)
            qn_refresh_chunk(sampling->decoded, &sampling->view, chunks.of[lane]);
    }
}

/* Call it before reading texels. Usually they all lie in one chunk. */
QN_VECTOR_INLINE void have_decoded(const struct qn_sampling *sampling, const qn_vi *indices,
                                   unsigned count)
{
    if (!sampling->decoded)
        return;
    const int32_t first = indices[0][0];
    qn_vi differences = {0}, copies[MAX_TAPS];
    FOR_EACH(count, i) differences |= indices[i] ^ first;
    if (QN_LIKELY(!qn_nonzero_lanes(differences >> QN_CHUNK_BITS) &&
                  !qn_chunk_staleness(sampling->decoded, first >> QN_CHUNK_BITS)))
        return;
    FOR_EACH(count, i) copies[i] = indices[i];
    refresh_chunks(sampling, copies, count);
}

/* The pages of a scattered image lie anywhere, so each lane finds its own. */
static __attribute__((noinline, unused)) void read_scattered(const struct qn_sim_image_view *view,
                                                             qn_vi index, qn_vi words[4])
{
    const struct qn_region *memory = &view->memory;
    const unsigned size_B = view->format.info->element_B;
    struct qn_mapping last = {0};
    for (unsigned lane = 0; lane < QN_VECTOR_LANES; lane++) {
        const uint64_t address = memory->address + (uint64_t)index[lane] * size_B;
        int32_t texel[4] = {0};
        memcpy(texel, qn_translate_near(memory->space, &last, address, size_B, QN_ACCESS_READ),
               size_B);
        FOR_EACH(4, i) words[i][lane] = texel[i];
    }
}

/* Gives each tap's texel as words, with any bits after its end. */
QN_VECTOR_INLINE void read_words(const struct qn_sampling *sampling, const qn_vi *indices,
                                 unsigned count, qn_vi words[][4])
{
    const uint8_t *image = sampling->texels->memory.host;
    const unsigned texel_B = sampling->texels->format.info->element_B;

    have_decoded(sampling, indices, count);
    if (QN_UNLIKELY(!image)) {
        FOR_EACH(count, i) read_scattered(sampling->texels, indices[i], words[i]);
    } else if (texel_B == 4) {
        FOR_EACH(count, i) words[i][0] = qn_gather_words(image, indices[i]);
    } else if (texel_B == 8) {
        FOR_EACH(count, i) qn_gather_pairs(words[i], image, indices[i]);
    } else if (texel_B == 16) {
        FOR_EACH(count, i) qn_gather_fours(words[i], image, indices[i]);
    } else {
        const int shift = (int)texel_B / 2;
        FOR_EACH(count, i)
        {
            const qn_vi word = qn_gather_words(image, indices[i] >> (2 - shift));
            words[i][0] = word >> (qn_shift_left(indices[i], 3 + shift) & 31);
        }
    }
}

/* ---- Channels ---- */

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

/* Only a fetch shows the bits of a NaN. */
QN_VECTOR_INLINE qn_vf read_half(const struct batch *batch, qn_vi half)
{
#if QN_WIDE
    if (!batch->fetches)
        return qn_widen_halves(half);
#endif
    (void)batch;
    return half_to_float(half);
}

QN_VECTOR_INLINE void read_srgb(const qn_vi *bytes, unsigned count, qn_vf *values)
{
#if QN_VECTOR_B == 64
    for (unsigned i = 0; i < count; i += 2) {
        const qn_vi both =
            qn_look_up_halves(qn_srgb_to_linear_code, bytes[i] | bytes[(i + 1) % count] << 16);
        values[i] = qn_to_float(both & UINT16_MAX);
        if (count > 1)
            values[i + 1] = qn_to_float(both >> 16);
    }
#else
    FOR_EACH(count, i) values[i] = (qn_vf)qn_gather_words(qn_srgb_to_linear, bytes[i]);
#endif
}

QN_VECTOR_INLINE qn_vf shared_exponent(qn_vi word)
{
    const qn_vi exponent = qn_shift_right_logical(word, 32 - QN_SMALL_EXPONENT_BITS) +
                           (QN_FLOAT_BIAS - QN_SMALL_BIAS - QN_SHARED_MANTISSA_BITS);
    return (qn_vf)(exponent << QN_FLOAT_MANTISSA_BITS);
}

/* One channel of each tap. The format is looked at once for all of them. */
QN_VECTOR_INLINE void read_channel(const struct batch *batch, unsigned channel, qn_vi words[][4],
                                   unsigned count, qn_vf *values)
{
    const struct qn_texel_format *format = &batch->sampling->texels->format;
    const unsigned bits = format->bits[channel], word = format->first_bit[channel] / 32;
    const qn_vu first_bit = qn_splat_uint(format->first_bit[channel] % 32);
    qn_vi codes[MAX_TAPS];

    if (bits == 32) {
        FOR_EACH(count, i) values[i] = (qn_vf)words[i][word];
        return;
    }
    FOR_EACH(count, i) codes[i] = low_field((qn_vi)((qn_vu)words[i][word] >> first_bit), bits);
    if (channel < format->srgb_count) {
        read_srgb(codes, count, values);
    } else if (format->number == QN_HW_NUMBER_UNORM) {
        FOR_EACH(count, i) values[i] = qn_to_float(codes[i]);
    } else if (format->channels == QN_HW_CHANNELS_9_9_9_E5) {
        FOR_EACH(count, i) values[i] = qn_to_float(codes[i]) * shared_exponent(words[i][0]);
    } else if (format->number == QN_HW_NUMBER_FLOAT) {
        const qn_vi to_half = qn_splat(bits == 16 ? 0 : 15 - (int)bits);
        FOR_EACH(count, i) values[i] = read_half(batch, codes[i] << to_half);
    } else if (format->number == QN_HW_NUMBER_SNORM) {
        const qn_vi least = qn_splat(-(int32_t)qn_low_bits(bits - 1));
        FOR_EACH(count, i)
        values[i] = qn_to_float(qn_max_int(qn_sign_extend_field(codes[i], 0, bits), least));
    } else {
        const unsigned signed_bits = format->number == QN_HW_NUMBER_SINT ? bits : 32;
        FOR_EACH(count, i) values[i] = (qn_vf)qn_sign_extend_field(codes[i], 0, signed_bits);
    }
}

/* As qn_normalise. */
QN_VECTOR_INLINE qn_vf normalise(const struct qn_texel_format *format, unsigned channel,
                                 qn_vf value)
{
    return qn_add_exact_product(value, qn_splat_float(format->unit_high[channel]),
                                value * format->unit_low[channel]);
}

/* Replaces depths by the outcomes of their comparisons. */
QN_VECTOR_INLINE void compare_depths(const struct batch *batch, unsigned count, qn_vf *depths)
{
    const struct qn_texel_format *format = &batch->sampling->view.format;
    qn_vf reference = (qn_vf)parameter(batch, QN_WORD_THIRD);

    if (format->number == QN_HW_NUMBER_UNORM)
        reference = qn_clamp_all(reference, 0, 1);
    if (format->scale[0] != 1)
        FOR_EACH(count, i) depths[i] = normalise(format, 0, depths[i]);

#define OUTCOMES(function, mask)                                                                   \
    case QN_HW_SHADOW_COMPARE_##function:                                                          \
        FOR_EACH(count, i) depths[i] = (qn_vf)((mask) & (int32_t)qn_float_bits(1));                \
        break;
    switch (batch->sampling->sampler.compare) {
        OUTCOMES(LESS_EQUAL, reference <= depths[i])
        OUTCOMES(GREATER_EQUAL, reference >= depths[i])
        OUTCOMES(LESS, reference < depths[i])
        OUTCOMES(GREATER, reference > depths[i])
        OUTCOMES(EQUAL, reference == depths[i])
        OUTCOMES(NOT_EQUAL, reference != depths[i])
        OUTCOMES(ALWAYS, qn_splat(-1))
        OUTCOMES(NEVER, qn_splat(0))
    }
#undef OUTCOMES
}
