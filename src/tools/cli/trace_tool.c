/* Options, files and devices of the commands that work on traces. */
#include "tools/cli/trace_tool.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/debug.h"
#include "tools/cli/progress.h"
#include "tools/trace/file.h"
#include "tools/trace/firmware/firmware.h"
#include "tools/trace/tree.h"

#define KILO 1000

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Gives what follows the number and any spaces, or NULL. */
static const char *read_number(const char *text, uint64_t *number)
{
    char *end;
    text = skip_spaces(text);
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && *number <= UINT32_MAX ? skip_spaces(end) : NULL;
}

bool qn_cli_parse_range(const char *option, const char *text, struct qn_cli_range *range)
{
    const char *rest = read_number(text, &range->first);
    uint64_t last = range->first;
    if (rest && *rest == '-') {
        last = UINT64_MAX - 1;
        rest = skip_spaces(rest + 1);
        rest = *rest ? read_number(rest, &last) : rest;
    }
    range->end = last + 1;
    if (rest && !*rest && last >= range->first)
        return true;
    qn_cli_error("%s takes a number or a range, such as 3, 3-7 or 3-, not '%s'", option, text);
    return false;
}

bool qn_cli_parse_count(const char *option, const char *text, uint64_t *count)
{
    const char *rest = read_number(text, count);
    if (rest && !*rest)
        return true;
    qn_cli_error("%s takes a number, not '%s'", option, text);
    return false;
}

bool qn_cli_fit_range(struct qn_cli_range *range, const struct qn_trace *trace)
{
    const char *noun = qn_trace_step_noun(trace);
    bool fits = range->first < trace->steps.count || (!range->first && range->end == UINT64_MAX);
    range->end = QN_MIN(range->end, trace->steps.count);
    if (!fits)
        qn_cli_error("there is no %s %" PRIu64 ": the trace has %zu, counted from 0", noun,
                     range->first, trace->steps.count);
    return fits;
}

struct qn_trace *qn_cli_load_trace(const char *path, struct qn_page_store *store)
{
    struct qn_reason why;
    qn_protect_input(path);
    struct qn_trace *trace = qn_trace_load(path, store, &why);
    if (!trace)
        qn_cli_error("%s", why.text);
    else if (trace->is_unfinished)
        qn_log("the recording of %s was cut off; it is read up to its last whole record", path);
    return trace;
}

bool qn_cli_check_trace_output(const char *path, const char *input, bool prints_json)
{
    const bool is_stdout = strcmp(path, "-") == 0;
    if (input)
        qn_protect_input(input);
    if (is_stdout && prints_json)
        return !qn_cli_error("the trace and the JSON cannot both go to standard output");
    if (is_stdout && isatty(STDOUT_FILENO))
        return !qn_cli_error("a trace is not text: send it to a file or a pipe");
    return qn_output_check(path);
}

bool qn_cli_save_trace(const struct qn_trace *trace, const char *path)
{
    struct qn_reason why;
    if (!qn_output_check(path))
        return false;
    if (qn_trace_save(trace, path, &why))
        return true;
    qn_progress_clear();
    qn_cli_error("%s", why.text);
    return false;
}

bool qn_cli_store_is_sound(const struct qn_trace *trace)
{
    struct qn_reason why;
    if (qn_page_store_is_sound(trace->store, &why))
        return true;
    qn_progress_clear();
    qn_cli_error("%s", why.text);
    return false;
}

bool qn_cli_tree_is_whole(const struct qn_node *tree, const char *name)
{
    if (qn_node_is_whole(tree))
        return true;
    qn_progress_clear();
    qn_log("%s of %s is decoded only in part; 'quince decode' marks where it stops, and why",
           qn_node_title(tree).text, name);
    return false;
}

struct qn_device *qn_cli_open_quiet_device(const char *which)
{
    struct qn_reason why;
    struct qn_device *device = qn_device_open(which, &why);
    if (device)
        qn_device_quiet(device);
    else
        qn_cli_error("%s", why.text);
    return device;
}

struct qn_trace *qn_cli_replay(const struct qn_trace *trace, struct qn_device *device,
                               const struct qn_replay_options *options, struct qn_reason *why)
{
    if (trace->level == QN_TRACE_UAPI)
        return qn_trace_replay(trace, device, options, why);
    if (qn_device_info(device)->simulated)
        return qn_firmware_replay(trace, options, why);
    qn_trace_fail(why, "a render node keeps its firmware to itself, so a trace of that level "
                       "replays only with --device sim");
    return NULL;
}

json_t *qn_cli_result_json(const struct qn_trace_step *step)
{
    return json_pack("{ss so sI}", "outcome", qn_trace_outcome_name(step->outcome), "report",
                     step->report ? qn_json_text(step->report) : json_null(), "pages_changed",
                     (json_int_t)step->outputs.count);
}

struct qn_size_text qn_cli_size_text(uint64_t size_B)
{
    static const char *const units[] = {"KB", "MB", "GB"};
    struct qn_size_text out;
    double size = (double)size_B / KILO;
    size_t unit = 0;
    for (; size >= KILO && unit + 1 < QN_ARRAY_SIZE(units); unit++)
        size /= KILO;
    snprintf(out.text, sizeof(out.text), "%.1f %s", size, units[unit]);
    return out;
}
