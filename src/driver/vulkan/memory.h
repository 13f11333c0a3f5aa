/* VkDeviceMemory: a BO of the one memory type, which is always mapped. */
#pragma once

#include "driver/vulkan/device.h"
#include "vk_device_memory.h"

#define QN_VK_MEMORY_TYPES 1 /* as a mask */
#define QN_VK_MEMORY_HANDLE_TYPES                                                                  \
    (VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT | VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT)

struct qn_vk_memory {
    struct vk_device_memory vk;
    struct qn_bo *bo;
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_memory, vk.base, VkDeviceMemory, VK_OBJECT_TYPE_DEVICE_MEMORY)

void qn_vk_report_requirements(VkMemoryRequirements2 *out, uint64_t size_B, uint32_t alignment_B);

/* Has no features if such a handle cannot be used. */
VkExternalMemoryProperties qn_vk_sharing_properties(const struct qn_vk_physical_device *physical,
                                                    VkExternalMemoryHandleTypeFlagBits type);

/* Reports a binding's success where the application asks for that. */
void qn_vk_report_bound(const void *next);
