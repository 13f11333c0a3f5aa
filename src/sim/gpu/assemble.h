/* Cuts a draw into chunks that any thread can take, and assembles a chunk's primitives. */
#pragma once

#include "sim/gpu/draw.h"

#define QN_CHUNK_PRIMITIVES 256

/* A restart can put a few more primitives into a chunk. A multiple of the lanes. */
#define QN_MAX_CHUNK_VERTICES (3 * QN_CHUNK_PRIMITIVES + QN_LANES)

/* The primitives whose last vertex is at a position from `begin` up to `end` of the index list. */
struct qn_span {
    uint32_t begin, end;
    uint32_t strip_start; /* the position after the last restart before `begin`, or 0 */
    uint32_t first_primitive_id;
    uint32_t first_instance, instances; /* several only if it spans the whole list */
};

/* Starts zeroed, for each draw. */
struct qn_splitter {
    struct qn_span next;
    uint32_t closed_primitives; /* those before `next.strip_start` */
};

/* Returns false when the draw has no more. */
bool qn_next_span(struct qn_splitter *splitter, const struct qn_index_list *list,
                  struct qn_span *span);

/* The primitives of one instance. */
struct qn_assembly {
    unsigned vertex_count, primitive_count;
    _Alignas(64) uint32_t indices[QN_MAX_CHUNK_VERTICES]; /* without the base vertex */
    uint16_t corners[QN_MAX_CHUNK_VERTICES]; /* 1, 2 or 3 for each primitive, into `indices` */
    uint16_t recent[1024];                   /* a hash of `indices`; starts zeroed */
};

void qn_assemble(const struct qn_draw *draw, const struct qn_span *span, struct qn_assembly *out);
