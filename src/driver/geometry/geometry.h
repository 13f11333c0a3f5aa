/*
 * The stages that the hardware lacks between vertex shader and rasteriser, as compute work.
 *
 * A draw goes in; dispatches are recorded, to run ahead of its render pass; and out comes an
 * indirect draw that the hardware can do. Every count stays in GPU memory. Nothing here knows a
 * graphics API: the driver lends a way to dispatch, and memory. See docs/geometry.md.
 */
#pragma once

#include "driver/device/device.h"
#include "driver/geometry/shaders.h"

struct qn_builtin;

#define QN_GROUP_THREADS 32           /* Every workgroup is one SIMD group. */
#define QN_MAX_GEOMETRY_VERTICES 1024 /* that one invocation may emit */

struct qn_geometry_draw {
    enum mesa_prim primitive;
    uint64_t arguments_address; /* as the hardware reads those of an indirect draw */

    uint32_t index_size_B;  /* 1, 2 or 4; 0 for no indices */
    uint64_t index_address; /* of index 0 */
    uint64_t index_limit_B; /* at least one index; later ones read as 0 */
    bool restart;
    uint32_t restart_index;

    struct qn_line_table line_table; /* in a result, if a stipple was requested */
};

#define QN_CAPTURE_RESUMES UINT32_MAX

struct qn_capture_buffer {
    uint64_t address;
    uint64_t
        counter_address; /* of a word that is left with the bytes filled; may be 0 if no room */
    uint32_t size_B;
    uint32_t stride_B; /* 0 if the shader writes nothing to it */
    uint32_t start_B;  /* at most size_B, or QN_CAPTURE_RESUMES to start from the counter */
    uint32_t padding;
};

/* Transform feedback and its queries. All zeros for neither. */
struct qn_capture {
    struct qn_capture_buffer buffers[QN_MAX_CAPTURE_BUFFERS];
    uint64_t generated_address, written_address; /* of 64-bit counts to add to, or 0 */
};

/* For lines that are to be stippled; else all zeros. */
struct qn_stipple {
    float scale[2], translate[2]; /* of the viewport */
    uint32_t period_px;           /* a multiple of QN_LINE_STIPPLE_BITS, at most 4096 */
    uint32_t lines_join;          /* 0 if each line starts the pattern afresh */
};

struct qn_geometry_request {
    struct qn_geometry_draw draw;
    const struct qn_geometry_shader_info *shader; /* NULL without a geometry shader */
    struct qn_capture capture;                    /* if `captures_or_counts` */
    struct qn_stipple stipple;
    bool first_vertex_provokes;
    bool captures_or_counts, rasterises;
};

/* Starts as zeros for each render pass. */
struct qn_geometry_heap_state {
    uint32_t used_words;
    uint32_t overflowed; /* Some draw did not fit, and so drew, captured and counted nothing. */
};

/* Holds what draws generate until their render pass ends. */
struct qn_geometry_heap {
    uint64_t address; /* in the USC window, since indices go there */
    uint64_t state_address;
    uint32_t size_B; /* a multiple of 16 */
    uint32_t padding;
};

/* The stage values of all the kernels. */
struct qn_geometry_values {
    struct qn_vertex_values vertex; /* The driver fills in the attributes, for a vertex shader. */
    struct qn_geometry_heap heap;
    struct qn_capture capture;
    uint64_t plan_address, arguments_address, index_address;
    uint32_t index_count, restart_index;
    uint32_t input_words, output_words; /* of a record */
    uint32_t output_corners;
    struct qn_stipple stipple;
};

/* What the driver lends. Dispatches must run in order, each seeing what the last one wrote. A grid
 * is the address of three counts of threads and three workgroup sizes, or 0 for one workgroup. */
struct qn_geometry_encoder {
    void *driver;
    /* Memory that the GPU can write, until the render pass ends. */
    struct qn_span (*allocate)(void *driver, uint64_t size_B);
    void (*run_kernel)(void *driver, const struct qn_builtin *kernel, uint64_t variant,
                       const struct qn_geometry_values *values, uint64_t grid_address);
    /* Runs the bound shader that plays the variant's role, with its resources. */
    void (*run_shader)(void *driver, const struct qn_geometry_variant *variant,
                       struct qn_geometry_values *values, uint64_t grid_address);
    struct qn_geometry_heap heap; /* may be zeros if qn_geometry_heap_needed_B says so */
};

/* The most of the heap that a draw of this size can take, up to UINT32_MAX. If it is 0, it
 * is so for any size. No address of the request need be known yet. */
uint32_t qn_geometry_heap_needed_B(const struct qn_geometry_request *request, uint32_t count,
                                   uint32_t instances);

/* Records the work, and gives the draw to rasterise: with the geometry shader's reader if there is
 * one, else with the vertex shader. Returns false if memory ran out. */
bool qn_geometry_encode(const struct qn_geometry_encoder *encoder,
                        const struct qn_geometry_request *request, struct qn_geometry_draw *result);

/* The address of arguments that draw the vertices which were captured in a buffer, or 0 if memory
 * ran out. Only the buffer's counter and stride matter. */
uint64_t qn_geometry_draw_captured(const struct qn_geometry_encoder *encoder,
                                   const struct qn_capture_buffer *buffer, uint32_t instances);
