/* Walks command buffers, and runs them to their end. */
#include "tools/trace/request.h"

#include <stdlib.h>

static size_t known_size_B(const struct qn_request_command *command)
{
    size_t size_B = command->header.cmd_type == DRM_ASAHI_CMD_RENDER    ? sizeof(command->render)
                    : command->header.cmd_type == DRM_ASAHI_CMD_COMPUTE ? sizeof(command->compute)
                                                                        : 0;
    return QN_MIN(size_B, command->header.size);
}

bool qn_request_next(const struct qn_trace_step *step, struct qn_request_command *command)
{
    struct qn_request_command next = {.offset_B = command->end_B};
    size_t payload_at_B = next.offset_B + sizeof(next.header);
    if (payload_at_B > step->request_size_B)
        return false;
    memcpy(&next.header, step->request + next.offset_B, sizeof(next.header));
    next.end_B = payload_at_B + next.header.size;
    if (next.end_B > step->request_size_B)
        return false;
    memset(&next.render, 0, sizeof(next.render));
    memcpy(&next.render, step->request + payload_at_B, known_size_B(&next));
    *command = next;
    return true;
}

void qn_request_update(struct qn_trace_step *step, const struct qn_request_command *command)
{
    memcpy(step->request + command->offset_B + sizeof(command->header), &command->render,
           known_size_B(command));
}

unsigned qn_request_timestamps(struct qn_request_command *command,
                               struct drm_asahi_timestamp *out[QN_COMMAND_TIMESTAMPS])
{
    bool is_render = command->header.cmd_type == DRM_ASAHI_CMD_RENDER;
    struct drm_asahi_timestamps *first = is_render ? &command->render.ts_vtx : &command->compute.ts;
    out[0] = &first->start;
    out[1] = &first->end;
    out[2] = &command->render.ts_frag.start;
    out[3] = &command->render.ts_frag.end;
    return is_render ? QN_COMMAND_TIMESTAMPS : QN_COMMAND_TIMESTAMPS / 2;
}

static int submit_and_signal(struct qn_kernel *kernel, struct drm_asahi_submit submit,
                             uint32_t syncobj)
{
    size_t count = (size_t)submit.in_sync_count + submit.out_sync_count;
    struct drm_asahi_sync *syncs = qn_trace_alloc(count + 1, sizeof(*syncs));
    if (count)
        memcpy(syncs, qn_request_pointer(submit.syncs), count * sizeof(*syncs));
    syncs[count].handle = syncobj;
    submit.syncs = (uintptr_t)syncs;
    submit.out_sync_count++;
    int error = kernel->ioctl(kernel, DRM_IOCTL_ASAHI_SUBMIT, &submit);
    free(syncs);
    return error;
}

static void await_end(struct qn_kernel *kernel, uint32_t syncobj, struct qn_trace_step *step)
{
    struct drm_syncobj_wait wait = {
        .handles = (uintptr_t)&syncobj, .count_handles = 1, .timeout_nsec = INT64_MAX};
    int error = kernel->ioctl(kernel, DRM_IOCTL_SYNCOBJ_WAIT, &wait);
    char *warning = kernel->warning ? kernel->warning(kernel) : NULL;

    if (error)
        step->report = qn_trace_format("kernel: %s", kernel->explain(kernel, error));
    else
        error = kernel->failure(kernel, syncobj, &step->report);
    step->outcome = error ? QN_TRACE_FAILED : QN_TRACE_DONE;
    if (error)
        free(warning);
    else
        step->report = warning;
}

int qn_request_run(struct qn_kernel *kernel, struct drm_asahi_submit submit,
                   struct qn_trace_step *step)
{
    struct drm_syncobj_create done = {0};
    int error = kernel->ioctl(kernel, DRM_IOCTL_SYNCOBJ_CREATE, &done);
    if (!error)
        error = submit_and_signal(kernel, submit, done.handle);
    if (error) {
        step->outcome = QN_TRACE_REFUSED;
        step->report = qn_trace_format("kernel: %s", kernel->explain(kernel, error));
    } else {
        await_end(kernel, done.handle, step);
    }
    if (done.handle)
        kernel->ioctl(kernel, DRM_IOCTL_SYNCOBJ_DESTROY,
                      &(struct drm_syncobj_destroy){done.handle, 0});
    return error;
}
