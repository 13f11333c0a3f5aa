/* Keeps the CPU's writes to buffers apart from the GPU's while the firmware's seam is watched.
 *
 * The watcher takes all that changes during a turn for the machine's doing, but the program's other
 * threads go on writing their buffers. So clients map a mirror of each buffer, and its changes
 * reach physical memory only between turns. */
#pragma once

#include "kernel/shim/device.h"

uint8_t *qn_shim_mirror_create(uint64_t size_B); /* zeroed, or NULL */
void qn_shim_mirror_destroy(uint8_t *mirror, uint64_t size_B);

/* Before a turn, and after it. */
void qn_shim_mirrors_to_machine(struct qn_host *device);
void qn_shim_mirrors_from_machine(struct qn_host *device);
