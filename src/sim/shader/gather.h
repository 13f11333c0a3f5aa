/* The fast path of loads and stores: all lanes at once, within one mapping, threadgroup memory or
 * the frame. */
#pragma once

#include "base/cpu.h"
#include "sim/shader/exec.h"

/* Where the operands of an access lie among a call's arguments. */
enum {
    QN_DEVICE_LOW,
    QN_DEVICE_HIGH,
    QN_DEVICE_INDEX,
    QN_DEVICE_DATA
};
enum {
    QN_SHARED_ROOT,
    QN_SHARED_INDEX,
    QN_SHARED_DATA
};
enum {
    QN_PRIVATE_INDEX,
    QN_PRIVATE_DATA
};

/* Bytes after threadgroup memory that a load may read and not use. */
#define QN_SHARED_SLACK_B 64

/* Each does an access as its call would, or returns false, having done nothing, if it cannot. */
typedef bool qn_gather_fn(struct qn_exec *exec, const struct qn_instr *instr,
                          struct qn_mapping *mapping, uint32_t lanes);
QN_DECLARE_VECTORISED(qn_gather_fn, qn_gather);
QN_DECLARE_VECTORISED(qn_gather_fn, qn_scatter);

typedef bool qn_gather_shared_fn(struct qn_exec *exec, const struct qn_instr *instr,
                                 uint32_t lanes);
QN_DECLARE_VECTORISED(qn_gather_shared_fn, qn_gather_shared);
QN_DECLARE_VECTORISED(qn_gather_shared_fn, qn_scatter_shared);
QN_DECLARE_VECTORISED(qn_gather_shared_fn, qn_access_private);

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
