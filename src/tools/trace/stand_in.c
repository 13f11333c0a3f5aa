/* Swaps a client's buffers for copies, and back. */
#include "tools/trace/stand_in.h"

#include <stdlib.h>

#include "base/merge.h"

/* The client's own buffer has all that the GPU last wrote, so most pages are the same already. */
static bool bring_up_to_date(const struct qn_client *client, struct qn_client_buffer *buffer)
{
    struct drm_asahi_gem_create create = {.size = buffer->size_B, .flags = DRM_ASAHI_GEM_WRITEBACK};
    if (!buffer->stand_in.handle &&
        !client->kernel->ioctl(client->kernel, DRM_IOCTL_ASAHI_GEM_CREATE, &create))
        buffer->stand_in.handle = create.handle;
    if (!buffer->stand_in.handle || !qn_client_map(client, &buffer->stand_in, buffer->size_B))
        return false;

    for (uint64_t at_B = 0; at_B < buffer->size_B; at_B += QN_PAGE_B) {
        if (memcmp(buffer->stand_in.bytes + at_B, buffer->own.bytes + at_B, QN_PAGE_B) != 0)
            memcpy(buffer->stand_in.bytes + at_B, buffer->own.bytes + at_B, QN_PAGE_B);
    }
    return true;
}

/* Binds, wherever a buffer that is stood in for appears, either its stand-in or itself. */
static bool rebind(const struct qn_client *client, const struct qn_client_space *space,
                   const struct qn_trace_bindings *bindings, bool to_stand_ins)
{
    struct QN_LIST_OF(struct drm_asahi_gem_bind_op) ops = {0};
    QN_EACH(binding, bindings) {
        const struct qn_client_buffer *buffer = qn_client_buffer(client, binding->buffer);
        if (buffer->is_stood_in_for)
            QN_APPEND(&ops, (struct drm_asahi_gem_bind_op){
                                binding->flags,
                                to_stand_ins ? buffer->stand_in.handle : buffer->own.handle,
                                binding->offset_B, binding->size_B, binding->address});
    }
    struct drm_asahi_vm_bind bind = {.vm_id = space->id,
                                     .num_binds = ops.count,
                                     .stride = sizeof(*ops.items),
                                     .userptr = (uintptr_t)ops.items};
    const bool is_bound =
        !ops.count || !client->kernel->ioctl(client->kernel, DRM_IOCTL_ASAHI_VM_BIND, &bind);
    free(ops.items);
    return is_bound;
}

static bool is_among(const struct qn_buffer_ids *list, uint32_t id)
{
    QN_EACH(listed, list) {
        if (*listed == id)
            return true;
    }
    return false;
}

void qn_stand_ins_enter(struct qn_client *client, const struct qn_client_space *space,
                        const struct qn_trace_bindings *bindings,
                        const struct qn_buffer_ids *except)
{
    /* A space that has lost its id lives on in its queues, but its bindings cannot change. */
    if (!space->id)
        return;
    QN_EACH(binding, bindings) {
        struct qn_client_buffer *buffer = qn_client_buffer(client, binding->buffer);
        if (binding->flags & DRM_ASAHI_BIND_WRITE && !buffer->is_stood_in_for &&
            !buffer->is_shared && buffer->own.handle && buffer->own.bytes &&
            !is_among(except, buffer->id))
            buffer->is_stood_in_for = bring_up_to_date(client, buffer);
    }
    if (!rebind(client, space, bindings, true))
        qn_stand_ins_leave(client, space, bindings);
}

bool qn_stand_ins_leave(struct qn_client *client, const struct qn_client_space *space,
                        const struct qn_trace_bindings *bindings)
{
    const bool is_bound = rebind(client, space, bindings, false);
    QN_EACH(binding, bindings)
        qn_client_buffer(client, binding->buffer)->is_stood_in_for = false;
    return is_bound;
}

const uint8_t *qn_stand_in_bytes(const struct qn_client *client, uint32_t buffer)
{
    const struct qn_client_buffer *found = qn_client_buffer(client, buffer);
    return !found ? NULL : found->is_stood_in_for ? found->stand_in.bytes : found->own.bytes;
}

void qn_stand_in_merge(const struct qn_client *client, struct qn_page_store *store,
                       struct qn_trace_page before)
{
    const struct qn_client_buffer *buffer = qn_client_buffer(client, before.buffer);
    const size_t at_B = before.index * QN_PAGE_B;
    if (buffer->is_stood_in_for)
        qn_merge_changes(buffer->own.bytes + at_B, qn_page_store_view(store, before.contents),
                         buffer->stand_in.bytes + at_B, QN_PAGE_B);
}
