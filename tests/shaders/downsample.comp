#version 310 es
// Gathers and multisample fetches. With textures, a compute shader takes its buffers from a table.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform highp sampler2D depths;
layout(binding = 1) uniform highp sampler2DMS colours;
layout(std430, binding = 0) buffer Result { uint count; vec4 texels[]; };

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec2 uv = vec2(2 * at + 1) / vec2(textureSize(depths, 0));
    vec4 four = textureGather(depths, uv) - textureGatherOffset(depths, uv, ivec2(2, 0), 1);
    if (any(greaterThan(four, vec4(0.0))))
        texels[atomicAdd(count, 1u)] = texelFetch(colours, at, 0) + texelFetch(colours, at, 3);
}
