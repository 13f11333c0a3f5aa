/* Reads the plain values of a case: numbers, names, words and bytes. */
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "isa/text.h"
#include "tools/cli/exec_parse.h"

#define WORD_DIGITS 8

bool qn_case_refuse(const struct qn_case_parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->error->message, sizeof(parser->error->message), format, arguments);
    va_end(arguments);
    return false;
}

json_t *qn_case_member(json_t *object, const char *name)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (strcasecmp(key, name) == 0 && !json_is_null(value))
            return value;
    }
    return NULL;
}

static bool is_among(const char *key, const char *known)
{
    for (size_t length; (length = strcspn(known, " ")); known += length + 1) {
        if (strlen(key) == length && !strncasecmp(key, known, length))
            return true;
    }
    return false;
}

void qn_case_note_keys(const struct qn_case_parser *parser, json_t *object, const char *known)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        if (!parser->test->unknown_key && !is_among(json_object_iter_key(at), known))
            parser->test->unknown_key = strdup(json_object_iter_key(at));
    }
}

bool qn_case_integer(const struct qn_case_parser *parser, const json_t *value, const char *what,
                     uint32_t low, uint32_t high, uint32_t *out)
{
    const char *text = json_string_value(value);
    bool is_digits = text && text[0] && !text[strspn(text, "0123456789")];
    double number = is_digits ? strtod(text, NULL) : json_number_value(value);
    if (!(is_digits || json_is_number(value)) || number < low || number > high ||
        number != floor(number))
        return qn_case_refuse(parser, "\"%s\" must be a whole number from %u to %u", what, low,
                              high);
    *out = (uint32_t)number;
    return true;
}

bool qn_case_option(const struct qn_case_parser *parser, json_t *object, const char *key,
                    uint32_t high, uint32_t *out)
{
    const json_t *value = qn_case_member(object, key);
    return !value || qn_case_integer(parser, value, key, 0, high, out);
}

static bool parse_hex_word(const char *text, uint32_t *word)
{
    text += strspn(text, " ");
    if (strncasecmp(text, "0x", 2) == 0)
        text += 2;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *word = (uint32_t)strtoul(text, NULL, 16);
    return digits >= 1 && digits <= WORD_DIGITS && !text[digits + strspn(text + digits, " ")];
}

bool qn_case_word(const json_t *value, uint32_t *word)
{
    if (json_is_string(value))
        return parse_hex_word(json_string_value(value), word);
    if (json_is_real(value) && fabs(json_real_value(value)) <= FLT_MAX) {
        *word = qn_float_bits((float)json_real_value(value));
        return true;
    }
    json_int_t integer = json_integer_value(value);
    *word = (uint32_t)integer;
    return json_is_integer(value) && integer >= INT32_MIN && integer <= UINT32_MAX;
}

bool qn_case_size(const struct qn_case_parser *parser, const json_t *value, const char *key,
                  const char *unit, uint32_t most, uint32_t size[3])
{
    size_t axes = json_is_array(value) ? json_array_size(value) : 1;
    uint64_t product = 1;

    if (!value || axes < 1 || axes > 3)
        return qn_case_refuse(parser, "\"%s\" must be a list of up to three sizes: x, y and z",
                              key);
    for (size_t i = 0; i < 3; i++) {
        const json_t *axis = json_is_array(value) ? json_array_get(value, i) : value;
        size[i] = 1;
        if (i < axes && !qn_case_integer(parser, axis, key, 1, most, &size[i]))
            return false;
        product *= size[i];
        if (product > most)
            return qn_case_refuse(parser, "\"%s\" comes to more than %u %s", key, most, unit);
    }
    return true;
}

bool qn_case_choice(const struct qn_case_parser *parser, const json_t *value, const char *key,
                    const char *const *names, unsigned count, unsigned *out)
{
    char list[192] = "";
    for (unsigned i = 0; value && i < count; i++) {
        if (!names[i])
            continue;
        if (json_is_string(value) && !strcasecmp(json_string_value(value), names[i])) {
            *out = i;
            return true;
        }
        const size_t length = strlen(list);
        snprintf(list + length, sizeof(list) - length, "%s%s", length ? ", " : "", names[i]);
    }
    return !value || qn_case_refuse(parser, "\"%s\" must be one of %s", key, list);
}

static bool read_bytes(const struct qn_case_parser *parser, const json_t *value, const char *where,
                       struct qn_case_words *out, size_t *size_B)
{
    struct qn_text_error why;
    if (!json_is_string(value))
        return qn_case_refuse(parser, "%s: \"bytes\" must be a string of hex", where);
    uint8_t *bytes =
        qn_parse_hex(json_string_value(value), json_string_length(value), size_B, &why);
    if (!bytes)
        return qn_case_refuse(parser, "%s: \"bytes\": %s", where, why.message);

    out->count = (uint32_t)QN_DIV_ROUND_UP(*size_B, sizeof(*out->words));
    out->words = calloc(out->count + 1, sizeof(*out->words));
    if (out->words)
        memcpy(out->words, bytes, *size_B);
    free(bytes);
    return out->words || qn_case_refuse(parser, "out of memory");
}

static bool read_words(const struct qn_case_parser *parser, const json_t *words, const char *where,
                       struct qn_case_words *out)
{
    size_t count = json_array_size(words);
    if (!json_is_array(words) || count > QN_CASE_MAX_WORDS) {
        return qn_case_refuse(parser, "%s: \"words\" must be a list of at most %u words", where,
                              QN_CASE_MAX_WORDS);
    }
    out->words = calloc(count + 1, sizeof(*out->words));
    out->count = (uint32_t)count;
    if (!out->words)
        return qn_case_refuse(parser, "out of memory");
    for (size_t i = 0; i < count; i++) {
        if (!qn_case_word(json_array_get(words, i), &out->words[i]))
            return qn_case_refuse(parser, "%s: word %zu must be " QN_CASE_WORD_FORMS, where, i);
    }
    return true;
}

bool qn_case_data(const struct qn_case_parser *parser, json_t *entry, const char *list,
                  const char *place, uint32_t index, struct qn_case_words *out, size_t *size_B)
{
    const json_t *words = qn_case_member(entry, "words"), *bytes = qn_case_member(entry, "bytes");
    char where[64];
    size_t read_B = json_array_size(words) * sizeof(*out->words);

    snprintf(where, sizeof(where), "\"%s\", %s %u", list, place, index);
    if (words && bytes)
        return qn_case_refuse(parser, "%s: give either \"words\" or \"bytes\", not both", where);
    if (!(bytes ? read_bytes(parser, bytes, where, out, &read_B)
                : read_words(parser, words, where, out)))
        return false;
    if (size_B)
        *size_B = read_B;
    return size_B || read_B % sizeof(*out->words) == 0 ||
           qn_case_refuse(parser, "%s: \"bytes\" must fill whole words", where);
}
