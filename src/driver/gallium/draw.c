/* Draws: brings what is dirty up to date, and hands the whole state to the encoder. */
#include "base/loss.h"
#include "driver/gallium/attachments.h"
#include "driver/gallium/geometry.h"
#include "driver/gallium/outlines.h"
#include "driver/gallium/resource.h"
#include "indices/u_primconvert.h"
#include "util/u_blitter.h"
#include "util/u_inlines.h"
#include "util/u_prim.h"
#include "util/u_prim_restart.h"

static struct qn_window_transform translate_viewport(const struct qn_context *context, unsigned i)
{
    const struct pipe_viewport_state *viewport = &context->viewports[i];
    const struct pipe_scissor_state *scissor = &context->scissors[i];
    return (struct qn_window_transform){
        qn_viewport(viewport->translate, viewport->scale, context->rasterizer->base.clip_halfz),
        {scissor->minx, scissor->miny, scissor->maxx, scissor->maxy},
    };
}

static void update_viewports(struct qn_context *context)
{
    struct qn_draw_state *state = &context->draw_state;
    const struct qn_window_transform first = translate_viewport(context, 0);
    state->viewport = first.viewport;
    state->scissor = first.scissor;
    state->scissor_test = context->rasterizer->base.scissor;
    state->later_viewports = context->later_viewports;
    state->later_viewport_count =
        context->rasterised->source->summary.writes_viewport ? QN_MAX_VIEWPORTS - 1 : 0;
    for (unsigned i = 0; i < state->later_viewport_count; i++)
        context->later_viewports[i] = translate_viewport(context, 1 + i);
}

static void update_fixed_function(struct qn_context *context, const struct qn_batch *batch)
{
    struct qn_draw_state *state = &context->draw_state;
    const struct qn_rasterizer *rasterizer = context->rasterizer;
    state->raster = rasterizer->raster;
    state->raster.lines_cover_pixel =
        batch->pass.target.samples > 1 && !rasterizer->base.multisample;
    update_viewports(context);

    if (context->fragment.program->key.fragment.pattern >= QN_PATTERN_SMOOTH_LINE) {
        qn_widen_smooth_line(state, &context->fragment_values);
        context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
    }

    const struct qn_depth_stencil *depth_stencil = context->depth_stencil;
    const uint8_t *references = context->stencil_reference.ref_value;
    state->depth_stencil = depth_stencil->state;
    state->depth_stencil.stencil_reference[0] = references[0];
    state->depth_stencil.stencil_reference[1] = references[depth_stencil->two_sided];
    if (context->fragment.program->info.fragment.writes_depth) {
        qn_limit_written_depth(state, state->raster.depth_clamp, &context->fragment_values);
        context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
    }

    uint32_t colours = 0;
    for (unsigned i = 0; i < QN_MAX_ATTACHMENTS; i++)
        colours |=
            context->fragment.program->key.fragment.blend[i].write_mask ? BITFIELD_BIT(i) : 0;

    const uint32_t reached = state->raster.discard ? 0 : batch->pass.target.mask;
    const uint32_t fetched =
        context->fragment.source ? context->fragment.source->summary.input_attachment_mask : 0;
    context->attachments_drawn = (colours | fetched | depth_stencil->tested) & reached;
    context->attachments_written = (colours | depth_stencil->written) & reached;
}

static void update_stages(struct qn_context *context, struct qn_batch *batch)
{
    struct qn_stage_state *vertex = context->rasterised;
    if (vertex->dirty) {
        struct qn_geometry_values values;
        if (vertex->dirty & QN_STAGE_DIRTY_VALUES) {
            memset(&values, 0, vertex->program->info.resources.stage_values_size_B);
            qn_bind_vertex_values(batch, vertex->source, &values.vertex);
            values.source = context->vertex_source;
        }
        uint32_t launch = qn_bind_stage(batch, vertex, &values);
        context->draw_state.vertex = qn_vertex_stage(vertex->program, launch);
        batch->draws_write_memory |= vertex->program->info.resources.writes_memory;
    }
    if (context->fragment.dirty) {
        qn_pass_describe_spills(&batch->pass, &context->fragment_values);
        uint32_t launch = qn_bind_stage(batch, &context->fragment, &context->fragment_values);
        context->draw_state.fragment = qn_fragment_stage(context->fragment.program, launch);
        batch->draws_write_memory |= context->fragment.program->info.resources.writes_memory;
    }
}

/* Whatever the last draw put into another batch is marked dirty. */
struct qn_batch *qn_batch_for_draw(struct qn_context *context)
{
    struct qn_batch *batch = qn_batch_current(context);
    if (batch && qn_batch_flush_if_full(batch)) {
        batch = qn_batch_current(context);
    } else if (batch && batch->has_barrier && qn_draw_depends_on_barrier(batch)) {
        qn_batches_flush(context, batch->bit, "a draw depends on a barrier");
        batch = qn_batch_current(context);
    }

    if (batch && !qn_batch_place_samples(batch)) {
        qn_batches_flush(context, batch->bit, "multisampling was turned on or off");
        return qn_batch_for_draw(context);
    }

    if (batch && unlikely(batch->unfilled))
        qn_batch_fill_hidden_samples(batch);

    uint32_t epoch = context->screen->storage_epoch;
    if (batch != context->bound_batch) {
        context->dirty = QN_DIRTY_ALL;
        context->vertex.dirty = context->fragment.dirty = QN_STAGE_DIRTY_ALL;
    } else if (epoch != context->storage_epoch) {
        context->vertex.dirty |= QN_STAGE_DIRTY_ALL & ~QN_STAGE_DIRTY_PROGRAM;
        context->fragment.dirty |= QN_STAGE_DIRTY_BUFFERS | QN_STAGE_DIRTY_TEXTURES;
    }
    context->bound_batch = batch;
    context->storage_epoch = epoch;
    return batch;
}

static bool update_state(struct qn_context *context, struct qn_batch *batch, enum mesa_prim mode)
{
    enum mesa_prim primitive = u_reduced_prim(mode);
    if (primitive != context->primitive) {
        context->primitive = primitive;
        context->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FRAGMENT_KEY;
    }
    if (context->dirty) {
        if (!qn_update_programs(context, batch))
            return false;
        if (context->dirty & QN_DIRTY_FIXED_FUNCTION)
            update_fixed_function(context, batch);
        if (context->dirty & QN_DIRTY_QUERY)
            qn_bind_queries(batch);
        context->dirty = 0;
    }
    update_stages(context, batch);
    return true;
}

static void bind_indices(struct qn_batch *batch, const struct pipe_draw_info *info,
                         const struct pipe_draw_start_count_bias *range, struct qn_draw *draw)
{
    uint64_t offset_B = (uint64_t)range->start * info->index_size;
    draw->index_size_B = info->index_size;
    draw->first_vertex = range->index_bias;
    draw->restart = info->primitive_restart;
    draw->restart_index = info->primitive_restart
                              ? info->restart_index
                              : util_prim_restart_index_from_size(info->index_size);

    if (info->has_user_indices) {
        draw->index_limit_B = (uint64_t)range->count * info->index_size;
        struct qn_span span =
            qn_pool_upload(&batch->job->pools.general, (const uint8_t *)info->index.user + offset_B,
                           draw->index_limit_B, sizeof(uint32_t));
        batch->job->out_of_memory |= !span.cpu;
        draw->index_address = span.gpu;
    } else if (offset_B + info->index_size <= info->index.resource->width0) {
        struct qn_resource *indices = qn_resource(info->index.resource);
        qn_batch_read_resource(batch, indices);
        draw->index_address = qn_resource_address(indices) + offset_B;
        draw->index_limit_B = info->index.resource->width0 - offset_B;
    } else {
        draw->index_address = batch->context->screen->runtime->zeros->address;
        draw->index_limit_B = sizeof(uint32_t);
    }
}

static void record_draw(struct qn_batch *batch, enum mesa_prim mode, const struct qn_draw *draw)
{
    struct qn_context *context = batch->context;
    if (!update_state(context, batch, mode))
        return;
    qn_pass_draw(&batch->pass, &context->draw_state, draw);

    batch->drawn |= context->attachments_drawn;
    if (context->attachments_written & ~batch->pass.stored)
        qn_batch_store(batch, context->attachments_written);
}

struct sample_draw {
    struct qn_batch *batch;
    enum mesa_prim mode;
    const struct qn_draw *draw;
};

static void note_new_sample_mask(struct qn_context *context)
{
    context->base.set_sample_mask(&context->base, context->fragment_values.sample_mask);
}

static void record_sample(void *data)
{
    const struct sample_draw *sample = data;
    note_new_sample_mask(sample->batch->context);
    record_draw(sample->batch, sample->mode, sample->draw);
}

static void record_samples(struct qn_batch *batch, enum mesa_prim mode, const struct qn_draw *draw)
{
    if (likely(qn_shading_rate(batch) != QN_SHADES_ONE_SAMPLE)) {
        record_draw(batch, mode, draw);
        return;
    }
    qn_draw_each_sample(batch->pass.target.samples, &batch->context->fragment_values, record_sample,
                        &(struct sample_draw){batch, mode, draw});
    note_new_sample_mask(batch->context);
}

void qn_rasterise(struct qn_batch *batch, enum mesa_prim mode, struct qn_draw *draw)
{
    draw->primitive = qn_primitive_from_mesa(mode);
    record_samples(batch, mode, draw);
}

/* New values cost an upload, so those that nothing reads stay 0. An indirect draw's are the last
 * two of its arguments. */
static void note_parameters(struct qn_context *context, const struct pipe_draw_info *info,
                            const struct qn_draw *draw)
{
    const bool are_read = context->vertex.source->summary.reads_draw_parameters;
    struct qn_draw_parameters parameters = {0};
    if (are_read || context->vertex_layout->steps_by_instance) {
        parameters.base_instance = info->start_instance;
        if (draw->indirect_address)
            parameters.address =
                draw->indirect_address + (info->index_size ? 3 : 2) * sizeof(uint32_t);
    }
    if (are_read) {
        parameters.first_vertex = (uint32_t)draw->first_vertex;
        parameters.draw_id = context->draw_id;
        parameters.is_indexed = info->index_size ? UINT32_MAX : 0;
    }
    if (memcmp(&context->draw_parameters, &parameters, sizeof(parameters)) != 0) {
        context->draw_parameters = parameters;
        context->vertex.dirty |= QN_STAGE_DIRTY_VALUES;
    }
}

struct qn_draw qn_describe_draw(struct qn_batch *batch, const struct pipe_draw_info *info,
                                const struct pipe_draw_indirect_info *indirect,
                                const struct pipe_draw_start_count_bias *range)
{
    struct qn_draw draw = {
        .count = range->count,
        .instances = info->instance_count,
        .first_vertex = (int32_t)range->start,
    };
    if (info->index_size)
        bind_indices(batch, info, range, &draw);
    if (indirect) {
        struct qn_resource *arguments = qn_resource(indirect->buffer);
        qn_batch_read_resource(batch, arguments);
        draw.indirect_address = qn_resource_address(arguments) + indirect->offset;
    }
    note_parameters(batch->context, info, &draw);
    qn_batch_count_vertices(batch, &draw, indirect);
    return draw;
}

uint64_t qn_write_draw_arguments(struct qn_batch *batch, const struct qn_draw *draw,
                                 uint32_t base_instance)
{
    const unsigned count = qn_draw_argument_words(draw->index_size_B);
    uint32_t words[QN_DRAW_ARGUMENT_WORDS] = {draw->count, draw->instances};
    words[count - 2] = (uint32_t)draw->first_vertex;
    words[count - 1] = base_instance;

    const struct qn_span span = qn_job_scratch(batch->job, sizeof(words));
    if (span.cpu)
        memcpy(span.cpu, words, sizeof(words));
    return span.gpu;
}

static void make_conditional(struct qn_batch *batch, struct qn_draw *draw, uint32_t base_instance)
{
    const uint64_t given = draw->indirect_address
                               ? draw->indirect_address
                               : qn_write_draw_arguments(batch, draw, base_instance);
    draw->indices_are_inside = !qn_may_leave_range(draw);
    draw->indirect_address =
        qn_apply_condition(batch, given, qn_draw_argument_words(draw->index_size_B));
}

static void rasterise(struct qn_context *context, const struct pipe_draw_info *info,
                      const struct pipe_draw_indirect_info *indirect,
                      const struct pipe_draw_start_count_bias *range)
{
    if (context->rasterizer->base.rasterizer_discard &&
        !context->vertex.source->summary.writes_memory)
        return;
    for (bool is_retry = false;; is_retry = true) {
        struct qn_batch *batch = qn_batch_for_draw(context);
        if (!batch)
            return;
        const uint32_t draw_count = qn_render_draw_count(batch->pass.render);
        struct qn_draw draw = qn_describe_draw(batch, info, indirect, range);
        if (unlikely(context->condition.result))
            make_conditional(batch, &draw, info->start_instance);
        qn_rasterise(batch, info->mode, &draw);
        if (is_retry || !qn_batch_recover(batch, draw_count))
            return;
    }
}

#define MAX_CONVERTED_VERTICES (1u << 20) /* which bounds the memory for their indices */

/* Legacy programs make many small draws of quads, which the CPU splits more cheaply. */
static bool converts_on_cpu(const struct qn_context *context, enum mesa_prim mode, uint32_t count)
{
    const struct qn_source *fragment = context->fragment.source;
    return mode <= MESA_PRIM_POLYGON && count <= MAX_CONVERTED_VERTICES &&
           !context->vertex.source->summary.reads_draw_parameters &&
           !(fragment && fragment->summary.reads_primitive_id);
}

static bool needs_no_kernels(const struct qn_context *context, enum mesa_prim mode)
{
    return !qn_geometry_is_active(context) &&
           !qn_draw_is_outlined(context, context->vertex.source, mode) &&
           !(context->rasterizer->base.line_stipple_enable &&
             u_reduced_prim(mode) == MESA_PRIM_LINES);
}

static void draw_range(struct qn_context *context, const struct pipe_draw_info *info,
                       struct pipe_draw_start_count_bias range)
{
    bool restarts = info->index_size && info->primitive_restart;
    /* Statistics count the vertices that make no primitive too. */
    bool is_trimmed = !restarts && info->mode != MESA_PRIM_PATCHES && !qn_active_counters(context);
    if (!range.count || (is_trimmed && !u_trim_pipe_prim(info->mode, &range.count)))
        return;

    bool is_plain = needs_no_kernels(context, info->mode);
    /* The runtime makes a list of a direct fan that needs it. */
    bool is_small_fan = info->mode == MESA_PRIM_TRIANGLE_FAN &&
                        range.count <= MAX_CONVERTED_VERTICES && !context->condition.result;
    if (likely(is_plain && (qn_primitive_is_native(info->mode) || is_small_fan))) {
        rasterise(context, info, NULL, &range);
    } else if (is_plain && converts_on_cpu(context, info->mode, range.count)) {
        util_primconvert_save_rasterizer_state(context->primitive_converter,
                                               &context->rasterizer->base);
        util_primconvert_draw_vbo(context->primitive_converter, info, context->draw_id, NULL,
                                  &range, 1);
    } else {
        qn_draw_with_geometry(context, info, NULL, &range);
    }
}

static void draw_indirect(struct qn_context *context, const struct pipe_draw_info *info,
                          const struct pipe_draw_indirect_info *indirect)
{
    const struct pipe_draw_start_count_bias whole = {0};
    if (indirect->buffer && needs_no_kernels(context, info->mode) &&
        qn_primitive_is_native(info->mode))
        rasterise(context, info, indirect, &whole);
    else
        qn_draw_with_geometry(context, info, indirect, &whole);
}

/* The GPU has no count of draws, so a kernel copies the records, and empties those past it. */
static struct pipe_resource *filter_records(struct qn_context *context,
                                            const struct pipe_draw_indirect_info *indirect,
                                            uint32_t words)
{
    struct qn_resource *all = qn_resource(indirect->buffer),
                       *count = qn_resource(indirect->indirect_draw_count);
    struct pipe_resource *kept =
        pipe_buffer_create(context->base.screen, PIPE_BIND_COMMAND_ARGS_BUFFER, PIPE_USAGE_DEFAULT,
                           indirect->draw_count * words * sizeof(uint32_t));
    struct qn_batch *batch = kept ? qn_batch_for_compute(context) : NULL;
    if (!batch) {
        qn_report_loss(QN_LOSS_WORK_DROPPED,
                       "cannot allocate the arguments of draws, so they are dropped");
        pipe_resource_reference(&kept, NULL);
        return NULL;
    }
    const struct qn_indirect_records records = {
        .address = qn_resource_address(all) + indirect->offset,
        .count_address = qn_resource_address(count) + indirect->indirect_draw_count_offset,
        .count = indirect->draw_count,
        .words = words,
        .stride_B = indirect->stride,
    };
    qn_batch_read_resource(batch, all);
    qn_batch_read_resource(batch, count);
    qn_batch_write_resource(batch, qn_resource(kept));
    util_range_add(kept, &qn_resource(kept)->defined_range, 0, kept->width0);
    qn_job_filter_records(batch->job, qn_resource_address(qn_resource(kept)), &records);
    return kept;
}

static void draw_records(struct qn_context *context, const struct pipe_draw_info *info,
                         struct pipe_draw_indirect_info records)
{
    const uint32_t words = qn_draw_argument_words(info->index_size);
    struct pipe_resource *filtered = NULL;
    if (records.indirect_draw_count && records.draw_count) {
        records.buffer = filtered = filter_records(context, &records, words);
        records.offset = 0;
        records.stride = words * sizeof(uint32_t);
    }
    for (unsigned i = 0; records.buffer && i < records.draw_count; i++) {
        draw_indirect(context, info, &records);
        records.offset += records.stride;
        context->draw_id++;
    }
    pipe_resource_reference(&filtered, NULL);
}

static void draw_ranges(struct qn_context *context, const struct pipe_draw_info *info,
                        const struct pipe_draw_indirect_info *indirect,
                        const struct pipe_draw_start_count_bias *ranges, unsigned count)
{
    if ((!info->instance_count && !(indirect && indirect->buffer)) || !context->vertex.source ||
        !context->vertex_layout || context->condition.has_failed)
        return;
    if (indirect && indirect->buffer)
        draw_records(context, info, *indirect);
    else if (indirect)
        draw_indirect(context, info, indirect);
    for (unsigned i = 0; !indirect && i < count; i++) {
        struct pipe_draw_start_count_bias range = ranges[i];
        range.index_bias = ranges[info->index_bias_varies ? i : 0].index_bias;
        draw_range(context, info, range);
        context->draw_id += info->increment_draw_id;
    }
}

static void set_view(struct qn_context *context, bool draws_views, uint32_t view)
{
    if (context->draws_views != draws_views)
        context->dirty |= QN_DIRTY_VERTEX_KEY;
    context->draws_views = draws_views;
    context->view = view;
    context->vertex.dirty |= QN_STAGE_DIRTY_VALUES;
    context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
}

static void draw_vbo(struct pipe_context *pipe, const struct pipe_draw_info *info,
                     unsigned first_draw_id, const struct pipe_draw_indirect_info *indirect,
                     const struct pipe_draw_start_count_bias *ranges, unsigned count)
{
    /* The helpers that draw again must not release the index buffer too. */
    struct pipe_draw_info borrowed = *info;
    borrowed.take_index_buffer_ownership = false;
    /* They draw within a view, and the blitter chooses its layers itself. */
    struct qn_context *context = qn_context(pipe);
    const uint32_t views =
        context->draws_views || context->blitter->running ? 0 : context->framebuffer.viewmask;
    for (uint32_t left = MAX2(views, 1); left;) {
        const unsigned view = u_bit_scan(&left);
        if (unlikely(views))
            set_view(context, true, view);
        context->draw_id = first_draw_id;
        draw_ranges(context, &borrowed, indirect, ranges, count);
    }
    if (unlikely(views))
        set_view(context, false, 0);
    if (info->index_size && info->take_index_buffer_ownership && !info->has_user_indices)
        pipe_resource_reference(&borrowed.index.resource, NULL);
}

bool qn_context_init_draws(struct pipe_context *pipe)
{
    pipe->draw_vbo = draw_vbo;
    qn_context(pipe)->primitive_converter =
        util_primconvert_create(pipe, BITFIELD_MASK(MESA_PRIM_TRIANGLE_FAN));
    return qn_context(pipe)->primitive_converter;
}
