/* Reserves GPU addresses, and binds memory to them. */
#include "driver/device/private.h"
#include "hw/platform.h"

struct qn_range *qn_addresses_take(struct qn_device *device, uint64_t size_B, enum qn_window window)
{
    if (size_B > QN_HW_VM_END)
        return NULL;
    pthread_mutex_lock(&device->lock);
    struct qn_range *range =
        qn_heap_alloc(&device->windows[window], align64(MAX2(size_B, 1), QN_HW_PAGE_SIZE_B));
    pthread_mutex_unlock(&device->lock);
    return range;
}

struct qn_range *qn_addresses_reserve(struct qn_device *device, uint64_t size_B,
                                      enum qn_window window)
{
    struct qn_range *range;
    while (!(range = qn_addresses_take(device, size_B, window)) && qn_unbind_now(device))
        ;
    return range;
}

void qn_addresses_release(struct qn_device *device, struct qn_range *range, enum qn_window window)
{
    qn_unbind_later(device, range, window);
    qn_device_tidy(device);
}

static struct drm_asahi_gem_bind_op operation_for(const struct qn_binding *binding)
{
    struct drm_asahi_gem_bind_op op = {
        .flags = DRM_ASAHI_BIND_UNBIND, .range = binding->size_B, .addr = binding->address};
    if (binding->bo) {
        assert(!binding->bo->is_part);
        op.flags = DRM_ASAHI_BIND_READ | (binding->read_only ? 0 : DRM_ASAHI_BIND_WRITE) |
                   (binding->repeats_page ? DRM_ASAHI_BIND_SINGLE_PAGE : 0);
        op.handle = binding->bo->handle;
        op.offset = binding->offset_B;
    }
    return op;
}

int qn_device_bind(struct qn_device *device, const struct qn_binding *bindings, unsigned count)
{
    int error = 0;
    for (unsigned first = 0; first < count && !error; first += QN_BINDINGS_PER_REQUEST) {
        struct drm_asahi_gem_bind_op ops[QN_BINDINGS_PER_REQUEST];
        struct drm_asahi_vm_bind request = {.vm_id = device->vm_id,
                                            .num_binds =
                                                MIN2(count - first, QN_BINDINGS_PER_REQUEST),
                                            .stride = sizeof(ops[0]),
                                            .userptr = (uintptr_t)ops};
        for (unsigned i = 0; i < request.num_binds; i++)
            ops[i] = operation_for(&bindings[first + i]);
        error = qn_device_ioctl(device, DRM_IOCTL_ASAHI_VM_BIND, &request);
    }
    return error;
}
