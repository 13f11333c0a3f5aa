// Line stipple: works out where in the pattern each line begins; see qn_line_table. The records that
// it is fed hold a position and, after the outline shader, its tags.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "driver/geometry/kernels/step.glsl"
#include "arguments.h"

// Beyond this a position has lost its pixel, and no stipple is defined for clipped lines anyway.
#define FARTHEST_PX float(1 << 22)
// The rasteriser rounds to a subpixel, so a rounding error does not move an end off a centre.
#define HALF_SUBPIXEL_PX (1.0 / 512)

#define IS_OUTLINED (own.api[QN_STIPPLE_IS_OUTLINED] != 0)
#define VECTOR_VALUE(word) uintBitsToFloat(uvec2(own.api[word], own.api[word + 1]))

// Of the carry: the last line's tag, and how far its pattern got.
#define LAST_STRIP api[0]
#define LAST_DISTANCE api[1]

uvec4 load_slot(uint line, uint end, uint slot)
{
    return FIXED_VECTOR(own.fed, (fed_record(line, end) * (IS_OUTLINED ? 2 : 1) + slot) * QN_SLOT_WORDS);
}

struct Line {
    bool along_y, backwards;
    int first, extent; // in pixels along the major axis, complemented if it runs backwards
};

// The first pixel whose centre is not before an end.
int pixel_at(Line line, vec4 position)
{
    vec2 window = fma(position.xy / position.w, VECTOR_VALUE(QN_STIPPLE_SCALE), VECTOR_VALUE(QN_STIPPLE_TRANSLATE));
    float major = line.along_y ? window.y : window.x;
    return int(ceil(clamp(line.backwards ? -major : major, -FARTHEST_PX, FARTHEST_PX) - 0.5 - HALF_SUBPIXEL_PX));
}

// The direction is right even if an end is behind the eye.
Line measure(uint number)
{
    vec4 from = uintBitsToFloat(load_slot(number, 0, 0)), to = uintBitsToFloat(load_slot(number, 1, 0));
    vec2 direction = (to.xy * from.w - from.xy * to.w) * VECTOR_VALUE(QN_STIPPLE_SCALE);
    Line line;
    line.along_y = abs(direction.x) < abs(direction.y);
    line.backwards = (line.along_y ? direction.y : direction.x) < 0;
    line.first = pixel_at(line, from);
    line.extent = max(pixel_at(line, to) - line.first, 0);
    return line;
}

// A strip may have become a list by now. Its lines share indices, or else the outline shader has
// tagged them, in which case the strip may have begun in an earlier piece.
bool starts_strip(uint line)
{
    uint earlier = max(line, 1) - 1;
    if (!IS_OUTLINED) {
        return own.api[QN_STIPPLE_LINES_JOIN] == 0 || number_in_instance(line) == 0 ||
               index_at(position_of(earlier, 1)) != index_at(position_of(line, 0));
    }
    uvec4 tags = load_slot(line, 0, 1), before = load_slot(earlier, 0, 1);
    return tags[QN_OUTLINE_STRIP] != (line == 0 ? CARRIED.LAST_STRIP : before[QN_OUTLINE_STRIP]) ||
           tags[QN_OUTLINE_INSTANCE] != before[QN_OUTLINE_INSTANCE];
}

// The lengths of the lower lanes' lines in this lane's strip. If that began in an earlier round,
// `carried` is added.
uint distance_along_strip(uint length, bool starts, uint carried)
{
    uint before = subgroupExclusiveAdd(length), starters = subgroupBallot(starts).x & (2u << LANE) - 1;
    uint at_start = subgroupShuffle(before, findMSB(starters | 1));
    return starters == 0 ? before + carried : before - at_start;
}

uint pack_entry(Line line, uint distance)
{
    // Whole periods keep the sum with any pixel from going below 0.
    uint period = own.api[QN_STIPPLE_PERIOD];
    uint offset = uint((int(distance) - line.first) % int(period)) + QN_STIPPLE_SPARE_PERIODS * period;
    return offset << QN_STIPPLE_OFFSET_SHIFT | (line.along_y ? QN_STIPPLE_ALONG_Y : 0) |
           (line.backwards ? QN_STIPPLE_BACKWARDS : 0);
}

// One workgroup visits all the lines, in order. Lanes past the end repeat the last, with no length.
void measure_lines()
{
    uint lines = PLANNED.items.threads[0], carried = CARRIED.LAST_DISTANCE;
    for (uint first = 0; first < lines; first += QN_GROUP_THREADS) {
        uint number = min(first + LANE, lines - 1);
        bool is_present = first + LANE < lines;
        Line line = measure(number);
        uint length = is_present ? line.extent : 0;
        uint distance = distance_along_strip(length, is_present && starts_strip(number), carried);
        carried = subgroupShuffle((distance + length) % own.api[QN_STIPPLE_PERIOD], QN_GROUP_THREADS - 1);
        if (is_present)
            WORD(own.indices, number) = pack_entry(line, distance);
    }
    if (LANE == 0) {
        CARRY.LAST_DISTANCE = carried;
        CARRY.LAST_STRIP = IS_OUTLINED && lines != 0 ? load_slot(lines - 1, 0, 1)[QN_OUTLINE_STRIP] : CARRIED.LAST_STRIP;
    }
}
