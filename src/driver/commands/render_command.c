/* Fills in the UAPI's render command. */
#include "driver/commands/render_command.h"

#include <limits.h>
#include <math.h>

static struct drm_asahi_zls_buffer zls_buffer(const struct qn_zls_buffer *buffer, uint32_t layers)
{
    struct drm_asahi_zls_buffer out = {.base = buffer->address};
    if (layers > 1) {
        const struct qn_hw_zls_stride stride = {.layer_stride_B = buffer->layer_stride_B};
        qn_hw_zls_stride_pack(&out.stride, &stride);
    }
    return out;
}

static void set_depth_stencil(struct drm_asahi_cmd_render *command,
                              const struct qn_render_target *target,
                              const struct qn_render_actions *actions)
{
    struct qn_hw_zls_control control = {0};

    if (target->has_depth) {
        command->depth = zls_buffer(&actions->depth, target->layers);
        control.depth_load = actions->depth.load;
        control.depth_store = actions->depth.store;
        control.depth_format = target->depth_format;
        command->isp_bgobjdepth = fui(actions->clear_depth);
    }
    if (control.depth_format == QN_HW_DEPTH_FORMAT_UNORM16) {
        command->flags |= DRM_ASAHI_RENDER_DBIAS_IS_INT;
        command->isp_bgobjdepth =
            (uint32_t)lrint((double)fminf(fmaxf(actions->clear_depth, 0), 1) * UINT16_MAX);
    }
    if (target->has_stencil) {
        command->stencil = zls_buffer(&actions->stencil, target->layers);
        control.stencil_load = actions->stencil.load;
        control.stencil_store = actions->stencil.store;
    }
    if (target->has_depth || target->has_stencil) {
        const struct qn_hw_zls_size size = {
            actions->zls_width_px ? actions->zls_width_px : target->width_px,
            actions->zls_height_px ? actions->zls_height_px : target->height_px,
        };
        qn_hw_zls_size_pack(&command->isp_zls_pixels, &size);
    }
    qn_hw_zls_control_pack(&command->zls_ctrl, &control);
    qn_hw_background_values_pack(&command->isp_bgobjvals,
                                 &(struct qn_hw_background_values){actions->clear_stencil});
}

static uint64_t centred_positions(unsigned samples)
{
    uint64_t centre = qn_hw_samples_info(1)->positions, positions = 0;

    for (unsigned i = 0; i < samples; i++)
        positions |= centre << (CHAR_BIT * i);
    return positions;
}

void qn_render_command_init(struct drm_asahi_cmd_render *command,
                            const struct qn_render_target *target,
                            const struct qn_render_actions *actions)
{
    const struct qn_hw_samples_info *samples = qn_hw_samples_info(target->tile.samples);

    assert(samples && target->tile.sample_size_B <= samples->max_sample_size_B);
    *command = (struct drm_asahi_cmd_render){
        .flags = actions->process_empty_tiles ? DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES : 0,
        .isp_oclqry_base = actions->occlusion_address,
        .ppp_multisamplectl = actions->samples_at_centre ? centred_positions(target->tile.samples)
                                                         : samples->positions,
        .ppp_ctrl = QN_HW_PPP_CTRL,
        .width_px = (uint16_t)target->width_px,
        .height_px = (uint16_t)target->height_px,
        .layers = (uint16_t)target->layers,
        .utile_width_px = (uint8_t)samples->utile_width_px,
        .utile_height_px = (uint8_t)samples->utile_height_px,
        .samples = (uint8_t)target->tile.samples,
        .sample_size_B = (uint8_t)qn_tile_sample_size_B(target->tile),
        .isp_merge_upper_x = fui(QN_HW_MERGE_UPPER_SCALE / (float)target->width_px),
        .isp_merge_upper_y = fui(QN_HW_MERGE_UPPER_SCALE / (float)target->height_px),
        .bg.usc = actions->background,
        .eot.usc = actions->end_of_tile,
        .partial_bg.usc = actions->partial_background,
        .partial_eot.usc = actions->partial_end_of_tile,
    };
    set_depth_stencil(command, target, actions);
}
