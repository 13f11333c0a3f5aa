/* Opens the device under test, or the simulator that it is compared with. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/alter.h"
#include "tools/check/check.h"
#include "tools/trace/recorder.h"

/* The simulator reads the variable whenever a client opens it. */
static struct qn_device *open_unaltered(const char *which, struct qn_reason *why)
{
    const char *value = getenv(QN_ALTER_VARIABLE);
    char *saved = value ? qn_trace_copy_of(value, strlen(value)) : NULL;

    unsetenv(QN_ALTER_VARIABLE);
    struct qn_device *device = qn_device_open(which, why);
    if (saved)
        setenv(QN_ALTER_VARIABLE, saved, true);
    free(saved);
    return device;
}

/* Gives a second client of the same GPU, which records. */
static struct qn_device *open_recording(struct qn_device *device, int trace_fd,
                                        struct qn_reason *why)
{
    const int node = device ? qn_device_info(device)->fd : -1;
    struct qn_kernel *kernel = !device    ? NULL
                               : node < 0 ? qn_kernel_open_shim(why)
                                          : qn_kernel_open_node(node, why);
    qn_device_close(device);
    if (kernel)
        return qn_device_start(qn_recorder_create(kernel, trace_fd, QN_RECORD_ALL), why);
    close(trace_fd);
    return NULL;
}

struct qn_device *qn_check_open(const struct qn_check_side *side, int trace_fd,
                                struct qn_reason *why)
{
    struct qn_device *device =
        side->is_reference ? open_unaltered(side->device, why) : qn_device_open(side->device, why);
    if (trace_fd >= 0)
        device = open_recording(device, trace_fd, why);
    if (device)
        qn_device_quiet(device);
    return device;
}
