/* Hands a command to the GPU model as the registers of a job. */
#include "base/clock.h"
#include "kernel/shim/command.h"
#include "sim/gpu/gpu.h"

static uint64_t grow_vertex_buffer(void *data, uint64_t needed_B)
{
    const uint64_t limit_B = (uint64_t)QN_HW_VERTEX_BUFFER_MAX_BLOCKS * QN_HW_VERTEX_BUFFER_BLOCK_B;
    struct qn_shim_space *space = data;

    while (space->vertex_buffer_B < QN_MIN(needed_B, limit_B))
        space->vertex_buffer_B =
            QN_MIN(space->vertex_buffer_B * QN_HW_VERTEX_BUFFER_GROWTH, limit_B);
    return space->vertex_buffer_B;
}

static struct qn_gpu_zls_buffer zls_buffer(const struct drm_asahi_zls_buffer *zls)
{
    return (struct qn_gpu_zls_buffer){zls->base, zls->comp_base, zls->stride, zls->comp_stride};
}

static bool run_render(struct qn_gpu *gpu, struct qn_shim_space *space,
                       const struct drm_asahi_cmd_render *cmd, struct qn_report *report)
{
    const struct qn_gpu_render_job job = {
        .vdm_stream = cmd->vdm_ctrl_stream_base,
        .scissor_base = cmd->isp_scissor_base,
        .depth_bias_base = cmd->isp_dbias_base,
        .occlusion_base = cmd->isp_oclqry_base,
        .width_px = cmd->width_px,
        .height_px = cmd->height_px,
        .layers = cmd->layers,
        .utile_width_px = cmd->utile_width_px,
        .utile_height_px = cmd->utile_height_px,
        .samples = cmd->samples,
        .sample_size_B = cmd->sample_size_B,
        .sample_positions = cmd->ppp_multisamplectl,
        .ppp_ctrl = cmd->ppp_ctrl,
        .merge_upper_x = cmd->isp_merge_upper_x,
        .merge_upper_y = cmd->isp_merge_upper_y,
        .depth = zls_buffer(&cmd->depth),
        .stencil = zls_buffer(&cmd->stencil),
        .zls_ctrl = cmd->zls_ctrl,
        .zls_pixels = cmd->isp_zls_pixels,
        .clear_depth = cmd->isp_bgobjdepth,
        .clear_values = cmd->isp_bgobjvals,
        .bg = cmd->bg.usc,
        .eot = cmd->eot.usc,
        .partial_bg = cmd->partial_bg.usc,
        .partial_eot = cmd->partial_eot.usc,
        .process_empty_tiles = cmd->flags & DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES,
        .depth_bias_is_int = cmd->flags & DRM_ASAHI_RENDER_DBIAS_IS_INT,
        .vertex_buffer = {space->vertex_buffer_B, grow_vertex_buffer, space},
    };
    return qn_gpu_render(gpu, &space->view, &job, NULL, report);
}

static bool run_compute(struct qn_gpu *gpu, struct qn_shim_space *space,
                        const struct drm_asahi_cmd_compute *cmd, struct qn_report *report)
{
    const struct qn_gpu_compute_job job = {cmd->cdm_ctrl_stream_base, cmd->cdm_ctrl_stream_end};
    return qn_gpu_compute(gpu, &space->view, &job, report);
}

/* The model interleaves a render's two stages, so both span the whole command. */
static void write_timestamps(const struct qn_shim_timestamp *timestamps)
{
    int64_t now_ns = qn_clock_ns();
    for (unsigned i = 0; i < QN_SHIM_STAGES; i++) {
        if (timestamps[i].buffer)
            memcpy(timestamps[i].buffer->bytes + timestamps[i].offset_B, &now_ns, sizeof(now_ns));
    }
}

bool qn_shim_run_command(struct qn_gpu *gpu, struct qn_shim_space *space,
                         const struct qn_shim_command *command, struct qn_report *report)
{
    write_timestamps(command->start);
    bool ok = command->type == DRM_ASAHI_CMD_RENDER
                  ? run_render(gpu, space, &command->render, report)
                  : run_compute(gpu, space, &command->compute, report);
    write_timestamps(command->end);
    return ok;
}
