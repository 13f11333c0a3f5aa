/* Turns a submission's command buffer into a job. */
#include "kernel/core/private.h"

/* More would not fit in the kernel's range beside the pools and a full vertex buffer. */
#define MAX_VM_COMMANDS 256

struct attachments {
    const uint8_t *list;
    size_t count;
};

struct cmdbuf_parser {
    struct qn_core *core;
    struct qn_core_vm *vm;
    struct qn_core_job *job;
    void *client;
    unsigned int counts[QN_CORE_KINDS];
    struct attachments attachments[QN_HW_ENGINES]; /* they hold for all later commands */
};

/* A client may be older or newer. What it lacks is zero, and what the core lacks must be. */
static int copy_sized(struct cmdbuf_parser *parser, void *out, size_t known_B, const uint8_t *in,
                      size_t given_B)
{
    for (size_t i = known_B; i < given_B; i++) {
        if (in[i])
            return qn_core_refuse(parser->core, EINVAL, "a command has unknown fields");
    }
    memset(out, 0, known_B);
    memcpy(out, in, known_B < given_B ? known_B : given_B);
    return 0;
}

static struct drm_asahi_attachment attachment_at(const struct attachments *from, size_t index)
{
    struct drm_asahi_attachment attachment;

    memcpy(&attachment, from->list + index * sizeof(attachment), sizeof(attachment));
    return attachment;
}

static int parse_attachments(struct cmdbuf_parser *parser,
                             const struct drm_asahi_cmd_header *header, const uint8_t *payload)
{
    const struct attachments list = {payload, header->size / sizeof(struct drm_asahi_attachment)};

    if ((header->vdm_barrier & header->cdm_barrier) != DRM_ASAHI_BARRIER_NONE)
        return qn_core_refuse(parser->core, EINVAL, "a list of attachments has a barrier");
    if (header->size % sizeof(struct drm_asahi_attachment) || list.count > QN_HW_MAX_ATTACHMENTS)
        return qn_core_refuse(parser->core, EINVAL, "a list of attachments has a wrong size");
    for (size_t i = 0; i < list.count; i++) {
        const struct drm_asahi_attachment attachment = attachment_at(&list, i);
        if (attachment.pad || attachment.flags ||
            !qn_core_space_allows(&parser->vm->space, attachment.pointer, attachment.size, true))
            return qn_core_refuse(parser->core, EINVAL, "an attachment is malformed or read-only");
    }
    parser->attachments[header->cmd_type - DRM_ASAHI_SET_VERTEX_ATTACHMENTS] = list;
    return 0;
}

static int find_timestamp(struct cmdbuf_parser *parser, struct drm_asahi_timestamp wanted,
                          struct qn_core_timestamps **held, uint64_t *address)
{
    struct qn_core_timestamps *found;

    if (!wanted.handle && !wanted.offset)
        return 0;
    found = qn_host_find_timestamps(parser->core->host, parser->client, wanted.handle);
    if (!found || wanted.offset % sizeof(uint64_t) || wanted.offset >= found->range.size_B)
        return qn_core_refuse(parser->core, EINVAL, "a timestamp is not in a bound object");
    found->references++;
    *held = found;
    *address = found->range.start + wanted.offset;
    return 0;
}

static int set_stage(struct cmdbuf_parser *parser, struct qn_core_command *command,
                     unsigned int index, const struct drm_asahi_timestamps *wanted)
{
    const struct attachments *list = &parser->attachments[qn_core_engine_of(command, index)];
    struct qn_core_stage_work *stage = &command->stages[index];
    struct qn_core_timestamps **held = command->timestamps[index];
    int error = find_timestamp(parser, wanted->start, &held[0], &stage->inputs.user_start);

    stage->inputs.attachments = list->count;
    for (size_t i = 0; i < list->count; i++) {
        const struct drm_asahi_attachment attachment = attachment_at(list, i);
        stage->attachments[i] =
            (struct qn_hw_attachment_inputs){attachment.pointer, attachment.size};
    }
    return error ? error : find_timestamp(parser, wanted->end, &held[1], &stage->inputs.user_end);
}

/* `refusal` is the outcome of the command's checks. */
static int add_command(struct cmdbuf_parser *parser, const struct drm_asahi_cmd_header *header,
                       const char *refusal, struct qn_core_command **command)
{
    enum qn_core_kind kind =
        header->cmd_type == DRM_ASAHI_CMD_RENDER ? QN_CORE_RENDER : QN_CORE_COMPUTE;
    struct qn_core_job *job = parser->job;
    int error;

    if (refusal)
        return qn_core_refuse(parser->core, EINVAL, refusal);
    if (parser->vm->command_count >= MAX_VM_COMMANDS)
        return -ENOSPC;
    error = qn_core_command_take(parser->vm, kind, command);
    if (error)
        return error;

    (*command)->job = job;
    (*command)->barriers[QN_CORE_RENDER] = header->vdm_barrier;
    (*command)->barriers[QN_CORE_COMPUTE] = header->cdm_barrier;
    job->commands[job->command_count++] = *command;
    parser->counts[kind]++;
    return 0;
}

static int parse_render(struct cmdbuf_parser *parser, const struct drm_asahi_cmd_header *header,
                        const uint8_t *payload)
{
    struct drm_asahi_cmd_render cmd;
    struct qn_core_command *command = NULL;
    int error = copy_sized(parser, &cmd, sizeof(cmd), payload, header->size);

    if (!error)
        error =
            add_command(parser, header, qn_core_check_render(&parser->vm->space, &cmd), &command);
    if (!error)
        error = qn_core_command_set_render(parser->vm, command, &cmd);
    if (!error)
        error = set_stage(parser, command, QN_HW_ENGINE_VERTEX, &cmd.ts_vtx);
    return error ? error : set_stage(parser, command, QN_HW_ENGINE_FRAGMENT, &cmd.ts_frag);
}

static int parse_compute(struct cmdbuf_parser *parser, const struct drm_asahi_cmd_header *header,
                         const uint8_t *payload)
{
    struct drm_asahi_cmd_compute cmd;
    struct qn_core_command *command = NULL;
    int error = copy_sized(parser, &cmd, sizeof(cmd), payload, header->size);

    if (!error)
        error =
            add_command(parser, header, qn_core_check_compute(&parser->vm->space, &cmd), &command);
    if (error)
        return error;
    qn_core_command_set_compute(command, &cmd);
    return set_stage(parser, command, 0, &cmd.ts);
}

static bool is_barrier(unsigned int barrier, unsigned int earlier_commands)
{
    return barrier == DRM_ASAHI_BARRIER_NONE || barrier <= earlier_commands;
}

static int parse_command(struct cmdbuf_parser *parser, const struct drm_asahi_cmd_header *header,
                         const uint8_t *payload)
{
    if (header->cmd_type > DRM_ASAHI_SET_COMPUTE_ATTACHMENTS)
        return qn_core_refuse(parser->core, EINVAL, "a command has an unknown type");
    if (header->cmd_type >= DRM_ASAHI_SET_VERTEX_ATTACHMENTS)
        return parse_attachments(parser, header, payload);
    if (!is_barrier(header->vdm_barrier, parser->counts[QN_CORE_RENDER]) ||
        !is_barrier(header->cdm_barrier, parser->counts[QN_CORE_COMPUTE]))
        return qn_core_refuse(parser->core, EINVAL, "a barrier names a later command");
    if (parser->job->command_count == QN_HW_MAX_COMMANDS_PER_SUBMISSION)
        return qn_core_refuse(parser->core, EINVAL, "a submission has too many commands");
    return header->cmd_type == DRM_ASAHI_CMD_RENDER ? parse_render(parser, header, payload)
                                                    : parse_compute(parser, header, payload);
}

static int parse_commands(struct cmdbuf_parser *parser, const uint8_t *next, size_t left_B)
{
    struct drm_asahi_cmd_header header;

    while (left_B >= sizeof(header)) {
        int error;

        memcpy(&header, next, sizeof(header));
        if (header.size > left_B - sizeof(header))
            break;
        error = parse_command(parser, &header, next + sizeof(header));
        if (error)
            return error;
        next += sizeof(header) + header.size;
        left_B -= sizeof(header) + header.size;
    }
    if (left_B)
        return qn_core_refuse(parser->core, EINVAL, "a command passes the end of its buffer");
    if (!parser->job->command_count)
        return qn_core_refuse(parser->core, EINVAL,
                              "a submission has no render or compute command");
    return 0;
}

int qn_core_job_create(struct qn_core_queue *queue, const void *cmdbuf, size_t size_B, void *client,
                       struct qn_core_job **job)
{
    struct cmdbuf_parser parser = {.core = queue->core, .vm = queue->vm, .client = client};
    int error;

    if (size_B > QN_CORE_MAX_CMDBUF_B)
        return qn_core_refuse(parser.core, EINVAL, "a command buffer is longer than 256 KiB");
    if (parser.core->dead)
        return qn_core_refuse(parser.core, ENODEV, "the GPU is dead");
    parser.job = qn_host_alloc(parser.core->host, sizeof(*parser.job), true);
    if (!parser.job)
        return -ENOMEM;
    parser.job->queue = queue;

    error = parse_commands(&parser, cmdbuf, size_B);
    if (!error) {
        *job = parser.job;
        return 0;
    }
    qn_core_job_destroy(parser.job);
    if (error != -ENOSPC)
        return error;
    if (parser.vm->command_count)
        return -EBUSY;
    return qn_core_refuse(parser.core, ENOMEM, "a submission needs more than the kernel's range");
}

void qn_core_job_destroy(struct qn_core_job *job)
{
    for (unsigned int i = 0; i < job->command_count; i++) {
        struct qn_core_command *command = job->commands[i];

        for (unsigned int held = 0; held < 2 * QN_CORE_STAGES; held++) {
            if (command->timestamps[held / 2][held % 2])
                qn_core_timestamps_release(command->timestamps[held / 2][held % 2]);
        }
        qn_core_command_give_back(job->queue->vm, command);
    }
    qn_host_free(job->queue->core->host, job);
}
