/* Timelines, over DRM's sync objects. */
#include <errno.h>
#include <stdlib.h>

#include "driver/device/private.h"

static struct qn_timeline *create(struct qn_device *device, bool is_binary, uint32_t flags)
{
    struct drm_syncobj_create create = {.flags = flags};
    struct qn_timeline *timeline = malloc(sizeof(*timeline));
    if (!timeline || qn_device_ioctl(device, DRM_IOCTL_SYNCOBJ_CREATE, &create)) {
        free(timeline);
        return NULL;
    }
    *timeline = (struct qn_timeline){device, create.handle, is_binary};
    return timeline;
}

struct qn_timeline *qn_timeline_create(struct qn_device *device, uint64_t first_value)
{
    struct qn_timeline *timeline = create(device, false, 0);
    if (!timeline || !qn_timeline_signal((struct qn_point){timeline, first_value}))
        return timeline;
    qn_timeline_destroy(timeline);
    return NULL;
}

struct qn_timeline *qn_timeline_create_binary(struct qn_device *device, bool is_signalled)
{
    return create(device, true, is_signalled ? DRM_SYNCOBJ_CREATE_SIGNALED : 0);
}

static int change_whole(struct qn_timeline *timeline, unsigned long request)
{
    struct drm_syncobj_array one = {.handles = (uintptr_t)&timeline->syncobj, .count_handles = 1};
    return qn_device_ioctl(timeline->device, request, &one);
}

void qn_timeline_destroy(struct qn_timeline *timeline)
{
    if (!timeline)
        return;
    qn_device_ioctl(timeline->device, DRM_IOCTL_SYNCOBJ_DESTROY,
                    &(struct drm_syncobj_destroy){.handle = timeline->syncobj});
    free(timeline);
}

/* To DRM, point 0 means the whole object: a signal would replace every other point, and a wait
 * would be for the newest. So it reaches the kernel only for a binary timeline. */
int qn_timeline_signal(struct qn_point point)
{
    struct drm_syncobj_timeline_array request = {.handles = (uintptr_t)&point.timeline->syncobj,
                                                 .points = (uintptr_t)&point.value,
                                                 .count_handles = 1};
    if (!point.value)
        return point.timeline->is_binary ? change_whole(point.timeline, DRM_IOCTL_SYNCOBJ_SIGNAL)
                                         : 0;
    return qn_device_ioctl(point.timeline->device, DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, &request);
}

static int transfer(struct qn_point to, uint32_t from)
{
    struct drm_syncobj_transfer request = {
        .src_handle = from, .dst_handle = to.timeline->syncobj, .dst_point = to.value};
    return qn_device_ioctl(to.timeline->device, DRM_IOCTL_SYNCOBJ_TRANSFER, &request);
}

int qn_timeline_signal_after(struct qn_point point, const struct qn_fence *fence)
{
    return qn_point_is_real(point) ? transfer(point, fence->syncobj) : 0;
}

int qn_timeline_reset(struct qn_timeline *timeline)
{
    return change_whole(timeline, DRM_IOCTL_SYNCOBJ_RESET);
}

int qn_timeline_move(struct qn_timeline *to, struct qn_timeline *from)
{
    int error = transfer((struct qn_point){to, 0}, from->syncobj);
    return error ? error : qn_timeline_reset(from);
}

int qn_timeline_export(struct qn_timeline *timeline, enum qn_timeline_file kind, int *fd)
{
    struct drm_syncobj_handle request = {
        .handle = timeline->syncobj,
        .flags = kind == QN_FILE_OF_FENCE ? DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE : 0,
        .fd = -1,
    };
    int error = qn_device_ioctl(timeline->device, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &request);
    *fd = request.fd;
    return error;
}

int qn_timeline_import(struct qn_timeline *timeline, enum qn_timeline_file kind, int fd)
{
    struct drm_syncobj_handle request = {
        .handle = timeline->syncobj,
        .flags = kind == QN_FILE_OF_FENCE ? DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE : 0,
        .fd = fd,
    };
    int error = qn_device_ioctl(timeline->device, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &request);
    if (!error && kind == QN_FILE_OF_OBJECT) {
        qn_device_ioctl(timeline->device, DRM_IOCTL_SYNCOBJ_DESTROY,
                        &(struct drm_syncobj_destroy){.handle = timeline->syncobj});
        timeline->syncobj = request.handle;
    }
    return error;
}

int qn_timeline_query(struct qn_timeline *timeline, uint64_t *value)
{
    struct drm_syncobj_timeline_array request = {
        .handles = (uintptr_t)&timeline->syncobj, .points = (uintptr_t)value, .count_handles = 1};
    return qn_device_ioctl(timeline->device, DRM_IOCTL_SYNCOBJ_QUERY, &request);
}

int qn_timelines_wait(const struct qn_point *points, unsigned count, uint32_t flags,
                      uint64_t timeout_ns)
{
    uint64_t *values = calloc(count + 1, sizeof(uint64_t) + sizeof(uint32_t));
    if (!values)
        return -ENOMEM;
    uint32_t *handles = (uint32_t *)(values + count);
    struct drm_syncobj_timeline_wait request = {
        .handles = (uintptr_t)handles,
        .points = (uintptr_t)values,
        .timeout_nsec = qn_deadline_after(timeout_ns),
        .flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                 (flags & QN_WAIT_ANY ? 0 : DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL) |
                 (flags & QN_WAIT_SUBMITTED ? DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE : 0),
    };
    for (const struct qn_point *point = points; point < points + count; point++) {
        values[request.count_handles] = point->value;
        handles[request.count_handles] = point->timeline->syncobj;
        request.count_handles += qn_point_is_real(*point);
    }

    bool is_over = !request.count_handles || (flags & QN_WAIT_ANY && request.count_handles < count);
    int error = is_over ? 0
                        : qn_device_ioctl(points->timeline->device, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT,
                                          &request);
    free(values);
    if (!error && !is_over && timeout_ns)
        qn_device_tidy(points->timeline->device);
    return error;
}
