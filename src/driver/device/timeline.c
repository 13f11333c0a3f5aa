/* Timelines, over DRM's sync objects. */
#include <errno.h>
#include <stdlib.h>

#include "driver/device/private.h"

struct qn_timeline *qn_timeline_create(struct qn_device *device, uint64_t first_value)
{
    struct drm_syncobj_create create = {0};
    struct qn_timeline *timeline = malloc(sizeof(*timeline));
    if (!timeline || qn_device_ioctl(device, DRM_IOCTL_SYNCOBJ_CREATE, &create)) {
        free(timeline);
        return NULL;
    }
    *timeline = (struct qn_timeline){device, create.handle};
    if (!qn_timeline_signal((struct qn_point){timeline, first_value}))
        return timeline;
    qn_timeline_destroy(timeline);
    return NULL;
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
 * would be for the newest. So that point never reaches the kernel. */
int qn_timeline_signal(struct qn_point point)
{
    struct drm_syncobj_timeline_array request = {.handles = (uintptr_t)&point.timeline->syncobj,
                                                 .points = (uintptr_t)&point.value,
                                                 .count_handles = 1};
    if (!point.value)
        return 0;
    return qn_device_ioctl(point.timeline->device, DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, &request);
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
        request.count_handles += point->value != 0;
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
