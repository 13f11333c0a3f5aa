/* Retires work: timestamps, stamps, cursors, counts and at last the event. */
#include <stdlib.h>

#include "sim/firmware/firmware.h"

#define TICKS_PER_US 24
#define NS_PER_US 1000

static uint8_t *notifier_of(struct qn_firmware *firmware, const struct qn_work *work)
{
    return (uint8_t *)qn_cells(firmware, work->stage.notifier, QN_HW_NOTIFIER_SIZE_B,
                               "the notifier");
}

static const uint32_t *threshold_of(struct qn_firmware *firmware, const uint8_t *notifier)
{
    return qn_cells(firmware, qn_hw_get(notifier, QN_HW_NOTIFIER_THRESHOLD_AT, sizeof(uint64_t)),
                    sizeof(uint32_t), "the notifier's threshold");
}

bool qn_link_notifier(struct qn_firmware *firmware, const struct qn_work *work)
{
    uint8_t *notifier = notifier_of(firmware, work);
    const uint32_t *threshold = notifier ? threshold_of(firmware, notifier) : NULL;
    if (!threshold)
        return false;
    uint32_t completed = qn_load_cell(notifier + QN_HW_NOTIFIER_COMPLETED_AT);
    if (qn_stamp_reached(completed, qn_load_cell(threshold)))
        return qn_violation(firmware, "counter-not-raised",
                            "the notifier has counted %u commands, and its threshold is %u",
                            completed, qn_load_cell(threshold));

    struct qn_hw_notifier_inputs in;
    qn_hw_notifier_decode(notifier, &in);
    bool is_new = !completed && !qn_load_cell(notifier + QN_HW_NOTIFIER_LINKED_AT);
    if (is_new && !QN_EXPECT(firmware, notifier, NOTIFIER, notifier, &in))
        return false;
    qn_store_cell(notifier + QN_HW_NOTIFIER_LINKED_AT, 1);
    return true;
}

static bool write_user_timestamp(struct qn_firmware *firmware, uint64_t address, int64_t time_ns)
{
    if (!address)
        return true;
    if (address - QN_HW_TIMESTAMP_APERTURE_BASE >= QN_HW_TIMESTAMP_APERTURE_SIZE_B ||
        address % sizeof(time_ns))
        return qn_violation(firmware, "timestamp",
                            "%#" PRIx64 " is no aligned place in the aperture, so the timestamp "
                            "would go missing",
                            address);
    void *place = qn_object(firmware, address, sizeof(time_ns), QN_UNCACHED, "a user timestamp");
    return place && memcpy(place, &time_ns, sizeof(time_ns));
}

static bool write_timestamps(struct qn_firmware *firmware, const struct qn_work *work)
{
    uint64_t ticks[2] = {0};
    void *cells = qn_object(firmware, work->stage.timestamps, sizeof(ticks), QN_UNCACHED,
                            "the internal timestamps");
    if (!cells)
        return false;
    if (memcmp(cells, ticks, sizeof(ticks)) != 0)
        return qn_violation(firmware, "not-zeroed", "the internal timestamps are not zero");
    ticks[0] = (uint64_t)work->start_ns / NS_PER_US * TICKS_PER_US;
    ticks[1] = (uint64_t)work->end_ns / NS_PER_US * TICKS_PER_US + 1;
    memcpy(cells, ticks, sizeof(ticks));
    return write_user_timestamp(firmware, work->stage.user_start, work->start_ns) &&
           write_user_timestamp(firmware, work->stage.user_end, work->end_ns);
}

static bool finalize(struct qn_firmware *firmware, const struct qn_work *work)
{
    uint32_t stamp = (uint32_t)work->stage.stamp;
    struct qn_owned cell = {
        qn_cells(firmware, work->stage.firmware_stamp, sizeof(stamp), "the firmware stamp"),
        stamp - QN_HW_STAMP_STEP};
    if (!cell.cell || !qn_fw_pool_detach(firmware, work) ||
        (work->state == QN_WORK_RAN && !write_timestamps(firmware, work)))
        return false;

    /* The firmware appends records to the register list, so the host must build the item anew. */
    uint8_t *item = qn_object(firmware, work->address, work->item_B, QN_UNCACHED, "the item");
    if (item)
        memset(item + qn_registers_end(work), UINT8_MAX, QN_HW_REGISTER_B);
    return item && qn_owned_store(firmware, &cell, stamp, "the firmware stamp");
}

static bool advance_cursors(struct qn_firmware *firmware, struct qn_fw_queue *queue)
{
    uint32_t next = (queue->done.value + 1) % queue->capacity;
    for (const struct qn_hw_slot *slot = qn_hw_queue_slots; slot->size_B; slot++) {
        if (slot->is_firmware)
            qn_hw_put(queue->header, slot->offset, slot->size_B,
                      slot->offset == QN_HW_QUEUE_BUSY_AT ? queue->first != NULL : next);
    }
    return qn_owned_store(firmware, &queue->done, next, "the queue's DONE") &&
           qn_owned_store(firmware, &queue->read, next, "the queue's READ");
}

/* Once a notify stamp is written, the host may reuse all of that command's memory. */
static bool announce(struct qn_firmware *firmware, uint64_t notifier)
{
    uint8_t event[QN_HW_EVENT_SIZE_B] = {QN_HW_EVENT_STAMPS};
    for (struct qn_work **link = &firmware->unannounced, *work; (work = *link);) {
        if (work->stage.notifier != notifier) {
            link = &work->next;
            continue;
        }
        uint32_t *cell =
            qn_cells(firmware, work->stage.notify_stamp, sizeof(*cell), "the notify stamp");
        if (!cell)
            return false;
        qn_store_cell(cell, (uint32_t)work->stage.stamp);
        event[QN_HW_EVENT_STAMP_SLOTS_AT + work->stage.event / 8] |= 1u << work->stage.event % 8;
        *link = work->next;
        free(work);
    }
    return qn_post(firmware, &firmware->events, event);
}

/* Below its threshold a notifier stays silent, for ever if need be. */
static bool count_completion(struct qn_firmware *firmware, struct qn_work *work)
{
    struct qn_work **link = &firmware->unannounced;
    while (*link)
        link = &(*link)->next;
    *link = work;
    work->next = NULL;

    uint8_t *notifier = notifier_of(firmware, work);
    const uint32_t *threshold = notifier ? threshold_of(firmware, notifier) : NULL;
    if (!threshold)
        return false;
    if (!qn_load_cell(notifier + QN_HW_NOTIFIER_LINKED_AT))
        return qn_violation(
            firmware, "early-reuse",
            "a notifier was rewritten, or met its threshold, before its last command");
    uint32_t completed = qn_load_cell(notifier + QN_HW_NOTIFIER_COMPLETED_AT) + 1;
    qn_store_cell(notifier + QN_HW_NOTIFIER_COMPLETED_AT, completed);
    qn_store_cell(notifier + QN_HW_NOTIFIER_CONTEXT_AT, (uint32_t)work->stage.context);
    if (completed != qn_load_cell(threshold))
        return true;
    qn_store_cell(notifier + QN_HW_NOTIFIER_LINKED_AT, 0);
    return announce(firmware, work->stage.notifier);
}

bool qn_complete(struct qn_firmware *firmware, struct qn_fw_queue *queue)
{
    struct qn_work *work = queue->first;
    if (!qn_work_is_untouched(firmware, work) || (qn_is_command(work) && !finalize(firmware, work)))
        return false;
    queue->first = work->next;
    queue->load -= qn_work_load(work);

    /* Aborted work passes its firmware stamp and the cursors, and nothing else. */
    bool advanced = advance_cursors(firmware, queue);
    if (advanced && work->state == QN_WORK_RAN)
        return count_completion(firmware, work);
    free(work);
    return advanced;
}
