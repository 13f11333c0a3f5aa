/* Hands commands to the firmware. Fences wait for this, so it allocates nothing: a command that
 * lacks a context, event slots or room in a ring waits for a later kick. */
#include "kernel/core/private.h"

#define EVENT_GROUPS ((QN_HW_EVENT_SLOTS - QN_HW_FIRST_EVENT_SLOT) / QN_HW_ENGINES)
#define MAX_COMMAND_ITEMS 4 /* on one engine: two barriers, a manager's init item and the work */

static enum qn_hw_engine last_engine(enum qn_core_kind kind)
{
    return kind == QN_CORE_RENDER ? QN_HW_ENGINE_FRAGMENT : QN_HW_ENGINE_COMPUTE;
}

static bool take_events(struct qn_core_queue *queue)
{
    for (unsigned int group = 0; !queue->first_event && group < EVENT_GROUPS; group++) {
        if (queue->core->used_event_groups >> group & 1)
            continue;
        queue->core->used_event_groups |= 1u << group;
        queue->first_event = QN_HW_FIRST_EVENT_SLOT + group * QN_HW_ENGINES;
    }
    return queue->first_event;
}

void qn_core_release_events(struct qn_core_queue *queue)
{
    if (queue->first_event) {
        queue->core->used_event_groups &=
            ~(1u << (queue->first_event - QN_HW_FIRST_EVENT_SLOT) / QN_HW_ENGINES);
    }
    queue->first_event = 0;
}

static bool has_room(const struct qn_core_queue *queue, const struct qn_core_command *command)
{
    const struct qn_core *core = queue->core;

    for (unsigned int stage = 0; stage < qn_core_stage_count(command); stage++) {
        const struct qn_core_engine *engine = &queue->engines[qn_core_engine_of(command, stage)];
        if (engine->appended - engine->retired + MAX_COMMAND_ITEMS > QN_HW_MAX_QUEUE_ITEMS ||
            !qn_core_channel_has_room(engine->channel))
            return false;
    }
    return !core->platform.max_in_flight || core->in_flight < core->platform.max_in_flight;
}

static bool take_resources(struct qn_core_queue *queue, const struct qn_core_command *command)
{
    const struct qn_core_command *starter;

    if (!has_room(queue, command) || queue->vm->tainted || !qn_core_context_bind(queue->vm))
        return false;
    starter = queue->vm->context->manager_starter;
    if (command->kind == QN_CORE_RENDER && starter && starter->job->queue != queue)
        return false;
    return take_events(queue);
}

static uint64_t activity_address(const struct qn_core *core, enum qn_hw_engine engine)
{
    static const unsigned int offsets[] = {QN_HW_VERTEX_ACTIVITY_OFFSET,
                                           QN_HW_FRAGMENT_ACTIVITY_OFFSET, 0};
    return core->objects[QN_HW_INIT_OBJECT_VERTEX_ACTIVITY + engine]->firmware.start +
           offsets[engine];
}

/* Fills in what depends on the command's place in its queue, and on its context. */
static void number_stage(struct qn_core_queue *queue, struct qn_core_command *command,
                         unsigned int stage, uint64_t pool)
{
    enum qn_hw_engine index = qn_core_engine_of(command, stage);
    struct qn_core_engine *engine = &queue->engines[index];
    struct qn_hw_stage_inputs *inputs = &command->stages[stage].inputs;
    struct qn_core_stage_memory *memory =
        &((struct qn_core_command_memory *)command->blocks.memory->pages.cpu)->stages[stage];
    const struct qn_hw_notifier_inputs notifier = {
        .threshold = qn_core_address_of(command->blocks.memory, &memory->threshold),
        .context = queue->vm->context->number,
    };

    engine->stamp += QN_HW_STAMP_STEP;
    inputs->stamp = engine->stamp;
    inputs->index = engine->commands++;
    inputs->count = 2 * engine->commands - stage;
    inputs->uid = (uint32_t)++queue->core->serial;
    inputs->queue = qn_core_address_of(queue->block, engine->memory->queue);
    inputs->firmware_stamp = qn_core_address_of(queue->block, &engine->memory->firmware_stamp);
    inputs->notify_stamp = qn_core_address_of(queue->block, &engine->memory->notify_stamp);
    inputs->event = queue->first_event + index;
    inputs->context = notifier.context;
    inputs->generation = queue->vm->context->generation;
    inputs->activity = activity_address(queue->core, index);
    inputs->pool = pool;

    /* A notifier that a busy queue shares can stay silent for ever, so each stage has its own. */
    memory->threshold = 1;
    qn_hw_notifier_encode(memory->notifier, &notifier);
}

/* Makes a stage wait until an engine of its queue has reached a stamp. */
static void append_barrier(struct qn_core_queue *queue, struct qn_core_command *command,
                           unsigned int stage, enum qn_hw_engine producer, uint32_t value)
{
    struct qn_core_command_memory *memory = command->blocks.memory->pages.cpu;
    const struct qn_hw_barrier_inputs barrier = {
        .cell = qn_core_address_of(queue->block, &queue->engines[producer].memory->firmware_stamp),
        .value = value,
        .producer_event = queue->first_event + producer,
        .stamp = command->stages[stage].inputs.stamp,
        .with_compute = producer == QN_HW_ENGINE_COMPUTE || command->kind == QN_CORE_COMPUTE,
    };

    qn_hw_barrier_encode(memory->barriers[producer].item, &barrier);
    qn_core_queue_append(
        queue, qn_core_engine_of(command, stage),
        qn_core_address_of(command->blocks.memory, memory->barriers[producer].item));
}

static void append_dependencies(struct qn_core_queue *queue, struct qn_core_command *command)
{
    for (unsigned int kind = 0; kind < QN_CORE_KINDS; kind++) {
        enum qn_hw_engine producer = last_engine(kind);
        uint32_t value =
            command->job->base_stamps[kind] + command->barriers[kind] * QN_HW_STAMP_STEP;

        if (command->barriers[kind] != DRM_ASAHI_BARRIER_NONE &&
            !qn_core_stamp_reached(queue->engines[producer].retired_stamp, value))
            append_barrier(queue, command, 0, producer, value);
    }
}

static void append_stage(struct qn_core_queue *queue, struct qn_core_command *command,
                         unsigned int stage)
{
    enum qn_hw_engine index = qn_core_engine_of(command, stage);

    qn_core_queue_append(queue, index, command->stages[stage].inputs.item);
    command->positions[stage].item = queue->engines[index].appended;
    command->positions[stage].record = queue->engines[index].channel->posted + 1;
}

static void append_render(struct qn_core_queue *queue, struct qn_core_command *command)
{
    struct qn_core_command_memory *memory = command->blocks.memory->pages.cpu;
    const struct qn_hw_stage_inputs *fragment = &command->stages[QN_HW_ENGINE_FRAGMENT].inputs;
    struct qn_hw_manager_inputs manager = {.stamp =
                                               command->stages[QN_HW_ENGINE_VERTEX].inputs.stamp};

    if (qn_core_vertex_buffer_attach(queue->vm, &manager)) {
        qn_hw_manager_init_encode(memory->manager_init, &manager);
        qn_core_queue_append(queue, QN_HW_ENGINE_VERTEX,
                             qn_core_address_of(command->blocks.memory, memory->manager_init));
        queue->vm->context->manager_starter = command;
    }
    command->render.manager = manager.address;
    command->render.manager_slot = manager.manager_slot;
    command->render.fragment_event = fragment->event;
    command->render.fragment_stamp = fragment->stamp;
    qn_core_encode_render(command->stages, &command->render, QN_HW_VALUE_SET_BASELINE);

    append_stage(queue, command, QN_HW_ENGINE_VERTEX);
    append_barrier(queue, command, QN_HW_ENGINE_FRAGMENT, QN_HW_ENGINE_VERTEX, manager.stamp);
    append_stage(queue, command, QN_HW_ENGINE_FRAGMENT);
}

static void append_command(struct qn_core_queue *queue, struct qn_core_command *command)
{
    struct qn_core_job *job = command->job;
    uint64_t pool = qn_core_pool_attach(queue->vm, command->kind, qn_core_stage_count(command));

    for (unsigned int kind = 0; !job->begun && kind < QN_CORE_KINDS; kind++)
        job->base_stamps[kind] = queue->engines[last_engine(kind)].stamp;
    job->begun = true;

    for (unsigned int stage = 0; stage < qn_core_stage_count(command); stage++)
        number_stage(queue, command, stage, pool);
    append_dependencies(queue, command);
    if (command->kind == QN_CORE_RENDER) {
        append_render(queue, command);
    } else {
        qn_core_encode_compute(&command->stages[0], &command->compute);
        append_stage(queue, command, 0);
    }

    command->published = true;
    queue->vm->in_flight++;
    if (queue->core->in_flight++ == 0)
        queue->core->progress_ns = qn_host_now_ns(queue->core->host);
}

static uint32_t publish(struct qn_core_queue *queue)
{
    QN_LIST_FOR_EACH(struct qn_core_command, command, &queue->waiting) {
        if (command->job->cancelled || !take_resources(queue, command))
            break;
        append_command(queue, command);
        qn_list_remove(&command->link);
        qn_list_insert_before(&queue->running, &command->link);
    }
    return qn_core_queue_announce(queue);
}

void qn_core_kick(struct qn_core *core)
{
    struct qn_core_queue *first_served = NULL;
    uint32_t channels = 0;

    if (core->dead || core->recovering)
        return;
    QN_LIST_FOR_EACH(struct qn_core_queue, queue, &core->busy_queues) {
        uint32_t posted = publish(queue);
        if (posted && !first_served)
            first_served = queue;
        channels |= posted;
    }
    /* Where resources are short, the queues take turns. */
    if (first_served) {
        qn_list_remove(&first_served->link);
        qn_list_insert_before(&core->busy_queues, &first_served->link);
    }
    qn_core_ring_doorbells(core, channels);
    qn_core_watch(core);
}

void qn_core_job_start(struct qn_core_job *job, void *owner)
{
    struct qn_core_queue *queue = job->queue;

    job->owner = owner;
    for (unsigned int i = 0; i < job->command_count; i++)
        qn_list_insert_before(&queue->waiting, &job->commands[i]->link);
    if (qn_list_is_empty(&queue->link))
        qn_list_insert_before(&queue->core->busy_queues, &queue->link);
    if (queue->core->dead)
        qn_core_retire(queue->core);
}

void qn_core_queue_cancel(struct qn_core_queue *queue)
{
    QN_LIST_FOR_EACH(struct qn_core_command, command, &queue->waiting)
        command->job->cancelled = !command->job->begun;
    qn_core_poll(queue->core);
}
