// The kernels that only count, each in one thread: for queries, and for transform feedback.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "step.glsl"

// Adds the input's primitives to their counters, and returns them.
uint64_t tally_primitives()
{
    qn_list_arguments draw = input_arguments();
    uint64_t primitives = uint64_t(count_primitives(own.from.shape, draw.count)) * draw.instances;
    for (uint i = 0; i < own.counters.primitives.length(); i++)
        add_to_counter(own.counters.primitives[i], primitives);
    return primitives;
}

void tally()
{
    if (LANE != 0)
        return;
    qn_list_arguments draw = input_arguments();
    add_to_counter(own.counters.items, tally_primitives() * own.invocations);
    for (uint i = 0; i < own.counters.vertices.length(); i++)
        add_to_counter(own.counters.vertices[i], uint64_t(draw.count) * draw.instances);
}

uint filled_B(qn_xfb_buffer target)
{
    if (target.start_B != QN_XFB_RESUMES)
        return target.start_B;
    return target.counter_address != 0 ? WORD(target.counter_address, 0) : 0;
}

// Finds how many whole primitives fit in all of a stream's buffers, and advances their counters.
void plan_xfb()
{
    if (LANE != 0)
        return;
    uint corners = own.from.shape.corners, records = 0xffffffffu;
    bool writes = false;
    for (uint i = 0; i < QN_XFB_BUFFERS; i++) {
        qn_xfb_buffer target = own.xfb[i];
        if (target.stride_B != 0)
            records = min(records, (target.size_B - min(filled_B(target), target.size_B)) / target.stride_B);
        writes = writes || target.stride_B != 0;
    }

    uint64_t needed = tally_primitives();
    uint written = writes ? uint(min(needed, uint64_t(records / corners))) : 0;
    for (uint i = 0; i < QN_XFB_BUFFERS; i++) {
        qn_xfb_buffer target = own.xfb[i];
        uint start_B = filled_B(target);
        PLAN.xfb_starts_B[i] = start_B;
        if (target.counter_address != 0)
            WORD(target.counter_address, 0) = start_B + written * corners * target.stride_B;
    }
    PLAN.primitives = count_primitives(own.from.shape, input_arguments().count);
    PLAN.vertices = grid_of(written * corners);
    add_to_counter(own.counters.written, written);
    for (uint i = 0; i < own.counters.lost.length(); i++)
        add_to_counter(own.counters.lost[i], writes ? needed - written : 0);
}

// Gives a draw the vertices that transform feedback left in a buffer, past its start.
void count_xfb_vertices()
{
    qn_xfb_buffer target = own.xfb[0];
    uint end_B = WORD(target.counter_address, 0);
    if (LANE == 0)
        WORD(own.result, 0) = (end_B - min(target.start_B, end_B)) / target.stride_B;
}
