/* Experiments on Quince's assumptions: each runs on a device and on the simulator, and what the two
 * observe is compared. */
#pragma once

#include "driver/device/device.h"

/* An entry of hw/assumptions.toml. */
struct qn_assumption {
    const char *id, *who, *claim;
    const char *untestable; /* why user space cannot test it, or NULL */
};

struct qn_rig;

struct qn_experiment {
    const char *assumption; /* its id */
    const char *name;
    void (*run)(struct qn_rig *rig);
    const char *risk; /* why it may hang a GPU, or NULL */
};

/* Both give NULL past the last. */
const struct qn_assumption *qn_assumption_at(size_t index);
const struct qn_experiment *qn_experiment_at(size_t index);

/* A device by name. Each run opens it anew, and no two are open at once. */
struct qn_check_side {
    const char *device;
    bool is_reference; /* no alteration of the simulator applies */
};

#define QN_CHECK_REFERENCE (&(const struct qn_check_side){"sim", true})

/* Records to `trace_fd`, which it takes over, unless that is -1. */
struct qn_device *qn_check_open(const struct qn_check_side *side, int trace_fd,
                                struct qn_reason *why);

struct qn_observations {
    enum {
        QN_EXPERIMENT_FINISHED,
        QN_EXPERIMENT_STOPPED, /* the last line says why */
        QN_EXPERIMENT_HUNG,    /* and so the device is still open, and must be left alone */
    } end;
    char *text; /* lines of "what: values", for the caller to free */
};

/* With `trace_fd` not -1, it also records into that file, which stays the caller's. */
struct qn_observations qn_experiment_run(const struct qn_experiment *experiment,
                                         const struct qn_check_side *side, int trace_fd);

enum qn_evidence {
    QN_EVIDENCE_NONE,    /* and `why` is filled */
    QN_EVIDENCE_WHOLE,   /* a replay does not show the difference, or it is not safe to reduce */
    QN_EVIDENCE_REDUCED, /* its last step ends otherwise on the simulator */
};

/* Records an experiment that differs on the device, with the device's results, and reduces that.
 * The device gets only what the simulator has run without complaint; but with single words zeroed
 * that is no promise, so only `may_hang` reduces those. */
enum qn_evidence qn_experiment_save_trace(const struct qn_experiment *experiment,
                                          const struct qn_check_side *side, bool may_hang,
                                          const char *path, struct qn_reason *why);
