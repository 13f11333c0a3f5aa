/* Buffers, and views of their texels. */
#include "driver/vulkan/buffer.h"

#include "driver/runtime/descriptors.h"
#include "driver/vulkan/sparse.h"
#include "vk_format.h"

VkResult qn_vk_CreateBuffer(VkDevice device, const VkBufferCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkBuffer *out)
{
    if (info->size > QN_VK_MAX_ALLOCATION_B)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    struct qn_vk_buffer *buffer =
        vk_buffer_create(vk_device_from_handle(device), info, allocator, sizeof(*buffer));
    if (!buffer)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = qn_vk_place_sparse_buffer(qn_vk_device_from_handle(device), buffer);
    if (result == VK_SUCCESS)
        *out = qn_vk_buffer_to_handle(buffer);
    else
        vk_buffer_destroy(vk_device_from_handle(device), allocator, &buffer->vk);
    return result;
}

void qn_vk_DestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator)
{
    if (!buffer)
        return;
    qn_sparse_destroy(qn_vk_buffer_from_handle(buffer)->sparse);
    vk_buffer_destroy(vk_device_from_handle(device), allocator, vk_buffer_from_handle(buffer));
}

void qn_vk_GetDeviceBufferMemoryRequirements(UNUSED VkDevice device,
                                             const VkDeviceBufferMemoryRequirements *info,
                                             VkMemoryRequirements2 *out)
{
    const bool is_sparse = info->pCreateInfo->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT;
    qn_vk_report_requirements(out, info->pCreateInfo->size,
                              is_sparse ? QN_SPARSE_BLOCK_B : QN_VK_BUFFER_ALIGN_B);
}

void qn_vk_GetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice physical,
                                                     const VkPhysicalDeviceExternalBufferInfo *info,
                                                     VkExternalBufferProperties *properties)
{
    properties->externalMemoryProperties =
        qn_vk_sharing_properties(qn_vk_physical_device_from_handle(physical), info->handleType);
}

VkResult qn_vk_BindBufferMemory2(UNUSED VkDevice device, uint32_t count,
                                 const VkBindBufferMemoryInfo *infos)
{
    for (const VkBindBufferMemoryInfo *info = infos; info < infos + count; info++) {
        qn_vk_buffer_from_handle(info->buffer)->address =
            qn_vk_memory_from_handle(info->memory)->bo->address + info->memoryOffset;
        qn_vk_report_bound(info->pNext);
    }
    return VK_SUCCESS;
}

VkDeviceAddress qn_vk_GetBufferDeviceAddress(UNUSED VkDevice device,
                                             const VkBufferDeviceAddressInfo *info)
{
    return qn_vk_buffer_address(info->buffer, 0);
}

/* Addresses cannot be captured and replayed, but Vulkan 1.2 demands both functions. */
uint64_t qn_vk_GetBufferOpaqueCaptureAddress(UNUSED VkDevice device,
                                             UNUSED const VkBufferDeviceAddressInfo *info)
{
    return 0;
}

uint64_t
qn_vk_GetDeviceMemoryOpaqueCaptureAddress(UNUSED VkDevice device,
                                          UNUSED const VkDeviceMemoryOpaqueCaptureAddressInfo *info)
{
    return 0;
}

VkResult qn_vk_CreateBufferView(VkDevice device, const VkBufferViewCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkBufferView *out)
{
    struct qn_vk_buffer_view *view =
        vk_buffer_view_create(vk_device_from_handle(device), info, allocator, sizeof(*view));
    if (!view)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    view->values = qn_buffer_view_values(qn_vk_buffer_address(info->buffer, info->offset),
                                         view->vk.range, vk_format_to_pipe_format(info->format));
    view->values = qn_vk_with_residency(qn_vk_device_from_handle(device), view->values);
    *out = qn_vk_buffer_view_to_handle(view);
    return VK_SUCCESS;
}

void qn_vk_DestroyBufferView(VkDevice device, VkBufferView view,
                             const VkAllocationCallbacks *allocator)
{
    if (view)
        vk_buffer_view_destroy(vk_device_from_handle(device), allocator,
                               vk_buffer_view_from_handle(view));
}
