// Copies the results of queries out of their slots. Each thread does one query.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_slot_copy copy; };

void main()
{
    uint first = gl_GlobalInvocationID.x * copy.values;
    uint64_t to = copy.to + gl_GlobalInvocationID.x * copy.stride_B;
    bool is_available = true;
    for (uint i = first; i < first + copy.values; i++)
        is_available = is_available && (load_value(copy.from, 2 * i) | load_value(copy.from, 2 * i + 1)) != 0;

    for (uint i = 0; i < copy.values && (is_available || copy.writes_unfinished != 0); i++)
        store_value(to, i, load_value(copy.from, 2 * (first + i)), copy.words);
    if (copy.writes_availability != 0)
        store_value(to, copy.values, is_available ? 1 : 0, copy.words);
}
