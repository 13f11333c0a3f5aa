/* Allocates, maps and shares memory. */
#include "driver/vulkan/memory.h"

#include <unistd.h>

#include "hw/platform.h"

/* What must start on a page is also a page long, so a smaller allocation may share one. */
static struct qn_bo *allocate(struct qn_vk_device *device, const struct vk_device_memory *memory)
{
    const struct qn_vk_physical_device *physical = qn_vk_physical_of(device);
    if (memory->size > physical->heap_B - MIN2(physical->allocated_B, physical->heap_B))
        return NULL;
    return qn_bo_create(device->gpu, memory->size, QN_WINDOW_GENERAL,
                        (memory->export_handle_types ? QN_BO_SHAREABLE : 0) |
                            (memory->size < QN_HW_PAGE_SIZE_B ? QN_BO_SHARES_PAGES : 0));
}

static struct qn_bo *import(struct qn_vk_device *device, int fd, uint64_t size_B)
{
    struct qn_bo *bo = qn_bo_import(device->gpu, fd, QN_WINDOW_GENERAL);
    if (!bo || bo->size_B < size_B) {
        qn_bo_unref(bo);
        return NULL;
    }
    close(fd);
    return bo;
}

VkResult qn_vk_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDeviceMemory *out)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    struct qn_vk_memory *memory =
        vk_device_memory_create(&device->vk, info, allocator, sizeof(*memory));
    if (!memory)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    const VkImportMemoryFdInfoKHR *file =
        vk_find_struct_const(info->pNext, IMPORT_MEMORY_FD_INFO_KHR);
    const bool imports = file && file->handleType;
    memory->bo =
        imports ? import(device, file->fd, info->allocationSize) : allocate(device, &memory->vk);
    if (!memory->bo) {
        vk_device_memory_destroy(&device->vk, allocator, &memory->vk);
        return imports ? VK_ERROR_INVALID_EXTERNAL_HANDLE : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    qn_vk_physical_of(device)->allocated_B += memory->vk.size;
    *out = qn_vk_memory_to_handle(memory);
    return VK_SUCCESS;
}

void qn_vk_FreeMemory(VkDevice device_handle, VkDeviceMemory handle,
                      const VkAllocationCallbacks *allocator)
{
    VK_FROM_HANDLE(qn_vk_device, device, device_handle);
    VK_FROM_HANDLE(qn_vk_memory, memory, handle);
    if (!memory)
        return;
    qn_vk_physical_of(device)->allocated_B -= memory->vk.size;
    qn_bo_unref(memory->bo);
    qn_device_tidy(device->gpu);
    vk_device_memory_destroy(&device->vk, allocator, &memory->vk);
}

VkResult qn_vk_MapMemory2(UNUSED VkDevice device, const VkMemoryMapInfo *info, void **out)
{
    *out = (uint8_t *)qn_vk_memory_from_handle(info->memory)->bo->map + info->offset;
    return VK_SUCCESS;
}

VkResult qn_vk_UnmapMemory2(UNUSED VkDevice device, UNUSED const VkMemoryUnmapInfo *info)
{
    return VK_SUCCESS;
}

VkResult qn_vk_FlushMappedMemoryRanges(UNUSED VkDevice device, UNUSED uint32_t count,
                                       UNUSED const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

VkResult qn_vk_InvalidateMappedMemoryRanges(UNUSED VkDevice device, UNUSED uint32_t count,
                                            UNUSED const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

void qn_vk_GetDeviceMemoryCommitment(UNUSED VkDevice device, VkDeviceMemory memory,
                                     VkDeviceSize *size_B)
{
    *size_B = qn_vk_memory_from_handle(memory)->vk.size;
}

VkResult qn_vk_GetMemoryFdKHR(UNUSED VkDevice device, const VkMemoryGetFdInfoKHR *info, int *fd)
{
    *fd = qn_bo_export(qn_vk_memory_from_handle(info->memory)->bo);
    return *fd >= 0 ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS;
}

VkResult qn_vk_GetMemoryFdPropertiesKHR(VkDevice handle,
                                        UNUSED VkExternalMemoryHandleTypeFlagBits type, int fd,
                                        VkMemoryFdPropertiesKHR *properties)
{
    struct qn_bo *bo = qn_bo_import(qn_vk_device_from_handle(handle)->gpu, fd, QN_WINDOW_GENERAL);
    properties->memoryTypeBits = bo ? QN_VK_MEMORY_TYPES : 0;
    qn_bo_unref(bo);
    return properties->memoryTypeBits ? VK_SUCCESS : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

void qn_vk_report_requirements(VkMemoryRequirements2 *out, uint64_t size_B, uint32_t alignment_B)
{
    out->memoryRequirements =
        (VkMemoryRequirements){align64(size_B, alignment_B), alignment_B, QN_VK_MEMORY_TYPES};
    VkMemoryDedicatedRequirements *dedicated =
        vk_find_struct(out->pNext, MEMORY_DEDICATED_REQUIREMENTS);
    if (dedicated)
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = false;
}

VkExternalMemoryProperties qn_vk_sharing_properties(const struct qn_vk_physical_device *physical,
                                                    VkExternalMemoryHandleTypeFlagBits type)
{
    if (!qn_vk_can_share(physical->info) || !(type & QN_VK_MEMORY_HANDLE_TYPES))
        return (VkExternalMemoryProperties){.compatibleHandleTypes = type};
    return (VkExternalMemoryProperties){
        .externalMemoryFeatures =
            VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT,
        .exportFromImportedHandleTypes = QN_VK_MEMORY_HANDLE_TYPES,
        .compatibleHandleTypes = QN_VK_MEMORY_HANDLE_TYPES,
    };
}

void qn_vk_report_bound(const void *next)
{
    const VkBindMemoryStatus *status = vk_find_struct_const(next, BIND_MEMORY_STATUS);
    if (status)
        *status->pResult = VK_SUCCESS;
}
