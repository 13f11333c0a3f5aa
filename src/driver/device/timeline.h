/* Timeline sync objects: counters that only rise, which the CPU and submissions signal and wait
 * for.
 *
 * A point is reached once it, or a later one, and all work that signals earlier ones has ended.
 * Point 0 is reached from the start. Any thread may use a timeline. Errors are -errno. */
#pragma once

#include "driver/device/device.h"

struct qn_timeline;

struct qn_point {
    struct qn_timeline *timeline;
    uint64_t value;
};

/* Returns NULL on failure. */
struct qn_timeline *qn_timeline_create(struct qn_device *device, uint64_t first_value);
/* A binary one has only point 0, which is reached once it is signalled and until it is reset. */
struct qn_timeline *qn_timeline_create_binary(struct qn_device *device, bool is_signalled);
/* Submitted work that names it is not affected. Accepts NULL. */
void qn_timeline_destroy(struct qn_timeline *timeline);

/* Signals a point from the CPU. */
int qn_timeline_signal(struct qn_point point);
/* Has a point signalled as a submission ends. */
int qn_timeline_signal_after(struct qn_point point, const struct qn_fence *fence);
/* For binary timelines. The second leaves `to` as `from` was, and resets that. */
int qn_timeline_reset(struct qn_timeline *timeline);
int qn_timeline_move(struct qn_timeline *to, struct qn_timeline *from);
/* Gives the last point that has been reached. */
int qn_timeline_query(struct qn_timeline *timeline, uint64_t *value);

enum qn_wait_flags {
    QN_WAIT_ANY = 1 << 0,       /* one of the points is enough */
    QN_WAIT_SUBMITTED = 1 << 1, /* it is enough that work to signal a point has been submitted */
};

/* Waits for points of one device, also for those that nothing signals yet. Gives 0, or -ETIME once
 * the time is over; a time of 0 only asks. */
int qn_timelines_wait(const struct qn_point *points, unsigned count, uint32_t flags,
                      uint64_t timeout_ns);

/* On a render node, a file may stand for a whole timeline, or for what a binary one now awaits. */
enum qn_timeline_file {
    QN_FILE_OF_OBJECT,
    QN_FILE_OF_FENCE,
};

int qn_timeline_export(struct qn_timeline *timeline, enum qn_timeline_file kind, int *fd);
/* The file stays the caller's. */
int qn_timeline_import(struct qn_timeline *timeline, enum qn_timeline_file kind, int fd);
