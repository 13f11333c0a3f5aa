/* Turns fences into sync files and back, and keeps the implicit fences of dma-bufs. */
#include "driver/device/sharing.h"

#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <unistd.h>

#include "driver/device/private.h"

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

static int export_syncobj(const struct qn_fence *fence)
{
    struct drm_syncobj_handle request = {.handle = fence->syncobj,
                                         .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
    return qn_device_ioctl(fence->device, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &request) ? -1
                                                                                    : request.fd;
}

int qn_fence_export(struct qn_device *device, const struct qn_fence *fence)
{
    if (fence)
        return export_syncobj(fence);

    struct qn_fence *signalled = qn_fence_create(device, DRM_SYNCOBJ_CREATE_SIGNALED);
    int sync_file = signalled ? export_syncobj(signalled) : -1;
    qn_fence_unref(signalled);
    return sync_file;
}

struct qn_fence *qn_fence_import(struct qn_device *device, int sync_file)
{
    struct qn_fence *fence = sync_file >= 0 ? qn_fence_create(device, 0) : NULL;
    if (!fence)
        return NULL;

    struct drm_syncobj_handle request = {.handle = fence->syncobj,
                                         .flags = DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE,
                                         .fd = sync_file};
    if (!qn_device_ioctl(device, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &request))
        return fence;
    qn_fence_unref(fence);
    return NULL;
}

static struct qn_fence *import_and_close(struct qn_device *device, int sync_file)
{
    struct qn_fence *fence = qn_fence_import(device, sync_file);
    close_if_open(sync_file);
    return fence;
}

struct qn_fence *qn_fence_join(const struct qn_fence *first, const struct qn_fence *second)
{
    int sync_file = export_syncobj(first);
    struct sync_merge_data merge = {.name = "quince", .fd2 = export_syncobj(second)};
    int error = qn_retry_ioctl(sync_file, SYNC_IOC_MERGE, &merge);
    close_if_open(sync_file);
    close_if_open(merge.fd2);
    return error ? NULL : import_and_close(first->device, merge.fence);
}

/* No descriptor is kept for a buffer: a compositor may have more buffers than descriptors. */
static bool dma_buf_ioctl(const struct qn_bo *bo, unsigned long request, void *argument)
{
    int dma_buf = qn_bo_export(bo);
    int error = qn_retry_ioctl(dma_buf, request, argument);
    close_if_open(dma_buf);
    return !error;
}

static uint32_t access_flags(bool writes)
{
    return writes ? DMA_BUF_SYNC_WRITE : DMA_BUF_SYNC_READ;
}

struct qn_fence *qn_bo_implicit_fence(const struct qn_bo *bo, bool writes)
{
    struct dma_buf_export_sync_file request = {.flags = access_flags(writes)};
    return dma_buf_ioctl(bo, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &request)
               ? import_and_close(bo->device, request.fd)
               : NULL;
}

bool qn_bo_add_implicit_fence(const struct qn_bo *bo, const struct qn_fence *fence, bool writes)
{
    struct dma_buf_import_sync_file request = {access_flags(writes), export_syncobj(fence)};
    bool added = dma_buf_ioctl(bo, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &request);
    close_if_open(request.fd);
    return added;
}
