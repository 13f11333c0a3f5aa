/* Creates and destroys devices, and tells why one was lost. */
#include "driver/vulkan/device.h"

#include "driver/runtime/queries.h"
#include "driver/vulkan/command_buffer.h"
#include "driver/vulkan/formats.h"
#include "driver/vulkan/shader.h"
#include "vk_cmd_enqueue_entrypoints.h"
#include "vk_common_entrypoints.h"

static VkResult check_status(struct vk_device *base)
{
    struct qn_vk_device *device = qn_vk_device(base);
    VkResult result = VK_SUCCESS;
    for (unsigned i = 0; i < device->queue_count && result == VK_SUCCESS; i++)
        result = qn_vk_queue_check(&device->queues[i]);
    return result;
}

static VkResult get_timestamp(struct vk_device *base, uint64_t *ticks)
{
    struct qn_device *gpu = qn_vk_device(base)->gpu;
    *ticks = qn_ns_to_ticks(gpu, qn_device_time_ns(gpu));
    return VK_SUCCESS;
}

/* A secondary command buffer only lists its commands, and the primary one that executes it records
 * them. So its draws join the primary's pass, and it needs to inherit nothing. */
static VkResult start_common(struct qn_vk_device *device, struct vk_physical_device *physical,
                             const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator)
{
    struct vk_device_dispatch_table table, *primary = &device->primary_commands;
    vk_device_dispatch_table_from_entrypoints(
        &table, &vk_cmd_enqueue_unless_primary_device_entrypoints, true);
    vk_device_dispatch_table_from_entrypoints(&table, &qn_vk_device_entrypoints, false);
    vk_device_dispatch_table_from_entrypoints(&table, &wsi_device_entrypoints, false);
    vk_device_dispatch_table_from_entrypoints(primary, &qn_vk_device_entrypoints, true);
    vk_device_dispatch_table_from_entrypoints(primary, &vk_common_device_entrypoints, false);

    VkResult result = vk_device_init(&device->vk, physical, &table, info, allocator);
    device->vk.command_dispatch_table = primary;
    device->vk.command_buffer_ops = &qn_vk_command_buffer_ops;
    device->vk.shader_ops = &qn_vk_shader_ops;
    device->vk.check_status = check_status;
    device->vk.get_timestamp = get_timestamp;
    qn_vk_init_builder(&device->vk);
    return result;
}

static VkResult start_gpu(struct qn_vk_device *device)
{
    device->gpu = qn_vk_open_gpu();
    if (!device->gpu)
        return VK_ERROR_INITIALIZATION_FAILED;
    vk_device_set_drm_fd(&device->vk, qn_device_info(device->gpu)->fd);

    BITSET_DECLARE(formats, PIPE_FORMAT_COUNT);
    qn_vk_list_sampled_formats(formats);
    device->runtime = qn_runtime_create(device->gpu);
    device->tables = device->runtime ? qn_tables_create(device->runtime, formats) : NULL;
    device->sparse = device->tables ? qn_sparse_space_create(device->gpu) : NULL;
    return device->sparse ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VkResult start_queues(struct qn_vk_device *device, const VkDeviceQueueCreateInfo *family)
{
    VkResult result = VK_SUCCESS;
    for (unsigned i = 0; i < family->queueCount && result == VK_SUCCESS; i++) {
        result = qn_vk_queue_init(&device->queues[device->queue_count], device, family, i);
        device->queue_count += result == VK_SUCCESS;
    }
    return result;
}

/* Takes a device that may be partly made. */
static void destroy(struct qn_vk_device *device)
{
    for (unsigned i = 0; i < device->queue_count; i++)
        qn_vk_queue_finish(&device->queues[i]);
    if (device->meta.cache)
        vk_meta_device_finish(&device->vk, &device->meta);
    qn_traversal_finish(&device->traversal);
    qn_sparse_space_destroy(device->sparse);
    qn_tables_destroy(device->tables);
    qn_runtime_destroy(device->runtime);
    qn_device_close(device->gpu);
    pthread_rwlock_destroy(&device->binding_lock);
    vk_device_finish(&device->vk);
    vk_free(&device->vk.alloc, device);
}

VkResult qn_vk_CreateDevice(VkPhysicalDevice handle, const VkDeviceCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDevice *out)
{
    VK_FROM_HANDLE(vk_physical_device, physical, handle);
    struct qn_vk_device *device = vk_zalloc2(&physical->instance->alloc, allocator, sizeof(*device),
                                             alignof(uint64_t), VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    VkResult result = start_common(device, physical, info, allocator);
    if (result != VK_SUCCESS) {
        vk_free2(&physical->instance->alloc, allocator, device);
        return result;
    }

    pthread_rwlock_init(&device->binding_lock, NULL);
    result = start_gpu(device);
    if (result == VK_SUCCESS)
        result = qn_vk_meta_init(device);
    for (uint32_t i = 0; i < info->queueCreateInfoCount && result == VK_SUCCESS; i++)
        result = start_queues(device, &info->pQueueCreateInfos[i]);
    if (result == VK_SUCCESS)
        *out = qn_vk_device_to_handle(device);
    else
        destroy(device);
    return result;
}

void qn_vk_DestroyDevice(VkDevice handle, UNUSED const VkAllocationCallbacks *allocator)
{
    if (handle)
        destroy(qn_vk_device_from_handle(handle));
}

/* A report may be longer than a description, so the vendor's entries carry all of it, in pieces. */
VkResult qn_vk_GetDeviceFaultInfoEXT(VkDevice handle, VkDeviceFaultCountsEXT *counts,
                                     VkDeviceFaultInfoEXT *info)
{
    VK_FROM_HANDLE(qn_vk_device, device, handle);
    const size_t piece_B = VK_MAX_DESCRIPTION_SIZE - 1;
    const char *report = "";
    for (unsigned i = 0; i < device->queue_count && !*report; i++)
        report = qn_vk_queue_fault(&device->queues[i]);
    const uint32_t pieces = DIV_ROUND_UP(strlen(report), piece_B);

    counts->addressInfoCount = 0;
    counts->vendorBinarySize = 0;
    counts->vendorInfoCount = info ? MIN2(counts->vendorInfoCount, pieces) : pieces;
    if (!info)
        return VK_SUCCESS;
    snprintf(info->description, sizeof(info->description), "%s", report);
    for (uint32_t i = 0; i < counts->vendorInfoCount; i++) {
        VkDeviceFaultVendorInfoEXT *piece = &info->pVendorInfos[i];
        *piece = (VkDeviceFaultVendorInfoEXT){.vendorFaultData = i};
        snprintf(piece->description, sizeof(piece->description), "%s", report + i * piece_B);
    }
    return counts->vendorInfoCount < pieces ? VK_INCOMPLETE : VK_SUCCESS;
}
