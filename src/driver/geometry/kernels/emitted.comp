// Makes a list of the primitives that a geometry shader emitted to one stream, in their order.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "step.glsl"
#include "sums.glsl"

uint end_at(uint number)
{
    return FIXED_WORD(own.ends, emitted_record(number));
}

bool is_in_stream(uint end)
{
    return (end >> END_STREAM_SHIFT & END_STREAM_MASK) == own.stream;
}

void count_emitted()
{
    uint count = 0, ends = FIXED_WORD(own.end_counts, THREAD);
    for (uint i = 0; i < ends; i++)
        count += is_in_stream(end_at(i)) ? 1 : 0;
    publish_counts(uvec2(count, 0));
}

void sum_emitted()
{
    uint primitives = sum_groups().x;
    if (LANE == 0)
        List(own.result).value = qn_list_arguments(primitives * own.output_shape.corners, 1, 0, 0, 0);
}

void list_emitted()
{
    uint corners = own.output_shape.corners, ends = FIXED_WORD(own.end_counts, THREAD);
    uint at = counts_before(own.groups, own.offsets, THREAD).x * corners;
    for (uint i = 0; i < ends; i++) {
        uint end = end_at(i), odd = end & END_IS_ODD;
        if (!is_in_stream(end))
            continue;
        // It has the corners of a strip's first or second primitive.
        uint start = (end >> END_VERTEX_SHIFT) + 1 - corners - odd;
        for (uint corner = 0; corner < 3; corner++) {
            if (corner < corners)
                WORD(own.indices, at + corner) =
                    emitted_record(start + corner_position(own.output_shape, odd, corner, 0));
        }
        at += corners;
    }
}
