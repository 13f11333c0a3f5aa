/* The coefficient table: which plane equations the rasteriser builds for a fragment shader. */
#pragma once

#include "driver/commands/state.h"

/* The header, 1/W, three kinds of varying in bindings of up to four words, and three others. */
#define QN_MAX_COEFFICIENT_WORDS (2 + QN_HW_MAX_VARYING_WORDS / 4 + 3 + 3)

/* Returns the number of bindings, which follow a header of one word. */
unsigned qn_coefficients_pack(uint32_t out[QN_MAX_COEFFICIENT_WORDS],
                              const struct qn_fragment_inputs *inputs, bool first_vertex_provokes);

static inline unsigned qn_varying_words(const struct qn_fragment_inputs *inputs)
{
    return inputs->smooth_words + inputs->flat_words + inputs->linear_words;
}
