#version 310 es
// Multiplies eight matrices again and again, which needs more registers than there are.
layout(local_size_x = 2) in;
layout(std430, binding = 0) buffer Matrices { mat4 matrices[][8]; };
layout(std140, binding = 0) uniform Step { mat4 factor; int count; };

void main()
{
    mat4 m[8] = matrices[gl_GlobalInvocationID.x];
    for (int round = 0; round < count; round++) {
        m[0] *= factor, m[1] *= factor, m[2] *= factor, m[3] *= factor;
        m[4] *= factor, m[5] *= factor, m[6] *= factor, m[7] *= factor;
    }
    matrices[gl_GlobalInvocationID.x] = m;
}
