// Adds up the counters of one query, and stores the result. It runs as a single thread.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = 1) in;
layout(push_constant, scalar) uniform Arguments { qn_result_arguments result; };

void main()
{
    uint64_t sum = 0;
    for (uint i = 0; i < result.counter_count; i++)
        sum += load_value(load_value(result.counters, i), 0);
    if (result.start != 0)
        sum -= load_value(result.start, 0);

    store_value(result.to, 0, min(sum, pack64(u32vec2(result.most_low, result.most_high))),
                result.words);
}
