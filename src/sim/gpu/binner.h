/* The geometry stage: from a chunk of a draw to primitives that are sorted by tile. */
#pragma once

#include "sim/gpu/assemble.h"
#include "sim/gpu/primitive.h"

/* Coordinates within it have 24 bits, so that an edge function fits 32 bits across a tile. */
#define QN_GUARD_BAND_PX 32000

struct qn_chunk_run {
    struct qn_run run;
    struct qn_chunk_run *next;
    uint32_t tile;
};

/* The unit of geometry work. */
struct qn_chunk {
    _Alignas(64) const struct qn_sim_draw *draw;
    struct qn_draw_span span;

    struct qn_chunk_run *runs;
    uint64_t size_B; /* what it takes of the tiled vertex buffer */
};

/* Why a vertex is outside. A primitive is unseen if all its vertices share a reason. */
enum qn_outcode {
    QN_OUT_LEFT = 1 << 0, /* these four are of the guard band */
    QN_OUT_RIGHT = 1 << 1,
    QN_OUT_TOP = 1 << 2,
    QN_OUT_BOTTOM = 1 << 3,
    QN_OUT_NEAR = 1 << 4,
    QN_OUT_FAR = 1 << 5,
    QN_OUT_BEHIND = 1 << 6,
    QN_OUT_FIRST_DISTANCE = 1 << 7,
    QN_OUT_GUARD_BAND = QN_OUT_LEFT | QN_OUT_RIGHT | QN_OUT_TOP | QN_OUT_BOTTOM,
};

/* A vertex in the window, through the first viewport. Only the code is of use unless it is 0. */
struct qn_projected {
    _Alignas(16) int32_t x; /* subpixels */
    int32_t y;
    float depth;
    uint32_t code;
};

#define QN_OPEN_RUNS 256

struct qn_open_run {
    struct qn_chunk_run *run;
    uint64_t chunk_serial;
};

/* One worker's state for the chunk in hand. Starts zeroed. */
struct qn_binner {
    const struct qn_sim_render *render;
    struct qn_worker *worker;
    const struct qn_sim_draw *draw;
    struct qn_draw_span span;
    /* Only the vertices of primitives that reach a bin are kept, in the order of their first use.
     */
    float *kept;
    uint32_t kept_count;
    uint16_t kept_vertices[QN_MAX_CHUNK_VERTICES + 1];
    uint16_t kept_places[QN_MAX_CHUNK_VERTICES]; /* by vertex; UINT16_MAX if it has none */

    struct qn_chunk_run **last_link;
    uint32_t primitive_count;
    uint64_t entry_count;
    uint64_t chunk_serial;
    struct qn_open_run open_runs[QN_OPEN_RUNS]; /* by a hash of the tile */

    struct qn_assembly assembly;
    struct qn_projected projected[QN_MAX_CHUNK_VERTICES];
    struct qn_vertex_group groups[QN_MAX_CHUNK_GROUPS];
    union qn_lanes outputs[QN_MAX_CHUNK_GROUPS * QN_MAX_VERTEX_OUTPUTS]; /* packed, by group */
};

/* Word w of the vertex is at [w * QN_LANES]. */
static inline const float *qn_vertex_outputs(const struct qn_binner *binner, unsigned vertex)
{
    return &binner->outputs[(size_t)(vertex / QN_LANES) * binner->draw->output_words]
                .f[vertex % QN_LANES];
}

static inline float qn_output(const float *outputs, size_t word)
{
    return outputs[word * QN_LANES];
}

/* Fills the chunk's runs and size. */
bool qn_bin_chunk(const struct qn_sim_render *render, struct qn_worker *worker,
                  struct qn_chunk *chunk);

/* ---- Between the stage's own files. All return false only after a report. ---- */

/* Shades and projects the assembly's vertices. */
typedef bool qn_shade_vertices(struct qn_binner *binner);
QN_DECLARE_VECTORISED(qn_shade_vertices, qn_shade_vertices);

/* Culls, sets up and bins the assembly's triangles. */
typedef bool qn_bin_triangles(struct qn_binner *binner);
QN_DECLARE_VECTORISED(qn_bin_triangles, qn_bin_triangles);

/* Fills `binner->kept`. */
typedef void qn_keep_vertices(const struct qn_binner *binner);
QN_DECLARE_VECTORISED(qn_keep_vertices, qn_keep_vertices);

/* Any primitive, with clipping. A line repeats its second corner, and a point its only one. */
bool qn_bin_general(struct qn_binner *binner, const uint16_t corners[3], unsigned number);
