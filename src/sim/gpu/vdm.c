/* Parses the blocks of a VDM stream. */
#include "sim/gpu/vdm.h"

#include "hw/platform.h"
#include "sim/alter.h"
#include "sim/gpu/stage.h"
#include "sim/tolerance.h"

#include <inttypes.h>

#define MAX_DRAWS (1u << 22) /* the watchdog's limit */

/* The layouts of indirect arguments. */
struct draw_arguments {
    uint32_t count, instances, first_vertex, base_instance;
};

struct indexed_arguments {
    uint32_t count, instances, first_index, base_vertex, base_instance;
};

static bool check_counts(const struct qn_index_list *list, struct qn_report *report)
{
    return (list->count && list->instances) ||
           qn_report_fail(report, "zero-count", "a direct draw has %u vertices and %u instances",
                          list->count, list->instances);
}

static bool read_arguments(struct qn_vdm *vdm, uint64_t address, void *out, size_t size_B)
{
    return qn_copy_words(vdm->stream.space, &vdm->arrays, address, out, size_B,
                         "the indirect argument block", vdm->stream.report);
}

static bool pad_indices(struct qn_vdm *vdm, struct qn_index_list *list, uint64_t inside_B,
                        uint64_t size_B)
{
    uint8_t *padded = qn_arena_alloc(&vdm->render->gpu->state, size_B, sizeof(uint32_t));
    if (!padded)
        return qn_out_of_memory(vdm->stream.report);
    if (inside_B)
        qn_region_read(&list->indices, 0, padded, inside_B);
    memset(padded + inside_B, 0, size_B - inside_B);
    list->indices = (struct qn_region){.host = padded};
    return true;
}

/* The range is in whole words, from the one that holds the byte at `address`. */
static bool map_indices(struct qn_vdm *vdm, uint64_t address, uint32_t last_word,
                        uint32_t first_index, struct qn_index_list *list)
{
    const uint64_t start = address + ((uint64_t)first_index << list->size_log2);
    const uint64_t end = (address / sizeof(uint32_t) + last_word + 1) * sizeof(uint32_t);
    struct qn_report *report = vdm->stream.report;
    if (address % (1u << list->size_log2))
        return qn_report_fail(report, "misaligned", "the indices are not aligned to their size");
    if (last_word >= QN_HW_WINDOW_SIZE_B / sizeof(uint32_t))
        return qn_report_fail(report, "outside-window", "the indices span more than 4 GiB");

    list->indexed = true;
    if (!list->count || !list->instances)
        return true;

    /* One driver takes the rest to read as 0. Another does not trust the M4 with that. */
    const uint64_t size_B = (uint64_t)list->count << list->size_log2;
    const uint64_t inside_B = start < end ? QN_MIN(end - start, size_B) : 0;
    if (inside_B < size_B) {
        qn_report_fail(report, "index-range", "the %u indices from %u on leave their range",
                       list->count, first_index);
        if (!qn_tolerate(report))
            return false;
    }
    if (inside_B && !qn_region_map(vdm->stream.space, &vdm->indices, start, inside_B,
                                   QN_ACCESS_READ, &list->indices))
        return qn_report_fail(report, "unmapped", "the %u indices at %#" PRIx64 " are not mapped",
                              list->count, start);
    return inside_B == size_B || pad_indices(vdm, list, inside_B, size_B);
}

static bool read_direct(struct qn_vdm *vdm, struct qn_index_list *list)
{
    struct qn_hw_vdm_draw block;
    const void *bytes;
    if (!QN_STREAM_UNPACK(&vdm->stream, bytes, vdm_draw, QN_HW_VDM_DRAW_SIZE_B, &block))
        return false;
    *list = (struct qn_index_list){.primitive = block.primitive,
                                   .count = block.count,
                                   .instances = block.instances,
                                   .base_vertex = block.first_vertex};
    return check_counts(list, vdm->stream.report);
}

static bool read_indirect(struct qn_vdm *vdm, struct qn_index_list *list)
{
    struct qn_hw_vdm_draw_indirect block;
    struct draw_arguments arguments;
    const void *bytes;
    if (!QN_STREAM_UNPACK(&vdm->stream, bytes, vdm_draw_indirect, QN_HW_VDM_DRAW_INDIRECT_SIZE_B,
                          &block) ||
        !read_arguments(vdm, block.arguments, &arguments, sizeof(arguments)))
        return false;
    *list = (struct qn_index_list){.primitive = block.primitive,
                                   .count = arguments.count,
                                   .instances = arguments.instances,
                                   .base_vertex = arguments.first_vertex,
                                   .base_instance = arguments.base_instance};
    return true;
}

static bool read_indexed(struct qn_vdm *vdm, struct qn_index_list *list)
{
    struct qn_hw_vdm_draw_indexed block;
    const void *bytes;
    if (!QN_STREAM_UNPACK(&vdm->stream, bytes, vdm_draw_indexed, QN_HW_VDM_DRAW_INDEXED_SIZE_B,
                          &block))
        return false;
    *list = (struct qn_index_list){.primitive = block.primitive,
                                   .count = block.count,
                                   .instances = block.instances,
                                   .base_vertex = (uint32_t)block.base_vertex,
                                   .restart = block.restart,
                                   .size_log2 = block.index_size};
    return check_counts(list, vdm->stream.report) &&
           map_indices(vdm, block.indices, block.last_word, 0, list);
}

static bool read_indexed_indirect(struct qn_vdm *vdm, struct qn_index_list *list)
{
    struct qn_hw_vdm_draw_indexed_indirect block;
    struct indexed_arguments arguments;
    const void *bytes;
    if (!QN_STREAM_UNPACK(&vdm->stream, bytes, vdm_draw_indexed_indirect,
                          QN_HW_VDM_DRAW_INDEXED_INDIRECT_SIZE_B, &block) ||
        !read_arguments(vdm, block.arguments, &arguments, sizeof(arguments)))
        return false;
    *list = (struct qn_index_list){.primitive = block.primitive,
                                   .count = arguments.count,
                                   .instances = arguments.instances,
                                   .base_vertex = arguments.base_vertex,
                                   .base_instance = arguments.base_instance,
                                   .restart = block.restart,
                                   .size_log2 = block.index_size};
    return map_indices(vdm, block.indices, block.last_word, arguments.first_index, list);
}

static bool unknown_block(struct qn_stream *stream, uint32_t word)
{
    return qn_report_fail(stream->report, "unknown-block",
                          "%#010x at %#" PRIx64 " starts no known VDM block", word,
                          stream->address);
}

static bool read_index_list(struct qn_vdm *vdm, uint32_t word, struct qn_index_list *list)
{
    if (qn_hw_vdm_draw_matches(word))
        return read_direct(vdm, list);
    if (qn_hw_vdm_draw_indirect_matches(word))
        return read_indirect(vdm, list);

    const bool direct = qn_hw_vdm_draw_indexed_matches(word);
    if (!direct && !qn_hw_vdm_draw_indexed_indirect_matches(word))
        return unknown_block(&vdm->stream, word);
    if (!vdm->has_restart_index)
        return qn_report_fail(vdm->stream.report, "draw-sequence",
                              "the stream has not sent a restart index");
    if (!(direct ? read_indexed(vdm, list) : read_indexed_indirect(vdm, list)))
        return false;
    list->restart_index = vdm->state.restart.index;
    return true;
}

static bool read_vertex_state(struct qn_vdm *vdm, uint32_t word)
{
    struct qn_stream *stream = &vdm->stream;
    const void *bytes;
    if (qn_hw_vdm_restart_index_matches(word)) {
        vdm->has_restart_index = true;
        return QN_STREAM_UNPACK(stream, bytes, vdm_restart_index, QN_HW_VDM_RESTART_INDEX_SIZE_B,
                                &vdm->state.restart);
    }
    vdm->has_vertex_state = true;
    return QN_STREAM_UNPACK(stream, bytes, vdm_vertex_state, QN_HW_VDM_VERTEX_STATE_SIZE_B,
                            &vdm->state.vertex);
}

static const struct qn_sim_launch *find_launch(struct qn_vdm *vdm, enum qn_shader_stage stage,
                                               uint32_t offset)
{
    const uint32_t slot = offset / QN_HW_LAUNCH_ALIGN_B;
    struct qn_recent_launch *recent =
        &vdm->recent[stage == QN_SHADER_FRAGMENT]
                    [(slot ^ slot / QN_RECENT_LAUNCHES) % QN_RECENT_LAUNCHES];
    if (!recent->launch || recent->offset != offset) {
        recent->offset = offset;
        recent->launch = stage == QN_SHADER_FRAGMENT
                             ? qn_render_launch(vdm->render, stage, offset)
                             : qn_stage_launch(vdm->render->gpu, stage, offset);
    }
    return recent->launch;
}

static bool reads_textures(const struct qn_sim_launch *launch)
{
    return launch && launch->info->texture_site_count;
}

/* Without a barrier, textures, samplers, depth and stencil have been read stale. Apple's streams
 * have none, and draws of theirs that read none of those have run. */
static bool check_caches(const struct qn_vdm *vdm, const struct qn_sim_draw *draw)
{
    const struct qn_sim_render *render = vdm->render;
    if (vdm->had_barrier ||
        !(reads_textures(draw->vertex) || reads_textures(draw->fragment) ||
          reads_textures(render->bg) || render->depth.load || render->stencil.load))
        return true;
    return qn_report_fail(vdm->stream.report, "missing-barrier",
                          "the stream does not open with a barrier, so textures, depth and stencil "
                          "may be read stale");
}

static bool read_draw(struct qn_vdm *vdm, uint32_t word, struct qn_sim_draw *draw)
{
    struct qn_stream *stream = &vdm->stream;
    const struct qn_draw_records *records = &vdm->state;
    if (!draw)
        return qn_out_of_memory(stream->report);
    if (vdm->draws == MAX_DRAWS)
        return qn_report_fail(stream->report, "timeout", "the render has too many draws");
    if (!vdm->has_vertex_state)
        return qn_report_fail(stream->report, "draw-sequence",
                              "the stream has not sent the vertex state");

    *draw = (struct qn_sim_draw){.number = vdm->draws};
    if (!qn_check_ppp_complete(vdm) || !read_index_list(vdm, word, &draw->list))
        return false;
    if (qn_altered(QN_ALTER_VERTEX_ID))
        draw->list.base_vertex = 0;

    draw->vertex = find_launch(vdm, QN_SHADER_VERTEX, records->vertex.launch_offset);
    if (!draw->vertex)
        return false;
    draw->fragment = find_launch(vdm, QN_SHADER_FRAGMENT, records->shader.launch_offset);
    return draw->fragment && check_caches(vdm, draw) && qn_check_draw(vdm->render, records, draw) &&
           qn_read_draw_state(vdm, records, draw) && qn_read_coefficient_table(vdm, records, draw);
}

static enum qn_vdm_event fail_in_draw(struct qn_vdm *vdm)
{
    qn_report_locate(vdm->stream.report, "draw %u", vdm->draws);
    return QN_VDM_FAILED;
}

static enum qn_vdm_event next_draw(struct qn_vdm *vdm, uint32_t word,
                                   const struct qn_sim_draw **out)
{
    struct qn_sim_draw *draw = QN_ARENA_NEW(&vdm->render->gpu->state, struct qn_sim_draw, 1);
    if (!read_draw(vdm, word, draw))
        return fail_in_draw(vdm);
    vdm->draws++;
    *out = draw;
    return QN_VDM_DRAW;
}

static bool follow_link(struct qn_stream *stream)
{
    struct qn_hw_vdm_link link;
    const void *bytes;
    return QN_STREAM_UNPACK(stream, bytes, vdm_link, QN_HW_VDM_LINK_SIZE_B, &link) &&
           qn_stream_follow_link(stream, QN_HW_CONTEXT_BASE + link.target_offset);
}

static bool terminate(struct qn_vdm *vdm)
{
    struct qn_stream *stream = &vdm->stream;
    return qn_stream_expect(stream, QN_HW_VDM_TERMINATE_HEADER, "terminator") &&
           qn_stream_end_segment(stream) &&
           (vdm->draws ||
            qn_report_fail(stream->report, "no-draw", "a render without a draw hangs the GPU"));
}

static bool take_barrier(struct qn_vdm *vdm)
{
    memset(vdm->recent, 0, sizeof(vdm->recent));
    vdm->had_barrier = true;
    return qn_stream_expect(&vdm->stream, QN_HW_VDM_BARRIER_HEADER, "barrier");
}

enum qn_vdm_event qn_vdm_next(struct qn_vdm *vdm, const struct qn_sim_draw **draw)
{
    for (uint32_t word; qn_stream_peek(&vdm->stream, &word);) {
        switch (qn_block_type(word)) {
        case QN_HW_VDM_BLOCK_VERTEX_STATE:
            if (!read_vertex_state(vdm, word))
                return fail_in_draw(vdm);
            break;
        case QN_HW_VDM_BLOCK_PPP_UPDATE:
            if (!qn_read_ppp_update(vdm))
                return fail_in_draw(vdm);
            break;
        case QN_HW_VDM_BLOCK_LINK:
            if (!follow_link(&vdm->stream))
                return QN_VDM_FAILED;
            break;
        case QN_HW_VDM_BLOCK_INDEX_LIST:
            return next_draw(vdm, word, draw);
        case QN_HW_VDM_BLOCK_BARRIER:
            if (!take_barrier(vdm))
                return QN_VDM_FAILED;
            if (vdm->draws)
                return QN_VDM_BARRIER;
            break;
        case QN_HW_VDM_BLOCK_TERMINATE:
            return terminate(vdm) ? QN_VDM_END : QN_VDM_FAILED;
        default:
            unknown_block(&vdm->stream, word);
            return QN_VDM_FAILED;
        }
    }
    return QN_VDM_FAILED;
}

void qn_vdm_open(struct qn_vdm *vdm, struct qn_sim_render *render)
{
    struct qn_gpu *gpu = render->gpu;
    *vdm = (struct qn_vdm){
        .render = render,
        .stream = {.space = gpu->space,
                   .report = qn_gpu_report(gpu),
                   .address = render->job->vdm_stream},
    };
}
