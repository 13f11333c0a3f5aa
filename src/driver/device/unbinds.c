/* Unbinds released addresses and timestamp buffers, late and many at a time.
 *
 * On the public M4 kernel every unbind first waits for all work of the address space, and fails if
 * that takes 35 s. So releasing only puts a thing on a list. The lists are unbound once the GPU is
 * idle, when that costs nothing, or else by an allocation that needs the room. Addresses go back to
 * their window only after their unbind has succeeded: binding over live pages would wait too, and
 * the guard page of the next buffer there would be mapped. */
#include <errno.h>
#include <inttypes.h>

#include "base/debug.h"
#include "driver/device/private.h"

/* A device that is always busy stalls once for each time that it releases this much. */
#define MAX_FRESH_B (UINT64_C(64) << 20)

/* The caller has the device's lock. */
static void list_range(struct qn_unbinds *unbinds, struct qn_range *range, enum qn_window window)
{
    range->next = unbinds->ranges[window];
    unbinds->ranges[window] = range;
    unbinds->any = true;
}

void qn_unbind_later(struct qn_device *device, struct qn_range *range, enum qn_window window)
{
    pthread_mutex_lock(&device->lock);
    list_range(&device->unbinds, range, window);
    device->unbinds.ranges_B += range->size_B;
    device->unbinds.fresh_B += range->size_B;
    pthread_mutex_unlock(&device->lock);
}

/* ---- Addresses ---- */

struct batch {
    struct qn_binding bindings[QN_BINDINGS_PER_REQUEST];
    struct qn_range *ranges[QN_BINDINGS_PER_REQUEST];
    enum qn_window windows[QN_BINDINGS_PER_REQUEST];
    unsigned count;
};

static void take_batch(struct qn_device *device, struct batch *batch)
{
    batch->count = 0;
    pthread_mutex_lock(&device->lock);
    for (unsigned window = 0; window < QN_WINDOW_COUNT; window++) {
        struct qn_range **list = &device->unbinds.ranges[window];
        for (; *list && batch->count < QN_BINDINGS_PER_REQUEST; *list = (*list)->next) {
            batch->bindings[batch->count] =
                (struct qn_binding){(*list)->address, (*list)->size_B, .bo = NULL};
            batch->ranges[batch->count] = *list;
            batch->windows[batch->count++] = window;
        }
    }
    pthread_mutex_unlock(&device->lock);
}

/* A request that failed may have been carried out in part. Unbinding twice does no harm. */
static void end_batch(struct qn_device *device, const struct batch *batch, bool is_unbound)
{
    pthread_mutex_lock(&device->lock);
    for (unsigned i = 0; i < batch->count; i++) {
        if (is_unbound) {
            device->unbinds.ranges_B -= batch->ranges[i]->size_B;
            qn_heap_free(&device->windows[batch->windows[i]], batch->ranges[i]);
        } else {
            list_range(&device->unbinds, batch->ranges[i], batch->windows[i]);
        }
    }
    pthread_mutex_unlock(&device->lock);
}

static int unbind_ranges(struct qn_device *device, bool *freed)
{
    struct batch batch;
    int error = 0;
    for (take_batch(device, &batch); batch.count; take_batch(device, &batch)) {
        error = qn_device_bind(device, batch.bindings, batch.count);
        end_batch(device, &batch, !error);
        if (error)
            break;
        *freed = true;
    }
    return error;
}

/* ---- Timestamp buffers ---- */

static bool make_room_for_timestamps(struct qn_device *device)
{
    struct qn_unbinds *unbinds = &device->unbinds;
    pthread_mutex_lock(&device->lock);
    const bool has_room = util_dynarray_ensure_cap(
        &unbinds->timestamps, (unbinds->bound_timestamps + 1) * sizeof(uint32_t));
    unbinds->bound_timestamps += has_room;
    pthread_mutex_unlock(&device->lock);
    return has_room;
}

static void forget_timestamps(struct qn_device *device)
{
    pthread_mutex_lock(&device->lock);
    device->unbinds.bound_timestamps--;
    pthread_mutex_unlock(&device->lock);
}

uint32_t qn_bo_bind_timestamps(struct qn_bo *bo)
{
    assert(!bo->is_part);
    struct drm_asahi_gem_bind_object bind = {.op = DRM_ASAHI_BIND_OBJECT_OP_BIND,
                                             .flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
                                             .handle = bo->handle,
                                             .range = bo->size_B};
    if (!make_room_for_timestamps(bo->device))
        return 0;
    do {
        if (!qn_device_ioctl(bo->device, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &bind))
            return bind.object_handle;
    } while (qn_unbind_now(bo->device));
    forget_timestamps(bo->device);
    return 0;
}

void qn_device_unbind_timestamps(struct qn_device *device, uint32_t handle)
{
    pthread_mutex_lock(&device->lock);
    util_dynarray_append(&device->unbinds.timestamps, uint32_t, handle);
    device->unbinds.any = true;
    pthread_mutex_unlock(&device->lock);
}

/* Gives 0 if there is none. */
static uint32_t take_timestamps(struct qn_device *device)
{
    struct util_dynarray *handles = &device->unbinds.timestamps;
    pthread_mutex_lock(&device->lock);
    const uint32_t handle = handles->size ? util_dynarray_pop(handles, uint32_t) : 0;
    pthread_mutex_unlock(&device->lock);
    return handle;
}

static int unbind_timestamps(struct qn_device *device, bool *freed)
{
    for (uint32_t handle; (handle = take_timestamps(device));) {
        struct drm_asahi_gem_bind_object unbind = {.op = DRM_ASAHI_BIND_OBJECT_OP_UNBIND,
                                                   .object_handle = handle};
        const int error = qn_device_ioctl(device, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &unbind);
        /* The public kernel drops the handle even in a try that fails. */
        if (error && error != -ENOENT) {
            qn_device_unbind_timestamps(device, handle);
            return error;
        }
        forget_timestamps(device);
        *freed = true;
    }
    return 0;
}

/* ---- When ---- */

bool qn_unbind_now(struct qn_device *device)
{
    bool freed = false;
    if (!device->unbinds.any)
        return false;
    if (qn_debug(QN_DEBUG_PERF) && !qn_device_is_idle(device))
        qn_log("unbinding %" PRIu64 " KiB of released memory, which may wait for the GPU",
               device->unbinds.ranges_B >> 10);

    device->unbinds.any = false;
    device->unbinds.fresh_B = 0;
    if (unbind_ranges(device, &freed) == 0)
        unbind_timestamps(device, &freed);
    return freed;
}

void qn_device_tidy(struct qn_device *device)
{
    if (device->unbinds.any && qn_device_is_idle(device))
        qn_unbind_now(device);
}

void qn_unbind_if_due(struct qn_device *device)
{
    if (device->unbinds.fresh_B > MAX_FRESH_B)
        qn_unbind_now(device);
    else
        qn_device_tidy(device);
}

void qn_unbinds_finish(struct qn_device *device)
{
    struct batch batch;
    bool freed;
    /* Timestamp buffers belong to the open file, which may live on. */
    unbind_timestamps(device, &freed);
    util_dynarray_fini(&device->unbinds.timestamps);
    for (take_batch(device, &batch); batch.count; take_batch(device, &batch))
        end_batch(device, &batch, true);
}
