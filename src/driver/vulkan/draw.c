/* Draws: brings what is dirty up to date, and records a draw for each view and each shaded sample.
 */
#include "driver/runtime/draw.h"

#include "driver/runtime/dispatch.h"
#include "driver/vulkan/command_buffer.h"

#define WORDS(type) (sizeof(type) / sizeof(uint32_t))

static enum qn_hw_primitive primitive_from_vk(unsigned topology)
{
    static const enum qn_hw_primitive primitives[] = {
        [VK_PRIMITIVE_TOPOLOGY_POINT_LIST] = QN_HW_PRIMITIVE_POINTS,
        [VK_PRIMITIVE_TOPOLOGY_LINE_LIST] = QN_HW_PRIMITIVE_LINES,
        [VK_PRIMITIVE_TOPOLOGY_LINE_STRIP] = QN_HW_PRIMITIVE_LINE_STRIP,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST] = QN_HW_PRIMITIVE_TRIANGLES,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP] = QN_HW_PRIMITIVE_TRIANGLE_STRIP,
        [VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN] = QN_HW_PRIMITIVE_TRIANGLE_FAN,
        [VK_PRIMITIVE_TOPOLOGY_META_RECT_LIST_MESA] = QN_HW_PRIMITIVE_TRIANGLES,
    };
    return primitives[topology];
}

/* ---- Whether the open pass can take the draw ---- */

static bool writes_memory(const struct qn_vk_shader *shader)
{
    return shader && shader->source->summary.writes_memory;
}

static bool reads_images(const struct qn_vk_shader *shader)
{
    return shader && shader->facts.reads_images;
}

/* Shaders cannot read depth or stencil from the tile, nor a spilled colour in order. */
static uint32_t inputs_from_memory(const struct qn_vk_command_buffer *cmd)
{
    const uint32_t tested = QN_DEPTH_BIT | QN_STENCIL_BIT;
    const struct qn_vk_shader *shader = cmd->state.graphics.fragment_shader;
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
    const struct qn_vk_shader *vertex = cmd->state.graphics.vertex_shader,
                              *fragment = cmd->state.graphics.fragment_shader;
    const uint32_t unseen = rendering->has_barrier ? rendering->written : rendering->load_clears;

    if (qn_render_is_full(cmd->pass.render))
        return "it is full";
    if (rendering->barrier_follows_stores ||
        (rendering->has_barrier && (writes_memory(vertex) || writes_memory(fragment))))
        return "a barrier orders stores to memory";
    if ((rendering->barrier_shows_to_images || (unseen & rendering->fed_back)) &&
        (reads_images(vertex) || reads_images(fragment)))
        return "a texture may read an attachment";
    if (unseen && (unseen & inputs_from_memory(cmd)))
        return "an input attachment is not in the tile";
    return qn_vk_count_occlusion(cmd) ? NULL : "its occlusion counters are used up";
}

static bool find_pass(struct qn_vk_command_buffer *cmd)
{
    const struct qn_vk_rendering *rendering = &cmd->state.rendering;
    const struct vk_dynamic_graphics_state *dynamic = &cmd->vk.dynamic_graphics_state;
    unsigned samples = rendering->target.samples;
    if (!rendering->target.mask && !dynamic->rs.rasterizer_discard_enable)
        samples = dynamic->ms.rasterization_samples;

    if (!qn_vk_open_pass(cmd, MAX2(samples, 1)))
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
    if (vertices_changed)
        qn_vk_update_attributes(cmd);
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
    qn_vk_fill_roots(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, roots);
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

static void record_view(struct qn_vk_command_buffer *cmd, const struct qn_draw *draw, uint32_t view)
{
    struct qn_vk_state *state = &cmd->state;
    struct qn_vk_graphics *graphics = &state->graphics;

    if (state->constants.view_index != view) {
        state->constants.view_index = view;
        state->constants_address = 0;
    }
    if (graphics->vertex_values.first_layer != view) {
        graphics->vertex_values.first_layer = view;
        graphics->dirty |= QN_VK_DIRTY_VERTEX_VALUES;
    }
    if (graphics->fragment.program->key.fragment.rate == QN_SHADES_ONE_SAMPLE)
        qn_draw_each_sample(cmd->pass.target.samples, &graphics->fragment_values, record_sample,
                            &(struct recording){cmd, draw});
    else
        record(cmd, draw);
}

/* A kernel that prepares draws runs ahead of their pass, and stands in for it at barriers. */
static void await_own_kernels(struct qn_vk_state *state)
{
    state->compute_awaits |= state->render_awaits;
    state->render_awaits |= QN_VK_COMPUTES;
}

static void draw_views(struct qn_vk_command_buffer *cmd, struct qn_draw *draw,
                       struct qn_draw_parameters parameters)
{
    const struct vk_input_assembly_state *assembly = &cmd->vk.dynamic_graphics_state.ia;
    struct qn_vk_graphics *graphics = &cmd->state.graphics;
    struct qn_vk_rendering *rendering = &cmd->state.rendering;
    if (cmd->job.out_of_memory || !find_pass(cmd) || !update_state(cmd))
        return;

    draw->primitive = primitive_from_vk(assembly->primitive_topology);
    draw->restart = assembly->primitive_restart_enable;
    if (graphics->reads_draw_parameters &&
        memcmp(&graphics->vertex_values.draw, &parameters, sizeof(parameters)) != 0) {
        graphics->vertex_values.draw = parameters;
        graphics->dirty |= QN_VK_DIRTY_VERTEX_VALUES;
    }
    const unsigned dispatches_B = cmd->job.compute.stream.size;
    u_foreach_bit(view, MAX2(rendering->view_mask, 1))
        record_view(cmd, draw, view);
    if (cmd->job.compute.stream.size != dispatches_B)
        await_own_kernels(&cmd->state);
    rendering->written |= graphics->attachments_written;
    rendering->writes_memory |=
        writes_memory(graphics->vertex_shader) || writes_memory(graphics->fragment_shader);
}

/* ---- The commands ---- */

static struct qn_draw indexed_draw(const struct qn_vk_command_buffer *cmd, uint32_t first_index)
{
    const struct qn_vk_graphics *graphics = &cmd->state.graphics;
    const uint32_t size_B = MAX2(graphics->index_size_B, 1);
    const uint64_t skipped_B = MIN2((uint64_t)first_index * size_B, graphics->indices.size_B);
    return (struct qn_draw){
        .index_size_B = size_B,
        .index_address = graphics->indices.address + skipped_B,
        .index_limit_B = ROUND_DOWN_TO(graphics->indices.size_B - skipped_B, size_B),
        .restart_index = BITFIELD_MASK(8 * size_B),
    };
}

/* Without robustness, an application must keep a draw inside the indices that it has bound. */
static bool keeps_indices_inside(const struct qn_vk_command_buffer *cmd)
{
    const struct vk_features *features = &cmd->device->vk.enabled_features;
    return !features->robustBufferAccess && !features->pipelineRobustness &&
           cmd->state.graphics.indices.size_B;
}

/* The last two words of either kind of record are the first vertex and the first instance. */
static void draw_indirect(struct qn_vk_command_buffer *cmd, struct qn_indirect_records records,
                          uint32_t first_id)
{
    struct qn_vk_state *state = &cmd->state;
    const bool is_indexed = records.words == WORDS(VkDrawIndexedIndirectCommand);

    records.condition_address = state->condition.address;
    records.is_inverted = state->condition.is_inverted;
    if (records.count && (records.condition_address || records.count_address)) {
        await_own_kernels(state);
        records.address = qn_job_filter_records(&cmd->job, &records);
        records.stride_B = records.words * sizeof(uint32_t);
    }
    for (uint32_t i = 0; i < records.count; i++) {
        struct qn_draw draw = is_indexed ? indexed_draw(cmd, 0) : (struct qn_draw){0};
        draw.indices_are_inside = keeps_indices_inside(cmd);
        draw.indirect_address = records.address + (uint64_t)i * records.stride_B;
        draw_views(cmd, &draw,
                   (struct qn_draw_parameters){.address = draw.indirect_address +
                                                          (records.words - 2) * sizeof(uint32_t),
                                               .draw_id = first_id + i});
    }
}

/* Only an indirect draw can be called off by the GPU. */
static void draw_conditionally(struct qn_vk_command_buffer *cmd, const void *record, size_t size_B,
                               uint32_t id)
{
    draw_indirect(cmd,
                  (struct qn_indirect_records){.address = qn_job_upload(&cmd->job, record, size_B),
                                               .count = 1,
                                               .words = size_B / sizeof(uint32_t)},
                  id);
}

static void draw_vertices(struct qn_vk_command_buffer *cmd, VkDrawIndirectCommand given,
                          uint32_t id)
{
    struct qn_draw draw = {.count = given.vertexCount,
                           .instances = given.instanceCount,
                           .first_vertex = (int32_t)given.firstVertex};
    if (cmd->state.condition.address)
        draw_conditionally(cmd, &given, sizeof(given), id);
    else if (draw.count && draw.instances)
        draw_views(cmd, &draw,
                   (struct qn_draw_parameters){.first_vertex = given.firstVertex,
                                               .base_instance = given.firstInstance,
                                               .draw_id = id});
}

static void draw_indices(struct qn_vk_command_buffer *cmd, VkDrawIndexedIndirectCommand given,
                         uint32_t id)
{
    struct qn_draw draw = indexed_draw(cmd, given.firstIndex);
    draw.count = given.indexCount;
    draw.instances = given.instanceCount;
    draw.first_vertex = given.vertexOffset;
    if (cmd->state.condition.address)
        draw_conditionally(cmd, &given, sizeof(given), id);
    else if (draw.count && draw.instances)
        draw_views(cmd, &draw,
                   (struct qn_draw_parameters){.first_vertex = (uint32_t)given.vertexOffset,
                                               .base_instance = given.firstInstance,
                                               .draw_id = id});
}

void qn_vk_CmdDraw(VkCommandBuffer cmd, uint32_t count, uint32_t instances, uint32_t first,
                   uint32_t first_instance)
{
    draw_vertices(qn_vk_command_buffer_from_handle(cmd),
                  (VkDrawIndirectCommand){count, instances, first, first_instance}, 0);
}

void qn_vk_CmdDrawIndexed(VkCommandBuffer cmd, uint32_t count, uint32_t instances, uint32_t first,
                          int32_t base_vertex, uint32_t first_instance)
{
    draw_indices(
        qn_vk_command_buffer_from_handle(cmd),
        (VkDrawIndexedIndirectCommand){count, instances, first, base_vertex, first_instance}, 0);
}

void qn_vk_CmdDrawMultiEXT(VkCommandBuffer cmd, uint32_t count, const VkMultiDrawInfoEXT *ranges,
                           uint32_t instances, uint32_t first_instance, uint32_t stride_B)
{
    unsigned i = 0;
    vk_foreach_multi_draw(range, i, ranges, count, stride_B) {
        draw_vertices(qn_vk_command_buffer_from_handle(cmd),
                      (VkDrawIndirectCommand){range->vertexCount, instances, range->firstVertex,
                                              first_instance},
                      i);
    }
}

void qn_vk_CmdDrawMultiIndexedEXT(VkCommandBuffer cmd, uint32_t count,
                                  const VkMultiDrawIndexedInfoEXT *ranges, uint32_t instances,
                                  uint32_t first_instance, uint32_t stride_B,
                                  const int32_t *base_vertex)
{
    unsigned i = 0;
    vk_foreach_multi_draw_indexed(range, i, ranges, count, stride_B) {
        draw_indices(qn_vk_command_buffer_from_handle(cmd),
                     (VkDrawIndexedIndirectCommand){
                         range->indexCount, instances, range->firstIndex,
                         base_vertex ? *base_vertex : range->vertexOffset, first_instance},
                     i);
    }
}

/* Under a count, the most that may be drawn is often far more than the buffer holds. */
static void draw_from_buffer(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                             uint32_t most, uint32_t stride_B, uint32_t words,
                             uint64_t count_address)
{
    const struct qn_vk_range range = qn_vk_buffer_range(buffer, offset_B, VK_WHOLE_SIZE);
    const uint64_t record_B = words * sizeof(uint32_t);
    if (count_address)
        most = range.size_B < record_B ? 0 : MIN2(most, (range.size_B - record_B) / stride_B + 1);
    draw_indirect(qn_vk_command_buffer_from_handle(cmd),
                  (struct qn_indirect_records){.address = range.address,
                                               .count = most,
                                               .words = words,
                                               .stride_B = stride_B,
                                               .count_address = count_address},
                  0);
}

void qn_vk_CmdDrawIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                           uint32_t count, uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, count, stride_B, WORDS(VkDrawIndirectCommand), 0);
}

void qn_vk_CmdDrawIndexedIndirect(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                                  uint32_t count, uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, count, stride_B, WORDS(VkDrawIndexedIndirectCommand),
                     0);
}

void qn_vk_CmdDrawIndirectCount(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                                VkBuffer counts, VkDeviceSize count_offset_B, uint32_t most,
                                uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, most, stride_B, WORDS(VkDrawIndirectCommand),
                     qn_vk_buffer_address(counts, count_offset_B));
}

void qn_vk_CmdDrawIndexedIndirectCount(VkCommandBuffer cmd, VkBuffer buffer, VkDeviceSize offset_B,
                                       VkBuffer counts, VkDeviceSize count_offset_B, uint32_t most,
                                       uint32_t stride_B)
{
    draw_from_buffer(cmd, buffer, offset_B, most, stride_B, WORDS(VkDrawIndexedIndirectCommand),
                     qn_vk_buffer_address(counts, count_offset_B));
}
