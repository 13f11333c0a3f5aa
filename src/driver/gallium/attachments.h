/* What a batch draws to: its layers, its samples, and which attachments the tile holds. */
#pragma once

#include "driver/gallium/context.h"

/* A layered target has the layers that all its attachments have. */
struct qn_target qn_describe_target(const struct pipe_framebuffer_state *framebuffer);

static inline unsigned qn_surface_layers(const struct pipe_surface *surface)
{
    return surface->u.tex.last_layer - surface->u.tex.first_layer + 1;
}

/* Sets the batch's tile format and size from its target. */
void qn_batch_lay_out_tile(struct qn_batch *batch);

/* Tells the fragment stage where the attachments lie that the tile does not hold. */
void qn_bind_spilled_attachments(struct qn_batch *batch);

/* Fixes the batch's sample positions for the next draw. Returns false if it has others. */
bool qn_batch_place_samples(struct qn_batch *batch);

void qn_context_init_attachments(struct pipe_context *pipe);
