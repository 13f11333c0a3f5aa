/* Parses a submission's command buffer, and queues it. */
#include "kernel/shim/submit.h"

#include <stdlib.h>

#include "kernel/shim/scheduler.h"
#include "kernel/shim/user.h"

/* All queues share one order of execution, so a queue is just its address space. */
int qn_shim_queue_create(struct qn_shim_file *file, struct drm_asahi_queue_create *request)
{
    if (request->flags || request->priority > DRM_ASAHI_PRIORITY_MEDIUM)
        return qn_shim_refuse(EINVAL, "unsupported queue flags or priority");
    if (request->usc_exec_base != QN_HW_USC_BASE)
        return qn_shim_refuse(EINVAL, "the shader window cannot be moved on this GPU");

    struct qn_shim_space *space = qn_shim_space_find(file, request->vm_id);
    if (!space)
        return -ENOENT;
    if (!(request->queue_id = qn_handles_add(&file->queues, space)))
        return -ENOMEM;
    qn_shim_space_ref(space);
    return 0;
}

static int refuse_queue(uint32_t id)
{
    return qn_shim_refuse(ENOENT, "there is no queue %u", id);
}

int qn_shim_queue_destroy(struct qn_shim_file *file, struct drm_asahi_queue_destroy *request)
{
    if (request->pad)
        return qn_shim_refuse(EINVAL, "padding is not zero");
    struct qn_shim_space *space = qn_handles_remove(&file->queues, request->queue_id);
    if (!space)
        return refuse_queue(request->queue_id);
    qn_shim_space_unref(space);
    return 0;
}

void qn_shim_submission_free(struct qn_shim_submission *submission)
{
    for (unsigned i = 0; i < submission->command_count; i++) {
        for (unsigned stage = 0; stage < QN_SHIM_STAGES; stage++) {
            qn_shim_buffer_unref(submission->commands[i].start[stage].buffer);
            qn_shim_buffer_unref(submission->commands[i].end[stage].buffer);
        }
    }
    qn_shim_fence_unref(submission->fence);
    qn_shim_space_unref(submission->space);
    free(submission);
}

struct parser {
    struct qn_shim_file *file;
    struct qn_shim_submission *submission;
    unsigned renders, computes;
};

static int find_timestamp(struct qn_shim_file *file, struct drm_asahi_timestamp wanted,
                          struct qn_shim_timestamp *out)
{
    if (!wanted.handle && !wanted.offset)
        return 0;
    const struct qn_shim_timestamp_buffer *range =
        qn_handles_find(&file->timestamp_buffers, wanted.handle);
    if (!range || wanted.offset % sizeof(uint64_t) || wanted.offset >= range->size_B)
        return qn_shim_refuse(EINVAL, "a timestamp is not at a slot of a bound object");
    *out = (struct qn_shim_timestamp){qn_shim_buffer_ref(range->buffer),
                                      range->offset_B + wanted.offset};
    return 0;
}

static int find_timestamps(struct qn_shim_file *file, struct qn_shim_command *command,
                           unsigned stage, const struct drm_asahi_timestamps *wanted)
{
    int error = find_timestamp(file, wanted->start, &command->start[stage]);
    return error ? error : find_timestamp(file, wanted->end, &command->end[stage]);
}

static int parse_render(struct parser *parser, struct qn_shim_command *command,
                        const uint8_t *payload, size_t size_B)
{
    struct drm_asahi_cmd_render *render = &command->render;
    parser->renders++;

    int error = qn_shim_copy_sized(render, sizeof(*render), payload, size_B);
    if (!error)
        error = qn_shim_check_render(parser->submission->space, render);
    if (!error)
        error = find_timestamps(parser->file, command, 0, &render->ts_vtx);
    return error ? error : find_timestamps(parser->file, command, 1, &render->ts_frag);
}

static int parse_compute(struct parser *parser, struct qn_shim_command *command,
                         const uint8_t *payload, size_t size_B)
{
    struct drm_asahi_cmd_compute *compute = &command->compute;
    parser->computes++;

    int error = qn_shim_copy_sized(compute, sizeof(*compute), payload, size_B);
    if (!error)
        error = qn_shim_check_compute(parser->submission->space, compute);
    return error ? error : find_timestamps(parser->file, command, 0, &compute->ts);
}

static bool is_barrier(unsigned barrier, unsigned earlier_commands)
{
    return barrier == DRM_ASAHI_BARRIER_NONE || barrier <= earlier_commands;
}

static int parse_command(struct parser *parser, const struct drm_asahi_cmd_header *header,
                         const uint8_t *payload)
{
    struct qn_shim_submission *submission = parser->submission;

    if (header->cmd_type > DRM_ASAHI_SET_COMPUTE_ATTACHMENTS)
        return qn_shim_refuse(EINVAL, "unknown command type %u", header->cmd_type);
    if (header->cmd_type >= DRM_ASAHI_SET_VERTEX_ATTACHMENTS) {
        if ((header->vdm_barrier & header->cdm_barrier) != DRM_ASAHI_BARRIER_NONE)
            return qn_shim_refuse(EINVAL, "a list of attachments has a barrier");
        return qn_shim_check_attachments(submission->space, payload, header->size);
    }

    if (!is_barrier(header->vdm_barrier, parser->renders) ||
        !is_barrier(header->cdm_barrier, parser->computes))
        return qn_shim_refuse(EINVAL, "a barrier names a later command");
    if (submission->command_count == QN_HW_MAX_COMMANDS_PER_SUBMISSION)
        return qn_shim_refuse(EINVAL, "a submission has too many commands");

    struct qn_shim_command *command = &submission->commands[submission->command_count++];
    *command = (struct qn_shim_command){.type = header->cmd_type};
    return command->type == DRM_ASAHI_CMD_RENDER
               ? parse_render(parser, command, payload, header->size)
               : parse_compute(parser, command, payload, header->size);
}

static int parse_commands(struct parser *parser, const uint8_t *next, size_t left_B)
{
    struct drm_asahi_cmd_header header;

    while (left_B >= sizeof(header)) {
        memcpy(&header, next, sizeof(header));
        if (header.size > left_B - sizeof(header))
            break;
        int error = parse_command(parser, &header, next + sizeof(header));
        if (error)
            return error;
        next += sizeof(header) + header.size;
        left_B -= sizeof(header) + header.size;
    }
    if (left_B)
        return qn_shim_refuse(EINVAL, "a command passes the end of the command buffer");
    if (!parser->submission->command_count)
        return qn_shim_refuse(EINVAL, "a submission has no render or compute command");
    return 0;
}

static int check_syncs(struct qn_shim_file *file, const struct drm_asahi_submit *request)
{
    const struct drm_asahi_sync *sync = qn_shim_user_pointer(request->syncs);
    if (!sync && (request->in_sync_count || request->out_sync_count))
        return -EFAULT;

    int error = 0;
    for (uint32_t i = 0; i < request->in_sync_count && !error; i++)
        error = qn_shim_sync_check_wait(file, sync++);
    for (uint32_t i = 0; i < request->out_sync_count && !error; i++)
        error = qn_shim_sync_prepare_signal(file, sync++, request->out_sync_count);
    return error;
}

static struct qn_shim_submission *create_submission(struct qn_shim_space *space, size_t cmdbuf_B)
{
    size_t room = QN_MIN(cmdbuf_B / sizeof(struct drm_asahi_cmd_header),
                         (size_t)QN_HW_MAX_COMMANDS_PER_SUBMISSION);
    struct qn_shim_submission *submission =
        malloc(sizeof(*submission) + room * sizeof(struct qn_shim_command));
    if (submission) {
        *submission = (struct qn_shim_submission){.space = qn_shim_space_ref(space),
                                                  .fence = qn_shim_fence_create(false)};
    }
    return submission;
}

int qn_shim_submit(struct qn_shim_file *file, struct drm_asahi_submit *request)
{
    struct qn_shim_space *space = qn_handles_find(&file->queues, request->queue_id);
    if (!space)
        return refuse_queue(request->queue_id);
    if (request->flags || request->pad || !request->cmdbuf)
        return qn_shim_refuse(EINVAL, "malformed submission");

    struct parser parser = {file, create_submission(space, request->cmdbuf_size), 0, 0};
    if (!parser.submission)
        return -ENOMEM;

    int error = parser.submission->fence ? check_syncs(file, request) : -ENOMEM;
    if (!error)
        error =
            parse_commands(&parser, qn_shim_user_pointer(request->cmdbuf), request->cmdbuf_size);
    if (!error)
        error = qn_shim_schedule(file, parser.submission);
    if (error) {
        qn_shim_submission_free(parser.submission);
        return error;
    }

    const struct drm_asahi_sync *syncs = qn_shim_user_pointer(request->syncs);
    for (uint32_t i = 0; i < request->out_sync_count; i++)
        qn_shim_sync_attach(file, &syncs[request->in_sync_count + i], parser.submission->fence);
    return 0;
}
