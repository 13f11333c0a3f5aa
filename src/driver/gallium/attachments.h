/* What a batch draws to: its attachments, layers and samples. */
#pragma once

#include "driver/gallium/context.h"

/* A layered target has the layers that all its attachments have. */
struct qn_target qn_describe_target(const struct pipe_framebuffer_state *framebuffer);

static inline unsigned qn_surface_layers(const struct pipe_surface *surface)
{
    return surface->u.tex.last_layer - surface->u.tex.first_layer + 1;
}

/* Before a batch's first draw, and after its last. */
void qn_batch_fill_hidden_samples(struct qn_batch *batch);
void qn_batch_resolve_hidden_samples(struct qn_batch *batch);

/* Fixes the batch's sample positions for the next draw. Returns false if it has others. */
bool qn_batch_place_samples(struct qn_batch *batch);

void qn_context_init_attachments(struct pipe_context *pipe);
