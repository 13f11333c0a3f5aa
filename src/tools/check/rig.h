/* What an experiment is made of: memory, shaders in assembly, jobs, and observations.
 *
 * Nothing here returns an error. What fails ends the experiment, and is its last observation. */
#pragma once

#include <setjmp.h>
#include <stdio.h>

#include "driver/commands/descriptors.h"
#include "driver/commands/render.h"
#include "isa/check.h"
#include "tools/check/check.h"
#include "tools/trace/trace.h"

/* What a thread, a vertex or a fragment takes or gives. */
union qn_rig_value {
    uint32_t u[4];
    float f[4];
};

/* Every shader has these. Root n is u(2n):u(2n + 1). */
enum qn_rig_root {
    QN_ROOT_TEXTURES,
    QN_ROOT_SAMPLERS,
    QN_ROOT_INPUTS,
    QN_ROOT_RESULTS,
    QN_ROOT_SCRATCH,   /* u8:u9 */
    QN_ROOT_CONSTANTS, /* not an address: u10 and u11 are the experiment's to set */
};

/* All is zero by default. */
struct qn_canvas {
    uint32_t size_px; /* QN_CANVAS_PX if 0 */
    uint32_t samples, layers;
    bool samples_at_centre;
    bool has_depth, has_stencil;
    enum qn_hw_depth_format depth_format;
    uint32_t zls_size_px; /* of those two buffers, if not the render's */
    bool discards_zls;
    const char *end_of_tile; /* runs before the export */
    /* If set, the tile's first word is four normalised bytes, exported to this format. */
    const struct qn_format *packed_format;
};

#define QN_CANVAS_PX 32

struct qn_rig_image {
    struct qn_layout layout;
    struct qn_bo *bo;
};

struct qn_rig {
    struct qn_device *device;
    struct qn_queue *queue;
    struct qn_command_pools pools;
    uint64_t roots[QN_HW_GRAPHICS_ROOTS];
    uint32_t *scratch; /* a zeroed page that shaders may write */

    /* The render in hand, or the last one. */
    struct qn_canvas canvas;
    struct qn_rig_image colour, depth, stencil;

    /* Private to the rig. */
    const struct qn_experiment *experiment;
    const struct qn_check_side *side;
    int trace_fd;
    FILE *observations;
    jmp_buf stop;
    struct qn_device *keeper;
    struct qn_code_heap *heap;
    struct qn_render *render;
    struct QN_LIST_OF(struct qn_bo *) bos;
    struct QN_LIST_OF(struct qn_code) codes;
    struct QN_LIST_OF(struct qn_fence *) fences;
    struct QN_LIST_OF(struct qn_queue *) queues;
};

/* ---- rig.c ---- */

_Noreturn void qn_rig_stop(struct qn_rig *rig, const char *format, ...) QN_PRINTF(2, 3);
/* Stops for want of memory, unless `obtained`. */
void qn_rig_need(struct qn_rig *rig, bool obtained);

struct qn_bo *qn_rig_buffer(struct qn_rig *rig, uint64_t size_B); /* zeroed */
uint64_t qn_rig_upload(struct qn_rig *rig, struct qn_pool *pool, const void *bytes, size_t size_B);
struct qn_queue *qn_rig_queue(struct qn_rig *rig);

struct qn_rig_program {
    uint32_t launch_offset;
    struct qn_isa_program_needs needs;
};

/* Assembles and launches with the roots as they are. Only an experiment that states a risk may use
 * an encoding that has not run on silicon. */
struct qn_rig_program qn_rig_program(struct qn_rig *rig, enum qn_isa_program_kind kind,
                                     const char *format, ...) QN_PRINTF(3, 4);
/* Gives up all code and commands, so that later ones take their places. */
void qn_rig_forget_programs(struct qn_rig *rig);
/* Starts afresh in a new address space. */
void qn_rig_reopen(struct qn_rig *rig);

struct qn_fence *qn_rig_submit(struct qn_rig *rig, struct qn_queue *queue,
                               struct qn_command command);
bool qn_rig_succeeds(struct qn_rig *rig, struct qn_fence *fence);
/* Submits and waits. A job that fails ends the experiment. */
void qn_rig_run(struct qn_rig *rig, struct qn_command command);

/* ---- compute.c ---- */

/* `body` finds the thread's number in r20, its input in r4..r7 and zeros in r0..r3, which become
 * its result. */
struct qn_rig_kernel {
    const char *body;
    uint32_t threads;
    const union qn_rig_value *inputs; /* one for each thread, or NULL for zeros */
    uint32_t group_size;              /* 32 if 0 */
    uint64_t indirect_address;
};

struct qn_rig_dispatch {
    struct drm_asahi_cmd_compute command;
    const union qn_rig_value *results;
};

struct qn_rig_dispatch qn_rig_encode(struct qn_rig *rig, const struct qn_rig_kernel *kernel);
const union qn_rig_value *qn_rig_compute(struct qn_rig *rig, const struct qn_rig_kernel *kernel);

/* ---- images.c ---- */

/* With the channels in their order, and zeros for those that the format lacks. */
struct qn_format qn_rig_format(enum qn_hw_channels channels, enum qn_hw_number number);
#define QN_RIG_FORMAT(code, type) qn_rig_format(QN_HW_CHANNELS_##code, QN_HW_NUMBER_##type)

/* Layers, levels and samples are 1 if 0. */
struct qn_rig_image qn_rig_image(struct qn_rig *rig, struct qn_image_shape shape);
void *qn_rig_element(const struct qn_rig_image *image, unsigned level, unsigned layer,
                     uint32_t x_el, uint32_t y_el);
/* Gives every element of a level and layer the same bytes. */
void qn_rig_fill(const struct qn_rig_image *image, unsigned level, unsigned layer,
                 const void *element);
/* Of the whole image, in 2D or as an array. */
struct qn_image_view qn_rig_view(const struct qn_rig_image *image, struct qn_format format);
/* Makes them texture 0 and sampler 0 of later programs. */
void qn_rig_bind(struct qn_rig *rig, const struct qn_image_view *view,
                 const struct qn_sampler_state *sampler);
uint64_t qn_rig_table(struct qn_rig *rig, struct qn_descriptor descriptor);

/* ---- render.c ---- */

/* In pixels and depth. A `w` of 0 is 1. */
struct qn_rig_vertex {
    float x, y, z, w;
    union qn_rig_value varyings;
};

struct qn_rig_shaders {
    const struct qn_rig_vertex *vertices; /* found by the vertex ID */
    uint32_t vertex_count;
    enum {
        QN_RIG_FLAT,
        QN_RIG_LINEAR,
        QN_RIG_SMOOTH
    } interpolation;        /* of the varyings, which are coefficients 1 to 4 */
    uint32_t padding_words; /* further varyings, which only take room */
    float point_size_px;
    bool writes_layer; /* the last varying is the word that chooses it */
    /* May change the position in r0..r3 and the varyings in r4..r7, given the vertex ID in r20 and
     * the instance ID in r21. */
    const char *vertex;
    /* Gives the pixel in r0..r3, which start as zeros, given x in r20, y in r21, the coverage in
     * r22 and the samples to store in r23. By default r0 is the first varying, taken as flat. */
    const char *fragment;
};

#define QN_RIG_VERTICES(array) .vertices = (array), .vertex_count = QN_ARRAY_SIZE(array)

/* Tests for less, and writes. */
#define QN_RIG_DEPTH_TEST                                                                          \
    ((struct qn_depth_stencil_state){true, true, .depth_function = QN_HW_COMPARE_LESS})

/* Pixels start as zeros, and depth as 1. After a partial render their second word starts as 1. */
void qn_rig_begin(struct qn_rig *rig, struct qn_canvas canvas);
struct qn_draw_state qn_rig_state(struct qn_rig *rig, const struct qn_rig_shaders *shaders);
void qn_rig_draw(struct qn_rig *rig, const struct qn_draw_state *state, struct qn_draw draw);
/* Draws all the vertices in the default state. */
void qn_rig_draw_all(struct qn_rig *rig, enum qn_hw_primitive primitive,
                     const struct qn_rig_shaders *shaders);
/* The state for a strip of four vertices that covers an area. `shaders` has no vertices. */
struct qn_draw_state qn_rig_rectangle(struct qn_rig *rig, struct qn_rectangle area, float depth,
                                      uint32_t value, struct qn_rig_shaders shaders);
#define QN_RIG_STRIP ((struct qn_draw){QN_HW_PRIMITIVE_TRIANGLE_STRIP, 4, .instances = 1})
/* Draws triangles in the last pixel only to fill the vertex buffer, by 1.5 KB each. */
void qn_rig_draw_ballast(struct qn_rig *rig, uint32_t triangles);

/* Occlusion counters are at the start of the scratch page. */
struct drm_asahi_cmd_render qn_rig_end(struct qn_rig *rig);
void qn_rig_render(struct qn_rig *rig); /* ends it, and runs it */
/* Its samples follow one another. */
const union qn_rig_value *qn_rig_pixel(const struct qn_rig *rig, uint32_t x, uint32_t y);

/* ---- observe.c ---- */

enum qn_notation {
    QN_AS_INTEGER,
    QN_AS_BITS,
    QN_AS_FLOAT,   /* to the last bit */
    QN_AS_ROUGHLY, /* to two decimals, where the last bits are no part of the claim */
};

void qn_observe(struct qn_rig *rig, const char *what, const char *format, ...) QN_PRINTF(3, 4);
void qn_observe_words(struct qn_rig *rig, const char *what, enum qn_notation notation,
                      const uint32_t *words, unsigned count);
/* One word of each value. */
void qn_observe_each(struct qn_rig *rig, const char *what, enum qn_notation notation,
                     const union qn_rig_value *values, unsigned count, unsigned word);
/* The render's top left corner, with a hex digit for the first word of each pixel and a dot for 0.
 * Of several samples, it shows the mask of those that are not 0. */
void qn_observe_picture(struct qn_rig *rig, const char *what, unsigned columns, unsigned rows);

/* ---- Pieces of assembly ---- */

#define QN_PUBLISH(word, source) "bitop p" #word ", " #source ", " #source " tt=or\n"
/* Adds 1 to the word of the scratch page that a register names, and destroys that and r30. */
#define QN_TALLY(index) "mov r30, #1\n atom _, u8:u9, " #index ", r30.rel op=add\n"
