/* Makes the keys of a draw's two programs from the bound state. */
#include "driver/vulkan/draw.h"
#include "vk_blend.h"

bool qn_vk_emulates_edges(const struct qn_vk_command_buffer *cmd, const struct qn_source *source)
{
    return source->summary.uses_samplers && qn_tables_emulate_edges(cmd->device->tables);
}

/* A library of vertex input may ask for it, and Mesa does not pass that on. Zeros are always right.
 */
bool qn_vk_zeroes_outside_vertices(const struct qn_vk_command_buffer *cmd)
{
    const struct vk_features *features = &cmd->device->vk.enabled_features;
    return features->robustBufferAccess2 || features->pipelineRobustness;
}

static void describe_blend(struct qn_blend_key *key, const struct vk_color_blend_state *state,
                           unsigned index, enum pipe_format format)
{
    const struct vk_color_blend_attachment_state *blend = &state->attachments[index];
    key->write_mask = state->color_write_enables & BITFIELD_BIT(index) ? blend->write_mask : 0;
    key->enabled = blend->blend_enable && key->write_mask && !state->logic_op_enable &&
                   !util_format_is_pure_integer(format);
    if (!key->enabled)
        return;
    key->rgb = (struct qn_blend_equation){vk_blend_op_to_pipe(blend->color_blend_op),
                                          vk_blend_factor_to_pipe(blend->src_color_blend_factor),
                                          vk_blend_factor_to_pipe(blend->dst_color_blend_factor)};
    key->alpha = (struct qn_blend_equation){vk_blend_op_to_pipe(blend->alpha_blend_op),
                                            vk_blend_factor_to_pipe(blend->src_alpha_blend_factor),
                                            vk_blend_factor_to_pipe(blend->dst_alpha_blend_factor)};
}

/* A pipeline that has no format for an attachment leaves it alone. */
static void describe_colours(const struct qn_vk_command_buffer *cmd, struct qn_fragment_key *key)
{
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    u_foreach_bit(i, dynamic->rp.attachments & MESA_VK_RP_ATTACHMENT_ANY_COLOR_BITS) {
        const unsigned attachment = cmd->state.rendering.subpass.colours[i];
        const unsigned location = dynamic->cal.color_map[i];
        if (attachment == QN_VK_NO_ATTACHMENT || location == MESA_VK_ATTACHMENT_UNUSED)
            continue;
        describe_blend(&key->blend[attachment], &dynamic->cb, i, key->tile.formats[attachment]);
        qn_set_colour_output(key, attachment, location);
    }
    key->logic_op_enabled = dynamic->cb.logic_op_enable;
    key->logic_op = key->logic_op_enabled ? vk_logic_op_to_pipe(dynamic->cb.logic_op) : 0;
}

/* Returns the shader, or an empty one if it could change nothing. */
static struct qn_source *make_fragment_key(const struct qn_vk_command_buffer *cmd,
                                           struct qn_fragment_key *key)
{
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    const struct qn_vk_shader *shader = cmd->state.graphics.shaders[MESA_SHADER_FRAGMENT];
    struct qn_source *empty = cmd->device->runtime->empty_fragment_shader;
    const uint32_t all_samples = BITFIELD_MASK(cmd->pass.target.samples);

    key->tile = cmd->pass.tile_format;
    if (qn_vk_discards(cmd))
        return empty;
    key->masks_samples = (dynamic->ms.sample_mask & all_samples) != all_samples;
    if (!shader)
        return empty;

    const struct qn_shader_summary *summary = &shader->source->summary;
    describe_colours(cmd, key);
    key->counts_invocations = cmd->state.counts.mask & BITFIELD_BIT(QN_COUNT_FRAGMENT_INVOCATIONS);
    key->alpha_to_coverage = dynamic->ms.alpha_to_coverage_enable;
    key->alpha_to_one = dynamic->ms.alpha_to_one_enable;
    if (!qn_fragment_has_effect(summary, key))
        return empty;

    key->masks_one_sample = true;
    key->emulates_edges = qn_vk_emulates_edges(cmd, shader->source);
    const struct qn_vk_shader *vertex = cmd->state.graphics.shaders[MESA_SHADER_VERTEX];
    if (!vertex || cmd->state.graphics.rasterised != vertex->source)
        key->primitive_ids = QN_PRIMITIVE_IDS_VARYING;
    if (shader->facts.shades_samples && key->tile.samples > 1) {
        key->rate = QN_SHADES_ONE_SAMPLE;
        key->masks_samples = true;
    }
    u_foreach_bit(input, summary->input_attachment_mask) {
        const unsigned attachment = qn_vk_input_attachment(cmd, input);
        if (attachment < QN_MAX_ATTACHMENTS && !(key->tile.spilled & BITFIELD_BIT(attachment)))
            key->tile_inputs[input] = 1 + attachment;
    }
    return shader->source;
}

static struct qn_attribute_key describe_attribute(const struct qn_vk_command_buffer *cmd,
                                                  const struct vk_vertex_attribute_state *attribute)
{
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    const struct vk_vertex_binding_state *binding = &dynamic->vi->bindings[attribute->binding];
    const uint64_t address = cmd->state.graphics.vertex_buffers[attribute->binding].address;
    const enum qn_attribute_step instanced =
        binding->divisor == 1 ? QN_STEP_INSTANCE : QN_STEP_DIVIDED;

    return (struct qn_attribute_key){
        .format = vk_format_to_pipe_format(attribute->format),
        .step = binding->input_rate == VK_VERTEX_INPUT_RATE_VERTEX ? QN_STEP_VERTEX : instanced,
        .alignment_B = qn_attribute_alignment_B(address + attribute->offset,
                                                dynamic->vi_binding_strides[attribute->binding]),
    };
}

void qn_vk_describe_attributes(const struct qn_vk_command_buffer *cmd,
                               const struct qn_source *source,
                               struct qn_attribute_key keys[QN_MAX_ATTRIBUTES])
{
    u_foreach_bit(i, source->summary.attribute_mask) {
        struct vk_vertex_attribute_state attribute;
        if (qn_vk_find_attribute(cmd->vk.dynamic_graphics_state.vi, i, &attribute))
            keys[i] = describe_attribute(cmd, &attribute);
    }
}

static void make_vertex_key(struct qn_vk_command_buffer *cmd, struct qn_vertex_key *key)
{
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    const struct qn_shader_summary *summary = &graphics->rasterised->summary;
    const bool draws_points = graphics->primitive == MESA_PRIM_POINTS ||
                              (graphics->primitive >= MESA_PRIM_TRIANGLES &&
                               dynamic->rs.polygon_mode == VK_POLYGON_MODE_POINT);

    qn_vk_describe_attributes(cmd, graphics->rasterised, key->attributes);
    graphics->reads_draw_parameters = summary->reads_draw_parameters;
    u_foreach_bit(i, summary->attribute_mask)
        graphics->reads_draw_parameters |= key->attributes[i].step != QN_STEP_VERTEX;
    key->zeroes_outside = qn_vk_zeroes_outside_vertices(cmd);
    key->varyings = graphics->fragment.program->info.fragment.varyings;
    key->point_size = draws_points ? QN_POINT_SIZE_SHADER : QN_POINT_SIZE_NONE;
    key->depth_is_zero_to_one = !dynamic->vp.depth_clip_negative_one_to_one;
    key->clip_distance_mask = BITFIELD_MASK(summary->clip_distances + summary->cull_distances);
    key->emulates_edges = qn_vk_emulates_edges(cmd, graphics->rasterised);
    key->has_first_layer = cmd->state.rendering.view_mask;
}

/* Returns false on failure. */
static bool update_stage(struct qn_vk_command_buffer *cmd, struct qn_vk_stage *stage,
                         struct qn_source *source, const struct qn_program_key *key,
                         unsigned values)
{
    if (stage->program && stage->source == source &&
        qn_program_keys_equal(&stage->program->key, key))
        return true;
    stage->source = source;
    stage->program = qn_vk_find_program(cmd, source, key);
    cmd->state.graphics.dirty |= values;
    return stage->program;
}

bool qn_vk_update_programs(struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    struct qn_program_key key;

    qn_program_key_init(&key, QN_PROGRAM_FRAGMENT);
    struct qn_source *fragment = make_fragment_key(cmd, &key.fragment);
    if (!update_stage(cmd, &graphics->fragment, fragment, &key, QN_VK_DIRTY_FRAGMENT_VALUES))
        return false;

    qn_program_key_init(&key, QN_PROGRAM_VERTEX);
    make_vertex_key(cmd, &key.vertex);
    return update_stage(cmd, &graphics->vertex, graphics->rasterised, &key,
                        QN_VK_DIRTY_VERTEX_VALUES);
}
