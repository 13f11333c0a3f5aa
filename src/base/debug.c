/* Reads QUINCE_DEBUG and writes messages. */
#include "base/debug.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *help;
} flags[] = {
#define QN_DEBUG_ROW(suffix, name, help) {name, help},
    QN_DEBUG_FLAGS(QN_DEBUG_ROW)
#undef QN_DEBUG_ROW
};

static bool word_is(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

static void print_help(void)
{
    fputs("QUINCE_DEBUG takes a comma-separated list of:\n", stderr);
    for (size_t i = 0; i < QN_ARRAY_SIZE(flags); i++)
        fprintf(stderr, "  %-9s %s\n", flags[i].name, flags[i].help);
}

static uint32_t parse_word(const char *word, size_t length)
{
    for (size_t i = 0; i < QN_ARRAY_SIZE(flags); i++) {
        if (word_is(word, length, flags[i].name))
            return 1u << i;
    }
    if (word_is(word, length, "help"))
        print_help();
    else
        qn_log("QUINCE_DEBUG has no flag '%.*s'; QUINCE_DEBUG=help lists them", (int)length, word);
    return 0;
}

uint32_t qn_debug_parse(const char *list)
{
    static const char separators[] = ", \t\r\n";
    uint32_t mask = 0;

    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        size_t length = strcspn(list, separators);
        mask |= parse_word(list, length);
        list += length;
    }
    return mask;
}

static uint32_t environment_mask;

static void read_environment(void)
{
    const char *list = getenv("QUINCE_DEBUG");
    environment_mask = list ? qn_debug_parse(list) : 0;
}

bool qn_debug(enum qn_debug_flag flag)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return environment_mask >> flag & 1;
}

void qn_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    fputs("quince: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}
