/* Reductions, scans, shuffles and ballots, for 32 lanes at once. */
#pragma once

#include "base/cpu.h"
#include "sim/shader/exec.h"

/* From a call's arguments to its first result. Inactive lanes get any value. */
typedef void qn_cross_lanes_fn(struct qn_exec *exec, const struct qn_instr *instr, uint32_t lanes);
QN_DECLARE_VECTORISED(qn_cross_lanes_fn, qn_cross_lanes);
