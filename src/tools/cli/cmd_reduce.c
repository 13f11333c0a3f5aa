/* quince reduce: makes a trace as small as it can be while it still shows the same. */
#include <getopt.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "tools/cli/child.h"
#include "tools/cli/driver.h"
#include "tools/cli/goal.h"
#include "tools/cli/progress.h"
#include "tools/trace/file.h"
#include "tools/trace/reduce.h"

/* So much work can be lost if the machine hangs. */
#define SAVE_PERIOD_NS (10 * QN_NS_PER_S)

extern const struct qn_cli_command qn_cmd_reduce;

struct reduce {
    const char *device, *output;
    unsigned skipped_phases;
    bool as_json;
    struct qn_goal goal;

    size_t tests;
    bool unfinished[QN_REDUCE_PHASE_COUNT];
    bool is_unsaved, has_failed_to_write;
    int64_t save_at_ns;
};

static struct qn_trace *test(void *data, const struct qn_trace *candidate)
{
    struct reduce *reduce = data;
    struct qn_trace *passed = qn_goal_test(&reduce->goal, candidate);
    reduce->tests++;
    reduce->is_unsaved |= passed != NULL;
    return passed;
}

/* A pipe can take only one trace. */
static bool can_be_replaced(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

static bool progress(void *data, enum qn_reduce_phase phase, const struct qn_trace *best)
{
    struct reduce *reduce = data;
    if (reduce->is_unsaved && qn_clock_ns() >= reduce->save_at_ns &&
        can_be_replaced(reduce->output)) {
        reduce->has_failed_to_write = !qn_cli_save_trace(best, reduce->output);
        reduce->is_unsaved = false;
        reduce->save_at_ns = qn_clock_ns() + SAVE_PERIOD_NS;
    }
    if (qn_progress_is_due())
        qn_progress_show("removing %s: %s after %zu tests", qn_reduce_phase_name(phase),
                         qn_cli_size_text(qn_trace_saved_size_B(best)).text, reduce->tests);
    return !qn_is_interrupted() && !reduce->goal.is_broken && !reduce->has_failed_to_write;
}

static json_t *unfinished_json(const struct reduce *reduce)
{
    json_t *names = json_array();
    for (unsigned phase = 0; phase < QN_REDUCE_PHASE_COUNT; phase++) {
        if (reduce->unfinished[phase])
            json_array_append_new(names, json_string(qn_reduce_phase_name(phase)));
    }
    return names;
}

static void report(const struct reduce *reduce, uint64_t first_B, const struct qn_trace *best)
{
    static const char *const kinds[] = {
        [QN_GOAL_REPORT] = "report", [QN_GOAL_OUTPUT] = "output", [QN_GOAL_TEST] = "test"};
    const struct qn_goal *goal = &reduce->goal;
    const char *last_report = best->steps.items[best->steps.count - 1].report;
    const uint64_t size_B = qn_trace_saved_size_B(best);
    FILE *out = strcmp(reduce->output, "-") == 0 ? stderr : stdout;

    if (reduce->as_json) {
        qn_output_json(json_pack(
            "{ss so so sI sI sI sI sb so}", "kept", kinds[goal->kind], "submission",
            goal->kind == QN_GOAL_TEST ? json_null() : json_integer((json_int_t)goal->step),
            "report", last_report ? qn_json_text(last_report) : json_null(), "bytes_before",
            (json_int_t)first_B, "bytes", (json_int_t)size_B, "submissions",
            (json_int_t)best->steps.count, "tests", (json_int_t)reduce->tests, "interrupted",
            qn_is_interrupted(), "unfinished", unfinished_json(reduce)));
        return;
    }
    fprintf(out, "%s from %s to %s in %zu test%s, keeping ",
            qn_is_interrupted() ? "interrupted: reduced so far" : "reduced",
            qn_cli_size_text(first_B).text, qn_cli_size_text(size_B).text, reduce->tests,
            qn_plural(reduce->tests));
    if (goal->kind == QN_GOAL_TEST)
        fputs("the test's verdict\n", out);
    else
        fprintf(out, "the %s of %s %zu\n", kinds[goal->kind], qn_trace_step_noun(best), goal->step);
    if (last_report)
        fprintf(out, "  %s\n", last_report);
    for (unsigned phase = 0; phase < QN_REDUCE_PHASE_COUNT; phase++) {
        if (reduce->unfinished[phase])
            fprintf(out, "not finished: too many %s are needed to try each by itself\n",
                    qn_reduce_phase_name(phase));
    }
}

static int reduce_trace(struct reduce *reduce, const struct qn_trace *trace)
{
    const struct qn_reducer reducer = {test, progress, reduce, reduce->skipped_phases};
    int status;
    struct qn_trace *best = qn_goal_start(&reduce->goal, trace, &status);
    if (!best)
        return status;

    qn_catch_interrupts();
    reduce->is_unsaved = true;
    reduce->save_at_ns = qn_clock_ns() + SAVE_PERIOD_NS;
    best = qn_trace_reduce(best, &reducer, reduce->unfinished);
    qn_progress_clear();
    if (reduce->has_failed_to_write || !qn_cli_save_trace(best, reduce->output) ||
        reduce->goal.is_broken) {
        status = QN_EXIT_USAGE;
    } else {
        report(reduce, qn_trace_saved_size_B(trace), best);
        status = qn_is_interrupted() || !qn_is_zero(reduce->unfinished, sizeof(reduce->unfinished))
                     ? QN_EXIT_FAILED
                     : QN_EXIT_OK;
    }
    qn_trace_destroy(best);
    return status;
}

static int reduce_file(struct reduce *reduce, const char *path)
{
    struct qn_goal *goal = &reduce->goal;
    struct qn_trace *trace = qn_cli_load_trace(path, NULL);
    int status = QN_EXIT_USAGE;
    goal->range.end = QN_MIN(goal->range.end, UINT64_MAX - 1); /* An empty trace will not do. */
    if (trace && qn_cli_fit_range(&goal->range, trace) &&
        (goal->device = qn_cli_open_quiet_device(reduce->device)))
        status = reduce_trace(reduce, trace);
    qn_goal_release(goal);
    qn_device_close(goal->device);
    qn_trace_destroy(trace);
    return status;
}

static bool take_phase(struct reduce *reduce, const char *name)
{
    for (unsigned phase = 0; phase < QN_REDUCE_PHASE_COUNT; phase++) {
        if (strcasecmp(name, qn_reduce_phase_name(phase)) == 0) {
            reduce->skipped_phases |= 1u << phase;
            return true;
        }
    }
    return !qn_cli_error("there is no phase '%s'", name);
}

static bool take_goal(struct qn_goal *goal, enum qn_goal_kind kind)
{
    if (goal->kind != QN_GOAL_EITHER)
        return !qn_cli_error("give --same or --test, and only once");
    goal->kind = kind;
    return true;
}

static bool take_option(struct reduce *reduce, int option)
{
    switch (option) {
    case 'o':
        reduce->output = optarg;
        return true;
    case 'd':
        reduce->device = optarg;
        return true;
    case 'j':
        reduce->as_json = true;
        return true;
    case 's':
        return qn_cli_parse_range("--submissions", optarg, &reduce->goal.range);
    case 'k':
        return take_phase(reduce, optarg);
    case 't':
        reduce->goal.command = optarg;
        return take_goal(&reduce->goal, QN_GOAL_TEST);
    case 'e':
        if (strcasecmp(optarg, "report") == 0)
            return take_goal(&reduce->goal, QN_GOAL_REPORT);
        if (strcasecmp(optarg, "output") == 0)
            return take_goal(&reduce->goal, QN_GOAL_OUTPUT);
        return !qn_cli_error("--same takes 'report' or 'output', not '%s'", optarg);
    default:
        return false;
    }
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"device", required_argument, NULL, 'd'},
                                            {"same", required_argument, NULL, 'e'},
                                            {"test", required_argument, NULL, 't'},
                                            {"submissions", required_argument, NULL, 's'},
                                            {"skip", required_argument, NULL, 'k'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    struct reduce reduce = {.device = qn_cli_default_device(), .goal.range = QN_WHOLE_RANGE};

    for (int option; (option = getopt_long(argc, argv, "o:d:", options, NULL)) != -1;) {
        if (!take_option(&reduce, option))
            return qn_cli_usage(&qn_cmd_reduce, NULL);
    }
    if (argc - optind != 1)
        return qn_cli_usage(&qn_cmd_reduce, "name one trace");
    if (!reduce.output)
        return qn_cli_usage(&qn_cmd_reduce, "name the trace to write, with -o");
    if (reduce.goal.command)
        qn_protect_command((char *[]){(char *)reduce.goal.command, NULL});
    if (!qn_cli_check_trace_output(reduce.output, argv[optind], reduce.as_json))
        return QN_EXIT_USAGE;
    return reduce_file(&reduce, argv[optind]);
}

const struct qn_cli_command qn_cmd_reduce = {
    .name = "reduce",
    .summary = "Shrink a trace for as long as it shows the same",
    .help =
        "Usage: quince reduce FILE -o SMALL [--same report|output | --test COMMAND] [OPTION...]\n"
        "\n"
        "Removes submissions, commands, draws, bindings, pages and then words, and replays after\n"
        "each try. By default it keeps the first report if there is one, and else the last "
        "output.\n"
        "It exits with 1 if there is nothing to keep; also if it is interrupted, or if a phase\n"
        "would take too many tests, and SMALL then holds the best trace so far. Both files may\n"
        "be '-'.\n"
        "\n"
        "  -o, --output SMALL       The trace to write.\n"
        "  -d, --device DEVICE      As for 'quince run'. What is tried may hang a real GPU.\n"
        "      --same report        Keep the first failure, or else warning, word for word.\n"
        "      --same output        Keep the output of the last submission that has any.\n"
        "      --test COMMAND       Keep a trace if this shell command exits with 0. It finds\n"
        "                           the trace, with this device's results, in \"$1\".\n"
        "      --submissions RANGE  Look only at these, counted from 0: 3, 3-7 or 3-.\n"
        "      --skip PHASE         Leave one of the six alone, such as 'words'. May be repeated.\n"
        "      --json               Print JSON.\n"
        "\n"
        "Example:\n"
        "  quince reduce crash.qtrace -o small.qtrace\n",
    .run = run,
};
