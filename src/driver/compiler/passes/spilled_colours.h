/* A fragment shader's access to the colour attachments that stay in memory. */
#pragma once

#include "driver/compiler/passes/passes.h"

struct qn_spilled_colours {
    const struct qn_tile_format *tile;
    nir_def *passed; /* The samples that are to be written. */
    nir_def *addresses[QN_MAX_ATTACHMENTS];
    nir_def *first_texels[QN_MAX_ATTACHMENTS]; /* The index of the pixel's sample 0. */
};

/* Call it after the tests, outside control flow, for the attachments that will be accessed. */
void qn_spilled_colours_begin(nir_builder *b, struct qn_lowering *state,
                              struct qn_spilled_colours *spilled, const struct qn_tile_format *tile,
                              unsigned attachments, nir_def *live_samples);

nir_def *qn_spilled_colour_load(nir_builder *b, const struct qn_spilled_colours *spilled,
                                unsigned attachment, unsigned sample);
/* Writes those of `samples` that passed. */
void qn_spilled_colour_store(nir_builder *b, const struct qn_spilled_colours *spilled,
                             unsigned attachment, unsigned samples, nir_def *rgba);

/* Call it after the last store, so that the pixel's next fragment sees them all. */
void qn_spilled_colours_end(nir_builder *b);

/* What earlier fragments left in one sample, for a shader that holds the tile's colour. */
nir_def *qn_spilled_colour_fetch(nir_builder *b, struct qn_lowering *state,
                                 const struct qn_tile_format *tile, unsigned attachment,
                                 nir_def *sample);
