#version 310 es
// An inclusive prefix sum of each workgroup's numbers, through shared memory.
layout(local_size_x = 128) in;
layout(std430, binding = 0) readonly buffer Numbers { uint numbers[]; };
layout(std430, binding = 1) writeonly buffer Sums { uint sums[]; };
shared uint partial[128];

void main()
{
    uint lane = gl_LocalInvocationIndex;
    partial[lane] = numbers[gl_GlobalInvocationID.x];
    for (uint reach = 1u; reach < gl_WorkGroupSize.x; reach *= 2u) {
        barrier();
        uint earlier = lane >= reach ? partial[lane - reach] : 0u;
        barrier();
        partial[lane] += earlier;
    }
    sums[gl_GlobalInvocationID.x] = partial[lane];
}
