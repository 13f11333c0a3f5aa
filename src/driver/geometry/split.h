/*
 * Cuts a draw into pieces whose geometry fits in the heap.
 *
 * A piece has as many whole instances as fit. If not even one does, each instance is cut into
 * ranges of positions, anywhere: assembly finds the primitives that end in a range, and a carry in
 * GPU memory tells it of the strip that was open and of the primitives so far. If not even one
 * patch fits, each is cut into ranges of the primitives that it makes. Pieces run in the order of
 * the draw, so transform feedback, queries and blending see no difference.
 */
#pragma once

#include "driver/geometry/geometry.h"

struct qn_geometry_split {
    uint32_t count, instances;               /* of the draw */
    uint32_t most_positions, most_instances; /* in a piece */
    uint32_t most_tessellated;               /* or 0 if pieces have whole patches */
};

struct qn_split_room {
    uint64_t size_B;
    uint32_t spare_B; /* of which a qn_spare_room takes this */
};

/* What a draw of at most this size needs as one piece. These ignore the request's piece. */
uint64_t qn_whole_draw_needed_B(const struct qn_geometry_request *request, uint32_t count,
                                uint32_t instances, uint32_t spare_B);

/* If not, a draw of any size fits, and the CPU need not know its size. */
bool qn_memory_grows_with_draw(const struct qn_geometry_request *request);

/* Neither count is 0. `forced` splits a draw even if it fits. The hardware numbers instances and
 * primitives from 0 in each draw, so a split draw that rasterises must have a stage after its
 * vertex shader. If not even one primitive fits, `most_positions` is 0. */
struct qn_geometry_split qn_split_draw(const struct qn_geometry_request *request, uint32_t count,
                                       uint32_t instances, struct qn_split_room room, bool forced);

static inline bool qn_split_needs_carries(const struct qn_geometry_split *split)
{
    return split->most_positions < split->count || split->most_tessellated;
}

/* Advances a piece, which starts as zeros. Returns false after the last. */
bool qn_next_piece(const struct qn_geometry_split *split, struct qn_geometry_piece *piece);
