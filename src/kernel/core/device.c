/* The life of the device: creation, the firmware's boot, polling, death and destruction. */
#include "kernel/core/private.h"

#define BOOT_TIMEOUT_NS (5000 * QN_CORE_NS_PER_MS)
#define SHORT_SETTLE_MS 50
#define LONG_SETTLE_MS 100
#define KHZ_PER_MHZ 1000

struct qn_core *qn_core_create(struct qn_host *host, const struct qn_core_platform *platform)
{
    struct qn_core *core = qn_host_alloc(host, sizeof(*core), true);

    if (!core)
        return NULL;
    core->host = host;
    core->platform = *platform;
    qn_list_init(&core->busy_queues);
    qn_list_init(&core->released_queues);
    qn_list_init(&core->abandoned_vms);
    qn_list_init(&core->abandoned_timestamps);
    qn_core_heap_init(&core->window_heap, QN_HW_HOST_WINDOW_BASE, QN_HW_TIMESTAMP_APERTURE_BASE);
    qn_core_heap_init(&core->aperture_heap, QN_HW_TIMESTAMP_APERTURE_BASE,
                      QN_HW_TIMESTAMP_APERTURE_BASE + QN_HW_TIMESTAMP_APERTURE_SIZE_B);
    qn_core_heap_init(&core->alias_heap, QN_HW_KERNEL_PAGES_BASE, QN_HW_KERNEL_PAGES_END);
    return core;
}

void qn_core_destroy(struct qn_core *core)
{
    core->unpowered = true;
    QN_LIST_FOR_EACH(struct qn_core_vm, vm, &core->abandoned_vms)
        qn_core_vm_free(vm);
    QN_LIST_FOR_EACH(struct qn_core_timestamps, timestamps, &core->abandoned_timestamps)
        qn_core_timestamps_free(timestamps);
    QN_LIST_FOR_EACH(struct qn_core_queue, queue, &core->released_queues)
        qn_core_queue_free(queue);
    if (core->boot_queue)
        qn_core_queue_free(core->boot_queue);
    qn_core_init_data_destroy(core);
    qn_host_free(core->host, core);
}

/* ---- Booting ---- */

static int wait_for(struct qn_core *core, bool (*condition)(struct qn_core *core), const char *why)
{
    uint64_t start_ns = qn_host_now_ns(core->host);

    while (!core->dead && !condition(core)) {
        if (qn_host_now_ns(core->host) - start_ns > BOOT_TIMEOUT_NS)
            return qn_core_refuse(core, ETIMEDOUT, why);
        qn_host_pause(core->host);
    }
    return core->dead ? -ENODEV : 0;
}

static int identify(struct qn_core *core)
{
    const struct qn_core_platform *platform = &core->platform;
    uint32_t version;

    if (platform->top_state < 1 || platform->top_state >= QN_CORE_MAX_STATES ||
        platform->firmware.size_B <
            QN_HW_WINDOW_COPY_OFFSET + QN_HW_WINDOW_COPY_SLOTS * QN_HW_WINDOW_RECORD_SIZE_B)
        return qn_core_refuse(core, EINVAL, "the platform's description is not an M4's");
    if (qn_host_read(core->host, QN_HW_ASC_CONTROL, sizeof(uint32_t)) & QN_HW_ASC_RUN)
        return qn_core_refuse(core, EBUSY, "the firmware has run before, and needs a reboot");

    version = qn_host_read(core->host, QN_HW_SGX_VERSION, sizeof(uint32_t));
    core->revision = (uint8_t)(version >> QN_HW_SGX_REVISION_SHIFT);
    if (version != (QN_HW_SGX_VERSION_VALUE | core->revision << QN_HW_SGX_REVISION_SHIFT))
        return qn_core_refuse(core, ENODEV, "the GPU is not a G16G");
    core->core_mask = qn_host_read(core->host, QN_HW_SGX_CORE_MASK, sizeof(uint32_t)) &
                      ((1u << QN_HW_M4_CORE_POSITIONS) - 1);
    return 0;
}

static bool rtkit_is_ready(struct qn_core *core)
{
    return core->rtkit_ready;
}

static int start_coprocessor(struct qn_core *core)
{
    const struct qn_core_platform *platform = &core->platform;
    uint64_t *firmware_root = platform->pagetables.cpu;
    int error;

    qn_hw_handoff_encode(platform->handoff.cpu);
    qn_core_clean_region(core, &platform->handoff, 0, platform->handoff.size_B);
    QN_STORE(&firmware_root[QN_HW_UAT_WINDOW_ENTRY], platform->l2.physical | QN_HW_UAT_TABLE);
    qn_core_clean_region(core, &platform->pagetables, QN_HW_UAT_WINDOW_ENTRY * sizeof(uint64_t),
                         sizeof(uint64_t));
    qn_core_contexts_init(core);
    qn_host_invalidate(core->host, QN_HOST_ALL_CONTEXTS);
    qn_host_write(core->host, QN_HW_ASC_CONTROL, sizeof(uint32_t),
                  qn_host_read(core->host, QN_HW_ASC_CONTROL, sizeof(uint32_t)) | QN_HW_ASC_RUN);

    error = qn_host_boot_rtkit(core->host);
    if (error == -EOPNOTSUPP) {
        qn_core_rtkit_wake(core);
        error = wait_for(core, rtkit_is_ready, "the firmware did not start");
    }
    qn_host_settle(core->host, LONG_SETTLE_MS);
    return error;
}

static bool control_is_consumed(struct qn_core *core)
{
    const uint32_t *accepted =
        qn_core_object_cell(core, QN_HW_INIT_OBJECT_STATUS, QN_HW_STATUS_ACCEPTED_AT);
    return QN_LOAD_ACQUIRE(accepted) == 1 &&
           qn_core_channel_passed(&core->control, core->control.posted);
}

static int ring_control(struct qn_core *core, enum qn_hw_message doorbell)
{
    int error;

    qn_core_send(core, doorbell, QN_HW_DOORBELL_CONTROL);
    error = wait_for(core, control_is_consumed, "the firmware did not accept its init data");
    qn_host_settle(core->host, SHORT_SETTLE_MS);
    return error;
}

static uint32_t *scheduler_request(struct qn_core *core)
{
    return qn_core_object_cell(core, QN_HW_INIT_OBJECT_FIRMWARE_DATA,
                               QN_HW_FIRMWARE_DATA_SCHEDULER_REQUEST_AT);
}

static bool scheduler_has_started(struct qn_core *core)
{
    return !QN_LOAD_ACQUIRE(scheduler_request(core));
}

static int send_init_data(struct qn_core *core)
{
    const size_t windows_B = (size_t)QN_HW_WINDOW_COPY_SLOTS * QN_HW_WINDOW_RECORD_SIZE_B;
    uint64_t root = core->objects[QN_HW_INIT_OBJECT_ROOT]->firmware.start;

    qn_host_write(core->host, QN_HW_SRAM_BASE, sizeof(uint32_t), 0);
    qn_core_post_opcode(core, QN_HW_CONTROL_FIRST);
    memcpy((uint8_t *)core->platform.firmware.cpu + QN_HW_WINDOW_COPY_OFFSET,
           qn_core_object_cell(core, QN_HW_INIT_OBJECT_HARDWARE_DATA, QN_HW_WINDOWS_OFFSET),
           windows_B);
    qn_core_clean_region(core, &core->platform.firmware, QN_HW_WINDOW_COPY_OFFSET, windows_B);
    qn_core_send(core, QN_HW_MESSAGE_INIT, root & QN_HW_MESSAGE_ADDRESS_MASK);
    return ring_control(core, QN_HW_MESSAGE_WORK);
}

static int read_globals(struct qn_core *core)
{
    qn_core_post_opcode(core, QN_HW_CONTROL_READ_GLOBALS);
    return ring_control(core, QN_HW_MESSAGE_CONTROL);
}

static int start_scheduler(struct qn_core *core)
{
    int error;

    QN_STORE_RELEASE(scheduler_request(core), 1);
    qn_core_post_opcode(core, QN_HW_CONTROL_START);
    error = ring_control(core, QN_HW_MESSAGE_CONTROL);
    if (error)
        return error;
    qn_core_send(core, QN_HW_MESSAGE_WORK, QN_HW_DOORBELL_WAKE);
    qn_host_settle(core->host, LONG_SETTLE_MS);
    return wait_for(core, scheduler_has_started, "the firmware's scheduler did not start");
}

static bool first_barrier_has_passed(struct qn_core *core)
{
    const struct qn_core_engine *engine = &core->boot_queue->engines[QN_HW_ENGINE_VERTEX];

    return qn_core_queue_passed(engine, engine->announced) &&
           qn_core_channel_passed(engine->channel, engine->channel->posted) &&
           QN_LOAD_ACQUIRE(&core->boot_queue->memory->scheduler[QN_HW_SCHEDULER_REGISTERED_AT]);
}

/* Both public drivers run a lone barrier before any work. */
static int run_first_barrier(struct qn_core *core)
{
    struct qn_core_device_memory *memory = core->memory->pages.cpu;
    const struct qn_hw_barrier_inputs barrier = {
        .cell = qn_core_address_of(core->memory, &memory->zero_stamp),
        .producer_event = QN_HW_NO_EVENT_SLOT,
    };

    qn_hw_barrier_encode(memory->boot_barrier, &barrier);
    qn_core_queue_append(core->boot_queue, QN_HW_ENGINE_VERTEX,
                         qn_core_address_of(core->memory, memory->boot_barrier));
    qn_core_ring_doorbells(core, qn_core_queue_announce(core->boot_queue));
    return wait_for(core, first_barrier_has_passed, "the firmware did not run its first barrier");
}

static int create_boot_queue(struct qn_core *core)
{
    return qn_core_queue_alloc(core, false, &core->boot_queue);
}

int qn_core_boot(struct qn_core *core)
{
    static int (*const steps[])(struct qn_core *core) = {
        identify,          qn_core_init_data_create, create_boot_queue,
        start_coprocessor, send_init_data,           read_globals,
        start_scheduler,   run_first_barrier,
    };

    for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
        int error = steps[i](core);
        if (error) {
            qn_core_kill(core, "the firmware could not be booted");
            return error;
        }
    }
    core->booted = true;
    return 0;
}

/* ---- Running ---- */

void qn_core_poll(struct qn_core *core)
{
    /* A recovery comes first: it forces the stamps of work that never ran. */
    if (!core->booted || core->dead || qn_core_recover(core))
        return;
    if (!qn_core_drain_rings(core))
        qn_host_poll_soon(core->host, QN_CORE_SHORT_POLL_NS);
    qn_core_retire(core);
    qn_core_free_released_queues(core);
    qn_core_kick(core);
}

void qn_core_kill(struct qn_core *core, const char *why)
{
    if (core->dead)
        return;
    core->dead = true;
    qn_host_incident(core->host, &(struct qn_core_incident){.what = why, .fatal = true});
    qn_core_retire(core);
}

bool qn_core_is_dead(const struct qn_core *core)
{
    return core->dead;
}

void qn_core_get_params(const struct qn_core *core, struct drm_asahi_params_global *params)
{
    memset(params, 0, sizeof(*params));
    params->features = DRM_ASAHI_FEATURE_SOFT_FAULTS;
    params->gpu_generation = QN_HW_M4_GENERATION;
    params->gpu_variant = QN_HW_M4_VARIANT;
    params->gpu_revision = core->revision;
    params->chip_id = QN_HW_M4_CHIP_ID;
    params->num_dies = 1;
    params->num_clusters_total = 1;
    params->num_cores_per_cluster = QN_HW_M4_CORE_POSITIONS;
    params->max_frequency_khz =
        core->platform.states[core->platform.top_state].high_mhz * KHZ_PER_MHZ;
    params->core_masks[0] = core->core_mask;
    params->vm_start = QN_HW_VM_START;
    params->vm_end = QN_HW_VM_END;
    params->vm_kernel_min_size = QN_HW_VM_KERNEL_MIN_SIZE_B;
    params->max_commands_per_submission = QN_HW_MAX_COMMANDS_PER_SUBMISSION;
    params->max_attachments = QN_HW_MAX_ATTACHMENTS;
    params->command_timestamp_frequency_hz = QN_HW_TIMESTAMP_FREQUENCY_HZ;
}
