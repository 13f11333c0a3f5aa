/* Gives each texture instruction its hardware mode and parameter words, and answers queries from
 * memory. */
#include "driver/compiler/passes/textures.h"

#include <float.h>

#include "driver/compiler/passes/images.h"
#include "isa/isa.h"

/* The LOD word: signed fixed point above a layer, a face, or a face and a cube. */
#define LOD_BITS 12
#define LOD_SHIFT 16
#define LEVEL_SHIFT 22
#define LAYER_BITS 12 /* The face of a cube array, or a sample, lies above them. */

#define FIRST_GRADIENT_WORD 4
#define MAX_WORDS 10

struct parameters {
    enum qn_tex_target target;
    enum qn_tex_lod lod;
    nir_def *words[MAX_WORDS];
    unsigned count;
};

nir_def *qn_texture_size(nir_builder *b, const nir_tex_instr *tex, unsigned axes, nir_def *level)
{
    nir_def *size = qn_load_handle_words(b, tex, QN_ROOT_TEXTURES,
                                         offsetof(struct qn_texture_values, width_px), axes);

    return nir_umax_imm(b, nir_ushr(b, size, level), 1);
}

/* A whole coordinate must not come back from the sampler smaller, or it would choose the texel
 * before. So the scale is larger by more than the steps can round away. */
void qn_normalise_coordinates(nir_builder *b, nir_tex_instr *tex, nir_def *is_unnormalised)
{
    const unsigned axes = tex->coord_components - tex->is_array;
    nir_def *size = nir_u2f32(b, qn_texture_size(b, tex, axes, nir_imm_int(b, 0)));
    nir_def *scale = nir_fmul_imm(b, nir_frcp(b, size), 1 + 3 * (double)FLT_EPSILON);

    scale = nir_bcsel(b, is_unnormalised, scale, nir_imm_float(b, 1));
    qn_replace_texture_source(
        tex, nir_tex_src_coord,
        nir_fmul(b, qn_texture_source(tex, nir_tex_src_coord),
                 nir_pad_vector_imm_int(b, scale, fui(1), tex->coord_components)));
}

enum qn_hw_dimension qn_texture_dimension(const nir_tex_instr *tex)
{
    switch (tex->sampler_dim) {
    case GLSL_SAMPLER_DIM_3D:
        return QN_HW_DIMENSION_3D;
    case GLSL_SAMPLER_DIM_CUBE:
        return tex->is_array ? QN_HW_DIMENSION_CUBE_ARRAY : QN_HW_DIMENSION_CUBE;
    case GLSL_SAMPLER_DIM_MS:
        return tex->is_array ? QN_HW_DIMENSION_2D_MS_ARRAY : QN_HW_DIMENSION_2D_MS;
    case GLSL_SAMPLER_DIM_SUBPASS:
        return QN_HW_DIMENSION_2D_ARRAY;
    case GLSL_SAMPLER_DIM_SUBPASS_MS:
        return QN_HW_DIMENSION_2D_MS_ARRAY;
    default:
        return tex->is_array ? QN_HW_DIMENSION_2D_ARRAY : QN_HW_DIMENSION_2D;
    }
}

static nir_def *handle_word(nir_builder *b, const nir_tex_instr *tex, nir_tex_src_type type,
                            enum qn_handle_word word)
{
    return nir_channel(b, qn_texture_source(tex, type), word);
}

static struct qn_image viewed_buffer(nir_builder *b, const nir_tex_instr *tex)
{
    nir_def *handle = qn_texture_source(tex, nir_tex_src_texture_handle);

    return qn_load_image(b, handle->num_components == 2 ? nir_channel(b, handle, QN_HANDLE_VALUES)
                                                        : handle);
}

static nir_def *fetch_from_buffer(nir_builder *b, const nir_tex_instr *tex)
{
    const struct qn_image buffer = viewed_buffer(b, tex);
    nir_def *index = nir_channel(b, qn_texture_source(tex, nir_tex_src_coord), 0);
    nir_def *inside = nir_ult(b, index, nir_channel(b, buffer.size, 0));
    nir_def *colour = nir_trim_vector(
        b, qn_nir_load_any_texel(b, &buffer, inside, index, ACCESS_CAN_REORDER, tex->dest_type),
        tex->def.num_components - tex->is_sparse);

    return tex->is_sparse ? qn_nir_add_residency(b, &buffer, inside, index, colour) : colour;
}

static nir_def *query_size(nir_builder *b, nir_tex_instr *tex)
{
    nir_def *level = qn_texture_source(tex, nir_tex_src_lod);
    unsigned axes = tex->def.num_components - tex->is_array;

    if (tex->sampler_dim == GLSL_SAMPLER_DIM_BUF)
        return nir_channel(b, viewed_buffer(b, tex).size, 0);

    nir_def *size = qn_texture_size(b, tex, axes, level ? level : nir_imm_int(b, 0));

    if (!tex->is_array)
        return size;
    return nir_vector_insert_imm(b, nir_pad_vector_imm_int(b, size, 0, axes + 1),
                                 QN_TEXTURE_VALUE(b, tex, depth), axes);
}

static bool find_target(const nir_tex_instr *tex, enum qn_tex_target *target)
{
    switch (tex->sampler_dim) {
    case GLSL_SAMPLER_DIM_2D:
    case GLSL_SAMPLER_DIM_RECT:
    case GLSL_SAMPLER_DIM_EXTERNAL:
        *target = tex->is_array ? QN_TEX_TARGET_2D_ARRAY : QN_TEX_TARGET_2D;
        return true;
    case GLSL_SAMPLER_DIM_3D:
        *target = QN_TEX_TARGET_3D;
        return true;
    case GLSL_SAMPLER_DIM_CUBE:
        *target = tex->is_array ? QN_TEX_TARGET_CUBE_ARRAY : QN_TEX_TARGET_CUBE;
        return true;
    case GLSL_SAMPLER_DIM_MS:
        *target = tex->is_array ? QN_TEX_TARGET_2D_MS_ARRAY : QN_TEX_TARGET_2D_MS;
        return true;
    default:
        return false;
    }
}

/* qn_nir_bound_fetches has seen to it that each fits its field. */
static void fetch_parameters(nir_builder *b, nir_tex_instr *tex, struct parameters *parameters)
{
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord);
    nir_def *level = qn_texture_source(tex, nir_tex_src_lod);
    nir_def *sample = qn_texture_source(tex, nir_tex_src_ms_index);
    nir_def *layer = nir_imm_int(b, 0), **words = parameters->words;

    parameters->lod = QN_TEX_LOD_FETCH;
    parameters->count = 4;
    for (unsigned i = 0; i < tex->coord_components; i++)
        words[i] = nir_channel(b, coord, i);
    if (tex->is_array)
        layer = words[2];

    if (sample) {
        words[2] = nir_ior(b, layer, nir_ishl_imm(b, sample, LAYER_BITS));
        words[3] = nir_imm_int(b, 0);
    } else if (level) {
        words[3] = nir_ior(b, layer, nir_ishl_imm(b, level, LEVEL_SHIFT));
    } else {
        words[3] = layer;
    }
}

/* A bias takes the nearest step, since the sampler's bias adds an error of its own. */
static nir_def *lod_word(nir_builder *b, nir_def *lod, bool is_bias)
{
    nir_def *scaled = nir_fmul_imm(b, lod, QN_LOD_STEPS);
    nir_def *steps = nir_fclamp(b, is_bias ? nir_fround_even(b, scaled) : nir_ffloor(b, scaled),
                                nir_imm_float(b, (float)u_intN_min(LOD_BITS)),
                                nir_imm_float(b, (float)u_intN_max(LOD_BITS)));

    return nir_ishl_imm(b, nir_iand_imm(b, nir_f2i32(b, steps), BITFIELD_MASK(LOD_BITS)),
                        LOD_SHIFT);
}

nir_def *qn_array_layer(nir_builder *b, const nir_tex_instr *tex, nir_def *coord)
{
    nir_def *rounded = nir_fadd_imm(b, nir_channel(b, coord, tex->coord_components - 1), 0.5);
    nir_def *last = nir_iadd_imm(b, QN_TEXTURE_VALUE(b, tex, depth), -1);

    return nir_umin(b, nir_f2u32(b, nir_fmax(b, rounded, nir_imm_float(b, 0.0f))), last);
}

/* Fills the first three words, and returns the layer or face for the fourth. */
static nir_def *place_coordinates(nir_builder *b, const nir_tex_instr *tex, nir_def **words)
{
    nir_def *coord = qn_texture_source(tex, nir_tex_src_coord);
    nir_def *layer = tex->is_array ? qn_array_layer(b, tex, coord) : nir_imm_int(b, 0);

    if (tex->sampler_dim != GLSL_SAMPLER_DIM_CUBE) {
        for (unsigned i = 0; i < tex->coord_components; i++)
            words[i] = nir_channel(b, coord, i);
        if (tex->is_array)
            words[2] = tex->op == nir_texop_txd ? nir_imm_int(b, 0) : layer;
        return layer;
    }

    nir_def *cube = qn_nir_cube(b, coord);
    nir_def *scale = nir_frcp(b, nir_channel(b, cube, 2)), *face = nir_channel(b, cube, 3);

    for (unsigned i = 0; i < 2; i++)
        words[i] = nir_ffma_imm2(b, nir_channel(b, cube, i), scale, 0.5);
    words[2] = face;
    return tex->is_array ? nir_ior(b, layer, nir_ishl_imm(b, face, LAYER_BITS)) : face;
}

static void place_gradients(nir_builder *b, const nir_tex_instr *tex, struct parameters *parameters)
{
    nir_def *dx = qn_texture_source(tex, nir_tex_src_ddx);
    nir_def *dy = qn_texture_source(tex, nir_tex_src_ddy);

    parameters->lod = QN_TEX_LOD_GRADIENT;
    parameters->count = FIRST_GRADIENT_WORD;
    for (unsigned i = 0; i < dx->num_components; i++) {
        parameters->words[parameters->count++] = nir_channel(b, dx, i);
        parameters->words[parameters->count++] = nir_channel(b, dy, i);
    }
}

static void sample_parameters(nir_builder *b, const nir_tex_instr *tex,
                              struct parameters *parameters)
{
    nir_def **words = parameters->words;
    nir_def *layer = place_coordinates(b, tex, words);
    bool is_explicit = tex->op == nir_texop_txl || tex->op == nir_texop_tg4;
    nir_def *lod = qn_texture_source(tex, is_explicit ? nir_tex_src_lod : nir_tex_src_bias);

    if (tex->is_shadow) {
        nir_def *most = QN_TEXTURE_VALUE(b, tex, max_reference);

        words[2] = nir_fclamp(b, qn_texture_source(tex, nir_tex_src_comparator),
                              nir_fsub_imm(b, 1.0, most), most);
    }
    if (tex->op == nir_texop_txd) {
        nir_def *least = qn_texture_source(tex, nir_tex_src_min_lod);

        words[3] = tex->is_array || tex->is_shadow ? layer : NULL;
        if (least)
            words[3] = nir_ior(b, layer, lod_word(b, least, false));
        place_gradients(b, tex, parameters);
    } else if (!lod && parameters->target == QN_TEX_TARGET_2D && !tex->is_shadow &&
               tex->op != nir_texop_lod) {
        parameters->lod = QN_TEX_LOD_IMPLICIT;
        parameters->count = 2;
    } else {
        parameters->lod = is_explicit ? QN_TEX_LOD_EXPLICIT : QN_TEX_LOD_BIAS;
        parameters->count = 4;
        words[3] = lod ? nir_ior(b, layer, lod_word(b, lod, !is_explicit)) : layer;
    }
}

/* Returns false if there is no offset. */
static bool read_offset(struct qn_lowering *state, const nir_tex_instr *tex, int offset[3])
{
    nir_def *source = qn_texture_source(tex, nir_tex_src_offset);

    for (unsigned i = 0; source && i < source->num_components; i++) {
        nir_scalar component = nir_scalar_resolved(source, i);

        if (nir_scalar_is_const(component))
            offset[i] = (int)nir_scalar_as_int(component);
        else
            qn_lowering_fail(state, "a texel offset is not constant");
    }
    return offset[0] || offset[1] || offset[2];
}

static bool reads_buffer(const nir_tex_instr *tex)
{
    return tex->op == nir_texop_txf && tex->sampler_dim == GLSL_SAMPLER_DIM_BUF;
}

/*
 * Nobody has seen the hardware take different slots in different lanes. So the lanes go in turns:
 *
 *     loop { if (slots == those of the highest active lane) { sample; break; } }
 *
 * The sample's block is the only way out, so its result needs no phi.
 */
static void take_turns(nir_builder *b, nir_tex_instr *tex, nir_def *slots)
{
    b->cursor = nir_instr_remove(&tex->instr);
    nir_push_loop(b);

    nir_def *lane = nir_ufind_msb(b, nir_ballot(b, 1, 32, nir_imm_true(b)));
    nir_def *is_next = nir_imm_true(b);

    for (unsigned i = 0; i < 2; i++) {
        nir_def *slot = nir_channel(b, slots, i);

        if (i ? tex->sampler_non_uniform : tex->texture_non_uniform)
            is_next = nir_iand(b, is_next, nir_ieq(b, slot, nir_read_invocation(b, slot, lane)));
    }
    nir_push_if(b, is_next);
    nir_builder_instr_insert(b, &tex->instr);
    nir_jump(b, nir_jump_break);
    nir_pop_if(b, NULL);
    nir_pop_loop(b, NULL);
}

static bool lower_access(nir_builder *b, struct qn_lowering *state, nir_tex_instr *tex)
{
    struct parameters parameters = {0};
    int offset[3] = {0};
    bool has_offset = read_offset(state, tex, offset);

    if (!find_target(tex, &parameters.target) ||
        !(qn_texture_is_fetch(tex) || qn_texture_is_sampled(tex) || tex->op == nir_texop_lod))
        return false;
    if (qn_texture_is_fetch(tex))
        fetch_parameters(b, tex, &parameters);
    else
        sample_parameters(b, tex, &parameters);

    const struct qn_tex_mode_info *mode =
        qn_tex_mode_find(parameters.target, parameters.lod, tex->is_shadow, has_offset,
                         qn_texture_source(tex, nir_tex_src_min_lod));

    if (!mode || !mode->words)
        return false;

    nir_def *slots =
        nir_vec2(b, handle_word(b, tex, nir_tex_src_texture_handle, QN_HANDLE_DESCRIPTOR),
                 handle_word(b, tex, nir_tex_src_sampler_handle, QN_HANDLE_DESCRIPTOR));

    qn_nir_set_texture_words(b, tex, mode->mode, has_offset ? offset : NULL, parameters.words,
                             parameters.count, slots);
    if (qn_texture_diverges(tex))
        take_turns(b, tex, slots);
    return true;
}

static bool lower_texture(nir_builder *b, nir_instr *instr, void *state)
{
    if (instr->type != nir_instr_type_tex)
        return false;

    nir_tex_instr *tex = nir_instr_as_tex(instr);

    /* The walk meets a sample again if it has moved into a loop. */
    if (qn_texture_source(tex, nir_tex_src_backend1))
        return false;
    assert(qn_texture_source(tex, nir_tex_src_texture_handle));
    b->cursor = nir_before_instr(instr);
    if (tex->op == nir_texop_txs)
        nir_def_replace(&tex->def, query_size(b, tex));
    else if (tex->op == nir_texop_query_levels || tex->op == nir_texop_texture_samples)
        nir_def_replace(&tex->def, QN_TEXTURE_VALUE(b, tex, levels));
    else if (reads_buffer(tex))
        nir_def_replace(&tex->def, fetch_from_buffer(b, tex));
    else if (!lower_access(b, state, tex))
        qn_lowering_fail((struct qn_lowering *)state,
                         "the shader uses a texture function that is not supported");
    return true;
}

bool qn_nir_lower_textures(nir_shader *nir, struct qn_lowering *state, bool emulates_edges)
{
    if (emulates_edges) {
        qn_nir_reduce_texels(nir);
        qn_nir_sample_padded_views(nir);
        qn_nir_wrap_cube_faces(nir);
    }
    qn_nir_lower_texture_lod(nir);
    if (emulates_edges)
        qn_nir_add_borders(nir);
    return nir_shader_instructions_pass(nir, lower_texture, nir_metadata_none, state);
}
