/*
 * A job: the memory and the programs that recorded GPU work needs until it has run.
 *
 * Recording never stops half way to report an error. Whatever runs out of memory sets
 * `out_of_memory`. From then on no draw or dispatch is recorded, so those before stay whole, and a
 * caller that can do without the later ones may clear the flag and go on.
 */
#pragma once

#include "driver/commands/compute.h"
#include "driver/runtime/runtime.h"

#define QN_RECENT_PROGRAMS 32

struct qn_job {
    struct qn_runtime *runtime;
    struct qn_command_pools pools;
    struct qn_pool scratch;        /* the one pool that the GPU may write */
    struct util_dynarray programs; /* struct qn_program *, each with a reference and a pin */
    const struct qn_program *recent[QN_RECENT_PROGRAMS]; /* some of those, by a hash */
    struct qn_compute compute; /* the dispatches that are in no command yet */
    bool out_of_memory;
};

void qn_job_init(struct qn_job *job, struct qn_runtime *runtime);
/* Call it once the GPU has finished with the job, or never will run it. */
void qn_job_release(struct qn_job *job);

/* Of its pools. */
static inline uint64_t qn_job_size_B(const struct qn_job *job)
{
    return job->pools.general.size_B + job->pools.usc.size_B + job->pools.context.size_B +
           job->scratch.size_B;
}

/* Read-only memory that is aligned for a table of descriptors, and followed by QN_BUFFER_SLACK_B
 * mapped bytes. Both give zeros if memory ran out. */
struct qn_span qn_job_allocate(struct qn_job *job, size_t size_B);
uint64_t qn_job_upload(struct qn_job *job, const void *data, size_t size_B);

/* Memory that dispatches and draws may read and write, as indices too. It holds what the CPU puts
 * there. */
struct qn_span qn_job_scratch(struct qn_job *job, uint64_t size_B);

/* Writes a launch program, and gives its offset. The job keeps the program until it has run. Only a
 * fragment program needs `tile`. */
uint32_t qn_job_launch(struct qn_job *job, const struct qn_program *program,
                       const uint64_t roots[QN_ROOT_COUNT], struct qn_tile_size tile);
