/*
 * Compute work in a job. Dispatches run in order, and each sees what the last one wrote, unless
 * commands/compute.h is told that they need not. They gather in the job until qn_job_end_dispatches
 * makes one command of them.
 */
#pragma once

#include "driver/kernels/arguments.h"
#include "driver/runtime/job.h"

struct qn_builtin;

/* How many threads to run. Only one of the three ways is set. */
struct qn_grid {
    uint32_t threads[3];         /* The last workgroup may be partial. With any 0, nothing runs. */
    uint64_t workgroups_address; /* of three counts of workgroups, read as the dispatch starts */
    uint64_t sizes_address;      /* of three counts of threads and then the three workgroup sizes */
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

/* Runs one of the driver's own kernels (compiler/builtin.h). Each variant is compiled once. */
void qn_job_run_builtin(struct qn_job *job, const struct qn_builtin *builtin, uint64_t variant,
                        const void *arguments, size_t arguments_B, struct qn_grid grid);

/* The GPU has no conditions and no count of draws, but it skips an empty record. So this gives a
 * copy of the records, end to end, in which those that must not take effect are zeros. */
uint64_t qn_job_filter_records(struct qn_job *job, const struct qn_indirect_records *records);

/* For a command that is needed only to wait, or to note the time. */
void qn_job_run_nothing(struct qn_job *job);

/* Returns false if there are no dispatches, or memory ran out. */
bool qn_job_end_dispatches(struct qn_job *job, struct drm_asahi_cmd_compute *command);
