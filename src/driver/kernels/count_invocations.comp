// Adds the invocations of a dispatch to a query's counter. It runs as a single thread.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "memory.glsl"

layout(local_size_x = 1) in;
layout(push_constant, scalar) uniform Arguments { qn_invocation_count job; };

void main()
{
    uint64_t invocations = job.workgroup_threads;
    for (uint axis = 0; axis < 3; axis++)
        invocations *= WORD(job.workgroups, axis);
    add_to_counter(job.counter, invocations);
}
