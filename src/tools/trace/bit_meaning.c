/* Names a bit by what changes in the reading of its instruction or record when it is flipped. */
#include "tools/trace/bit_meaning.h"

#include <inttypes.h>
#include <string.h>

#include "tools/trace/fields.h"

#define SAY(member, ...) snprintf(member, sizeof(member), __VA_ARGS__)

/* ---- Instructions ---- */

/* Finds the first word of `text` that `other` lacks, and gives its length, or 0. */
static size_t new_word(const char **text, const char *other)
{
    for (size_t length; **text; *text += length + ((*text)[length] != 0)) {
        length = strcspn(*text, " ");
        bool is_old = false;
        for (const char *at = other; *at && !is_old; at += strcspn(at, " "), at += *at != 0)
            is_old = strcspn(at, " ") == length && memcmp(at, *text, length) == 0;
        if (!is_old)
            return length;
    }
    return 0;
}

static unsigned modifiers(const struct qn_operand *operand)
{
    return operand->release | operand->hint << 1 | operand->abs << 2 | operand->neg << 3 |
           operand->sext << 4 | operand->bfloat << 5;
}

static bool name_operand(struct qn_bit_meaning *meaning, const struct qn_operand *was,
                         const struct qn_operand *is, int source)
{
    const char *part = was->file != is->file || was->bits != is->bits ? " kind"
                       : was->value != is->value                      ? ""
                       : modifiers(was) != modifiers(is)              ? " modifier"
                                                                      : NULL;
    if (part && source < 0)
        SAY(meaning->field, "destination%s", part);
    else if (part)
        SAY(meaning->field, "source %d%s", source + 1, part);
    return part;
}

static void name_member(struct qn_bit_meaning *meaning, const struct qn_instr *was)
{
    char old_text[QN_INSTR_TEXT_SIZE];
    const char *word = meaning->reading;
    qn_instr_format(was, old_text);
    if (!new_word(&word, old_text) && (word = old_text, !new_word(&word, meaning->reading)))
        return;

    SAY(meaning->field, "%.*s", (int)strcspn(word, " ="), word);
    if (strcmp(meaning->field, "flip") == 0)
        SAY(meaning->field, "ignored");
    else if (strcmp(meaning->field, "unknown") == 0)
        SAY(meaning->field, "%s", "");
}

struct qn_bit_meaning qn_instruction_bit_meaning(const uint8_t *code, bool is_launch, unsigned bit)
{
    struct qn_bit_meaning meaning = {"", ""};
    struct qn_instr was, is;
    uint8_t flipped[QN_MAX_INSTR_B];
    memcpy(flipped, code, sizeof(flipped));
    flipped[bit / 8] ^= 1u << bit % 8;

    const bool was_known =
        qn_decode(code, sizeof(flipped), is_launch, &was) <= QN_DECODE_UNKNOWN_BITS;
    const enum qn_decode_status status = qn_decode(flipped, sizeof(flipped), is_launch, &is);
    if (status > QN_DECODE_UNKNOWN_BITS) {
        SAY(meaning.reading, "%s", qn_decode_problem(flipped, sizeof(flipped), is_launch));
        SAY(meaning.field, "%s", was_known && status == QN_DECODE_UNKNOWN_OP ? "opcode" : "");
        return meaning;
    }
    qn_instr_format(&is, meaning.reading);
    if (!was_known)
        return meaning;

    bool is_named = is.op != was.op || is.length_B != was.length_B;
    if (is_named)
        SAY(meaning.field, "opcode");
    for (int i = -1; i < QN_MAX_SRCS && !is_named; i++)
        is_named =
            name_operand(&meaning, i < 0 ? &was.dst : &was.src[i], i < 0 ? &is.dst : &is.src[i], i);
    if (!is_named)
        name_member(&meaning, &was);
    return meaning;
}

/* ---- Records ---- */

struct qn_bit_meaning qn_record_bit_meaning(const struct qn_hw_record *record, const uint8_t *bytes,
                                            unsigned bit)
{
    struct qn_bit_meaning meaning = {"", ""};
    uint8_t flipped[QN_HW_MAX_RECORD_B];
    memcpy(flipped, bytes, record->size_B);
    flipped[bit / 8] ^= 1u << bit % 8;

    for (const struct qn_hw_field *field = record->fields; field->name; field++) {
        const uint64_t value = qn_field_value(field, flipped);
        if (!qn_field_is_present(record, field, bytes) || value == qn_field_value(field, bytes))
            continue;
        const char *name =
            field->type == QN_HW_FIELD_ENUM ? qn_field_value_name(field, value) : NULL;
        SAY(meaning.field, "%s", field->name);
        if (name)
            SAY(meaning.reading, "%s", name);
        else if (field->type == QN_HW_FIELD_FLOAT)
            SAY(meaning.reading, "%.9g", (double)qn_bits_float(value));
        else
            SAY(meaning.reading, "%#" PRIx64, value);
        break;
    }
    return meaning;
}
