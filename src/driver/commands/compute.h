/* Encodes a compute command: dispatches that run in order, each seeing what the last one wrote. */
#pragma once

#include "driver/commands/launch.h"

struct qn_dispatch {
    uint32_t launch_offset;    /* from qn_launch_emit() */
    uint32_t threads[3];       /* of the whole grid; a dispatch in which any is 0 is dropped */
    uint64_t indirect_address; /* of three workgroup counts that replace `threads`, or 0 */
    uint32_t workgroup_size[3];
    bool indirect_has_sizes; /* the address has `threads` and `workgroup_size` instead */
};

/* Starts as zeros. The stream is gathered here, because the kernel wants it in one piece. */
struct qn_compute {
    struct util_dynarray stream; /* of words */
};

/* Both return false if memory ran out. */
bool qn_compute_dispatch(struct qn_compute *compute, const struct qn_dispatch *dispatch);
bool qn_compute_finish(const struct qn_compute *compute, struct qn_command_pools *pools,
                       struct drm_asahi_cmd_compute *command);

/* Frees the encoder's own memory and leaves it empty. */
void qn_compute_release(struct qn_compute *compute);
