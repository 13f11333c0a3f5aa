// Copies a box of elements between two grids, each tiled or linear. Each thread moves one.
//
// It computes addresses itself, so it serves every format, compressed ones included, bit for bit.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "grid.glsl"

void main()
{
    uint64_t to = own_layer(copy.to), from = own_layer(copy.from);
    uint to_el = element_index(copy.to, gl_GlobalInvocationID.xy);
    uint from_el = element_index(copy.from, gl_GlobalInvocationID.xy);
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
