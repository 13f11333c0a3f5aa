/* Storage images and buffer textures, whose texels shaders address themselves. */
#pragma once

#include "driver/gallium/context.h"

/* Declares the batch's access to an image, and describes it. */
struct qn_image_values qn_bind_image(struct qn_batch *batch, const struct pipe_image_view *view,
                                     bool is_written);

/* The same for a view of a buffer, which may be NULL. */
struct qn_image_values qn_bind_buffer_texture(struct qn_batch *batch,
                                              const struct pipe_sampler_view *view);
