// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The request to submit: it gathers all that can fail, then pushes the job and shows its fence. */
#include <drm/drm_syncobj.h>
#include <linux/dma-fence-chain.h>

#include "job.h"

#define QN_MAX_SYNCS 65536

/* A sync object that the job will signal. */
struct qn_signal {
	struct drm_syncobj *syncobj;
	struct dma_fence_chain *chain; /* for a point of a timeline */
	u64 point;
};

struct qn_drm_submission {
	const struct drm_asahi_submit *request;
	struct drm_file *file;
	struct qn_host *host;
	struct qn_drm_job *job;
	struct qn_signal *signals;
};

static int qn_read_sync(const struct qn_drm_submission *submission, u32 index,
			struct drm_asahi_sync *sync)
{
	const struct drm_asahi_sync __user *syncs = u64_to_user_ptr(submission->request->syncs);

	if (copy_from_user(sync, &syncs[index], sizeof(*sync)))
		return -EFAULT;
	if (sync->sync_type > DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ ||
	    (sync->sync_type == DRM_ASAHI_SYNC_SYNCOBJ && sync->timeline_value))
		return qn_refuse(&submission->host->drm, EINVAL,
				 "a sync has a wrong type or point");
	return 0;
}

static int qn_add_wait(struct qn_drm_submission *submission, u32 index)
{
	struct qn_drm_job *job = submission->job;
	struct drm_asahi_sync sync;
	struct dma_fence *fence;
	int error = qn_read_sync(submission, index, &sync);

	if (!error)
		error = drm_syncobj_find_fence(submission->file, sync.handle, sync.timeline_value,
					       0, &fence);
	if (error)
		return error;
	/* An entity's finished fences have the second of its two contexts. */
	if (fence->context == job->queue->entity.fence_context + 1 && !dma_fence_is_signaled(fence))
		job->waits_for_own_queue = true;
	return drm_sched_job_add_dependency(&job->base, fence);
}

static int qn_add_signal(struct qn_drm_submission *submission, u32 index)
{
	struct qn_signal *signal = &submission->signals[index];
	struct drm_asahi_sync sync;
	int error = qn_read_sync(submission, submission->request->in_sync_count + index, &sync);

	if (error)
		return error;
	signal->syncobj = drm_syncobj_find(submission->file, sync.handle);
	if (!signal->syncobj)
		return qn_refuse(&submission->host->drm, ENOENT, "there is no such sync object");
	signal->point = sync.timeline_value;
	if (!signal->point)
		return 0;
	signal->chain = dma_fence_chain_alloc();
	return signal->chain ? 0 : -ENOMEM;
}

static void qn_free_signals(struct qn_drm_submission *submission)
{
	for (u32 i = 0; submission->signals && i < submission->request->out_sync_count; i++) {
		if (submission->signals[i].syncobj)
			drm_syncobj_put(submission->signals[i].syncobj);
		dma_fence_chain_free(submission->signals[i].chain);
	}
	kvfree(submission->signals);
}

/* Waits while the address space's other jobs hold the memory that this one needs. */
static int qn_parse_commands(struct qn_drm_submission *submission, const void *commands)
{
	struct qn_host *host = submission->host;
	struct qn_drm_job *job = submission->job;

	for (;;) {
		int freed = atomic_read(&host->freed_jobs);
		int error;

		mutex_lock(&host->lock);
		error = qn_core_job_create(job->queue->core, commands,
					   submission->request->cmdbuf_size,
					   to_qn_client(submission->file), &job->core);
		mutex_unlock(&host->lock);
		if (error != -EBUSY)
			return error;
		error = wait_event_interruptible(host->job_freed,
						 atomic_read(&host->freed_jobs) != freed);
		if (error)
			return error;
	}
}

static int qn_prepare(struct qn_drm_submission *submission)
{
	const struct drm_asahi_submit *request = submission->request;
	void *commands;
	int error = 0;

	submission->signals =
		kvcalloc(request->out_sync_count, sizeof(*submission->signals), GFP_KERNEL_ACCOUNT);
	if (!submission->signals)
		return -ENOMEM;
	for (u32 i = 0; i < request->in_sync_count && !error; i++)
		error = qn_add_wait(submission, i);
	for (u32 i = 0; i < request->out_sync_count && !error; i++)
		error = qn_add_signal(submission, i);
	if (error)
		return error;

	commands = vmemdup_user(u64_to_user_ptr(request->cmdbuf), request->cmdbuf_size);
	if (IS_ERR(commands))
		return PTR_ERR(commands);
	error = qn_parse_commands(submission, commands);
	kvfree(commands);
	return error;
}

/* On success the job is the scheduler's. */
static int qn_push(struct qn_drm_submission *submission)
{
	struct drm_sched_job *job = &submission->job->base;
	struct qn_drm_queue *queue = submission->job->queue;
	struct dma_fence *finished;

	guard(mutex)(&queue->lock);
	if (queue->closed)
		return qn_refuse(&submission->host->drm, ENOENT, "the queue has been destroyed");

	drm_sched_job_arm(job);
	finished = &job->s_fence->finished;
	/* Other queues must wait for the job's end, although they share its scheduler. */
	set_bit(DRM_SCHED_FENCE_DONT_PIPELINE, &finished->flags);
	for (u32 i = 0; i < submission->request->out_sync_count; i++) {
		struct qn_signal *signal = &submission->signals[i];

		if (signal->chain)
			drm_syncobj_add_point(signal->syncobj, signal->chain, finished,
					      signal->point);
		else
			drm_syncobj_replace_fence(signal->syncobj, finished);
		signal->chain = NULL;
	}
	drm_sched_entity_push_job(job);
	return 0;
}

int qn_ioctl_submit(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct qn_drm_submission submission = { .request = data,
						.file = file,
						.host = to_qn_host(drm) };
	const struct drm_asahi_submit *request = data;
	struct qn_drm_queue *queue;
	int error;

	if (request->flags || request->pad || request->cmdbuf_size > QN_CORE_MAX_CMDBUF_B ||
	    request->in_sync_count > QN_MAX_SYNCS || request->out_sync_count > QN_MAX_SYNCS)
		return qn_refuse(drm, EINVAL, "a submission is malformed or too long");
	queue = qn_drm_queue_get(to_qn_client(file), request->queue_id);
	if (!queue)
		return qn_refuse(drm, ENOENT, "there is no such queue");
	submission.job = qn_drm_job_alloc(queue, file);
	error = submission.job ? qn_prepare(&submission) : -ENOMEM;
	if (!error)
		error = qn_push(&submission);
	if (error && submission.job)
		qn_drm_job_free(submission.job);
	qn_free_signals(&submission);
	qn_drm_queue_put(queue);
	return error;
}
