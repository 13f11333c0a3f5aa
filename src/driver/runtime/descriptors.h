/* What shaders read of textures, samplers and images. */
#pragma once

#include "driver/commands/descriptors.h"
#include "driver/compiler/abi.h"
#include "driver/runtime/planes.h"

/* What an API says of a view. */
struct qn_view_range {
    enum pipe_format format;
    enum pipe_swizzle swizzle[4];
    enum qn_hw_dimension dimension; /* without regard to samples; 1D is 2D */
    uint32_t first_level, last_level;
    uint32_t first_layer, layer_count; /* only an array has more than one, and a cube six */
};

/* A view of an image that is sampled. */
struct qn_texture {
    struct qn_image_view view;
    uint64_t plane_offset_B;
    struct qn_descriptor descriptor;
    struct qn_texture_values values;
};

/* `planes` must last as long as the view. It has no descriptor until it is placed. */
void qn_texture_init(struct qn_texture *texture, const struct qn_planes *planes,
                     const struct qn_view_range *range);

/* Makes shaders take a view of one level for a smaller one. If it is, they need `emulates_edges`.
 */
void qn_texture_crop(struct qn_texture *texture, uint32_t width_px, uint32_t height_px);

/* Brings the descriptor up to date with the image's address. */
static inline void qn_texture_place(struct qn_texture *texture, uint64_t image_address)
{
    if (texture->view.address == image_address + texture->plane_offset_B)
        return;
    texture->view.address = image_address + texture->plane_offset_B;
    texture->descriptor = qn_texture_descriptor(&texture->view);
}

static inline bool qn_dimension_has_faces(enum qn_hw_dimension dimension)
{
    return dimension == QN_HW_DIMENSION_CUBE || dimension == QN_HW_DIMENSION_CUBE_ARRAY;
}

/* The slots that qn_sampler_values.array_twin names. */
struct qn_array_twin {
    struct qn_descriptor descriptor;
    struct qn_texture_values values;
};

/* Of a cube that has been placed. `format` is the view's, with or without its swizzle. */
struct qn_array_twin qn_texture_array_twin(const struct qn_texture *cube,
                                           const struct qn_format *format);

/* What goes with a null descriptor. */
#define QN_NULL_TEXTURE_VALUES ((struct qn_texture_values){.height_px = 1, .depth = 1, .levels = 1})

/* Where the texels of one level lie, from a layer on. The size is the level's, of one layer. */
struct qn_image_values qn_level_values(const struct qn_plane *plane, uint64_t address,
                                       unsigned level, unsigned first_layer);

/* A view of a storage image, and of a buffer's texels. A format that shaders cannot use, or that
 * does not suit the image, gives a view of nothing. */
struct qn_image_values qn_storage_image_values(const struct qn_plane *plane, uint64_t address,
                                               enum pipe_format format, unsigned level,
                                               unsigned first_layer, unsigned layer_count);
struct qn_image_values qn_buffer_view_values(uint64_t address, uint64_t size_B,
                                             enum pipe_format format);
