/* How a draw gets from its command to the rasteriser. */
#pragma once

#include "driver/runtime/draw.h"
#include "driver/vulkan/command_buffer.h"

/* One draw as the application gave it. */
struct qn_vk_draw {
    uint32_t words[QN_DRAW_ARGUMENT_WORDS]; /* a VkDrawIndirectCommand, or an indexed one */
    uint64_t indirect_address;              /* of those words, or 0 */
    uint32_t id;
    bool is_indexed;
};

/* ---- draw_commands.c ---- */

/* Records it in every view. An indirect one must not need its size. */
void qn_vk_draw(struct qn_vk_command_buffer *cmd, const struct qn_vk_draw *draw);

/* The count of their words tells the three kinds of record apart. */
void qn_vk_draw_records(struct qn_vk_command_buffer *cmd, struct qn_indirect_records records,
                        uint32_t first_id);

/* ---- mesh.c ---- */

#define QN_VK_MESH_DRAW_WORDS 3

struct qn_vk_late_run;

/* `late` may be NULL if there is no task shader. */
void qn_vk_record_mesh_draws(struct qn_vk_command_buffer *cmd, struct qn_vk_late_run *late,
                             const VkDrawMeshTasksIndirectCommandEXT *draws, uint32_t count);

/* ---- draw.c ---- */

enum mesa_prim qn_vk_drawn_primitive(const struct qn_vk_command_buffer *cmd);
bool qn_vk_shaders_write_memory(const struct qn_vk_command_buffer *cmd);
/* Leaves a pass open that can take a draw with the bound state, unless memory ran out. */
bool qn_vk_find_pass(struct qn_vk_command_buffer *cmd);

/* Whether nothing is rasterised. Only a geometry shader has a stream but the first. */
static inline bool qn_vk_discards(const struct qn_vk_command_buffer *cmd)
{
    const struct vk_rasterization_state *state = &cmd->vk.dynamic_graphics_state.rs;
    return state->rasterizer_discard_enable ||
           (state->rasterization_stream && !cmd->state.graphics.shaders[MESA_SHADER_GEOMETRY]);
}
/* A kernel that prepares draws runs ahead of their pass, and stands in for it at barriers. */
void qn_vk_await_own_kernels(struct qn_vk_state *state);
void qn_vk_set_view(struct qn_vk_command_buffer *cmd, uint32_t view);
/* Says what gives the next draws their vertices. NULL is the bound vertex shader and topology. */
void qn_vk_set_rasterised(struct qn_vk_command_buffer *cmd, const struct qn_geometry_list *list);
struct qn_draw qn_vk_describe_draw(const struct qn_vk_command_buffer *cmd,
                                   const struct qn_vk_draw *given);
/* Records the hardware's draw for one view, in the open pass. `given` has its parameters. */
void qn_vk_rasterise(struct qn_vk_command_buffer *cmd, struct qn_draw *draw,
                     const struct qn_vk_draw *given, uint32_t view);

/* ---- draw_keys.c ---- */

bool qn_vk_emulates_edges(const struct qn_vk_command_buffer *cmd, const struct qn_source *source);
bool qn_vk_zeroes_outside_vertices(const struct qn_vk_command_buffer *cmd);
void qn_vk_describe_attributes(const struct qn_vk_command_buffer *cmd,
                               const struct qn_source *source,
                               struct qn_attribute_key keys[QN_MAX_ATTRIBUTES]);
/* Returns false on failure. */
bool qn_vk_update_programs(struct qn_vk_command_buffer *cmd);

/* ---- draw_state.c ---- */

void qn_vk_update_fixed_function(struct qn_vk_command_buffer *cmd);
/* What is fetched for a location. A format of 64-bit channels is fetched as words, and its third
 * and fourth channels go to the next location. False if the location has nothing. */
bool qn_vk_find_attribute(const struct vk_vertex_input_state *input, unsigned location,
                          struct vk_vertex_attribute_state *out);
void qn_vk_bind_attributes(const struct qn_vk_command_buffer *cmd, const struct qn_source *source,
                           struct qn_vertex_values *values);

/* ---- geometry.c ---- */

static inline bool qn_vk_needs_geometry(const struct qn_vk_command_buffer *cmd)
{
    const struct qn_vk_graphics *graphics = &cmd->state.graphics;
    return graphics->shaders[MESA_SHADER_TESS_EVAL] || graphics->shaders[MESA_SHADER_GEOMETRY] ||
           graphics->xfb.counters_address || (cmd->state.counts.mask & QN_COUNTERS_OF_STEPS) ||
           qn_vk_drawn_primitive(cmd) > MESA_PRIM_TRIANGLE_FAN;
}

/* Whether the memory of such a draw grows with its size, so that the CPU must know that. */
bool qn_vk_geometry_needs_size(struct qn_vk_command_buffer *cmd, bool is_indexed);
void qn_vk_draw_with_geometry(struct qn_vk_command_buffer *cmd, const struct qn_vk_draw *draw);
/* Takes a table of struct qn_mesh_run. */
void qn_vk_draw_meshes(struct qn_vk_command_buffer *cmd, uint64_t runs_address, uint32_t run_count,
                       uint32_t workgroups);
/* Runs `values->step.count` workgroups of the task or the mesh shader. */
void qn_vk_run_workgroups(struct qn_vk_command_buffer *cmd, gl_shader_stage stage,
                          const struct qn_geometry_values *values);
/* See qn_geometry_count_xfb_vertices. */
void qn_vk_count_xfb_vertices(struct qn_vk_command_buffer *cmd, const struct qn_xfb_buffer *buffer,
                              uint64_t arguments_address);
