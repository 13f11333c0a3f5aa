/* Queues, submissions and their fences. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/debug.h"
#include "base/loss.h"
#include "driver/device/private.h"
#include "hw/platform.h"

struct qn_queue {
    struct list_head link; /* in the device's list */
    struct qn_device *device;
    uint32_t id;
    struct qn_fence *last; /* changes under the device's lock */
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

int64_t qn_deadline_after(uint64_t timeout_ns)
{
    int64_t now_ns = timeout_ns ? qn_clock_ns() : 0;
    return timeout_ns > (uint64_t)(INT64_MAX - now_ns) ? INT64_MAX : now_ns + (int64_t)timeout_ns;
}

static bool await_signal(struct qn_fence *fence, uint64_t timeout_ns)
{
    if (fence->signalled)
        return true;
    struct drm_syncobj_wait wait = {.handles = (uintptr_t)&fence->syncobj,
                                    .count_handles = 1,
                                    .timeout_nsec = qn_deadline_after(timeout_ns)};
    if (qn_device_ioctl(fence->device, DRM_IOCTL_SYNCOBJ_WAIT, &wait))
        return false;
    fence->signalled = true;
    return true;
}

bool qn_fence_wait(struct qn_fence *fence, uint64_t timeout_ns)
{
    if (!await_signal(fence, timeout_ns))
        return false;
    if (timeout_ns)
        qn_device_tidy(fence->device);
    return true;
}

int qn_fence_status(struct qn_fence *fence)
{
    struct qn_device *device = fence->device;
    if (!await_signal(fence, 0))
        return 0;

    pthread_mutex_lock(&device->lock);
    if (!fence->status_known)
        fence->status = device->kernel->failure(device->kernel, fence->syncobj, &fence->error);
    fence->status_known = true;
    pthread_mutex_unlock(&device->lock);
    return fence->status;
}

const char *qn_fence_error(struct qn_fence *fence)
{
    int status = qn_fence_status(fence);
    if (!status)
        return NULL;
    return fence->error ? fence->error : strerror(-status);
}

/* ---- Queues ---- */

bool qn_device_is_idle(struct qn_device *device)
{
    bool is_idle = true;
    pthread_mutex_lock(&device->lock);
    list_for_each_entry(struct qn_queue, queue, &device->queues, link) is_idle =
        is_idle && (!queue->last || await_signal(queue->last, 0));
    pthread_mutex_unlock(&device->lock);
    return is_idle;
}

static int create_in_kernel(struct qn_device *device, uint32_t *id)
{
    struct drm_asahi_queue_create create = {.vm_id = device->vm_id,
                                            .priority = DRM_ASAHI_PRIORITY_MEDIUM,
                                            .usc_exec_base = device->info.usc_base};
    const int error = qn_device_ioctl(device, DRM_IOCTL_ASAHI_QUEUE_CREATE, &create);
    *id = create.queue_id;
    return error;
}

/* A kernel may cancel the jobs of a queue that is destroyed, so they end first. */
static void destroy_in_kernel(const struct qn_queue *queue)
{
    if (queue->last)
        await_signal(queue->last, QN_WAIT_FOREVER);
    qn_device_ioctl(queue->device, DRM_IOCTL_ASAHI_QUEUE_DESTROY,
                    &(struct drm_asahi_queue_destroy){.queue_id = queue->id});
}

struct qn_queue *qn_queue_create(struct qn_device *device)
{
    struct qn_queue *queue = calloc(1, sizeof(*queue));
    if (!queue || create_in_kernel(device, &queue->id)) {
        free(queue);
        return NULL;
    }
    queue->device = device;
    pthread_mutex_lock(&device->lock);
    list_addtail(&queue->link, &device->queues);
    pthread_mutex_unlock(&device->lock);
    return queue;
}

void qn_queue_destroy(struct qn_queue *queue)
{
    if (!queue)
        return;
    destroy_in_kernel(queue);
    pthread_mutex_lock(&queue->device->lock);
    list_del(&queue->link);
    pthread_mutex_unlock(&queue->device->lock);
    qn_fence_unref(queue->last);
    free(queue);
}

/* Once a job has failed, the public kernel refuses all later ones of its queue with ECANCELED.
 * Barriers do not reach from one queue into another, but the old one is idle when this returns. */
static int replace_in_kernel(struct qn_queue *queue)
{
    uint32_t id;
    const int error = create_in_kernel(queue->device, &id);
    if (!error) {
        destroy_in_kernel(queue);
        queue->id = id;
    }
    return error;
}

#define LONGEST_COMMAND_B                                                                          \
    (sizeof(struct drm_asahi_cmd_header) + sizeof(struct drm_asahi_cmd_render))

/* Returns the size. */
static size_t encode_commands(uint8_t *out, const struct qn_command *commands, unsigned count)
{
    struct qn_barriers all_earlier = {0};
    size_t size_B = 0;

    for (const struct qn_command *command = commands; command < commands + count; command++) {
        bool is_render = command->render;
        const struct qn_barriers *barriers = command->barriers ? command->barriers : &all_earlier;
        const struct drm_asahi_cmd_header header = {
            .cmd_type = is_render ? DRM_ASAHI_CMD_RENDER : DRM_ASAHI_CMD_COMPUTE,
            .size = is_render ? sizeof(*command->render) : sizeof(*command->compute),
            .vdm_barrier = barriers->renders,
            .cdm_barrier = barriers->computes,
        };
        memcpy(out + size_B, &header, sizeof(header));
        memcpy(out + size_B + sizeof(header),
               is_render ? (const void *)command->render : command->compute, header.size);
        size_B += sizeof(header) + header.size;
        all_earlier.renders += is_render;
        all_earlier.computes += !is_render;
    }
    return size_B;
}

/* Returns the end. */
static struct drm_asahi_sync *encode_points(struct drm_asahi_sync *out,
                                            const struct qn_point *points, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (qn_point_is_real(points[i])) {
            *out++ = (struct drm_asahi_sync){points[i].value ? DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ
                                                             : DRM_ASAHI_SYNC_SYNCOBJ,
                                             points[i].timeline->syncobj, points[i].value};
        }
    }
    return out;
}

static int submit(struct qn_queue *queue, const struct qn_command *commands, unsigned command_count,
                  const struct qn_syncs *given, const struct qn_fence *done)
{
    if (command_count > QN_HW_MAX_COMMANDS_PER_SUBMISSION)
        return -E2BIG;
    struct drm_asahi_sync *syncs =
        calloc((size_t)given->awaited_fence_count + given->awaited_point_count +
                   given->signalled_point_count + 1,
               sizeof(*syncs));
    if (!syncs)
        return -ENOMEM;
    for (unsigned i = 0; i < given->awaited_fence_count; i++)
        syncs[i].handle = given->awaited_fences[i]->syncobj;
    struct drm_asahi_sync *signals = encode_points(
        syncs + given->awaited_fence_count, given->awaited_points, given->awaited_point_count);
    signals->handle = done->syncobj;
    const struct drm_asahi_sync *end =
        encode_points(signals + 1, given->signalled_points, given->signalled_point_count);

    uint8_t buffer[QN_HW_MAX_COMMANDS_PER_SUBMISSION * LONGEST_COMMAND_B];
    struct drm_asahi_submit request = {
        .syncs = (uintptr_t)syncs,
        .cmdbuf = (uintptr_t)buffer,
        .queue_id = queue->id,
        .in_sync_count = signals - syncs,
        .out_sync_count = end - signals,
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
    const struct qn_syncs syncs = {.awaited_fences = waits, .awaited_fence_count = wait_count};
    return qn_queue_submit_synced(queue, commands, command_count, &syncs);
}

struct qn_fence *qn_queue_submit_synced(struct qn_queue *queue, const struct qn_command *commands,
                                        unsigned command_count, const struct qn_syncs *syncs)
{
    struct qn_fence *fence = qn_fence_create(queue->device, 0);
    int error = fence ? submit(queue, commands, command_count, syncs, fence) : -ENOMEM;
    if (error == -ECANCELED && !(error = replace_in_kernel(queue)))
        error = submit(queue, commands, command_count, syncs, fence);
    if (error) {
        struct qn_kernel *kernel = queue->device->kernel;
        if (!queue->device->is_quiet)
            qn_report_loss(QN_LOSS_KERNEL_REFUSED, "the kernel refused a submission: %s",
                           kernel->explain(kernel, error));
        qn_fence_unref(fence);
        errno = -error;
        return NULL;
    }

    struct qn_fence *previous = queue->last;
    pthread_mutex_lock(&queue->device->lock);
    queue->last = qn_fence_ref(fence);
    pthread_mutex_unlock(&queue->device->lock);
    qn_fence_unref(previous);
    if (qn_debug(QN_DEBUG_SYNC))
        await_signal(fence, QN_WAIT_FOREVER);
    return fence;
}
