#version 310 es
// Counts numbers by their remainder, with shared and device atomics and an atomic counter.
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Numbers { uint numbers[]; };
layout(std430, binding = 2) buffer Result { uint bins[16]; uint largest; };
layout(binding = 0) uniform atomic_uint seen;
uniform uint modulus;
shared uint local_bins[16];

void main()
{
    uint lane = gl_LocalInvocationIndex, stride = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    if (lane < 16u)
        local_bins[lane] = 0u;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < uint(numbers.length()); i += stride) {
        atomicAdd(local_bins[numbers[i] % modulus], 1u);
        atomicMax(largest, numbers[i]);
        atomicCounterIncrement(seen);
    }
    barrier();
    if (lane < 16u)
        atomicAdd(bins[lane], local_bins[lane]);
}
