/* How the walker and the checker report a breach at an instruction. */
#pragma once

#include "base/macros.h"
#include "isa/program.h"

struct qn_site {
    const struct qn_isa_program *program;
    uint32_t index; /* of the instruction */
    struct qn_hazard *hazard;
};

/* Fills in the hazard and returns false. */
bool qn_report(const struct qn_site *site, enum qn_rule rule, const char *format, ...)
    QN_PRINTF(3, 4) __attribute__((cold));

static inline const struct qn_instr *qn_site_instr(const struct qn_site *site)
{
    return &site->program->instrs[site->index];
}
