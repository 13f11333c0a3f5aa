/*
 * The memory that geometry work takes on the GPU.
 *
 * Jobs of one queue run one after another, so each has the whole of one shared heap. A draw
 * reserves the most that it can need, and a job that cannot reserve more must end. Only what a draw
 * really makes is touched.
 */
#pragma once

#include "driver/geometry/split.h"
#include "driver/runtime/job.h"

/* The most that the draws of one render pass may reserve, and that a private heap should hold. */
#define QN_SHARED_HEAP_B (UINT64_C(128) << 20)
#define QN_PRIVATE_HEAP_B (UINT64_C(16) << 20)

/* One for each queue. It starts as zeros, and any thread may use it. */
struct qn_shared_heap {
    simple_mtx_t lock;
    struct qn_bo *bo;
    uint64_t size_B;
};

/* Grows it towards a size, as far as the limit and the memory allow, and gives its size. It never
 * shrinks, so that much can be leased. */
uint64_t qn_shared_heap_grow(struct qn_shared_heap *shared, struct qn_device *device,
                             uint64_t wanted_B);
void qn_shared_heap_release(struct qn_shared_heap *shared);

/* What one job has of it. Starts as zeros. */
struct qn_heap_claim {
    uint64_t reserved_B;
    uint64_t used_address;
};

/* A piece's heap. The job must hold and write `bo`, of which the caller gets a reference. It is
 * NULL if nothing is needed; and also, failing the job, if memory ran out. */
struct qn_heap_lease {
    struct qn_bo *bo;
    struct qn_geometry_heap heap;
    uint32_t plans_used_B, plans_size_B; /* at the start of a private one */
};

/* The heap must have grown to the claim and the need together. */
struct qn_heap_lease qn_lease_shared_heap(struct qn_job *job, struct qn_shared_heap *shared,
                                          struct qn_heap_claim *claim, uint64_t need_B);
/* A heap that outlasts the job, with the plans, so that the CPU can read what was emitted. */
struct qn_heap_lease qn_lease_private_heap(struct qn_job *job, uint64_t need_B);

/* For qn_geometry_encoder.allocate. */
struct qn_span qn_lease_allocate(struct qn_job *job, struct qn_heap_lease *lease, uint64_t size_B);
