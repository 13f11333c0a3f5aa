/* Queues. Each of the UAPI's is three of the firmware's, which share a scheduler context. */
#include "kernel/core/private.h"

#define NORMAL_PRIORITY 0
#define LOW_PRIORITY 3

static void describe(struct qn_core_queue *queue, bool low_priority)
{
    struct qn_hw_queue_inputs inputs = {
        .job_list = qn_core_address_of(queue->block, queue->memory->job_list),
        .scheduler = qn_core_address_of(queue->block, queue->memory->scheduler),
        .low_priority = low_priority,
    };

    queue->priority = low_priority ? LOW_PRIORITY : NORMAL_PRIORITY;
    qn_hw_job_list_encode(queue->memory->job_list, &inputs);
    qn_hw_scheduler_encode(queue->memory->scheduler);
    for (unsigned int i = 0; i < QN_HW_ENGINES; i++) {
        struct qn_core_engine_memory *memory = &queue->memory->engines[i];

        queue->engines[i].memory = memory;
        queue->engines[i].channel = &queue->core->channels[queue->priority * QN_HW_ENGINES + i];
        inputs.address = qn_core_address_of(queue->block, memory->queue);
        inputs.state = qn_core_address_of(queue->block, memory->state);
        inputs.ring = qn_core_address_of(queue->block, memory->ring);
        qn_hw_queue_encode(memory->queue, &inputs);
        qn_hw_queue_state_encode(memory->state);
    }
}

int qn_core_queue_alloc(struct qn_core *core, bool low_priority, struct qn_core_queue **out)
{
    struct qn_core_queue *queue = qn_host_alloc(core->host, sizeof(*queue), true);

    if (!queue || qn_core_block_create(core, NULL, sizeof(*queue->memory), QN_BLOCK_FIRMWARE,
                                       &queue->block)) {
        qn_host_free(core->host, queue);
        return -ENOMEM;
    }
    queue->core = core;
    queue->memory = queue->block->pages.cpu;
    qn_list_init(&queue->link);
    qn_list_init(&queue->waiting);
    qn_list_init(&queue->running);
    describe(queue, low_priority);
    *out = queue;
    return 0;
}

int qn_core_queue_create(struct qn_core_vm *vm, const struct drm_asahi_queue_create *request,
                         struct qn_core_queue **out)
{
    struct qn_core *core = vm->core;
    int error;

    if (request->flags || request->priority > DRM_ASAHI_PRIORITY_MEDIUM)
        return qn_core_refuse(core, EINVAL, "a queue has unsupported flags or priority");
    if (request->usc_exec_base != QN_HW_USC_BASE)
        return qn_core_refuse(core, EINVAL, "the shader window cannot be moved on this GPU");
    if (core->dead)
        return qn_core_refuse(core, ENODEV, "the GPU is dead");

    error = qn_core_queue_alloc(core, request->priority == DRM_ASAHI_PRIORITY_LOW, out);
    if (!error)
        (*out)->vm = vm;
    return error;
}

/* ---- Items ---- */

void qn_core_queue_append(struct qn_core_queue *queue, enum qn_hw_engine index, uint64_t item)
{
    struct qn_core_engine *engine = &queue->engines[index];
    engine->memory->ring[engine->appended++ % QN_HW_RING_SLOTS] = item;
}

static void post_record(struct qn_core_queue *queue, enum qn_hw_engine index)
{
    struct qn_core_engine *engine = &queue->engines[index];
    const struct qn_hw_work_inputs work = {
        .tag = ++queue->core->serial,
        .queue = qn_core_address_of(queue->block, engine->memory->queue),
        .engine = index,
        .write = engine->appended % QN_HW_RING_SLOTS,
        .event = queue->first_event + index,
        .first = !engine->is_known,
    };

    QN_STORE_RELEASE(qn_core_cell(engine->memory->state, QN_HW_QUEUE_STATE_WRITE_AT), work.write);
    qn_hw_work_encode(qn_core_channel_next(engine->channel, QN_HW_WORK_SIZE_B), &work);
    qn_core_channel_post(engine->channel);
    engine->announced = engine->appended;
    engine->is_known = true;
}

/* Fragment work goes before vertex work, as a partial render needs it to be known. */
uint32_t qn_core_queue_announce(struct qn_core_queue *queue)
{
    uint32_t channels = 0;

    for (unsigned int i = QN_HW_ENGINES; i-- > 0;) {
        if (queue->engines[i].announced == queue->engines[i].appended)
            continue;
        post_record(queue, i);
        channels |= 1u << (queue->priority * QN_HW_ENGINES + i);
    }
    return channels;
}

void qn_core_ring_doorbells(struct qn_core *core, uint32_t channels)
{
    for (unsigned int i = QN_HW_WORK_CHANNELS; i-- > 0;) {
        if (channels >> i & 1) {
            qn_core_send(core, QN_HW_MESSAGE_WORK,
                         i / QN_HW_ENGINES << QN_HW_DOORBELL_PRIORITY_SHIFT | i % QN_HW_ENGINES);
        }
    }
}

bool qn_core_queue_passed(const struct qn_core_engine *engine, uint32_t position)
{
    return qn_core_cursor_passed(qn_core_cell(engine->memory->state, QN_HW_QUEUE_STATE_READ_AT),
                                 engine->announced, position);
}

/* ---- The end of a queue ---- */

void qn_core_queue_free(struct qn_core_queue *queue)
{
    qn_list_remove(&queue->link);
    qn_core_block_destroy(queue->block);
    qn_host_free(queue->core->host, queue);
}

static void post_release(struct qn_core_queue *queue)
{
    struct qn_core *core = queue->core;
    const uint8_t *scheduler = queue->memory->scheduler;
    const struct qn_hw_release_inputs release = {
        .scheduler = qn_core_address_of(queue->block, scheduler),
        .byte_0 = scheduler[QN_HW_SCHEDULER_BYTE_0_AT],
        .byte_1 = scheduler[QN_HW_SCHEDULER_BYTE_1_AT],
        .byte_4 = scheduler[QN_HW_SCHEDULER_BYTE_4_AT],
        .byte_26 = scheduler[QN_HW_SCHEDULER_BYTE_26_AT],
    };

    qn_hw_release_encode(qn_core_channel_next(&core->control, QN_HW_CONTROL_SIZE_B), &release);
    qn_core_post_control(core);
    qn_core_send(core, QN_HW_MESSAGE_CONTROL, QN_HW_DOORBELL_CONTROL);
    queue->release_posted = true;
    queue->release_position = core->control.posted;
}

void qn_core_free_released_queues(struct qn_core *core)
{
    if (core->dead)
        return;
    QN_LIST_FOR_EACH(struct qn_core_queue, queue, &core->released_queues) {
        if (queue->release_posted &&
            qn_core_channel_passed(&core->control, queue->release_position))
            qn_core_queue_free(queue);
        else if (!queue->release_posted && qn_core_channel_has_room(&core->control))
            post_release(queue);
    }
}

/* The firmware keeps pointers to a queue that it has seen until it is told to let go. */
void qn_core_queue_destroy(struct qn_core_queue *queue)
{
    struct qn_core *core = queue->core;

    if (!queue->engines[QN_HW_ENGINE_VERTEX].is_known &&
        !queue->engines[QN_HW_ENGINE_COMPUTE].is_known) {
        qn_core_queue_free(queue);
        return;
    }
    queue->vm = NULL;
    qn_list_insert_before(&core->released_queues, &queue->link);
    qn_core_free_released_queues(core);
    qn_host_poll_soon(core->host, QN_CORE_NS_PER_MS);
}
