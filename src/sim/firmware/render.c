/* Turns a render's two items into a job of the GPU.
 *
 * It reads the render's values from the first place that holds each, encodes both stages again from
 * those, and requires the very same bytes. So every copy and every derived register is checked. */
#include "sim/firmware/firmware.h"

#define SET QN_HW_VALUE_SET_BASELINE

static bool check_scene(struct qn_firmware *firmware, struct qn_hw_render_inputs *render)
{
    const uint8_t *scene =
        qn_object(firmware, render->scene, QN_HW_RENDER_SCENE_AREA_B, QN_UNCACHED, "the scene");
    if (!scene)
        return false;
    render->scene_word_firmware =
        qn_hw_get(scene, QN_HW_SCENE_SCENE_WORD_FIRMWARE_AT, sizeof(uint64_t));
    return QN_EXPECT(firmware, scene, SCENE, scene, render) &&
           qn_object(firmware, render->zeros, 1, QN_UNCACHED, "the zeroed area") &&
           qn_object(firmware, render->scene_word_firmware, 1, QN_UNCACHED, "the scene's word") &&
           qn_object(firmware, render->tail_cache_firmware, 1, QN_UNCACHED, "the tail cache");
}

static bool read_render(struct qn_fw_job *job, struct qn_hw_render_inputs *render)
{
    const struct qn_work *vertex = job->stages[0], *fragment = job->stages[1];
    struct qn_hw_stage_inputs stage = fragment->stage;
    qn_read_render_items(vertex->bytes, fragment->bytes, stage.usc_base, render);

    uint8_t first[QN_HW_VERTEX_ITEM_SIZE_B + QN_HW_VERTEX_SEQUENCE_SIZE_B] = {0};
    qn_hw_vertex_item_encode(first, &vertex->stage, render, SET);
    qn_hw_vertex_registers_encode(first + QN_HW_VERTEX_REGISTERS_OFFSET, &vertex->stage, render);
    qn_hw_vertex_sequence_encode(first + vertex->item_B, &vertex->stage, render);

    stage.context = vertex->stage.context;
    stage.generation = vertex->stage.generation;
    stage.pool = vertex->stage.pool;
    uint8_t second[QN_HW_FRAGMENT_ITEM_SIZE_B + QN_HW_FRAGMENT_SEQUENCE_SIZE_B] = {0};
    qn_hw_fragment_item_encode(second, &stage, render, SET);
    qn_hw_fragment_registers_encode(second + QN_HW_FRAGMENT_REGISTERS_OFFSET, &stage, render, SET);
    qn_hw_fragment_sequence_encode(second + fragment->item_B, &stage, render);

    /* The GPU takes this one from the register, which has fewer bits than the item's copy. */
    render->isp_oclqry_base =
        qn_hw_get(fragment->bytes + QN_HW_FRAGMENT_REGISTERS_OFFSET,
                  QN_HW_FRAGMENT_REGISTERS_ISP_OCLQRY_BASE_AT, sizeof(uint64_t));
    return qn_expect_command(job->firmware, vertex, first) &&
           qn_expect_command(job->firmware, fragment, second) && check_scene(job->firmware, render);
}

static bool use_buffers(struct qn_fw_job *job, const struct qn_hw_render_inputs *render)
{
    const struct qn_fw_job_buffer buffers[] = {
        {"the tile map", render->tilemap, qn_hw_render_tilemap_B(render)},
        {"the tail cache", render->tail_cache, qn_hw_render_tail_cache_B(render)},
        {"the heap metadata", render->heap, QN_HW_RENDER_HEAP_B},
        {"the layer metadata", render->layer_metadata, 1},
        {"the first preemption state", render->preempt_0, QN_HW_RENDER_PREEMPT_B},
        {"the second preemption state", render->preempt_1, QN_HW_RENDER_PREEMPT_B},
        {"the third preemption state", render->preempt_2, QN_HW_RENDER_PREEMPT_B},
        {"the fragment scratch", render->fragment_scratch, QN_HW_RENDER_SCRATCH_B},
        {"the scene's word", render->scene_word, QN_HW_RENDER_SCENE_WORD_B},
        {"the scene's record", render->scene_record, QN_HW_RENDER_SCENE_RECORD_B},
    };
    return qn_fw_job_use_buffers(job, buffers, QN_ARRAY_SIZE(buffers));
}

static struct qn_gpu_render_job registers_of(const struct qn_hw_render_inputs *render)
{
    const uint32_t aligned = ~(QN_HW_LAUNCH_ALIGN_B - 1);
    return (struct qn_gpu_render_job){
        .vdm_stream = render->vdm_ctrl_stream_base,
        .scissor_base = render->isp_scissor_base,
        .depth_bias_base = render->isp_dbias_base,
        .occlusion_base = render->isp_oclqry_base,
        .width_px = render->width_px,
        .height_px = render->height_px,
        .layers = render->layers,
        .utile_width_px = render->utile_width_px,
        .utile_height_px = render->utile_height_px,
        .samples = render->samples,
        .sample_size_B = render->sample_size_B,
        .sample_positions = render->ppp_multisamplectl,
        .ppp_ctrl = render->ppp_ctrl,
        .merge_upper_x = render->isp_merge_upper_x,
        .merge_upper_y = render->isp_merge_upper_y,
        .depth = {render->depth_base, render->depth_comp_base, render->depth_stride,
                  render->depth_comp_stride},
        .stencil = {render->stencil_base, render->stencil_comp_base, render->stencil_stride,
                    render->stencil_comp_stride},
        .zls_ctrl = render->zls_ctrl,
        .zls_pixels = render->isp_zls_pixels,
        .clear_depth = render->isp_bgobjdepth,
        .clear_values = render->isp_bgobjvals,
        .bg = render->bg_usc & aligned,
        .eot = render->eot_usc,
        .partial_bg = render->partial_bg_usc & aligned,
        .partial_eot = render->partial_eot_usc,
        .process_empty_tiles = render->process_empty_tiles,
        .depth_bias_is_int = render->depth_bias_is_int,
    };
}

/* Silicon writes a record for each partial render. This writes one for all of a render's. */
static bool trace_partial_render(struct qn_fw_job *job, uint32_t count)
{
    uint8_t record[QN_HW_EVENT_SIZE_B] = {0};
    qn_hw_partial_render_trace_encode(
        record, &(struct qn_hw_partial_render_inputs){count, job->stages[0]->stage.queue});
    job->interrupted = !qn_post(job->firmware, &job->firmware->trace, record);
    return !job->interrupted;
}

bool qn_run_render(struct qn_fw_job *job)
{
    struct qn_firmware *firmware = job->firmware;
    struct qn_hw_render_inputs render = {0};
    if (!read_render(job, &render))
        return false;

    struct qn_gpu_render_job registers = registers_of(&render);
    struct qn_vertex_buffer buffer;
    struct qn_gpu_render_counts counts;
    if (!qn_open_vertex_buffer(&buffer, job, &render, &registers.vertex_buffer) ||
        !qn_fw_job_begin(job) || !use_buffers(job, &render))
        return false;
    /* A render that ran out of memory completes in the usual way, with incomplete output. */
    if (!qn_gpu_render(firmware->gpu, &firmware->memory->job.view, &registers, &counts,
                       &job->failure))
        return buffer.gave_up;
    return !counts.partial_renders || trace_partial_render(job, counts.partial_renders);
}
