/* Queues and submissions. */
#pragma once

#include "kernel/shim/space.h"
#include "kernel/shim/sync.h"

struct qn_shim_queue {
    struct qn_core_queue *queue;
    struct qn_shim_space *space;
    unsigned references; /* its handle and its submissions */
    bool has_failed;
    bool is_held_up; /* scratch of the scheduler's */
};

struct qn_shim_submission {
    struct qn_list link;
    struct qn_shim_queue *queue;
    struct qn_core_job *job;
    struct qn_shim_fence *wait; /* or NULL */
    struct qn_shim_fence *fence;
    bool quiet;
    uint64_t number; /* in the order of starting, from 1 */
    int error;
    unsigned context;
};

void qn_shim_queue_unref(void *object);
void qn_shim_submission_free(struct qn_shim_submission *submission);

int qn_shim_queue_create(struct qn_shim_file *file, struct drm_asahi_queue_create *request);
int qn_shim_queue_destroy(struct qn_shim_file *file, struct drm_asahi_queue_destroy *request);
int qn_shim_submit(struct qn_shim_file *file, struct drm_asahi_submit *request);
