// Copies bytes at any alignment. Each thread makes one word of the destination.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_copy_arguments copy; };

// The words around the source may not be mapped, and none of their bytes would be stored.
uint source_word(int index)
{
    return WORD(copy.from.address, clamp(index, 0, int(copy.from.end_B - 1) >> 2));
}

void main()
{
    uint index = gl_GlobalInvocationID.x;
    int first_B = int(4 * index + copy.from.start_B - copy.to.start_B);
    uint shift = 8 * uint(first_B & 3);
    uint value = source_word(first_B >> 2) >> shift;
    if (shift != 0)
        value |= source_word((first_B >> 2) + 1) << 32 - shift;
    store_in_range(copy.to, index, value);
}
