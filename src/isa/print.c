/* Writes one instruction as assembly text. */
#include <inttypes.h>
#include <stdarg.h>

#include "isa/syntax.h"
#include "isa/text.h"

#define LARGEST_DECIMAL 255

struct printer {
    char *text;
    size_t length;
};

static void QN_PRINTF(2, 3) put(struct printer *printer, const char *format, ...)
{
    size_t room = QN_INSTR_TEXT_SIZE - printer->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(printer->text + printer->length, room, format, arguments);
    va_end(arguments);
    printer->length += QN_MIN((size_t)length, room - 1);
}

/* By hand, because printf's decimal point follows the application's locale. */
static void put_float(struct printer *printer, uint32_t bits)
{
    if (qn_minifloat_code(bits) < 0) {
        put(printer, "%#" PRIx32, bits);
        return;
    }
    unsigned millionths = (unsigned)(qn_bits_float(bits & INT32_MAX) * 1e6);
    unsigned fraction = millionths % 1000000;
    int digits = 6;
    for (; digits > 1 && fraction % 10 == 0; fraction /= 10)
        digits--;
    put(printer, "%s%u.%0*u", bits > INT32_MAX ? "-" : "", millionths / 1000000, digits, fraction);
}

static void put_register(struct printer *printer, const struct qn_operand *operand, unsigned half)
{
    put(printer, "%c%u%s", QN_FILE_LETTERS[operand->file], half / 2,
        operand->bits != 16 ? "" : (half % 2 ? "h" : "l"));
}

static void put_operand(struct printer *printer, const struct qn_operand *operand, bool is_float)
{
    if (operand->file == QN_FILE_NONE) {
        put(printer, "_");
        return;
    }
    if (operand->file != QN_FILE_IMM) {
        put_register(printer, operand, operand->value);
        if (operand->bits == 64 || operand->count > 1) {
            put(printer, operand->bits == 64 ? ":" : "..");
            put_register(printer, operand, operand->value + qn_operand_halves(operand) - 1);
        }
    } else if (is_float) {
        put(printer, "#");
        put_float(printer, operand->value);
    } else {
        put(printer, operand->value > LARGEST_DECIMAL ? "#%#" PRIx32 : "#%" PRIu32, operand->value);
    }
    for (unsigned i = 0; i < QN_ARRAY_SIZE(qn_modifiers); i++) {
        if (((const bool *)operand)[qn_modifiers[i].offset_B])
            put(printer, ".%s", qn_modifiers[i].name);
    }
}

static void put_operands(struct printer *printer, const struct qn_instr *instr)
{
    unsigned end = QN_NUM_OPERANDS;
    while (end && qn_const_operand_of(instr, end - 1)->file == QN_FILE_NONE)
        end--;
    const char *separator = " ";
    for (unsigned position = 0; position < end; position++) {
        if (!qn_has_operand(instr->op, position))
            continue;
        put(printer, "%s", separator);
        put_operand(printer, qn_const_operand_of(instr, position),
                    position && qn_src_is_float(instr, position - 1));
        separator = ", ";
    }
}

/* Lists the set bits, numbered from `first`. */
static void put_bit_list(struct printer *printer, const char *key, const struct qn_instr_bits *bits,
                         unsigned first)
{
    if (!qn_bits_any(bits))
        return;
    put(printer, " %s", key);
    char separator = '=';
    for (unsigned bit = 0; bit < 8 * QN_MAX_INSTR_B; bit++) {
        if (qn_bits_test(bits, bit)) {
            put(printer, "%c%u", separator, bit + first);
            separator = ',';
        }
    }
}

static void put_member(struct printer *printer, const struct qn_instr *instr, unsigned id)
{
    const struct qn_member *member = &qn_members[id];
    int64_t value = qn_member_get(instr, id);
    const struct qn_isa_value *row = member->names ? qn_value_of(member->names, value) : NULL;
    bool zero_tells = id == QN_MEMBER_PREDICATE || id == QN_MEMBER_DISPLACEMENT_B ||
                      id == QN_MEMBER_OUTPUT || id == QN_MEMBER_COEFFICIENT ||
                      id == QN_MEMBER_TILE_WORD ||
                      (id == QN_MEMBER_WAIT && instr->op == QN_OP_TEX) ||
                      (member->names && id != QN_MEMBER_FENCE_VARIANT && id != QN_MEMBER_TILE_DATA);
    if (!value && !zero_tells)
        return;
    /* On a jump, a bare word would be a label. */
    if (member->type == QN_TYPE_FLAG && !qn_op_is_jump(instr->op))
        put(printer, " %s", member->key);
    else if (member->type == QN_TYPE_SLOTS && value)
        put_bit_list(printer, member->key, &(struct qn_instr_bits){{(uint64_t)value}}, 1);
    else if (row)
        put(printer, " %s=%s", member->key, row->name);
    else if (member->names)
        put(printer, " %s=0x%04" PRIx64, member->key, value);
    else
        put(printer, " %s=%" PRId64, member->key, value);
}

static bool is_implied(const struct qn_instr *instr, unsigned member)
{
    if (member == QN_MEMBER_TRUTH_TABLE && instr->form != QN_FORM_ANY)
        return qn_form_is_alias(&qn_forms[instr->form]);
    return member == QN_MEMBER_PLAIN;
}

void qn_instr_format_with_label(const struct qn_instr *instr, const char *label, char *text)
{
    const struct qn_operation *operation = &qn_operations[instr->op];
    struct printer printer = {text, 0};
    put(&printer, "%s",
        instr->form == QN_FORM_ANY ? operation->info.name : qn_forms[instr->form].name);
    put_operands(&printer, instr);
    for (unsigned i = 0; i < operation->num_members; i++) {
        if (label && operation->members[i] == QN_MEMBER_DISPLACEMENT_B)
            put(&printer, " %s", label);
        else if (!is_implied(instr, operation->members[i]))
            put_member(&printer, instr, operation->members[i]);
    }
    put_bit_list(&printer, "flip", &instr->flipped, 0);
    put_bit_list(&printer, "unknown", &instr->unknown, 0);
}

void qn_instr_format(const struct qn_instr *instr, char text[QN_INSTR_TEXT_SIZE])
{
    qn_instr_format_with_label(instr, NULL, text);
}

void qn_bytes_format(const uint8_t *code, size_t size_B, char text[3 * QN_MAX_INSTR_B])
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < QN_MIN(size_B, QN_MAX_INSTR_B); i++) {
        if (i)
            *text++ = ' ';
        *text++ = digits[code[i] / 16];
        *text++ = digits[code[i] % 16];
    }
    *text = '\0';
}
