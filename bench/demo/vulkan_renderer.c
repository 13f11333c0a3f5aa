/* Draws the scene with Vulkan 1.3, and with rays for shadows and reflections if it asks for them.
 */
#include <math.h>
#include <png.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blocks.frag.h"
#include "blocks.vert.h"
#include "renderer.h"
#include "traced.frag.h"
#include "traced.vert.h"
#include "vulkan_rays.h"
#include "vulkan_target.h"

#define COLOUR VK_IMAGE_ASPECT_COLOR_BIT
#define BOTH_STAGES (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT)

/* As the shaders declare them. */
struct push_constants {
    float heading[3][4], eye[3], aspect, sky[3];
    VkDeviceAddress world, vertices, indices; /* for rays */
};

static const struct scene *scene;
static struct window window;
static struct device device;
static struct target target;
static VkImageLayout drawn_layout; /* in which a frame is left */
static struct buffer vertices, indices;
static struct image texture;
static VkSampler sampler;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool pool;
static VkDescriptorSet set;
static VkPipelineLayout layout;
static VkPipeline solid, water;
static struct traced_mesh traced;

static void upload_materials(void)
{
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    const struct buffer texels = buffer_create(&device, VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
                                               &scene->materials, sizeof(scene->materials));
    const VkBufferImageCopy copy = {.imageSubresource = {COLOUR, 0, 0, MATERIAL_COUNT},
                                    .imageExtent = {MATERIAL_SIDE_PX, MATERIAL_SIDE_PX, 1}};
    texture = image_create(&device, VK_FORMAT_R8G8B8A8_UNORM,
                           VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                               VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                           (VkExtent2D){MATERIAL_SIDE_PX, MATERIAL_SIDE_PX}, MATERIAL_LEVELS,
                           MATERIAL_COUNT);

    device_begin(&device);
    device_barrier(&device, texture.handle, COLOUR, VK_IMAGE_LAYOUT_UNDEFINED, general);
    vkCmdCopyBufferToImage(device.commands, texels.handle, texture.handle, general, 1, &copy);
    for (uint32_t level = 1; level < MATERIAL_LEVELS; level++) {
        const int side_px = MATERIAL_SIDE_PX >> level;
        const VkImageBlit halving = {.srcSubresource = {COLOUR, level - 1, 0, MATERIAL_COUNT},
                                     .srcOffsets[1] = {2 * side_px, 2 * side_px, 1},
                                     .dstSubresource = {COLOUR, level, 0, MATERIAL_COUNT},
                                     .dstOffsets[1] = {side_px, side_px, 1}};
        device_barrier(&device, texture.handle, COLOUR, general, general);
        vkCmdBlitImage(device.commands, texture.handle, general, texture.handle, general, 1,
                       &halving, VK_FILTER_LINEAR);
    }
    device_barrier(&device, texture.handle, COLOUR, general, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL);
    device_run(&device);
    buffer_destroy(&device, &texels);
}

static void create_set(void)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    const VkSamplerCreateInfo filter = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                        .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                                        .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                        .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                        .maxLod = VK_LOD_CLAMP_NONE};
    CHECK(vkCreateSampler(device.handle, &filter, NULL, &sampler));

    const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_FRAGMENT_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo bindings = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &binding};
    const VkDescriptorPoolCreateInfo room = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = 1,
                                             .poolSizeCount = 1,
                                             .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    CHECK(vkCreateDescriptorSetLayout(device.handle, &bindings, NULL, &set_layout));
    CHECK(vkCreateDescriptorPool(device.handle, &room, NULL, &pool));

    const VkDescriptorSetAllocateInfo one = {.sType =
                                                 VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                             .descriptorPool = pool,
                                             .descriptorSetCount = 1,
                                             .pSetLayouts = &set_layout};
    CHECK(vkAllocateDescriptorSets(device.handle, &one, &set));
    const VkDescriptorImageInfo image = {sampler, texture.view, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL};
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = set,
                                        .descriptorCount = 1,
                                        .descriptorType = type,
                                        .pImageInfo = &image};
    vkUpdateDescriptorSets(device.handle, 1, &write, 0, NULL);

    const VkPushConstantRange constants = {BOTH_STAGES, 0, sizeof(struct push_constants)};
    const VkPipelineLayoutCreateInfo both = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = 1,
                                             .pSetLayouts = &set_layout,
                                             .pushConstantRangeCount = 1,
                                             .pPushConstantRanges = &constants};
    CHECK(vkCreatePipelineLayout(device.handle, &both, NULL, &layout));
}

static VkPipeline create_pipeline(const VkPipelineShaderStageCreateInfo stages[2], bool blends)
{
    static const VkVertexInputBindingDescription binding = {.stride = sizeof(struct vertex)};
    static const VkVertexInputAttributeDescription attributes[] = {
        {0, 0, VK_FORMAT_R8G8B8A8_USCALED, offsetof(struct vertex, position)},
        {1, 0, VK_FORMAT_R8G8B8A8_USCALED, offsetof(struct vertex, u)}};
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineColorBlendAttachmentState blend = {
        .blendEnable = blends,
        .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
        .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
        .colorWriteMask = 0xf,
    };
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext =
            &(VkPipelineRenderingCreateInfo){.sType =
                                                 VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                             .colorAttachmentCount = 1,
                                             .pColorAttachmentFormats = &(VkFormat){COLOUR_FORMAT},
                                             .depthAttachmentFormat = DEPTH_FORMAT},
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                .vertexBindingDescriptionCount = 1,
                .pVertexBindingDescriptions = &binding,
                .vertexAttributeDescriptionCount = 2,
                .pVertexAttributeDescriptions = attributes},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                .viewportCount = 1,
                .scissorCount = 1},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                .cullMode = VK_CULL_MODE_BACK_BIT,
                .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pDepthStencilState =
            &(VkPipelineDepthStencilStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                .depthTestEnable = true,
                .depthWriteEnable = true,
                .depthCompareOp = VK_COMPARE_OP_LESS},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                .attachmentCount = 1,
                .pAttachments = &blend},
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                .dynamicStateCount = 2,
                .pDynamicStates = dynamic},
        .layout = layout,
    };
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(device.handle, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

/* Water neither casts a shadow nor shows in a reflection. */
static bool prepare_rays(void)
{
    const size_t count = scene->vertices_B / sizeof(struct vertex);
    float *positions = device.traces_rays ? calloc(count, sizeof(float[3])) : NULL;
    if (!positions) {
        fprintf(stderr, "quince-demo: %s\n",
                device.traces_rays ? "out of memory" : "this Vulkan device traces no rays");
        return false;
    }
    for (size_t i = 0; i < 3 * count; i++) {
        const struct vertex *vertex = &scene->mesh.vertices[i / 3];
        positions[i] = vertex->material == MATERIAL_WATER ? NAN : (float)vertex->position[i % 3];
    }
    traced =
        traced_mesh_create(&device, positions, count, scene->indices, 2 * scene->mesh.quad_count);
    free(positions);
    return true;
}

#define STAGE(bit, suffix)                                                                         \
    (scene->is_traced ? shader_stage(&device, bit, traced_##suffix, sizeof(traced_##suffix))       \
                      : shader_stage(&device, bit, blocks_##suffix, sizeof(blocks_##suffix)))

static const char *open_vulkan(const struct scene *shown, bool in_window, int width_px,
                               int height_px)
{
    if (!window_open(&window, in_window, width_px, height_px) || !device_open(&device, &window)) {
        window_close(&window);
        return NULL;
    }
    scene = shown;
    if (scene->is_traced && !prepare_rays()) {
        device_close(&device);
        window_close(&window);
        return NULL;
    }
    drawn_layout = in_window ? VK_IMAGE_LAYOUT_PRESENT_SRC_KHR : VK_IMAGE_LAYOUT_GENERAL;
    vertices = buffer_create(
        &device, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
        scene->mesh.vertices, scene->vertices_B);
    indices =
        buffer_create(&device, VK_BUFFER_USAGE_INDEX_BUFFER_BIT, scene->indices, scene->indices_B);
    upload_materials();
    create_set();

    const VkPipelineShaderStageCreateInfo stages[] = {STAGE(VK_SHADER_STAGE_VERTEX_BIT, vert),
                                                      STAGE(VK_SHADER_STAGE_FRAGMENT_BIT, frag)};
    solid = create_pipeline(stages, false);
    water = create_pipeline(stages, true);
    vkDestroyShaderModule(device.handle, stages[0].module, NULL);
    vkDestroyShaderModule(device.handle, stages[1].module, NULL);
    return device.properties.deviceName;
}

/* Depth is neither loaded nor stored, so on a tiler it never leaves the chip. */
static void begin_rendering(const struct image *image)
{
    const VkImageLayout attached = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL;
    const VkRenderingAttachmentInfo colour = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = image->view,
        .imageLayout = attached,
        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
        .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
        .clearValue.color.float32 = {scene->sky[0], scene->sky[1], scene->sky[2], 1}};
    const VkRenderingAttachmentInfo depth = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             .imageView = target.depth.view,
                                             .imageLayout = attached,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                             .storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                             .clearValue.depthStencil.depth = 1};
    const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .renderArea.extent = target.size,
                                  .layerCount = 1,
                                  .colorAttachmentCount = 1,
                                  .pColorAttachments = &colour,
                                  .pDepthAttachment = &depth};
    /* Upside down, since the shaders' y points up. */
    const float width = (float)target.size.width, height = (float)target.size.height;
    const VkViewport viewport = {0, height, width, -height, 0, 1};

    device_barrier(&device, image->handle, COLOUR, VK_IMAGE_LAYOUT_UNDEFINED, attached);
    device_barrier(&device, target.depth.handle, VK_IMAGE_ASPECT_DEPTH_BIT,
                   VK_IMAGE_LAYOUT_UNDEFINED, attached);
    vkCmdBeginRendering(device.commands, &info);
    vkCmdSetViewport(device.commands, 0, 1, &viewport);
    vkCmdSetScissor(device.commands, 0, 1, &info.renderArea);
}

static void place_camera(const struct camera *camera)
{
    struct push_constants constants = {
        .aspect = (float)target.size.width / (float)target.size.height,
        .world = traced.top.address,
        .vertices = vertices.address,
        .indices = traced.indices.address,
    };
    for (int row = 0; row < 3; row++)
        memcpy(constants.heading[row], camera->heading[row], sizeof(camera->heading[row]));
    memcpy(constants.eye, camera->eye, sizeof(constants.eye));
    memcpy(constants.sky, scene->sky, sizeof(constants.sky));
    vkCmdPushConstants(device.commands, layout, BOTH_STAGES, 0, sizeof(constants), &constants);
}

static void draw_chunks(VkPipeline pipeline, const struct quad_range *ranges)
{
    vkCmdBindPipeline(device.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    for (const struct quad_range *range = ranges; range < ranges + CHUNK_COUNT; range++) {
        if (range->count) {
            vkCmdDrawIndexed(device.commands, range->count * QUAD_INDICES, 1,
                             range->first * QUAD_INDICES, 0, 0);
        }
    }
}

static void draw(const struct camera *camera)
{
    const struct image *image = target_acquire(&target, &device, &window);
    device_begin(&device);
    begin_rendering(image);
    place_camera(camera);
    vkCmdBindDescriptorSets(device.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0,
                            NULL);
    vkCmdBindVertexBuffers(device.commands, 0, 1, &vertices.handle, &(VkDeviceSize){0});
    vkCmdBindIndexBuffer(device.commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
    draw_chunks(solid, scene->mesh.solid);
    draw_chunks(water, scene->mesh.water);
    vkCmdEndRendering(device.commands);
    device_barrier(&device, image->handle, COLOUR, VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
                   drawn_layout);
    device_run(&device);
}

static bool save(const char *path)
{
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    const VkExtent2D size = target.size;
    const VkBufferImageCopy all = {.imageSubresource = {COLOUR, 0, 0, 1},
                                   .imageExtent = {size.width, size.height, 1}};
    const struct buffer pixels = buffer_create(&device, VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL,
                                               sizeof(uint32_t) * size.width * size.height);
    VkImage image = target.colours[target.current].handle;

    device_begin(&device);
    device_barrier(&device, image, COLOUR, drawn_layout, general);
    vkCmdCopyImageToBuffer(device.commands, image, general, pixels.handle, 1, &all);
    device_barrier(&device, image, COLOUR, general, drawn_layout);
    device_run(&device);

    const bool saved =
        save_picture(path, pixels.map, PNG_FORMAT_BGRA, (int)size.width, (int)size.height);
    buffer_destroy(&device, &pixels);
    return saved;
}

static bool present(void)
{
    target_present(&target, &device);
    return window_poll(&window);
}

static void finish(void)
{
    CHECK(vkQueueWaitIdle(device.queue));
}

static bool close_vulkan(void)
{
    if (scene->is_traced)
        traced_mesh_destroy(&device, &traced);
    target_destroy(&target, &device);
    vkDestroyPipeline(device.handle, solid, NULL);
    vkDestroyPipeline(device.handle, water, NULL);
    vkDestroyPipelineLayout(device.handle, layout, NULL);
    vkDestroyDescriptorPool(device.handle, pool, NULL);
    vkDestroyDescriptorSetLayout(device.handle, set_layout, NULL);
    vkDestroySampler(device.handle, sampler, NULL);
    image_destroy(&device, &texture);
    buffer_destroy(&device, &vertices);
    buffer_destroy(&device, &indices);
    device_close(&device);
    window_close(&window);
    return true;
}

const struct renderer vulkan_renderer = {open_vulkan, draw, save, present, finish, close_vulkan};
