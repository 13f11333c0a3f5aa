/* Packs what shaders read of textures, samplers and images. */
#include "driver/runtime/descriptors.h"

#include "driver/layout/morton.h"

struct qn_image_values qn_level_values(const struct qn_plane *plane, uint64_t address,
                                       unsigned level, unsigned first_layer)
{
    const struct qn_layout *layout = &plane->layout;
    const struct qn_level_layout *tiles = &layout->levels[level];
    /* A tile twice as wide as high is two square ones. */
    uint32_t tile_row_el = tiles->tiles_per_row << qn_log2_tile_el(tiles);
    return (struct qn_image_values){
        .address = address + plane->offset_B + qn_layout_offset_B(layout, level, first_layer),
        .width_px = qn_minify(layout->shape.width_px, level),
        .height_px = qn_minify(layout->shape.height_px, level),
        .layers = 1,
        .element_B = layout->element_B,
        .tile_shift = tiles->log2_tile_height_el,
        .row_stride_el =
            layout->shape.linear ? layout->shape.stride_B / layout->element_B : tile_row_el,
        .layer_stride_el = (uint32_t)(layout->layer_stride_B / layout->element_B),
    };
}
