#version 300 es
// Blinn-Phong with a number of lights that only the draw knows, and fog.
precision highp float;
struct Light { vec4 position; vec3 colour; float range; };
layout(std140) uniform Lights { Light lights[8]; int light_count; };
uniform sampler2D albedo;
uniform vec3 fog_colour;
uniform float shininess, fog_density;
in vec3 view_position, view_normal;
in vec2 surface_uv;
out vec4 colour;

void main()
{
    vec3 n = normalize(view_normal), v = normalize(-view_position), sum = vec3(0.05);
    for (int i = 0; i < light_count; i++) {
        vec3 to_light = lights[i].position.xyz - view_position;
        float fade = 1.0 - smoothstep(0.0, lights[i].range, length(to_light));
        if (fade <= 0.0)
            continue;
        vec3 l = normalize(to_light);
        float gloss = pow(max(dot(n, normalize(l + v)), 0.0), shininess);
        sum += lights[i].colour * fade * (max(dot(n, l), 0.0) + gloss);
    }
    vec4 base = texture(albedo, surface_uv);
    colour = vec4(mix(fog_colour, base.rgb * sum, exp(fog_density * view_position.z)), base.a);
}
