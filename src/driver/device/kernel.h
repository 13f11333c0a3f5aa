/* What a device talks to: a render node, or the shim. Private to src/driver/device and its tests.
 */
#pragma once

#include "driver/device/device.h"

struct qn_kernel {
    /* Gives 0 or -errno. */
    int (*ioctl)(struct qn_kernel *kernel, unsigned long request, void *argument);
    void *(*map)(struct qn_kernel *kernel, uint64_t offset, uint64_t size_B); /* NULL on failure */
    void (*unmap)(struct qn_kernel *kernel, void *pointer, uint64_t size_B);
    /* How the work behind a signalled sync object ended: 0 or -errno. `text` gets the reason for a
     * failure, for the caller to free, or NULL. */
    int (*failure)(struct qn_kernel *kernel, uint32_t syncobj, char **text);
    /* The best words for the error that the calling thread has just got. */
    const char *(*explain)(struct qn_kernel *kernel, int error);
    void (*quiet)(struct qn_kernel *kernel); /* may be NULL */
    void (*close)(struct qn_kernel *kernel);
    int fd;            /* -1 for the shim */
    bool is_simulator; /* the shim, or a render node that stands for it */
    /* The simulator's first warning since the last call, for the caller to free. May be NULL. */
    char *(*warning)(struct qn_kernel *kernel);
};

/* These return NULL and fill `why` on failure. `fd` stays the caller's. */
struct qn_kernel *qn_kernel_open_node(int fd, struct qn_reason *why);
struct qn_kernel *qn_kernel_open_shim(struct qn_reason *why);

struct qn_shim;
struct qn_shim_file;
/* Loads the library at the `chosen` path, or the installed one if that is NULL or empty. */
const struct qn_shim *qn_shim_load(const char *chosen, struct qn_reason *why);
/* Whether the simulator can compile shaders to host code. `answer` names the compiler, or why not.
 */
bool qn_shim_has_host_compiler(struct qn_reason *answer);
/* Takes an open file of a shim over, also on failure. NULL stands for one that failed to open. */
struct qn_kernel *qn_kernel_from_shim(const struct qn_shim *shim, struct qn_shim_file *file,
                                      struct qn_reason *why);

/* Takes the kernel over, also on failure. */
struct qn_device *qn_device_start(struct qn_kernel *kernel, struct qn_reason *why);
/* For tools that choose addresses themselves, in address spaces of their own. */
struct qn_kernel *qn_device_kernel(const struct qn_device *device);

/* A request to any descriptor, made again if a signal interrupts it. Gives 0 or -errno. */
int qn_retry_ioctl(int fd, unsigned long request, void *argument);

/* Fills `why`, and returns NULL. */
void *qn_refuse(struct qn_reason *why, const char *format, ...) PRINTFLIKE(2, 3);
