/* What follows a fault or a hang. Silicon has shown this only with one command in flight, so a
 * setting decides the fate of the others. */
#include "sim/firmware/firmware.h"

static uint8_t *phase_of(struct qn_firmware *firmware)
{
    return firmware->data + QN_HW_FIRMWARE_DATA_RECOVERY_PHASE_AT;
}

static void list_failed_work(const struct qn_fw_job *job)
{
    uint8_t *entry = job->firmware->data + QN_HW_FIRMWARE_DATA_RECOVERY_LIST_AT;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(job->stages) && job->stages[i]; i++) {
        const struct qn_hw_stage_inputs *stage = &job->stages[i]->stage;
        uint64_t flags = QN_HW_RECOVERY_ENTRY_VALID | stage->event
                                                          << QN_HW_RECOVERY_ENTRY_EVENT_SHIFT;
        if (job->stages[1])
            flags |= QN_HW_RECOVERY_ENTRY_CLEAR_TAIL_CACHE;
        qn_hw_put(entry, 0, sizeof(uint64_t), flags | stage->stamp << 32);
        entry += sizeof(uint64_t);
    }
    qn_hw_put(entry, 0, sizeof(uint64_t), 0);
}

static bool halt(const struct qn_fw_job *job)
{
    struct qn_firmware *firmware = job->firmware;
    uint8_t event[QN_HW_EVENT_SIZE_B] = {QN_HW_EVENT_RECOVERY};
    const uint8_t statistic[QN_HW_EVENT_SIZE_B] = {QN_HW_STATISTIC_RECOVERY};
    qn_hw_put(event, QN_HW_EVENT_RECOVERY_GENERATION_AT, sizeof(uint64_t), firmware->recoveries++);
    qn_hw_put(event, QN_HW_EVENT_FAILED_EVENT_AT, sizeof(uint32_t), job->stages[0]->stage.event);

    qn_firmware_set_fault(firmware, true, job->fault_status, job->fault_address);
    list_failed_work(job);
    qn_hw_put(firmware->data, QN_HW_FIRMWARE_DATA_RECOVERY_GENERATION_AT, sizeof(uint64_t),
              firmware->recoveries);
    qn_store_cell(phase_of(firmware), QN_HW_RECOVERY_PHASE_HALTED);
    return qn_post(firmware, &firmware->statistics, statistic) &&
           qn_post(firmware, &firmware->events, event);
}

/* No doorbell comes with a change of phase, and none is answered until the last. */
static bool await_phase(struct qn_firmware *firmware, uint32_t current, uint32_t next)
{
    unsigned rounds = 0;
    uint32_t phase;
    do {
        if (!qn_firmware_poll(firmware, &rounds))
            return false;
    } while ((phase = qn_load_cell(phase_of(firmware))) == current);
    return phase == next ||
           qn_violation(firmware, "recovery-order", "the host followed phase %u with %u, not %u",
                        current, phase, next);
}

static bool abort_all_work(struct qn_firmware *firmware)
{
    const uint32_t work_channels = (1u << QN_HW_WORK_CHANNELS) - 1;
    firmware->doorbells |= work_channels;
    if (!qn_answer_doorbells(firmware, work_channels))
        return false;
    for (struct qn_fw_queue *queue = firmware->queues; queue; queue = queue->next) {
        for (struct qn_work *work = queue->first; work; work = work->next)
            work->state = QN_WORK_ABORTED;
    }
    return true;
}

bool qn_recover(struct qn_fw_job *job)
{
    struct qn_firmware *firmware = job->firmware;
    enum qn_machine_recovery outcome = firmware->settings.recovery;
    qn_firmware_log(firmware, job->context, &job->failure);
    if (outcome == QN_MACHINE_CRASH)
        return qn_violation(firmware, "crash", "the firmware was set to crash after a fault");
    /* Without its watchdog the firmware never notices a hang. */
    if (outcome == QN_MACHINE_NO_RECOVERY || (!job->fault_status && !firmware->init.watchdog))
        return false;

    if (!halt(job) ||
        !await_phase(firmware, QN_HW_RECOVERY_PHASE_HALTED, QN_HW_RECOVERY_PHASE_ACKNOWLEDGED) ||
        (outcome == QN_MACHINE_OTHERS_ABORTED && !abort_all_work(firmware)) ||
        !qn_retire_work(firmware))
        return false;
    qn_store_cell(phase_of(firmware), QN_HW_RECOVERY_PHASE_RESET);
    if (!await_phase(firmware, QN_HW_RECOVERY_PHASE_RESET, QN_HW_RECOVERY_PHASE_NONE))
        return false;
    qn_firmware_set_fault(firmware, false, 0, 0);
    return true;
}
