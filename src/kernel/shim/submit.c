/* Makes queues, and submissions with the fences that they wait for and signal. */
#include "kernel/shim/submit.h"

#include <stdlib.h>

#include "kernel/shim/public.h"
#include "kernel/shim/scheduler.h"

void qn_shim_queue_unref(void *object)
{
    struct qn_shim_queue *queue = object;
    if (--queue->references)
        return;
    qn_core_queue_destroy(queue->queue);
    qn_shim_space_unref(queue->space);
    free(queue);
}

int qn_shim_queue_create(struct qn_shim_file *file, struct drm_asahi_queue_create *request)
{
    struct qn_shim_space *space = qn_shim_space_find(file, request->vm_id);
    if (!space)
        return -ENOENT;

    struct qn_shim_queue *queue = calloc(1, sizeof(*queue));
    int error = queue ? qn_core_queue_create(space->vm, request, &queue->queue) : -ENOMEM;
    if (error) {
        free(queue);
        return error;
    }

    queue->space = space;
    queue->references = 1;
    space->references++;
    if ((request->queue_id = qn_handles_add(&file->queues, queue)))
        return 0;
    qn_shim_queue_unref(queue);
    return -ENOMEM;
}

static int refuse_queue(uint32_t id)
{
    return qn_shim_refuse(ENOENT, "there is no queue %u", id);
}

/* Work that was submitted still runs. */
int qn_shim_queue_destroy(struct qn_shim_file *file, struct drm_asahi_queue_destroy *request)
{
    if (request->pad)
        return qn_shim_refuse(EINVAL, "padding is not zero");
    struct qn_shim_queue *queue = qn_handles_remove(&file->queues, request->queue_id);
    if (!queue)
        return refuse_queue(request->queue_id);
    qn_shim_queue_unref(queue);
    return 0;
}

void qn_shim_submission_free(struct qn_shim_submission *submission)
{
    qn_list_remove(&submission->link);
    if (submission->job)
        qn_core_job_destroy(submission->job);
    qn_shim_fence_unref(submission->wait);
    qn_shim_fence_unref(submission->fence);
    qn_shim_queue_unref(submission->queue);
    free(submission);
}

static int prepare_syncs(struct qn_shim_file *file, const struct drm_asahi_submit *request,
                         struct qn_shim_submission *submission)
{
    const struct drm_asahi_sync *sync = qn_shim_user_pointer(request->syncs);
    if (!sync && (request->in_sync_count || request->out_sync_count))
        return -EFAULT;

    int error = submission->fence ? 0 : -ENOMEM;
    for (uint32_t i = 0; i < request->in_sync_count && !error; i++)
        error = qn_shim_sync_wait_for(file, sync++, &submission->wait);
    for (uint32_t i = 0; i < request->out_sync_count && !error; i++)
        error = qn_shim_sync_prepare_signal(file, sync++, request->out_sync_count);
    return error;
}

static int try_submit(struct qn_shim_file *file, const struct drm_asahi_submit *request)
{
    struct qn_shim_queue *queue = qn_handles_find(&file->queues, request->queue_id);
    if (!queue)
        return refuse_queue(request->queue_id);
    int error = qn_shim_admit(file->device, queue);
    if (error)
        return error;

    struct qn_shim_submission *submission = malloc(sizeof(*submission));
    if (!submission)
        return -ENOMEM;
    *submission = (struct qn_shim_submission){
        .queue = queue, .fence = qn_shim_fence_create(false), .quiet = file->quiet};
    queue->references++;
    qn_list_insert_before(&file->device->waiting, &submission->link);

    error = prepare_syncs(file, request, submission);
    if (!error)
        error = qn_core_job_create(queue->queue, qn_shim_user_pointer(request->cmdbuf),
                                   request->cmdbuf_size, file, &submission->job);
    if (error) {
        qn_shim_submission_free(submission);
        return error;
    }

    const struct drm_asahi_sync *syncs = qn_shim_user_pointer(request->syncs);
    for (uint64_t i = 0; i < request->out_sync_count; i++) {
        const struct drm_asahi_sync *sync = &syncs[request->in_sync_count + i];
        qn_shim_sync_set(file, sync->handle, sync->timeline_value, submission->fence);
    }
    qn_shim_advance(file->device);
    return 0;
}

int qn_shim_submit(struct qn_shim_file *file, struct drm_asahi_submit *request)
{
    if (request->flags || request->pad || !request->cmdbuf)
        return qn_shim_refuse(EINVAL, "malformed submission");

    int error;
    while ((error = try_submit(file, request)) == -EBUSY)
        pthread_cond_wait(&file->device->fence_changed, &file->device->lock);
    return error;
}
