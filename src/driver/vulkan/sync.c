/* Gives Mesa's fences and semaphores the device's sync objects. Mesa's own type would call the
 * kernel directly, and so could not reach the simulator's shim. */
#include "driver/vulkan/sync.h"

#include <errno.h>

#include "driver/vulkan/device.h"
#include "util/os_time.h"

struct qn_vk_sync {
    struct vk_sync vk;
    struct qn_timeline *timeline;
};

static struct qn_timeline **timeline_of(struct vk_sync *sync)
{
    return &container_of(sync, struct qn_vk_sync, vk)->timeline;
}

struct qn_point qn_vk_sync_point(struct vk_sync *sync, uint64_t value)
{
    return (struct qn_point){*timeline_of(sync), sync->flags & VK_SYNC_IS_TIMELINE ? value : 0};
}

static VkResult result_of(struct vk_device *device, int error)
{
    if (!error)
        return VK_SUCCESS;
    if (error == -ETIME)
        return VK_TIMEOUT;
    if (error == -ENOMEM)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    return vk_errorf(device, error == -EMFILE ? VK_ERROR_TOO_MANY_OBJECTS : VK_ERROR_UNKNOWN,
                     "a sync object failed: %s", strerror(-error));
}

static VkResult init(struct vk_device *base, struct vk_sync *sync, uint64_t value)
{
    struct qn_device *gpu = qn_vk_device(base)->gpu;
    *timeline_of(sync) = sync->flags & VK_SYNC_IS_TIMELINE ? qn_timeline_create(gpu, value)
                                                           : qn_timeline_create_binary(gpu, value);
    return *timeline_of(sync) ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

static void finish(UNUSED struct vk_device *device, struct vk_sync *sync)
{
    qn_timeline_destroy(*timeline_of(sync));
}

static VkResult signal_point(struct vk_device *device, struct vk_sync *sync, uint64_t value)
{
    return result_of(device, qn_timeline_signal(qn_vk_sync_point(sync, value)));
}

static VkResult get_value(struct vk_device *device, struct vk_sync *sync, uint64_t *value)
{
    return result_of(device, qn_timeline_query(*timeline_of(sync), value));
}

static VkResult reset(struct vk_device *device, struct vk_sync *sync)
{
    return result_of(device, qn_timeline_reset(*timeline_of(sync)));
}

static VkResult move(struct vk_device *device, struct vk_sync *to, struct vk_sync *from)
{
    return result_of(device, qn_timeline_move(*timeline_of(to), *timeline_of(from)));
}

static VkResult wait_many(struct vk_device *device, uint32_t count,
                          const struct vk_sync_wait *waits, enum vk_sync_wait_flags flags,
                          uint64_t deadline_ns)
{
    STACK_ARRAY(struct qn_point, points, count);
    if (!points)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        points[i] = qn_vk_sync_point(waits[i].sync, waits[i].wait_value);

    const uint64_t now_ns = os_time_get_nano();
    int error = qn_timelines_wait(points, count,
                                  (flags & VK_SYNC_WAIT_ANY ? QN_WAIT_ANY : 0) |
                                      (flags & VK_SYNC_WAIT_PENDING ? QN_WAIT_SUBMITTED : 0),
                                  deadline_ns > now_ns ? deadline_ns - now_ns : 0);
    STACK_ARRAY_FINISH(points);
    return result_of(device, error);
}

static VkResult import(struct vk_sync *sync, enum qn_timeline_file kind, int fd)
{
    return qn_timeline_import(*timeline_of(sync), kind, fd) ? VK_ERROR_INVALID_EXTERNAL_HANDLE
                                                            : VK_SUCCESS;
}

static VkResult import_object(UNUSED struct vk_device *device, struct vk_sync *sync, int fd)
{
    return import(sync, QN_FILE_OF_OBJECT, fd);
}

static VkResult import_fence(UNUSED struct vk_device *device, struct vk_sync *sync, int fd)
{
    return import(sync, QN_FILE_OF_FENCE, fd);
}

static VkResult export_object(struct vk_device *device, struct vk_sync *sync, int *fd)
{
    return result_of(device, qn_timeline_export(*timeline_of(sync), QN_FILE_OF_OBJECT, fd));
}

static VkResult export_fence(struct vk_device *device, struct vk_sync *sync, int *fd)
{
    return result_of(device, qn_timeline_export(*timeline_of(sync), QN_FILE_OF_FENCE, fd));
}

#define LOCAL_OPERATIONS                                                                           \
    .size = sizeof(struct qn_vk_sync),                                                             \
    .features = VK_SYNC_FEATURE_BINARY | VK_SYNC_FEATURE_TIMELINE | VK_SYNC_FEATURE_GPU_WAIT |     \
                VK_SYNC_FEATURE_GPU_MULTI_WAIT | VK_SYNC_FEATURE_CPU_WAIT |                        \
                VK_SYNC_FEATURE_CPU_RESET | VK_SYNC_FEATURE_CPU_SIGNAL |                           \
                VK_SYNC_FEATURE_WAIT_ANY | VK_SYNC_FEATURE_WAIT_PENDING,                           \
    .init = init, .finish = finish, .signal = signal_point, .get_value = get_value,                \
    .reset = reset, .move = move, .wait_many = wait_many

const struct vk_sync_type qn_vk_sync_type = {LOCAL_OPERATIONS};

const struct vk_sync_type qn_vk_shared_sync_type = {
    LOCAL_OPERATIONS,
    .import_opaque_fd = import_object,
    .export_opaque_fd = export_object,
    .import_sync_file = import_fence,
    .export_sync_file = export_fence,
};
