/* Turns fans into lists, and keeps draws within their indices. */
#include "driver/runtime/indices.h"

#include "driver/kernels/kernels.h"
#include "driver/runtime/copies.h"
#include "driver/runtime/dispatch.h"

#define INDEX_B sizeof(uint32_t)
#define ARGUMENTS_B (QN_DRAW_ARGUMENT_WORDS * sizeof(uint32_t))

/* In indices. A draw that leaves its range is rare, but every pass with an indirect one pays. */
#define SHARED_PADDING_ROOM (1u << 16)
#define TAILS_ROOM (1024 * QN_TAIL_INDICES) /* follows that */
/* A longer run of zeros is cut short. It would draw one point again and again, or nothing. */
#define MOST_ZEROS (1u << 20)
#define MOST_INDICES (1u << 30) /* in the range of one draw */

#define FIRST_TASKS 16
#define MOST_TASKS 1024

static struct qn_draw draw_from_room(const struct qn_draw *draw, bool is_fan,
                                     struct qn_index_room room)
{
    return (struct qn_draw){
        .primitive = is_fan ? QN_HW_PRIMITIVE_TRIANGLES : draw->primitive,
        .index_size_B = INDEX_B,
        .index_address = room.address,
        .index_limit_B = (uint64_t)room.size * INDEX_B,
        .restart = draw->restart && !is_fan,
        .restart_index = draw->restart_index,
    };
}

static uint32_t list_size(uint32_t fan_size)
{
    return 3 * MIN2(fan_size - 2, MOST_INDICES / 3);
}

static bool list_on_cpu(struct qn_job *job, bool first_provokes, const struct qn_draw *draw,
                        struct qn_draw *out)
{
    const uint32_t size = list_size(draw->count);
    const struct qn_span span = qn_job_allocate(job, (size_t)size * INDEX_B);
    if (!span.cpu)
        return false;

    uint32_t *corners = span.cpu;
    for (uint32_t i = 1; i <= size / 3; i++, corners += 3) {
        corners[0] = first_provokes ? i : 0;
        corners[1] = first_provokes ? i + 1 : i;
        corners[2] = first_provokes ? 0 : i + 1;
    }
    *out = draw_from_room(draw, true, (struct qn_index_room){span.gpu, size});
    out->count = size;
    out->instances = draw->instances;
    out->first_vertex = draw->first_vertex;
    return true;
}

/* The GPU clears the count of what is taken, since a job may run more than once. */
static struct qn_index_room shared_room(struct qn_job *job, struct qn_index_room *room,
                                        uint32_t size)
{
    if (!room->address) {
        const uint32_t zero = 0;
        const uint64_t address = qn_job_scratch(job, (1 + size) * INDEX_B).gpu;
        if (address)
            qn_job_fill(job, address, sizeof(zero), &zero, sizeof(zero));
        if (!job->out_of_memory)
            *room = (struct qn_index_room){address + sizeof(zero), size};
    }
    return *room;
}

static struct qn_index_room find_room(struct qn_index_rewriter *rewriter, struct qn_job *job,
                                      const struct qn_draw *draw, bool is_fan)
{
    if (draw->indirect_address) {
        if (rewriter->tails_size == TAILS_ROOM)
            rewriter->padding_room.address = rewriter->tails_size = 0;
        return shared_room(job, &rewriter->padding_room, SHARED_PADDING_ROOM + TAILS_ROOM);
    }
    const uint32_t count = MIN2(draw->count, draw->index_limit_B / draw->index_size_B + MOST_ZEROS);
    const uint32_t size = is_fan ? list_size(count) : MIN2(count, MOST_INDICES);
    return (struct qn_index_room){qn_job_scratch(job, (uint64_t)size * INDEX_B).gpu, size};
}

/* The count of workgroups is read as the dispatch runs, so it can grow until the job is submitted.
 */
static void begin_dispatch(struct qn_index_rewriter *rewriter, struct qn_job *job)
{
    const bool was_full = rewriter->tasks && *rewriter->task_count == rewriter->task_capacity;
    const uint32_t capacity =
        was_full ? MIN2(4 * rewriter->task_capacity, MOST_TASKS) : FIRST_TASKS;
    const struct qn_span tasks = qn_job_allocate(job, capacity * sizeof(struct qn_index_task));
    const struct qn_span grid = qn_job_allocate(job, 3 * sizeof(uint32_t));
    if (job->out_of_memory)
        return;

    memcpy(grid.cpu, (const uint32_t[]){0, 1, 1}, 3 * sizeof(uint32_t));
    qn_job_run_kernel(job, &qn_kernel_rewrite_indices, &tasks.gpu, sizeof(tasks.gpu),
                      (struct qn_grid){.workgroups_address = grid.gpu});
    if (job->out_of_memory)
        return;
    rewriter->tasks = tasks.cpu;
    rewriter->task_count = grid.cpu;
    rewriter->task_capacity = capacity;
    rewriter->stream_size_B = job->compute.stream.size;
}

/* A dispatch that came since may write this draw's arguments or indices, so the task goes after it.
 */
static bool add_task(struct qn_index_rewriter *rewriter, struct qn_job *job,
                     const struct qn_index_task *task)
{
    if (!rewriter->tasks || *rewriter->task_count == rewriter->task_capacity ||
        rewriter->stream_size_B != job->compute.stream.size)
        begin_dispatch(rewriter, job);
    if (job->out_of_memory)
        return false;
    rewriter->tasks[(*rewriter->task_count)++] = *task;
    return true;
}

static uint64_t find_arguments(struct qn_job *job, const struct qn_draw *draw)
{
    const uint32_t words[QN_DRAW_ARGUMENT_WORDS] = {draw->count, draw->instances, 0,
                                                    (uint32_t)draw->first_vertex};
    return draw->indirect_address ? draw->indirect_address
                                  : qn_job_upload(job, words, sizeof(words));
}

static void describe_indices(struct qn_index_task *task, const struct qn_job *job,
                             const struct qn_draw *draw)
{
    const uint64_t address =
        draw->index_limit_B ? draw->index_address : job->runtime->zeros->address;
    task->indices = address - address % sizeof(uint32_t);
    task->skipped = address % sizeof(uint32_t) / draw->index_size_B;
    task->readable = MIN2(draw->index_limit_B / draw->index_size_B, UINT32_MAX - task->skipped);
    task->log2_index_B = util_logbase2(draw->index_size_B);
    task->restart_index = draw->restart_index;
    task->flags |= draw->restart ? QN_INDICES_RESTART : 0;
}

/* A strip is cut after an even triangle, so that the rest keep their facing. A loop cannot be cut.
 */
static void describe_tail(struct qn_index_task *task, struct qn_index_rewriter *rewriter,
                          enum qn_hw_primitive primitive)
{
    static const struct {
        uint8_t step, overlap;
    } cuts[] = {
        [QN_HW_PRIMITIVE_POINTS] = {1, 0},         [QN_HW_PRIMITIVE_LINES] = {2, 0},
        [QN_HW_PRIMITIVE_LINE_STRIP] = {1, 1},     [QN_HW_PRIMITIVE_TRIANGLES] = {3, 0},
        [QN_HW_PRIMITIVE_TRIANGLE_STRIP] = {2, 2}, [QN_HW_PRIMITIVE_TRIANGLE_FAN] = {1, 1},
    };
    task->room_size = SHARED_PADDING_ROOM;
    task->tail = SHARED_PADDING_ROOM + rewriter->tails_size;
    task->step = cuts[primitive].step;
    task->overlap = cuts[primitive].overlap;
    task->flags |= primitive == QN_HW_PRIMITIVE_TRIANGLE_FAN ? QN_TAIL_HAS_HUB : 0;
    rewriter->tails_size += QN_TAIL_INDICES;
}

unsigned qn_rewrite_indices(struct qn_index_rewriter *rewriter, struct qn_job *job,
                            const struct qn_draw_state *state, const struct qn_draw *draw,
                            struct qn_draw out[QN_MAX_REWRITTEN_DRAWS])
{
    const bool is_fan = qn_is_flat_fan(state, draw);
    const bool first_provokes = state->raster.first_vertex_provokes;
    assert(is_fan ? !draw->indirect_address : qn_may_leave_range(draw));
    if (!draw->indirect_address && (!draw->instances || draw->count < (is_fan ? 3 : 1)))
        return 0;
    if (!draw->indirect_address && !draw->index_size_B)
        return list_on_cpu(job, first_provokes, draw, out);

    const struct qn_index_room room = find_room(rewriter, job, draw, is_fan);
    struct qn_index_task task = {
        .arguments = find_arguments(job, draw),
        .results = qn_job_scratch(job, QN_MAX_REWRITTEN_DRAWS * ARGUMENTS_B).gpu,
        .room = room.address,
        .room_size = room.size,
        .flags = (is_fan ? QN_INDICES_OF_FAN : 0) |
                 (first_provokes ? QN_FIRST_VERTEX_PROVOKES : 0) |
                 (draw->indirect_address ? QN_ROOM_IS_SHARED : 0),
    };
    if (draw->index_size_B)
        describe_indices(&task, job, draw);
    const bool keeps_original = draw->indirect_address;
    if (keeps_original)
        describe_tail(&task, rewriter, draw->primitive);
    if (!add_task(rewriter, job, &task))
        return 0;

    if (keeps_original) {
        *out = *draw;
        out++->indirect_address = task.results;
    }
    *out = draw_from_room(draw, is_fan, room);
    out->indirect_address = task.results + ARGUMENTS_B;
    return 1 + keeps_original;
}
