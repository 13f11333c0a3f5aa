/* Queues, submissions and their fences. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/debug.h"
#include "base/loss.h"
#include "driver/device/private.h"
#include "hw/platform.h"
#include "kernel/shim/shim.h"

struct qn_queue {
    struct qn_device *device;
    uint32_t id;
    struct qn_fence *last;
};

/* ---- Fences ---- */

struct qn_fence *qn_fence_create(struct qn_device *device, uint32_t syncobj_flags)
{
    struct drm_syncobj_create create = {.flags = syncobj_flags};
    struct qn_fence *fence = malloc(sizeof(*fence));
    if (!fence || qn_device_ioctl(device, DRM_IOCTL_SYNCOBJ_CREATE, &create)) {
        free(fence);
        return NULL;
    }
    *fence = (struct qn_fence){.device = device, .syncobj = create.handle, .references = 1};
    return fence;
}

struct qn_fence *qn_fence_ref(struct qn_fence *fence)
{
    atomic_fetch_add_explicit(&fence->references, 1, memory_order_relaxed);
    return fence;
}

void qn_fence_unref(struct qn_fence *fence)
{
    if (!fence || --fence->references)
        return;
    qn_device_ioctl(fence->device, DRM_IOCTL_SYNCOBJ_DESTROY,
                    &(struct drm_syncobj_destroy){.handle = fence->syncobj});
    free(fence->error);
    free(fence);
}

static int64_t deadline_after(uint64_t timeout_ns)
{
    int64_t now_ns = timeout_ns ? qn_clock_ns() : 0;
    return timeout_ns > (uint64_t)(INT64_MAX - now_ns) ? INT64_MAX : now_ns + (int64_t)timeout_ns;
}

bool qn_fence_wait(struct qn_fence *fence, uint64_t timeout_ns)
{
    if (fence->signalled)
        return true;
    struct drm_syncobj_wait wait = {.handles = (uintptr_t)&fence->syncobj,
                                    .count_handles = 1,
                                    .timeout_nsec = deadline_after(timeout_ns)};
    if (qn_device_ioctl(fence->device, DRM_IOCTL_SYNCOBJ_WAIT, &wait))
        return false;
    fence->signalled = true;
    return true;
}

const char *qn_fence_error(struct qn_fence *fence)
{
    struct qn_device *device = fence->device;
    if (!qn_fence_wait(fence, 0))
        return NULL;

    pthread_mutex_lock(&device->lock);
    if (!fence->error_known)
        fence->error = device->kernel->failure(device->kernel, fence->syncobj);
    fence->error_known = true;
    pthread_mutex_unlock(&device->lock);
    return fence->error;
}

bool qn_fence_was_aborted(struct qn_fence *fence)
{
    const char *error = qn_fence_error(fence);
    return error && strncmp(error, QN_SHIM_ABORTED, strlen(QN_SHIM_ABORTED)) == 0;
}

/* ---- Queues ---- */

struct qn_queue *qn_queue_create(struct qn_device *device)
{
    struct drm_asahi_queue_create create = {.vm_id = device->vm_id,
                                            .priority = DRM_ASAHI_PRIORITY_MEDIUM,
                                            .usc_exec_base = device->info.usc_base};
    struct qn_queue *queue = malloc(sizeof(*queue));
    if (!queue || qn_device_ioctl(device, DRM_IOCTL_ASAHI_QUEUE_CREATE, &create)) {
        free(queue);
        return NULL;
    }
    *queue = (struct qn_queue){.device = device, .id = create.queue_id};
    return queue;
}

void qn_queue_destroy(struct qn_queue *queue)
{
    if (!queue)
        return;
    if (queue->last)
        qn_fence_wait(queue->last, QN_WAIT_FOREVER);
    qn_fence_unref(queue->last);
    qn_device_ioctl(queue->device, DRM_IOCTL_ASAHI_QUEUE_DESTROY,
                    &(struct drm_asahi_queue_destroy){.queue_id = queue->id});
    free(queue);
}

#define LONGEST_COMMAND_B                                                                          \
    (sizeof(struct drm_asahi_cmd_header) + sizeof(struct drm_asahi_cmd_render))

/* Each command's barriers name all the commands before it. Returns the size. */
static size_t encode_commands(uint8_t *out, const struct qn_command *commands, unsigned count)
{
    struct drm_asahi_cmd_header header = {0};
    size_t size_B = 0;

    for (const struct qn_command *command = commands; command < commands + count; command++) {
        bool is_render = command->render;
        header.cmd_type = is_render ? DRM_ASAHI_CMD_RENDER : DRM_ASAHI_CMD_COMPUTE;
        header.size = is_render ? sizeof(*command->render) : sizeof(*command->compute);
        memcpy(out + size_B, &header, sizeof(header));
        memcpy(out + size_B + sizeof(header),
               is_render ? (const void *)command->render : command->compute, header.size);
        size_B += sizeof(header) + header.size;
        header.vdm_barrier += is_render;
        header.cdm_barrier += !is_render;
    }
    return size_B;
}

static int submit(struct qn_queue *queue, const struct qn_command *commands, unsigned command_count,
                  struct qn_fence *const *waits, unsigned wait_count, const struct qn_fence *done)
{
    if (command_count > QN_HW_MAX_COMMANDS_PER_SUBMISSION)
        return -E2BIG;
    struct drm_asahi_sync *syncs = calloc(wait_count + 1, sizeof(*syncs));
    if (!syncs)
        return -ENOMEM;
    for (unsigned i = 0; i < wait_count; i++)
        syncs[i].handle = waits[i]->syncobj;
    syncs[wait_count].handle = done->syncobj;

    uint8_t buffer[QN_HW_MAX_COMMANDS_PER_SUBMISSION * LONGEST_COMMAND_B];
    struct drm_asahi_submit request = {
        .syncs = (uintptr_t)syncs,
        .cmdbuf = (uintptr_t)buffer,
        .queue_id = queue->id,
        .in_sync_count = wait_count,
        .out_sync_count = 1,
        .cmdbuf_size = encode_commands(buffer, commands, command_count),
    };
    int error = qn_device_ioctl(queue->device, DRM_IOCTL_ASAHI_SUBMIT, &request);
    free(syncs);
    return error;
}

struct qn_fence *qn_queue_submit(struct qn_queue *queue, const struct qn_command *commands,
                                 unsigned command_count, struct qn_fence *const *waits,
                                 unsigned wait_count)
{
    struct qn_fence *fence = qn_fence_create(queue->device, 0);
    int error = fence ? submit(queue, commands, command_count, waits, wait_count, fence) : -ENOMEM;
    if (error) {
        struct qn_kernel *kernel = queue->device->kernel;
        if (!queue->device->is_quiet)
            qn_report_loss(QN_LOSS_KERNEL_REFUSED, "the kernel refused a submission: %s",
                           kernel->explain(kernel, error));
        qn_fence_unref(fence);
        errno = -error;
        return NULL;
    }

    qn_fence_unref(queue->last);
    queue->last = qn_fence_ref(fence);
    if (qn_debug(QN_DEBUG_SYNC))
        qn_fence_wait(fence, QN_WAIT_FOREVER);
    return fence;
}
