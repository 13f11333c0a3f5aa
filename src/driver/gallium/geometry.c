/* Lends a batch and the bound state to src/driver/geometry, and draws what a piece leaves. */
#include "driver/gallium/geometry.h"

#include <stdatomic.h>

/* ---- The encoder ---- */

struct recording {
    struct qn_batch *batch;
    struct qn_bo *heap;
    bool is_dropped; /* A shader did not compile, so the rest would read what nothing wrote. */
};

static void run_kernel(void *driver, const struct qn_own_kernel *kernel,
                       const struct qn_geometry_values *values, uint64_t grid_address)
{
    const struct recording *recording = driver;
    if (!recording->is_dropped)
        qn_job_run_kernel(recording->batch->job, kernel, values, sizeof(*values),
                          qn_geometry_grid(grid_address));
}

/* It binds a copy of the stage, so that what the context knows of its last draw stays true. */
static void run_shader(void *driver, const struct qn_geometry_shader *shader,
                       const struct qn_geometry_variant *variant, struct qn_geometry_values *values,
                       uint64_t grid_address)
{
    struct recording *recording = driver;
    struct qn_batch *batch = recording->batch;
    struct qn_context *context = batch->context;
    struct qn_stage_state stage =
        shader->stage == MESA_SHADER_NONE ? context->own_stage : context->stages[shader->stage];
    struct qn_program_key key;

    qn_program_key_init(&key, QN_PROGRAM_GEOMETRY);
    key.geometry.variant = *variant;
    key.geometry.emulates_edges = stage.emulated_edges && shader->source->summary.uses_samplers;
    if (shader->stage == MESA_SHADER_VERTEX) {
        qn_describe_attributes(context, shader->source, key.geometry.attributes);
        qn_bind_vertex_values(batch, shader->source, &values->vertex);
    }
    stage.program = qn_find_program(context, shader->source, &key);
    stage.dirty = QN_STAGE_DIRTY_ALL;
    recording->is_dropped |= !stage.program;
    if (!recording->is_dropped)
        qn_job_dispatch(batch->job, stage.program, qn_bind_stage(batch, &stage, values),
                        qn_geometry_grid(grid_address));
}

/* ---- Recording ---- */

static bool lease_heap(struct qn_geometry_call *call, struct qn_geometry_encoder *encoder)
{
    struct qn_context *context = call->context;
    struct recording *recording = encoder->driver;
    const bool joins_pass = call->request.rasterises && !qn_call_reads_back(call);

    for (bool is_retry = false;; is_retry = true) {
        struct qn_batch *batch = recording->batch =
            joins_pass ? qn_batch_for_draw(context) : qn_batch_for_compute(context);
        if (!batch)
            return false;
        recording->heap =
            qn_call_reads_back(call)
                ? qn_lease_private_heap(batch->job, &call->request, encoder)
                : qn_lease_shared_heap(&context->screen->geometry_heap, batch->job, &batch->heap,
                                       call->room, &call->request, encoder);
        if (recording->heap || is_retry || qn_call_reads_back(call))
            return recording->heap;
        qn_batches_flush(context, batch->bit, "its geometry may fill the heap");
    }
}

/* Gives the request its addresses. Returns the draw as the application made it. */
static struct qn_draw bind_call(struct qn_geometry_encoder *encoder, struct qn_geometry_call *call)
{
    struct qn_batch *batch = ((const struct recording *)encoder->driver)->batch;
    struct qn_geometry_request *request = &call->request;
    const struct pipe_stream_output_target *xfb_source =
        call->indirect ? call->indirect->count_from_stream_output : NULL;

    struct qn_draw draw =
        qn_describe_draw(batch, &call->info, xfb_source ? NULL : call->indirect, &call->range);
    draw.instances = request->piece.instances;
    request->draw.arguments_address =
        draw.indirect_address ? draw.indirect_address
                              : qn_write_draw_arguments(batch, &draw, call->info.start_instance);
    if (xfb_source) {
        const struct qn_xfb_buffer buffer = qn_bind_xfb_source(batch, xfb_source);
        draw.indirect_address = request->draw.arguments_address;
        qn_geometry_count_xfb_vertices(encoder, &buffer, draw.indirect_address);
    }
    if (call->context->condition.result) {
        draw.indices_are_inside = !qn_may_leave_range(&draw);
        draw.indirect_address = request->draw.arguments_address = qn_apply_condition(
            batch, request->draw.arguments_address, qn_draw_argument_words(draw.index_size_B));
    }
    request->draw.index_address = draw.index_address;
    request->draw.index_limit_B = draw.index_limit_B;

    qn_bind_xfb(batch, request->xfb);
    for (unsigned i = 0; i < QN_GEOMETRY_COUNTERS; i++) {
        if (request->counters[i])
            qn_batch_write_ahead(batch, call->context->counters[i]);
    }
    if (call->carries) {
        qn_batch_write_ahead(batch, call->carries);
        request->carries_address = call->carries->address;
    }
    return draw;
}

/* ---- Rasterising ---- */

static void bind_stipple(struct qn_context *context, struct qn_line_table table)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    context->fragment_values.line_stipple = (struct qn_line_stipple){
        table, state->line_stipple_pattern, state->line_stipple_factor + 1};
    context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
}

static enum qn_primitive_ids find_primitive_ids(const struct qn_geometry_list *list,
                                                enum mesa_prim mode)
{
    if (qn_list_has_own_ids(list))
        return QN_PRIMITIVE_IDS_VARYING;
    if (mode == MESA_PRIM_QUADS || mode == MESA_PRIM_QUAD_STRIP)
        return QN_PRIMITIVE_IDS_HALVED;
    return mode == MESA_PRIM_POLYGON ? QN_PRIMITIVE_IDS_ZERO : QN_PRIMITIVE_IDS_COUNTED;
}

static void bind_last_stages(struct qn_context *context, struct qn_stage_state *stage,
                             enum qn_primitive_ids ids, struct qn_rasterizer *state)
{
    context->rasterised = stage;
    stage->dirty = QN_STAGE_DIRTY_ALL;
    context->primitive_ids = ids;
    context->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FRAGMENT_KEY | QN_DIRTY_FIXED_FUNCTION;
    if (context->rasterizer != state)
        context->base.bind_rasterizer_state(&context->base, state);
}

static void rasterise_part(struct qn_batch *batch, struct qn_geometry_call *call, unsigned number,
                           const struct qn_geometry_part *part, struct qn_draw *draws,
                           unsigned draw_count)
{
    struct qn_context *context = batch->context;
    struct qn_rasterizer *bound = context->rasterizer;
    const struct qn_geometry_shader *shader = &part->list.shader;

    context->own_stage = (struct qn_stage_state){.source = shader->source};
    context->vertex_source = part->list.source;
    bind_last_stages(context,
                     shader->stage == MESA_SHADER_NONE ? &context->own_stage
                                                       : &context->stages[shader->stage],
                     find_primitive_ids(&part->list, call->info.mode),
                     call->outline_count ? &call->outlines[number].state : bound);
    if (part->line_table.address)
        bind_stipple(context, part->line_table);
    for (unsigned i = 0; i < draw_count; i++)
        qn_rasterise(batch, part->list.primitive, &draws[i]);
    bind_last_stages(context, &context->vertex, QN_PRIMITIVE_IDS_COUNTED, bound);
}

/* A pass keeps the private heaps of its draws, so it ends when they add up to a shared one. */
static void rasterise_run(struct qn_geometry_call *call, struct qn_bo *heap, uint32_t corners,
                          const struct qn_emitted_run *run)
{
    struct qn_context *context = call->context;
    struct qn_batch *batch = qn_batch_for_draw(context);
    if (batch && batch->private_heaps_B > QN_SHARED_HEAP_B) {
        qn_batches_flush(context, batch->bit, "it holds too much geometry");
        batch = qn_batch_for_draw(context);
    }
    if (!batch)
        return;
    if (!(qn_bo_batches(context, heap, QN_USERS) & batch->bit))
        batch->private_heaps_B += heap->size_B;

    struct qn_geometry_part part = call->parts[run->list];
    struct qn_draw draw = {
        .count = run->count * corners,
        .instances = 1,
        .index_size_B = sizeof(uint32_t),
        .index_address =
            part.list.index_address + (uint64_t)run->first * corners * sizeof(uint32_t),
        .index_limit_B = (uint64_t)run->count * corners * sizeof(uint32_t),
    };
    qn_batch_read(batch, heap);
    qn_batch_count_vertices(batch, &draw, NULL);
    if (part.line_table.address)
        part.line_table = qn_run_line_table(part.line_table, run);
    rasterise_part(batch, call, run->list, &part, &draw, 1);
}

/* Returns false if a job failed meanwhile, after which the heap may hold anything. */
static bool wait_for_emitted(struct qn_context *context, struct qn_bo *heap)
{
    const enum pipe_reset_status earlier = atomic_exchange(&context->job_failed, PIPE_NO_RESET);
    qn_bo_wait(context, heap, QN_WRITERS, "the CPU reads a draw's primitives");
    const bool succeeded = context->job_failed == PIPE_NO_RESET;
    if (earlier == PIPE_GUILTY_CONTEXT_RESET || (earlier && succeeded))
        context->job_failed = earlier;
    return succeeded;
}

/* The hardware has one polygon mode in a draw, so only the CPU can keep two in order. */
static void draw_runs(struct qn_geometry_call *call, struct qn_bo *heap)
{
    struct qn_emitted lists[QN_MAX_OUTLINES];
    struct qn_emitted_run run = {0};
    const unsigned count = MAX2(call->outline_count, 1);

    if (!wait_for_emitted(call->context, heap))
        return;
    for (unsigned i = 0; i < count; i++)
        lists[i] = qn_view_emitted(heap, &call->parts[i].list, call->parts[i].slots);
    while (qn_next_run(lists, count, &run)) {
        if (call->context->draw_module)
            qn_feed_back(call->context, &lists[run.list], &run);
        else
            rasterise_run(call, heap, lists[run.list].corners, &run);
    }
}

bool qn_draw_piece(struct qn_geometry_call *call)
{
    const struct qn_geometry_request *request = &call->request;
    struct recording recording = {0};
    struct qn_geometry_encoder encoder = {&recording, run_kernel, run_shader};
    qn_prepare_xfb(call->context);
    if (!lease_heap(call, &encoder))
        return false;

    struct qn_batch *batch = recording.batch;
    qn_batch_write_ahead(batch, recording.heap);
    struct qn_draw draws[QN_MAX_LIST_DRAWS] = {bind_call(&encoder, call)};
    const struct qn_geometry_list list = qn_geometry_encode(&encoder, request);
    if (!request->add_steps) {
        call->parts[0] = (struct qn_geometry_part){
            .list = list, .slots = qn_last_shader(request)->info->output_slots};
    }

    const struct qn_geometry_part *part = &call->parts[0];
    const bool recorded = !recording.is_dropped && !batch->job->out_of_memory;
    if (recorded && request->rasterises && qn_call_reads_back(call)) {
        draw_runs(call, recording.heap);
    } else if (recorded && request->rasterises) {
        rasterise_part(batch, call, 0, part, draws,
                       part->list.is_made ? qn_draws_of_list(&part->list, draws) : 1);
    }
    qn_bo_unref(recording.heap);
    return recorded;
}
