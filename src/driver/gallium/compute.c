/* The application's compute shaders, and the barriers between shaders that write memory. */
#include "driver/gallium/context.h"
#include "driver/gallium/resource.h"

static void *create_compute_shader(struct pipe_context *pipe,
                                   const struct pipe_compute_state *state)
{
    assert(state->ir_type == PIPE_SHADER_IR_NIR);
    return qn_start_shader(pipe, (struct nir_shader *)state->prog, state->error_message);
}

static void bind_compute_shader(struct pipe_context *pipe, void *source)
{
    qn_context(pipe)->compute.source = qn_source_wait(source);
    qn_context(pipe)->compute.program = NULL;
}

static void delete_compute_shader(struct pipe_context *pipe, void *source)
{
    if (qn_context(pipe)->compute.source == source)
        bind_compute_shader(pipe, NULL);
    qn_source_destroy(source);
}

static bool update_program(struct qn_context *context)
{
    struct qn_stage_state *stage = &context->compute;
    if (!stage->source)
        return false;

    struct qn_program_key key;
    qn_program_key_init(&key, QN_PROGRAM_COMPUTE);
    key.compute.emulates_edges = stage->emulated_edges && stage->source->summary.uses_samplers;
    if (!stage->program || !qn_program_keys_equal(&stage->program->key, &key))
        stage->program = qn_find_program(context, stage->source, &key);
    return stage->program;
}

static void dispatch_direct(struct qn_batch *batch, struct qn_stage_state *stage,
                            const uint32_t workgroups[3])
{
    const struct qn_compute_values values = {{workgroups[0], workgroups[1], workgroups[2]}};
    const struct qn_grid grid = qn_grid_of_workgroups(stage->program, workgroups);
    stage->dirty = QN_STAGE_DIRTY_ALL;
    qn_job_dispatch(batch->job, stage->program, qn_bind_stage(batch, stage, &values), grid);
    batch->dispatched_threads += (uint64_t)grid.threads[0] * grid.threads[1] * grid.threads[2];
}

/* The shader reads the number of workgroups where the GPU does. */
static void dispatch_indirect(struct qn_batch *batch, struct qn_stage_state *stage,
                              uint64_t workgroups_address)
{
    stage->roots[QN_ROOT_STAGE_VALUES] = workgroups_address;
    stage->dirty = QN_STAGE_DIRTY_ALL & ~QN_STAGE_DIRTY_VALUES;
    qn_job_dispatch(batch->job, stage->program, qn_bind_stage(batch, stage, NULL),
                    (struct qn_grid){.workgroups_address = workgroups_address});
}

/* The address of the three counts of workgroups. */
static uint64_t find_workgroups(struct qn_batch *batch, const struct pipe_grid_info *info)
{
    if (info->indirect)
        qn_batch_read_resource(batch, qn_resource(info->indirect));
    const uint64_t given =
        info->indirect ? qn_resource_address(qn_resource(info->indirect)) + info->indirect_offset
                       : qn_job_upload(batch->job, info->grid, sizeof(info->grid));
    return qn_apply_condition(batch, given, ARRAY_SIZE(info->grid));
}

static void launch_grid(struct pipe_context *pipe, const struct pipe_grid_info *info)
{
    struct qn_context *context = qn_context(pipe);
    if (context->condition.has_failed || !update_program(context))
        return;
    struct qn_batch *batch = qn_batch_for_compute(context);
    if (!batch)
        return;

    const bool is_indirect = info->indirect || context->condition.result;
    const bool counts = qn_active_counters(context) & BITFIELD_BIT(QN_COUNT_COMPUTE_INVOCATIONS);
    const uint64_t workgroups = is_indirect || counts ? find_workgroups(batch, info) : 0;
    if (is_indirect)
        dispatch_indirect(batch, &context->compute, workgroups);
    else
        dispatch_direct(batch, &context->compute, info->grid);
    if (counts) {
        struct qn_bo *counter = context->counters[QN_COUNT_COMPUTE_INVOCATIONS];
        qn_batch_write(batch, counter);
        qn_job_count_invocations(batch->job, context->compute.program, workgroups,
                                 counter->address);
    }
}

/* Dispatches, different passes and the CPU are ordered whether the application asks or not. That
 * leaves the draws of one pass, which run a tile at a time: a barrier between two of them splits
 * the pass, if either writes memory or the later one reads an attachment. */
static void memory_barrier(struct pipe_context *pipe, unsigned flags)
{
    struct qn_context *context = qn_context(pipe);
    if (!(flags & ~(PIPE_BARRIER_UPDATE | PIPE_BARRIER_MAPPED_BUFFER)))
        return;
    u_foreach_bit (i, context->open_batches) {
        struct qn_batch *batch = &context->batches[i];
        if (batch->draws_write_memory)
            qn_batches_flush(context, batch->bit, "a barrier follows draws that write memory");
        else if (batch->pass.target.samples &&
                 (batch->pass.stored || qn_render_draw_count(batch->pass.render)))
            batch->has_barrier = true;
    }
}

static bool is_stored_by_pass(const struct qn_batch *batch, const struct pipe_resource *resource)
{
    u_foreach_bit (i, batch->pass.stored) {
        if (&qn_shown_resource(batch, i)->base == resource)
            return true;
    }
    return false;
}

/* What a pass has drawn stays in the tile until it ends, where no texture or image can see it. */
static bool reads_attachment(const struct qn_batch *batch, const struct qn_stage_state *stage)
{
    for (unsigned i = 0; i < ARRAY_SIZE(stage->images); i++) {
        if (is_stored_by_pass(batch, stage->images[i].resource))
            return true;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(stage->views); i++) {
        if (stage->views[i] && is_stored_by_pass(batch, stage->views[i]->texture))
            return true;
    }
    return false;
}

bool qn_draw_depends_on_barrier(const struct qn_batch *batch)
{
    const struct qn_context *context = batch->context;
    for (unsigned i = 0; i <= PIPE_SHADER_FRAGMENT; i++) {
        const struct qn_stage_state *stage = &context->stages[i];
        const struct qn_binding_layout *layout = stage->source ? stage->source->bindings : NULL;
        if (layout && (stage->source->summary.writes_memory || layout->uses_handles ||
                       reads_attachment(batch, stage)))
            return true;
    }
    return false;
}

static void texture_barrier(struct pipe_context *pipe, UNUSED unsigned flags)
{
    memory_barrier(pipe, PIPE_BARRIER_TEXTURE);
}

void qn_context_init_compute(struct pipe_context *pipe)
{
    pipe->create_compute_state = create_compute_shader;
    pipe->bind_compute_state = bind_compute_shader;
    pipe->delete_compute_state = delete_compute_shader;
    pipe->launch_grid = launch_grid;
    pipe->memory_barrier = memory_barrier;
    pipe->texture_barrier = texture_barrier;
}
