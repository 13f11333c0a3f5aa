/* Sampler states, and their descriptors. */
#pragma once

#include "compiler/shader_enums.h"
#include "driver/commands/descriptors.h"
#include "driver/compiler/abi.h"
#include "util/format/u_formats.h"

struct qn_sampler {
    struct qn_sampler_state state;
    uint32_t border[4];              /* R, G, B and A: the bits of floats, or integers */
    struct qn_descriptor descriptor; /* but for a custom border */
};

/* The state's own border is ignored. */
void qn_sampler_init(struct qn_sampler *sampler, const struct qn_sampler_state *state,
                     const uint32_t border[4]);

enum qn_hw_shadow_compare qn_shadow_compare(enum compare_func function);

struct qn_sampler_values qn_sampler_values(const struct qn_sampler *sampler);

/* The encoding of a shared-exponent border is unknown. So the descriptor has none, and a shader
 * that is compiled with `emulates_edges` adds it. */
static inline bool qn_sampler_needs_added_border(const struct qn_sampler *sampler,
                                                 enum pipe_format pipe)
{
    return sampler->state.border == QN_HW_BORDER_CUSTOM && pipe == PIPE_FORMAT_R9G9B9E5_FLOAT;
}

/* The hardware clamps a cube that is not seamless to the edges of its faces. Mirroring gives the
 * same; for any other mode, such a shader samples an array twin (qn_texture_array_twin). */
bool qn_sampler_needs_array_twin(const struct qn_sampler *sampler, enum qn_hw_dimension dimension);

/* For an added border: the twin that must go in the table, and what tells the shader of it, given
 * the view's swizzle. */
struct qn_descriptor qn_sampler_white_border_descriptor(const struct qn_sampler *sampler);
void qn_sampler_add_border(const struct qn_sampler *sampler, const enum qn_hw_swizzle swizzle[4],
                           uint32_t white_twin, struct qn_sampler_values *values);

/* A border colour is encoded like the texels, so the descriptor depends on the format sampled. */
struct qn_border_encoding {
    uint8_t number; /* enum qn_hw_number */
    bool saturates;
    uint8_t bits[4], components[4]; /* of each memory channel; no bits where there is none */
};

/* Returns false if the format's is unknown. */
bool qn_border_encoding(enum pipe_format pipe, struct qn_border_encoding *encoding);
/* The first is for a sampler that has a custom border. */
struct qn_descriptor qn_sampler_descriptor_in(const struct qn_sampler *sampler,
                                              const struct qn_border_encoding *encoding);
struct qn_descriptor qn_sampler_descriptor_for(const struct qn_sampler *sampler,
                                               enum pipe_format pipe);
