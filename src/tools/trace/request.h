/* The commands of a submission, and a submission that has ended when its call returns. */
#pragma once

#include <sys/ioctl.h>

#include "driver/device/kernel.h"
#include "tools/trace/trace.h"

#define QN_COMMAND_TIMESTAMPS 4

/* Starts zeroed, before the first command. */
struct qn_request_command {
    size_t offset_B, end_B; /* in the request, header included */
    struct drm_asahi_cmd_header header;
    /* A shorter command is filled with zeros, as the kernel does. */
    union {
        struct drm_asahi_cmd_render render;
        struct drm_asahi_cmd_compute compute;
    };
};

/* Moves to the next command. False at the end, or where the rest is not a whole command. */
bool qn_request_next(const struct qn_trace_step *step, struct qn_request_command *command);
/* Writes a changed render or compute command back. */
void qn_request_update(struct qn_trace_step *step, const struct qn_request_command *command);
/* Lists where a command can have timestamps written, and gives the count. */
unsigned qn_request_timestamps(struct qn_request_command *command,
                               struct drm_asahi_timestamp *out[QN_COMMAND_TIMESTAMPS]);

/* Submits, waits for the end, and sets the step's outcome and report. Gives 0, or the -errno of a
 * refusal. */
int qn_request_run(struct qn_kernel *kernel, struct drm_asahi_submit submit,
                   struct qn_trace_step *step);

static inline void *qn_request_pointer(uint64_t value)
{
    return (void *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr): the UAPI's pointers */
}

/* A client's structure may be shorter or longer than ours, and its size is part of the number. */
static inline bool qn_is_request(unsigned long request, unsigned long known)
{
    return _IOC_TYPE(request) == _IOC_TYPE(known) && _IOC_NR(request) == _IOC_NR(known);
}

/* Copies a request's structure over zeros, and gives `out` back. */
static inline void *qn_request_copy(void *out, size_t size_B, unsigned long request,
                                    const void *argument)
{
    return memcpy(out, argument, QN_MIN(size_B, _IOC_SIZE(request)));
}
