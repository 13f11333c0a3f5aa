/* A real render node. */
#include <errno.h>
#include <fcntl.h>
#include <linux/sync_file.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/device/kernel.h"
#include "kernel/shim/shim.h"

#define KERNEL_DRIVER "asahi"

int qn_retry_ioctl(int fd, unsigned long request, void *argument)
{
    while (ioctl(fd, request, argument) != 0) {
        if (errno != EINTR && errno != EAGAIN)
            return -errno;
    }
    return 0;
}

static int node_ioctl(struct qn_kernel *kernel, unsigned long request, void *argument)
{
    return qn_retry_ioctl(kernel->fd, request, argument);
}

/* The mapping is shared, so a forked child that kept it could write to memory that the GPU is
 * using. */
static void *node_map(struct qn_kernel *kernel, uint64_t offset, uint64_t size_B)
{
    void *map = mmap(NULL, size_B, PROT_READ | PROT_WRITE, MAP_SHARED, kernel->fd, (off_t)offset);
    if (map == MAP_FAILED)
        return NULL;
    if (madvise(map, size_B, MADV_DONTFORK) == 0)
        return map;
    munmap(map, size_B);
    return NULL;
}

static void node_unmap(struct qn_kernel *kernel, void *pointer, uint64_t size_B)
{
    (void)kernel;
    munmap(pointer, size_B);
}

/* A fence's error can be read only through a sync file. */
static int node_failure(struct qn_kernel *kernel, uint32_t syncobj, char **text)
{
    struct drm_syncobj_handle export = {.handle = syncobj,
                                        .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
    struct sync_file_info info = {0};
    int error = node_ioctl(kernel, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &export);
    if (!error) {
        error = qn_retry_ioctl(export.fd, SYNC_IOC_FILE_INFO, &info);
        close(export.fd);
    }
    int status = error ? error : MIN2(info.status, 0);
    if (!status || asprintf(text, "kernel: %s", strerror(-status)) < 0)
        *text = NULL;
    return status;
}

static const char *node_explain(struct qn_kernel *kernel, int error)
{
    (void)kernel;
    return strerror(-error);
}

static void node_close(struct qn_kernel *kernel)
{
    close(kernel->fd);
    free(kernel);
}

struct qn_kernel *qn_kernel_open_node(int fd, struct qn_reason *why)
{
    char name[32] = "", description[64] = "";
    struct drm_version version = {.name = name,
                                  .name_len = sizeof(name) - 1,
                                  .desc = description,
                                  .desc_len = sizeof(description) - 1};
    if (qn_retry_ioctl(fd, DRM_IOCTL_VERSION, &version))
        return qn_refuse(why, "it is not a DRM device");
    if (strcmp(name, KERNEL_DRIVER) != 0)
        return qn_refuse(why, "its kernel driver is '%s', not '" KERNEL_DRIVER "'", name);

    struct qn_kernel *kernel = malloc(sizeof(*kernel));
    int own_fd = kernel ? fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (own_fd < 0) {
        qn_refuse(why, "%s", strerror(errno));
        free(kernel);
        return NULL;
    }
    *kernel =
        (struct qn_kernel){node_ioctl,   node_map,     node_unmap,
                           node_failure, node_explain, NULL,
                           node_close,   own_fd,       strstr(description, "simulator") != NULL,
                           NULL};
    return kernel;
}
