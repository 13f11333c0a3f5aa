/* Follows the init message to every object of the init data, and checks each. */
#include <stdlib.h>

#include "sim/firmware/firmware.h"

#define STATE_LIMIT_UNIT 100

static_assert(offsetof(struct qn_hw_init_inputs, manager_table) ==
                  QN_HW_INIT_OBJECT_MANAGER_TABLE * sizeof(uint64_t),
              "the inputs start with the objects' addresses, in their order");

static uint8_t *init_object(struct qn_firmware *firmware, enum qn_hw_init_object object)
{
    const struct qn_hw_init_object_info *info = qn_hw_init_object_info(object);
    const char *name = qn_hw_init_object_name(object);
    uint64_t address = qn_hw_get(&firmware->init, object * sizeof(address), sizeof(address));
    enum qn_fw_memory_class class = info->cached ? QN_MAY_BE_CACHED : QN_UNCACHED;
    if (!qn_is_word_aligned(firmware, address, name))
        return NULL;
    return qn_object(firmware, address, info->size_B, info->shared ? QN_SHARED_WITH_GPU : class,
                     name);
}

/* Each of these objects holds the addresses of some of the next. */
static bool follow_pointers(struct qn_firmware *firmware)
{
    static const struct {
        enum qn_hw_init_object object;
        void (*decode)(const void *in, struct qn_hw_init_inputs *init);
    } holders[] = {
        {QN_HW_INIT_OBJECT_ROOT, qn_hw_root_decode},
        {QN_HW_INIT_OBJECT_RUNTIME, qn_hw_runtime_decode},
        {QN_HW_INIT_OBJECT_HARDWARE_DATA, qn_hw_hardware_data_decode},
        {QN_HW_INIT_OBJECT_POWER_PERF, qn_hw_power_perf_decode},
        {QN_HW_INIT_OBJECT_FIRMWARE_DATA, qn_hw_firmware_data_decode},
        {QN_HW_INIT_OBJECT_STATUS, qn_hw_status_decode},
    };
    for (unsigned i = 0; i < QN_ARRAY_SIZE(holders); i++) {
        const uint8_t *holder = init_object(firmware, holders[i].object);
        if (!holder)
            return false;
        holders[i].decode(holder, &firmware->init);
        /* Its version says what the rest means. */
        if (i == 0 && !QN_EXPECT(firmware, root, ROOT, holder, &firmware->init))
            return false;
    }
    return true;
}

static bool open_channel(struct qn_firmware *firmware, unsigned index,
                         const struct qn_hw_channel_inputs *in)
{
    size_t record_B = index == QN_CONTROL_CHANNEL ? QN_HW_CONTROL_SIZE_B : QN_HW_WORK_SIZE_B;
    uint8_t *state =
        (uint8_t *)qn_cells(firmware, in->state, QN_HW_RING_STATE_SIZE_B, "a channel's state");
    const uint8_t *ring = qn_object(firmware, in->ring, QN_HW_RING_SLOTS * record_B,
                                    QN_MAY_BE_CACHED, "a channel's ring");
    if (!state || !ring)
        return false;
    firmware->channels[index] = (struct qn_channel){
        .read.cell = (uint32_t *)(state + QN_HW_RING_STATE_READ_AT),
        .done.cell = (uint32_t *)(state + QN_HW_RING_STATE_DONE_AT),
        .write = (uint32_t *)(state + QN_HW_RING_STATE_WRITE_AT),
        .ring = ring,
    };
    return true;
}

static bool check_runtime(struct qn_firmware *firmware)
{
    const uint8_t *runtime = init_object(firmware, QN_HW_INIT_OBJECT_RUNTIME);
    uint8_t expected[QN_HW_RUNTIME_SIZE_B] = {0};
    struct qn_hw_channel_inputs channel;
    qn_hw_runtime_encode(expected, &firmware->init);
    for (unsigned i = 0; i <= QN_CONTROL_CHANNEL; i++) {
        size_t offset_B = QN_HW_CHANNELS_OFFSET + i * QN_HW_CHANNEL_SIZE_B;
        qn_hw_channel_decode(runtime + offset_B, &channel);
        qn_hw_channel_encode(expected + offset_B, &channel);
        if (!open_channel(firmware, i, &channel))
            return false;
    }
    firmware->init.control_state = channel.state;
    firmware->init.control_ring = channel.ring;
    return qn_expect(firmware, "runtime", runtime, expected, sizeof(expected), qn_hw_runtime_slots);
}

static bool check_window(struct qn_firmware *firmware, unsigned slot,
                         const struct qn_hw_window_inputs *window)
{
    uint64_t class =
        window->writable ? QN_HW_LEAF_FIRMWARE_DEVICE : QN_HW_LEAF_FIRMWARE_DEVICE_READ;
    for (uint64_t at_B = 0; at_B < window->size_B; at_B += QN_HW_PAGE_SIZE_B / 2) {
        uint64_t physical = window->physical + at_B / window->bank_B * QN_HW_WINDOW_BANK_STRIDE_B +
                            at_B % window->bank_B;
        uint64_t leaf = qn_firmware_leaf(firmware->memory, window->address + at_B);
        if (leaf != ((physical & QN_HW_UAT_ADDRESS_MASK) | class) ||
            (window->address - window->physical) % QN_HW_PAGE_SIZE_B)
            return qn_violation(firmware, "bad-pointer",
                                "window %u does not map the registers at %#" PRIx64, slot,
                                physical);
    }
    return true;
}

static bool expect_windows(struct qn_firmware *firmware, const uint8_t *found, uint8_t *expected)
{
    for (unsigned slot = 0; slot < QN_HW_WINDOW_SLOTS; slot++) {
        const struct qn_hw_window_info *info = qn_hw_window_info(slot);
        if (!info)
            continue;
        size_t offset_B = QN_HW_WINDOWS_OFFSET + slot * QN_HW_WINDOW_RECORD_SIZE_B;
        struct qn_hw_window_inputs window = {
            .physical = info->physical,
            .address =
                qn_hw_get(found + offset_B, QN_HW_WINDOW_RECORD_ADDRESS_AT, sizeof(uint64_t)),
            .size_B = info->size_B,
            .bank_B = info->bank_B,
            .tag = info->tag,
            .writable = info->writable,
        };
        qn_hw_window_record_encode(expected + offset_B, &window);
        if (!check_window(firmware, slot, &window))
            return false;
    }
    return true;
}

/* Voltages are calibrated for each chip, so only the machine's own will do. */
static void expect_states(const struct qn_machine_description *machine, unsigned top,
                          uint8_t *expected)
{
    const size_t word_B = sizeof(uint32_t);
    for (unsigned s = 0; s <= top; s++) {
        qn_hw_put(expected, QN_HW_STATE_FREQUENCIES_OFFSET + s * word_B, word_B,
                  machine->states[s].high_mhz);
        qn_hw_put(expected, QN_HW_STATE_LOW_FREQUENCIES_OFFSET + s * word_B, word_B,
                  machine->states[s].low_mhz);
        for (unsigned i = 0; i < QN_HW_STATE_VOLTAGE_COPIES; i++) {
            size_t at_B = (s * QN_HW_STATE_VOLTAGE_COPIES + i) * word_B;
            qn_hw_put(expected, QN_HW_STATE_CORE_VOLTAGES_OFFSET + at_B, word_B,
                      machine->states[s].core_mv);
            qn_hw_put(expected, QN_HW_STATE_SRAM_VOLTAGES_OFFSET + at_B, word_B,
                      machine->states[s].sram_mv);
        }
    }
}

static bool check_hardware_data(struct qn_firmware *firmware)
{
    const struct qn_machine_description *machine = firmware->memory->regions;
    const uint8_t *found = init_object(firmware, QN_HW_INIT_OBJECT_HARDWARE_DATA);
    uint8_t expected[QN_HW_HARDWARE_DATA_SIZE_B] = {0};
    firmware->init.top_state = QN_CLAMP(firmware->init.top_state, 1, machine->top_state);
    qn_hw_hardware_data_encode(expected, &firmware->init);
    expect_states(machine, (unsigned)firmware->init.top_state, expected);
    return expect_windows(firmware, found, expected) &&
           qn_expect(firmware, "hardware_data", found, expected, sizeof(expected),
                     qn_hw_hardware_data_slots);
}

static bool check_alias(struct qn_firmware *firmware, enum qn_hw_init_object object, uint64_t alias)
{
    return qn_gpu_buffer(firmware->memory, 0, alias, 1, QN_ACCESS_WRITE) ==
               init_object(firmware, object) ||
           qn_violation(firmware, "bad-pointer", "%#" PRIx64 " in context 0 is not the %s", alias,
                        qn_hw_init_object_name(object));
}

static bool check_the_rest(struct qn_firmware *firmware)
{
    struct qn_hw_init_inputs *init = &firmware->init;
    uint8_t *objects[QN_HW_INIT_OBJECTS];
    for (unsigned i = 0; i < QN_HW_INIT_OBJECTS; i++) {
        if (!(objects[i] = init_object(firmware, i)))
            return false;
    }
    const uint8_t *globals = objects[QN_HW_INIT_OBJECT_GLOBALS];
    uint64_t limit = qn_hw_get(globals, QN_HW_GLOBALS_STATE_LIMITS_AT, sizeof(uint32_t));
    init->state_limit = QN_CLAMP(limit / STATE_LIMIT_UNIT, 1, init->top_state);
    firmware->data = objects[QN_HW_INIT_OBJECT_FIRMWARE_DATA];
    firmware->power_requests =
        qn_cells(firmware, init->sram, sizeof(uint32_t), "the count of power requests");

    return firmware->power_requests && QN_EXPECT(firmware, globals, GLOBALS, globals, init) &&
           QN_EXPECT(firmware, power_perf, POWER_PERF, objects[QN_HW_INIT_OBJECT_POWER_PERF],
                     init) &&
           QN_EXPECT(firmware, status, STATUS, objects[QN_HW_INIT_OBJECT_STATUS], init) &&
           QN_EXPECT(firmware, firmware_data, FIRMWARE_DATA, firmware->data, init) &&
           check_alias(firmware, QN_HW_INIT_OBJECT_POOL_TABLE, init->pool_table_gpu) &&
           check_alias(firmware, QN_HW_INIT_OBJECT_MANAGER_TABLE, init->manager_table_gpu);
}

/* A ring is the object after its state. */
static struct qn_outbox open_outbox(struct qn_firmware *firmware, enum qn_hw_init_object state,
                                    uint32_t slots)
{
    uint8_t *cursors = init_object(firmware, state);
    return (struct qn_outbox){
        .read = (uint32_t *)(cursors + QN_HW_RING_STATE_READ_AT),
        .write.cell = (uint32_t *)(cursors + QN_HW_RING_STATE_WRITE_AT),
        .ring = init_object(firmware, state + 1),
        .slots = slots,
    };
}

bool qn_accept_init_data(struct qn_firmware *firmware, uint64_t root)
{
    firmware->init.root = root;
    if (!follow_pointers(firmware) || !check_runtime(firmware) || !check_hardware_data(firmware) ||
        !check_the_rest(firmware))
        return qn_report_locate(&firmware->violation, "init data");

    firmware->events = open_outbox(firmware, QN_HW_INIT_OBJECT_EVENT_STATE, QN_HW_RING_SLOTS);
    firmware->statistics = open_outbox(firmware, QN_HW_INIT_OBJECT_STATS_STATE, QN_HW_RING_SLOTS);
    firmware->trace = open_outbox(firmware, QN_HW_INIT_OBJECT_TRACE_STATE, QN_HW_TRACE_RING_SLOTS);
    firmware->initialised = true;
    qn_store_cell(init_object(firmware, QN_HW_INIT_OBJECT_STATUS) + QN_HW_STATUS_ACCEPTED_AT, 1);
    return true;
}
