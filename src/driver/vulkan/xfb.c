/* Transform feedback. How far its buffers are filled is kept in the job while it is active. */
#include "driver/runtime/copies.h"
#include "driver/vulkan/draw.h"

void qn_vk_CmdBindTransformFeedbackBuffersEXT(VkCommandBuffer handle, uint32_t first,
                                              uint32_t count, const VkBuffer *buffers,
                                              const VkDeviceSize *offsets_B,
                                              const VkDeviceSize *sizes_B)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    for (uint32_t i = 0; i < count; i++) {
        cmd->state.graphics.xfb.buffers[first + i] =
            qn_vk_buffer_range(buffers[i], offsets_B[i], sizes_B ? sizes_B[i] : VK_WHOLE_SIZE);
    }
}

static void copy_counters(struct qn_vk_command_buffer *cmd, bool saves, uint32_t first,
                          uint32_t count, const VkBuffer *buffers, const VkDeviceSize *offsets_B)
{
    for (uint32_t i = 0; buffers && i < count; i++) {
        if (!buffers[i])
            continue;
        const uint64_t own =
            cmd->state.graphics.xfb.counters_address + (first + i) * sizeof(uint32_t);
        const uint64_t given = qn_vk_buffer_address(buffers[i], offsets_B ? offsets_B[i] : 0);
        qn_job_copy(&cmd->job, saves ? given : own, saves ? own : given, sizeof(uint32_t));
    }
}

void qn_vk_CmdBeginTransformFeedbackEXT(VkCommandBuffer handle, uint32_t first, uint32_t count,
                                        const VkBuffer *buffers, const VkDeviceSize *offsets_B)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const uint32_t zero = 0, size_B = QN_MAX_XFB_BUFFERS * sizeof(uint32_t);
    const uint64_t counters = qn_job_scratch(&cmd->job, size_B).gpu;

    cmd->state.graphics.xfb.counters_address = counters;
    qn_vk_await_own_kernels(&cmd->state);
    qn_job_fill(&cmd->job, counters, size_B, &zero, sizeof(zero));
    copy_counters(cmd, false, first, count, buffers, offsets_B);
}

void qn_vk_CmdEndTransformFeedbackEXT(VkCommandBuffer handle, uint32_t first, uint32_t count,
                                      const VkBuffer *buffers, const VkDeviceSize *offsets_B)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    copy_counters(cmd, true, first, count, buffers, offsets_B);
    cmd->state.graphics.xfb.counters_address = 0;
}
