/* Submits a case, and waits for it. */
#include "tools/cli/exec_run.h"

#include <errno.h>
#include <stdlib.h>

#include "driver/commands/compute.h"
#include "tools/cli/exec_job.h"

static bool encode_compute(struct qn_case_job *job, struct qn_case *test,
                           struct drm_asahi_cmd_compute *command)
{
    struct qn_dispatch dispatch = {.launch_offset = qn_case_job_launch(job, &test->program)};
    struct qn_compute compute = {0};

    memcpy(dispatch.threads, test->threads, sizeof(dispatch.threads));
    memcpy(dispatch.workgroup_size, test->group_size, sizeof(dispatch.workgroup_size));
    bool encoded = dispatch.launch_offset && qn_compute_dispatch(&compute, &dispatch) &&
                   qn_compute_finish(&compute, &job->pools, command);
    qn_compute_release(&compute);
    return encoded;
}

/* Each case has a queue of its own, as a kernel may retire a queue whose job has failed. */
static enum qn_run_status submit(struct qn_device *device, const struct qn_command *command,
                                 struct qn_run_error *error)
{
    struct qn_queue *queue = qn_queue_create(device);
    struct qn_fence *fence = queue ? qn_queue_submit(queue, command, 1, NULL, 0) : NULL;
    enum qn_run_status status = QN_RUN_DONE;

    if (!fence || !qn_fence_wait(fence, QN_WAIT_FOREVER)) {
        snprintf(error->text, sizeof(error->text), "the kernel refused the job: %s",
                 strerror(errno));
        status = QN_RUN_REFUSED;
    } else if (qn_fence_error(fence)) {
        snprintf(error->text, sizeof(error->text), "%s", qn_fence_error(fence));
        status = QN_RUN_FAULT;
    }
    char *stray = qn_device_take_stray_access(device);
    if (stray && status == QN_RUN_DONE) {
        snprintf(error->text, sizeof(error->text), "%s", stray);
        status = QN_RUN_STRAY;
    }
    free(stray);
    qn_fence_unref(fence);
    if (queue)
        qn_queue_destroy(queue);
    return status;
}

enum qn_run_status qn_case_run(const struct qn_case_runner *runner, struct qn_case *test,
                               struct qn_run_error *error)
{
    const bool is_compute = test->program.kind == QN_ISA_PROGRAM_COMPUTE;
    struct qn_case_job job;
    struct drm_asahi_cmd_compute compute;
    struct drm_asahi_cmd_render render;
    const struct qn_command command = {.compute = is_compute ? &compute : NULL,
                                       .render = is_compute ? NULL : &render};
    enum qn_run_status status = QN_RUN_REFUSED;

    qn_case_job_init(&job, runner);
    if (is_compute ? encode_compute(&job, test, &compute)
                   : qn_case_encode_render(&job, test, &render))
        status = submit(runner->device, &command, error);
    else
        snprintf(error->text, sizeof(error->text), "out of memory");
    if (status == QN_RUN_DONE && qn_case_job_overran(&job, error))
        status = QN_RUN_STRAY;
    if (status == QN_RUN_DONE)
        qn_case_job_read_back(&job);
    qn_case_job_finish(&job);
    return status;
}
