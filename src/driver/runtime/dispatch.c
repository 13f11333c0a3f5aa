/* Records dispatches in a job, and finds the programs of the driver's own kernels. */
#include "driver/runtime/dispatch.h"

#include "driver/kernels/kernels.h"

void qn_job_dispatch(struct qn_job *job, const struct qn_program *program, uint32_t launch_offset,
                     struct qn_grid grid)
{
    struct qn_dispatch dispatch = {
        .launch_offset = launch_offset,
        .indirect_address = grid.workgroups_address | grid.sizes_address,
        .indirect_has_sizes = grid.sizes_address,
    };
    for (unsigned axis = 0; axis < 3; axis++) {
        dispatch.threads[axis] = grid.threads[axis];
        dispatch.workgroup_size[axis] = grid.workgroup_size[axis]
                                            ? grid.workgroup_size[axis]
                                            : program->info.compute.workgroup_size[axis];
    }
    if (!job->out_of_memory && !qn_compute_dispatch(&job->compute, &dispatch))
        job->out_of_memory = true;
}

static nir_shader *build_kernel(const void *kernel, UNUSED uint64_t variant)
{
    return qn_kernel_to_nir(kernel);
}

static struct qn_program *kernel_program(struct qn_runtime *runtime,
                                         const struct qn_own_kernel *kernel)
{
    struct qn_source *source = qn_runtime_own_source(runtime, build_kernel, kernel, 0);
    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_COMPUTE);
    return source ? qn_source_program(source, &key) : NULL;
}

void qn_job_run_kernel(struct qn_job *job, const struct qn_own_kernel *kernel,
                       const void *arguments, size_t arguments_B, struct qn_grid grid)
{
    const struct qn_program *program = kernel_program(job->runtime, kernel);
    if (!program) {
        job->out_of_memory = true;
        return;
    }
    const uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_STAGE_VALUES] = qn_job_upload(job, arguments, arguments_B),
        [QN_ROOT_SHARED_MEMORY] = qn_shared_memory_root(program),
    };
    qn_job_dispatch(job, program, qn_job_launch(job, program, roots, (struct qn_tile_size){0}),
                    grid);
}

void qn_job_filter_records(struct qn_job *job, uint64_t to,
                           const struct qn_indirect_records *records)
{
    const struct qn_filter_arguments arguments = {to, *records};
    qn_job_run_kernel(job, &qn_kernel_filter_records, &arguments, sizeof(arguments),
                      qn_grid_1d(records->count));
}

void qn_job_count_invocations(struct qn_job *job, const struct qn_program *program,
                              uint64_t workgroups_address, uint64_t counter_address)
{
    const uint16_t *size = program->info.compute.workgroup_size;
    const struct qn_invocation_count count = {counter_address, workgroups_address,
                                              (uint32_t)size[0] * size[1] * size[2], 0};
    qn_job_run_kernel(job, &qn_kernel_count_invocations, &count, sizeof(count), qn_grid_1d(1));
}

void qn_job_run_nothing(struct qn_job *job)
{
    qn_job_run_kernel(job, &qn_kernel_nothing, "", 0, qn_grid_1d(1));
}

bool qn_job_end_dispatches(struct qn_job *job, struct drm_asahi_cmd_compute *command)
{
    if (!job->compute.stream.size)
        return false;
    job->out_of_memory |= !qn_compute_finish(&job->compute, &job->pools, command);
    qn_compute_release(&job->compute);
    return !job->out_of_memory;
}
