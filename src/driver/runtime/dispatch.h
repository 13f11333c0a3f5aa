/*
 * Compute work in a job. Dispatches run in order, and each sees what the last one wrote, unless
 * commands/compute.h is told that they need not. They gather in the job until qn_job_end_dispatches
 * makes one command of them.
 */
#pragma once

#include "driver/kernels/arguments.h"
#include "driver/runtime/job.h"

struct qn_own_kernel;

/* How many threads to run. Only one of the first three is set. */
struct qn_grid {
    uint32_t threads[3];         /* The last workgroup may be partial. With any 0, nothing runs. */
    uint64_t workgroups_address; /* of three counts of workgroups, read as the dispatch starts */
    uint64_t sizes_address;      /* of three counts of threads and then the three workgroup sizes */
    uint16_t workgroup_size[3];  /* for a program that has none of its own */
};

static inline struct qn_grid qn_grid_1d(uint32_t threads)
{
    return (struct qn_grid){.threads = {threads, 1, 1}};
}

/* A direct dispatch counts threads, where the APIs count workgroups. */
static inline struct qn_grid qn_grid_of_workgroups(const struct qn_program *program,
                                                   const uint32_t counts[3])
{
    const uint16_t *size = program->info.compute.workgroup_size;
    return (struct qn_grid){
        .threads = {counts[0] * size[0], counts[1] * size[1], counts[2] * size[2]}};
}

/* Runs a compute program. `launch_offset` comes from qn_job_launch. */
void qn_job_dispatch(struct qn_job *job, const struct qn_program *program, uint32_t launch_offset,
                     struct qn_grid grid);

/* Runs one of the driver's own kernels (kernels/kernel.h), which is compiled once. */
void qn_job_run_kernel(struct qn_job *job, const struct qn_own_kernel *kernel,
                       const void *arguments, size_t arguments_B, struct qn_grid grid);

/* Adds the invocations of so many workgroups of a program to a 64-bit counter. */
void qn_job_count_invocations(struct qn_job *job, const struct qn_program *program,
                              uint64_t workgroups_address, uint64_t counter_address);

/* The GPU has no conditions and no count of draws, but it skips an empty record. So this copies
 * the records, end to end, with zeros for those that must not take effect. */
void qn_job_filter_records(struct qn_job *job, uint64_t to,
                           const struct qn_indirect_records *records);

/* The same, to the job's own memory, whose address it gives. */
static inline uint64_t qn_job_filter_to_scratch(struct qn_job *job,
                                                const struct qn_indirect_records *records)
{
    const uint64_t to =
        qn_job_scratch(job, (uint64_t)records->count * records->words * sizeof(uint32_t)).gpu;
    qn_job_filter_records(job, to, records);
    return to;
}

/* For a command that is needed only to wait, or to note the time. */
void qn_job_run_nothing(struct qn_job *job);

/* Returns false if there are no dispatches, or memory ran out. */
bool qn_job_end_dispatches(struct qn_job *job, struct drm_asahi_cmd_compute *command);
