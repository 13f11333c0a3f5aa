// Turns the levels that control shaders wrote into lists of primitives. An item is a patch.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "step.glsl"
#include "sums.glsl"
#include "tessellator.glsl"

RECORD_TYPES(Draws, qn_tessellated_draws)

// Notes how an edge of this thread's patch is divided, and returns its segments.
uint divide(uint edge, float level, uint spacing, uint least_segments)
{
    float least = spacing == QN_SPACING_EVEN ? 2 : 1;
    float most = QN_MAX_TESSELLATION_LEVEL - (spacing == QN_SPACING_ODD ? 1 : 0);
    level = level > least ? min(level, most) : least;

    uint segments = max(uint(ceil(level)), least_segments);
    segments += spacing == QN_SPACING_EVEN ? segments & 1 : spacing == QN_SPACING_ODD ? ~segments & 1 : 0;

    // The length of the long segments is ours to choose. This is Direct3D's, which programs expect.
    float surplus = spacing == QN_SPACING_EQUAL ? 0 : 0.5 * (float(segments) - level);
    float span = mix(1 / float(segments), 1 / max(float(segments) - 2, 1), surplus);

    uint at = THREAD * source.patch_words + edge;
    WORD(source.records, at + QN_PATCH_SEGMENTS) = segments;
    WORD(source.records, at + QN_PATCH_LENGTHS) = floatBitsToUint(span);
    return segments;
}

vec2 load_levels(uint first)
{
    return uintBitsToFloat(PAIR(source.records, THREAD * source.patch_words + first));
}

void count_patches()
{
    vec4 outer = vec4(load_levels(QN_PATCH_OUTER_LEVELS), load_levels(QN_PATCH_OUTER_LEVELS + 2));
    vec2 inner = load_levels(QN_PATCH_INNER_LEVELS);
    bool has_lines = source.domain == QN_DOMAIN_ISOLINES;
    if (is_triangle()) {
        outer.w = outer.x;
        inner.y = inner.x;
    } else if (has_lines) {
        outer.zw = outer.xy;
        inner = outer.yx;
    }

    // Side 0 has level 1. Unless all levels are 1, an inner one counts as a little more.
    Segments cut;
    for (uint side = 0; side < 4; side++)
        cut.outer[side] = divide(side, outer[(side + 1) % 4], source.spacing, 1);
    uint least = !has_lines && (any(greaterThan(outer, vec4(1))) || any(greaterThan(inner, vec2(1)))) ? 2 : 1;
    cut.inner.x = divide(INNER_U, inner.x, source.spacing, least);
    cut.inner.y = divide(INNER_V, inner.y, has_lines ? QN_SPACING_EQUAL : source.spacing, least);

    WORD(source.records, THREAD * source.patch_words + QN_PATCH_ID) = primitive_id(THREAD);
    publish_counts(all(greaterThan(outer, vec4(0))) ? count_tessellated(cut) : uvec2(0));
}

void sum_patches()
{
    uvec2 total = sum_groups();
    if (LANE != 0)
        return;
    PLAN.made_primitives = total.x;
    add_to_counter(own.counters.items, total.y);
}

// If the indices find no room, the rasteriser gets a draw without any: see tessellated_index.
void plan_patch_list()
{
    if (LANE != 0)
        return;
    uint made = PLANNED.made_primitives, count = min(made - min(own.first, made), own.count) * source.corners;
    uint start = own.room_used == 0 || own.opens_room != 0 ? 0 : WORD(own.room_used, 0);
    bool fits = count <= own.room_size - start;
    uint listed = fits ? count : 0;

    if (own.room_used != 0)
        WORD(own.room_used, 0) = start + listed;
    Draws(own.result).value =
        qn_tessellated_draws(qn_list_arguments(count, 1, start, 0, 0),
                             qn_list_arguments(listed, 1, listed != 0 ? start : 0, 0, 0),
                             uint[](count - listed, 1, 0, 0));
    PLAN.is_listed = fits ? 1 : 0;
    PLAN.lanes = grid_of(listed != 0 ? PLANNED.items.threads[0] * QN_PATCH_LANES : 0);
}

void list_patches()
{
    uint number = THREAD / QN_PATCH_LANES, before = counts_before(own.groups, own.offsets, number).x;
    uint end = PLANNED.made_primitives, start = FixedList(own.result).value.first_index;
    if (number + 1 < PLANNED.items.threads[0])
        end = counts_before(own.groups, own.offsets, number + 1).x;
    end = min(end - min(own.first, end), own.count);

    Segments cut = load_segments(number);
    for (uint i = before - min(own.first, before) + THREAD % QN_PATCH_LANES; i < end; i += QN_PATCH_LANES) {
        uvec3 indices = number << QN_POINT_BITS | find_primitive(cut, own.first + i - before);
        for (uint corner = 0; corner < 3; corner++) {
            if (corner < source.corners)
                WORD(own.indices, start + i * source.corners + corner) = indices[corner];
        }
    }
}
