/* Gallium's fences: the serial number of the last job submitted before, or an imported sync file.
 */
#include <stdatomic.h>

#include "driver/device/frames.h"
#include "driver/device/sharing.h"
#include "driver/gallium/context.h"
#include "util/u_inlines.h"

struct pipe_fence_handle {
    struct pipe_reference reference;
    uint64_t serial;
    struct qn_fence *imported; /* or NULL */
};

static void fence_reference(UNUSED struct pipe_screen *screen, struct pipe_fence_handle **holder,
                            struct pipe_fence_handle *fence)
{
    struct pipe_fence_handle *old = *holder;
    if (pipe_reference(old ? &old->reference : NULL, fence ? &fence->reference : NULL) && old) {
        qn_fence_unref(old->imported);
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
        **fence = (struct pipe_fence_handle){{1}, jobs->submitted_serial, NULL};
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

static void create_fence_fd(struct pipe_context *pipe, struct pipe_fence_handle **fence, int fd,
                            UNUSED enum pipe_fd_type type)
{
    struct qn_fence *imported = qn_fence_import(qn_screen(pipe->screen)->device, fd);
    *fence = imported ? malloc(sizeof(**fence)) : NULL;
    if (*fence)
        **fence = (struct pipe_fence_handle){{1}, 0, imported};
    else
        qn_fence_unref(imported);
}

/* The one queue already runs later work after a fence of its own. */
static void fence_server_sync(struct pipe_context *pipe, struct pipe_fence_handle *fence)
{
    struct qn_screen *screen = qn_screen(pipe->screen);
    if (fence && fence->imported && !qn_fence_wait(fence->imported, 0))
        qn_jobs_await(&screen->jobs, screen->runtime, fence->imported);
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
}
