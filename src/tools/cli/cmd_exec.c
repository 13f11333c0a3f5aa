/* quince exec: runs programs on given buffers and images, and checks what they leave. */
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/debug.h"
#include "tools/cli/cli.h"
#include "tools/cli/driver.h"
#include "tools/cli/exec_result.h"

#define MAX_INVALID_CASES 20 /* of one file, which is then probably not a file of cases */

extern const struct qn_cli_command qn_cmd_exec;

struct session {
    const char *device, *pattern;
    bool as_json, trace, verbose, shows_progress;

    struct qn_case_runner runner;
    json_t *results; /* only with as_json */
    int counts[QN_VERDICT_COUNT];
    bool bad_input;
};

static int case_count(const struct session *session)
{
    const int *counts = session->counts;
    return counts[QN_VERDICT_PASSED] + counts[QN_VERDICT_FAILED] + counts[QN_VERDICT_SKIPPED];
}

static json_t *new_result(const char *file, unsigned line, const char *name)
{
    return json_pack("{s:s?, s:o, s:i}", "name", name, "file", qn_json_text(file), "line",
                     (int)line);
}

static void run_case(struct session *session, const char *file, struct qn_case *test)
{
    struct qn_run_error error;
    json_t *result = new_result(file, test->line, test->name);

    fflush(stdout);
    if (test->unknown_key)
        qn_log("%s:%u: warning: the key \"%s\" has no meaning", file, test->line,
               test->unknown_key);
    if (session->trace)
        qn_log("%s:%u: trace of %s", file, test->line, test->name ? test->name : "the case");
    if (session->shows_progress)
        fprintf(stderr, "case %d\r", case_count(session) + 1);
    enum qn_run_status status = qn_case_run(&session->runner, test, &error);
    if (session->shows_progress)
        fputs("\033[K", stderr);

    session->counts[qn_case_judge(result, test, status, &error)]++;
    if (session->as_json)
        json_array_append(session->results, result);
    else
        qn_result_print(result, session->verbose);
    json_decref(result);
}

static void report_invalid(struct session *session, const char *file,
                           const struct qn_case_error *error)
{
    fflush(stdout);
    if (error->column)
        qn_cli_error("%s:%u:%u: %s", file, error->line, error->column, error->message);
    else
        qn_cli_error("%s:%u: %s", file, error->line, error->message);
    session->bad_input = true;
    session->counts[QN_VERDICT_FAILED]++;

    json_t *result = new_result(file, error->line, NULL);
    json_object_set_new(result, "error", qn_json_text(error->message));
    json_object_set_new(result, "status", json_string("failed"));
    json_array_append_new(session->results, result);
}

static bool is_selected(const struct session *session, const char *name)
{
    if (!session->pattern)
        return true;
    return name && (!strcmp(session->pattern, name) || !fnmatch(session->pattern, name, 0));
}

static void run_cases(struct session *session, const struct qn_input *input)
{
    struct qn_case_reader reader = {input->data, input->data + input->size_B, .line = 1};
    struct qn_case_error error;
    struct qn_case test;
    unsigned valid = 0, invalid = 0;

    for (enum qn_case_status status;
         (status = qn_case_read(&reader, &test, &error)) != QN_CASE_END;) {
        if (status == QN_CASE_READ) {
            valid++;
            if (is_selected(session, test.name))
                run_case(session, input->name, &test);
            qn_case_finish(&test);
            continue;
        }
        report_invalid(session, input->name, &error);
        if (++invalid == MAX_INVALID_CASES) {
            qn_cli_error("%s: %u cases are invalid; the rest is not read", input->name, invalid);
            return;
        }
    }
    if (!valid && !invalid) {
        qn_cli_error("%s holds no case", input->name);
        session->bad_input = true;
    }
}

static void run_file(struct session *session, const char *path)
{
    struct qn_input input = {0};
    if (qn_input_read(&input, path, QN_CASE_MAX_FILE_B) && qn_input_as_text(&input))
        run_cases(session, &input);
    else
        session->bad_input = true;
    free(input.data);
}

static int conclude(struct session *session)
{
    const int *counts = session->counts;
    const char *device = qn_device_info(session->runner.device)->name;

    if (!case_count(session))
        return session->bad_input ? QN_EXIT_USAGE
                                  : qn_cli_error("no case is named '%s'", session->pattern);
    if (session->as_json) {
        qn_output_json(json_pack("{s:s, s:i, s:i, s:i, s:O}", "device", device, "passed",
                                 counts[QN_VERDICT_PASSED], "failed", counts[QN_VERDICT_FAILED],
                                 "skipped", counts[QN_VERDICT_SKIPPED], "cases", session->results));
    } else {
        printf("On %s:\n%d passed, %d failed, %d skipped\n", device, counts[QN_VERDICT_PASSED],
               counts[QN_VERDICT_FAILED], counts[QN_VERDICT_SKIPPED]);
    }
    if (session->bad_input)
        return QN_EXIT_USAGE;
    return counts[QN_VERDICT_FAILED] ? QN_EXIT_FAILED : QN_EXIT_OK;
}

static int run_files(struct session *session, char *const *paths, int count)
{
    if (session->trace && !qn_device_info(session->runner.device)->simulated)
        return qn_cli_error("only the simulator can trace: add --device sim");
    session->runner.heap = qn_code_heap_create(session->runner.device);
    if (!session->runner.heap)
        return qn_cli_error("out of memory");

    qn_device_quiet(session->runner.device);
    session->results = session->as_json ? json_array() : NULL;
    for (int i = 0; i < count; i++)
        run_file(session, paths[i]);
    int status = conclude(session);
    json_decref(session->results);
    qn_code_heap_destroy(session->runner.heap);
    return status;
}

/* The simulator reads the variable as it is loaded. */
static bool turn_tracing_on(void)
{
    const char *flags = getenv("QUINCE_DEBUG");
    char *with_trace;
    if (asprintf(&with_trace, "%s,trace", flags ? flags : "") < 0)
        return false;
    bool done = setenv("QUINCE_DEBUG", with_trace, 1) == 0;
    free(with_trace);
    return done;
}

static bool parse_options(struct session *session, int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"case", required_argument, NULL, 'c'},
        {"trace", no_argument, NULL, 't'},        {"verbose", no_argument, NULL, 'v'},
        {"json", no_argument, NULL, 'j'},         {0}};

    for (int option; (option = getopt_long(argc, argv, "c:d:tv", options, NULL)) != -1;) {
        if (option == '?')
            return false;
        if (option == 'd')
            session->device = optarg;
        if (option == 'c')
            session->pattern = optarg;
        session->trace |= option == 't';
        session->verbose |= option == 'v';
        session->as_json |= option == 'j';
    }
    return true;
}

static int run(int argc, char **argv)
{
    struct session session = {.device = qn_cli_default_device()};
    struct qn_reason why;

    if (!parse_options(&session, argc, argv))
        return qn_cli_usage(&qn_cmd_exec, NULL);
    if (optind == argc)
        return qn_cli_usage(&qn_cmd_exec, "name a file of cases, or - for standard input");
    if (session.trace && !turn_tracing_on())
        return qn_cli_error("out of memory");
    session.shows_progress = !session.trace && isatty(STDERR_FILENO);

    session.runner.device = qn_device_open(session.device, &why);
    if (!session.runner.device)
        return qn_cli_error("%s", why.text);
    int status = run_files(&session, argv + optind, argc - optind);
    qn_device_close(session.runner.device);
    return status;
}

const struct qn_cli_command qn_cmd_exec = {
    .name = "exec",
    .summary = "Run shader code on given buffers and images, and check the results",
    .help = "Usage: quince exec [OPTION...] FILE.jsonl...\n"
            "\n"
            "Runs each case as a dispatch or a draw, and shows expected against actual words for\n"
            "those that fail. One that expects nothing has its memory shown. - is standard input.\n"
            "\n"
            "  -c, --case NAME      Run only this case; NAME may hold * and ?.\n"
            "  -d, --device DEVICE  As for 'quince run'.\n"
            "  -t, --trace          Show each instruction with the registers that it changed.\n"
            "  -v, --verbose        Also list the cases that pass.\n"
            "      --json           Print JSON.\n"
            "\n"
            "A case is a JSON object. A word is hex in a string, or an integer or a float.\n"
            "  name                 A label.\n"
            "  stage                compute (the default), vertex or fragment.\n"
            "  code, or asm         The program, as hex bytes or as assembly text; up to 4 MiB.\n"
            "  threads, group_size  x, y and z; up to 2^24 and 1024 threads in all.\n"
            "  buffers              [{slot, words}]; slot k, up to 18, is addressed by u2k:u2k+1.\n"
            "                       Up to 2^22 words each.\n"
            "  uniforms             {\"u4\": word}, for other uniform registers.\n"
            "  textures, samplers   [{format, size, words}], [{filter, wrap, compare}]; their\n"
            "                       tables take slots 0 and 1.\n"
            "  size, samples, targets, depth, vertices, coefficients, vertex, fragment\n"
            "                       The draw of a vertex or fragment program; see docs/exec.md.\n"
            "  expect               [{slot, offset, words, ulp, tolerance}], or with texture,\n"
            "                       target or depth for slot. bytes, in hex, may replace words.\n"
            "  strict               If false, a hazard that silicon runs through skips the case.\n"
            "  hazard               The one rule whose report skips the case.\n"
            "  shared_bytes, shared_slot, frame_bytes, publication_words, preamble, preamble_asm\n"
            "                       See docs/exec.md.\n"
            "\n"
            "Example:\n"
            "  echo '{\"asm\": [\"getsr r0 sr=global_x slot=1\",\n"
            "                 \"st u0:u1, r0, r0 fmt=i32 step=4 wait=1\", \"stop\"],\n"
            "         \"threads\": [4], \"buffers\": [{\"slot\": 0, \"words\": [9, 9, 9, 9]}],\n"
            "         \"expect\": [{\"slot\": 0, \"words\": [0, 1, 2, 3]}]}' | quince exec -\n",
    .run = run,
};
