#version 300 es
// Every colour texture function of ES 3.00 on every target.
precision highp float;
uniform highp sampler2D plane;
uniform highp sampler2DArray stack;
uniform highp sampler3D volume;
uniform highp samplerCube cube;
uniform highp usampler2D codes;
in vec4 p, q;
out vec4 colour;

void main()
{
    const ivec2 step2 = ivec2(-8, 7);
    const ivec3 step3 = ivec3(1, -2, 3);
    colour = texture(plane, p.xy) + texture(plane, p.xy, q.x) + textureLod(plane, p.xy, q.y)
        + textureGrad(plane, p.xy, q.xy, q.zw) + textureOffset(plane, p.xy, step2)
        + textureOffset(plane, p.xy, step2, q.x) + textureProjLodOffset(plane, p, q.x, step2)
        + textureProjGradOffset(plane, p.xyz, q.xy, q.zw, step2)
        + texelFetchOffset(plane, ivec2(p.xy), int(q.x), step2);
    colour += texture(stack, p.xyz) + textureLod(stack, p.xyz, q.x)
        + textureGrad(stack, p.xyz, q.xy, q.zw) + textureOffset(stack, p.xyz, step2, q.x)
        + textureLodOffset(stack, p.xyz, q.x, step2)
        + textureGradOffset(stack, p.xyz, q.xy, q.zw, step2) + texelFetch(stack, ivec3(p), 1);
    colour += texture(volume, p.xyz) + textureProjLod(volume, p, q.x)
        + textureGrad(volume, p.xyz, q.xyz, q.wzy) + textureOffset(volume, p.xyz, step3)
        + textureLodOffset(volume, p.xyz, q.x, step3)
        + textureGradOffset(volume, p.xyz, q.xyz, q.wzy, step3) + texelFetch(volume, ivec3(p), 0);
    colour += texture(cube, p.xyz) + textureLod(cube, p.xyz, q.x)
        + textureGrad(cube, p.xyz, q.xyz, q.wzy) + vec4(texture(codes, p.xy));
    colour.xyz += vec3(textureSize(stack, int(q.x)) + textureSize(volume, 1));
}
