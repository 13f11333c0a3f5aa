/* What a reduction must keep: a report, an output, or the verdict of a command. */
#pragma once

#include "tools/cli/trace_tool.h"

enum qn_goal_kind {
    QN_GOAL_EITHER, /* the report if there is one, and else the output */
    QN_GOAL_REPORT,
    QN_GOAL_OUTPUT,
    QN_GOAL_TEST,
};

struct qn_goal {
    enum qn_goal_kind kind;
    struct qn_device *device;
    const char *command;       /* of a test */
    struct qn_cli_range range; /* where to look for the report; the output is that of the last */

    /* Set when it starts. */
    size_t step;
    struct qn_trace_step wanted;
    char *candidate_path;
    bool is_broken; /* a test could not be run, and the error has been printed */
};

/* Gives the part of a trace to start from, with fresh results; or else prints why there is none,
 * and sets `status`. */
struct qn_trace *qn_goal_start(struct qn_goal *goal, const struct qn_trace *trace, int *status);
/* The test of a struct qn_reducer. */
struct qn_trace *qn_goal_test(void *data, const struct qn_trace *candidate);
void qn_goal_release(struct qn_goal *goal);
