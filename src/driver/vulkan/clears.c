/* Clears of images and of attachments. */
#include "driver/vulkan/command_buffer.h"
#include "driver/vulkan/image.h"
#include "util/format/u_format.h"

static void fill_range(struct qn_vk_command_buffer *cmd, VkImage handle,
                       const VkImageSubresourceRange *range, VkImageAspectFlags aspect,
                       const void *texel, unsigned texel_B)
{
    VK_FROM_HANDLE(vk_image, image, handle);
    VkImageSubresourceLayers layers = {aspect, range->baseMipLevel, range->baseArrayLayer,
                                       range->layerCount};
    for (uint32_t i = vk_image_subresource_level_count(image, range); i--; layers.mipLevel++) {
        const struct qn_vk_image_box box =
            qn_vk_image_box(handle, &layers, aspect, (VkOffset3D){0},
                            vk_image_mip_level_extent(image, layers.mipLevel));
        qn_job_fill_level(&cmd->job, &box.part, box.layers, texel, texel_B);
    }
}

void qn_vk_CmdClearColorImage(VkCommandBuffer cmd, VkImage image, UNUSED VkImageLayout layout,
                              const VkClearColorValue *colour, uint32_t count,
                              const VkImageSubresourceRange *ranges)
{
    const enum pipe_format format = qn_vk_image_from_handle(image)->planes[0].format;
    uint32_t texel[4] = {0};
    util_format_pack_rgba(format, texel, colour, 1);
    for (uint32_t i = 0; i < count; i++) {
        fill_range(qn_vk_command_buffer_from_handle(cmd), image, &ranges[i],
                   VK_IMAGE_ASPECT_COLOR_BIT, texel, util_format_get_blocksize(format));
    }
}

void qn_vk_CmdClearDepthStencilImage(VkCommandBuffer handle, VkImage image,
                                     UNUSED VkImageLayout layout,
                                     const VkClearDepthStencilValue *value, uint32_t count,
                                     const VkImageSubresourceRange *ranges)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const bool is_narrow = qn_format_is_depth16(qn_vk_image_from_handle(image)->planes[0].format);
    const uint16_t narrow = (uint16_t)lrint((double)SATURATE(value->depth) * UINT16_MAX);
    const uint8_t stencil = (uint8_t)value->stencil;

    for (const VkImageSubresourceRange *range = ranges; range < ranges + count; range++) {
        if (range->aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT) {
            fill_range(cmd, image, range, VK_IMAGE_ASPECT_DEPTH_BIT,
                       is_narrow ? (const void *)&narrow : &value->depth,
                       is_narrow ? sizeof(narrow) : sizeof(value->depth));
        }
        if (range->aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT)
            fill_range(cmd, image, range, VK_IMAGE_ASPECT_STENCIL_BIT, &stencil, sizeof(stencil));
    }
}

/* The attachments that a clear names, with its value in `values` for each. */
static uint32_t find_cleared(const struct qn_vk_rendering *rendering,
                             const VkClearAttachment *clear,
                             VkClearValue values[QN_ATTACHMENT_COUNT])
{
    const struct qn_vk_subpass *subpass = &rendering->subpass;
    uint32_t mask = (clear->aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT ? QN_DEPTH_BIT : 0) |
                    (clear->aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT ? QN_STENCIL_BIT : 0);
    if ((clear->aspectMask & VK_IMAGE_ASPECT_COLOR_BIT) &&
        clear->colorAttachment < QN_MAX_ATTACHMENTS &&
        subpass->colours[clear->colorAttachment] != QN_VK_NO_ATTACHMENT)
        mask |= BITFIELD_BIT(subpass->colours[clear->colorAttachment]);
    mask &= subpass->attachments;
    u_foreach_bit(i, mask)
        values[i] = clear->clearValue;
    return mask;
}

void qn_vk_CmdClearAttachments(VkCommandBuffer handle, uint32_t count,
                               const VkClearAttachment *clears, uint32_t rect_count,
                               const VkClearRect *rects)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    VkClearValue values[QN_ATTACHMENT_COUNT];
    uint32_t mask = 0;
    for (uint32_t i = 0; i < count; i++)
        mask |= find_cleared(&cmd->state.rendering, &clears[i], values);
    qn_vk_clear(cmd, mask, values, rects, rect_count, cmd->state.condition);
}

static bool is_whole_area(const struct qn_vk_rendering *rendering, const VkClearRect *rect)
{
    return memcmp(&rect->rect, &rendering->area, sizeof(rect->rect)) == 0 &&
           !rect->baseArrayLayer &&
           (rendering->view_mask || rect->layerCount == rendering->target.layers);
}

/* Before the first draw, the tile can start out cleared. Returns the attachments that it took. */
static uint32_t clear_in_background(struct qn_vk_command_buffer *cmd, uint32_t mask,
                                    const VkClearValue values[QN_ATTACHMENT_COUNT])
{
    mask &= cmd->state.rendering.covered & qn_pass_clearable(&cmd->pass);
    u_foreach_bit(i, mask) {
        struct qn_clear_values value = {.depth = values[i].depthStencil.depth,
                                        .stencil = (uint8_t)values[i].depthStencil.stencil};
        memcpy(value.colour, &values[i].color, sizeof(value.colour));
        qn_pass_clear(&cmd->pass, BITFIELD_BIT(i), &value);
    }
    cmd->state.rendering.written |= mask;
    return mask;
}

static VkClearAttachment describe_clear(struct vk_meta_rendering_info *meta, unsigned attachment,
                                        VkFormat format, VkClearValue value)
{
    if (attachment == QN_ATTACHMENT_DEPTH) {
        meta->depth_attachment_format = format;
        return (VkClearAttachment){VK_IMAGE_ASPECT_DEPTH_BIT, 0, value};
    }
    if (attachment == QN_ATTACHMENT_STENCIL) {
        meta->stencil_attachment_format = format;
        return (VkClearAttachment){VK_IMAGE_ASPECT_STENCIL_BIT, 0, value};
    }
    meta->color_attachment_count = attachment + 1;
    meta->color_attachment_formats[attachment] = format;
    meta->color_attachment_write_masks[attachment] = BITFIELD_MASK(4);
    if (vk_format_is_srgb(format))
        qn_round_to_srgb_codes(value.color.float32);
    return (VkClearAttachment){VK_IMAGE_ASPECT_COLOR_BIT, attachment, value};
}

/* Every draw is made for each view, so vk_meta is told of none. */
static void draw_clears(struct qn_vk_command_buffer *cmd, uint32_t mask,
                        const VkClearValue values[QN_ATTACHMENT_COUNT], const VkClearRect *rects,
                        uint32_t rect_count, struct qn_vk_condition condition)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    struct vk_meta_rendering_info meta = {.samples = rendering->target.samples};
    VkClearAttachment clears[QN_ATTACHMENT_COUNT];
    unsigned count = 0;
    u_foreach_bit(i, mask)
        clears[count++] = describe_clear(&meta, i, rendering->views[i]->vk.format, values[i]);

    const struct qn_vk_subpass subpass = rendering->subpass;
    struct qn_vk_saved_state saved;
    qn_vk_meta_begin(cmd, &saved);
    cmd->state.condition = condition;
    rendering->subpass = qn_vk_whole_subpass(rendering);
    vk_meta_clear_attachments(&cmd->vk, &cmd->device->meta, &meta, count, clears, rect_count,
                              rects);
    rendering->subpass = subpass;
    qn_vk_meta_end(cmd, &saved);
}

void qn_vk_clear(struct qn_vk_command_buffer *cmd, uint32_t mask,
                 const VkClearValue values[QN_ATTACHMENT_COUNT], const VkClearRect *rects,
                 uint32_t rect_count, struct qn_vk_condition condition)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    if (!mask || !qn_vk_open_pass(cmd, rendering->target.samples))
        return;
    if (rect_count == 1 && is_whole_area(rendering, rects) && !condition.address &&
        !qn_render_draw_count(cmd->pass.render))
        mask &= ~clear_in_background(cmd, mask, values);
    if (mask)
        draw_clears(cmd, mask, values, rects, rect_count, condition);
}
