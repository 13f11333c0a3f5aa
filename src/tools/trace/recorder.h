/* Records what a client asks of a kernel, as a trace of the UAPI level. */
#pragma once

#include "driver/device/kernel.h"
#include "tools/trace/part.h"
#include "tools/trace/trace.h"

/* A kernel that passes each request on to `kernel`, and writes a trace to `fd`; it takes both over.
 * The file must be empty, and open for reading too.
 * Recorded submissions run one at a time, and have ended when their request returns. If the file
 * cannot be written it says so once, and only passes requests on.
 *
 * To record in this process, give it to qn_device_start(), and read the file afterwards. */
struct qn_kernel *qn_recorder_create(struct qn_kernel *kernel, int fd,
                                     struct qn_record_range range);

/* False for a request that it only passes on. */
bool qn_recorder_wants(unsigned long request, const void *argument);
