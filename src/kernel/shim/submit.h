/* Queues and submissions. */
#pragma once

#include "kernel/shim/command.h"
#include "kernel/shim/sync.h"

struct qn_shim_submission {
    struct qn_shim_submission *next;
    struct qn_shim_space *space;
    struct qn_shim_fence *fence;
    unsigned command_count;
    struct qn_shim_command commands[];
};

void qn_shim_submission_free(struct qn_shim_submission *submission);

int qn_shim_queue_create(struct qn_shim_file *file, struct drm_asahi_queue_create *request);
int qn_shim_queue_destroy(struct qn_shim_file *file, struct drm_asahi_queue_destroy *request);
int qn_shim_submit(struct qn_shim_file *file, struct drm_asahi_submit *request);
