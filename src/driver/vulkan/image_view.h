/* VkImageView, in the form that each of its uses needs. */
#pragma once

#include "driver/runtime/pass.h"
#include "driver/vulkan/descriptors.h"
#include "driver/vulkan/image.h"

struct qn_vk_image_view {
    struct vk_image_view vk;
    struct qn_attachment attachment;
    struct qn_image_values storage;
    struct qn_vk_texture_descriptor sampled, input;

    struct qn_range *slots;         /* of those two, or NULL */
    struct qn_planes blocks_planes; /* if its texels are the blocks of a compressed image */
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_image_view, vk.base, VkImageView, VK_OBJECT_TYPE_IMAGE_VIEW)
