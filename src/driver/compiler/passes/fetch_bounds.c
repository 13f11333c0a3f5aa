/* Keeps texel fetches inside their view. Outside it, one driver reads the border, and another met
 * other texels of the image. So a lane that strays fetches the first texel, and takes instead what
 * the robustness rules of both APIs ask for: zeros, but for a component that is the constant 1. */
#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"

static nir_def *is_inside(nir_builder *b, const nir_tex_instr *tex)
{
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord), *zero = nir_imm_int(b, 0);
    nir_def *sample = qn_texture_source(tex, nir_tex_src_ms_index);
    nir_def *level = sample ? NULL : qn_texture_source(tex, nir_tex_src_lod);
    unsigned axes = tex->coord_components - tex->is_array;
    nir_def *size = qn_texture_size(b, tex, axes, level ? level : zero);
    nir_def *inside = nir_ult(b, nir_channel(b, coord, 0), nir_channel(b, size, 0));

    for (unsigned i = 1; i < axes; i++)
        inside = nir_iand(b, inside, nir_ult(b, nir_channel(b, coord, i), nir_channel(b, size, i)));
    if (tex->is_array)
        inside = nir_iand(b, inside,
                          nir_ult(b, nir_channel(b, coord, axes), QN_TEXTURE_VALUE(b, tex, depth)));

    /* Every view has a level 0 and a sample 0. */
    nir_def *number = sample ? sample : level;

    if (!number || (nir_src_is_const(nir_src_for_ssa(number)) &&
                    nir_src_as_uint(nir_src_for_ssa(number)) == 0))
        return inside;
    return nir_iand(b, inside, nir_ult(b, number, QN_TEXTURE_VALUE(b, tex, levels)));
}

static nir_def *outside_value(nir_builder *b, const nir_tex_instr *tex, unsigned component)
{
    const unsigned bits = tex->def.bit_size;
    nir_def *is_one = nir_test_mask(b, QN_TEXTURE_VALUE(b, tex, ones), BITFIELD_BIT(component));

    return nir_alu_type_get_base_type(tex->dest_type) == nir_type_float ? nir_b2fN(b, is_one, bits)
                                                                        : nir_b2iN(b, is_one, bits);
}

static bool bound_fetch(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    static const nir_tex_src_type places[] = {nir_tex_src_coord, nir_tex_src_lod,
                                              nir_tex_src_ms_index};
    nir_tex_instr *tex = instr->type == nir_instr_type_tex ? nir_instr_as_tex(instr) : NULL;

    if (!tex || (tex->op != nir_texop_txf && tex->op != nir_texop_txf_ms) ||
        tex->sampler_dim == GLSL_SAMPLER_DIM_BUF)
        return false;
    b->cursor = nir_before_instr(instr);

    nir_def *inside = is_inside(b, tex), *result[NIR_MAX_VEC_COMPONENTS];

    for (unsigned i = 0; i < ARRAY_SIZE(places); i++) {
        nir_def *place = qn_texture_source(tex, places[i]);

        if (place)
            qn_replace_texture_source(tex, places[i],
                                      nir_bcsel(b, inside, place, nir_imm_int(b, 0)));
    }

    const unsigned read = nir_def_components_read(&tex->def);

    b->cursor = nir_after_instr(instr);
    for (unsigned c = 0; c < tex->def.num_components; c++) {
        result[c] = nir_channel(b, &tex->def, c);
        if (read & BITFIELD_BIT(c))
            result[c] = nir_bcsel(b, inside, result[c], outside_value(b, tex, c));
    }

    nir_def *bounded = nir_vec(b, result, tex->def.num_components);

    nir_def_rewrite_uses_after(&tex->def, bounded, bounded->parent_instr);
    return true;
}

bool qn_nir_bound_fetches(nir_shader *nir)
{
    return nir_shader_instructions_pass(nir, bound_fetch, nir_metadata_control_flow, NULL);
}
