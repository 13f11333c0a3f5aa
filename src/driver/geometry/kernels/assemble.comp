// Primitive assembly: turns any topology, with or without restart, into a list of 32-bit indices.
// An item is a position in the piece, and makes the primitives that end there. Their other corners
// may lie in earlier pieces. Beside those, it counts the strip that it begins.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "step.glsl"
#include "sums.glsl"

#define STRIP_START(group) WORD(own.groups, QN_GROUP_WORDS * (group) + 2)

void plan_assembly()
{
    qn_list_arguments draw = input_arguments();
    uint left = draw.count - min(own.first, draw.count);
    if (LANE == 0)
        PLAN.items = grid_of(draw.instances == 0 ? 0 : min(left, own.count));
}

uint own_position()
{
    return own.first + THREAD;
}

bool restarts_at(uint position)
{
    return own.from.restarts != 0 && index_at(position) == own.from.restart_index;
}

// The start of the strip that this thread's position opens, or 0 if it is no restart.
uint opened_strip()
{
    return restarts_at(own_position()) ? own_position() + 1 : 0;
}

// The last start in a lower lane that is not 0, or else `earlier`.
uint latest_of_lower_lanes(uint start, uint earlier)
{
    uint lanes = subgroupBallot(start != 0).x & (1u << LANE) - 1;
    uint latest = subgroupShuffle(start, findMSB(lanes | 1));
    return lanes == 0 ? earlier : latest;
}

// Each group notes the last strip that it opens.
void find_restarts()
{
    uint latest = subgroupMax(opened_strip());
    if (LANE == 0)
        STRIP_START(gl_WorkGroupID.x) = latest;
}

// One workgroup replaces that with the strip which is open as the group begins.
void carry_restarts()
{
    uint open = CARRIED.strip_start;
    for (uint first = 0; first < count_groups(); first += QN_GROUP_THREADS) {
        uint group = first + LANE, start = group < count_groups() ? STRIP_START(group) : 0;
        uint earlier = latest_of_lower_lanes(start, open);
        if (group < count_groups())
            STRIP_START(group) = earlier;
        open = max(open, subgroupMax(start));
    }
    if (LANE == 0)
        CARRY.strip_start = open;
}

// The primitives that end at this thread's position.
struct Ending {
    uint strip_start, known_length;
    uint first, count; // within the strip
    bool begins_strip, ends_strip;
};

Ending find_ending()
{
    const uint look_ahead = 2;
    uint position = own_position(), start = 0, ahead = 0;
    if (own.from.restarts != 0)
        start = latest_of_lower_lanes(opened_strip(), STRIP_START(gl_WorkGroupID.x));
    for (uint i = 1; i <= look_ahead; i++) {
        if (ahead == i - 1 && i < input_arguments().count - position && !restarts_at(position + i))
            ahead = i;
    }

    qn_primitive_shape shape = own.from.shape;
    uint vertices = position - start + 1, closes = shape.closes;
    shape.closes = 0;
    uint first = count_primitives(shape, vertices - 1);
    shape.closes = ahead == 0 ? closes : 0;
    uint count = restarts_at(position) ? 0 : count_primitives(shape, vertices) - first;
    return Ending(start, vertices + ahead, first, count, first == 0 && count != 0, ahead == 0);
}

void count_assembled()
{
    Ending ending = find_ending();
    uint vertices = subgroupAdd(restarts_at(own_position()) ? 0 : 1);
    publish_counts(uvec2(ending.count, ending.begins_strip));
    for (uint i = 0; i < own.counters.vertices.length() && LANE == 0; i++)
        add_to_counter(own.counters.vertices[i], uint64_t(vertices) * input_arguments().instances);
}

void sum_assembled()
{
    uvec2 total = sum_groups();
    if (LANE != 0)
        return;
    qn_list_arguments list = input_arguments();
    list.count = total.x * own.from.shape.corners;
    list.first_index = 0;
    List(own.result).value = list;
    CARRY.primitives = CARRIED.primitives + total.x;
    CARRY.strips = CARRIED.strips + total.y;
}

void list_assembled()
{
    Ending ending = find_ending();
    uvec2 before = counts_before(own.groups, own.offsets, THREAD);
    uint corners = own.from.shape.corners;
    uint strip = CARRIED.strips + before.y - (ending.begins_strip ? 0 : 1);

    for (uint i = 0; i < ending.count; i++) {
        for (uint corner = 0; corner < corners; corner++) {
            uint position = corner_position(own.from.shape, ending.first + i, corner, ending.known_length);
            WORD(own.indices, (before.x + i) * corners + corner) = index_at(ending.strip_start + position);
        }
        if (own.marks != 0) {
            WORD(own.marks, before.x + i) = strip << QN_MARK_STRIP_SHIFT |
                                            (ending.begins_strip && i == 0 ? QN_MARK_FIRST : 0) |
                                            (ending.ends_strip && i + 1 == ending.count ? QN_MARK_LAST : 0);
        }
    }
}
