/* Encodes a compute command. Unless told otherwise, dispatches run in order, and each sees what
 * the last one wrote. */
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
    struct util_dynarray stream; /* of words: each launch after its barrier, the first a full one */
    /* No page that the dispatches use has two addresses, so a lighter barrier is enough. */
    bool has_no_aliases;
    bool next_is_independent, last_was_independent;
};

/* Lets the next dispatch run beside those before it, if the same was said of them. */
static inline void qn_compute_overlap(struct qn_compute *compute)
{
    compute->next_is_independent = true;
}

/* Makes the next dispatch wait, whatever is said of it. */
static inline void qn_compute_order(struct qn_compute *compute)
{
    compute->last_was_independent = false;
}

/* These return false if memory ran out. The second adds the whole stream of another encoder. */
bool qn_compute_dispatch(struct qn_compute *compute, const struct qn_dispatch *dispatch);
bool qn_compute_append(struct qn_compute *compute, const struct util_dynarray *stream);
bool qn_compute_finish(const struct qn_compute *compute, struct qn_command_pools *pools,
                       struct drm_asahi_cmd_compute *command);

/* Frees the encoder's own memory and leaves its stream empty. */
void qn_compute_release(struct qn_compute *compute);
