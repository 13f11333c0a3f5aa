/*
 * Draws whose indices the hardware cannot be trusted with.
 *
 * Indices beyond a draw's range must read as 0, but one driver does not rely on the M4 for that.
 * And the flat values of a fan may come from the wrong vertex, whichever provokes. Such a draw gets
 * other indices:
 *
 *   A direct fan without indices      The CPU writes a list.
 *   A direct fan with indices         A kernel writes a list.
 *   A direct draw past its range      A kernel copies the indices, and adds zeros.
 *   An indirect draw with indices     The kernel does that if it finds the need. Two draws are
 *                                     recorded, of the original and of the copy, and one is empty.
 *
 * One dispatch serves many draws. It is recorded in the job, and must run ahead of the pass.
 *
 * Only the GPU knows the size of an indirect draw, so those of a pass share some room. Once that is
 * full, the original draws the primitives that lie in its range, and only the rest is copied. No
 * room would do for an indirect fan with flat values, so a front end must not pass one on.
 */
#pragma once

#include "driver/commands/render.h"
#include "driver/runtime/job.h"

struct qn_index_task;

/* Memory for 32-bit indices. */
struct qn_index_room {
    uint64_t address;
    uint32_t size; /* in indices */
};

/* One for each pass. Starts as zeros. */
struct qn_index_rewriter {
    struct qn_index_room padding_room;
    uint32_t tails_size; /* what is given out of the end of that, in indices */

    /* The latest dispatch, which may be given more tasks. */
    struct qn_index_task *tasks;
    uint32_t *task_count, task_capacity;
    uint32_t stream_size_B; /* of the job's dispatches, just after it */
};

static inline uint32_t qn_draw_argument_words(bool is_indexed)
{
    return QN_DRAW_ARGUMENT_WORDS - !is_indexed;
}

static inline bool qn_is_flat_fan(const struct qn_draw_state *state, const struct qn_draw *draw)
{
    return draw->primitive == QN_HW_PRIMITIVE_TRIANGLE_FAN &&
           (state->fragment.inputs.flat_words || state->vertex.writes_layer_viewport);
}

static inline bool qn_may_leave_range(const struct qn_draw *draw)
{
    return draw->index_size_B && !draw->indices_are_inside &&
           (draw->indirect_address ||
            (uint64_t)draw->count * draw->index_size_B > draw->index_limit_B);
}

#define QN_MAX_REWRITTEN_DRAWS 2

/* For a draw of either kind, gives those to record in its place, and returns how many there are.
 * That is 0 if the job runs out of memory. */
unsigned qn_rewrite_indices(struct qn_index_rewriter *rewriter, struct qn_job *job,
                            const struct qn_draw_state *state, const struct qn_draw *draw,
                            struct qn_draw out[QN_MAX_REWRITTEN_DRAWS]);
