/* What the files of register allocation share. */
#pragma once

#include "driver/compiler/backend/ir.h"

#define QN_NO_REGISTER UINT8_MAX

/* The value in each register, or QN_NO_VALUE. */
struct qn_assignment {
    uint32_t held[QN_NUM_GPRS];
};

static inline unsigned qn_find_register(const struct qn_assignment *assignment, uint32_t value)
{
    unsigned reg = 0;

    while (reg < QN_NUM_GPRS - 1 && assignment->held[reg] != value)
        reg++;
    return reg;
}

static inline struct qn_ref qn_value_in(uint32_t value, unsigned reg)
{
    return (struct qn_ref){.file = QN_FILE_GPR, .value = value, .reg = (uint8_t)reg};
}

/* A copy that the allocator adds keeps the name of its value. */
static inline void qn_build_copy(struct qn_cursor at, uint32_t value, unsigned to, unsigned from)
{
    struct qn_ref src = qn_value_in(value, from);

    qn_build_to(at, QN_OP_MOV, qn_value_in(value, to), 1, &src);
}

/* Adds the moves that take values from the registers of `from` to those of `to`. */
void qn_copy_at_once(struct qn_cursor at, const struct qn_assignment *from,
                     const struct qn_assignment *to);

/* Adds copies at the end of `block`, which leaves its values as `from` says, so that its only
 * successor finds them as `to` says. */
void qn_resolve_edge(struct qn_ir *ir, struct qn_block *block, const struct qn_assignment *from,
                     const struct qn_assignment *to);
