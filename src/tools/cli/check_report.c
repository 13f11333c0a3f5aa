/* Builds, prints and saves the report of `quince check`. */
#include "tools/cli/check_report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/alter.h"
#include "tools/trace/trace.h"

#define DEFAULT_FOLDER "quince-report"

json_t *qn_check_report_create(const struct qn_device_info *device, uint32_t alterations)
{
    const struct drm_asahi_params_global *params = &device->params;
    json_t *altered = json_array();
    for (unsigned i = 0; i < QN_ALTERATION_COUNT; i++) {
        if (alterations >> i & 1)
            json_array_append_new(altered, json_string(qn_alteration_name(i)));
    }
    return json_pack("{s:s, s:{s:s, s:b, s:i, s:i, s:i, s:i, s:o}, s:[], s:[]}", "quince",
                     QN_VERSION, "device", "name", device->name, "silicon", device->is_silicon,
                     "chip", params->chip_id, "revision", params->gpu_revision, "clusters",
                     params->num_clusters_total, "cores_per_cluster", params->num_cores_per_cluster,
                     "alterations", altered, "false_assumptions", "experiments");
}

json_t *qn_check_report_add(json_t *report, const struct qn_experiment *experiment)
{
    json_t *entry =
        json_pack("{s:s, s:s, s:s?, s:s}", "name", experiment->name, "assumption",
                  experiment->assumption, "risk", experiment->risk, "result", "running");
    json_array_append_new(json_object_get(report, "experiments"), entry);
    return entry;
}

void qn_check_report_set(json_t *entry, const char *key, const char *text)
{
    json_object_set_new(entry, key, qn_json_text(text));
}

void qn_check_report_set_lines(json_t *entry, const char *key, const char *text)
{
    json_t *lines = json_array();
    for (size_t length; text && *text; text += length + (text[length] != 0)) {
        char *line = qn_trace_copy_of(text, length = strcspn(text, "\n"));
        json_array_append_new(lines, qn_json_text(line));
        free(line);
    }
    json_object_set_new(entry, key, lines);
}

static bool says(const json_t *object, const char *key, const char *text)
{
    return strcmp(qn_json_string_at(object, key), text) == 0;
}

void qn_check_report_note_difference(json_t *report, const struct qn_experiment *experiment)
{
    json_t *found = json_object_get(report, "false_assumptions"), *entry;
    const struct qn_assumption *assumption;
    size_t i;
    json_array_foreach(found, i, entry)
    {
        if (says(entry, "id", experiment->assumption))
            return;
    }
    for (i = 0; (assumption = qn_assumption_at(i)); i++) {
        if (strcmp(assumption->id, experiment->assumption) == 0)
            json_array_append_new(found, json_pack("{s:s, s:s, s:s}", "id", assumption->id, "who",
                                                   assumption->who, "claim", assumption->claim));
    }
}

/* ---- Text ---- */

/* Lines that agree are shown once, as they give the others their context. */
static void print_observations(FILE *out, const json_t *entry)
{
    const json_t *simulator = json_object_get(entry, "simulator");
    const json_t *device = json_object_get(entry, "device");

    for (size_t i = 0; i < QN_MAX(json_array_size(simulator), json_array_size(device)); i++) {
        const json_t *expected = json_array_get(simulator, i), *seen = json_array_get(device, i);
        const bool agree = json_equal(expected, seen);
        if (expected)
            fprintf(out, "    %-9s  %s\n", agree ? "both" : "simulator",
                    json_string_value(expected));
        if (seen && !agree)
            fprintf(out, "    %-9s  %s\n", "device", json_string_value(seen));
    }
}

static void print_experiment(FILE *out, const json_t *entry)
{
    const char *trace = qn_json_string_at(entry, "trace");
    const char *no_trace = qn_json_string_at(entry, "no_trace");
    fprintf(out, "  %s", qn_json_string_at(entry, "name"));
    if (trace)
        fprintf(out, " (%s trace: %s)",
                json_is_true(json_object_get(entry, "reduced")) ? "reduced" : "whole", trace);
    else if (no_trace)
        fprintf(out, " (no trace: %s)", no_trace);
    fputc('\n', out);
    print_observations(out, entry);
}

/* Counts the experiments with a result, and with `out` prints them. `assumption` may be NULL. */
static size_t select_experiments(FILE *out, const json_t *report, const char *result,
                                 const char *assumption)
{
    const json_t *entry;
    size_t i, count = 0;
    json_array_foreach(json_object_get(report, "experiments"), i, entry)
    {
        if (!says(entry, "result", result) ||
            (assumption && !says(entry, "assumption", assumption)))
            continue;
        count++;
        if (out)
            print_experiment(out, entry);
    }
    return count;
}

static void print_device(FILE *out, const json_t *report)
{
    const json_t *device = json_object_get(report, "device"), *name;
    const json_t *alterations = json_object_get(device, "alterations");
    size_t i;
    fprintf(out, "Device: %s, with Quince %s\n", qn_json_string_at(device, "name"),
            qn_json_string_at(report, "quince"));
    json_array_foreach(alterations, i, name) fprintf(out, "Altered: %s\n", json_string_value(name));
    if (!json_array_size(alterations) && json_is_false(json_object_get(device, "silicon")))
        fputs("The simulator is compared with itself, which says nothing about silicon.\n", out);
}

static void print_summary(FILE *out, const json_t *report)
{
    const size_t different = select_experiments(NULL, report, "different", NULL);
    const size_t ran = different + select_experiments(NULL, report, "same", NULL);
    const size_t skipped = select_experiments(NULL, report, "skipped", NULL);

    if (different)
        fprintf(out, "\nDifferences in %zu of %zu experiments.\n", different, ran);
    else
        fprintf(out, "\nNo difference in %zu experiment%s.\n", ran, ran == 1 ? "" : "s");
    if (skipped)
        fprintf(out, "Skipped %zu that may hang the GPU; --risky runs them.\n", skipped);
    if (select_experiments(NULL, report, "running", NULL)) {
        fputs("The check ended during:\n", out);
        select_experiments(out, report, "running", NULL);
    }
}

void qn_check_report_print(FILE *out, const json_t *report, bool all)
{
    const json_t *assumption;
    size_t i;
    print_device(out, report);
    if (all && select_experiments(NULL, report, "same", NULL)) {
        fputs("\nThe same:\n", out);
        select_experiments(out, report, "same", NULL);
    }
    json_array_foreach(json_object_get(report, "false_assumptions"), i, assumption)
    {
        const char *id = qn_json_string_at(assumption, "id");
        if (says(assumption, "who", "settled"))
            fprintf(out, "\nDifferent: %s, which others have shown and the driver relies on\n", id);
        else
            fprintf(out, "\nDifferent: %s, an assumption of the %s\n", id,
                    qn_json_string_at(assumption, "who"));
        fprintf(out, "  %s\n", qn_json_string_at(assumption, "claim"));
        select_experiments(out, report, "different", id);
    }
    print_summary(out, report);
}

/* ---- Files ---- */

static bool is_empty_folder(const char *path)
{
    DIR *folder = opendir(path);
    unsigned entries = 0;
    while (folder && readdir(folder))
        entries++;
    return folder && closedir(folder) == 0 && entries <= 2;
}

char *qn_check_folder_create(const char *chosen)
{
    char numbered[sizeof(DEFAULT_FOLDER) + 16] = DEFAULT_FOLDER;
    const char *path = chosen ? chosen : numbered;

    for (unsigned number = 2; mkdir(path, ACCESSPERMS) != 0; number++) {
        if (errno != EEXIST) {
            qn_cli_error("cannot make the folder %s: %s", path, strerror(errno));
            return NULL;
        }
        if (is_empty_folder(path))
            break;
        if (chosen) {
            qn_cli_error("%s exists, and is not an empty folder", path);
            return NULL;
        }
        snprintf(numbered, sizeof(numbered), DEFAULT_FOLDER "-%u", number);
    }
    return qn_trace_copy_of(path, strlen(path));
}

static void flush_to_disk(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static bool save_file(const json_t *report, const char *folder, bool as_json, bool to_disk)
{
    char *path = NULL, *text = NULL;
    size_t size_B = 0;
    FILE *out = open_memstream(&text, &size_B);
    if (out && as_json)
        json_dumpf(report, out, JSON_INDENT(2));
    else if (out)
        qn_check_report_print(out, report, true);

    bool saved = out && fclose(out) == 0 &&
                 asprintf(&path, "%s/report.%s", folder, as_json ? "json" : "txt") >= 0;
    if (!saved)
        qn_cli_error("out of memory");
    else if ((saved = qn_output_write(path, text, size_B)) && to_disk)
        flush_to_disk(path);
    free(path);
    free(text);
    return saved;
}

bool qn_check_report_save(const json_t *report, const char *folder, bool to_disk)
{
    if (!save_file(report, folder, true, to_disk) || !save_file(report, folder, false, to_disk))
        return false;
    if (to_disk)
        flush_to_disk(folder);
    return true;
}
