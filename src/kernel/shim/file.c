/* Opens and closes a client, and routes its requests. */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "kernel/shim/scheduler.h"
#include "kernel/shim/sharing.h"
#include "kernel/shim/tap.h"
#include "kernel/shim/user.h"
#include "sim/alter.h"
#include "sim/host_compiler.h"
#include "sim/tolerance.h"

static _Thread_local char refusal[160];

int qn_shim_refuse(int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal, sizeof(refusal), format, arguments);
    va_end(arguments);
    return -error;
}

static const char *last_refusal(void)
{
    return refusal;
}

static int get_params(struct qn_shim_file *file, struct drm_asahi_get_params *request)
{
    struct drm_asahi_params_global params;
    qn_core_get_params(file->device->core, &params);

    if (request->param_group || request->pad)
        return qn_shim_refuse(EINVAL, "there is no parameter group %u", request->param_group);
    if (!request->pointer)
        return -EFAULT;
    memcpy(qn_shim_user_pointer(request->pointer), &params, QN_MIN(request->size, sizeof(params)));
    return 0;
}

static int get_time(struct qn_shim_file *file, struct drm_asahi_get_time *request)
{
    (void)file;
    if (request->flags)
        return qn_shim_refuse(EINVAL, "unknown flags for the time");
    request->gpu_timestamp = qn_clock_ns();
    return 0;
}

/* As the DRM core does: as much as fits, with no NUL, and then the whole length. */
static void give_text(char *out, __kernel_size_t *length, const char *text)
{
    for (size_t i = 0; out && i < *length && text[i]; i++)
        out[i] = text[i];
    *length = strlen(text);
}

static int get_version(struct qn_shim_file *file, struct drm_version *request)
{
    (void)file;
    request->version_major = request->version_minor = request->version_patchlevel = 0;
    give_text(request->name, &request->name_len, "asahi");
    give_text(request->date, &request->date_len, "0");
    give_text(request->desc, &request->desc_len, QN_SHIM_DESCRIPTION);
    return 0;
}

static int get_capability(struct qn_shim_file *file, struct drm_get_cap *request)
{
    (void)file;
    if (request->capability == DRM_CAP_PRIME)
        request->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
    else if (request->capability == DRM_CAP_SYNCOBJ ||
             request->capability == DRM_CAP_SYNCOBJ_TIMELINE ||
             request->capability == DRM_CAP_TIMESTAMP_MONOTONIC)
        request->value = 1;
    else
        return qn_shim_refuse(EOPNOTSUPP, "there is no capability %llu", request->capability);
    return 0;
}

/* X(request number, structure, handler) */
#define REQUESTS(X)                                                                                \
    X(DRM_IOCTL_ASAHI_GET_PARAMS, drm_asahi_get_params, get_params)                                \
    X(DRM_IOCTL_ASAHI_GET_TIME, drm_asahi_get_time, get_time)                                      \
    X(DRM_IOCTL_ASAHI_VM_CREATE, drm_asahi_vm_create, qn_shim_vm_create)                           \
    X(DRM_IOCTL_ASAHI_VM_DESTROY, drm_asahi_vm_destroy, qn_shim_vm_destroy)                        \
    X(DRM_IOCTL_ASAHI_VM_BIND, drm_asahi_vm_bind, qn_shim_vm_bind)                                 \
    X(DRM_IOCTL_ASAHI_GEM_CREATE, drm_asahi_gem_create, qn_shim_gem_create)                        \
    X(DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET, drm_asahi_gem_mmap_offset, qn_shim_gem_mmap_offset)         \
    X(DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, drm_asahi_gem_bind_object, qn_shim_gem_bind_object)         \
    X(DRM_IOCTL_ASAHI_QUEUE_CREATE, drm_asahi_queue_create, qn_shim_queue_create)                  \
    X(DRM_IOCTL_ASAHI_QUEUE_DESTROY, drm_asahi_queue_destroy, qn_shim_queue_destroy)               \
    X(DRM_IOCTL_ASAHI_SUBMIT, drm_asahi_submit, qn_shim_submit)                                    \
    X(DRM_IOCTL_VERSION, drm_version, get_version)                                                 \
    X(DRM_IOCTL_GET_CAP, drm_get_cap, get_capability)                                              \
    X(DRM_IOCTL_PRIME_HANDLE_TO_FD, drm_prime_handle, qn_shim_prime_export)                        \
    X(DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle, qn_shim_prime_import)                        \
    X(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, drm_syncobj_handle, qn_shim_syncobj_export)                  \
    X(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, drm_syncobj_handle, qn_shim_syncobj_import)                  \
    X(DRM_IOCTL_SYNCOBJ_TRANSFER, drm_syncobj_transfer, qn_shim_syncobj_transfer)                  \
    X(DRM_IOCTL_GEM_CLOSE, drm_gem_close, qn_shim_gem_close)                                       \
    X(DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create, qn_shim_syncobj_create)                        \
    X(DRM_IOCTL_SYNCOBJ_DESTROY, drm_syncobj_destroy, qn_shim_syncobj_destroy)                     \
    X(DRM_IOCTL_SYNCOBJ_RESET, drm_syncobj_array, qn_shim_syncobj_reset)                           \
    X(DRM_IOCTL_SYNCOBJ_SIGNAL, drm_syncobj_array, qn_shim_syncobj_signal)                         \
    X(DRM_IOCTL_SYNCOBJ_WAIT, drm_syncobj_wait, qn_shim_syncobj_wait)                              \
    X(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, drm_syncobj_timeline_array, qn_shim_timeline_signal)      \
    X(DRM_IOCTL_SYNCOBJ_QUERY, drm_syncobj_timeline_array, qn_shim_timeline_query)                 \
    X(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, drm_syncobj_timeline_wait, qn_shim_timeline_wait)

union argument {
#define MEMBER(number, type, handler) struct type handler;
    REQUESTS(MEMBER)
#undef MEMBER
};

static int route(struct qn_shim_file *file, unsigned long request, union argument *argument)
{
    switch (_IOC_NR(request)) {
#define CASE(number, type, handler)                                                                \
    case _IOC_NR(number):                                                                          \
        return handler(file, &argument->handler);
        REQUESTS(CASE)
#undef CASE
    default:
        return qn_shim_refuse(EINVAL, "unknown request %#lx", request);
    }
}

/* As the DRM core does, this lets a client's structure be shorter or longer than the shim's. */
static int handle_request(struct qn_shim_file *file, unsigned long request, void *user_argument)
{
    union argument argument;
    size_t size_B = QN_MIN((size_t)_IOC_SIZE(request), sizeof(argument));

    refusal[0] = '\0';
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return -ENOTTY;
    if (!user_argument)
        return -EFAULT;
    qn_shim_copy_sized(&argument, sizeof(argument), user_argument, size_B);

    pthread_mutex_lock(&file->device->lock);
    int result = route(file, request, &argument);
    pthread_mutex_unlock(&file->device->lock);

    if (_IOC_DIR(request) & _IOC_READ)
        memcpy(user_argument, &argument, size_B);
    return result;
}

struct qn_shim_file *qn_shim_open_on(struct qn_host *device)
{
    qn_alterations_apply();
    struct qn_shim_file *file = calloc(1, sizeof(*file));
    if (file)
        file->device = qn_shim_device_ref(device);
    return file;
}

static struct qn_shim_file *open_file(void)
{
    struct qn_host *device = qn_shim_device_share();
    if (!device)
        return NULL;
    struct qn_shim_file *file = qn_shim_open_on(device);
    qn_shim_device_unref(device);
    return file;
}

static void close_file(struct qn_shim_file *file)
{
    struct qn_host *device = file->device;

    pthread_mutex_lock(&device->lock);
    for (uint32_t id = 1; id <= file->queues.count; id++) {
        struct qn_shim_queue *queue = qn_handles_find(&file->queues, id);
        if (queue)
            qn_shim_cancel(device, queue);
    }
    qn_handles_finish(&file->syncobjs, qn_shim_syncobj_unref);
    qn_handles_finish(&file->queues, qn_shim_queue_unref);
    qn_handles_finish(&file->spaces, qn_shim_space_unref);
    qn_handles_finish(&file->timestamp_buffers, qn_shim_timestamp_buffer_release);
    qn_shim_forget_all_shared(file);
    qn_handles_finish(&file->buffers, qn_shim_buffer_unref);
    pthread_mutex_unlock(&device->lock);
    free(file);
    qn_shim_device_unref(device);
}

static void unmap(struct qn_shim_file *file, void *pointer)
{
    qn_shim_unmap_from(file->device, pointer);
}

static void make_quiet(struct qn_shim_file *file)
{
    pthread_mutex_lock(&file->device->lock);
    file->quiet = true;
    pthread_mutex_unlock(&file->device->lock);
}

static char *take_warning(struct qn_shim_file *file)
{
    struct qn_report *warning = &file->device->warning;
    char *text = NULL;
    pthread_mutex_lock(&file->device->lock);
    if (warning->rule && asprintf(&text, "%s: %s", warning->rule, warning->message) < 0)
        text = NULL;
    warning->rule = NULL;
    pthread_mutex_unlock(&file->device->lock);
    return text;
}

QN_EXPORT const struct qn_shim qn_shim_3 = {
    .open = open_file,
    .close = close_file,
    .ioctl = handle_request,
    .map = qn_shim_map,
    .unmap = unmap,
    .refusal = last_refusal,
    .failure = qn_shim_failure,
    .quiet = make_quiet,
    .warning = take_warning,
    .seam = &qn_shim_seam,
    .has_host_compiler = qn_host_compiler_is_usable,
    .tolerate_hazards = qn_tolerate_hazards,
};
