// Fills bytes with a pattern. Each thread makes one word.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_fill_arguments fill; };

void main()
{
    uint index = gl_GlobalInvocationID.x;
    uint phase = fill.pattern_words == 3 ? index % 3 : index & (fill.pattern_words - 1);
    uvec4 pattern = uvec4(fill.pattern[0], fill.pattern[1], fill.pattern[2], fill.pattern[3]);
    store_in_range(fill.to, index, pattern[phase]);
}
