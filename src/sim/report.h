/* Why the simulator stopped a job. */
#pragma once

#include "base/macros.h"

/* Starts zeroed. It has no lock: each thread fills its own. */
struct qn_report {
    const char *rule; /* a stable name such as "read-before-wait"; NULL while all is well */
    char message[512];
};

/* Records a broken rule, unless one is recorded already. Returns false, so that a check can end
 * with `return qn_report_fail(...)`. `rule` must outlive the report. */
bool qn_report_fail(struct qn_report *report, const char *rule, const char *format, ...)
    QN_PRINTF(3, 4) __attribute__((cold));

/* Puts a place, such as "draw 3", in front of the message. Returns false. */
bool qn_report_locate(struct qn_report *report, const char *format, ...) QN_PRINTF(2, 3)
    __attribute__((cold));
