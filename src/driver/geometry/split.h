/*
 * Cuts a draw into pieces whose geometry fits in the heap.
 *
 * A piece has as many whole instances as fit. If not even one does, each instance is cut into
 * ranges of positions, anywhere: assembly finds the primitives that end in a range, and a carry in
 * GPU memory tells it of the strip that was open and of the primitives so far. Pieces run in the
 * order of the draw, so transform feedback, queries and blending see no difference.
 */
#pragma once

#include "driver/geometry/geometry.h"

struct qn_geometry_split {
    uint32_t count, instances;               /* of the draw */
    uint32_t most_positions, most_instances; /* in a piece */
};

/* What a draw of at most this size needs as one piece. These ignore the request's piece. */
uint64_t qn_whole_draw_needed_B(const struct qn_geometry_request *request, uint32_t count,
                                uint32_t instances);

/* Whether a draw without a geometry shader or an outline needs one that keeps primitives whole,
 * even if it fits. Only that shader can tell where restart begins a stipple or a polygon. */
bool qn_geometry_needs_tags(const struct qn_geometry_request *request, bool reads_primitive_id);

/* Neither count is 0. `forced` splits any draw that needs the heap. The hardware numbers instances
 * and primitives from 0 in each draw, so a split draw that rasterises must have a geometry shader
 * or an outline. If not even one primitive fits, `most_positions` is 0. */
struct qn_geometry_split qn_split_draw(const struct qn_geometry_request *request, uint32_t count,
                                       uint32_t instances, uint64_t room_B, bool forced);

/* Advances a piece, which starts as zeros. Returns false after the last. */
bool qn_next_piece(const struct qn_geometry_split *split, struct qn_geometry_piece *piece);
