/* Draws with task and mesh shaders. The CPU must know how many mesh workgroups there are, so any
 * but a plain direct draw is recorded late, and waits for each batch of its task workgroups. */
#include "base/loss.h"
#include "driver/vulkan/draw.h"
#include "driver/vulkan/late_draws.h"

#define MOST_TASK_BATCH_B (32u << 20)
#define SPLIT_TASK_BATCHES 3 /* QUINCE_DEBUG=split */
#define MOST_IN_TABLE (1u << 30)

/* Runs of workgroups that are yet to be recorded. */
struct table {
    struct qn_vk_command_buffer *cmd;
    struct qn_vk_late_run *late; /* Only a table of task workgroups has it. */
    struct util_dynarray runs;   /* struct qn_mesh_run */
    uint32_t workgroups;
};

static void record_table(struct table *table);

static uint32_t run_count(const struct table *table)
{
    return util_dynarray_num_elements(&table->runs, struct qn_mesh_run);
}

static void add_run(struct table *table, struct qn_mesh_run run)
{
    const uint64_t plane = MIN2((uint64_t)run.size[0] * run.size[1], UINT32_MAX);
    const uint64_t workgroups = plane * run.size[2];

    if (workgroups > QN_MAX_MESH_WORKGROUPS) {
        qn_report_loss(QN_LOSS_WORK_DROPPED,
                       "a draw of %u x %u x %u task or mesh workgroups is past the limit of %u",
                       run.size[0], run.size[1], run.size[2], QN_MAX_MESH_WORKGROUPS);
    } else if (workgroups) {
        if (table->workgroups + workgroups > MOST_IN_TABLE)
            record_table(table);
        run.first = table->workgroups;
        if (qn_vk_append(table->cmd, &table->runs, &run, sizeof(run)))
            table->workgroups += workgroups;
    }
}

static uint64_t upload_runs(const struct table *table)
{
    return qn_job_upload(&table->cmd->job, table->runs.data, table->runs.size);
}

/* Each workgroup of a batch has a run in `bo`, and after all of those a payload. */
static void run_task_batch(const struct table *tasks, struct qn_bo *bo, uint32_t first,
                           uint32_t count)
{
    struct qn_vk_command_buffer *cmd = tasks->cmd;
    const struct qn_vk_shader *shader = cmd->state.graphics.shaders[MESA_SHADER_TASK];
    const size_t runs_B = count * sizeof(struct qn_mesh_run);
    const struct qn_geometry_values values = {
        .step.first = first,
        .step.count = count,
        .step.mesh = {.runs = upload_runs(tasks),
                      .run_count = run_count(tasks),
                      .launches = bo->address,
                      .payloads = bo->address + runs_B,
                      .payload_B = shader->facts.mesh.payload_B},
    };
    struct table meshes = {cmd};

    memset(bo->map, 0, runs_B);
    qn_vk_await_own_kernels(&cmd->state);
    qn_vk_run_workgroups(cmd, MESA_SHADER_TASK, &values);
    if (!qn_vk_flush_late(tasks->late))
        return;
    for (uint32_t i = 0; i < count; i++)
        add_run(&meshes, ((const struct qn_mesh_run *)bo->map)[i]);
    record_table(&meshes);
    qn_vk_flush_late(tasks->late);
}

static void run_tasks(const struct table *tasks)
{
    struct qn_vk_command_buffer *cmd = tasks->cmd;
    const uint32_t each_B = sizeof(struct qn_mesh_run) +
                            cmd->state.graphics.shaders[MESA_SHADER_TASK]->facts.mesh.payload_B;
    const uint32_t batches = qn_debug(QN_DEBUG_SPLIT) ? SPLIT_TASK_BATCHES : 1;
    const uint32_t most =
        MIN2(DIV_ROUND_UP(tasks->workgroups, batches), MOST_TASK_BATCH_B / each_B);
    struct qn_bo *bo =
        qn_bo_create(cmd->device->gpu, (uint64_t)most * each_B, QN_WINDOW_GENERAL, 0);

    cmd->job.out_of_memory |= !bo;
    for (uint32_t first = 0; first < tasks->workgroups && !cmd->job.out_of_memory; first += most)
        run_task_batch(tasks, bo, first, MIN2(most, tasks->workgroups - first));
    qn_bo_unref(bo);
}

/* Leaves it empty. */
static void record_table(struct table *table)
{
    if (table->workgroups && table->late)
        run_tasks(table);
    else if (table->workgroups)
        qn_vk_draw_meshes(table->cmd, upload_runs(table), run_count(table), table->workgroups);
    util_dynarray_fini(&table->runs);
    table->workgroups = 0;
}

void qn_vk_record_mesh_draws(struct qn_vk_command_buffer *cmd, struct qn_vk_late_run *late,
                             const VkDrawMeshTasksIndirectCommandEXT *draws, uint32_t count)
{
    struct table table = {cmd, cmd->state.graphics.shaders[MESA_SHADER_TASK] ? late : NULL};
    for (uint32_t i = 0; i < count; i++) {
        add_run(&table, (struct qn_mesh_run){.size = {draws[i].groupCountX, draws[i].groupCountY,
                                                      draws[i].groupCountZ},
                                             .draw_id = i});
    }
    record_table(&table);
}

void qn_vk_CmdDrawMeshTasksEXT(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    VK_FROM_HANDLE(qn_vk_command_buffer, cmd, handle);
    const VkDrawMeshTasksIndirectCommandEXT draw = {x, y, z};

    if (!x || !y || !z)
        return;
    if (cmd->state.graphics.shaders[MESA_SHADER_TASK] || cmd->state.condition.address) {
        qn_vk_draw_records(
            cmd,
            (struct qn_indirect_records){.address = qn_job_upload(&cmd->job, &draw, sizeof(draw)),
                                         .count = 1,
                                         .words = QN_VK_MESH_DRAW_WORDS},
            0);
    } else {
        qn_vk_record_mesh_draws(cmd, NULL, &draw, 1);
    }
}
