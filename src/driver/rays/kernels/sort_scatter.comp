// Moves the pairs of each run to their places, 32 at a time. Equal digits keep their order.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "sort.glsl"

shared uint places[QN_SORT_DIGITS];

uint lanes_with(uint digit, bool has_pair)
{
    uint lanes = subgroupBallot(has_pair).x;
    for (uint bit = 1; bit < QN_SORT_DIGITS; bit *= 2) {
        bool is_set = (digit & bit) != 0;
        uint set = subgroupBallot(is_set).x;
        lanes &= is_set ? set : ~set;
    }
    return lanes;
}

void main()
{
    uint lane = gl_LocalInvocationID.x, smaller = 0;
    uvec2 run = own_run();

    for (uint first = 0; first < QN_SORT_DIGITS; first += LANES) {
        uint digit = first + lane, count = COUNT(sort.runs, digit);
        places[digit] = smaller + subgroupExclusiveAdd(count) + COUNT(gl_WorkGroupID.x, digit);
        smaller += subgroupAdd(count);
    }
    for (uint first = run.x; first < run.y; first += LANES) {
        bool has_pair = first + lane < run.y;
        uvec2 pair = FIXED_PAIR(sort.from, 2 * min(first + lane, run.y - 1));
        uint digit = digit_of(pair.y), alike = lanes_with(digit, has_pair);

        barrier();
        uint place = places[digit] + bitCount(alike & (1u << lane) - 1);
        barrier();
        if (has_pair)
            PAIR(sort.to, 2 * place) = pair;
        if (alike >> lane == 1)
            places[digit] = place + 1;
    }
}
