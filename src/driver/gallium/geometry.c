/* Binds geometry shaders, and lends a batch and the bound state to src/driver/geometry. */
#include "driver/gallium/geometry.h"

#include <stdatomic.h>

struct qn_geometry_shader {
    struct qn_source *source, *reader;
    struct qn_geometry_shader_info info;
};

static void bind_shader(struct pipe_context *pipe, void *state)
{
    struct qn_geometry_shader *shader = state;
    qn_context(pipe)->geometry_shader = shader;
    qn_context(pipe)->geometry.source = shader ? shader->source : NULL;
}

static void delete_shader(struct pipe_context *pipe, void *state)
{
    struct qn_geometry_shader *shader = state;
    if (qn_context(pipe)->geometry_shader == shader)
        bind_shader(pipe, NULL);
    qn_source_destroy(shader->source);
    qn_source_destroy(shader->reader);
    free(shader);
}

static void *create_shader(struct pipe_context *pipe, const struct pipe_shader_state *state)
{
    struct qn_geometry_shader *shader = calloc(1, sizeof(*shader));
    if (!shader)
        return NULL;
    shader->source = qn_source_wait(qn_create_shader(pipe, state));
    if (shader->source) {
        shader->info = qn_describe_geometry_shader(shader->source->nir);
        shader->reader = qn_source_wait(
            qn_start_shader(pipe, qn_build_geometry_reader(shader->source->nir), NULL));
    }
    if (shader->reader)
        return shader;
    delete_shader(pipe, shader);
    return NULL;
}

const struct qn_geometry_shader_info *
qn_geometry_shader_info(const struct qn_geometry_shader *shader)
{
    return &shader->info;
}

/* ---- The encoder ---- */

struct recording {
    struct qn_batch *batch;
    struct qn_heap_lease lease;
    bool is_dropped; /* A shader did not compile, so the rest would read what nothing wrote. */
};

static struct qn_span allocate(void *driver, uint64_t size_B)
{
    struct recording *recording = driver;
    return qn_lease_allocate(recording->batch->job, &recording->lease, size_B);
}

static struct qn_grid grid_at(uint64_t address)
{
    return address ? (struct qn_grid){.sizes_address = address} : qn_grid_1d(QN_GROUP_THREADS);
}

static void run_kernel(void *driver, const struct qn_builtin *kernel, uint64_t variant,
                       const struct qn_geometry_values *values, uint64_t grid_address)
{
    const struct recording *recording = driver;
    if (!recording->is_dropped)
        qn_job_run_builtin(recording->batch->job, kernel, variant, values, sizeof(*values),
                           grid_at(grid_address));
}

static struct qn_stage_state reader_stage(const struct qn_context *context,
                                          const struct qn_geometry_heap *heap)
{
    return (struct qn_stage_state){
        .source = context->geometry_shader->reader,
        .buffers = {{.user_buffer = &heap->address, .buffer_size = sizeof(heap->address)}},
        .dirty = QN_STAGE_DIRTY_ALL,
    };
}

/* Fills in a copy, so that what the context knows of its last draw stays true. */
static void find_stage(struct qn_batch *batch, struct qn_geometry_values *values,
                       struct qn_geometry_key *key, struct qn_stage_state *stage)
{
    const struct qn_context *context = batch->context;
    if (key->variant.role == QN_ROLE_COUNT || key->variant.role == QN_ROLE_EMIT) {
        *stage = context->geometry;
    } else if ((key->variant.role == QN_ROLE_XFB || key->variant.of_last_shader) &&
               context->geometry_shader) {
        *stage = reader_stage(context, &values->heap);
    } else {
        struct qn_program_key drawing;
        qn_vertex_key_init(context, &drawing);
        memcpy(key->attributes, drawing.vertex.attributes, sizeof(key->attributes));
        qn_bind_vertex_values(batch, &values->vertex);
        *stage = context->vertex;
    }
}

static void run_shader(void *driver, const struct qn_geometry_variant *variant,
                       struct qn_geometry_values *values, uint64_t grid_address)
{
    struct recording *recording = driver;
    struct qn_batch *batch = recording->batch;
    struct qn_program_key key;
    struct qn_stage_state stage;
    qn_program_key_init(&key, QN_PROGRAM_GEOMETRY);
    key.geometry.variant = *variant;
    find_stage(batch, values, &key.geometry, &stage);
    key.geometry.emulates_edges = stage.emulated_edges && stage.source->summary.uses_samplers;

    stage.program = qn_find_program(batch->context, stage.source, &key);
    stage.dirty = QN_STAGE_DIRTY_ALL;
    recording->is_dropped |= !stage.program;
    if (!recording->is_dropped)
        qn_job_dispatch(batch->job, stage.program, qn_bind_stage(batch, &stage, values),
                        grid_at(grid_address));
}

/* ---- Pieces ---- */

/* What is left to rasterise. Two polygon modes leave two. */
struct part {
    struct qn_geometry_draw draw;
    struct qn_geometry_shader *shader; /* that emitted it, or NULL */
    struct qn_rasterizer *state;
};

static struct qn_batch *find_batch(struct qn_context *context, bool rasterises, uint64_t need_B)
{
    struct qn_batch *(*find)(struct qn_context *) =
        rasterises ? qn_batch_for_draw : qn_batch_for_compute;
    struct qn_batch *batch = find(context);
    if (!batch || !need_B)
        return batch;

    const uint64_t wanted_B = batch->heap.reserved_B + need_B;
    if (wanted_B <= QN_SHARED_HEAP_B &&
        wanted_B <=
            qn_shared_heap_grow(&context->screen->geometry_heap, context->screen->device, wanted_B))
        return batch;
    qn_batches_flush(context, batch->bit, "its geometry may fill the heap");
    return find(context);
}

static uint64_t arguments_address(struct qn_batch *batch, const struct qn_geometry_call *call,
                                  const struct qn_draw *draw)
{
    if (draw->indirect_address)
        return draw->indirect_address;
    const unsigned first_vertex = draw->index_size_B ? 3 : 2;
    uint32_t words[5] = {draw->count, call->request.piece.instances};
    words[first_vertex] = (uint32_t)draw->first_vertex;
    words[first_vertex + 1] = call->info.start_instance;
    return qn_job_upload(batch->job, words, sizeof(words));
}

/* Gives the request its addresses. Returns the draw as the application made it. */
static struct qn_draw bind_call(const struct qn_geometry_encoder *encoder,
                                struct qn_geometry_call *call)
{
    struct qn_batch *batch = ((const struct recording *)encoder->driver)->batch;
    const struct qn_context *context = batch->context;
    struct qn_geometry_request *request = &call->request;
    const struct pipe_stream_output_target *xfb_source =
        call->indirect ? call->indirect->count_from_stream_output : NULL;

    struct qn_draw draw =
        qn_describe_draw(batch, &call->info, xfb_source ? NULL : call->indirect, &call->range);
    if (xfb_source) {
        const struct qn_xfb_buffer buffer = qn_bind_xfb_source(batch, xfb_source);
        draw.indirect_address =
            qn_geometry_draw_from_xfb(encoder, &buffer, call->info.instance_count);
    }
    request->draw.arguments_address = arguments_address(batch, call, &draw);
    request->draw.index_address = draw.index_address;
    request->draw.index_limit_B = draw.index_limit_B;
    if (request->has_xfb_or_counts) {
        request->xfb = qn_bind_xfb(batch, context->geometry_shader ? context->geometry.source
                                                                   : context->vertex.source);
    }
    if (call->carries) {
        qn_batch_write_ahead(batch, call->carries);
        request->carries_address = call->carries->address;
    }
    return draw;
}

/* An outline takes the geometry shader's place, whose reader then takes the vertex shader's. */
static bool encode_outlines(const struct qn_geometry_encoder *encoder,
                            struct qn_geometry_call *call, struct part parts[QN_MAX_OUTLINES])
{
    struct qn_context *context = ((const struct recording *)encoder->driver)->batch->context;
    const struct qn_stage_state vertex = context->vertex;
    const struct part input = parts[0];
    bool recorded = true;

    if (input.shader)
        context->vertex = reader_stage(context, &encoder->heap);
    for (unsigned i = 0; recorded && i < call->request.outline_count; i++) {
        parts[i] = (struct part){input.draw, call->outline_shaders[i], &call->outline_states[i]};
        bind_shader(&context->base, parts[i].shader);
        recorded = qn_geometry_encode_outline(encoder, &call->request, i, &parts[i].draw) &&
                   qn_geometry_encode_stipple(encoder, &call->request, &parts[i].draw);
    }
    bind_shader(&context->base, input.shader);
    context->vertex = vertex;
    return recorded;
}

static bool encode(const struct qn_geometry_encoder *encoder, struct qn_geometry_call *call,
                   struct part parts[QN_MAX_OUTLINES])
{
    const struct recording *recording = encoder->driver;
    const struct qn_context *context = recording->batch->context;
    const struct qn_geometry_request *request = &call->request;

    parts[0] = (struct part){.shader = context->geometry_shader, .state = context->rasterizer};
    return qn_geometry_encode(encoder, request, &parts[0].draw) &&
           (request->outline_count
                ? encode_outlines(encoder, call, parts)
                : qn_geometry_encode_stipple(encoder, request, &parts[0].draw)) &&
           !recording->is_dropped && !recording->batch->job->out_of_memory;
}

static void bind_stipple(struct qn_context *context, struct qn_line_table table)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    context->fragment_values.line_stipple = (struct qn_line_stipple){
        table, state->line_stipple_pattern, state->line_stipple_factor + 1};
    context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
}

static enum qn_primitive_ids assembled_primitive_ids(enum mesa_prim mode)
{
    if (mode == MESA_PRIM_QUADS || mode == MESA_PRIM_QUAD_STRIP)
        return QN_PRIMITIVE_IDS_HALVED;
    return mode == MESA_PRIM_POLYGON ? QN_PRIMITIVE_IDS_ZERO : QN_PRIMITIVE_IDS_COUNTED;
}

static void set_primitive_ids(struct qn_context *context, enum qn_primitive_ids ids)
{
    if (context->primitive_ids != ids)
        context->dirty |= QN_DIRTY_FRAGMENT_KEY;
    context->primitive_ids = ids;
}

/* The reader takes the vertex shader's place for one draw. */
static void rasterise_emitted(struct qn_batch *batch, const struct qn_geometry_heap *heap,
                              enum mesa_prim mode, struct qn_draw *draw)
{
    struct qn_context *context = batch->context;
    const struct qn_stage_state vertex = context->vertex;
    context->vertex = reader_stage(context, heap);
    context->dirty |= QN_DIRTY_VERTEX_KEY;
    qn_rasterise(batch, mode, draw);
    context->vertex = vertex;
    context->vertex.dirty = QN_STAGE_DIRTY_ALL;
    context->dirty |= QN_DIRTY_VERTEX_KEY;
}

static void bind_last_stages(struct qn_context *context, struct qn_geometry_shader *shader,
                             struct qn_rasterizer *state)
{
    bind_shader(&context->base, shader);
    if (context->rasterizer != state)
        context->base.bind_rasterizer_state(&context->base, state);
}

static void rasterise_part(struct qn_batch *batch, const struct qn_geometry_call *call,
                           const struct qn_geometry_heap *heap, const struct part *part,
                           struct qn_draw draw)
{
    struct qn_context *context = batch->context;
    const struct part bound = {.shader = context->geometry_shader, .state = context->rasterizer};

    bind_last_stages(context, part->shader, part->state);
    if (part->draw.line_table.first_address)
        bind_stipple(context, part->draw.line_table);
    if (part->shader) {
        set_primitive_ids(context, QN_PRIMITIVE_IDS_VARYING);
        rasterise_emitted(batch, heap, part->draw.primitive, &draw);
    } else {
        set_primitive_ids(context, assembled_primitive_ids(call->info.mode));
        qn_rasterise(batch, part->draw.primitive, &draw);
    }
    set_primitive_ids(context, QN_PRIMITIVE_IDS_COUNTED);
    bind_last_stages(context, bound.shader, bound.state);
}

static struct qn_draw indirect_draw(const struct qn_geometry_draw *result)
{
    return (struct qn_draw){
        .indirect_address = result->arguments_address,
        .index_size_B = result->index_size_B,
        .index_address = result->index_address,
        .index_limit_B = result->index_limit_B,
        .indices_are_inside = result->indices_are_inside,
    };
}

/* A pass keeps the private heaps of its draws, so it ends when they add up to a shared one. */
static void rasterise_run(struct qn_context *context, const struct qn_geometry_call *call,
                          const struct qn_heap_lease *lease, struct part part,
                          const struct qn_emitted *list, const struct qn_emitted_run *run)
{
    struct qn_batch *batch = qn_batch_for_draw(context);
    if (batch && batch->private_heaps_B > QN_SHARED_HEAP_B) {
        qn_batches_flush(context, batch->bit, "it holds too much geometry");
        batch = qn_batch_for_draw(context);
    }
    if (!batch)
        return;
    if (!(qn_bo_batches(context, lease->bo, QN_USERS) & batch->bit))
        batch->private_heaps_B += lease->bo->size_B;

    const uint64_t first_index = list->first_index + (uint64_t)run->first * list->corners;
    const struct qn_draw draw = {
        .count = run->count * list->corners,
        .instances = 1,
        .index_size_B = sizeof(uint32_t),
        .index_address = lease->heap.address + first_index * sizeof(uint32_t),
        .index_limit_B = (uint64_t)run->count * list->corners * sizeof(uint32_t),
    };
    qn_batch_read(batch, lease->bo);
    qn_batch_count_vertices(batch, &draw, NULL);
    part.draw.line_table = qn_run_line_table(part.draw.line_table, run);
    rasterise_part(batch, call, &lease->heap, &part, draw);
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
static void draw_runs(struct qn_context *context, const struct qn_geometry_call *call,
                      const struct qn_heap_lease *lease, const struct part parts[QN_MAX_OUTLINES])
{
    const unsigned count = MAX2(call->request.outline_count, 1);
    struct qn_emitted lists[QN_MAX_OUTLINES];
    struct qn_emitted_run run = {0};

    if (!wait_for_emitted(context, lease->bo))
        return;
    for (unsigned i = 0; i < count; i++)
        lists[i] = qn_view_emitted(lease->bo, &lease->heap, &parts[i].shader->info, &parts[i].draw);
    while (qn_next_run(lists, count, &run)) {
        if (context->draw_module)
            qn_feed_back(context, &lists[run.list], &run);
        else
            rasterise_run(context, call, lease, parts[run.list], &lists[run.list], &run);
    }
}

bool qn_draw_piece(struct qn_context *context, struct qn_geometry_call *call)
{
    const struct qn_geometry_request *request = &call->request;
    const uint64_t need_B = qn_geometry_heap_needed_B(request);
    const bool reads_back = qn_call_reads_back(context, call);
    if (request->has_xfb_or_counts)
        qn_prepare_xfb(context);
    struct qn_batch *batch = reads_back ? qn_batch_for_compute(context)
                                        : find_batch(context, request->rasterises, need_B);
    if (!batch)
        return false;

    struct recording recording = {
        .batch = batch,
        .lease = reads_back ? qn_lease_private_heap(batch->job, need_B)
                            : qn_lease_shared_heap(batch->job, &context->screen->geometry_heap,
                                                   &batch->heap, need_B),
    };
    const struct qn_heap_lease *lease = &recording.lease;
    const struct qn_geometry_encoder encoder = {&recording, allocate, run_kernel, run_shader,
                                                lease->heap};
    if (lease->bo)
        qn_batch_write_ahead(batch, lease->bo);

    struct part parts[QN_MAX_OUTLINES];
    const struct qn_draw original = bind_call(&encoder, call);
    const bool recorded = !batch->job->out_of_memory && encode(&encoder, call, parts);
    if (recorded && reads_back) {
        draw_runs(context, call, lease, parts);
    } else if (recorded && request->rasterises) {
        const bool is_original = parts[0].draw.arguments_address == request->draw.arguments_address;
        rasterise_part(batch, call, &lease->heap, &parts[0],
                       is_original ? original : indirect_draw(&parts[0].draw));
    }
    qn_bo_unref(lease->bo);
    return recorded;
}

void qn_context_init_geometry(struct pipe_context *pipe)
{
    pipe->create_gs_state = create_shader;
    pipe->bind_gs_state = bind_shader;
    pipe->delete_gs_state = delete_shader;
}
