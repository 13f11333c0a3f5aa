/* The shader core: runs launch programs, and the vertex, fragment and compute programs that they
 * start, a SIMD group of 32 lanes at a time. Cold programs are interpreted and hot ones compiled to
 * host code; both give the same bits.
 *
 * Every function that returns bool returns false after it has filled the thread's report with the
 * rule and the instruction. The caller adds the draw or dispatch. */
#pragma once

#include "base/cpu.h"
#include "sim/memory.h"
#include "sim/report.h"
#include "sim/shader/texture.h"
#include "sim/simd/lanes.h"

#define QN_MAX_SAMPLES 4
#define QN_MAX_VERTEX_OUTPUTS 138

/* ---- The core and its threads ---- */

struct qn_shader_core;   /* decoded and compiled programs; serves one job at a time */
struct qn_shader_thread; /* one host thread's registers and caches */

enum qn_shader_engine {
    QN_SHADER_COMPILE_HOT,
    QN_SHADER_INTERPRET,
    QN_SHADER_COMPILE,
};

struct qn_shader_options {
    enum qn_shader_engine engine;
    enum qn_vector_unit vector_unit; /* one that the host has */
    bool disk_cache, trace;
};

/* What the host and QUINCE_DEBUG call for. */
struct qn_shader_options qn_shader_default_options(void);

/* These return NULL when out of memory. Threads are destroyed before their core. */
struct qn_shader_core *qn_shader_core_create(void);
struct qn_shader_core *qn_shader_core_create_with(struct qn_shader_options options);
void qn_shader_core_destroy(struct qn_shader_core *core);
struct qn_shader_thread *qn_shader_thread_create(struct qn_shader_core *core);
void qn_shader_thread_destroy(struct qn_shader_thread *thread);

/* Starts a job, while no thread runs a shader. The programs of earlier jobs become invalid. */
void qn_shader_core_begin_job(struct qn_shader_core *core, const struct qn_address_space *space);

/* Brackets a host thread's work for a job (once a task, not once a call). In between, the host's
 * floating-point unit rounds to nearest, traps nothing and flushes denormals. */
void qn_shader_thread_enter(struct qn_shader_thread *thread, struct qn_report *report);
void qn_shader_thread_leave(struct qn_shader_thread *thread);

/* ---- Launch programs ---- */

enum qn_shader_stage {
    QN_SHADER_VERTEX,
    QN_SHADER_FRAGMENT, /* also the background program of a tile */
    QN_SHADER_END_OF_TILE,
    QN_SHADER_COMPUTE,
};

/* What a program's text shows, for checking against the pipeline state and choosing fast paths. */
struct qn_sim_shader_info {
    unsigned uniform_count;     /* words that it may read; includes both table addresses */
    unsigned output_count;      /* one more than the highest vertex output word that it writes */
    unsigned coefficient_count; /* one more than the highest coefficient that it reads */
    uint32_t tile_words_read, tile_words_written; /* bit i for word i of a sample */
    bool runs_tests;                              /* has a coverage or depth/stencil write */
    bool writes_depth, writes_stencil;
    bool writes_memory;  /* device stores, atomics or image writes */
    bool crosses_lanes;  /* derivatives, implicit LOD or subgroup operations */
    bool reads_position; /* the pixel's, or the tile's, coordinates or layer */
    unsigned texture_site_count;
    const struct qn_texture_site *texture_sites;
};

struct qn_shader_program; /* decoded and checked; valid until the next job begins */

/* A stage that is ready to run, on any thread and any number of times. */
struct qn_sim_launch {
    struct qn_shader_program *program;
    const struct qn_sim_shader_info *info;
    uint64_t number; /* no other launch of the core has it */
    uint64_t entry;  /* the address that TARGET named; the GPU model checks it against the arena */

    /* `info->uniform_count` words. They lie in the thread until its next launch: to keep the
     * launch, copy them and point here. Words 0-1 and 2-3 address the texture and sampler tables.
     */
    const uint32_t *uniforms;

    /* Left NULL for the caller to fill: one for each texture site that is not `indirect`. */
    const struct qn_texture_binding *textures;

    uint32_t shared_B;      /* ALLOC: threadgroup memory */
    uint32_t tile_sample_B; /* ALLOC: tile memory for each sample */
    uint32_t tile_samples;  /* ALLOC: 1, 2 or 4; 0 if the form is not a fragment one */
    uint32_t frame_B;       /* FRAME: private memory for each invocation */
};

/* Runs the launch program at `address`, with its preamble, and finds the program that it starts.
 * That program has passed the hazard checker for this stage and this FRAME. */
bool qn_shader_launch(struct qn_shader_thread *thread, enum qn_shader_stage stage, uint64_t address,
                      struct qn_sim_launch *launch);

/* ---- Calls from a running shader to the GPU model ---- */

struct qn_fragment_group;

/* A coverage or depth/stencil write. The core has dealt with the samples that it kills. */
struct qn_sample_test {
    uint32_t samples[QN_MAX_SAMPLES]; /* the lanes whose sample s is to be tested now */
    const union qn_lanes *depth;      /* FP32, not yet clamped; NULL for the interpolated depth */
    const union qn_lanes *stencil;    /* the reference is in bits 16-31; NULL for the state's */
};

struct qn_tile_export {
    uint32_t image;        /* index of the descriptor in the texture table */
    uint32_t mode, format; /* the instruction's fields */
    uint32_t words[4];     /* its publication words, raw; 0 where the mode has none */
};

struct qn_image_write {
    uint32_t image;
    bool is_float;
    uint32_t x_px, y_px, colour[4];
};

/* Each returns false after filling the thread's report. One that a stage cannot reach may be NULL.
 */
struct qn_shader_hooks {
    void *context;

    /* Tests and updates depth and stencil, and clears the failed samples in `group->writable`. */
    bool (*test_samples)(void *context, struct qn_fragment_group *group,
                         const struct qn_sample_test *test);
    bool (*export_tile)(void *context, const struct qn_sim_launch *launch,
                        const struct qn_tile_export *request);
    bool (*write_image)(void *context, const struct qn_sim_launch *launch,
                        const struct qn_image_write *request);

    /* For `indirect` sites, with the indices filled in. The binding is used once, at once. */
    bool (*bind_texture)(void *context, const struct qn_sim_launch *launch,
                         const struct qn_texture_site *site, struct qn_texture_binding *binding);
};

/* The thread keeps the pointer, for all later runs. */
void qn_shader_thread_set_hooks(struct qn_shader_thread *thread,
                                const struct qn_shader_hooks *hooks);

/* ---- Vertex programs ---- */

struct qn_vertex_group {
    union qn_lanes vertex_id;   /* including the first or base vertex */
    union qn_lanes instance_id; /* without the base instance */
    union qn_lanes *outputs;    /* room for `info->output_count` words; spare lanes get any bits */
    uint32_t launched;          /* the lanes that hold a vertex; not 0 */
    uint32_t base_vertex, base_instance;
};

bool qn_shader_run_vertices(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                            const struct qn_vertex_group *groups, unsigned count);

/* ---- Fragment and tile programs ---- */

#define QN_TILE_QUADS 256

/* One word of one sample of each of 32 x 32 pixels, in Morton order: the bits of x and y alternate,
 * with x lowest. So eight quads in a row are 8 x 4 pixels, and the first half is 32 x 16. */
struct qn_tile_plane {
    _Alignas(64) uint32_t quads[QN_TILE_QUADS][QN_QUAD_LANES];
};

/* The micro-tile being shaded. Its sample and word counts are those of the launch's ALLOC. */
struct qn_shader_tile {
    struct qn_tile_plane *planes; /* [word * samples + sample] */
    uint32_t x_px, y_px;          /* its corner in the render target */
    uint32_t column, row, layer;
    float sample_x_px[QN_MAX_SAMPLES], sample_y_px[QN_MAX_SAMPLES]; /* from a pixel's corner */
};

/* The value at (x, y), measured in pixels from the micro-tile's corner, is
 * fma(a, x, fma(b, y, c)). Flat inputs read the three words raw. */
struct qn_coefficient {
    _Alignas(16) float a;
    float b, c;
    uint32_t constant; /* all ones if `c` is the value itself, not divided by w; otherwise 0 */
};

/* Eight quads, which may come from different primitives of one draw. A quad may occur twice, and
 * stores then land in order; but if the program reads the tile, no sample may be writable twice.
 * Entries from `quad_count` on must still be valid (repeat any quad), and have no coverage. */
struct qn_fragment_group {
    /* Each has `info->coefficient_count` entries. */
    const struct qn_coefficient *coefficients[QN_GROUP_QUADS];
    uint8_t quads[QN_GROUP_QUADS];     /* index in the tile's planes */
    uint32_t covered[QN_MAX_SAMPLES];  /* the lanes whose sample s the shader sees as covered */
    uint32_t writable[QN_MAX_SAMPLES]; /* those, less the failed tests: other stores are dropped */
    uint32_t back_facing;              /* a set of lanes */
    uint8_t quad_count;                /* 1 to 8 */

    /* Optional promises, which make the program faster. */
    bool one_primitive; /* all eight `coefficients` are equal */
    bool consecutive;   /* quads[0] is a multiple of 8, and quads[i] is quads[0] + i */
};

/* Runs the groups in order. */
bool qn_shader_run_fragments(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                             const struct qn_shader_tile *tile, struct qn_fragment_group *groups,
                             unsigned count);

/* Runs an end-of-tile program once. */
bool qn_shader_run_end_of_tile(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                               const struct qn_shader_tile *tile);

/* ---- Compute programs ---- */

#define QN_MAX_WORKGROUP_THREADS 1024

struct qn_compute_grid {
    uint32_t threads[3];   /* the last workgroup on an axis may be partial */
    uint32_t workgroup[3]; /* none is 0, and the product is at most QN_MAX_WORKGROUP_THREADS */
};

/* Runs `count` workgroups, numbered from `first` with x fastest. */
bool qn_shader_run_workgroups(struct qn_shader_thread *thread, const struct qn_sim_launch *launch,
                              const struct qn_compute_grid *grid, uint64_t first, uint64_t count);
