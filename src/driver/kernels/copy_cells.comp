// Does the work of copy_image.comp with wide accesses. Each thread moves a cell of 4 x 2 elements.
//
// A cell is two lines of four elements. In plain rows they are its top and its bottom, AB and CD,
// where a letter is two elements. In a tile they are its left and its right, AC and BD.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "grid.glsl"

#define VECTOR(address, index) AT_WORD(Vector, address, index)

// The first word of each line.
uvec2 find_lines(qn_grid_corner corner)
{
    uint first = element_index(corner, gl_GlobalInvocationID.xy * uvec2(QN_CELL_WIDTH_EL, QN_CELL_HEIGHT_EL));
    uvec2 elements = first + uvec2(0, corner.log2_tile_width_el == 0 ? corner.tiles_per_row : 4);
    return copy.element_B < 4 ? elements >> 2 - copy.element_B / 2 : elements * (copy.element_B / 4);
}

void main()
{
    uint64_t to = own_layer(copy.to), from = own_layer(copy.from);
    uvec2 to_lines = find_lines(copy.to), from_lines = find_lines(copy.from);
    bool swaps = (copy.to.log2_tile_width_el == 0) != (copy.from.log2_tile_width_el == 0);

    if (copy.element_B == 1) {
        uint a = WORD(from, from_lines.x), b = WORD(from, from_lines.y);
        WORD(to, to_lines.x) = swaps ? a & 0xffffu | b << 16 : a;
        WORD(to, to_lines.y) = swaps ? a >> 16 | b & 0xffff0000u : b;
    } else if (copy.element_B == 2) {
        uvec2 a = PAIR(from, from_lines.x), b = PAIR(from, from_lines.y);
        PAIR(to, to_lines.x) = swaps ? uvec2(a.x, b.x) : a;
        PAIR(to, to_lines.y) = swaps ? uvec2(a.y, b.y) : b;
    } else if (copy.element_B == 4) {
        uvec4 a = VECTOR(from, from_lines.x), b = VECTOR(from, from_lines.y);
        VECTOR(to, to_lines.x) = swaps ? uvec4(a.xy, b.xy) : a;
        VECTOR(to, to_lines.y) = swaps ? uvec4(a.zw, b.zw) : b;
    } else {
        uvec4 sources = from_lines.xxyy + uvec4(0, 1, 0, 1) * (copy.element_B / 2);
        uvec4 places = to_lines.xxyy + uvec4(0, 1, 0, 1) * (copy.element_B / 2);
        places = swaps ? places.xzyw : places;
        for (uint word = 0; word < copy.element_B / 2; word += 4) {
            uvec4 a = VECTOR(from, sources.x + word), b = VECTOR(from, sources.y + word);
            uvec4 c = VECTOR(from, sources.z + word), d = VECTOR(from, sources.w + word);
            VECTOR(to, places.x + word) = a;
            VECTOR(to, places.y + word) = b;
            VECTOR(to, places.z + word) = c;
            VECTOR(to, places.w + word) = d;
        }
    }
}
