/* quince asm: assembly text to machine code. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/code_tool.h"

#define MAX_TEXT_B (512u << 20)

extern const struct qn_cli_command qn_cmd_asm;

struct hex_lines {
    FILE *out;
    const uint8_t *code;
};

static void print_hex_line(void *context, const struct qn_line *line)
{
    const struct hex_lines *lines = context;
    char bytes[3 * QN_MAX_INSTR_B];
    qn_bytes_format(lines->code + line->offset_B, line->length_B, bytes);
    fprintf(lines->out, "%s\n", bytes);
}

static bool print_json(FILE *out, const struct qn_cli_code *code, json_t *report)
{
    char *hex = calloc(2 * code->size_B + 1, 1);
    for (size_t i = 0; hex && i < code->size_B; i++)
        snprintf(hex + 2 * i, 3, "%02x", code->bytes[i]);
    bool printed = hex && !json_object_set_new(report, "code", json_string(hex)) &&
                   !json_dumpf(report, out, JSON_INDENT(2));
    free(hex);
    return printed && fputc('\n', out) != EOF;
}

static bool print(FILE *out, const struct qn_code_options *options, const struct qn_cli_code *code,
                  json_t *report)
{
    bool to_file = options->output && strcmp(options->output, "-") != 0;
    if (options->json)
        return print_json(out, code, report);
    if (options->format == QN_CODE_BINARY || (options->format == QN_CODE_AUTO && to_file))
        return fwrite(code->bytes, 1, code->size_B, out) == code->size_B;
    return qn_disassemble_lines(code->bytes, code->size_B, false, print_hex_line,
                                &(struct hex_lines){out, code->bytes});
}

static int run(int argc, char **argv)
{
    struct qn_code_options options;
    struct qn_cli_code code;
    struct qn_input input;
    if (!qn_code_parse_options(&qn_cmd_asm, argc, argv, &options))
        return QN_EXIT_USAGE;
    if (options.bytes)
        return qn_cli_usage(&qn_cmd_asm, "--bytes is an option of 'quince disasm'");
    if (options.json && options.format != QN_CODE_AUTO)
        return qn_cli_usage(&qn_cmd_asm, "--json excludes --hex and --binary");
    if (!qn_input_read(&input, options.input, MAX_TEXT_B))
        return QN_EXIT_USAGE;

    bool has_code = qn_code_from_text(&input, qn_assemble, &code);
    free(input.data);
    return has_code ? qn_code_finish(&options, &code, print) : QN_EXIT_USAGE;
}

const struct qn_cli_command qn_cmd_asm = {
    .name = "asm",
    .summary = "Turn assembly text into machine code",
    .help =
        "Usage: quince asm [OPTION...] FILE\n"
        "\n"
        "Assembles Apple9 machine code. FILE may be - for standard input. The text may have up\n"
        "to 512 MiB, and the code 4 MiB. docs/shader-tools.md gives the syntax.\n"
        "\n"
        "  -o, --output FILE  Write to a file, in binary unless --hex is given.\n"
        "  -x, --hex          Write hex, one instruction a line. This is the default on\n"
        "                     standard output.\n"
        "  -b, --binary       Write raw bytes.\n" QN_CODE_CHECK_HELP "\n"
        "Example:\n"
        "  printf 'mov r0, #1.5\\nfadd r1, r0, r0.rel\\nstop\\n' | quince asm --check -\n",
    .run = run,
};
