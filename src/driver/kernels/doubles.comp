// The GPU has no 64-bit floats. This makes a library of Mesa's functions for them: see doubles.c.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_gpu_shader_int64 : require
#include "soft_doubles.glsl"

void main() {}
