/* Submits command buffers, and watches for work that fails. */
#include "driver/vulkan/queue.h"

#include <errno.h>

#include "driver/runtime/dispatch.h"
#include "driver/vulkan/late_draws.h"
#include "driver/vulkan/sparse.h"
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
    struct drm_asahi_cmd_compute joined_commands[QN_HW_MAX_COMMANDS_PER_SUBMISSION];
    struct qn_job *joined;
};

static void release_joined(struct qn_job *job)
{
    if (job)
        qn_job_release(job);
    free(job);
}

VkResult qn_vk_queue_check(struct qn_vk_queue *queue)
{
    simple_mtx_lock(&queue->lock);
    while (!queue->failed && u_vector_length(&queue->running) &&
           qn_fence_wait(((struct qn_vk_running *)u_vector_tail(&queue->running))->fence, 0)) {
        const struct qn_vk_running *ended = u_vector_remove(&queue->running);
        struct qn_fence *fence = ended->fence;
        release_joined(ended->joined);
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
    struct qn_vk_running *entry = u_vector_add(&queue->running);
    if (entry)
        *entry = (struct qn_vk_running){qn_fence_ref(fence), submission->joined};
    simple_mtx_unlock(&queue->lock);
    if (!entry) {
        qn_fence_wait(fence, QN_WAIT_FOREVER);
        return vk_queue_set_lost(&queue->vk, "no memory to watch a submission");
    }
    submission->joined = NULL;
    return VK_SUCCESS;
}

/* The first command of each kind waits for all earlier submissions. So their waits hold for it too,
 * and the last submission's fence stands for all. */
static void add(struct submission *submission, struct qn_command command, unsigned awaited)
{
    struct qn_barriers *counts = &submission->counts;
    const unsigned index = counts->renders + counts->computes;
    uint16_t *count = command.render ? &counts->renders : &counts->computes;
    const uint16_t otherwise = *count ? QN_NO_BARRIER : 0;

    submission->barriers[index] = (struct qn_barriers){
        .renders = awaited & QN_VK_RENDERS ? counts->renders : otherwise,
        .computes = awaited & QN_VK_COMPUTES ? counts->computes : otherwise,
    };
    command.barriers = &submission->barriers[index];
    submission->commands[index] = command;
    ++*count;
}

/* Goes through the commands of several command buffers. */
struct cursor {
    const struct vk_queue_submit *submit;
    uint32_t buffer, command;
};

/* NULL after the last. */
static const struct qn_vk_command *next_command(struct cursor *at)
{
    for (; at->buffer < at->submit->command_buffer_count; at->buffer++, at->command = 0) {
        const struct util_dynarray *commands =
            &qn_vk_command_buffer(at->submit->command_buffers[at->buffer])->commands;
        if (at->command < util_dynarray_num_elements(commands, struct qn_vk_command))
            return util_dynarray_element(commands, struct qn_vk_command, at->command++);
    }
    return NULL;
}

/* A timestamp is that of a command's end. */
static bool can_join(const struct qn_vk_command *earlier, const struct qn_vk_command *later)
{
    return later && earlier->kind == QN_VK_COMPUTES && later->kind == QN_VK_COMPUTES &&
           !earlier->compute.ts.end.handle;
}

/* Adds one command for a compute command and all that can join it. The streams are copied, since a
 * command buffer may be in several submissions. Returns false, with none added, if memory ran out.
 */
static bool add_joined(struct submission *submission, const struct qn_vk_command *last,
                       struct cursor *at)
{
    if (!submission->joined && (submission->joined = malloc(sizeof(struct qn_job))))
        qn_job_init(submission->joined, submission->queue->idle_job.runtime);
    struct qn_job *job = submission->joined;
    if (!job)
        return false;

    struct cursor taken = *at, ahead = *at;
    unsigned awaited = last->awaited;
    job->out_of_memory |= !qn_compute_append(&job->compute, &last->stream);
    for (const struct qn_vk_command *next; can_join(last, next = next_command(&ahead));
         last = next) {
        job->out_of_memory |= !qn_compute_append(&job->compute, &next->stream);
        awaited |= next->awaited;
        taken = ahead;
    }
    struct drm_asahi_cmd_compute *command =
        &submission->joined_commands[submission->counts.computes];
    if (!qn_job_end_dispatches(job, command))
        return false;
    command->ts = last->compute.ts;
    add(submission, (struct qn_command){.compute = command}, awaited);
    *at = taken;
    return true;
}

static unsigned command_count(const struct submission *submission)
{
    return submission->counts.renders + submission->counts.computes;
}

static VkResult make_room(struct submission *submission)
{
    return command_count(submission) == QN_HW_MAX_COMMANDS_PER_SUBMISSION ? send(submission)
                                                                          : VK_SUCCESS;
}

static void add_whole(struct submission *submission, const struct qn_vk_command *command)
{
    add(submission,
        command->kind == QN_VK_RENDERS ? (struct qn_command){.render = &command->render}
                                       : (struct qn_command){.compute = &command->compute},
        command->awaited);
}

static VkResult send_and_wait(struct submission *submission)
{
    struct qn_vk_queue *queue = submission->queue;
    const VkResult result = command_count(submission) ? send(submission) : VK_SUCCESS;
    if (queue->last)
        qn_fence_wait(queue->last, QN_WAIT_FOREVER);
    return result == VK_SUCCESS ? qn_vk_queue_check(queue) : result;
}

static VkResult submit_late(void *data, const struct qn_vk_command_buffer *cmd)
{
    struct submission *submission = data;
    VkResult result = VK_SUCCESS;

    if (!cmd || cmd->job.out_of_memory)
        return vk_queue_set_lost(&submission->queue->vk, "no memory for a draw's geometry");
    util_dynarray_foreach(&cmd->commands, struct qn_vk_command, command) {
        if (result == VK_SUCCESS && (result = make_room(submission)) == VK_SUCCESS)
            add_whole(submission, command);
    }
    if (result == VK_SUCCESS)
        return send_and_wait(submission);
    qn_fence_wait(submission->queue->last, QN_WAIT_FOREVER);
    return result;
}

static VkResult run_late_draws(struct submission *submission, const struct qn_vk_late_draws *late)
{
    const VkResult result = send_and_wait(submission);
    return result == VK_SUCCESS ? qn_vk_run_late_draws(late, submit_late, submission) : result;
}

static VkResult add_all(struct submission *submission, const struct vk_queue_submit *submit)
{
    struct cursor at = {.submit = submit};
    for (const struct qn_vk_command *command; (command = next_command(&at));) {
        const bool is_late = command->kind == QN_VK_LATE_DRAWS;
        const VkResult result =
            is_late ? run_late_draws(submission, command->late) : make_room(submission);
        if (result != VK_SUCCESS)
            return result;

        struct cursor ahead = at;
        if (!is_late &&
            (!can_join(command, next_command(&ahead)) || !add_joined(submission, command, &at)))
            add_whole(submission, command);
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

static VkResult run(struct submission *submission, const struct vk_queue_submit *submit)
{
    VkResult result = add_all(submission, submit);
    if (result == VK_SUCCESS && !command_count(submission)) {
        if (!submit->wait_count)
            return signal_after_last(submission->queue, submission->syncs.signalled_points,
                                     submit->signal_count);
        result = add_idle_command(submission);
    }
    submission->syncs.signalled_point_count = submit->signal_count;
    return result == VK_SUCCESS ? send(submission) : result;
}

static VkResult bind_or_run(struct submission *submission, const struct vk_queue_submit *submit)
{
    struct qn_vk_queue *queue = submission->queue;
    pthread_rwlock_t *lock = &qn_vk_device(queue->vk.base.device)->binding_lock;
    VkResult result;
    if (vk_queue_submit_has_bind(submit)) {
        result = qn_vk_bind_sparse(queue, submit, submission->syncs.awaited_points);
        if (result != VK_SUCCESS)
            return result;
        return signal_after_last(queue, submission->syncs.signalled_points, submit->signal_count);
    }
    pthread_rwlock_rdlock(lock);
    result = run(submission, submit);
    pthread_rwlock_unlock(lock);
    return result;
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
    struct submission submission = {
        .queue = queue,
        .syncs = {.awaited_points = points,
                  .awaited_point_count = submit->wait_count,
                  .signalled_points = points + submit->wait_count},
    };
    result = bind_or_run(&submission, submit);
    release_joined(submission.joined);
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
    if (u_vector_init(&queue->running, FIRST_RUNNING_FENCES, sizeof(struct qn_vk_running)))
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
    for (const struct qn_vk_running *ended; (ended = u_vector_remove(&queue->running));) {
        qn_fence_unref(ended->fence);
        release_joined(ended->joined);
    }
    u_vector_finish(&queue->running);
    qn_fence_unref(queue->last);
    qn_fence_unref(queue->failed);
    simple_mtx_destroy(&queue->lock);
}
