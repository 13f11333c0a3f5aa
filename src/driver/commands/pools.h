/* The memory that commands are written into. Release it once their fence has signalled. */
#pragma once

#include "driver/device/device.h"

/* The GPU can write to none of the three. Callers may allocate from them too. */
struct qn_command_pools {
    struct qn_pool general; /* tables, uniforms, vertices, indices, compute streams */
    struct qn_pool usc;     /* launch programs, coefficient tables */
    struct qn_pool context; /* VDM streams and PPP records */
};

void qn_command_pools_init(struct qn_command_pools *pools, struct qn_device *device);
void qn_command_pools_release(struct qn_command_pools *pools);
