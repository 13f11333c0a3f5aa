/* The ways of the public M4 kernel that a driver must cope with, under QUINCE_DEBUG=public. These
 * do nothing for a device that does not act as that kernel. Each gives 0 or -errno. */
#pragma once

#include "kernel/shim/submit.h"

/* Comes before a binding is removed or replaced. It waits until a space has no unfinished work, or
 * with NULL until none of the file's has, and drops the lock meanwhile. */
int qn_shim_drain(struct qn_shim_file *file, const struct qn_shim_space *space);

/* Refuses a queue whose work has ever failed. */
int qn_shim_admit(const struct qn_host *device, const struct qn_shim_queue *queue);
