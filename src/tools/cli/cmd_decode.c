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
    struct qn_range range;
    bool as_json, as_dot, as_list;
    const struct qn_trace *trace;
    size_t problems;
};

/* ---- The list, which reads no page ---- */

static char *describe_commands(const struct qn_trace *trace, const struct qn_trace_step *step)
{
    char *text = qn_trace_format("%s", "");
    struct qn_request_command command = {0};
    for (unsigned count = 0; trace->level == QN_TRACE_UAPI &&
                             count < QN_HW_MAX_COMMANDS_PER_SUBMISSION &&
                             qn_request_next(step, &command);) {
        char *old = text;
        if (command.header.cmd_type > DRM_ASAHI_CMD_COMPUTE)
            continue;
        text = command.header.cmd_type == DRM_ASAHI_CMD_COMPUTE
                   ? qn_trace_format("%s%scompute", old, count ? ", " : "")
                   : qn_trace_format("%s%srender %ux%u", old, count ? ", " : "",
                                     command.render.width_px, command.render.height_px);
        count++;
        free(old);
    }
    return text;
}

static void print_json(const struct decode *decode, size_t index, json_t *value)
{
    fputs(index == decode->range.first ? "" : ",\n", stdout);
    json_dumpf(value, stdout, JSON_COMPACT);
    json_decref(value);
}

static void list_step(const struct decode *decode, size_t index)
{
    const struct qn_trace_step *step = &decode->trace->steps.items[index];
    char *commands = describe_commands(decode->trace, step);
    if (decode->as_json) {
        json_t *row = json_pack("{sI sI ss}", "number", (json_int_t)index, "frame",
                                (json_int_t)step->frame, "commands", commands);
        json_object_update_new(row, qn_cli_result_json(step));
        print_json(decode, index, row);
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
    if (decode->as_json)
        print_json(decode, index, qn_tree_json(tree));
    else if (decode->as_dot)
        qn_tree_print_dot(stdout, tree, index);
    else
        qn_tree_print(stdout, tree);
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
        printf(decode->as_list ? "\n]}\n" : "\n],\"problems\":%zu}\n", decode->problems);
    else if (decode->as_dot)
        puts("}");
    else if (decode->problems)
        printf("%zu problem%s, marked with !!\n", decode->problems, qn_plural(decode->problems));
    return qn_cli_store_is_sound(trace) ? QN_EXIT_OK : QN_EXIT_USAGE;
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
