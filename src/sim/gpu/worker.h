/* The GPU's own state, and how a job's tasks are spread over its threads. */
#pragma once

#include "base/cpu.h"
#include "sim/gpu/arena.h"
#include "sim/gpu/gpu.h"
#include "sim/gpu/pool.h"
#include "sim/image/image.h"

struct qn_binner;
struct qn_tile;

/* Each kind has an arena of its own, so that its items lie side by side. */
enum qn_geometry_arena {
    QN_ARENA_VERTICES,
    QN_ARENA_PRIMITIVES,
    QN_ARENA_OTHER,
    QN_GEOMETRY_ARENAS,
};

/* What one host thread works with. Worker 0 is the thread that runs the job. */
struct qn_worker {
    _Alignas(64) struct qn_shader_thread *shader;
    struct qn_shader_hooks hooks;
    struct qn_image_cache *images;
    struct qn_report report;
    uint32_t failed_task;

    struct qn_arena geometry[QN_GEOMETRY_ARENAS]; /* its share of the tiled vertex buffer */

    /* Made by the first task that needs them. */
    struct qn_binner *binner;
    struct qn_tile *tile;
};

struct qn_gpu {
    struct qn_thread_pool *pool;
    struct qn_shader_core *core;
    struct qn_decoded_store *decoded;
    enum qn_vector_unit vector_unit;
    bool force_partial_renders;
    uint64_t watchdog_invocations;

    /* For the running job. */
    const struct qn_address_space *space;
    struct qn_arena state, bin_pages;
    struct qn_mapping entry_arena; /* zeroed until a launch has checked the helper directory */

    unsigned worker_count;
    struct qn_worker workers[];
};

/* These bracket a job. Whatever fails in between fills the report of worker 0, which is then
 * copied to `report`. */
void qn_gpu_begin_job(struct qn_gpu *gpu, const struct qn_address_space *space);
bool qn_gpu_end_job(struct qn_gpu *gpu, struct qn_report *report);

static inline struct qn_report *qn_gpu_report(struct qn_gpu *gpu)
{
    return &gpu->workers[0].report;
}

static inline bool qn_out_of_memory(struct qn_report *report)
{
    return qn_report_fail(report, "host-memory", "the simulator has run out of host memory");
}

/* Applies a function to every worker's geometry arenas. */
void qn_gpu_each_geometry_arena(struct qn_gpu *gpu, void (*function)(struct qn_arena *));

/* Returns false after filling the worker's report. */
typedef bool qn_task(void *data, struct qn_worker *worker, uint32_t index);

/* Runs tasks 0 to count - 1 on up to `threads` threads. If any fail, the job gets the report of the
 * first of them, whichever thread ran it. */
bool qn_gpu_run_tasks(struct qn_gpu *gpu, qn_task *task, void *data, uint32_t count,
                      unsigned threads);
