/*
 * Compute work in a batch.
 *
 * A batch's dispatches run in order, each seeing what the last one wrote, and ALL of them run
 * before its render pass, which sees what they wrote. They are one compute command, submitted with
 * the pass. Work that belongs to no pass goes into qn_batch_for_compute().
 *
 * Declare the buffers that a dispatch uses with qn_batch_read and qn_batch_write_ahead; scratch
 * memory needs no declaring. Whatever runs out of memory here fails the batch.
 */
#pragma once

#include "driver/gallium/batch.h"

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

/* Runs a compute program. `launch_offset` comes from qn_bind_stage or qn_batch_launch. */
void qn_batch_dispatch(struct qn_batch *batch, const struct qn_program *program,
                       uint32_t launch_offset, struct qn_grid grid);

/* Runs one of the driver's own kernels (compiler/builtin.h). Each variant is compiled once. */
void qn_batch_run_builtin(struct qn_batch *batch, const struct qn_builtin *builtin,
                          uint64_t variant, const void *arguments, size_t arguments_B,
                          struct qn_grid grid);

/* Memory that the batch's dispatches and draws may read and write, as indices too. It lives as long
 * as the job, and holds what the CPU puts there; `cpu` is NULL if memory ran out. */
struct qn_span qn_batch_scratch(struct qn_batch *batch, uint64_t size_B);
