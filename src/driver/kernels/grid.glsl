// What the kernels that copy between grids of elements share.
#include "memory.glsl"

layout(local_size_x = 8, local_size_y = QN_KERNEL_THREADS / 8) in;
layout(push_constant, scalar) uniform Arguments { qn_image_copy_arguments copy; };

// Moves bit i, for i below 8, to bit 2i.
uint spread_bits(uint value)
{
    value = (value | value << 4) & 0x0f0fu;
    value = (value | value << 2) & 0x3333u;
    return (value | value << 1) & 0x5555u;
}

// Tiles lie in rows, and the elements of a tile in Morton order.
uint element_index(qn_grid_corner corner, uvec2 offset_el)
{
    uvec2 place = uvec2(corner.x_el, corner.y_el) + offset_el;
    uvec2 log2_tile = uvec2(corner.log2_tile_width_el, corner.log2_tile_height_el);
    uvec2 tile = place >> log2_tile, within = place - (tile << log2_tile);
    return ((tile.y * corner.tiles_per_row + tile.x) << log2_tile.x + log2_tile.y) +
           spread_bits(within.x) + 2 * spread_bits(within.y);
}

uint64_t own_layer(qn_grid_corner corner)
{
    return corner.address + gl_GlobalInvocationID.z * corner.layer_stride_B;
}
