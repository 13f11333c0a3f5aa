/* quince diff: compares two traces field by field. */
#include <getopt.h>
#include <stdlib.h>

#include "tools/cli/progress.h"
#include "tools/cli/trace_tool.h"
#include "tools/trace/decode.h"
#include "tools/trace/diff.h"

extern const struct qn_cli_command qn_cmd_diff;

struct side {
    const char *path;
    struct qn_trace *trace;
    struct qn_cli_range range;
    struct qn_trace_state state;
    size_t next; /* the step after the one that `state` is the start of */
};

struct diff {
    struct side sides[2];
    bool as_json;
    size_t count, partial;
    char *last_path;
};

static void print_json(const struct diff *diff, const struct qn_difference *difference)
{
    json_t *row = json_pack("{ss ss ss? ss?}", "path", difference->path, "what", difference->what,
                            "first", difference->sides[0], "second", difference->sides[1]);
    fputs(diff->count ? ",\n" : "", stdout);
    json_dumpf(row, stdout, JSON_COMPACT);
    json_decref(row);
}

static void print_text(struct diff *diff, const struct qn_difference *difference)
{
    if (!diff->last_path || strcmp(diff->last_path, difference->path) != 0) {
        free(diff->last_path);
        diff->last_path = qn_trace_format("%s", difference->path);
        puts(difference->path);
    }
    printf("  %s: %s -> %s\n", difference->what,
           difference->sides[0] ? difference->sides[0] : "(none)",
           difference->sides[1] ? difference->sides[1] : "(none)");
}

static void found(void *data, const struct qn_difference *difference)
{
    struct diff *diff = data;
    qn_progress_clear();
    if (diff->as_json)
        print_json(diff, difference);
    else
        print_text(diff, difference);
    diff->count++;
}

/* Decodes the next step of a side's range. The tree is good until the next call. */
static struct qn_node *next_tree(struct side *side)
{
    const struct qn_trace_step *steps = side->trace->steps.items;
    do {
        if (side->next)
            qn_trace_state_leave(&side->state, &steps[side->next - 1]);
        qn_trace_state_enter(&side->state, &steps[side->next]);
    } while (side->next++ < side->range.first);
    return qn_decode_step(side->trace, side->next - 1, &side->state, QN_DECODE_CONTENTS);
}

static void compare_steps(struct diff *diff)
{
    const uint64_t counts[] = {diff->sides[0].range.end - diff->sides[0].range.first,
                               diff->sides[1].range.end - diff->sides[1].range.first};
    const size_t pairs = QN_MIN(counts[0], counts[1]);
    for (size_t i = 0; i < pairs && !ferror(stdout); i++) {
        struct qn_node *first = next_tree(&diff->sides[0]), *second = next_tree(&diff->sides[1]);
        qn_tree_diff(first, second, found, diff);
        diff->partial += !qn_cli_tree_is_whole(first, diff->sides[0].path) ||
                         !qn_cli_tree_is_whole(second, diff->sides[1].path);
        qn_node_destroy(first);
        qn_node_destroy(second);
        if (qn_progress_is_due())
            qn_progress_show("compared %zu of %zu", i + 1, pairs);
    }
    if (counts[0] != counts[1]) {
        char *texts[] = {qn_trace_format("%zu", (size_t)counts[0]),
                         qn_trace_format("%zu", (size_t)counts[1])};
        found(diff, &(struct qn_difference){"trace", "submissions", {texts[0], texts[1]}});
        free(texts[0]);
        free(texts[1]);
    }
    qn_progress_clear();
}

static int compare_files(struct diff *diff, char **paths)
{
    struct side *sides = diff->sides;
    for (unsigned i = 0; i < 2; i++) {
        sides[i].path = paths[i];
        sides[i].trace = qn_cli_load_trace(paths[i], i ? sides[0].trace->store : NULL);
        if (!sides[i].trace || !qn_cli_fit_range(&sides[i].range, sides[i].trace))
            return QN_EXIT_USAGE;
    }
    if (sides[0].trace->level != sides[1].trace->level)
        return qn_cli_error("one trace is of the UAPI level, and the other of the firmware level");

    if (diff->as_json)
        puts("{\"differences\":[");
    compare_steps(diff);
    if (diff->as_json)
        printf("\n],\"partial\":%zu}\n", diff->partial);
    else
        printf("%zu difference%s%s\n", diff->count, qn_plural(diff->count),
               diff->partial ? " in the part that could be decoded" : "");
    if (!qn_cli_store_is_sound(sides[0].trace) || diff->partial)
        return QN_EXIT_USAGE;
    return diff->count ? QN_EXIT_FAILED : QN_EXIT_OK;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"submissions", required_argument, NULL, 's'},
                                            {"against", required_argument, NULL, 'a'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    struct diff diff = {.sides = {{.range = QN_WHOLE_RANGE}}};

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'j')
            diff.as_json = true;
        else if (option == '?' || !qn_cli_parse_range(option == 's' ? "--submissions" : "--against",
                                                      optarg, &diff.sides[option == 'a'].range))
            return qn_cli_usage(&qn_cmd_diff, NULL);
    }
    if (argc - optind != 2)
        return qn_cli_usage(&qn_cmd_diff, "name two traces");
    if (strcmp(argv[optind], "-") == 0 && strcmp(argv[optind + 1], "-") == 0)
        return qn_cli_usage(&qn_cmd_diff, "only one trace can come from standard input");
    if (!diff.sides[1].range.end)
        diff.sides[1].range = diff.sides[0].range;

    int status = compare_files(&diff, argv + optind);
    for (unsigned i = 0; i < 2; i++) {
        qn_trace_state_release(&diff.sides[i].state);
        qn_trace_destroy(diff.sides[i].trace);
    }
    free(diff.last_path);
    return status;
}

const struct qn_cli_command qn_cmd_diff = {
    .name = "diff",
    .summary = "Compare two traces field by field",
    .help =
        "Usage: quince diff [--submissions RANGE] [--against RANGE] [--json] FIRST SECOND\n"
        "\n"
        "Compares what 'quince decode' finds in two traces, submission by submission, whatever\n"
        "the addresses. Images, arrays and outputs are compared by their digests. It exits with 1\n"
        "if there is a difference, and needs no device. One of the files may be '-'.\n"
        "\n"
        "      --submissions RANGE  Only these, counted from 0: 3, 3-7 or 3-.\n"
        "      --against RANGE      Take other ones from SECOND, which may be the same file.\n"
        "      --json               Print JSON.\n"
        "\n"
        "Example:\n"
        "  quince diff good.qtrace bad.qtrace\n",
    .run = run,
};
