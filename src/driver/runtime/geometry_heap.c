/* Grows the shared geometry heap, and lends it or a private one to a draw. */
#include "driver/runtime/geometry_heap.h"

#define SMALLEST_HEAP_B (UINT64_C(1) << 20)
#define PRIVATE_PLANS_B 4096 /* more than all the steps of a piece take */
#define PLAN_ALIGN_B 16

/* Earlier draws keep the old memory. Their places stay unused in the new. */
uint64_t qn_shared_heap_grow(struct qn_shared_heap *shared, struct qn_device *device,
                             uint64_t wanted_B)
{
    uint64_t size_B = util_next_power_of_two64(CLAMP(wanted_B, SMALLEST_HEAP_B, QN_SHARED_HEAP_B));
    simple_mtx_lock(&shared->lock);
    for (; wanted_B && size_B > shared->size_B && size_B >= SMALLEST_HEAP_B; size_B /= 2) {
        struct qn_bo *larger = qn_bo_create(device, size_B, QN_WINDOW_GENERAL, 0);
        if (larger) {
            qn_bo_unref(shared->bo);
            shared->bo = larger;
            shared->size_B = size_B;
        }
    }
    size_B = shared->size_B;
    simple_mtx_unlock(&shared->lock);
    return size_B;
}

void qn_shared_heap_release(struct qn_shared_heap *shared)
{
    qn_bo_unref(shared->bo);
    *shared = (struct qn_shared_heap){0};
}

struct qn_span qn_lease_allocate(struct qn_job *job, struct qn_heap_lease *lease, uint64_t size_B)
{
    if (!lease->plans_size_B)
        return qn_job_scratch(job, size_B);

    const uint32_t offset_B = lease->plans_used_B;
    lease->plans_used_B += align64(size_B, PLAN_ALIGN_B);
    assert(lease->plans_used_B <= lease->plans_size_B);
    return (struct qn_span){(uint8_t *)lease->bo->map + offset_B, lease->bo->address + offset_B};
}

static uint64_t zeroed_word(struct qn_job *job, struct qn_heap_lease *lease)
{
    const struct qn_span word = qn_lease_allocate(job, lease, sizeof(uint32_t));
    if (word.cpu)
        *(uint32_t *)word.cpu = 0;
    return word.gpu;
}

struct qn_heap_lease qn_lease_shared_heap(struct qn_job *job, struct qn_shared_heap *shared,
                                          struct qn_heap_claim *claim, uint64_t need_B)
{
    struct qn_heap_lease lease = {0};
    if (!need_B)
        return lease;

    claim->reserved_B += need_B;
    if (!claim->used_address)
        claim->used_address = zeroed_word(job, &lease);

    simple_mtx_lock(&shared->lock);
    assert(claim->reserved_B <= shared->size_B);
    lease.bo = qn_bo_ref(shared->bo);
    simple_mtx_unlock(&shared->lock);
    lease.heap = (struct qn_geometry_heap){.address = lease.bo->address,
                                           .used_address = claim->used_address,
                                           .size_B = claim->reserved_B};
    return lease;
}

struct qn_heap_lease qn_lease_private_heap(struct qn_job *job, uint64_t need_B)
{
    struct qn_heap_lease lease = {.bo = qn_bo_create(job->runtime->device, PRIVATE_PLANS_B + need_B,
                                                     QN_WINDOW_GENERAL, QN_BO_URGENT)};
    job->out_of_memory |= !lease.bo;
    if (!lease.bo)
        return lease;

    lease.plans_size_B = PRIVATE_PLANS_B;
    lease.heap.address = lease.bo->address + PRIVATE_PLANS_B;
    lease.heap.used_address = zeroed_word(job, &lease);
    lease.heap.size_B = need_B;
    return lease;
}
