/* Says which resources can be sparse, and gives them their addresses. */
#include "driver/vulkan/sparse.h"

#include "hw/platform.h"

/* A resource may take three times its size, and ordinary memory needs room too. */
#define ADDRESS_SPACE_B ((QN_HW_GENERAL_END - QN_HW_GENERAL_BASE) / 4)

void qn_vk_list_sparse_features(const struct qn_device_info *info, struct vk_features *features,
                                struct vk_properties *properties)
{
    const bool has_holes = qn_can_have_holes(info);
    features->sparseBinding = true;
    features->shaderResourceMinLod = true;
    features->shaderResourceResidency = has_holes;
    features->sparseResidencyBuffer = has_holes;
    features->sparseResidencyImage2D = has_holes;
    features->sparseResidencyImage3D = has_holes;
    features->sparseResidencyAliased = has_holes;
    properties->sparseAddressSpaceSize = ADDRESS_SPACE_B;
    properties->sparseResidencyStandard2DBlockShape = has_holes;
    properties->sparseResidencyNonResidentStrict = has_holes;
}

static bool find_blocks(VkFormat format, VkImageType type, VkSparseImageFormatProperties *out)
{
    *out = (VkSparseImageFormatProperties){
        .aspectMask = VK_IMAGE_ASPECT_COLOR_BIT,
        .imageGranularity.depth = 1,
        .flags = type == VK_IMAGE_TYPE_3D ? VK_SPARSE_IMAGE_FORMAT_NONSTANDARD_BLOCK_SIZE_BIT : 0,
    };
    return type != VK_IMAGE_TYPE_1D && !vk_format_get_ycbcr_info(format) &&
           qn_sparse_block_size(vk_format_to_pipe_format(format), &out->imageGranularity.width,
                                &out->imageGranularity.height);
}

/* The CPU has no mapping of a sparse image, and its planes share one range. */
bool qn_vk_can_be_sparse(const struct qn_vk_physical_device *physical,
                         const VkPhysicalDeviceImageFormatInfo2 *info)
{
    VkSparseImageFormatProperties blocks;
    if (info->tiling != VK_IMAGE_TILING_OPTIMAL || (info->flags & VK_IMAGE_CREATE_DISJOINT_BIT) ||
        (info->usage & VK_IMAGE_USAGE_HOST_TRANSFER_BIT))
        return false;
    return !(info->flags & VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT) ||
           (qn_can_have_holes(physical->info) && find_blocks(info->format, info->type, &blocks));
}

void qn_vk_GetPhysicalDeviceSparseImageFormatProperties2(
    VkPhysicalDevice physical, const VkPhysicalDeviceSparseImageFormatInfo2 *info, uint32_t *count,
    VkSparseImageFormatProperties2 *properties)
{
    const VkPhysicalDeviceImageFormatInfo2 image = {
        .format = info->format,
        .type = info->type,
        .tiling = info->tiling,
        .usage = info->usage,
        .flags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT,
    };
    VK_OUTARRAY_MAKE_TYPED(VkSparseImageFormatProperties2, out, properties, count);
    if (info->samples != VK_SAMPLE_COUNT_1_BIT ||
        qn_vk_GetPhysicalDeviceImageFormatProperties2(physical, &image,
                                                      &(VkImageFormatProperties2){0}) != VK_SUCCESS)
        return;
    vk_outarray_append_typed(VkSparseImageFormatProperties2, &out, entry) {
        find_blocks(info->format, info->type, &entry->properties);
    }
}

static bool has_holes(const struct qn_vk_image *image)
{
    return image->vk.create_flags & VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT;
}

static uint64_t planes_size_B(const struct qn_vk_image *image)
{
    const struct qn_vk_image_plane *last = &image->planes[image->plane_count - 1];
    return last->offset_B + last->size_B;
}

uint64_t qn_vk_sparse_image_size_B(const struct qn_vk_image *image)
{
    return has_holes(image) ? qn_vk_sparse_blocks(image).size_B : planes_size_B(image);
}

void qn_vk_report_sparse_requirements(const struct qn_vk_image *image, uint32_t *count,
                                      VkSparseImageMemoryRequirements2 *requirements)
{
    VK_OUTARRAY_MAKE_TYPED(VkSparseImageMemoryRequirements2, out, requirements, count);
    if (!has_holes(image))
        return;
    const struct qn_sparse_blocks blocks = qn_vk_sparse_blocks(image);
    vk_outarray_append_typed(VkSparseImageMemoryRequirements2, &out, entry) {
        entry->memoryRequirements = (VkSparseImageMemoryRequirements){
            .imageMipTailFirstLod = blocks.tail_level,
            .imageMipTailSize = blocks.tail_size_B,
            .imageMipTailOffset = blocks.tail_offset_B,
            .imageMipTailStride = blocks.layer_B,
        };
        find_blocks(image->vk.format, image->vk.image_type,
                    &entry->memoryRequirements.formatProperties);
    }
}

VkResult qn_vk_place_sparse_buffer(struct qn_vk_device *device, struct qn_vk_buffer *buffer)
{
    const VkBufferCreateFlags flags = buffer->vk.create_flags;
    const bool has_twin = (flags & VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT) &&
                          (buffer->vk.usage & (VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                               VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT));
    if (!(flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT))
        return VK_SUCCESS;
    buffer->sparse =
        qn_sparse_create(device->sparse, buffer->vk.size, has_twin ? QN_SPARSE_RESIDENCY : 0);
    if (!buffer->sparse)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    buffer->address = buffer->sparse->address;
    return VK_SUCCESS;
}

/* Blits and resolves render to their destination. */
VkResult qn_vk_place_sparse_image(struct qn_vk_device *device, struct qn_vk_image *image)
{
    const bool is_rendered =
        image->vk.usage & (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    const uint32_t flags = QN_SPARSE_RESIDENCY | (is_rendered ? QN_SPARSE_ATTACHMENT : 0);
    if (!(image->vk.create_flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT))
        return VK_SUCCESS;
    image->sparse =
        qn_sparse_create(device->sparse, planes_size_B(image), has_holes(image) ? flags : 0);
    if (!image->sparse)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (unsigned i = 0; i < image->plane_count; i++)
        image->planes[i].address = image->sparse->address + image->planes[i].offset_B;
    return VK_SUCCESS;
}

struct qn_image_values qn_vk_with_residency(const struct qn_vk_device *device,
                                            struct qn_image_values values)
{
    if (device->vk.enabled_features.shaderResourceResidency)
        qn_sparse_find_twin(device->sparse, &values);
    return values;
}
