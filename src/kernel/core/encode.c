/* Encodes init data, work commands and pools. */
#include "kernel/core/encode.h"

#define WORD_B sizeof(uint32_t)

/* The inputs start with the objects' addresses, in the order of their numbers. */
_Static_assert(offsetof(struct qn_hw_init_inputs, manager_table) ==
                   QN_HW_INIT_OBJECT_MANAGER_TABLE * sizeof(uint64_t),
               "an address for each object");

uint64_t *qn_core_init_address(struct qn_hw_init_inputs *inputs, enum qn_hw_init_object object)
{
    return (uint64_t *)((uint8_t *)inputs + object * sizeof(uint64_t));
}

static void encode_channels(uint8_t *runtime, const struct qn_core_init_layout *layout)
{
    const struct qn_hw_channel_inputs control = {layout->objects.control_state,
                                                 layout->objects.control_ring};
    uint8_t *out = runtime + QN_HW_CHANNELS_OFFSET;

    for (unsigned int i = 0; i < QN_HW_WORK_CHANNELS; i++, out += QN_HW_CHANNEL_SIZE_B)
        qn_hw_channel_encode(out, &layout->channels[i]);
    qn_hw_channel_encode(out, &control);
}

static void encode_windows(uint8_t *hardware_data, const uint64_t *addresses)
{
    for (size_t slot = 0; slot < QN_HW_WINDOW_SLOTS; slot++) {
        const struct qn_hw_window_info *window = qn_hw_window_info(slot);
        if (!window)
            continue;
        const struct qn_hw_window_inputs inputs = {
            .physical = window->physical,
            .address = addresses[slot] + window->physical % QN_HW_PAGE_SIZE_B,
            .size_B = window->size_B,
            .bank_B = window->bank_B,
            .tag = window->tag,
            .writable = window->writable,
        };
        qn_hw_window_record_encode(
            hardware_data + QN_HW_WINDOWS_OFFSET + slot * QN_HW_WINDOW_RECORD_SIZE_B, &inputs);
    }
}

static void encode_state(void *out, size_t index, const struct qn_core_state *state)
{
    qn_hw_put(out, QN_HW_STATE_FREQUENCIES_OFFSET + index * WORD_B, WORD_B, state->high_mhz);
    qn_hw_put(out, QN_HW_STATE_LOW_FREQUENCIES_OFFSET + index * WORD_B, WORD_B, state->low_mhz);
    for (size_t i = 0; i < QN_HW_STATE_VOLTAGE_COPIES; i++) {
        size_t at = (index * QN_HW_STATE_VOLTAGE_COPIES + i) * WORD_B;
        qn_hw_put(out, QN_HW_STATE_CORE_VOLTAGES_OFFSET + at, WORD_B, state->core_mv);
        qn_hw_put(out, QN_HW_STATE_SRAM_VOLTAGES_OFFSET + at, WORD_B, state->sram_mv);
    }
}

void qn_core_encode_init(void *const objects[QN_HW_INIT_OBJECTS],
                         const struct qn_core_init_layout *layout,
                         const struct qn_core_state *states)
{
    const struct qn_hw_init_inputs *inputs = &layout->objects;
    void *hardware_data = objects[QN_HW_INIT_OBJECT_HARDWARE_DATA];

    qn_hw_root_encode(objects[QN_HW_INIT_OBJECT_ROOT], inputs);
    qn_hw_runtime_encode(objects[QN_HW_INIT_OBJECT_RUNTIME], inputs);
    encode_channels(objects[QN_HW_INIT_OBJECT_RUNTIME], layout);
    qn_hw_globals_encode(objects[QN_HW_INIT_OBJECT_GLOBALS], inputs);
    qn_hw_status_encode(objects[QN_HW_INIT_OBJECT_STATUS], inputs);
    qn_hw_firmware_data_encode(objects[QN_HW_INIT_OBJECT_FIRMWARE_DATA], inputs);
    qn_hw_power_perf_encode(objects[QN_HW_INIT_OBJECT_POWER_PERF], inputs);
    qn_hw_fragment_activity_encode(objects[QN_HW_INIT_OBJECT_FRAGMENT_ACTIVITY]);
    qn_hw_hardware_data_encode(hardware_data, inputs);
    encode_windows(hardware_data, layout->windows);
    for (size_t i = 0; i <= inputs->top_state; i++)
        encode_state(hardware_data, i, &states[i]);
}

static void encode_attachments(const struct qn_core_stage_work *stage, size_t offset)
{
    uint8_t *out = (uint8_t *)stage->sequence + offset;

    for (size_t i = 0; i < stage->inputs.attachments; i++)
        qn_hw_attachment_encode(out + i * QN_HW_ATTACHMENT_SIZE_B, &stage->attachments[i]);
}

void qn_core_encode_render(const struct qn_core_stage_work stages[2],
                           const struct qn_hw_render_inputs *render, enum qn_hw_value_set set)
{
    const struct qn_core_stage_work *vertex = &stages[QN_HW_ENGINE_VERTEX];
    const struct qn_core_stage_work *fragment = &stages[QN_HW_ENGINE_FRAGMENT];

    qn_hw_vertex_item_encode(vertex->item, &vertex->inputs, render, set);
    qn_hw_vertex_registers_encode((uint8_t *)vertex->item + QN_HW_VERTEX_REGISTERS_OFFSET,
                                  &vertex->inputs, render);
    qn_hw_vertex_sequence_encode(vertex->sequence, &vertex->inputs, render);
    encode_attachments(vertex, QN_HW_VERTEX_ATTACHMENTS_OFFSET);

    qn_hw_fragment_item_encode(fragment->item, &fragment->inputs, render, set);
    qn_hw_fragment_registers_encode((uint8_t *)fragment->item + QN_HW_FRAGMENT_REGISTERS_OFFSET,
                                    &fragment->inputs, render, set);
    qn_hw_fragment_sequence_encode(fragment->sequence, &fragment->inputs, render);
    encode_attachments(fragment, QN_HW_FRAGMENT_ATTACHMENTS_OFFSET);
}

void qn_core_encode_compute(const struct qn_core_stage_work *stage,
                            const struct qn_hw_compute_inputs *compute)
{
    qn_hw_compute_item_encode(stage->item, &stage->inputs, compute);
    qn_hw_compute_registers_encode((uint8_t *)stage->item + QN_HW_COMPUTE_REGISTERS_OFFSET,
                                   &stage->inputs, compute);
    qn_hw_compute_sequence_encode(stage->sequence, &stage->inputs, compute);
    encode_attachments(stage, QN_HW_COMPUTE_ATTACHMENTS_OFFSET);
}

void qn_core_encode_pool_lists(void *lists, uint64_t rows)
{
    uint64_t *free_list = lists;

    for (size_t page = 0; page < QN_HW_POOL_ROWS * QN_HW_POOL_ROW_B / QN_HW_POOL_PAGE_B; page++)
        free_list[page] = rows + page * QN_HW_POOL_PAGE_B;
    for (size_t row = 0; row < QN_HW_POOL_ROWS; row++) {
        qn_hw_put(lists, QN_HW_POOL_FREE_LIST_B + row * QN_HW_POOL_RUN_B, sizeof(uint64_t),
                  (rows + row * QN_HW_POOL_ROW_B) | QN_HW_POOL_RUN_TAG);
    }
}
