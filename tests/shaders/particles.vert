#version 300 es
// Places points from the vertex and instance numbers alone, over a height map.
uniform highp sampler2D heights;
uniform float seconds;
uniform int columns;
out vec4 tint;

void main()
{
    ivec2 cell = ivec2(gl_VertexID % columns, gl_VertexID / columns);
    vec2 uv = vec2(cell) / vec2(textureSize(heights, 0));
    float angle = seconds + float(gl_InstanceID) * 0.4;
    tint = texelFetch(heights, cell, 0);
    gl_PointSize = 2.0 + 6.0 * tint.a;
    gl_Position = vec4(uv + 0.1 * vec2(cos(angle), sin(angle)), texture(heights, uv).r, 1.0);
}
