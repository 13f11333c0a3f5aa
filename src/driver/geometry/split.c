/* Finds the largest piece of a draw that fits in the heap. */
#include "driver/geometry/split.h"

/* A forced split makes few pieces, so that large draws still end. */
#define FORCED_PIECES 3

static uint64_t needed_B(struct qn_geometry_request request, uint32_t positions, uint32_t instances,
                         bool is_partial)
{
    request.piece = (struct qn_geometry_piece){
        .positions = positions, .instances = instances, .is_partial = is_partial};
    return qn_geometry_heap_needed_B(&request);
}

uint64_t qn_whole_draw_needed_B(const struct qn_geometry_request *request, uint32_t count,
                                uint32_t instances)
{
    return needed_B(*request, count, instances, false);
}

bool qn_geometry_needs_tags(const struct qn_geometry_request *request, bool reads_primitive_id)
{
    const struct qn_geometry_draw *draw = &request->draw;
    return draw->index_size_B && draw->restart &&
           (request->stipple.period_px ||
            (draw->primitive == MESA_PRIM_POLYGON && reads_primitive_id));
}

/* The most instances of `count` positions that fit, up to `limit`; or if `count` is 0, the most
 * positions of one instance. */
static uint32_t most_that_fit(const struct qn_geometry_request *request, uint32_t count,
                              uint32_t limit, uint64_t room_B)
{
    uint32_t low = 0, high = limit;
    while (low < high) {
        const uint32_t middle = high - (high - low) / 2;
        const uint64_t need_B =
            count ? needed_B(*request, count, middle, false) : needed_B(*request, middle, 1, true);
        if (need_B <= room_B)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static uint32_t forced_share(uint32_t whole)
{
    return (whole - 1) / FORCED_PIECES + 1;
}

struct qn_geometry_split qn_split_draw(const struct qn_geometry_request *request, uint32_t count,
                                       uint32_t instances, uint64_t room_B, bool forced)
{
    struct qn_geometry_split split = {count, instances, count, instances};
    assert(count && instances);
    if (qn_whole_draw_needed_B(request, count, instances) <= (forced ? 0 : room_B))
        return split;

    assert(!request->rasterises || request->shader || request->outline_count);
    if (!forced || instances > FORCED_PIECES) {
        split.most_instances =
            most_that_fit(request, count, forced ? forced_share(instances) : instances, room_B);
        if (split.most_instances)
            return split;
    }
    split.most_instances = 1;
    split.most_positions = most_that_fit(request, 0, forced ? forced_share(count) : count, room_B);
    return split;
}

bool qn_next_piece(const struct qn_geometry_split *split, struct qn_geometry_piece *piece)
{
    if (piece->positions) {
        piece->first_position += piece->positions;
        piece->number++;
    }
    if (piece->first_position == split->count) {
        piece->first_instance += piece->instances;
        piece->first_position = piece->number = 0;
    }
    piece->positions = MIN2(split->count - piece->first_position, split->most_positions);
    piece->instances = MIN2(split->instances - piece->first_instance, split->most_instances);
    piece->is_partial = split->most_positions < split->count;
    return piece->instances;
}
