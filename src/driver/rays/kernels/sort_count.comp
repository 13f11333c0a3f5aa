// Counts the digits of each run.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "sort.glsl"

shared uint counts[QN_SORT_DIGITS];

void main()
{
    uint lane = gl_LocalInvocationID.x;
    uvec2 run = own_run();

    for (uint digit = lane; digit < QN_SORT_DIGITS; digit += LANES)
        counts[digit] = 0;
    barrier();
    for (uint i = run.x + lane; i < run.y; i += LANES)
        atomicAdd(counts[digit_of(FIXED_WORD(sort.from, 2 * i + 1))], 1);
    barrier();
    for (uint digit = lane; digit < QN_SORT_DIGITS; digit += LANES)
        COUNT(gl_WorkGroupID.x, digit) = counts[digit];
}
