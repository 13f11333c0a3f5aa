/* Refuses source that Mesa's compiler would take minutes over, or refuse without saying why. */
#include "tools/compile/tool.h"

#define DEEPEST_NESTING 1000
#define MOST_OPERATORS 4096 /* Mesa's time grows with the square of an expression's length. */

struct scan {
    unsigned line, depth, operators;
    bool has_code;
};

/* Returns the last character of the comment at `text`, or `text` if none starts there. */
static const char *skip_comment(const char *text)
{
    if (!strncmp(text, "//", 2))
        return text + strcspn(text, "\n") - 1;
    if (strncmp(text, "/*", 2) != 0)
        return text;

    const char *end = strstr(text + 2, "*/");

    return end ? end + 1 : text + strlen(text) - 1;
}

static void count_character(struct scan *scan, char character)
{
    if (strchr("([{", character))
        scan->depth++;
    else if (strchr(")]}", character) && scan->depth)
        scan->depth--;
    else if (strchr("+-*/%&|^<>?", character))
        scan->operators++;
    else if (strchr(",;#", character))
        scan->operators = 0;
    scan->has_code |= !strchr(" \t\n", character);
}

bool qn_compile_check_limits(const char *name, const char *source)
{
    struct scan scan = {.line = 1};

    for (const char *next = source; *next; next++) {
        const char *last = skip_comment(next);

        if (last == next)
            count_character(&scan, *next);
        for (; next < last; next++)
            scan.line += *next == '\n';
        scan.line += *next == '\n';
        if (scan.depth > DEEPEST_NESTING) {
            fprintf(stderr, "%s:%u: error: brackets are nested more than %d deep\n", name,
                    scan.line, DEEPEST_NESTING);
            return false;
        }
        if (scan.operators > MOST_OPERATORS) {
            fprintf(stderr, "%s:%u: error: an expression has more than %d operators\n", name,
                    scan.line, MOST_OPERATORS);
            return false;
        }
    }
    if (!scan.has_code)
        fprintf(stderr, "%s: error: the file is empty, or holds only comments\n", name);
    return scan.has_code;
}
