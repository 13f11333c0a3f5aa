/* Finds the cases in a file: one on each line, or spread over lines, or in one JSON array. */
#include <stdio.h>
#include <string.h>

#include "tools/cli/exec_case.h"

static void advance(struct qn_case_reader *reader, size_t length)
{
    for (; length > 0 && reader->next < reader->end; length--)
        reader->line += *reader->next++ == '\n';
}

static void skip_line(struct qn_case_reader *reader)
{
    advance(reader, strcspn(reader->next, "\n") + 1);
}

/* Between cases may stand the punctuation of an array, comments and Markdown's code fences. */
static void skip_separators(struct qn_case_reader *reader)
{
    for (;;) {
        advance(reader, strspn(reader->next, " \t\r\n[],"));
        if (!strspn(reader->next, "#`") && strncmp(reader->next, "//", 2) != 0)
            return;
        skip_line(reader);
    }
}

/* A broken case ends where a line next starts with a brace. */
static void skip_broken_case(struct qn_case_reader *reader)
{
    do {
        skip_line(reader);
    } while (reader->next < reader->end && reader->next[0] != '{');
}

static void explain_syntax(const struct qn_case_reader *reader, const json_error_t *syntax,
                           struct qn_case_error *error)
{
    struct qn_case_reader after = *reader;
    skip_broken_case(&after);

    /* A case that lacks its end makes the parser stumble only in the next one. */
    if (reader->next + syntax->position > after.next) {
        snprintf(error->message, sizeof(error->message), "the case's JSON is not closed");
        return;
    }
    error->line += (unsigned)QN_MAX(syntax->line, 1) - 1;
    error->column = (unsigned)QN_MAX(syntax->column, 1);
    snprintf(error->message, sizeof(error->message), "not valid JSON: %s", syntax->text);
}

enum qn_case_status qn_case_read(struct qn_case_reader *reader, struct qn_case *test,
                                 struct qn_case_error *error)
{
    skip_separators(reader);
    if (reader->next == reader->end)
        return QN_CASE_END;

    json_error_t syntax;
    json_t *value = json_loadb(reader->next, (size_t)(reader->end - reader->next),
                               JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &syntax);
    *error = (struct qn_case_error){.line = reader->line};
    if (!value) {
        explain_syntax(reader, &syntax, error);
        skip_broken_case(reader);
        return QN_CASE_INVALID;
    }

    bool valid = qn_case_from_json(test, value, error);
    json_decref(value);
    test->line = reader->line;
    advance(reader, (size_t)syntax.position);
    return valid ? QN_CASE_READ : QN_CASE_INVALID;
}
