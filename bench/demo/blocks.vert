// Places a corner of a block, for both APIs. Each puts its own #version before this.
layout(location = 0) in vec4 place;   // x, y, z, light
layout(location = 1) in vec3 surface; // u, v, layer

#ifdef VULKAN
layout(push_constant, row_major) uniform Camera {
    mat3 heading;
    vec3 eye;
    float aspect;
};
#else
uniform vec3 eye;
uniform mat3 heading;
uniform float aspect;
#endif

out vec3 texel;
out vec2 light_and_range;
#ifdef TRACED
out vec3 position;
#endif

const float near = 0.5, far = 300.0, focal = 1.6;

void main()
{
    vec3 p = heading * (place.xyz - eye);
    float z = (p.z * (far + near) + 2.0 * far * near) / (near - far);
    gl_Position = vec4(p.x * focal / aspect, p.y * focal, z, -p.z);
#ifdef VULKAN
    gl_Position.z = (z - p.z) / 2.0; // depth runs from 0, not from -1
#endif
#ifdef TRACED
    position = place.xyz;
#endif
    texel = surface;
    light_and_range = vec2(place.w / 255.0, length(p));
}
