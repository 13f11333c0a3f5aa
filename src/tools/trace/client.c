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

struct qn_client_buffer *qn_client_buffer(const struct qn_client *client, uint32_t id)
{
    return (struct qn_client_buffer *)qn_intervals_find(&client->buffers, id);
}

static struct qn_client_buffer *find_handle(const struct qn_client *client, uint32_t handle)
{
    char *found = (char *)qn_intervals_find(&client->handles, handle);
    return found ? (struct qn_client_buffer *)(found - offsetof(struct qn_client_buffer, by_handle))
                 : NULL;
}

bool qn_client_map(const struct qn_client *client, struct qn_client_memory *memory, uint64_t size_B)
{
    struct drm_asahi_gem_mmap_offset where = {.handle = memory->handle};
    struct qn_kernel *kernel = client->kernel;
    if (!memory->bytes && !kernel->ioctl(kernel, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, &where))
        memory->bytes = kernel->map(kernel, where.offset, size_B);
    return memory->bytes;
}

/* The recorder's mappings would keep a buffer's memory. */
static void free_if_unused(struct qn_client *client, struct qn_client_buffer *buffer)
{
    struct qn_kernel *kernel = client->kernel;
    if (buffer->own.handle || buffer->bindings)
        return;
    if (buffer->own.bytes)
        kernel->unmap(kernel, buffer->own.bytes, buffer->size_B);
    if (buffer->stand_in.bytes)
        kernel->unmap(kernel, buffer->stand_in.bytes, buffer->size_B);
    if (buffer->stand_in.handle)
        kernel->ioctl(kernel, DRM_IOCTL_GEM_CLOSE,
                      &(struct drm_gem_close){.handle = buffer->stand_in.handle});
    qn_intervals_remove(&client->buffers, &buffer->by_id);
    free(buffer);
}

static void forget_handle(struct qn_client *client, uint32_t handle)
{
    struct qn_client_buffer *buffer = find_handle(client, handle);
    if (!buffer)
        return;
    qn_intervals_remove(&client->handles, &buffer->by_handle);
    buffer->own.handle = 0;
    free_if_unused(client, buffer);
}

static void add_buffer(struct qn_client *client, uint32_t handle, uint64_t size_B)
{
    const uint32_t id = ++client->last_buffer;
    const struct qn_client_buffer made = {
        .by_id = {.start = id, .end = id + UINT64_C(1)},
        .by_handle = {.start = handle, .end = handle + UINT64_C(1)},
        .id = id,
        .size_B = qn_align(size_B, QN_PAGE_B),
        .own.handle = handle};
    struct qn_client_buffer *buffer = qn_trace_copy_of(&made, sizeof(made));
    forget_handle(client, handle);
    qn_intervals_insert(&client->buffers, &buffer->by_id);
    qn_intervals_insert(&client->handles, &buffer->by_handle);
}

static void gem_create(struct qn_client *client, const struct drm_asahi_gem_create *request)
{
    add_buffer(client, request->handle, request->size);
}

static void gem_close(struct qn_client *client, const struct drm_gem_close *request)
{
    forget_handle(client, request->handle);
}

static void share(struct qn_client *client, const struct drm_prime_handle *request)
{
    struct qn_client_buffer *buffer = find_handle(client, request->handle);
    if (buffer)
        buffer->is_shared = true;
}

static void import(struct qn_client *client, const struct drm_prime_handle *request)
{
    const off_t size_B = find_handle(client, request->handle) ? 0 : lseek(request->fd, 0, SEEK_END);
    if (size_B > 0)
        add_buffer(client, request->handle, size_B);
    share(client, request);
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
    const struct qn_client_buffer *buffer = find_handle(client, request->handle);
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

static struct qn_interval *copy_binding(void *client, const struct qn_interval *original)
{
    struct qn_client_binding *copy = qn_trace_copy_of(original, sizeof(*copy));
    (void)client;
    copy->buffer->bindings++;
    return &copy->range;
}

static void release_binding(void *client, struct qn_interval *removed)
{
    struct qn_client_buffer *buffer = ((struct qn_client_binding *)removed)->buffer;
    buffer->bindings--;
    free_if_unused(client, buffer);
    free(removed);
}

static void unbind(struct qn_client *client, struct qn_client_space *space, uint64_t start,
                   uint64_t end)
{
    qn_intervals_cut(&space->bindings, start, end,
                     &(struct qn_interval_owner){copy_binding, release_binding, client});
}

static void free_space(struct qn_client *client, struct qn_client_space *space)
{
    unbind(client, space, 0, UINT64_MAX);
    free(space);
}

static void free_unused_spaces(struct qn_client *client)
{
    for (size_t i = client->spaces.count; i-- > 0;) {
        struct qn_client_space *space = client->spaces.items[i];
        const struct qn_client_queue *user = FIND(&client->queues, ->space, space);
        if (!space->id && !user) {
            free_space(client, space);
            client->spaces.items[i] = client->spaces.items[--client->spaces.count];
        }
    }
}

static void vm_destroy(struct qn_client *client, const struct drm_asahi_vm_destroy *request)
{
    struct qn_client_space *space = find_space(client, request->vm_id);
    if (space)
        space->id = 0;
    free_unused_spaces(client);
}

static void add_binding(struct qn_client *client, struct qn_client_space *space,
                        const struct drm_asahi_gem_bind_op *op)
{
    struct qn_client_buffer *buffer = find_handle(client, op->handle);
    if (!buffer || !qn_client_map(client, &buffer->own, buffer->size_B))
        qn_report_loss(QN_LOSS_NOT_RECORDED,
                       "cannot read buffer %u, so the trace lacks its contents", op->handle);
    if (!buffer)
        return;
    const struct qn_client_binding binding = {
        {.start = op->addr, .end = op->addr + op->range},
        {op->addr, op->range, op->offset, buffer->id, op->flags},
        buffer};
    qn_intervals_insert(&space->bindings, copy_binding(client, &binding.range));
}

/* An operation replaces whatever was in its range. */
static void vm_bind(struct qn_client *client, const struct drm_asahi_vm_bind *request)
{
    struct qn_client_space *space = find_space(client, request->vm_id);
    const uint8_t *next = qn_request_pointer(request->userptr);
    for (uint32_t i = 0; space && i < request->num_binds; i++, next += request->stride) {
        struct drm_asahi_gem_bind_op op = {0};
        memcpy(&op, next, QN_MIN(sizeof(op), request->stride));
        unbind(client, space, op.addr, op.addr + op.range);
        if (!(op.flags & DRM_ASAHI_BIND_UNBIND))
            add_binding(client, space, &op);
    }
}

struct qn_trace_bindings qn_client_bindings(const struct qn_client_space *space)
{
    struct qn_trace_bindings list = {0};
    QN_INTERVALS_FOR_EACH(const struct qn_client_binding, binding, &space->bindings)
        QN_APPEND(&list,
                  qn_trace_binding_part(&binding->made, binding->range.start, binding->range.end));
    return list;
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
    free_unused_spaces(client);
}

/* ---- Requests ---- */

/* X(request number, structure, handler) */
#define REQUESTS(X)                                                                                \
    X(DRM_IOCTL_ASAHI_GEM_CREATE, drm_asahi_gem_create, gem_create)                                \
    X(DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle, import)                                      \
    X(DRM_IOCTL_PRIME_HANDLE_TO_FD, drm_prime_handle, share)                                       \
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
    QN_EACH(space, &client->spaces)
        free_space(client, *space);
    QN_INTERVALS_FOR_EACH(const struct qn_client_buffer, buffer, &client->buffers)
        forget_handle(client, buffer->own.handle);
    free((void *)client->spaces.items);
    free(client->queues.items);
    free(client->timestamps.items);
    *client = (struct qn_client){.kernel = client->kernel};
}
