/* quince capture: runs a program with recorders in it, and joins what they wrote. */
#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/install.h"
#include "tools/cli/driver.h"
#include "tools/cli/gate.h"
#include "tools/cli/trace_tool.h"
#include "tools/trace/file.h"
#include "tools/trace/firmware/firmware.h"
#include "tools/trace/part.h"

#define NODE_RECORDER "libquince-capture-node.so"
#define SHIM_RECORDER "libquince-capture-shim.so"
#define FIRMWARE_RECORDER "libquince-capture-firmware.so"
#define SIM_VARIABLE "QUINCE_SIM_LIBRARY"

extern const struct qn_cli_command qn_cmd_capture;

struct capture {
    const char *output, *device;
    bool shows_node, any_driver, is_firmware, as_json;
    struct qn_cli_range submissions, frames;
    char **program;
    struct qn_gate gate;

    bool is_on_node;            /* a real one */
    char *folder;               /* of the parts */
    struct qn_reason no_driver; /* why the GL driver was not selected, if it was wanted */
};

/* ---- Before the program runs ---- */

static bool set(const char *variable, char *value)
{
    bool ok = value && setenv(variable, value, true) == 0;
    free(value);
    return ok;
}

/* A build without the GL driver can still record other clients. */
static bool select_driver(struct capture *capture, bool *uses_node, struct qn_reason *why)
{
    const char *which = capture->device ? capture->device : qn_cli_default_device();
    struct qn_device *device = qn_device_open(which, why);
    if (!device)
        return false;
    const struct qn_device_info *info = qn_device_info(device);
    bool ok = qn_cli_driver_loads(&capture->no_driver)
                  ? qn_cli_driver_select(info, which, why)
                  : setenv("QUINCE_DEVICE", info->simulated ? "sim" : which, true) == 0;
    *uses_node = !info->simulated;
    qn_device_close(device);
    return ok;
}

static bool load_recorders(struct capture *capture, struct qn_reason *why)
{
    const char *simulator = getenv(SIM_VARIABLE);
    bool uses_node = true;
    qn_trace_fail(why, "cannot set the environment");
    if (capture->shows_node ? !qn_cli_show_render_node(why)
                            : !capture->any_driver && !select_driver(capture, &uses_node, why))
        return false;
    capture->is_on_node = uses_node && !capture->shows_node;
    if (capture->is_firmware)
        return (!capture->is_on_node ||
                qn_trace_fail(why, "only the simulator can be captured at the firmware level")) &&
               set(QN_SEAM_WATCHER_VARIABLE, qn_library_path(FIRMWARE_RECORDER));
    return (!uses_node || qn_cli_preload(NODE_RECORDER, why)) &&
           setenv(QN_CAPTURE_SIM_VARIABLE, simulator ? simulator : "", true) == 0 &&
           set(SIM_VARIABLE, qn_library_path(SHIM_RECORDER));
}

/* Beside the output, where the parts outlast a machine that hangs. */
static bool make_folder(struct capture *capture, struct qn_reason *why)
{
    const char *temporary = getenv("TMPDIR");
    struct stat status;
    bool is_stream = strcmp(capture->output, "-") == 0 ||
                     (stat(capture->output, &status) == 0 && !S_ISREG(status.st_mode));
    char *name = is_stream ? qn_trace_format("%s/quince.parts-XXXXXX",
                                             temporary && *temporary ? temporary : P_tmpdir)
                           : qn_trace_format("%s.parts-XXXXXX", capture->output);
    if (!mkdtemp(name) || !(capture->folder = realpath(name, NULL)))
        qn_trace_fail(why, "cannot create %s: %s", name, strerror(errno));
    free(name);
    return capture->folder;
}

static bool prepare(struct capture *capture, struct qn_reason *why)
{
    if (getenv(QN_CAPTURE_FOLDER_VARIABLE))
        return qn_trace_fail(why, "a capture is under way already");
    return load_recorders(capture, why) &&
           set(QN_CAPTURE_RANGE_VARIABLE,
               qn_trace_format("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
                               capture->submissions.first, capture->submissions.end,
                               capture->frames.first, capture->frames.end)) &&
           make_folder(capture, why) &&
           setenv(QN_CAPTURE_FOLDER_VARIABLE, capture->folder, true) == 0;
}

/* ---- After it ---- */

struct paths QN_LIST_OF(char *);

static struct paths list_parts(const char *folder)
{
    struct paths parts = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            QN_APPEND(&parts, qn_trace_format("%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return parts;
}

/* A part that is cut off in its header has no step to lose. */
static void join_part(struct qn_trace *trace, const char *path)
{
    struct qn_reason why;
    struct qn_trace *part = qn_trace_load(path, trace->store, &why);
    if (!part) {
        qn_log("%s", why.text);
    } else if (part->steps.count) {
        memcpy(trace->device, part->device, sizeof(trace->device));
        qn_trace_append(trace, part, NULL);
    }
    qn_trace_destroy(part);
}

static void explain_emptiness(const struct capture *capture)
{
    const char *hint = "";
    if (capture->frames.first)
        hint = " Frames end at swaps, and only Quince's driver tells of them: try --submissions.";
    else if (capture->submissions.first)
        hint = " It may have ended before the range.";
    qn_log("the program submitted nothing to record, so %s is not written.%s", capture->output,
           hint);
    if (capture->no_driver.text[0])
        qn_log("%s", capture->no_driver.text);
}

static void report(const struct capture *capture, const struct qn_trace *trace, int status)
{
    const uint64_t size_B = qn_trace_saved_size_B(trace);
    const size_t count = trace->steps.count;
    size_t failed = 0;
    QN_EACH(step, &trace->steps)
        failed += step->outcome != QN_TRACE_DONE;

    if (capture->as_json)
        qn_output_json(json_pack("{so ss sI sI sI si}", "file", qn_json_text(capture->output),
                                 "device", trace->device, "submissions", (json_int_t)count,
                                 "failed", (json_int_t)failed, "bytes", (json_int_t)size_B,
                                 "status", status));
    else
        qn_log("captured %zu %s%s, of which %zu failed, in %s", count, qn_trace_step_noun(trace),
               qn_plural(count), failed, qn_cli_size_text(size_B).text);
}

/* Another driver on a real node reports nothing, but the recorder has seen how its jobs ended. */
static void report_failed_steps(struct qn_gate *gate, const struct qn_trace *trace)
{
    if (qn_gate_count(gate))
        return;
    QN_EACH(step, &trace->steps) {
        if (step->outcome == QN_TRACE_FAILED || step->outcome == QN_TRACE_REFUSED)
            qn_gate_report(gate,
                           step->outcome == QN_TRACE_FAILED ? QN_LOSS_JOB_FAILED
                                                            : QN_LOSS_KERNEL_REFUSED,
                           step->report ? step->report : "a recorded job did not finish");
    }
}

static int finish(struct capture *capture, int program_status)
{
    struct paths parts = list_parts(capture->folder);
    struct qn_trace *trace =
        qn_trace_create(capture->is_firmware ? QN_TRACE_FIRMWARE : QN_TRACE_UAPI, "", NULL);
    QN_EACH(path, &parts)
        join_part(trace, *path);

    if (capture->is_on_node)
        report_failed_steps(&capture->gate, trace);
    int status = qn_gate_close(&capture->gate, program_status);
    bool keeps_parts = trace->steps.count && !qn_cli_save_trace(trace, capture->output);
    if (keeps_parts) {
        status = qn_cli_error("what was recorded stays in %s", capture->folder);
    } else if (trace->steps.count) {
        report(capture, trace, program_status);
    } else {
        explain_emptiness(capture);
        status = status ? status : QN_EXIT_FAILED;
    }
    QN_EACH(path, &parts) {
        if (!keeps_parts)
            unlink(*path);
        free(*path);
    }
    rmdir(capture->folder);
    free((void *)parts.items);
    qn_trace_destroy(trace);
    return status;
}

/* ---- The command ---- */

static bool take_option(struct capture *capture, int option)
{
    switch (option) {
    case 'o':
        capture->output = optarg;
        return true;
    case 'd':
        capture->device = optarg;
        return true;
    case 'r':
        capture->shows_node = true;
        return true;
    case 'a':
        capture->any_driver = true;
        return true;
    case 'j':
        capture->as_json = true;
        return true;
    case 'n':
        capture->submissions.first = 0;
        return qn_cli_parse_count("--first", optarg, &capture->submissions.end);
    case 's':
        return qn_cli_parse_range("--submissions", optarg, &capture->submissions);
    case 'f':
        return qn_cli_parse_range("--frames", optarg, &capture->frames);
    case 'l':
        capture->is_firmware = strcasecmp(optarg, "firmware") == 0;
        return capture->is_firmware || strcasecmp(optarg, "uapi") == 0 ||
               !qn_cli_error("the level is 'uapi' or 'firmware', not '%s'", optarg);
    default:
        return qn_gate_take_option(&capture->gate, option);
    }
}

static bool check_outputs(const struct capture *capture)
{
    const char *reports = capture->gate.reports_path;
    qn_protect_command(capture->program);
    return qn_cli_check_trace_output(capture->output, NULL, capture->as_json) &&
           (!reports || (qn_outputs_differ(reports, capture->output) &&
                         (!capture->as_json || qn_outputs_differ(reports, "-"))));
}

static int run_program(struct capture *capture)
{
    struct qn_reason why;
    int status;
    if (!check_outputs(capture))
        return QN_EXIT_USAGE;
    if (!prepare(capture, &why))
        return qn_cli_error("%s", why.text);
    capture->gate.expects_driver = !capture->any_driver;
    if (qn_gate_run(&capture->gate, capture->program,
                    capture->as_json || strcmp(capture->output, "-") == 0, &status))
        return finish(capture, status);
    rmdir(capture->folder);
    return status;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"device", required_argument, NULL, 'd'},
                                            {"render-node", no_argument, NULL, 'r'},
                                            {"any-driver", no_argument, NULL, 'a'},
                                            {"level", required_argument, NULL, 'l'},
                                            {"first", required_argument, NULL, 'n'},
                                            {"submissions", required_argument, NULL, 's'},
                                            {"frames", required_argument, NULL, 'f'},
                                            {"json", no_argument, NULL, 'j'},
                                            QN_GATE_OPTIONS,
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct capture capture = {.submissions = QN_WHOLE_RANGE, .frames = QN_WHOLE_RANGE};

    for (int option; (option = getopt_long(argc, argv, "+o:d:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(qn_cmd_capture.help, stdout) < 0;
        if (!take_option(&capture, option))
            return qn_cli_usage(&qn_cmd_capture, NULL);
    }
    if (!!capture.device + capture.shows_node + capture.any_driver > 1)
        return qn_cli_usage(&qn_cmd_capture,
                            "give one of --device, --render-node and --any-driver");
    if (capture.is_firmware &&
        (capture.submissions.first || capture.frames.first || capture.frames.end != UINT64_MAX))
        return qn_cli_usage(&qn_cmd_capture, "the firmware level is recorded from its boot on, so "
                                             "only --first can limit it");
    if (!capture.output)
        return qn_cli_usage(&qn_cmd_capture, "name the trace to write, with -o");
    if (optind == argc)
        return qn_cli_usage(&qn_cmd_capture, "name the program to run");

    capture.program = argv + optind;
    int status = run_program(&capture);
    free(capture.folder);
    return status;
}

const struct qn_cli_command qn_cmd_capture = {
    .name = "capture",
    .summary = "Record what a program asks of the GPU",
    .help =
        "Usage: quince capture -o FILE [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
        "\n"
        "Runs PROGRAM as 'quince run' does, and records its submissions, the memory that they can\n"
        "reach and the pages that they change. The trace is written however the program ends.\n"
        "The exit status is the program's; it is 1 if that succeeded but lost work, touched\n"
        "unmapped memory or submitted nothing.\n"
        "\n"
        "  -o, --output FILE        The trace; '-' is standard output.\n"
        "  -d, --device DEVICE      As for 'quince run'.\n"
        "      --render-node        As for 'quince run': another client, on the simulator.\n"
        "      --any-driver         Select no driver: another client, on a real render node.\n"
        "      --level LEVEL        'uapi', the default, or 'firmware' for the simulator's\n"
        "                           shared memory at each doorbell.\n"
        "      --first N            Record only the first N submissions of each client.\n"
        "      --submissions RANGE  Record only these, counted from 0: 3, 3-7 or 3-.\n"
        "      --frames RANGE       Record only these frames. A frame ends at a swap.\n"
        "      --json               Print JSON. The program's output goes to standard "
        "error.\n" QN_GATE_HELP "\n"
        "Example:\n"
        "  quince capture -o build.qtrace --frames 10-12 -- glmark2-es2 --benchmark build\n",
    .run = run,
};
