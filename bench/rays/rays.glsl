// The rays of one pixel, whether a query or a pipeline traces them. The scene is main.c's.
#extension GL_EXT_buffer_reference_uvec2 : require

layout(buffer_reference, buffer_reference_align = 4) writeonly buffer Results { float result[]; };
layout(push_constant) uniform Pushed {
    uvec2 scene;
    Results results;
    uint kind, side_px;
};

#define PRIMARY 0
#define SHADOW 1
#define REACH 4.0

struct Ray {
    vec3 origin, direction;
    uint flags;
};

float random(inout uint state)
{
    state = state * 747796405u + 2891336453u;
    uint word = (state >> (state >> 28) + 4 ^ state) * 277803737u;
    return float((word >> 22 ^ word) >> 8) / 16777216.0;
}

// Shadow and scattered rays start just over the hills' highest points, among the leaves.
Ray ray_of(uvec2 pixel)
{
    vec2 place = (vec2(pixel) + 0.5) / float(side_px) * 2.0 - 1.0;
    if (kind == PRIMARY)
        return Ray(vec3(0, 1.1, -1.3), normalize(vec3(0.55 * place.x, 0.3 * place.y - 0.8, 1)), 0);

    vec3 origin = vec3(place.x, 0.11, place.y);
    if (kind == SHADOW)
        return Ray(origin, normalize(vec3(0.3, 0.9, 0.2) - origin), gl_RayFlagsTerminateOnFirstHitEXT);

    uint state = pixel.y * side_px + pixel.x;
    return Ray(origin, normalize(vec3(random(state), random(state), random(state)) - 0.5), 0);
}

// A shadow ray may end at any of its hits.
void keep(uvec2 pixel, float t)
{
    results.result[pixel.y * side_px + pixel.x] = kind == SHADOW ? float(t < REACH) : t;
}
