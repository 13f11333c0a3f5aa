/* Dma-bufs and sync files, which only a render node has. */
#include <poll.h>
#include <unistd.h>

#include "harness.h"

#define DMA_BUF VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT
#define SYNC_FILE VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT
#define MAX_MODIFIERS 8

struct shared {
    struct image image;
    VkDeviceMemory memory;
};

/* `tiling` names the modifier, and `origin` says whether the memory is exported or imported. */
static struct shared make_shared(const void *tiling, const void *origin)
{
    VkMemoryRequirements needs;
    struct shared shared = {
        .image.handle = CREATE(
            Image,
            VK(IMAGE_CREATE_INFO,
               .pNext =
                   VK(EXTERNAL_MEMORY_IMAGE_CREATE_INFO, .pNext = tiling, .handleTypes = DMA_BUF),
               .imageType = VK_IMAGE_TYPE_2D, .format = RGBA8, .extent = {SIZE, SIZE, 1},
               .mipLevels = 1, .arrayLayers = 1, .samples = 1,
               .tiling = VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
               .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT))};
    VkImage image = shared.image.handle;
    vkGetImageMemoryRequirements(device, image, &needs);
    OK(vkAllocateMemory(
        device,
        VK(MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
           .pNext = VK(MEMORY_DEDICATED_ALLOCATE_INFO, .pNext = origin, .image = image)),
        NULL, &shared.memory));
    destroy_later("vkFreeMemory", shared.memory);
    OK(vkBindImageMemory(device, image, shared.memory, 0));
    shared.image.view = CREATE(ImageView, VK(IMAGE_VIEW_CREATE_INFO, .image = image,
                                             .format = RGBA8, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                             .subresourceRange = {COLOUR_ASPECT, 0, 1, 0, 1}));
    change_layout(image, COLOUR_ASPECT, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
    return shared;
}

static void submit_and_poll_a_sync_file(void)
{
    VkFence fence = CREATE(Fence, VK(FENCE_CREATE_INFO, .pNext = VK(EXPORT_FENCE_CREATE_INFO,
                                                                    .handleTypes = SYNC_FILE)));
    struct pollfd file = {.events = POLLIN};
    OK(start_commands(NULL));
    OK(vkQueueSubmit(queue, 0, NULL, fence));
    OK(FN(vkGetFenceFdKHR)(
        device, VK(FENCE_GET_FD_INFO_KHR, .fence = fence, .handleType = SYNC_FILE), &file.fd));
    assert_true(file.fd >= 0 && poll(&file, 1, -1) == 1 && file.revents == POLLIN);
    close(file.fd);
    await_commands();
}

/* Gives a dma-buf with a green rectangle on blue. */
static int draw_and_export(uint64_t modifier, VkSubresourceLayout *layout)
{
    const struct shared shared =
        make_shared(VK(IMAGE_DRM_FORMAT_MODIFIER_LIST_CREATE_INFO_EXT, .drmFormatModifierCount = 1,
                       .pDrmFormatModifiers = &modifier),
                    VK(EXPORT_MEMORY_ALLOCATE_INFO, .handleTypes = DMA_BUF));
    VkRenderingAttachmentInfo colour = attach(&shared.image, CLEAR, STORE);
    int fd;
    colour.clearValue = clear_colour(BLUE);
    begin_rendering(1, &colour, NULL);
    use_shaders(NULL, NULL);
    draw_rectangle(0, 0, 24, SIZE, GREEN);
    vkCmdEndRendering(commands);
    submit_and_poll_a_sync_file();

    vkGetImageSubresourceLayout(
        device, shared.image.handle,
        &(VkImageSubresource){.aspectMask = VK_IMAGE_ASPECT_MEMORY_PLANE_0_BIT_EXT}, layout);
    OK(FN(vkGetMemoryFdKHR)(
        device, VK(MEMORY_GET_FD_INFO_KHR, .memory = shared.memory, .handleType = DMA_BUF), &fd));
    return fd;
}

NAMED_TEST(a_picture_passes_to_another_device_with_each_modifier)
{
    VkDrmFormatModifierPropertiesEXT offered[MAX_MODIFIERS];
    VkDrmFormatModifierPropertiesListEXT *list =
        VK(DRM_FORMAT_MODIFIER_PROPERTIES_LIST_EXT, .drmFormatModifierCount = MAX_MODIFIERS,
           .pDrmFormatModifierProperties = offered);
    vkGetPhysicalDeviceFormatProperties2(physical, RGBA8, VK(FORMAT_PROPERTIES_2, .pNext = list));
    assert_true(list->drmFormatModifierCount > 0);

    for (uint32_t i = 0; i < list->drmFormatModifierCount; i++) {
        const VkImageSubresourceLayers level = {COLOUR_ASPECT, 0, 0, 1};
        VkSubresourceLayout layout;
        const int fd = draw_and_export(offered[i].drmFormatModifier, &layout);
        replace_device();

        const struct shared shared = make_shared(
            VK(IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT,
               .drmFormatModifier = offered[i].drmFormatModifier, .drmFormatModifierPlaneCount = 1,
               .pPlaneLayouts =
                   &(VkSubresourceLayout){.offset = layout.offset, .rowPitch = layout.rowPitch}),
            VK(IMPORT_MEMORY_FD_INFO_KHR, .handleType = DMA_BUF, .fd = fd));
        vkCmdCopyImage(commands, shared.image.handle, GENERAL, target.handle, GENERAL, 1,
                       &(VkImageCopy){level, {0}, level, {0}, {SIZE, SIZE, 1}});
        expect_rectangle(0, 0, 24, SIZE, GREEN);
        expect_rectangle(24, 0, SIZE - 24, SIZE, BLUE);
    }
}
