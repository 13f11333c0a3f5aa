/* Binds shaders, descriptors, push constants, vertices and indices. */
#include "driver/vulkan/command_buffer.h"
#include "driver/vulkan/descriptor_set.h"
#include "vk_descriptor_update_template.h"
#include "vk_pipeline_layout.h"

void qn_vk_bind_shaders(struct vk_command_buffer *base, uint32_t count,
                        const gl_shader_stage *stages, struct vk_shader **shaders)
{
    struct qn_vk_state *state = &qn_vk_command_buffer(base)->state;
    for (uint32_t i = 0; i < count; i++) {
        if (stages[i] == MESA_SHADER_COMPUTE) {
            state->compute_shader = qn_vk_shader(shaders[i]);
        } else if (stages[i] < QN_VK_GRAPHICS_STAGES) {
            state->graphics.shaders[stages[i]] = qn_vk_shader(shaders[i]);
            state->graphics.dirty |= QN_VK_DIRTY_SHADERS;
        }
    }
}

void qn_vk_fill_roots(struct qn_vk_command_buffer *cmd, enum qn_vk_point point,
                      uint64_t roots[QN_ROOT_COUNT])
{
    struct qn_vk_state *state = &cmd->state;
    struct qn_vk_bindings *bindings = &state->bindings[point];
    if (!bindings->sets_address)
        bindings->sets_address = qn_job_upload(&cmd->job, bindings->sets, sizeof(bindings->sets));
    if (!state->constants_address)
        state->constants_address =
            qn_job_upload(&cmd->job, &state->constants, sizeof(state->constants));

    roots[QN_ROOT_TEXTURES] = qn_tables_textures_root(cmd->device->tables);
    roots[QN_ROOT_SAMPLERS] = qn_tables_samplers_root(cmd->device->tables);
    roots[QN_VK_ROOT_SETS] = bindings->sets_address;
    roots[QN_VK_ROOT_CONSTANTS] = state->constants_address;
}

/* As a mask of enum qn_vk_point. */
static unsigned bind_points(VkShaderStageFlags stages)
{
    return (stages & (VK_SHADER_STAGE_ALL_GRAPHICS | QN_VK_MESH_STAGES)
                ? BITFIELD_BIT(QN_VK_POINT_GRAPHICS)
                : 0) |
           (stages & VK_SHADER_STAGE_COMPUTE_BIT ? BITFIELD_BIT(QN_VK_POINT_COMPUTE) : 0) |
           (stages & QN_VK_RAY_STAGES ? BITFIELD_BIT(QN_VK_POINT_RAYS) : 0);
}

static void bind_set(struct qn_vk_command_buffer *cmd, unsigned points, uint32_t number,
                     uint64_t descriptors, uint64_t dynamic_buffers)
{
    u_foreach_bit(point, points) {
        struct qn_vk_bindings *bindings = &cmd->state.bindings[point];
        bindings->sets[number].descriptors = descriptors;
        if (dynamic_buffers)
            bindings->sets[number].dynamic_buffers = dynamic_buffers;
        bindings->sets_address = 0;
    }
}

static uint64_t upload_dynamic_buffers(struct qn_vk_command_buffer *cmd,
                                       const struct qn_vk_set *set, const uint32_t *offsets_B)
{
    const uint32_t count = set->contents.layout->dynamic_count;
    const struct qn_span span = qn_job_allocate(&cmd->job, count * sizeof(*set->dynamic_buffers));
    struct qn_vk_buffer_descriptor *out = span.cpu;
    for (uint32_t i = 0; out && i < count; i++) {
        out[i] = set->dynamic_buffers[i];
        out[i].address += out[i].size_B ? offsets_B[i] : 0;
    }
    return span.gpu;
}

void qn_vk_CmdBindDescriptorSets2(VkCommandBuffer handle, const VkBindDescriptorSetsInfo *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const uint32_t *offsets_B = info->pDynamicOffsets;
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        VK_FROM_HANDLE(qn_vk_set, set, info->pDescriptorSets[i]);
        if (!set)
            continue;
        uint64_t dynamic_buffers = 0;
        if (set->contents.layout->dynamic_count) {
            dynamic_buffers = upload_dynamic_buffers(cmd, set, offsets_B);
            offsets_B += set->contents.layout->dynamic_count;
        }
        bind_set(cmd, bind_points(info->stageFlags), info->firstSet + i, set->address,
                 dynamic_buffers);
    }
}

static struct qn_vk_set_layout *layout_of_set(VkPipelineLayout layout, uint32_t set)
{
    return qn_vk_set_layout(vk_pipeline_layout_from_handle(layout)->set_layouts[set]);
}

/* A push may change only part of the set, so the whole stays on the CPU. */
static struct qn_vk_set_contents pushed_set(struct qn_vk_command_buffer *cmd,
                                            enum qn_vk_point point, VkPipelineLayout layout,
                                            uint32_t number)
{
    return (struct qn_vk_set_contents){.layout = layout_of_set(layout, number),
                                       .map = cmd->state.bindings[point].pushed_set};
}

static void bind_pushed_set(struct qn_vk_command_buffer *cmd, enum qn_vk_point point,
                            uint32_t number, const struct qn_vk_set_contents *set)
{
    qn_vk_write_immutable_samplers(set->layout, set->map, 0);
    bind_set(cmd, BITFIELD_BIT(point), number,
             qn_job_upload(&cmd->job, set->map, set->layout->fixed_size_B), 0);
}

void qn_vk_CmdPushDescriptorSet2(VkCommandBuffer handle, const VkPushDescriptorSetInfo *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    u_foreach_bit(point, bind_points(info->stageFlags)) {
        const struct qn_vk_set_contents set = pushed_set(cmd, point, info->layout, info->set);
        for (uint32_t i = 0; i < info->descriptorWriteCount; i++)
            qn_vk_apply_write(cmd->device, &set, &info->pDescriptorWrites[i]);
        bind_pushed_set(cmd, point, info->set, &set);
    }
}

void qn_vk_CmdPushDescriptorSetWithTemplate2(VkCommandBuffer handle,
                                             const VkPushDescriptorSetWithTemplateInfo *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    VK_FROM_HANDLE(vk_descriptor_update_template, template, info->descriptorUpdateTemplate);
    const enum qn_vk_point point =
        ffs((int)bind_points(vk_shader_stages_from_bind_point(template->bind_point))) - 1;
    const struct qn_vk_set_contents set = pushed_set(cmd, point, info->layout, info->set);
    qn_vk_apply_template(cmd->device, &set, template, info->pData);
    bind_pushed_set(cmd, point, info->set, &set);
}

void qn_vk_CmdBindDescriptorBuffersEXT(VkCommandBuffer handle, uint32_t count,
                                       const VkDescriptorBufferBindingInfoEXT *infos)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    for (uint32_t i = 0; i < count; i++)
        cmd->state.descriptor_buffers[i] = infos[i].address;
}

void qn_vk_CmdSetDescriptorBufferOffsets2EXT(VkCommandBuffer handle,
                                             const VkSetDescriptorBufferOffsetsInfoEXT *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    for (uint32_t i = 0; i < info->setCount; i++) {
        bind_set(cmd, bind_points(info->stageFlags), info->firstSet + i,
                 cmd->state.descriptor_buffers[info->pBufferIndices[i]] + info->pOffsets[i], 0);
    }
}

void qn_vk_CmdBindDescriptorBufferEmbeddedSamplers2EXT(
    VkCommandBuffer cmd, const VkBindDescriptorBufferEmbeddedSamplersInfoEXT *info)
{
    bind_set(qn_vk_command_buffer_from_handle(cmd), bind_points(info->stageFlags), info->set,
             layout_of_set(info->layout, info->set)->embedded->address, 0);
}

void qn_vk_CmdPushConstants2(VkCommandBuffer handle, const VkPushConstantsInfo *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    memcpy(cmd->state.constants.pushed + info->offset, info->pValues, info->size);
    cmd->state.constants_address = 0;
}

void qn_vk_CmdBindVertexBuffers2(VkCommandBuffer handle, uint32_t first, uint32_t count,
                                 const VkBuffer *buffers, const VkDeviceSize *offsets_B,
                                 const VkDeviceSize *sizes_B, const VkDeviceSize *strides_B)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    if (strides_B)
        vk_cmd_set_vertex_binding_strides(&cmd->vk, first, count, strides_B);
    for (uint32_t i = 0; i < count; i++) {
        cmd->state.graphics.vertex_buffers[first + i] =
            qn_vk_buffer_range(buffers[i], offsets_B[i], sizes_B ? sizes_B[i] : VK_WHOLE_SIZE);
    }
    cmd->state.graphics.dirty |= QN_VK_DIRTY_VERTEX_BUFFERS;
}

void qn_vk_CmdBindIndexBuffer2(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset_B,
                               VkDeviceSize size_B, VkIndexType type)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    cmd->state.graphics.indices = qn_vk_buffer_range(buffer, offset_B, size_B);
    cmd->state.graphics.index_size_B = vk_index_type_to_bytes(type);
}

void qn_vk_CmdBeginConditionalRenderingEXT(VkCommandBuffer cmd,
                                           const VkConditionalRenderingBeginInfoEXT *info)
{
    qn_vk_command_buffer_from_handle(cmd)->state.condition =
        (struct qn_vk_condition){qn_vk_buffer_address(info->buffer, info->offset),
                                 info->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT};
}

void qn_vk_CmdEndConditionalRenderingEXT(VkCommandBuffer cmd)
{
    qn_vk_command_buffer_from_handle(cmd)->state.condition.address = 0;
}
