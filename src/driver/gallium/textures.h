/* Views of textures. */
#pragma once

#include "driver/gallium/resource.h"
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
