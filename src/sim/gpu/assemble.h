/* Cuts a draw into chunks that any thread can take, and assembles a chunk's primitives. */
#pragma once

#include "base/cpu.h"
#include "sim/gpu/draw.h"

#define QN_CHUNK_PRIMITIVES 256

/* A restart can put a few more primitives into a chunk, and vector code reads past the last. */
#define QN_MAX_CHUNK_VERTICES (3 * QN_CHUNK_PRIMITIVES + 2 * QN_LANES)
#define QN_MAX_CHUNK_GROUPS (QN_MAX_CHUNK_VERTICES / QN_LANES)

static inline bool qn_is_list(enum qn_hw_primitive primitive)
{
    return primitive == QN_HW_PRIMITIVE_POINTS || primitive == QN_HW_PRIMITIVE_LINES ||
           primitive == QN_HW_PRIMITIVE_TRIANGLES;
}

/* The indices at the positions from `begin` up to `end`. Without any, the positions themselves. */
static inline void qn_fetch_indices(const struct qn_index_list *list, uint32_t begin, uint32_t end,
                                    uint32_t *out)
{
    const uint32_t count = end - begin;
    if (!list->indexed) {
        for (uint32_t i = 0; i < count; i++)
            out[i] = begin + i;
        return;
    }

    if (list->size_log2 == QN_HW_INDEX_SIZE_U32) {
        qn_region_read(&list->indices, begin * sizeof(*out), out, count * sizeof(*out));
    } else if (QN_UNLIKELY(!list->indices.host)) {
        for (size_t i = 0; i < count; i++) {
            const void *in = qn_region_at(&list->indices, (begin + i) << list->size_log2);
            out[i] = list->size_log2 ? *(const uint16_t *)in : *(const uint8_t *)in;
        }
    } else if (list->size_log2 == QN_HW_INDEX_SIZE_U16) {
        const uint16_t *in = (const uint16_t *)list->indices.host + begin;
        for (size_t i = 0; i < count; i++)
            out[i] = in[i];
    } else {
        const uint8_t *in = list->indices.host + begin;
        for (size_t i = 0; i < count; i++)
            out[i] = in[i];
    }
}

/* The primitives whose last vertex is at a position from `begin` up to `end` of the index list. */
struct qn_draw_span {
    uint32_t begin, end;
    uint32_t strip_start; /* the position after the last restart before `begin`, or 0 */
    uint32_t first_primitive_id;
    uint32_t first_instance, instances; /* several only if it spans the whole list */
};

/* Starts zeroed, for each draw. */
struct qn_splitter {
    struct qn_draw_span next;
    uint32_t closed_primitives; /* those before `next.strip_start` */
};

/* Returns false when the draw has no more. */
bool qn_next_span(struct qn_splitter *splitter, const struct qn_index_list *list,
                  struct qn_draw_span *span);

/* The vertices and the primitives of all a span's instances. Starts zeroed. */
struct qn_assembly {
    unsigned vertex_count, primitive_count;

    uint32_t used[QN_MAX_CHUNK_GROUPS]; /* the vertices that some primitive has */

    _Alignas(64) uint32_t indices[QN_MAX_CHUNK_VERTICES]; /* without the base vertex */
    uint32_t instances[QN_MAX_CHUNK_VERTICES];            /* only if the span has several */
    uint16_t corners[QN_MAX_CHUNK_VERTICES]; /* 1, 2 or 3 for each primitive, into `indices` */
    uint16_t recent[1024];                   /* a hash of `indices` */
};

typedef void qn_assemble(const struct qn_sim_draw *draw, const struct qn_draw_span *span,
                         struct qn_assembly *out);
QN_DECLARE_VECTORISED(qn_assemble, qn_assemble);
