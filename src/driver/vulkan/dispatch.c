/* Dispatches. */
#include "driver/runtime/dispatch.h"

#include "driver/vulkan/draw.h"

const struct qn_program *qn_vk_compute_program(struct qn_vk_command_buffer *cmd,
                                               const struct qn_vk_shader *shader)
{
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_COMPUTE);
    key.compute.emulates_edges = qn_vk_emulates_edges(cmd, shader->source);
    return qn_vk_find_program(cmd, shader->source, &key);
}

/* `counts_address` is that of the three counts of workgroups. `threads` is the same grid, or NULL.
 */
static void dispatch(struct qn_vk_command_buffer *cmd, const uint32_t base[3],
                     uint64_t counts_address, const uint32_t *threads)
{
    struct qn_vk_state *state = &cmd->state;
    const struct qn_program *program = qn_vk_compute_program(cmd, state->compute_shader);
    if (!program)
        return;

    if (memcmp(state->constants.base_workgroup, base, sizeof(state->constants.base_workgroup)) !=
        0) {
        memcpy(state->constants.base_workgroup, base, sizeof(state->constants.base_workgroup));
        state->constants_address = 0;
    }
    uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_STAGE_VALUES] = counts_address,
        [QN_ROOT_SHARED_MEMORY] = qn_shared_memory_root(program),
    };
    qn_vk_fill_roots(cmd, QN_VK_POINT_COMPUTE, roots);

    struct qn_grid grid = {.workgroups_address = counts_address};
    if (state->condition.address) {
        const struct qn_indirect_records records = {
            .address = counts_address,
            .count = 1,
            .words = 3,
            .condition_address = state->condition.address,
            .is_inverted = state->condition.is_inverted,
        };
        grid.workgroups_address = qn_job_filter_to_scratch(&cmd->job, &records);
    } else if (threads) {
        grid = (struct qn_grid){.threads = {threads[0], threads[1], threads[2]}};
    }
    qn_compute_overlap(&cmd->job.compute);
    qn_job_dispatch(&cmd->job, program,
                    qn_job_launch(&cmd->job, program, roots, (struct qn_tile_size){0}), grid);
    if (state->counts.mask & BITFIELD_BIT(QN_COUNT_COMPUTE_INVOCATIONS)) {
        qn_job_count_invocations(&cmd->job, program,
                                 grid.workgroups_address ? grid.workgroups_address : counts_address,
                                 state->counts.addresses[QN_COUNT_COMPUTE_INVOCATIONS]);
    }
}

static const uint16_t *workgroup_size(const struct qn_vk_command_buffer *cmd)
{
    return cmd->state.compute_shader->first->info.compute.workgroup_size;
}

void qn_vk_dispatch_threads(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const uint16_t *size = workgroup_size(cmd);
    const uint32_t counts[] = {DIV_ROUND_UP(x, size[0]), DIV_ROUND_UP(y, size[1]),
                               DIV_ROUND_UP(z, size[2])};
    dispatch(cmd, (const uint32_t[3]){0}, qn_job_upload(&cmd->job, counts, sizeof(counts)),
             (const uint32_t[]){x, y, z});
}

void qn_vk_CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y,
                           uint32_t base_z, uint32_t count_x, uint32_t count_y, uint32_t count_z)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const uint16_t *size = workgroup_size(cmd);
    const uint32_t counts[] = {count_x, count_y, count_z};
    dispatch(cmd, (const uint32_t[]){base_x, base_y, base_z},
             qn_job_upload(&cmd->job, counts, sizeof(counts)),
             (const uint32_t[]){count_x * size[0], count_y * size[1], count_z * size[2]});
}

void qn_vk_CmdDispatchIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B)
{
    dispatch(qn_vk_command_buffer_from_handle(cmd), (const uint32_t[3]){0},
             qn_vk_buffer_address(buffer, offset_B), NULL);
}
