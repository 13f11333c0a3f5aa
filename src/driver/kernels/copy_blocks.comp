// Copies whole words, four for each thread.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_copy_arguments copy; };
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Block { uvec4 words; };

void main()
{
    uint64_t offset_B = uint64_t(gl_GlobalInvocationID.x) << 4;
    Block(copy.to.address + offset_B).words = Block(copy.from.address + offset_B).words;
}
