/* VkPhysicalDevice: the GPU that QUINCE_DEVICE names, and the three tables of what it offers. */
#pragma once

#include "driver/device/device.h"
#include "driver/vulkan/instance.h"
#include "vk_physical_device.h"
#include "wsi_common.h"

#define QN_VK_MAX_SETS 16
#define QN_VK_MAX_PUSH_CONSTANTS_B 256
#define QN_VK_MAX_PUSH_DESCRIPTORS 32
#define QN_VK_MAX_DYNAMIC_BUFFERS 64
#define QN_VK_MAX_VERTEX_BUFFERS 32
#define QN_VK_MAX_DESCRIPTORS (1u << 20)
#define QN_VK_MAX_INLINE_BLOCK_B (1u << 16)
#define QN_VK_MESH_STAGES (VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT)
#define QN_VK_RAY_STAGES                                                                           \
    (VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_ANY_HIT_BIT_KHR |                            \
     VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR |                          \
     VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR)
#define QN_VK_MAX_ALLOCATION_B (UINT64_C(1) << 32)
/* Of buffers, of the offsets of uniform buffers, and of their sizes as a robust access sees them.
 */
#define QN_VK_BUFFER_ALIGN_B 16

struct qn_vk_physical_device {
    struct vk_physical_device vk;
    struct qn_device
        *gpu; /* Each VkDevice opens its own, so that a lost one takes no other along. */
    const struct qn_device_info *info;
    struct wsi_device wsi;
    const struct vk_sync_type *sync_types[2];
    uint64_t heap_B;
    bool serves_vkd3d;            /* which counts on more than Vulkan promises */
    _Atomic uint64_t allocated_B; /* as VkDeviceMemory */
};

VK_DEFINE_HANDLE_CASTS(qn_vk_physical_device, vk.base, VkPhysicalDevice,
                       VK_OBJECT_TYPE_PHYSICAL_DEVICE)

VkResult qn_vk_find_physical_device(struct vk_instance *instance);
void qn_vk_physical_device_destroy(struct vk_physical_device *base);

/* Returns NULL, having reported why, on failure. */
struct qn_device *qn_vk_open_gpu(void);

/* Only a render node has descriptors for memory and sync objects. */
static inline bool qn_vk_can_share(const struct qn_device_info *info)
{
    return info->fd >= 0;
}

void qn_vk_list_extensions(const struct qn_device_info *info,
                           struct vk_device_extension_table *extensions);
void qn_vk_list_features(struct vk_features *features);
void qn_vk_list_properties(const struct qn_device_info *info, struct vk_properties *properties);
