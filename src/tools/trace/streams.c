/* Tells the blocks of control streams apart. Unlike the simulator it takes them in any order, and
 * goes on after unknown bits. */
#include "tools/trace/streams.h"

#define ANY_BITS 32
/* A header that is further than this from all known ones is no record that we know. */
#define HEADER_TOLERANCE_BITS 1

const struct qn_hw_record *const qn_setting_records[QN_NUM_SETTINGS + 1] = {
    &qn_hw_vdm_restart_index_record, &qn_hw_vdm_vertex_state_record,
    &qn_hw_ppp_varyings_record,      &qn_hw_ppp_fragment_shader_record,
    &qn_hw_ppp_outputs_record,       &qn_hw_ppp_depth_stencil_record,
    &qn_hw_ppp_pass_record,          &qn_hw_ppp_viewports_record,
    &qn_hw_ppp_primitive_id_record,  &qn_hw_ppp_cull_record,
    &qn_hw_ppp_indices_record};

const struct qn_hw_record *qn_ppp_record(uint32_t header)
{
    return header ? qn_record_nearest(&qn_setting_records[QN_SETTING_PPP_RECORDS], header,
                                      HEADER_TOLERANCE_BITS)
                  : NULL;
}

static size_t read_state(const struct qn_gpu_memory *memory, uint64_t address, void *bytes,
                         size_t size_B)
{
    return qn_trace_state_read(memory->space, memory->store, address, bytes, size_B);
}

static bool find_page(const struct qn_gpu_memory *memory, uint64_t address, qn_page_id *contents)
{
    struct qn_trace_page page = {0};
    const bool is_mapped = qn_trace_state_page(memory->space, address, &page);
    *contents = page.contents;
    return is_mapped;
}

struct qn_gpu_memory qn_gpu_memory_of(const struct qn_trace_state *state,
                                      struct qn_page_store *store)
{
    return (struct qn_gpu_memory){read_state, state, store, state->pages.count * QN_PAGE_B,
                                  find_page};
}

static const struct qn_hw_record *vdm_record(uint32_t word)
{
    static const struct qn_hw_record *const states[] = {&qn_hw_vdm_vertex_state_record,
                                                        &qn_hw_vdm_restart_index_record, NULL};
    static const struct qn_hw_record *const draws[] = {
        &qn_hw_vdm_draw_record, &qn_hw_vdm_draw_indexed_record, &qn_hw_vdm_draw_indirect_record,
        &qn_hw_vdm_draw_indexed_indirect_record, NULL};

    switch (word >> QN_HW_STREAM_BLOCK_TYPE_SHIFT) {
    case QN_HW_VDM_BLOCK_PPP_UPDATE:
        return word ? &qn_hw_vdm_ppp_update_record : NULL;
    case QN_HW_VDM_BLOCK_BARRIER:
        return &qn_hw_vdm_barrier_record;
    case QN_HW_VDM_BLOCK_VERTEX_STATE:
        return qn_record_nearest(states, word, ANY_BITS);
    case QN_HW_VDM_BLOCK_INDEX_LIST:
        return qn_record_nearest(draws, word, ANY_BITS);
    case QN_HW_VDM_BLOCK_LINK:
        return &qn_hw_vdm_link_record;
    case QN_HW_VDM_BLOCK_TERMINATE:
        return &qn_hw_vdm_terminate_record;
    default:
        return NULL;
    }
}

static const struct qn_hw_record *cdm_record(const struct qn_stream_block *previous, uint32_t word)
{
    static const struct qn_hw_record *const sizes[] = {
        [QN_HW_CDM_MODE_DIRECT] = &qn_hw_cdm_direct_record,
        [QN_HW_CDM_MODE_INDIRECT] = &qn_hw_cdm_indirect_record,
        [QN_HW_CDM_MODE_INDIRECT_LOCAL] = &qn_hw_cdm_indirect_local_record,
    };
    static const struct qn_hw_record *const blocks[] = {
        [QN_HW_CDM_BLOCK_LAUNCH] = &qn_hw_cdm_launch_record,
        [QN_HW_CDM_BLOCK_LINK] = &qn_hw_cdm_link_record,
        [QN_HW_CDM_BLOCK_TERMINATE] = &qn_hw_cdm_terminate_record,
        [QN_HW_CDM_BLOCK_BARRIER] = &qn_hw_cdm_barrier_record,
    };
    if (previous->record == &qn_hw_cdm_launch_record) {
        uint64_t mode = qn_record_value(previous->record, previous->bytes, "mode");
        return mode < QN_ARRAY_SIZE(sizes) ? sizes[mode] : NULL;
    }
    if (word == QN_HW_CDM_LIGHT_BARRIER_HEADER)
        return &qn_hw_cdm_light_barrier_record;
    uint32_t type = word >> QN_HW_STREAM_BLOCK_TYPE_SHIFT;
    return word && type < QN_ARRAY_SIZE(blocks) ? blocks[type] : NULL;
}

static bool is_link(const struct qn_hw_record *record)
{
    return record == &qn_hw_vdm_link_record || record == &qn_hw_cdm_link_record;
}

static bool is_terminator(const struct qn_hw_record *record)
{
    return record == &qn_hw_vdm_terminate_record || record == &qn_hw_cdm_terminate_record;
}

/* A draw ends with its index list. A dispatch takes the barrier that follows it along. */
static uint32_t work_of(struct qn_stream_walk *walk, const struct qn_hw_record *record,
                        uint32_t word)
{
    if (is_link(record) || is_terminator(record) || record == &qn_hw_vdm_barrier_record)
        return QN_NO_WORK;
    if (walk->is_compute)
        return record == &qn_hw_cdm_launch_record ? walk->works++
               : walk->blocks                     ? walk->block.work
                                                  : QN_NO_WORK;
    return word >> QN_HW_STREAM_BLOCK_TYPE_SHIFT == QN_HW_VDM_BLOCK_INDEX_LIST ? walk->works++
                                                                               : walk->works;
}

static void note_settings(struct qn_stream_walk *walk, struct qn_stream_block *block, uint32_t word)
{
    const struct qn_hw_record *record = block->record;
    if (record == &qn_hw_vdm_ppp_update_record) {
        uint32_t header = 0;
        const uint64_t offset = qn_record_value(record, block->bytes, "record_offset");
        walk->memory->read(walk->memory, QN_HW_CONTEXT_BASE + offset, &header, sizeof(header));
        record = qn_ppp_record(header);
    }
    for (unsigned i = 0; i < QN_NUM_SETTINGS; i++)
        block->sets |= (uint32_t)(record == qn_setting_records[i]) << i;

    if (word >> QN_HW_STREAM_BLOCK_TYPE_SHIFT == QN_HW_VDM_BLOCK_INDEX_LIST) {
        const bool is_indexed = record == &qn_hw_vdm_draw_indexed_record ||
                                record == &qn_hw_vdm_draw_indexed_indirect_record;
        block->uses = ((1u << QN_NUM_SETTINGS) - 1) ^ (uint32_t)!is_indexed
                                                          << QN_SETTING_RESTART_INDEX;
    }
    if (walk->block.uses) {
        walk->set_earlier |= walk->set_now;
        walk->set_now = 0;
    }
    walk->set_now |= block->sets;
}

static bool end_early(struct qn_stream_walk *walk, const char *problem)
{
    walk->problem = problem;
    return false;
}

/* Brent's way to find a cycle. */
static bool follow_link(struct qn_stream_walk *walk)
{
    const struct qn_stream_block *link = &walk->block;
    walk->address =
        walk->is_compute
            ? qn_record_value(link->record, link->bytes, "target")
            : QN_HW_CONTEXT_BASE + qn_record_value(link->record, link->bytes, "target_offset");
    if (walk->links++ && walk->address == walk->remembered_target)
        return end_early(walk, "the stream's links run in a circle");
    if (__builtin_popcount(walk->links) == 1)
        walk->remembered_target = walk->address;
    return true;
}

bool qn_stream_walk_next(struct qn_stream_walk *walk)
{
    if (walk->problem || is_terminator(walk->block.record) ||
        (is_link(walk->block.record) && !follow_link(walk)))
        return false;

    struct qn_stream_block next = {.address = walk->address};
    size_t read_B = walk->memory->read(walk->memory, next.address, next.bytes, sizeof(next.bytes));
    uint32_t word;
    memcpy(&word, next.bytes, sizeof(word));
    next.record = walk->is_compute ? cdm_record(&walk->block, word) : vdm_record(word);
    if (read_B < (next.record ? next.record->size_B : sizeof(word)))
        return end_early(walk, "the stream leads to unmapped memory");
    if (!next.record)
        return end_early(walk,
                         word ? "no known block starts like this" : "the stream runs into zeros");

    next.work = work_of(walk, next.record, word);
    next.ends_segment = is_link(next.record) || is_terminator(next.record);
    if (!walk->is_compute)
        note_settings(walk, &next, word);
    walk->block = next;
    walk->address += next.record->size_B;
    walk->blocks++;
    return true;
}
