/* Finds a Vulkan device, and makes the demo's plain objects on it. */
#include "vulkan_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEVICES 16
#define MAX_FAMILIES 16
#define MAX_EXTENSIONS 512
#define FEATURES(name) {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name##_FEATURES_KHR}

void check_result(VkResult result, const char *call)
{
    if (result >= 0)
        return;
    fprintf(stderr, "quince-demo: %.*s failed with VkResult %d\n", (int)strcspn(call, "("), call,
            result);
    exit(1);
}

/* Gives a family of queues that can draw and present, or -1. */
static int find_family(VkPhysicalDevice physical, VkSurfaceKHR surface)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        VkBool32 presents = !surface;
        if (surface)
            CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(physical, i, surface, &presents));
        if (presents && families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT)
            return (int)i;
    }
    return -1;
}

static bool offers(VkPhysicalDevice physical, const char *extension)
{
    VkExtensionProperties offered[MAX_EXTENSIONS];
    uint32_t count = MAX_EXTENSIONS;
    CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered));
    while (count && strcmp(offered[count - 1].extensionName, extension) != 0)
        count--;
    return count;
}

static void create_device(struct device *device, uint32_t family)
{
    VkPhysicalDeviceVulkan13Features newest = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceRayQueryFeaturesKHR queries = FEATURES(RAY_QUERY);
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipelines = FEATURES(RAY_TRACING_PIPELINE);
    const struct {
        const char *name;
        void *features;
    } wishes[] = {
        {"VK_KHR_cooperative_matrix",
         &(VkPhysicalDeviceCooperativeMatrixFeaturesKHR)FEATURES(COOPERATIVE_MATRIX)},
        {"VK_KHR_acceleration_structure",
         &(VkPhysicalDeviceAccelerationStructureFeaturesKHR)FEATURES(ACCELERATION_STRUCTURE)},
        {"VK_KHR_deferred_host_operations", NULL},
        {"VK_KHR_ray_query", &queries},
        {"VK_KHR_ray_tracing_pipeline", &pipelines},
    };
    const char *extensions[1 + sizeof(wishes) / sizeof(*wishes)] = {"VK_KHR_swapchain"};
    uint32_t extension_count = device->surface ? 1 : 0;

    for (size_t i = 0; i < sizeof(wishes) / sizeof(*wishes); i++) {
        if (!offers(device->physical, wishes[i].name))
            continue;
        extensions[extension_count++] = wishes[i].name;
        if (wishes[i].features) {
            ((VkBaseOutStructure *)wishes[i].features)->pNext = newest.pNext;
            newest.pNext = wishes[i].features;
        }
    }
    VkPhysicalDeviceVulkan12Features newer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &newest};
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext = &newer};
    vkGetPhysicalDeviceFeatures2(device->physical, &all);
    all.features.robustBufferAccess = newest.robustImageAccess = false;
    device->traces_rays = queries.rayQuery && pipelines.rayTracingPipeline;

    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &all,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos =
            &(VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = family,
                                       .queueCount = 1,
                                       .pQueuePriorities = &(float){1}},
        .enabledExtensionCount = extension_count,
        .ppEnabledExtensionNames = extensions,
    };
    CHECK(vkCreateDevice(device->physical, &info, NULL, &device->handle));
    vkGetDeviceQueue(device->handle, family, 0, &device->queue);

    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = family};
    CHECK(vkCreateCommandPool(device->handle, &pool, NULL, &device->pool));
    const VkCommandBufferAllocateInfo one = {.sType =
                                                 VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = device->pool,
                                             .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(device->handle, &one, &device->commands));
}

bool device_open(struct device *device, const struct window *window)
{
    static const char *const extensions[] = {VK_KHR_SURFACE_EXTENSION_NAME,
                                             VK_KHR_XLIB_SURFACE_EXTENSION_NAME};
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .apiVersion = VK_API_VERSION_1_3},
        .enabledExtensionCount = window->x11 ? 2 : 0,
        .ppEnabledExtensionNames = extensions,
    };
    const VkXlibSurfaceCreateInfoKHR xlib = {.sType =
                                                 VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR,
                                             .dpy = window->x11,
                                             .window = window->id};
    VkPhysicalDevice all[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;

    *device = (struct device){0};
    if (vkCreateInstance(&info, NULL, &device->instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(device->instance, &count, all) < 0)
        count = 0;
    if (count && window->x11)
        CHECK(vkCreateXlibSurfaceKHR(device->instance, &xlib, NULL, &device->surface));
    for (uint32_t i = 0; i < count; i++) {
        const int family = find_family(all[i], device->surface);
        vkGetPhysicalDeviceProperties(all[i], &device->properties);
        if (family >= 0 && device->properties.apiVersion >= VK_API_VERSION_1_3) {
            device->physical = all[i];
            create_device(device, family);
            return true;
        }
    }
    fputs("quince-demo: there is no Vulkan 1.3 device that can draw here\n", stderr);
    device_close(device);
    return false;
}

void device_close(struct device *device)
{
    if (device->handle)
        vkDestroyCommandPool(device->handle, device->pool, NULL);
    vkDestroyDevice(device->handle, NULL);
    if (device->surface)
        vkDestroySurfaceKHR(device->instance, device->surface, NULL);
    vkDestroyInstance(device->instance, NULL);
}

void device_begin(const struct device *device)
{
    const VkCommandBufferBeginInfo once = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    CHECK(vkResetCommandPool(device->handle, device->pool, 0));
    CHECK(vkBeginCommandBuffer(device->commands, &once));
}

void device_run(const struct device *device)
{
    const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &device->commands};
    CHECK(vkEndCommandBuffer(device->commands));
    CHECK(vkQueueSubmit(device->queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(device->queue));
}

void device_barrier(const struct device *device, VkImage image, VkImageAspectFlags aspect,
                    VkImageLayout from, VkImageLayout to)
{
    const VkMemoryBarrier2 all = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
        .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT,
        .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT,
    };
    const VkImageMemoryBarrier2 layout = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
        .srcStageMask = all.srcStageMask,
        .srcAccessMask = all.srcAccessMask,
        .dstStageMask = all.dstStageMask,
        .dstAccessMask = all.dstAccessMask,
        .oldLayout = from,
        .newLayout = to,
        .image = image,
        .subresourceRange = {aspect, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS},
    };
    const VkDependencyInfo both = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                   .memoryBarrierCount = 1,
                                   .pMemoryBarriers = &all,
                                   .imageMemoryBarrierCount = image ? 1 : 0,
                                   .pImageMemoryBarriers = &layout};
    vkCmdPipelineBarrier2(device->commands, &both);
}

/* The specification promises a type for both of the demo's wishes. */
static VkDeviceMemory allocate(const struct device *device, const VkMemoryRequirements *needs,
                               VkMemoryPropertyFlags flags)
{
    VkPhysicalDeviceMemoryProperties types;
    const VkMemoryAllocateFlagsInfo addressed = {.sType =
                                                     VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                 .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = &addressed,
                                 .allocationSize = needs->size};
    VkDeviceMemory memory;
    vkGetPhysicalDeviceMemoryProperties(device->physical, &types);
    while (!(needs->memoryTypeBits >> info.memoryTypeIndex & 1) ||
           flags & ~types.memoryTypes[info.memoryTypeIndex].propertyFlags)
        info.memoryTypeIndex++;
    CHECK(vkAllocateMemory(device->handle, &info, NULL, &memory));
    return memory;
}

struct buffer buffer_create(const struct device *device, VkBufferUsageFlags usage, const void *data,
                            size_t size_B)
{
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_B, .usage = usage};
    VkMemoryRequirements needs;
    struct buffer buffer = {0};
    CHECK(vkCreateBuffer(device->handle, &info, NULL, &buffer.handle));
    vkGetBufferMemoryRequirements(device->handle, buffer.handle, &needs);
    buffer.memory = allocate(
        device, &needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(device->handle, buffer.handle, buffer.memory, 0));
    CHECK(vkMapMemory(device->handle, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.map));
    if (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) {
        const VkBufferDeviceAddressInfo which = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
                                                 buffer.handle};
        buffer.address = vkGetBufferDeviceAddress(device->handle, &which);
    }
    if (data)
        memcpy(buffer.map, data, size_B);
    return buffer;
}

void buffer_destroy(const struct device *device, const struct buffer *buffer)
{
    vkDestroyBuffer(device->handle, buffer->handle, NULL);
    vkFreeMemory(device->handle, buffer->memory, NULL);
}

VkPipelineShaderStageCreateInfo shader_stage(const struct device *device,
                                             VkShaderStageFlagBits stage, const uint32_t *code,
                                             size_t size_B)
{
    const VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size_B, .pCode = code};
    VkPipelineShaderStageCreateInfo info = {.sType =
                                                VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                            .stage = stage,
                                            .pName = "main"};
    CHECK(vkCreateShaderModule(device->handle, &module, NULL, &info.module));
    return info;
}

VkImageAspectFlags aspects_of_format(VkFormat format)
{
    if (format == VK_FORMAT_D32_SFLOAT_S8_UINT)
        return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
    return format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

struct image image_wrap(const struct device *device, VkImage handle, VkFormat format,
                        VkImageViewType type)
{
    const VkImageViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = handle,
        .viewType = type,
        .format = format,
        .subresourceRange = {aspects_of_format(format), 0, VK_REMAINING_MIP_LEVELS, 0,
                             VK_REMAINING_ARRAY_LAYERS},
    };
    struct image image = {.handle = handle};
    CHECK(vkCreateImageView(device->handle, &info, NULL, &image.view));
    return image;
}

struct image image_create_as(const struct device *device, const VkImageCreateInfo *info,
                             VkImageViewType type)
{
    VkMemoryRequirements needs;
    VkImage handle;
    CHECK(vkCreateImage(device->handle, info, NULL, &handle));
    vkGetImageMemoryRequirements(device->handle, handle, &needs);
    VkDeviceMemory memory = allocate(device, &needs, 0);
    CHECK(vkBindImageMemory(device->handle, handle, memory, 0));

    struct image image = image_wrap(device, handle, info->format, type);
    image.memory = memory;
    return image;
}

struct image image_create(const struct device *device, VkFormat format, VkImageUsageFlags usage,
                          VkExtent2D size, uint32_t levels, uint32_t layers)
{
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {size.width, size.height, 1},
        .mipLevels = levels,
        .arrayLayers = layers,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = usage,
    };
    return image_create_as(device, &info,
                           layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D);
}

void image_destroy(const struct device *device, const struct image *image)
{
    vkDestroyImageView(device->handle, image->view, NULL);
    if (image->memory)
        vkDestroyImage(device->handle, image->handle, NULL);
    vkFreeMemory(device->handle, image->memory, NULL);
}
