/*
 * Render pass objects. Mesa makes a rendering of each subpass, which would send every attachment
 * through memory in between. So where the attachments of all subpasses fit in one tile, they are
 * one rendering here, in which a subpass only chooses what its draws see.
 */
#include "driver/vulkan/command_buffer.h"
#include "vk_common_entrypoints.h"
#include "vk_framebuffer.h"
#include "vk_render_pass.h"

/* For each attachment of a rendering, that of the render pass object, or VK_ATTACHMENT_UNUSED. */
struct tile_plan {
    uint32_t attachments[QN_ATTACHMENT_COUNT];
};

static unsigned find_in_plan(const struct tile_plan *plan, uint32_t attachment)
{
    for (unsigned i = 0; attachment != VK_ATTACHMENT_UNUSED && i < QN_ATTACHMENT_COUNT; i++) {
        if (plan->attachments[i] == attachment)
            return i;
    }
    return QN_VK_NO_ATTACHMENT;
}

static bool add_colour(struct tile_plan *plan, uint32_t attachment)
{
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        if (plan->attachments[i] == attachment || plan->attachments[i] == VK_ATTACHMENT_UNUSED) {
            plan->attachments[i] = attachment;
            return true;
        }
    }
    return attachment == VK_ATTACHMENT_UNUSED;
}

static bool add_depth_stencil(struct tile_plan *plan, const struct vk_subpass *subpass)
{
    uint32_t *kept = &plan->attachments[QN_ATTACHMENT_DEPTH];
    if (subpass->depth_stencil_attachment && *kept == VK_ATTACHMENT_UNUSED)
        *kept = subpass->depth_stencil_attachment->attachment;
    return !subpass->depth_stencil_attachment ||
           *kept == subpass->depth_stencil_attachment->attachment;
}

static struct tile_plan empty_plan(void)
{
    struct tile_plan plan;
    for (unsigned i = 0; i < QN_ATTACHMENT_COUNT; i++)
        plan.attachments[i] = VK_ATTACHMENT_UNUSED;
    return plan;
}

/* What Mesa's rendering of one subpass has. */
static struct tile_plan plan_one(const struct vk_subpass *subpass)
{
    struct tile_plan plan = empty_plan();
    for (uint32_t i = 0; i < subpass->color_count; i++)
        plan.attachments[i] = subpass->color_attachments[i].attachment;
    add_depth_stencil(&plan, subpass);
    return plan;
}

static bool fits_in_tile(const struct vk_render_pass *pass, const struct tile_plan *plan)
{
    struct qn_tile_format tile = {0};
    struct qn_tile_layout layout;
    for (unsigned i = 0; i < QN_ATTACHMENT_COUNT; i++) {
        if (plan->attachments[i] == VK_ATTACHMENT_UNUSED)
            continue;
        const struct vk_render_pass_attachment *attachment =
            &pass->attachments[plan->attachments[i]];
        if (tile.samples && tile.samples != attachment->samples)
            return false;
        tile.samples = attachment->samples;
        if (i < QN_MAX_ATTACHMENTS)
            tile.formats[i] = vk_format_to_pipe_format(attachment->format);
    }
    return tile.samples && qn_tile_layout_init(&layout, &tile);
}

/* An attachment outside the tile must need no clear, and only the last subpass may resolve. A
 * subpass without attachments may have any count of samples. */
static bool can_share_tile(const struct vk_render_pass *pass, const struct tile_plan *plan,
                           const struct vk_subpass *subpass)
{
    const bool is_last = subpass == &pass->subpasses[pass->subpass_count - 1];
    bool draws_to_any = subpass->depth_stencil_attachment;
    for (uint32_t i = 0; i < subpass->color_count; i++) {
        draws_to_any |= subpass->color_attachments[i].attachment != VK_ATTACHMENT_UNUSED;
        if (subpass->color_attachments[i].resolve && !is_last)
            return false;
    }
    for (uint32_t i = 0; i < subpass->input_count; i++) {
        const uint32_t input = subpass->input_attachments[i].attachment;
        if (input != VK_ATTACHMENT_UNUSED && find_in_plan(plan, input) == QN_VK_NO_ATTACHMENT &&
            (pass->attachments[input].load_op == VK_ATTACHMENT_LOAD_OP_CLEAR ||
             pass->attachments[input].stencil_load_op == VK_ATTACHMENT_LOAD_OP_CLEAR))
            return false;
    }
    return draws_to_any && subpass->view_mask == pass->subpasses[0].view_mask &&
           !subpass->depth_stencil_resolve_attachment;
}

/* Returns false if the subpasses cannot be one rendering. */
static bool plan_all(const struct vk_render_pass *pass, struct tile_plan *plan)
{
    const struct vk_subpass *end = pass->subpasses + pass->subpass_count;
    bool fits = pass->subpass_count > 1;

    *plan = empty_plan();
    for (const struct vk_subpass *subpass = pass->subpasses; fits && subpass < end; subpass++) {
        for (uint32_t i = 0; i < subpass->color_count; i++)
            fits &= add_colour(plan, subpass->color_attachments[i].attachment);
        fits &= add_depth_stencil(plan, subpass);
    }
    for (const struct vk_subpass *subpass = pass->subpasses; fits && subpass < end; subpass++)
        fits = can_share_tile(pass, plan, subpass);
    return fits && fits_in_tile(pass, plan);
}

static void show_subpass(struct qn_vk_command_buffer *cmd, const struct tile_plan *plan)
{
    const struct vk_subpass *subpass = &cmd->vk.render_pass->subpasses[cmd->vk.subpass_idx];
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    struct qn_vk_subpass *shown = &rendering->subpass;

    shown->attachments = subpass->depth_stencil_attachment
                             ? rendering->target.mask & (QN_DEPTH_BIT | QN_STENCIL_BIT)
                             : 0;
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++) {
        shown->colours[i] = i < subpass->color_count
                                ? find_in_plan(plan, subpass->color_attachments[i].attachment)
                                : QN_VK_NO_ATTACHMENT;
        if (shown->colours[i] != QN_VK_NO_ATTACHMENT)
            shown->attachments |= BITFIELD_BIT(shown->colours[i]);
    }
    shown->has_inputs = true;
    for (unsigned i = 0; i < QN_MAX_INPUT_ATTACHMENTS; i++) {
        shown->inputs[i] = i < subpass->input_count
                               ? find_in_plan(plan, subpass->input_attachments[i].attachment)
                               : QN_VK_NO_ATTACHMENT;
    }
    cmd->state.graphics.dirty |= QN_VK_DIRTY_PASS;
}

static void show_own_rendering(struct qn_vk_command_buffer *cmd)
{
    const struct tile_plan plan = plan_one(&cmd->vk.render_pass->subpasses[cmd->vk.subpass_idx]);
    show_subpass(cmd, &plan);
}

/* `from` and `to` say whether a dependency must start, or end, outside the render pass. */
static void apply_dependencies(struct qn_vk_command_buffer *cmd, const struct vk_render_pass *pass,
                               bool from_outside, bool to_outside)
{
    for (uint32_t i = 0; i < pass->dependency_count; i++) {
        const struct vk_subpass_dependency *dependency = &pass->dependencies[i];
        const bool is_inner = !from_outside && !to_outside;
        if ((dependency->src_subpass == VK_SUBPASS_EXTERNAL) == from_outside &&
            (dependency->dst_subpass == VK_SUBPASS_EXTERNAL) == to_outside &&
            (!is_inner || (dependency->dst_subpass == cmd->vk.subpass_idx &&
                           dependency->src_subpass != dependency->dst_subpass)))
            qn_vk_barrier(cmd, dependency->src_stage_mask, dependency->dst_stage_mask,
                          dependency->dst_access_mask);
    }
}

static const VkImageView *find_views(const VkRenderPassBeginInfo *info)
{
    const VkRenderPassAttachmentBeginInfo *given =
        vk_find_struct_const(info->pNext, RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    return given && given->attachmentCount
               ? given->pAttachments
               : vk_framebuffer_from_handle(info->framebuffer)->attachments;
}

/* Attachments that share memory must reach it between subpasses. */
static bool any_alias(const VkImageView *views, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct qn_attachment *one = &qn_vk_image_view_from_handle(views[i])->attachment;
        for (uint32_t j = 0; j < i; j++) {
            const struct qn_attachment *other = &qn_vk_image_view_from_handle(views[j])->attachment;
            if (one->address < other->address + qn_planes_size_B(other->planes) &&
                other->address < one->address + qn_planes_size_B(one->planes) &&
                (one->planes != other->planes || one->level == other->level))
                return true;
        }
    }
    return false;
}

static VkRenderingAttachmentInfo describe_attachment(const VkRenderPassBeginInfo *info,
                                                     uint32_t index, VkImageAspectFlags aspect)
{
    VK_FROM_HANDLE(vk_render_pass, pass, info->renderPass);
    if (index == VK_ATTACHMENT_UNUSED || !(pass->attachments[index].aspects & aspect))
        return (VkRenderingAttachmentInfo){0};
    const struct vk_render_pass_attachment *attachment = &pass->attachments[index];
    const bool is_stencil = aspect == VK_IMAGE_ASPECT_STENCIL_BIT;
    VkRenderingAttachmentInfo described = {
        .imageView = find_views(info)[index],
        .loadOp = is_stencil ? attachment->stencil_load_op : attachment->load_op,
        .storeOp = is_stencil ? attachment->stencil_store_op : attachment->store_op,
    };
    if (described.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR)
        described.clearValue = info->pClearValues[index];
    return described;
}

static void begin_shared(struct qn_vk_command_buffer *cmd, const VkRenderPassBeginInfo *info,
                         const struct tile_plan *plan)
{
    VK_FROM_HANDLE(vk_render_pass, pass, info->renderPass);
    const struct vk_subpass *last = &pass->subpasses[pass->subpass_count - 1];
    const uint32_t depth_stencil = plan->attachments[QN_ATTACHMENT_DEPTH];
    const VkRenderingAttachmentInfo depth = describe_attachment(info, depth_stencil,
                                                                VK_IMAGE_ASPECT_DEPTH_BIT),
                                    stencil = describe_attachment(info, depth_stencil,
                                                                  VK_IMAGE_ASPECT_STENCIL_BIT);
    VkRenderingAttachmentInfo colours[QN_MAX_ATTACHMENTS];

    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        colours[i] = describe_attachment(info, plan->attachments[i], VK_IMAGE_ASPECT_COLOR_BIT);
    for (uint32_t i = 0; i < last->color_count; i++) {
        const struct vk_subpass_attachment *colour = &last->color_attachments[i];
        if (!colour->resolve || colour->attachment == VK_ATTACHMENT_UNUSED)
            continue;
        VkRenderingAttachmentInfo *resolved = &colours[find_in_plan(plan, colour->attachment)];
        resolved->resolveImageView = find_views(info)[colour->resolve->attachment];
        resolved->resolveMode = vk_format_is_int(pass->attachments[colour->attachment].format)
                                    ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT
                                    : VK_RESOLVE_MODE_AVERAGE_BIT;
    }
    const VkRenderingInfo rendering = {
        .renderArea = info->renderArea,
        .layerCount = vk_framebuffer_from_handle(info->framebuffer)->layers,
        .viewMask = pass->is_multiview ? last->view_mask : 0,
        .colorAttachmentCount = QN_MAX_ATTACHMENTS,
        .pColorAttachments = colours,
        .pDepthAttachment = &depth,
        .pStencilAttachment = &stencil,
    };
    cmd->vk.render_pass = pass;
    cmd->vk.subpass_idx = 0;
    apply_dependencies(cmd, pass, true, false);
    qn_vk_CmdBeginRendering(qn_vk_command_buffer_to_handle(cmd), &rendering);
    show_subpass(cmd, plan);
}

/* Mesa keeps a framebuffer only for the render passes that it runs itself. */
static bool is_shared(const struct qn_vk_command_buffer *cmd)
{
    return !cmd->vk.framebuffer;
}

void qn_vk_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                               const VkSubpassBeginInfo *subpass_info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    VK_FROM_HANDLE(vk_render_pass, pass, info->renderPass);
    struct tile_plan plan;
    if (plan_all(pass, &plan) && !any_alias(find_views(info), pass->attachment_count)) {
        begin_shared(cmd, info, &plan);
    } else {
        vk_common_CmdBeginRenderPass2(handle, info, subpass_info);
        show_own_rendering(cmd);
    }
}

void qn_vk_CmdNextSubpass2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                           const VkSubpassEndInfo *end)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    if (is_shared(cmd)) {
        struct tile_plan plan;
        plan_all(cmd->vk.render_pass, &plan);
        cmd->vk.subpass_idx++;
        apply_dependencies(cmd, cmd->vk.render_pass, false, false);
        show_subpass(cmd, &plan);
    } else {
        vk_common_CmdNextSubpass2(handle, begin, end);
        show_own_rendering(cmd);
    }
}

void qn_vk_CmdEndRenderPass2(VkCommandBuffer handle, const VkSubpassEndInfo *end)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    if (is_shared(cmd)) {
        qn_vk_CmdEndRendering(handle);
        apply_dependencies(cmd, cmd->vk.render_pass, false, true);
        vk_command_buffer_reset_render_pass(&cmd->vk);
    } else {
        vk_common_CmdEndRenderPass2(handle, end);
    }
}
