/* Encodes single descriptors. */
#include "driver/vulkan/descriptors.h"

#include "driver/runtime/descriptors.h"
#include "driver/vulkan/buffer.h"
#include "driver/vulkan/image_view.h"
#include "driver/vulkan/sampler.h"
#include "driver/vulkan/sparse.h"

uint32_t qn_vk_descriptor_size_B(VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        return sizeof(struct qn_vk_combined_descriptor);
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        return sizeof(struct qn_vk_texture_descriptor);
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        return sizeof(struct qn_vk_buffer_descriptor);
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
        return sizeof(uint64_t);
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
        return 1;
    default:
        return sizeof(struct qn_image_values);
    }
}

/* A descriptor buffer's memory need not be aligned for the CPU. */
#define PUT(out, value) memcpy(out, &(value), sizeof(value))

static void write_sampler(void *out, VkSampler handle)
{
    if (handle) {
        PUT((uint8_t *)out + offsetof(struct qn_vk_combined_descriptor, sampler),
            qn_vk_sampler_from_handle(handle)->descriptor);
    }
}

static void write_image(void *out, VkDescriptorType type, VkImageView handle)
{
    static const struct qn_vk_image_view none;
    const struct qn_vk_image_view *view = handle ? qn_vk_image_view_from_handle(handle) : &none;
    if (type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE)
        PUT(out, view->storage);
    else if (type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
        PUT(out, view->input);
    else
        PUT(out, view->sampled);
}

static void write_buffer(const struct qn_vk_device *device, void *out, VkDescriptorType type,
                         struct qn_vk_range range)
{
    const bool is_uniform = type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ||
                            type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
    const uint64_t size_B = is_uniform ? align64(range.size_B, QN_VK_BUFFER_ALIGN_B) : range.size_B;
    const struct qn_vk_buffer_descriptor descriptor = {
        .address = range.size_B ? range.address : device->runtime->zeros->address,
        .size_B = (uint32_t)MIN2(size_B, UINT32_MAX),
    };
    PUT(out, descriptor);
}

void qn_vk_write_descriptor(const struct qn_vk_device *device, void *out, VkDescriptorType type,
                            const void *info, bool keeps_sampler)
{
    static const struct qn_vk_buffer_view no_texels;
    const VkDescriptorImageInfo *image = info;
    const VkDescriptorBufferInfo *buffer = info;
    const VkBufferView *texels = info;

    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
        if (!keeps_sampler)
            write_sampler(out, image->sampler);
        break;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        if (!keeps_sampler)
            write_sampler(out, image->sampler);
        FALLTHROUGH;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        write_image(out, type, image->imageView);
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        PUT(out, (*texels ? qn_vk_buffer_view_from_handle(*texels) : &no_texels)->values);
        break;
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
        PUT(out, (uint64_t){qn_vk_structure_address(*(const VkAccelerationStructureKHR *)info)});
        break;
    default:
        write_buffer(device, out, type,
                     qn_vk_buffer_range(buffer->buffer, buffer->offset, buffer->range));
    }
}

/* Every member of the union is a pointer or an address, and 0 asks for a null descriptor. */
void qn_vk_GetDescriptorEXT(VkDevice handle, const VkDescriptorGetInfoEXT *info, size_t size_B,
                            void *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    const VkDescriptorAddressInfoEXT *memory = info->data.pUniformBuffer;

    memset(out, 0, size_B);
    switch (info->type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
        write_sampler(out, *info->data.pSampler);
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
        write_buffer(device, out, info->type,
                     memory && memory->address
                         ? (struct qn_vk_range){memory->address, memory->range}
                         : (struct qn_vk_range){0});
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        if (memory && memory->address) {
            const struct qn_image_values values = qn_vk_with_residency(
                device, qn_buffer_view_values(memory->address, memory->range,
                                              vk_format_to_pipe_format(memory->format)));
            PUT(out, values);
        }
        break;
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
        PUT(out, info->data.accelerationStructure);
        break;
    default:
        if (info->data.pSampledImage)
            qn_vk_write_descriptor(device, out, info->type, info->data.pSampledImage, false);
    }
}
