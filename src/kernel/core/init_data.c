/* Allocates, maps and fills in all that the firmware needs from its start. */
#include "kernel/core/private.h"

#define CHANNEL_RING_B ((size_t)QN_HW_RING_SLOTS * QN_HW_WORK_SIZE_B)

/* Nothing here governs the temperature, so the GPU keeps to its slowest state. */
#define STATE_LIMIT 1

static int create_spaces(struct qn_core *core)
{
    int error = qn_core_space_init(&core->window, core->host, &core->platform.l2);

    if (!error)
        error = qn_core_space_init(&core->context_0, core->host, NULL);
    return error ? error : qn_core_space_init(&core->empty_half, core->host, NULL);
}

static int create_objects(struct qn_core *core, struct qn_hw_init_inputs *inputs)
{
    for (unsigned int i = 0; i < QN_HW_INIT_OBJECTS; i++) {
        const struct qn_hw_init_object_info *info = qn_hw_init_object_info(i);
        unsigned int flags = QN_BLOCK_FIRMWARE | (info->cached ? QN_BLOCK_CACHED : 0) |
                             (info->shared ? QN_BLOCK_ALIASED : 0);
        int error = qn_core_block_create(core, NULL, info->size_B, flags, &core->objects[i]);
        if (error)
            return error;
        *qn_core_init_address(inputs, i) = core->objects[i]->firmware.start;
    }
    inputs->pool_table_gpu = core->objects[QN_HW_INIT_OBJECT_POOL_TABLE]->gpu.start;
    inputs->manager_table_gpu = core->objects[QN_HW_INIT_OBJECT_MANAGER_TABLE]->gpu.start;
    core->control.state = core->objects[QN_HW_INIT_OBJECT_CONTROL_STATE]->pages.cpu;
    core->control.records = core->objects[QN_HW_INIT_OBJECT_CONTROL_RING]->pages.cpu;
    return 0;
}

static int create_channels(struct qn_core *core, struct qn_hw_channel_inputs *inputs)
{
    struct qn_core_device_memory *memory;
    int error = qn_core_block_create(core, NULL, sizeof(*memory), QN_BLOCK_FIRMWARE, &core->memory);

    if (!error) {
        error = qn_core_block_create(core, NULL, QN_HW_WORK_CHANNELS * CHANNEL_RING_B,
                                     QN_BLOCK_FIRMWARE | QN_BLOCK_CACHED, &core->channel_rings);
    }
    if (error)
        return error;

    memory = core->memory->pages.cpu;
    for (size_t i = 0; i < QN_HW_WORK_CHANNELS; i++) {
        struct qn_core_channel *channel = &core->channels[i];
        channel->state = memory->channels[i].state;
        channel->records = (uint8_t *)core->channel_rings->pages.cpu + i * CHANNEL_RING_B;
        inputs[i].state = qn_core_address_of(core->memory, channel->state);
        inputs[i].ring = qn_core_address_of(core->channel_rings, channel->records);
    }
    return 0;
}

/* The banks of a window lie far apart, and the firmware sees them side by side. */
static int map_registers(struct qn_core *core, struct qn_core_range *range,
                         const struct qn_hw_window_info *window, uint64_t leaf)
{
    uint64_t lead_B = window->physical % QN_HW_PAGE_SIZE_B;
    uint64_t bank_B = qn_core_align(lead_B + window->bank_B, QN_HW_PAGE_SIZE_B);
    uint64_t banks = window->size_B / window->bank_B;
    int error = qn_core_range_alloc(&core->window_heap, range, banks * bank_B, QN_HW_PAGE_SIZE_B);

    if (!error)
        error = qn_core_space_reserve(&core->window, range->start, range->size_B, true);
    for (uint64_t i = 0; !error && i < banks; i++) {
        qn_core_space_fill(&core->window, range->start + i * bank_B, bank_B,
                           (window->physical - lead_B + i * QN_HW_WINDOW_BANK_STRIDE_B) | leaf,
                           QN_HW_PAGE_SIZE_B);
    }
    return error;
}

static int map_windows(struct qn_core *core, struct qn_core_init_layout *layout)
{
    static const struct qn_hw_window_info sram = {
        .physical = QN_HW_SRAM_BASE, .size_B = QN_HW_SRAM_SIZE_B, .bank_B = QN_HW_SRAM_SIZE_B};
    int error = map_registers(core, &core->sram, &sram, QN_HW_LEAF_FIRMWARE);

    layout->objects.sram = core->sram.start;
    for (unsigned int slot = 0; !error && slot < QN_HW_WINDOW_SLOTS; slot++) {
        const struct qn_hw_window_info *window = qn_hw_window_info(slot);
        if (!window)
            continue;
        error = map_registers(core, &core->windows[slot], window,
                              window->writable ? QN_HW_LEAF_FIRMWARE_DEVICE
                                               : QN_HW_LEAF_FIRMWARE_DEVICE_READ);
        layout->windows[slot] = core->windows[slot].start;
    }
    return error;
}

static void encode(struct qn_core *core, struct qn_core_init_layout *layout)
{
    void *objects[QN_HW_INIT_OBJECTS];

    for (unsigned int i = 0; i < QN_HW_INIT_OBJECTS; i++)
        objects[i] = core->objects[i]->pages.cpu;
    layout->objects.top_state = core->platform.top_state;
    layout->objects.state_limit = STATE_LIMIT;
    layout->objects.watchdog = 1;
    qn_core_encode_init(objects, layout, core->platform.states);
}

int qn_core_init_data_create(struct qn_core *core)
{
    struct qn_core_init_layout *layout = qn_host_alloc(core->host, sizeof(*layout), true);
    int error = layout ? create_spaces(core) : -ENOMEM;

    if (!error)
        error = create_objects(core, &layout->objects);
    if (!error)
        error = create_channels(core, layout->channels);
    if (!error)
        error = map_windows(core, layout);
    if (!error)
        encode(core, layout);
    qn_host_free(core->host, layout);
    return error;
}

void qn_core_init_data_destroy(struct qn_core *core)
{
    for (unsigned int i = 0; i < QN_HW_INIT_OBJECTS; i++)
        qn_core_block_destroy(core->objects[i]);
    qn_core_block_destroy(core->channel_rings);
    qn_core_block_destroy(core->memory);
    qn_core_space_finish(&core->window);
    qn_core_space_finish(&core->context_0);
    qn_core_space_finish(&core->empty_half);
}
