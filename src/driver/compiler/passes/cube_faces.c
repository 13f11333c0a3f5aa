/* Samples a cube map that is not seamless as an array of its faces. The hardware clamps such a map
 * to the edge of each face, but the APIs want its wrap modes. */
#include "driver/compiler/passes/passes.h"
#include "driver/compiler/passes/textures.h"

#define FACES 6

/* A vector along a face's s, its t, and its normal. */
static nir_def *in_frame_of_face(nir_builder *b, nir_def *face, nir_def *vector)
{
    nir_def *x = nir_channel(b, vector, 0), *y = nir_channel(b, vector, 1);
    nir_def *z = nir_channel(b, vector, 2);
    nir_def *is_x = nir_ult_imm(b, face, 2), *is_y = nir_ieq_imm(b, nir_ushr_imm(b, face, 1), 1);
    nir_def *sign =
        nir_bcsel(b, nir_test_mask(b, face, 1), nir_imm_float(b, -1.0f), nir_imm_float(b, 1.0f));
    nir_def *s = nir_bcsel(b, is_y, x, nir_fmul(b, sign, nir_bcsel(b, is_x, nir_fneg(b, z), x)));
    nir_def *t = nir_bcsel(b, is_y, nir_fmul(b, sign, z), nir_fneg(b, y));

    return nir_vec3(b, s, t, nir_fmul(b, sign, nir_bcsel(b, is_x, x, nir_bcsel(b, is_y, y, z))));
}

static nir_def *first_face(nir_builder *b, const nir_tex_instr *tex, nir_def *coord)
{
    return tex->is_array ? nir_imul_imm(b, qn_array_layer(b, tex, coord), FACES)
                         : nir_imm_int(b, 0);
}

struct qn_face_place qn_project_to_face(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord);
    nir_def *face = nir_channel(b, qn_nir_cube(b, coord), 3);
    nir_def *direction = in_frame_of_face(b, face, coord);
    nir_def *scale = nir_frcp(b, nir_channel(b, direction, 2));
    nir_def *place = nir_fmul(b, nir_trim_vector(b, direction, 2), scale); /* From -1 to 1. */

    for (nir_tex_src_type type = nir_tex_src_ddx; type <= nir_tex_src_ddy; type++) {
        if (!qn_texture_source(tex, type))
            continue;

        nir_def *step = in_frame_of_face(b, face, qn_texture_source(tex, type));
        nir_def *across =
            nir_ffma(b, nir_fneg(b, place), nir_channel(b, step, 2), nir_trim_vector(b, step, 2));

        qn_replace_texture_source(tex, type, nir_fmul(b, across, nir_fmul_imm(b, scale, 0.5)));
    }
    return (struct qn_face_place){face, nir_ffma_imm12(b, place, 0.5, 0.5)};
}

static void turn_into_array(nir_builder *b, nir_tex_instr *tex, nir_def *twin)
{
    nir_def *first = first_face(b, tex, qn_texture_source(tex, nir_tex_src_coord));
    const struct qn_face_place place = qn_project_to_face(b, tex);
    nir_def *st = place.st, *layer = nir_u2f32(b, nir_iadd(b, first, place.face));

    qn_replace_texture_source(tex, nir_tex_src_coord,
                              nir_vec3(b, nir_channel(b, st, 0), nir_channel(b, st, 1), layer));
    qn_replace_texture_source(tex, nir_tex_src_texture_handle,
                              nir_vec2(b, twin, nir_iadd_imm(b, twin, 1)));
    tex->sampler_dim = GLSL_SAMPLER_DIM_2D;
    tex->is_array = true;
    tex->coord_components = 3;
}

static bool wrap_faces(nir_builder *b, nir_instr *instr, UNUSED void *data)
{
    if (instr->type != nir_instr_type_tex || instr->pass_flags)
        return false;

    nir_tex_instr *cube = nir_instr_as_tex(instr);

    if (cube->sampler_dim != GLSL_SAMPLER_DIM_CUBE || !qn_texture_is_sampled(cube))
        return false;

    /* Derivatives are taken ahead of the branch, where the whole quad is active. */
    b->cursor = nir_before_instr(instr);
    if (nir_tex_instr_has_implicit_derivative(cube) && qn_texture_diverges(cube))
        qn_take_derivatives(b, cube);

    nir_tex_instr *array = nir_instr_as_tex(nir_instr_clone(b->shader, instr));
    nir_def *twin = QN_SAMPLER_VALUE(b, cube, array_twin);

    nir_builder_instr_insert(b, &array->instr);
    b->cursor = nir_before_instr(&array->instr);
    if (nir_tex_instr_has_implicit_derivative(array))
        qn_take_derivatives(b, array);
    turn_into_array(b, array, twin);

    nir_def *result = nir_undef(b, cube->def.num_components, cube->def.bit_size);

    nir_def_rewrite_uses(&cube->def, result);
    instr->pass_flags = true;
    b->cursor = nir_after_instr(instr);
    nir_push_if(b, nir_ine_imm(b, twin, 0));
    nir_instr_move(b->cursor, &array->instr);
    nir_push_else(b, NULL);
    nir_instr_move(b->cursor, instr);
    nir_pop_if(b, NULL);
    nir_def_replace(result, nir_if_phi(b, &array->def, &cube->def));
    return true;
}

bool qn_nir_wrap_cube_faces(nir_shader *nir)
{
    nir_shader_clear_pass_flags(nir);
    return nir_shader_instructions_pass(nir, wrap_faces, nir_metadata_none, NULL);
}
