/* Acceleration structures for one mesh of triangles. */
#pragma once

#include "vulkan_device.h"

/* A function that an older loader does not export. */
#define FUNCTION(device, name) ((PFN_##name)vkGetDeviceProcAddr((device)->handle, #name))

struct structure {
    VkAccelerationStructureKHR handle;
    VkDeviceAddress address;
    struct buffer memory, scratch;
    VkAccelerationStructureGeometryKHR geometry;
    uint32_t count;
};

struct traced_mesh {
    struct buffer positions, indices, instance;
    struct structure bottom, top;
};

/* Builds both levels. A position is three floats; a triangle with a NaN in one is left out. */
struct traced_mesh traced_mesh_create(const struct device *device, const float *positions,
                                      uint32_t vertex_count, const uint32_t *indices,
                                      uint32_t triangle_count);
/* Builds the bottom level again, and waits for that. */
void traced_mesh_rebuild(const struct device *device, const struct traced_mesh *mesh);
void traced_mesh_destroy(const struct device *device, const struct traced_mesh *mesh);
