/* Copies to, from and between images on the CPU. */
#include "driver/vulkan/image.h"

/* Under the MEMCPY flag, host memory holds whole levels as they are, one layer after another. */
static void copy_box(struct qn_vk_image_box box, uint8_t *host, struct qn_vk_strides strides,
                     VkHostImageCopyFlags flags, bool to_image)
{
    const struct qn_layout *layout = &box.part.plane->layout;
    struct qn_image_region *region = &box.part.region;
    const bool is_raw = flags & VK_HOST_IMAGE_COPY_MEMCPY;
    const uint64_t level_B = qn_layout_level_size_B(layout, region->level);

    for (uint32_t i = 0; i < box.layers; i++, region->layer++) {
        uint8_t *level = box.map + qn_layout_offset_B(layout, region->level, region->layer);
        if (is_raw)
            memcpy(to_image ? level : host, to_image ? host : level, level_B);
        else if (to_image)
            qn_image_write(layout, box.map, region, host, strides.row_B);
        else
            qn_image_read(layout, box.map, region, host, strides.row_B);
        host += is_raw ? level_B : strides.layer_B;
    }
}

/* The regions of both directions have the same members. */
#define COPY_REGION(image, region, flags, to_image)                                                \
    do {                                                                                           \
        const struct qn_vk_image_box box = qn_vk_image_box(                                        \
            image, &(region)->imageSubresource, (region)->imageSubresource.aspectMask,             \
            (region)->imageOffset, (region)->imageExtent);                                         \
        copy_box(box, (uint8_t *)(region)->pHostPointer,                                           \
                 qn_vk_box_strides(&box, (region)->memoryRowLength, (region)->memoryImageHeight),  \
                 flags, to_image);                                                                 \
    } while (0)

VkResult qn_vk_CopyMemoryToImage(UNUSED VkDevice device, const VkCopyMemoryToImageInfo *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        COPY_REGION(info->dstImage, &info->pRegions[i], info->flags, true);
    return VK_SUCCESS;
}

VkResult qn_vk_CopyImageToMemory(UNUSED VkDevice device, const VkCopyImageToMemoryInfo *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        COPY_REGION(info->srcImage, &info->pRegions[i], info->flags, false);
    return VK_SUCCESS;
}

/* A layer at a time, by way of rows. */
static bool copy_between(struct qn_vk_image_box from, struct qn_vk_image_box to)
{
    const struct qn_vk_strides strides = qn_vk_box_strides(&from, 0, 0);
    const uint32_t layers = from.layers;
    uint8_t *rows = malloc(strides.layer_B);
    if (!rows)
        return false;
    from.layers = to.layers = 1;
    for (uint32_t i = 0; i < layers; i++, from.part.region.layer++, to.part.region.layer++) {
        copy_box(from, rows, strides, 0, false);
        copy_box(to, rows, strides, 0, true);
    }
    free(rows);
    return true;
}

VkResult qn_vk_CopyImageToImage(UNUSED VkDevice device, const VkCopyImageToImageInfo *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        VkImageAspectFlags aspects = info->pRegions[i].srcSubresource.aspectMask;
        struct qn_vk_image_box boxes[2];
        while (qn_vk_next_image_copy(info->srcImage, info->dstImage, &info->pRegions[i], &aspects,
                                     boxes)) {
            if (!copy_between(boxes[0], boxes[1]))
                return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    return VK_SUCCESS;
}

VkResult qn_vk_TransitionImageLayout(UNUSED VkDevice device, UNUSED uint32_t count,
                                     UNUSED const VkHostImageLayoutTransitionInfo *transitions)
{
    return VK_SUCCESS;
}
