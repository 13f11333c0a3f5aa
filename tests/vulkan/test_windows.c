/* Presenting on X11, on Wayland, and on no window system. */
#include <X11/Xutil.h>
#include <stdlib.h>
#include <wayland-client.h>

#include "harness.h"
#include "xdg-shell.h"

#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xlib.h>

#define MAX_IMAGES 8
#define FRAMES 10 /* more than there are images, so that each must come back */

static VkSwapchainKHR make_swapchain(VkSurfaceKHR surface, uint32_t side_px, VkSwapchainKHR old)
{
    VkSurfaceCapabilitiesKHR offered;
    VkSwapchainKHR swapchain;
    VkBool32 is_supported;
    OK(vkGetPhysicalDeviceSurfaceSupportKHR(physical, 0, surface, &is_supported));
    OK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface, &offered));
    assert_true(is_supported);
    OK(vkCreateSwapchainKHR(
        device,
        VK(SWAPCHAIN_CREATE_INFO_KHR, .surface = surface, .minImageCount = offered.minImageCount,
           .imageFormat = VK_FORMAT_B8G8R8A8_UNORM, .imageExtent = {side_px, side_px},
           .imageArrayLayers = 1, .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
           .preTransform = offered.currentTransform,
           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
           .presentMode = VK_PRESENT_MODE_FIFO_KHR, .oldSwapchain = old),
        NULL, &swapchain));
    return swapchain;
}

/* The top left SIZE x SIZE pixels are blue, with the upper half in the colour. */
static void present(VkSwapchainKHR swapchain, uint32_t colour)
{
    const VkPipelineStageFlags2 all = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    VkSemaphore acquired = CREATE(Semaphore, VK(SEMAPHORE_CREATE_INFO));
    VkSemaphore drawn = CREATE(Semaphore, VK(SEMAPHORE_CREATE_INFO));
    VkImage images[MAX_IMAGES];
    uint32_t index, count;
    OK(vkGetSwapchainImagesKHR(device, swapchain, &count, NULL));
    assert_true(count <= MAX_IMAGES);
    OK(vkGetSwapchainImagesKHR(device, swapchain, &count, images));
    OK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, acquired, VK_NULL_HANDLE, &index));

    const struct image image = {
        .view = CREATE(ImageView,
                       VK(IMAGE_VIEW_CREATE_INFO, .image = images[index],
                          .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = VK_FORMAT_B8G8R8A8_UNORM,
                          .subresourceRange = {COLOUR_ASPECT, 0, 1, 0, 1}))};
    VkRenderingAttachmentInfo attachment = attach(&image, CLEAR, STORE);
    attachment.clearValue = clear_colour(BLUE);
    change_layout(images[index], COLOUR_ASPECT, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
    begin_rendering(1, &attachment, NULL);
    use_shaders(NULL, NULL);
    draw_rectangle(0, 0, SIZE, SIZE / 2, colour);
    vkCmdEndRendering(commands);
    change_layout(images[index], COLOUR_ASPECT, GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);

    OK(start_commands(VK(
        SUBMIT_INFO_2, .waitSemaphoreInfoCount = 1,
        .pWaitSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = acquired, .stageMask = all),
        .signalSemaphoreInfoCount = 1,
        .pSignalSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = drawn, .stageMask = all))));
    OK(vkQueuePresentKHR(queue, VK(PRESENT_INFO_KHR, .waitSemaphoreCount = 1,
                                   .pWaitSemaphores = &drawn, .swapchainCount = 1,
                                   .pSwapchains = &swapchain, .pImageIndices = &index)));
    await_commands();
}

/* Only the last frame is green. */
static VkSwapchainKHR present_frames(VkSurfaceKHR surface, uint32_t side_px, VkSwapchainKHR old)
{
    VkSwapchainKHR swapchain = make_swapchain(surface, side_px, old);
    destroy_later("vkDestroySwapchainKHR", swapchain);
    for (int frame = 1; frame <= FRAMES; frame++)
        present(swapchain, frame == FRAMES ? GREEN : RED);
    return swapchain;
}

static void destroy_surface(VkSurfaceKHR surface)
{
    replace_device();
    vkDestroySurfaceKHR(instance, surface, NULL);
}

VULKAN_TEST(a_headless_swapchain_gives_its_images_back)
{
    VkSurfaceKHR surface;
    const PFN_vkVoidFunction create = vkGetInstanceProcAddr(instance, "vkCreateHeadlessSurfaceEXT");
    OK(((PFN_vkCreateHeadlessSurfaceEXT)create)(instance, VK(HEADLESS_SURFACE_CREATE_INFO_EXT),
                                                NULL, &surface));
    present_frames(surface, SIZE + 9, present_frames(surface, SIZE, VK_NULL_HANDLE));
    destroy_surface(surface);
}

/* Frames may reach the server from another thread, so this waits for the last. */
static void await_green_over_blue(Display *x11, Window window)
{
    for (unsigned long upper = 0; upper != 0x00ff00;) {
        XImage *shown = XGetImage(x11, window, 0, 0, SIZE, SIZE, AllPlanes, ZPixmap);
        upper = XGetPixel(shown, SIZE - 1, 0) & 0xffffff;
        if (upper == 0x00ff00)
            assert_int_equal(XGetPixel(shown, 0, SIZE - 1) & 0xffffff, 0x0000ff);
        XDestroyImage(shown);
    }
}

NAMED_TEST(the_x_server_receives_the_picture_at_each_size)
{
    Display *x11 = XOpenDisplay(NULL);
    assert_non_null(x11);
    const Window window =
        XCreateSimpleWindow(x11, DefaultRootWindow(x11), 0, 0, SIZE, SIZE, 0, 0, 0);
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain = VK_NULL_HANDLE;
    XMapWindow(x11, window);
    OK(vkCreateXlibSurfaceKHR(
        instance,
        &(VkXlibSurfaceCreateInfoKHR){VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, .dpy = x11,
                                      .window = window},
        NULL, &surface));
    for (uint32_t side_px = SIZE; side_px <= SIZE + 9; side_px += 9) {
        XResizeWindow(x11, window, side_px, side_px);
        XClearWindow(x11, window);
        XSync(x11, False);
        swapchain = present_frames(surface, side_px, swapchain);
        await_green_over_blue(x11, window);
    }
    destroy_surface(surface);
    XCloseDisplay(x11);
}

struct globals {
    struct wl_compositor *compositor;
    struct xdg_wm_base *shell;
};

static void note_global(void *data, struct wl_registry *registry, uint32_t name,
                        const char *interface, uint32_t version)
{
    struct globals *globals = data;
    (void)version;
    if (strcmp(interface, wl_compositor_interface.name) == 0)
        globals->compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 4);
    else if (strcmp(interface, xdg_wm_base_interface.name) == 0)
        globals->shell = wl_registry_bind(registry, name, &xdg_wm_base_interface, 1);
}

static void acknowledge(void *data, struct xdg_surface *window, uint32_t serial)
{
    (void)data;
    xdg_surface_ack_configure(window, serial);
}

/* Under Weston, whose screenshot it leaves in the current folder. */
NAMED_TEST(a_wayland_compositor_receives_the_picture)
{
    struct wl_display *display = wl_display_connect(NULL);
    struct globals globals = {0};
    assert_non_null(display);
    struct wl_registry *registry = wl_display_get_registry(display);
    wl_registry_add_listener(registry, &(struct wl_registry_listener){.global = note_global},
                             &globals);
    assert_true(wl_display_roundtrip(display) >= 0 && globals.compositor && globals.shell);

    struct wl_surface *contents = wl_compositor_create_surface(globals.compositor);
    struct xdg_surface *window = xdg_wm_base_get_xdg_surface(globals.shell, contents);
    struct xdg_toplevel *role = xdg_surface_get_toplevel(window);
    xdg_surface_add_listener(window, &(struct xdg_surface_listener){acknowledge}, NULL);
    wl_surface_commit(contents);
    assert_true(wl_display_roundtrip(display) >= 0);

    VkSurfaceKHR surface;
    OK(vkCreateWaylandSurfaceKHR(
        instance,
        &(VkWaylandSurfaceCreateInfoKHR){VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
                                         .display = display, .surface = contents},
        NULL, &surface));
    present_frames(surface, SIZE, VK_NULL_HANDLE);
    assert_true(wl_display_roundtrip(display) >= 0);
    assert_int_equal(system("weston-screenshooter"), 0);

    destroy_surface(surface);
    xdg_toplevel_destroy(role);
    xdg_surface_destroy(window);
    wl_surface_destroy(contents);
    xdg_wm_base_destroy(globals.shell);
    wl_compositor_destroy(globals.compositor);
    wl_registry_destroy(registry);
    wl_display_disconnect(display);
}
