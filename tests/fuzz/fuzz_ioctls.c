/* Fuzzes the kernel's requests. An input picks valid requests and changes bytes of them, and of
 * what they point at. Whatever a client asks, the GPU must stay alive for the others. */
#include <sys/ioctl.h>

#include "device/client.h"
#include "kernel/shim/file.h"

#define MAX_REQUESTS 12
#define LIST_LENGTH 2

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B);

struct message {
    union request {
        struct drm_asahi_vm_create vm_create;
        struct drm_asahi_vm_destroy vm_destroy;
        struct drm_asahi_gem_create gem_create;
        struct drm_asahi_vm_bind bind;
        struct drm_asahi_gem_bind_object object;
        struct drm_asahi_queue_create queue_create;
        struct drm_asahi_submit submit;
        struct drm_syncobj_create syncobj_create;
        struct drm_syncobj_timeline_array timeline;
        struct drm_syncobj_timeline_wait wait;
        struct drm_syncobj_transfer transfer;
        uint8_t room[64];
    } request;
    struct drm_asahi_gem_bind_op operations[LIST_LENGTH];
    struct drm_asahi_sync syncs[LIST_LENGTH];
    uint32_t handles[LIST_LENGTH];
    uint64_t points[LIST_LENGTH];
    struct {
        struct drm_asahi_cmd_header header;
        struct drm_asahi_attachment attachment;
        struct compute compute;
        struct render render;
    } commands;
};

/* The first few make what the later ones name, each with the handle 1. */
#define SET_UP_REQUESTS 6
static const struct {
    unsigned long number;
    union request request;
} valid[] = {
    {DRM_IOCTL_ASAHI_VM_CREATE, {.vm_create = {0x10e0000000, 0x1100000000}}},
    {DRM_IOCTL_ASAHI_GEM_CREATE, {.gem_create = {BUFFER_B}}},
    {DRM_IOCTL_ASAHI_VM_BIND, {.bind = {1, LIST_LENGTH, sizeof(struct drm_asahi_gem_bind_op)}}},
    {DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, {.object = {.flags = 1, .handle = 1, .range = PAGE_B}}},
    {DRM_IOCTL_ASAHI_QUEUE_CREATE, {.queue_create = {.vm_id = 1, .usc_exec_base = QN_HW_USC_BASE}}},
    {DRM_IOCTL_SYNCOBJ_CREATE, {.syncobj_create.flags = DRM_SYNCOBJ_CREATE_SIGNALED}},
    {DRM_IOCTL_ASAHI_SUBMIT,
     {.submit = {.queue_id = 1, 1, 1, sizeof((struct message){0}.commands)}}},
    {DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, {.object = {.op = 1, .object_handle = 1}}},
    {DRM_IOCTL_ASAHI_VM_DESTROY, {.vm_destroy = {1}}},
    {DRM_IOCTL_ASAHI_QUEUE_DESTROY, {.vm_destroy = {1}}},
    {DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, {.vm_destroy = {1}}},
    {DRM_IOCTL_GEM_CLOSE, {.vm_destroy = {1}}},
    {DRM_IOCTL_SYNCOBJ_DESTROY, {.vm_destroy = {1}}},
    {DRM_IOCTL_SYNCOBJ_TRANSFER, {.transfer = {1, 1, .dst_point = 2}}},
    {DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, {.timeline.count_handles = LIST_LENGTH}},
    {DRM_IOCTL_SYNCOBJ_QUERY, {.timeline.count_handles = LIST_LENGTH}},
    {DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, {.wait.count_handles = LIST_LENGTH}},
};

static struct message valid_message(size_t index)
{
    const uint16_t none = DRM_ASAHI_BARRIER_NONE;
    return (struct message){
        valid[index].request,
        {{READ_WRITE, 1, 0, BUFFER_B, BUFFER_ADDRESS},
         {DRM_ASAHI_BIND_UNBIND, 0, 0, PAGE_B, BUFFER_ADDRESS + 4 * PAGE_B}},
        {{.handle = 1}, {DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ, 1, 5}},
        {1, 1},
        {0, 1},
        {{DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS, sizeof(struct drm_asahi_attachment), none, none},
         {.pointer = BUFFER_ADDRESS, .size = PAGE_B},
         {{DRM_ASAHI_CMD_COMPUTE, sizeof(struct drm_asahi_cmd_compute), 0, 0},
          {.cdm_ctrl_stream_base = BUFFER_ADDRESS, BUFFER_ADDRESS + 4, .ts.end.handle = 1}},
         plausible_render},
    };
}

/* The shim shares its client's memory, so pointers and lengths must stay true. */
static void mend_pointers(struct message *message, unsigned long number)
{
    union request *request = &message->request;

    if (number == DRM_IOCTL_ASAHI_VM_BIND) {
        request->bind.userptr = (uintptr_t)message->operations;
        request->bind.num_binds %= LIST_LENGTH + 1;
        request->bind.stride %= 2 * sizeof(message->operations[0]);
    } else if (number == DRM_IOCTL_ASAHI_SUBMIT) {
        request->submit.syncs = (uintptr_t)message->syncs;
        request->submit.cmdbuf = (uintptr_t)&message->commands;
        request->submit.in_sync_count %= 2;
        request->submit.out_sync_count %= 2;
        request->submit.cmdbuf_size %= sizeof(message->commands) + 1;
    } else if (number == DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT) {
        request->wait.handles = (uintptr_t)message->handles;
        request->wait.points = (uintptr_t)message->points;
        request->wait.count_handles %= LIST_LENGTH + 1;
        request->wait.timeout_nsec = 0;
    } else if (number == DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL || number == DRM_IOCTL_SYNCOBJ_QUERY) {
        request->timeline.handles = (uintptr_t)message->handles;
        request->timeline.points = (uintptr_t)message->points;
        request->timeline.count_handles %= LIST_LENGTH + 1;
    }
}

/* A change is three bytes: an offset and a value. The last offset stands for the request's size. */
static int send_request(struct qn_shim_file *file, size_t index, const uint8_t *changes,
                        size_t count)
{
    struct message message = valid_message(index);
    unsigned long number = valid[index].number;

    for (const uint8_t *change = changes; change < changes + 3 * count; change += 3) {
        size_t offset = (change[0] | (size_t)change[1] << 8) % (sizeof(message) + 1);
        if (offset < sizeof(message))
            ((uint8_t *)&message)[offset] = change[2];
        else
            number = _IOC(_IOC_DIR(number), _IOC_TYPE(number), _IOC_NR(number),
                          change[2] / 8 * 8 % sizeof(union request));
    }
    mend_pointers(&message, valid[index].number);
    return qn_shim_3.ioctl(file, number, &message.request);
}

static void wait_until_idle(struct qn_host *device)
{
    pthread_mutex_lock(&device->lock);
    while (!qn_list_is_empty(&device->running))
        pthread_cond_wait(&device->fence_changed, &device->lock);
    if (device->death)
        abort();
    pthread_mutex_unlock(&device->lock);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
    static struct qn_host *device;
    if (!device)
        device = qn_shim_device_create(NULL);
    struct qn_shim_file *file = qn_shim_open_on(device);

    qn_shim_3.quiet(file);
    for (size_t i = 0; i < SET_UP_REQUESTS; i++) {
        if (send_request(file, i, data, 0) != 0)
            abort();
    }
    for (size_t at = 0, sent = 0; at + 2 <= size_B && sent < MAX_REQUESTS; sent++) {
        size_t changes = QN_MIN(data[at + 1] % 8u, (size_B - at - 2) / 3);
        send_request(file, data[at] % QN_ARRAY_SIZE(valid), data + at + 2, changes);
        at += 2 + 3 * changes;
    }
    qn_shim_3.close(file);
    wait_until_idle(device);
    return 0;
}
