/* One instruction of assembly text, read but not yet encoded. */
#pragma once

#include "isa/scanner.h"
#include "isa/syntax.h"

struct qn_statement {
    struct qn_instr instr;
    struct qn_token mnemonic;
    struct qn_token label;                    /* a jump's target, or empty */
    const char *given[QN_PART_WHOLE];         /* where each part stands, or NULL */
    struct qn_token numbers[QN_NUM_OPERANDS]; /* of the immediates */
};

/* choose.c: reads what follows `mnemonic` on its line, and emits the instruction. */
bool qn_assemble_statement(struct qn_scanner *scanner, struct qn_statement *statement);

/* parse.c: reads what follows the mnemonic on its line, for the operation in `instr`. */
bool qn_parse_statement(struct qn_scanner *scanner, struct qn_statement *statement);

/* parse_operand.c */
bool qn_at_operand(const struct qn_scanner *scanner);
bool qn_parse_operand(struct qn_scanner *scanner, struct qn_operand *operand,
                      struct qn_token *number);
/* What an immediate means depends on members that follow it. */
bool qn_evaluate_immediate(struct qn_scanner *scanner, struct qn_instr *instr, unsigned position,
                           struct qn_token number);
