/* Storage images and buffer textures, whose texels shaders address themselves. */
#pragma once

#include "driver/gallium/context.h"

/* Declares the batch's access to the image in a slot, and describes it. */
struct qn_image_values qn_bind_image(struct qn_batch *batch, const struct qn_stage_state *stage,
                                     unsigned slot);

/* The same for a view of a buffer, which may be NULL. */
struct qn_image_values qn_bind_buffer_texture(struct qn_batch *batch,
                                              const struct pipe_sampler_view *view);
