/* Runs a compute command: parses its CDM stream, and spreads each dispatch over the workers. */
#include "sim/gpu/stage.h"
#include "sim/gpu/stream.h"

#include <inttypes.h>

/* The watchdog's limit. The shader core limits the instructions of each SIMD group. */
#define MAX_JOB_THREADS (UINT64_C(1) << 32)

#define MIN_TASK_THREADS 1024
#define MAX_TASKS 1024

#define MAX_UNORDERED 16

struct dispatch {
    unsigned number;
    uint32_t launch_offset;
    const struct qn_sim_launch *launch;
    struct qn_compute_grid grid;
    uint64_t workgroups, task_workgroups;
};

struct compute {
    struct qn_gpu *gpu;
    struct qn_stream stream;
    uint64_t first_segment_end;
    uint64_t threads_left;
    unsigned dispatches;
    bool owes_full_barrier;
    struct dispatch unordered[MAX_UNORDERED]; /* read since the last barrier, and not yet run */
    unsigned unordered_count;
};

static uint64_t thread_limit(const struct qn_gpu *gpu)
{
    return QN_MIN(MAX_JOB_THREADS, gpu->watchdog_invocations);
}

static bool too_much_work(struct compute *compute)
{
    return qn_report_fail(compute->stream.report, "timeout",
                          "the job has more than %" PRIu64 " threads", thread_limit(compute->gpu));
}

static bool read_arguments(struct compute *compute, uint64_t address, void *out, unsigned size_B)
{
    struct qn_mapping mapping = {0};
    return qn_copy_words(compute->gpu->space, &mapping, address, out, size_B,
                         "the indirect argument block", compute->stream.report);
}

static bool read_direct(struct compute *compute, struct qn_compute_grid *grid)
{
    struct qn_hw_cdm_direct sizes;
    const void *bytes;
    if (!QN_STREAM_UNPACK(&compute->stream, bytes, cdm_direct, QN_HW_CDM_DIRECT_SIZE_B, &sizes))
        return false;
    if (!sizes.grid[0] || !sizes.grid[1] || !sizes.grid[2])
        return qn_report_fail(compute->stream.report, "zero-count",
                              "a direct grid of %u x %u x %u threads is empty", sizes.grid[0],
                              sizes.grid[1], sizes.grid[2]);
    memcpy(grid->threads, sizes.grid, sizeof(grid->threads));
    memcpy(grid->workgroup, sizes.local, sizeof(grid->workgroup));
    return true;
}

static bool read_indirect(struct compute *compute, struct qn_compute_grid *grid)
{
    struct qn_hw_cdm_indirect sizes;
    uint32_t workgroups[3];
    const void *bytes;
    if (!QN_STREAM_UNPACK(&compute->stream, bytes, cdm_indirect, QN_HW_CDM_INDIRECT_SIZE_B,
                          &sizes) ||
        !read_arguments(compute, sizes.arguments, workgroups, sizeof(workgroups)))
        return false;

    for (unsigned axis = 0; axis < 3; axis++) {
        grid->workgroup[axis] = sizes.local[axis];
        if (__builtin_mul_overflow(workgroups[axis], sizes.local[axis], &grid->threads[axis]))
            return too_much_work(compute);
    }
    return true;
}

static bool read_indirect_local(struct compute *compute, struct qn_compute_grid *grid)
{
    struct qn_hw_cdm_indirect_local sizes;
    const void *bytes;
    return QN_STREAM_UNPACK(&compute->stream, bytes, cdm_indirect_local,
                            QN_HW_CDM_INDIRECT_LOCAL_SIZE_B, &sizes) &&
           read_arguments(compute, sizes.arguments, grid, sizeof(*grid));
}

static bool read_grid(struct compute *compute, enum qn_hw_cdm_mode mode,
                      struct qn_compute_grid *grid)
{
    switch (mode) {
    case QN_HW_CDM_MODE_DIRECT:
        return read_direct(compute, grid);
    case QN_HW_CDM_MODE_INDIRECT:
        return read_indirect(compute, grid);
    default:
        return read_indirect_local(compute, grid);
    }
}

/* The product of three sizes, or UINT64_MAX if that is less. */
static uint64_t volume(const uint32_t size[3])
{
    uint64_t product;
    return __builtin_mul_overflow((uint64_t)size[0] * size[1], size[2], &product) ? UINT64_MAX
                                                                                  : product;
}

static bool divide_work(struct compute *compute, struct dispatch *dispatch)
{
    const struct qn_compute_grid *grid = &dispatch->grid;
    const uint64_t local = volume(grid->workgroup), threads = volume(grid->threads);
    if (local == 0 || local > QN_HW_MAX_WORKGROUP_THREADS)
        return qn_report_fail(compute->stream.report, "workgroup-size",
                              "a workgroup of %u x %u x %u does not have 1 to %u threads",
                              grid->workgroup[0], grid->workgroup[1], grid->workgroup[2],
                              QN_HW_MAX_WORKGROUP_THREADS);
    if (threads > compute->threads_left)
        return too_much_work(compute);
    compute->threads_left -= threads;

    dispatch->workgroups = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        dispatch->workgroups *=
            QN_DIV_ROUND_UP((uint64_t)grid->threads[axis], grid->workgroup[axis]);
    dispatch->task_workgroups = QN_MAX(QN_DIV_ROUND_UP(MIN_TASK_THREADS, local),
                                       QN_DIV_ROUND_UP(dispatch->workgroups, MAX_TASKS));
    return true;
}

static bool run_workgroups(void *data, struct qn_worker *worker, uint32_t index)
{
    const struct dispatch *dispatch = data;
    const uint64_t first = index * dispatch->task_workgroups;
    return qn_shader_run_workgroups(
        worker->shader, dispatch->launch, &dispatch->grid, first,
        QN_MIN(dispatch->task_workgroups, dispatch->workgroups - first));
}

/* The GPU would run them side by side. Running the last one first shows up any that needs another.
 */
static bool run_unordered(struct compute *compute)
{
    struct qn_gpu *gpu = compute->gpu;
    while (compute->unordered_count) {
        struct dispatch *dispatch = &compute->unordered[--compute->unordered_count];
        dispatch->launch = qn_stage_launch(gpu, QN_SHADER_COMPUTE, dispatch->launch_offset);
        if (!dispatch->launch ||
            !qn_gpu_run_tasks(gpu, run_workgroups, dispatch,
                              QN_DIV_ROUND_UP(dispatch->workgroups, dispatch->task_workgroups),
                              gpu->worker_count))
            return qn_report_locate(compute->stream.report, "dispatch %u", dispatch->number);
    }
    return true;
}

static bool take_barrier(struct compute *compute, uint32_t word)
{
    const bool is_light = word == QN_HW_CDM_LIGHT_BARRIER_HEADER;
    compute->owes_full_barrier &= is_light;
    return qn_stream_expect(&compute->stream, is_light ? word : QN_HW_CDM_BARRIER_HEADER,
                            "barrier") &&
           run_unordered(compute);
}

static bool check_full_barrier(const struct compute *compute, const char *reader)
{
    return !compute->owes_full_barrier ||
           qn_report_fail(compute->stream.report, "missing-barrier",
                          "no full barrier follows dispatch %u, so %s may read stale data",
                          compute->dispatches - 1, reader);
}

static bool read_dispatch(struct compute *compute)
{
    struct qn_hw_cdm_launch block;
    struct dispatch dispatch = {.number = compute->dispatches};
    const void *bytes;
    if (!QN_STREAM_UNPACK(&compute->stream, bytes, cdm_launch, QN_HW_CDM_LAUNCH_SIZE_B, &block) ||
        (block.mode != QN_HW_CDM_MODE_DIRECT &&
         !check_full_barrier(compute, "an indirect launch")) ||
        !read_grid(compute, block.mode, &dispatch.grid) || !divide_work(compute, &dispatch))
        return qn_report_locate(compute->stream.report, "dispatch %u", dispatch.number);

    dispatch.launch_offset = block.launch_offset;
    compute->unordered[compute->unordered_count++] = dispatch;
    compute->dispatches++;
    compute->owes_full_barrier = true;
    return compute->unordered_count < MAX_UNORDERED || run_unordered(compute);
}

static bool check_segment_end(const struct compute *compute)
{
    const struct qn_stream *stream = &compute->stream;
    if (stream->links || stream->address == compute->first_segment_end)
        return true;
    return qn_report_fail(stream->report, "stream-end",
                          "the first segment ends at %#" PRIx64 ", but the command says %#" PRIx64,
                          stream->address, compute->first_segment_end);
}

static bool follow_link(struct compute *compute)
{
    struct qn_hw_cdm_link link;
    const void *bytes;
    return QN_STREAM_UNPACK(&compute->stream, bytes, cdm_link, QN_HW_CDM_LINK_SIZE_B, &link) &&
           check_segment_end(compute) && qn_stream_follow_link(&compute->stream, link.target);
}

static bool run_block(struct compute *compute, uint32_t word)
{
    struct qn_stream *stream = &compute->stream;
    switch (qn_block_type(word)) {
    case QN_HW_CDM_BLOCK_LAUNCH:
        return read_dispatch(compute);
    case QN_HW_CDM_BLOCK_BARRIER:
        return take_barrier(compute, word);
    case QN_HW_CDM_BLOCK_LINK:
        return follow_link(compute);
    default:
        return qn_report_fail(stream->report, "unknown-block",
                              "%#010x at %#" PRIx64 " starts no known CDM block", word,
                              stream->address);
    }
}

static bool run_stream(struct compute *compute)
{
    struct qn_stream *stream = &compute->stream;
    for (uint32_t word; qn_stream_peek(stream, &word);) {
        if (qn_block_type(word) == QN_HW_CDM_BLOCK_TERMINATE)
            return qn_stream_expect(stream, QN_HW_CDM_TERMINATE_HEADER, "terminator") &&
                   check_segment_end(compute) && check_full_barrier(compute, "later work") &&
                   qn_stream_end_segment(stream);
        if (!run_block(compute, word))
            break;
    }
    return false;
}

bool qn_gpu_compute(struct qn_gpu *gpu, const struct qn_address_space *space,
                    const struct qn_gpu_compute_job *job, struct qn_report *report)
{
    struct compute compute = {
        .gpu = gpu,
        .stream = {.space = space, .report = qn_gpu_report(gpu), .address = job->cdm_stream},
        .first_segment_end = job->cdm_stream_end,
        .threads_left = thread_limit(gpu),
    };
    qn_gpu_begin_job(gpu, space);
    run_stream(&compute);
    return qn_gpu_end_job(gpu, report);
}
