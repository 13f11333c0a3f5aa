/* Reads the lists of numbers that fill buffers and uniforms. */
#include <errno.h>
#include <strings.h>

#include "tools/compile/tool.h"

#define SEPARATORS ", \t\r\n"
#define MOST_WORDS (1 << 22)

static bool parse_number(const char *text, enum glsl_base_type type, uint32_t *word)
{
    bool is_float = type == GLSL_TYPE_FLOAT, is_hex = strpbrk(text, "xX");
    char *end;

    if (!strcasecmp(text, "true") || !strcasecmp(text, "false")) {
        *word = !strcasecmp(text, "true");
        return !is_float;
    }

    /* Hexadecimal always gives the bits. */
    long long integer = strtoll(text, &end, is_hex ? 16 : 10);

    if (end > text && (!*end || !strcasecmp(end, "u")) && (is_hex || !is_float)) {
        *word = (uint32_t)integer;
        return integer >= INT32_MIN && integer <= UINT32_MAX;
    }
    errno = 0;

    float real = strtof(text, &end);

    *word = fui(real);
    return end > text && (!*end || !strcasecmp(end, "f")) && !(errno && isinf(real)) && !is_hex &&
           (is_float || type == GLSL_TYPE_VOID);
}

static const char *append_item(struct util_dynarray *words, const char *item,
                               enum glsl_base_type type)
{
    const char *star = strchr(item, '*');
    char *end = NULL;
    unsigned long count = star ? strtoul(item, &end, 10) : 1;
    uint32_t word;

    if (end != star || !count)
        return "has no count before its *";
    if (!parse_number(star ? star + 1 : item, type, &word))
        return type == GLSL_TYPE_VOID || type == GLSL_TYPE_FLOAT ? "is not a 32-bit number"
                                                                 : "is not a 32-bit integer";
    if (count > MOST_WORDS - util_dynarray_num_elements(words, uint32_t))
        return "makes the list longer than 4194304 words";
    while (count--)
        util_dynarray_append(words, uint32_t, word);
    return NULL;
}

bool qn_parse_words(struct util_dynarray *words, const char *text, enum glsl_base_type type,
                    const char *label)
{
    char *copy = ralloc_strdup(NULL, text), *rest;
    const char *fault = NULL;

    for (char *item = strtok_r(copy, SEPARATORS, &rest); item && !fault;
         item = strtok_r(NULL, SEPARATORS, &rest)) {
        fault = append_item(words, item, type);
        if (fault)
            qn_cli_error("%s: '%s' %s", label, item, fault);
    }
    ralloc_free(copy);
    return !fault;
}
