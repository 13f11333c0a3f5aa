/* Reads input attachments from the tile where the key finds them there, and else as textures.
 * A shader that reads its colour output gets the attachment in the same way. */
#include "driver/compiler/passes/spilled_colours.h"
#include "driver/compiler/passes/textures.h"
#include "driver/compiler/tile_format.h"

struct lowering {
    struct qn_lowering *state;
    const struct qn_fragment_key *key;
};

nir_tex_instr *qn_nir_read_input_attachment(nir_builder *b, unsigned number, nir_def *sample,
                                            nir_alu_type type)
{
    nir_tex_instr *tex = nir_tex_instr_create(b->shader, 2);

    tex->op = sample ? nir_texop_txf_ms : nir_texop_txf;
    tex->sampler_dim = sample ? GLSL_SAMPLER_DIM_SUBPASS_MS : GLSL_SAMPLER_DIM_SUBPASS;
    tex->texture_index = number;
    tex->coord_components = 2;
    tex->dest_type = type;
    tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_coord, nir_imm_ivec2(b, 0, 0));
    tex->src[1] = sample ? nir_tex_src_for_ssa(nir_tex_src_ms_index, sample)
                         : nir_tex_src_for_ssa(nir_tex_src_lod, nir_imm_int(b, 0));
    nir_def_init(&tex->instr, &tex->def, 4, 32);
    nir_builder_instr_insert(b, &tex->instr);
    return tex;
}

static nir_def *read_tile(nir_builder *b, const struct lowering *lowering, unsigned attachment,
                          nir_def *sample)
{
    const struct qn_tile_format *tile = &lowering->key->tile;
    struct qn_tile_layout layout;

    lowering->state->info.fragment.interface.reads_tile = true;
    sample = sample ? nir_iand_imm(b, sample, tile->samples - 1) : nir_imm_int(b, 0);
    if (tile->spilled & BITFIELD_BIT(attachment))
        return qn_spilled_colour_fetch(b, lowering->state, tile, attachment, sample);
    qn_tile_layout_init(&layout, tile);
    return qn_tile_load_colour(b, tile->formats[attachment], layout.offset_B[attachment],
                               nir_ishl(b, nir_imm_int(b, 1), sample));
}

unsigned qn_fetched_attachment(const nir_intrinsic_instr *load)
{
    const unsigned location =
        nir_intrinsic_io_semantics(load).location + nir_src_as_uint(load->src[0]);

    return location == FRAG_RESULT_COLOR ? 0 : location - FRAG_RESULT_DATA0;
}

static bool lower_fetch(nir_builder *b, const struct lowering *lowering, nir_intrinsic_instr *load)
{
    if (load->intrinsic != nir_intrinsic_load_output)
        return false;

    const unsigned in_tile = lowering->key->tile_inputs[qn_fetched_attachment(load)];
    nir_def *colour = in_tile ? read_tile(b, lowering, in_tile - 1, nir_load_sample_id(b))
                              : nir_imm_zero(b, 4, 32);

    nir_def_replace(&load->def, nir_channels(b, colour,
                                             BITFIELD_RANGE(nir_intrinsic_component(load),
                                                            load->def.num_components)));
    return true;
}

static void make_fetch(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *pixel = nir_load_pixel_quince(b);

    tex->sampler_dim = tex->op == nir_texop_txf_ms ? GLSL_SAMPLER_DIM_MS : GLSL_SAMPLER_DIM_2D;
    tex->is_array = true;
    tex->coord_components = 3;
    qn_replace_texture_source(
        tex, nir_tex_src_coord,
        nir_vec3(b, nir_channel(b, pixel, 0), nir_channel(b, pixel, 1), nir_load_layer_id(b)));
}

static bool lower_read(nir_builder *b, nir_instr *instr, void *data)
{
    const struct lowering *lowering = data;
    nir_tex_instr *tex = instr->type == nir_instr_type_tex ? nir_instr_as_tex(instr) : NULL;

    b->cursor = nir_before_instr(instr);
    if (instr->type == nir_instr_type_intrinsic)
        return lower_fetch(b, lowering, nir_instr_as_intrinsic(instr));
    if (!tex || !qn_is_input_attachment(tex))
        return false;

    const unsigned in_tile = tex->texture_index < QN_MAX_INPUT_ATTACHMENTS
                                 ? lowering->key->tile_inputs[tex->texture_index]
                                 : 0;

    if (in_tile) {
        nir_def *colour =
            read_tile(b, lowering, in_tile - 1, qn_texture_source(tex, nir_tex_src_ms_index));

        nir_def_replace(&tex->def, nir_trim_vector(b, colour, tex->def.num_components));
    } else {
        make_fetch(b, tex);
    }
    return true;
}

bool qn_nir_lower_input_attachments(nir_shader *nir, struct qn_lowering *state,
                                    const struct qn_fragment_key *key)
{
    return nir_shader_instructions_pass(nir, lower_read, nir_metadata_control_flow,
                                        &(struct lowering){state, key});
}
