/* The contents of the tiled vertex buffer. The hardware's format is unknown; this is our own. */
#pragma once

#include "sim/gpu/render.h"

/* The shaded vertices of one chunk, as the vertex shader left them. */
struct qn_vertices {
    const struct qn_draw *draw;
    uint32_t first_primitive_id;
    union qn_lanes outputs[]; /* `draw->output_words` for each SIMD group */
};

/* Word w of the vertex is at [w * QN_LANES]. */
static inline const float *qn_vertex_outputs(const struct qn_vertices *vertices, unsigned vertex)
{
    return &vertices->outputs[(size_t)(vertex / QN_LANES) * vertices->draw->output_words]
                .f[vertex % QN_LANES];
}

static inline float qn_output(const float *outputs, size_t word)
{
    return outputs[word * QN_LANES];
}

/* a * x + b * y + c, in pixels from the render's corner. */
struct qn_plane {
    double a, b, c;
};

/* How to interpolate over a shape other than a whole triangle. Clipping makes no new vertices: the
 * pieces take their values from the original ones. */
struct qn_basis {
    struct qn_plane weights[3]; /* of each vertex, divided by w; they add up to 1/w */
    struct qn_plane sprite[2];  /* the point coordinate */
};

/* The samples inside three edges and a rectangle of pixels. */
struct qn_primitive {
    /* Inside is a * x + b * y + c >= 0, in subpixels. Edge i lies opposite vertex i. */
    int64_t c[3];
    int32_t a[3], b[3];

    double depth_c; /* a plane in pixels */
    float depth_a, depth_b;

    const struct qn_vertices *vertices;
    const struct qn_basis *basis; /* NULL if the edges are those of the three vertices */
    uint16_t x0, y0, x1, y1;      /* both ends included */
    uint16_t corners[3];
    uint16_t number : 10; /* in its chunk and instance */
    uint16_t viewport : 4;
    uint16_t back_facing : 1;
    uint16_t whole_pixels : 1; /* the pixel's centre stands for all its samples */
};

/* A sample on an edge is inside only if that is a top or a left edge; the others have c less 1. */
static inline int qn_edge_bias(int32_t a, int32_t b)
{
    return 2 * (int64_t)a + (b > 0) <= 0;
}

/* Up to 64 neighbouring primitives of one chunk that touch one tile. */
struct qn_run {
    struct qn_run *next; /* in the chunk, and later in the tile's bin */
    const struct qn_primitive *first;
    uint64_t members; /* bit i for first[i] */
    uint32_t tile;
};
