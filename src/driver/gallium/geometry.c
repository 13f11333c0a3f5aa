/* Binds geometry shaders, and lends a batch and the bound state to src/driver/geometry. */
#include "driver/gallium/geometry.h"

#include "util/u_prim.h"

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
    shader->source = qn_create_shader(pipe, state);
    if (shader->source) {
        shader->info = qn_describe_geometry_shader(shader->source->nir);
        shader->reader = qn_source_create(qn_screen(pipe->screen)->runtime,
                                          qn_build_geometry_reader(shader->source->nir));
    }
    if (shader->reader)
        return shader;
    delete_shader(pipe, shader);
    return NULL;
}

/* ---- The encoder ---- */

struct recording {
    struct qn_batch *batch;
    bool is_dropped; /* A shader did not compile, so the rest would read what nothing wrote. */
};

static struct qn_span allocate(void *driver, uint64_t size_B)
{
    return qn_job_scratch(((struct recording *)driver)->batch->job, size_B);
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
    } else if ((key->variant.role == QN_ROLE_CAPTURE || key->variant.of_last_shader) &&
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
    key.geometry.sampling = qn_stage_sampling_key(&stage, stage.source);

    stage.program = qn_source_program(batch->context->screen->runtime, stage.source, &key);
    stage.dirty = QN_STAGE_DIRTY_ALL;
    recording->is_dropped |= !stage.program;
    if (!recording->is_dropped)
        qn_job_dispatch(batch->job, stage.program, qn_bind_stage(batch, &stage, values),
                        grid_at(grid_address));
}

/* ---- Draws ---- */

static struct qn_stipple describe_stipple(const struct qn_context *context, enum mesa_prim mode)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    const struct pipe_viewport_state *viewport = &context->viewport;
    if (context->geometry_shader)
        mode = context->geometry_shader->info.output_primitive;
    if (!state->line_stipple_enable || state->rasterizer_discard ||
        u_reduced_prim(mode) != MESA_PRIM_LINES)
        return (struct qn_stipple){0};
    return (struct qn_stipple){
        .scale = {viewport->scale[0], viewport->scale[1]},
        .translate = {viewport->translate[0], viewport->translate[1]},
        .period_px = QN_LINE_STIPPLE_BITS * (state->line_stipple_factor + 1),
        .lines_join = mode != MESA_PRIM_LINES && mode != MESA_PRIM_LINES_ADJACENCY,
    };
}

static void bind_stipple(struct qn_context *context, const struct qn_line_table *table)
{
    const struct pipe_rasterizer_state *state = &context->rasterizer->base;
    context->fragment_values.line_stipple = (struct qn_line_stipple){
        *table, state->line_stipple_pattern, state->line_stipple_factor + 1};
    context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
}

static struct qn_geometry_request describe_request(const struct qn_context *context,
                                                   const struct pipe_draw_info *info)
{
    return (struct qn_geometry_request){
        .draw.primitive = info->mode,
        .draw.index_size_B = info->index_size,
        .draw.restart = info->primitive_restart,
        .draw.restart_index = info->restart_index,
        .shader = context->geometry_shader ? &context->geometry_shader->info : NULL,
        .stipple = describe_stipple(context, info->mode),
        .first_vertex_provokes = context->rasterizer->base.flatshade_first,
        .captures_or_counts =
            context->capture_target_count || (context->generated_count && !context->queries_paused),
        .rasterises = !context->rasterizer->base.rasterizer_discard,
    };
}

static struct qn_batch *find_batch(struct qn_context *context, bool rasterises, uint64_t need_B)
{
    struct qn_batch *(*find)(struct qn_context *) =
        rasterises ? qn_batch_for_draw : qn_batch_for_compute;
    qn_prepare_capture(context);
    struct qn_batch *batch = find(context);
    if (!batch || qn_batch_has_heap_room(batch, need_B))
        return batch;
    qn_batches_flush(context, batch->bit, "its geometry may fill the heap");
    return find(context);
}

static uint64_t arguments_address(struct qn_batch *batch, const struct qn_draw *draw)
{
    if (draw->indirect_address)
        return draw->indirect_address;
    uint32_t words[5] = {draw->count, draw->instances};
    words[draw->index_size_B ? 3 : 2] = (uint32_t)draw->first_vertex;
    return qn_job_upload(batch->job, words, sizeof(words));
}

static enum qn_primitive_ids primitive_ids(const struct qn_geometry_request *request)
{
    if (request->shader)
        return QN_PRIMITIVE_IDS_VARYING;
    if (request->draw.primitive == MESA_PRIM_QUADS ||
        request->draw.primitive == MESA_PRIM_QUAD_STRIP)
        return QN_PRIMITIVE_IDS_HALVED;
    return request->draw.primitive == MESA_PRIM_POLYGON ? QN_PRIMITIVE_IDS_ZERO
                                                        : QN_PRIMITIVE_IDS_COUNTED;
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

static void encode_and_draw(const struct qn_geometry_encoder *encoder,
                            const struct qn_geometry_request *request, struct qn_draw draw)
{
    const struct recording *recording = encoder->driver;
    struct qn_batch *batch = recording->batch;
    struct qn_geometry_draw result;
    if (batch->job->out_of_memory || !qn_geometry_encode(encoder, request, &result) ||
        recording->is_dropped || !request->rasterises)
        return;

    if (result.arguments_address != request->draw.arguments_address) {
        draw = (struct qn_draw){
            .indirect_address = result.arguments_address,
            .index_size_B = result.index_size_B,
            .index_address = result.index_address,
            .index_limit_B = result.index_limit_B,
        };
    }
    if (request->stipple.period_px)
        bind_stipple(batch->context, &result.line_table);
    set_primitive_ids(batch->context, primitive_ids(request));
    if (request->shader)
        rasterise_emitted(batch, &encoder->heap, result.primitive, &draw);
    else
        qn_rasterise(batch, result.primitive, &draw);
    set_primitive_ids(batch->context, QN_PRIMITIVE_IDS_COUNTED);
}

void qn_draw_with_geometry(struct qn_context *context, const struct pipe_draw_info *info,
                           const struct pipe_draw_indirect_info *indirect,
                           const struct pipe_draw_start_count_bias *range)
{
    struct qn_geometry_request request = describe_request(context, info);
    const struct pipe_stream_output_target *captured =
        indirect ? indirect->count_from_stream_output : NULL;
    const bool size_is_known = !indirect || captured;
    const uint32_t count = captured ? qn_captured_vertex_limit(captured) : range->count;
    if ((size_is_known && !count) || !(request.rasterises || request.captures_or_counts))
        return;

    uint64_t need_B = qn_geometry_heap_needed_B(&request, count, info->instance_count);
    if (need_B && !size_is_known)
        need_B = QN_UNKNOWN_NEED;
    struct qn_batch *batch = find_batch(context, request.rasterises, need_B);
    if (!batch)
        return;

    struct recording recording = {.batch = batch};
    const struct qn_geometry_encoder encoder = {&recording, allocate, run_kernel, run_shader,
                                                qn_batch_reserve_heap(batch, need_B)};
    struct qn_draw draw = qn_describe_draw(batch, info, captured ? NULL : indirect, range);
    if (captured) {
        const struct qn_capture_buffer buffer = qn_bind_captured(batch, captured);
        draw.indirect_address = qn_geometry_draw_captured(&encoder, &buffer, info->instance_count);
    }
    request.draw.arguments_address = arguments_address(batch, &draw);
    request.draw.index_address = draw.index_address;
    request.draw.index_limit_B = draw.index_limit_B;
    request.capture = qn_bind_capture(batch, context->geometry_shader ? context->geometry.source
                                                                      : context->vertex.source);
    encode_and_draw(&encoder, &request, draw);
}

void qn_context_init_geometry(struct pipe_context *pipe)
{
    pipe->create_gs_state = create_shader;
    pipe->bind_gs_state = bind_shader;
    pipe->delete_gs_state = delete_shader;
}

void qn_context_release_geometry(struct qn_context *context)
{
    for (unsigned i = 0; i < QN_HEAP_KINDS; i++)
        qn_bo_unref(context->heaps[i]);
}
