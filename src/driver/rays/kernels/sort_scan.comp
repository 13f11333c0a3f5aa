// Turns each run's count of a digit into that of all runs before it. A thread has one digit.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "sort.glsl"

void main()
{
    uint digit = gl_GlobalInvocationID.x, sum = 0;
    for (uint run = 0; run < sort.runs; run++) {
        uint count = COUNT(run, digit);
        COUNT(run, digit) = sum;
        sum += count;
    }
    COUNT(sort.runs, digit) = sum;
}
