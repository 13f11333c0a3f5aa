// What the shaders of every workload start with. bench/wide_set.py defines the names in capitals.
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable

#ifdef VULKAN
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_KHR_cooperative_matrix : enable
#extension GL_KHR_memory_scope_semantics : enable
#define gl_InstanceID gl_InstanceIndex
layout(push_constant) uniform Pushed { vec4 values; };
#else
#define nonuniformEXT(index) (index)
layout(location = 0) uniform vec4 values; // the draw or dispatch, the pass, 1 and 0
#endif

layout(binding = 0) uniform SAMPLER textures[TEXTURES];
#define image textures[0]
layout(binding = 1, std430) readonly buffer Input { float numbers[]; };

uint hash(uint x)
{
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

vec2 random2(uint seed)
{
    return unpackUnorm2x16(hash(seed));
}

#if STAGE == 0
layout(location = 0) in vec2 place;
layout(location = 0) out vec2 uv;
layout(location = 1) flat out int instance;
layout(location = 2) out vec3 normal;

// A square of that size, at a place of its own for each instance and draw.
vec4 sprite(float size)
{
    uint seed = uint(gl_InstanceID) + 7919u * uint(values.x + 64 * values.y);
    return vec4(2 * mix(random2(seed), place, size) - 1, random2(~seed).x, 1);
}

#elif STAGE == 1
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int instance;
layout(location = 2) in vec3 normal;
layout(location = 0) out vec4 colours[TARGETS];
#define colour colours[0]

// Coordinates for layer i of a material: turned, and a little smaller than the texture.
vec2 turned(int i)
{
    return mat2(1.3, 0.4, -0.25, 0.75) * uv + 0.37 * float(i);
}

// Those of a floor that runs to the horizon.
vec2 receding(int i)
{
    return vec2(uv.x - 0.5, 1) / (2 * uv.y + 0.1) + 0.37 * float(i);
}

vec2 scattered(int i)
{
    return random2(uint(gl_FragCoord.x + 4096 * gl_FragCoord.y) * 4u + uint(i));
}

// What a wavy mirror reflects.
vec3 reflected(int i)
{
    return reflect(vec3(6 * uv - 3, 1), normalize(vec3(sin(9 * uv + float(i)), 1.5)));
}

#define MEAN_OF_4(sample) for (int i = 0; i < 4; i++) colour += 0.25 * vec4(sample)

#else
layout(binding = 2, std430) buffer Output { float results[]; };
layout(binding = 2, std430) buffer Words { uint words[]; };
layout(binding = 3, IMAGE_FORMAT) uniform image2D storage;
#define THREAD gl_GlobalInvocationID.x
#define LOCAL gl_LocalInvocationIndex
// Workgroups of 8 x 8 threads cover 1,024 x 1,024 pixels.
#define PIXEL ivec2(gl_WorkGroupID.x % 128 * 8 + LOCAL % 8, gl_WorkGroupID.x / 128 * 8 + LOCAL / 8)
layout(local_size_x = THREADS) in;
#endif
