/* VkDescriptorSet, and writing to sets. */
#pragma once

#include "driver/vulkan/descriptor_set_layout.h"

struct vk_descriptor_update_template;

/* What a write needs of a set, which may be a pushed one. */
struct qn_vk_set_contents {
    struct qn_vk_set_layout *layout;
    uint8_t *map;
    struct qn_vk_buffer_descriptor *dynamic_buffers;
};

struct qn_vk_set {
    struct vk_object_base base;
    struct qn_vk_set_contents contents;
    uint64_t address;
    struct qn_range *range; /* of its pool's memory; NULL if it needs none */
    struct list_head link;  /* in its pool */
    struct qn_vk_buffer_descriptor dynamic_buffers[];
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_set, base, VkDescriptorSet, VK_OBJECT_TYPE_DESCRIPTOR_SET)

void qn_vk_apply_write(const struct qn_vk_device *device, const struct qn_vk_set_contents *set,
                       const VkWriteDescriptorSet *write);
void qn_vk_apply_template(const struct qn_vk_device *device, const struct qn_vk_set_contents *set,
                          const struct vk_descriptor_update_template *template, const void *data);
