/* Decodes control streams, and the state records that they point to. */
#include <inttypes.h>

#include "hw/packets.h"
#include "tools/trace/decoder.h"
#include "tools/trace/diff.h"

#define DRAW_ARGUMENT_WORDS 4
#define INDEXED_ARGUMENT_WORDS 5
#define GRID_WORDS 3

#define FIELD(name) qn_record_value(record, bytes, name)

/* ---- PPP records ---- */

/* Gives the address that follows them. */
static uint64_t add_array(struct qn_decoder *decoder, struct qn_node *parent,
                          const struct qn_hw_record *record, uint64_t address, uint64_t count)
{
    uint8_t bytes[QN_HW_MAX_RECORD_B];
    for (uint64_t i = 0; i < count; i++, address += record->size_B)
        qn_decoder_record(decoder, parent, record, address, bytes);
    return address;
}

static void add_viewports(struct qn_decoder *decoder, struct qn_node *node, uint64_t count)
{
    uint64_t address = node->address + node->size_B;
    address = add_array(decoder, node, &qn_hw_region_clip_record, address, count);
    address = add_array(decoder, node, &qn_hw_viewport_control_record, address, 1);
    add_array(decoder, node, &qn_hw_viewport_record, address, count);
}

static void add_coefficients(struct qn_decoder *decoder, struct qn_node *parent, uint64_t offset,
                             uint64_t bindings)
{
    uint8_t bytes[QN_HW_MAX_RECORD_B];
    struct qn_node *node = qn_decoder_record(decoder, parent, &qn_hw_coefficient_header_record,
                                             decoder->usc_base + offset, bytes);
    if (node)
        add_array(decoder, node, &qn_hw_coefficient_binding_record, node->address + node->size_B,
                  bindings);
}

static void add_array_entry(struct qn_decoder *decoder, struct qn_node *node,
                            const struct qn_hw_record *record, uint64_t base, uint64_t index)
{
    if (base)
        add_array(decoder, node, record, base + index * record->size_B, 1);
}

static void follow_ppp_record(struct qn_decoder *decoder, struct qn_node *node,
                              const uint8_t *bytes)
{
    const struct qn_hw_record *record = node->record;
    if (record == &qn_hw_ppp_viewports_record) {
        add_viewports(decoder, node, FIELD("count"));
    } else if (record == &qn_hw_ppp_fragment_shader_record) {
        if (FIELD("coefficients_offset"))
            add_coefficients(decoder, node, FIELD("coefficients_offset"), FIELD("bindings"));
        qn_decode_launch(decoder, node, "fragment launch", FIELD("launch_offset"));
    } else if (record == &qn_hw_ppp_indices_record) {
        add_array_entry(decoder, node, &qn_hw_scissor_record, decoder->arrays.scissors,
                        FIELD("scissor"));
        add_array_entry(decoder, node, &qn_hw_depth_bias_record, decoder->arrays.depth_biases,
                        FIELD("depth_bias"));
    }
}

static void add_ppp_record(struct qn_decoder *decoder, struct qn_node *parent, uint64_t address,
                           uint64_t length_words)
{
    uint8_t bytes[QN_HW_MAX_RECORD_B];
    uint32_t header = 0;
    decoder->memory.read(&decoder->memory, address, &header, sizeof(header));

    const struct qn_hw_record *record = qn_ppp_record(header);
    struct qn_node *node = record ? qn_decoder_record(decoder, parent, record, address, bytes)
                                  : qn_decoder_data(decoder, parent, "ppp record", address,
                                                    length_words * sizeof(header), length_words);
    if (record && node)
        follow_ppp_record(decoder, node, bytes);
    else if (!record && node->size_B)
        qn_node_problem(node, "no known record has the header 0x%08x", header);
}

/* ---- Blocks ---- */

static void add_arguments(struct qn_decoder *decoder, struct qn_node *node, uint64_t address,
                          size_t words)
{
    qn_decoder_data(decoder, node, "arguments", address, words * sizeof(uint32_t), words);
}

static void add_indices(struct qn_decoder *decoder, struct qn_node *node, const uint8_t *bytes)
{
    const struct qn_hw_record *record = node->record;
    uint64_t address = FIELD("indices");
    uint64_t size_B = (FIELD("last_word") + 1) * sizeof(uint32_t) - address % sizeof(uint32_t);
    if (record == &qn_hw_vdm_draw_indexed_record)
        size_B = QN_MIN(size_B, FIELD("count") << FIELD("index_size"));
    qn_decoder_data(decoder, node, "indices", address, size_B, 0);
}

static void follow_block(struct qn_decoder *decoder, struct qn_node *node, const uint8_t *bytes)
{
    const struct qn_hw_record *record = node->record;
    if (record == &qn_hw_vdm_vertex_state_record)
        qn_decode_launch(decoder, node, "vertex launch", FIELD("launch_offset"));
    else if (record == &qn_hw_cdm_launch_record)
        qn_decode_launch(decoder, node, "compute launch", FIELD("launch_offset"));
    else if (record == &qn_hw_vdm_ppp_update_record)
        add_ppp_record(decoder, node, QN_HW_CONTEXT_BASE + FIELD("record_offset"),
                       FIELD("length_words"));
    else if (record == &qn_hw_vdm_draw_indirect_record)
        add_arguments(decoder, node, FIELD("arguments"), DRAW_ARGUMENT_WORDS);
    else if (record == &qn_hw_vdm_draw_indexed_indirect_record)
        add_arguments(decoder, node, FIELD("arguments"), INDEXED_ARGUMENT_WORDS);
    else if (record == &qn_hw_cdm_indirect_record)
        add_arguments(decoder, node, FIELD("arguments"), GRID_WORDS);
    else if (record == &qn_hw_cdm_indirect_local_record)
        add_arguments(decoder, node, FIELD("arguments"), 2 * (size_t)GRID_WORDS);

    if (record == &qn_hw_vdm_draw_indexed_record ||
        record == &qn_hw_vdm_draw_indexed_indirect_record)
        add_indices(decoder, node, bytes);
}

static void add_block(struct qn_decoder *decoder, struct qn_node *parent,
                      const struct qn_stream_block *block)
{
    struct qn_node *node = qn_node_add(parent, QN_NODE_RECORD, block->record->name);
    node->address = block->address;
    node->size_B = block->record->size_B;
    qn_node_fill(node, block->record, block->bytes);
    follow_block(decoder, node, block->bytes);
}

/* ---- Draws and dispatches ---- */

static void begin_work(struct qn_decoder *decoder, struct qn_node *stream,
                       const struct qn_stream_walk *walk)
{
    const struct qn_fold fold = {decoder, *walk, .arrays = decoder->arrays};
    decoder->work = qn_node_add(stream, QN_NODE_GROUP, walk->is_compute ? "dispatch" : "draw");
    decoder->work->number = walk->block.work;
    decoder->work->fold = qn_trace_copy_of(&fold, sizeof(fold));
}

/* Names the state that a draw runs with, but did not send. */
static void add_kept_state(struct qn_node *draw, const struct qn_stream_walk *walk)
{
    const uint32_t kept = walk->block.uses & walk->set_earlier & ~walk->set_now;
    for (unsigned i = 0; i < QN_NUM_SETTINGS; i++) {
        if (kept >> i & 1)
            qn_node_text(draw, qn_setting_records[i]->name, QN_VALUE_REMARK, "as before");
    }
}

static void end_work(struct qn_decoder *decoder)
{
    struct qn_node *work = decoder->work;
    if (!work)
        return;
    work->fold->problems = qn_node_count_problems(work);
    qn_node_gather_extents(work, &work->fold->extents);
    if (decoder->flags & QN_DECODE_CONTENTS)
        qn_node_measure(work);
    qn_node_fold(work);
    decoder->work = NULL;
}

bool qn_node_unfold(struct qn_node *node)
{
    if (!node->is_folded)
        return false;
    struct qn_decoder *decoder = node->fold->decoder;
    struct qn_stream_walk walk = node->fold->walk;
    qn_decoder_refuel(decoder);
    decoder->arrays = node->fold->arrays;
    decoder->work = node;
    node->is_folded = false;
    do {
        if (walk.block.work == node->number)
            add_block(decoder, node, &walk.block);
    } while (node->children.count < node->fold->blocks && qn_stream_walk_next(&walk));
    decoder->work = NULL;
    if (decoder->flags & QN_DECODE_CONTENTS)
        qn_node_measure(node);
    return true;
}

void qn_decode_stream(struct qn_decoder *decoder, struct qn_node *parent, bool is_compute,
                      uint64_t address)
{
    struct qn_stream_walk walk = {
        .memory = &decoder->memory, .is_compute = is_compute, .address = address};
    const struct qn_stream_block *block = &walk.block;
    struct qn_node *stream =
        qn_node_add(parent, QN_NODE_GROUP, is_compute ? "cdm stream" : "vdm stream");

    stream->address = address;
    while (decoder->fuel-- > 0 && qn_stream_walk_next(&walk)) {
        if (block->work == QN_NO_WORK) {
            add_block(decoder, stream, block);
            continue;
        }
        if (!decoder->work || decoder->work->number != block->work) {
            end_work(decoder);
            begin_work(decoder, stream, &walk);
        }
        add_block(decoder, decoder->work, block);
        add_kept_state(decoder->work, &walk);
        decoder->work->fold->blocks++;
    }
    end_work(decoder);
    if (walk.problem) {
        struct qn_node *rest = qn_node_add(stream, QN_NODE_GROUP, "rest");
        rest->address = walk.address;
        qn_node_problem(rest, "%s", walk.problem);
    }
}
