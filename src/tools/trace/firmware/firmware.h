/* Traces of the firmware level. A step is one turn of the firmware, usually after a doorbell, and
 * its request is the list of the host's accesses since the last. */
#pragma once

#include "kernel/shim/seam.h"
#include "tools/trace/replay.h"

#define QN_FIRMWARE_MAX_MEMORY_B (UINT64_C(256) << 30)
#define QN_FIRMWARE_DEVICE "Quince G16G (simulator)"

/* As qn_trace_replay(), on a simulated machine with no kernel. */
struct qn_trace *qn_firmware_replay(const struct qn_trace *trace,
                                    const struct qn_replay_options *options, struct qn_reason *why);

/* The last step that rings for a job, or else the last of all. The trace must have one. */
size_t qn_firmware_last_work(const struct qn_trace *trace);

struct qn_node;
/* Adds a step's accesses, and the objects that its message leads the firmware to. */
void qn_firmware_decode(struct qn_node *root, const struct qn_trace *trace, size_t step,
                        const struct qn_trace_state *state, unsigned flags);

/* ---- For the files of this folder ---- */

static inline size_t qn_firmware_access_count(const struct qn_trace_step *step)
{
    return step->request_size_B / sizeof(struct qn_seam_access);
}

static inline struct qn_seam_access qn_firmware_access(const struct qn_trace_step *step,
                                                       size_t index)
{
    struct qn_seam_access access;
    memcpy(&access, step->request + index * sizeof(access), sizeof(access));
    return access;
}

/* Physical memory in this process, which is private and anonymous, and what a trace knows of it. */
struct qn_physical_memory {
    qn_seam_find_memory *find;
    void *owner;
    uint64_t size_B;
    struct qn_page_store *store;
    struct qn_trace_state known;
};

/* Gives the pages that have changed since they were last known, which they then are. */
struct qn_trace_pages qn_physical_changes(struct qn_physical_memory *memory);

/* Sets a step's outcome, report and outputs after its turn. */
void qn_firmware_end_step(struct qn_trace_step *step, const struct qn_seam_outcome *outcome,
                          struct qn_physical_memory *memory);
