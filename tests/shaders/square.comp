#version 310 es
// Squares each number in place.
layout(local_size_x = 4) in;
layout(std430, binding = 0) buffer Numbers { uint numbers[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    numbers[i] *= numbers[i];
}
