/* Decides when the firmware has finished with a command, and whether it really ran. */
#include "kernel/core/private.h"

/* Notifications get lost, for reasons unknown. */
#define POLL_NS (50 * QN_CORE_NS_PER_MS)
/* After this long without a command retiring, the firmware must show that it lives. */
#define STALL_NS (10000 * QN_CORE_NS_PER_MS)
/* After a recovery, a command that is finalized but not announced for this long was aborted. */
#define ABORTED_NS (20 * QN_CORE_NS_PER_MS)

static const struct qn_core_engine *engine_of(const struct qn_core_command *command,
                                              unsigned int stage)
{
    return &command->job->queue->engines[qn_core_engine_of(command, stage)];
}

bool qn_core_stage_finalized(const struct qn_core_command *command, unsigned int stage)
{
    return qn_core_stamp_reached(
        QN_LOAD_ACQUIRE(&engine_of(command, stage)->memory->firmware_stamp),
        command->stages[stage].inputs.stamp);
}

static struct qn_core_stage_memory *memory_of(const struct qn_core_command *command,
                                              unsigned int stage)
{
    return &((struct qn_core_command_memory *)command->blocks.memory->pages.cpu)->stages[stage];
}

static bool stage_consumed(const struct qn_core_command *command, unsigned int stage)
{
    const struct qn_core_engine *engine = engine_of(command, stage);

    return qn_core_queue_passed(engine, command->positions[stage].item) &&
           qn_core_channel_passed(engine->channel, command->positions[stage].record);
}

static bool stage_announced(const struct qn_core_command *command, unsigned int stage)
{
    const uint32_t *linked =
        qn_core_cell(memory_of(command, stage)->notifier, QN_HW_NOTIFIER_LINKED_AT);

    return qn_core_stamp_reached(QN_LOAD_ACQUIRE(&engine_of(command, stage)->memory->notify_stamp),
                                 command->stages[stage].inputs.stamp) &&
           !QN_LOAD_ACQUIRE(linked);
}

/* Stamps also advance for work that was passed over. Only the timestamps show that it ran. */
static bool stage_ran(const struct qn_core_command *command, unsigned int stage)
{
    const uint64_t *ticks = memory_of(command, stage)->timestamps;
    uint64_t start = QN_LOAD_ACQUIRE(&ticks[0]);

    return start && QN_LOAD_ACQUIRE(&ticks[1]) >= start;
}

static bool all_stages(const struct qn_core_command *command,
                       bool (*test)(const struct qn_core_command *command, unsigned int stage))
{
    return test(command, 0) && (command->kind == QN_CORE_COMPUTE || test(command, 1));
}

/* For a command whose every stage is finalized. May set its error. */
static bool is_released(struct qn_core *core, struct qn_core_command *command)
{
    if (!all_stages(command, stage_consumed) ||
        (command->kind == QN_CORE_RENDER &&
         !qn_core_channel_passed(&core->control, core->last_reply)))
        return false;

    if (all_stages(command, stage_announced)) {
        if (!command->error && !all_stages(command, stage_ran))
            command->error = command->suspect ? -ECANCELED : -EIO;
        return true;
    }
    if (!command->suspect)
        return false;
    if (!command->error && qn_host_now_ns(core->host) - core->recovery_ns > ABORTED_NS)
        command->error = -ECANCELED;
    return command->error;
}

static bool can_retire(struct qn_core *core, struct qn_core_command *command)
{
    if (!all_stages(command, qn_core_stage_finalized))
        return false;
    if (is_released(core, command))
        return true;
    qn_host_poll_soon(core->host, command->suspect ? QN_CORE_NS_PER_MS : QN_CORE_SHORT_POLL_NS);
    return false;
}

static void leave_firmware(struct qn_core_queue *queue, const struct qn_core_command *command)
{
    struct qn_core_vm *vm = queue->vm;

    for (unsigned int stage = 0; stage < qn_core_stage_count(command); stage++) {
        struct qn_core_engine *engine = &queue->engines[qn_core_engine_of(command, stage)];
        engine->retired = command->positions[stage].item;
        engine->retired_stamp = command->stages[stage].inputs.stamp;
    }
    if (vm->context->manager_starter == command)
        vm->context->manager_starter = NULL;
    queue->core->in_flight--;
    queue->core->progress_ns = qn_host_now_ns(queue->core->host);

    /* The next binding starts the pools and the manager afresh. */
    vm->tainted |= command->error != 0;
    if (--vm->in_flight == 0 && vm->tainted && !queue->core->dead)
        qn_core_context_unbind(vm);
}

static void retire_command(struct qn_core_queue *queue, struct qn_core_command *command)
{
    struct qn_core_job *job = command->job;

    qn_list_remove(&command->link);
    if (command->published)
        leave_firmware(queue, command);
    if (!job->error)
        job->error = command->error;
    if (++job->retired_count == job->command_count) {
        qn_host_job_done(queue->core->host, job->owner, job->error,
                         command->stages[0].inputs.context);
    }
}

static void retire_queue(struct qn_core *core, struct qn_core_queue *queue)
{
    QN_LIST_FOR_EACH(struct qn_core_command, command, &queue->running) {
        if (core->dead)
            command->error = -ENODEV;
        else if (!can_retire(core, command))
            return;
        retire_command(queue, command);
    }
    qn_core_release_events(queue);

    QN_LIST_FOR_EACH(struct qn_core_command, command, &queue->waiting) {
        if (!core->dead && !command->job->cancelled)
            return;
        command->error = core->dead ? -ENODEV : -ECANCELED;
        retire_command(queue, command);
    }
    qn_list_remove(&queue->link);
}

void qn_core_retire(struct qn_core *core)
{
    QN_LIST_FOR_EACH(struct qn_core_queue, queue, &core->busy_queues)
        retire_queue(core, queue);
}

struct qn_core_command *qn_core_find_command(struct qn_core *core, uint32_t event, uint32_t stamp)
{
    QN_LIST_FOR_EACH(struct qn_core_queue, queue, &core->busy_queues) {
        QN_LIST_FOR_EACH(struct qn_core_command, command, &queue->running) {
            for (unsigned int stage = 0; stage < qn_core_stage_count(command); stage++) {
                const struct qn_hw_stage_inputs *inputs = &command->stages[stage].inputs;
                if (inputs->event == event && inputs->stamp == stamp)
                    return command;
            }
        }
    }
    return NULL;
}

/* Nothing can cancel a command, and giving the GPU up ends it for every client until a reboot. So a
 * job may take as long as the firmware's own watchdog lets it, provided that the firmware is still
 * there to be that watchdog. It shows this by consuming a record that changes nothing. */
static void probe_firmware(struct qn_core *core)
{
    if (!qn_core_channel_passed(&core->control, core->last_probe) ||
        !qn_core_channel_has_room(&core->control)) {
        qn_core_kill(core, "the firmware has stopped answering");
        return;
    }
    qn_core_post_opcode(core, QN_HW_CONTROL_READ_GLOBALS);
    qn_core_send(core, QN_HW_MESSAGE_CONTROL, QN_HW_DOORBELL_CONTROL);
    core->last_probe = core->control.posted;
    core->progress_ns = qn_host_now_ns(core->host);
}

void qn_core_watch(struct qn_core *core)
{
    if (core->in_flight && qn_host_now_ns(core->host) - core->progress_ns > STALL_NS)
        probe_firmware(core);
    if (!core->dead &&
        !(qn_list_is_empty(&core->busy_queues) && qn_list_is_empty(&core->released_queues)))
        qn_host_poll_soon(core->host, POLL_NS);
}
