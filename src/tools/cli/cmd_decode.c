/* quince decode: prints the objects of a trace. */
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli/progress.h"
#include "tools/cli/trace_tool.h"
#include "tools/trace/decode.h"
#include "tools/trace/request.h"

extern const struct qn_cli_command qn_cmd_decode;

struct decode {
    struct qn_cli_range range;
    bool as_json, as_dot, as_list;
    const struct qn_trace *trace;
    const char *path;
    size_t problems, partial;
};

/* ---- The list, which reads no page ---- */

static char *describe_commands(const struct qn_trace *trace, const struct qn_trace_step *step)
{
    char *text = NULL;
    size_t length;
    FILE *out = qn_trace_must(open_memstream(&text, &length));
    struct qn_request_command command = {0};
    while (trace->level == QN_TRACE_UAPI && qn_request_next(step, &command)) {
        const char *comma = ftell(out) ? ", " : "";
        if (command.header.cmd_type == DRM_ASAHI_CMD_COMPUTE)
            fprintf(out, "%scompute", comma);
        else if (command.header.cmd_type == DRM_ASAHI_CMD_RENDER)
            fprintf(out, "%srender %ux%u", comma, command.render.width_px,
                    command.render.height_px);
    }
    return qn_trace_must(fclose(out) == 0 ? text : NULL);
}

static void begin_json_step(const struct decode *decode, size_t index)
{
    fputs(index == decode->range.first ? "" : ",\n", stdout);
}

static void list_step(const struct decode *decode, size_t index)
{
    const struct qn_trace_step *step = &decode->trace->steps.items[index];
    char *commands = describe_commands(decode->trace, step);
    if (decode->as_json) {
        json_t *row = json_pack("{sI sI ss}", "number", (json_int_t)index, "frame",
                                (json_int_t)step->frame, "commands", commands);
        json_object_update_new(row, qn_cli_result_json(step));
        begin_json_step(decode, index);
        json_dumpf(row, stdout, JSON_COMPACT);
        json_decref(row);
    } else {
        printf("%s %zu, frame %u: %s%s%s, %zu page%s changed\n", qn_trace_step_noun(decode->trace),
               index, step->frame, commands, *commands ? ": " : "",
               qn_trace_outcome_name(step->outcome), step->outputs.count,
               qn_plural(step->outputs.count));
        if (step->report)
            printf("  %s\n", step->report);
    }
    free(commands);
}

/* ---- Trees ---- */

static void decode_step(struct decode *decode, size_t index, const struct qn_trace_state *state)
{
    struct qn_node *tree = qn_decode_step(decode->trace, index, state, 0);
    decode->problems += qn_node_count_problems(tree);
    if (decode->as_json) {
        begin_json_step(decode, index);
        qn_tree_print_json(stdout, tree);
    } else if (decode->as_dot) {
        qn_tree_print_dot(stdout, tree, index);
    } else {
        qn_tree_print(stdout, tree);
    }
    decode->partial += !qn_cli_tree_is_whole(tree, decode->path);
    qn_node_destroy(tree);
}

static void decode_steps(struct decode *decode)
{
    struct qn_trace_state state = {0};
    for (size_t i = 0; i < decode->range.end && !ferror(stdout); i++) {
        const struct qn_trace_step *step = &decode->trace->steps.items[i];
        qn_trace_state_enter(&state, step);
        if (i >= decode->range.first && decode->as_list)
            list_step(decode, i);
        else if (i >= decode->range.first)
            decode_step(decode, i, &state);
        qn_trace_state_leave(&state, step);
        if (qn_progress_is_due() && !isatty(STDOUT_FILENO))
            qn_progress_show("decoded %zu of %zu", i + 1, (size_t)decode->range.end);
    }
    qn_progress_clear();
    qn_trace_state_release(&state);
}

/* One step is in memory at a time, so the JSON around them is written by hand. */
static int decode_trace(struct decode *decode)
{
    const struct qn_trace *trace = decode->trace;
    if (!qn_cli_fit_range(&decode->range, trace))
        return QN_EXIT_USAGE;

    if (decode->as_json) {
        json_t *device = json_string(trace->device);
        printf("{\"level\":\"%s\",\"device\":",
               trace->level == QN_TRACE_UAPI ? "uapi" : "firmware");
        json_dumpf(device, stdout, JSON_ENCODE_ANY);
        json_decref(device);
        puts(",\"submissions\":[");
    } else if (decode->as_dot) {
        puts("digraph trace {\n  rankdir=LR;\n  node [shape=box];");
    } else {
        printf("%zu %s%s, recorded on %s\n", trace->steps.count, qn_trace_step_noun(trace),
               qn_plural(trace->steps.count), trace->device);
    }
    decode_steps(decode);
    if (decode->as_json)
        printf(decode->as_list ? "\n]}\n" : "\n],\"problems\":%zu,\"partial\":%zu}\n",
               decode->problems, decode->partial);
    else if (decode->as_dot)
        puts("}");
    else if (decode->problems)
        printf("%zu problem%s, marked with !!\n", decode->problems, qn_plural(decode->problems));
    return qn_cli_store_is_sound(trace) && !decode->partial ? QN_EXIT_OK : QN_EXIT_USAGE;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"submissions", required_argument, NULL, 's'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"dot", no_argument, NULL, 'g'},
                                            {0}};
    struct decode decode = {.range = QN_WHOLE_RANGE};

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'l')
            decode.as_list = true;
        else if (option == 'j')
            decode.as_json = true;
        else if (option == 'g')
            decode.as_dot = true;
        else if (option != 's' || !qn_cli_parse_range("--submissions", optarg, &decode.range))
            return qn_cli_usage(&qn_cmd_decode, NULL);
    }
    if (decode.as_dot && (decode.as_json || decode.as_list))
        return qn_cli_usage(&qn_cmd_decode, "--dot goes with neither --json nor --list");
    if (argc - optind != 1)
        return qn_cli_usage(&qn_cmd_decode, "name one trace");

    struct qn_trace *trace = qn_cli_load_trace(argv[optind], NULL);
    decode.trace = trace;
    decode.path = argv[optind];
    int status = trace ? decode_trace(&decode) : QN_EXIT_USAGE;
    qn_trace_destroy(trace);
    return status;
}

const struct qn_cli_command qn_cmd_decode = {
    .name = "decode",
    .summary = "Print the commands, state and shaders of a trace",
    .help =
        "Usage: quince decode [--submissions RANGE] [--list] [--json | --dot] FILE\n"
        "\n"
        "Follows every pointer, and prints the tree: commands, streams, state, descriptors, data\n"
        "and shaders. It marks unknown bits and stray pointers with !!, and lists the bytes "
        "beside\n"
        "these objects that nothing explains. It needs no device. FILE may be '-'.\n"
        "\n"
        "      --submissions RANGE  Only these, counted from 0: 3, 3-7 or 3-.\n"
        "      --list               Only a line for each submission.\n"
        "      --json               Print JSON.\n"
        "      --dot                Print a picture of the objects, for Graphviz.\n"
        "\n"
        "Example:\n"
        "  quince decode build.qtrace --submissions 0 --dot | dot -Tsvg -o objects.svg\n",
    .run = run,
};
