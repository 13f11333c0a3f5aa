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
/* Submitted work that names it is not affected. Accepts NULL. */
void qn_timeline_destroy(struct qn_timeline *timeline);

/* Signals a point from the CPU. */
int qn_timeline_signal(struct qn_point point);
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
