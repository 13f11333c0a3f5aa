/* Makes the results that the texture unit cannot: the texels of a buffer, a border of shared
 * exponents, and a swizzled comparison. */
#include "driver/compiler/passes/images.h"
#include "driver/compiler/passes/textures.h"

nir_def *qn_fetch_from_buffer(nir_builder *b, const nir_tex_instr *tex,
                              const struct qn_sampling_key *key)
{
    unsigned slot = tex->texture_index;
    enum pipe_format format = key->buffer_formats[slot % QN_MAX_SAMPLERS];
    nir_def *address =
        qn_load_texture_words(b, slot, offsetof(struct qn_texture_values, buffer_address), 2);
    nir_def *index = nir_channel(b, qn_texture_source(tex, nir_tex_src_coord), 0);
    nir_def *inside = nir_ult(b, index, QN_TEXTURE_VALUE(b, slot, width_px));

    if (format == PIPE_FORMAT_NONE)
        format = PIPE_FORMAT_R32G32B32A32_UINT;

    nir_def *texel =
        qn_nir_load_texel(b, format, nir_pack_64_2x32(b, address),
                          nir_bcsel(b, inside, index, nir_imm_int(b, 0)), ACCESS_CAN_REORDER);

    return nir_trim_vector(b, nir_bcsel(b, inside, texel, qn_nir_zero_texel(b, format)),
                           tex->def.num_components);
}

/* A black border and a white one give results that differ by the border's weight. */
static void add_border(nir_builder *b, nir_tex_instr *black, unsigned white_sampler)
{
    nir_tex_instr *white = nir_instr_as_tex(nir_instr_clone(b->shader, &black->instr));

    white->sampler_index = white_sampler;
    b->cursor = nir_before_instr(&black->instr);
    nir_builder_instr_insert(b, &white->instr);
    b->cursor = nir_after_instr(&black->instr);

    nir_def *border = qn_load_texture_words(b, black->texture_index,
                                            offsetof(struct qn_texture_values, border), 4);

    border = black->op == nir_texop_tg4 ? nir_channel(b, border, black->component)
                                        : nir_trim_vector(b, border, black->def.num_components);

    nir_def *result = nir_ffma(b, nir_fsub(b, &white->def, &black->def), border, &black->def);

    nir_def_rewrite_uses_after(&black->def, result, result->parent_instr);
}

/* The hardware returns a comparison in one channel; desktop GL's oldest functions want four. */
static void swizzle_comparison(nir_builder *b, nir_tex_instr *tex)
{
    unsigned count = tex->def.num_components;

    tex->is_new_style_shadow = true;
    tex->def.num_components = 1;
    b->cursor = nir_after_instr(&tex->instr);

    nir_def *compared = QN_TEXTURE_VALUE(b, tex->texture_index, compared_channels);
    nir_def *ones = QN_TEXTURE_VALUE(b, tex->texture_index, one_channels);
    nir_def *channels[4];

    for (unsigned i = 0; i < count; i++) {
        channels[i] = nir_bcsel(b, nir_test_mask(b, compared, BITFIELD_BIT(i)), &tex->def,
                                nir_b2f32(b, nir_test_mask(b, ones, BITFIELD_BIT(i))));
    }

    nir_def *all = nir_vec(b, channels, count);

    nir_def_rewrite_uses_after(&tex->def, all, all->parent_instr);
}

static bool finish_result(nir_builder *b, nir_instr *instr, void *data)
{
    const struct qn_shader_resources *resources = data;

    if (instr->type != nir_instr_type_tex || !qn_texture_is_sampled(nir_instr_as_tex(instr)))
        return false;

    nir_tex_instr *tex = nir_instr_as_tex(instr);
    uint32_t slot = BITFIELD_BIT(tex->texture_index);

    if (qn_texture_compares_once(tex) && (resources->unswizzled_textures & slot)) {
        swizzle_comparison(b, tex);
        return true;
    }
    if (tex->is_shadow || !(resources->white_borders & slot))
        return false;
    add_border(b, tex,
               resources->sampler_count + resources->uses_fetch_sampler +
                   util_bitcount(resources->white_borders & (slot - 1)));
    return true;
}

bool qn_nir_finish_texture_results(nir_shader *nir, struct qn_shader_resources *resources,
                                   const struct qn_sampling_key *key)
{
    unsigned used = resources->sampler_count + resources->uses_fetch_sampler;

    u_foreach_bit(slot, key->added_border & BITFIELD_MASK(resources->sampler_count)) {
        if (used++ < QN_MAX_SAMPLER_SLOTS)
            resources->white_borders |= BITFIELD_BIT(slot);
    }
    return (resources->white_borders || resources->unswizzled_textures) &&
           nir_shader_instructions_pass(nir, finish_result, nir_metadata_control_flow, resources);
}
