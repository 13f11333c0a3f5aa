/* Acceleration structures, ray queries and ray-tracing pipelines. */
#include <math.h>

#include "harness.h"

#define TOP VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
#define BOTTOM VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR

struct structure {
    VkAccelerationStructureKHR handle;
    VkDeviceAddress address;
    uint32_t *words;
};

static struct buffer make_input(const void *data, size_t size_B)
{
    return make_buffer_for(VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR |
                               VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR,
                           data, size_B);
}

static struct structure make_structure(VkAccelerationStructureTypeKHR type, VkDeviceSize size_B)
{
    const struct buffer storage =
        make_buffer_for(VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR, NULL, size_B);
    VkAccelerationStructureKHR handle = CREATE(
        AccelerationStructureKHR, VK(ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                     .buffer = storage.handle, .size = size_B, .type = type));
    return (struct structure){handle,
                              FN(vkGetAccelerationStructureDeviceAddressKHR)(
                                  device, VK(ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR,
                                             .accelerationStructure = handle)),
                              storage.words};
}

static struct structure build(const VkAccelerationStructureGeometryKHR *geometry, uint32_t count)
{
    VkAccelerationStructureBuildGeometryInfoKHR *info =
        VK(ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
           .type = geometry->geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR ? TOP : BOTTOM,
           .geometryCount = 1, .pGeometries = geometry);
    VkAccelerationStructureBuildSizesInfoKHR *sizes =
        VK(ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR);
    FN(vkGetAccelerationStructureBuildSizesKHR)(
        device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, info, &count, sizes);

    const struct structure built = make_structure(info->type, sizes->accelerationStructureSize);
    const VkAccelerationStructureBuildRangeInfoKHR *range =
        &(VkAccelerationStructureBuildRangeInfoKHR){.primitiveCount = count};
    info->dstAccelerationStructure = built.handle;
    info->scratchData.deviceAddress = make_buffer(NULL, sizes->buildScratchSize).address;
    FN(vkCmdBuildAccelerationStructuresKHR)(commands, 1, info, &range);
    barrier();
    return built;
}

static struct structure build_triangles(const void *corners, uint32_t count)
{
    return build(
        VK(ACCELERATION_STRUCTURE_GEOMETRY_KHR,
           .geometry.triangles = *VK(ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                                     .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
                                     .vertexData.deviceAddress =
                                         make_input(corners, count * sizeof(float[9])).address,
                                     .vertexStride = sizeof(float[3]), .maxVertex = 3 * count - 1,
                                     .indexType = VK_INDEX_TYPE_NONE_KHR)),
        count);
}

/* Instance n is moved n along x, and takes hit group n. Pushes the scene's address. */
static void use_scene(const struct structure *parts, uint32_t count)
{
    const struct buffer list = make_input(NULL, count * sizeof(VkAccelerationStructureInstanceKHR));
    for (uint32_t i = 0; i < count; i++) {
        ((VkAccelerationStructureInstanceKHR *)list.words)[i] =
            (VkAccelerationStructureInstanceKHR){
                .transform = {{{1, 0, 0, i}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                .mask = 0xff,
                .instanceShaderBindingTableRecordOffset = i,
                .accelerationStructureReference = parts[i].address};
    }
    const struct structure scene = build(
        VK(ACCELERATION_STRUCTURE_GEOMETRY_KHR, .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
           .geometry.instances = *VK(ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                                     .data.deviceAddress = list.address)),
        count);
    push(address, scene.address);
}

/* A square of side 1, at a distance of 2. */
static const float square[] = {0, 0, 2, 1, 0, 2, 0, 1, 2, 1, 0, 2, 1, 1, 2, 0, 1, 2};

#define WITH_RESULTS(...) GLSL(layout(binding = 0) buffer Results { uint results[]; };) #__VA_ARGS__

/* The nearest triangle, or -1. */
#define NEAREST                                                                                    \
    GLSL(int nearest(vec3 from, vec3 towards) {                                                    \
        rayQueryEXT query;                                                                         \
        rayQueryInitializeEXT(query, accelerationStructureEXT(address), gl_RayFlagsOpaqueEXT,      \
                              0xff, from, 0, towards, 1e30);                                       \
        while (rayQueryProceedEXT(query)) {}                                                       \
        return rayQueryGetIntersectionTypeEXT(query, true) == 0 ? -1                               \
               : rayQueryGetIntersectionPrimitiveIndexEXT(query, true);                            \
    })

static void expect_shadow_of(struct structure part)
{
    use_scene(&part, 1);
    use_pipeline((struct pipeline_options) {
        .fragment = NEAREST GLSL(
            layout(location = 0) out vec4 result;
            void main() {
                result = nearest(vec3(gl_FragCoord.xy / 32, 0), vec3(0, 0, 1)) < 0 ? vec4(0) : colour;
            })
    });
    begin_target();
    fill_viewport(GREEN);
    vkCmdEndRendering(commands);
    expect_rectangle(0, 0, 32, 32, GREEN);
    expect_rectangle(32, 0, 32, SIZE, BLANK);
    expect_rectangle(0, 32, 32, 32, BLANK);
}

VULKAN_TEST(a_fragment_shader_casts_a_shadow)
{
    expect_shadow_of(build_triangles(square, 2));
}

VULKAN_TEST(a_structure_comes_back_from_its_serialised_form)
{
    const struct structure first = build_triangles(square, 2),
                           second = make_structure(BOTTOM, 4096);
    const struct buffer saved = make_buffer(NULL, 4096);

    FN(vkCmdCopyAccelerationStructureToMemoryKHR)(
        commands, VK(COPY_ACCELERATION_STRUCTURE_TO_MEMORY_INFO_KHR, .src = first.handle,
                     .dst.deviceAddress = saved.address,
                     .mode = VK_COPY_ACCELERATION_STRUCTURE_MODE_SERIALIZE_KHR));
    barrier();
    FN(vkCmdCopyMemoryToAccelerationStructureKHR)(
        commands,
        VK(COPY_MEMORY_TO_ACCELERATION_STRUCTURE_INFO_KHR, .src.deviceAddress = saved.address,
           .dst = second.handle, .mode = VK_COPY_ACCELERATION_STRUCTURE_MODE_DESERIALIZE_KHR));
    barrier();
    expect_shadow_of(second);
}

VULKAN_TEST(a_copy_leaves_the_rest_of_its_room_alone)
{
    const struct structure copy = make_structure(BOTTOM, 4096),
                           roomy = make_structure(BOTTOM, 4096);
    const struct structure chain[] = {build_triangles(square, 2), roomy, copy};

    only_on_quince();
    copy.words[1023] = 77;
    for (int i = 0; i < 2; i++) {
        FN(vkCmdCopyAccelerationStructureKHR)(commands, VK(COPY_ACCELERATION_STRUCTURE_INFO_KHR,
                                                           .src = chain[i].handle,
                                                           .dst = chain[i + 1].handle));
        barrier();
    }
    expect_shadow_of(copy);
    assert_int_equal(copy.words[1023], 77);
}

VULKAN_TEST(no_ray_slips_between_triangles)
{
    enum {
        SIDES = 61
    };
    float fan[SIDES][3][3];
    for (int i = 0; i < SIDES; i++) {
        memcpy(fan[i][0], (float[]){0.3f, 0.1f, 2.7f}, sizeof(float[3]));
        for (int end = 0; end < 2; end++) {
            const float angle = (float)((i + end) % SIDES) * 2 * (float)M_PI / SIDES;
            memcpy(fan[i][1 + end], (float[]){cosf(angle), sinf(angle), 2}, sizeof(float[3]));
        }
    }
    const struct structure cone = build_triangles(fan, SIDES);
    const struct buffer results = make_buffer(NULL, 4), corners = make_buffer(fan, sizeof(fan));

    use_scene(&cone, 1);
    use_compute(NEAREST WITH_RESULTS(
        layout(local_size_x = 64) in; layout(binding = 1) buffer Corners { float c[]; };
        vec3 corner(uint n) { return vec3(c[3 * n], c[3 * n + 1], c[3 * n + 2]); } void main() {
            uint first = 3 * gl_WorkGroupID.x;
            vec3 on_edge = mix(corner(first), corner(first + 1), gl_LocalInvocationIndex / 64.0);
            vec3 from = vec3(0.01, -0.07, 0.003) * gl_WorkGroupID.x / 61;
            atomicAdd(results[0], nearest(from, on_edge - from) < 0 ? 0 : 1);
        }));
    bind_buffer(BUFFER_0, &results);
    bind_buffer(BUFFER_1, &corners);
    vkCmdDispatch(commands, SIDES, 1, 1);
    expect_words(results, 64 * SIDES);
}

/* The ray meets every box, so the traversal has more nodes to come back to than its stack holds. */
VULKAN_TEST(a_query_meets_each_of_many_layers)
{
    enum {
        LAYERS = 5000
    };
    static float layers[LAYERS][9];
    for (int i = 0; i < LAYERS; i++) {
        const float z = (float)(1 + (i + 7) * 1237 % LAYERS);
        memcpy(layers[i], (float[]){-1, -1, z, 3, -1, z, -1, 3, z}, sizeof(layers[i]));
    }
    const struct structure stack = build_triangles(layers, LAYERS);
    const struct buffer results = make_buffer(NULL, 12);

    use_scene(&stack, 1);
    use_compute(NEAREST WITH_RESULTS(void main() {
        rayQueryEXT query;
        rayQueryInitializeEXT(query, accelerationStructureEXT(address), 0, 0xff, vec3(0), 0,
                              vec3(0, 0, 1), 1e30);
        while (rayQueryProceedEXT(query)) {
            results[0]++;
            results[1] += rayQueryGetIntersectionPrimitiveIndexEXT(query, false);
        }
        results[2] = nearest(vec3(0), vec3(0, 0, 1));
    }));
    bind_buffer(BUFFER_0, &results);
    vkCmdDispatch(commands, 1, 1, 1);
    expect_words(results, LAYERS, LAYERS * (LAYERS - 1) / 2, LAYERS - 7);
}

/* ---- Pipelines ---- */

#define TRACE                                                                                      \
    GLSL(layout(location = 0) rayPayloadEXT uint sent;                                             \
    uint trace(float x, float y) {                                                                 \
        traceRayEXT(accelerationStructureEXT(address), 0, 0xff, 0, 0, 0, vec3(x, y, 0), 0,         \
                    vec3(0, 0, 1), 100, 0);                                                        \
        return sent;                                                                               \
    })
#define ANSWERS(...) GLSL(layout(location = 1) rayPayloadInEXT uint answer;) #__VA_ARGS__

static VkRayTracingShaderGroupCreateInfoKHR group(VkRayTracingShaderGroupTypeKHR type, int general,
                                                  int closest, int any, int intersection)
{
    return *VK(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, .type = type, .generalShader = general,
               .closestHitShader = closest, .anyHitShader = any,
               .intersectionShader = intersection);
}

static VkPipeline make_ray_pipeline(void)
{
    const VkPipelineShaderStageCreateInfo stages[] = {
        shader_stage(VK_SHADER_STAGE_RAYGEN_BIT_KHR, TRACE WITH_RESULTS(
            void main() { results[gl_LaunchIDEXT.x] = trace(0.25 + 0.5 * gl_LaunchIDEXT.x, 0.4); })),
        shader_stage(VK_SHADER_STAGE_MISS_BIT_KHR, ANSWERS(void main() { answer = 7; })),
        shader_stage(VK_SHADER_STAGE_CALLABLE_BIT_KHR, GLSL(
            layout(location = 0) callableDataInEXT uint number;
            void main() { number *= 3; })),
        shader_stage(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, TRACE ANSWERS(
            void main() { answer = trace(1.5, 0.5) + 1000 * uint(gl_HitTEXT); })),
        shader_stage(VK_SHADER_STAGE_ANY_HIT_BIT_KHR, GLSL(
            void main() { if (gl_PrimitiveID == 1) ignoreIntersectionEXT; })),
        shader_stage(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, ANSWERS(
            hitAttributeEXT uint found;
            layout(location = 2) callableDataEXT uint number;
            void main() { number = found; executeCallableEXT(0, 2); answer = number; })),
        shader_stage(VK_SHADER_STAGE_INTERSECTION_BIT_KHR, GLSL(
            hitAttributeEXT uint found;
            void main() { found = uint(gl_ObjectRayOriginEXT.x * 100); reportIntersectionEXT(5, 0); })),
    };
    const VkRayTracingShaderGroupCreateInfoKHR groups[] = {
        group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 0, -1, -1, -1),
        group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 1, -1, -1, -1),
        group(VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 2, -1, -1, -1),
        group(VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, -1, 3, 4, -1),
        group(VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR, -1, 5, -1, 6),
    };
    VkPipeline pipeline;
    OK(FN(vkCreateRayTracingPipelinesKHR)(
        device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
        VK(RAY_TRACING_PIPELINE_CREATE_INFO_KHR, .stageCount = QN_ARRAY_SIZE(stages),
           .pStages = stages, .groupCount = QN_ARRAY_SIZE(groups), .pGroups = groups,
           .maxPipelineRayRecursionDepth = 2, .layout = usual_layout),
        NULL, &pipeline));
    destroy_later("vkDestroyPipeline", pipeline);
    return pipeline;
}

static VkStridedDeviceAddressRegionKHR make_table(VkPipeline pipeline, uint32_t first,
                                                  uint32_t count)
{
    const size_t handle_B = 32, size_B = count * handle_B;
    const struct buffer table = make_input(NULL, size_B);
    OK(FN(vkGetRayTracingShaderGroupHandlesKHR)(device, pipeline, first, count, size_B,
                                                table.words));
    return (VkStridedDeviceAddressRegionKHR){table.address, handle_B, size_B};
}

VULKAN_TEST(a_ray_pipeline_runs_every_kind_of_shader)
{
    const struct structure parts[] = {
        build_triangles(square, 2),
        build(VK(ACCELERATION_STRUCTURE_GEOMETRY_KHR, .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR,
                 .geometry.aabbs = *VK(ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, .stride = 24,
                                       .data.deviceAddress =
                                           make_input((float[]){0, 0, 4, 1, 1, 6}, 24).address)),
              1),
    };
    const struct buffer results = make_buffer(NULL, 20);
    VkPipeline pipeline = make_ray_pipeline();
    const VkStridedDeviceAddressRegionKHR launch = make_table(pipeline, 0, 1),
                                          miss = make_table(pipeline, 1, 1),
                                          callable = make_table(pipeline, 2, 1),
                                          hit = make_table(pipeline, 3, 2);

    use_scene(parts, 2);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
    FN(vkCmdPushDescriptorSet)(
        commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, usual_layout, 0, 1,
        VK(WRITE_DESCRIPTOR_SET, .descriptorCount = 1,
           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
           .pBufferInfo = &(VkDescriptorBufferInfo){results.handle, 0, VK_WHOLE_SIZE}));
    FN(vkCmdTraceRaysKHR)(commands, &launch, &miss, &hit, &callable, 5, 1, 1);
    /* A triangle, which traces again; one that is ignored; the box twice; nothing. */
    expect_words(results, 2150, 7, 75, 225, 7);
}
