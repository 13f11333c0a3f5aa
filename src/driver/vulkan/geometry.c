/* Draws that need src/driver/geometry: tessellation, geometry and mesh shaders, transform feedback,
 * counts of primitives, and topologies with adjacency. */
#include "driver/vulkan/draw.h"

/* A draw on its way through the steps. */
struct call {
    struct qn_vk_command_buffer *cmd;
    struct qn_geometry_request request;
    struct qn_split_room room;
    struct qn_vk_draw draw;
    uint32_t view;
};

/* ---- The encoder ---- */

static void run_kernel(void *driver, const struct qn_own_kernel *kernel,
                       const struct qn_geometry_values *values, uint64_t grid_address)
{
    const struct call *call = driver;
    qn_job_run_kernel(&call->cmd->job, kernel, values, sizeof(*values),
                      qn_geometry_grid(grid_address));
}

static void run_stage(struct qn_vk_command_buffer *cmd, const struct qn_program *program,
                      const struct qn_geometry_values *values, struct qn_grid grid)
{
    if (!program)
        return;
    uint64_t roots[QN_ROOT_COUNT] = {
        [QN_ROOT_STAGE_VALUES] = qn_job_upload(&cmd->job, values, sizeof(*values)),
        [QN_ROOT_SHARED_MEMORY] = qn_shared_memory_root(program),
    };
    qn_vk_fill_roots(cmd, QN_VK_POINT_GRAPHICS, roots);
    qn_job_dispatch(&cmd->job, program,
                    qn_job_launch(&cmd->job, program, roots, (struct qn_tile_size){0}), grid);
}

void qn_vk_run_workgroups(struct qn_vk_command_buffer *cmd, gl_shader_stage stage,
                          const struct qn_geometry_values *values)
{
    const struct qn_program *program =
        qn_vk_compute_program(cmd, cmd->state.graphics.shaders[stage]);
    const unsigned counter =
        stage == MESA_SHADER_TASK ? QN_COUNT_TASK_INVOCATIONS : QN_COUNT_MESH_INVOCATIONS;
    const uint32_t counts[] = {values->step.count, 1, 1};
    if (!program)
        return;

    run_stage(cmd, program, values, qn_grid_of_workgroups(program, counts));
    if (cmd->state.counts.mask & BITFIELD_BIT(counter)) {
        qn_job_count_invocations(&cmd->job, program,
                                 qn_job_upload(&cmd->job, counts, sizeof(counts)),
                                 cmd->state.counts.addresses[counter]);
    }
}

static void run_mesh_shader(void *driver, UNUSED const struct qn_geometry_shader *shader,
                            UNUSED const struct qn_geometry_variant *variant,
                            struct qn_geometry_values *values, UNUSED uint64_t grid_address)
{
    qn_vk_run_workgroups(((const struct call *)driver)->cmd, MESA_SHADER_MESH, values);
}

static void run_shader(void *driver, const struct qn_geometry_shader *shader,
                       const struct qn_geometry_variant *variant, struct qn_geometry_values *values,
                       uint64_t grid_address)
{
    const struct call *call = driver;
    struct qn_vk_command_buffer *cmd = call->cmd;
    struct qn_program_key key;

    qn_program_key_init(&key, QN_PROGRAM_GEOMETRY);
    key.geometry.variant = *variant;
    key.geometry.emulates_edges = qn_vk_emulates_edges(cmd, shader->source);
    if (shader->stage == MESA_SHADER_VERTEX) {
        qn_vk_describe_attributes(cmd, shader->source, key.geometry.attributes);
        key.geometry.zeroes_outside = qn_vk_zeroes_outside_vertices(cmd);
        qn_vk_bind_attributes(cmd, shader->source, &values->vertex);
        values->vertex.draw.draw_id = call->draw.id;
    }
    run_stage(cmd, qn_vk_find_program(cmd, shader->source, &key), values,
              qn_geometry_grid(grid_address));
}

/* ---- Describing a draw ---- */

static void describe_outputs(const struct qn_vk_state *state, struct qn_geometry_request *request)
{
    const struct qn_vk_xfb *xfb = &state->graphics.xfb;
    const struct qn_stage_info *last = qn_last_shader(request)->info;

    u_foreach_bit(i, state->counts.mask & QN_COUNTERS_OF_STEPS) {
        if (i < QN_COUNT_NEEDED || xfb->counters_address)
            request->counters[i] = state->counts.addresses[i];
    }
    for (unsigned i = 0; xfb->counters_address && i < QN_MAX_XFB_BUFFERS; i++) {
        request->xfb[i] = (struct qn_xfb_buffer){
            .address = xfb->buffers[i].address,
            .counter_address = xfb->counters_address + i * sizeof(uint32_t),
            .size_B = MIN2(xfb->buffers[i].size_B, UINT32_MAX),
            .stride_B = last->xfb_strides_B[i],
            .start_B = QN_XFB_RESUMES,
        };
    }
}

static bool describe(struct call *call)
{
    const struct vk_dynamic_graphics_state *dynamic = &call->cmd->vk.dynamic_graphics_state;
    const struct qn_vk_graphics *graphics = &call->cmd->state.graphics;
    const bool is_indexed = call->draw.is_indexed;
    const uint32_t index_size_B = is_indexed ? MAX2(graphics->index_size_B, 1) : 0;
    struct qn_geometry_request *request = &call->request;
    struct qn_source *sources[QN_GEOMETRY_STAGES];

    for (unsigned i = 0; i < QN_GEOMETRY_STAGES; i++)
        sources[i] = graphics->shaders[i] ? graphics->shaders[i]->source : NULL;
    *request = (struct qn_geometry_request){
        .draw.primitive = qn_vk_drawn_primitive(call->cmd),
        .draw.patch_size = dynamic->ts.patch_control_points,
        .draw.index_size_B = index_size_B,
        .draw.index_address = graphics->indices.size_B ? graphics->indices.address
                                                       : call->cmd->device->runtime->zeros->address,
        .draw.index_limit_B = graphics->indices.size_B,
        .draw.restart = is_indexed && dynamic->ia.primitive_restart_enable,
        .draw.restart_index = BITFIELD_MASK(8 * index_size_B),
        .flips_winding = dynamic->ts.domain_origin == VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT,
        .first_vertex_provokes =
            dynamic->rs.provoking_vertex == VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT,
        .rasterises = !qn_vk_discards(call->cmd),
        .rasterised_stream = dynamic->rs.rasterization_stream,
    };
    if (!qn_request_stages(request, sources))
        return false;
    describe_outputs(&call->cmd->state, request);
    return !qn_request_repeats_side_effects(request, graphics->xfb.counters_address) ||
           qn_request_passing_shader(request);
}

/* ---- Recording ---- */

static bool lease_heap(struct call *call, struct qn_geometry_encoder *encoder)
{
    struct qn_vk_command_buffer *cmd = call->cmd;
    for (bool is_retry = false; qn_vk_find_pass(cmd); is_retry = true) {
        struct qn_bo *bo = qn_lease_shared_heap(cmd->heap, &cmd->job, &cmd->state.heap_claim,
                                                call->room, &call->request, encoder);
        if (bo)
            return qn_vk_keep_heap(cmd, bo);
        if (is_retry)
            break;
        qn_vk_split_pass(cmd, "its geometry may fill the heap");
        qn_vk_reuse_heap(cmd);
    }
    cmd->job.out_of_memory = true;
    return false;
}

/* Only an indirect draw can be called off by the GPU, and the steps treat every draw as one. */
static uint64_t find_arguments(const struct call *call)
{
    struct qn_vk_command_buffer *cmd = call->cmd;
    const struct qn_vk_condition *condition = &cmd->state.condition;
    struct qn_vk_draw piece = call->draw;
    if (piece.indirect_address)
        return piece.indirect_address;

    piece.words[1] = call->request.piece.instances;
    const struct qn_indirect_records record = {
        .address = qn_job_upload(&cmd->job, piece.words, sizeof(piece.words)),
        .condition_address = condition->address,
        .count = 1,
        .words = QN_DRAW_ARGUMENT_WORDS,
        .is_inverted = condition->is_inverted,
    };
    return condition->address ? qn_job_filter_to_scratch(&cmd->job, &record) : record.address;
}

static void rasterise(const struct call *call, const struct qn_geometry_list *list)
{
    struct qn_vk_command_buffer *cmd = call->cmd;
    struct qn_vk_draw given = call->draw;
    struct qn_draw draws[QN_MAX_LIST_DRAWS];
    unsigned count = 1;

    if (cmd->state.condition.address)
        given.indirect_address = call->request.draw.arguments_address;
    draws[0] = qn_vk_describe_draw(cmd, &given);
    if (list->is_made)
        count = qn_draws_of_list(list, draws);
    qn_vk_set_rasterised(cmd, list);
    for (unsigned i = 0; i < count; i++)
        qn_vk_rasterise(cmd, &draws[i], &given, call->view);
}

static void draw_piece(struct call *call)
{
    struct qn_vk_command_buffer *cmd = call->cmd;
    struct qn_geometry_encoder encoder = {call, run_kernel,
                                          call->request.mesh.info ? run_mesh_shader : run_shader};
    if (!lease_heap(call, &encoder))
        return;

    qn_vk_await_own_kernels(&cmd->state);
    qn_vk_set_view(cmd, call->view);
    if (!call->request.mesh.info)
        call->request.draw.arguments_address = find_arguments(call);
    const struct qn_geometry_list list = qn_geometry_encode(&encoder, &call->request);
    if (call->request.rasterises)
        rasterise(call, &list);
    cmd->state.rendering.has_kernels = true;
    cmd->state.rendering.writes_memory |= qn_vk_shaders_write_memory(cmd);
}

static struct qn_geometry_split find_split(struct call *call, uint32_t count, uint32_t instances)
{
    struct qn_vk_command_buffer *cmd = call->cmd;
    const bool forced = qn_debug(QN_DEBUG_SPLIT) && !call->draw.indirect_address;
    call->room =
        qn_shared_heap_find_room(cmd->heap, cmd->device->gpu, &call->request, count, instances);
    return qn_split_draw(&call->request, count, instances, call->room, forced);
}

static void draw_views(struct call *call, uint32_t count, uint32_t instances)
{
    struct qn_vk_command_buffer *cmd = call->cmd;
    struct qn_geometry_request *request = &call->request;
    struct qn_geometry_split split = find_split(call, count, instances);
    const bool is_cut = split.most_positions < count || split.most_instances < instances;

    if (is_cut && request->rasterises && !qn_request_has_later_stage(request)) {
        cmd->job.out_of_memory |= !qn_request_passing_shader(request);
        if (!cmd->job.out_of_memory)
            split = find_split(call, count, instances);
    }
    cmd->job.out_of_memory |= !split.most_positions;
    if (qn_split_needs_carries(&split))
        request->carries_address = qn_job_scratch(&cmd->job, QN_CARRIES_B).gpu;
    u_foreach_bit64(view, MAX2(cmd->state.rendering.view_mask, 1)) {
        call->view = view;
        request->piece = (struct qn_geometry_piece){0};
        while (!cmd->job.out_of_memory && qn_next_piece(&split, &request->piece))
            draw_piece(call);
    }
}

void qn_vk_draw_with_geometry(struct qn_vk_command_buffer *cmd, const struct qn_vk_draw *draw)
{
    struct call call = {.cmd = cmd, .draw = *draw};
    if (!describe(&call))
        cmd->job.out_of_memory = true;
    else if (draw->indirect_address)
        draw_views(&call, UINT32_MAX, UINT32_MAX);
    else
        draw_views(&call, draw->words[0], draw->words[1]);
}

void qn_vk_draw_meshes(struct qn_vk_command_buffer *cmd, uint64_t runs_address, uint32_t run_count,
                       uint32_t workgroups)
{
    const struct qn_vk_shader *shader = cmd->state.graphics.shaders[MESA_SHADER_MESH];
    struct call call = {
        .cmd = cmd,
        .request.mesh = {qn_geometry_shader(shader->source, MESA_SHADER_MESH), &shader->facts.mesh,
                         runs_address, run_count},
        .request.reader = qn_geometry_shader(shader->reader, MESA_SHADER_NONE),
        .request.rasterises = !qn_vk_discards(cmd),
    };
    u_foreach_bit(i, cmd->state.counts.mask)
        call.request.counters[i] = cmd->state.counts.addresses[i];
    draw_views(&call, workgroups, 1);
}

bool qn_vk_geometry_needs_size(struct qn_vk_command_buffer *cmd, bool is_indexed)
{
    struct call call = {.cmd = cmd, .draw.is_indexed = is_indexed};
    return describe(&call) && qn_memory_grows_with_draw(&call.request);
}

void qn_vk_count_xfb_vertices(struct qn_vk_command_buffer *cmd, const struct qn_xfb_buffer *buffer,
                              uint64_t arguments_address)
{
    struct call call = {.cmd = cmd};
    struct qn_geometry_encoder encoder = {.driver = &call, .run_kernel = run_kernel};
    qn_geometry_count_xfb_vertices(&encoder, buffer, arguments_address);
}
