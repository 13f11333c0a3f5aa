/* Blits and resolves, which Mesa's vk_meta draws, and the state that must survive that. */
#include "driver/vulkan/command_buffer.h"

#define MAX_META_VERTICES_B 65536

static VkResult place_buffer(struct vk_command_buffer *base, UNUSED struct vk_meta_device *meta,
                             VkBuffer handle, void **map)
{
    VK_FROM_HANDLE(qn_vk_buffer, buffer, handle);
    const struct qn_span span = qn_job_allocate(&qn_vk_command_buffer(base)->job, buffer->vk.size);
    buffer->address = span.gpu;
    *map = span.cpu;
    return span.cpu ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

VkResult qn_vk_meta_init(struct qn_vk_device *device)
{
    struct vk_meta_device *meta = &device->meta;
    VkResult result = vk_meta_device_init(&device->vk, meta);
    meta->use_layered_rendering = true;
    meta->use_stencil_export = true;
    meta->use_rect_list_pipeline = true;
    meta->max_bind_map_buffer_size_B = MAX_META_VERTICES_B;
    meta->cmd_bind_map_buffer = place_buffer;
    return result;
}

void qn_vk_meta_begin(struct qn_vk_command_buffer *cmd, struct qn_vk_saved_state *saved)
{
    struct qn_vk_state *state = &cmd->state;
    *saved = (struct qn_vk_saved_state){
        .dynamic = cmd->vk.dynamic_graphics_state,
        .vertex_input = state->graphics.vertex_input,
        .compute_shader = state->compute_shader,
        .xfb_counters_address = state->graphics.xfb.counters_address,
        .counted = state->counts.mask,
        .vertex_buffer = state->graphics.vertex_buffers[0],
        .bindings = state->bindings[QN_VK_POINT_GRAPHICS],
        .constants = state->constants,
        .condition = state->condition,
        .occlusion = state->occlusion.mode,
        .pipeline_stages = cmd->vk.pipeline_shader_stages,
    };
    memcpy(saved->shaders, state->graphics.shaders, sizeof(saved->shaders));
    state->graphics.xfb.counters_address = 0;
    state->counts.mask = 0;
    state->condition.address = 0;
    state->occlusion.mode = QN_HW_OCCLUSION_OFF;
    state->graphics.dirty = QN_VK_DIRTY_ALL;
}

void qn_vk_meta_end(struct qn_vk_command_buffer *cmd, const struct qn_vk_saved_state *saved)
{
    struct qn_vk_state *state = &cmd->state;
    cmd->vk.dynamic_graphics_state = saved->dynamic;
    cmd->vk.pipeline_shader_stages = saved->pipeline_stages;
    state->graphics.vertex_input = saved->vertex_input;
    state->compute_shader = saved->compute_shader;
    memcpy(state->graphics.shaders, saved->shaders, sizeof(saved->shaders));
    state->graphics.xfb.counters_address = saved->xfb_counters_address;
    state->counts.mask = saved->counted;
    state->graphics.vertex_buffers[0] = saved->vertex_buffer;
    state->graphics.dirty = QN_VK_DIRTY_ALL;
    state->bindings[QN_VK_POINT_GRAPHICS] = saved->bindings;
    state->constants = saved->constants;
    state->constants_address = 0;
    state->condition = saved->condition;
    state->occlusion.mode = saved->occlusion;
}

void qn_vk_CmdBlitImage2(VkCommandBuffer handle, const VkBlitImageInfo2 *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    struct qn_vk_saved_state saved;
    qn_vk_meta_begin(cmd, &saved);
    vk_meta_blit_image2(&cmd->vk, &cmd->device->meta, info);
    qn_vk_meta_end(cmd, &saved);
}

void qn_vk_CmdResolveImage2(VkCommandBuffer handle, const VkResolveImageInfo2 *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    struct qn_vk_saved_state saved;
    qn_vk_meta_begin(cmd, &saved);
    vk_meta_resolve_image2(&cmd->vk, &cmd->device->meta, info);
    qn_vk_meta_end(cmd, &saved);
}
