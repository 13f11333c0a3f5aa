/* Loads vertex attributes and converts them: the hardware has no vertex fetch. */
#include "driver/compiler/passes/passes.h"
#include "util/format/u_format.h"

#define FIXED_POINT_ONE 65536.0

/* One element in memory, loaded as pieces of the widest size that its alignment allows. */
struct element {
    struct qn_memory_access access;
    nir_def *words; /* All that is needed of it, where the pieces are words. */
};

bool qn_supports_attribute_format(enum pipe_format format)
{
    const struct util_format_description *desc = util_format_description(format);

    if (format == PIPE_FORMAT_R11G11B10_FLOAT)
        return true;
    if (format == PIPE_FORMAT_NONE || !desc->nr_channels ||
        desc->layout != UTIL_FORMAT_LAYOUT_PLAIN ||
        desc->colorspace != UTIL_FORMAT_COLORSPACE_RGB || desc->block.bits % 8)
        return false;
    for (unsigned i = 0; i < desc->nr_channels; i++) {
        if (desc->channel[i].size > 32)
            return false;
    }
    return true;
}

static nir_def *element_number(nir_builder *b, struct qn_lowering *state, unsigned attribute,
                               enum qn_attribute_step step)
{
    if (step == QN_STEP_VERTEX)
        return nir_load_vertex_id(b);

    nir_def *instance = nir_load_instance_id(b);

    if (step == QN_STEP_DIVIDED) {
        nir_def *divisor = QN_STAGE_VALUE(b, state, struct qn_vertex_values, divisors[attribute]);

        instance = nir_udiv(b, instance, divisor);
    }
    return nir_iadd(b, instance, nir_load_base_instance(b));
}

static struct qn_memory_access locate_element(nir_builder *b, struct qn_lowering *state,
                                              unsigned attribute,
                                              const struct qn_attribute_key *key,
                                              nir_def **is_inside)
{
    nir_def *values = QN_STAGE_VALUE(b, state, struct qn_vertex_values, attributes[attribute]);
    nir_def *number = element_number(b, state, attribute, key->step);
    unsigned sizes = util_format_get_blocksize(key->format) | key->alignment_B | 4;

    *is_inside = nir_uge(b, nir_channel(b, values, 3), number);
    return (struct qn_memory_access){
        .base = nir_pack_64_2x32_split(b, nir_channel(b, values, 0), nir_channel(b, values, 1)),
        .index =
            nir_imul(b, nir_umin(b, number, nir_channel(b, values, 3)), nir_channel(b, values, 2)),
        .element_size_B = sizes & -sizes,
        .access = ACCESS_CAN_REORDER,
    };
}

static nir_def *load_piece(nir_builder *b, const struct element *element, unsigned piece)
{
    struct qn_memory_access access = element->access;

    if (element->words)
        return nir_channel(b, element->words, piece);
    access.index = nir_iadd_imm_nuw(b, access.index, (uint64_t)piece * access.element_size_B);
    return qn_nir_load(b, &access, 1);
}

/* A word that holds the channel, from bit *first up. */
static nir_def *load_channel(nir_builder *b, const struct element *element,
                             const struct util_format_channel_description *channel, unsigned *first)
{
    unsigned piece_bits = 8 * element->access.element_size_B;
    unsigned piece = channel->shift / piece_bits;
    nir_def *word = load_piece(b, element, piece);

    *first = channel->shift % piece_bits;
    for (unsigned have = piece_bits; have < *first + channel->size; have += piece_bits)
        word = nir_ior(b, word, nir_ishl_imm(b, load_piece(b, element, ++piece), have));
    return word;
}

static nir_def *convert_normalised(nir_builder *b, nir_def *word, unsigned first, unsigned bits,
                                   bool is_signed)
{
    if (bits == 8 && first % 8 == 0) {
        nir_def *all = is_signed ? nir_unpack_snorm_4x8(b, word) : nir_unpack_unorm_4x8(b, word);

        return nir_channel(b, all, first / 8);
    }
    if (bits == 16) {
        nir_def *all = is_signed ? nir_unpack_snorm_2x16(b, word) : nir_unpack_unorm_2x16(b, word);

        return nir_channel(b, all, first / 16);
    }

    nir_def *code = qn_extract_bits(b, word, first, bits, is_signed);

    if (!is_signed)
        return nir_fmul_imm(b, nir_u2f32(b, code), 1.0 / (double)u_uintN_max(bits));
    return nir_fmax(b, nir_fmul_imm(b, nir_i2f32(b, code), 1.0 / (double)u_intN_max(bits)),
                    nir_imm_float(b, -1.0f));
}

static nir_def *fetch_channel(nir_builder *b, const struct element *element,
                              const struct util_format_channel_description *channel)
{
    unsigned first;
    nir_def *word = load_channel(b, element, channel, &first);
    bool is_signed = channel->type == UTIL_FORMAT_TYPE_SIGNED;

    if (channel->type == UTIL_FORMAT_TYPE_FIXED)
        return nir_fmul_imm(b, nir_i2f32(b, word), 1.0 / FIXED_POINT_ONE);
    if (channel->type == UTIL_FORMAT_TYPE_FLOAT) {
        if (channel->size == 32)
            return word;
        if (channel->size < 16) { /* It is a half without its sign and its last bits. */
            nir_def *code = qn_extract_bits(b, word, first, channel->size, false);

            return nir_unpack_half_2x16_split_x(b, nir_ishl_imm(b, code, 15 - channel->size));
        }
        return first ? nir_unpack_half_2x16_split_y(b, word)
                     : nir_unpack_half_2x16_split_x(b, word);
    }
    if (channel->normalized)
        return convert_normalised(b, word, first, channel->size, is_signed);

    nir_def *code = qn_extract_bits(b, word, first, channel->size, is_signed);

    if (channel->pure_integer)
        return code;
    return is_signed ? nir_i2f32(b, code) : nir_u2f32(b, code);
}

static unsigned words_needed(const struct util_format_description *desc, unsigned mask)
{
    unsigned words = 1;

    u_foreach_bit(i, mask) {
        if (desc->swizzle[i] <= PIPE_SWIZZLE_W)
            words = MAX2(words, desc->channel[desc->swizzle[i]].shift / 32 + 1u);
    }
    return words;
}

static nir_def *fetch_attribute(nir_builder *b, struct qn_lowering *state, unsigned attribute,
                                const struct qn_attribute_key *key, unsigned mask,
                                bool zeroes_outside)
{
    if (key->format == PIPE_FORMAT_NONE)
        return nir_imm_vec4(b, 0.0f, 0.0f, 0.0f, 1.0f);

    const struct util_format_description *desc = util_format_description(key->format);
    nir_def *is_inside;
    struct element element = {.access = locate_element(b, state, attribute, key, &is_inside)};
    nir_def *one =
        util_format_is_pure_integer(key->format) ? nir_imm_int(b, 1) : nir_imm_float(b, 1.0f);
    nir_def *components[4];

    if (element.access.element_size_B == 4)
        element.words = qn_nir_load(b, &element.access, words_needed(desc, mask));
    for (unsigned i = 0; i < 4; i++) {
        if ((mask & BITFIELD_BIT(i)) && desc->swizzle[i] <= PIPE_SWIZZLE_W)
            components[i] = fetch_channel(b, &element, &desc->channel[desc->swizzle[i]]);
        else
            components[i] = desc->swizzle[i] == PIPE_SWIZZLE_1 ? one : nir_imm_int(b, 0);
        if (zeroes_outside && desc->swizzle[i] <= PIPE_SWIZZLE_W)
            components[i] = nir_bcsel(b, is_inside, components[i], nir_imm_int(b, 0));
    }
    return nir_vec(b, components, 4);
}

static unsigned attribute_of(nir_intrinsic_instr *load)
{
    return (nir_intrinsic_base(load) + nir_src_as_uint(load->src[0])) % QN_MAX_ATTRIBUTES;
}

static bool find_components(UNUSED nir_builder *b, nir_intrinsic_instr *load, void *data)
{
    uint8_t *masks = data;

    if (load->intrinsic == nir_intrinsic_load_input)
        masks[attribute_of(load)] |= nir_def_components_read(&load->def)
                                     << nir_intrinsic_component(load);
    return false;
}

static bool replace_input(nir_builder *b, nir_intrinsic_instr *load, void *data)
{
    nir_def **attributes = data;

    if (load->intrinsic != nir_intrinsic_load_input || !attributes[attribute_of(load)])
        return false;

    unsigned mask = BITFIELD_RANGE(nir_intrinsic_component(load), load->def.num_components);

    b->cursor = nir_before_instr(&load->instr);
    nir_def_replace(&load->def, nir_channels(b, attributes[attribute_of(load)], mask));
    return true;
}

bool qn_nir_lower_vertex_fetch(nir_shader *nir, struct qn_lowering *state,
                               const struct qn_attribute_key *keys, bool zeroes_outside)
{
    nir_builder b = nir_builder_at(nir_before_impl(nir_shader_get_entrypoint(nir)));
    uint8_t masks[QN_MAX_ATTRIBUTES] = {0};
    nir_def *attributes[QN_MAX_ATTRIBUTES] = {0};

    nir_shader_intrinsics_pass(nir, find_components, nir_metadata_all, masks);
    for (unsigned i = 0; i < QN_MAX_ATTRIBUTES; i++) {
        if (masks[i])
            attributes[i] = fetch_attribute(&b, state, i, &keys[i], masks[i], zeroes_outside);
    }
    return nir_shader_intrinsics_pass(nir, replace_input, nir_metadata_control_flow, attributes);
}

void qn_nir_send_attributes(nir_builder *b, struct qn_lowering *state,
                            const struct qn_vertex_prolog_key *key)
{
    unsigned word = 0;

    for (unsigned i = 0; i < QN_MAX_ATTRIBUTES; i++) {
        unsigned mask = key->components[i];
        nir_def *attribute =
            mask ? fetch_attribute(b, state, i, &key->attributes[i], mask, key->zeroes_outside)
                 : NULL;

        u_foreach_bit(component, mask)
            nir_store_passed_quince(b, nir_channel(b, attribute, component), .base = word++);
    }
}

bool qn_nir_receive_attributes(nir_shader *nir, uint8_t components[QN_MAX_ATTRIBUTES])
{
    nir_builder b = nir_builder_at(nir_before_impl(nir_shader_get_entrypoint(nir)));
    nir_def *attributes[QN_MAX_ATTRIBUTES] = {0};
    unsigned word = 0;

    nir_shader_intrinsics_pass(nir, find_components, nir_metadata_all, components);
    for (unsigned i = 0; i < QN_MAX_ATTRIBUTES; i++) {
        nir_def *words[4];

        if (!components[i])
            continue;
        for (unsigned c = 0; c < 4; c++) {
            words[c] = components[i] & BITFIELD_BIT(c) ? nir_load_passed_quince(&b, .base = word++)
                                                       : nir_imm_int(&b, 0);
        }
        attributes[i] = nir_vec(&b, words, 4);
    }
    return nir_shader_intrinsics_pass(nir, replace_input, nir_metadata_control_flow, attributes);
}
