#version 310 es
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) readonly uniform highp image2D source;
layout(binding = 1, rgba8) writeonly uniform highp image2D result;

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 beside = imageLoad(source, max(at - 1, 0)) + imageLoad(source, min(at + 1, imageSize(source) - 1));
    imageStore(result, at, 2.0 * imageLoad(source, at) - 0.5 * beside);
}
