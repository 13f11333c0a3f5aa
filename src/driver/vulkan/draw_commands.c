/* The commands that draw. */
#include "driver/vulkan/draw.h"
#include "driver/vulkan/late_draws.h"

static void draw_views(struct qn_vk_command_buffer *cmd, const struct qn_vk_draw *given)
{
    struct qn_draw draw = qn_vk_describe_draw(cmd, given);
    if (!qn_vk_find_pass(cmd))
        return;
    qn_vk_set_rasterised(cmd, NULL);
    u_foreach_bit64(view, MAX2(cmd->state.rendering.view_mask, 1))
        qn_vk_rasterise(cmd, &draw, given, view);
}

void qn_vk_draw_records(struct qn_vk_command_buffer *cmd, struct qn_indirect_records records,
                        uint32_t first_id)
{
    struct qn_vk_state *state = &cmd->state;
    const bool is_indexed = records.words == qn_draw_argument_words(true);
    if (!records.count)
        return;

    records.condition_address = state->condition.address;
    records.is_inverted = state->condition.is_inverted;
    /* A fan may have to become a list, which takes memory too. */
    if (records.words == QN_VK_MESH_DRAW_WORDS ||
        qn_vk_drawn_primitive(cmd) == MESA_PRIM_TRIANGLE_FAN ||
        (qn_vk_needs_geometry(cmd) && qn_vk_geometry_needs_size(cmd, is_indexed))) {
        qn_vk_defer_draws(cmd, &records, first_id);
        return;
    }
    if (records.condition_address || records.count_address) {
        qn_vk_await_own_kernels(state);
        records.address = qn_job_filter_to_scratch(&cmd->job, &records);
        records.stride_B = records.words * sizeof(uint32_t);
    }
    for (uint32_t i = 0; i < records.count && !cmd->job.out_of_memory; i++) {
        qn_vk_draw(cmd, &(struct qn_vk_draw){.indirect_address =
                                                 records.address + (uint64_t)i * records.stride_B,
                                             .id = first_id + i,
                                             .is_indexed = is_indexed});
    }
}

/* Only an indirect draw can be called off by the GPU. */
static void draw_conditionally(struct qn_vk_command_buffer *cmd, const struct qn_vk_draw *draw)
{
    const struct qn_indirect_records record = {
        .address = qn_job_upload(&cmd->job, draw->words, sizeof(draw->words)),
        .count = 1,
        .words = qn_draw_argument_words(draw->is_indexed),
    };
    qn_vk_draw_records(cmd, record, draw->id);
}

void qn_vk_draw(struct qn_vk_command_buffer *cmd, const struct qn_vk_draw *draw)
{
    if (!draw->indirect_address && (!draw->words[0] || !draw->words[1]))
        return;
    if (unlikely(qn_vk_needs_geometry(cmd)))
        qn_vk_draw_with_geometry(cmd, draw);
    else if (cmd->state.condition.address && !draw->indirect_address)
        draw_conditionally(cmd, draw);
    else
        draw_views(cmd, draw);
}

void qn_vk_CmdDraw(VkCommandBuffer cmd, uint32_t count, uint32_t instances, uint32_t first,
                   uint32_t first_instance)
{
    qn_vk_draw(qn_vk_command_buffer_from_handle(cmd),
               &(struct qn_vk_draw){.words = {count, instances, first, first_instance}});
}

void qn_vk_CmdDrawIndexed(VkCommandBuffer cmd, uint32_t count, uint32_t instances, uint32_t first,
                          int32_t base_vertex, uint32_t first_instance)
{
    qn_vk_draw(qn_vk_command_buffer_from_handle(cmd),
               &(struct qn_vk_draw){
                   .words = {count, instances, first, (uint32_t)base_vertex, first_instance},
                   .is_indexed = true});
}

void qn_vk_CmdDrawMultiEXT(VkCommandBuffer cmd, uint32_t count, const VkMultiDrawInfoEXT *ranges,
                           uint32_t instances, uint32_t first_instance, uint32_t stride_B)
{
    unsigned i = 0;
    vk_foreach_multi_draw(range, i, ranges, count, stride_B) {
        const struct qn_vk_draw draw = {
            .words = {range->vertexCount, instances, range->firstVertex, first_instance},
            .id = i,
        };
        qn_vk_draw(qn_vk_command_buffer_from_handle(cmd), &draw);
    }
}

void qn_vk_CmdDrawMultiIndexedEXT(VkCommandBuffer cmd, uint32_t count,
                                  const VkMultiDrawIndexedInfoEXT *ranges, uint32_t instances,
                                  uint32_t first_instance, uint32_t stride_B,
                                  const int32_t *base_vertex)
{
    unsigned i = 0;
    vk_foreach_multi_draw_indexed(range, i, ranges, count, stride_B) {
        const struct qn_vk_draw draw = {
            .words = {range->indexCount, instances, range->firstIndex,
                      (uint32_t)(base_vertex ? *base_vertex : range->vertexOffset), first_instance},
            .id = i,
            .is_indexed = true,
        };
        qn_vk_draw(qn_vk_command_buffer_from_handle(cmd), &draw);
    }
}

/* Under a count, the most that may be drawn is often far more than the buffer holds. */
static void draw_from_buffer(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                             uint32_t most, uint32_t stride_B, uint32_t words,
                             uint64_t count_address)
{
    const struct qn_vk_range range = qn_vk_buffer_range(buffer, offset_B, VK_WHOLE_SIZE);
    const uint64_t record_B = words * sizeof(uint32_t);
    if (count_address)
        most = range.size_B < record_B ? 0 : MIN2(most, (range.size_B - record_B) / stride_B + 1);
    qn_vk_draw_records(qn_vk_command_buffer_from_handle(cmd),
                       (struct qn_indirect_records){.address = range.address,
                                                    .count = most,
                                                    .words = words,
                                                    .stride_B = stride_B,
                                                    .count_address = count_address},
                       0);
}

void qn_vk_CmdDrawIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                           uint32_t count, uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, count, stride_B, qn_draw_argument_words(false), 0);
}

void qn_vk_CmdDrawIndexedIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                                  uint32_t count, uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, count, stride_B, qn_draw_argument_words(true), 0);
}

void qn_vk_CmdDrawIndirectCount(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                                VkBuffer counts, VkDeviceSize count_offset_B, uint32_t most,
                                uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, most, stride_B, qn_draw_argument_words(false),
                     qn_vk_buffer_address(counts, count_offset_B));
}

void qn_vk_CmdDrawIndexedIndirectCount(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                                       VkBuffer counts, VkDeviceSize count_offset_B, uint32_t most,
                                       uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, most, stride_B, qn_draw_argument_words(true),
                     qn_vk_buffer_address(counts, count_offset_B));
}

void qn_vk_CmdDrawMeshTasksIndirectEXT(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                                       uint32_t count, uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, count, stride_B, QN_VK_MESH_DRAW_WORDS, 0);
}

void qn_vk_CmdDrawMeshTasksIndirectCountEXT(VkCommandBuffer cmd, VkBuffer buffer,
                                            VkDeviceSize offset_B, VkBuffer counts,
                                            VkDeviceSize count_offset_B, uint32_t most,
                                            uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, most, stride_B, QN_VK_MESH_DRAW_WORDS,
                     qn_vk_buffer_address(counts, count_offset_B));
}

void qn_vk_CmdDrawIndirectByteCountEXT(VkCommandBuffer handle, uint32_t instances,
                                       uint32_t first_instance, VkBuffer counter,
                                       VkDeviceSize offset_B, uint32_t start_B, uint32_t stride_B)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const VkDrawIndirectCommand given = {.instanceCount = instances,
                                         .firstInstance = first_instance};
    const struct qn_xfb_buffer buffer = {
        .counter_address = qn_vk_buffer_address(counter, offset_B),
        .stride_B = stride_B,
        .start_B = start_B,
    };
    const struct qn_span record = qn_job_scratch(&cmd->job, sizeof(given));
    if (!record.cpu)
        return;

    memcpy(record.cpu, &given, sizeof(given));
    qn_vk_await_own_kernels(&cmd->state);
    qn_vk_count_xfb_vertices(cmd, &buffer, record.gpu);
    qn_vk_draw_records(cmd,
                       (struct qn_indirect_records){.address = record.gpu,
                                                    .count = 1,
                                                    .words = qn_draw_argument_words(false)},
                       0);
}
