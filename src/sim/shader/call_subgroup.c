/* The calls whose results depend on other lanes of the SIMD group. */
#include "sim/shader/program.h"
#include "sim/shader/subgroup.h"

bool qn_call_subgroup(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    if (instr->op != QN_OP_GETSR) {
        QN_PICK_VECTORISED(qn_cross_lanes, exec->vector_unit)(exec, instr, lanes);
        return true;
    }
    for (unsigned lane = 0; lane < QN_LANES; lane++)
        exec->results[0].u[lane] = __builtin_popcount(
            instr->sr == QN_SR_ACTIVE_RANK ? lanes & qn_first_lanes(lane) : lanes);
    return true;
}
