/* What the texture passes share. */
#pragma once

#include "hw/images.h"
#include "nir_builder.h"

#define QN_LOD_STEPS 64 /* In one level. */

/* A front end whose views may have a `padded_size_px` gives its samples these backend_flags. */
#define QN_VIEW_MAY_BE_PADDED 1

/* NULL if the instruction has no such source. */
static inline nir_def *qn_texture_source(const nir_tex_instr *tex, nir_tex_src_type type)
{
    int index = nir_tex_instr_src_index(tex, type);

    return index < 0 ? NULL : tex->src[index].src.ssa;
}

static inline void qn_replace_texture_source(nir_tex_instr *tex, nir_tex_src_type type,
                                             nir_def *value)
{
    nir_steal_tex_src(tex, type);
    nir_tex_instr_add_src(tex, type, value);
}

/* Whether the instruction filters at a level of detail, to which a sampler's bias applies. */
static inline bool qn_texture_has_lod(const nir_tex_instr *tex)
{
    return tex->op == nir_texop_tex || tex->op == nir_texop_txb || tex->op == nir_texop_txl ||
           tex->op == nir_texop_txd;
}

/* Whether it goes through an application's sampler. */
static inline bool qn_texture_is_sampled(const nir_tex_instr *tex)
{
    return qn_texture_has_lod(tex) || tex->op == nir_texop_tg4;
}

/* Whether it goes through a fetch sampler. */
static inline bool qn_texture_is_fetch(const nir_tex_instr *tex)
{
    return (tex->op == nir_texop_txf || tex->op == nir_texop_txf_ms) &&
           tex->sampler_dim != GLSL_SAMPLER_DIM_BUF;
}

static inline bool qn_is_input_attachment(const nir_tex_instr *tex)
{
    return tex->sampler_dim == GLSL_SAMPLER_DIM_SUBPASS ||
           tex->sampler_dim == GLSL_SAMPLER_DIM_SUBPASS_MS;
}

/* What its descriptor must have. */
enum qn_hw_dimension qn_texture_dimension(const nir_tex_instr *tex);

/* Whether its lanes may name different textures or samplers. */
static inline bool qn_texture_diverges(const nir_tex_instr *tex)
{
    return tex->texture_non_uniform || tex->sampler_non_uniform;
}

/* The integer size of a level of the instruction's view, along its first `axes` axes. */
nir_def *qn_texture_size(nir_builder *b, const nir_tex_instr *tex, unsigned axes, nir_def *level);

/* No sampler is known to take coordinates in texels. This scales them, if the condition holds. */
void qn_normalise_coordinates(nir_builder *b, nir_tex_instr *tex, nir_def *is_unnormalised);

/* The integer layer, or cube, that the last coordinate names. */
nir_def *qn_array_layer(nir_builder *b, const nir_tex_instr *tex, nir_def *coord);

/* Gives a sample with an implicit LOD its gradients as sources. */
void qn_take_derivatives(nir_builder *b, nir_tex_instr *tex);

/* Turns a sample with gradients into one with an explicit LOD. */
void qn_compute_lod(nir_builder *b, nir_tex_instr *tex);

/* An explicit LOD as the texture unit would use it: biased, in its steps, and within the sampler's
 * range. */
nir_def *qn_effective_lod(nir_builder *b, nir_tex_instr *tex);

/* The level that the mip filter makes of that, with a fraction if it mixes two. */
nir_def *qn_level_of_lod(nir_builder *b, const nir_tex_instr *tex, nir_def *lod);

struct qn_face_place {
    nir_def *face, *st;
};

/* Where a cube's sample lands. Its gradients, if it has any, become those of s and t on that face.
 */
struct qn_face_place qn_project_to_face(nir_builder *b, nir_tex_instr *tex);

bool qn_nir_reduce_texels(nir_shader *nir);
bool qn_nir_wrap_cube_faces(nir_shader *nir);
bool qn_nir_sample_padded_views(nir_shader *nir);
bool qn_nir_lower_texture_lod(nir_shader *nir);
bool qn_nir_add_borders(nir_shader *nir);
