/* Makes a workload's images, buffers, descriptors and pipelines. */
#include "vulkan_objects.h"

#include <err.h>
#include <string.h>

#define DEPTH_STENCIL VK_FORMAT_D32_SFLOAT_S8_UINT
#define TRANSFERS (VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)
#define VK(name, ...) {.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__}

static struct image ready(const struct device *device, VkImageCreateInfo info, VkImageViewType view)
{
    VkImageFormatProperties limits;
    if (vkGetPhysicalDeviceImageFormatProperties(device->physical, info.format, info.imageType,
                                                 info.tiling, info.usage, info.flags, &limits))
        errx(EXIT_UNSUPPORTED, "Vulkan refuses an image");
    const struct image image = image_create_as(device, &info, view);
    device_barrier(device, image.handle, aspects_of_format(info.format), VK_IMAGE_LAYOUT_UNDEFINED,
                   VK_IMAGE_LAYOUT_GENERAL);
    return image;
}

static struct image create_texture(const struct device *device, const struct workload *work)
{
    static const VkImageViewType views[] = {VK_IMAGE_VIEW_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                            VK_IMAGE_VIEW_TYPE_3D, VK_IMAGE_VIEW_TYPE_CUBE};
    const bool is_volume = work->shape == VOLUME;
    const VkImageCreateInfo info = VK(
        IMAGE_CREATE_INFO, .flags = work->shape == CUBE ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = is_volume ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .format = work->format->vulkan,
        .extent = {work->size, work->size, is_volume ? work->size : 1}, .mipLevels = work->levels,
        .arrayLayers = work->layers, .samples = 1, .usage = VK_IMAGE_USAGE_SAMPLED_BIT | TRANSFERS);
    return ready(device, info, views[work->shape]);
}

static struct image create_target(const struct device *device, const struct workload *work,
                                  VkFormat format, uint32_t samples, VkImageUsageFlags usage)
{
    const VkImageCreateInfo info =
        VK(IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format,
           .extent = {work->width, work->height, 1}, .mipLevels = 1, .arrayLayers = 1,
           .samples = samples, .usage = usage);
    return ready(device, info, VK_IMAGE_VIEW_TYPE_2D);
}

static void create_images(struct vulkan_objects *o, const struct device *device,
                          const struct workload *work)
{
    const VkFormat format = work->target_format->vulkan;
    const VkImageUsageFlags colour = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | TRANSFERS;
    for (unsigned i = 0; i < work->textures; i++)
        o->textures[i] = create_texture(device, work);
    if (work->actions & COPY)
        o->copy = create_texture(device, work);
    for (unsigned i = 0; i < work->targets; i++)
        o->targets[i] = create_target(device, work, format, work->samples, colour);
    if (work->tests_depth || work->tests_stencil)
        o->depth = create_target(device, work, DEPTH_STENCIL, work->samples,
                                 VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    o->resolved = work->samples > 1 ? create_target(device, work, format, 1, colour) : *o->targets;
    o->bytes = create_target(device, work, VK_FORMAT_R8G8B8A8_UNORM, 1, colour);
    o->storage =
        create_target(device, work, work->actions & DISPATCH ? format : VK_FORMAT_R8G8B8A8_UNORM, 1,
                      VK_IMAGE_USAGE_STORAGE_BIT);
}

static void create_buffers(struct vulkan_objects *o, const struct device *device,
                           const struct workload *work)
{
    const struct mesh mesh = make_mesh(work->cells);
    const size_t size_B = BUFFER_WORDS * sizeof(float), widest_pixel_B = 16;
    o->texels = buffer_create(device, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, make_texels(work),
                              level_B(work, 0) + (size_t)work->textures * work->format->block_B);
    o->input = buffer_create(device, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, make_input(), size_B);
    o->output = buffer_create(device, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL, size_B);
    memset(o->output.map, 0, size_B);
    o->places = buffer_create(device, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, mesh.places,
                              mesh.place_count * sizeof(*mesh.places));
    o->indices = buffer_create(device, VK_BUFFER_USAGE_INDEX_BUFFER_BIT, mesh.indices,
                               mesh.index_count * sizeof(*mesh.indices));
    o->index_count = mesh.index_count;
    o->read_back = buffer_create(device, VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL,
                                 widest_pixel_B * work->width * work->height);
}

static VkSampler create_sampler(const struct device *device, const struct workload *work)
{
    static const VkSamplerAddressMode wraps[] = {
        VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER};
    const VkFilter filter = work->filter ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    const VkSamplerCreateInfo info =
        VK(SAMPLER_CREATE_INFO, .magFilter = filter, .minFilter = filter,
           .mipmapMode = work->filter == TRILINEAR, .addressModeU = wraps[work->wrap],
           .addressModeV = wraps[work->wrap], .addressModeW = wraps[work->wrap],
           .anisotropyEnable = work->anisotropy > 1, .maxAnisotropy = (float)work->anisotropy,
           .compareEnable = work->compares, .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL,
           .maxLod = VK_LOD_CLAMP_NONE);
    VkSampler sampler;
    CHECK(vkCreateSampler(device->handle, &info, NULL, &sampler));
    return sampler;
}

static const VkDescriptorType descriptor_types[BINDINGS] = {
    VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};

static void create_set(struct vulkan_objects *o, VkDevice device, const struct workload *work)
{
    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    VkDescriptorPoolSize sizes[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++) {
        sizes[i] = (VkDescriptorPoolSize){descriptor_types[i], i == TEXTURES ? work->textures : 1};
        bindings[i] = (VkDescriptorSetLayoutBinding){i, sizes[i].type, sizes[i].descriptorCount,
                                                     VK_SHADER_STAGE_ALL, NULL};
    }
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    const VkDescriptorSetLayoutCreateInfo set_layout =
        VK(DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = BINDINGS, .pBindings = bindings);
    const VkDescriptorPoolCreateInfo room = VK(DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                               .poolSizeCount = BINDINGS, .pPoolSizes = sizes);
    CHECK(vkCreateDescriptorSetLayout(device, &set_layout, NULL, &layout));
    CHECK(vkCreateDescriptorPool(device, &room, NULL, &pool));

    const VkDescriptorSetAllocateInfo set = VK(DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                               .descriptorSetCount = 1, .pSetLayouts = &layout);
    const VkPipelineLayoutCreateInfo whole = VK(
        PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 4 * sizeof(float)});
    CHECK(vkAllocateDescriptorSets(device, &set, &o->set));
    CHECK(vkCreatePipelineLayout(device, &whole, NULL, &o->layout));
}

static void write_set(const struct vulkan_objects *o, const struct device *device,
                      const struct workload *work)
{
    VkSampler sampler = create_sampler(device, work);
    VkDescriptorImageInfo textures[MAX_TEXTURES];
    for (unsigned i = 0; i < work->textures; i++)
        textures[i] =
            (VkDescriptorImageInfo){sampler, o->textures[i].view, VK_IMAGE_LAYOUT_GENERAL};

    const VkDescriptorImageInfo storage = {NULL, o->storage.view, VK_IMAGE_LAYOUT_GENERAL};
    for (uint32_t i = 0; i < BINDINGS; i++) {
        const VkDescriptorBufferInfo buffer = {
            i == INPUT_BUFFER ? o->input.handle : o->output.handle, 0, VK_WHOLE_SIZE};
        const VkWriteDescriptorSet write =
            VK(WRITE_DESCRIPTOR_SET, .dstSet = o->set, .dstBinding = i,
               .descriptorCount = i == TEXTURES ? work->textures : 1,
               .descriptorType = descriptor_types[i],
               .pImageInfo = i == TEXTURES ? textures : &storage, .pBufferInfo = &buffer);
        vkUpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    }
}

static VkPipelineShaderStageCreateInfo load_stage(const struct device *device,
                                                  const struct workload *work, enum shader shader,
                                                  VkShaderStageFlagBits bit)
{
    size_t size_B;
    const uint32_t *code = (const uint32_t *)read_shader(work, shader, ".spv", &size_B);
    return shader_stage(device, bit, code, size_B);
}

static void create_drawing(struct vulkan_objects *o, const struct device *device,
                           const struct workload *work)
{
    const VkPipelineShaderStageCreateInfo stages[] = {
        load_stage(device, work, VERTEX, VK_SHADER_STAGE_VERTEX_BIT),
        load_stage(device, work, FRAGMENT, VK_SHADER_STAGE_FRAGMENT_BIT)};
    const VkBlendFactor own = VK_BLEND_FACTOR_SRC_ALPHA, rest = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
    VkPipelineColorBlendAttachmentState blends[MAX_TARGETS];
    VkFormat formats[MAX_TARGETS];
    for (unsigned i = 0; i < MAX_TARGETS; i++) {
        blends[i] = (VkPipelineColorBlendAttachmentState){
            work->blends, own, rest, VK_BLEND_OP_ADD, own, rest, VK_BLEND_OP_ADD, 0xf};
        formats[i] = work->target_format->vulkan;
    }
    const VkFormat depth = o->depth.view ? DEPTH_STENCIL : VK_FORMAT_UNDEFINED;
    const VkStencilOpState face = {.passOp = VK_STENCIL_OP_INCREMENT_AND_CLAMP,
                                   .compareOp = VK_COMPARE_OP_GREATER,
                                   .compareMask = UINT8_MAX,
                                   .writeMask = UINT8_MAX,
                                   .reference = 3};
    const VkGraphicsPipelineCreateInfo info =
        VK(GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = 2, .pStages = stages, .layout = o->layout,
           .pNext = &(VkPipelineRenderingCreateInfo)VK(
               PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = work->targets,
               .pColorAttachmentFormats = formats, .depthAttachmentFormat = depth,
               .stencilAttachmentFormat = depth),
           .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo)VK(
               PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, .vertexBindingDescriptionCount = 1,
               .pVertexBindingDescriptions =
                   &(VkVertexInputBindingDescription){.stride = 2 * sizeof(float)},
               .vertexAttributeDescriptionCount = 1,
               .pVertexAttributeDescriptions =
                   &(VkVertexInputAttributeDescription){.format = VK_FORMAT_R32G32_SFLOAT}),
           .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo)VK(
               PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
               .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
           .pViewportState = &(VkPipelineViewportStateCreateInfo)VK(
               PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1,
               .pViewports = &(VkViewport){0, 0, (float)work->width, (float)work->height, 0, 1},
               .pScissors = &(VkRect2D){.extent = {work->width, work->height}}),
           .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo)VK(
               PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1),
           .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo)VK(
               PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = work->samples),
           .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo)VK(
               PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, .depthTestEnable = work->tests_depth,
               .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_LESS,
               .stencilTestEnable = work->tests_stencil, .front = face, .back = face),
           .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo)VK(
               PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = work->targets,
               .pAttachments = blends));
    CHECK(vkCreateGraphicsPipelines(device->handle, NULL, 1, &info, NULL, &o->drawing));
}

void create_objects(struct vulkan_objects *o, const struct device *device,
                    const struct workload *work)
{
    create_images(o, device, work);
    create_buffers(o, device, work);
    create_set(o, device->handle, work);
    write_set(o, device, work);
    if (work->actions & DRAW)
        create_drawing(o, device, work);
    if (work->actions & DISPATCH) {
        const VkComputePipelineCreateInfo info =
            VK(COMPUTE_PIPELINE_CREATE_INFO, .layout = o->layout,
               .stage = load_stage(device, work, COMPUTE, VK_SHADER_STAGE_COMPUTE_BIT));
        CHECK(vkCreateComputePipelines(device->handle, NULL, 1, &info, NULL, &o->computing));
    }
}
