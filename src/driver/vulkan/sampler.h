/* VkSampler. */
#pragma once

#include "driver/vulkan/descriptors.h"
#include "vk_sampler.h"

struct qn_vk_sampler {
    struct vk_sampler vk;
    struct qn_table_sampler *entry;
    struct qn_vk_sampler_descriptor descriptor;
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_sampler, vk.base, VkSampler, VK_OBJECT_TYPE_SAMPLER)
