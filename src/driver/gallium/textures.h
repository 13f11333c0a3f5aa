/* Views of textures. */
#pragma once

#include "driver/gallium/batch.h"
#include "driver/runtime/descriptors.h"
#include "driver/runtime/samplers.h"

/* A view of a buffer has only `base`. */
struct qn_texture_view {
    struct pipe_sampler_view base;
    struct qn_texture texture;
};

static inline bool qn_is_buffer_view(const struct pipe_sampler_view *view)
{
    return view && view->target == PIPE_BUFFER;
}

/* Declares that the batch reads a view of an image, and brings its descriptor up to date. */
static inline void qn_bind_texture_view(struct qn_batch *batch, struct qn_texture_view *view)
{
    struct qn_resource *image = qn_resource(view->base.texture);
    qn_batch_read_resource(batch, image);
    qn_texture_place(&view->texture, qn_resource_address(image));
}

void qn_translate_sampler(struct qn_sampler *sampler, const struct pipe_sampler_state *state);
