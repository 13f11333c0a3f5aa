/* Steps a Vulkan program. It must be a layer too, since programs look their functions up. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

#include "step_frames.h"

/* These programs use one instance and one device at a time. */
static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
static PFN_vkQueuePresentKHR next_present;
static VkInstance instance;

/* Both of the loader's kinds of link start alike. */
static void *find_link(const void *chain, VkStructureType type)
{
    const VkLayerInstanceCreateInfo *link = chain;
    while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
        link = link->pNext;
    return (void *)link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *out)
{
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_of_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const VkResult result =
        ((PFN_vkCreateInstance)next_of_instance(NULL, "vkCreateInstance"))(info, allocator, out);
    instance = *out;
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *out)
{
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_of_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    return ((PFN_vkCreateDevice)next_of_instance(instance, "vkCreateDevice"))(physical, info,
                                                                              allocator, out);
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
    const VkResult result = next_present(queue, info);
    step_end_frame();
    return result;
}

PFN_vkVoidFunction step_of_device(VkDevice device, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)step_of_device;
    const PFN_vkVoidFunction next = next_of_device(device, name);
    if (!next || strcmp(name, "vkQueuePresentKHR") != 0)
        return next;
    next_present = (PFN_vkQueuePresentKHR)next;
    return (PFN_vkVoidFunction)present;
}

PFN_vkVoidFunction step_of_instance(VkInstance asked, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)step_of_instance;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;
    return next_of_instance ? next_of_instance(asked, name) : NULL;
}

/* Only the program that draws is deceived: its libraries need the true time for their waits. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    struct dl_find_object caller;
    if (!instance || _dl_find_object(__builtin_return_address(0), &caller) != 0 ||
        caller.dlfo_link_map->l_name[0])
        return (int)syscall(SYS_clock_gettime, clock, time);
    const long now_us = step_now_us();
    *time = (struct timespec){.tv_sec = now_us / US_PER_S, .tv_nsec = now_us % US_PER_S * 1000};
    return 0;
}
