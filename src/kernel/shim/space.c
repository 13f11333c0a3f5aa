/* Creates address spaces, and binds buffers into them. */
#include "kernel/shim/space.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "kernel/shim/public.h"
#include "kernel/shim/user.h"

struct binding {
    struct qn_interval range;
    struct qn_shim_buffer *buffer;
    struct binding *next_spare;
};

/* ---- The set of bindings ---- */

/* A request gets all its bindings first, so that it cannot fail halfway. */
static bool reserve_bindings(struct binding **spares, uint64_t count)
{
    for (struct binding *spare; count && (spare = malloc(sizeof(*spare))); count--) {
        spare->next_spare = *spares;
        *spares = spare;
    }
    return !count;
}

static struct qn_interval *take_spare(struct binding **spares, struct qn_shim_buffer *buffer)
{
    struct binding *binding = *spares;
    assert(binding);
    *spares = binding->next_spare;
    binding->buffer = qn_shim_buffer_ref(buffer);
    return &binding->range;
}

static struct qn_interval *copy_binding(void *spares, const struct qn_interval *original)
{
    return take_spare(spares, ((const struct binding *)original)->buffer);
}

static void release_binding(void *spares, struct qn_interval *removed)
{
    (void)spares;
    qn_shim_buffer_unbound(((struct binding *)removed)->buffer);
    free(removed);
}

static void forget_bindings(struct qn_shim_space *space, struct binding **spares, uint64_t start,
                            uint64_t end)
{
    qn_intervals_cut(&space->bindings, start, end,
                     &(struct qn_interval_owner){copy_binding, release_binding, (void *)spares});
}

/* ---- Binding ---- */

static bool is_occupied(const struct qn_shim_space *space, const struct drm_asahi_gem_bind_op *op)
{
    const struct qn_interval *next = qn_intervals_from(&space->bindings, op->addr);
    return next && next->start < op->addr + op->range;
}

/* `buffer` is NULL for an unbinding. */
static void apply(struct qn_shim_space *space, struct binding **spares,
                  const struct drm_asahi_gem_bind_op *op, struct qn_shim_buffer *buffer)
{
    const struct qn_interval range = {.start = op->addr, .end = op->addr + op->range};
    if (is_occupied(space, op)) {
        qn_core_vm_unmap(space->vm, op->addr, op->range);
        qn_core_vm_flush(space->vm);
        forget_bindings(space, spares, range.start, range.end);
    }
    if (!buffer)
        return;

    struct qn_interval *added = take_spare(spares, buffer);
    *added = range;
    qn_intervals_insert(&space->bindings, added);
    qn_core_vm_map(space->vm, op->addr, buffer->extent->physical + op->offset, op->range,
                   op->flags);
    qn_core_vm_flush(space->vm);
}

/* Checks one operation, and gets the page tables that it needs. */
static int prepare(struct qn_shim_file *file, const struct qn_shim_space *space,
                   const struct drm_asahi_gem_bind_op *op, struct qn_shim_buffer **buffer)
{
    uint64_t size_B = op->flags & DRM_ASAHI_BIND_SINGLE_PAGE ? QN_HW_PAGE_SIZE_B : op->range;
    int error = qn_core_vm_check(space->vm, op);

    *buffer = NULL;
    if (error || op->flags == DRM_ASAHI_BIND_UNBIND)
        return error;
    if ((error = qn_shim_buffer_find_range(file, op->handle, op->offset, size_B, buffer)))
        return error;
    if ((*buffer)->private_to && (*buffer)->private_to != space->serial)
        return qn_shim_refuse(EINVAL, "buffer %u is private to another space", op->handle);
    return qn_core_vm_reserve(space->vm, op->addr, op->range);
}

/* Without `spares`, it only checks and prepares. `removes` is set if an operation unbinds, or binds
 * where something is. */
static int visit_operations(struct qn_shim_file *file, struct qn_shim_space *space,
                            const struct drm_asahi_vm_bind *request, struct binding **spares,
                            bool *removes)
{
    const uint8_t *next = qn_shim_user_pointer(request->userptr);
    for (uint32_t i = 0; i < request->num_binds; i++, next += request->stride) {
        struct drm_asahi_gem_bind_op op;
        struct qn_shim_buffer *buffer;
        int error = qn_shim_copy_sized(&op, sizeof(op), next, request->stride);
        if (error || (error = prepare(file, space, &op, &buffer)))
            return error;
        *removes |= !buffer || is_occupied(space, &op);
        if (spares)
            apply(space, spares, &op, buffer);
    }
    return 0;
}

int qn_shim_vm_bind(struct qn_shim_file *file, struct drm_asahi_vm_bind *request)
{
    struct qn_shim_space *space = qn_shim_space_find(file, request->vm_id);
    if (!space)
        return -ENOENT;
    if (request->pad || !request->userptr)
        return qn_shim_refuse(EINVAL, "malformed request to bind");

    /* One bad operation, or a lack of memory, must leave all undone. An operation adds its own
     * binding, and may cut another in two. */
    struct binding *spares = NULL;
    bool removes = false;
    space->references++;
    int error = visit_operations(file, space, request, NULL, &removes);
    /* Other threads may close buffers during a wait, so the checks are made again after it. */
    if (!error && removes && file->device->acts_as_public && !(error = qn_shim_drain(file, space)))
        error = visit_operations(file, space, request, NULL, &removes);
    if (!error)
        error = reserve_bindings(&spares, 2 * (uint64_t)request->num_binds)
                    ? visit_operations(file, space, request, &spares, &removes)
                    : -ENOMEM;
    for (struct binding *spare; (spare = spares); free(spare))
        spares = spare->next_spare;
    qn_shim_space_unref(space);
    return error;
}

/* ---- Life cycle ---- */

struct qn_shim_space *qn_shim_space_find(struct qn_shim_file *file, uint32_t id)
{
    struct qn_shim_space *space = qn_handles_find(&file->spaces, id);
    if (!space)
        qn_shim_refuse(ENOENT, "there is no address space %u", id);
    return space;
}

void qn_shim_space_unref(void *object)
{
    struct qn_shim_space *space = object;
    if (--space->references)
        return;

    qn_core_vm_destroy(space->vm);
    forget_bindings(space, NULL, 0, UINT64_MAX);
    free(space);
}

int qn_shim_vm_create(struct qn_shim_file *file, struct drm_asahi_vm_create *request)
{
    static _Atomic uint64_t last_serial;
    struct qn_shim_space *space = calloc(1, sizeof(*space));
    int error = space ? qn_core_vm_create(file->device->core, request, &space->vm) : -ENOMEM;
    if (error) {
        free(space);
        return error;
    }

    space->serial = ++last_serial;
    space->references = 1;
    if ((request->vm_id = qn_handles_add(&file->spaces, space)))
        return 0;
    qn_shim_space_unref(space);
    return -ENOMEM;
}

int qn_shim_vm_destroy(struct qn_shim_file *file, struct drm_asahi_vm_destroy *request)
{
    if (request->pad)
        return qn_shim_refuse(EINVAL, "padding is not zero");
    if (!qn_shim_space_find(file, request->vm_id))
        return -ENOENT;
    qn_shim_space_unref(qn_handles_remove(&file->spaces, request->vm_id));
    return 0;
}
