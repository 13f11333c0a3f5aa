/* Follows a client's buffers, address spaces and queues. */
#include "tools/trace/client.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/loss.h"
#include "tools/trace/request.h"

/* The first item whose member has the value, which is not 0. */
#define FIND(list, member, value)                                                                  \
    ({                                                                                             \
        size_t at = 0;                                                                             \
        while (at < (list)->count && ((list)->items + at) member != (value))                       \
            at++;                                                                                  \
        at < (list)->count && (value) ? (list)->items + at : NULL;                                 \
    })

#define REMOVE(list, item)                                                                         \
    memmove(item, (item) + 1, ((list)->items + --(list)->count - (item)) * sizeof(*(item)))

/* ---- Buffers ---- */

static int compare_buffers(const void *id, const void *buffer)
{
    return QN_ORDER(*(const uint32_t *)id, ((const struct qn_client_buffer *)buffer)->id);
}

uint8_t *qn_client_bytes(const struct qn_client *client, uint32_t buffer)
{
    const struct qn_client_buffer *found = bsearch(
        &buffer, client->buffers.items, client->buffers.count, sizeof(*found), compare_buffers);
    return found ? found->bytes : NULL;
}

static void add_buffer(struct qn_client *client, uint32_t handle, uint64_t size_B)
{
    QN_APPEND(&client->buffers, (struct qn_client_buffer){++client->last_buffer, handle,
                                                          qn_align(size_B, QN_PAGE_B), NULL});
}

static void gem_create(struct qn_client *client, const struct drm_asahi_gem_create *request)
{
    add_buffer(client, request->handle, request->size);
}

static void import(struct qn_client *client, const struct drm_prime_handle *request)
{
    if (FIND(&client->buffers, ->handle, request->handle))
        return;
    off_t size_B = lseek(request->fd, 0, SEEK_END);
    if (size_B > 0)
        add_buffer(client, request->handle, size_B);
}

static bool is_bound(const struct qn_client *client, uint32_t buffer)
{
    QN_EACH(space, &client->spaces) {
        if (FIND(&(*space)->bindings, ->buffer, buffer))
            return true;
    }
    return false;
}

static void unmap(struct qn_client *client, const struct qn_client_buffer *buffer)
{
    if (buffer->bytes)
        client->kernel->unmap(client->kernel, buffer->bytes, buffer->size_B);
}

static void free_space(struct qn_client_space *space)
{
    free(space->bindings.items);
    free(space);
}

/* Forgets what nothing uses. The recorder's mapping would keep a buffer's memory. */
static void collect(struct qn_client *client)
{
    for (size_t i = client->spaces.count; i-- > 0;) {
        struct qn_client_space *space = client->spaces.items[i];
        const struct qn_client_queue *user = FIND(&client->queues, ->space, space);
        if (!space->id && !user) {
            free_space(space);
            client->spaces.items[i] = client->spaces.items[--client->spaces.count];
        }
    }
    for (size_t i = client->buffers.count; i-- > 0;) {
        struct qn_client_buffer *buffer = &client->buffers.items[i];
        if (!buffer->handle && !is_bound(client, buffer->id)) {
            unmap(client, buffer);
            REMOVE(&client->buffers, buffer);
        }
    }
}

static void gem_close(struct qn_client *client, const struct drm_gem_close *request)
{
    struct qn_client_buffer *buffer = FIND(&client->buffers, ->handle, request->handle);
    if (buffer)
        buffer->handle = 0;
    collect(client);
}

const struct qn_client_timestamps *qn_client_timestamps(const struct qn_client *client,
                                                        uint32_t handle)
{
    return FIND(&client->timestamps, ->handle, handle);
}

static void bind_object(struct qn_client *client, const struct drm_asahi_gem_bind_object *request)
{
    struct qn_client_timestamps *old = FIND(&client->timestamps, ->handle, request->object_handle);
    if (old)
        REMOVE(&client->timestamps, old);
    const struct qn_client_buffer *buffer = FIND(&client->buffers, ->handle, request->handle);
    if (buffer && request->op == DRM_ASAHI_BIND_OBJECT_OP_BIND)
        QN_APPEND(&client->timestamps,
                  (struct qn_client_timestamps){request->object_handle, buffer->id, request->offset,
                                                request->range});
}

/* ---- Address spaces ---- */

static struct qn_client_space *find_space(const struct qn_client *client, uint32_t id)
{
    struct qn_client_space **space = FIND(&client->spaces, [0]->id, id);
    return space ? *space : NULL;
}

static void vm_create(struct qn_client *client, const struct drm_asahi_vm_create *request)
{
    const struct qn_client_space space = {.id = request->vm_id,
                                          .kernel_start = request->kernel_start,
                                          .kernel_end = request->kernel_end};
    QN_APPEND(&client->spaces, qn_trace_copy_of(&space, sizeof(space)));
}

static void vm_destroy(struct qn_client *client, const struct drm_asahi_vm_destroy *request)
{
    struct qn_client_space *space = find_space(client, request->vm_id);
    if (space)
        space->id = 0;
    collect(client);
}

static void keep_part(struct qn_trace_bindings *out, const struct qn_trace_binding *binding,
                      uint64_t start, uint64_t end)
{
    start = QN_MAX(start, binding->address);
    end = QN_MIN(end, binding->address + binding->size_B);
    if (start < end)
        QN_APPEND(out, qn_trace_binding_part(binding, start, end));
}

/* An operation replaces whatever was in its range. `buffer` is NULL for an unbinding. */
static void apply(struct qn_client_space *space, const struct drm_asahi_gem_bind_op *op,
                  const struct qn_client_buffer *buffer)
{
    struct qn_trace_bindings next = {0};
    QN_EACH(binding, &space->bindings)
        keep_part(&next, binding, 0, op->addr);
    if (buffer)
        QN_APPEND(&next, (struct qn_trace_binding){op->addr, op->range, op->offset, buffer->id,
                                                   op->flags});
    QN_EACH(binding, &space->bindings)
        keep_part(&next, binding, op->addr + op->range, UINT64_MAX);
    free(space->bindings.items);
    space->bindings = next;
}

static struct qn_client_buffer *mapped_buffer(struct qn_client *client, uint32_t handle)
{
    struct qn_client_buffer *buffer = FIND(&client->buffers, ->handle, handle);
    struct drm_asahi_gem_mmap_offset where = {.handle = handle};
    struct qn_kernel *kernel = client->kernel;

    if (buffer && !buffer->bytes && !kernel->ioctl(kernel, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where))
        buffer->bytes = kernel->map(kernel, where.offset, buffer->size_B);
    if (!buffer || !buffer->bytes)
        qn_report_loss(QN_LOSS_NOT_RECORDED,
                       "cannot read buffer %u, so the trace lacks its contents", handle);
    return buffer;
}

static void vm_bind(struct qn_client *client, const struct drm_asahi_vm_bind *request)
{
    struct qn_client_space *space = find_space(client, request->vm_id);
    const uint8_t *next = qn_request_pointer(request->userptr);
    for (uint32_t i = 0; space && i < request->num_binds; i++, next += request->stride) {
        struct drm_asahi_gem_bind_op op = {0};
        memcpy(&op, next, QN_MIN(sizeof(op), request->stride));
        apply(space, &op,
              op.flags & DRM_ASAHI_BIND_UNBIND ? NULL : mapped_buffer(client, op.handle));
    }
    collect(client);
}

/* ---- Queues ---- */

const struct qn_client_queue *qn_client_queue(const struct qn_client *client, uint32_t id)
{
    return FIND(&client->queues, ->id, id);
}

static void queue_create(struct qn_client *client, const struct drm_asahi_queue_create *request)
{
    struct qn_client_space *space = find_space(client, request->vm_id);
    if (space)
        QN_APPEND(&client->queues,
                  (struct qn_client_queue){request->queue_id, request->usc_exec_base, space});
}

static void queue_destroy(struct qn_client *client, const struct drm_asahi_queue_destroy *request)
{
    struct qn_client_queue *queue = FIND(&client->queues, ->id, request->queue_id);
    if (queue)
        REMOVE(&client->queues, queue);
    collect(client);
}

/* ---- Requests ---- */

/* X(request number, structure, handler) */
#define REQUESTS(X)                                                                                \
    X(DRM_IOCTL_ASAHI_GEM_CREATE, drm_asahi_gem_create, gem_create)                                \
    X(DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle, import)                                      \
    X(DRM_IOCTL_GEM_CLOSE, drm_gem_close, gem_close)                                               \
    X(DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, drm_asahi_gem_bind_object, bind_object)                     \
    X(DRM_IOCTL_ASAHI_VM_CREATE, drm_asahi_vm_create, vm_create)                                   \
    X(DRM_IOCTL_ASAHI_VM_DESTROY, drm_asahi_vm_destroy, vm_destroy)                                \
    X(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, vm_bind)                                         \
    X(DRM_IOCTL_ASAHI_QUEUE_CREATE, drm_asahi_queue_create, queue_create)                          \
    X(DRM_IOCTL_ASAHI_QUEUE_DESTROY, drm_asahi_queue_destroy, queue_destroy)

bool qn_client_follows(unsigned long request)
{
#define IS(number, type, handler) qn_is_request(request, number) ||
    return REQUESTS(IS) false;
}

void qn_client_note(struct qn_client *client, unsigned long request, const void *argument)
{
    switch (_IOC_NR(request)) {
#define CASE(number, type, handler)                                                                \
    case _IOC_NR(number):                                                                          \
        handler(client,                                                                            \
                qn_request_copy(&(struct type){0}, sizeof(struct type), request, argument));       \
        break;
        REQUESTS(CASE)
    default:
        break;
    }
}

void qn_client_release(struct qn_client *client)
{
    QN_EACH(buffer, &client->buffers)
        unmap(client, buffer);
    QN_EACH(space, &client->spaces)
        free_space(*space);
    free(client->buffers.items);
    free((void *)client->spaces.items);
    free(client->queues.items);
    free(client->timestamps.items);
    *client = (struct qn_client){.kernel = client->kernel};
}
