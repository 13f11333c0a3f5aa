/* Launches kernels, in pieces.
 *
 * The firmware's watchdog ends a command that runs too long, and nothing else runs beside one. So a
 * large grid is cut into boxes of workgroups, and each box that has many threads ends its command.
 */
#include "base/debug.h"
#include "base/loss.h"
#include "driver/opencl/context.h"

#define PIECE_THREADS (UINT64_C(1) << 22)
#define SPLIT_PIECE_WORKGROUPS 3 /* QUINCE_DEBUG=split */

struct launch {
    struct qn_context *context;
    const struct pipe_grid_info *grid;
    const struct qn_program *program;
    uint32_t box[3]; /* the workgroups of a whole piece */
};

/* Returns the threads in the box. */
static uint64_t choose_box(struct launch *launch, uint64_t private_stride_B)
{
    const struct pipe_grid_info *grid = launch->grid;
    const uint64_t most = MIN2(PIECE_THREADS, QN_CL_PRIVATE_MEMORY_B / MAX2(private_stride_B, 1));
    uint64_t threads = (uint64_t)grid->block[0] * grid->block[1] * grid->block[2];
    uint64_t room = qn_debug(QN_DEBUG_SPLIT) ? SPLIT_PIECE_WORKGROUPS : QN_MAX_WORKGROUPS;

    room = CLAMP(most / threads, 1, room);
    for (unsigned axis = 0; axis < 3; axis++) {
        launch->box[axis] = (uint32_t)CLAMP(grid->grid[axis], 1, room);
        room /= launch->box[axis];
        threads *= launch->box[axis];
    }
    return threads;
}

/* Pieces run in turn, so all share this. */
static bool make_private_room(struct qn_context *base, uint64_t size_B)
{
    struct qn_bo **bo = &qn_cl_context(&base->base)->private_arrays;
    if (!size_B || (*bo && (*bo)->size_B >= size_B))
        return true;
    qn_bo_unref(*bo);
    *bo = qn_bo_create(base->screen->device, size_B, QN_WINDOW_GENERAL, 0);
    if (!*bo)
        qn_report_loss(QN_LOSS_WORK_DROPPED, "there is no memory for a kernel's private arrays");
    return *bo;
}

static bool run_piece(const struct launch *launch, const uint32_t first[3])
{
    const struct qn_cl_context *context = qn_cl_context(&launch->context->base);
    struct qn_batch *batch = qn_batch_for_compute(launch->context);
    if (!batch)
        return false;

    struct qn_cl_piece piece = {0};
    struct qn_grid grid = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint32_t size = launch->grid->block[axis];
        const uint32_t count = MIN2(launch->box[axis], launch->grid->grid[axis] - first[axis]);
        piece.first_workgroup[axis] = first[axis];
        piece.first_thread[axis] = first[axis] * size;
        piece.workgroup_size[axis] = size;
        piece.workgroups[axis] = count;
        grid.threads[axis] = count * size;
        grid.workgroup_size[axis] = (uint16_t)size;
    }
    if (qn_cl_kernel_private_stride_B(context->kernel)) {
        qn_batch_write(batch, context->private_arrays);
        piece.private_address = context->private_arrays->address;
    }

    uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_STAGE_VALUES] = qn_job_upload(batch->job, &piece, sizeof(piece)),
        [QN_ROOT_SHARED_MEMORY] = qn_shared_memory_root(launch->program),
    };
    qn_cl_bind(batch, launch->program->bindings, roots);
    qn_job_dispatch(batch->job, launch->program,
                    qn_job_launch(batch->job, launch->program, roots, (struct qn_tile_size){0}),
                    grid);

    batch->dispatched_threads += (uint64_t)grid.threads[0] * grid.threads[1] * grid.threads[2];
    if (batch->dispatched_threads >= PIECE_THREADS / 2)
        qn_batches_flush(launch->context, batch->bit, NULL);
    return true;
}

static bool run_pieces(struct qn_context *context, const struct pipe_grid_info *grid)
{
    struct qn_cl_kernel *kernel = qn_cl_context(&context->base)->kernel;
    const uint64_t stride_B = qn_cl_kernel_private_stride_B(kernel);
    struct launch launch = {
        .context = context,
        .grid = grid,
        .program = qn_cl_kernel_program(context, kernel, grid->variable_shared_mem),
    };
    if (!launch.program || !make_private_room(context, choose_box(&launch, stride_B) * stride_B))
        return false;

    uint32_t first[3];
    for (first[2] = 0; first[2] < grid->grid[2]; first[2] += launch.box[2]) {
        for (first[1] = 0; first[1] < grid->grid[1]; first[1] += launch.box[1]) {
            for (first[0] = 0; first[0] < grid->grid[0]; first[0] += launch.box[0]) {
                if (context->job_failed || !run_piece(&launch, first))
                    return false;
            }
        }
    }
    return true;
}

/* Rusticl asks for the reset status after each flush, and fails the commands' events. */
static void launch_grid(struct pipe_context *pipe, const struct pipe_grid_info *grid)
{
    if (!run_pieces(qn_context(pipe), grid))
        qn_context(pipe)->job_failed = PIPE_GUILTY_CONTEXT_RESET;
}

void qn_cl_init_launches(struct pipe_context *pipe)
{
    pipe->launch_grid = launch_grid;
}
