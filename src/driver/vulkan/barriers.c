/*
 * Barriers. Between commands, one only says which kinds of command must wait for which. Without
 * any, a render's vertex work overlaps the pass before it, and compute work runs beside both.
 * Dispatches and copies run side by side within a command, until one comes between them.
 * Inside a pass, a barrier is noted, and ends the pass only if a later draw needs that.
 */
#include "driver/vulkan/command_buffer.h"

/* A blit or a resolve is drawn, and any other transfer is a kernel. */
static unsigned kinds_of(VkPipelineStageFlags2 stages)
{
    const VkPipelineStageFlags2 computes =
        VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_2_COPY_BIT |
        VK_PIPELINE_STAGE_2_RAY_TRACING_SHADER_BIT_KHR |
        VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_BUILD_BIT_KHR |
        VK_PIPELINE_STAGE_2_ACCELERATION_STRUCTURE_COPY_BIT_KHR;
    const VkPipelineStageFlags2 both =
        VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT |
        VK_PIPELINE_STAGE_2_CLEAR_BIT | VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT |
        VK_PIPELINE_STAGE_2_ALL_GRAPHICS_BIT | VK_PIPELINE_STAGE_2_CONDITIONAL_RENDERING_BIT_EXT |
        VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT | VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT |
        VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;

    stages &= ~VK_PIPELINE_STAGE_2_HOST_BIT;
    if (stages & both)
        return QN_VK_BOTH_KINDS;
    return (stages & computes ? QN_VK_COMPUTES : 0) | (stages & ~computes ? QN_VK_RENDERS : 0);
}

/* Barriers chain, so what an earlier one has asked of the first kinds is asked of the second. */
void qn_vk_barrier(struct qn_vk_command_buffer *cmd, VkPipelineStageFlags2 before,
                   VkPipelineStageFlags2 after, VkAccessFlags2 later_access)
{
    struct qn_vk_state *state = &cmd->state;
    unsigned earlier = kinds_of(before & ~VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT);
    const unsigned later = kinds_of(after & ~VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT);
    if (!earlier || !later)
        return;

    earlier |= (earlier & QN_VK_RENDERS ? state->render_awaits : 0) |
               (earlier & QN_VK_COMPUTES ? state->compute_awaits : 0);
    if (later & QN_VK_RENDERS)
        state->render_awaits |= earlier;
    if (later & QN_VK_COMPUTES) {
        state->compute_awaits |= earlier;
        if (earlier & QN_VK_COMPUTES)
            qn_compute_order(&cmd->job.compute);
    }
    qn_vk_note_barrier(&state->rendering, later_access);
}

/* The three kinds of barrier begin alike. */
#define APPLY(cmd, barriers, count)                                                                \
    for (uint32_t i = 0; i < (count); i++)                                                         \
    qn_vk_barrier(cmd, (barriers)[i].srcStageMask, (barriers)[i].dstStageMask,                     \
                  (barriers)[i].dstAccessMask)

void qn_vk_CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    APPLY(cmd, info->pMemoryBarriers, info->memoryBarrierCount);
    APPLY(cmd, info->pBufferMemoryBarriers, info->bufferMemoryBarrierCount);
    APPLY(cmd, info->pImageMemoryBarriers, info->imageMemoryBarrierCount);
    /* vkd3d-proton fills an image's memory, and then starts on the image with no more than this. */
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
        if (info->pImageMemoryBarriers[i].oldLayout == VK_IMAGE_LAYOUT_UNDEFINED &&
            qn_vk_physical_of(cmd->device)->serves_vkd3d)
            qn_compute_order(&cmd->job.compute);
    }
}

/* An event that the host sets must be set before the submission, so only the queue's own count. */
void qn_vk_CmdWaitEvents2(VkCommandBuffer cmd, uint32_t count, UNUSED const VkEvent *events,
                          const VkDependencyInfo *infos)
{
    for (uint32_t i = 0; i < count; i++)
        qn_vk_CmdPipelineBarrier2(cmd, &infos[i]);
}
