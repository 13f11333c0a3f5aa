/*
 * The memory that geometry work takes on the GPU.
 *
 * Jobs of one queue run one after another, so each has the whole of one shared heap. A draw
 * reserves the most that it can need, and a pass that cannot reserve more must end. Only what a
 * draw really makes is touched.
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

void qn_shared_heap_release(struct qn_shared_heap *shared);
/* Grows it for a draw of at most this size, as far as the limit and the memory allow, and gives
 * what a piece of the draw may take. It never shrinks, so that much can be leased. */
struct qn_split_room qn_shared_heap_find_room(struct qn_shared_heap *shared,
                                              struct qn_device *device,
                                              const struct qn_geometry_request *request,
                                              uint32_t count, uint32_t instances);

/* What one pass has of it. Starts as zeros. */
struct qn_heap_claim {
    uint64_t reserved_B;
    struct qn_spare_room spare;
};

/* These give an encoder the memory for the request's piece. They return a reference to its BO,
 * which the job must hold and write. */

/* NULL if the pass has too much already. `room` is what the draw was split for. */
struct qn_bo *qn_lease_shared_heap(struct qn_shared_heap *shared, struct qn_job *job,
                                   struct qn_heap_claim *claim, struct qn_split_room room,
                                   const struct qn_geometry_request *request,
                                   struct qn_geometry_encoder *encoder);
/* A heap that outlasts the job, so that the CPU can read what was emitted. It has no spare room.
 * NULL, failing the job, if memory ran out. */
struct qn_bo *qn_lease_private_heap(struct qn_job *job, const struct qn_geometry_request *request,
                                    struct qn_geometry_encoder *encoder);
