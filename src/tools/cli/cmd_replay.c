/* quince replay: runs a trace again, and compares each step with its recording. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <png.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/debug.h"
#include "tools/cli/driver.h"
#include "tools/cli/progress.h"
#include "tools/cli/trace_tool.h"
#include "tools/trace/hazards.h"
#include "tools/trace/images.h"

extern const struct qn_cli_command qn_cmd_replay;

struct replay {
    const char *device, *output, *png_folder;
    struct qn_cli_range range;
    bool as_json;

    struct qn_trace *trace; /* the steps of the range */
    const struct qn_device *opened;
    FILE *text;
    json_t *notable; /* the steps that differ or have a report */
    json_t *hazards; /* the first of each step that ran through any */
    size_t step, different, unknown, pictures, missing_pictures;
    bool has_failed_to_write;
};

/* ---- Pictures ---- */

static bool write_png(const char *path, const struct qn_picture *picture)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture->width_px,
                       .height = picture->height_px,
                       .format = PNG_FORMAT_RGBA,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size_B = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = qn_trace_alloc(size_B, 1);
    bool ok = png_image_write_to_memory(&image, bytes, &size_B, false, picture->pixels, 0, NULL);
    if (!ok)
        qn_cli_error("cannot write %s: %s", path, image.message);
    ok = ok && qn_output_write(path, bytes, size_B);
    free(bytes);
    return ok;
}

static bool save_picture(void *data, const struct qn_picture *picture)
{
    struct replay *replay = data;
    char *path =
        qn_trace_format("%s/submission%04zu-render%u-target%u-layer%u.png", replay->png_folder,
                        replay->step, picture->render, picture->target, picture->layer);
    qn_progress_clear();
    replay->missing_pictures += picture->problem != NULL;
    if (picture->problem)
        qn_log("there is no %s: %s", path, picture->problem);
    else if (write_png(path, picture))
        replay->pictures++;
    else
        replay->has_failed_to_write = true;
    free(path);
    return !replay->has_failed_to_write;
}

/* ---- Comparing ---- */

/* Only the simulator names a rule. */
static bool breaks_another_rule(const struct qn_trace_step *a, const struct qn_trace_step *b)
{
    const char *kernel = "kernel:";
    return a->outcome == QN_TRACE_FAILED && a->report && b->report &&
           strncmp(a->report, kernel, strlen(kernel)) != 0 &&
           strncmp(b->report, kernel, strlen(kernel)) != 0 &&
           strncmp(a->report, b->report, strcspn(a->report, ":") + 1) != 0;
}

struct mismatch {
    size_t pages;
    uint64_t address; /* of the first */
};

/* A page that became zero differs from one that was left alone, so ids are compared one higher. */
static struct qn_trace_pages marked_outputs(const struct qn_trace_step *step)
{
    struct qn_trace_pages pages;
    QN_COPY_LIST(&pages, &step->outputs);
    QN_EACH(page, &pages)
        page->contents++;
    return pages;
}

static struct mismatch compare_outputs(const struct qn_trace_step *recorded,
                                       const struct qn_trace_step *step,
                                       const struct qn_trace_state *state)
{
    struct qn_trace_pages then = marked_outputs(recorded), now = marked_outputs(step);
    struct qn_trace_pages pages = qn_trace_pages_changed(&then, &now);
    const struct mismatch mismatch = {pages.count,
                                      pages.count ? qn_trace_state_address(state, pages.items) : 0};
    free(pages.items);
    free(then.items);
    free(now.items);
    return mismatch;
}

static void print_step(const struct replay *replay, const struct qn_trace_step *recorded,
                       const struct qn_trace_step *step, bool differs, struct mismatch mismatch)
{
    FILE *out = replay->text;
    qn_progress_clear();
    fprintf(out, "%s %zu: %s", qn_trace_step_noun(replay->trace), replay->step,
            qn_trace_outcome_name(step->outcome));
    if (mismatch.pages)
        fprintf(out, ", but %zu page%s unlike the recording, first the one at %#" PRIx64,
                mismatch.pages, mismatch.pages == 1 ? " is" : "s are", mismatch.address);
    else if (differs || recorded->outcome == QN_TRACE_UNKNOWN)
        fprintf(out, ", but the recording says %s", qn_trace_outcome_name(recorded->outcome));
    else
        fputs(", as recorded", out);
    fputc('\n', out);
    if (step->report)
        fprintf(out, "  %s\n", step->report);
    if (differs && recorded->report)
        fprintf(out, "  recorded: %s\n", recorded->report);
}

static void note_step(struct replay *replay, const struct qn_trace_step *recorded,
                      const struct qn_trace_step *step, const struct qn_trace_state *state)
{
    const bool is_known = recorded->outcome != QN_TRACE_UNKNOWN;
    /* A failure or a stray access passes only if the recording has it too. */
    const bool has_new_report = step->report && (!is_known || !recorded->report);
    const bool differs = has_new_report || (is_known && (!qn_trace_same_result(recorded, step) ||
                                                         breaks_another_rule(recorded, step)));
    struct mismatch mismatch = {0};
    replay->different += differs;
    replay->unknown += !is_known;
    if (is_known && !differs && !step->report)
        return;

    if (recorded->outcome == QN_TRACE_DONE && step->outcome == QN_TRACE_DONE)
        mismatch = compare_outputs(recorded, step, state);
    if (!replay->as_json) {
        print_step(replay, recorded, step, differs, mismatch);
        return;
    }
    json_array_append_new(
        replay->notable,
        json_pack("{sI sb so so sI so*}", "submission", (json_int_t)replay->step, "differs",
                  differs, "recorded", qn_cli_result_json(recorded), "replayed",
                  qn_cli_result_json(step), "different_pages", (json_int_t)mismatch.pages,
                  "first_page",
                  mismatch.pages ? json_sprintf("%#" PRIx64, mismatch.address) : NULL));
}

static void note_hazard(struct replay *replay, char *hazard)
{
    if (!hazard)
        return;
    json_array_append_new(replay->hazards,
                          json_pack("{sI so}", "submission", (json_int_t)replay->step, "report",
                                    qn_json_text(hazard)));
    if (!replay->as_json) {
        qn_progress_clear();
        fprintf(replay->text, "%s %zu: ran through a hazard\n  %s\n",
                qn_trace_step_noun(replay->trace), replay->step, hazard);
    }
    free(hazard);
}

static bool step_done(void *data, size_t index, const struct qn_trace_step *step,
                      const struct qn_trace_state *state)
{
    struct replay *replay = data;
    const struct qn_trace *trace = replay->trace;
    const struct qn_gpu_memory memory = qn_gpu_memory_of(state, trace->store);
    replay->step = replay->range.first + index;
    note_hazard(replay, qn_pass_hazards(replay->opened, trace, index + 1));
    note_step(replay, &trace->steps.items[index], step, state);
    if (replay->png_folder && !qn_visit_targets(step, &memory, save_picture, replay))
        return false;
    if (qn_progress_is_due())
        qn_progress_show("replayed %zu of %zu", index + 1, trace->steps.count);
    return true;
}

static void report(struct replay *replay, const struct qn_trace *result)
{
    const size_t count = result->steps.count;
    if (replay->as_json) {
        qn_output_json(json_pack("{ss ss sI sI sI sI sO sO}", "recorded_on", replay->trace->device,
                                 "replayed_on", result->device, "submissions", (json_int_t)count,
                                 "different", (json_int_t)replay->different, "pictures",
                                 (json_int_t)replay->pictures, "missing_pictures",
                                 (json_int_t)replay->missing_pictures, "notable", replay->notable,
                                 "hazards", replay->hazards));
        return;
    }
    fprintf(replay->text, "%zu %s%s on %s: ", count, qn_trace_step_noun(result), qn_plural(count),
            result->device);
    if (replay->different)
        fprintf(replay->text, "%zu unlike the recording", replay->different);
    else
        fputs("no difference", replay->text);
    if (json_array_size(replay->hazards))
        fprintf(replay->text, "; %zu with a hazard", json_array_size(replay->hazards));
    if (replay->unknown)
        fprintf(replay->text, "; %zu had no recorded result", replay->unknown);
    if (replay->png_folder)
        fprintf(replay->text, "; %zu picture%s written", replay->pictures,
                qn_plural(replay->pictures));
    if (replay->missing_pictures)
        fprintf(replay->text, ", %zu missing", replay->missing_pictures);
    fputc('\n', replay->text);
}

/* ---- The command ---- */

static int replay_on(struct replay *replay, struct qn_device *device)
{
    const struct qn_replay_options options = {true, step_done, replay};
    struct qn_reason why;
    replay->opened = device;
    free(qn_pass_hazards(device, replay->trace, 0));
    struct qn_trace *result = qn_cli_replay(replay->trace, device, &options, &why);
    qn_progress_clear();
    if (!result)
        return qn_cli_error("%s", why.text);

    bool ok = !replay->has_failed_to_write && qn_cli_store_is_sound(result) &&
              (!replay->output || qn_cli_save_trace(result, replay->output));
    if (ok)
        report(replay, result);
    qn_trace_destroy(result);
    return !ok                                             ? QN_EXIT_USAGE
           : replay->different || replay->missing_pictures ? QN_EXIT_FAILED
                                                           : QN_EXIT_OK;
}

static int replay_trace(struct replay *replay, const struct qn_trace *whole)
{
    if (!qn_cli_fit_range(&replay->range, whole))
        return QN_EXIT_USAGE;
    if (replay->png_folder && whole->level != QN_TRACE_UAPI)
        return qn_cli_error("--png needs a trace of the UAPI level");
    if (replay->png_folder && mkdir(replay->png_folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return qn_cli_error("cannot create %s: %s", replay->png_folder, strerror(errno));
    struct qn_device *device = qn_cli_open_quiet_device(replay->device);
    if (!device)
        return QN_EXIT_USAGE;

    replay->trace =
        qn_trace_extract(whole, replay->range.first, replay->range.end - replay->range.first);
    replay->notable = json_array();
    replay->hazards = json_array();
    replay->text = replay->output && strcmp(replay->output, "-") == 0 ? stderr : stdout;
    int status = replay_on(replay, device);
    json_decref(replay->notable);
    json_decref(replay->hazards);
    qn_trace_destroy(replay->trace);
    qn_device_close(device);
    return status;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"output", required_argument, NULL, 'o'},
        {"png", required_argument, NULL, 'p'},    {"submissions", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},         {0}};
    struct replay replay = {.device = qn_cli_default_device(), .range = QN_WHOLE_RANGE};

    for (int option; (option = getopt_long(argc, argv, "d:o:", options, NULL)) != -1;) {
        if (option == 'd')
            replay.device = optarg;
        else if (option == 'o')
            replay.output = optarg;
        else if (option == 'p')
            replay.png_folder = optarg;
        else if (option == 'j')
            replay.as_json = true;
        else if (option != 's' || !qn_cli_parse_range("--submissions", optarg, &replay.range))
            return qn_cli_usage(&qn_cmd_replay, NULL);
    }
    if (argc - optind != 1)
        return qn_cli_usage(&qn_cmd_replay, "name one trace");
    if (replay.output && !qn_cli_check_trace_output(replay.output, argv[optind], replay.as_json))
        return QN_EXIT_USAGE;

    struct qn_trace *trace = qn_cli_load_trace(argv[optind], NULL);
    int status = trace ? replay_trace(&replay, trace) : QN_EXIT_USAGE;
    qn_trace_destroy(trace);
    return status;
}

const struct qn_cli_command qn_cmd_replay = {
    .name = "replay",
    .summary = "Run a trace again, and compare with its recording",
    .help =
        "Usage: quince replay [OPTION...] FILE\n"
        "\n"
        "Runs each submission of a trace on the memory that it was recorded with, and says "
        "whether\n"
        "the same pages changed in the same way. It exits with 1 if not. A job that fails as it\n"
        "did in the recording is no difference. If one that succeeded there commits a hazard, the\n"
        "simulator names that and runs on. FILE may be '-' for standard input.\n"
        "\n"
        "  -d, --device DEVICE      As for 'quince run'.\n"
        "      --submissions RANGE  Run only these, counted from 0: 3, 3-7 or 3-.\n"
        "      --png FOLDER         Write the colour targets of each render there. It exits with "
        "1\n"
        "                           if one of them cannot be read.\n"
        "  -o, --output FILE        Write a trace with this device's results.\n"
        "      --json               Print JSON.\n"
        "\n"
        "Example:\n"
        "  quince replay build.qtrace --png pictures\n",
    .run = run,
};
