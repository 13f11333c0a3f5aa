/* Records what a client asks of a kernel, as a trace of the UAPI level. */
#pragma once

#include "device/kernel.h"
#include "trace/trace.h"

/* Submissions and frames count from 0, and `end` is excluded. */
struct qn_record_range {
    uint64_t first_submission, end_submission, first_frame, end_frame;
};
#define QN_RECORD_ALL ((struct qn_record_range){0, UINT64_MAX, 0, UINT64_MAX})

/* A kernel that passes each request on to `kernel`, and writes a trace to `fd`; it takes both over.
 * Recorded submissions run one at a time, and have ended when their request returns. If the file
 * cannot be written it says so once, and only passes requests on.
 *
 * To record in this process, give it to qn_device_start(), and read the file afterwards. */
struct qn_kernel *qn_recorder_create(struct qn_kernel *kernel, int fd,
                                     struct qn_record_range range);

/* `quince capture` tells the libraries that it loads into a program what to do by these. Each
 * client writes a part into the folder, and the parts are joined in the order of their names. */
#define QN_CAPTURE_FOLDER_VARIABLE "QUINCE_CAPTURE_FOLDER"
#define QN_CAPTURE_RANGE_VARIABLE "QUINCE_CAPTURE_RANGE"
#define QN_CAPTURE_SIM_VARIABLE "QUINCE_CAPTURE_SIM_LIBRARY" /* the simulator behind the recorder  \
                                                              */

/* Creates the next part. False, and silent, if no capture is under way. */
bool qn_capture_open_part(int *fd, struct qn_record_range *range);
