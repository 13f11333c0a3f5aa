/* What `quince asm` and `quince disasm` share: their options, their input and the hazard check. */
#pragma once

#include "isa/check.h"
#include "tools/cli/cli.h"

enum qn_code_format {
    QN_CODE_AUTO,
    QN_CODE_HEX,
    QN_CODE_BINARY,
};

struct qn_code_options {
    const char *input, *output;
    enum qn_code_format format;
    enum qn_isa_program_kind kind;
    bool check, proven, json, bytes;
};

struct qn_cli_code {
    const char *name; /* of the input */
    uint8_t *bytes;
    size_t size_B;
};

#define QN_CODE_CHECK_HELP                                                                         \
    "  -s, --stage STAGE  compute (the default), vertex, fragment, end-of-tile or launch.\n"       \
    "  -c, --check        Run the hazard checker too; exit with 1 if it finds a hazard.\n"         \
    "      --proven       Check as for Quince's own code: refuse what only Apple's shows.\n"       \
    "      --json         Print JSON.\n"

/* These print the error and return false if they fail. */
bool qn_code_parse_options(const struct qn_cli_command *command, int argc, char **argv,
                           struct qn_code_options *options);
/* Turns text into code with qn_assemble or qn_parse_hex. */
bool qn_code_from_text(struct qn_input *input, typeof(qn_assemble) *translate,
                       struct qn_cli_code *code);

/* `report` has the members that both commands print as JSON. Returns false if memory ran out. */
typedef bool qn_code_printer(FILE *out, const struct qn_code_options *options,
                             const struct qn_cli_code *code, json_t *report);

/* Runs the check if the options ask for it, writes all that `print` makes or none of it, frees the
 * code and returns the exit status. */
int qn_code_finish(const struct qn_code_options *options, struct qn_cli_code *code,
                   qn_code_printer *print);
