// Gives a draw indices that the hardware can be trusted with: see runtime/indices.h. Each workgroup
// is one SIMD group, and has one draw.
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#include "memory.glsl"

layout(local_size_x = QN_INDEX_THREADS) in;
layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Tasks {
    qn_index_task of[];
};
layout(push_constant, scalar) uniform Arguments { uint64_t tasks; };

struct Draw {
    uint count, instances, first, base_vertex, base_instance;
    uint inside; // how many of its indices the buffer has
};

Draw read_draw(qn_index_task task)
{
    uint count = WORD(task.arguments, 0), instances = WORD(task.arguments, 1);
    uint third = WORD(task.arguments, 2), fourth = WORD(task.arguments, 3);
    if (instances == 0)
        count = 0;
    if (task.indices == 0)
        return Draw(count, instances, 0, third, fourth, count);
    uint first = min(third, task.readable);
    return Draw(count, instances, first, fourth, WORD(task.arguments, 4),
                min(count, task.readable - first));
}

uint index_at(qn_index_task task, Draw draw, uint position)
{
    if (task.indices == 0)
        return position;
    if (position >= draw.inside)
        return 0;
    return load_index(task.indices, task.skipped + draw.first + position, task.log2_index_B);
}

// Returns where the indices start in the room, and how many of them fit.
uvec2 take_room(qn_index_task task, uint wanted)
{
    uint start = 0;
    wanted = min(wanted, task.room_size);
    if ((task.flags & QN_ROOM_IS_SHARED) != 0) {
        if (gl_SubgroupInvocationID == 0) {
            start = atomicAdd(WORD(task.room - 4, 0), wanted);
            atomicMin(WORD(task.room - 4, 0), task.room_size); // so that it never wraps
        }
        start = min(subgroupBroadcastFirst(start), task.room_size);
    }
    return uvec2(start, min(wanted, task.room_size - start));
}

// Each position makes the triangle that ends there. Returns the list's start and length.
uvec2 list_fan(qn_index_task task, Draw draw)
{
    uvec2 room = take_room(task, 3 * min(max(draw.count, 2) - 2, task.room_size));
    uint count = min(draw.count, room.y / 3 + 2), lane = gl_SubgroupInvocationID;
    uint open_hub = 0, made = 0, lower = (1u << lane) - 1;

    for (uint first = 0; first < count; first += QN_INDEX_THREADS) {
        uint position = first + lane, own = index_at(task, draw, position);
        bool restarts = (task.flags & QN_INDICES_RESTART) != 0 && own == task.restart_index;
        uint restarting = subgroupBallot(restarts).x;
        uint hub = (restarting & lower) != 0 ? first + findMSB(restarting & lower) + 1 : open_hub;
        bool makes = position < count && !restarts && position >= hub + 2;
        uint making = subgroupBallot(makes).x;

        if (makes) {
            uint at = room.x + 3 * (made + bitCount(making & lower));
            uvec3 corners =
                uvec3(index_at(task, draw, hub), index_at(task, draw, position - 1), own);
            if ((task.flags & QN_FIRST_VERTEX_PROVOKES) != 0)
                corners = corners.yzx;
            for (uint i = 0; i < 3; i++)
                WORD(task.room, at + i) = corners[i];
        }
        made += bitCount(making);
        if (restarting != 0)
            open_hub = first + findMSB(restarting) + 1;
    }
    return uvec2(room.x, 3 * made);
}

// Returns the copy's start and length. That is 0 if there is no room for a copy worth having.
uvec2 pad_with_zeros(qn_index_task task, Draw draw)
{
    uint least = draw.inside + min(draw.count - draw.inside, QN_LEAST_ZERO_INDICES);
    if (least > task.room_size)
        return uvec2(0);
    uvec2 room = take_room(task, draw.count <= task.room_size ? draw.count : least);
    if (room.y < least)
        return uvec2(0);
    for (uint i = gl_SubgroupInvocationID; i < room.y; i += QN_INDEX_THREADS)
        WORD(task.room, room.x + i) = index_at(task, draw, i);
    return room;
}

// The position after the last restart among the indices that the buffer has.
uint last_run(qn_index_task task, Draw draw)
{
    uint lane = gl_SubgroupInvocationID, end = (task.flags & QN_INDICES_RESTART) != 0 ? draw.inside : 0;
    for (; end != 0; end -= min(end, QN_INDEX_THREADS)) {
        bool restarts = lane < end && index_at(task, draw, end - 1 - lane) == task.restart_index;
        uint restarting = subgroupBallot(restarts).x;
        if (restarting != 0)
            return end - findLSB(restarting);
    }
    return 0;
}

// Copies the primitives that the buffer has only in part. Returns the copy's start and length, and
// how many indices are left for the draw's own buffer.
uvec3 copy_tail(qn_index_task task, Draw draw)
{
    uint run = last_run(task, draw), lane = gl_SubgroupInvocationID;
    uint first = run + (max(draw.inside - run, task.overlap) - task.overlap) / task.step * task.step;
    uint hub = (task.flags & QN_TAIL_HAS_HUB) != 0 && first != run ? 1 : 0;
    uint count = hub + draw.inside - first + min(draw.count - draw.inside, QN_LEAST_ZERO_INDICES);
    if (lane < count)
        WORD(task.room, task.tail + lane) = index_at(task, draw, lane < hub ? run : first + lane - hub);
    return uvec3(task.tail, count, min(first + task.overlap, draw.inside));
}

void write_draw(uint64_t to, uint at, Draw draw, uint first, uint count)
{
    WORD(to, at) = count;
    WORD(to, at + 1) = count != 0 ? draw.instances : 0;
    WORD(to, at + 2) = count != 0 ? first : 0;
    WORD(to, at + 3) = draw.base_vertex;
    WORD(to, at + 4) = draw.base_instance;
}

void main()
{
    qn_index_task task = Tasks(tasks).of[gl_WorkGroupID.x];
    Draw draw = read_draw(task);
    uvec3 rewritten = uvec3(0, 0, draw.inside); // as copy_tail returns it

    if ((task.flags & QN_INDICES_OF_FAN) != 0) {
        rewritten = uvec3(list_fan(task, draw), 0);
    } else if (draw.inside < draw.count) {
        uvec2 whole = pad_with_zeros(task, draw);
        if (whole.y != 0)
            rewritten = uvec3(whole, 0);
        else if (task.step != 0)
            rewritten = copy_tail(task, draw);
    }

    if (gl_SubgroupInvocationID == 0) {
        write_draw(task.results, 0, draw, draw.first, rewritten.z);
        write_draw(task.results, QN_DRAW_ARGUMENT_WORDS, draw, rewritten.x, rewritten.y);
    }
}
