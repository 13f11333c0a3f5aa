// Adds up the counters of queries into their slots, with a thread for each query. Queries may share
// a counter, so it takes a second kernel to zero them for the job's next run.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_sum_arguments job; };

void zero()
{
    store_value(load_value(job.counters, gl_GlobalInvocationID.x), 0, 0, 2);
}

void main()
{
    uint64_t slot = load_value(job.sums, 2 * gl_GlobalInvocationID.x), sum = 0;
    u32vec2 range = unpack32(load_value(job.sums, 2 * gl_GlobalInvocationID.x + 1));
    for (uint i = range.x; i < range.x + range.y; i++)
        sum += load_value(load_value(job.counters, i), 0);
    store_value(slot, 0, sum, 2);
    memoryBarrierBuffer();
    WORD(slot, 2) = 1;
}
