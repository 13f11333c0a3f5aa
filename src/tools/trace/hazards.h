/* Lets the simulator run through hazards in work that was recorded with a result. */
#pragma once

#include "tools/trace/trace.h"

/* Call it before each step of a replay, and with the count of steps after the last. Gives the first
 * hazard since the last call, for the caller to free; or NULL. On silicon it does nothing. */
char *qn_pass_hazards(const struct qn_device *device, const struct qn_trace *trace, size_t next);
