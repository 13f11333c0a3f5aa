/* What the subcommands of `quince` share. Each lives in its own cmd_<name>.c. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/macros.h"

enum qn_cli_status {
    QN_EXIT_OK = 0,
    QN_EXIT_FAILED = 1, /* a check failed */
    QN_EXIT_USAGE = 2,  /* bad usage or input */
};

struct qn_cli_command {
    const char *name;
    const char *summary; /* one line */
    const char *help;    /* usage, options and an example */
    /* argv[0] is "quince <name>", so that getopt_long's messages read well. The frame has already
     * answered --help and -h. */
    int (*run)(int argc, char **argv);
};

/* Prints "quince: <message>" and returns QN_EXIT_USAGE. */
int qn_cli_error(const char *format, ...) QN_PRINTF(1, 2);
/* Points to the command's --help and returns QN_EXIT_USAGE. `format` may be NULL when getopt_long
 * has said what is wrong. */
int qn_cli_usage(const struct qn_cli_command *command, const char *format, ...) QN_PRINTF(2, 3);

/* A whole input file. */
struct qn_input {
    const char *name; /* for messages: the path, or "<stdin>" */
    char *data;       /* followed by a NUL; free() it */
    size_t size_B;
};

/* Reads a file, or standard input for "-". Prints the error and returns false if it cannot, or if
 * the input is larger than the limit. */
bool qn_input_read(struct qn_input *input, const char *path, size_t limit_B);
/* Turns text as people save it into plain UTF-8 with LF line ends: converts UTF-16 that has a byte
 * order mark, and drops a UTF-8 mark. Prints the error and returns false for text with a NUL. */
bool qn_input_as_text(struct qn_input *input);

/* These name what no output may replace: a file that is read, or standard input for "-"; and every
 * file that a command line mentions. qn_input_read() protects its input itself. */
void qn_protect_input(const char *path);
void qn_protect_command(char *const *arguments);
/* Whether an output can be written, and would replace neither a protected file nor a program. It
 * finds out before long work what would only show after it. These print the error. */
bool qn_output_check(const char *path);
bool qn_outputs_differ(const char *first, const char *second);

/* Writes a whole file or leaves the old one as it was; NULL and "-" mean standard output. Prints
 * the error and returns false if it cannot. */
bool qn_output_write(const char *path, const void *data, size_t size_B);
/* Prints a JSON value on standard output, and releases it. */
void qn_output_json(json_t *value);

/* A JSON string of text that need not be UTF-8, as a path need not: then ? replaces all but ASCII.
 */
json_t *qn_json_text(const char *text);
/* An object's member; NULL or 0 if there is none of that type. */
const char *qn_json_string_at(const json_t *object, const char *key);
int qn_json_int_at(const json_t *object, const char *key);
