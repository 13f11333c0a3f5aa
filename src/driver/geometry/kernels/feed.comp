// Plans a step that reads the vertices of a list, and finds its distinct indices, so that each is
// shaded once.
//
// Every position writes itself to a hash table, at its index. Whichever is left there owns that
// index, and the others share its record. A position whose entry went to another index keeps a
// record of its own, so the table needs no clearing and no probing.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "step.glsl"

void plan_feeding()
{
    if (LANE != 0)
        return;
    qn_list_arguments draw = input_arguments();
    uint primitives = count_primitives(own.from.shape, draw.count), all = primitives * draw.instances;
    uint positions = all == 0 ? 0 : draw.count, per_group = max(own.patches_per_group, 1);

    PLAN.primitives = primitives;
    PLAN.fed_vertices = positions;
    PLAN.distinct = 0;
    PLAN.positions = grid_of(positions);
    PLAN.vertices = grid_of(positions * draw.instances);
    PLAN.items = grid_of(all * own.invocations);
    PLAN.lanes = grid_of((all + per_group - 1) / per_group * QN_GROUP_THREADS);
}

// Multiples of the golden ratio spread any run of indices evenly.
uint entry_of(uint index)
{
    return index * 0x9e3779b9u >> own.owner_shift;
}

void claim_indices()
{
    WORD(own.owners, entry_of(index_at(THREAD))) = THREAD;
}

uint find_owner()
{
    uint index = index_at(THREAD), owner = FIXED_WORD(own.owners, entry_of(index));
    return index_at(owner) == index ? owner : THREAD;
}

void number_owners()
{
    bool owns = find_owner() == THREAD;
    uint owners = subgroupBallot(owns).x, first = 0;
    if (LANE == 0)
        first = atomicAdd(PLAN.distinct, bitCount(owners));
    uint number = subgroupBroadcastFirst(first) + bitCount(owners & (1u << LANE) - 1);
    if (owns) {
        WORD(own.distinct, number) = index_at(THREAD);
        WORD(own.numbers, THREAD) = number;
    }
}

void share_records()
{
    uint owner = find_owner();
    if (owner != THREAD)
        WORD(own.numbers, THREAD) = WORD(own.numbers, owner);
    if (THREAD == 0) {
        PLAN.fed_vertices = PLANNED.distinct;
        PLAN.vertices = grid_of(PLANNED.distinct * input_arguments().instances);
    }
}
