/* Submits command buffers, and watches for work that fails. */
#include "driver/vulkan/queue.h"

#include <errno.h>

#include "driver/runtime/dispatch.h"
#include "driver/vulkan/command_buffer.h"
#include "driver/vulkan/sync.h"
#include "hw/platform.h"

#define FIRST_RUNNING_FENCES 16

/* The commands of one call to the kernel. */
struct submission {
    struct qn_vk_queue *queue;
    struct qn_syncs syncs;
    struct qn_command commands[QN_HW_MAX_COMMANDS_PER_SUBMISSION];
    struct qn_barriers barriers[QN_HW_MAX_COMMANDS_PER_SUBMISSION];
    struct qn_barriers counts;
};

VkResult qn_vk_queue_check(struct qn_vk_queue *queue)
{
    simple_mtx_lock(&queue->lock);
    while (!queue->failed && u_vector_length(&queue->running) &&
           qn_fence_wait(*(struct qn_fence **)u_vector_tail(&queue->running), 0)) {
        struct qn_fence *fence = *(struct qn_fence **)u_vector_remove(&queue->running);
        if (qn_fence_status(fence))
            queue->failed = fence;
        else
            qn_fence_unref(fence);
    }
    struct qn_fence *failed = queue->failed;
    simple_mtx_unlock(&queue->lock);
    return failed ? vk_device_set_lost(queue->vk.base.device, "%s", qn_fence_error(failed))
                  : VK_SUCCESS;
}

const char *qn_vk_queue_fault(struct qn_vk_queue *queue)
{
    return qn_vk_queue_check(queue) == VK_SUCCESS ? "" : qn_fence_error(queue->failed);
}

static VkResult send(struct submission *submission)
{
    struct qn_vk_queue *queue = submission->queue;
    struct qn_fence *fence = qn_queue_submit_synced(
        queue->gpu_queue, submission->commands,
        submission->counts.renders + submission->counts.computes, &submission->syncs);
    if (!fence)
        return vk_queue_set_lost(&queue->vk, "a submission failed: %s", strerror(errno));
    submission->counts = (struct qn_barriers){0};
    submission->syncs.awaited_point_count = 0;
    qn_fence_unref(queue->last);
    queue->last = fence;

    simple_mtx_lock(&queue->lock);
    struct qn_fence **entry = u_vector_add(&queue->running);
    if (entry)
        *entry = qn_fence_ref(fence);
    simple_mtx_unlock(&queue->lock);
    return entry ? VK_SUCCESS : vk_queue_set_lost(&queue->vk, "no memory to watch a submission");
}

/* The first command of each kind waits for all earlier submissions. So their waits hold for it too,
 * and the last submission's fence stands for all. */
static VkResult add(struct submission *submission, const struct qn_vk_command *command)
{
    struct qn_barriers *counts = &submission->counts;
    if (counts->renders + counts->computes == QN_HW_MAX_COMMANDS_PER_SUBMISSION) {
        VkResult result = send(submission);
        if (result != VK_SUCCESS)
            return result;
    }
    const unsigned index = counts->renders + counts->computes;
    const bool is_render = command->kind == QN_VK_RENDERS;
    uint16_t *count = is_render ? &counts->renders : &counts->computes;
    const uint16_t otherwise = *count ? QN_NO_BARRIER : 0;

    submission->barriers[index] = (struct qn_barriers){
        .renders = command->awaited & QN_VK_RENDERS ? counts->renders : otherwise,
        .computes = command->awaited & QN_VK_COMPUTES ? counts->computes : otherwise,
    };
    submission->commands[index] = (struct qn_command){
        .render = is_render ? &command->render : NULL,
        .compute = is_render ? NULL : &command->compute,
        .barriers = &submission->barriers[index],
    };
    ++*count;
    return VK_SUCCESS;
}

static VkResult add_all(struct submission *submission, const struct vk_queue_submit *submit)
{
    for (uint32_t i = 0; i < submit->command_buffer_count; i++) {
        struct qn_vk_command_buffer *cmd = qn_vk_command_buffer(submit->command_buffers[i]);
        util_dynarray_foreach(&cmd->commands, struct qn_vk_command, command) {
            VkResult result = add(submission, command);
            if (result != VK_SUCCESS)
                return result;
        }
    }
    return VK_SUCCESS;
}

static VkResult add_idle_command(struct submission *submission)
{
    struct qn_vk_queue *queue = submission->queue;
    if (!queue->idle_command.cdm_ctrl_stream_base) {
        qn_job_run_nothing(&queue->idle_job);
        if (!qn_job_end_dispatches(&queue->idle_job, &queue->idle_command))
            return vk_queue_set_lost(&queue->vk, "no memory for an empty submission");
    }
    submission->commands[submission->counts.computes++] =
        (struct qn_command){.compute = &queue->idle_command};
    return VK_SUCCESS;
}

static VkResult signal_after_last(struct qn_vk_queue *queue, const struct qn_point *points,
                                  unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        int error = queue->last ? qn_timeline_signal_after(points[i], queue->last)
                                : qn_timeline_signal(points[i]);
        if (error)
            return vk_queue_set_lost(&queue->vk, "a signal failed: %s", strerror(-error));
    }
    return VK_SUCCESS;
}

/* `points` are the waits and then the signals. */
static VkResult run(struct qn_vk_queue *queue, const struct vk_queue_submit *submit,
                    const struct qn_point *points)
{
    struct submission submission = {
        .queue = queue,
        .syncs = {.awaited_points = points,
                  .awaited_point_count = submit->wait_count,
                  .signalled_points = points + submit->wait_count},
    };
    VkResult result = add_all(&submission, submit);
    if (result == VK_SUCCESS && !submission.counts.renders && !submission.counts.computes) {
        if (!submit->wait_count)
            return signal_after_last(queue, points, submit->signal_count);
        result = add_idle_command(&submission);
    }
    submission.syncs.signalled_point_count = submit->signal_count;
    return result == VK_SUCCESS ? send(&submission) : result;
}

static VkResult submit_work(struct vk_queue *base, struct vk_queue_submit *submit)
{
    struct qn_vk_queue *queue = container_of(base, struct qn_vk_queue, vk);
    VkResult result = qn_vk_queue_check(queue);
    if (result != VK_SUCCESS)
        return result;

    STACK_ARRAY(struct qn_point, points, submit->wait_count + submit->signal_count);
    if (!points)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct qn_point *next = points;
    for (uint32_t i = 0; i < submit->wait_count; i++)
        *next++ = qn_vk_sync_point(submit->waits[i].sync, submit->waits[i].wait_value);
    for (uint32_t i = 0; i < submit->signal_count; i++)
        *next++ = qn_vk_sync_point(submit->signals[i].sync, submit->signals[i].signal_value);
    result = run(queue, submit, points);
    STACK_ARRAY_FINISH(points);
    return result;
}

VkResult qn_vk_queue_init(struct qn_vk_queue *queue, struct qn_vk_device *device,
                          const VkDeviceQueueCreateInfo *info, unsigned index)
{
    const VkDeviceQueueGlobalPriorityCreateInfo *priority =
        vk_find_struct_const(info->pNext, DEVICE_QUEUE_GLOBAL_PRIORITY_CREATE_INFO);
    if (priority && priority->globalPriority != VK_QUEUE_GLOBAL_PRIORITY_MEDIUM) {
        if (device->vk.enabled_features.globalPriorityQuery)
            return VK_ERROR_INITIALIZATION_FAILED;
        if (priority->globalPriority > VK_QUEUE_GLOBAL_PRIORITY_MEDIUM)
            return VK_ERROR_NOT_PERMITTED;
    }
    VkResult result = vk_queue_init(&queue->vk, &device->vk, info, index);
    if (result != VK_SUCCESS)
        return result;

    queue->vk.driver_submit = submit_work;
    simple_mtx_init(&queue->lock, mtx_plain);
    qn_job_init(&queue->idle_job, device->runtime);
    if (u_vector_init(&queue->running, FIRST_RUNNING_FENCES, sizeof(struct qn_fence *)))
        queue->gpu_queue = qn_queue_create(device->gpu);
    if (queue->gpu_queue)
        return VK_SUCCESS;
    qn_vk_queue_finish(queue);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void qn_vk_queue_finish(struct qn_vk_queue *queue)
{
    vk_queue_finish(&queue->vk);
    qn_queue_destroy(queue->gpu_queue);
    qn_job_release(&queue->idle_job);
    while (u_vector_length(&queue->running))
        qn_fence_unref(*(struct qn_fence **)u_vector_remove(&queue->running));
    u_vector_finish(&queue->running);
    qn_fence_unref(queue->last);
    qn_fence_unref(queue->failed);
    simple_mtx_destroy(&queue->lock);
}
