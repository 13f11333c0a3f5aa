// Copies indirect records, and empties those that must not take effect. Each thread moves one.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = QN_KERNEL_THREADS) in;
layout(push_constant, scalar) uniform Arguments { qn_filter_arguments job; };

void main()
{
    uint index = gl_GlobalInvocationID.x, words = job.records.words;
    bool is_kept = true;
    if (job.records.count_address != 0)
        is_kept = index < WORD(job.records.count_address, 0);
    if (job.records.condition_address != 0)
        is_kept = is_kept && (WORD(job.records.condition_address, 0) != 0) != (job.records.is_inverted != 0);

    uint64_t from = job.records.address + uint64_t(index) * job.records.stride_B;
    for (uint i = 0; i < words; i++)
        WORD(job.to, index * words + i) = is_kept ? WORD(from, i) : 0;
}
