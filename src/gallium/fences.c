/* Gallium's fences: each is the serial number of the last job submitted before it. */
#include <stdatomic.h>

#include "gallium/context.h"
#include "util/u_inlines.h"

struct pipe_fence_handle {
    struct pipe_reference reference;
    uint64_t serial;
};

static void fence_reference(UNUSED struct pipe_screen *screen, struct pipe_fence_handle **holder,
                            struct pipe_fence_handle *fence)
{
    struct pipe_fence_handle *old = *holder;
    if (pipe_reference(old ? &old->reference : NULL, fence ? &fence->reference : NULL))
        free(old);
    *holder = fence;
}

static bool fence_finish(struct pipe_screen *screen, UNUSED struct pipe_context *pipe,
                         struct pipe_fence_handle *fence, uint64_t timeout_ns)
{
    return !fence || qn_jobs_wait(&qn_screen(screen)->jobs, fence->serial, timeout_ns);
}

static void flush(struct pipe_context *pipe, struct pipe_fence_handle **fence,
                  UNUSED unsigned flags)
{
    struct qn_context *context = qn_context(pipe);
    qn_batches_flush(context, context->open_batches, NULL);
    if (!fence)
        return;

    struct qn_jobs *jobs = &context->screen->jobs;
    fence_reference(pipe->screen, fence, NULL);
    *fence = malloc(sizeof(**fence));
    if (*fence)
        **fence = (struct pipe_fence_handle){{1}, jobs->submitted_serial};
    else
        qn_jobs_wait(jobs, jobs->submitted_serial, QN_WAIT_FOREVER);
}

/* The one queue already runs later work after the fence. */
static void fence_server_sync(UNUSED struct pipe_context *pipe,
                              UNUSED struct pipe_fence_handle *fence)
{
}

/* A failed job harms no other context, so only its own hears of it. */
static enum pipe_reset_status get_device_reset_status(struct pipe_context *pipe)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_jobs *jobs = &context->screen->jobs;
    qn_jobs_wait(jobs, jobs->submitted_serial, 0);
    return atomic_exchange(&context->job_failed, false) ? PIPE_GUILTY_CONTEXT_RESET : PIPE_NO_RESET;
}

void qn_screen_init_fences(struct pipe_screen *screen)
{
    screen->fence_reference = fence_reference;
    screen->fence_finish = fence_finish;
}

void qn_context_init_fences(struct pipe_context *pipe)
{
    pipe->flush = flush;
    pipe->get_device_reset_status = get_device_reset_status;
    pipe->fence_server_sync = fence_server_sync;
}
