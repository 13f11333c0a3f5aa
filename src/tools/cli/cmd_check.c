/* quince check: compares a device with the simulator on each of Quince's assumptions. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "sim/alter.h"
#include "tools/cli/check_report.h"
#include "tools/cli/driver.h"
#include "tools/cli/progress.h"
#include "tools/trace/trace.h"

extern const struct qn_cli_command qn_cmd_check;

struct request {
    struct qn_check_side side;
    const char *folder;
    char **names; /* of experiments or assumptions; none for all */
    int name_count;
    bool risky, lists, as_json, verbose;
};

struct check {
    const struct request *request;
    json_t *report;
    char *folder;
    bool has_differed, has_hung;
};

static bool is_named(const struct qn_experiment *experiment, const char *name)
{
    return strcasecmp(name, experiment->name) == 0 || strcasecmp(name, experiment->assumption) == 0;
}

static bool is_chosen(const struct request *request, const struct qn_experiment *experiment)
{
    for (int i = 0; i < request->name_count; i++) {
        if (is_named(experiment, request->names[i]))
            return true;
    }
    return !request->name_count;
}

static bool check_name(const char *name)
{
    const struct qn_experiment *experiment;
    const struct qn_assumption *assumption;
    for (size_t i = 0; (experiment = qn_experiment_at(i)); i++) {
        if (is_named(experiment, name))
            return true;
    }
    for (size_t i = 0; (assumption = qn_assumption_at(i)); i++) {
        if (strcasecmp(name, assumption->id) == 0 && assumption->untestable)
            return !qn_cli_error("%s has no experiment. %s", name, assumption->untestable);
    }
    return !qn_cli_error("no experiment or assumption is named '%s'; --list shows them", name);
}

/* ---- Listing ---- */

static json_t *describe(const struct qn_assumption *assumption)
{
    const struct qn_experiment *experiment;
    json_t *experiments = json_array();
    for (size_t i = 0; (experiment = qn_experiment_at(i)); i++) {
        if (strcmp(experiment->assumption, assumption->id) == 0)
            json_array_append_new(experiments, json_pack("{s:s, s:s?}", "name", experiment->name,
                                                         "risk", experiment->risk));
    }
    return json_pack("{s:s, s:s, s:s, s:s?, s:o}", "id", assumption->id, "who", assumption->who,
                     "claim", assumption->claim, "untestable", assumption->untestable,
                     "experiments", experiments);
}

static void print_assumption(const json_t *assumption)
{
    const json_t *experiment;
    size_t i;
    printf("%s: %s\n", qn_json_string_at(assumption, "id"), qn_json_string_at(assumption, "claim"));
    if (qn_json_string_at(assumption, "untestable"))
        printf("    No experiment. %s\n", qn_json_string_at(assumption, "untestable"));
    json_array_foreach(json_object_get(assumption, "experiments"), i, experiment)
    {
        const char *risk = qn_json_string_at(experiment, "risk");
        printf(risk ? "    %s (risky: %s)\n" : "    %s\n", qn_json_string_at(experiment, "name"),
               risk);
    }
}

static int list(bool as_json)
{
    const struct qn_assumption *assumption;
    json_t *all = json_array();
    for (size_t i = 0; (assumption = qn_assumption_at(i)); i++) {
        json_array_append_new(all, describe(assumption));
        if (!as_json)
            print_assumption(json_array_get(all, i));
    }
    if (as_json)
        qn_output_json(all);
    else
        json_decref(all);
    return QN_EXIT_OK;
}

/* ---- Running ---- */

static void add_trace(struct check *check, const struct qn_experiment *experiment, json_t *entry)
{
    const struct request *request = check->request;
    char *path = qn_trace_format("%s/%s.qtrace", check->folder, experiment->name);
    struct qn_reason why;
    const enum qn_evidence evidence =
        qn_experiment_save_trace(experiment, &request->side, request->risky, path, &why);

    if (evidence == QN_EVIDENCE_NONE) {
        /* The reason may name a path, which the report must not. */
        qn_progress_clear();
        qn_cli_error("no trace of %s: %s", experiment->name, why.text);
        qn_check_report_set(entry, "no_trace", "it could not be recorded or saved");
    } else {
        qn_check_report_set(entry, "trace", strrchr(path, '/') + 1);
        json_object_set_new(entry, "reduced", json_boolean(evidence == QN_EVIDENCE_REDUCED));
    }
    free(path);
}

/* The report is saved before the device is asked, so that it names what took the machine down. */
static bool compare(struct check *check, const struct qn_experiment *experiment, json_t *entry)
{
    if (!qn_check_report_save(check->report, check->folder, experiment->risk))
        return false;
    const struct qn_observations expected = qn_experiment_run(experiment, QN_CHECK_REFERENCE, -1);
    /* What the simulator has refused is not for a GPU. */
    const bool is_sound = expected.end == QN_EXPERIMENT_FINISHED;
    const struct qn_observations seen =
        is_sound ? qn_experiment_run(experiment, &check->request->side, -1)
                 : (struct qn_observations){.end = expected.end};
    const bool agree = seen.end == QN_EXPERIMENT_FINISHED && expected.text && seen.text &&
                       strcmp(expected.text, seen.text) == 0;

    qn_check_report_set(entry, "result", agree ? "same" : "different");
    qn_check_report_set_lines(entry, "simulator", expected.text);
    qn_check_report_set_lines(entry, "device", seen.text);
    free(expected.text);
    free(seen.text);
    if (agree)
        return true;

    qn_check_report_note_difference(check->report, experiment);
    check->has_differed = true;
    check->has_hung = seen.end == QN_EXPERIMENT_HUNG;
    if (!qn_check_report_save(check->report, check->folder, true))
        return false;
    if (check->has_hung)
        qn_check_report_set(entry, "no_trace", "the GPU hung, and the check ends here");
    else if (!is_sound)
        qn_check_report_set(entry, "no_trace",
                            "the simulator stopped, so the device was not asked");
    else
        add_trace(check, experiment, entry);
    return true;
}

/* Those that are a risk come after all the others. */
static bool run_all(struct check *check)
{
    const struct request *request = check->request;
    struct QN_LIST_OF(const struct qn_experiment *) chosen = {0};
    const struct qn_experiment *experiment;
    bool ok = true;

    for (int risky = 0; risky < 2; risky++) {
        for (size_t i = 0; (experiment = qn_experiment_at(i)); i++) {
            if ((experiment->risk != NULL) == risky && is_chosen(request, experiment))
                QN_APPEND(&chosen, experiment);
        }
    }
    for (size_t i = 0; i < chosen.count && ok && !check->has_hung; i++) {
        json_t *entry = qn_check_report_add(check->report, experiment = chosen.items[i]);
        /* Each is shown, as any may be the last that the machine lives to see. */
        if (isatty(STDERR_FILENO))
            qn_progress_show("experiment %zu of %zu: %s", i + 1, chosen.count, experiment->name);
        if (experiment->risk && !request->risky)
            qn_check_report_set(entry, "result", "skipped");
        else
            ok = compare(check, experiment, entry);
    }
    qn_progress_clear();
    free(chosen.items);
    return ok && qn_check_report_save(check->report, check->folder, true);
}

static json_t *start_report(const struct qn_check_side *side)
{
    struct qn_reason why;
    uint32_t alterations;
    if (!qn_alterations_asked(&alterations))
        return NULL;

    struct qn_device *device = qn_check_open(QN_CHECK_REFERENCE, -1, &why);
    qn_device_close(device);
    if (!device || !(device = qn_check_open(side, -1, &why))) {
        qn_cli_error("%s", why.text);
        return NULL;
    }
    const bool can_be_altered = !qn_device_info(device)->is_silicon;
    json_t *report =
        qn_check_report_create(qn_device_info(device), can_be_altered ? alterations : 0);
    qn_device_close(device);
    return report;
}

static int check_device(const struct request *request)
{
    struct check check = {request, .report = start_report(&request->side)};
    const bool ran =
        check.report && (check.folder = qn_check_folder_create(request->folder)) && run_all(&check);

    if (ran && request->as_json) {
        qn_output_json(json_incref(check.report));
    } else if (ran) {
        qn_check_report_print(stdout, check.report, request->verbose);
        printf("The report is the folder %s. It holds no personal data.\n", check.folder);
    }
    json_decref(check.report);
    free(check.folder);
    return !ran ? QN_EXIT_USAGE : check.has_differed ? QN_EXIT_FAILED : QN_EXIT_OK;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"risky", no_argument, NULL, 'r'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"verbose", no_argument, NULL, 'v'},
                                            {"json", no_argument, NULL, 'j'},
                                            {0}};
    struct request request = {.side.device = qn_cli_default_device()};

    for (int option; (option = getopt_long(argc, argv, "d:o:v", options, NULL)) != -1;) {
        if (option == '?')
            return qn_cli_usage(&qn_cmd_check, NULL);
        request.side.device = option == 'd' ? optarg : request.side.device;
        request.folder = option == 'o' ? optarg : request.folder;
        request.risky |= option == 'r';
        request.lists |= option == 'l';
        request.verbose |= option == 'v';
        request.as_json |= option == 'j';
    }
    request.names = argv + optind;
    request.name_count = argc - optind;
    if (request.lists && request.name_count)
        return qn_cli_usage(&qn_cmd_check, "--list takes no names");
    if (request.folder && strcmp(request.folder, "-") == 0)
        return qn_cli_usage(&qn_cmd_check, "the report is a folder; --json prints it too");
    for (int i = 0; i < request.name_count; i++) {
        if (!check_name(request.names[i]))
            return QN_EXIT_USAGE;
    }
    /* No experiment is long, and the endless one would take minutes to reach the usual limit. */
    if (setenv("QUINCE_WATCHDOG", "1e8", false))
        return qn_cli_error("out of memory");
    return request.lists ? list(request.as_json) : check_device(&request);
}

const struct qn_cli_command qn_cmd_check = {
    .name = "check",
    .summary = "Compare a device with the simulator on each of Quince's assumptions",
    .help =
        "Usage: quince check [OPTION...] [NAME...]\n"
        "\n"
        "Runs small experiments on the device and on the simulator, and writes a report to send\n"
        "back: what differs, with a reduced trace of each difference. It holds no personal data.\n"
        "A NAME chooses an experiment, or all those of an assumption. Exits with 1 if any "
        "differs.\n"
        "\n"
        "  -d, --device DEVICE  The path of a render node, 'sim' or 'auto', as for 'quince run'.\n"
        "  -o, --output FOLDER  A new or empty folder for the report. The default is\n"
        "                       quince-report, with a number if that is taken.\n"
        "      --risky          Also run the experiments that may hang the GPU, after the\n"
        "                       others, and reduce traces word by word. Save your work first.\n"
        "                       On the public M4 kernel any fault ends the GPU for every\n"
        "                       program until a reboot, and some of these fault on purpose.\n"
        "      --list           Show each assumption and its experiments, and run nothing.\n"
        "  -v, --verbose        Also print what was observed where the two agree.\n"
        "      --json           Print the report, or the list, as JSON.\n"
        "\n"
        "QUINCE_SIM_ALTER makes assumptions false in a simulator that is the device, but never in\n"
        "the one that it is compared with. The value 'help' lists them.\n"
        "\n"
        "Example:\n"
        "  quince check --device /dev/dri/renderD128\n"
        "  QUINCE_SIM_ALTER=fill-rule quince check --device sim\n",
    .run = run,
};
