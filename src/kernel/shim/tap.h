/* Shows a watcher all that passes between a device's kernel and its firmware. */
#pragma once

#include "kernel/shim/device.h"
#include "kernel/shim/seam.h"

extern const struct qn_seam qn_shim_seam;

/* If the process has a watcher, sets `device->tap` and leads the wiring through it. */
void qn_shim_tap_attach(struct qn_host *device, struct qn_machine_wiring *wiring);

/* The rest do nothing for a device without a tap. */

/* Notes an access that the host has just made. After a message the firmware takes its turn. */
void qn_shim_tap_note(struct qn_host *device, struct qn_seam_access access);
/* Gives a turn to firmware that is polling, and the core its messages. Call it where the core may
 * receive them. */
void qn_shim_tap_deliver(struct qn_host *device);
void qn_shim_tap_detach(struct qn_host *device);
