/* Decides whether a smaller trace still shows what the first one did. */
#include "tools/cli/goal.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli/child.h"
#include "tools/cli/progress.h"
#include "tools/trace/firmware/firmware.h"

/* ---- The same report ---- */

/* Draws and dispatches get other numbers as those before them go. */
static const char *skip_work_number(const char *start, const char *at)
{
    static const char *const nouns[] = {"draw ", "dispatch "};
    for (size_t i = 0; i < QN_ARRAY_SIZE(nouns); i++) {
        size_t length = strlen(nouns[i]);
        if ((size_t)(at - start) >= length && memcmp(at - length, nouns[i], length) == 0)
            return at + strspn(at, "0123456789");
    }
    return at;
}

static bool is_same_report(const char *first, const char *second)
{
    for (const char *a = first, *b = second; a && b; a++, b++) {
        a = skip_work_number(first, a);
        b = skip_work_number(second, b);
        if (*a != *b || !*a)
            return *a == *b;
    }
    return !first && !second;
}

/* ---- The same output ---- */

static bool has_outputs(const struct qn_trace *trace, const struct qn_trace_pages *wanted)
{
    struct qn_trace_state state = qn_trace_state_after(trace);
    bool is_same = true;
    QN_EACH(page, wanted) {
        is_same = is_same &&
                  (trace->level != QN_TRACE_UAPI || qn_trace_state_address(&state, page)) &&
                  qn_trace_pages_find(&state.pages, page->buffer, page->index) == page->contents;
    }
    qn_trace_state_release(&state);
    return is_same;
}

/* ---- A command's verdict ---- */

static bool make_candidate_file(struct qn_goal *goal)
{
    const char *folder = getenv("TMPDIR"), *suffix = ".qtrace";
    goal->candidate_path =
        qn_trace_format("%s/quince-XXXXXX%s", folder && *folder ? folder : P_tmpdir, suffix);
    int fd = mkstemps(goal->candidate_path, (int)strlen(suffix));
    if (fd >= 0)
        return close(fd) == 0;
    qn_cli_error("cannot create %s: %s", goal->candidate_path, strerror(errno));
    return false;
}

static bool passes_command(struct qn_goal *goal, const struct qn_trace *trace)
{
    if (!goal->candidate_path && !make_candidate_file(goal)) {
        goal->is_broken = true;
        return false;
    }
    char *arguments[] = {"/bin/sh", "-c", (char *)goal->command, "sh", goal->candidate_path, NULL};
    int status = 0;
    goal->is_broken =
        !qn_cli_save_trace(trace, goal->candidate_path) || !qn_child_run(arguments, true, &status);
    return !goal->is_broken && !qn_is_interrupted() && status == 0;
}

/* ---- Testing ---- */

static bool holds(struct qn_goal *goal, const struct qn_trace *result)
{
    if (goal->kind == QN_GOAL_TEST)
        return passes_command(goal, result);
    const struct qn_trace_step *last = &result->steps.items[result->steps.count - 1];
    return last->outcome == goal->wanted.outcome &&
           is_same_report(last->report, goal->wanted.report) &&
           (goal->kind == QN_GOAL_REPORT || has_outputs(result, &goal->wanted.outputs));
}

struct qn_trace *qn_goal_test(void *data, const struct qn_trace *candidate)
{
    struct qn_goal *goal = data;
    struct qn_reason ignored; /* a candidate may well be beyond replaying */
    struct qn_trace *result = qn_cli_replay(candidate, goal->device, NULL, &ignored);
    if (result && holds(goal, result))
        return result;
    qn_trace_destroy(result);
    return NULL;
}

/* ---- Starting ---- */

static bool goes_on(void *data, size_t index, const struct qn_trace_step *step,
                    const struct qn_trace_state *state)
{
    const struct qn_goal *goal = data;
    (void)state;
    if (qn_progress_is_due())
        qn_progress_show("replayed %zu", index + 1);
    return goal->kind == QN_GOAL_TEST || step->outcome == QN_TRACE_DONE;
}

/* The first failure, or else the first warning; or the count. */
static size_t find_report(const struct qn_trace *trace, size_t first, size_t end)
{
    size_t found = trace->steps.count;
    for (size_t i = first; i < end; i++) {
        const struct qn_trace_step *step = &trace->steps.items[i];
        if (step->report && step->outcome != QN_TRACE_DONE)
            return i;
        found = step->report ? QN_MIN(found, i) : found;
    }
    return found;
}

static struct qn_trace *replay_part(struct qn_goal *goal, const struct qn_trace *trace,
                                    struct qn_cli_range range)
{
    struct qn_reason why;
    struct qn_trace *part = qn_trace_extract(trace, range.first, range.end - range.first);
    struct qn_trace *result =
        qn_cli_replay(part, goal->device, &(struct qn_replay_options){true, goes_on, goal}, &why);
    qn_progress_clear();
    if (!result)
        qn_cli_error("%s", why.text);
    qn_trace_destroy(part);
    goal->step = range.first;
    return result;
}

/* A submission finds all that it needs in memory. A doorbell needs those before it. */
static struct qn_cli_range range_for(const struct qn_trace *trace, size_t step)
{
    return (struct qn_cli_range){trace->level == QN_TRACE_UAPI ? step : 0, step + 1};
}

/* Looks where the recording has a report first, since the search runs everything. */
static struct qn_trace *replay_to_report(struct qn_goal *goal, const struct qn_trace *trace)
{
    size_t hint = find_report(trace, goal->range.first, goal->range.end);
    if (hint < trace->steps.count) {
        struct qn_trace *result = replay_part(goal, trace, range_for(trace, hint));
        if (!result || find_report(result, 0, result->steps.count) < result->steps.count)
            return result;
        qn_trace_destroy(result);
    }
    return replay_part(
        goal, trace,
        (struct qn_cli_range){range_for(trace, goal->range.first).first, goal->range.end});
}

static bool changes_nothing(const struct qn_trace_step *step)
{
    return step->outcome == QN_TRACE_DONE && !step->outputs.count;
}

/* A program often ends with work that leaves memory as it was, such as the same frame again. */
static size_t last_with_output(const struct qn_trace *trace, size_t first, size_t end)
{
    while (end - 1 > first && changes_nothing(&trace->steps.items[end - 1]))
        end--;
    return end - 1;
}

/* Looks where the recording has its last output first, for the same reason. */
static struct qn_trace *replay_to_output(struct qn_goal *goal, const struct qn_trace *trace)
{
    const size_t hint = last_with_output(trace, goal->range.first, goal->range.end);
    struct qn_trace *result = replay_part(goal, trace, range_for(trace, hint));
    if (!result || !changes_nothing(&result->steps.items[result->steps.count - 1]))
        return result;
    qn_trace_destroy(result);
    return replay_part(
        goal, trace,
        (struct qn_cli_range){range_for(trace, goal->range.first).first, goal->range.end});
}

static struct qn_trace *choose_step(struct qn_goal *goal, const struct qn_trace *ran)
{
    const size_t count = ran->steps.count;
    size_t step = goal->kind == QN_GOAL_OUTPUT ? count : find_report(ran, 0, count);
    if (goal->kind == QN_GOAL_EITHER)
        goal->kind = step < count ? QN_GOAL_REPORT : QN_GOAL_OUTPUT;
    if (goal->kind == QN_GOAL_REPORT && step == count) {
        qn_cli_error("no job fails on %s, so there is no report to keep", ran->device);
        return NULL;
    }

    if (step == count)
        step = ran->level == QN_TRACE_UAPI ? last_with_output(ran, 0, count)
                                           : qn_firmware_last_work(ran);
    goal->wanted = qn_trace_step_clone(&ran->steps.items[step]);
    goal->step += step;
    if (goal->kind == QN_GOAL_OUTPUT && goal->wanted.outcome != QN_TRACE_DONE) {
        qn_cli_error("%s %zu fails, so there is no output to keep; --submissions chooses another",
                     qn_trace_step_noun(ran), goal->step);
        return NULL;
    }
    if (goal->kind == QN_GOAL_OUTPUT && changes_nothing(&goal->wanted)) {
        qn_cli_error("no %s changes memory, so there is no output to keep",
                     qn_trace_step_noun(ran));
        return NULL;
    }
    const struct qn_cli_range range = range_for(ran, step);
    return qn_trace_extract(ran, range.first, range.end - range.first);
}

struct qn_trace *qn_goal_start(struct qn_goal *goal, const struct qn_trace *trace, int *status)
{
    struct qn_trace *ran = NULL, *start = NULL;
    if (goal->kind == QN_GOAL_TEST)
        ran = replay_part(goal, trace, goal->range);
    else if (goal->kind == QN_GOAL_OUTPUT)
        ran = replay_to_output(goal, trace);
    else
        ran = replay_to_report(goal, trace);

    if (ran && goal->kind != QN_GOAL_TEST)
        start = choose_step(goal, ran);
    else if (ran && passes_command(goal, ran))
        start = qn_trace_clone(ran);
    else if (ran && !goal->is_broken)
        qn_cli_error(
            "the test does not exit with 0 for the whole trace, so there is nothing to keep");
    *status = ran && !goal->is_broken ? QN_EXIT_FAILED : QN_EXIT_USAGE;
    qn_trace_destroy(ran);
    return start;
}

void qn_goal_release(struct qn_goal *goal)
{
    if (goal->candidate_path)
        unlink(goal->candidate_path);
    free(goal->candidate_path);
    qn_trace_step_release(&goal->wanted);
}
