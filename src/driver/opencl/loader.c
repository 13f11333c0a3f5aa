/* Stands in for Mesa's pipe loader, through which Rusticl finds its devices.
 *
 * OpenCL needs no display, so there is nothing to probe: the one device is the one that
 * QUINCE_DEVICE names, and it is a GPU whether it is simulated or not. */
#include "driver/opencl/screen.h"
#include "pipe-loader/pipe_loader.h"

static struct pipe_loader_device device = {
    .type = PIPE_LOADER_DEVICE_PLATFORM,
    .driver_name = "asahi", /* the kernel's name, which Rusticl enables by default */
};

int pipe_loader_probe(struct pipe_loader_device **devs, int ndev, UNUSED bool with_zink)
{
    if (ndev)
        devs[0] = &device;
    return 1;
}

struct pipe_screen *pipe_loader_create_screen(UNUSED struct pipe_loader_device *dev,
                                              UNUSED bool name_is_inferred)
{
    return qn_cl_screen_create();
}

void pipe_loader_release(struct pipe_loader_device **devs, int ndev)
{
    for (int i = 0; i < ndev; i++)
        devs[i] = NULL;
}
