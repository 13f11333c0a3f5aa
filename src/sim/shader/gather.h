/* The fast path of device loads: all lanes at once, from one base within one mapping. */
#pragma once

#include "base/cpu.h"
#include "sim/shader/exec.h"

/* Does a load as qn_call_load would. Returns false, having done nothing, if this path cannot. */
typedef bool qn_gather_fn(struct qn_exec *exec, const struct qn_instr *instr,
                          struct qn_mapping *mapping, uint32_t lanes);
QN_DECLARE_VECTORISED(qn_gather_fn, qn_gather);

static inline unsigned qn_element_size_B(enum qn_mem_format format)
{
    return format == QN_MEM_I8                                                        ? 1
           : format == QN_MEM_I16 || format == QN_MEM_I16X2 || format == QN_MEM_I16X4 ? 2
                                                                                      : 4;
}

static inline unsigned qn_access_size_B(enum qn_mem_format format, const struct qn_operand *data)
{
    return format == QN_MEM_I8 ? 1 : 2 * qn_operand_halves(data);
}
