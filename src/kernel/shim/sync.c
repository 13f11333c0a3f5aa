/* Sync objects, with the behaviour of the DRM core's. */
#include "kernel/shim/sync.h"

#include <stdlib.h>

#include "base/clock.h"

struct timeline_point {
    uint64_t value;
    struct qn_shim_fence *fence;
    struct qn_shim_fence *chain; /* of this point and all before it; NULL until one is needed */
};

/* Points in rising order. A binary object has at most one, of value 0. */
struct syncobj {
    struct timeline_point *points;
    uint32_t count, capacity;
    unsigned references;
};

/* ---- Points ---- */

static void drop_first_points(struct syncobj *syncobj, uint32_t count)
{
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++) {
        qn_shim_fence_unref(syncobj->points[i].fence);
        qn_shim_fence_unref(syncobj->points[i].chain);
    }
    syncobj->count -= count;
    memmove(syncobj->points, syncobj->points + count,
            syncobj->count * sizeof(struct timeline_point));
}

/* A point counts as signalled only when all before it are. */
static uint32_t signalled_points(const struct syncobj *syncobj)
{
    uint32_t count = 0;
    while (count < syncobj->count && syncobj->points[count].fence->signalled)
        count++;
    return count;
}

/* The index of the point that a wait for `value` waits for; `count` if none is there yet. */
static uint32_t find_point(const struct syncobj *syncobj, uint64_t value)
{
    if (!value)
        return syncobj->count ? syncobj->count - 1 : 0;
    uint32_t index = 0;
    while (index < syncobj->count && syncobj->points[index].value < value)
        index++;
    return index;
}

static bool reserve_points(struct syncobj *syncobj, uint32_t count)
{
    if (syncobj->capacity - syncobj->count >= count)
        return true;
    uint32_t capacity = 2 * syncobj->count + count;
    struct timeline_point *points = reallocarray(syncobj->points, capacity, sizeof(*points));
    if (!points)
        return false;
    syncobj->points = points;
    syncobj->capacity = capacity;
    return true;
}

static void add_point(struct syncobj *syncobj, uint64_t value, struct qn_shim_fence *fence)
{
    fence->references++;
    drop_first_points(syncobj, value ? QN_MAX(signalled_points(syncobj), 1u) - 1 : syncobj->count);
    if (syncobj->count)
        value = QN_MAX(value, syncobj->points[syncobj->count - 1].value);
    syncobj->points[syncobj->count++] = (struct timeline_point){value, fence, NULL};
}

void qn_shim_syncobj_ref(void *object)
{
    ((struct syncobj *)object)->references++;
}

void qn_shim_syncobj_unref(void *object)
{
    struct syncobj *syncobj = object;
    if (--syncobj->references)
        return;
    drop_first_points(syncobj, syncobj->count);
    free(syncobj->points);
    free(syncobj);
}

static struct syncobj *find(struct qn_shim_file *file, uint32_t handle)
{
    struct syncobj *syncobj = qn_handles_find(&file->syncobjs, handle);
    if (!syncobj)
        qn_shim_refuse(ENOENT, "there is no sync object %u", handle);
    return syncobj;
}

/* Each chain is built on the one before, so a wait for every point makes one fence for each. */
static bool make_chains(struct qn_host *device, struct timeline_point *points, uint32_t last)
{
    uint32_t next = last + 1;
    while (next && !points[next - 1].chain)
        next--;
    for (; next <= last; next++) {
        struct qn_shim_fence *chain = next ? qn_shim_fence_ref(points[next - 1].chain) : NULL;
        if (!qn_shim_fence_add(device, &chain, points[next].fence)) {
            qn_shim_fence_unref(chain);
            return false;
        }
        points[next].chain = chain;
    }
    return true;
}

int qn_shim_sync_get(struct qn_shim_file *file, uint32_t handle, uint64_t value,
                     struct qn_shim_fence **fence)
{
    const struct syncobj *syncobj = find(file, handle);
    if (!syncobj)
        return -ENOENT;
    uint32_t last = find_point(syncobj, value);
    if (last == syncobj->count)
        return qn_shim_refuse(EINVAL, "nothing will signal sync object %u", handle);

    if (make_chains(file->device, syncobj->points, last) &&
        qn_shim_fence_add(file->device, fence, syncobj->points[last].chain))
        return 0;
    qn_shim_fence_unref(*fence);
    *fence = NULL;
    return -ENOMEM;
}

int qn_shim_sync_set(struct qn_shim_file *file, uint32_t handle, uint64_t value,
                     struct qn_shim_fence *fence)
{
    struct syncobj *syncobj = find(file, handle);
    if (!syncobj || !reserve_points(syncobj, 1))
        return syncobj ? -ENOMEM : -ENOENT;
    add_point(syncobj, value, fence);
    pthread_cond_broadcast(&file->device->fence_changed);
    return 0;
}

/* ---- Submissions ---- */

static int find_for_submission(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                               struct syncobj **syncobj)
{
    *syncobj = find(file, sync->handle);
    if (!*syncobj)
        return -ENOENT;
    if (sync->sync_type != DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ &&
        (sync->sync_type != DRM_ASAHI_SYNC_SYNCOBJ || sync->timeline_value))
        return qn_shim_refuse(EINVAL, "malformed use of sync object %u", sync->handle);
    return 0;
}

int qn_shim_sync_wait_for(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                          struct qn_shim_fence **fence)
{
    struct syncobj *syncobj;
    int error = find_for_submission(file, sync, &syncobj);
    return error ? error : qn_shim_sync_get(file, sync->handle, sync->timeline_value, fence);
}

int qn_shim_sync_prepare_signal(struct qn_shim_file *file, const struct drm_asahi_sync *sync,
                                uint32_t count)
{
    struct syncobj *syncobj;
    int error = find_for_submission(file, sync, &syncobj);
    return error || reserve_points(syncobj, count) ? error : -ENOMEM;
}

int qn_shim_failure(struct qn_shim_file *file, uint32_t handle, char **text)
{
    pthread_mutex_lock(&file->device->lock);
    const struct syncobj *syncobj = find(file, handle);
    const struct qn_shim_fence *fence =
        syncobj && syncobj->count ? syncobj->points[syncobj->count - 1].fence : NULL;
    int error = fence ? fence->error : 0;
    *text = fence && fence->failure ? strdup(fence->failure) : NULL;
    pthread_mutex_unlock(&file->device->lock);
    return error;
}

/* ---- Requests ---- */

struct point_list {
    const uint32_t *handles;
    const uint64_t *values; /* NULL for all 0 */
    uint32_t count;
};

static struct point_list point_list(uint64_t handles, uint64_t values, uint32_t count)
{
    return (struct point_list){qn_shim_user_pointer(handles), qn_shim_user_pointer(values), count};
}

static uint64_t value_at(struct point_list list, uint32_t index)
{
    return list.values ? list.values[index] : 0;
}

static int check_list(struct qn_shim_file *file, struct point_list list, uint32_t unknown_flags)
{
    if (!list.count || !list.handles || unknown_flags)
        return qn_shim_refuse(EINVAL, "malformed list of sync objects");
    for (uint32_t i = 0; i < list.count; i++) {
        if (!find(file, list.handles[i]))
            return -ENOENT;
    }
    return 0;
}

static int signal_list(struct qn_shim_file *file, struct point_list list, uint32_t unknown_flags)
{
    int error = check_list(file, list, unknown_flags);
    for (uint32_t i = 0; i < list.count && !error; i++)
        error = reserve_points(find(file, list.handles[i]), list.count) ? 0 : -ENOMEM;
    if (error)
        return error;

    struct qn_shim_fence *fence = qn_shim_fence_create(true);
    if (!fence)
        return -ENOMEM;
    for (uint32_t i = 0; i < list.count; i++)
        add_point(find(file, list.handles[i]), value_at(list, i), fence);
    qn_shim_fence_unref(fence);
    pthread_cond_broadcast(&file->device->fence_changed);
    return 0;
}

int qn_shim_syncobj_signal(struct qn_shim_file *file, struct drm_syncobj_array *request)
{
    return signal_list(file, point_list(request->handles, 0, request->count_handles), request->pad);
}

int qn_shim_timeline_signal(struct qn_shim_file *file, struct drm_syncobj_timeline_array *request)
{
    return signal_list(file, point_list(request->handles, request->points, request->count_handles),
                       request->flags);
}

int qn_shim_syncobj_create(struct qn_shim_file *file, struct drm_syncobj_create *request)
{
    if (request->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
        return qn_shim_refuse(EINVAL, "unknown sync object flags");
    struct syncobj *syncobj = calloc(1, sizeof(*syncobj));
    if (!syncobj || !(request->handle = qn_handles_add(&file->syncobjs, syncobj))) {
        free(syncobj);
        return -ENOMEM;
    }

    syncobj->references = 1;
    struct point_list list = {.handles = &request->handle, .count = 1};
    int error = request->flags ? signal_list(file, list, 0) : 0;
    if (error)
        qn_shim_syncobj_unref(qn_handles_remove(&file->syncobjs, request->handle));
    return error;
}

int qn_shim_syncobj_destroy(struct qn_shim_file *file, struct drm_syncobj_destroy *request)
{
    if (request->pad || !find(file, request->handle))
        return -EINVAL;
    qn_shim_syncobj_unref(qn_handles_remove(&file->syncobjs, request->handle));
    return 0;
}

int qn_shim_syncobj_reset(struct qn_shim_file *file, struct drm_syncobj_array *request)
{
    struct point_list list = point_list(request->handles, 0, request->count_handles);
    int error = check_list(file, list, request->pad);
    for (uint32_t i = 0; i < list.count && !error; i++) {
        struct syncobj *syncobj = find(file, list.handles[i]);
        drop_first_points(syncobj, syncobj->count);
    }
    return error;
}

int qn_shim_syncobj_transfer(struct qn_shim_file *file, struct drm_syncobj_transfer *request)
{
    struct qn_shim_fence *fence = NULL;
    if (request->pad || request->flags)
        return qn_shim_refuse(EINVAL, "unsupported flags for a transfer");

    int error = qn_shim_sync_get(file, request->src_handle, request->src_point, &fence);
    if (!error)
        error = qn_shim_sync_set(file, request->dst_handle, request->dst_point, fence);
    qn_shim_fence_unref(fence);
    return error;
}

int qn_shim_timeline_query(struct qn_shim_file *file, struct drm_syncobj_timeline_array *request)
{
    struct point_list list = point_list(request->handles, 0, request->count_handles);
    uint64_t *values = qn_shim_user_pointer(request->points);
    if (!values)
        return -EFAULT;

    int error = check_list(file, list, request->flags & ~DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED);
    for (uint32_t i = 0; i < list.count && !error; i++) {
        const struct syncobj *syncobj = find(file, list.handles[i]);
        uint32_t reached = request->flags ? syncobj->count : signalled_points(syncobj);
        values[i] = reached ? syncobj->points[reached - 1].value : 0;
    }
    return error;
}

/* Gives 0 if the wait is over, -ETIME if it is not, or another error. */
static int poll_list(struct qn_shim_file *file, struct point_list list, uint32_t flags,
                     uint32_t *first_ready)
{
    uint32_t ready_count = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        const struct syncobj *syncobj = find(file, list.handles[i]);
        if (!syncobj)
            return -ENOENT;

        uint32_t index = find_point(syncobj, value_at(list, i));
        bool available = index < syncobj->count;
        if (!available && !(flags & ~DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL))
            return qn_shim_refuse(EINVAL, "nothing will signal sync object %u", list.handles[i]);
        bool ready = flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE
                         ? available
                         : index < signalled_points(syncobj);
        if (ready && ready_count++ == 0)
            *first_ready = i;
    }
    return ready_count >= (flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? list.count : 1) ? 0 : -ETIME;
}

static int wait_for_list(struct qn_shim_file *file, struct point_list list, uint32_t flags,
                         int64_t deadline_ns, uint32_t *first_ready)
{
    const struct timespec deadline = {deadline_ns / QN_NS_PER_S, deadline_ns % QN_NS_PER_S};
    int result = check_list(file, list,
                            flags & ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL |
                                      DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                                      DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE));
    if (result)
        return result;
    while ((result = poll_list(file, list, flags, first_ready)) == -ETIME && deadline_ns > 0 &&
           qn_clock_ns() < deadline_ns)
        pthread_cond_timedwait(&file->device->fence_changed, &file->device->lock, &deadline);
    return result;
}

int qn_shim_syncobj_wait(struct qn_shim_file *file, struct drm_syncobj_wait *request)
{
    return wait_for_list(file, point_list(request->handles, 0, request->count_handles),
                         request->flags, request->timeout_nsec, &request->first_signaled);
}

int qn_shim_timeline_wait(struct qn_shim_file *file, struct drm_syncobj_timeline_wait *request)
{
    return wait_for_list(file,
                         point_list(request->handles, request->points, request->count_handles),
                         request->flags, request->timeout_nsec, &request->first_signaled);
}
