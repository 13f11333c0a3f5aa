/* quince-rays SECONDS TRIANGLES: builds a scene of hills under a cloud of leaves, and traces it.
 * Prints the device, and then for each measure its rate and the mean of its results. */
#include <err.h>
#include <math.h>
#include <string.h>

#include "../demo/vulkan_rays.h"
#include "../timing.h"
#include "distance.rchit.h"
#include "distance.rmiss.h"
#include "query.comp.h"
#include "trace.rgen.h"

#define EXIT_UNSUPPORTED 77
#define SIDE_PX 512
#define QUERY_SIDE_PX 8 /* of a workgroup */
#define RECORD_B 256    /* more than any driver's alignment */
#define WARM_UP_S 0.7
#define VK(name, ...) {.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__}

enum group {
    GENERATION,
    MISS,
    HIT,
    GROUPS
};

static struct device device;
static struct traced_mesh mesh;
static struct buffer records;
static VkPipelineLayout layout;
static VkPipeline querying, tracing;
static struct {
    VkDeviceAddress scene, results;
    uint32_t kind, side_px;
} pushed;

static float random_between(float low, float high)
{
    return low + (high - low) * (float)drand48();
}

/* A quarter of the triangles are leaves, which shade about a third of the ground at any size. */
static void make_scene(uint32_t triangles)
{
    const size_t cells = (size_t)sqrt(triangles * 0.375), side = cells + 1;
    const size_t leaves = triangles - 2 * cells * cells;
    const float leaf = 1.6f / sqrtf((float)leaves);
    float(*positions)[3] = calloc(side * side + 3 * leaves, sizeof(*positions)),
    (*next)[3] = positions;
    uint32_t *indices = calloc(triangles, sizeof(uint32_t[3])), *index = indices;
    if (!positions || !indices)
        errx(1, "out of memory");

    for (size_t i = 0; i < side * side; i++, next++) {
        const size_t row = i / side, column = i % side;
        const float x = 2 * (float)column / (float)cells - 1, z = 2 * (float)row / (float)cells - 1;
        const float y = 0.08f * sinf(7 * x) * cosf(5 * z) + 0.02f * sinf(31 * x + 23 * z);
        memcpy(next, (float[]){x, y, z}, sizeof(*next));
        if (row < cells && column < cells) {
            const uint32_t quad[] = {i, i + side, i + 1, i + 1, i + side, i + side + 1};
            index = mempcpy(index, quad, sizeof(quad));
        }
    }
    for (size_t i = 0; i < leaves; i++) {
        const float centre[] = {random_between(-1, 1), random_between(0.15f, 0.45f),
                                random_between(-1, 1)};
        for (unsigned corner = 0; corner < 3; corner++, next++) {
            *index++ = next - positions;
            for (unsigned axis = 0; axis < 3; axis++)
                (*next)[axis] = centre[axis] + random_between(-leaf, leaf);
        }
    }
    mesh = traced_mesh_create(&device, *positions, next - positions, indices, triangles);
    free(positions);
    free(indices);
}

#define STAGE(bit, code) shader_stage(&device, VK_SHADER_STAGE_##bit, code, sizeof(code))

static void make_pipelines(void)
{
    const VkPipelineLayoutCreateInfo constants =
        VK(PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
           .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, sizeof(pushed)});
    CHECK(vkCreatePipelineLayout(device.handle, &constants, NULL, &layout));

    const VkComputePipelineCreateInfo query =
        VK(COMPUTE_PIPELINE_CREATE_INFO, .layout = layout, .stage = STAGE(COMPUTE_BIT, query_comp));
    CHECK(vkCreateComputePipelines(device.handle, NULL, 1, &query, NULL, &querying));

    const VkPipelineShaderStageCreateInfo stages[] = {STAGE(RAYGEN_BIT_KHR, trace_rgen),
                                                      STAGE(MISS_BIT_KHR, distance_rmiss),
                                                      STAGE(CLOSEST_HIT_BIT_KHR, distance_rchit)};
    VkRayTracingShaderGroupCreateInfoKHR groups[GROUPS];
    for (uint32_t i = 0; i < GROUPS; i++) {
        groups[i] = (VkRayTracingShaderGroupCreateInfoKHR)VK(
            RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
            .type = i == HIT ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                             : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
            .generalShader = i == HIT ? VK_SHADER_UNUSED_KHR : i,
            .closestHitShader = i == HIT ? i : VK_SHADER_UNUSED_KHR,
            .anyHitShader = VK_SHADER_UNUSED_KHR, .intersectionShader = VK_SHADER_UNUSED_KHR);
    }
    const VkRayTracingPipelineCreateInfoKHR trace =
        VK(RAY_TRACING_PIPELINE_CREATE_INFO_KHR, .layout = layout, .stageCount = GROUPS,
           .pStages = stages, .groupCount = GROUPS, .pGroups = groups,
           .maxPipelineRayRecursionDepth = 1);
    CHECK(FUNCTION(&device, vkCreateRayTracingPipelinesKHR)(device.handle, NULL, NULL, 1, &trace,
                                                            NULL, &tracing));
    records = buffer_create(&device,
                            VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
                                VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
                            NULL, (size_t)GROUPS * RECORD_B);
    for (size_t i = 0; i < GROUPS; i++) {
        CHECK(FUNCTION(&device, vkGetRayTracingShaderGroupHandlesKHR)(
            device.handle, tracing, i, 1, RECORD_B, (uint8_t *)records.map + i * RECORD_B));
    }
}

static void begin(VkPipelineBindPoint point, VkPipeline pipeline)
{
    device_begin(&device);
    vkCmdBindPipeline(device.commands, point, pipeline);
    vkCmdPushConstants(device.commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof(pushed), &pushed);
}

static void end(void)
{
    device_barrier(&device, NULL, 0, 0, 0);
    device_run(&device);
}

static void run_queries(void)
{
    begin(VK_PIPELINE_BIND_POINT_COMPUTE, querying);
    vkCmdDispatch(device.commands, SIDE_PX / QUERY_SIDE_PX, SIDE_PX / QUERY_SIDE_PX, 1);
    end();
}

#define TABLE(group)                                                                               \
    &(VkStridedDeviceAddressRegionKHR)                                                             \
    {                                                                                              \
        records.address + (uint64_t)(group) * RECORD_B, RECORD_B, RECORD_B                         \
    }

static void run_pipeline(void)
{
    begin(VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, tracing);
    FUNCTION(&device, vkCmdTraceRaysKHR)
    (device.commands, TABLE(GENERATION), TABLE(MISS), TABLE(HIT),
     &(VkStridedDeviceAddressRegionKHR){0}, SIDE_PX, SIDE_PX, 1);
    end();
}

static void rebuild(void)
{
    traced_mesh_rebuild(&device, &mesh);
}

static double runs_per_s(void (*run)(void), double seconds)
{
    const double start_s = now_s(CLOCK_MONOTONIC);
    double taken_s;
    unsigned runs = 0;
    do {
        run();
        runs++;
    } while ((taken_s = now_s(CLOCK_MONOTONIC) - start_s) < seconds);
    return runs / taken_s;
}

/* Gives thousands a second. */
static double measure(void (*run)(void), double seconds, uint32_t each)
{
    runs_per_s(run, WARM_UP_S);
    return runs_per_s(run, seconds) * each / 1000;
}

int main(int argc, char **argv)
{
    static const char *const kinds[] = {"Primary", "Shadow", "Scattered"};
    const double seconds = seconds_argument(argc, argv);
    const long triangles = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (triangles < 100 || triangles > 10000000)
        errx(2, "the second argument is a count of triangles, from 100 to 10,000,000");
    if (!device_open(&device, &(struct window){0}))
        return 1;
    if (!device.traces_rays)
        errx(EXIT_UNSUPPORTED, "the device traces no rays");

    const size_t rays = (size_t)SIDE_PX * SIDE_PX;
    const struct buffer results = buffer_create(&device, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
                                                NULL, rays * sizeof(float));
    make_scene(triangles);
    make_pipelines();
    pushed.scene = mesh.top.address;
    pushed.results = results.address;
    pushed.side_px = SIDE_PX;

    printf("%s\nTriangles built: %f 1\n", device.properties.deviceName,
           measure(rebuild, seconds, triangles));
    for (unsigned i = 0; i < 6; i++) {
        double sum = 0;
        pushed.kind = i / 2;
        memset(results.map, 0, rays * sizeof(float));
        const double rate = measure(i % 2 ? run_pipeline : run_queries, seconds, rays);
        for (size_t j = 0; j < rays; j++)
            sum += ((const float *)results.map)[j];
        printf("%s rays by %s: %f %f\n", kinds[i / 2], i % 2 ? "pipeline" : "query", rate,
               sum / (double)rays);
    }
}
