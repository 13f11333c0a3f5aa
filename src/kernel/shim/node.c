/* The shim behind file descriptors, for the library that shows it as a render node. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/debug.h"
#include "base/loss.h"
#include "kernel/shim/buffer.h"
#include "kernel/shim/sharing.h"
#include "kernel/shim/sync.h"

/* Never released, as mappings and descriptors can outlive every client. */
static struct qn_host *_Atomic node_device;

/* A child process has none of the device's threads. */
static void forget_device(void)
{
    node_device = NULL;
}

/* A failure shows only when its job has run, and a client need not wait for that. */
__attribute__((destructor)) static void finish_at_exit(void)
{
    struct qn_host *device = node_device;
    if (!device || !qn_losses_are_watched())
        return;
    const struct timespec deadline = {.tv_sec = qn_clock_ns() / QN_NS_PER_S + QN_EXIT_WAIT_S};
    int error = 0;
    pthread_mutex_lock(&device->lock);
    while (!error && !qn_list_is_empty(&device->running))
        error = pthread_cond_timedwait(&device->fence_changed, &device->lock, &deadline);
    pthread_mutex_unlock(&device->lock);
    if (error)
        qn_report_loss(QN_LOSS_JOB_FAILED, "a job still ran %d s after the program's exit",
                       QN_EXIT_WAIT_S);
}

static struct qn_host *start_device(void)
{
    struct qn_host *device = node_device, *none = NULL;
    if (device || !(device = qn_shim_device_share()))
        return device;
    if (atomic_compare_exchange_strong(&node_device, &none, device))
        pthread_atfork(NULL, NULL, forget_device);
    else
        qn_shim_device_unref(device);
    return node_device;
}

static void release_object(struct qn_host *device, const struct qn_shim_descriptor *descriptor)
{
    if (descriptor->kind == QN_SHIM_FD_NODE) {
        pthread_mutex_unlock(&device->lock);
        qn_shim_3.close(descriptor->object);
        pthread_mutex_lock(&device->lock);
    } else if (descriptor->kind == QN_SHIM_FD_BUFFER) {
        qn_shim_buffer_unref(descriptor->object);
    } else if (descriptor->kind == QN_SHIM_FD_SYNC_FILE) {
        qn_shim_fence_unref(descriptor->object);
    } else {
        qn_shim_syncobj_unref(descriptor->object);
    }
}

static void collect(void)
{
    struct qn_host *device = node_device;
    if (!device)
        return;
    pthread_mutex_lock(&device->lock);
    for (struct qn_shim_descriptor *closed; (closed = qn_shim_descriptor_take_closed(device));) {
        release_object(device, closed);
        free(closed);
    }
    pthread_mutex_unlock(&device->lock);
}

static int open_node(bool close_on_exec)
{
    struct qn_host *device = start_device();
    struct qn_shim_file *file = device ? qn_shim_open_on(device) : NULL;
    if (!file)
        return -ENOMEM;
    qn_note_driver_use();

    pthread_mutex_lock(&device->lock);
    int fd = qn_shim_descriptor_create(device, QN_SHIM_FD_NODE, file, close_on_exec);
    pthread_mutex_unlock(&device->lock);
    if (fd < 0)
        qn_shim_3.close(file);
    return fd;
}

/* Keeps a descriptor from being collected until put(). */
static struct qn_shim_descriptor *get(int fd)
{
    struct qn_host *device = node_device;
    uint64_t cookie = device ? qn_shim_cookie(fd) : 0;
    if (!cookie)
        return NULL;

    pthread_mutex_lock(&device->lock);
    struct qn_shim_descriptor *descriptor = qn_shim_descriptor_find(device, cookie);
    if (descriptor)
        descriptor->users++;
    pthread_mutex_unlock(&device->lock);
    return descriptor;
}

static void put(struct qn_shim_descriptor *descriptor)
{
    pthread_mutex_lock(&node_device->lock);
    descriptor->users--;
    pthread_mutex_unlock(&node_device->lock);
}

static enum qn_shim_fd_kind identify(int fd, uint64_t *size_B)
{
    struct qn_shim_descriptor *descriptor = get(fd);
    if (!descriptor)
        return QN_SHIM_FD_FOREIGN;

    enum qn_shim_fd_kind kind = descriptor->kind;
    if (size_B && kind == QN_SHIM_FD_BUFFER)
        *size_B = ((const struct qn_shim_buffer *)descriptor->object)->size_B;
    put(descriptor);
    return kind;
}

static bool node_ioctl(int fd, unsigned long request, void *argument, int *result)
{
    struct qn_shim_descriptor *descriptor = get(fd);
    if (!descriptor)
        return false;

    if (descriptor->kind == QN_SHIM_FD_NODE) {
        *result = qn_shim_3.ioctl(descriptor->object, request, argument);
        /* This stands for the kernel's log, as the client gets only a number. After ECANCELED it
         * can submit the same work to a new queue, so nothing is lost yet. */
        if (*result && *result != -ECANCELED && request == DRM_IOCTL_ASAHI_SUBMIT)
            qn_report_loss(QN_LOSS_KERNEL_REFUSED, "a request was refused: %s",
                           *qn_shim_3.refusal() ? qn_shim_3.refusal() : strerror(-*result));
        else if (*result && *qn_shim_3.refusal())
            qn_log("a request was refused: %s", qn_shim_3.refusal());
    } else {
        pthread_mutex_lock(&node_device->lock);
        *result = qn_shim_shared_ioctl(node_device, descriptor, request, argument);
        pthread_mutex_unlock(&node_device->lock);
    }
    put(descriptor);
    return true;
}

static void *node_map(int fd, uint64_t offset, uint64_t size_B)
{
    struct qn_shim_descriptor *descriptor = get(fd);
    void *bytes = NULL;
    if (!descriptor)
        return NULL;

    if (descriptor->kind == QN_SHIM_FD_NODE) {
        bytes = qn_shim_map(descriptor->object, offset, size_B);
    } else if (descriptor->kind == QN_SHIM_FD_BUFFER && !offset) {
        struct qn_shim_buffer *buffer = descriptor->object;
        pthread_mutex_lock(&node_device->lock);
        bytes = size_B <= buffer->size_B ? qn_shim_buffer_ref(buffer)->bytes : NULL;
        pthread_mutex_unlock(&node_device->lock);
    }
    put(descriptor);
    return bytes;
}

static bool node_unmap(void *pointer)
{
    struct qn_host *device = node_device;
    return device && qn_shim_unmap_from(device, pointer);
}

QN_EXPORT const struct qn_shim_node qn_shim_node_1 = {
    .open = open_node,
    .identify = identify,
    .ioctl = node_ioctl,
    .map = node_map,
    .unmap = node_unmap,
    .collect = collect,
};
