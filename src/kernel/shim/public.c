/* Acts as the public M4 kernel does, where that is harsher than Quince's own. */
#include "kernel/shim/public.h"

#include "base/clock.h"

#define DRAIN_TIMEOUT_NS (35 * (uint64_t)QN_NS_PER_S)
#define TICK_NS 50000000

static bool has_space(const struct qn_shim_file *file, const struct qn_shim_space *space)
{
    for (uint32_t id = 1; id <= file->spaces.count; id++) {
        if (qn_handles_find(&file->spaces, id) == space)
            return true;
    }
    return false;
}

static bool has_work_in(struct qn_list *submissions, const struct qn_shim_file *file,
                        const struct qn_shim_space *space)
{
    QN_LIST_FOR_EACH(const struct qn_shim_submission, submission, submissions) {
        if (space ? submission->queue->space == space : has_space(file, submission->queue->space))
            return true;
    }
    return false;
}

static bool has_work(const struct qn_shim_file *file, const struct qn_shim_space *space)
{
    return has_work_in(&file->device->running, file, space) ||
           has_work_in(&file->device->waiting, file, space);
}

int qn_shim_drain(struct qn_shim_file *file, const struct qn_shim_space *space)
{
    struct qn_host *device = file->device;
    if (!device->acts_as_public || !has_work(file, space))
        return 0;

    device->drains++;
    for (const uint64_t start_ns = qn_host_now_ns(device); has_work(file, space);) {
        if (qn_host_now_ns(device) - start_ns > DRAIN_TIMEOUT_NS)
            return qn_shim_refuse(ETIMEDOUT, "an unbind has waited 35 s for its space's work");
        const int64_t end_ns = qn_clock_ns() + TICK_NS;
        pthread_cond_timedwait(&device->fence_changed, &device->lock,
                               &(struct timespec){end_ns / QN_NS_PER_S, end_ns % QN_NS_PER_S});
    }
    return 0;
}

int qn_shim_admit(const struct qn_host *device, const struct qn_shim_queue *queue)
{
    if (device->acts_as_public && queue->has_failed)
        return qn_shim_refuse(ECANCELED, "a job of this queue has failed");
    return 0;
}
