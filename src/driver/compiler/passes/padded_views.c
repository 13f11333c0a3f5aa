/*
 * Samples a view whose descriptor is larger than the view itself.
 *
 * A view of the blocks of a compressed level must have that level's tiles, and the GPU derives the
 * tiles from the size in the descriptor. If the size had to be padded, the texture unit would scale
 * and wrap coordinates wrongly. So the shader chooses the texels, samples each at its centre, and
 * filters them. Such a view is 2D, and has one level.
 */
#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"

#define BORDER_TEXEL (-2)

/* The four texels round a sample. Each member has both axes. */
struct footprint {
    nir_def *centres[2]; /* of the lower and the upper texel, in the descriptor's coordinates */
    nir_def *weights;    /* of the upper */
};

static nir_def *wrap(nir_builder *b, nir_def *texel, nir_def *size, nir_def *mode)
{
    nir_def *last = nir_iadd_imm(b, size, -1), *period = nir_ishl_imm(b, size, 1);
    nir_def *phase = nir_imod(b, texel, period);
    nir_def *const wrapped[] = {
        [QN_HW_WRAP_EDGE] = nir_iclamp(b, texel, nir_imm_int(b, 0), last),
        [QN_HW_WRAP_REPEAT] = nir_umin(b, phase, nir_isub(b, phase, size)),
        [QN_HW_WRAP_MIRRORED_REPEAT] = nir_umin(b, phase, nir_iadd(b, period, nir_inot(b, phase))),
        [QN_HW_WRAP_BORDER] =
            nir_bcsel(b, nir_ult(b, texel, size), texel, nir_imm_int(b, BORDER_TEXEL)),
        [QN_HW_WRAP_MIRRORED_EDGE] = nir_imin(b, nir_imax(b, texel, nir_inot(b, texel)), last),
    };
    nir_def *result = wrapped[0];

    for (unsigned i = 1; i < ARRAY_SIZE(wrapped); i++) {
        if (wrapped[i])
            result = nir_bcsel(b, nir_ieq_imm(b, mode, i), wrapped[i], result);
    }
    return result;
}

static nir_def *is_filtered(nir_builder *b, nir_tex_instr *tex)
{
    if (tex->op == nir_texop_tg4)
        return nir_imm_true(b);

    nir_def *filters = QN_SAMPLER_VALUE(b, tex, filters);
    nir_def *filter = nir_bcsel(b, nir_fgt_imm(b, qn_effective_lod(b, tex), 0),
                                nir_channel(b, filters, 1), nir_channel(b, filters, 0));

    return nir_ieq_imm(b, filter, QN_HW_FILTER_LINEAR);
}

static struct footprint find_footprint(nir_builder *b, nir_tex_instr *tex, nir_def *padded_size)
{
    nir_def *size = qn_texture_size(b, tex, 2, nir_imm_int(b, 0)), *filtered = is_filtered(b, tex);
    nir_def *coord = nir_trim_vector(b, qn_texture_source(tex, nir_tex_src_coord), 2);
    nir_def *place =
        nir_ffma(b, coord, nir_u2f32(b, size), nir_fmul_imm(b, nir_b2f32(b, filtered), -0.5));
    nir_def *lower = nir_f2i32(b, nir_ffloor(b, place));
    nir_def *offset = nir_steal_tex_src(tex, nir_tex_src_offset);
    struct footprint footprint = {
        .weights = nir_bcsel(b, filtered, nir_ffract(b, place), nir_imm_float(b, 0.0f))};

    if (offset)
        lower = nir_iadd(b, lower, offset);
    for (unsigned i = 0; i < 2; i++) {
        nir_def *texel = wrap(b, nir_iadd_imm(b, lower, i), size, QN_SAMPLER_VALUE(b, tex, wraps));

        footprint.centres[i] =
            nir_fdiv(b, nir_fadd_imm(b, nir_i2f32(b, texel), 0.5), nir_u2f32(b, padded_size));
    }
    return footprint;
}

static nir_def *read_texel(nir_builder *b, const nir_tex_instr *tex,
                           const struct footprint *footprint, unsigned x, unsigned y)
{
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord), *lod = nir_imm_float(b, 0.0f);
    nir_tex_instr *copy = nir_instr_as_tex(nir_instr_clone(b->shader, &tex->instr));

    coord = nir_vector_insert_imm(b, coord, nir_channel(b, footprint->centres[x], 0), 0);
    coord = nir_vector_insert_imm(b, coord, nir_channel(b, footprint->centres[y], 1), 1);
    nir_builder_instr_insert(b, &copy->instr);
    copy->op = nir_texop_txl;
    copy->component = 0;
    qn_replace_texture_source(copy, nir_tex_src_coord, coord);
    qn_replace_texture_source(copy, nir_tex_src_lod, lod);
    return &copy->def;
}

/* A texel without weight must not count, even if it is not a number. */
static nir_def *mix(nir_builder *b, nir_def *lower, nir_def *upper, nir_def *weight)
{
    return nir_bcsel(b, nir_feq_imm(b, weight, 0), lower,
                     nir_ffma(b, nir_fsub(b, upper, lower), weight, lower));
}

static nir_def *sample_by_texels(nir_builder *b, nir_tex_instr *tex, nir_def *padded_size)
{
    const struct footprint footprint = find_footprint(b, tex, padded_size);
    nir_def *texels[4];

    /* In the order of a gather: anticlockwise from the lower x and the upper y. */
    for (unsigned i = 0; i < 4; i++)
        texels[i] = read_texel(b, tex, &footprint, i == 1 || i == 2, i < 2);
    if (tex->op == nir_texop_tg4) {
        for (unsigned i = 0; i < 4; i++)
            texels[i] = nir_channel(b, texels[i], tex->component);
        return nir_vec(b, texels, 4);
    }
    if (nir_alu_type_get_base_type(tex->dest_type) != nir_type_float)
        return texels[3];

    nir_def *across = nir_channel(b, footprint.weights, 0);

    return mix(b, mix(b, texels[3], texels[2], across), mix(b, texels[0], texels[1], across),
               nir_channel(b, footprint.weights, 1));
}

static bool lower_sample(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    nir_tex_instr *tex = instr->type == nir_instr_type_tex ? nir_instr_as_tex(instr) : NULL;

    if (!tex || tex->backend_flags != QN_VIEW_MAY_BE_PADDED || !qn_texture_is_sampled(tex))
        return false;
    tex->backend_flags = 0;

    /* Derivatives are taken ahead of the branch, where the whole quad is active. */
    b->cursor = nir_before_instr(instr);
    if (nir_tex_instr_has_implicit_derivative(tex) && qn_texture_diverges(tex))
        qn_take_derivatives(b, tex);

    nir_tex_instr *model = nir_instr_as_tex(nir_instr_clone(b->shader, instr));
    nir_def *padded_size = QN_TEXTURE_VALUE(b, tex, padded_size_px);
    nir_def *result = nir_undef(b, tex->def.num_components, tex->def.bit_size);

    nir_builder_instr_insert(b, &model->instr);
    b->cursor = nir_before_instr(&model->instr);
    if (nir_tex_instr_has_implicit_derivative(model))
        qn_take_derivatives(b, model);
    nir_def_rewrite_uses(&tex->def, result);

    b->cursor = nir_after_instr(instr);
    nir_push_if(b, nir_ine_imm(b, nir_channel(b, padded_size, 0), 0));
    if (model->op == nir_texop_txd)
        qn_compute_lod(b, model);

    nir_def *by_texels = sample_by_texels(b, model, padded_size);

    nir_push_else(b, NULL);
    nir_instr_move(b->cursor, instr);
    nir_pop_if(b, NULL);
    nir_def_replace(result, nir_if_phi(b, by_texels, &tex->def));
    nir_instr_remove(&model->instr);
    return true;
}

bool qn_nir_sample_padded_views(nir_shader *nir)
{
    return nir_shader_instructions_pass(nir, lower_sample, nir_metadata_none, NULL);
}
