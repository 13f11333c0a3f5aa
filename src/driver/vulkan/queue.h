/* VkQueue. */
#pragma once

#include "driver/runtime/job.h"
#include "util/u_vector.h"
#include "vk_queue.h"

/* The first family does everything, and the second all but draw. Each queue is one of the kernel's,
 * and the GPU runs one's dispatches beside another's renders. */
#define QN_VK_QUEUE_FAMILIES 2
#define QN_VK_QUEUES_PER_FAMILY 2

struct qn_vk_device;

/* A submission that has not yet been seen to end. */
struct qn_vk_running {
    struct qn_fence *fence;
    struct qn_job *joined; /* holds the streams that were joined for it; or NULL */
};

struct qn_vk_queue {
    struct vk_queue vk;
    struct qn_queue *gpu_queue;

    /* The kernel takes no submission without a command, so one that only waits gets this. */
    struct qn_job idle_job;
    struct drm_asahi_cmd_compute idle_command;
    struct qn_fence *last;

    simple_mtx_t lock;       /* guards what follows */
    struct u_vector running; /* struct qn_vk_running, the oldest first */
    struct qn_fence *failed; /* the first that did */
};

VkResult qn_vk_queue_init(struct qn_vk_queue *queue, struct qn_vk_device *device,
                          const VkDeviceQueueCreateInfo *info, unsigned index);
void qn_vk_queue_finish(struct qn_vk_queue *queue);

/* Loses the device if any work has failed. Any thread may call these two. */
VkResult qn_vk_queue_check(struct qn_vk_queue *queue);
/* Why it failed, or "". */
const char *qn_vk_queue_fault(struct qn_vk_queue *queue);
