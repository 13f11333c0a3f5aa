/* Rewrites sampling that no hardware mode covers as sampling that one does. */
#include <float.h>

#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"

static bool needs_offset_in_coordinates(const nir_instr *instr, UNUSED const void *data)
{
    const nir_tex_instr *tex = nir_instr_as_tex(instr);

    return tex->op == nir_texop_tg4 || tex->op == nir_texop_txf || tex->op == nir_texop_txf_ms;
}

/* A rectangle's coordinates are divided by its size, and the sampler multiplies them again. A whole
 * number must not come back smaller, or it would choose the texel before. So make them larger by
 * more than those steps can round away. */
static bool keep_whole_coordinates(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    nir_tex_instr *tex = instr->type == nir_instr_type_tex ? nir_instr_as_tex(instr) : NULL;
    int index = tex ? nir_tex_instr_src_index(tex, nir_tex_src_coord) : -1;

    if (index < 0 || tex->sampler_dim != GLSL_SAMPLER_DIM_RECT || tex->op == nir_texop_txf)
        return false;
    b->cursor = nir_before_instr(instr);
    nir_src_rewrite(&tex->src[index].src,
                    nir_fmul_imm(b, tex->src[index].src.ssa, 1 + 3 * (double)FLT_EPSILON));
    return true;
}

void qn_nir_simplify_textures(nir_shader *nir)
{
    const nir_lower_tex_options options = {
        .lower_txp = ~0u,
        .lower_offset_filter = needs_offset_in_coordinates,
        .lower_rect = true,
        .lower_1d = true,
        .lower_1d_shadow = true,
        .lower_tg4_offsets = true,
        .lower_invalid_implicit_lod = true,
    };
    bool progress = false;

    NIR_PASS(_, nir, nir_shader_instructions_pass, keep_whole_coordinates,
             nir_metadata_control_flow, NULL);
    NIR_PASS(progress, nir, nir_lower_tex, &options);
    /* A gather with four offsets has become four gathers, which that pass did not visit. */
    if (progress)
        NIR_PASS(_, nir, nir_lower_tex, &options);
}

static void bias_gradients(nir_builder *b, nir_tex_instr *tex, nir_def *bias)
{
    nir_def *scale = nir_fexp2(b, bias);

    for (nir_tex_src_type type = nir_tex_src_ddx; type <= nir_tex_src_ddy; type++)
        qn_replace_texture_source(tex, type, nir_fmul(b, qn_texture_source(tex, type), scale));
}

void qn_take_derivatives(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *coord = nir_trim_vector(b, qn_texture_source(tex, nir_tex_src_coord),
                                     tex->coord_components - tex->is_array);
    nir_def *bias = nir_steal_tex_src(tex, nir_tex_src_bias);

    tex->op = nir_texop_txd;
    nir_tex_instr_add_src(tex, nir_tex_src_ddx, nir_ddx(b, coord));
    nir_tex_instr_add_src(tex, nir_tex_src_ddy, nir_ddy(b, coord));
    if (bias)
        bias_gradients(b, tex, bias);
}

static nir_def *level_size(nir_builder *b, const nir_tex_instr *tex, nir_def *level)
{
    return nir_u2f32(
        b, qn_texture_size(b, tex, tex->sampler_dim == GLSL_SAMPLER_DIM_3D ? 3 : 2, level));
}

void qn_compute_lod(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *size = level_size(b, tex, nir_imm_int(b, 0));
    nir_def *dx = nir_fmul(b, nir_steal_tex_src(tex, nir_tex_src_ddx), size);
    nir_def *dy = nir_fmul(b, nir_steal_tex_src(tex, nir_tex_src_ddy), size);
    nir_def *longest_squared = nir_fmax(b, nir_fdot(b, dx, dx), nir_fdot(b, dy, dy));
    nir_def *lod = nir_fmul_imm(b, nir_flog2(b, longest_squared), 0.5);
    nir_def *least = nir_steal_tex_src(tex, nir_tex_src_min_lod);

    /* The minimum applies after the sampler's bias, which is yet to be added. */
    if (least)
        lod = nir_fmax(b, lod, nir_fsub(b, least, QN_SAMPLER_VALUE(b, tex, lod_bias)));
    tex->op = nir_texop_txl;
    nir_tex_instr_add_src(tex, nir_tex_src_lod, lod);
}

/* Samples at `lod`, which must select `level` alone, with that level's offset in the coordinates.
 */
static nir_def *sample_level(nir_builder *b, nir_tex_instr *tex, nir_def *offset, nir_def *level,
                             nir_def *lod)
{
    nir_def *shift = nir_fdiv(b, nir_i2f32(b, offset), level_size(b, tex, nir_f2u32(b, level)));
    nir_def *coord = nir_fadd(b, qn_texture_source(tex, nir_tex_src_coord),
                              nir_pad_vector_imm_int(b, shift, 0, tex->coord_components));
    nir_tex_instr *copy = nir_instr_as_tex(nir_instr_clone(b->shader, &tex->instr));

    /* The sampler will add its bias again. */
    lod = nir_fsub(b, lod, QN_SAMPLER_VALUE(b, tex, lod_bias));
    nir_builder_instr_insert(b, &copy->instr);
    qn_replace_texture_source(copy, nir_tex_src_coord, coord);
    qn_replace_texture_source(copy, nir_tex_src_lod, lod);
    return &copy->def;
}

nir_def *qn_effective_lod(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *lod =
        nir_fadd(b, qn_texture_source(tex, nir_tex_src_lod), QN_SAMPLER_VALUE(b, tex, lod_bias));

    lod = nir_fclamp(b, lod, QN_SAMPLER_VALUE(b, tex, min_lod), QN_SAMPLER_VALUE(b, tex, max_lod));
    lod = nir_ffloor(b, nir_fmul_imm(b, lod, QN_LOD_STEPS));
    return nir_fmul_imm(b, lod, 1.0 / QN_LOD_STEPS);
}

nir_def *qn_level_of_lod(nir_builder *b, const nir_tex_instr *tex, nir_def *lod)
{
    nir_def *mode = QN_SAMPLER_VALUE(b, tex, mip_mode), *zero = nir_imm_float(b, 0.0f);
    nir_def *last =
        nir_bcsel(b, nir_ieq_imm(b, mode, QN_MIP_MODE_NONE), zero,
                  nir_fadd_imm(b, nir_u2f32(b, QN_TEXTURE_VALUE(b, tex, levels)), -1.0));
    nir_def *level = nir_fclamp(b, lod, zero, last);

    return nir_bcsel(b, nir_ieq_imm(b, mode, QN_MIP_MODE_LINEAR), level,
                     nir_fceil(b, nir_fadd_imm(b, level, -0.5)));
}

/* No mode compares in an array with an offset, so each level is sampled on its own. */
static void filter_levels_with_offset(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *offset = nir_steal_tex_src(tex, nir_tex_src_offset);
    nir_def *lod = qn_effective_lod(b, tex), *level = qn_level_of_lod(b, tex, lod);

    /* At level 0, only a positive LOD selects the minifying filter. */
    nir_def *lower = nir_ffloor(b, level), *upper = nir_fceil(b, level);
    nir_def *least = nir_fmin(b, lod, nir_imm_float(b, 1.0f / QN_LOD_STEPS));
    nir_def *first = sample_level(b, tex, offset, lower, nir_fmax(b, lower, least));
    nir_def *second = sample_level(b, tex, offset, upper, upper);

    nir_def_replace(&tex->def,
                    nir_ffma(b, nir_fsub(b, second, first), nir_fsub(b, level, lower), first));
}

/* The query takes a layer and no comparison. Its level is not rounded as the mip filter would. */
static void lower_query(nir_builder *b, nir_tex_instr *tex)
{
    b->cursor = nir_before_instr(&tex->instr);
    tex->is_shadow = false;
    if (tex->is_array) {
        qn_replace_texture_source(tex, nir_tex_src_coord,
                                  nir_pad_vector_imm_int(b,
                                                         qn_texture_source(tex, nir_tex_src_coord),
                                                         0, ++tex->coord_components));
    }
    b->cursor = nir_after_instr(&tex->instr);

    nir_def *mode = QN_SAMPLER_VALUE(b, tex, mip_mode), *level = nir_channel(b, &tex->def, 0);
    nir_def *nearest = nir_fabs(b, nir_fceil(b, nir_fadd_imm(b, level, -0.5)));

    level = nir_bcsel(b, nir_ieq_imm(b, mode, QN_MIP_MODE_LINEAR), level, nearest);
    level = nir_bcsel(b, nir_ieq_imm(b, mode, QN_MIP_MODE_NONE), nir_imm_float(b, 0.0f), level);

    nir_def *result = nir_vector_insert_imm(b, &tex->def, level, 0);

    nir_def_rewrite_uses_after(&tex->def, result, result->parent_instr);
}

static bool lower_sample(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    if (instr->type == nir_instr_type_tex && nir_instr_as_tex(instr)->op == nir_texop_lod) {
        lower_query(b, nir_instr_as_tex(instr));
        return true;
    }
    if (instr->type != nir_instr_type_tex || !qn_texture_has_lod(nir_instr_as_tex(instr)))
        return false;

    nir_tex_instr *tex = nir_instr_as_tex(instr);
    bool offsets_array = tex->is_array && qn_texture_source(tex, nir_tex_src_offset);
    /* Only the plain 2D modes with gradients are known to take a minimum LOD. */
    bool has_minimum = qn_texture_source(tex, nir_tex_src_min_lod);
    bool clamps_itself =
        has_minimum && (tex->sampler_dim == GLSL_SAMPLER_DIM_3D || tex->is_shadow ||
                        qn_texture_source(tex, nir_tex_src_offset));

    b->cursor = nir_before_instr(instr);
    /* Lanes that take turns have no neighbours to find their LOD from. */
    if (nir_tex_instr_has_implicit_derivative(tex) &&
        (offsets_array || has_minimum || qn_texture_diverges(tex) ||
         (tex->is_array && tex->is_shadow)))
        qn_take_derivatives(b, tex);
    /* No mode for a cube's gradients is known. At an edge or a corner, the LOD must be that on the
     * face which the hardware picks. It rounds an explicit LOD down, so aim half a step higher. */
    if (tex->op == nir_texop_txd && tex->sampler_dim == GLSL_SAMPLER_DIM_CUBE) {
        qn_project_to_face(b, tex);
        bias_gradients(b, tex, nir_imm_float(b, 0.5f / QN_LOD_STEPS));
        qn_compute_lod(b, tex);
    }
    if ((offsets_array || clamps_itself) && tex->op == nir_texop_txd)
        qn_compute_lod(b, tex);
    if (offsets_array && tex->is_shadow)
        filter_levels_with_offset(b, tex);
    return true;
}

bool qn_nir_lower_texture_lod(nir_shader *nir)
{
    return nir_shader_instructions_pass(nir, lower_sample, nir_metadata_control_flow, NULL);
}
