#version 300 es
// Every comparing texture function of ES 3.00 on every target.
precision highp float;
uniform highp sampler2DShadow plane;
uniform highp sampler2DArrayShadow cascades;
uniform highp samplerCubeShadow cube;
in vec4 p, q;
out vec4 colour;

void main()
{
    const ivec2 step = ivec2(3, -1);
    colour.r = texture(plane, p.xyz) + textureProj(plane, p, q.x) + textureLod(plane, p.xyz, q.y)
        + textureGrad(plane, p.xyz, q.xy, q.zw);
    colour.g = textureOffset(plane, p.xyz, step) + textureLodOffset(plane, p.xyz, q.x, step)
        + textureGradOffset(plane, p.xyz, q.xy, q.zw, step);
    colour.b = texture(cascades, p) + textureGrad(cascades, p, q.xy, q.zw)
        + textureGradOffset(cascades, p, q.xy, q.zw, step);
    colour.a = texture(cube, p) + texture(cube, p, q.x) + textureGrad(cube, p, q.xyz, q.wzy);
}
