/* Begins, splits and ends renderings. */
#include "driver/vulkan/rendering.h"

#include "driver/runtime/resolve.h"
#include "driver/vulkan/command_buffer.h"

/* Up to this, a pass leaves its geometry in the heap, so that the next need not wait for it. */
#define MOST_CARRIED_HEAP_B (UINT64_C(4) << 20)

struct qn_vk_subpass qn_vk_whole_subpass(const struct qn_vk_rendering *rendering)
{
    struct qn_vk_subpass subpass = {.attachments = rendering->target.mask};
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        subpass.colours[i] = rendering->views[i] ? i : QN_VK_NO_ATTACHMENT;
    return subpass;
}

unsigned qn_vk_input_attachment(const struct qn_vk_command_buffer *cmd, unsigned input)
{
    const struct qn_vk_subpass *subpass = &cmd->state.rendering.subpass;
    const struct vk_input_attachment_location_state *map = &cmd->vk.dynamic_graphics_state.ial;
    if (subpass->has_inputs)
        return subpass->inputs[input];
    for (unsigned i = 0; i < MIN2(map->color_attachment_count, QN_MAX_ATTACHMENTS); i++) {
        if (map->color_map[i] == input)
            return subpass->colours[i];
    }
    if (map->depth_att == input)
        return QN_ATTACHMENT_DEPTH;
    return map->stencil_att == input ? QN_ATTACHMENT_STENCIL : QN_VK_NO_ATTACHMENT;
}

bool qn_vk_open_pass(struct qn_vk_command_buffer *cmd, unsigned samples)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    if (rendering->is_open && rendering->target.samples == samples)
        return true;
    qn_vk_split_pass(cmd, "the count of samples changed");
    rendering->target.samples = samples;
    rendering->is_open = qn_pass_begin(&cmd->pass, &cmd->job, &rendering->target);
    cmd->job.out_of_memory |= !rendering->is_open;
    cmd->pass.loaded = rendering->loaded;
    cmd->state.occlusion.has_counter = false;
    cmd->state.graphics.dirty = QN_VK_DIRTY_ALL;
    return rendering->is_open;
}

/* What the pass has not changed is in memory already. */
static void close_pass(struct qn_vk_command_buffer *cmd, uint32_t stored)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    if (!rendering->is_open)
        return;
    cmd->pass.stored = stored & rendering->written;
    if (cmd->pass.stored || qn_render_draw_count(cmd->pass.render) || rendering->has_kernels)
        qn_vk_add_render(cmd);
    if (cmd->state.heap_claim.reserved_B > MOST_CARRIED_HEAP_B)
        qn_vk_reuse_heap(cmd);
    rendering->loaded |= rendering->written;
    rendering->written = rendering->load_clears = 0;
    rendering->is_open = rendering->writes_memory = rendering->has_kernels = false;
    rendering->has_barrier = rendering->barrier_follows_stores = false;
    rendering->barrier_shows_to_images = false;
}

void qn_vk_split_pass(struct qn_vk_command_buffer *cmd, const char *why)
{
    if (!cmd->state.rendering.is_open)
        return;
    if (why)
        qn_perf_warning("a pass ends early: %s", why);
    close_pass(cmd, UINT32_MAX);
    cmd->state.render_awaits |= QN_VK_RENDERS;
}

void qn_vk_note_barrier(struct qn_vk_rendering *rendering, VkAccessFlags2 later_access)
{
    const VkAccessFlags2 through_images =
        VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_MEMORY_READ_BIT |
        VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT;
    if (!rendering->is_open)
        return;
    rendering->has_barrier = true;
    rendering->barrier_follows_stores |= rendering->writes_memory;
    rendering->barrier_shows_to_images |= rendering->written && (later_access & through_images);
}

/* ---- Beginning ---- */

static const VkRenderingAttachmentInfo *find_attachment(const VkRenderingInfo *info, unsigned index)
{
    const VkRenderingAttachmentInfo *found = NULL;
    if (index == QN_ATTACHMENT_DEPTH)
        found = info->pDepthAttachment;
    else if (index == QN_ATTACHMENT_STENCIL)
        found = info->pStencilAttachment;
    else if (index < info->colorAttachmentCount)
        found = &info->pColorAttachments[index];
    return found && found->imageView ? found : NULL;
}

static bool covers(const VkRenderingInfo *info, const struct vk_image_view *view)
{
    const VkRect2D *area = &info->renderArea;
    return !area->offset.x && !area->offset.y && area->extent.width >= view->extent.width &&
           area->extent.height >= view->extent.height && !(info->viewMask & (info->viewMask + 1));
}

/* The GPU loads and stores whole tiles, so what lies outside the area must be loaded to be kept. A
 * partial render stores everything, so even what is not to be stored must be. */
static void add_attachment(struct qn_vk_rendering *rendering, const VkRenderingInfo *info,
                           unsigned index, const VkRenderingAttachmentInfo *attachment)
{
    VK_FROM_HANDLE(qn_vk_image_view, view, attachment->imageView);
    struct qn_target *target = &rendering->target;
    const uint32_t bit = BITFIELD_BIT(index);

    rendering->views[index] = view;
    target->attachments[index] = view->attachment;
    target->mask |= bit;
    target->samples = view->vk.image->samples;
    target->width_px = MIN2(target->width_px, view->vk.extent.width);
    target->height_px = MIN2(target->height_px, view->vk.extent.height);

    if ((view->vk.image->usage | view->vk.image->stencil_usage) &
        VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT)
        rendering->fed_back |= bit;
    if (covers(info, &view->vk))
        rendering->covered |= bit;
    if (!(rendering->covered & bit) || (info->flags & VK_RENDERING_RESUMING_BIT) ||
        (attachment->loadOp != VK_ATTACHMENT_LOAD_OP_CLEAR &&
         attachment->loadOp != VK_ATTACHMENT_LOAD_OP_DONT_CARE))
        rendering->loaded |= bit;
}

/* Of the parts of a suspended rendering, only the last says what is stored and resolved. */
static void plan_end(struct qn_vk_rendering *rendering, const VkRenderingInfo *info)
{
    rendering->suspends = info->flags & VK_RENDERING_SUSPENDING_BIT;
    rendering->stored = 0;
    u_foreach_bit(i, rendering->target.mask) {
        const VkRenderingAttachmentInfo *attachment = find_attachment(info, i);
        if (rendering->suspends || attachment->storeOp == VK_ATTACHMENT_STORE_OP_STORE)
            rendering->stored |= BITFIELD_BIT(i);
        if (!rendering->suspends && attachment->resolveMode && attachment->resolveImageView) {
            rendering->resolve_views[i] =
                qn_vk_image_view_from_handle(attachment->resolveImageView);
            rendering->resolve_modes[i] = attachment->resolveMode;
        }
    }
}

static uint16_t render_size_px(int32_t start_px, uint32_t size_px)
{
    return CLAMP(align(start_px + size_px, QN_HW_TILE_SIZE_PX), 1, QN_HW_MAX_RENDER_SIZE_PX);
}

/* Doubling keeps the splits few. */
static uint16_t grow_px(uint16_t size_px, int64_t reached_px, int32_t start_px, uint32_t area_px)
{
    const unsigned most_px = render_size_px(start_px, area_px);
    return MAX2(size_px, MIN2(util_next_power_of_two(MIN2(reached_px, most_px)), most_px));
}

void qn_vk_reach(struct qn_vk_command_buffer *cmd, const VkRect2D *scissor)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    struct qn_target *target = &rendering->target;
    const VkRect2D *area = &rendering->area;
    const uint16_t width_px = grow_px(target->width_px, scissor->offset.x + scissor->extent.width,
                                      area->offset.x, area->extent.width);
    const uint16_t height_px =
        grow_px(target->height_px, scissor->offset.y + scissor->extent.height, area->offset.y,
                area->extent.height);

    if (width_px == target->width_px && height_px == target->height_px)
        return;
    qn_vk_split_pass(cmd, "a draw reaches further, and there are no attachments");
    target->width_px = width_px;
    target->height_px = height_px;
}

static void reset_attachment_maps(struct vk_command_buffer *cmd)
{
    struct vk_dynamic_graphics_state *dynamic = &cmd->dynamic_graphics_state;
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        dynamic->cal.color_map[i] = dynamic->ial.color_map[i] = i;
    dynamic->ial.color_attachment_count = MESA_VK_COLOR_ATTACHMENT_COUNT_UNKNOWN;
    dynamic->ial.depth_att = dynamic->ial.stencil_att = MESA_VK_ATTACHMENT_NO_INDEX;
}

void qn_vk_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    const VkRect2D *area = &info->renderArea;
    VkClearValue values[QN_ATTACHMENT_COUNT];
    uint32_t cleared = 0;

    reset_attachment_maps(&cmd->vk);
    if (rendering->is_suspended) {
        /* Nothing may come between the parts, and they have the same attachments. */
        assert(info->flags & VK_RENDERING_RESUMING_BIT);
        rendering->is_suspended = false;
        plan_end(rendering, info);
        cmd->state.graphics.dirty = QN_VK_DIRTY_ALL;
        return;
    }
    *rendering = (struct qn_vk_rendering){
        .area = *area,
        .target.layers = info->viewMask ? util_last_bit(info->viewMask) : info->layerCount,
        .view_mask = info->viewMask,
        .target.width_px = render_size_px(area->offset.x, area->extent.width),
        .target.height_px = render_size_px(area->offset.y, area->extent.height),
    };
    for (unsigned i = 0; i < QN_ATTACHMENT_COUNT; i++) {
        const VkRenderingAttachmentInfo *attachment = find_attachment(info, i);
        if (!attachment)
            continue;
        add_attachment(rendering, info, i, attachment);
        values[i] = attachment->clearValue;
        cleared |= attachment->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR ? BITFIELD_BIT(i) : 0;
    }
    if (!rendering->target.mask) {
        rendering->target.width_px = rendering->target.height_px = QN_HW_TILE_SIZE_PX;
        rendering->target.layers = MAX2(util_last_bit(info->viewMask), 1);
    }
    rendering->subpass = qn_vk_whole_subpass(rendering);
    plan_end(rendering, info);

    if (info->flags & VK_RENDERING_RESUMING_BIT) {
        cmd->state.render_awaits |= QN_VK_RENDERS;
    } else if (area->extent.width && area->extent.height) {
        const VkClearRect whole = {*area, 0, info->viewMask ? 1 : info->layerCount};
        qn_vk_clear(cmd, cleared, values, &whole, 1, (struct qn_vk_condition){0});
        rendering->load_clears = cleared;
    }
}

/* ---- Ending ---- */

/* Returns the attachments that are left for another pass to resolve. */
static uint32_t resolve_from_tile(struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    const VkRect2D *area = &rendering->area;
    uint32_t left = 0;

    for (unsigned i = 0; i < QN_ATTACHMENT_COUNT; i++) {
        if (!rendering->resolve_views[i] || !qn_vk_open_pass(cmd, rendering->target.samples))
            continue;
        const struct qn_resolve resolve = {
            .attachment = i,
            .to = &rendering->resolve_views[i]->attachment,
            .averages = rendering->resolve_modes[i] == VK_RESOLVE_MODE_AVERAGE_BIT,
            .area = {area->offset.x, area->offset.y, area->offset.x + area->extent.width,
                     area->offset.y + area->extent.height},
            .layer_mask = rendering->view_mask,
        };
        if (i < QN_MAX_ATTACHMENTS)
            qn_pass_resolve(&cmd->pass, &resolve);
        else
            left |= BITFIELD_BIT(i);
    }
    return left;
}

static void resolve_from_memory(struct qn_vk_command_buffer *cmd, uint32_t mask)
{
    const struct qn_vk_rendering *rendering = &cmd->state.rendering;
    VkRenderingAttachmentInfo attachments[QN_ATTACHMENT_COUNT] = {0};
    u_foreach_bit(i, mask) {
        attachments[i] = (VkRenderingAttachmentInfo){
            .imageView = qn_vk_image_view_to_handle(rendering->views[i]),
            .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
            .resolveMode = rendering->resolve_modes[i],
            .resolveImageView = qn_vk_image_view_to_handle(rendering->resolve_views[i]),
            .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL,
        };
    }
    const VkRenderingInfo info = {
        .renderArea = rendering->area,
        .layerCount = rendering->target.layers,
        .viewMask = rendering->view_mask,
        .colorAttachmentCount = QN_MAX_ATTACHMENTS,
        .pColorAttachments = attachments,
        .pDepthAttachment = &attachments[QN_ATTACHMENT_DEPTH],
        .pStencilAttachment = &attachments[QN_ATTACHMENT_STENCIL],
    };
    struct qn_vk_saved_state saved;
    cmd->state.render_awaits |= QN_VK_RENDERS;
    qn_vk_meta_begin(cmd, &saved);
    vk_meta_resolve_rendering(&cmd->vk, &cmd->device->meta, &info);
    qn_vk_meta_end(cmd, &saved);
}

void qn_vk_end_rendering(struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    const bool is_empty = !rendering->area.extent.width || !rendering->area.extent.height;
    const uint32_t unresolved = is_empty ? 0 : resolve_from_tile(cmd);

    close_pass(cmd, rendering->stored | unresolved);
    if (unresolved)
        resolve_from_memory(cmd, unresolved);
    *rendering = (struct qn_vk_rendering){0};
    qn_vk_write_waiting_timestamps(cmd);
}

void qn_vk_CmdEndRendering(VkCommandBuffer handle)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    if (cmd->state.rendering.suspends)
        cmd->state.rendering.is_suspended = true;
    else
        qn_vk_end_rendering(cmd);
}
