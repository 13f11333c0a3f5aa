/* What a device has released and not yet unbound. */
#pragma once

#include "driver/device/device.h"
#include "driver/device/heap.h"

/* The device's lock guards changes. */
struct qn_unbinds {
    struct qn_range *ranges[QN_WINDOW_COUNT];
    struct util_dynarray timestamps; /* uint32_t handles */
    unsigned bound_timestamps;       /* that list has room for this many */

    _Atomic bool any;
    _Atomic uint64_t ranges_B; /* of all the ranges */
    _Atomic uint64_t fresh_B;  /* of those that no unbind has been tried for */
};

/* Takes a range whose work has ended. It cannot fail, and makes no request. */
void qn_unbind_later(struct qn_device *device, struct qn_range *range, enum qn_window window);

/* These two may wait for all the device's work, so no lock may be held. */

/* Tells whether it freed anything. */
bool qn_unbind_now(struct qn_device *device);
/* Like qn_device_tidy(), but it also bounds what a device that is never idle holds back. */
void qn_unbind_if_due(struct qn_device *device);

/* For a device whose address space is about to go. */
void qn_unbinds_finish(struct qn_device *device);
