/* VkInstance, and the loader's way in. */
#include "driver/vulkan/instance.h"

#include "driver/vulkan/physical_device.h"
#include "vk_alloc.h"

static const struct vk_instance_extension_table extensions = {
    .KHR_device_group_creation = true,
    .KHR_external_fence_capabilities = true,
    .KHR_external_memory_capabilities = true,
    .KHR_external_semaphore_capabilities = true,
    .KHR_get_physical_device_properties2 = true,
    .KHR_get_surface_capabilities2 = true,
    .KHR_surface = true,
    .KHR_surface_protected_capabilities = true,
    .KHR_wayland_surface = true,
    .KHR_xcb_surface = true,
    .KHR_xlib_surface = true,
    .EXT_debug_report = true,
    .EXT_debug_utils = true,
    .EXT_headless_surface = true,
    .EXT_surface_maintenance1 = true,
    .EXT_swapchain_colorspace = true,
};

VkResult qn_vk_EnumerateInstanceVersion(uint32_t *version)
{
    *version = QN_VK_VERSION;
    return VK_SUCCESS;
}

VkResult qn_vk_EnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
                                                    VkExtensionProperties *properties)
{
    return layer ? VK_ERROR_LAYER_NOT_PRESENT
                 : vk_enumerate_instance_extension_properties(&extensions, count, properties);
}

VkResult qn_vk_EnumerateInstanceLayerProperties(uint32_t *count,
                                                UNUSED VkLayerProperties *properties)
{
    *count = 0;
    return VK_SUCCESS;
}

VkResult qn_vk_CreateInstance(const VkInstanceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkInstance *out)
{
    if (!allocator)
        allocator = vk_default_allocator();
    struct vk_instance *instance = vk_alloc(allocator, sizeof(*instance), alignof(uint64_t),
                                            VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    struct vk_instance_dispatch_table table;
    vk_instance_dispatch_table_from_entrypoints(&table, &qn_vk_instance_entrypoints, true);
    vk_instance_dispatch_table_from_entrypoints(&table, &wsi_instance_entrypoints, false);
    VkResult result = vk_instance_init(instance, &extensions, &table, info, allocator);
    if (result != VK_SUCCESS) {
        vk_free(allocator, instance);
        return result;
    }
    instance->physical_devices.enumerate = qn_vk_find_physical_device;
    instance->physical_devices.destroy = qn_vk_physical_device_destroy;
    *out = vk_instance_to_handle(instance);
    return VK_SUCCESS;
}

void qn_vk_DestroyInstance(VkInstance handle, UNUSED const VkAllocationCallbacks *allocator)
{
    VK_FROM_HANDLE(vk_instance, instance, handle);
    if (!instance)
        return;
    vk_instance_finish(instance);
    vk_free(&instance->alloc, instance);
}

PFN_vkVoidFunction qn_vk_GetInstanceProcAddr(VkInstance instance, const char *name)
{
    return vk_instance_get_proc_addr(vk_instance_from_handle(instance), &qn_vk_instance_entrypoints,
                                     name);
}

PUBLIC PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    return qn_vk_GetInstanceProcAddr(instance, name);
}
