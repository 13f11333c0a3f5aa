/* The images that the demo's Vulkan path draws to: a swapchain's, or one of its own. */
#pragma once

#include "vulkan_device.h"

#define COLOUR_FORMAT VK_FORMAT_B8G8R8A8_UNORM
#define DEPTH_FORMAT VK_FORMAT_D32_SFLOAT
#define MAX_TARGET_IMAGES 16

/* Starts as zeros. */
struct target {
    VkExtent2D size;
    VkSwapchainKHR swapchain;
    VkFence acquired;
    struct image colours[MAX_TARGET_IMAGES], depth;
    uint32_t count, current;
};

/* Gives the next image to draw to, after making all anew if the window has changed. */
const struct image *target_acquire(struct target *target, const struct device *device,
                                   const struct window *window);
/* Shows that image, whose commands have finished. */
void target_present(struct target *target, const struct device *device);
void target_destroy(struct target *target, const struct device *device);
