/* Sampler states, and their descriptors. */
#pragma once

#include "driver/commands/descriptors.h"
#include "pipe/p_state.h"

struct qn_sampler {
    struct pipe_sampler_state base;
    struct qn_sampler_state state;
    struct qn_descriptor descriptor; /* but for a custom border */
};

/* Returns NULL if memory ran out. Release it with free. */
struct qn_sampler *qn_sampler_create(const struct pipe_sampler_state *state);

/* The encoding of a shared-exponent border is unknown: the descriptor has none, and the shader adds
 * it. See qn_sampling_key.added_border. */
static inline bool qn_sampler_needs_added_border(const struct qn_sampler *sampler,
                                                 enum pipe_format pipe)
{
    return sampler->state.border == QN_HW_BORDER_CUSTOM && pipe == PIPE_FORMAT_R9G9B9E5_FLOAT;
}

struct qn_descriptor qn_sampler_white_border_descriptor(const struct qn_sampler *sampler);

/* A border colour is encoded like the texels, so the descriptor depends on the format sampled. */
struct qn_descriptor qn_sampler_descriptor_for(const struct qn_sampler *sampler,
                                               enum pipe_format pipe);
