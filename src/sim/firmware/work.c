/* Reads an item when it is announced, and keeps a copy that shows whether the host touches it. */
#include <stdlib.h>

#include "sim/firmware/firmware.h"

#define MAX_ATTACHMENTS 16

struct work_kind {
    enum qn_hw_engine engine;
    uint32_t item_B, sequence_B, sequence_at;
    uint32_t registers_at, registers_B, attachments_at;
    const struct qn_hw_slot *item_slots, *register_slots, *sequence_slots;
};

#define COMMAND(name, NAME)                                                                        \
    [QN_HW_ITEM_##NAME] = {QN_HW_ENGINE_##NAME,                                                    \
                           QN_HW_##NAME##_ITEM_SIZE_B,                                             \
                           QN_HW_##NAME##_SEQUENCE_SIZE_B,                                         \
                           QN_HW_##NAME##_ITEM_SEQUENCE_AT,                                        \
                           QN_HW_##NAME##_REGISTERS_OFFSET,                                        \
                           QN_HW_##NAME##_REGISTERS_SIZE_B,                                        \
                           QN_HW_##NAME##_ATTACHMENTS_OFFSET,                                      \
                           qn_hw_##name##_item_slots,                                              \
                           qn_hw_##name##_registers_slots,                                         \
                           qn_hw_##name##_sequence_slots}

static const struct work_kind kinds[] = {
    COMMAND(vertex, VERTEX),
    COMMAND(fragment, FRAGMENT),
    COMMAND(compute, COMPUTE),
    [QN_HW_ITEM_BARRIER] = {.item_B = QN_HW_BARRIER_SIZE_B},
    [QN_HW_ITEM_MANAGER_INIT] = {QN_HW_ENGINE_VERTEX, QN_HW_MANAGER_INIT_SIZE_B},
};

size_t qn_registers_end(const struct qn_work *work)
{
    return kinds[work->type].registers_at + kinds[work->type].registers_B;
}

/* The barrier between a render's stages is part of its command. */
unsigned qn_work_load(const struct qn_work *work)
{
    return qn_is_command(work) || (work->type == QN_HW_ITEM_BARRIER &&
                                   work->queue->channel % QN_HW_ENGINES != QN_HW_ENGINE_FRAGMENT);
}

static const uint8_t *live_item(struct qn_firmware *firmware, uint64_t address, uint32_t size_B)
{
    return qn_object(firmware, address, size_B, QN_UNCACHED, "the item");
}

static const uint8_t *live_sequence(struct qn_firmware *firmware, const struct qn_work *work)
{
    uint64_t address = qn_hw_get(work->bytes, kinds[work->type].sequence_at, sizeof(address));
    return qn_object(firmware, address, work->sequence_B, QN_UNCACHED, "the microsequence");
}

bool qn_work_is_untouched(struct qn_firmware *firmware, const struct qn_work *work)
{
    const uint8_t *item = live_item(firmware, work->address, work->item_B);
    if (!item ||
        !qn_expect_untouched(firmware, "early-reuse", "an item", item, work->bytes, work->item_B))
        return false;
    if (!qn_is_command(work))
        return true;
    const uint8_t *sequence = live_sequence(firmware, work);
    return sequence && qn_expect_untouched(firmware, "early-reuse", "a microsequence", sequence,
                                           work->bytes + work->item_B, work->sequence_B);
}

bool qn_expect_command(struct qn_firmware *firmware, const struct qn_work *work, uint8_t *expected)
{
    const struct work_kind *kind = &kinds[work->type];
    const uint8_t *found = work->bytes;
    for (unsigned i = 0; i < work->stage.attachments; i++) {
        size_t at_B = work->item_B + kind->attachments_at + i * QN_HW_ATTACHMENT_SIZE_B;
        struct qn_hw_attachment_inputs attachment = {
            qn_hw_get(found + at_B, QN_HW_ATTACHMENT_POINTER_AT, sizeof(uint64_t)),
            qn_hw_get(found + at_B, QN_HW_ATTACHMENT_LINES_AT, sizeof(uint32_t)) *
                QN_HW_ATTACHMENT_LINE_B,
        };
        qn_hw_attachment_encode(expected + at_B, &attachment);
    }
    return (qn_expect(firmware, "the", found + kind->registers_at, expected + kind->registers_at,
                      kind->registers_B, kind->register_slots) &&
            qn_expect(firmware, "the item", found, expected, work->item_B, kind->item_slots) &&
            qn_expect(firmware, "the microsequence", found + work->item_B, expected + work->item_B,
                      work->sequence_B, kind->sequence_slots)) ||
           qn_report_locate(&firmware->violation, "%s work", qn_hw_item_name(work->type));
}

static void decode_stage(struct qn_work *work)
{
    const uint8_t *item = work->bytes, *sequence = item + work->item_B;
    const uint8_t *registers = item + kinds[work->type].registers_at;
    struct qn_hw_stage_inputs *stage = &work->stage;
    union {
        struct qn_hw_render_inputs render;
        struct qn_hw_compute_inputs compute;
    } unused;

    if (work->type == QN_HW_ITEM_VERTEX) {
        qn_hw_vertex_sequence_decode(sequence, stage, &unused.render);
        qn_hw_vertex_registers_decode(registers, stage, &unused.render);
        qn_hw_vertex_item_decode(item, stage, &unused.render);
    } else if (work->type == QN_HW_ITEM_FRAGMENT) {
        qn_hw_fragment_sequence_decode(sequence, stage, &unused.render);
        qn_hw_fragment_registers_decode(registers, stage, &unused.render);
        qn_hw_fragment_item_decode(item, stage, &unused.render);
    } else {
        qn_hw_compute_sequence_decode(sequence, stage, &unused.compute);
        qn_hw_compute_registers_decode(registers, stage, &unused.compute);
        qn_hw_compute_item_decode(item, stage, &unused.compute);
    }

    /* What the firmware knows for itself is what the command must say. */
    stage->item = work->address;
    stage->queue = work->queue->address;
    stage->event = work->queue->event;
}

static bool take_stamp(struct qn_firmware *firmware, struct qn_fw_queue *queue,
                       const struct qn_hw_stage_inputs *stage)
{
    if (queue->stamp_cell && (stage->firmware_stamp != queue->stamp_cell ||
                              stage->stamp != (uint32_t)(queue->stamp + QN_HW_STAMP_STEP)))
        return qn_violation(firmware, "stamp-order",
                            "stamp %#" PRIx64 " at %#" PRIx64 " does not follow %#x at %#" PRIx64,
                            stage->stamp, stage->firmware_stamp, queue->stamp, queue->stamp_cell);
    queue->stamp = (uint32_t)stage->stamp;
    queue->stamp_cell = stage->firmware_stamp;
    return qn_cells(firmware, stage->firmware_stamp, sizeof(uint32_t), "the firmware stamp") &&
           qn_cells(firmware, stage->notify_stamp, sizeof(uint32_t), "the notify stamp");
}

static bool read_command(struct qn_firmware *firmware, struct qn_work *work)
{
    const uint8_t *sequence = live_sequence(firmware, work);
    if (!sequence)
        return false;
    memcpy(work->bytes + work->item_B, sequence, work->sequence_B);
    decode_stage(work);

    const struct qn_hw_stage_inputs *stage = &work->stage;
    if (stage->context == 0 || stage->context >= QN_HW_UAT_CONTEXTS || stage->generation == 0)
        return qn_violation(firmware, "bad-context",
                            "context %" PRIu64 " of generation %" PRIu64
                            " is no client's, so the work would be acknowledged but not run",
                            stage->context, stage->generation);
    if (stage->attachments > MAX_ATTACHMENTS)
        return qn_violation(firmware, "wrong-value", "it has more than %u attachments",
                            MAX_ATTACHMENTS);
    return take_stamp(firmware, work->queue, stage) && qn_link_notifier(firmware, work) &&
           qn_fw_pool_attach(firmware, work);
}

static bool read_barrier(struct qn_firmware *firmware, struct qn_work *work)
{
    qn_hw_barrier_decode(work->bytes, &work->barrier);
    work->barrier.with_compute = work->barrier.with_compute != 0;
    work->awaited = qn_cells(firmware, work->barrier.cell, sizeof(uint32_t), "the barrier's cell");
    return work->awaited && QN_EXPECT(firmware, barrier, BARRIER, work->bytes, &work->barrier);
}

static const struct work_kind *kind_at(struct qn_firmware *firmware,
                                       const struct qn_fw_queue *queue, uint64_t address)
{
    const uint8_t *item = live_item(firmware, address, sizeof(uint32_t));
    if (!item)
        return NULL;
    uint32_t type = (uint32_t)qn_hw_get(item, 0, sizeof(type));
    unsigned engine = queue->channel % QN_HW_ENGINES;
    if (type < QN_ARRAY_SIZE(kinds) && kinds[type].item_B &&
        (type == QN_HW_ITEM_BARRIER || kinds[type].engine == engine))
        return &kinds[type];
    qn_violation(firmware, "wrong-engine", "a %s queue takes no item of type %u",
                 qn_hw_engine_name(engine), type);
    return NULL;
}

struct qn_work *qn_read_work(struct qn_firmware *firmware, struct qn_fw_queue *queue,
                             uint64_t address)
{
    const struct work_kind *kind = kind_at(firmware, queue, address);
    const uint8_t *item = kind ? live_item(firmware, address, kind->item_B) : NULL;
    if (!item)
        return NULL;
    struct qn_work *work = malloc(sizeof(*work) + kind->item_B + kind->sequence_B);
    if (!work) {
        qn_violation(firmware, "out-of-memory", "the simulator ran out of memory");
        return NULL;
    }
    *work = (struct qn_work){.queue = queue,
                             .type = (enum qn_hw_item)(kind - kinds),
                             .address = address,
                             .item_B = kind->item_B,
                             .sequence_B = kind->sequence_B};
    memcpy(work->bytes, item, kind->item_B);
    if (qn_is_command(work) ? read_command(firmware, work)
                            : work->type != QN_HW_ITEM_BARRIER || read_barrier(firmware, work))
        return work;
    free(work);
    return NULL;
}
