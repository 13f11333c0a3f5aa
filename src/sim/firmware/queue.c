/* Learns of queues and their new items from the work channels, and lets go of queues again. */
#include <stdlib.h>

#include "sim/firmware/firmware.h"

#define LOW_CLASS 3
#define LOW_PRIORITY 3
#define MAX_SCHEDULER_ID 128

static bool register_scheduler(struct qn_firmware *firmware, uint64_t address)
{
    for (const struct qn_fw_queue *queue = firmware->queues; queue; queue = queue->next) {
        if (queue->scheduler == address)
            return true;
    }
    uint8_t *scheduler =
        qn_object(firmware, address, QN_HW_SCHEDULER_SIZE_B, QN_UNCACHED, "the scheduler context");
    if (!scheduler || !QN_EXPECT(firmware, scheduler, SCHEDULER, scheduler))
        return false;
    scheduler[QN_HW_SCHEDULER_BYTE_0_AT] = firmware->schedulers++ % MAX_SCHEDULER_ID;
    scheduler[QN_HW_SCHEDULER_BYTE_1_AT] = 0;
    __atomic_store_n(&scheduler[QN_HW_SCHEDULER_REGISTERED_AT], QN_HW_SCHEDULER_IS_REGISTERED,
                     __ATOMIC_RELEASE);
    return true;
}

static bool open_rings(struct qn_firmware *firmware, struct qn_fw_queue *queue,
                       const struct qn_hw_queue_inputs *in)
{
    uint8_t *state =
        (uint8_t *)qn_cells(firmware, in->state, QN_HW_QUEUE_STATE_SIZE_B, "the queue's state");
    if (!state)
        return false;
    queue->read.cell = (uint32_t *)(state + QN_HW_QUEUE_STATE_READ_AT);
    queue->done.cell = (uint32_t *)(state + QN_HW_QUEUE_STATE_DONE_AT);
    queue->write = (uint32_t *)(state + QN_HW_QUEUE_STATE_WRITE_AT);
    queue->capacity = qn_load_cell(state + QN_HW_QUEUE_STATE_CAPACITY_AT);
    if (queue->capacity < QN_HW_RING_SLOTS || queue->capacity > UINT16_MAX)
        return qn_violation(firmware, "wrong-value", "no item ring has %u slots", queue->capacity);
    queue->ring = qn_object(firmware, in->ring, queue->capacity * sizeof(uint64_t),
                            QN_MAY_BE_CACHED, "the item ring");
    return queue->ring;
}

static bool open_queue(struct qn_firmware *firmware, struct qn_fw_queue *queue)
{
    queue->header = qn_object(firmware, queue->address, QN_HW_QUEUE_SIZE_B, QN_UNCACHED, "it");
    if (!queue->header)
        return false;
    struct qn_hw_queue_inputs in;
    qn_hw_queue_decode(queue->header, &in);
    in.address = queue->address;
    in.low_priority = qn_hw_get(queue->header, QN_HW_QUEUE_CLASS_AT, sizeof(uint32_t)) == LOW_CLASS;
    queue->scheduler = in.scheduler;
    if (in.low_priority != (queue->channel / QN_HW_ENGINES == LOW_PRIORITY))
        return qn_violation(firmware, "queue-order", "class 3 goes with priority 3, and only that");
    return QN_EXPECT(firmware, queue, QUEUE, queue->header, &in) &&
           open_rings(firmware, queue, &in) &&
           qn_object(firmware, in.job_list, QN_HW_JOB_LIST_SIZE_B, QN_UNCACHED, "the job list") &&
           register_scheduler(firmware, in.scheduler);
}

static struct qn_fw_queue *find_queue(struct qn_firmware *firmware, unsigned channel,
                                      const struct qn_hw_work_inputs *record)
{
    struct qn_fw_queue *queue = firmware->queues;
    while (queue && queue->address != record->queue)
        queue = queue->next;
    if (record->first != !queue) {
        qn_violation(firmware, "queue-order",
                     queue ? "it is marked as new, but has not been released"
                           : "its first record is not marked as the first");
        return NULL;
    }
    if (queue)
        return queue;

    if (!(queue = calloc(1, sizeof(*queue)))) {
        qn_violation(firmware, "out-of-memory", "the simulator ran out of memory");
        return NULL;
    }
    *queue = (struct qn_fw_queue){
        .next = firmware->queues, .address = record->queue, .channel = channel};
    if (open_queue(firmware, queue))
        return firmware->queues = queue;
    free(queue);
    return NULL;
}

static bool take_event_slot(struct qn_firmware *firmware, struct qn_fw_queue *queue, unsigned event)
{
    if (event >= QN_HW_EVENT_SLOTS || (queue->first && queue->event != event))
        return qn_violation(firmware, "event-slot",
                            "slot %u does not exist, or is not that of its unfinished work", event);
    for (const struct qn_fw_queue *other = firmware->queues; other; other = other->next) {
        if (other != queue && other->first && other->event == event)
            return qn_violation(firmware, "event-slot",
                                "queue %#" PRIx64 " has unfinished work on slot %u too",
                                other->address, event);
    }
    queue->event = event;
    return true;
}

static bool take_items(struct qn_firmware *firmware, struct qn_fw_queue *queue, uint32_t end)
{
    uint32_t write = qn_load_cell(queue->write), capacity = queue->capacity;
    uint32_t back = capacity - queue->done.value;
    if (QN_MAX(write, end) >= capacity || (end + back) % capacity > (write + back) % capacity ||
        (end + back) % capacity < (queue->announced + back) % capacity)
        return qn_violation(
            firmware, "bad-cursor",
            "the record's WRITE, %u, is not between the last, %u, and the queue's, %u", end,
            queue->announced, write);

    for (; queue->announced != end; queue->announced = (queue->announced + 1) % capacity) {
        uint64_t item = qn_hw_get(queue->ring, queue->announced * sizeof(item), sizeof(item));
        struct qn_work *work = qn_read_work(firmware, queue, item);
        if (!work)
            return qn_report_locate(&firmware->violation, "item %u", queue->announced);
        *(queue->first ? &queue->last->next : &queue->first) = work;
        queue->last = work;
        qn_hw_put(queue->header, QN_HW_QUEUE_BUSY_AT, sizeof(uint32_t), 1);
        if ((queue->load += qn_work_load(work)) >= QN_HW_STALLING_QUEUE_ITEMS)
            return qn_violation(firmware, "queue-overflow",
                                "with %u unretired items, completions may stop for good",
                                queue->load);
    }
    return true;
}

static bool take_record(struct qn_firmware *firmware, unsigned channel,
                        const struct qn_hw_work_inputs *record)
{
    if (!firmware->started)
        return qn_violation(firmware, "boot-order", "work came before the start record");
    struct qn_fw_queue *queue = find_queue(firmware, channel, record);
    if (!queue)
        return false;
    if (record->engine != channel % QN_HW_ENGINES || queue->channel != channel)
        return qn_violation(firmware, "wrong-engine",
                            "its record on channel %u is for engine %" PRIu64
                            ", and its first was on channel %u",
                            channel, record->engine, queue->channel);
    return take_event_slot(firmware, queue, (unsigned)record->event) &&
           take_items(firmware, queue, (uint32_t)record->write);
}

bool qn_take_work_record(struct qn_firmware *firmware, unsigned channel, const uint8_t *record)
{
    struct qn_hw_work_inputs in;
    qn_hw_work_decode(record, &in);
    return take_record(firmware, channel, &in) ||
           qn_report_locate(&firmware->violation, "queue %#" PRIx64, in.queue);
}

static bool is_idle(const struct qn_firmware *firmware, const struct qn_fw_queue *queue)
{
    for (const struct qn_work *work = firmware->unannounced; work; work = work->next) {
        if (work->queue == queue)
            return false;
    }
    return !queue->first;
}

bool qn_release_scheduler(struct qn_firmware *firmware, const uint8_t *record)
{
    struct qn_hw_release_inputs in;
    qn_hw_release_decode(record, &in);
    const uint8_t *scheduler = qn_object(firmware, in.scheduler, QN_HW_SCHEDULER_SIZE_B,
                                         QN_UNCACHED, "the scheduler context to release");
    if (!scheduler)
        return false;
    in.byte_0 = scheduler[QN_HW_SCHEDULER_BYTE_0_AT];
    in.byte_1 = scheduler[QN_HW_SCHEDULER_BYTE_1_AT];
    in.byte_4 = scheduler[QN_HW_SCHEDULER_BYTE_4_AT];
    in.byte_26 = scheduler[QN_HW_SCHEDULER_BYTE_26_AT];

    for (struct qn_fw_queue **link = &firmware->queues, *queue; (queue = *link);) {
        if (queue->scheduler != in.scheduler) {
            link = &queue->next;
            continue;
        }
        if (!is_idle(firmware, queue))
            return qn_violation(firmware, "early-reuse",
                                "queue %#" PRIx64 " is released with unfinished work",
                                queue->address);
        *link = queue->next;
        free(queue);
    }
    return QN_EXPECT(firmware, release, RELEASE, record, &in);
}

static void free_work(struct qn_work *work)
{
    for (struct qn_work *next; work; work = next) {
        next = work->next;
        free(work);
    }
}

void qn_free_queues(struct qn_firmware *firmware)
{
    free_work(firmware->unannounced);
    for (struct qn_fw_queue *queue = firmware->queues, *next; queue; queue = next) {
        next = queue->next;
        free_work(queue->first);
        free(queue);
    }
}
