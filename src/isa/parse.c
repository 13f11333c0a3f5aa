/* Reads the operands and fields of one instruction. */
#include "isa/parse.h"

/* Adds a name to a list in a message, or dots once it is long. */
static void list_name(char *list, size_t size, const char *name)
{
    size_t length = strlen(list);
    if (length && list[length - 1] == '.')
        return;
    bool fits = length + strlen(name) + sizeof(", , ...") <= size;
    snprintf(list + length, size - length, "%s%s", length ? ", " : "", fits ? name : "...");
}

/* Reads numbers from `first` to `last`, such as "1,6", as bits counted from `first`. */
static bool parse_bit_list(struct qn_scanner *scanner, struct qn_instr_bits *bits, unsigned first,
                           unsigned last)
{
    do {
        qn_scan_blanks(scanner);
        struct qn_token token = qn_scan_word(scanner, "");
        int64_t number;
        if (!qn_token_integer(token, &number) || number < first || number > last)
            return qn_scan_fail(scanner, token.start, "expected a number from %u to %u", first,
                                last);
        qn_bits_set(bits, (unsigned)number - first);
        qn_scan_blanks(scanner);
    } while (qn_scan_text(scanner, ","));
    return true;
}

static bool parse_named_value(struct qn_scanner *scanner, const struct qn_member *member,
                              int64_t *value)
{
    struct qn_token token = qn_scan_word(scanner, "");
    const struct qn_isa_value_table *names = member->names;
    for (unsigned i = 0; i < names->count; i++) {
        *value = names->rows[i].value;
        if (qn_token_is(token, names->rows[i].name))
            return true;
    }
    if (qn_token_integer(token, value) &&
        (qn_value_of(names, *value) || qn_value_is_open(names, *value)))
        return true;

    char list[128] = "";
    for (unsigned i = 0; i < names->count; i++)
        list_name(list, sizeof(list), names->rows[i].name);
    return qn_scan_fail(scanner, token.start, "%s cannot be '%.*s'; it takes %s", member->key,
                        QN_QUOTE(token), list);
}

static bool parse_value(struct qn_scanner *scanner, const struct qn_member *member, int64_t *value)
{
    if (member->type == QN_TYPE_NAMED)
        return parse_named_value(scanner, member, value);
    if (member->type == QN_TYPE_SLOTS) {
        struct qn_instr_bits slots = {0};
        bool parsed =
            qn_scan_text(scanner, "0") || parse_bit_list(scanner, &slots, 1, QN_NUM_SLOTS);
        *value = (int64_t)slots.word[0];
        return parsed;
    }
    struct qn_token token = qn_scan_word(scanner, "+-");
    if (qn_token_integer(token, value))
        return true;
    scanner->at = token.start;
    return qn_scan_expected(scanner, "an integer");
}

static bool parse_member(struct qn_scanner *scanner, struct qn_instr *instr, unsigned id,
                         bool has_value)
{
    const struct qn_member *member = &qn_members[id];
    const char *start = scanner->at;
    int64_t value = 1;
    if (!has_value && member->type != QN_TYPE_FLAG)
        return qn_scan_expected(scanner, "'=' and a value");
    if (has_value && !parse_value(scanner, member, &value))
        return false;
    qn_member_set(instr, id, member->type == QN_TYPE_FLAG ? value != 0 : value);
    return qn_member_get(instr, id) == value ||
           qn_scan_fail(scanner, start, "the value is out of range for %s", member->key);
}

static bool refuse_key(struct qn_scanner *scanner, enum qn_op op, struct qn_token key)
{
    const struct qn_operation *operation = &qn_operations[op];
    char list[112] = "";
    for (unsigned i = 0; i < operation->num_members; i++)
        list_name(list, sizeof(list), qn_members[operation->members[i]].key);
    return qn_scan_fail(scanner, key.start, "%s has no field '%.*s'; it has %s",
                        operation->info.name, QN_QUOTE(key), list);
}

static bool claim(struct qn_scanner *scanner, struct qn_statement *statement, unsigned part,
                  struct qn_token key)
{
    if (statement->given[part])
        return qn_scan_fail(scanner, key.start, "'%.*s' sets a field that is set already",
                            QN_QUOTE(key));
    statement->given[part] = key.start;
    return true;
}

static bool parse_field(struct qn_scanner *scanner, struct qn_statement *statement)
{
    struct qn_instr *instr = &statement->instr;
    if (qn_at_operand(scanner) && !qn_op_is_jump(instr->op))
        return qn_scan_fail(scanner, scanner->at,
                            "operands come before fields, with a comma between each two");
    struct qn_token key = qn_scan_word(scanner, ".");
    if (!key.length)
        return qn_scan_expected(scanner, "a field");
    qn_scan_blanks(scanner);
    bool has_value = qn_scan_text(scanner, "=");
    qn_scan_blanks(scanner);

    if (!has_value && qn_op_is_jump(instr->op)) {
        statement->label = key;
        return claim(scanner, statement, QN_PART_MEMBERS + QN_MEMBER_DISPLACEMENT_B, key);
    }
    if (has_value && (qn_token_is(key, "flip") || qn_token_is(key, "unknown"))) {
        statement->given[QN_PART_UNUSUAL_BITS] = key.start;
        return parse_bit_list(scanner, qn_token_is(key, "flip") ? &instr->flipped : &instr->unknown,
                              0, 8 * QN_MAX_INSTR_B - 1);
    }
    const struct qn_operation *operation = &qn_operations[instr->op];
    for (unsigned i = 0; i < operation->num_members; i++) {
        unsigned id = operation->members[i];
        if (qn_token_is(key, qn_members[id].key))
            return claim(scanner, statement, QN_PART_MEMBERS + id, key) &&
                   parse_member(scanner, instr, id, has_value);
    }
    return refuse_key(scanner, instr->op, key);
}

static bool parse_operands(struct qn_scanner *scanner, struct qn_statement *statement)
{
    struct qn_instr *instr = &statement->instr;
    if (qn_op_is_jump(instr->op) || !qn_at_operand(scanner))
        return true;
    unsigned position = 0;
    do {
        qn_scan_blanks(scanner);
        while (position < QN_NUM_OPERANDS && !qn_has_operand(instr->op, position))
            position++;
        if (position == QN_NUM_OPERANDS)
            return qn_scan_fail(scanner, scanner->at, "too many operands for %s",
                                qn_op_info(instr->op)->name);
        statement->given[QN_PART_OPERANDS + position] = scanner->at;
        if (!qn_parse_operand(scanner, qn_operand_of(instr, position),
                              &statement->numbers[position]))
            return false;
        position++;
        qn_scan_blanks(scanner);
    } while (qn_scan_text(scanner, ","));
    return true;
}

bool qn_parse_statement(struct qn_scanner *scanner, struct qn_statement *statement)
{
    qn_scan_blanks(scanner);
    if (!parse_operands(scanner, statement))
        return false;
    for (; !qn_scan_at_line_end(scanner); qn_scan_blanks(scanner)) {
        if (!parse_field(scanner, statement))
            return false;
    }
    for (unsigned position = 0; position < QN_NUM_OPERANDS; position++) {
        if (statement->numbers[position].length &&
            !qn_evaluate_immediate(scanner, &statement->instr, position,
                                   statement->numbers[position]))
            return false;
    }
    return true;
}
