/* The options, input and hazard check of `quince asm` and `quince disasm`. */
#include "tools/cli/code_tool.h"

#include <getopt.h>
#include <stdlib.h>
#include <strings.h>

static bool parse_stage(const char *name, enum qn_isa_program_kind *kind)
{
    static const char *const names[] = {
        [QN_ISA_PROGRAM_COMPUTE] = "compute",   [QN_ISA_PROGRAM_VERTEX] = "vertex",
        [QN_ISA_PROGRAM_FRAGMENT] = "fragment", [QN_ISA_PROGRAM_END_OF_TILE] = "end-of-tile",
        [QN_ISA_PROGRAM_LAUNCH] = "launch",
    };
    for (*kind = 0; *kind < QN_ARRAY_SIZE(names); (*kind)++) {
        if (!strcasecmp(name, names[*kind]))
            return true;
    }
    qn_cli_error("there is no stage '%s': use compute, vertex, fragment, end-of-tile or launch",
                 name);
    return false;
}

static bool take_option(int option, struct qn_code_options *options)
{
    enum qn_code_format format = option == 'x' ? QN_CODE_HEX : QN_CODE_BINARY;
    switch (option) {
    case 'x':
    case 'b':
        if (options->format != QN_CODE_AUTO && options->format != format)
            return !qn_cli_error("--hex and --binary exclude each other");
        options->format = format;
        return true;
    case 'o':
        options->output = optarg;
        return true;
    case 's':
        return parse_stage(optarg, &options->kind);
    case 'c':
        return options->check = true;
    case 'p':
        return options->check = options->proven = true;
    case 'j':
        return options->json = true;
    case 'B':
        return options->bytes = true;
    default:
        return false;
    }
}

bool qn_code_parse_options(const struct qn_cli_command *command, int argc, char **argv,
                           struct qn_code_options *options)
{
    static const struct option known[] = {
        {"hex", no_argument, NULL, 'x'},
        {"binary", no_argument, NULL, 'b'},
        {"output", required_argument, NULL, 'o'},
        {"stage", required_argument, NULL, 's'},
        {"check", no_argument, NULL, 'c'},
        {"json", no_argument, NULL, 'j'},
        {"bytes", no_argument, NULL, 'B'},
        {"proven", no_argument, NULL, 'p'},
        {0},
    };
    *options = (struct qn_code_options){.kind = QN_ISA_PROGRAM_COMPUTE};
    for (int option; (option = getopt_long(argc, argv, "xbo:s:c", known, NULL)) != -1;) {
        if (!take_option(option, options))
            return !qn_cli_usage(command, NULL);
    }
    if (optind == argc)
        return !qn_cli_usage(command, "name a file, or - for standard input");
    if (optind + 1 < argc)
        return !qn_cli_usage(command, "unexpected argument '%s'", argv[optind + 1]);
    options->input = argv[optind];
    return true;
}

bool qn_code_from_text(struct qn_input *input, typeof(qn_assemble) *translate,
                       struct qn_cli_code *code)
{
    struct qn_text_error error;
    if (!qn_input_as_text(input))
        return false;
    code->name = input->name;
    code->bytes = translate(input->data, input->size_B, &code->size_B, &error);
    if (!code->bytes)
        qn_cli_error("%s:%u:%u: %s", input->name, error.line, error.column, error.message);
    return code->bytes;
}

/* The checker follows one program, from the first byte to its end. Zeros after that are padding. */
static int check_coverage(const struct qn_code_options *options, const struct qn_cli_code *code,
                          json_t *report)
{
    struct qn_isa_program program;
    struct qn_hazard hazard;
    if (!qn_isa_program_decode(&program, options->kind, code->bytes, code->size_B, &hazard))
        return qn_cli_error("%s: %s", code->name, hazard.message);
    const size_t checked_B = program.size_B;
    qn_isa_program_finish(&program);

    size_t end_B = code->size_B;
    while (end_B > checked_B && !code->bytes[end_B - 1])
        end_B--;
    if (end_B == checked_B)
        return QN_EXIT_OK;
    json_object_set_new(report, "unchecked_from", json_integer((json_int_t)checked_B));
    if (!options->json)
        qn_cli_error("%s: the program ends at byte %zu, so the code after that is not checked",
                     code->name, checked_B);
    return QN_EXIT_FAILED;
}

static bool check_evidence(enum qn_isa_program_kind kind, const struct qn_cli_code *code,
                           struct qn_hazard *hazard)
{
    struct qn_isa_program program;
    if (!qn_isa_program_decode(&program, kind, code->bytes, code->size_B, hazard))
        return false;
    bool passed = qn_check_evidence(&program, hazard);
    qn_isa_program_finish(&program);
    return passed;
}

static bool passes(const struct qn_code_options *options, const struct qn_cli_code *code,
                   struct qn_hazard *hazard)
{
    if (!options->proven)
        return qn_check_code(options->kind, code->bytes, code->size_B, NULL, hazard);
    return qn_check_own_code(options->kind, code->bytes, code->size_B, NULL, hazard) &&
           check_evidence(options->kind, code, hazard);
}

static int check(const struct qn_code_options *options, const struct qn_cli_code *code,
                 json_t *report)
{
    struct qn_hazard hazard;
    if (!options->check)
        return QN_EXIT_OK;
    if (passes(options, code, &hazard)) {
        json_object_set_new(report, "hazard", json_null());
        return check_coverage(options, code, report);
    }
    if (options->json) {
        json_object_set_new(report, "hazard",
                            json_pack("{s:s, s:s, s:i, s:s}", "rule", qn_rule_name(hazard.rule),
                                      "message", hazard.message, "offset", (int)hazard.offset_B,
                                      "instruction", hazard.instruction));
    } else {
        char text[QN_HAZARD_TEXT_SIZE];
        qn_hazard_format(&hazard, text);
        qn_cli_error("%s: %s", code->name, text);
    }
    return QN_EXIT_FAILED;
}

int qn_code_finish(const struct qn_code_options *options, struct qn_cli_code *code,
                   qn_code_printer *print)
{
    json_t *report = json_pack("{s:i}", "size", (int)code->size_B);
    int status = check(options, code, report);

    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    bool printed = out && print(out, options, code, report) && !ferror(out);
    if ((out && fclose(out)) || !printed)
        status = qn_cli_error("out of memory");
    else if (!qn_output_write(options->output, text, length))
        status = QN_EXIT_USAGE;

    free(text);
    free(code->bytes);
    json_decref(report);
    return status;
}
