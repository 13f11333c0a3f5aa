/*
 * Filters by the least or the greatest texel, which the texture unit is not known to do.
 *
 * Such a sampler's descriptor takes the nearest texel of the nearest level. The shader works out
 * which texels a weighted average would give any weight, and samples each at its centre. So the
 * unit still wraps, and finds borders and the neighbouring faces of a cube.
 */
#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"
#include "nir_builtin_builder.h"

#define SUBTEXELS 256

struct levels {
    nir_def *lower, *upper; /* as floats; the same unless both have weight */
    nir_def *is_filtered;
};

static struct levels choose_levels(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *lod = qn_effective_lod(b, tex), *level = qn_level_of_lod(b, tex, lod);
    nir_def *filters = QN_SAMPLER_VALUE(b, tex, filters);
    nir_def *filter = nir_bcsel(b, nir_fgt_imm(b, lod, 0), nir_channel(b, filters, 1),
                                nir_channel(b, filters, 0));

    return (struct levels){nir_ffloor(b, level), nir_fceil(b, level),
                           nir_ieq_imm(b, filter, QN_HW_FILTER_LINEAR)};
}

/* Along one axis from 0 to 1: the centre of the lower or the upper texel. */
static nir_def *centre(nir_builder *b, nir_def *coord, nir_def *size, nir_def *is_filtered,
                       nir_def *is_upper)
{
    nir_def *place = nir_fmul(b, coord, size);
    nir_def *between =
        nir_fmul_imm(b, nir_fround_even(b, nir_ffma_imm12(b, place, SUBTEXELS, -SUBTEXELS / 2.0)),
                     1.0 / SUBTEXELS);
    nir_def *texel = nir_bcsel(b, is_upper, nir_fceil(b, between), nir_ffloor(b, between));

    texel = nir_bcsel(b, is_filtered, texel, nir_ffloor(b, place));
    return nir_fdiv(b, nir_fadd_imm(b, texel, 0.5), size);
}

/* Bit i of `corner` is for axis i. A direction is first scaled to end on its face; one that then
 * passes the edge leads to the next face's texel. */
static nir_def *texel_coordinates(nir_builder *b, const nir_tex_instr *tex, nir_def *level,
                                  nir_def *is_filtered, nir_def *corner)
{
    const unsigned axes = tex->coord_components - tex->is_array;
    const bool is_cube = tex->sampler_dim == GLSL_SAMPLER_DIM_CUBE;
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord);
    nir_def *offset = qn_texture_source(tex, nir_tex_src_offset);
    nir_def *sizes = nir_u2f32(b, qn_texture_size(b, tex, is_cube ? 1 : axes, nir_f2u32(b, level)));
    nir_def *major = is_cube ? nir_fmax_abs_vec_comp(b, nir_trim_vector(b, coord, axes)) : NULL;
    nir_def *has_major = nir_imm_false(b);

    for (unsigned i = axes; i--;) {
        nir_def *given = nir_channel(b, coord, i), *size = nir_channel(b, sizes, is_cube ? 0 : i);
        nir_def *along = is_cube ? nir_ffma_imm12(b, nir_fdiv(b, given, major), 0.5, 0.5) : given;

        along = centre(b, along, size, is_filtered, nir_test_mask(b, corner, BITFIELD_BIT(i)));
        if (offset)
            along = nir_fadd(b, along, nir_fdiv(b, nir_i2f32(b, nir_channel(b, offset, i)), size));
        if (is_cube) {
            nir_def *is_major =
                nir_iand(b, nir_inot(b, has_major), nir_feq(b, nir_fabs(b, given), major));
            along = nir_bcsel(b, is_major, nir_fsign(b, given), nir_ffma_imm12(b, along, 2, -1));
            has_major = nir_ior(b, has_major, is_major);
        }
        coord = nir_vector_insert_imm(b, coord, along, i);
    }
    return coord;
}

static nir_def *read_texel(nir_builder *b, const nir_tex_instr *tex, const struct levels *levels,
                           nir_def *tap)
{
    nir_def *level = nir_bcsel(b, nir_test_mask(b, tap, 1), levels->upper, levels->lower);
    nir_def *coord = texel_coordinates(b, tex, level, levels->is_filtered, nir_ushr_imm(b, tap, 1));
    nir_def *lod = nir_fsub(b, level, QN_SAMPLER_VALUE(b, tex, lod_bias));
    nir_tex_instr *copy = nir_instr_as_tex(nir_instr_clone(b->shader, &tex->instr));

    nir_builder_instr_insert(b, &copy->instr);
    copy->instr.pass_flags = true;
    nir_steal_tex_src(copy, nir_tex_src_offset);
    qn_replace_texture_source(copy, nir_tex_src_coord, coord);
    qn_replace_texture_source(copy, nir_tex_src_lod, lod);
    return &copy->def;
}

/* Integers have one texel, unless they are the marks of holes (residency.c). */
static nir_def *combine(nir_builder *b, const nir_tex_instr *tex, nir_def *x, nir_def *y)
{
    if (nir_alu_type_get_base_type(tex->dest_type) != nir_type_float)
        return nir_ior(b, x, y);
    return nir_bcsel(b, nir_ieq_imm(b, QN_SAMPLER_VALUE(b, tex, reduction), QN_TEXELS_LEAST),
                     nir_fmin(b, x, y), nir_fmax(b, x, y));
}

static nir_def *reduce(nir_builder *b, nir_tex_instr *tex)
{
    const struct levels levels = choose_levels(b, tex);
    const unsigned taps = 2u << (tex->coord_components - tex->is_array);
    const unsigned components = tex->def.num_components;
    nir_variable *next = nir_local_variable_create(b->impl, glsl_uint_type(), "tap");
    nir_variable *so_far = nir_local_variable_create(
        b->impl, glsl_replace_vector_type(glsl_uintN_t_type(tex->def.bit_size), components), NULL);

    nir_store_var(b, next, nir_imm_int(b, 0), 1);
    nir_push_loop(b)->control = nir_loop_control_dont_unroll;

    nir_def *tap = nir_load_var(b, next), *texel = read_texel(b, tex, &levels, tap);
    nir_def *result = nir_bcsel(b, nir_ieq_imm(b, tap, 0), texel,
                                combine(b, tex, nir_load_var(b, so_far), texel));

    nir_store_var(b, so_far, result, BITFIELD_MASK(components));
    nir_store_var(b, next, nir_iadd_imm(b, tap, 1), 1);
    nir_break_if(b, nir_ieq_imm(b, tap, taps - 1));
    nir_pop_loop(b, NULL);
    return result;
}

/* The descriptor's range of LODs is widened to whole levels. */
static void clamp_query(nir_builder *b, nir_tex_instr *tex)
{
    b->cursor = nir_after_instr(&tex->instr);

    nir_def *last = nir_fadd_imm(b, nir_u2f32(b, QN_TEXTURE_VALUE(b, tex, levels)), -1);
    nir_def *level = nir_fclamp(
        b, nir_channel(b, &tex->def, 0), nir_fmin(b, QN_SAMPLER_VALUE(b, tex, min_lod), last),
        nir_fmax(b, QN_SAMPLER_VALUE(b, tex, max_lod), nir_imm_float(b, 0)));
    nir_def *result = nir_vector_insert_imm(b, &tex->def, level, 0);

    nir_def_rewrite_uses_after(&tex->def, result, result->parent_instr);
}

static bool lower_sample(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    nir_tex_instr *tex = instr->type == nir_instr_type_tex ? nir_instr_as_tex(instr) : NULL;

    if (tex && tex->op == nir_texop_lod)
        clamp_query(b, tex);
    if (!tex || instr->pass_flags || !qn_texture_has_lod(tex) || tex->is_shadow)
        return tex;

    /* The sample's users move to a stand-in first. Derivatives are taken ahead of the branch. */
    b->cursor = nir_after_instr(instr);
    nir_def *result = nir_undef(b, tex->def.num_components, tex->def.bit_size);
    nir_tex_instr *model = nir_instr_as_tex(nir_instr_clone(b->shader, instr));

    nir_def_rewrite_uses(&tex->def, result);
    nir_builder_instr_insert(b, &model->instr);
    if (nir_tex_instr_has_implicit_derivative(model))
        qn_take_derivatives(b, model);

    nir_push_if(b, nir_ine_imm(b, QN_SAMPLER_VALUE(b, tex, reduction), QN_TEXELS_AVERAGE));
    if (model->op == nir_texop_txd && model->sampler_dim == GLSL_SAMPLER_DIM_CUBE)
        qn_project_to_face(b, model);
    if (model->op == nir_texop_txd)
        qn_compute_lod(b, model);

    nir_def *reduced = reduce(b, model);

    nir_pop_if(b, NULL);
    nir_def_replace(result, nir_if_phi(b, reduced, &tex->def));
    nir_instr_remove(&model->instr);
    return true;
}

bool qn_nir_reduce_texels(nir_shader *nir)
{
    nir_shader_clear_pass_flags(nir);
    if (!nir_shader_instructions_pass(nir, lower_sample, nir_metadata_none, NULL))
        return false;
    nir_lower_vars_to_ssa(nir);
    return true;
}
