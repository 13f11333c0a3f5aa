/* The host's part in a recovery, which only the firmware can start. It goes by the phase word, as
 * the event that announces it may be late or missing. */
#include "kernel/core/private.h"

#define RECOVERY_TIMEOUT_NS (1000 * QN_CORE_NS_PER_MS)

static uint32_t *data_cell(const struct qn_core *core, size_t offset)
{
    return qn_core_object_cell(core, QN_HW_INIT_OBJECT_FIRMWARE_DATA, offset);
}

static uint64_t read_generation(const struct qn_core *core)
{
    return QN_LOAD_ACQUIRE((uint64_t *)data_cell(core, QN_HW_FIRMWARE_DATA_RECOVERY_GENERATION_AT));
}

/* These registers can hang the machine at any time but this. */
static void read_fault(struct qn_host *host, struct qn_core_incident *incident)
{
    uint64_t selected = qn_host_read(host, QN_HW_SGX_FAULT_BANK, sizeof(uint64_t));

    for (unsigned int bank = 0; bank < QN_HW_SGX_FAULT_BANKS && !incident->has_fault; bank++) {
        uint64_t status;

        qn_host_write(host, QN_HW_SGX_FAULT_BANK, sizeof(uint64_t), bank);
        status = qn_host_read(host, QN_HW_SGX_FAULT_STATUS, sizeof(uint64_t));
        incident->has_fault = status & QN_HW_FAULT_VALID;
        incident->is_read = status & QN_HW_FAULT_READ;
        incident->reason = status >> QN_HW_FAULT_REASON_SHIFT & QN_HW_FAULT_REASON_MASK;
        incident->unit = status >> QN_HW_FAULT_UNIT_SHIFT & QN_HW_FAULT_UNIT_MASK;
        incident->context = status >> QN_HW_FAULT_CONTEXT_SHIFT & QN_HW_FAULT_CONTEXT_MASK;
        incident->address = qn_host_read(host, QN_HW_SGX_FAULT_ADDRESS, sizeof(uint64_t))
                            << QN_HW_SGX_FAULT_ADDRESS_SHIFT;
    }
    qn_host_write(host, QN_HW_SGX_FAULT_BANK, sizeof(uint64_t), selected);
}

/* Any of these may be aborted without being listed. */
static void suspect_unfinished(struct qn_core *core)
{
    QN_LIST_FOR_EACH(struct qn_core_queue, queue, &core->busy_queues) {
        QN_LIST_FOR_EACH(struct qn_core_command, command, &queue->running)
            command->suspect |= !qn_core_stage_finalized(command, qn_core_stage_count(command) - 1);
    }
}

static int blame(const struct qn_core_command *command, const struct qn_core_incident *incident)
{
    if (!incident->has_fault)
        return -ETIMEDOUT;
    return incident->context == command->stages[0].inputs.context ? -EFAULT : -ECANCELED;
}

static void fail_listed(struct qn_core *core, const struct qn_core_incident *incident)
{
    const uint32_t *entry = data_cell(core, QN_HW_FIRMWARE_DATA_RECOVERY_LIST_AT);

    for (unsigned int i = 0; i < QN_HW_RECOVERY_ENTRIES; i++, entry += 2) {
        uint32_t flags = entry[0], stamp = entry[1];
        uint32_t event = (flags >> QN_HW_RECOVERY_ENTRY_EVENT_SHIFT) % QN_HW_EVENT_SLOTS;
        struct qn_core_command *command;

        if (!(flags & QN_HW_RECOVERY_ENTRY_VALID))
            return;
        command = qn_core_find_command(core, event, stamp);
        if (!command || !command->suspect)
            continue;
        command->error = blame(command, incident);
        if (flags & QN_HW_RECOVERY_ENTRY_CLEAR_TAIL_CACHE && command->kind == QN_CORE_RENDER &&
            !qn_core_stage_finalized(command, QN_HW_ENGINE_VERTEX)) {
            qn_host_zero(core->host, &command->blocks.tiles->pages,
                         qn_hw_render_tail_cache_B(&command->render));
        }
    }
}

static void begin(struct qn_core *core)
{
    struct qn_core_incident incident = {0};

    core->recovering = true;
    core->recovery_ns = qn_host_now_ns(core->host);
    core->recovery_generation = read_generation(core);
    suspect_unfinished(core);
    read_fault(core->host, &incident);
    incident.what = incident.has_fault ? "the GPU faulted" : "the GPU made no progress";
    fail_listed(core, &incident);
    qn_host_incident(core->host, &incident);
}

bool qn_core_recover(struct qn_core *core)
{
    uint32_t *phase = data_cell(core, QN_HW_FIRMWARE_DATA_RECOVERY_PHASE_AT);

    if (!core->recovering) {
        if (QN_LOAD_ACQUIRE(phase) != QN_HW_RECOVERY_PHASE_HALTED)
            return false;
        begin(core);
        QN_STORE_RELEASE(phase, QN_HW_RECOVERY_PHASE_ACKNOWLEDGED);
    }

    if (QN_LOAD_ACQUIRE(phase) == QN_HW_RECOVERY_PHASE_RESET &&
        read_generation(core) == core->recovery_generation) {
        QN_STORE_RELEASE(phase, QN_HW_RECOVERY_PHASE_NONE);
        core->recovering = false;
        core->progress_ns = core->recovery_ns = qn_host_now_ns(core->host);
        return false;
    }
    if (qn_host_now_ns(core->host) - core->recovery_ns > RECOVERY_TIMEOUT_NS)
        qn_core_kill(core, "the firmware did not finish its recovery");
    else
        qn_host_poll_soon(core->host, QN_CORE_SHORT_POLL_NS);
    return true;
}
