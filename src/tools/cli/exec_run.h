/* Runs a case of `quince exec` as an ordinary submission. */
#pragma once

#include "driver/commands/code.h"
#include "tools/cli/exec_case.h"

struct qn_case_runner {
    struct qn_device *device;
    struct qn_code_heap *heap;
};

enum qn_run_status {
    QN_RUN_DONE,    /* the case's buffers and images now hold what the program left in them */
    QN_RUN_FAULT,   /* the device stopped the job */
    QN_RUN_STRAY,   /* the program went outside its buffers */
    QN_RUN_REFUSED, /* the job was not started */
};

struct qn_run_error {
    char text[1024];
};

enum qn_run_status qn_case_run(const struct qn_case_runner *runner, struct qn_case *test,
                               struct qn_run_error *error);
