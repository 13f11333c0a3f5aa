/* The GPU's thread. */
#include "kernel/shim/scheduler.h"

#include <signal.h>

#include "base/debug.h"
#include "sim/gpu/gpu.h"

/* Gives NULL, or why a command failed; the commands after that one do not run. */
static char *run_submission(struct qn_gpu *gpu, const struct qn_shim_submission *submission)
{
    for (unsigned i = 0; i < submission->command_count; i++) {
        struct qn_report report = {0};
        char *failure;
        if (!qn_shim_run_command(gpu, submission->space, &submission->commands[i], &report))
            return asprintf(&failure, "%s: %s", report.rule, report.message) < 0 ? strdup("failed")
                                                                                 : failure;
    }
    return NULL;
}

static void run_first_pending(struct qn_shim_file *file)
{
    struct qn_shim_submission *submission = file->first_pending;
    file->first_pending = submission->next;
    file->job_running = true;

    pthread_mutex_unlock(&file->lock);
    char *failure = run_submission(file->gpu, submission);
    pthread_mutex_lock(&file->lock);

    if (failure && !file->quiet)
        qn_log("the simulator stopped a job: %s", failure);
    submission->fence->failure = failure;
    submission->fence->signalled = true;
    file->job_running = false;
    qn_shim_free_retired(file);
    qn_shim_submission_free(submission);
    pthread_cond_broadcast(&file->fence_changed);
}

static void *serve(void *data)
{
    struct qn_shim_file *file = data;
    pthread_setname_np(pthread_self(), "quince-gpu");

    pthread_mutex_lock(&file->lock);
    while (file->first_pending || !file->closing) {
        if (file->first_pending)
            run_first_pending(file);
        else
            pthread_cond_wait(&file->work_arrived, &file->lock);
    }
    pthread_mutex_unlock(&file->lock);
    return NULL;
}

/* The new threads inherit a mask that leaves the application's signals to the application. */
static bool start(struct qn_shim_file *file)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGPROF};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t i = 0; i < QN_ARRAY_SIZE(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    file->gpu = qn_gpu_create(NULL);
    if (file->gpu && pthread_create(&file->gpu_thread, NULL, serve, file) != 0) {
        qn_gpu_destroy(file->gpu);
        file->gpu = NULL;
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return file->gpu;
}

int qn_shim_schedule(struct qn_shim_file *file, struct qn_shim_submission *submission)
{
    if (!file->gpu && !start(file))
        return qn_shim_refuse(ENOMEM, "cannot start the simulator's threads");

    if (file->first_pending)
        file->last_pending->next = submission;
    else
        file->first_pending = submission;
    file->last_pending = submission;
    pthread_cond_signal(&file->work_arrived);
    return 0;
}

void qn_shim_stop_scheduler(struct qn_shim_file *file)
{
    if (!file->gpu)
        return;
    pthread_mutex_lock(&file->lock);
    file->closing = true;
    pthread_cond_signal(&file->work_arrived);
    pthread_mutex_unlock(&file->lock);

    pthread_join(file->gpu_thread, NULL);
    qn_gpu_destroy(file->gpu);
}
