/* VkImage. Layouts mean nothing to it, since no image is compressed. */
#pragma once

#include "driver/runtime/copies.h"
#include "driver/vulkan/memory.h"
#include "vk_format.h"
#include "vk_image.h"

#define QN_VK_MAX_PLANES 3

/* One of Vulkan's planes: the whole image, unless it has a YCbCr format. */
struct qn_vk_image_plane {
    struct qn_planes planes;
    enum pipe_format format;
    uint64_t offset_B, size_B; /* in the memory that it is bound to */
    uint32_t alignment_B;
    uint64_t address;
    uint8_t *map;
};

struct qn_vk_image {
    struct vk_image vk;
    unsigned plane_count;
    struct qn_vk_image_plane planes[QN_VK_MAX_PLANES];
    struct qn_sparse *sparse; /* or NULL */
};

VK_DEFINE_NONDISP_HANDLE_CASTS(qn_vk_image, vk.base, VkImage, VK_OBJECT_TYPE_IMAGE)

/* The plane that an aspect names; 0 for colour, depth and stencil. */
unsigned qn_vk_plane_index(VkImageAspectFlags aspect);

/* A box of one aspect. Slices count as layers. */
struct qn_vk_image_box {
    struct qn_image_part part; /* its first layer */
    uint32_t layers;
    uint8_t *map; /* of the aspect's layout */
};

struct qn_vk_image_box qn_vk_image_box(VkImage handle, const VkImageSubresourceLayers *layers,
                                       VkImageAspectFlags aspect, VkOffset3D offset,
                                       VkExtent3D extent);

/* The two sides of one aspect of a copy between images, whose blocks may differ in size. Gives
 * false once `*aspects` has none left; start it as the region's source aspects. */
bool qn_vk_next_image_copy(VkImage from, VkImage to, const VkImageCopy2 *region,
                           VkImageAspectFlags *aspects, struct qn_vk_image_box boxes[2]);

/* How a box lies in a buffer or in host memory, given Vulkan's row length and image height. */
struct qn_vk_strides {
    uint64_t row_B, layer_B;
};

struct qn_vk_strides qn_vk_box_strides(const struct qn_vk_image_box *box, uint32_t row_px,
                                       uint32_t height_px);
