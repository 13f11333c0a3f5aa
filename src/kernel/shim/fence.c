/* Creates and joins fences. */
#include "kernel/shim/fence.h"

#include <stdlib.h>

struct qn_shim_fence *qn_shim_fence_create(bool signalled)
{
    struct qn_shim_fence *fence = malloc(sizeof(*fence));
    if (fence)
        *fence = (struct qn_shim_fence){.signalled = signalled, .references = 1};
    return fence;
}

struct qn_shim_fence *qn_shim_fence_ref(struct qn_shim_fence *fence)
{
    fence->references++;
    return fence;
}

void qn_shim_fence_unref(struct qn_shim_fence *fence)
{
    if (fence && --fence->references == 0) {
        free(fence->failure);
        free(fence);
    }
}

bool qn_shim_fence_add(struct qn_host *device, struct qn_shim_fence **fence,
                       struct qn_shim_fence *other)
{
    if (!*fence || (*fence)->signalled) {
        qn_shim_fence_ref(other);
        qn_shim_fence_unref(*fence);
        *fence = other;
    } else if (!other->signalled && other != *fence) {
        struct qn_shim_fence *joined = qn_shim_fence_create(false);
        if (!joined)
            return false;
        joined->parts[0] = *fence;
        joined->parts[1] = qn_shim_fence_ref(other);
        qn_list_insert_before(&device->joined, &qn_shim_fence_ref(joined)->link);
        *fence = joined;
    }
    return true;
}

/* A fence is younger than its parts, so one pass is enough. */
void qn_shim_signal_joined(struct qn_host *device)
{
    QN_LIST_FOR_EACH(struct qn_shim_fence, fence, &device->joined) {
        struct qn_shim_fence *first = fence->parts[0], *second = fence->parts[1];
        if (!first->signalled || !second->signalled)
            continue;
        fence->signalled = true;
        fence->error = first->error ? first->error : second->error;
        qn_list_remove(&fence->link);
        qn_shim_fence_unref(first);
        qn_shim_fence_unref(second);
        qn_shim_fence_unref(fence);
    }
}
