/* Decides which work may retire, and which job runs next.
 *
 * The GPU model interleaves a render's two stages, so a render starts only when its fragment work
 * could follow at once. The stages then retire in the usual order. */
#include "sim/firmware/firmware.h"

static bool is_satisfied(const struct qn_work *barrier)
{
    return qn_stamp_reached(qn_load_cell(barrier->awaited), (uint32_t)barrier->barrier.value);
}

static struct qn_work *first_command(struct qn_work *work)
{
    while (work && !qn_is_command(work))
        work = work->next;
    return work;
}

/* The firmware looks at a barrier again only when its producer's event slot fires. */
static bool check_barrier(struct qn_firmware *firmware, struct qn_work *work)
{
    const struct qn_hw_barrier_inputs *barrier = &work->barrier;
    const struct qn_work *follower = first_command(work);
    if (follower && follower->stage.stamp != barrier->stamp)
        return qn_violation(firmware, "stamp-order",
                            "a barrier names stamp %#" PRIx64 ", but %#" PRIx64 " follows it",
                            barrier->stamp, follower->stage.stamp);
    if (is_satisfied(work))
        return true;
    for (const struct qn_fw_queue *queue = firmware->queues; queue; queue = queue->next) {
        if (queue->stamp_cell == barrier->cell && queue->first &&
            qn_stamp_reached(queue->stamp, (uint32_t)barrier->value) &&
            queue->event != barrier->producer_event)
            return qn_violation(firmware, "event-slot",
                                "a barrier listens to slot %" PRIu64 ", but its producer has %u",
                                barrier->producer_event, queue->event);
    }
    return true;
}

static bool may_retire(const struct qn_work *work)
{
    if (work->state != QN_WORK_WAITING || work->type == QN_HW_ITEM_MANAGER_INIT)
        return true;
    return work->type == QN_HW_ITEM_BARRIER && is_satisfied(work);
}

static bool retire_from(struct qn_firmware *firmware, struct qn_fw_queue *queue, bool *any)
{
    for (struct qn_work *work; (work = queue->first); *any = true) {
        if (work->type == QN_HW_ITEM_BARRIER && !check_barrier(firmware, work))
            return false;
        if (!may_retire(work))
            break;
        if ((work->type == QN_HW_ITEM_MANAGER_INIT && !qn_init_manager(firmware, work)) ||
            !qn_complete(firmware, queue))
            return false;
    }
    return true;
}

bool qn_retire_work(struct qn_firmware *firmware)
{
    for (bool any = true; any;) {
        any = false;
        for (struct qn_fw_queue *queue = firmware->queues; queue; queue = queue->next) {
            if (!retire_from(firmware, queue, &any))
                return qn_report_locate(&firmware->violation, "queue %#" PRIx64, queue->address);
        }
    }
    return true;
}

static struct qn_fw_queue *fragment_queue(struct qn_firmware *firmware, uint64_t event,
                                          uint32_t stamp)
{
    for (struct qn_fw_queue *queue = firmware->queues; queue; queue = queue->next) {
        if (queue->first && queue->event == event && qn_stamp_reached(queue->stamp, stamp) &&
            queue->channel % QN_HW_ENGINES == QN_HW_ENGINE_FRAGMENT)
            return queue;
    }
    return NULL;
}

/* Leaves `*fragment` NULL if something else holds the fragment work up. */
static bool find_fragment_work(struct qn_firmware *firmware, const struct qn_work *vertex,
                               struct qn_work **fragment)
{
    uint64_t event =
        qn_hw_get(vertex->bytes, QN_HW_VERTEX_ITEM_FRAGMENT_EVENT_AT, sizeof(uint32_t));
    uint32_t stamp = qn_hw_get(vertex->bytes, QN_HW_VERTEX_ITEM_FRAGMENT_STAMP_AT, sizeof(stamp));
    const struct qn_fw_queue *queue = fragment_queue(firmware, event, stamp);
    if (!queue)
        return qn_violation(firmware, "render-order",
                            "a partial render could not find the fragment work of slot %" PRIu64
                            " and stamp %#x: it must be published first",
                            event, stamp);

    bool waits_for_vertices = false;
    struct qn_work *work = queue->first;
    for (; work && work->type == QN_HW_ITEM_BARRIER; work = work->next) {
        if (work->barrier.cell == vertex->stage.firmware_stamp &&
            work->barrier.value == vertex->stage.stamp)
            waits_for_vertices = true;
        else if (!is_satisfied(work))
            return true;
    }
    if (!work || work->stage.stamp != stamp)
        return true;
    *fragment = work;
    return waits_for_vertices || qn_violation(firmware, "render-order",
                                              "fragment work has no barrier on its vertex work");
}

/* Queues of one priority take turns. */
static bool goes_before(const struct qn_fw_queue *a, const struct qn_fw_queue *b)
{
    unsigned a_priority = a->channel / QN_HW_ENGINES, b_priority = b->channel / QN_HW_ENGINES;
    return a_priority != b_priority ? a_priority < b_priority : a->turn < b->turn;
}

bool qn_run_next_job(struct qn_firmware *firmware, bool *ran)
{
    struct qn_work *best = NULL, *best_fragment = NULL;
    for (struct qn_fw_queue *queue = firmware->queues; queue; queue = queue->next) {
        struct qn_work *work = queue->first, *fragment = NULL;
        if (!work || !qn_is_command(work) || (best && !goes_before(queue, best->queue)))
            continue;
        if (work->type == QN_HW_ITEM_FRAGMENT)
            return qn_violation(firmware, "render-order",
                                "fragment work has no barrier on its vertex work");
        if (work->type == QN_HW_ITEM_VERTEX && !find_fragment_work(firmware, work, &fragment))
            return false;
        if (fragment || work->type == QN_HW_ITEM_COMPUTE) {
            best = work;
            best_fragment = fragment;
        }
    }
    *ran = best && !firmware->settings.paused;
    if (!*ran)
        return true;
    best->queue->turn = ++firmware->turns;
    return qn_run_job(firmware, best, best_fragment);
}
