/* A shim in front of the simulator's, which makes the GPU look slow and prints what it is asked.
 *
 * Work counts as running until somebody has waited for it or for later work. Standard output gets
 * "render" or "overlapping" for each render, "compute" for each compute command, and "wait". */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/shim/shim.h"
#include "uapi/asahi_drm.h"

#define MAX_SYNCOBJS 1024

QN_EXPORT struct qn_shim slow_shim __asm__(QN_SHIM_SYMBOL);

static const struct qn_shim *simulator;
static uint64_t submission_of[MAX_SYNCOBJS], submitted, awaited;

static void note_submission(const struct drm_asahi_submit *submit)
{
    const struct drm_asahi_sync *syncs = (void *)(uintptr_t)submit->syncs;
    submission_of[syncs[submit->in_sync_count].handle % MAX_SYNCOBJS] = ++submitted;

    struct drm_asahi_cmd_header header;
    for (size_t at_B = 0; at_B < submit->cmdbuf_size; at_B += sizeof(header) + header.size) {
        memcpy(&header, (uint8_t *)(uintptr_t)submit->cmdbuf + at_B, sizeof(header));
        const char *render =
            header.vdm_barrier == DRM_ASAHI_BARRIER_NONE ? "overlapping" : "render";
        printf("gpu: %s\n", header.cmd_type == DRM_ASAHI_CMD_RENDER ? render : "compute");
    }
}

static int take_request(struct qn_shim_file *file, unsigned long request, void *argument)
{
    if (request == DRM_IOCTL_ASAHI_SUBMIT)
        note_submission(argument);
    if (request != DRM_IOCTL_SYNCOBJ_WAIT)
        return simulator->ioctl(file, request, argument);

    const struct drm_syncobj_wait *wait = argument;
    const uint64_t submission = submission_of[*(uint32_t *)(uintptr_t)wait->handles % MAX_SYNCOBJS];
    if (submission > awaited) {
        if (!wait->timeout_nsec)
            return -ETIME;
        puts("gpu: wait");
        awaited = submission;
    }
    return simulator->ioctl(file, request, argument);
}

__attribute__((constructor)) static void load_simulator(void)
{
    simulator = dlsym(dlopen(getenv("REAL_SIM_LIBRARY"), RTLD_NOW | RTLD_LOCAL), QN_SHIM_SYMBOL);
    slow_shim = *simulator;
    slow_shim.ioctl = take_request;
}
