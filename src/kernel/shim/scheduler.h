/* The thread that runs submissions on the GPU model, one after another. */
#pragma once

#include "kernel/shim/submit.h"

/* Takes the submission, unless it gives -errno. The caller holds the lock. */
int qn_shim_schedule(struct qn_shim_file *file, struct qn_shim_submission *submission);

/* Lets the pending work finish, and ends the thread. The caller does not hold the lock. */
void qn_shim_stop_scheduler(struct qn_shim_file *file);
