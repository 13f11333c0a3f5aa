/* Creates address spaces, and binds buffers into them. */
#include "kernel/shim/space.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "kernel/shim/user.h"

/* ---- The list of bindings ---- */

/* An operation adds its own binding, and may cut another in two. */
static bool reserve_bindings(struct qn_shim_space *space, size_t operations)
{
    size_t needed = space->count + 2 * operations;
    if (needed <= space->capacity)
        return true;
    struct qn_shim_binding *bindings = reallocarray(space->bindings, 2 * needed, sizeof(*bindings));
    if (!bindings)
        return false;
    space->bindings = bindings;
    space->capacity = 2 * needed;
    return true;
}

/* Puts `added` undefined bindings in the place of `removed` ones. */
static void splice(struct qn_shim_space *space, size_t index, size_t removed, size_t added)
{
    memmove(space->bindings + index + added, space->bindings + index + removed,
            (space->count - index - removed) * sizeof(*space->bindings));
    space->count += added - removed;
}

/* Lets no binding cross an address. Returns the index of the first that starts there or later. */
static size_t cut_at(struct qn_shim_space *space, uint64_t address)
{
    size_t low = 0, high = space->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (space->bindings[middle].start < address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0 && space->bindings[low - 1].end > address) {
        struct qn_shim_binding *whole = &space->bindings[low - 1];
        splice(space, low, 0, 1);
        whole[1] = (struct qn_shim_binding){address, whole->end, qn_shim_buffer_ref(whole->buffer)};
        whole->end = address;
    }
    return low;
}

/* ---- Binding ---- */

/* `buffer` is NULL for an unbinding. */
static void apply(struct qn_shim_space *space, const struct drm_asahi_gem_bind_op *op,
                  struct qn_shim_buffer *buffer)
{
    size_t first = cut_at(space, op->addr), end = cut_at(space, op->addr + op->range);

    if (end > first) {
        qn_core_vm_unmap(space->vm, op->addr, op->range);
        qn_core_vm_flush(space->vm);
    }
    for (size_t i = first; i < end; i++)
        qn_shim_buffer_unbound(space->bindings[i].buffer);
    splice(space, first, end - first, buffer != NULL);
    if (!buffer)
        return;

    space->bindings[first] =
        (struct qn_shim_binding){op->addr, op->addr + op->range, qn_shim_buffer_ref(buffer)};
    qn_core_vm_map(space->vm, op->addr,
                   qn_shim_physical(&buffer->device->memory, buffer->bytes + op->offset), op->range,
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

static int visit_operations(struct qn_shim_file *file, struct qn_shim_space *space,
                            const struct drm_asahi_vm_bind *request, bool for_real)
{
    const uint8_t *next = qn_shim_user_pointer(request->userptr);
    for (uint32_t i = 0; i < request->num_binds; i++, next += request->stride) {
        struct drm_asahi_gem_bind_op op;
        struct qn_shim_buffer *buffer;
        int error = qn_shim_copy_sized(&op, sizeof(op), next, request->stride);
        if (error || (error = prepare(file, space, &op, &buffer)))
            return error;
        if (for_real)
            apply(space, &op, buffer);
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

    /* One bad operation, or a lack of memory, must leave all undone. */
    int error = visit_operations(file, space, request, false);
    if (!error && !reserve_bindings(space, request->num_binds))
        error = -ENOMEM;
    return error ? error : visit_operations(file, space, request, true);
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
    for (size_t i = 0; i < space->count; i++)
        qn_shim_buffer_unbound(space->bindings[i].buffer);
    free(space->bindings);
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
