/* Translates the state that is not code: the fixed function's, and the values of the two stages.
 * Vulkan numbers comparisons and stencil operations as the GPU does. */
#include "driver/vulkan/draw.h"
#include "driver/vulkan/formats.h"

static struct qn_raster_state translate_raster(const struct vk_rasterization_state *state,
                                               const struct vk_features *features)
{
    static const enum qn_hw_polygon_mode modes[] = {
        [VK_POLYGON_MODE_FILL] = QN_HW_POLYGON_MODE_FILL,
        [VK_POLYGON_MODE_LINE] = QN_HW_POLYGON_MODE_LINE,
        [VK_POLYGON_MODE_POINT] = QN_HW_POLYGON_MODE_POINT,
    };
    const bool is_bresenham = state->line.mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM;
    return (struct qn_raster_state){
        .cull_front = state->cull_mode & VK_CULL_MODE_FRONT_BIT,
        .cull_back = state->cull_mode & VK_CULL_MODE_BACK_BIT,
        .front_is_ccw = state->front_face == VK_FRONT_FACE_COUNTER_CLOCKWISE,
        .first_vertex_provokes =
            state->provoking_vertex == VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT,
        .depth_clamp = features->depthClipEnable ? !vk_rasterization_state_depth_clip_enable(state)
                                                 : state->depth_clamp_enable,
        .depth_is_unbounded = !state->depth_clamp_enable,
        .lines_cover_pixel = is_bresenham,
        .polygon_mode = modes[state->polygon_mode],
        .line_width_px = is_bresenham ? roundf(state->line.width) : state->line.width,
        .depth_bias = state->depth_bias.enable,
        .bias_units = state->depth_bias.constant_factor,
        .bias_is_exact = true,
        .bias_slope = state->depth_bias.slope_factor,
        .bias_clamp = state->depth_bias.clamp,
    };
}

static struct qn_hw_stencil translate_stencil(const struct vk_stencil_test_face_state *face)
{
    return (struct qn_hw_stencil){
        .write_mask = face->write_mask,
        .read_mask = face->compare_mask,
        .depth_pass = face->op.pass,
        .depth_fail = face->op.depth_fail,
        .stencil_fail = face->op.fail,
        .function = face->op.compare,
    };
}

/* A test is off unless both the subpass and the pipeline have its attachment. */
static struct qn_depth_stencil_state
translate_tests(const struct vk_dynamic_graphics_state *dynamic, uint32_t attachments)
{
    const struct vk_depth_stencil_state *state = &dynamic->ds;
    return (struct qn_depth_stencil_state){
        .depth_test = state->depth.test_enable && (attachments & QN_DEPTH_BIT) &&
                      (dynamic->rp.attachments & MESA_VK_RP_ATTACHMENT_DEPTH_BIT),
        .depth_write = state->depth.write_enable,
        .depth_function = (enum qn_hw_compare)state->depth.compare_op,
        .stencil_test = state->stencil.test_enable && (attachments & QN_STENCIL_BIT) &&
                        (dynamic->rp.attachments & MESA_VK_RP_ATTACHMENT_STENCIL_BIT),
        .stencil = {translate_stencil(&state->stencil.front),
                    translate_stencil(&state->stencil.back)},
        .stencil_reference = {state->stencil.front.reference, state->stencil.back.reference},
    };
}

/* The scissor also keeps draws inside the render area. */
static struct qn_window_transform translate_viewport(const VkViewport *viewport,
                                                     const VkRect2D *scissor, const VkRect2D *area)
{
    return (struct qn_window_transform){
        .viewport = {.translate_x = viewport->x + viewport->width / 2,
                     .scale_x = viewport->width / 2,
                     .translate_y = viewport->y + viewport->height / 2,
                     .scale_y = viewport->height / 2,
                     .translate_z = viewport->minDepth,
                     .scale_z = viewport->maxDepth - viewport->minDepth},
        .scissor = {MAX2(scissor->offset.x, area->offset.x),
                    MAX2(scissor->offset.y, area->offset.y),
                    MIN2(scissor->offset.x + scissor->extent.width,
                         area->offset.x + area->extent.width),
                    MIN2(scissor->offset.y + scissor->extent.height,
                         area->offset.y + area->extent.height)},
    };
}

static void update_viewports(struct qn_vk_command_buffer *cmd)
{
    const struct vk_viewport_state *state = &cmd->vk.dynamic_graphics_state.vp;
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    const unsigned count =
        graphics->vertex.source->summary.writes_viewport ? MAX2(state->viewport_count, 1) : 1;

    for (unsigned i = 0; i < count; i++) {
        graphics->viewports[i] = translate_viewport(&state->viewports[i], &state->scissors[i],
                                                    &cmd->state.rendering.area);
    }
    graphics->draw_state.viewport = graphics->viewports[0].viewport;
    graphics->draw_state.scissor = graphics->viewports[0].scissor;
    graphics->draw_state.scissor_test = true;
    graphics->draw_state.later_viewports = graphics->viewports + 1;
    graphics->draw_state.later_viewport_count = count - 1;
    if (graphics->vertex_values.vertex.last_viewport != count - 1) {
        graphics->vertex_values.vertex.last_viewport = count - 1;
        graphics->dirty |= QN_VK_DIRTY_VERTEX_VALUES;
    }
}

static uint32_t find_written(const struct qn_vk_graphics *graphics)
{
    const struct qn_depth_stencil_state *tests = &graphics->draw_state.depth_stencil;
    const struct qn_fragment_key *key = &graphics->fragment.program->key.fragment;
    uint32_t written = tests->depth_test && tests->depth_write ? QN_DEPTH_BIT : 0;

    for (const struct qn_hw_stencil *face = tests->stencil; face < tests->stencil + 2; face++) {
        if (tests->stencil_test && face->write_mask &&
            (face->depth_pass || face->depth_fail || face->stencil_fail))
            written |= QN_STENCIL_BIT;
    }
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        written |= key->blend[i].write_mask ? BITFIELD_BIT(i) : 0;
    return graphics->draw_state.raster.discard ? 0 : written;
}

static void update_fragment_values(struct qn_vk_command_buffer *cmd)
{
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    struct qn_fragment_values *values = &graphics->fragment_values;

    memcpy(values->blend_constant, dynamic->cb.blend_constants, sizeof(values->blend_constant));
    values->invocations_address = cmd->state.counts.addresses[QN_COUNT_FRAGMENT_INVOCATIONS];
    values->sample_mask = dynamic->ms.sample_mask;
    qn_limit_written_depth(&graphics->draw_state, dynamic->rs.depth_clamp_enable, values);
    qn_pass_describe_spills(&cmd->pass, values);
    if (graphics->fragment.program->info.resources.stage_values_size_B)
        graphics->dirty |= QN_VK_DIRTY_FRAGMENT_VALUES;
}

void qn_vk_update_fixed_function(struct qn_vk_command_buffer *cmd)
{
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    struct qn_draw_state *state = &graphics->draw_state;

    state->raster = translate_raster(&dynamic->rs, &cmd->device->vk.enabled_features);
    state->raster.discard = qn_vk_discards(cmd);
    state->depth_stencil = translate_tests(dynamic, cmd->state.rendering.subpass.attachments);
    update_viewports(cmd);
    update_fragment_values(cmd);
    graphics->attachments_written = find_written(graphics);
}

/* A divisor of 0 gives every instance the first element, as does one that no count reaches. */
bool qn_vk_find_attribute(const struct vk_vertex_input_state *input, unsigned location,
                          struct vk_vertex_attribute_state *out)
{
    const unsigned location_B = 16;
    const bool is_rest = !(input->attributes_valid & BITFIELD_BIT(location));
    if (is_rest && !(input->attributes_valid << 1 & BITFIELD_BIT(location)))
        return false;

    *out = input->attributes[location - is_rest];
    if (likely(!qn_vk_has_wide_channels(out->format)))
        return !is_rest;
    const unsigned size_B = vk_format_get_blocksize(out->format), start_B = is_rest * location_B;
    out->offset += start_B;
    out->format =
        size_B >= start_B + location_B ? VK_FORMAT_R32G32B32A32_UINT : VK_FORMAT_R32G32_UINT;
    return size_B > start_B;
}

void qn_vk_bind_attributes(const struct qn_vk_command_buffer *cmd, const struct qn_source *source,
                           struct qn_vertex_values *values)
{
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    const struct qn_vk_graphics *graphics = &cmd->state.graphics;

    u_foreach_bit(i, source->summary.attribute_mask) {
        struct vk_vertex_attribute_state found, *attribute = &found;
        if (!qn_vk_find_attribute(dynamic->vi, i, &found))
            continue;
        const struct qn_vk_range *buffer = &graphics->vertex_buffers[attribute->binding];
        const uint32_t divisor = dynamic->vi->bindings[attribute->binding].divisor;

        values->attributes[i] =
            qn_attribute_values(cmd->device->runtime, buffer->address, buffer->size_B,
                                attribute->offset, vk_format_get_blocksize(attribute->format),
                                dynamic->vi_binding_strides[attribute->binding]);
        values->divisors[i] = divisor ? divisor : UINT32_MAX;
    }
}
