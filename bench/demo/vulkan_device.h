/* The demo's Vulkan device, with one command buffer, and buffers and images on it. */
#pragma once

#include "window.h"

#define VK_USE_PLATFORM_XLIB_KHR
#include <vulkan/vulkan.h>

/* The demo has no way on after an error, so it prints the call and exits. */
#define CHECK(call) check_result(call, #call)
void check_result(VkResult result, const char *call);

struct device {
    VkInstance instance;
    VkSurfaceKHR surface; /* null when off screen */
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice handle;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    bool traces_rays; /* by queries and by pipelines */
};

struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *map;
    VkDeviceAddress address; /* if its usage asks for one */
};

struct image {
    VkImage handle;
    VkDeviceMemory memory; /* null for a swapchain's */
    VkImageView view;
};

/* Prints the error and returns false if there is no Vulkan 1.3 device that can draw there. It gets
 * all its core features but robustness. */
bool device_open(struct device *device, const struct window *window);
void device_close(struct device *device);

void device_begin(const struct device *device);
/* Runs the commands since device_begin, and waits for them. */
void device_run(const struct device *device);
/* Orders all earlier commands before later ones and the host, and changes the layout of an
 * image, unless that is null. */
void device_barrier(const struct device *device, VkImage image, VkImageAspectFlags aspect,
                    VkImageLayout from, VkImageLayout to);

/* `data` may be NULL. */
struct buffer buffer_create(const struct device *device, VkBufferUsageFlags usage, const void *data,
                            size_t size_B);
void buffer_destroy(const struct device *device, const struct buffer *buffer);

/* The caller may destroy its module. */
VkPipelineShaderStageCreateInfo shader_stage(const struct device *device,
                                             VkShaderStageFlagBits stage, const uint32_t *code,
                                             size_t size_B);

struct image image_create(const struct device *device, VkFormat format, VkImageUsageFlags usage,
                          VkExtent2D size, uint32_t levels, uint32_t layers);
struct image image_wrap(const struct device *device, VkImage handle, VkFormat format,
                        VkImageViewType type);
struct image image_create_as(const struct device *device, const VkImageCreateInfo *info,
                             VkImageViewType type);
VkImageAspectFlags aspects_of_format(VkFormat format);
void image_destroy(const struct device *device, const struct image *image);
