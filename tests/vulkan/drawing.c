/* The passes, dynamic state and draws that the tests are written with. */
#include "harness.h"

#define MAX_COLOURS 8

VkClearValue clear_colour(uint32_t colour)
{
    VkClearValue value;
    for (int i = 0; i < 4; i++)
        value.color.float32[i] = (float)(uint8_t)(colour >> 8 * i) / 255.0f;
    return value;
}

VkRenderingAttachmentInfo attach(const struct image *image, VkAttachmentLoadOp load,
                                 VkAttachmentStoreOp store)
{
    return *VK(RENDERING_ATTACHMENT_INFO, .imageView = image->view, .imageLayout = GENERAL,
               .loadOp = load, .storeOp = store);
}

void begin_rendering(uint32_t count, const VkRenderingAttachmentInfo *colours,
                     const VkRenderingAttachmentInfo *depth)
{
    vkCmdBeginRendering(commands, VK(RENDERING_INFO, .renderArea.extent = {SIZE, SIZE},
                                     .layerCount = 1, .colorAttachmentCount = count,
                                     .pColorAttachments = colours, .pDepthAttachment = depth));
}

void begin_target(void)
{
    const VkRenderingAttachmentInfo colour = attach(&target, LOAD, STORE);
    begin_rendering(1, &colour, NULL);
}

void set_usual_state(void)
{
    const VkBool32 none[MAX_COLOURS] = {0};
    const VkColorComponentFlags all[MAX_COLOURS] = {0xf, 0xf, 0xf, 0xf, 0xf, 0xf, 0xf, 0xf};

    FN(vkCmdSetVertexInputEXT)(commands, 0, NULL, 0, NULL);
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    vkCmdSetPrimitiveRestartEnable(commands, false);
    vkCmdSetViewportWithCount(commands, 1, &(VkViewport){0, 0, SIZE, SIZE, 0, 1});
    vkCmdSetScissorWithCount(commands, 1, &(VkRect2D){.extent = {SIZE, SIZE}});
    FN(vkCmdSetDepthClipNegativeOneToOneEXT)(commands, false);

    vkCmdSetRasterizerDiscardEnable(commands, false);
    vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
    vkCmdSetFrontFace(commands, VK_FRONT_FACE_COUNTER_CLOCKWISE);
    vkCmdSetLineWidth(commands, 1);
    vkCmdSetDepthBiasEnable(commands, false);
    FN(vkCmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
    FN(vkCmdSetDepthClampEnableEXT)(commands, false);
    FN(vkCmdSetProvokingVertexModeEXT)(commands, VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT);
    FN(vkCmdSetLineRasterizationModeEXT)(commands, VK_LINE_RASTERIZATION_MODE_DEFAULT);

    FN(vkCmdSetRasterizationSamplesEXT)(commands, VK_SAMPLE_COUNT_1_BIT);
    FN(vkCmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_4_BIT, &(VkSampleMask){0xf});
    FN(vkCmdSetAlphaToCoverageEnableEXT)(commands, false);
    FN(vkCmdSetAlphaToOneEnableEXT)(commands, false);

    vkCmdSetDepthTestEnable(commands, false);
    vkCmdSetDepthWriteEnable(commands, true);
    vkCmdSetDepthCompareOp(commands, VK_COMPARE_OP_LESS);
    vkCmdSetDepthBoundsTestEnable(commands, false);
    vkCmdSetStencilTestEnable(commands, false);

    FN(vkCmdSetLogicOpEnableEXT)(commands, false);
    FN(vkCmdSetColorBlendEnableEXT)(commands, 0, MAX_COLOURS, none);
    FN(vkCmdSetColorWriteMaskEXT)(commands, 0, MAX_COLOURS, all);
}

void set_colour(uint32_t colour)
{
    const VkClearValue value = clear_colour(colour);
    const float *channels = value.color.float32;
    push(colour, channels[0], channels[1], channels[2], channels[3]);
}

static float to_clip(int position)
{
    return 2.0f * (float)position / SIZE - 1.0f;
}

void set_rectangle(int x, int y, int width, int height)
{
    push(rectangle, to_clip(x), to_clip(y), to_clip(x + width), to_clip(y + height));
}

void draw_rectangle(int x, int y, int width, int height, uint32_t colour)
{
    set_colour(colour);
    set_rectangle(x, y, width, height);
    vkCmdDraw(commands, 6, 1, 0, 0);
}

void fill_viewport(uint32_t colour)
{
    draw_rectangle(0, 0, SIZE, SIZE, colour);
}
