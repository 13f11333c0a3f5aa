/* Grows the shared geometry heap, and lends it or a private one to a draw. */
#include "driver/runtime/geometry_heap.h"

#define SMALLEST_HEAP_B (UINT64_C(1) << 20)
#define SPARE_ROOM_B (48u << 20) /* the indices of four million triangles */

/* Earlier draws keep the old memory. Their places stay unused in the new. */
static uint64_t grow(struct qn_shared_heap *shared, struct qn_device *device, uint64_t wanted_B)
{
    uint64_t size_B = util_next_power_of_two64(CLAMP(wanted_B, SMALLEST_HEAP_B, QN_SHARED_HEAP_B));
    simple_mtx_lock(&shared->lock);
    for (; size_B > shared->size_B && size_B >= SMALLEST_HEAP_B; size_B /= 2) {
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

struct qn_split_room qn_shared_heap_find_room(struct qn_shared_heap *shared,
                                              struct qn_device *device,
                                              const struct qn_geometry_request *request,
                                              uint32_t count, uint32_t instances)
{
    const uint32_t spare_B = qn_debug(QN_DEBUG_SPLIT) ? 0 : SPARE_ROOM_B;
    const uint64_t size_B =
        grow(shared, device, qn_whole_draw_needed_B(request, count, instances, spare_B));
    return (struct qn_split_room){size_B, size_B > spare_B ? spare_B : 0};
}

static void lend(struct qn_geometry_encoder *encoder, const struct qn_job *job, uint64_t address,
                 struct qn_geometry_needs needs)
{
    encoder->zeros_address = job->runtime->zeros->address;
    encoder->kept = (struct qn_room){.address = address};
    encoder->scratch = (struct qn_room){.address = address + needs.kept_B};
}

struct qn_bo *qn_lease_shared_heap(struct qn_shared_heap *shared, struct qn_job *job,
                                   struct qn_heap_claim *claim, struct qn_split_room room,
                                   const struct qn_geometry_request *request,
                                   struct qn_geometry_encoder *encoder)
{
    if (!claim->spare.is_open)
        claim->spare.size_B = room.spare_B;
    const struct qn_geometry_needs needs = qn_geometry_measure(request, claim->spare);
    const uint64_t wanted_B = claim->reserved_B + needs.kept_B + needs.scratch_B;
    if (wanted_B > QN_SHARED_HEAP_B || wanted_B > grow(shared, job->runtime->device, wanted_B))
        return NULL;

    simple_mtx_lock(&shared->lock);
    struct qn_bo *bo = qn_bo_ref(shared->bo);
    simple_mtx_unlock(&shared->lock);
    lend(encoder, job, bo->address + claim->reserved_B, needs);
    encoder->spare = &claim->spare;
    claim->reserved_B += needs.kept_B;
    return bo;
}

struct qn_bo *qn_lease_private_heap(struct qn_job *job, const struct qn_geometry_request *request,
                                    struct qn_geometry_encoder *encoder)
{
    const struct qn_geometry_needs needs = qn_geometry_measure(request, (struct qn_spare_room){0});
    struct qn_bo *bo = qn_bo_create(job->runtime->device, needs.kept_B + needs.scratch_B,
                                    QN_WINDOW_GENERAL, QN_BO_URGENT);
    job->out_of_memory |= !bo;
    if (bo)
        lend(encoder, job, bo->address, needs);
    return bo;
}
