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

struct qn_vk_command_buffer *qn_vk_record_late_draws(const struct qn_vk_late_draws *late)
{
    struct qn_vk_command_buffer *cmd = calloc(1, sizeof(*cmd));
    if (!cmd)
        return NULL;
    cmd->device = late->device;
    cmd->heap = late->heap;
    cmd->vk.dynamic_graphics_state = late->dynamic;
    qn_vk_start_work(cmd);
    cmd->state = late->state;

    for (uint32_t i = 0; i < late->count; i++) {
        struct qn_vk_draw draw = {.id = late->first_id + i,
                                  .is_indexed = late->words == qn_draw_argument_words(true)};
        memcpy(draw.words, late->records + (size_t)i * late->words, late->words * sizeof(uint32_t));
        qn_vk_draw(cmd, &draw);
    }
    qn_vk_split_pass(cmd, NULL);
    qn_vk_end_dispatches(cmd);
    return cmd;
}

void qn_vk_destroy_late_recording(struct qn_vk_command_buffer *cmd)
{
    qn_vk_release_work(cmd);
    qn_pass_release(&cmd->pass);
    free(cmd);
}
