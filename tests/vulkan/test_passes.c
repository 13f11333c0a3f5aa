/* Render passes. test_vulkan.py also counts the commands that many of these cost. */
#include "harness.h"

#define ONE_AS_BITS 0x3f800000
#define HALF_AS_BITS 0x3f000000
#define TRANSIENT                                                                                  \
    (VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |               \
     VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT)

static const char swap_red_and_green[] =
    GLSL(
    layout(binding = 4, input_attachment_index = 0) uniform subpassInput earlier;
    layout(location = 0) out vec4 result;
    void main() { result = subpassLoad(earlier).grba; });

VULKAN_TEST(one_rectangle)
{
    begin_target();
    use_pipeline((struct pipeline_options){0});
    draw_rectangle(8, 16, 24, 32, GREEN);
    vkCmdEndRendering(commands);

    expect_rectangle(8, 16, 24, 32, GREEN);
    expect_rectangle(32, 0, 32, SIZE, BLANK);
    expect_rectangle(0, 0, SIZE, 16, BLANK);
}

VULKAN_TEST(clears_cost_no_command_of_their_own)
{
    VkRenderingAttachmentInfo colour = attach(&target, CLEAR, STORE);
    colour.clearValue = clear_colour(BLUE);
    begin_rendering(1, &colour, NULL);
    use_shaders(NULL, NULL);
    draw_rectangle(0, 0, 32, SIZE, GREEN);
    vkCmdClearAttachments(commands, 1, &(VkClearAttachment){COLOUR_ASPECT, 0, clear_colour(RED)}, 1,
                          &(VkClearRect){{{0, 0}, {16, SIZE}}, 0, 1});
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 16, SIZE, RED);
    expect_rectangle(16, 0, 16, SIZE, GREEN);
    expect_rectangle(32, 0, 32, SIZE, BLUE);
}

VULKAN_TEST(a_clear_stays_within_the_render_area)
{
    VkRenderingAttachmentInfo colour = attach(&target, CLEAR, STORE);
    colour.clearValue = clear_colour(GREEN);
    fill_level(&target, 0, BLUE);
    vkCmdBeginRendering(commands,
                        VK(RENDERING_INFO, .renderArea = {{5, 7}, {30, 11}}, .layerCount = 1,
                           .colorAttachmentCount = 1, .pColorAttachments = &colour));
    vkCmdEndRendering(commands);

    expect_rectangle(5, 7, 30, 11, GREEN);
    expect_rectangle(0, 0, 5, SIZE, BLUE);
    expect_rectangle(35, 0, SIZE - 35, SIZE, BLUE);
    expect_rectangle(0, 18, SIZE, SIZE - 18, BLUE);
}

static struct image draw_with_depth(VkAttachmentStoreOp store)
{
    const struct image depths = make_image((struct image){.format = VK_FORMAT_D32_SFLOAT});
    const VkRenderingAttachmentInfo colour = attach(&target, LOAD, STORE),
                                    depth = attach(&depths, LOAD, store);
    fill_level(&depths, 0, ONE_AS_BITS);
    begin_rendering(1, &colour, &depth);
    use_shaders(NULL, NULL);
    vkCmdSetDepthTestEnable(commands, true);
    push(z, 0.5f);
    fill_viewport(GREEN);
    push(z, 0.75f);
    fill_viewport(RED);
    vkCmdEndRendering(commands);
    expect_all(GREEN);
    return depths;
}

VULKAN_TEST(stored_depth_reaches_memory)
{
    const struct image depths = draw_with_depth(STORE);
    look_at(&depths, 0);
    expect_all(HALF_AS_BITS);
}

/* Not under the flags that force partial renders, which must store everything. */
NAMED_TEST(discarded_attachments_never_leave_the_tile)
{
    only_on_quince();
    const struct image depths = draw_with_depth(DISCARD), scratch = make_texture(SIZE, SIZE, BLUE);
    look_at(&depths, 0);
    expect_all(ONE_AS_BITS);

    const VkRenderingAttachmentInfo colours[] = {attach(&scratch, CLEAR, DISCARD),
                                                 attach(&target, LOAD, STORE)};
    begin_rendering(2, colours, NULL);
    use_shaders(NULL, GLSL(
        layout(location = 0) out vec4 results[2];
        void main() { results[0] = results[1] = colour; }));
    fill_viewport(WHITE);
    vkCmdEndRendering(commands);
    look_at(&target, 0);
    expect_all(WHITE);
    look_at(&scratch, 0);
    expect_all(BLUE);
}

VULKAN_TEST(a_resolve_ends_its_own_pass)
{
    const struct image samples = make_image((struct image){.samples = 4, .usage = TRANSIENT});
    VkRenderingAttachmentInfo colour = attach(&samples, CLEAR, DISCARD);
    colour.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
    colour.resolveImageView = target.view;
    colour.resolveImageLayout = GENERAL;
    begin_rendering(1, &colour, NULL);
    use_shaders(NULL, NULL);
    FN(vkCmdSetRasterizationSamplesEXT)(commands, VK_SAMPLE_COUNT_4_BIT);
    FN(vkCmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_4_BIT, &(VkSampleMask){0x4});
    fill_viewport(RGBA(200, 100, 40, 0));
    vkCmdEndRendering(commands);
    expect_all(RGBA(50, 25, 10, 0));
}

VULKAN_TEST(a_local_read_stays_in_the_tile)
{
    begin_target();
    use_pipeline((struct pipeline_options){0});
    draw_rectangle(0, 0, 32, SIZE, RED);
    use_pipeline((struct pipeline_options){.fragment = swap_red_and_green});
    bind_image(INPUT_4, target.view, VK_NULL_HANDLE);
    for (int i = 0; i < 3; i++) {
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                             VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, VK_DEPENDENCY_BY_REGION_BIT, 1,
                             VK(MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_INPUT_ATTACHMENT_READ_BIT),
                             0, NULL, 0, NULL);
        fill_viewport(BLANK);
    }
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 32, SIZE, GREEN);
    expect_rectangle(32, 0, 32, SIZE, BLANK);
}

/* As a deferred renderer does: the first subpass fills an attachment that only the second reads. */
VULKAN_TEST(subpasses_share_one_command)
{
    const struct image between = make_image((struct image){.usage = TRANSIENT});
    const VkAttachmentDescription attachments[] = {
        {0, RGBA8, 1, CLEAR, DISCARD, .initialLayout = GENERAL, .finalLayout = GENERAL},
        {0, RGBA8, 1, CLEAR, STORE, .initialLayout = GENERAL, .finalLayout = GENERAL}};
    const VkAttachmentReference first = {0, GENERAL}, second = {1, GENERAL};
    const VkSubpassDescription subpasses[] = {
        {.colorAttachmentCount = 1, .pColorAttachments = &first},
        {.inputAttachmentCount = 1,
         .pInputAttachments = &first,
         .colorAttachmentCount = 1,
         .pColorAttachments = &second}};
    const VkSubpassDependency dependency = {0,
                                            1,
                                            VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                                            VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                                            VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                            VK_ACCESS_INPUT_ATTACHMENT_READ_BIT,
                                            VK_DEPENDENCY_BY_REGION_BIT};
    VkRenderPass pass = CREATE(RenderPass, VK(RENDER_PASS_CREATE_INFO, .attachmentCount = 2,
                                              .pAttachments = attachments, .subpassCount = 2,
                                              .pSubpasses = subpasses, .dependencyCount = 1,
                                              .pDependencies = &dependency));
    VkFramebuffer framebuffer =
        CREATE(Framebuffer, VK(FRAMEBUFFER_CREATE_INFO, .renderPass = pass, .attachmentCount = 2,
                               .pAttachments = (VkImageView[]){between.view, target.view},
                               .width = SIZE, .height = SIZE, .layers = 1));

    vkCmdBeginRenderPass(
        commands,
        VK(RENDER_PASS_BEGIN_INFO, .renderPass = pass, .framebuffer = framebuffer,
           .renderArea.extent = {SIZE, SIZE}, .clearValueCount = 2,
           .pClearValues = (VkClearValue[]){clear_colour(GREEN), clear_colour(BLUE)}),
        VK_SUBPASS_CONTENTS_INLINE);
    use_pipeline((struct pipeline_options){.render_pass = pass});
    draw_rectangle(0, 0, 16, SIZE, RED);
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    use_pipeline((struct pipeline_options){
        .render_pass = pass, .subpass = 1, .fragment = swap_red_and_green});
    bind_image(INPUT_4, between.view, VK_NULL_HANDLE);
    draw_rectangle(0, 0, 32, SIZE, BLANK);
    vkCmdEndRenderPass(commands);

    expect_rectangle(0, 0, 16, SIZE, GREEN);
    expect_rectangle(16, 0, 16, SIZE, RED);
    expect_rectangle(32, 0, 32, SIZE, BLUE);
}

VULKAN_TEST(a_suspended_pass_is_resumed)
{
    VkRenderingAttachmentInfo colour = attach(&target, CLEAR, STORE);
    colour.clearValue = clear_colour(BLUE);
    use_shaders(NULL, NULL);
    for (int part = 0; part < 2; part++) {
        vkCmdBeginRendering(
            commands, VK(RENDERING_INFO,
                         .flags = part ? VK_RENDERING_RESUMING_BIT : VK_RENDERING_SUSPENDING_BIT,
                         .renderArea.extent = {SIZE, SIZE}, .layerCount = 1,
                         .colorAttachmentCount = 1, .pColorAttachments = &colour));
        draw_rectangle(16 * part, 0, 16, SIZE, GREEN);
        vkCmdEndRendering(commands);
    }
    expect_rectangle(0, 0, 32, SIZE, GREEN);
    expect_rectangle(32, 0, 32, SIZE, BLUE);
}

VULKAN_TEST(secondary_command_buffers_join_their_pass)
{
    VkCommandBuffer primary = commands, parts[2];
    OK(vkAllocateCommandBuffers(device,
                                VK(COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool,
                                   .level = VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                   .commandBufferCount = 2),
                                parts));
    for (int i = 0; i < 2; i++) {
        commands = parts[i];
        OK(vkBeginCommandBuffer(
            commands,
            VK(COMMAND_BUFFER_BEGIN_INFO, .flags = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
               .pInheritanceInfo = VK(COMMAND_BUFFER_INHERITANCE_INFO,
                                      .pNext = VK(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
                                                  .colorAttachmentCount = 1,
                                                  .pColorAttachmentFormats = &target.format,
                                                  .rasterizationSamples = 1)))));
        use_pipeline((struct pipeline_options){0});
        push(z, 0);
        draw_rectangle(32 * i, 0, SIZE, SIZE, i ? BLUE : GREEN);
        OK(vkEndCommandBuffer(commands));
    }

    const VkRenderingAttachmentInfo colour = attach(&target, LOAD, STORE);
    commands = primary;
    vkCmdBeginRendering(commands, VK(RENDERING_INFO,
                                     .flags = VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT,
                                     .renderArea.extent = {SIZE, SIZE}, .layerCount = 1,
                                     .colorAttachmentCount = 1, .pColorAttachments = &colour));
    vkCmdExecuteCommands(commands, 2, parts);
    vkCmdEndRendering(commands);
    expect_rectangle(0, 0, 32, SIZE, GREEN);
    expect_rectangle(32, 0, 32, SIZE, BLUE);
}

VULKAN_TEST(views_are_drawn_in_one_command)
{
    const struct image layers = make_image((struct image){.layers = 3});
    const VkRenderingAttachmentInfo colour = attach(&layers, CLEAR, STORE);
    fill_level(&layers, 0, WHITE);
    vkCmdBeginRendering(commands,
                        VK(RENDERING_INFO, .renderArea.extent = {SIZE, SIZE}, .viewMask = 0x5,
                           .colorAttachmentCount = 1, .pColorAttachments = &colour));
    use_pipeline((struct pipeline_options) {
        .view_mask = 0x5,
        .fragment = GLSL(
        layout(location = 0) out vec4 result;
        void main() { result = vec4(equal(ivec3(gl_ViewIndex), ivec3(0, 1, 2)), 1); })
    });
    fill_viewport(BLANK);
    vkCmdEndRendering(commands);

    const uint32_t expected[] = {RED, WHITE, BLUE};
    for (int layer = 0; layer < 3; layer++) {
        look_at(&layers, layer);
        expect_all(expected[layer]);
    }
}

VULKAN_TEST(a_pass_samples_what_the_last_one_drew)
{
    const struct image first = make_texture(SIZE, SIZE, RED);
    const VkRenderingAttachmentInfo colour = attach(&first, LOAD, STORE);
    begin_rendering(1, &colour, NULL);
    use_shaders(NULL, NULL);
    draw_rectangle(0, 0, 32, SIZE, GREEN);
    vkCmdEndRendering(commands);
    barrier();

    begin_target();
    use_shaders(NULL, GLSL(
        layout(binding = 2) uniform sampler2D picture;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 result;
        void main() { result = texture(picture, uv.yx); }));
    bind_image(TEXTURE_2, first.view, VK_NULL_HANDLE);
    fill_viewport(BLANK);
    vkCmdEndRendering(commands);
    expect_rectangle(0, 0, SIZE, 32, GREEN);
    expect_rectangle(0, 32, SIZE, 32, RED);
}

/* Direct3D 12 draws in this way when only storage is bound. */
VULKAN_TEST(a_rendering_without_attachments_may_be_the_largest_there_is)
{
    const struct buffer count = make_buffer(NULL, 4);
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    const VkPhysicalDeviceLimits *most = &properties.limits;

    only_on_quince();
    use_shaders(NULL,
                GLSL(
        layout(binding = 0) buffer Count { uint count; };
        void main() { atomicAdd(count, 1); }));
    bind_buffer(BUFFER_0, &count);
    vkCmdBeginRendering(
        commands, VK(RENDERING_INFO, .layerCount = most->maxFramebufferLayers,
                     .renderArea.extent = {most->maxFramebufferWidth, most->maxFramebufferHeight}));
    vkCmdSetViewportWithCount(commands, 1, &(VkViewport){0, 0, 1024, 1024, 0, 1});
    for (int i = 0; i < 2; i++) {
        vkCmdSetScissorWithCount(commands, 1, &(VkRect2D){{1000 * i, 500 * i}, {8, 8}});
        vkCmdDraw(commands, 6, 1, 0, 0);
    }
    vkCmdEndRendering(commands);
    expect_words(count, 128);
}
