/* Dynamic state, with shader objects. */
#include "harness.h"

static const char flat_colour[] = GLSL(
    layout(location = 0) flat in vec4 shade;
    layout(location = 0) out vec4 result;
    void main() { result = shade; });

/* One triangle that covers the viewport, with a colour from attribute 0 at each vertex. */
static void use_coloured_triangle(VkFormat format, VkVertexInputRate rate)
{
    const struct buffer colours = make_buffer((uint32_t[]){RED, GREEN, BLUE}, 12);
    use_shaders(GLSL(
        layout(location = 0) in vec4 given;
        layout(location = 0) flat out vec4 shade;
        void main() {
            gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
            shade = given;
        }), flat_colour);
    FN(vkCmdSetVertexInputEXT)(
        commands, 1,
        VK(VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, .stride = 4, .inputRate = rate, .divisor = 1), 1,
        VK(VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT, .format = format));
    vkCmdBindVertexBuffers(commands, 0, 1, &colours.handle, &(VkDeviceSize){0});
}

static void scissor_columns(int x, uint32_t width)
{
    vkCmdSetScissorWithCount(commands, 1, &(VkRect2D){{x, 0}, {width, SIZE}});
}

VULKAN_TEST(vertex_input_and_the_provoking_vertex_change_between_draws)
{
    const struct buffer indices = make_buffer((uint8_t[]){1, 2, 0, 0}, 4);
    begin_target();
    use_coloured_triangle(RGBA8, VK_VERTEX_INPUT_RATE_VERTEX);
    vkCmdDraw(commands, 3, 1, 0, 0);

    scissor_columns(16, 16);
    vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT8);
    vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);

    scissor_columns(32, 16);
    FN(vkCmdSetProvokingVertexModeEXT)(commands, VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT);
    vkCmdDraw(commands, 3, 1, 0, 0);

    use_coloured_triangle(VK_FORMAT_B8G8R8A8_UNORM, VK_VERTEX_INPUT_RATE_INSTANCE);
    scissor_columns(48, 16);
    vkCmdDraw(commands, 3, 1, 0, 2);
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 16, SIZE, RED);
    expect_rectangle(16, 0, 16, SIZE, GREEN);
    expect_rectangle(32, 0, 16, SIZE, BLUE);
    expect_rectangle(48, 0, 16, SIZE, RED);
}

VULKAN_TEST(blending_masks_and_logic_change_between_draws)
{
    const VkColorBlendEquationEXT sum = {VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD,
                                         VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD};
    fill_level(&target, 0, RGBA(10, 20, 30, 40));
    begin_target();
    use_shaders(NULL, NULL);
    FN(vkCmdSetColorBlendEnableEXT)(commands, 0, 1, &(VkBool32){true});
    FN(vkCmdSetColorBlendEquationEXT)(commands, 0, 1, &sum);
    draw_rectangle(0, 0, 16, SIZE, RGBA(2, 4, 6, 8));
    FN(vkCmdSetColorWriteMaskEXT)(commands, 0, 1, &(VkColorComponentFlags){0x5});
    draw_rectangle(16, 0, 16, SIZE, RGBA(2, 4, 6, 8));

    set_usual_state();
    FN(vkCmdSetLogicOpEnableEXT)(commands, true);
    FN(vkCmdSetLogicOpEXT)(commands, VK_LOGIC_OP_XOR);
    draw_rectangle(32, 0, 32, SIZE, RGBA(2, 4, 6, 8));
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 16, SIZE, RGBA(12, 24, 36, 48));
    expect_rectangle(16, 0, 16, SIZE, RGBA(12, 20, 36, 40));
    expect_rectangle(32, 0, 32, SIZE, RGBA(8, 16, 24, 32));
}

VULKAN_TEST(a_logic_operation_does_not_apply_to_srgb)
{
    const struct image srgb = make_image((struct image){
        .format = VK_FORMAT_R8G8B8A8_SRGB,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_HOST_TRANSFER_BIT});
    begin_rendering(1, (VkRenderingAttachmentInfo[]){attach(&srgb, CLEAR, STORE)}, NULL);
    use_shaders(NULL, NULL);
    FN(vkCmdSetLogicOpEnableEXT)(commands, true);
    FN(vkCmdSetLogicOpEXT)(commands, VK_LOGIC_OP_NO_OP);
    fill_viewport(GREEN);
    vkCmdEndRendering(commands);

    look_at(&srgb, 0);
    expect_all(GREEN);
}

VULKAN_TEST(a_flipped_viewport_turns_faces_round)
{
    begin_target();
    use_shaders(NULL, NULL);
    vkCmdSetCullMode(commands, VK_CULL_MODE_BACK_BIT);
    draw_rectangle(0, 0, SIZE, 16, RED);
    vkCmdSetViewportWithCount(commands, 1, &(VkViewport){0, SIZE, SIZE, -SIZE, 0, 1});
    draw_rectangle(0, 0, SIZE, 16, GREEN);
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, SIZE, 48, BLANK);
    expect_rectangle(0, 48, SIZE, 16, GREEN);
}

VULKAN_TEST(the_clip_volume_can_start_at_minus_one)
{
    begin_target();
    use_shaders(NULL, GLSL(
        layout(location = 0) out vec4 result;
        void main() { result = vec4(gl_FragCoord.z, 0, 0, 1); }));
    push(z, -0.6f);
    draw_rectangle(0, 0, 32, SIZE, BLANK);
    FN(vkCmdSetDepthClipNegativeOneToOneEXT)(commands, true);
    draw_rectangle(32, 0, 32, SIZE, BLANK);
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 32, SIZE, BLANK);
    expect_rectangle(32, 0, 32, SIZE, RGBA(51, 0, 0, 255));
}

static uint32_t diagonal(int x, int y)
{
    return x == y && x >= 8 && x < 40 ? GREEN : BLANK;
}

VULKAN_TEST(a_bresenham_line_leaves_out_its_last_pixel)
{
    begin_target();
    use_shaders(GLSL(
        void main() { gl_Position = vec4(vec2(8.5 + 32 * gl_VertexIndex) / 32 - 1, 0, 1); }), NULL);
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_LINE_LIST);
    FN(vkCmdSetLineRasterizationModeEXT)(commands, VK_LINE_RASTERIZATION_MODE_BRESENHAM);
    FN(vkCmdSetLineStippleEnableEXT)(commands, false);
    set_colour(GREEN);
    vkCmdDraw(commands, 2, 1, 0, 0);
    vkCmdEndRendering(commands);
    expect_picture(SIZE, SIZE, diagonal, 0);
}

static void set_stencil(VkCompareOp test, VkStencilOp action, uint32_t reference)
{
    const VkStencilFaceFlags both = VK_STENCIL_FACE_FRONT_AND_BACK;
    vkCmdSetStencilTestEnable(commands, true);
    vkCmdSetStencilOp(commands, both, VK_STENCIL_OP_KEEP, action, VK_STENCIL_OP_KEEP, test);
    vkCmdSetStencilCompareMask(commands, both, 0xff);
    vkCmdSetStencilWriteMask(commands, both, 0xff);
    vkCmdSetStencilReference(commands, both, reference);
}

VULKAN_TEST(a_shader_exports_stencil)
{
    const struct image stencils =
        make_image((struct image){.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
    const VkRenderingAttachmentInfo colour = attach(&target, LOAD, STORE),
                                    stencil = attach(&stencils, CLEAR, DISCARD);
    vkCmdBeginRendering(commands, VK(RENDERING_INFO, .renderArea.extent = {SIZE, SIZE},
                                     .layerCount = 1, .colorAttachmentCount = 1,
                                     .pColorAttachments = &colour, .pStencilAttachment = &stencil));
    use_shaders(NULL, GLSL(
        layout(location = 0) out vec4 result;
        void main() { result = colour; gl_FragStencilRefARB = int(gl_FragCoord.x); }));
    set_stencil(VK_COMPARE_OP_ALWAYS, VK_STENCIL_OP_REPLACE, 0);
    fill_viewport(BLUE);
    use_shaders(NULL, NULL);
    set_stencil(VK_COMPARE_OP_GREATER, VK_STENCIL_OP_KEEP, 21);
    fill_viewport(GREEN);
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 21, SIZE, GREEN);
    expect_rectangle(21, 0, SIZE - 21, SIZE, BLUE);
}

VULKAN_TEST(interlocked_fragments_go_in_the_order_of_their_draws)
{
    const struct image sums = make_image((struct image){.format = VK_FORMAT_R32_UINT});
    fill_level(&sums, 0, 0);
    begin_rendering(0, NULL, NULL);
    use_shaders(NULL, GLSL(
        layout(pixel_interlock_ordered) in;
        layout(binding = 3, r32ui) coherent uniform uimage2D sums;
        void main() {
            beginInvocationInterlockARB();
            imageStore(sums, ivec2(gl_FragCoord), 10 * imageLoad(sums, ivec2(gl_FragCoord)) + value);
            endInvocationInterlockARB();
        }));
    bind_image(STORAGE_IMAGE_3, sums.view, VK_NULL_HANDLE);
    for (uint32_t digit = 1; digit <= 5; digit++) {
        push(value, digit);
        fill_viewport(BLANK);
    }
    vkCmdEndRendering(commands);
    look_at(&sums, 0);
    expect_all(12345);
}

/* Half of 511 pixels reach from this centre to 31.25. */
VULKAN_TEST(a_point_is_no_larger_than_the_limit)
{
    only_on_quince();
    begin_target();
    use_shaders(GLSL(
        void main() {
            gl_Position = vec4(-224.25 / 32 - 1, 0, 0, 1);
            gl_PointSize = 10000;
        }), GLSL(
        layout(location = 0) out vec4 result;
        void main() { result = vec4(1); }));
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_POINT_LIST);
    vkCmdDraw(commands, 1, 1, 0, 0);
    vkCmdEndRendering(commands);
    expect_rectangle(0, 0, 31, SIZE, WHITE);
    expect_rectangle(31, 0, 33, SIZE, BLANK);
}

VULKAN_TEST(each_stage_reads_its_own_constant_table)
{
    begin_target();
    use_shaders(GLSL(
        const vec4 corners[5] = {{9, 9, 0, 1}, {9, 9, 0, 1}, {-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}};
        void main() { gl_Position = corners[gl_VertexIndex]; }),
           GLSL(
        const vec4 colours[5] = {{1, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}, {1, 1, 1, 1}, {0, 0, 0, 0}};
        layout(location = 0) out vec4 result;
        void main() { result = colours[int(gl_FragCoord.x) / 16]; }));
    vkCmdDraw(commands, 3, 1, 2, 0);
    vkCmdEndRendering(commands);

    expect_rectangle(0, 0, 16, SIZE, RED);
    expect_rectangle(16, 0, 16, SIZE, GREEN);
    expect_rectangle(32, 0, 16, SIZE, BLUE);
}

VULKAN_TEST(an_attribute_of_three_doubles_takes_two_locations)
{
    const struct buffer values = make_buffer((double[]){9, 0, 1 + 0x1p-40, 0.25}, 32);
    begin_target();
    use_shaders(GLSL(
        layout(location = 1) in dvec3 given;
        layout(location = 0) flat out vec4 shade;
        void main() {
            gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
            shade = vec4(given.x, given.y > 1, 0, 4 * given.z);
        }), flat_colour);
    FN(vkCmdSetVertexInputEXT)(commands, 1,
                               VK(VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, .divisor = 1), 1,
                               VK(VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT, .location = 1,
                                  .offset = 8, .format = VK_FORMAT_R64G64B64_SFLOAT));
    vkCmdBindVertexBuffers(commands, 0, 1, &values.handle, &(VkDeviceSize){0});
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
    expect_rectangle(0, 0, SIZE, SIZE, GREEN);
}

VULKAN_TEST(a_viewport_that_begins_on_a_pixels_centre_has_that_pixel)
{
    use_shaders(NULL, NULL);
    begin_target();
    vkCmdSetViewportWithCount(commands, 1, &(VkViewport){1.5f, 1.5f, 8, 8, 0, 1});
    fill_viewport(GREEN);
    vkCmdEndRendering(commands);
    expect_rectangle(1, 1, 8, 8, GREEN);
    expect_rectangle(9, 0, 1, SIZE, BLANK);
}
