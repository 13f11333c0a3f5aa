/* Translates samplers, and puts them in the device's table. */
#include "driver/vulkan/sampler.h"

#include "vk_format.h"

static enum qn_hw_filter filter_from_vk(VkFilter filter)
{
    return filter == VK_FILTER_LINEAR ? QN_HW_FILTER_LINEAR : QN_HW_FILTER_NEAREST;
}

static enum qn_hw_border border_from_vk(VkBorderColor colour)
{
    switch (colour) {
    case VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK:
    case VK_BORDER_COLOR_INT_TRANSPARENT_BLACK:
        return QN_HW_BORDER_TRANSPARENT_BLACK;
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK:
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK:
        return QN_HW_BORDER_OPAQUE_BLACK;
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE:
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE:
        return QN_HW_BORDER_OPAQUE_WHITE;
    default:
        return QN_HW_BORDER_CUSTOM;
    }
}

static struct qn_sampler_state translate(const VkSamplerCreateInfo *info)
{
    static const enum qn_hw_wrap wraps[] = {
        [VK_SAMPLER_ADDRESS_MODE_REPEAT] = QN_HW_WRAP_REPEAT,
        [VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT] = QN_HW_WRAP_MIRRORED_REPEAT,
        [VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE] = QN_HW_WRAP_EDGE,
        [VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = QN_HW_WRAP_BORDER,
        [VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE] = QN_HW_WRAP_MIRRORED_EDGE,
    };
    return (struct qn_sampler_state){
        .magnify = filter_from_vk(info->magFilter),
        .minify = filter_from_vk(info->minFilter),
        .mip_filter = info->mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? QN_HW_MIP_FILTER_LINEAR
                                                                        : QN_HW_MIP_FILTER_NEAREST,
        .wrap = {wraps[info->addressModeU], wraps[info->addressModeV], wraps[info->addressModeW]},
        .min_lod = info->minLod,
        .max_lod = info->maxLod,
        .max_anisotropy = info->anisotropyEnable ? (uint32_t)info->maxAnisotropy : 0,
        .compares = info->compareEnable,
        /* Vulkan numbers its comparisons as Mesa does. */
        .compare = qn_shadow_compare(info->compareEnable ? (enum compare_func)info->compareOp
                                                         : COMPARE_FUNC_NEVER),
        .border = border_from_vk(info->borderColor),
        .lod_bias = info->mipLodBias,
    };
}

VkResult qn_vk_CreateSampler(VkDevice handle, const VkSamplerCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkSampler *out)
{
    static const enum qn_texel_reduction reductions[] = {
        [VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE] = QN_TEXELS_AVERAGE,
        [VK_SAMPLER_REDUCTION_MODE_MIN] = QN_TEXELS_LEAST,
        [VK_SAMPLER_REDUCTION_MODE_MAX] = QN_TEXELS_GREATEST,
    };
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    struct qn_vk_sampler *sampler =
        vk_sampler_create(&device->vk, info, allocator, sizeof(*sampler));
    if (!sampler)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    const VkSamplerBorderColorComponentMappingCreateInfoEXT *mapping =
        vk_find_struct_const(info->pNext, SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT);
    unsigned char components[4];
    vk_component_mapping_to_pipe_swizzle(mapping ? mapping->components : (VkComponentMapping){0},
                                         components);

    const enum pipe_swizzle swizzle[] = {components[0], components[1], components[2],
                                         components[3]};
    const struct qn_sampler_state state = translate(info);
    sampler->entry =
        qn_tables_add_sampler(device->tables, &state, reductions[sampler->vk.reduction_mode],
                              sampler->vk.border_color_value.uint32, swizzle);
    if (!sampler->entry) {
        vk_sampler_destroy(&device->vk, allocator, &sampler->vk);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    sampler->descriptor = (struct qn_vk_sampler_descriptor){
        .slot = sampler->entry->slot,
        .variants = sampler->entry->variants,
        .is_unnormalised = info->unnormalizedCoordinates,
    };
    *out = qn_vk_sampler_to_handle(sampler);
    return VK_SUCCESS;
}

void qn_vk_DestroySampler(VkDevice device_handle, VkSampler handle,
                          const VkAllocationCallbacks *allocator)
{
    VK_FROM_HANDLE(qn_vk_device, device, device_handle);
    VK_FROM_HANDLE(qn_vk_sampler, sampler, handle);
    if (!sampler)
        return;
    qn_tables_drop_sampler(device->tables, sampler->entry);
    vk_sampler_destroy(&device->vk, allocator, &sampler->vk);
}
