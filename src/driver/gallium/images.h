/* Storage images and buffer textures, whose texels shaders address themselves. */
#pragma once

#include "driver/gallium/context.h"

/* Where the texels of one level lie, from a layer on. The size is the level's, of one layer. */
struct qn_image_values qn_level_values(const struct qn_resource *image, unsigned level,
                                       unsigned first_layer);

/* Declares the batch's access to the image in a slot, and describes it. */
struct qn_image_values qn_bind_image(struct qn_batch *batch, const struct qn_stage_state *stage,
                                     unsigned slot);

/* The same for a view of a buffer. */
struct qn_texture_values qn_bind_buffer_texture(struct qn_batch *batch,
                                                const struct pipe_sampler_view *view);
