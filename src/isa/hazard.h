/* The rules that a program can break, and the report of one breach. */
#pragma once

#include <stdint.h>

#include "isa/text.h"

enum qn_rule {
    QN_RULE_UNKNOWN_INSTRUCTION,
    QN_RULE_UNKNOWN_BITS,
    QN_RULE_RESERVED_VALUE,
    QN_RULE_BAD_BRANCH,
    QN_RULE_MISSING_STOP,
    QN_RULE_MASK_NESTING,
    QN_RULE_READ_BEFORE_WAIT,
    QN_RULE_WRITE_BEFORE_WAIT,
    QN_RULE_SOURCE_OVERWRITTEN,
    QN_RULE_SLOT_OVERFLOW,
    QN_RULE_NOT_DRAINED,
    QN_RULE_RELEASED_READ,
    QN_RULE_UNWRITTEN_READ,
    QN_RULE_PUBLICATION_UNWRITTEN,
    QN_RULE_PUBLICATION_REUSED,
    QN_RULE_PUBLICATION_LAYOUT,
    QN_RULE_PUBLICATION_RANGE,
    QN_RULE_FRAME_RANGE,
    QN_RULE_ATOMIC_RESULT,
    QN_RULE_WRONG_STAGE,
    QN_RULE_PIXEL_ORDER,
    QN_RULE_LONG_HELPER_READ,
    QN_RULE_HELPERS_RETIRED,
    QN_RULE_VERTEX_OUTPUT,
    QN_RULE_COEFFICIENT_RANGE,
    QN_RULE_UNPROVEN,
    QN_RULE_CHECKER_LIMIT,
    QN_NUM_RULES,
};

/* The rule's stable name, such as "read-before-wait". */
const char *qn_rule_name(enum qn_rule rule);

struct qn_hazard {
    enum qn_rule rule;
    uint32_t offset_B; /* of the instruction, from the program's first byte */
    char message[160];
    char instruction[QN_INSTR_TEXT_SIZE];
};

#define QN_HAZARD_TEXT_SIZE (QN_INSTR_TEXT_SIZE + 224)

/* Writes "RULE: MESSAGE, at +0xOFFSET: INSTRUCTION". */
void qn_hazard_format(const struct qn_hazard *hazard, char text[QN_HAZARD_TEXT_SIZE]);
