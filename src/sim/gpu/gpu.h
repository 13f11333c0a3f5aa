/* The simulated GPU: it runs render and compute jobs from the bytes in an address space. */
#pragma once

#include "sim/memory.h"
#include "sim/report.h"

struct qn_gpu;

/* The threads and the vector unit come from the host (see base/cpu.h) unless these say otherwise.
 */
struct qn_gpu_options {
    unsigned threads;              /* the caller's included; 0 for the default */
    bool limit_vector_unit;        /* use nothing wider than `vector_unit` */
    unsigned vector_unit;          /* an enum qn_vector_unit */
    bool force_partial_renders;    /* as QUINCE_DEBUG=partial does */
    uint64_t watchdog_invocations; /* a lower limit on a job's vertices or threads, or 0 */
};

/* `options` may be NULL. Returns NULL when out of memory. */
struct qn_gpu *qn_gpu_create(const struct qn_gpu_options *options);
void qn_gpu_destroy(struct qn_gpu *gpu);

/* Says that no job follows at once, so that the threads sleep instead of spinning for a moment. */
void qn_gpu_rest(struct qn_gpu *gpu);

/* A depth or stencil buffer. All zero if there is none. */
struct qn_gpu_zls_buffer {
    uint64_t base, comp_base;
    uint32_t stride, comp_stride; /* encoded, as the registers take them */
};

#define QN_GPU_GIVE_UP UINT64_MAX

/* The tiled vertex buffer, in which binned geometry waits for the tiles to be shaded. When it is
 * full and cannot grow, the GPU makes room with a partial render. */
struct qn_gpu_vertex_buffer {
    uint64_t capacity_B;

    /* Asks for at least `needed_B` in all, and returns the capacity that there is now, which may
     * be less. Called on the thread that runs the job. NULL if the buffer cannot grow.
     * QN_GPU_GIVE_UP ends the render instead. */
    uint64_t (*grow)(void *data, uint64_t needed_B);
    void *data;
};

/* The registers of one render. */
struct qn_gpu_render_job {
    uint64_t vdm_stream;
    uint64_t scissor_base, depth_bias_base, occlusion_base;

    uint32_t width_px, height_px, layers;
    uint32_t utile_width_px, utile_height_px;
    uint32_t samples, sample_size_B;
    uint32_t sample_positions; /* ppp_multisamplectl */
    uint32_t ppp_ctrl;
    uint32_t merge_upper_x, merge_upper_y;

    struct qn_gpu_zls_buffer depth, stencil;
    uint64_t zls_ctrl;
    uint32_t zls_pixels;
    uint32_t clear_depth, clear_values; /* isp_bgobjdepth, isp_bgobjvals */

    /* Launch programs, as byte offsets into the shader window. `bg` and `partial_bg` may be 0. */
    uint32_t bg, eot, partial_bg, partial_eot;

    bool process_empty_tiles;
    bool depth_bias_is_int;

    struct qn_gpu_vertex_buffer vertex_buffer;
};

/* What a render did, whether or not it succeeded. */
struct qn_gpu_render_counts {
    uint32_t draws;
    uint32_t partial_renders;
    uint64_t vertex_buffer_peak_B;
};

/* The registers of one compute command. */
struct qn_gpu_compute_job {
    uint64_t cdm_stream;
    uint64_t cdm_stream_end; /* just after the first segment's last word */
};

/* Each runs a job to its end, on the calling thread and the GPU's own, and returns false with the
 * broken rule in `report` if it had to stop. A GPU runs one job at a time: the caller serialises.
 * The caller's floating-point mode neither matters nor changes. `counts` may be NULL. */
bool qn_gpu_render(struct qn_gpu *gpu, const struct qn_address_space *space,
                   const struct qn_gpu_render_job *job, struct qn_gpu_render_counts *counts,
                   struct qn_report *report);
bool qn_gpu_compute(struct qn_gpu *gpu, const struct qn_address_space *space,
                    const struct qn_gpu_compute_job *job, struct qn_report *report);
