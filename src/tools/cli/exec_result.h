/* Judges a case of `quince exec` that has been run, and reports it. A result is a JSON object, from
 * which the text is made too. */
#pragma once

#include "tools/cli/exec_run.h"

enum qn_verdict {
    QN_VERDICT_PASSED,
    QN_VERDICT_FAILED,
    QN_VERDICT_SKIPPED, /* not strict, and stopped for a hazard */
    QN_VERDICT_COUNT,
};

/* Adds "status" to `result`, and whichever of "error", "mismatches" and "buffers" apply. */
enum qn_verdict qn_case_judge(json_t *result, const struct qn_case *test, enum qn_run_status status,
                              const struct qn_run_error *error);

/* Prints nothing for a case that simply passed, unless `verbose`. */
void qn_result_print(const json_t *result, bool verbose);
