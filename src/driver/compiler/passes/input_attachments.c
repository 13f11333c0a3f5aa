/* Reads input attachments from the tile where the key finds them there, and else as textures. */
#include "driver/compiler/passes/passes.h"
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

static nir_def *read_tile(nir_builder *b, const struct qn_tile_format *tile, unsigned attachment,
                          nir_def *sample)
{
    nir_def *mask = nir_imm_int(b, 1);
    struct qn_tile_layout layout;

    qn_tile_layout_init(&layout, tile);
    if (sample)
        mask = nir_ishl(b, mask, nir_iand_imm(b, sample, tile->samples - 1));
    return qn_tile_load_colour(b, tile->formats[attachment], layout.offset_B[attachment], mask);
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

    if (!tex || !qn_is_input_attachment(tex))
        return false;

    const unsigned in_tile = tex->texture_index < QN_MAX_INPUT_ATTACHMENTS
                                 ? lowering->key->tile_inputs[tex->texture_index]
                                 : 0;

    b->cursor = nir_before_instr(instr);
    if (in_tile) {
        nir_def *colour = read_tile(b, &lowering->key->tile, in_tile - 1,
                                    qn_texture_source(tex, nir_tex_src_ms_index));

        nir_def_replace(&tex->def, nir_trim_vector(b, colour, tex->def.num_components));
        lowering->state->info.fragment.interface.reads_tile = true;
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
