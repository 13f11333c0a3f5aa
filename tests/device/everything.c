/* Makes each kind of object of the UAPI, without allocating anything itself. */
#include "everything.h"

#include "client.h"
#include "hw/platform.h"

#define REQUEST(name, argument) request(file, DRM_IOCTL_##name, argument)

static int submit_both_kinds(request_function *request, void *file, uint32_t queue,
                             uint32_t timestamps)
{
    struct drm_syncobj_create syncobj = {0};
    int error = REQUEST(SYNCOBJ_CREATE, &syncobj);
    const struct {
        struct compute compute;
        struct render render;
    } commands = {
        {{DRM_ASAHI_CMD_COMPUTE, sizeof(commands.compute.body), 0, 0},
         {.cdm_ctrl_stream_base = BUFFER_ADDRESS,
          .cdm_ctrl_stream_end = BUFFER_ADDRESS + 4,
          .ts.end.handle = timestamps}},
        plausible_render,
    };
    struct drm_asahi_sync done = {.handle = syncobj.handle};
    struct drm_asahi_submit submit = {(uintptr_t)&done, (uintptr_t)&commands, .queue_id = queue,
                                      .out_sync_count = 1, .cmdbuf_size = sizeof(commands)};
    struct drm_syncobj_wait wait = {(uintptr_t)&done.handle, INT64_MAX, .count_handles = 1};

    if (!error)
        error = REQUEST(ASAHI_SUBMIT, &submit);
    return error ? error : REQUEST(SYNCOBJ_WAIT, &wait);
}

int use_everything(request_function *request, void *file)
{
    struct drm_asahi_vm_create vm = {.kernel_start = 0x10e0000000, .kernel_end = 0x1100000000};
    struct drm_asahi_gem_create buffer = {.size = BUFFER_B};
    int error;

    if ((error = REQUEST(ASAHI_VM_CREATE, &vm)) || (error = REQUEST(ASAHI_GEM_CREATE, &buffer)))
        return error;

    struct drm_asahi_gem_bind_op op = {READ_WRITE, buffer.handle, 0, BUFFER_B, BUFFER_ADDRESS};
    struct drm_asahi_vm_bind bind = {vm.vm_id, 1, sizeof(op), 0, (uintptr_t)&op};
    struct drm_asahi_gem_bind_object object = {.flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
                                               .handle = buffer.handle,
                                               .offset = PAGE_B,
                                               .range = PAGE_B};
    struct drm_asahi_queue_create queue = {.vm_id = vm.vm_id, .usc_exec_base = QN_HW_USC_BASE};
    if ((error = REQUEST(ASAHI_VM_BIND, &bind)) ||
        (error = REQUEST(ASAHI_GEM_BIND_OBJECT, &object)) ||
        (error = REQUEST(ASAHI_QUEUE_CREATE, &queue)))
        return error;
    return submit_both_kinds(request, file, queue.queue_id, object.object_handle);
}
