/* Stands in front of libdrm's search for devices, which reads sysfs. It finds the one node. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <xf86drm.h>

#include "kernel/preload/preload.h"

/* Laid out as drmFreeDevice() expects: one piece, but for the list of compatible names. */
struct description {
    drmDevice device;
    char *nodes[DRM_NODE_MAX];
    char path[sizeof(QN_NODE_PATH)];
    drmPlatformBusInfo bus;
    drmPlatformDeviceInfo info;
};

static int describe(drmDevicePtr *device)
{
    struct description *all = malloc(sizeof(*all));
    char **compatible = (char **)calloc(2, sizeof(*compatible));
    if (!all || !compatible || !(compatible[0] = strdup("apple,agx-t8132"))) {
        free((void *)compatible);
        free(all);
        return -ENOMEM;
    }
    *all = (struct description){
        .device = {.nodes = all->nodes,
                   .available_nodes = 1 << DRM_NODE_RENDER,
                   .bustype = DRM_BUS_PLATFORM,
                   .businfo.platform = &all->bus,
                   .deviceinfo.platform = &all->info},
        .nodes[DRM_NODE_RENDER] = all->path,
        .path = QN_NODE_PATH,
        .bus.fullname = "/soc/gpu@302600000",
        .info.compatible = compatible,
    };
    *device = &all->device;
    return 0;
}

QN_EXPORT int drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int max_devices)
{
    (void)flags;
    if (!devices)
        return 1;
    if (max_devices < 1)
        return 0;
    return describe(devices) == 0 ? 1 : -ENOMEM;
}

QN_EXPORT int drmGetDevices(drmDevicePtr devices[], int max_devices)
{
    return drmGetDevices2(0, devices, max_devices);
}

QN_EXPORT int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *device)
{
    (void)flags;
    return qn_preload_is_node(fd) ? describe(device) : -ENODEV;
}

QN_EXPORT int drmGetDevice(int fd, drmDevicePtr *device)
{
    return drmGetDevice2(fd, 0, device);
}

QN_EXPORT int drmGetDeviceFromDevId(dev_t id, uint32_t flags, drmDevicePtr *device)
{
    (void)flags;
    return id == makedev(QN_NODE_MAJOR, QN_NODE_MINOR) ? describe(device) : -ENODEV;
}

QN_EXPORT int drmGetNodeTypeFromFd(int fd)
{
    if (qn_preload_is_node(fd))
        return DRM_NODE_RENDER;
    errno = EINVAL;
    return -1;
}

QN_EXPORT char *drmGetRenderDeviceNameFromFd(int fd)
{
    return qn_preload_is_node(fd) ? strdup(QN_NODE_PATH) : NULL;
}

QN_EXPORT char *drmGetDeviceNameFromFd2(int fd)
{
    return drmGetRenderDeviceNameFromFd(fd);
}
