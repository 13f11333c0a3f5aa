/* The one way to say that work was lost.
 *
 * Whatever stops, refuses or drops work that a program asked for calls qn_report_loss(). The text
 * goes to standard error, and the kind to every `quince run` and `quince capture` above this
 * process, which then fail. Gates read the kind; none reads the text. */
#pragma once

#include "base/macros.h"

/* X(enum suffix, name in JSON, what a summary counts). Journals hold the numbers, so add at the
 * end. */
#define QN_LOSS_KINDS(X)                                                                           \
    X(JOB_STOPPED, "job-stopped", "stopped by the simulator")                                      \
    X(STRAY_ACCESS, "stray-access", "touched unmapped memory")                                     \
    X(JOB_FAILED, "job-failed", "failed in the kernel")                                            \
    X(KERNEL_REFUSED, "kernel-refused", "refused by the kernel")                                   \
    X(WORK_DROPPED, "work-dropped", "dropped by the driver")                                       \
    X(DEVICE_LOST, "device-lost", "lost with the device")                                          \
    X(NO_DRIVER, "no-driver", "found no working driver")                                           \
    X(NOT_RECORDED, "not-recorded", "missing from the trace")

enum qn_loss {
#define QN_LOSS_ENUM(suffix, name, summary) QN_LOSS_##suffix,
    QN_LOSS_KINDS(QN_LOSS_ENUM)
#undef QN_LOSS_ENUM
    QN_LOSS_KIND_COUNT,
};

/* How long a process that exits waits for its jobs, so that their failures are still reported. */
#define QN_EXIT_WAIT_S 60

/* Any thread may call this, under any lock. */
void qn_report_loss(enum qn_loss kind, const char *format, ...) QN_PRINTF(2, 3)
    __attribute__((cold));

/* The same without standard error, for a tool that shows the loss in its own output. */
void qn_note_loss(enum qn_loss kind, const char *message);

/* Whether a `quince run` or `quince capture` collects this process's reports. */
bool qn_losses_are_watched(void);

/* Tells the watchers that a program has reached Quince, and not some other renderer. */
void qn_note_driver_use(void);
