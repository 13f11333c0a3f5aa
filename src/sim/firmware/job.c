/* What running a render and running compute work have in common. */
#include "sim/firmware/firmware.h"

static void record_fault(struct qn_fw_job *job, unsigned context, unsigned unit, uint64_t address)
{
    job->fault_status = QN_HW_FAULT_VALID | QN_HW_FAULT_READ |
                        (uint64_t)unit << QN_HW_FAULT_UNIT_SHIFT |
                        (uint64_t)context << QN_HW_FAULT_CONTEXT_SHIFT;
    job->fault_address = address;
}

/* The GPU fetches the register list before it switches context, and again after. */
static bool check_aliases(struct qn_fw_job *job, const struct qn_work *work)
{
    struct qn_firmware *firmware = job->firmware;
    const void *item = qn_object(firmware, work->address, work->item_B, QN_UNCACHED, "the item");
    const unsigned contexts[] = {0, job->context};
    for (unsigned i = 0; item && i < QN_ARRAY_SIZE(contexts); i++) {
        if (qn_gpu_buffer(firmware->memory, contexts[i], work->stage.item_gpu, work->item_B,
                          QN_ACCESS_READ) == item)
            continue;
        record_fault(job, contexts[i], QN_HW_FAULT_UNIT_REGISTER_LIST, work->stage.item_gpu);
        return qn_report_fail(&job->failure, "unmapped",
                              "the work item is not at %#" PRIx64 " in context %u",
                              work->stage.item_gpu, contexts[i]);
    }
    return item;
}

static bool check_stage(struct qn_fw_job *job, const struct qn_work *work)
{
    struct qn_firmware *firmware = job->firmware;
    const struct qn_hw_stage_inputs *stage = &work->stage;
    if (!qn_object(firmware, stage->aux, QN_HW_AUX_B, QN_UNCACHED, "the auxiliary record") ||
        !qn_object(firmware, stage->activity, sizeof(uint32_t), QN_MAY_BE_CACHED,
                   "the statistics") ||
        !check_aliases(job, work))
        return false;
    if (!qn_gpu_buffer(firmware->memory, job->context, stage->aux_gpu, QN_HW_AUX_B,
                       QN_ACCESS_WRITE)) {
        record_fault(job, job->context, QN_HW_FAULT_UNIT_AUX, stage->aux_gpu);
        return qn_report_fail(&job->failure, "unmapped",
                              "the auxiliary record at %#" PRIx64 " is not mapped", stage->aux_gpu);
    }
    return stage->usc_base == QN_HW_USC_BASE ||
           qn_report_fail(&job->failure, "outside-window",
                          "the shader base is %#" PRIx64 "; only %#" PRIx64 " is known to work",
                          stage->usc_base, QN_HW_USC_BASE);
}

bool qn_fw_job_begin(struct qn_fw_job *job)
{
    struct qn_firmware *firmware = job->firmware;
    if (!check_stage(job, job->stages[0]) || (job->stages[1] && !check_stage(job, job->stages[1])))
        return false;
    if (qn_firmware_take_hang(firmware))
        return qn_report_fail(&job->failure, "timeout", "the job was made to hang");
    if (!qn_fw_pool_has_enough_rows(job->stages[0]->pool))
        return qn_report_fail(&job->failure, "timeout",
                              "a pool of fewer than %u rows hangs the GPU", QN_HW_POOL_MIN_ROWS);
    if (!firmware->gpu)
        firmware->gpu = qn_gpu_create(NULL);
    return firmware->gpu ||
           qn_report_fail(&job->failure, "out-of-memory", "the simulator ran out of memory");
}

/* The GPU leaves a mark at the start of each, which shows up a host that does not zero them. */
bool qn_fw_job_use_buffers(struct qn_fw_job *job, const struct qn_fw_job_buffer *buffers,
                           unsigned count)
{
    uint8_t *starts[count];
    for (unsigned i = 0; i < count; i++) {
        starts[i] = qn_gpu_buffer(job->firmware->memory, job->context, buffers[i].address,
                                  buffers[i].size_B, QN_ACCESS_WRITE);
        if (!starts[i])
            return qn_report_fail(&job->failure, "unmapped",
                                  "%s at %#" PRIx64 " (%" PRIu64
                                  " bytes) is not mapped for writing",
                                  buffers[i].name, buffers[i].address, buffers[i].size_B);
        /* A client can write them too, so this must not stop the firmware. */
        if (*starts[i])
            return qn_report_fail(&job->failure, "not-zeroed", "%s at %#" PRIx64 " was not zeroed",
                                  buffers[i].name, buffers[i].address);
    }
    for (unsigned i = 0; i < count; i++)
        *starts[i] = 1;
    return true;
}

static void set_state(struct qn_fw_job *job, bool ran, int64_t start_ns)
{
    int64_t end_ns = qn_firmware_now_ns(job->firmware);
    for (unsigned i = 0; i < QN_ARRAY_SIZE(job->stages) && job->stages[i]; i++) {
        job->stages[i]->state = ran ? QN_WORK_RAN : QN_WORK_ABORTED;
        job->stages[i]->start_ns = start_ns;
        job->stages[i]->end_ns = end_ns;
    }
}

bool qn_run_job(struct qn_firmware *firmware, struct qn_work *first, struct qn_work *second)
{
    struct qn_fw_job job = {firmware, {first, second}, .context = (unsigned)first->stage.context};
    struct qn_fw_job_space *space = &firmware->memory->job;
    qn_fw_job_space_begin(firmware->memory, job.context);
    int64_t start_ns = qn_firmware_now_ns(firmware);
    bool ran = second ? qn_run_render(&job) : qn_run_compute(&job);
    if (firmware->violation.rule || job.interrupted)
        return false;

    if (space->broken.rule) {
        job.failure = space->broken;
        ran = false;
    } else if (space->warning.rule) {
        qn_firmware_log(firmware, job.context, &space->warning);
    }
    set_state(&job, ran, start_ns);
    if (!ran && !job.fault_status && strcmp(job.failure.rule, "timeout") != 0)
        record_fault(&job, job.context, 0, 0);
    return ran || qn_recover(&job);
}
