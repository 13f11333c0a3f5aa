/* Says which images can be made. */
#include "driver/runtime/planes.h"
#include "driver/vulkan/formats.h"
#include "driver/vulkan/memory.h"
#include "driver/vulkan/sparse.h"
#include "drm-uapi/drm_fourcc.h"

#define ATTACHMENTS                                                                                \
    (VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT)

static bool allows_usage(VkFormatFeatureFlags2 features, VkImageUsageFlags usage)
{
    static const struct {
        VkImageUsageFlags usage;
        VkFormatFeatureFlags2 any_of;
    } needs[] = {
        {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT},
        {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT},
        {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT},
        {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
         VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT},
        {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, ATTACHMENTS},
    };
    for (unsigned i = 0; i < ARRAY_SIZE(needs); i++) {
        if ((usage & needs[i].usage) && !(features & needs[i].any_of))
            return false;
    }
    return features;
}

/* With extended usage, it is enough that some view can be used so. Every size of texel but 3, 6
 * and 12 bytes has an integer format that serves any use of a colour image. */
static VkFormatFeatureFlags2 usable_features(const VkPhysicalDeviceImageFormatInfo2 *info,
                                             bool linear)
{
    const VkFormatFeatureFlags2 features = qn_vk_image_features(info->format, linear);
    const bool has_plain_views = !vk_format_is_compressed(info->format) ||
                                 (info->flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT);
    if (features && (info->flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) && has_plain_views &&
        !vk_format_is_depth_or_stencil(info->format))
        return features | qn_vk_image_features(VK_FORMAT_R32_UINT, linear);
    return features;
}

static VkImageFormatProperties find_limits(const VkPhysicalDeviceImageFormatInfo2 *info)
{
    const bool is_3d = info->type == VK_IMAGE_TYPE_3D, is_2d = info->type == VK_IMAGE_TYPE_2D;
    const bool is_optimal = info->tiling == VK_IMAGE_TILING_OPTIMAL;
    const bool is_ycbcr = vk_format_get_ycbcr_info(info->format);
    const uint32_t size_px = is_3d ? QN_HW_MAX_IMAGE_LAYERS : QN_HW_MAX_IMAGE_SIZE_PX;
    VkImageFormatProperties limits = {
        .maxExtent = {size_px, is_2d || is_3d ? size_px : 1, is_3d ? size_px : 1},
        .maxMipLevels = is_optimal && !is_ycbcr ? util_logbase2(size_px) + 1 : 1,
        .maxArrayLayers = is_optimal && !is_3d ? QN_HW_MAX_IMAGE_LAYERS : 1,
        .sampleCounts = VK_SAMPLE_COUNT_1_BIT,
        .maxResourceSize = QN_VK_MAX_ALLOCATION_B,
    };
    if (is_optimal && is_2d && !is_ycbcr && !(info->flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT)) {
        for (unsigned samples = 2; samples <= 4; samples *= 2) {
            if (qn_image_format_features(vk_format_to_pipe_format(info->format), samples))
                limits.sampleCounts |= samples;
        }
    }
    return limits;
}

static bool is_possible(const VkPhysicalDeviceImageFormatInfo2 *info)
{
    const VkPhysicalDeviceImageDrmFormatModifierInfoEXT *modifier =
        vk_find_struct_const(info->pNext, PHYSICAL_DEVICE_IMAGE_DRM_FORMAT_MODIFIER_INFO_EXT);
    const VkImageStencilUsageCreateInfo *stencil =
        vk_find_struct_const(info->pNext, IMAGE_STENCIL_USAGE_CREATE_INFO);
    const bool is_optimal = info->tiling == VK_IMAGE_TILING_OPTIMAL;

    if (info->tiling == VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT &&
        !(modifier && qn_vk_supports_modifier(info->format, modifier->drmFormatModifier)))
        return false;
    if (info->type != VK_IMAGE_TYPE_2D && (!is_optimal || vk_format_get_ycbcr_info(info->format)))
        return false;
    if (info->type == VK_IMAGE_TYPE_1D && vk_format_is_compressed(info->format))
        return false;
    if (info->type == VK_IMAGE_TYPE_3D &&
        (vk_format_is_depth_or_stencil(info->format) ||
         (info->flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT)))
        return false;
    return allows_usage(usable_features(info, !is_optimal),
                        info->usage | (stencil ? stencil->stencilUsage : 0));
}

VkResult qn_vk_GetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice handle,
                                                       const VkPhysicalDeviceImageFormatInfo2 *info,
                                                       VkImageFormatProperties2 *properties)
{
    VK_FROM_HANDLE(qn_vk_physical_device, physical, handle);
    const VkPhysicalDeviceExternalImageFormatInfo *external =
        vk_find_struct_const(info->pNext, PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
    const VkExternalMemoryProperties sharing =
        qn_vk_sharing_properties(physical, external ? external->handleType : 0);

    properties->imageFormatProperties = (VkImageFormatProperties){0};
    if (!is_possible(info) || (external && external->handleType && !sharing.externalMemoryFeatures))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    if ((info->flags & QN_VK_SPARSE_IMAGE_FLAGS) && !qn_vk_can_be_sparse(physical, info))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    properties->imageFormatProperties = find_limits(info);

    VkExternalImageFormatProperties *shared =
        vk_find_struct(properties->pNext, EXTERNAL_IMAGE_FORMAT_PROPERTIES);
    if (shared)
        shared->externalMemoryProperties = sharing;
    VkSamplerYcbcrConversionImageFormatProperties *ycbcr =
        vk_find_struct(properties->pNext, SAMPLER_YCBCR_CONVERSION_IMAGE_FORMAT_PROPERTIES);
    if (ycbcr)
        ycbcr->combinedImageSamplerDescriptorCount = 1;
    VkHostImageCopyDevicePerformanceQuery *host =
        vk_find_struct(properties->pNext, HOST_IMAGE_COPY_DEVICE_PERFORMANCE_QUERY);
    if (host)
        host->optimalDeviceAccess = host->identicalMemoryLayout = true;
    return VK_SUCCESS;
}
