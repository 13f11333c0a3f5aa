/* Keeps what an indirect draw needs in order to be recorded during a submission, and does that. */
#include "driver/vulkan/late_draws.h"

#include "driver/vulkan/draw.h"

struct qn_vk_late_draws {
    struct qn_vk_device *device;
    struct qn_shared_heap *heap; /* which nothing else uses just then */
    struct qn_vk_state state;
    struct vk_dynamic_graphics_state dynamic;
    const uint32_t *records; /* in the memory of the command buffer's job */
    uint32_t count, words, first_id;
};

static void keep_state(struct qn_vk_late_draws *late, struct qn_vk_command_buffer *cmd)
{
    late->device = cmd->device;
    late->heap = cmd->heap;
    late->dynamic = cmd->vk.dynamic_graphics_state;
    late->state = cmd->state;
    late->state.condition.address = 0;
    qn_vk_reserve_occlusion(cmd, &late->state.occlusion);
}

void qn_vk_defer_draws(struct qn_vk_command_buffer *cmd, const struct qn_indirect_records *records,
                       uint32_t first_id)
{
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    struct qn_vk_command command = {.kind = QN_VK_LATE_DRAWS,
                                    .late = malloc(sizeof(*command.late))};
    const struct qn_span copy =
        qn_job_scratch(&cmd->job, (uint64_t)records->count * records->words * sizeof(uint32_t));

    cmd->job.out_of_memory |= !command.late;
    if (!cmd->job.out_of_memory) {
        qn_vk_split_pass(cmd, "the CPU needs the size of an indirect draw's geometry");
        qn_vk_await_own_kernels(&cmd->state);
        qn_job_filter_records(&cmd->job, copy.gpu, records);
        qn_vk_end_dispatches(cmd);
        qn_vk_reuse_heap(cmd);

        keep_state(command.late, cmd);
        command.late->records = copy.cpu;
        command.late->count = records->count;
        command.late->words = records->words;
        command.late->first_id = first_id;
        rendering->loaded |= rendering->target.mask;
    }
    if (cmd->job.out_of_memory || !qn_vk_append(cmd, &cmd->commands, &command, sizeof(command)))
        free(command.late);
}

struct qn_vk_late_run {
    struct qn_vk_command_buffer cmd;
    qn_vk_late_submitter *submit;
    void *queue;
    VkResult result;
};

bool qn_vk_flush_late(struct qn_vk_late_run *run)
{
    struct qn_vk_command_buffer *cmd = &run->cmd;

    qn_vk_split_pass(cmd, NULL);
    qn_vk_end_dispatches(cmd);
    if (run->result == VK_SUCCESS)
        run->result = run->submit(run->queue, cmd);
    qn_vk_release_work(cmd);
    qn_vk_start_work(cmd);
    qn_vk_reuse_heap(cmd);
    cmd->state.bindings[QN_VK_POINT_GRAPHICS].sets_address = cmd->state.constants_address = 0;
    cmd->job.out_of_memory = run->result != VK_SUCCESS;
    return run->result == VK_SUCCESS;
}

static void record_draws(struct qn_vk_command_buffer *cmd, const struct qn_vk_late_draws *late)
{
    for (uint32_t i = 0; i < late->count; i++) {
        struct qn_vk_draw draw = {.id = late->first_id + i,
                                  .is_indexed = late->words == qn_draw_argument_words(true)};
        memcpy(draw.words, late->records + (size_t)i * late->words, late->words * sizeof(uint32_t));
        qn_vk_draw(cmd, &draw);
    }
}

VkResult qn_vk_run_late_draws(const struct qn_vk_late_draws *late, qn_vk_late_submitter *submit,
                              void *queue)
{
    struct qn_vk_late_run *run = calloc(1, sizeof(*run));
    if (!run)
        return submit(queue, NULL);

    struct qn_vk_command_buffer *cmd = &run->cmd;
    run->submit = submit;
    run->queue = queue;
    cmd->device = late->device;
    cmd->heap = late->heap;
    cmd->vk.dynamic_graphics_state = late->dynamic;
    qn_vk_start_work(cmd);
    cmd->state = late->state;
    if (late->words == QN_VK_MESH_DRAW_WORDS)
        qn_vk_record_mesh_draws(cmd, run, (const void *)late->records, late->count);
    else
        record_draws(cmd, late);
    qn_vk_flush_late(run);

    const VkResult result = run->result;
    qn_vk_release_work(cmd);
    qn_pass_release(&cmd->pass);
    free(run);
    return result;
}
