/* Moves submissions from waiting to running to ended, and says why those that failed did. */
#include "kernel/shim/scheduler.h"

#include <stdlib.h>

#include "base/loss.h"
#include "kernel/shim/descriptor.h"

/* ---- Failures ---- */

struct report {
    struct qn_list link;
    unsigned context;
    char *text;
};

static bool is_quiet(const struct qn_host *device)
{
    QN_LIST_FOR_EACH(const struct qn_shim_submission, submission, &device->running) {
        if (submission->quiet)
            return true;
    }
    return device->closing;
}

void qn_shim_note_report(struct qn_host *device, unsigned context, const struct qn_report *broken)
{
    bool is_warning = strcmp(broken->rule, QN_MACHINE_SOFT_FAULT) == 0;
    if (!is_quiet(device)) {
        qn_report_loss(is_warning ? QN_LOSS_STRAY_ACCESS : QN_LOSS_JOB_STOPPED,
                       "the simulator %s: %s: %s", is_warning ? "warns" : "stopped a job",
                       broken->rule, broken->message);
    }
    if (is_warning) {
        qn_report_fail(&device->warning, broken->rule, "%s", broken->message);
        return;
    }

    struct report *report = malloc(sizeof(*report));
    if (!report || asprintf(&report->text, "%s: %s", broken->rule, broken->message) < 0) {
        free(report);
        return;
    }
    report->context = context;
    qn_list_insert_before(&device->reports, &report->link);
}

/* Gives the text of a context's oldest report, for the caller to free; or NULL. */
static char *take_report(struct qn_host *device, unsigned context)
{
    QN_LIST_FOR_EACH(struct report, report, &device->reports) {
        if (report->context != context)
            continue;
        char *text = report->text;
        qn_list_remove(&report->link);
        free(report);
        return text;
    }
    return NULL;
}

void qn_shim_forget_reports(struct qn_host *device)
{
    QN_LIST_FOR_EACH(struct report, report, &device->reports)
        free(take_report(device, report->context));
}

void qn_host_incident(struct qn_host *host, const struct qn_core_incident *incident)
{
    if (!incident->fatal)
        return;
    host->death = incident->what;
    /* Whoever opens a device says why it did not start. */
    if (host->has_timer && !is_quiet(host))
        qn_report_loss(QN_LOSS_DEVICE_LOST, "the simulated GPU is lost: %s", incident->what);
}

static const char *describe_error(int error)
{
    switch (error) {
    case -ECANCELED:
        return "aborted: the job was cancelled, or lost in a recovery from another's fault";
    case -ENOMEM:
        return "out-of-memory: the tiled vertex buffer could not hold the render";
    case -ETIMEDOUT:
        return "timeout: the job ran into the firmware's watchdog";
    case -EFAULT:
        return "fault: the job faulted";
    default:
        return "not-run: the firmware passed over the job";
    }
}

/* Reports the failures that neither the simulator nor a death has. Work is cancelled either because
 * its client wants that, or in the recovery from a failure that has its own report. */
static char *describe_failure(struct qn_host *device, const struct qn_shim_submission *submission)
{
    char *text = submission->error == -ECANCELED ? NULL : take_report(device, submission->context);
    if (!text && !submission->quiet && submission->error != -ECANCELED &&
        submission->error != -ENODEV)
        qn_report_loss(QN_LOSS_JOB_FAILED, "cannot finish a job: %s",
                       describe_error(submission->error));
    if (text || submission->error != -ENODEV)
        return text ? text : strdup(describe_error(submission->error));
    return asprintf(&text, "device-lost: %s", device->death) < 0 ? NULL : text;
}

/* ---- Submissions ---- */

static void move_to(struct qn_list *list, struct qn_shim_submission *submission)
{
    qn_list_remove(&submission->link);
    qn_list_insert_before(list, &submission->link);
}

void qn_host_job_done(struct qn_host *host, void *owner, int error, unsigned context)
{
    struct qn_shim_submission *submission = owner;
    submission->error = error;
    submission->context = context;
    move_to(&host->ended, submission);
}

static void signal_ended(struct qn_host *device)
{
    while (!qn_list_is_empty(&device->ended)) {
        struct qn_shim_submission *submission =
            QN_LIST_MEMBER(device->ended.next, struct qn_shim_submission);
        submission->queue->has_failed |= submission->error != 0;
        submission->fence->error = submission->error;
        submission->fence->failure =
            submission->error ? describe_failure(device, submission) : NULL;
        submission->fence->signalled = true;
        qn_shim_submission_free(submission);
        qn_shim_signal_joined(device);
        qn_shim_wake_sync_files(device);
        pthread_cond_broadcast(&device->fence_changed);
    }
    if (qn_list_is_empty(&device->running))
        qn_shim_forget_reports(device);
}

/* A queue's submissions start in the order that they came. */
static void start_ready(struct qn_host *device)
{
    uint64_t started_before = device->started;

    QN_LIST_FOR_EACH(struct qn_shim_submission, submission, &device->waiting)
        submission->queue->is_held_up = false;
    QN_LIST_FOR_EACH(struct qn_shim_submission, submission, &device->waiting) {
        submission->queue->is_held_up |= submission->wait && !submission->wait->signalled;
        if (submission->queue->is_held_up)
            continue;
        submission->number = ++device->started;
        move_to(&device->running, submission);
        qn_core_job_start(submission->job, submission);
    }
    if (device->started != started_before)
        qn_core_kick(device->core);
}

void qn_shim_advance(struct qn_host *device)
{
    do {
        signal_ended(device);
        start_ready(device);
    } while (!qn_list_is_empty(&device->ended));
    qn_shim_free_dying(device);
}

void qn_shim_cancel(struct qn_host *device, struct qn_shim_queue *queue)
{
    qn_core_queue_cancel(queue->queue);
    QN_LIST_FOR_EACH(struct qn_shim_submission, submission, &device->waiting) {
        if (submission->queue == queue)
            qn_host_job_done(device, submission, -ECANCELED, 0);
    }
    qn_shim_advance(device);
}
