/* The form in which the tile holds each colour format: one that the export instruction can read. */
#include "driver/compiler/tile_format.h"

#include "driver/compiler/passes/passes.h"
#include "nir_format_convert.h"
#include "util/format/format_utils.h"
#include "util/format_r11g11b10f.h"
#include "util/format_srgb.h"
#include "util/half_float.h"

#define TILE_WIDTH_PX 32
#define SAMPLE_ALIGN_B 8
#define LARGEST_MULTISAMPLE_B 64
#define FLOAT_MANTISSA_BITS 23
#define FLOAT_EXPONENT_MASK 0x7f800000

enum encoding {
    ENCODING_NONE,
    ENCODING_NORM8,
    ENCODING_RGB10A2,
    ENCODING_R11G11B10,
    ENCODING_INTEGER,
    ENCODING_HALF,
    ENCODING_FLOAT,
};

/* Channels are in R, G, B, A order, whatever their order in memory. But no export is known to reach
 * past the channels of its format, so one of one or two with alpha is held as it is in memory. */
struct form {
    enum encoding encoding;
    unsigned channels, stored_bits; /* stored_bits is 8 for the formats of one packed word. */
    unsigned bits[4];               /* Of each channel in memory. */
    unsigned components[4];         /* Which of R, G, B and A each channel of the tile holds. */
    bool is_signed, is_normalised, is_srgb;
};

static const unsigned rgb10a2_bits[4] = {10, 10, 10, 2};

/* Which of R, G, B and A first reads the same memory channel as `component`. */
static unsigned first_reader(const struct util_format_description *desc, unsigned component)
{
    unsigned i = 0;

    while (desc->swizzle[i] != desc->swizzle[component])
        i++;
    return i;
}

static bool is_held_as_in_memory(const struct util_format_description *desc)
{
    return desc->nr_channels <= 2 && desc->swizzle[3] <= PIPE_SWIZZLE_W &&
           first_reader(desc, 3) == 3;
}

static unsigned channel_of(const struct form *form, unsigned component)
{
    unsigned channel = 0;

    while (form->components[channel] != component)
        channel++;
    return channel;
}

static void choose_encoding(struct form *form, const struct util_format_channel_description *widest)
{
    if (widest->pure_integer) {
        form->encoding = ENCODING_INTEGER;
        form->stored_bits = MAX2(util_next_power_of_two(widest->size), 8);
    } else if (widest->type == UTIL_FORMAT_TYPE_FLOAT) {
        form->encoding = widest->size == 16 ? ENCODING_HALF : ENCODING_FLOAT;
        form->stored_bits = widest->size;
    } else if (widest->normalized && widest->size == 8) {
        form->encoding = ENCODING_NORM8;
    } else if (widest->normalized && widest->size == 10 && !form->is_signed) {
        form->encoding = ENCODING_RGB10A2;
    } else if (widest->normalized && (widest->size < 8 || widest->size == 16)) {
        form->encoding = widest->size < 8 ? ENCODING_HALF : ENCODING_FLOAT;
        form->stored_bits = widest->size < 8 ? 16 : 32;
        form->channels = widest->size < 8 ? 4 : form->channels;
    }
}

/* Channels of one type that are whole bytes, or R, G and B packed together. */
static bool is_plain_colour(const struct util_format_description *desc)
{
    return desc->format != PIPE_FORMAT_NONE && desc->layout == UTIL_FORMAT_LAYOUT_PLAIN &&
           desc->colorspace != UTIL_FORMAT_COLORSPACE_ZS && !desc->is_mixed &&
           util_is_power_of_two_nonzero(desc->block.bits) &&
           (desc->is_array || desc->nr_channels >= 3);
}

static struct form describe(enum pipe_format format)
{
    const struct util_format_description *desc = util_format_description(format);

    if (format == PIPE_FORMAT_R11G11B10_FLOAT)
        return (struct form){.encoding = ENCODING_R11G11B10,
                             .channels = 3,
                             .stored_bits = 8,
                             .components = {0, 1, 2, 3}};
    if (!is_plain_colour(desc))
        return (struct form){.encoding = ENCODING_NONE};

    const struct util_format_channel_description *widest =
        &desc->channel[util_format_get_largest_non_void_channel(format)];
    struct form form = {
        .channels = desc->nr_channels,
        .stored_bits = 8,
        .components = {0, 1, 2, 3},
        .is_signed = widest->type == UTIL_FORMAT_TYPE_SIGNED,
        .is_normalised = widest->normalized,
        .is_srgb = util_format_is_srgb(format),
    };

    for (unsigned i = 0; i < 4; i++) {
        bool is_held = desc->swizzle[i] <= PIPE_SWIZZLE_W;

        form.bits[i] = is_held ? desc->channel[desc->swizzle[i]].size : widest->size;
        if (!is_held || first_reader(desc, i) != i)
            continue;
        if (is_held_as_in_memory(desc))
            form.components[desc->swizzle[i]] = i;
        else
            form.channels = MAX2(form.channels, i + 1);
    }
    if (widest->size <= 32)
        choose_encoding(&form, widest);
    return form;
}

static unsigned word_count(const struct form *form)
{
    return DIV_ROUND_UP(form->channels * form->stored_bits, 32);
}

bool qn_tile_supports_format(enum pipe_format format)
{
    return describe(format).encoding != ENCODING_NONE;
}

bool qn_tile_holds_memory_order(enum pipe_format format)
{
    return is_held_as_in_memory(util_format_description(format));
}

unsigned qn_tile_word_count(enum pipe_format format)
{
    struct form form = describe(format);

    return word_count(&form);
}

enum qn_blkst_format qn_tile_export_format(enum pipe_format format)
{
    struct form form = describe(format);

    if (form.stored_bits == 8)
        return form.encoding == ENCODING_INTEGER ? QN_BLKST_FORMAT_INT8 : QN_BLKST_FORMAT_PACKED;
    return form.stored_bits == 16 ? QN_BLKST_FORMAT_BITS16 : QN_BLKST_FORMAT_BITS32;
}

enum pipe_format qn_tile_blend_format(enum pipe_format format)
{
    const struct util_format_description *desc = util_format_description(format);
    const struct util_format_channel_description *first = &desc->channel[0];

    if (!desc->is_array ||
        (describe(format).channels == desc->nr_channels && !is_held_as_in_memory(desc)))
        return format;
    return util_format_get_array(first->type, first->size, 4, first->normalized,
                                 first->pure_integer);
}

bool qn_tile_layout_init(struct qn_tile_layout *layout, const struct qn_tile_format *tile)
{
    bool multisampled = tile->samples > 1;
    unsigned next_B = 0, end_B = 0;

    /* An unbound attachment before a bound one takes a word. */
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        layout->offset_B[i] = next_B;
        if (tile->spilled & BITFIELD_BIT(i))
            continue;
        next_B += 4 * MAX2(qn_tile_word_count(tile->formats[i]), 1);
        if (tile->formats[i] != PIPE_FORMAT_NONE)
            end_B = next_B;
    }
    layout->marker_B = end_B;
    end_B += tile->spilled ? 4 : 0;

    /* A multisampled render with no tile memory may never finish. */
    layout->sample_size_B = ALIGN_POT(MAX2(end_B, multisampled), SAMPLE_ALIGN_B);
    layout->width_px = TILE_WIDTH_PX;
    layout->height_px = tile->samples == 4 ? TILE_WIDTH_PX / 2 : TILE_WIDTH_PX;
    return end_B <= (multisampled ? LARGEST_MULTISAMPLE_B : 4 * QN_MAX_SAMPLE_WORDS);
}

void qn_tile_spill_to_fit(struct qn_tile_format *tile)
{
    struct qn_tile_layout layout;

    while (!qn_tile_layout_init(&layout, tile)) {
        unsigned widest = 0, most_words = 0;

        u_foreach_bit(i, ~tile->spilled & BITFIELD_MASK(QN_MAX_ATTACHMENTS)) {
            if (qn_tile_word_count(tile->formats[i]) >= most_words) {
                most_words = qn_tile_word_count(tile->formats[i]);
                widest = i;
            }
        }
        tile->spilled |= BITFIELD_BIT(widest);
    }
}

/* In shaders */

static nir_def *with_alpha_of(nir_builder *b, nir_def *colour, nir_def *other)
{
    return nir_vector_insert_imm(b, colour, nir_channel(b, other, 3), 3);
}

static nir_def *normalised_codes(nir_builder *b, const struct form *form, nir_def *rgba,
                                 nir_def **largest)
{
    float limits[4];

    for (unsigned i = 0; i < 4; i++)
        limits[i] = (float)u_uintN_max(form->bits[i] - form->is_signed);
    *largest = nir_imm_vec4(b, limits[0], limits[1], limits[2], limits[3]);
    rgba = form->is_signed ? nir_fclamp(b, rgba, nir_imm_float(b, -1.0f), nir_imm_float(b, 1.0f))
                           : nir_fsat(b, rgba);
    return nir_fround_even(b, nir_fmul(b, rgba, *largest));
}

/* Where the tile is more precise than memory, blending must still see what memory would hold. */
static nir_def *quantise(nir_builder *b, const struct form *form, nir_def *rgba)
{
    nir_def *largest;

    if (!form->is_normalised)
        return rgba;
    rgba = normalised_codes(b, form, rgba, &largest);
    return nir_fdiv(b, rgba, largest);
}

static nir_def *pack_integers(nir_builder *b, const struct form *form, nir_def *rgba)
{
    const unsigned stored[4] = {form->stored_bits, form->stored_bits, form->stored_bits,
                                form->stored_bits};

    if (form->stored_bits == 32)
        return rgba;
    if (form->is_signed)
        rgba = nir_format_mask_uvec(b, nir_format_clamp_sint(b, rgba, form->bits), stored);
    else
        rgba = nir_format_clamp_uint(b, rgba, form->bits);
    return nir_format_bitcast_uvec_unmasked(b, nir_trim_vector(b, rgba, form->channels),
                                            form->stored_bits, 32);
}

/* An unsigned float with a 5-bit exponent, rounded to nearest as a clear colour is. Going through a
 * half would truncate, and would turn large values into infinity. Adding a power of two that is
 * large enough rounds away the low bits, and leaves the rest at the bottom of the sum. */
static nir_def *pack_small_float(nir_builder *b, nir_def *value, unsigned mantissa_bits)
{
    const unsigned dropped_bits = FLOAT_MANTISSA_BITS - mantissa_bits;
    const int infinity = 0x1f << mantissa_bits, least_normal = (int)fui(0x1p-14f);
    const float largest = 0x1p16f - ldexpf(0x1p15f, -(int)mantissa_bits);

    nir_def *finite = nir_fclamp(b, value, nir_imm_float(b, 0), nir_imm_float(b, largest));
    nir_def *power = nir_imax_imm(b, nir_iand_imm(b, finite, FLOAT_EXPONENT_MASK), least_normal);
    nir_def *rounder = nir_iadd_imm(b, power, dropped_bits << FLOAT_MANTISSA_BITS);
    nir_def *code = nir_iadd(b, nir_isub(b, nir_fadd(b, finite, rounder), rounder),
                             nir_ushr_imm(b, nir_iadd_imm(b, power, -least_normal), dropped_bits));

    code = nir_bcsel(b, nir_feq_imm(b, value, INFINITY), nir_imm_int(b, infinity), code);
    return nir_bcsel(b, nir_fneu(b, value, value), nir_imm_int(b, infinity | 1), code);
}

static nir_def *pack_r11g11b10(nir_builder *b, nir_def *rgba)
{
    static const unsigned bits[3] = {11, 11, 10};
    nir_def *codes[3];

    for (unsigned i = 0; i < 3; i++)
        codes[i] = pack_small_float(b, nir_channel(b, rgba, i), bits[i] - 5);
    return nir_format_pack_uint_unmasked(b, nir_vec(b, codes, 3), bits, 3);
}

static nir_def *pack(nir_builder *b, const struct form *form, nir_def *rgba)
{
    nir_def *largest;

    if (form->is_srgb)
        rgba = with_alpha_of(b, nir_format_linear_to_srgb(b, rgba), rgba);
    rgba = nir_swizzle(b, rgba, form->components, 4);
    switch (form->encoding) {
    case ENCODING_NORM8:
        return form->is_signed ? nir_pack_snorm_4x8(b, rgba) : nir_pack_unorm_4x8(b, rgba);
    case ENCODING_RGB10A2:
        return nir_format_pack_uint_unmasked(
            b, nir_f2u32(b, normalised_codes(b, form, rgba, &largest)), rgb10a2_bits, 4);
    case ENCODING_R11G11B10:
        return pack_r11g11b10(b, rgba);
    case ENCODING_INTEGER:
        return pack_integers(b, form, rgba);
    case ENCODING_HALF:
        rgba = quantise(b, form, rgba);
        return nir_vec2(b, nir_pack_half_2x16(b, nir_channels(b, rgba, BITFIELD_RANGE(0, 2))),
                        nir_pack_half_2x16(b, nir_channels(b, rgba, BITFIELD_RANGE(2, 2))));
    default:
        return quantise(b, form, rgba);
    }
}

static nir_def *unpack_channel(nir_builder *b, const struct form *form, nir_def *const *words,
                               unsigned component)
{
    const unsigned channel = channel_of(form, component);
    unsigned first = channel * form->stored_bits % 32;
    nir_def *word = words[channel * form->stored_bits / 32];

    switch (form->encoding) {
    case ENCODING_NORM8:
        word = form->is_signed ? nir_unpack_snorm_4x8(b, word) : nir_unpack_unorm_4x8(b, word);
        word = nir_channel(b, word, channel);
        return form->is_srgb && component < 3 ? nir_format_srgb_to_linear(b, word) : word;
    case ENCODING_RGB10A2:
        word = qn_extract_bits(b, word, channel * rgb10a2_bits[0], rgb10a2_bits[channel], false);
        return nir_fdiv_imm(b, nir_u2f32(b, word), (double)u_uintN_max(rgb10a2_bits[channel]));
    case ENCODING_R11G11B10:
        return nir_channel(b, nir_format_unpack_11f11f10f(b, word), channel);
    case ENCODING_INTEGER:
        return qn_extract_bits(b, word, first, form->stored_bits, form->is_signed);
    case ENCODING_HALF:
        return first ? nir_unpack_half_2x16_split_y(b, word)
                     : nir_unpack_half_2x16_split_x(b, word);
    default:
        /* A clear, a load and a draw may each leave another float for the same code. */
        return nir_channel(b, quantise(b, form, nir_replicate(b, word, 4)), channel);
    }
}

/* What a channel that the format lacks reads as. */
static nir_def *absent_channel(nir_builder *b, const struct form *form, enum pipe_swizzle swizzle)
{
    if (swizzle != PIPE_SWIZZLE_1)
        return nir_imm_int(b, 0);
    return form->encoding == ENCODING_INTEGER ? nir_imm_int(b, 1) : nir_imm_float(b, 1.0f);
}

/* Packing and unpacking are exact, so that no bit depends on what the optimiser could fuse them
 * with, which differs between the tile and memory. */
static nir_def *unpack_colour(nir_builder *b, enum pipe_format format, nir_def *const *words)
{
    const struct util_format_description *desc = util_format_description(format);
    struct form form = describe(format);
    const bool was_exact = b->exact;
    nir_def *rgba[4];

    b->exact = true;
    for (unsigned i = 0; i < 4; i++) {
        rgba[i] = desc->swizzle[i] <= PIPE_SWIZZLE_W
                      ? unpack_channel(b, &form, words, first_reader(desc, i))
                      : absent_channel(b, &form, desc->swizzle[i]);
    }
    b->exact = was_exact;
    return nir_vec(b, rgba, 4);
}

static nir_def *pack_colour(nir_builder *b, enum pipe_format format, nir_def *rgba)
{
    const struct util_format_description *desc = util_format_description(format);
    struct form form = describe(format);

    for (unsigned i = 0; i < 4; i++) {
        if (desc->swizzle[i] > PIPE_SWIZZLE_W)
            rgba = nir_vector_insert_imm(b, rgba, absent_channel(b, &form, desc->swizzle[i]), i);
    }

    const bool was_exact = b->exact;

    b->exact = true;
    rgba = pack(b, &form, rgba);
    b->exact = was_exact;
    return rgba;
}

nir_def *qn_tile_load_colour(nir_builder *b, enum pipe_format format, unsigned offset_B,
                             nir_def *sample_mask)
{
    nir_def *words[4] = {0};

    for (unsigned i = 0; i < qn_tile_word_count(format); i++)
        words[i] = nir_load_tile_quince(b, sample_mask, .base = offset_B / 4 + i);
    return unpack_colour(b, format, words);
}

void qn_tile_store_colour(nir_builder *b, enum pipe_format format, unsigned offset_B,
                          nir_def *sample_mask, nir_def *rgba)
{
    nir_def *words = pack_colour(b, format, rgba);

    for (unsigned i = 0; i < qn_tile_word_count(format); i++)
        nir_store_tile_quince(b, nir_channel(b, words, i), sample_mask, .base = offset_B / 4 + i);
}

static nir_def *round_colour(nir_builder *b, enum pipe_format format, nir_def *rgba)
{
    nir_def *packed = pack_colour(b, format, rgba), *words[4] = {0};

    for (unsigned i = 0; i < qn_tile_word_count(format); i++)
        words[i] = nir_channel(b, packed, i);
    return unpack_colour(b, format, words);
}

/* The encodings of sRGB and R11G11B10 are done here alone, and their words move unchanged. */
enum pipe_format qn_tile_texel_format(enum pipe_format format)
{
    return format == PIPE_FORMAT_R11G11B10_FLOAT ? PIPE_FORMAT_R32_UINT
                                                 : util_format_linear(format);
}

nir_def *qn_tile_colour_to_texel(nir_builder *b, enum pipe_format format, nir_def *rgba)
{
    if (qn_tile_texel_format(format) == format)
        return round_colour(b, format, rgba);

    nir_def *word = pack_colour(b, format, rgba);

    return unpack_colour(b, qn_tile_texel_format(format), &word);
}

nir_def *qn_tile_colour_from_texel(nir_builder *b, enum pipe_format format, nir_def *texel)
{
    if (qn_tile_texel_format(format) == format)
        return round_colour(b, format, texel);

    nir_def *word = pack_colour(b, qn_tile_texel_format(format), texel);

    return unpack_colour(b, format, &word);
}

/* On the host */

static uint32_t pack_clear_channel(const struct form *form, unsigned channel, uint32_t value)
{
    unsigned bits = form->bits[channel];
    float real = uif(value);

    if (form->encoding == ENCODING_INTEGER) {
        return form->is_signed ? (uint32_t)_mesa_signed_to_signed((int32_t)value, bits)
                               : _mesa_unsigned_to_unsigned(value, bits);
    }
    if (form->is_srgb && channel < 3)
        return util_format_linear_float_to_srgb_8unorm(real);
    if (form->is_normalised) {
        int code = form->is_signed ? _mesa_float_to_snorm(real, bits)
                                   : (int)_mesa_float_to_unorm(real, bits);

        if (form->stored_bits == 8)
            return code;
        real = (float)code / (float)u_uintN_max(bits - form->is_signed);
    }
    return form->encoding == ENCODING_HALF ? _mesa_float_to_half(real) : fui(real);
}

void qn_tile_pack_clear(struct qn_background_values *values, const struct qn_tile_format *tile,
                        unsigned attachment, const uint32_t rgba[4])
{
    const struct util_format_description *desc = util_format_description(tile->formats[attachment]);
    struct form form = describe(tile->formats[attachment]);
    uint32_t one = form.encoding == ENCODING_INTEGER ? 1 : fui(1.0f);
    struct qn_tile_layout layout;

    qn_tile_layout_init(&layout, tile);

    uint32_t *words = &values->clear_words[layout.offset_B[attachment] / 4];

    memset(words, 0, sizeof(*words) * word_count(&form));
    if (form.encoding == ENCODING_R11G11B10) {
        words[0] = float3_to_r11g11b10f((float[]){uif(rgba[0]), uif(rgba[1]), uif(rgba[2])});
        return;
    }
    for (unsigned i = 0, first = 0; i < form.channels; i++) {
        unsigned bits = form.encoding == ENCODING_RGB10A2 ? rgb10a2_bits[i] : form.stored_bits;
        unsigned c = form.components[i];
        uint32_t code =
            pack_clear_channel(&form, c, desc->swizzle[c] == PIPE_SWIZZLE_1 ? one : rgba[c]);

        words[first / 32] |= (code & BITFIELD_MASK(bits)) << first % 32;
        first += bits;
    }
}

bool qn_tile_has_integers(const struct qn_tile_format *tile)
{
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        if (util_format_is_pure_integer(tile->formats[i]))
            return true;
    }
    return false;
}
