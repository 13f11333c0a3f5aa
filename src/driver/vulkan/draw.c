/* Finds a draw's pass, brings what is dirty up to date, and records the draw for each shaded
 * sample. */
#include "driver/vulkan/draw.h"

enum mesa_prim qn_vk_drawn_primitive(const struct qn_vk_command_buffer *cmd)
{
    static const uint8_t primitives[] = {
        [VK_PRIMITIVE_TOPOLOGY_POINT_LIST] = MESA_PRIM_POINTS,
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST] = MESA_PRIM_LINES,
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP] = MESA_PRIM_LINE_STRIP,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST] = MESA_PRIM_TRIANGLES,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP] = MESA_PRIM_TRIANGLE_STRIP,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN] = MESA_PRIM_TRIANGLE_FAN,
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY] = MESA_PRIM_LINES_ADJACENCY,
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY] = MESA_PRIM_LINE_STRIP_ADJACENCY,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY] = MESA_PRIM_TRIANGLES_ADJACENCY,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY] = MESA_PRIM_TRIANGLE_STRIP_ADJACENCY,
        [VK_PRIMITIVE_TOPOLOGY_PATCH_LIST] = MESA_PRIM_PATCHES,
        [VK_PRIMITIVE_TOPOLOGY_META_RECT_LIST_MESA] = MESA_PRIM_TRIANGLES,
    };
    return primitives[cmd->vk.dynamic_graphics_state.ia.primitive_topology];
}

/* ---- Whether the open pass can take the draw ---- */

bool qn_vk_shaders_write_memory(const struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_shader *const *shaders = cmd->state.graphics.shaders;
    bool writes = false;
    for (unsigned i = 0; i < QN_VK_GRAPHICS_STAGES; i++)
        writes |= shaders[i] && shaders[i]->source->summary.writes_memory;
    return writes;
}

static bool shaders_read_images(const struct qn_vk_command_buffer *cmd)
{
    struct qn_vk_shader *const *shaders = cmd->state.graphics.shaders;
    bool reads = false;
    for (unsigned i = 0; i < QN_VK_GRAPHICS_STAGES; i++)
        reads |= shaders[i] && shaders[i]->facts.reads_images;
    return reads;
}

/* Shaders cannot read depth or stencil from the tile, nor a spilled colour in order. */
static uint32_t inputs_from_memory(const struct qn_vk_command_buffer *cmd)
{
    const uint32_t tested = QN_DEPTH_BIT | QN_STENCIL_BIT;
    const struct qn_vk_shader *shader = cmd->state.graphics.shaders[MESA_SHADER_FRAGMENT];
    if (!shader)
        return 0;
    uint32_t read = shader->facts.reads_unnumbered_input ? tested : 0;
    u_foreach_bit(input, shader->source->summary.input_attachment_mask) {
        const unsigned attachment = qn_vk_input_attachment(cmd, input);
        if (attachment != QN_VK_NO_ATTACHMENT)
            read |= attachment < QN_MAX_ATTACHMENTS ? BITFIELD_BIT(attachment) : tested;
    }
    return read & (tested | cmd->pass.tile_format.spilled);
}

/* A load's clear comes before every read, with no barrier. */
static const char *reason_to_split(struct qn_vk_command_buffer *cmd)
{
    const struct qn_vk_rendering *rendering = &cmd->state.rendering;
    const uint32_t unseen = rendering->has_barrier ? rendering->written : rendering->load_clears;

    if (qn_render_is_full(cmd->pass.render))
        return "it is full";
    if (rendering->barrier_follows_stores ||
        (rendering->has_barrier &&
         (qn_vk_shaders_write_memory(cmd) || cmd->state.graphics.xfb.counters_address)))
        return "a barrier orders stores to memory";
    if ((rendering->barrier_shows_to_images || (unseen & rendering->fed_back)) &&
        shaders_read_images(cmd))
        return "a texture may read an attachment";
    if (unseen && (unseen & inputs_from_memory(cmd)))
        return "an input attachment is not in the tile";
    return qn_vk_count_occlusion(cmd) ? NULL : "its occlusion counters are used up";
}

bool qn_vk_find_pass(struct qn_vk_command_buffer *cmd)
{
    const struct qn_vk_rendering *rendering = &cmd->state.rendering;
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    unsigned samples = rendering->target.samples;
    if (!rendering->target.mask && !qn_vk_discards(cmd)) {
        samples = dynamic->ms.rasterization_samples;
        for (unsigned i = 0; i < dynamic->vp.scissor_count; i++)
            qn_vk_reach(cmd, &dynamic->vp.scissors[i]);
    }

    if (cmd->job.out_of_memory || !qn_vk_open_pass(cmd, MAX2(samples, 1)))
        return false;
    const char *why = reason_to_split(cmd);
    if (likely(!why))
        return true;
    qn_vk_split_pass(cmd, why);
    return qn_vk_open_pass(cmd, MAX2(samples, 1)) && qn_vk_count_occlusion(cmd);
}

/* ---- State ---- */

static bool update_state(struct qn_vk_command_buffer *cmd)
{
    struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    const unsigned of_all = QN_VK_DIRTY_SHADERS | QN_VK_DIRTY_PASS;
    const bool changed = (graphics->dirty & of_all) || vk_dynamic_graphics_state_any_dirty(dynamic);
    const bool vertices_changed = (graphics->dirty & (of_all | QN_VK_DIRTY_VERTEX_BUFFERS)) ||
                                  BITSET_TEST(dynamic->dirty, MESA_VK_DYNAMIC_VI) ||
                                  BITSET_TEST(dynamic->dirty, MESA_VK_DYNAMIC_VI_BINDING_STRIDES);

    if ((changed || vertices_changed) && !qn_vk_update_programs(cmd))
        return false;
    if (changed)
        qn_vk_update_fixed_function(cmd);
    if (vertices_changed) {
        graphics->vertex_values.vertex.point_size = 1;
        graphics->vertex_values.vertex.last_layer = cmd->pass.target.layers - 1;
        qn_vk_bind_attributes(cmd, graphics->vertex.source, &graphics->vertex_values.vertex);
        graphics->dirty |= QN_VK_DIRTY_VERTEX_VALUES;
    }
    graphics->dirty &= QN_VK_DIRTY_VERTEX_VALUES | QN_VK_DIRTY_FRAGMENT_VALUES;
    vk_dynamic_graphics_state_clear_dirty(dynamic);
    return true;
}

/* Returns true, with a new launch, unless the last one serves. */
static bool launch_stage(struct qn_vk_command_buffer *cmd, struct qn_vk_stage *stage, bool is_dirty,
                         const void *values, uint32_t *launch)
{
    const struct qn_shader_resources *resources = &stage->program->info.resources;
    uint64_t roots[QN_ROOT_COUNT] = {[QN_ROOT_STAGE_VALUES] = stage->roots[QN_ROOT_STAGE_VALUES]};

    if (is_dirty)
        roots[QN_ROOT_STAGE_VALUES] =
            qn_job_upload(&cmd->job, values, resources->stage_values_size_B);
    qn_vk_fill_roots(cmd, QN_VK_POINT_GRAPHICS, roots);
    u_foreach_bit(root, resources->root_mask)
        is_dirty |= roots[root] != stage->roots[root];
    if (!is_dirty)
        return false;
    memcpy(stage->roots, roots, sizeof(roots));
    *launch = qn_pass_launch(&cmd->pass, stage->program, roots);
    return true;
}

struct recording {
    struct qn_vk_command_buffer *cmd;
    const struct qn_draw *draw;
};

static void record(struct qn_vk_command_buffer *cmd, const struct qn_draw *draw)
{
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    uint32_t launch;

    if (launch_stage(cmd, &graphics->vertex, graphics->dirty & QN_VK_DIRTY_VERTEX_VALUES,
                     &graphics->vertex_values, &launch))
        graphics->draw_state.vertex = qn_vertex_stage(graphics->vertex.program, launch);
    if (launch_stage(cmd, &graphics->fragment, graphics->dirty & QN_VK_DIRTY_FRAGMENT_VALUES,
                     &graphics->fragment_values, &launch))
        graphics->draw_state.fragment = qn_fragment_stage(graphics->fragment.program, launch);
    graphics->dirty = 0;
    qn_pass_draw(&cmd->pass, &graphics->draw_state, draw);
}

static void record_sample(void *data)
{
    const struct recording *recording = data;
    recording->cmd->state.graphics.dirty |= QN_VK_DIRTY_FRAGMENT_VALUES;
    record(recording->cmd, recording->draw);
}

void qn_vk_set_view(struct qn_vk_command_buffer *cmd, uint32_t view)
{
    struct qn_vk_state *state = &cmd->state;
    if (state->constants.view_index != view) {
        state->constants.view_index = view;
        state->constants_address = 0;
    }
    if (state->graphics.vertex_values.vertex.first_layer != view) {
        state->graphics.vertex_values.vertex.first_layer = view;
        state->graphics.dirty |= QN_VK_DIRTY_VERTEX_VALUES;
    }
}

void qn_vk_await_own_kernels(struct qn_vk_state *state)
{
    state->compute_awaits |= state->render_awaits;
    state->render_awaits |= QN_VK_COMPUTES;
}

void qn_vk_set_rasterised(struct qn_vk_command_buffer *cmd, const struct qn_geometry_list *list)
{
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    struct qn_source *source =
        list ? list->shader.source : graphics->shaders[MESA_SHADER_VERTEX]->source;
    const enum mesa_prim primitive = list ? list->primitive : qn_vk_drawn_primitive(cmd);

    if (graphics->rasterised != source || graphics->primitive != primitive)
        graphics->dirty |= QN_VK_DIRTY_SHADERS;
    graphics->rasterised = source;
    graphics->primitive = primitive;
    if (list) {
        graphics->vertex_values.source = list->source;
        graphics->dirty |= QN_VK_DIRTY_VERTEX_VALUES;
    }
}

/* Without robustness, an application must keep a draw inside the indices that it has bound. */
static bool keeps_indices_inside(const struct qn_vk_command_buffer *cmd)
{
    const struct vk_features *features = &cmd->device->vk.enabled_features;
    return !features->robustBufferAccess && !features->pipelineRobustness &&
           cmd->state.graphics.indices.size_B;
}

struct qn_draw qn_vk_describe_draw(const struct qn_vk_command_buffer *cmd,
                                   const struct qn_vk_draw *given)
{
    const struct qn_vk_graphics *graphics = &cmd->state.graphics;
    struct qn_draw draw = {
        .count = given->words[0],
        .instances = given->words[1],
        .first_vertex = (int32_t)given->words[2 + given->is_indexed],
        .indirect_address = given->indirect_address,
    };
    if (!given->is_indexed)
        return draw;

    const uint32_t size_B = MAX2(graphics->index_size_B, 1);
    const uint64_t first_index = given->indirect_address ? 0 : given->words[2];
    const uint64_t skipped_B = MIN2(first_index * size_B, graphics->indices.size_B);
    draw.index_size_B = size_B;
    draw.index_address = graphics->indices.address + skipped_B;
    draw.index_limit_B = ROUND_DOWN_TO(graphics->indices.size_B - skipped_B, size_B);
    draw.indices_are_inside = given->indirect_address && keeps_indices_inside(cmd);
    draw.restart = cmd->vk.dynamic_graphics_state.ia.primitive_restart_enable;
    draw.restart_index = BITFIELD_MASK(8 * size_B);
    return draw;
}

/* The last two words of either kind of record are the first vertex and the first instance. */
static void update_parameters(struct qn_vk_graphics *graphics, const struct qn_vk_draw *given)
{
    const uint32_t first = qn_draw_argument_words(given->is_indexed) - 2;
    const struct qn_draw_parameters parameters = {
        .address = given->indirect_address ? given->indirect_address + first * sizeof(uint32_t) : 0,
        .first_vertex = given->words[first],
        .base_instance = given->words[first + 1],
        .draw_id = given->id,
    };
    if (memcmp(&graphics->vertex_values.vertex.draw, &parameters, sizeof(parameters)) != 0) {
        graphics->vertex_values.vertex.draw = parameters;
        graphics->dirty |= QN_VK_DIRTY_VERTEX_VALUES;
    }
}

void qn_vk_rasterise(struct qn_vk_command_buffer *cmd, struct qn_draw *draw,
                     const struct qn_vk_draw *given, uint32_t view)
{
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    const unsigned dispatches_B = cmd->job.compute.stream.size;
    if (cmd->job.out_of_memory || !update_state(cmd))
        return;

    draw->primitive = qn_primitive_from_mesa(graphics->primitive);
    qn_vk_set_view(cmd, view);
    if (graphics->reads_draw_parameters)
        update_parameters(graphics, given);
    if (graphics->fragment.program->key.fragment.rate == QN_SHADES_ONE_SAMPLE)
        qn_draw_each_sample(cmd->pass.target.samples, &graphics->fragment_values, record_sample,
                            &(struct recording){cmd, draw});
    else
        record(cmd, draw);

    if (cmd->job.compute.stream.size != dispatches_B)
        qn_vk_await_own_kernels(&cmd->state);
    rendering->written |= graphics->attachments_written;
    rendering->writes_memory |= graphics->vertex.source->summary.writes_memory ||
                                graphics->fragment.source->summary.writes_memory;
}
