/* Starts submissions when their fences have signalled, and signals theirs when they have ended.
 * The caller holds the lock. */
#pragma once

#include "kernel/shim/submit.h"

/* Call it after anything that can end a job or add one. */
void qn_shim_advance(struct qn_host *device);

/* Ends the submissions of a queue that have not reached the firmware. */
void qn_shim_cancel(struct qn_host *device, struct qn_shim_queue *queue);

/* The simulator's own account of a fault, which goes to the log and to the job's fence. */
void qn_shim_note_report(struct qn_host *device, unsigned context, const struct qn_report *broken);
void qn_shim_forget_reports(struct qn_host *device);
