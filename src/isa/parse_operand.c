/* Reads one operand: a register, a run of them or an immediate, and its modifiers. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "isa/parse.h"

#define LARGEST_REGISTER 9999
#define LONGEST_RUN 16
#define LONGEST_FLOAT 63

static bool at_digit(const struct qn_scanner *scanner, size_t ahead)
{
    return (size_t)(scanner->end - scanner->at) > ahead && scanner->at[ahead] >= '0' &&
           scanner->at[ahead] <= '9';
}

static enum qn_file scan_file(struct qn_scanner *scanner)
{
    for (enum qn_file file = QN_FILE_GPR; file <= QN_FILE_FRAME; file++) {
        if (qn_scan_text(scanner, (char[]){QN_FILE_LETTERS[file], '\0'}))
            return file;
    }
    return QN_FILE_NONE;
}

bool qn_at_operand(const struct qn_scanner *scanner)
{
    struct qn_scanner ahead = *scanner;
    enum qn_file file = scan_file(&ahead);
    if (file == QN_FILE_NONE)
        return qn_scan_text(&ahead, "_");
    return file == QN_FILE_IMM || at_digit(&ahead, 0);
}

static bool parse_register(struct qn_scanner *scanner, struct qn_operand *operand)
{
    const char *start = scanner->at;
    enum qn_file file = scan_file(scanner);
    if (file == QN_FILE_NONE || file == QN_FILE_IMM || !at_digit(scanner, 0)) {
        scanner->at = start;
        return qn_scan_expected(scanner, "an operand such as r0, u0 or #0");
    }
    unsigned number = 0;
    for (; at_digit(scanner, 0); scanner->at++)
        number = QN_MIN(10 * number + (unsigned)(*scanner->at - '0'), LARGEST_REGISTER);

    struct qn_token half = qn_scan_word(scanner, "");
    bool high = qn_token_is(half, "h");
    if (half.length && !high && !qn_token_is(half, "l"))
        return qn_scan_fail(scanner, half.start, "a register's number can be followed by l or h");
    *operand = qn_operand_at(file, 2 * number + high, half.length ? 16 : 32);
    return true;
}

/* Reads the ":r5" of a pair or the "..r7" of a run, if there is one. */
static bool parse_extent(struct qn_scanner *scanner, struct qn_operand *first)
{
    bool pair = qn_scan_text(scanner, ":");
    if (!pair && !qn_scan_text(scanner, ".."))
        return true;
    const char *start = scanner->at;
    struct qn_operand last = {0};
    if (!parse_register(scanner, &last))
        return false;

    unsigned count = (last.value - first->value) / (first->bits / 16) + 1;
    bool alike = last.file == first->file && last.bits == first->bits;
    if (pair && !(alike && first->bits == 32 && count == 2))
        return qn_scan_fail(scanner, start, "a pair is a register and the next, such as r4:r5");
    if (!alike || last.value < first->value || count > LONGEST_RUN)
        return qn_scan_fail(scanner, start, "a run goes up by at most 16, such as r4..r7");
    if (pair)
        first->bits = 64;
    else
        first->count = (uint8_t)count;
    return true;
}

/* A dot belongs to the number only if a digit follows: "#1.5.neg". */
static struct qn_token scan_number(struct qn_scanner *scanner)
{
    const char *start = scanner->at;
    qn_scan_word(scanner, "+-");
    if (at_digit(scanner, 1) && qn_scan_text(scanner, "."))
        qn_scan_word(scanner, "+-");
    return (struct qn_token){start, (size_t)(scanner->at - start)};
}

static bool parse_modifier(struct qn_scanner *scanner, struct qn_operand *operand)
{
    const char *start = scanner->at;
    struct qn_token name = qn_scan_word(scanner, "");
    for (unsigned i = 0; i < QN_ARRAY_SIZE(qn_modifiers); i++) {
        if (qn_token_is(name, qn_modifiers[i].name)) {
            ((bool *)operand)[qn_modifiers[i].offset_B] = true;
            return true;
        }
    }
    scanner->at = start;
    return qn_scan_expected(scanner, "one of the modifiers rel, c, abs, neg, sx and bf");
}

bool qn_parse_operand(struct qn_scanner *scanner, struct qn_operand *operand,
                      struct qn_token *number)
{
    if (qn_scan_text(scanner, "_"))
        return true;
    if (qn_scan_text(scanner, "#")) {
        *operand = qn_imm(0);
        *number = scan_number(scanner);
        if (!number->length)
            return qn_scan_expected(scanner, "a number");
    } else if (!parse_register(scanner, operand) || !parse_extent(scanner, operand)) {
        return false;
    }
    while (qn_scan_text(scanner, ".")) {
        if (!parse_modifier(scanner, operand))
            return false;
    }
    return true;
}

static bool token_float(struct qn_token token, uint32_t *bits)
{
    char text[LONGEST_FLOAT + 1], *end;
    locale_t locale = token.length <= LONGEST_FLOAT ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!locale)
        return false;
    snprintf(text, sizeof(text), "%.*s", (int)token.length, token.start);
    float value = strtof_l(text, &end, locale);
    freelocale(locale);
    *bits = qn_float_bits(value);
    return !*end && isfinite(value);
}

bool qn_evaluate_immediate(struct qn_scanner *scanner, struct qn_instr *instr, unsigned position,
                           struct qn_token number)
{
    uint32_t *value = &qn_operand_of(instr, position)->value;
    bool is_float = position && qn_src_is_float(instr, position - 1);
    bool is_hex =
        memchr(number.start, 'x', number.length) || memchr(number.start, 'X', number.length);
    int64_t integer;
    if ((is_hex || !is_float) && qn_token_integer(number, &integer)) {
        *value = (uint32_t)integer;
        return (integer >= INT32_MIN && integer <= UINT32_MAX) ||
               qn_scan_fail(scanner, number.start, "%.*s does not fit in 32 bits",
                            QN_QUOTE(number));
    }
    /* A move takes any 32 bits, which may be spelled as a float. */
    bool moves_float =
        instr->op == QN_OP_MOV && instr->dst.bits == 32 && memchr(number.start, '.', number.length);
    return (!is_hex && (is_float || moves_float) && token_float(number, value)) ||
           qn_scan_fail(scanner, number.start, "'%.*s' is not a 32-bit %s", QN_QUOTE(number),
                        is_float || moves_float ? "float" : "integer");
}
