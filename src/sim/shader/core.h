/* The state of the shader core and of its threads. */
#pragma once

#include "sim/shader/cache.h"

#define QN_LAUNCH_SHAPES 16
#define QN_MAX_SIMD_GROUPS (QN_MAX_WORKGROUP_THREADS / QN_LANES)

struct qn_shader_core {
    struct qn_shader_options options;
    const struct qn_address_space *space;
    struct qn_sim_program_cache cache;
    struct qn_compile_queue compilations;
    _Atomic uint64_t launches;
};

/* Every draw has a launch program of its own, but few differ in more than their literals and
 * settings. One program stands for all of a shape, and takes on the values of each in turn. */
struct qn_launch_shape {
    struct qn_shader_program *program;
    uint32_t *literals; /* by instruction */
};

struct qn_shader_thread {
    struct qn_exec exec;
    struct qn_shader_core *core;
    uint64_t job; /* the one whose mappings `exec` has */
    uint64_t host_float_mode;
    int64_t draw_limit, compute_limit; /* the watchdog's */

    uint32_t uniforms[QN_NUM_UNIFORMS];
    struct qn_launch_shape shapes[QN_LAUNCH_SHAPES]; /* the last one used comes first */
    struct qn_mapping launch_mapping;

    /* The slots, private frames and threadgroup memory of the current run. */
    union qn_lanes *scratch;
    size_t scratch_count;

    /* Those of the last workgroup. The next is likely to have the same size. */
    struct qn_compute_group simd_groups[QN_MAX_SIMD_GROUPS];
};

/* Runs a launch program or a preamble on the thread's uniforms. */
bool qn_shader_run_setup(struct qn_shader_thread *thread, struct qn_shader_program *program,
                         uint32_t *literals);

void qn_launch_shape_finish(struct qn_launch_shape *shape);
