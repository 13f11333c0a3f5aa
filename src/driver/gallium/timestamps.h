/* The times at which the GPU reaches points in a context's work. */
#pragma once

#include "driver/device/device.h"
#include "util/u_idalloc.h"

struct qn_context;

/* Starts as zeros, and gets its buffer on first use. */
struct qn_timestamps {
    struct qn_bo *bo;
    uint32_t handle;
    struct util_idalloc slots;
};

struct qn_timestamp {
    uint32_t slot;
    uint64_t serial; /* of the job that writes it */
};

/* No job may be left that writes one. */
void qn_timestamps_release(struct qn_timestamps *timestamps);

/* Returns false if memory or slots ran out. */
bool qn_timestamp_init(struct qn_context *context, struct qn_timestamp *timestamp);
void qn_timestamp_release(struct qn_context *context, const struct qn_timestamp *timestamp);

/* Has the GPU note the time once all the context's work so far is done. */
bool qn_timestamp_record(struct qn_context *context, struct qn_timestamp *timestamp);
/* Returns false if it is not there yet. */
bool qn_timestamp_read(struct qn_context *context, const struct qn_timestamp *timestamp, bool wait,
                       uint64_t *time_ns);
