/* Finds the largest piece of a draw that fits in the heap. */
#include "driver/geometry/split.h"

/* A forced split makes few pieces, so that large draws still end. */
#define FORCED_PIECES 3
/* Steps whose memory does not depend on the draw take no more than this. */
#define PLANS_B 4096

static uint64_t needed_B(const struct qn_geometry_request *request, uint32_t spare_B)
{
    const struct qn_geometry_needs needs =
        qn_geometry_measure(request, (struct qn_spare_room){.size_B = spare_B});
    return needs.kept_B + needs.scratch_B;
}

uint64_t qn_whole_draw_needed_B(const struct qn_geometry_request *request, uint32_t count,
                                uint32_t instances, uint32_t spare_B)
{
    struct qn_geometry_request whole = *request;
    whole.piece = (struct qn_geometry_piece){.positions = count, .instances = instances};
    return needed_B(&whole, spare_B);
}

bool qn_memory_grows_with_draw(const struct qn_geometry_request *request)
{
    return qn_whole_draw_needed_B(request, UINT32_MAX, UINT32_MAX, 0) > PLANS_B;
}

/* Sets one size of the request's piece to the most that fits, up to `limit`, and returns it. */
static uint32_t most_that_fit(struct qn_geometry_request *request, uint32_t *size, uint32_t limit,
                              struct qn_split_room room)
{
    uint32_t low = 0, high = limit;
    while (low < high) {
        *size = high - (high - low) / 2;
        if (needed_B(request, room.spare_B) <= room.size_B)
            low = *size;
        else
            high = *size - 1;
    }
    return *size = low;
}

static uint32_t share(uint32_t whole, bool forced)
{
    return forced ? (whole - 1) / FORCED_PIECES + 1 : whole;
}

struct qn_geometry_split qn_split_draw(const struct qn_geometry_request *request, uint32_t count,
                                       uint32_t instances, struct qn_split_room room, bool forced)
{
    struct qn_geometry_split split = {count, instances, count, instances, 0};
    assert(count && instances);
    if (!forced && qn_whole_draw_needed_B(request, count, instances, room.spare_B) <= room.size_B)
        return split;

    struct qn_geometry_request trial = *request;
    struct qn_geometry_piece *piece = &trial.piece;
    *piece = (struct qn_geometry_piece){.positions = count};
    if (!forced || instances > FORCED_PIECES) {
        split.most_instances =
            most_that_fit(&trial, &piece->instances, share(instances, forced), room);
        if (split.most_instances)
            return split;
    }
    split.most_instances = piece->instances = 1;
    piece->is_partial = true;
    split.most_positions = most_that_fit(&trial, &piece->positions, share(count, forced), room);
    if (!split.most_positions && request->control.source) {
        piece->positions = MIN2(request->draw.patch_size, count);
        split.most_tessellated =
            most_that_fit(&trial, &piece->tessellated, QN_MAX_PATCH_PRIMITIVES, room);
        split.most_positions = split.most_tessellated ? piece->positions : 0;
    }
    return split;
}

bool qn_next_piece(const struct qn_geometry_split *split, struct qn_geometry_piece *piece)
{
    piece->first_tessellated += piece->tessellated;
    if (piece->tessellated && piece->first_tessellated < QN_MAX_PATCH_PRIMITIVES)
        return true;

    piece->first_tessellated = 0;
    piece->tessellated = split->most_tessellated;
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
