/* Gallium's fences: the serial number of the last job submitted before, an imported sync file, or
 * a semaphore of Vulkan's. */
#include <stdatomic.h>
#include <unistd.h>

#include "base/loss.h"
#include "driver/device/frames.h"
#include "driver/device/sharing.h"
#include "driver/device/timeline.h"
#include "driver/gallium/context.h"
#include "util/u_inlines.h"

struct pipe_fence_handle {
    struct pipe_reference reference;
    uint64_t serial;
    struct qn_fence *imported;     /* or NULL */
    struct qn_timeline *semaphore; /* likewise */
};

static void fence_reference(UNUSED struct pipe_screen *screen, struct pipe_fence_handle **holder,
                            struct pipe_fence_handle *fence)
{
    struct pipe_fence_handle *old = *holder;
    if (pipe_reference(old ? &old->reference : NULL, fence ? &fence->reference : NULL) && old) {
        qn_fence_unref(old->imported);
        qn_timeline_destroy(old->semaphore);
        free(old);
    }
    *holder = fence;
}

static bool fence_finish(struct pipe_screen *screen, UNUSED struct pipe_context *pipe,
                         struct pipe_fence_handle *fence, uint64_t timeout_ns)
{
    if (fence && fence->imported)
        return qn_fence_wait(fence->imported, timeout_ns);
    return !fence || qn_jobs_wait(&qn_screen(screen)->jobs, fence->serial, timeout_ns);
}

static void flush(struct pipe_context *pipe, struct pipe_fence_handle **fence, unsigned flags)
{
    struct qn_context *context = qn_context(pipe);
    qn_batches_flush(context, context->open_batches, NULL);
    if (flags & PIPE_FLUSH_END_OF_FRAME)
        qn_device_end_frame(context->screen->device);
    if (!fence)
        return;

    struct qn_jobs *jobs = &context->screen->jobs;
    fence_reference(pipe->screen, fence, NULL);
    *fence = malloc(sizeof(**fence));
    if (*fence)
        **fence = (struct pipe_fence_handle){{1}, .serial = jobs->submitted_serial};
    else
        qn_jobs_wait(jobs, jobs->submitted_serial, QN_WAIT_FOREVER);
}

static int fence_get_fd(struct pipe_screen *base, struct pipe_fence_handle *fence)
{
    struct qn_screen *screen = qn_screen(base);
    struct qn_fence *source = fence->imported ? qn_fence_ref(fence->imported)
                                              : qn_jobs_fence(&screen->jobs, fence->serial);
    int sync_file = qn_fence_export(screen->device, source);
    qn_fence_unref(source);
    return sync_file;
}

static struct qn_timeline *import_semaphore(struct qn_device *device, int fd)
{
    struct qn_timeline *semaphore = qn_timeline_create_binary(device, false);
    if (semaphore && qn_timeline_import(semaphore, QN_FILE_OF_OBJECT, fd) == 0)
        return semaphore;
    qn_timeline_destroy(semaphore);
    return NULL;
}

static void create_fence_fd(struct pipe_context *pipe, struct pipe_fence_handle **out, int fd,
                            enum pipe_fd_type type)
{
    struct qn_device *device = qn_screen(pipe->screen)->device;
    struct pipe_fence_handle *fence = *out = malloc(sizeof(*fence));
    if (!fence)
        return;
    *fence = (struct pipe_fence_handle){
        .reference = {1},
        .imported = type == PIPE_FD_TYPE_NATIVE_SYNC ? qn_fence_import(device, fd) : NULL,
        .semaphore = type == PIPE_FD_TYPE_SYNCOBJ ? import_semaphore(device, fd) : NULL,
    };
    if (!fence->imported && !fence->semaphore)
        fence_reference(pipe->screen, out, NULL);
}

/* A wait takes the signal from a semaphore. Vulkan may submit that signal from another thread. */
static struct qn_fence *take_signal(struct qn_device *device, struct qn_timeline *semaphore)
{
    const struct qn_point point = {semaphore, 0};
    struct qn_fence *signal = NULL;
    int sync_file;
    if (qn_timelines_wait(&point, 1, QN_WAIT_SUBMITTED, QN_WAIT_FOREVER) == 0 &&
        qn_timeline_export(semaphore, QN_FILE_OF_FENCE, &sync_file) == 0) {
        signal = qn_fence_import(device, sync_file);
        close(sync_file);
    }
    if (!signal)
        qn_timelines_wait(&point, 1, 0, QN_WAIT_FOREVER);
    qn_timeline_reset(semaphore);
    return signal;
}

/* The one queue already runs later work after a fence of its own. */
static void fence_server_sync(struct pipe_context *pipe, struct pipe_fence_handle *fence)
{
    struct qn_screen *screen = qn_screen(pipe->screen);
    struct qn_fence *awaited = NULL;
    if (fence && fence->semaphore)
        awaited = take_signal(screen->device, fence->semaphore);
    else if (fence && fence->imported)
        awaited = qn_fence_ref(fence->imported);
    if (awaited && !qn_fence_wait(awaited, 0))
        qn_jobs_await(&screen->jobs, screen->runtime, awaited);
    qn_fence_unref(awaited);
}

static void fence_server_signal(struct pipe_context *pipe, struct pipe_fence_handle *fence)
{
    struct qn_jobs *jobs = &qn_screen(pipe->screen)->jobs;
    if (!fence || !fence->semaphore)
        return;
    flush(pipe, NULL, 0);

    const struct qn_point point = {fence->semaphore, 0};
    struct qn_fence *last = qn_jobs_fence(jobs, jobs->submitted_serial);
    const int error = last ? qn_timeline_signal_after(point, last) : qn_timeline_signal(point);
    if (error)
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot signal a semaphore: %s", strerror(-error));
    qn_fence_unref(last);
}

/* Only a context that has lost a job hears of a recovery. */
static enum pipe_reset_status get_device_reset_status(struct pipe_context *pipe)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_jobs *jobs = &context->screen->jobs;
    qn_jobs_wait(jobs, jobs->submitted_serial, 0);
    return atomic_exchange(&context->job_failed, PIPE_NO_RESET);
}

void qn_screen_init_fences(struct pipe_screen *screen)
{
    screen->fence_reference = fence_reference;
    screen->fence_finish = fence_finish;
    screen->fence_get_fd = fence_get_fd;
}

void qn_context_init_fences(struct pipe_context *pipe)
{
    pipe->flush = flush;
    pipe->get_device_reset_status = get_device_reset_status;
    pipe->create_fence_fd = create_fence_fd;
    pipe->fence_server_sync = fence_server_sync;
    pipe->fence_server_signal = fence_server_signal;
}
