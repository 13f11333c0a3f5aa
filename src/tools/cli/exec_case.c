/* Turns a JSON object into a case, and refuses what could not be run as it is written. */
#include "tools/cli/exec_case.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "hw/packets.h"
#include "isa/text.h"

/* Enough for an atomic that returns a value, and for every publication word that code can name. */
#define DEFAULT_FRAME_B QN_HW_SCRATCH_ALIGN_B
#define DEFAULT_PUBLICATION_WORDS QN_NUM_PUB_WORDS

#define WORD_DIGITS 8

struct parser {
    struct qn_case *test;
    struct qn_case_error *error;
};

static bool QN_PRINTF(2, 3) refuse(const struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->error->message, sizeof(parser->error->message), format, arguments);
    va_end(arguments);
    return false;
}

/* Keys are matched in any letter case, and null is as good as absent. */
static json_t *member(json_t *object, const char *name)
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

/* `known` ends with NULL. */
static void note_unknown_key(const struct parser *parser, json_t *object, const char *const *known)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *const *name = known;
        while (*name && strcasecmp(*name, json_object_iter_key(at)) != 0)
            name++;
        if (!*name && !parser->test->unknown_key)
            parser->test->unknown_key = strdup(json_object_iter_key(at));
    }
}

static bool read_integer(const struct parser *parser, const json_t *value, const char *what,
                         uint32_t low, uint32_t high, uint32_t *out)
{
    const char *text = json_string_value(value);
    bool is_digits = text && text[0] && !text[strspn(text, "0123456789")];
    double number = is_digits ? strtod(text, NULL) : json_number_value(value);
    if (!(is_digits || json_is_number(value)) || number < low || number > high ||
        number != floor(number))
        return refuse(parser, "\"%s\" must be a whole number from %u to %u", what, low, high);
    *out = (uint32_t)number;
    return true;
}

/* Leaves `out` as it is if the key is absent. */
static bool read_option(const struct parser *parser, json_t *object, const char *key, uint32_t high,
                        uint32_t *out)
{
    const json_t *value = member(object, key);
    return !value || read_integer(parser, value, key, 0, high, out);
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

static bool parse_word(const json_t *value, uint32_t *word)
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

#define WORD_FORMS "a string of up to 8 hex digits, or a number that fits 32 bits"

static bool read_words(const struct parser *parser, json_t *entry, const char *list, uint32_t slot,
                       struct qn_case_words *out)
{
    const json_t *words = member(entry, "words");
    size_t count = json_array_size(words);
    if (!json_is_array(words) || count > QN_CASE_MAX_WORDS) {
        return refuse(parser, "\"%s\", slot %u: \"words\" must be a list of at most %u words", list,
                      slot, QN_CASE_MAX_WORDS);
    }
    out->words = calloc(count + 1, sizeof(*out->words));
    out->count = (uint32_t)count;
    if (!out->words)
        return refuse(parser, "out of memory");
    for (size_t i = 0; i < count; i++) {
        if (!parse_word(json_array_get(words, i), &out->words[i]))
            return refuse(parser, "\"%s\", slot %u: word %zu must be " WORD_FORMS, list, slot, i);
    }
    return true;
}

/* Text is a string, or a list of strings that are its lines. The caller frees the result. */
static char *join_lines(const json_t *value, size_t *length)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    char *text = NULL;
    FILE *out = open_memstream(&text, length);
    bool valid = out != NULL;

    for (size_t i = 0; valid && i < count; i++) {
        const char *line =
            json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        valid = line && fprintf(out, "%s\n", line) >= 0;
    }
    if (out && fclose(out) == 0 && valid)
        return text;
    free(text);
    return NULL;
}

static bool read_code(const struct parser *parser, json_t *object, const char *hex_key,
                      const char *text_key, struct qn_case_code *code)
{
    const json_t *hex = member(object, hex_key), *assembly = member(object, text_key);
    const char *key = hex ? hex_key : text_key;
    if (hex && assembly)
        return refuse(parser, "give either \"%s\" or \"%s\", not both", hex_key, text_key);
    if (!hex && !assembly)
        return true;

    size_t length;
    char *text = join_lines(hex ? hex : assembly, &length);
    if (!text)
        return refuse(parser, "\"%s\" must be a string or a list of strings", key);

    struct qn_text_error why, ignored;
    code->bytes = (hex ? qn_parse_hex : qn_assemble)(text, length, &code->size_B, &why);
    /* The key for hex takes assembly too. Text that is neither gets the likelier complaint. */
    if (!code->bytes && hex) {
        bool looks_like_hex = isdigit((unsigned char)text[strspn(text, " \n")]) ||
                              strspn(text, "0123456789abcdefABCDEF") >= WORD_DIGITS;
        code->bytes = qn_assemble(text, length, &code->size_B, looks_like_hex ? &ignored : &why);
    }
    free(text);

    if (!code->bytes)
        return refuse(parser, "\"%s\", line %u, column %u: %s", key, why.line, why.column,
                      why.message);
    if (code->size_B > QN_CASE_MAX_CODE_B)
        return refuse(parser, "\"%s\" is longer than %u bytes", key, QN_CASE_MAX_CODE_B);
    if (code->size_B % 2)
        return refuse(parser, "\"%s\" has an odd number of bytes, which no program has", key);
    return true;
}

static bool read_programs(const struct parser *parser, json_t *object)
{
    struct qn_case *test = parser->test;
    if (!read_code(parser, object, "code", "asm", &test->body) ||
        !read_code(parser, object, "preamble", "preamble_asm", &test->preamble))
        return false;
    return test->body.size_B > 0 ||
           refuse(parser, "the case has no program in \"code\" or \"asm\"");
}

/* A size is x alone, or a list of x, y and z of which the last may be left out. */
static bool read_size(const struct parser *parser, const json_t *value, const char *key,
                      uint32_t max_threads, uint32_t size[3])
{
    size_t axes = json_is_array(value) ? json_array_size(value) : 1;
    uint64_t threads = 1;

    if (!value || axes < 1 || axes > 3)
        return refuse(parser, "\"%s\" must be a list of up to three sizes: x, y and z", key);
    for (size_t i = 0; i < 3; i++) {
        const json_t *axis = json_is_array(value) ? json_array_get(value, i) : value;
        size[i] = 1;
        if (i < axes && !read_integer(parser, axis, key, 1, max_threads, &size[i]))
            return false;
        threads *= size[i];
        if (threads > max_threads)
            return refuse(parser, "\"%s\" comes to more than %u threads", key, max_threads);
    }
    return true;
}

static bool read_launch(const struct parser *parser, json_t *object)
{
    struct qn_case *test = parser->test;
    const json_t *threads = member(object, "threads"), *group = member(object, "group_size");

    return read_size(parser, threads, "threads", QN_CASE_MAX_THREADS, test->threads) &&
           read_size(parser, group ? group : threads, "group_size", QN_HW_MAX_WORKGROUP_THREADS,
                     test->group_size) &&
           read_option(parser, object, "shared_bytes", QN_HW_MAX_SHARED_B, &test->shared_B) &&
           read_option(parser, object, "frame_bytes", QN_HW_MAX_SCRATCH_B, &test->frame_B) &&
           read_option(parser, object, "publication_words", QN_HW_MAX_PUBLICATION_WORDS,
                       &test->publication_words);
}

static bool read_slot(const struct parser *parser, json_t *entry, const char *list, uint32_t *slot)
{
    if (!json_is_object(entry))
        return refuse(parser, "each entry of \"%s\" must be an object", list);
    return read_integer(parser, member(entry, "slot"), "slot", 0, QN_CASE_SLOTS - 1, slot);
}

static bool read_buffers(const struct parser *parser, const json_t *list)
{
    static const char *const keys[] = {"slot", "words", "name", "note", NULL};

    if (list && !json_is_array(list))
        return refuse(parser, "\"buffers\" must be a list");
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        uint32_t slot = 0;
        if (!read_slot(parser, entry, "buffers", &slot))
            return false;
        if (parser->test->buffers[slot].words)
            return refuse(parser, "two buffers have slot %u", slot);
        if (!read_words(parser, entry, "buffers", slot, &parser->test->buffers[slot]))
            return false;
        note_unknown_key(parser, entry, keys);
    }
    return true;
}

static bool set_uniform(const struct parser *parser, uint32_t index, uint32_t value)
{
    struct qn_case *test = parser->test;
    if (index / 2 < QN_CASE_SLOTS && test->buffers[index / 2].words)
        return refuse(parser, "u%u already holds the address of slot %u", index, index / 2);
    if (test->has_uniform[index])
        return refuse(parser, "u%u is given twice", index);
    test->uniforms[index] = value;
    test->has_uniform[index] = true;
    return true;
}

static bool read_shared_slot(const struct parser *parser, json_t *object)
{
    uint32_t slot = QN_CASE_SLOTS;
    if (!read_option(parser, object, "shared_slot", QN_CASE_SLOTS - 1, &slot))
        return false;
    return slot == QN_CASE_SLOTS || (set_uniform(parser, 2 * slot, QN_HW_SHARED_MEMORY_ROOT) &&
                                     set_uniform(parser, 2 * slot + 1, 0));
}

static bool read_uniforms(const struct parser *parser, json_t *object)
{
    if (object && !json_is_object(object))
        return refuse(parser, "\"uniforms\" must be an object, such as {\"u4\": \"3f800000\"}");

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        char *end = NULL;
        bool is_named = tolower((unsigned char)key[0]) == 'u' && isdigit((unsigned char)key[1]);
        unsigned long index = is_named ? strtoul(key + 1, &end, 10) : 0;
        uint32_t value;

        if (!is_named || *end || index >= QN_HW_ARGUMENT_WORDS)
            return refuse(parser, "the keys of \"uniforms\" are u0 to u%u",
                          QN_HW_ARGUMENT_WORDS - 1);
        if (!parse_word(json_object_iter_value(at), &value))
            return refuse(parser, "u%lu must be " WORD_FORMS, index);
        if (!set_uniform(parser, (uint32_t)index, value))
            return false;
    }
    return true;
}

static bool read_expectation(const struct parser *parser, json_t *entry,
                             struct qn_case_expectation *out)
{
    static const char *const keys[] = {"slot", "offset", "words", "ulp", "name", "note", NULL};

    if (!read_slot(parser, entry, "expect", &out->slot) ||
        !read_option(parser, entry, "offset", QN_CASE_MAX_WORDS, &out->offset) ||
        !read_option(parser, entry, "ulp", INT32_MAX, &out->ulp) ||
        !read_words(parser, entry, "expect", out->slot, &out->values))
        return false;
    note_unknown_key(parser, entry, keys);

    const struct qn_case_words *buffer = &parser->test->buffers[out->slot];
    if (!buffer->words)
        return refuse(parser, "\"expect\" names slot %u, which has no buffer", out->slot);
    if (out->offset + out->values.count > buffer->count) {
        return refuse(parser, "\"expect\" needs %u words in slot %u, which has %u",
                      out->offset + out->values.count, out->slot, buffer->count);
    }
    return true;
}

static bool read_expectations(const struct parser *parser, const json_t *list)
{
    struct qn_case *test = parser->test;
    if (list && !json_is_array(list))
        return refuse(parser, "\"expect\" must be a list");
    test->expectations = calloc(json_array_size(list) + 1, sizeof(*test->expectations));
    if (!test->expectations)
        return refuse(parser, "out of memory");

    while (test->expectation_count < json_array_size(list)) {
        size_t i = test->expectation_count++;
        if (!read_expectation(parser, json_array_get(list, i), &test->expectations[i]))
            return false;
    }
    return true;
}

static bool read_labels(const struct parser *parser, json_t *object)
{
    static const char *const keys[] = {
        "name",     "strict",  "code",         "asm",         "preamble",    "preamble_asm",
        "threads",  "buffers", "group_size",   "uniforms",    "expect",      "publication_words",
        "group",    "what",    "shared_bytes", "shared_slot", "frame_bytes", "chip",
        "evidence", "note",    "source",       "stage",       "statistics",  "listing",
        "hazard",   NULL};
    const json_t *name = member(object, "name"), *strict = member(object, "strict");
    const json_t *hazard = member(object, "hazard");

    if (name && !json_is_string(name))
        return refuse(parser, "\"name\" must be a string");
    if (strict && !json_is_boolean(strict))
        return refuse(parser, "\"strict\" must be true or false");
    if (hazard && (!json_is_string(hazard) || json_is_true(strict)))
        return refuse(parser,
                      "\"hazard\" must be the name of a rule, in a case that is not strict");
    parser->test->hazard = hazard ? strdup(json_string_value(hazard)) : NULL;
    parser->test->name = name ? strdup(json_string_value(name)) : NULL;
    parser->test->strict = !json_is_false(strict) && !hazard;
    note_unknown_key(parser, object, keys);
    return true;
}

bool qn_case_from_json(struct qn_case *test, json_t *value, struct qn_case_error *error)
{
    const struct parser parser = {test, error};

    *test = (struct qn_case){.frame_B = DEFAULT_FRAME_B,
                             .publication_words = DEFAULT_PUBLICATION_WORDS};
    if (read_labels(&parser, value) && read_programs(&parser, value) &&
        read_launch(&parser, value) && read_buffers(&parser, member(value, "buffers")) &&
        read_shared_slot(&parser, value) && read_uniforms(&parser, member(value, "uniforms")) &&
        read_expectations(&parser, member(value, "expect")))
        return true;
    qn_case_finish(test);
    return false;
}

void qn_case_finish(struct qn_case *test)
{
    for (size_t i = 0; i < test->expectation_count; i++)
        free(test->expectations[i].values.words);
    for (size_t i = 0; i < QN_ARRAY_SIZE(test->buffers); i++)
        free(test->buffers[i].words);
    free(test->expectations);
    free(test->body.bytes);
    free(test->preamble.bytes);
    free(test->unknown_key);
    free(test->hazard);
    free(test->name);
    *test = (struct qn_case){0};
}
