/* Clients' buffers that the firmware writes timestamps to. It reaches them through one aperture. */
#include "kernel/core/private.h"

static void unmap_and_free(struct qn_core_timestamps *timestamps)
{
    struct qn_core *core = timestamps->core;

    qn_list_remove(&timestamps->link);
    qn_core_range_free(&timestamps->range, &core->window);
    if (!core->unpowered)
        qn_host_invalidate(core->host, QN_HOST_ALL_CONTEXTS);
    qn_host_free(core->host, timestamps);
}

int qn_core_timestamps_create(struct qn_core *core, uint64_t size_B, void *owner,
                              struct qn_core_timestamps **out)
{
    struct qn_core_timestamps *timestamps = qn_host_alloc(core->host, sizeof(*timestamps), true);
    struct qn_core_range *range;
    int error;

    if (!timestamps)
        return -ENOMEM;
    *timestamps = (struct qn_core_timestamps){.core = core, .references = 1, .owner = owner};
    qn_list_init(&timestamps->link);
    range = &timestamps->range;

    if (qn_core_range_alloc(&core->aperture_heap, range, size_B, QN_HW_PAGE_SIZE_B))
        error = qn_core_refuse(core, ENOSPC, "the 64 MiB for timestamps are used up");
    else
        error = qn_core_space_reserve(&core->window, range->start, size_B, true);
    if (error)
        unmap_and_free(timestamps);
    else
        *out = timestamps;
    return error;
}

void qn_core_timestamps_map(struct qn_core_timestamps *timestamps, uint64_t offset_B,
                            uint64_t physical, uint64_t size_B)
{
    qn_core_space_fill(&timestamps->core->window, timestamps->range.start + offset_B, size_B,
                       physical | QN_HW_LEAF_FIRMWARE, QN_HW_PAGE_SIZE_B);
    if (offset_B + size_B == timestamps->range.size_B)
        qn_host_invalidate(timestamps->core->host, QN_HOST_ALL_CONTEXTS);
}

void qn_core_timestamps_free(struct qn_core_timestamps *timestamps)
{
    struct qn_host *host = timestamps->core->host;
    void *owner = timestamps->owner;

    unmap_and_free(timestamps);
    qn_host_timestamps_unmapped(host, owner);
}

void qn_core_timestamps_release(struct qn_core_timestamps *timestamps)
{
    if (--timestamps->references)
        return;
    if (timestamps->core->dead)
        qn_list_insert_before(&timestamps->core->abandoned_timestamps, &timestamps->link);
    else
        qn_core_timestamps_free(timestamps);
}
