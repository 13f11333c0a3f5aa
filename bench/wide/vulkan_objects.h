/* All that a workload needs of Vulkan. */
#pragma once

#include "../demo/vulkan_device.h"
#include "workload.h"

struct vulkan_objects {
    struct image textures[MAX_TEXTURES], copy, storage;
    struct image targets[MAX_TARGETS], depth;
    struct image resolved; /* the first target, unless that has several samples */
    struct image bytes;    /* of its size, in RGBA8 */
    struct buffer texels, input, output, places, indices, read_back;
    uint32_t index_count;
    VkPipelineLayout layout;
    VkDescriptorSet set;
    VkPipeline drawing, computing;
};

static inline VkImageAspectFlags texture_aspect(const struct workload *work)
{
    return aspects_of_format(work->format->vulkan);
}

/* Commands are being recorded. The images are left in the general layout, with no contents. */
void create_objects(struct vulkan_objects *objects, const struct device *device,
                    const struct workload *work);
