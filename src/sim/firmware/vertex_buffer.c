/* The managers of tiled vertex buffers, and their growth. The GPU model keeps its geometry in
 * memory of its own, and charges the bytes to the blocks that the host has supplied here. */
#include "sim/firmware/firmware.h"

#define BLOCK_PAGES (QN_HW_VERTEX_BUFFER_BLOCK_B / QN_HW_MANAGER_PAGE_B)
#define MAX_BLOCKS (QN_HW_MANAGER_PAGE_LIST_B / sizeof(uint32_t) / BLOCK_PAGES)

static uint8_t *descriptor_at(struct qn_firmware *firmware, uint64_t address)
{
    return qn_object(firmware, address, QN_HW_MANAGER_SIZE_B, QN_UNCACHED, "the manager");
}

static bool is_untouched(struct qn_firmware *firmware, const struct qn_manager *manager)
{
    const uint8_t *descriptor = descriptor_at(firmware, manager->in.address);
    return descriptor && qn_expect_untouched(firmware, "firmware-field", "a manager", descriptor,
                                             manager->image, sizeof(manager->image));
}

/* The host lists the pages of the first blocks, and the firmware those of the rest. */
static bool take_blocks(struct qn_firmware *firmware, const struct qn_hw_manager_inputs *in,
                        uint64_t first)
{
    const uint8_t *blocks = qn_object(firmware, in->block_list, in->blocks * sizeof(uint64_t),
                                      QN_UNCACHED, "the block list");
    uint32_t *pages = qn_cells(firmware, in->page_list, QN_HW_MANAGER_PAGE_LIST_B, "the page list");
    if (!blocks || !pages)
        return false;
    if (qn_gpu_buffer(firmware->memory, (unsigned)in->context, in->page_list_gpu,
                      QN_HW_MANAGER_PAGE_LIST_B, QN_ACCESS_WRITE) != pages)
        return qn_violation(firmware, "bad-pointer", "the GPU does not share the page list");

    for (uint64_t block = first; block < in->blocks; block++) {
        uint64_t page = qn_hw_get(blocks, block * sizeof(page), sizeof(page));
        if (!qn_gpu_buffer(firmware->memory, (unsigned)in->context,
                           QN_HW_COMPACT_BASE + page * QN_HW_MANAGER_PAGE_B,
                           QN_HW_VERTEX_BUFFER_BLOCK_B, QN_ACCESS_WRITE))
            return qn_violation(firmware, "bad-pointer",
                                "block %" PRIu64 " of the vertex buffer is not mapped", block);
        for (uint32_t *entry = pages + block * BLOCK_PAGES, i = 0; i < BLOCK_PAGES; i++) {
            if (first)
                entry[i] = (uint32_t)page + i;
            else if (entry[i] != page + i)
                return qn_violation(firmware, "wrong-value",
                                    "the page list disagrees with block %" PRIu64, block);
        }
    }
    return true;
}

/* Returns 0 unless both counts agree on a number from `least` up. */
static uint32_t offered_blocks(struct qn_firmware *firmware, uint64_t control, uint64_t least)
{
    const uint32_t *counts = qn_cells(firmware, control, 2 * sizeof(*counts), "the block control");
    if (!counts)
        return 0;
    uint32_t blocks = qn_load_cell(&counts[0]);
    if (blocks == qn_load_cell(&counts[1]) && blocks >= least && blocks <= MAX_BLOCKS)
        return blocks;
    return qn_violation(firmware, "wrong-value",
                        "the block control counts %u and %u blocks, not twice %" PRIu64 " to %zu",
                        blocks, qn_load_cell(&counts[1]), least, MAX_BLOCKS);
}

bool qn_init_manager(struct qn_firmware *firmware, const struct qn_work *work)
{
    struct qn_hw_manager_inputs in, item;
    qn_hw_manager_init_decode(work->bytes, &item);
    const uint8_t *descriptor = descriptor_at(firmware, item.address);
    if (!descriptor || !QN_EXPECT(firmware, manager_init, MANAGER_INIT, work->bytes, &item))
        return false;
    if (item.manager_slot >= QN_MANAGER_SLOTS || item.context >= QN_HW_UAT_CONTEXTS)
        return qn_violation(firmware, "wrong-value", "a manager's slot or context does not exist");

    in = item;
    qn_hw_manager_decode(descriptor, &in);
    in.manager_slot = item.manager_slot;
    struct qn_manager *manager = &firmware->managers[in.manager_slot];
    *manager = (struct qn_manager){.in = in};
    memcpy(manager->image, descriptor, sizeof(manager->image));
    uint32_t offered = offered_blocks(firmware, in.block_control, QN_MAX(in.blocks, 1));
    manager->in.blocks = offered;
    return offered && QN_EXPECT(firmware, manager, MANAGER, descriptor, &manager->in) &&
           take_blocks(firmware, &manager->in, 0);
}

static bool take_growth(struct qn_firmware *firmware, struct qn_manager *manager)
{
    uint64_t before = manager->in.blocks;
    uint32_t blocks = offered_blocks(firmware, manager->in.block_control, before + 1);
    if (!blocks || !is_untouched(firmware, manager))
        return false;
    manager->in.blocks = blocks;
    qn_hw_manager_encode(manager->image, &manager->in);
    uint8_t *descriptor = descriptor_at(firmware, manager->in.address);
    return descriptor && memcpy(descriptor, manager->image, sizeof(manager->image)) &&
           take_blocks(firmware, &manager->in, before);
}

static bool request_growth(struct qn_vertex_buffer *buffer)
{
    struct qn_firmware *firmware = buffer->job->firmware;
    struct qn_manager *manager = buffer->manager;
    const struct qn_hw_growth_inputs growth = {.context = manager->in.context,
                                               .manager_slot = manager->in.manager_slot,
                                               .request = manager->requests++,
                                               .halts = firmware->recoveries};
    uint8_t event[QN_HW_EVENT_SIZE_B] = {0};
    qn_hw_grow_event_encode(event, &growth);
    firmware->question = (struct qn_question){.opcode = QN_HW_CONTROL_GROW_REPLY};
    qn_hw_grow_reply_encode(firmware->question.reply, &growth);
    if (!qn_ask_host(firmware, event))
        return false;
    buffer->refused = !firmware->question.grown;
    return buffer->refused || take_growth(firmware, manager);
}

static bool report_out_of_memory(struct qn_vertex_buffer *buffer)
{
    struct qn_firmware *firmware = buffer->job->firmware;
    const struct qn_hw_stage_inputs *fragment = &buffer->job->stages[1]->stage;
    uint8_t event[QN_HW_EVENT_SIZE_B] = {QN_HW_EVENT_OUT_OF_MEMORY};
    qn_hw_put(event, QN_HW_EVENT_OUT_OF_MEMORY_FLAG_AT, sizeof(uint32_t), 1);
    qn_hw_put(event, QN_HW_EVENT_FAILED_EVENT_AT, sizeof(uint32_t), fragment->event);
    qn_hw_put(event, QN_HW_EVENT_FAILED_STAMP_AT, sizeof(uint32_t), fragment->stamp);
    firmware->question = (struct qn_question){.opcode = QN_HW_CONTROL_OUT_OF_MEMORY_REPLY};
    qn_hw_out_of_memory_reply_encode(
        firmware->question.reply,
        &(struct qn_hw_out_of_memory_inputs){fragment->queue, fragment->stamp});
    return qn_ask_host(firmware, event);
}

static uint64_t capacity_B(const struct qn_manager *manager)
{
    return manager->in.blocks * QN_HW_VERTEX_BUFFER_BLOCK_B;
}

/* After a refusal, silicon asks again three times a second. This waits for the next render. */
static uint64_t grow(void *data, uint64_t needed_B)
{
    struct qn_vertex_buffer *buffer = data;
    const struct qn_manager *manager = buffer->manager;
    while (capacity_B(manager) < needed_B && !buffer->refused && manager->in.blocks < MAX_BLOCKS) {
        if (!request_growth(buffer)) {
            buffer->job->interrupted = true;
            return QN_GPU_GIVE_UP;
        }
    }
    if (capacity_B(manager) >= needed_B || !buffer->job->firmware->settings.no_partial_renders)
        return capacity_B(manager);
    buffer->gave_up = true;
    buffer->job->interrupted = !report_out_of_memory(buffer);
    return QN_GPU_GIVE_UP;
}

bool qn_open_vertex_buffer(struct qn_vertex_buffer *buffer, struct qn_fw_job *job,
                           const struct qn_hw_render_inputs *render,
                           struct qn_gpu_vertex_buffer *registers)
{
    struct qn_firmware *firmware = job->firmware;
    struct qn_manager *manager = &firmware->managers[render->manager_slot % QN_MANAGER_SLOTS];
    if (!manager->in.address || manager->in.address != render->manager ||
        manager->in.manager_slot != render->manager_slot || manager->in.context != job->context)
        return qn_violation(
            firmware, "slot-conflict",
            "no initialisation item has put this context's manager in slot %" PRIu64,
            render->manager_slot);
    const uint32_t *counter =
        qn_cells(firmware, manager->in.counter, sizeof(*counter), "the manager's counter");
    if (!counter || !is_untouched(firmware, manager))
        return false;
    if (!qn_stamp_reached(qn_load_cell(counter), ++manager->renders))
        return qn_violation(firmware, "counter-not-raised",
                            "the manager's counter is %u at its render %u", qn_load_cell(counter),
                            manager->renders);

    *buffer = (struct qn_vertex_buffer){.job = job, .manager = manager};
    *registers = (struct qn_gpu_vertex_buffer){capacity_B(manager), grow, buffer};
    return true;
}
