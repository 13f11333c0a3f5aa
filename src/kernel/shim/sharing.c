/* dma-bufs, sync files and shared sync objects. */
#include "kernel/shim/sharing.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <stdlib.h>

#include "kernel/shim/buffer.h"
#include "kernel/shim/sync.h"

/* A client has one handle for a buffer, however often it imports it. */
struct shared_handle {
    struct qn_interval place; /* the buffer's */
    uint32_t handle;
};

static struct shared_handle *find_shared(const struct qn_shim_file *file,
                                         const struct qn_shim_buffer *buffer)
{
    return (struct shared_handle *)qn_intervals_find(&file->shared_handles, buffer->place.start);
}

static bool remember_shared(struct qn_shim_file *file, const struct qn_shim_buffer *buffer,
                            uint32_t handle)
{
    struct shared_handle *shared = malloc(sizeof(*shared));
    if (shared) {
        *shared = (struct shared_handle){buffer->place, handle};
        qn_intervals_insert(&file->shared_handles, &shared->place);
    }
    return shared;
}

void qn_shim_forget_shared(struct qn_shim_file *file, const struct qn_shim_buffer *buffer)
{
    struct shared_handle *shared = find_shared(file, buffer);
    if (shared)
        qn_intervals_remove(&file->shared_handles, &shared->place);
    free(shared);
}

void qn_shim_forget_all_shared(struct qn_shim_file *file)
{
    QN_INTERVALS_FOR_EACH(struct shared_handle, shared, &file->shared_handles) {
        qn_intervals_remove(&file->shared_handles, &shared->place);
        free(shared);
    }
}

static int store_descriptor(int descriptor, __s32 *fd)
{
    if (descriptor >= 0)
        *fd = descriptor;
    return QN_MIN(descriptor, 0);
}

/* Drops the caller's reference to the fence, which is NULL if memory ran out. */
static int export_fence(struct qn_host *device, struct qn_shim_fence *fence, __s32 *fd)
{
    int descriptor =
        fence ? qn_shim_descriptor_create(device, QN_SHIM_FD_SYNC_FILE, fence, true) : -ENOMEM;
    if (descriptor < 0)
        qn_shim_fence_unref(fence);
    return store_descriptor(descriptor, fd);
}

static int refuse_descriptor(int fd)
{
    return qn_shim_refuse(EINVAL, "descriptor %d is not one that this process exported", fd);
}

int qn_shim_prime_export(struct qn_shim_file *file, struct drm_prime_handle *request)
{
    struct qn_shim_buffer *buffer = qn_handles_find(&file->buffers, request->handle);
    if (!buffer)
        return qn_shim_refuse(ENOENT, "there is no buffer %u", request->handle);
    if (buffer->private_to || request->flags & ~(O_CLOEXEC | O_RDWR))
        return qn_shim_refuse(EINVAL, "a private buffer cannot be exported, nor with such flags");
    if (!find_shared(file, buffer) && !remember_shared(file, buffer, request->handle))
        return -ENOMEM;

    int descriptor = qn_shim_descriptor_create(file->device, QN_SHIM_FD_BUFFER, buffer,
                                               request->flags & O_CLOEXEC);
    if (descriptor >= 0)
        qn_shim_buffer_ref(buffer);
    return store_descriptor(descriptor, &request->fd);
}

int qn_shim_prime_import(struct qn_shim_file *file, struct drm_prime_handle *request)
{
    struct qn_shim_buffer *buffer =
        qn_shim_descriptor_object(file->device, request->fd, QN_SHIM_FD_BUFFER);
    if (!buffer)
        return refuse_descriptor(request->fd);

    const struct shared_handle *known = find_shared(file, buffer);
    if (known) {
        request->handle = known->handle;
        return 0;
    }
    if (!(request->handle = qn_handles_add(&file->buffers, buffer)) ||
        !remember_shared(file, buffer, request->handle)) {
        qn_handles_remove(&file->buffers, request->handle);
        return -ENOMEM;
    }
    qn_shim_buffer_ref(buffer);
    return 0;
}

int qn_shim_syncobj_export(struct qn_shim_file *file, struct drm_syncobj_handle *request)
{
    void *syncobj = qn_handles_find(&file->syncobjs, request->handle);
    if (request->pad || request->flags & ~DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE)
        return qn_shim_refuse(EINVAL, "malformed request to export a sync object");

    if (request->flags) {
        struct qn_shim_fence *fence = NULL;
        int error = qn_shim_sync_get(file, request->handle, 0, &fence);
        return error ? error : export_fence(file->device, fence, &request->fd);
    }
    if (!syncobj)
        return qn_shim_refuse(EINVAL, "there is no sync object %u", request->handle);
    int descriptor = qn_shim_descriptor_create(file->device, QN_SHIM_FD_SYNCOBJ, syncobj, true);
    if (descriptor >= 0)
        qn_shim_syncobj_ref(syncobj);
    return store_descriptor(descriptor, &request->fd);
}

int qn_shim_syncobj_import(struct qn_shim_file *file, struct drm_syncobj_handle *request)
{
    if (request->pad || request->flags & ~DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE)
        return qn_shim_refuse(EINVAL, "malformed request to import a sync object");
    void *object = qn_shim_descriptor_object(
        file->device, request->fd, request->flags ? QN_SHIM_FD_SYNC_FILE : QN_SHIM_FD_SYNCOBJ);
    if (!object)
        return refuse_descriptor(request->fd);

    if (request->flags)
        return qn_shim_sync_set(file, request->handle, 0, object);
    if (!(request->handle = qn_handles_add(&file->syncobjs, object)))
        return -ENOMEM;
    qn_shim_syncobj_ref(object);
    return 0;
}

static int merge(struct qn_host *device, struct qn_shim_fence *fence,
                 struct sync_merge_data *request)
{
    struct qn_shim_fence *other =
        qn_shim_descriptor_object(device, request->fd2, QN_SHIM_FD_SYNC_FILE);
    if (!other || request->flags || request->pad)
        return -EINVAL;

    qn_shim_fence_ref(fence);
    if (qn_shim_fence_add(device, &fence, other))
        return export_fence(device, fence, &request->fence);
    qn_shim_fence_unref(fence);
    return -ENOMEM;
}

static int describe_fence(const struct qn_shim_fence *fence, struct sync_file_info *info)
{
    if (info->flags || info->pad)
        return -EINVAL;
    info->status = fence->error ? fence->error : fence->signalled;
    if (info->num_fences && info->sync_fence_info) {
        *(struct sync_fence_info *)qn_shim_user_pointer(info->sync_fence_info) =
            (struct sync_fence_info){.status = info->status};
    }
    info->num_fences = 1;
    return 0;
}

/* A dma-buf has one fence for all who use it: to order readers too is safe. */
static int buffer_ioctl(struct qn_host *device, struct qn_shim_buffer *buffer,
                        unsigned long request, void *argument)
{
    if (request == DMA_BUF_IOCTL_EXPORT_SYNC_FILE) {
        struct dma_buf_export_sync_file *export = argument;
        return export_fence(
            device, buffer->fence ? qn_shim_fence_ref(buffer->fence) : qn_shim_fence_create(true),
            &export->fd);
    }
    if (request == DMA_BUF_IOCTL_IMPORT_SYNC_FILE) {
        const struct dma_buf_import_sync_file *import = argument;
        struct qn_shim_fence *fence =
            qn_shim_descriptor_object(device, import->fd, QN_SHIM_FD_SYNC_FILE);
        if (!fence)
            return -EINVAL;
        return qn_shim_fence_add(device, &buffer->fence, fence) ? 0 : -ENOMEM;
    }
    if (request != DMA_BUF_IOCTL_SYNC)
        return -ENOTTY;
    while (buffer->fence && !buffer->fence->signalled)
        pthread_cond_wait(&device->fence_changed, &device->lock);
    return 0;
}

int qn_shim_shared_ioctl(struct qn_host *device, const struct qn_shim_descriptor *descriptor,
                         unsigned long request, void *argument)
{
    if (!argument)
        return -EFAULT;
    if (descriptor->kind == QN_SHIM_FD_BUFFER)
        return buffer_ioctl(device, descriptor->object, request, argument);
    if (descriptor->kind == QN_SHIM_FD_SYNC_FILE && request == SYNC_IOC_MERGE)
        return merge(device, descriptor->object, argument);
    if (descriptor->kind == QN_SHIM_FD_SYNC_FILE && request == SYNC_IOC_FILE_INFO)
        return describe_fence(descriptor->object, argument);
    return -ENOTTY;
}
