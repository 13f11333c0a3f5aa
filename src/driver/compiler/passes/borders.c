/* Adds a border colour that the hardware cannot be told, because its encoding for the texture's
 * format is unknown. A black border and a white one give results that differ by the border's
 * weight.
 */
#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"

static nir_def *sample_with_twin(nir_builder *b, const nir_tex_instr *black, nir_def *twin)
{
    nir_tex_instr *white = nir_instr_as_tex(nir_instr_clone(b->shader, &black->instr));
    nir_src *handle = &white->src[nir_tex_instr_src_index(white, nir_tex_src_sampler_handle)].src;

    *handle = nir_src_for_ssa(nir_vector_insert_imm(b, handle->ssa, twin, QN_HANDLE_DESCRIPTOR));
    white->instr.pass_flags = true;
    nir_builder_instr_insert(b, &white->instr);
    return &white->def;
}

static bool add_border(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    if (instr->type != nir_instr_type_tex || instr->pass_flags)
        return false;

    nir_tex_instr *black = nir_instr_as_tex(instr);

    if (!qn_texture_is_sampled(black) || black->is_shadow ||
        nir_alu_type_get_base_type(black->dest_type) != nir_type_float)
        return false;
    b->cursor = nir_after_instr(instr);

    nir_def *twin = QN_SAMPLER_VALUE(b, black, white_twin);
    nir_def *border = QN_SAMPLER_VALUE(b, black, added_border);

    border = black->op == nir_texop_tg4 ? nir_channel(b, border, black->component)
                                        : nir_trim_vector(b, border, black->def.num_components);

    /* The sample's users move to a stand-in first, so that the uses added below do not. */
    nir_def *plain = &black->def, *result = nir_undef(b, plain->num_components, plain->bit_size);

    nir_def_rewrite_uses(plain, result);
    nir_push_if(b, nir_ine_imm(b, twin, 0));

    nir_def *added =
        nir_ffma(b, nir_fsub(b, sample_with_twin(b, black, twin), plain), border, plain);

    nir_pop_if(b, NULL);
    nir_def_replace(result, nir_if_phi(b, added, plain));
    return true;
}

bool qn_nir_add_borders(nir_shader *nir)
{
    nir_shader_clear_pass_flags(nir);
    return nir_shader_instructions_pass(nir, add_border, nir_metadata_none, NULL);
}
