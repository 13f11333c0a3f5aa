/* Finds a device, decides whether Quince can drive it, and lays out its address space. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/loss.h"
#include "driver/device/frames.h"
#include "driver/device/private.h"
#include "hw/platform.h"

#define RENDER_NODES "/dev/dri/renderD*"
#define SHARED_BOS_PER_NODE 64

void *qn_refuse(struct qn_reason *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof(why->text), format, arguments);
    va_end(arguments);
    return NULL;
}

static const struct qn_hw_chip_info *accept_chip(const struct drm_asahi_params_global *params,
                                                 struct qn_reason *why)
{
    for (unsigned i = 0; i < QN_HW_CHIP_COUNT; i++) {
        const struct qn_hw_chip_info *chip = qn_hw_chip_info(i);
        if (chip->generation != params->gpu_generation ||
            (uint32_t)chip->variant != params->gpu_variant)
            continue;
        if (!chip->validated && !qn_debug(QN_DEBUG_A18))
            return qn_refuse(why, "the %s (%s) is untried; QUINCE_DEBUG=a18 accepts it anyway",
                             chip->product, chip->name);
        return chip;
    }
    bool is_letter = params->gpu_variant >= 'A' && params->gpu_variant <= 'Z';
    return qn_refuse(why, "its GPU is a G%u%c, and Quince drives only the M4's G16G",
                     params->gpu_generation, is_letter ? (char)params->gpu_variant : '?');
}

static void describe(struct qn_device *device, const struct qn_hw_chip_info *chip)
{
    struct qn_device_info *info = &device->info;
    info->fd = device->kernel->fd;
    info->simulated = info->fd < 0;
    info->is_silicon = !device->kernel->is_simulator;
    info->gpu = chip->name;
    info->product = chip->product;
    info->usc_base = QN_HW_USC_BASE;
    info->context_base = QN_HW_CONTEXT_BASE;
    snprintf(info->name, sizeof(info->name), "Quince %s%s%s", chip->name,
             device->kernel->is_simulator ? " (simulator)" : "",
             chip->validated ? "" : " (untried)");
}

static bool make_heaps(struct qn_device *device, const struct qn_hw_chip_info *chip)
{
    const uint64_t arena_end = QN_HW_USC_BASE + QN_HW_ARENA_SIZE_B;
    const uint64_t ranges[QN_WINDOW_COUNT][2] = {
        [QN_WINDOW_GENERAL] = {QN_HW_GENERAL_BASE, QN_HW_GENERAL_END},
        [QN_WINDOW_USC] = {arena_end, QN_HW_USC_BASE + QN_HW_WINDOW_SIZE_B},
        [QN_WINDOW_CONTEXT] = {QN_HW_CONTEXT_BASE + chip->context_reserved_B,
                               MIN2(QN_HW_CONTEXT_BASE + QN_HW_WINDOW_SIZE_B, chip->kernel_start)},
        [QN_WINDOW_ENTRY] = {QN_HW_USC_BASE, arena_end},
    };
    for (unsigned i = 0; i < QN_WINDOW_COUNT; i++) {
        if (!qn_heap_add(&device->windows[i], ranges[i][0], ranges[i][1] - ranges[i][0]))
            return false;
    }
    return true;
}

static bool set_up(struct qn_device *device, struct qn_reason *why)
{
    struct qn_kernel *kernel = device->kernel;
    struct drm_asahi_get_params get = {.pointer = (uintptr_t)&device->info.params,
                                       .size = sizeof(device->info.params)};
    int error = qn_device_ioctl(device, DRM_IOCTL_ASAHI_GET_PARAMS, &get);
    if (error)
        return qn_refuse(why, "its kernel does not speak the stable Asahi UAPI: %s",
                         kernel->explain(kernel, error));

    const struct qn_hw_chip_info *chip = accept_chip(&device->info.params, why);
    if (!chip)
        return false;
    describe(device, chip);
    /* A kernel that does not know this member leaves it 0. The firmware's rate is fixed. */
    if (!device->info.params.command_timestamp_frequency_hz)
        device->info.params.command_timestamp_frequency_hz = QN_HW_TIMESTAMP_FREQUENCY_HZ;

    struct drm_asahi_vm_create vm = {.kernel_start = chip->kernel_start,
                                     .kernel_end = chip->kernel_end};
    if ((error = qn_device_ioctl(device, DRM_IOCTL_ASAHI_VM_CREATE, &vm)))
        return qn_refuse(why, "its kernel gives no address space: %s",
                         kernel->explain(kernel, error));
    device->vm_id = vm.vm_id;
    return make_heaps(device, chip) || qn_refuse(why, "out of memory");
}

struct qn_device *qn_device_start(struct qn_kernel *kernel, struct qn_reason *why)
{
    if (!kernel)
        return NULL;
    struct qn_device *device = calloc(1, sizeof(*device));
    if (!device) {
        kernel->close(kernel);
        return qn_refuse(why, "out of memory");
    }

    device->kernel = kernel;
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->shared_lock, NULL);
    list_inithead(&device->queues);
    qn_bo_cache_init(&device->cache);
    util_sparse_array_init(&device->shared, sizeof(struct qn_bo *), SHARED_BOS_PER_NODE);
    if (set_up(device, why)) {
        qn_note_driver_use();
        return device;
    }
    qn_device_close(device);
    return NULL;
}

void qn_device_close(struct qn_device *device)
{
    if (!device)
        return;
    qn_bo_unref(device->reserve);
    qn_device_empty_cache(device);
    qn_unbinds_finish(device);
    /* Others may share the open file, so closing it is not enough. */
    if (device->vm_id)
        qn_device_ioctl(device, DRM_IOCTL_ASAHI_VM_DESTROY,
                        &(struct drm_asahi_vm_destroy){.vm_id = device->vm_id});
    device->kernel->close(device->kernel);

    for (unsigned i = 0; i < QN_WINDOW_COUNT; i++)
        qn_heap_finish(&device->windows[i]);
    util_dynarray_fini(&device->free_ids);
    util_sparse_array_finish(&device->shared);
    pthread_mutex_destroy(&device->shared_lock);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

struct qn_device *qn_device_open_fd(int fd, struct qn_reason *why)
{
    return qn_device_start(qn_kernel_open_node(fd, why), why);
}

static struct qn_device *open_node(const char *path, struct qn_reason *why)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return qn_refuse(why, "%s", strerror(errno));
    struct qn_device *device = qn_device_open_fd(fd, why);
    close(fd);
    return device;
}

void qn_device_survey(void (*visit)(void *data, const char *path, const char *refusal), void *data)
{
    glob_t nodes;
    if (glob(RENDER_NODES, 0, NULL, &nodes) != 0)
        return;
    for (size_t i = 0; i < nodes.gl_pathc; i++) {
        struct qn_reason why;
        struct qn_device *device = open_node(nodes.gl_pathv[i], &why);
        visit(data, nodes.gl_pathv[i], device ? NULL : why.text);
        qn_device_close(device);
    }
    globfree(&nodes);
}

struct choice {
    struct qn_device *device;
    char passed_over[1024]; /* each node, with the reason */
};

static void keep_first_usable(void *data, const char *path, const char *refusal)
{
    struct choice *choice = data;
    struct qn_reason why;
    if (choice->device || (!refusal && (choice->device = open_node(path, &why))))
        return;
    const size_t length = strlen(choice->passed_over);
    snprintf(choice->passed_over + length, sizeof(choice->passed_over) - length, "%s%s: %s",
             length ? "; " : "", path, refusal ? refusal : why.text);
}

struct qn_device *qn_device_open(const char *which, struct qn_reason *why)
{
    struct choice choice = {0};
    bool is_auto = strcasecmp(which, "auto") == 0;

    if (is_auto)
        qn_device_survey(keep_first_usable, &choice);
    if (choice.device)
        return choice.device;
    if (*choice.passed_over)
        qn_log("using the simulator, and not %s", choice.passed_over);
    if (is_auto || strcasecmp(which, "sim") == 0)
        return qn_device_start(qn_kernel_open_shim(why), why);
    if (!strchr(which, '/'))
        return qn_refuse(why, "a device is 'auto', 'sim' or the path of a render node, not '%s'",
                         which);

    struct qn_reason cause;
    struct qn_device *device = open_node(which, &cause);
    return device ? device : qn_refuse(why, "cannot use %s: %s", which, cause.text);
}

const struct qn_device_info *qn_device_info(const struct qn_device *device)
{
    return &device->info;
}

struct qn_kernel *qn_device_kernel(const struct qn_device *device)
{
    return device->kernel;
}

void qn_device_end_frame(struct qn_device *device)
{
    if (secure_getenv(QN_CAPTURE_FOLDER_VARIABLE))
        qn_device_ioctl(device, DRM_IOCTL_GET_CAP,
                        &(struct drm_get_cap){.capability = QN_CAP_FRAME_END});
}

uint64_t qn_device_time_ns(struct qn_device *device)
{
    struct drm_asahi_get_time time = {0};
    qn_device_ioctl(device, DRM_IOCTL_ASAHI_GET_TIME, &time);
    return time.gpu_timestamp;
}

void qn_device_quiet(struct qn_device *device)
{
    device->is_quiet = true;
    if (device->kernel->quiet)
        device->kernel->quiet(device->kernel);
}

char *qn_device_take_stray_access(struct qn_device *device)
{
    return device->kernel->warning ? device->kernel->warning(device->kernel) : NULL;
}
