// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The scheduler: it waits for a job's dependencies, hands the job to the core, and frees it. */
#include <drm/drm_managed.h>
#include <linux/module.h>

#include "job.h"

/* The core sets the real limits. */
#define QN_SCHEDULER_CREDITS (1u << 20)
#define QN_MAX_JOBS_PER_KICK 32

/* It can outlive the device, so it has its own lock; once used, it holds the module. */
struct qn_drm_fence {
	struct dma_fence base;
	spinlock_t lock; /* the fence's */
};

static const char *qn_drm_fence_name(struct dma_fence *fence)
{
	return "quince";
}

static void qn_drm_fence_release(struct dma_fence *fence)
{
	dma_fence_free(fence);
	module_put(THIS_MODULE);
}

static const struct dma_fence_ops qn_drm_fence_operations = {
#if !QN_IS_LINUX_7
	.use_64bit_seqno = true,
#endif
	.get_driver_name = qn_drm_fence_name,
	.get_timeline_name = qn_drm_fence_name,
	.release = qn_drm_fence_release,
};

static struct qn_host *qn_drm_job_host(struct qn_drm_job *job)
{
	return to_qn_host(job->queue->vm->gpuvm.drm);
}

struct qn_drm_job *qn_drm_job_alloc(struct qn_drm_queue *queue, struct drm_file *file)
{
	struct qn_drm_job *job = kzalloc(sizeof(*job), GFP_KERNEL_ACCOUNT);

	if (!job)
		return NULL;
	job->done = kzalloc(sizeof(*job->done), GFP_KERNEL_ACCOUNT);
	if (!job->done ||
	    drm_sched_job_init(&job->base, &queue->entity, 1, NULL, file->client_id)) {
		kfree(job->done);
		kfree(job);
		return NULL;
	}
	spin_lock_init(&job->done->lock);
	kref_get(&queue->references);
	job->queue = queue;
	/* A job can wait for another driver's fence long after its file has closed. */
	__module_get(THIS_MODULE);
	return job;
}

void qn_drm_job_free(struct qn_drm_job *job)
{
	struct qn_host *host = qn_drm_job_host(job);

	mutex_lock(&host->lock);
	if (job->core) {
		qn_core_job_destroy(job->core);
		atomic_inc(&host->freed_jobs);
		wake_up_all(&host->job_freed);
	}
	mutex_unlock(&host->lock);

	drm_sched_job_cleanup(&job->base);
	if (job->has_started)
		dma_fence_put(&job->done->base);
	else
		kfree(job->done);
	qn_drm_queue_put(job->queue);
	kfree(job);
	module_put(THIS_MODULE);
}

/*
 * The device lock is held, which lockdep knows to lie inside fence signalling. dma_fence_signal()
 * would start such a section inside the lock.
 */
void qn_host_job_done(struct qn_host *host, void *owner, int error, unsigned int context)
{
	struct qn_drm_fence *done = ((struct qn_drm_job *)owner)->done;

	guard(spinlock_irqsave)(&done->lock);
	if (error)
		dma_fence_set_error(&done->base, error);
	dma_fence_signal_locked(&done->base);
}

/* The scheduler passes over a dependency on the same queue, but the firmware overlaps its jobs. */
static struct dma_fence *qn_drm_job_prepare(struct drm_sched_job *base,
					    struct drm_sched_entity *entity)
{
	struct qn_drm_job *job = container_of(base, struct qn_drm_job, base);
	struct dma_fence *previous = job->queue->last_started;

	if (job->waits_for_own_queue && previous && !dma_fence_is_signaled(previous))
		return dma_fence_get(previous);
	return NULL;
}

static struct dma_fence *qn_drm_job_run(struct drm_sched_job *base)
{
	struct qn_drm_job *job = container_of(base, struct qn_drm_job, base);
	struct dma_fence *done = &job->done->base;
	struct qn_host *host = qn_drm_job_host(job);
	struct qn_drm_queue *queue = job->queue;

	__module_get(THIS_MODULE);
	dma_fence_init64(done, &qn_drm_fence_operations, &job->done->lock, queue->fence_context,
			 ++queue->last_seqno);
	job->has_started = true;
	dma_fence_put(queue->last_started);
	queue->last_started = dma_fence_get(done);

	guard(mutex)(&host->lock);
	qn_core_job_start(job->core, job);
	host->started_jobs++;
	queue_work(host->fence_queue, &host->kick_work);
	return dma_fence_get(done);
}

/* Goes to the back of the ordered queue while the scheduler keeps finding jobs to run. */
static void qn_kick(struct work_struct *work)
{
	struct qn_host *host = container_of(work, struct qn_host, kick_work);

	guard(mutex)(&host->lock);
	if (host->started_jobs != host->started_at_last_look &&
	    host->started_jobs < QN_MAX_JOBS_PER_KICK) {
		host->started_at_last_look = host->started_jobs;
		queue_work(host->fence_queue, work);
		return;
	}
	host->started_jobs = 0;
	host->started_at_last_look = 0;
	qn_core_kick(host->core);
}

/* Never called: there is no time limit here, because the firmware and the core have their own. */
static enum drm_gpu_sched_stat qn_drm_job_timed_out(struct drm_sched_job *base)
{
	return DRM_GPU_SCHED_STAT_RESET;
}

static void qn_drm_job_retire(struct drm_sched_job *base)
{
	qn_drm_job_free(container_of(base, struct qn_drm_job, base));
}

static const struct drm_sched_backend_ops qn_scheduler_operations = {
	.prepare_job = qn_drm_job_prepare,
	.run_job = qn_drm_job_run,
	.timedout_job = qn_drm_job_timed_out,
	.free_job = qn_drm_job_retire,
};

static void qn_scheduler_release(struct drm_device *drm, void *data)
{
	struct qn_host *host = to_qn_host(drm);

	drm_sched_fini(&host->scheduler);
	disable_work_sync(&host->kick_work);
}

int qn_scheduler_init(struct qn_host *host)
{
	const struct drm_sched_init_args arguments = {
		.ops = &qn_scheduler_operations,
		.submit_wq = host->fence_queue,
		.num_rqs = 1,
		.credit_limit = QN_SCHEDULER_CREDITS,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = "quince",
		.dev = host->drm.dev,
	};
	int error;

	INIT_WORK(&host->kick_work, qn_kick);
	init_waitqueue_head(&host->job_freed);
	error = drm_sched_init(&host->scheduler, &arguments);
	return error ? error : drmm_add_action_or_reset(&host->drm, qn_scheduler_release, NULL);
}
