/* Writes VDM streams. */
#include "driver/commands/vdm.h"

#include "driver/commands/emit.h"
#include "driver/commands/ppp.h"

#define FIRST_SEGMENT_B 2048u
#define MAX_SEGMENT_B 32768u

#define UPDATES_B (QN_HW_PPP_RECORDS * QN_HW_VDM_PPP_UPDATE_SIZE_B)
#define MAX_DRAW_B                                                                                 \
    (QN_HW_VDM_VERTEX_STATE_SIZE_B + UPDATES_B + QN_HW_VDM_RESTART_INDEX_SIZE_B +                  \
     QN_HW_VDM_DRAW_INDEXED_SIZE_B)

static void advance(struct qn_vdm_stream *stream, uint8_t *end)
{
    stream->free_B -= (uint32_t)(end - stream->next);
    stream->next = end;
}

static bool add_segment(struct qn_vdm_stream *stream, struct qn_pool *pool)
{
    uint32_t size_B = CLAMP(2 * stream->segment_B, FIRST_SEGMENT_B, MAX_SEGMENT_B);
    struct qn_span span =
        qn_pool_alloc(pool, size_B + QN_HW_STREAM_PAD_B, QN_HW_VDM_SEGMENT_ALIGN_B);
    if (!span.cpu)
        return false;

    if (stream->next)
        QN_EMIT(stream->next, vdm_link, VDM_LINK, .target_offset = qn_context_offset(span.gpu));
    else
        stream->address = span.gpu;
    stream->next = span.cpu;
    stream->free_B = size_B - QN_HW_VDM_LINK_SIZE_B;
    stream->segment_B = size_B;
    return true;
}

static bool reserve(struct qn_vdm_stream *stream, struct qn_pool *pool, uint32_t size_B)
{
    return likely(stream->free_B >= size_B) || add_segment(stream, pool);
}

bool qn_vdm_barrier(struct qn_vdm_stream *stream, struct qn_pool *pool)
{
    if (!reserve(stream, pool, QN_HW_VDM_BARRIER_SIZE_B))
        return false;
    qn_hw_vdm_barrier_pack(stream->next);
    advance(stream, stream->next + QN_HW_VDM_BARRIER_SIZE_B);
    return true;
}

void qn_vdm_terminate(struct qn_vdm_stream *stream)
{
    qn_hw_vdm_terminate_pack(stream->next);
}

/* The last word that may be fetched, counted from the one that holds the first index. */
static uint32_t last_index_word(const struct qn_draw *draw)
{
    uint64_t size_B = draw->index_limit_B;
    if (!draw->indirect_address)
        size_B = MIN2(size_B, (uint64_t)draw->count * draw->index_size_B);
    assert(size_B > 0);
    return (uint32_t)((draw->index_address % sizeof(uint32_t) + size_B - 1) / sizeof(uint32_t));
}

static uint8_t *pack_indexed(uint8_t *out, const struct qn_draw *draw)
{
    enum qn_hw_index_size size = (enum qn_hw_index_size)__builtin_ctz(draw->index_size_B);
    uint32_t all_ones = UINT32_MAX >> (32 - 8 * draw->index_size_B);
    /* The comparand has the width of an index, so a wider one would match the wrong index. */
    bool restart = draw->restart && draw->restart_index <= all_ones;

    QN_EMIT(out, vdm_restart_index, VDM_RESTART_INDEX,
            .index = restart ? draw->restart_index : all_ones);
    if (draw->indirect_address) {
        return QN_EMIT(out, vdm_draw_indexed_indirect, VDM_DRAW_INDEXED_INDIRECT,
                       .primitive = draw->primitive, .restart = restart, .index_size = size,
                       .indices = draw->index_address, .arguments = draw->indirect_address,
                       .last_word = last_index_word(draw));
    }
    return QN_EMIT(out, vdm_draw_indexed, VDM_DRAW_INDEXED, .primitive = draw->primitive,
                   .restart = restart, .index_size = size, .indices = draw->index_address,
                   .count = draw->count, .instances = draw->instances,
                   .base_vertex = draw->first_vertex, .last_word = last_index_word(draw));
}

static uint8_t *pack_index_list(uint8_t *out, const struct qn_draw *draw)
{
    if (draw->index_size_B)
        return pack_indexed(out, draw);
    if (draw->indirect_address) {
        return QN_EMIT(out, vdm_draw_indirect, VDM_DRAW_INDIRECT, .primitive = draw->primitive,
                       .arguments = draw->indirect_address);
    }
    return QN_EMIT(out, vdm_draw, VDM_DRAW, .primitive = draw->primitive, .count = draw->count,
                   .instances = draw->instances, .first_vertex = (uint32_t)draw->first_vertex);
}

bool qn_vdm_draw(struct qn_vdm_stream *stream, struct qn_pool *pool,
                 const struct qn_draw_state *state,
                 const uint32_t (*updates)[QN_HW_VDM_PPP_UPDATE_WORDS], const struct qn_draw *draw)
{
    if (!reserve(stream, pool, MAX_DRAW_B))
        return false;

    uint8_t *out = stream->next;
    uint32_t output_words = qn_output_words(state);
    QN_EMIT(out, vdm_vertex_state, VDM_VERTEX_STATE, .launch_offset = state->vertex.launch_offset,
            .output_words = output_words, .output_words_copy = output_words,
            .provoking_vertex = qn_provoking_vertex(state, draw->primitive),
            .generate_primitive_id = state->fragment.inputs.reads_primitive_id);
    memcpy(out, updates, UPDATES_B);
    advance(stream, pack_index_list(out + UPDATES_B, draw));
    return true;
}
