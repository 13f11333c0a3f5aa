#version 300 es
// A round point with a depth of its own: discard, the point coordinate and fragment depth.
precision highp float;
in vec4 tint;
out vec4 colour;

void main()
{
    vec2 from_centre = 2.0 * gl_PointCoord - 1.0;
    float height = 1.0 - dot(from_centre, from_centre);
    if (height < 0.0)
        discard;
    gl_FragDepth = gl_FragCoord.z - 0.01 * sqrt(height) * gl_FragCoord.w;
    colour = tint * height;
}
