// Copies a box of elements between two grids, each tiled or linear. Each thread moves one.
//
// It computes addresses itself, so it serves every format, compressed ones included, bit for bit.
#version 460
#extension GL_GOOGLE_include_directive : require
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
uint element_index(qn_grid_corner corner)
{
    uvec2 place = uvec2(corner.x_el, corner.y_el) + gl_GlobalInvocationID.xy;
    uvec2 log2_tile = uvec2(corner.log2_tile_width_el, corner.log2_tile_height_el);
    uvec2 tile = place >> log2_tile, within = place - (tile << log2_tile);
    return ((tile.y * corner.tiles_per_row + tile.x) << log2_tile.x + log2_tile.y) +
           spread_bits(within.x) + 2 * spread_bits(within.y);
}

void main()
{
    uint64_t to = copy.to.address + gl_GlobalInvocationID.z * copy.to.layer_stride_B;
    uint64_t from = copy.from.address + gl_GlobalInvocationID.z * copy.from.layer_stride_B;
    uint to_el = element_index(copy.to), from_el = element_index(copy.from);
    uint words = copy.element_B / 4;
    for (uint i = 0; i < words; i++)
        WORD(to, to_el * words + i) = WORD(from, from_el * words + i);

    if (words == 0) {
        // A layer of elements that are smaller than a word may start inside one.
        uint to_skip_B = uint(to) % 4, from_skip_B = uint(from) % 4;
        uint to_B = to_el * copy.element_B + to_skip_B;
        uint from_B = from_el * copy.element_B + from_skip_B;
        uint value = WORD(from - from_skip_B, from_B / 4) >> 8 * (from_B % 4);
        uint mask = (1u << 8 * copy.element_B) - 1;
        store_bits(to - to_skip_B, to_B / 4, value << 8 * (to_B % 4), mask << 8 * (to_B % 4));
    }
}
