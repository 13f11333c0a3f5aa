// Keeps results in the order of their items, by a prefix sum in two levels: within each workgroup
// as it counts, and then over the workgroups. An item counts its primitives, and one other thing.

// Call it outside control flow, with a thread for each item.
void publish_counts(uvec2 counts)
{
    uvec2 total = subgroupAdd(counts);
    PAIR(own.offsets, 2 * THREAD) = subgroupExclusiveAdd(counts);
    if (LANE == 0)
        PAIR(own.groups, QN_GROUP_WORDS * gl_WorkGroupID.x) = total;
}

uint count_groups()
{
    return (PLANNED.items.threads[0] + QN_GROUP_THREADS - 1) / QN_GROUP_THREADS;
}

// One workgroup replaces each group's counts with the sums of those before it, and gives the totals.
uvec2 sum_groups()
{
    uvec2 total = uvec2(0);
    for (uint first = 0; first < count_groups(); first += QN_GROUP_THREADS) {
        uint group = first + LANE;
        uvec2 counts = group < count_groups() ? PAIR(own.groups, QN_GROUP_WORDS * group) : uvec2(0);
        uvec2 before = total + subgroupExclusiveAdd(counts);
        if (group < count_groups())
            PAIR(own.groups, QN_GROUP_WORDS * group) = before;
        total += subgroupAdd(counts);
    }
    return total;
}

// What the earlier items make.
uvec2 counts_before(uint64_t groups, uint64_t offsets, uint item)
{
    return FIXED_PAIR(groups, QN_GROUP_WORDS * (item / QN_GROUP_THREADS)) + FIXED_PAIR(offsets, 2 * item);
}
