/* What queries are made of: 64-bit values that the GPU writes, and their sums, on the GPU too. */
#pragma once

#include "driver/kernels/arguments.h"
#include "driver/runtime/pass.h"

/* One such value. Whoever keeps it holds a reference to the BO. */
struct qn_counter {
    struct qn_bo *bo;
    uint32_t index;
};

static inline uint64_t qn_counter_address(struct qn_counter counter)
{
    return counter.bo->address + counter.index * sizeof(uint64_t);
}

static inline uint64_t qn_counter_value(struct qn_counter counter)
{
    return ((const uint64_t *)counter.bo->map)[counter.index];
}

/* ---- Occlusion ---- */

/* A pass has one array of occlusion counters, which must start as zeros, and a draw names an index
 * in it. So a query has a counter in each pass that it spans. */
#define QN_COUNTERS_PER_PASS 2048

/* Gives the pass its array, which the caller keeps until the pass has run, and may shrink to what
 * the draws have used. NULL if memory ran out. */
struct qn_bo *qn_pass_create_counters(struct qn_pass *pass);

/* For a job that may run again: an array in its own memory, which several passes may share out. */
uint64_t qn_job_create_counters(struct qn_job *job);
/* These are dispatches. The first leaves the counters zeroed, and `counters` are their addresses.
 */
void qn_job_sum_counters(struct qn_job *job, const struct qn_counter_sum *sums, uint32_t sum_count,
                         const uint64_t *counters, uint32_t counter_count);
void qn_job_copy_slots(struct qn_job *job, const struct qn_slot_copy *copy, uint32_t count);

/* ---- Timestamps ---- */

/* The firmware writes a timestamp as a whole command starts or ends, and only to a BO that the
 * kernel has bound for that. */
struct qn_timestamp {
    struct qn_counter ticks; /* The pool holds the reference. */
    uint32_t handle;
};

/* Starts as zeros, and grows as needed. One thread may use it at a time. */
struct qn_timestamp_pool {
    struct util_dynarray blocks; /* struct qn_timestamp: the first of each BO */
    struct util_dynarray unused; /* struct qn_timestamp */
};

/* No job may be left that writes one. */
void qn_timestamp_pool_release(struct qn_timestamp_pool *pool);
/* Returns false if memory ran out. */
bool qn_timestamp_take(struct qn_timestamp_pool *pool, struct qn_device *device,
                       struct qn_timestamp *timestamp);
void qn_timestamp_give_back(struct qn_timestamp_pool *pool, struct qn_timestamp timestamp);

/* How a command names it. */
static inline struct drm_asahi_timestamp qn_timestamp_place(struct qn_timestamp timestamp)
{
    return (struct drm_asahi_timestamp){timestamp.handle,
                                        timestamp.ticks.index * (uint32_t)sizeof(uint64_t)};
}

uint64_t qn_ticks_to_ns(const struct qn_device *device, uint64_t ticks);
uint64_t qn_ns_to_ticks(const struct qn_device *device, uint64_t ns);

/* ---- Results ---- */

struct qn_query_result {
    const struct qn_counter *counters; /* which are added up */
    unsigned counter_count;
    const struct qn_counter *start; /* which is taken from the sum; or NULL */
    uint64_t most;                  /* A larger result becomes this, so 1 gives a Boolean. */
    unsigned size_B;                /* 4 or 8 */
};

/* Has the GPU store a result at any address. It is a dispatch (dispatch.h),
 * so the commands that write the counters must come before the job's compute command. */
void qn_job_store_result(struct qn_job *job, uint64_t to, const struct qn_query_result *result);
