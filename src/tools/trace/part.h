/* How the clients of a program that is being captured find their files. */
#pragma once

#include "base/macros.h"
#include "driver/device/frames.h"

/* Submissions and frames count from 0, and `end` is excluded. */
struct qn_record_range {
    uint64_t first_submission, end_submission, first_frame, end_frame;
};
#define QN_RECORD_ALL ((struct qn_record_range){0, UINT64_MAX, 0, UINT64_MAX})

/* `quince capture` tells the libraries that it loads into a program what to do by these, and by
 * QN_CAPTURE_FOLDER_VARIABLE. Each client writes a part into the folder, and the parts are joined
 * in the order of their names. */
#define QN_CAPTURE_RANGE_VARIABLE "QUINCE_CAPTURE_RANGE"
#define QN_CAPTURE_SIM_VARIABLE                                                                    \
    "QUINCE_CAPTURE_SIM_LIBRARY" /* the simulator behind the recorder                              \
                                  */

/* Creates the next part. False, and silent, if no capture is under way. */
bool qn_capture_open_part(int *fd, struct qn_record_range *range);
