/*
 * Loads and stores texels whose format the shader learns only from their qn_image_values: those of
 * buffer textures, and of images that name no format.
 *
 * Every component is a bit field, so one piece of code serves all formats. All lanes that use one
 * image take the same branches, and with a constant handle the preamble does the arithmetic on the
 * format itself.
 */
#include "driver/compiler/passes/images.h"
#include "util/format/u_format.h"

#define HALF_BITS 16
#define HALF_MAGNITUDE_BITS 15

/* ---- The description ---- */

static bool has_like_channels(const struct util_format_description *desc)
{
    for (unsigned i = 0; i < desc->nr_channels; i++) {
        const struct util_format_channel_description *channel = &desc->channel[i];
        bool is_number = channel->type == UTIL_FORMAT_TYPE_FLOAT || channel->pure_integer ||
                         (channel->normalized && channel->size <= HALF_BITS);

        if (channel->type != UTIL_FORMAT_TYPE_VOID && !is_number)
            return false;
    }
    return !desc->is_mixed;
}

bool qn_describe_texel_format(enum pipe_format format, struct qn_format_values *out)
{
    const struct util_format_description *desc = util_format_description(format);
    bool is_packed_float = format == PIPE_FORMAT_R11G11B10_FLOAT;

    *out = (struct qn_format_values){0};
    /* One load fetches a byte, a half word or whole words. */
    if (!is_packed_float && (!qn_supports_attribute_format(format) || !has_like_channels(desc) ||
                             (desc->block.bits > 16 && desc->block.bits % 32)))
        return false;

    for (unsigned c = 0; c < 4; c++) {
        if (desc->swizzle[c] > PIPE_SWIZZLE_W)
            continue;

        struct util_format_channel_description channel = desc->channel[desc->swizzle[c]];

        if (is_packed_float) {
            channel = (struct util_format_channel_description){
                .type = UTIL_FORMAT_TYPE_FLOAT, .size = c < 2 ? 11 : 10, .shift = 11 * c};
        }
        if (channel.shift / 32 > c)
            return false;
        out->first_bits |= (uint32_t)channel.shift << 8 * c;
        out->widths |= (uint32_t)channel.size << 8 * c;
        out->is_signed = channel.type != UTIL_FORMAT_TYPE_UNSIGNED && !is_packed_float;
        out->number = channel.pure_integer ? QN_TEXELS_INTEGER
                      : channel.normalized ? QN_TEXELS_NORMALISED
                                           : QN_TEXELS_FLOAT;
        if (channel.normalized)
            out->steps[c] = 1.0f / (float)u_uintN_max(channel.size - out->is_signed);
    }
    return true;
}

bool qn_supports_texel_format(enum pipe_format format)
{
    return qn_describe_texel_format(format, &(struct qn_format_values){0});
}

/* One component of it, in a shader. */
struct field {
    nir_def *word, *shift, *width;
    nir_def *step;
    nir_def *is_signed, *is_normalised;
};

static struct field find_field(nir_builder *b, const struct qn_image *image, unsigned component)
{
    nir_def *first = qn_extract_bits(b, nir_channel(b, image->format, 0), 8 * component, 8, false);
    nir_def *kinds = nir_channel(b, image->format, 2);

    return (struct field){
        .word = nir_ushr_imm(b, first, 5),
        .shift = nir_iand_imm(b, first, 31),
        .width = qn_extract_bits(b, nir_channel(b, image->format, 1), 8 * component, 8, false),
        .step = nir_channel(b, image->steps, component),
        .is_signed = nir_ine_imm(b, nir_ushr_imm(b, kinds, 16), 0),
        .is_normalised = nir_ieq_imm(b, nir_iand_imm(b, kinds, UINT16_MAX), QN_TEXELS_NORMALISED),
    };
}

/* A small float is a half with no sign and fewer bits of mantissa. This many are missing. */
static nir_def *missing_half_bits(nir_builder *b, const struct field *field)
{
    return nir_usub_sat(b, nir_imm_int(b, HALF_MAGNITUDE_BITS), field->width);
}

static nir_def *field_mask(nir_builder *b, const struct field *field)
{
    return nir_bcsel(b, nir_ieq_imm(b, field->width, 0), nir_imm_int(b, 0),
                     nir_ushr(b, nir_imm_int(b, -1), nir_isub_imm(b, 32, field->width)));
}

static nir_def *largest_code(nir_builder *b, const struct field *field)
{
    return nir_ushr(b, field_mask(b, field), nir_b2i32(b, field->is_signed));
}

/* ---- Memory ---- */

static const unsigned element_sizes_B[] = {4, 16, 8, 1, 2, 12};

/* Loads the texel's words, with zeros for the rest of four; or stores them, if they are given. */
static nir_def *access_words(nir_builder *b, const struct qn_image *image, nir_def *index,
                             enum gl_access_qualifier access, nir_def *stored, unsigned attempt)
{
    if (attempt == ARRAY_SIZE(element_sizes_B))
        return stored ? NULL : nir_imm_zero(b, 4, 32);

    unsigned size_B = element_sizes_B[attempt], words = DIV_ROUND_UP(size_B, 4);
    nir_def *loaded = NULL;

    nir_push_if(b, nir_ieq_imm(b, image->element_B, size_B));

    const struct qn_memory_access texel = qn_texel_access(b, size_B, image->address, index, access);

    if (stored)
        qn_nir_store(b, &texel, nir_trim_vector(b, stored, words));
    else
        loaded = nir_pad_vector_imm_int(b, qn_nir_load(b, &texel, words), 0, 4);
    nir_push_else(b, NULL);

    nir_def *otherwise = access_words(b, image, index, access, stored, attempt + 1);

    nir_pop_if(b, NULL);
    return stored ? NULL : nir_if_phi(b, loaded, otherwise);
}

/* ---- Loads ---- */

/* The quotient, correctly rounded as a texture's is. The product with the step may be one off. */
static nir_def *normalise(nir_builder *b, const struct field *field, nir_def *code)
{
    const bool was_exact = b->exact;

    b->exact = true;

    nir_def *whole = nir_i2f32(b, code), *near = nir_fmul(b, whole, field->step);
    nir_def *rest = nir_ffma(b, nir_fneg(b, near), nir_u2f32(b, largest_code(b, field)), whole);
    nir_def *quotient = nir_ffma(b, rest, field->step, near);

    b->exact = was_exact;
    return nir_fmax(b, quotient, nir_imm_float(b, -1.0f));
}

static nir_def *unpack_component(nir_builder *b, const struct field *field, nir_def *word,
                                 bool is_float)
{
    nir_def *spare_bits = nir_isub_imm(b, 32, field->width);
    nir_def *at_top = nir_ishl(b, word, nir_isub(b, spare_bits, field->shift));
    nir_def *code = nir_bcsel(b, field->is_signed, nir_ishr(b, at_top, spare_bits),
                              nir_ushr(b, at_top, spare_bits));

    if (!is_float)
        return code;

    nir_def *normalised = normalise(b, field, code);
    nir_def *half = nir_unpack_half_2x16_split_x(b, nir_ishl(b, code, missing_half_bits(b, field)));

    return nir_bcsel(b, field->is_normalised, normalised, half);
}

static nir_def *unpack_texel(nir_builder *b, const struct qn_image *image, nir_def *words,
                             bool is_float)
{
    struct field fields[4];
    nir_def *whole[4], *parts[4];

    for (unsigned c = 0; c < 4; c++) {
        fields[c] = find_field(b, image, c);
        whole[c] = nir_channel(b, words, 0);
        for (unsigned w = 1; w <= c; w++) {
            whole[c] =
                nir_bcsel(b, nir_ieq_imm(b, fields[c].word, w), nir_channel(b, words, w), whole[c]);
        }
    }

    /* Components of 32 bits are as they are stored. */
    nir_def *raw = nir_vec(b, whole, 4);

    nir_push_if(b, nir_inot(b, nir_test_mask(b, nir_channel(b, image->format, 1), 0x20202020)));
    for (unsigned c = 0; c < 4; c++)
        parts[c] = unpack_component(b, &fields[c], whole[c], is_float);

    nir_def *unpacked = nir_vec(b, parts, 4);

    nir_pop_if(b, NULL);

    nir_def *texel = nir_if_phi(b, unpacked, raw);

    for (unsigned c = 0; c < 4; c++) {
        nir_def *absent = nir_imm_int(b, c < 3 ? 0 : is_float ? (int)fui(1.0f) : 1);

        parts[c] =
            nir_bcsel(b, nir_ieq_imm(b, fields[c].width, 0), absent, nir_channel(b, texel, c));
    }
    return nir_vec(b, parts, 4);
}

nir_def *qn_nir_load_any_texel(nir_builder *b, const struct qn_image *image, nir_def *inside,
                               nir_def *index, enum gl_access_qualifier access, nir_alu_type type)
{
    nir_def *zeros = nir_imm_zero(b, 4, 32);

    nir_push_if(b, inside);

    nir_def *words = access_words(b, image, index, access & ~ACCESS_CAN_SPECULATE, NULL, 0);

    nir_pop_if(b, NULL);
    return unpack_texel(b, image, nir_if_phi(b, words, zeros),
                        nir_alu_type_get_base_type(type) == nir_type_float);
}

/* ---- Stores ---- */

/* `largest` is the largest positive code. */
static nir_def *pack_float(nir_builder *b, const struct field *field, nir_def *largest,
                           nir_def *value)
{
    nir_def *least =
        nir_bcsel(b, field->is_signed, nir_imm_float(b, -1.0f), nir_imm_float(b, 0.0f));
    nir_def *scaled =
        nir_fmul(b, nir_fclamp(b, value, least, nir_imm_float(b, 1.0f)), nir_u2f32(b, largest));

    /* A small float has no negative values, but it has NaN. */
    bool was_exact = b->exact;

    b->exact = true;

    nir_def *is_lost = nir_iand(b, nir_inot(b, field->is_signed), nir_fle_imm(b, value, 0));

    b->exact = was_exact;

    nir_def *zero = nir_imm_float(b, 0.0f);
    nir_def *half = nir_pack_half_2x16_split(b, nir_bcsel(b, is_lost, zero, value), zero);
    nir_def *code = nir_bcsel(b, field->is_normalised, nir_f2i32(b, nir_fround_even(b, scaled)),
                              nir_ushr(b, half, missing_half_bits(b, field)));

    return nir_bcsel(b, nir_ieq_imm(b, field->width, 32), value, code);
}

static nir_def *pack_component(nir_builder *b, const struct field *field, nir_def *value,
                               bool is_float)
{
    nir_def *largest = largest_code(b, field);
    nir_def *code = is_float ? pack_float(b, field, largest, value)
                             : nir_bcsel(b, field->is_signed,
                                         nir_iclamp(b, value, nir_inot(b, largest), largest),
                                         nir_umin(b, value, largest));

    return nir_ishl(b, nir_iand(b, code, field_mask(b, field)), field->shift);
}

void qn_nir_store_any_texel(nir_builder *b, const struct qn_image *image, nir_def *inside,
                            nir_def *index, enum gl_access_qualifier access, nir_alu_type type,
                            nir_def *rgba)
{
    nir_def *zero = nir_imm_int(b, 0), *words[4] = {zero, zero, zero, zero};
    const struct field red = find_field(b, image, 0);

    for (unsigned c = 0; c < 4; c++) {
        struct field field = find_field(b, image, c);

        /* Luminance and intensity are read as several components, and stored from red alone. */
        if (c > 0) {
            nir_def *is_red =
                nir_iand(b, nir_ieq(b, field.word, red.word), nir_ieq(b, field.shift, red.shift));

            field.width =
                nir_bcsel(b, nir_iand(b, is_red, nir_ine_imm(b, red.width, 0)), zero, field.width);
        }

        nir_def *bits = pack_component(b, &field, nir_channel(b, rgba, c),
                                       nir_alu_type_get_base_type(type) == nir_type_float);

        for (unsigned w = 0; w <= c; w++)
            words[w] =
                nir_ior(b, words[w], nir_bcsel(b, nir_ieq_imm(b, field.word, w), bits, zero));
    }

    nir_def *packed = nir_vec(b, words, 4);

    nir_push_if(b, inside);
    access_words(b, image, index, access, packed, 0);
    nir_pop_if(b, NULL);
}
