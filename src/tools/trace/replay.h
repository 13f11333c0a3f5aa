/* Runs a trace of the UAPI level on a device. */
#pragma once

#include "tools/trace/state.h"

struct qn_replay_options {
    /* Each step finds memory as it was recorded, so that one difference does not spread. */
    bool follows_recording;
    /* Called after each step of the result, with memory as it left it. False stops the replay, and
     * the result then has fewer steps. May be NULL. */
    bool (*step_done)(void *data, size_t index, const struct qn_trace_step *step,
                      const struct qn_trace_state *state);
    void *data;
};

/* Gives the trace as it ran: the same steps in the same store, with the device's outcomes and
 * outputs. A job that fails is such an outcome; NULL means that the replay itself could not go on.
 * Each call has an address space of its own. `options` may be NULL. */
struct qn_trace *qn_trace_replay(const struct qn_trace *trace, struct qn_device *device,
                                 const struct qn_replay_options *options, struct qn_reason *why);
