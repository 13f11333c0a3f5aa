/* The state of one render command, shared by all its stages. */
#pragma once

#include "sim/gpu/draw.h"
#include "sim/gpu/worker.h"

#define QN_SUBPIXEL_BITS 8
#define QN_SUBPIXELS (1 << QN_SUBPIXEL_BITS)
#define QN_TILE_WIDTH_LOG2 5

struct qn_bin_page;

/* The primitives that wait for one micro-tile, in the order of their draws. */
struct qn_bin {
    struct qn_bin_page *first, *last;
    bool stored; /* by a partial render, so that it resumes from memory */
};

/* The depth buffer or the stencil buffer. */
struct qn_zls {
    struct qn_sim_zls_buffer buffer;
    bool present, load, store;
    bool tested; /* by some draw so far */
    uint32_t clear_value;
};

struct qn_sim_render {
    struct qn_gpu *gpu;
    const struct qn_gpu_render_job *job;

    unsigned samples, sample_words;
    unsigned tile_height_log2, columns, rows;
    uint32_t tile_count;

    /* In subpixels from a pixel's corner, along x and y. */
    int32_t sample_positions[2][QN_MAX_SAMPLES];
    int32_t first_sample[2], last_sample[2];

    struct qn_zls depth, stencil;
    bool depth_is_unorm16;

    const struct qn_sim_launch *bg, *eot, *partial_bg,
        *partial_eot; /* the first and third may be NULL */

    /* A block of each tile plane as `bg` leaves it, if that is the same everywhere; or NULL. */
    const union qn_lanes *clear_pattern;
    uint32_t opaque_words; /* the words of a sample that every opaque draw so far writes */

    struct qn_bin *bins; /* by layer, row and column */
};

/* Checks the job's registers, and fills all but the clear pattern and the bins. */
bool qn_render_read_registers(struct qn_sim_render *render);

/* Runs the fragment-type launch at `offset`, and checks its allocation against the registers. */
const struct qn_sim_launch *qn_render_launch(struct qn_sim_render *render,
                                             enum qn_shader_stage stage, uint32_t offset);
