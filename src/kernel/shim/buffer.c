/* Buffer objects in the machine's memory. */
#include "kernel/shim/buffer.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "kernel/shim/mirror.h"
#include "kernel/shim/public.h"
#include "kernel/shim/sharing.h"
#include "kernel/shim/submit.h"

#define HUGE_PAGE_B (2u << 20)

/* Memory that has been freed comes back when the jobs that can reach it end, so that is worth
 * waiting for. It drops the lock. */
static struct qn_shim_extent *await_memory(struct qn_host *device, uint64_t size_B)
{
    struct qn_shim_extent *extent;
    while (!(extent = qn_shim_memory_alloc(&device->memory, size_B)) &&
           !qn_list_is_empty(&device->dying) && !qn_list_is_empty(&device->running))
        pthread_cond_wait(&device->fence_changed, &device->lock);
    return extent;
}

static struct qn_shim_buffer *allocate(struct qn_host *device, uint64_t size_B)
{
    struct qn_shim_extent *extent = await_memory(device, size_B);
    if (!extent)
        return NULL;
    struct qn_shim_buffer *buffer = malloc(sizeof(*buffer));
    uint8_t *bytes = buffer && device->tap ? qn_shim_mirror_create(size_B) : extent->bytes;
    if (!buffer || !bytes) {
        free(buffer);
        qn_shim_memory_free(&device->memory, extent);
        return NULL;
    }

    *buffer = (struct qn_shim_buffer){
        .place = {.start = (uintptr_t)bytes, .end = (uintptr_t)bytes + size_B},
        .device = device,
        .extent = extent,
        .bytes = bytes,
        .size_B = size_B,
        .references = 1};
    if (size_B >= HUGE_PAGE_B)
        madvise(extent->bytes, size_B, MADV_HUGEPAGE);
    pthread_mutex_lock(&device->buffers_lock);
    qn_intervals_insert(&device->buffers, &buffer->place);
    pthread_mutex_unlock(&device->buffers_lock);
    return buffer;
}

struct qn_shim_buffer *qn_shim_buffer_ref(struct qn_shim_buffer *buffer)
{
    buffer->references++;
    return buffer;
}

/* A simulated job keeps its translations to its end, and a dead GPU may never stop. */
static bool is_reachable(const struct qn_host *device, const struct qn_shim_extent *extent)
{
    const struct qn_shim_submission *oldest =
        qn_list_first(&device->running, offsetof(struct qn_shim_submission, link));

    if (!device->machine || !extent->reachable_by)
        return false;
    return device->death || (oldest && oldest->number <= extent->reachable_by);
}

void qn_shim_retire(struct qn_host *device, struct qn_shim_extent *extent)
{
    if (is_reachable(device, extent))
        qn_list_insert_before(&device->dying, &extent->link);
    else
        qn_shim_memory_free(&device->memory, extent);
}

void qn_shim_free_dying(struct qn_host *device)
{
    QN_LIST_FOR_EACH(struct qn_shim_extent, extent, &device->dying) {
        if (is_reachable(device, extent))
            return;
        qn_list_remove(&extent->link);
        qn_shim_memory_free(&device->memory, extent);
    }
}

void qn_shim_buffer_unref(void *object)
{
    struct qn_shim_buffer *buffer = object;
    if (!buffer || --buffer->references)
        return;
    struct qn_host *device = buffer->device;
    pthread_mutex_lock(&device->buffers_lock);
    qn_intervals_remove(&device->buffers, &buffer->place);
    pthread_mutex_unlock(&device->buffers_lock);

    if (buffer->bytes != buffer->extent->bytes)
        qn_shim_mirror_destroy(buffer->bytes, buffer->size_B);
    qn_shim_fence_unref(buffer->fence);
    qn_shim_retire(device, buffer->extent);
    free(buffer);
}

void qn_shim_buffer_unbound(struct qn_shim_buffer *buffer)
{
    buffer->extent->reachable_by = buffer->device->started;
    qn_shim_buffer_unref(buffer);
}

static int refuse_handle(uint32_t handle)
{
    return qn_shim_refuse(ENOENT, "there is no buffer %u", handle);
}

int qn_shim_buffer_find_range(struct qn_shim_file *file, uint32_t handle, uint64_t offset_B,
                              uint64_t size_B, struct qn_shim_buffer **buffer)
{
    *buffer = qn_handles_find(&file->buffers, handle);
    if (!*buffer)
        return refuse_handle(handle);
    if (!size_B || !qn_shim_is_page_aligned(offset_B | size_B))
        return qn_shim_refuse(EINVAL, "a range of buffer %u is not whole pages", handle);
    if (offset_B > (*buffer)->size_B || size_B > (*buffer)->size_B - offset_B)
        return qn_shim_refuse(EINVAL, "a range passes the end of buffer %u", handle);
    return 0;
}

int qn_shim_gem_create(struct qn_shim_file *file, struct drm_asahi_gem_create *request)
{
    bool is_private = request->flags & DRM_ASAHI_GEM_VM_PRIVATE;
    if (request->pad || request->flags & ~(DRM_ASAHI_GEM_WRITEBACK | DRM_ASAHI_GEM_VM_PRIVATE))
        return qn_shim_refuse(EINVAL, "unknown buffer flags");
    if (!request->size || request->size > QN_HW_VM_END)
        return qn_shim_refuse(EINVAL, "a buffer cannot have %llu bytes", request->size);
    if (!is_private && request->vm_id)
        return qn_shim_refuse(EINVAL, "only a private buffer names an address space");

    const struct qn_shim_space *space = NULL;
    if (is_private && !(space = qn_shim_space_find(file, request->vm_id)))
        return -ENOENT;

    const uint64_t private_to = space ? space->serial : 0;
    struct qn_shim_buffer *buffer =
        allocate(file->device, qn_align(request->size, QN_HW_PAGE_SIZE_B));
    if (!buffer || !(request->handle = qn_handles_add(&file->buffers, buffer))) {
        qn_shim_buffer_unref(buffer);
        return qn_shim_refuse(ENOMEM, "no memory for a buffer of %llu bytes", request->size);
    }
    buffer->private_to = private_to;
    return 0;
}

int qn_shim_gem_close(struct qn_shim_file *file, struct drm_gem_close *request)
{
    struct qn_shim_buffer *buffer = qn_handles_remove(&file->buffers, request->handle);
    if (!buffer)
        return qn_shim_refuse(EINVAL, "there is no buffer %u", request->handle);
    qn_shim_forget_shared(file, buffer);
    qn_shim_buffer_unref(buffer);
    return 0;
}

int qn_shim_gem_mmap_offset(struct qn_shim_file *file, struct drm_asahi_gem_mmap_offset *request)
{
    if (request->flags)
        return qn_shim_refuse(EINVAL, "unknown mapping flags");
    if (!qn_handles_find(&file->buffers, request->handle))
        return refuse_handle(request->handle);
    request->offset = (uint64_t)request->handle * QN_HW_PAGE_SIZE_B;
    return 0;
}

void *qn_shim_map(struct qn_shim_file *file, uint64_t offset, uint64_t size_B)
{
    uint64_t handle = offset / QN_HW_PAGE_SIZE_B;
    if (!qn_shim_is_page_aligned(offset) || handle > UINT32_MAX)
        return NULL;

    pthread_mutex_lock(&file->device->lock);
    struct qn_shim_buffer *buffer = qn_handles_find(&file->buffers, handle);
    void *bytes = buffer && size_B <= buffer->size_B ? qn_shim_buffer_ref(buffer)->bytes : NULL;
    pthread_mutex_unlock(&file->device->lock);
    return bytes;
}

/* A pointer into the middle of a mapping leaves it whole. */
bool qn_shim_unmap_from(struct qn_host *device, void *pointer)
{
    pthread_mutex_lock(&device->buffers_lock);
    struct qn_shim_buffer *buffer =
        (struct qn_shim_buffer *)qn_intervals_find(&device->buffers, (uintptr_t)pointer);
    const bool is_start = buffer && buffer->bytes == pointer;
    pthread_mutex_unlock(&device->buffers_lock);

    if (is_start) {
        pthread_mutex_lock(&device->lock);
        qn_shim_buffer_unref(buffer);
        pthread_mutex_unlock(&device->lock);
    }
    return buffer;
}

void qn_shim_timestamp_buffer_release(void *object)
{
    qn_core_timestamps_release(object);
}

struct qn_core_timestamps *qn_host_find_timestamps(struct qn_host *host, void *client,
                                                   uint32_t handle)
{
    const struct qn_shim_file *file = client;
    (void)host;
    return qn_handles_find(&file->timestamp_buffers, handle);
}

void qn_host_timestamps_unmapped(struct qn_host *host, void *owner)
{
    (void)host;
    qn_shim_buffer_unref(owner);
}

static int bind_timestamps(struct qn_shim_file *file, struct drm_asahi_gem_bind_object *request)
{
    struct qn_shim_buffer *buffer;
    if (request->flags != DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS)
        return qn_shim_refuse(EINVAL, "an object can be bound for timestamps only");
    int error =
        qn_shim_buffer_find_range(file, request->handle, request->offset, request->range, &buffer);
    if (error)
        return error;

    struct qn_core_timestamps *timestamps;
    error = qn_core_timestamps_create(file->device->core, request->range, buffer, &timestamps);
    if (error)
        return error;
    qn_shim_buffer_ref(buffer);
    qn_core_timestamps_map(timestamps, 0, buffer->extent->physical + request->offset,
                           request->range);
    if ((request->object_handle = qn_handles_add(&file->timestamp_buffers, timestamps)))
        return 0;
    qn_core_timestamps_release(timestamps);
    return -ENOMEM;
}

int qn_shim_gem_bind_object(struct qn_shim_file *file, struct drm_asahi_gem_bind_object *request)
{
    if (request->pad || request->vm_id)
        return qn_shim_refuse(EINVAL, "an object is not bound to an address space");
    if (request->op == DRM_ASAHI_BIND_OBJECT_OP_BIND)
        return bind_timestamps(file, request);
    if (request->op != DRM_ASAHI_BIND_OBJECT_OP_UNBIND || request->flags || request->handle ||
        request->offset || request->range)
        return qn_shim_refuse(EINVAL, "malformed request to unbind an object");

    void *timestamps = qn_handles_remove(&file->timestamp_buffers, request->object_handle);
    if (!timestamps)
        return qn_shim_refuse(ENOENT, "there is no object %u", request->object_handle);
    const int error = qn_shim_drain(file, NULL);
    qn_core_timestamps_release(timestamps);
    return error;
}
