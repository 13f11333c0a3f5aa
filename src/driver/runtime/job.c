/* Puts programs, and the memory that they read, into a job. */
#include "driver/runtime/job.h"

#include "hw/platform.h"

#include "hw/images.h"

#define SCRATCH_ALIGN_B 16

void qn_job_init(struct qn_job *job, struct qn_runtime *runtime)
{
    *job = (struct qn_job){.runtime = runtime};
    qn_command_pools_init(&job->pools, runtime->device);
    qn_pool_init(&job->scratch, runtime->device, QN_WINDOW_GENERAL, 0);
}

void qn_job_release(struct qn_job *job)
{
    util_dynarray_foreach (&job->programs, struct qn_program *, program) {
        qn_code_unpin(job->runtime->code_heap, &(*program)->code);
        qn_program_unref(*program);
    }
    util_dynarray_fini(&job->programs);
    qn_compute_release(&job->compute);
    qn_command_pools_release(&job->pools);
    qn_pool_release(&job->scratch);
}

static struct qn_span allocate(struct qn_job *job, struct qn_pool *pool, uint64_t size_B,
                               uint32_t alignment_B)
{
    struct qn_span span = qn_pool_alloc(pool, size_B + QN_BUFFER_SLACK_B, alignment_B);
    job->out_of_memory |= !span.cpu;
    return span;
}

struct qn_span qn_job_allocate(struct qn_job *job, size_t size_B)
{
    return allocate(job, &job->pools.general, size_B, QN_HW_DESCRIPTOR_TABLE_ALIGN_B);
}

uint64_t qn_job_upload(struct qn_job *job, const void *data, size_t size_B)
{
    struct qn_span span = qn_job_allocate(job, size_B);
    if (span.cpu)
        memcpy(span.cpu, data, size_B);
    return span.gpu;
}

struct qn_span qn_job_scratch(struct qn_job *job, uint64_t size_B)
{
    return allocate(job, &job->scratch, size_B, SCRATCH_ALIGN_B);
}

static const struct qn_program **recent_entry(struct qn_job *job, const struct qn_program *program)
{
    return &job->recent[(uintptr_t)program / sizeof(*program) % QN_RECENT_PROGRAMS];
}

/* Keeps a program, and its entry in the arena, until the job has run. */
static void hold(struct qn_job *job, struct qn_program *program)
{
    if (!util_dynarray_ensure_cap(&job->programs,
                                  job->programs.size + sizeof(struct qn_program *)) ||
        !qn_code_pin(job->runtime->code_heap, &program->code)) {
        job->out_of_memory = true;
        return;
    }
    util_dynarray_append(&job->programs, struct qn_program *, program);
    program->references++;
    *recent_entry(job, program) = program;
}

uint32_t qn_job_launch(struct qn_job *job, const struct qn_program *program,
                       const uint64_t roots[QN_ROOT_COUNT], struct qn_tile_size tile)
{
    if (unlikely(*recent_entry(job, program) != program))
        hold(job, (struct qn_program *)program);
    if (job->out_of_memory)
        return 0;
    struct qn_launch launch = {
        .code = &program->code,
        .roots = roots,
        .root_count = QN_ROOT_COUNT,
        .tile = tile,
    };
    uint64_t with_table[QN_ROOT_COUNT + 1];
    if (unlikely(program->info.table_size_B)) {
        const unsigned root = program->info.table_root;
        launch.roots = memcpy(with_table, roots, QN_ROOT_COUNT * sizeof(*roots));
        launch.root_count = MAX2(QN_ROOT_COUNT, root + 1);
        with_table[root] =
            QN_HW_USC_BASE + program->code.body_offset + qn_table_offset_B(&program->info);
    }
    uint32_t offset = qn_launch_emit(&job->pools, &launch);
    job->out_of_memory |= !offset;
    return offset;
}
