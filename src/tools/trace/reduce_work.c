/* Takes commands out of submissions, and draws and dispatches out of their streams. */
#include <stdlib.h>

#include "tools/trace/reduction.h"
#include "tools/trace/request.h"
#include "tools/trace/streams.h"

/* Thousands of draws that are all needed are not worth trying one by one. */
#define MAX_ROUND 1024

/* ---- Commands ---- */

/* How many of the first commands of a type stay. */
static uint16_t renumber_barrier(const struct qn_trace_step *step, const bool *keep, uint16_t type,
                                 uint16_t barrier)
{
    unsigned seen = 0, kept = 0;
    if (barrier == DRM_ASAHI_BARRIER_NONE)
        return barrier;
    for (struct qn_request_command command = {0}; qn_request_next(step, &command); keep++)
        kept += command.header.cmd_type == type && seen++ < barrier && *keep;
    return kept;
}

static void remove_commands(const void *data, struct qn_trace *copy, const bool *keep)
{
    struct qn_trace_step *step = &copy->steps.items[*(const size_t *)data];
    uint8_t *request = qn_trace_alloc(step->request_size_B, 1);
    size_t size_B = 0, index = 0;

    for (struct qn_request_command command = {0}; qn_request_next(step, &command);) {
        struct drm_asahi_cmd_header header = command.header;
        if (!keep[index++])
            continue;
        header.vdm_barrier = renumber_barrier(step, keep, DRM_ASAHI_CMD_RENDER, header.vdm_barrier);
        header.cdm_barrier =
            renumber_barrier(step, keep, DRM_ASAHI_CMD_COMPUTE, header.cdm_barrier);
        memcpy(request + size_B, step->request + command.offset_B,
               command.end_B - command.offset_B);
        memcpy(request + size_B, &header, sizeof(header));
        size_B += command.end_B - command.offset_B;
    }
    free(step->request);
    step->request = request;
    step->request_size_B = size_B;
}

void qn_reduce_commands(struct qn_reduction *reduction)
{
    for (size_t step = 0; step < reduction->best->steps.count; step++) {
        struct qn_removables commands = {
            .remove = remove_commands, .data = &step, .max_round = MAX_ROUND, .needs_one = true};
        for (struct qn_request_command command = {0};
             qn_request_next(&reduction->best->steps.items[step], &command);)
            commands.count++;
        qn_reduction_search(reduction, &commands);
    }
}

/* ---- Draws and dispatches ---- */

struct stream {
    size_t step;
    struct qn_request_command command;
    struct QN_LIST_OF(struct qn_stream_block) blocks;
    size_t works;
};

static bool is_compute(const struct stream *stream)
{
    return stream->command.header.cmd_type == DRM_ASAHI_CMD_COMPUTE;
}

/* False for a stream that has more blocks than memory has words, by going over the same pages. */
static bool read_stream(const struct qn_trace *trace, struct stream *stream)
{
    struct qn_trace_state state = qn_trace_state_at(trace, stream->step);
    const struct qn_gpu_memory memory = qn_gpu_memory_of(&state, trace->store);
    struct qn_stream_walk walk = {.memory = &memory,
                                  .is_compute = is_compute(stream),
                                  .address = is_compute(stream)
                                                 ? stream->command.compute.cdm_ctrl_stream_base
                                                 : stream->command.render.vdm_ctrl_stream_base};
    stream->blocks.count = stream->works = 0;
    const uint64_t most_blocks = memory.held_B / sizeof(uint32_t);
    while (walk.blocks <= most_blocks && qn_stream_walk_next(&walk)) {
        QN_APPEND(&stream->blocks, walk.block);
        if (walk.block.work != QN_NO_WORK)
            stream->works = walk.block.work + 1;
    }
    /* A block that cannot be read may be the very fault, so its first word moves along. */
    if (walk.problem && !walk.block.ends_segment) {
        struct qn_stream_block rest = {walk.address, &qn_hw_vdm_terminate_record,
                                       .work = QN_NO_WORK};
        memory.read(&memory, walk.address, rest.bytes, rest.record->size_B);
        QN_APPEND(&stream->blocks, rest);
    }
    if (stream->blocks.count)
        stream->blocks.items[stream->blocks.count - 1].ends_segment = true;
    qn_trace_state_release(&state);
    return walk.blocks <= most_blocks;
}

/* Blocks hold no address of their own, so those that stay move up. Gives the bytes saved. */
static size_t close_up(const struct stream *stream, struct qn_trace *copy, const bool *stays,
                       const struct qn_stream_block *first, const struct qn_stream_block *last)
{
    size_t old_B = last->address + last->record->size_B - first->address, new_B = 0;
    uint8_t *bytes = qn_trace_alloc(old_B, 1);
    for (const struct qn_stream_block *block = first; block <= last; block++) {
        if (stays[block - stream->blocks.items]) {
            memcpy(bytes + new_B, block->bytes, block->record->size_B);
            new_B += block->record->size_B;
        }
    }
    if (new_B < old_B)
        qn_trace_patch(copy, stream->step, first->address, bytes, old_B);
    free(bytes);
    return old_B - new_B;
}

/* A dispatch that goes leaves its barrier behind, unless one as strong is in the same place. */
static void keep_barriers(const struct stream *stream, bool *stays)
{
    const struct qn_hw_record *const full = &qn_hw_cdm_barrier_record, *last = full;
    for (size_t i = 0; i < stream->blocks.count; i++) {
        const struct qn_hw_record *record = stream->blocks.items[i].record;
        if (record == full || record == &qn_hw_cdm_light_barrier_record)
            stays[i] |= last != full && last != record;
        if (stays[i])
            last = record;
    }
}

/* A draw that goes leaves behind the state that a later one runs with. The caller frees the list.
 */
static bool *blocks_that_stay(const struct stream *stream, const bool *keep)
{
    bool *stays = qn_trace_alloc(stream->blocks.count, sizeof(*stays));
    uint32_t needed = 0;
    for (size_t i = stream->blocks.count; i-- > 0;) {
        const struct qn_stream_block *block = &stream->blocks.items[i];
        stays[i] = block->work == QN_NO_WORK || keep[block->work] || block->sets & needed;
        needed = (needed & ~block->sets) | (stays[i] ? block->uses : 0);
    }
    keep_barriers(stream, stays);
    return stays;
}

static void remove_works(const void *data, struct qn_trace *copy, const bool *keep)
{
    const struct stream *stream = data;
    bool *stays = blocks_that_stay(stream, keep);
    const struct qn_stream_block *first = stream->blocks.items;
    QN_EACH(block, &stream->blocks) {
        if (!block->ends_segment)
            continue;
        size_t saved_B = close_up(stream, copy, stays, first, block);
        if (first == stream->blocks.items && is_compute(stream)) {
            struct qn_request_command command = stream->command;
            command.compute.cdm_ctrl_stream_end -= saved_B;
            qn_request_update(&copy->steps.items[stream->step], &command);
        }
        first = block + 1;
    }
    free(stays);
}

void qn_reduce_draws(struct qn_reduction *reduction)
{
    struct stream stream = {0};
    for (; stream.step < reduction->best->steps.count && !reduction->is_stopped; stream.step++) {
        stream.command = (struct qn_request_command){0};
        while (qn_request_next(&reduction->best->steps.items[stream.step], &stream.command)) {
            if (!is_compute(&stream) && stream.command.header.cmd_type != DRM_ASAHI_CMD_RENDER)
                continue;
            if (!read_stream(reduction->best, &stream)) {
                reduction->unfinished[reduction->phase] = true;
                continue;
            }
            /* A render without a draw hangs the GPU. */
            qn_reduction_search(reduction,
                                &(struct qn_removables){stream.works, remove_works, &stream,
                                                        MAX_ROUND, .needs_one = true});
        }
    }
    free(stream.blocks.items);
}
