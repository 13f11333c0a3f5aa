/* The contents of the tiled vertex buffer. The hardware's format is unknown; this is our own. */
#pragma once

#include "sim/gpu/render.h"

/* Of a vertex's outputs, w and the varyings that follow it are kept, padded to a multiple of 4. */
#define QN_FIRST_KEPT_WORD 3

#define QN_CORNER_BITS 10
#define QN_PIXEL_BITS 14

/* A triangle of less than this on each axis has edge functions of 32 bits, in subpixels. */
#define QN_SMALL_EXTENT (64 * QN_SUBPIXELS)

/* These share a word with the first pixel. */
enum qn_primitive_flag {
    QN_PRIMITIVE_COUNTER_CLOCKWISE = 1 << 28,
    QN_PRIMITIVE_LARGE = 1 << 29,
    QN_PRIMITIVE_CUT = 1 << 30,     /* its edges may reach beyond its rectangle of pixels */
    QN_PRIMITIVE_PIECE = INT32_MIN, /* it is the start of a struct qn_piece */
};

/* A triangle, in one cache line. Its rows of four words are made by vector code. */
struct qn_sim_primitive {
    _Alignas(64) int32_t x[3]; /* subpixels */
    uint32_t first_pixel;      /* x, y and the flags */
    int32_t y[3];
    uint32_t last_pixel;

    float depth, depth_a, depth_b; /* at (x[0], y[0]), and the steps for a pixel */
    uint32_t corners;              /* three places among `vertices` */

    const struct qn_sim_draw *draw;
    const float *vertices; /* `draw->kept_words` for each */
};

/* A run counts in primitives even from one block of host memory to the next. */
_Static_assert(sizeof(struct qn_sim_primitive) == QN_ARENA_MAX_ALIGN_B,
               "any two primitives must lie a whole number of them apart");

/* a * x + b * y + c, in pixels from the render's corner. */
struct qn_sim_plane {
    double a, b, c;
};

/* How to interpolate over a piece. Clipping makes no new vertices: pieces take their values from
 * the original ones. */
struct qn_basis {
    struct qn_sim_plane weights[3]; /* of each vertex, divided by w; they add up to 1/w */
    struct qn_sim_plane sprite[2];  /* the point coordinate */
};

/* Inside is where a * x + b * y + c >= 0 for all three, in subpixels. */
struct qn_edges {
    int64_t c[3];
    int32_t a[3], b[3];
};

/* A part of any other shape: the samples inside three edges and a rectangle of pixels. Of the
 * triangle's corners only the first is set, as the place of its depth. */
struct qn_piece {
    struct qn_sim_primitive primitive;
    struct qn_edges edges;
    const struct qn_basis *basis;
    uint32_t primitive_id;
    uint8_t viewport;
    bool boxed;        /* its rectangle is a part of its shape, and not only the scissor's cut */
    bool whole_pixels; /* the pixel's centre stands for all its samples */
};

/* NULL for a whole triangle. */
static inline const struct qn_piece *qn_as_piece(const struct qn_sim_primitive *primitive)
{
    return primitive->first_pixel & QN_PRIMITIVE_PIECE ? (const struct qn_piece *)primitive : NULL;
}

static inline const struct qn_viewport *
qn_primitive_viewport(const struct qn_sim_primitive *primitive)
{
    const struct qn_piece *piece = qn_as_piece(primitive);
    return &primitive->draw->viewports[piece ? piece->viewport : 0];
}

/* Lines and points are given the front's winding. */
static inline bool qn_is_back_facing(const struct qn_sim_primitive *primitive)
{
    return (bool)(primitive->first_pixel & QN_PRIMITIVE_COUNTER_CLOCKWISE) !=
           primitive->draw->front_is_ccw;
}

static inline struct qn_rect qn_primitive_pixels(const struct qn_sim_primitive *primitive)
{
    const uint32_t size = 1 << QN_PIXEL_BITS, first = primitive->first_pixel,
                   last = primitive->last_pixel;
    return (struct qn_rect){(int32_t)(first % size), (int32_t)(first / size % size),
                            (int32_t)(last % size), (int32_t)(last / size)};
}

/* Its first word is w. */
static inline const float *qn_kept_vertex(const struct qn_sim_primitive *primitive, unsigned corner)
{
    const size_t vertex = (primitive->corners >> corner * QN_CORNER_BITS) % (1 << QN_CORNER_BITS);
    return primitive->vertices + vertex * primitive->draw->kept_words;
}

/* A sample on an edge is inside only if that is a top or a left edge. */
static inline struct qn_edges qn_triangle_edges(const int32_t x[3], const int32_t y[3],
                                                bool counter_clockwise)
{
    const int32_t sign = counter_clockwise ? -1 : 1;
    struct qn_edges edges;
#pragma GCC unroll 3
    for (unsigned i = 0; i < 3; i++) {
        const unsigned next = (i + 1) % 3;
        const int64_t a = edges.a[i] = sign * (y[i] - y[next]);
        const int64_t b = edges.b[i] = sign * (x[next] - x[i]);
        edges.c[i] = -a * x[i] - b * y[i] - (2 * a + (b > 0) <= 0);
    }
    return edges;
}

static inline struct qn_edges qn_primitive_edges(const struct qn_sim_primitive *primitive)
{
    const struct qn_piece *piece = qn_as_piece(primitive);
    return piece ? piece->edges
                 : qn_triangle_edges(primitive->x, primitive->y,
                                     primitive->first_pixel & QN_PRIMITIVE_COUNTER_CLOCKWISE);
}

/* The depth at a place that is given in subpixels. */
static inline float qn_depth_at(const struct qn_sim_primitive *primitive, int32_t x, int32_t y)
{
    const double change = (double)primitive->depth_a * (x - primitive->x[0]) +
                          (double)primitive->depth_b * (y - primitive->y[0]);
    return (float)(primitive->depth + change * (1.0 / QN_SUBPIXELS));
}

/* Neighbouring primitives of one chunk that touch one tile. */
struct qn_run {
    const struct qn_sim_primitive *first;
    uint64_t members; /* bit i for first[i] */
};

#define QN_RUN_PRIMITIVES 64
#define QN_PAGE_RUNS 7

/* A part of a bin. */
struct qn_bin_page {
    _Alignas(64) struct qn_bin_page *next;
    unsigned count;
    struct qn_run runs[QN_PAGE_RUNS];
};

/* `page` may be NULL. */
static inline void qn_prefetch_page(const struct qn_bin_page *page)
{
    if (page) {
        __builtin_prefetch(page);
        __builtin_prefetch(&page->runs[QN_PAGE_RUNS - 1]);
    }
}
