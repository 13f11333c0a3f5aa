/* Makes the trace that shows a difference, and reduces it for as long as both sides keep their
 * results. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/device/kernel.h"
#include "tools/check/check.h"
#include "tools/trace/file.h"
#include "tools/trace/reduce.h"
#include "tools/trace/replay.h"
#include "tools/trace/state.h"

struct search {
    const struct qn_check_side *side;
    struct qn_device *simulator; /* left open between tests that do not reach the device */
    /* The first step that differs, as each of the two ran it. */
    struct qn_trace_step on_device, on_simulator;
};

static struct qn_trace *record(const struct qn_experiment *experiment,
                               const struct qn_check_side *side, struct qn_reason *why)
{
    const int fd = memfd_create("quince-check", MFD_CLOEXEC);
    if (fd < 0)
        return qn_refuse(why, "cannot record: %s", strerror(errno));
    free(qn_experiment_run(experiment, side, fd).text);
    lseek(fd, 0, SEEK_SET);
    return qn_trace_load_fd(fd, "the recording", NULL, why);
}

static struct qn_trace *replay_on_simulator(struct search *search, const struct qn_trace *trace)
{
    struct qn_reason why;
    if (!search->simulator)
        search->simulator = qn_check_open(QN_CHECK_REFERENCE, -1, &why);
    return search->simulator ? qn_trace_replay(trace, search->simulator, NULL, &why) : NULL;
}

static struct qn_trace *replay_on_device(struct search *search, const struct qn_trace *trace)
{
    struct qn_reason why;
    qn_device_close(search->simulator);
    search->simulator = NULL;

    struct qn_device *device = qn_check_open(search->side, -1, &why);
    struct qn_trace *ran = device ? qn_trace_replay(trace, device, NULL, &why) : NULL;
    qn_device_close(device);
    return ran;
}

static bool is_clean(const struct qn_trace *trace)
{
    QN_EACH(step, &trace->steps) {
        if (step->outcome != QN_TRACE_DONE || step->report)
            return false;
    }
    return true;
}

/* Takes a trace over, and gives it back if it has run cleanly to this end. */
static struct qn_trace *if_ends_as(struct qn_trace *ran, const struct qn_trace_step *end)
{
    if (ran && ran->steps.count && is_clean(ran) &&
        qn_trace_same_result(&ran->steps.items[ran->steps.count - 1], end))
        return ran;
    qn_trace_destroy(ran);
    return NULL;
}

static struct qn_trace *still_differs(void *data, const struct qn_trace *candidate)
{
    struct search *search = data;
    struct qn_trace *simulated =
        if_ends_as(replay_on_simulator(search, candidate), &search->on_simulator);
    if (!simulated)
        return NULL;
    qn_trace_destroy(simulated);
    return if_ends_as(replay_on_device(search, candidate), &search->on_device);
}

/* Gives the steps up to the first that differs, or NULL if none does. */
static struct qn_trace *cut_at_difference(struct search *search, const struct qn_trace *trace)
{
    struct qn_trace *simulated = replay_on_simulator(search, trace), *cut = NULL;
    bool *keep = qn_trace_alloc(trace->steps.count + 1, sizeof(*keep));

    for (size_t i = 0; simulated && i < simulated->steps.count && !cut; i++) {
        keep[i] = true;
        if (qn_trace_same_result(&trace->steps.items[i], &simulated->steps.items[i]))
            continue;
        search->on_device = qn_trace_step_clone(&trace->steps.items[i]);
        search->on_simulator = qn_trace_step_clone(&simulated->steps.items[i]);
        cut = qn_trace_create(trace->level, trace->device, trace->store);
        qn_trace_append(cut, trace, keep);
    }
    free(keep);
    qn_trace_destroy(simulated);
    return cut;
}

static struct qn_trace *reduce(const struct qn_trace *trace, const struct qn_check_side *side,
                               bool may_hang)
{
    struct search search = {.side = side};
    const struct qn_reducer reducer = {.test = still_differs,
                                       .data = &search,
                                       .skipped_phases = may_hang ? 0 : 1 << QN_REDUCE_WORDS};
    struct qn_trace *cut = is_clean(trace) ? cut_at_difference(&search, trace) : NULL;
    struct qn_trace *confirmed = cut ? still_differs(&search, cut) : NULL;
    bool unfinished[QN_REDUCE_PHASE_COUNT]; /* evidence need not be the smallest */
    struct qn_trace *small = confirmed ? qn_trace_reduce(confirmed, &reducer, unfinished) : NULL;

    qn_trace_destroy(cut);
    qn_device_close(search.simulator);
    qn_trace_step_release(&search.on_device);
    qn_trace_step_release(&search.on_simulator);
    return small;
}

enum qn_evidence qn_experiment_save_trace(const struct qn_experiment *experiment,
                                          const struct qn_check_side *side, bool may_hang,
                                          const char *path, struct qn_reason *why)
{
    struct qn_trace *whole = record(experiment, side, why);
    struct qn_trace *small = whole ? reduce(whole, side, may_hang) : NULL;
    const bool saved = whole && qn_trace_save(small ? small : whole, path, why);
    const enum qn_evidence evidence = small ? QN_EVIDENCE_REDUCED : QN_EVIDENCE_WHOLE;

    qn_trace_destroy(small);
    qn_trace_destroy(whole);
    return saved ? evidence : QN_EVIDENCE_NONE;
}
