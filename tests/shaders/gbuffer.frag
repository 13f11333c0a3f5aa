#version 300 es
// Several attachments of different types, flat and centroid inputs, and derivatives.
precision highp float;
in vec3 view_position;
centroid in vec2 uv;
flat in ivec2 material;
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec3 normal;
layout(location = 3) out ivec4 identity;

void main()
{
    albedo = vec4(fract(uv), fwidth(uv));
    normal = normalize(cross(dFdx(view_position), dFdy(view_position))) * 0.5 + 0.5;
    identity = ivec4(material, gl_FragCoord.xy);
}
