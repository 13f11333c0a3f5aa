/* What the texture passes share. */
#pragma once

#include "nir_builder.h"

#define QN_LOD_STEPS 64 /* In one level. */

/* NULL if the instruction has no such source. */
static inline nir_def *qn_texture_source(const nir_tex_instr *tex, nir_tex_src_type type)
{
    int index = nir_tex_instr_src_index(tex, type);

    return index < 0 ? NULL : tex->src[index].src.ssa;
}

/* Whether the instruction filters at a level of detail, to which a sampler's bias applies. */
static inline bool qn_texture_has_lod(const nir_tex_instr *tex)
{
    return tex->op == nir_texop_tex || tex->op == nir_texop_txb || tex->op == nir_texop_txl ||
           tex->op == nir_texop_txd;
}

/* Whether it goes through the sampler in its slot. */
static inline bool qn_texture_is_sampled(const nir_tex_instr *tex)
{
    return qn_texture_has_lod(tex) || tex->op == nir_texop_tg4;
}

static inline bool qn_texture_compares_once(const nir_tex_instr *tex)
{
    return tex->is_shadow && qn_texture_has_lod(tex);
}

/* The integer size of a level of a slot's view, along its first `axes` axes. */
nir_def *qn_texture_size(nir_builder *b, unsigned slot, unsigned axes, nir_def *level);

struct qn_sampling_key;
struct qn_shader_resources;

/* Sets the bits of a key that matter to the instruction. */
void qn_summarise_texture(const nir_tex_instr *tex, struct qn_sampling_key *relevant);

bool qn_nir_lower_texture_lod(nir_shader *nir, const struct qn_sampling_key *key);
bool qn_nir_finish_texture_results(nir_shader *nir, struct qn_shader_resources *resources,
                                   const struct qn_sampling_key *key);
nir_def *qn_fetch_from_buffer(nir_builder *b, const nir_tex_instr *tex,
                              const struct qn_sampling_key *key);
