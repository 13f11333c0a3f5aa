// Adds up the counters of one query, and stores the result. It runs as a single thread.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = 1) in;
layout(push_constant, scalar) uniform Arguments { qn_result_arguments result; };

uint64_t load_value(uint64_t address, uint index)
{
    return pack64(u32vec2(WORD(address, 2 * index), WORD(address, 2 * index + 1)));
}

void main()
{
    uint64_t sum = 0;
    for (uint i = 0; i < result.counter_count; i++)
        sum += load_value(load_value(result.counters, i), 0);
    if (result.start != 0)
        sum -= load_value(result.start, 0);

    u32vec2 halves = unpack32(min(sum, pack64(u32vec2(result.most_low, result.most_high))));
    WORD(result.to, 0) = halves.x;
    if (result.words == 2)
        WORD(result.to, 1) = halves.y;
}
