/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A submission on its way through the scheduler. */
#ifndef QN_LINUX_JOB_H
#define QN_LINUX_JOB_H

#include "quince.h"

struct qn_drm_job {
	struct drm_sched_job base;
	struct qn_drm_queue *queue;
	struct qn_core_job *core;
	struct qn_drm_fence *done;
	bool has_started; /* and so `done` is initialised */
	bool waits_for_own_queue;
};

/* Takes a reference to the queue. */
struct qn_drm_job *qn_drm_job_alloc(struct qn_drm_queue *queue, struct drm_file *file);
void qn_drm_job_free(struct qn_drm_job *job);

#endif
