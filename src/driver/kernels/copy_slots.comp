// Copies the results of queries out of their slots. Each thread does one.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_slot_copy copy; };

void main()
{
    uint index = gl_GlobalInvocationID.x;
    uint64_t value = load_value(copy.from, 2 * index), to = copy.to + index * copy.stride_B;
    bool is_available = (value | load_value(copy.from, 2 * index + 1)) != 0;
    if (is_available || copy.writes_unfinished != 0)
        store_value(to, 0, value, copy.words);
    if (copy.writes_availability != 0)
        store_value(to, 1, is_available ? 1 : 0, copy.words);
}
