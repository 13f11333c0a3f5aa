/* The spelling of operands and mnemonics, which the printer and the parser share. */
#pragma once

#include "isa/forms.h"

/* The letter of each register file, by enum qn_file. */
#define QN_FILE_LETTERS " ru#pf"

struct qn_modifier {
    const char *name;
    size_t offset_B; /* of its flag in struct qn_operand */
};

static const struct qn_modifier qn_modifiers[] = {
    {"bf", offsetof(struct qn_operand, bfloat)},   {"sx", offsetof(struct qn_operand, sext)},
    {"abs", offsetof(struct qn_operand, abs)},     {"neg", offsetof(struct qn_operand, neg)},
    {"rel", offsetof(struct qn_operand, release)}, {"c", offsetof(struct qn_operand, hint)},
};

/* Whether the form's name up to its dot is not the operation's. Such a name implies the members
 * that the form fixes, as "and.4" does a truth table. */
static inline bool qn_form_is_alias(const struct qn_form *form)
{
    const char *name = qn_operations[form->op].info.name;
    return strcspn(form->name, ".") != strlen(name) || strncmp(form->name, name, strlen(name)) != 0;
}

/* Whether an operation has a place in the text for the operand at this position. */
static inline bool qn_has_operand(enum qn_op op, unsigned position)
{
    const struct qn_operation *operation = &qn_operations[op];
    return position ? operation->sources >> (position - 1) & 1 : operation->info.has_dst;
}

/* As qn_instr_format(), with the jump's target spelled as `label` unless that is NULL. */
void qn_instr_format_with_label(const struct qn_instr *instr, const char *label, char *text);
