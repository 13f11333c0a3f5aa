/*
 * Ray tracing, in shader code. The GPU has a ray unit, but too little is known of it to drive it.
 *
 * The unit would replace two things: the structures of this file, and qn_lower_ray_queries.
 * Pipelines (pipeline.h) are built out of ray queries, and know no more of either.
 */
#pragma once

#include "driver/rays/format.h"
#include "driver/runtime/job.h"

/* Its offsets, and those of Mesa's builder, have 32 bits. */
#define QN_MAX_BVH_LEAVES (1u << 24)

/* ---- Acceleration structures. `leaf_kind` is one of QN_LINK_*. ---- */

uint64_t qn_bvh_size_B(uint32_t leaf_kind, uint64_t leaf_count);

/* Sorts pairs of words, a value and then its key, in place. `spare` has room for as many. */
void qn_job_sort_pairs(struct qn_job *job, uint64_t pairs, uint64_t spare, uint64_t scratch,
                       uint32_t count);
uint32_t qn_sort_scratch_size_B(uint32_t count);

/* `tree` holds the leaves of Mesa's builder and then its boxes, the root first. */
void qn_job_encode_bvh(struct qn_job *job, uint64_t structure, uint64_t tree, uint32_t leaf_kind,
                       uint32_t leaf_count);

enum qn_bvh_move {
    QN_BVH_COPY,
    QN_BVH_SERIALISE,
    QN_BVH_DESERIALISE,
};

/* The structure has at most `room_B` bytes. */
void qn_job_move_bvh(struct qn_job *job, enum qn_bvh_move move,
                     struct qn_serial_arguments arguments, uint64_t room_B);

/* ---- Ray queries ---- */

/* The traversal's NIR, which is made at its first use. It starts as zeros, and any thread may use
 * it. */
struct qn_traversal {
    simple_mtx_t lock;
    struct nir_shader *library;
};

void qn_traversal_finish(struct qn_traversal *traversal);

/* Call it once functions are inlined. An acceleration structure is its address. */
bool qn_lower_ray_queries(struct nir_shader *nir, struct qn_traversal *traversal);
