/* Runs a workload through Vulkan 1.3. Each step records its commands afresh. */
#include <err.h>
#include <string.h>

#include "vulkan_objects.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL

static struct device device;
static struct vulkan_objects objects;

static void barrier(void)
{
    device_barrier(&device, VK_NULL_HANDLE, 0, GENERAL, GENERAL);
}

static void upload(const struct workload *work, unsigned number, unsigned level)
{
    const uint32_t size = level_size(work, level);
    const VkBufferImageCopy region = {
        .bufferOffset = (size_t)number * work->format->block_B,
        .imageSubresource = {texture_aspect(work), level, 0, work->layers},
        .imageExtent = {size, size, work->shape == VOLUME ? size : 1},
    };
    vkCmdCopyBufferToImage(device.commands, objects.texels.handle, objects.textures[number].handle,
                           GENERAL, 1, &region);
}

static const char *start(const struct workload *work)
{
    if (!device_open(&device, &(struct window){0}))
        errx(1, "there is no device");
    device_begin(&device);
    create_objects(&objects, &device, work);
    for (unsigned i = 0; i < work->textures; i++) {
        for (unsigned level = 0; level < work->levels; level++)
            upload(work, i, level);
    }
    barrier();
    device_run(&device);
    return device.properties.deviceName;
}

static void blit(VkImage from, uint32_t level, VkOffset3D from_end, VkImage to, VkOffset3D to_end)
{
    const VkImageBlit region = {{VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
                                {{0}, from_end},
                                {VK_IMAGE_ASPECT_COLOR_BIT, level + (from == to), 0, 1},
                                {{0}, to_end}};
    vkCmdBlitImage(device.commands, from, GENERAL, to, GENERAL, 1, &region,
                   from == to ? VK_FILTER_LINEAR : VK_FILTER_NEAREST);
    barrier();
}

static void make_mipmaps(const struct workload *work)
{
    for (uint32_t level = 0; level + 1 < work->levels; level++) {
        const int from = (int)level_size(work, level), to = (int)level_size(work, level + 1);
        blit(objects.textures[0].handle, level, (VkOffset3D){from, from, 1},
             objects.textures[0].handle, (VkOffset3D){to, to, 1});
    }
}

static void push_values(unsigned number, unsigned pass)
{
    const float values[4] = {(float)number, (float)pass, 1, 0};
    vkCmdPushConstants(device.commands, objects.layout, VK_SHADER_STAGE_ALL, 0, sizeof(values),
                       values);
}

static void bind(VkPipelineBindPoint point, VkPipeline pipeline)
{
    vkCmdBindPipeline(device.commands, point, pipeline);
    vkCmdBindDescriptorSets(device.commands, point, objects.layout, 0, 1, &objects.set, 0, NULL);
}

static void begin_pass(const struct workload *work, unsigned pass)
{
    VkRenderingAttachmentInfo colours[MAX_TARGETS];
    const VkRenderingAttachmentInfo depth = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = objects.depth.view,
        .imageLayout = GENERAL,
        .loadOp = pass ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
        .clearValue.depthStencil.depth = 1,
    };
    for (unsigned i = 0; i < work->targets; i++) {
        colours[i] = depth;
        colours[i].imageView = objects.targets[i].view;
        colours[i].clearValue = (VkClearValue){0};
    }
    if (work->samples > 1) {
        colours[0].resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        colours[0].resolveImageView = objects.resolved.view;
        colours[0].resolveImageLayout = GENERAL;
    }
    const VkRenderingInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea.extent = {work->width, work->height},
        .layerCount = 1,
        .colorAttachmentCount = work->targets,
        .pColorAttachments = colours,
        .pDepthAttachment = &depth,
        .pStencilAttachment = &depth,
    };
    vkCmdBeginRendering(device.commands, &rendering);
}

static void draw(const struct workload *work)
{
    bind(VK_PIPELINE_BIND_POINT_GRAPHICS, objects.drawing);
    vkCmdBindVertexBuffers(device.commands, 0, 1, &objects.places.handle, &(VkDeviceSize){0});
    vkCmdBindIndexBuffer(device.commands, objects.indices.handle, 0, VK_INDEX_TYPE_UINT32);
    for (unsigned pass = 0; pass < work->passes; pass++) {
        begin_pass(work, pass);
        for (unsigned i = 0; i < work->draws; i++) {
            push_values(i, pass);
            vkCmdDrawIndexed(device.commands, objects.index_count, work->instances, 0, 0, 0);
        }
        vkCmdEndRendering(device.commands);
        barrier();
    }
}

static void copy_to_host(const struct workload *work, VkImage image)
{
    const VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                      .imageExtent = {work->width, work->height, 1}};
    vkCmdCopyImageToBuffer(device.commands, image, GENERAL, objects.read_back.handle, 1, &region);
    barrier();
}

static void step(const struct workload *work)
{
    const VkImageSubresourceLayers first = {texture_aspect(work), 0, 0, 1};
    device_begin(&device);
    if (work->actions & UPLOAD)
        upload(work, 0, 0);
    if (work->actions & COPY)
        vkCmdCopyImage(device.commands, objects.textures[0].handle, GENERAL, objects.copy.handle,
                       GENERAL, 1,
                       &(VkImageCopy){first, {0}, first, {0}, {work->size, work->size, 1}});
    if (work->actions & (UPLOAD | COPY))
        barrier();
    if (work->actions & MIPMAPS)
        make_mipmaps(work);
    if (work->actions & DISPATCH)
        bind(VK_PIPELINE_BIND_POINT_COMPUTE, objects.computing);
    for (unsigned i = 0; work->actions & DISPATCH && i < work->dispatches; i++) {
        push_values(i, 0);
        vkCmdDispatch(device.commands, work->groups, 1, 1);
        barrier();
    }
    if (work->actions & DRAW)
        draw(work);
    if (work->actions & READ)
        copy_to_host(work, objects.resolved.handle);
    device_run(&device);
}

static void read_results(const struct workload *work, uint8_t *pixels, float *output)
{
    const VkOffset3D end = {(int)work->width, (int)work->height, 1};
    memcpy(output, objects.output.map, BUFFER_WORDS * sizeof(*output));
    if (!(work->actions & DRAW))
        return;
    device_begin(&device);
    blit(objects.resolved.handle, 0, end, objects.bytes.handle, end);
    copy_to_host(work, objects.bytes.handle);
    device_run(&device);
    memcpy(pixels, objects.read_back.map, (size_t)work->width * work->height * 4);
}

const struct api vulkan = {start, step, read_results};
