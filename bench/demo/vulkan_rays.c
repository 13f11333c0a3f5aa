/* Builds acceleration structures. */
#include "vulkan_rays.h"

#define ADDRESSED VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
#define INPUT (ADDRESSED | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR)

static VkAccelerationStructureBuildGeometryInfoKHR describe(const struct structure *structure)
{
    const bool is_top = structure->geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR;
    return (VkAccelerationStructureBuildGeometryInfoKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = is_top ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                       : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR,
        .dstAccelerationStructure = structure->handle,
        .geometryCount = 1,
        .pGeometries = &structure->geometry,
        .scratchData.deviceAddress = structure->scratch.address,
    };
}

static void build(const struct device *device, const struct structure *structure)
{
    const VkAccelerationStructureBuildGeometryInfoKHR info = describe(structure);
    const VkAccelerationStructureBuildRangeInfoKHR *range =
        &(VkAccelerationStructureBuildRangeInfoKHR){.primitiveCount = structure->count};

    device_begin(device);
    FUNCTION(device, vkCmdBuildAccelerationStructuresKHR)(device->commands, 1, &info, &range);
    device_barrier(device, NULL, 0, 0, 0);
    device_run(device);
}

static struct structure create(const struct device *device, VkGeometryTypeKHR type,
                               VkAccelerationStructureGeometryDataKHR data, uint32_t count)
{
    struct structure structure = {
        .geometry = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, NULL, type, data,
                     VK_GEOMETRY_OPAQUE_BIT_KHR},
        .count = count,
    };
    const VkAccelerationStructureBuildGeometryInfoKHR info = describe(&structure);
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};

    FUNCTION(device, vkGetAccelerationStructureBuildSizesKHR)
    (device->handle, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, &count, &sizes);
    structure.memory =
        buffer_create(device, ADDRESSED | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR,
                      NULL, sizes.accelerationStructureSize);
    structure.scratch = buffer_create(device, ADDRESSED | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL,
                                      sizes.buildScratchSize);

    const VkAccelerationStructureCreateInfoKHR place = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
        .buffer = structure.memory.handle,
        .size = sizes.accelerationStructureSize,
        .type = info.type};
    CHECK(FUNCTION(device, vkCreateAccelerationStructureKHR)(device->handle, &place, NULL,
                                                             &structure.handle));
    const VkAccelerationStructureDeviceAddressInfoKHR which = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL, structure.handle};
    structure.address =
        FUNCTION(device, vkGetAccelerationStructureDeviceAddressKHR)(device->handle, &which);
    build(device, &structure);
    return structure;
}

struct traced_mesh traced_mesh_create(const struct device *device, const float *positions,
                                      uint32_t vertex_count, const uint32_t *indices,
                                      uint32_t triangle_count)
{
    struct traced_mesh mesh = {
        .positions = buffer_create(device, INPUT, positions, sizeof(float[3]) * vertex_count),
        .indices = buffer_create(device, INPUT, indices, sizeof(uint32_t[3]) * triangle_count),
    };
    const VkAccelerationStructureGeometryDataKHR triangles = {
        .triangles = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                      .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
                      .vertexData.deviceAddress = mesh.positions.address,
                      .vertexStride = sizeof(float[3]),
                      .maxVertex = vertex_count - 1,
                      .indexType = VK_INDEX_TYPE_UINT32,
                      .indexData.deviceAddress = mesh.indices.address}};
    mesh.bottom = create(device, VK_GEOMETRY_TYPE_TRIANGLES_KHR, triangles, triangle_count);

    const VkAccelerationStructureInstanceKHR instance = {
        .transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
        .mask = UINT8_MAX,
        .accelerationStructureReference = mesh.bottom.address};
    mesh.instance = buffer_create(device, INPUT, &instance, sizeof(instance));

    const VkAccelerationStructureGeometryDataKHR instances = {
        .instances = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                      .data.deviceAddress = mesh.instance.address}};
    mesh.top = create(device, VK_GEOMETRY_TYPE_INSTANCES_KHR, instances, 1);
    return mesh;
}

void traced_mesh_rebuild(const struct device *device, const struct traced_mesh *mesh)
{
    build(device, &mesh->bottom);
}

static void destroy(const struct device *device, const struct structure *structure)
{
    FUNCTION(device, vkDestroyAccelerationStructureKHR)(device->handle, structure->handle, NULL);
    buffer_destroy(device, &structure->memory);
    buffer_destroy(device, &structure->scratch);
}

void traced_mesh_destroy(const struct device *device, const struct traced_mesh *mesh)
{
    destroy(device, &mesh->top);
    destroy(device, &mesh->bottom);
    buffer_destroy(device, &mesh->positions);
    buffer_destroy(device, &mesh->indices);
    buffer_destroy(device, &mesh->instance);
}
