/* Keeps a swapchain and a depth buffer at the size of the window. */
#include "vulkan_target.h"

#define COLOUR_USAGE (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT)

/* The demo measures its speed, so it waits for the display only if it must. */
static VkPresentModeKHR fastest_mode(const struct device *device)
{
    VkPresentModeKHR modes[8];
    uint32_t count = sizeof(modes) / sizeof(*modes);
    CHECK(vkGetPhysicalDeviceSurfacePresentModesKHR(device->physical, device->surface, &count,
                                                    modes));
    for (uint32_t i = 0; i < count; i++) {
        if (modes[i] == VK_PRESENT_MODE_IMMEDIATE_KHR)
            return modes[i];
    }
    return VK_PRESENT_MODE_FIFO_KHR;
}

static void create_swapchain(struct target *target, const struct device *device)
{
    VkSurfaceCapabilitiesKHR offered;
    CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device->physical, device->surface, &offered));
    target->size = offered.currentExtent;

    const VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = device->surface,
        .minImageCount = offered.minImageCount,
        .imageFormat = COLOUR_FORMAT,
        .imageExtent = target->size,
        .imageArrayLayers = 1,
        .imageUsage = COLOUR_USAGE,
        .preTransform = offered.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = fastest_mode(device),
    };
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkImage images[MAX_TARGET_IMAGES];
    CHECK(vkCreateSwapchainKHR(device->handle, &info, NULL, &target->swapchain));
    CHECK(vkCreateFence(device->handle, &fence, NULL, &target->acquired));
    CHECK(vkGetSwapchainImagesKHR(device->handle, target->swapchain, &target->count, NULL));
    target->count = target->count < MAX_TARGET_IMAGES ? target->count : MAX_TARGET_IMAGES;
    CHECK(vkGetSwapchainImagesKHR(device->handle, target->swapchain, &target->count, images));
    for (uint32_t i = 0; i < target->count; i++)
        target->colours[i] = image_wrap(device, images[i], COLOUR_FORMAT, VK_IMAGE_VIEW_TYPE_2D);
}

static void create(struct target *target, const struct device *device, VkExtent2D size)
{
    target_destroy(target, device);
    target->size = size;
    if (device->surface)
        create_swapchain(target, device);
    else
        target->colours[target->count++] =
            image_create(device, COLOUR_FORMAT, COLOUR_USAGE, size, 1, 1);
    target->depth = image_create(device, DEPTH_FORMAT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
                                 target->size, 1, 1);
}

const struct image *target_acquire(struct target *target, const struct device *device,
                                   const struct window *window)
{
    const VkExtent2D size = {window->width_px, window->height_px};
    if (size.width != target->size.width || size.height != target->size.height)
        create(target, device, size);
    if (!target->swapchain)
        return target->colours;

    VkResult acquiring;
    while ((acquiring = vkAcquireNextImageKHR(device->handle, target->swapchain, UINT64_MAX,
                                              VK_NULL_HANDLE, target->acquired,
                                              &target->current)) == VK_ERROR_OUT_OF_DATE_KHR)
        create(target, device, size);
    CHECK(acquiring);
    CHECK(vkWaitForFences(device->handle, 1, &target->acquired, true, UINT64_MAX));
    CHECK(vkResetFences(device->handle, 1, &target->acquired));
    return &target->colours[target->current];
}

void target_present(struct target *target, const struct device *device)
{
    const VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                   .swapchainCount = 1,
                                   .pSwapchains = &target->swapchain,
                                   .pImageIndices = &target->current};
    const VkResult presenting =
        target->swapchain ? vkQueuePresentKHR(device->queue, &info) : VK_SUCCESS;
    if (presenting == VK_ERROR_OUT_OF_DATE_KHR)
        target_destroy(target, device);
    else
        CHECK(presenting);
}

void target_destroy(struct target *target, const struct device *device)
{
    CHECK(vkDeviceWaitIdle(device->handle));
    for (uint32_t i = 0; i < target->count; i++)
        image_destroy(device, &target->colours[i]);
    image_destroy(device, &target->depth);
    vkDestroyFence(device->handle, target->acquired, NULL);
    if (target->swapchain)
        vkDestroySwapchainKHR(device->handle, target->swapchain, NULL);
    *target = (struct target){0};
}
