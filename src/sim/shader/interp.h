/* The interpreter: runs the IR of one SIMD group, an operation at a time on all 32 lanes. */
#pragma once

#include "base/cpu.h"
#include "sim/shader/exec.h"
#include "sim/shader/ir.h"

/* A node whose value and sources have places in the slots, given in bytes. */
struct qn_interp_step {
    uint8_t op, kind;
    uint32_t dst_B, src_B[3];
    uint32_t imm; /* for a jump, the step to go to */
};

struct qn_interp_plan {
    struct qn_interp_step
        *steps; /* from 0: the fixed values and a stop; from `start`: the program */
    uint32_t *label_steps;
    uint32_t start, slot_count;
};

/* False when out of memory. */
bool qn_plan_build(struct qn_interp_plan *plan, const struct qn_sim_ir *ir);
void qn_plan_finish(struct qn_interp_plan *plan);

/* Runs from a step, and returns one of QN_RUN_*. */
typedef uint32_t qn_interpret_fn(struct qn_exec *exec, const struct qn_interp_step *steps,
                                 uint32_t first);
QN_DECLARE_VECTORISED(qn_interpret_fn, qn_interpret);
