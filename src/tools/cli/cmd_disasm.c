/* quince disasm: machine code, in binary or hex, to assembly text. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/code_tool.h"

#define MAX_HEX_B (64u << 20)

extern const struct qn_cli_command qn_cmd_disasm;

struct json_listing {
    FILE *out;
    const uint8_t *code;
    bool out_of_memory;
};

/* Every whole program has a zero byte in its stop. No instruction starts as a UTF-16 mark does. */
static bool looks_like_text(const struct qn_input *input)
{
    if (!strncmp(input->data, "\377\376", 2) || !strncmp(input->data, "\376\377", 2))
        return true;
    for (size_t i = 0; i < input->size_B; i++) {
        uint8_t byte = (uint8_t)input->data[i];
        if ((byte < ' ' && (byte < '\t' || byte > '\r')) || byte == '\177')
            return false;
    }
    return true;
}

static bool read_code(struct qn_input *input, enum qn_code_format format, struct qn_cli_code *code)
{
    if (format == QN_CODE_HEX || (format == QN_CODE_AUTO && looks_like_text(input)))
        return qn_code_from_text(input, qn_parse_hex, code);
    if (input->size_B > QN_MAX_PROGRAM_B)
        return !qn_cli_error("%s: the code is longer than the limit of 4 MiB", input->name);
    *code = (struct qn_cli_code){input->name, (uint8_t *)input->data, input->size_B};
    input->data = NULL;
    return true;
}

static void print_json_line(void *context, const struct qn_line *line)
{
    struct json_listing *listing = context;
    char bytes[3 * QN_MAX_INSTR_B];
    qn_bytes_format(listing->code + line->offset_B, line->length_B, bytes);
    json_t *entry =
        json_pack("{s:i, s:s, s:s?, s:s, s:s?, s:s?}", "offset", (int)line->offset_B, "bytes",
                  bytes, "label", line->label, "text", line->text, "evidence",
                  line->instr ? qn_isa_evidence_name(qn_instr_evidence(line->instr)) : NULL,
                  "problem", line->problem);
    fputs(line->offset_B ? ",\n    " : "\n    ", listing->out);
    listing->out_of_memory |= json_dumpf(entry, listing->out, 0) != 0;
    json_decref(entry);
}

/* One instruction at a time: as a tree, a long program would take a gigabyte. */
static bool print_json(FILE *out, const struct qn_cli_code *code, bool launch, json_t *report)
{
    struct json_listing listing = {out, code->bytes, false};
    fputs("{\n  ", out);
    listing.out_of_memory = json_dumpf(report, out, JSON_EMBED) != 0;
    fputs(",\n  \"instructions\": [", out);
    bool listed =
        qn_disassemble_lines(code->bytes, code->size_B, launch, print_json_line, &listing);
    fputs("\n  ]\n}\n", out);
    return listed && !listing.out_of_memory;
}

static bool print(FILE *out, const struct qn_code_options *options, const struct qn_cli_code *code,
                  json_t *report)
{
    bool launch = options->kind == QN_ISA_PROGRAM_LAUNCH;
    if (options->json)
        return print_json(out, code, launch, report);
    unsigned flags = (launch ? QN_DISASM_LAUNCH : 0) | (options->bytes ? QN_DISASM_BYTES : 0);
    return qn_disassemble(out, code->bytes, code->size_B, flags) >= 0;
}

static int run(int argc, char **argv)
{
    struct qn_code_options options;
    struct qn_cli_code code;
    struct qn_input input;
    if (!qn_code_parse_options(&qn_cmd_disasm, argc, argv, &options) ||
        !qn_input_read(&input, options.input, MAX_HEX_B))
        return QN_EXIT_USAGE;

    bool has_code = read_code(&input, options.format, &code);
    free(input.data);
    return has_code ? qn_code_finish(&options, &code, print) : QN_EXIT_USAGE;
}

const struct qn_cli_command qn_cmd_disasm = {
    .name = "disasm",
    .summary = "Turn machine code into assembly text",
    .help =
        "Usage: quince disasm [OPTION...] FILE\n"
        "\n"
        "Disassembles Apple9 machine code into text that 'quince asm' turns back into the same\n"
        "bytes. Unknown bits and instructions are shown. FILE may be - for standard input.\n"
        "Text is read as hex, and anything else as binary. The code may have up to 4 MiB, and\n"
        "hex text 64 MiB.\n"
        "\n"
        "  -x, --hex          Read hex, whatever the input looks like.\n"
        "  -b, --binary       Read raw bytes.\n"
        "      --bytes        Show the offset and the bytes of each instruction.\n"
        "  -o, --output FILE  Write to a file.\n" QN_CODE_CHECK_HELP "\n"
        "Example:\n"
        "  echo '0c a0 10 06  06 04  0e 00 00 00' | quince disasm --check -\n",
    .run = run,
};
