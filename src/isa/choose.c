/* Picks the form for an instruction of assembly text, or says what no form can hold. */
#include "isa/parse.h"

/* A mnemonic names forms in the first of these ways that it can. */
enum naming {
    NAMES_FORM,      /* "fadd.6" */
    NAMES_OPERATION, /* "fadd" */
    NAMES_STEM,      /* "xor", for "xor.4" */
    NAMES_NOTHING,
};

static bool names(struct qn_token mnemonic, enum naming naming, const struct qn_form *form)
{
    char stem[32];
    switch (naming) {
    case NAMES_FORM:
        return qn_token_is(mnemonic, form->name);
    case NAMES_OPERATION:
        return qn_token_is(mnemonic, qn_op_info(form->op)->name);
    default:
        snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(form->name, "."), form->name);
        return qn_token_is(mnemonic, stem);
    }
}

static enum naming find_operation(struct qn_statement *statement)
{
    for (enum naming naming = NAMES_FORM; naming != NAMES_NOTHING; naming++) {
        for (const struct qn_form *form = qn_forms + 1; form < qn_forms + QN_NUM_FORMS; form++) {
            if (form->op != QN_OP_OPAQUE && names(statement->mnemonic, naming, form)) {
                statement->instr.op = form->op;
                statement->instr.form = (uint16_t)(form - qn_forms);
                return naming;
            }
        }
    }
    return NAMES_NOTHING;
}

static void assume(struct qn_statement *statement, unsigned member, int64_t value)
{
    if (!statement->given[QN_PART_MEMBERS + member])
        qn_member_set(&statement->instr, member, value);
}

/* Fills in the fields that the text may leave out. */
static void assume_defaults(struct qn_statement *statement, enum naming naming)
{
    struct qn_instr *instr = &statement->instr;
    const struct qn_form *form = &qn_forms[instr->form];
    for (unsigned i = 0; naming != NAMES_OPERATION && i < form->num_fields; i++) {
        const struct qn_field *field = &form->fields[i];
        if (qn_form_is_alias(form) && !field->place.width)
            assume(statement, field->member, field->place.bias);
    }
    instr->form = QN_FORM_ANY;

    bool is_atomic = instr->op == QN_OP_ATOM || instr->op == QN_OP_TGATOM;
    if (qn_op_info(instr->op)->asynchronous || instr->dst.file == QN_FILE_PUB ||
        (is_atomic && instr->dst.file != QN_FILE_NONE))
        assume(statement, QN_MEMBER_SLOT, 1);
    if (instr->op == QN_OP_TEX)
        assume(statement, QN_MEMBER_WAIT, QN_WAIT(1));
    if (instr->op == QN_OP_IF || instr->op == QN_OP_ELSE || instr->op == QN_OP_POP)
        assume(statement, QN_MEMBER_LEVELS, 1);
    if (instr->op == QN_OP_WHILE || instr->op == QN_OP_BREAK)
        assume(statement, QN_MEMBER_LEVELS, 2);
    if (instr->op == QN_OP_ELSE)
        assume(statement, QN_MEMBER_PREDICATE, QN_PREDICATE_TRUE);
}

static const char *place_of(const struct qn_statement *statement, unsigned part)
{
    return part < QN_PART_WHOLE && statement->given[part] ? statement->given[part]
                                                          : statement->mnemonic.start;
}

/* The first register of a run may stand for all of it. */
static bool check_sizes(struct qn_scanner *scanner, const struct qn_statement *statement,
                        const struct qn_instr *complete)
{
    for (unsigned position = 0; position < QN_NUM_OPERANDS; position++) {
        const struct qn_operand *given = qn_const_operand_of(&statement->instr, position);
        const struct qn_operand *needed = qn_const_operand_of(complete, position);
        if (given->file != QN_FILE_NONE &&
            (given->bits != needed->bits || (given->count > 1 && given->count != needed->count)))
            return qn_scan_fail(scanner, place_of(statement, QN_PART_OPERANDS + position),
                                "with these fields the operand must be %u x %u bits", needed->count,
                                needed->bits);
    }
    return true;
}

static bool refuse_operand(struct qn_scanner *scanner, const struct qn_statement *statement,
                           unsigned position)
{
    const char *where = place_of(statement, QN_PART_OPERANDS + position);
    const struct qn_operand *operand = qn_const_operand_of(&statement->instr, position);
    struct qn_token mnemonic = statement->mnemonic;
    if (operand->file == QN_FILE_NONE)
        return qn_scan_fail(scanner, where, "%.*s lacks an operand", QN_QUOTE(mnemonic));
    if (operand->file == QN_FILE_IMM)
        return qn_scan_fail(scanner, where, "%.*s cannot hold this immediate here",
                            QN_QUOTE(mnemonic));

    const struct qn_form_list *list = &qn_operations[statement->instr.op].forms;
    const struct qn_layout_list *kinds = &qn_forms[list->forms[0]].operands[position];
    for (unsigned i = 0; i < kinds->count && !operand->release; i++) {
        const struct qn_isa_layout *kind = &kinds->layouts[i];
        if (kind->file == operand->file && kind->flag.release == QN_FLAG_ALWAYS)
            return qn_scan_fail(scanner, where, "%.*s destroys this operand: mark it with .rel",
                                QN_QUOTE(mnemonic));
    }
    return qn_scan_fail(scanner, where,
                        "%.*s cannot take this operand: check its kind, number, size and modifiers",
                        QN_QUOTE(mnemonic));
}

static bool refuse(struct qn_scanner *scanner, const struct qn_statement *statement, unsigned part)
{
    const char *where = place_of(statement, part);
    struct qn_token mnemonic = statement->mnemonic;
    if (part < QN_PART_MEMBERS)
        return refuse_operand(scanner, statement, part - QN_PART_OPERANDS);
    if (part == QN_PART_WHOLE)
        return qn_scan_fail(scanner, where, "the bytes of this would be all zero, which faults");
    if (part == QN_PART_UNUSUAL_BITS)
        return qn_scan_fail(scanner, where,
                            "flip takes only the bits of %.*s that have no effect, and unknown "
                            "only those in no field",
                            QN_QUOTE(mnemonic));
    return qn_scan_fail(scanner, where,
                        statement->given[part] ? "%.*s cannot hold this value of %s"
                                               : "%.*s needs a value for %s",
                        QN_QUOTE(mnemonic), qn_members[part - QN_PART_MEMBERS].key);
}

/* Blames the part at which the most promising form gave up. */
static bool diagnose(struct qn_scanner *scanner, const struct qn_statement *statement,
                     enum naming naming, const struct qn_instr *complete)
{
    const struct qn_form_list *list = &qn_operations[complete->op].forms;
    unsigned furthest = 0;
    for (unsigned i = 0; i < list->count; i++) {
        const struct qn_form *form = &qn_forms[list->forms[i]];
        if (names(statement->mnemonic, naming, form))
            furthest = QN_MAX(furthest, qn_refused_part(complete, form));
    }
    const char *problem = qn_instr_problem(complete);
    bool lacks_field = furthest >= QN_PART_MEMBERS && furthest < QN_PART_UNUSUAL_BITS &&
                       !statement->given[furthest];
    if (problem && !lacks_field)
        return qn_scan_fail(scanner, statement->mnemonic.start, "%s", problem);
    return refuse(scanner, statement, furthest);
}

static unsigned encode_as_named(struct qn_instr instr, struct qn_token mnemonic, enum naming naming,
                                uint8_t code[QN_MAX_INSTR_B])
{
    unsigned length_B = 0;
    if (naming == NAMES_OPERATION)
        length_B = qn_encode(&instr, QN_ENCODE_EXACT | QN_ENCODE_PROVEN, code);
    const struct qn_form_list *list = &qn_operations[instr.op].forms;
    for (unsigned i = 0; i < list->count && !length_B; i++) {
        instr.form = list->forms[i];
        if (names(mnemonic, naming, &qn_forms[instr.form]))
            length_B = qn_encode(&instr, QN_ENCODE_EXACT, code);
    }
    return length_B;
}

bool qn_assemble_statement(struct qn_scanner *scanner, struct qn_statement *statement)
{
    struct qn_token mnemonic = statement->mnemonic;
    enum naming naming = find_operation(statement);
    if (naming == NAMES_NOTHING)
        return qn_scan_fail(scanner, mnemonic.start, "there is no instruction '%.*s'",
                            QN_QUOTE(mnemonic));
    if (!qn_parse_statement(scanner, statement))
        return false;
    if (qn_op_is_jump(statement->instr.op) &&
        !statement->given[QN_PART_MEMBERS + QN_MEMBER_DISPLACEMENT_B])
        return qn_scan_expected(scanner, "a label");
    assume_defaults(statement, naming);

    /* A run where the operation has none must show as a difference in size. */
    struct qn_instr complete = statement->instr;
    for (unsigned position = 0; position < QN_NUM_OPERANDS; position++)
        qn_operand_of(&complete, position)->count = 1;
    qn_instr_complete(&complete);

    uint8_t code[QN_MAX_INSTR_B];
    unsigned length_B = encode_as_named(complete, mnemonic, naming, code);
    if (!length_B)
        return diagnose(scanner, statement, naming, &complete);
    return check_sizes(scanner, statement, &complete) && qn_scan_emit(scanner, code, length_B);
}
