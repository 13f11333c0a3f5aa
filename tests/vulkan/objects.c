/* The buffers and images that the tests are written with, and reading them back. */
#include <stdlib.h>

#include "harness.h"

#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define TRANSFERS (VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)

struct image target;
static struct image watched;
static uint32_t watched_layer;

VkDeviceMemory make_memory(VkMemoryRequirements needs)
{
    VkPhysicalDeviceMemoryProperties types;
    VkDeviceMemory memory;
    uint32_t type = 0;
    vkGetPhysicalDeviceMemoryProperties(physical, &types);
    while (!(needs.memoryTypeBits >> type & 1) ||
           HOST_MEMORY & ~types.memoryTypes[type].propertyFlags)
        assert_true(++type < types.memoryTypeCount);
    OK(vkAllocateMemory(
        device,
        VK(MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type,
           .pNext = VK(MEMORY_ALLOCATE_FLAGS_INFO, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)),
        NULL, &memory));
    destroy_later("vkFreeMemory", memory);
    return memory;
}

struct buffer make_buffer_for(VkBufferUsageFlags usage, const void *data, size_t size_B)
{
    VkMemoryRequirements needs;
    struct buffer buffer = {
        .handle = CREATE(Buffer, VK(BUFFER_CREATE_INFO, .size = size_B,
                                    .usage = usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT))};
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    VkDeviceMemory memory = make_memory(needs);
    OK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer.words));
    buffer.address =
        vkGetBufferDeviceAddress(device, VK(BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer.handle));
    if (data)
        memcpy(buffer.words, data, size_B);
    else
        memset(buffer.words, 0, size_B);
    return buffer;
}

struct buffer make_buffer(const void *data, size_t size_B)
{
    const VkBufferUsageFlags of_vulkan_1_0 = 2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1;
    return make_buffer_for(of_vulkan_1_0 | VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT, data,
                           size_B);
}

VkImageAspectFlags aspects_of(VkFormat format)
{
    if (format == VK_FORMAT_D32_SFLOAT_S8_UINT)
        return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
    return format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : COLOUR_ASPECT;
}

static VkImageSubresourceRange whole(VkImageAspectFlags aspects)
{
    return (VkImageSubresourceRange){aspects, 0, VK_REMAINING_MIP_LEVELS, 0,
                                     VK_REMAINING_ARRAY_LAYERS};
}

void change_layout(VkImage image, VkImageAspectFlags aspects, VkImageLayout from, VkImageLayout to)
{
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
                         VK(IMAGE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                            .oldLayout = from, .newLayout = to, .image = image,
                            .subresourceRange = whole(aspects)));
}

static VkImageUsageFlags usual_usage(const struct image *image)
{
    const VkImageUsageFlags any = TRANSFERS | VK_IMAGE_USAGE_SAMPLED_BIT |
                                  VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
                                  (image->samples == 1 ? VK_IMAGE_USAGE_HOST_TRANSFER_BIT : 0);
    if (aspects_of(image->format) != COLOUR_ASPECT)
        return any | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    return any | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
           (image->samples == 1 ? VK_IMAGE_USAGE_STORAGE_BIT : 0);
}

struct image make_image(struct image wanted)
{
    struct image image = {wanted.format ?: RGBA8, wanted.width ?: SIZE,
                          wanted.height ?: SIZE,  wanted.levels ?: 1,
                          wanted.layers ?: 1,     .samples = wanted.samples ?: 1};
    const VkImageAspectFlags aspects = aspects_of(image.format);
    VkMemoryRequirements needs;

    image.usage = wanted.usage ?: usual_usage(&image);
    image.handle = CREATE(
        Image, VK(IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = image.format,
                  .extent = {image.width, image.height, 1}, .mipLevels = image.levels,
                  .arrayLayers = image.layers, .samples = image.samples, .usage = image.usage));
    vkGetImageMemoryRequirements(device, image.handle, &needs);
    OK(vkBindImageMemory(device, image.handle, make_memory(needs), 0));
    image.view = CREATE(ImageView, VK(IMAGE_VIEW_CREATE_INFO, .pNext = wanted.view_next,
                                      .image = image.handle, .format = image.format,
                                      .viewType = image.layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY
                                                                   : VK_IMAGE_VIEW_TYPE_2D,
                                      .subresourceRange = whole(aspects)));

    if (image.usage & VK_IMAGE_USAGE_HOST_TRANSFER_BIT) {
        OK(FN(vkTransitionImageLayout)(device, 1,
                                       VK(HOST_IMAGE_LAYOUT_TRANSITION_INFO, .image = image.handle,
                                          .newLayout = GENERAL,
                                          .subresourceRange = whole(aspects))));
    } else {
        change_layout(image.handle, aspects, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
    }
    return image;
}

static VkExtent3D level_size(const struct image *image, uint32_t level)
{
    return (VkExtent3D){image->width >> level ?: 1, image->height >> level ?: 1, 1};
}

void write_level(const struct image *image, uint32_t level, const void *texels)
{
    OK(FN(vkCopyMemoryToImage)(
        device,
        VK(COPY_MEMORY_TO_IMAGE_INFO, .dstImage = image->handle, .dstImageLayout = GENERAL,
           .regionCount = 1,
           .pRegions = VK(MEMORY_TO_IMAGE_COPY, .pHostPointer = texels,
                          .imageSubresource = {aspects_of(image->format), level, 0, image->layers},
                          .imageExtent = level_size(image, level)))));
}

void fill_level(const struct image *image, uint32_t level, uint32_t texel)
{
    const VkExtent3D size = level_size(image, level);
    const size_t count = (size_t)size.width * size.height * image->layers;
    uint32_t *texels = malloc(count * sizeof(*texels));
    assert_non_null(texels);
    for (size_t i = 0; i < count; i++)
        texels[i] = texel;
    write_level(image, level, texels);
    free(texels);
}

struct image make_texture(int width, int height, uint32_t colour)
{
    const struct image image = make_image((struct image){.width = width, .height = height});
    fill_level(&image, 0, colour);
    return image;
}

void look_at(const struct image *image, uint32_t layer)
{
    watched = *image;
    watched_layer = layer;
}

void read_pixels(int x, int y, int width, int height, uint32_t *pixels)
{
    submit();
    OK(FN(vkCopyImageToMemory)(
        device,
        VK(COPY_IMAGE_TO_MEMORY_INFO, .srcImage = watched.handle, .srcImageLayout = GENERAL,
           .regionCount = 1,
           .pRegions = VK(IMAGE_TO_MEMORY_COPY, .pHostPointer = pixels,
                          .imageSubresource = {aspects_of(watched.format), 0, watched_layer, 1},
                          .imageOffset = {x, y, 0}, .imageExtent = {width, height, 1}))));
    add_to_digest(pixels, sizeof(*pixels) * width * height);
}

void check_words(const struct buffer *buffer, const uint32_t *expected, size_t count,
                 const char *file, int line)
{
    submit();
    add_to_digest(buffer->words, count * sizeof(*expected));
    for (size_t i = 0; i < count; i++) {
        if (buffer->words[i] != expected[i]) {
            print_error("word %zu is %#x, not %#x\n", i, buffer->words[i], expected[i]);
            _fail(file, line);
        }
    }
}
