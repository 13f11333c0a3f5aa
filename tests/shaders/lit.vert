#version 300 es
// Transforms a mesh and passes on what per-pixel lighting needs.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
uniform mat4 model_view, projection;
uniform mat3 normal_matrix;
out vec3 view_position, view_normal;
out vec2 surface_uv;
invariant gl_Position;

void main()
{
    vec4 view = model_view * vec4(position, 1.0);
    view_position = view.xyz;
    view_normal = normalize(normal_matrix * normal);
    surface_uv = uv;
    gl_Position = projection * view;
}
