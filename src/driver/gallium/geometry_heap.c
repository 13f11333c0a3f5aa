/* The memory that geometry work takes on the GPU. Batches run one after another, so each has the
 * context's whole heap. A direct draw reserves the most that it can need. An indirect one cannot,
 * so those share a second heap, where they take nothing from the direct ones. */
#include "driver/gallium/geometry.h"

#include "base/loss.h"

#define LARGEST_HEAP_B ((uint64_t)QN_GEOMETRY_HEAP_MIB << 20)
#define SMALLEST_HEAP_B (UINT64_C(1) << 20)

bool qn_batch_has_heap_room(const struct qn_batch *batch, uint64_t need_B)
{
    return need_B == QN_UNKNOWN_NEED ||
           batch->heap_reserved_B + MIN2(need_B, LARGEST_HEAP_B) <= LARGEST_HEAP_B;
}

/* Earlier draws keep the old memory. Their places stay unused in the new. */
static bool grow_heap(struct qn_context *context, enum qn_heap_kind kind, uint64_t size_B)
{
    struct qn_bo **heap = &context->heaps[kind];
    if (*heap && (*heap)->size_B >= size_B)
        return true;
    qn_bo_unref(*heap);
    *heap =
        qn_bo_create(context->screen->device,
                     MAX2(util_next_power_of_two64(size_B), SMALLEST_HEAP_B), QN_WINDOW_GENERAL, 0);
    return *heap;
}

static bool create_states(struct qn_batch *batch)
{
    const size_t size_B = QN_HEAP_KINDS * sizeof(struct qn_geometry_heap_state);
    struct qn_span *states = &batch->submission->heap_states;
    *states = qn_job_scratch(batch->job, size_B);
    if (states->cpu)
        memset(states->cpu, 0, size_B);
    return states->cpu;
}

struct qn_geometry_heap qn_batch_reserve_heap(struct qn_batch *batch, uint64_t need_B)
{
    if (!need_B)
        return (struct qn_geometry_heap){0};

    enum qn_heap_kind kind = need_B == QN_UNKNOWN_NEED ? QN_HEAP_INDIRECT : QN_HEAP_DIRECT;
    uint64_t size_B = LARGEST_HEAP_B;
    if (kind == QN_HEAP_DIRECT)
        size_B = batch->heap_reserved_B += MIN2(need_B, LARGEST_HEAP_B);
    if (!grow_heap(batch->context, kind, size_B) ||
        (!batch->submission->heap_states.cpu && !create_states(batch))) {
        batch->job->out_of_memory = true;
        return (struct qn_geometry_heap){0};
    }

    struct qn_bo *heap = batch->context->heaps[kind];
    qn_batch_write_ahead(batch, heap);
    return (struct qn_geometry_heap){
        .address = heap->address,
        .state_address =
            batch->submission->heap_states.gpu + kind * sizeof(struct qn_geometry_heap_state),
        .size_B = MIN2(heap->size_B, LARGEST_HEAP_B),
    };
}

bool qn_job_overflowed_heap(const struct qn_submission *job)
{
    const struct qn_geometry_heap_state *states = job->heap_states.cpu;
    if (states && states[QN_HEAP_DIRECT].overflowed)
        qn_report_loss(QN_LOSS_WORK_DROPPED,
                       "a draw needs more than %d MiB for its geometry, so it is dropped",
                       QN_GEOMETRY_HEAP_MIB);
    if (states && states[QN_HEAP_INDIRECT].overflowed)
        qn_report_loss(
            QN_LOSS_WORK_DROPPED,
            "the indirect draws of a pass need more than %d MiB for their geometry, so some are "
            "dropped",
            QN_GEOMETRY_HEAP_MIB);
    return states && (states[QN_HEAP_DIRECT].overflowed || states[QN_HEAP_INDIRECT].overflowed);
}
