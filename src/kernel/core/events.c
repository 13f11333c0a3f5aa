/* Empties the rings that the firmware writes, and answers its requests for memory. */
#include "kernel/core/private.h"

static void *next_control_record(struct qn_core *core)
{
    return qn_core_channel_next(&core->control, QN_HW_CONTROL_SIZE_B);
}

/* Every request needs a reply. After a refusal the firmware makes do with partial renders. */
static bool answer_growth(struct qn_core *core, const void *event)
{
    struct qn_hw_growth_inputs growth = {0};
    const struct qn_core_context *context;

    qn_hw_grow_event_decode(event, &growth);
    context = growth.context - 1 < QN_CORE_CONTEXTS ? &core->contexts[growth.context - 1] : NULL;
    growth.grown = context && context->has_manager && growth.manager_slot == context->number - 1 &&
                   qn_core_vertex_buffer_grow(context->vm);
    qn_hw_grow_reply_encode(next_control_record(core), &growth);
    return true;
}

/* The render then ends as if all were well, but with part of its output missing. */
static bool answer_out_of_memory(struct qn_core *core, const void *event)
{
    uint32_t slot = qn_hw_get(event, QN_HW_EVENT_FAILED_EVENT_AT, sizeof(uint32_t));
    struct qn_hw_out_of_memory_inputs reply = {
        .stamp = qn_hw_get(event, QN_HW_EVENT_FAILED_STAMP_AT, sizeof(uint32_t))};
    struct qn_core_command *command = qn_core_find_command(core, slot, reply.stamp);

    if (!command || command->kind != QN_CORE_RENDER)
        return false;
    command->error = -ENOMEM;
    reply.queue = command->stages[QN_HW_ENGINE_FRAGMENT].inputs.queue;
    qn_hw_out_of_memory_reply_encode(next_control_record(core), &reply);
    return true;
}

/* The other events only hint at what the stamps and the recovery's phase tell. */
static bool drain_events(struct qn_core *core)
{
    const uint8_t *ring = core->objects[QN_HW_INIT_OBJECT_EVENT_RING]->pages.cpu;
    void *state = core->objects[QN_HW_INIT_OBJECT_EVENT_STATE]->pages.cpu;
    uint32_t *read = qn_core_cell(state, QN_HW_RING_STATE_READ_AT);
    uint32_t end = QN_LOAD_ACQUIRE(qn_core_cell(state, QN_HW_RING_STATE_WRITE_AT));

    for (size_t at = *read % QN_HW_RING_SLOTS; at != end % QN_HW_RING_SLOTS;) {
        const uint8_t *event = ring + at * QN_HW_EVENT_SIZE_B;
        uint32_t type = qn_hw_get(event, QN_HW_EVENT_TYPE_AT, sizeof(uint32_t));
        bool replies = type == QN_HW_EVENT_GROW || type == QN_HW_EVENT_OUT_OF_MEMORY;

        if (replies && !qn_core_channel_has_room(&core->control))
            return false;
        if (replies)
            replies =
                (type == QN_HW_EVENT_GROW ? answer_growth : answer_out_of_memory)(core, event);
        at = (at + 1) % QN_HW_RING_SLOTS;
        QN_STORE_RELEASE(read, at);
        if (replies) {
            qn_core_post_control(core);
            qn_core_send(core, QN_HW_MESSAGE_CONTROL, QN_HW_DOORBELL_CONTROL);
            core->last_reply = core->control.posted;
        }
    }
    return true;
}

/* A full ring may block the firmware. */
static void discard(struct qn_core *core, enum qn_hw_init_object states, size_t count)
{
    for (size_t at = 0; at < count * QN_HW_RING_STATE_SIZE_B; at += QN_HW_RING_STATE_SIZE_B) {
        uint32_t *read = qn_core_object_cell(core, states, at + QN_HW_RING_STATE_READ_AT);
        uint32_t end =
            QN_LOAD_ACQUIRE(qn_core_object_cell(core, states, at + QN_HW_RING_STATE_WRITE_AT));
        if (*read != end)
            QN_STORE_RELEASE(read, end);
    }
}

bool qn_core_drain_rings(struct qn_core *core)
{
    discard(core, QN_HW_INIT_OBJECT_LOG_STATE, QN_HW_LOG_RINGS);
    discard(core, QN_HW_INIT_OBJECT_TRACE_STATE, 1);
    discard(core, QN_HW_INIT_OBJECT_STATS_STATE, 1);
    return drain_events(core);
}
