// Lights a block as blocks.frag does, with a ray for its shadow, and on water one for a reflection.
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_ray_query : require

layout(buffer_reference, buffer_reference_align = 8) readonly buffer Vertices { uvec2 vertex[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Indices { uint index[]; };

layout(binding = 0) uniform sampler2DArray blocks;
layout(push_constant) uniform Scene {
    layout(offset = 48) vec3 eye;
    layout(offset = 64) vec3 sky;
    layout(offset = 80) uvec2 world;
    Vertices vertices;
    Indices indices;
};

layout(location = 0) in vec3 texel;
layout(location = 1) in vec2 light_and_range;
layout(location = 2) in vec3 position;
layout(location = 0) out vec4 colour;

const vec3 sun = normalize(vec3(0.53, 0.61, 0.37));
const float lift = 0.02, reach = 135.0; // off a face; as far as the fog

float sunlight(vec3 place)
{
    rayQueryEXT ray;
    rayQueryInitializeEXT(ray, accelerationStructureEXT(world), gl_RayFlagsTerminateOnFirstHitEXT,
                          0xff, place, 0.0, sun, reach);
    rayQueryProceedEXT(ray);
    return rayQueryGetIntersectionTypeEXT(ray, true) == gl_RayQueryCommittedIntersectionNoneEXT
               ? 1.1 : 0.6;
}

vec3 fogged(vec3 lit, float range)
{
    return mix(lit, sky, smoothstep(45.0, reach, range));
}

// u, v, layer and light.
vec4 surface(int triangle, int corner)
{
    uvec2 words = vertices.vertex[indices.index[3 * triangle + corner]];
    return vec4(unpackUnorm4x8(words.y).xyz * 255.0, unpackUnorm4x8(words.x).w);
}

vec3 reflection(vec3 place, vec3 direction)
{
    rayQueryEXT ray;
    rayQueryInitializeEXT(ray, accelerationStructureEXT(world), 0, 0xff, place, 0.0, direction,
                          reach);
    rayQueryProceedEXT(ray);
    if (rayQueryGetIntersectionTypeEXT(ray, true) == gl_RayQueryCommittedIntersectionNoneEXT)
        return sky;

    int triangle = rayQueryGetIntersectionPrimitiveIndexEXT(ray, true);
    vec2 weights = rayQueryGetIntersectionBarycentricsEXT(ray, true);
    vec4 there = mat3x4(surface(triangle, 0), surface(triangle, 1), surface(triangle, 2)) *
                 vec3(1.0 - weights.x - weights.y, weights);
    return fogged(textureLod(blocks, there.xyz, 2.0).rgb * there.w,
                  light_and_range.y + rayQueryGetIntersectionTEXT(ray, true));
}

void main()
{
    vec4 block = texture(blocks, texel);
    vec3 view = normalize(position - eye);
    vec3 normal = round(normalize(cross(dFdx(position), dFdy(position))));
    vec3 place = position + lift * faceforward(normal, view, normal);
    vec3 lit = block.rgb * light_and_range.x * sunlight(place);

    colour = vec4(fogged(lit, light_and_range.y), block.a);
    if (block.a < 1.0) {
        float share = mix(0.8, 0.35, abs(view.y));
        colour = mix(colour, vec4(reflection(place, reflect(view, vec3(0, 1, 0))), 1.0), share);
    }
}
