// Adds up the counters of queries into their slots, and zeroes the counters for the job's next run.
// Each thread does one query.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_sum_arguments job; };

void main()
{
    uint64_t slot = load_value(job.sums, 2 * gl_GlobalInvocationID.x), sum = 0;
    u32vec2 range = unpack32(load_value(job.sums, 2 * gl_GlobalInvocationID.x + 1));
    for (uint i = range.x; i < range.x + range.y; i++) {
        uint64_t counter = load_value(job.counters, i);
        sum += load_value(counter, 0);
        store_value(counter, 0, 0, 2);
    }
    store_value(slot, 0, sum, 2);
    memoryBarrierBuffer();
    WORD(slot, 2) = 1;
}
