/*
 * The stages that the hardware lacks between vertex shader and rasteriser, as compute work.
 *
 * A draw goes in; dispatches are recorded, to run ahead of its render pass; and out comes an
 * indirect draw that the hardware can do. Every count stays in GPU memory. Nothing here knows a
 * graphics API: the driver lends a way to dispatch, and memory. See docs/geometry.md.
 */
#pragma once

#include "driver/device/device.h"
#include "driver/geometry/outline.h"
#include "driver/geometry/shaders.h"

struct qn_builtin;

#define QN_GROUP_THREADS 32           /* Every workgroup is one SIMD group. */
#define QN_MAX_GEOMETRY_VERTICES 1024 /* that one invocation may emit */

struct qn_geometry_draw {
    enum mesa_prim primitive;
    uint64_t arguments_address; /* as the hardware reads those of an indirect draw */

    uint32_t index_size_B;   /* 1, 2 or 4; 0 for no indices */
    uint64_t index_address;  /* of index 0 */
    uint64_t index_limit_B;  /* at least one index; later ones read as 0 */
    bool indices_are_inside; /* as those that a step makes are */
    bool restart;
    uint32_t restart_index;

    struct qn_line_table line_table; /* after qn_geometry_encode_stipple */
};

#define QN_XFB_RESUMES UINT32_MAX

struct qn_xfb_buffer {
    uint64_t address;
    uint64_t
        counter_address; /* of a word that is left with the bytes filled; may be 0 if no room */
    uint32_t size_B;
    uint32_t stride_B; /* 0 if the shader writes nothing to it */
    uint32_t start_B;  /* at most size_B, or QN_XFB_RESUMES to start from the counter */
    uint32_t padding;
};

/* Transform feedback and its queries. All zeros for neither. */
struct qn_xfb {
    struct qn_xfb_buffer buffers[QN_MAX_XFB_BUFFERS];
    uint64_t generated_address, written_address; /* of 64-bit counts to add to, or 0 */
};

/* For lines that are to be stippled; else all zeros. */
struct qn_stipple {
    float scale[2], translate[2]; /* of the viewport */
    uint32_t period_px;           /* a multiple of QN_LINE_STIPPLE_BITS, at most 4096 */
    uint32_t lines_join;          /* 0 if each line starts the pattern afresh */
};

/* The part of a draw that is done at once: whole instances, or else the primitives of one instance
 * that end in a range of positions. Where only the GPU knows the draw's size, these are bounds. */
struct qn_geometry_piece {
    uint32_t first_instance, instances;
    uint32_t first_position, positions;
    uint32_t number; /* among the pieces of its instance */
    bool is_partial; /* It is less than an instance. */
};

/* What a partial piece leaves for the next one of its instance. The first starts from zeros. */
struct qn_geometry_carry {
    uint32_t strip_start;                 /* the position where the open strip began */
    uint32_t strips, primitives;          /* so far */
    uint32_t stippled_strip, stippled_px; /* the last line's tag, and how far its pattern got */
};

#define QN_MAX_OUTLINES 2

struct qn_geometry_request {
    struct qn_geometry_draw draw; /* Its arguments give the piece's count of instances. */
    struct qn_geometry_piece piece;
    uint64_t carries_address; /* for partial pieces: of two carries, which they use in turn */

    const struct qn_geometry_shader_info *shader; /* NULL without a geometry shader */
    struct qn_xfb xfb;                            /* if `has_xfb_or_counts` */

    /* Each of these shaders gets all the primitives, after transform feedback. */
    struct {
        const struct qn_geometry_shader_info *shader;
        struct qn_outline_values values;
    } outlines[QN_MAX_OUTLINES];
    unsigned outline_count;

    struct qn_stipple stipple;
    bool first_vertex_provokes;
    bool has_xfb_or_counts, rasterises;
};

/* Holds what draws generate until their render pass ends. */
struct qn_geometry_heap {
    uint64_t address;
    uint64_t used_address; /* of a count of words, which starts at 0 for each render pass */
    uint32_t size_B;       /* a multiple of 16 */
    uint32_t padding;
};

/* The stage values of all the kernels. */
struct qn_geometry_values {
    struct qn_vertex_values vertex; /* The driver fills in the attributes, for a vertex shader. */
    struct qn_geometry_heap heap;
    struct qn_xfb xfb;
    uint64_t plan_address, arguments_address, index_address;
    uint64_t old_carry_address, new_carry_address;
    uint32_t index_count, restart_index;
    uint32_t first_instance, first_position, positions; /* of the piece */
    uint32_t input_words, output_words;                 /* of a record */
    uint32_t output_corners;
    uint32_t mark_words; /* for each primitive that a step makes, after all the indices */
    struct qn_stipple stipple;
    struct qn_outline_values outline;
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

/* The most of the heap that the request's piece can take: a multiple of 16. If it is 0, it is so
 * for any piece that is not partial. No address of the request need be known yet. The kernels check
 * nothing, so the heap must have this much room. */
uint64_t qn_geometry_heap_needed_B(const struct qn_geometry_request *request);

/* These record the steps, and return false if memory ran out. Each gives a draw, to rasterise with
 * the reader of the last geometry shader if there is one, else with the vertex shader. */

/* Assembly, the application's geometry shader and transform feedback. */
bool qn_geometry_encode(const struct qn_geometry_encoder *encoder,
                        const struct qn_geometry_request *request, struct qn_geometry_draw *result);
/* Takes that result. The encoder must now have the shader that would rasterise it as its vertex
 * shader, and the outline's as its geometry shader. */
bool qn_geometry_encode_outline(const struct qn_geometry_encoder *encoder,
                                const struct qn_geometry_request *request, unsigned outline,
                                struct qn_geometry_draw *draw);
/* Takes the result of either. Does nothing unless it is of lines that are to be stippled. */
bool qn_geometry_encode_stipple(const struct qn_geometry_encoder *encoder,
                                const struct qn_geometry_request *request,
                                struct qn_geometry_draw *draw);

/* The address of arguments that draw the vertices that xfb left in a buffer, or 0 if memory
 * ran out. Only the buffer's counter and stride matter. */
uint64_t qn_geometry_draw_from_xfb(const struct qn_geometry_encoder *encoder,
                                   const struct qn_xfb_buffer *buffer, uint32_t instances);
