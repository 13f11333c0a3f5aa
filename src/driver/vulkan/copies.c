/* Copies and fills, which are kernels. */
#include "driver/vulkan/command_buffer.h"
#include "driver/vulkan/image.h"

/* For a copy, which needs no other work unless a barrier says so. */
static struct qn_job *job_of(VkCommandBuffer cmd)
{
    struct qn_job *job = &qn_vk_command_buffer_from_handle(cmd)->job;
    qn_compute_overlap(&job->compute);
    return job;
}

void qn_vk_CmdCopyBuffer2(VkCommandBuffer cmd, const VkCopyBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        const VkBufferCopy2 *region = &info->pRegions[i];
        qn_job_copy(job_of(cmd), qn_vk_buffer_address(info->dstBuffer, region->dstOffset),
                    qn_vk_buffer_address(info->srcBuffer, region->srcOffset), region->size);
    }
}

void qn_vk_CmdUpdateBuffer(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                           VkDeviceSize size_B, const void *data)
{
    qn_job_copy(job_of(cmd), qn_vk_buffer_address(buffer, offset_B),
                qn_job_upload(job_of(cmd), data, size_B), size_B);
}

void qn_vk_CmdFillBuffer(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                         VkDeviceSize size_B, uint32_t word)
{
    const struct qn_vk_range range = qn_vk_buffer_range(buffer, offset_B, size_B);
    if (range.size_B >= sizeof(word))
        qn_job_fill(job_of(cmd), range.address, ROUND_DOWN_TO(range.size_B, sizeof(word)), &word,
                    sizeof(word));
}

static void copy_region(VkCommandBuffer cmd, VkBuffer buffer, VkImage image,
                        const VkBufferImageCopy2 *region, bool to_image)
{
    struct qn_vk_image_box box =
        qn_vk_image_box(image, &region->imageSubresource, region->imageSubresource.aspectMask,
                        region->imageOffset, region->imageExtent);
    const struct qn_vk_strides strides =
        qn_vk_box_strides(&box, region->bufferRowLength, region->bufferImageHeight);
    const struct qn_rows rows = {qn_vk_buffer_address(buffer, region->bufferOffset), strides.row_B,
                                 strides.layer_B};
    if (to_image)
        qn_job_copy_to_image(job_of(cmd), &box.part, rows, box.layers);
    else
        qn_job_copy_from_image(job_of(cmd), rows, &box.part, box.layers);
}

void qn_vk_CmdCopyBufferToImage2(VkCommandBuffer cmd, const VkCopyBufferToImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        copy_region(cmd, info->srcBuffer, info->dstImage, &info->pRegions[i], true);
}

void qn_vk_CmdCopyImageToBuffer2(VkCommandBuffer cmd, const VkCopyImageToBufferInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++)
        copy_region(cmd, info->dstBuffer, info->srcImage, &info->pRegions[i], false);
}

void qn_vk_CmdCopyImage2(VkCommandBuffer cmd, const VkCopyImageInfo2 *info)
{
    for (uint32_t i = 0; i < info->regionCount; i++) {
        VkImageAspectFlags aspects = info->pRegions[i].srcSubresource.aspectMask;
        struct qn_vk_image_box boxes[2];
        while (qn_vk_next_image_copy(info->srcImage, info->dstImage, &info->pRegions[i], &aspects,
                                     boxes))
            qn_job_copy_images(job_of(cmd), &boxes[1].part, &boxes[0].part, boxes[0].layers);
    }
}
