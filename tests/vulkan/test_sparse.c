/* Sparse resources: holes, residency codes, and the order of bindings. */
#include "harness.h"

#define BLOCK_B ((VkDeviceSize)65536)
#define BLOCK_WORDS (BLOCK_B / 4)
#define BLOCK_PX 128 /* of RGBA8 */

static VkDeviceMemory make_blocks(unsigned count)
{
    return make_memory((VkMemoryRequirements){count * BLOCK_B, BLOCK_B, UINT32_MAX});
}

static uint32_t *map(VkDeviceMemory memory)
{
    void *words;
    OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &words));
    return words;
}

static void bind_now(const VkBindSparseInfo *info)
{
    submit();
    OK(vkQueueBindSparse(queue, 1, info, VK_NULL_HANDLE));
    OK(vkQueueWaitIdle(queue));
}

/* ---- Buffers ---- */

static struct buffer make_sparse_buffer(unsigned blocks)
{
    only_on_quince();
    return (struct buffer){
        .handle = CREATE(Buffer, VK(BUFFER_CREATE_INFO, .size = blocks * BLOCK_B,
                                    .flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT |
                                             VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT,
                                    .usage = 2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1))};
}

#define BUFFER_BLOCK(buffer, block, memory, memory_block)                                          \
    .bufferBindCount = 1, .pBufferBinds = &(VkSparseBufferMemoryBindInfo)                          \
    {                                                                                              \
        (buffer).handle, 1,                                                                        \
            &(VkSparseMemoryBind){(block) * BLOCK_B, BLOCK_B, memory, (memory_block) * BLOCK_B, 0} \
    }

VULKAN_TEST(a_hole_in_a_buffer_reads_as_zero_and_drops_stores)
{
    const struct buffer sparse = make_sparse_buffer(3), out = make_buffer(NULL, 24);
    VkDeviceMemory memory = make_blocks(1);
    use_compute(GLSL(
        layout(binding = 0) coherent buffer Sparse { uint words[]; };
        layout(binding = 1) buffer Out { uint results[]; };
        void main() {
            uint i = gl_WorkGroupID.x;
            words[i * 16384] = 5;
            results[i] = atomicAdd(words[i * 16384], 2);
            results[i + 3] = words[i * 16384];
        }));
    bind_buffer(BUFFER_0, &sparse);
    bind_buffer(BUFFER_1, &out);
    OK(vkQueueBindSparse(queue, 1, VK(BIND_SPARSE_INFO, BUFFER_BLOCK(sparse, 1, memory, 0)), NULL));
    OK(vkQueueWaitIdle(queue));
    vkCmdDispatch(commands, 3, 1, 1);
    expect_words(out, 0, 5, 0, 0, 7, 0);

    bind_now(VK(BIND_SPARSE_INFO, BUFFER_BLOCK(sparse, 1, VK_NULL_HANDLE, 0)));
    vkCmdFillBuffer(commands, sparse.handle, 0, VK_WHOLE_SIZE, 9);
    barrier();
    vkCmdCopyBuffer(commands, sparse.handle, out.handle, 1, &(VkBufferCopy){BLOCK_B, 4, 4});
    expect_words(out, 0, 0);
    assert_int_equal(map(memory)[0], 7);
}

VULKAN_TEST(a_binding_waits_for_its_semaphore_and_later_work_for_the_binding)
{
    const struct buffer sparse = make_sparse_buffer(1), out = make_buffer(NULL, 8);
    VkDeviceMemory memory = make_blocks(2);
    VkFence bound = CREATE(Fence, VK(FENCE_CREATE_INFO));
    VkSemaphore timeline =
        CREATE(Semaphore,
               VK(SEMAPHORE_CREATE_INFO, .pNext = VK(SEMAPHORE_TYPE_CREATE_INFO,
                                                     .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE)));
    uint32_t *words = map(memory);
    words[0] = 1;
    words[BLOCK_WORDS] = 2;
    bind_now(VK(BIND_SPARSE_INFO, BUFFER_BLOCK(sparse, 0, memory, 0)));

    /* The host holds up a copy, which holds up the binding, which holds up a second copy. */
    VkCommandBuffer copies[2];
    OK(vkAllocateCommandBuffers(
        device,
        VK(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool, .commandBufferCount = 2),
        copies));
    for (uint64_t i = 0; i < 2; i++) {
        const VkPipelineStageFlags2 all = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
        OK(vkBeginCommandBuffer(copies[i], VK(COMMAND_BUFFER_BEGIN_INFO)));
        vkCmdCopyBuffer(copies[i], sparse.handle, out.handle, 1, &(VkBufferCopy){0, 4 * i, 4});
        OK(vkEndCommandBuffer(copies[i]));
        OK(vkQueueSubmit2(
            queue, 1,
            VK(SUBMIT_INFO_2, .waitSemaphoreInfoCount = 1, .commandBufferInfoCount = 1,
               .signalSemaphoreInfoCount = 1,
               .pWaitSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = timeline,
                                         .value = 2 * i + 1, .stageMask = all),
               .pCommandBufferInfos = VK(COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = copies[i]),
               .pSignalSemaphoreInfos = VK(SEMAPHORE_SUBMIT_INFO, .semaphore = timeline,
                                           .value = 2 * i + 2, .stageMask = all)),
            VK_NULL_HANDLE));
        if (i)
            break;
        OK(vkQueueBindSparse(
            queue, 1,
            VK(BIND_SPARSE_INFO, BUFFER_BLOCK(sparse, 0, memory, 1), .waitSemaphoreCount = 1,
               .pWaitSemaphores = &timeline, .signalSemaphoreCount = 1,
               .pSignalSemaphores = &timeline,
               .pNext = VK(TIMELINE_SEMAPHORE_SUBMIT_INFO, .waitSemaphoreValueCount = 1,
                           .pWaitSemaphoreValues = &(uint64_t){2}, .signalSemaphoreValueCount = 1,
                           .pSignalSemaphoreValues = &(uint64_t){3})),
            bound));
    }

    const VkResult early = vkWaitForFences(device, 1, &bound, true, 1000000);
    OK(vkSignalSemaphore(device, VK(SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = 1)));
    OK(vkQueueWaitIdle(queue));
    OK(vkGetFenceStatus(device, bound));
    assert_int_equal(early, VK_TIMEOUT);
    expect_words(out, 1, 2);
}

/* The blocks lie in memory in reverse order, and indices and arguments each cross between two. */
VULKAN_TEST(a_draw_reads_across_the_blocks_of_a_buffer)
{
    const struct buffer sparse = make_sparse_buffer(3);
    const uint16_t indices[] = {0, 1, 2, 3, 4, 5};
    const VkDrawIndexedIndirectCommand draw = {.indexCount = 6, .instanceCount = 1};
    VkDeviceMemory memory = make_blocks(3);
    for (unsigned i = 0; i < 3; i++)
        bind_now(VK(BIND_SPARSE_INFO, BUFFER_BLOCK(sparse, i, memory, 2 - i)));
    vkCmdUpdateBuffer(commands, sparse.handle, BLOCK_B - 4, sizeof(indices), indices);
    vkCmdUpdateBuffer(commands, sparse.handle, 2 * BLOCK_B - 4, sizeof(draw), &draw);
    barrier();

    begin_target();
    use_shaders(NULL, NULL);
    set_rectangle(0, 0, SIZE, SIZE);
    set_colour(GREEN);
    vkCmdBindIndexBuffer(commands, sparse.handle, BLOCK_B - 4, VK_INDEX_TYPE_UINT16);
    vkCmdDrawIndexedIndirect(commands, sparse.handle, 2 * BLOCK_B - 4, 1, 0);
    vkCmdEndRendering(commands);
    expect_all(GREEN);
}

/* ---- Images ---- */

/* Two blocks by two, and then a level of one block, and the tail. */
static struct image make_sparse_image(uint32_t levels)
{
    only_on_quince();
    struct image image = {RGBA8, 2 * BLOCK_PX, 2 * BLOCK_PX, levels, 1, .samples = 1};
    image.handle = CREATE(
        Image,
        VK(IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = RGBA8,
           .flags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT,
           .extent = {image.width, image.height, 1}, .mipLevels = levels, .arrayLayers = 1,
           .samples = 1,
           .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                    VK_IMAGE_USAGE_TRANSFER_DST_BIT));
    image.view = CREATE(ImageView, VK(IMAGE_VIEW_CREATE_INFO, .image = image.handle,
                                      .format = RGBA8, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                      .subresourceRange = {COLOUR_ASPECT, 0, levels, 0, 1}));
    change_layout(image.handle, COLOUR_ASPECT, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
    return image;
}

static void bind_block(const struct image *image, uint32_t level, int x, int y,
                       VkDeviceMemory memory)
{
    const VkSparseImageMemoryBind block = {{COLOUR_ASPECT, level, 0},
                                           {x * BLOCK_PX, y * BLOCK_PX, 0},
                                           {BLOCK_PX, BLOCK_PX, 1},
                                           .memory = memory};
    bind_now(VK(BIND_SPARSE_INFO, .imageBindCount = 1,
                .pImageBinds = &(VkSparseImageMemoryBindInfo){image->handle, 1, &block}));
}

static void bind_tail(const struct image *image)
{
    VkSparseImageMemoryRequirements needs;
    vkGetImageSparseMemoryRequirements(device, image->handle, &(uint32_t){1}, &needs);
    assert_int_equal(needs.imageMipTailFirstLod, 2);
    const VkSparseMemoryBind tail = {needs.imageMipTailOffset, needs.imageMipTailSize,
                                     .memory = make_blocks(needs.imageMipTailSize / BLOCK_B)};
    bind_now(
        VK(BIND_SPARSE_INFO, .imageOpaqueBindCount = 1,
           .pImageOpaqueBinds = &(VkSparseImageOpaqueMemoryBindInfo){image->handle, 1, &tail}));
}

static void clear_level(const struct image *image, uint32_t level, uint32_t colour)
{
    const VkClearValue value = clear_colour(colour);
    vkCmdClearColorImage(commands, image->handle, GENERAL, &value.color, 1,
                         &(VkImageSubresourceRange){COLOUR_ASPECT, level, 1, 0, 1});
    barrier();
}

/* The middle of the image, where its four blocks meet, is copied to `target`. */
static void expect_quarters(const struct image *image, const uint32_t colours[4])
{
    const VkImageSubresourceLayers level = {COLOUR_ASPECT, 0, 0, 1};
    const int half = SIZE / 2;
    barrier();
    vkCmdCopyImage(
        commands, image->handle, GENERAL, target.handle, GENERAL, 1,
        &(VkImageCopy){level, {BLOCK_PX - half, BLOCK_PX - half, 0}, level, {0}, {SIZE, SIZE, 1}});
    for (int i = 0; i < 4; i++)
        expect_rectangle(i % 2 * half, i / 2 * half, half, half, colours[i]);
}

VULKAN_TEST(nothing_that_is_written_to_a_hole_in_an_image_stays)
{
    const struct image image = make_sparse_image(1);
    VkDeviceMemory memory = make_blocks(1);
    bind_block(&image, 0, 1, 0, memory);
    bind_block(&image, 0, 0, 1, make_blocks(1));
    clear_level(&image, 0, RED);
    expect_quarters(&image, (uint32_t[]){BLANK, RED, RED, BLANK});

    VkRenderingAttachmentInfo colour = attach(&image, CLEAR, STORE);
    colour.clearValue = clear_colour(GREEN);
    vkCmdBeginRendering(
        commands, VK(RENDERING_INFO, .renderArea.extent = {image.width, image.height},
                     .layerCount = 1, .colorAttachmentCount = 1, .pColorAttachments = &colour));
    vkCmdEndRendering(commands);
    expect_quarters(&image, (uint32_t[]){BLANK, GREEN, GREEN, BLANK});

    use_compute(
        GLSL(
        layout(binding = 3, rgba8) uniform image2D picture;
        void main() { imageStore(picture, ivec2(gl_WorkGroupID) + 96, vec4(0, 0, 1, 1)); }));
    bind_image(STORAGE_IMAGE_3, image.view, VK_NULL_HANDLE);
    vkCmdDispatch(commands, SIZE, SIZE / 2, 1);
    expect_quarters(&image, (uint32_t[]){BLANK, BLUE, GREEN, BLANK});

    /* A block takes its texels with it. */
    bind_block(&image, 0, 1, 0, VK_NULL_HANDLE);
    bind_block(&image, 0, 1, 1, memory);
    vkCmdCopyImage(commands, image.handle, GENERAL, target.handle, GENERAL, 1,
                   &(VkImageCopy){{COLOUR_ASPECT, 0, 0, 1},
                                  {BLOCK_PX, 2 * BLOCK_PX - 32, 0},
                                  {COLOUR_ASPECT, 0, 0, 1},
                                  {0},
                                  {32, 32, 1}});
    expect_rectangle(0, 0, 32, 32, BLUE);
    expect_quarters(&image, (uint32_t[]){BLANK, BLANK, GREEN, GREEN});
}

#define PROBE(calls)                                                                               \
    "layout(binding = 0) buffer Out { uint results[]; };"                                          \
    "layout(binding = 2) uniform sampler2D picture;"                                               \
    "layout(binding = 3, rgba8) uniform image2D store;"                                            \
    "uint count = 0; vec4 texel;"                                                                  \
    "void note(int code) {"                                                                        \
    "    results[count++] = sparseTexelsResidentARB(code) ? packUnorm4x8(texel) : 1u;"             \
    "}"                                                                                            \
    "void main() {" #calls "}"
#define ABSENT 1

static struct buffer probe(const struct image *image, VkSampler sampler, const char *source)
{
    const struct buffer out = make_buffer(NULL, 64);
    use_compute(source);
    bind_buffer(BUFFER_0, &out);
    bind_image(TEXTURE_2, image->view, sampler);
    if (image->levels == 1)
        bind_image(STORAGE_IMAGE_3, image->view, VK_NULL_HANDLE);
    vkCmdDispatch(commands, 1, 1, 1);
    return out;
}

static VkSampler make_sampler(VkBorderColor border, float bias)
{
    return CREATE(Sampler,
                  VK(SAMPLER_CREATE_INFO, .magFilter = VK_FILTER_LINEAR,
                     .pNext = border != VK_BORDER_COLOR_FLOAT_CUSTOM_EXT
                                  ? NULL
                                  : VK(SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT,
                                       .customBorderColor = clear_colour(RED).color),
                     .minFilter = VK_FILTER_LINEAR, .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
                     .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, .mipLodBias = bias,
                     .borderColor = border, .maxLod = VK_LOD_CLAMP_NONE));
}

VULKAN_TEST(a_read_is_resident_only_if_all_its_texels_are)
{
    static const char reads[] =
        PROBE(note(sparseTextureLodARB(picture, vec2(127.5, 9) / 256, 0, texel));
              note(sparseTextureLodARB(picture, vec2(127.6, 9) / 256, 0, texel));
              note(sparseTextureGatherARB(picture, vec2(127, 9) / 256, texel, 1));
              note(sparseTextureGatherARB(picture, vec2(128, 9) / 256, texel, 1));
              note(sparseTexelFetchARB(picture, ivec2(127, 127), 0, texel));
              note(sparseTexelFetchARB(picture, ivec2(127, 128), 0, texel));
              note(sparseImageLoadARB(store, ivec2(127, 127), texel));
              note(sparseImageLoadARB(store, ivec2(128, 127), texel));
              note(sparseTextureLodOffsetARB(picture, vec2(125, 9) / 256, 0, ivec2(4, 0), texel));
              note(sparseTextureLodARB(picture, vec2(-1, 0.25), 0, texel)););
    const struct image image = make_sparse_image(1), whole = make_texture(256, 256, GREEN);
    const VkBorderColor borders[] = {VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK,
                                     VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE,
                                     VK_BORDER_COLOR_FLOAT_CUSTOM_EXT};
    const uint32_t border_colours[] = {BLACK, WHITE, RED};
    bind_block(&image, 0, 0, 0, make_blocks(1));
    clear_level(&image, 0, GREEN);

    for (unsigned i = 0; i < 3; i++) {
        const struct buffer out = probe(&image, make_sampler(borders[i], 0), reads);
        expect_words(out, GREEN, ABSENT, WHITE, ABSENT, GREEN, ABSENT, GREEN, ABSENT, ABSENT,
                     border_colours[i]);
    }
    const struct buffer out = probe(&whole, make_sampler(borders[2], 0), reads);
    expect_words(out, GREEN, GREEN, WHITE, WHITE, GREEN, GREEN, GREEN, GREEN, GREEN, RED);
}

/* The minimum holds after the sampler's bias, with and without the hardware's help. */
VULKAN_TEST(a_minimum_lod_keeps_a_sample_off_the_missing_levels)
{
    static const char reads[] = PROBE(
        const vec2 middle = vec2(0.5); const vec2 none = vec2(0); const vec2 big = vec2(0.125, 0);
        note(sparseTextureGradClampARB(picture, middle, none, none, 1, texel));
        note(sparseTextureGradClampARB(picture, middle, none, none, 1.75, texel));
        note(sparseTextureGradClampARB(picture, middle, none, none, 2, texel));
        note(sparseTextureGradClampARB(picture, middle, big, none, 2, texel));
        note(sparseTextureGradOffsetClampARB(picture, middle, none, none, ivec2(1), 1.75, texel));
        note(sparseTextureGradOffsetClampARB(picture, middle, none, none, ivec2(1), 2, texel));
        note(sparseTextureGradOffsetClampARB(picture, middle, big, none, ivec2(1), 2, texel)););
    const struct image image = make_sparse_image(4);
    bind_block(&image, 0, 0, 0, make_blocks(1));
    bind_tail(&image);
    clear_level(&image, 2, GREEN);
    clear_level(&image, 3, BLUE);
    const struct buffer out = probe(&image, make_sampler(0, -1), reads);
    expect_words(out, ABSENT, ABSENT, GREEN, BLUE, ABSENT, GREEN, BLUE);
}
