// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Queues: an entity of the scheduler in front of a queue of the core's. */
#include "quince.h"

static struct qn_host *qn_drm_queue_host(struct qn_drm_queue *queue)
{
	return to_qn_host(queue->vm->gpuvm.drm);
}

static void qn_drm_queue_free(struct work_struct *work)
{
	struct qn_drm_queue *queue = container_of(work, struct qn_drm_queue, free_work);

	if (queue->core) {
		guard(mutex)(&qn_drm_queue_host(queue)->lock);
		qn_core_queue_destroy(queue->core);
	}
	qn_vm_put(queue->vm);
	dma_fence_put(queue->last_started);
	mutex_destroy(&queue->lock);
	kfree(queue);
}

/* The last reference may be a job's, and the scheduler must not wait for buffers to be freed. */
static void qn_drm_queue_release(struct kref *references)
{
	queue_work(qn_cleanup_queue,
		   &container_of(references, struct qn_drm_queue, references)->free_work);
}

struct qn_drm_queue *qn_drm_queue_get(struct qn_drm_client *client, u32 id)
{
	struct qn_drm_queue *queue;

	xa_lock(&client->queues);
	queue = xa_load(&client->queues, id);
	if (queue)
		kref_get(&queue->references);
	xa_unlock(&client->queues);
	return queue;
}

void qn_drm_queue_put(struct qn_drm_queue *queue)
{
	kref_put(&queue->references, qn_drm_queue_release);
}

static bool qn_current_was_killed(void)
{
	return current->flags & PF_EXITING && current->flags & PF_SIGNALED;
}

/*
 * Drops the handle's reference. Jobs go on, because another process may be waiting for them, unless
 * this one was killed. The scheduler cancels those whose dependencies take too long.
 */
void qn_drm_queue_close(struct qn_drm_queue *queue)
{
	mutex_lock(&queue->lock);
	queue->closed = true;
	mutex_unlock(&queue->lock);

	if (qn_current_was_killed()) {
		drm_sched_entity_fini(&queue->entity);
		guard(mutex)(&qn_drm_queue_host(queue)->lock);
		qn_core_queue_cancel(queue->core);
	} else {
		drm_sched_entity_destroy(&queue->entity);
	}
	qn_drm_queue_put(queue);
}

static int qn_drm_queue_init(struct qn_drm_queue *queue,
			     const struct drm_asahi_queue_create *request)
{
	struct qn_host *host = qn_drm_queue_host(queue);
	struct drm_gpu_scheduler *scheduler = &host->scheduler;
	struct qn_core_queue *core;
	int error;

	kref_init(&queue->references);
	mutex_init(&queue->lock);
	INIT_WORK(&queue->free_work, qn_drm_queue_free);
	queue->fence_context = dma_fence_context_alloc(1);

	mutex_lock(&host->lock);
	error = qn_core_queue_create(queue->vm->core, request, &core);
	mutex_unlock(&host->lock);
	if (error)
		return error;
	queue->core = core;

	/* Jobs go to the firmware as soon as they are ready, and it weighs the priorities. */
	return drm_sched_entity_init(&queue->entity, DRM_SCHED_PRIORITY_KERNEL, &scheduler, 1,
				     NULL);
}

int qn_ioctl_queue_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct qn_drm_client *client = to_qn_client(file);
	struct drm_asahi_queue_create *request = data;
	struct qn_drm_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL_ACCOUNT);
	int error;

	if (!queue)
		return -ENOMEM;
	queue->vm = qn_vm_get(client, request->vm_id);
	if (!queue->vm) {
		kfree(queue);
		return qn_refuse(drm, ENOENT, "there is no such address space");
	}
	error = qn_drm_queue_init(queue, request);
	if (error) {
		qn_drm_queue_put(queue);
		return error;
	}

	error = xa_alloc(&client->queues, &request->queue_id, queue, xa_limit_32b,
			 GFP_KERNEL_ACCOUNT);
	if (error)
		qn_drm_queue_close(queue);
	return error;
}

int qn_ioctl_queue_destroy(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_asahi_queue_destroy *request = data;
	struct qn_drm_queue *queue;

	if (request->pad)
		return qn_refuse(drm, EINVAL, "padding is not zero");
	queue = xa_erase(&to_qn_client(file)->queues, request->queue_id);
	if (!queue)
		return qn_refuse(drm, ENOENT, "there is no such queue");
	qn_drm_queue_close(queue);
	return 0;
}
