/*
 * Descriptors as they lie in a set or in a descriptor buffer, and the two tables through which
 * shaders find sets and push constants.
 *
 * The GPU reads textures and samplers only from the device's tables (runtime/tables.h), so their
 * descriptors hold slot numbers. Storage images and texel buffers are reached as memory, and their
 * descriptor is a struct qn_image_values. That of an acceleration structure is its address.
 * Zeros are a null descriptor of any of these.
 */
#pragma once

#include "driver/compiler/abi.h"
#include "driver/vulkan/device.h"

/* Of sets and of their bindings. */
#define QN_VK_SET_ALIGN_B 16
#define QN_VK_MAX_DESCRIPTOR_B sizeof(struct qn_image_values)

struct qn_vk_texture_descriptor {
    uint32_t slot;
    uint32_t border_class;
};

struct qn_vk_sampler_descriptor {
    uint32_t slot;
    uint16_t variants;
    uint16_t is_unnormalised;
};

/* A sampler alone has this form too, since a shader cannot tell which of the two a mutable binding
 * holds. */
struct qn_vk_combined_descriptor {
    struct qn_vk_texture_descriptor texture;
    struct qn_vk_sampler_descriptor sampler;
};

/* A null one has no size, and the address of zeros. */
struct qn_vk_buffer_descriptor {
    uint64_t address;
    uint32_t size_B;
    uint32_t padding;
};

/* At QN_VK_ROOT_SETS, for each set number. Until a set is bound, both are the address of zeros. */
struct qn_vk_set_addresses {
    uint64_t descriptors;
    uint64_t dynamic_buffers; /* descriptors with their dynamic offsets added */
};

/* At QN_VK_ROOT_CONSTANTS. */
struct qn_vk_constants {
    uint32_t base_workgroup[3];
    uint32_t view_index;
    uint8_t pushed[QN_VK_MAX_PUSH_CONSTANTS_B];
};

#define QN_VK_ROOT_SETS QN_ROOT_API_0
#define QN_VK_ROOT_CONSTANTS QN_ROOT_API_1

/* An inline uniform block counts in bytes. */
uint32_t qn_vk_descriptor_size_B(VkDescriptorType type);

static inline bool qn_vk_is_dynamic(VkDescriptorType type)
{
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

/* Writes one descriptor, given the VkDescriptorImageInfo, VkDescriptorBufferInfo or handle
 * that its type calls for. Under `keeps_sampler` the sampler is immutable, and is there already. */
void qn_vk_write_descriptor(const struct qn_vk_device *device, void *out, VkDescriptorType type,
                            const void *info, bool keeps_sampler);
