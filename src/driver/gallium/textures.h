/* Views of textures. */
#pragma once

#include "driver/commands/descriptors.h"
#include "driver/gallium/resource.h"

/* A view of a buffer has only `base`. */
struct qn_texture_view {
    struct pipe_sampler_view base;
    const struct qn_plane *plane;
    struct qn_image_view view;
    struct qn_descriptor descriptor; /* for `view.address`, which changes if the image moves */
};

static inline bool qn_is_buffer_view(const struct pipe_sampler_view *view)
{
    return view && view->target == PIPE_BUFFER;
}
