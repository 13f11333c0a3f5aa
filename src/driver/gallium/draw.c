/* Draws: brings what is dirty up to date, and hands the whole state to the encoder. */
#include "driver/gallium/attachments.h"
#include "driver/gallium/geometry.h"
#include "driver/gallium/outlines.h"
#include "driver/gallium/resource.h"
#include "indices/u_primconvert.h"
#include "util/u_blitter.h"
#include "util/u_inlines.h"
#include "util/u_prim.h"
#include "util/u_prim_restart.h"

static void update_fixed_function(struct qn_context *context, const struct qn_batch *batch)
{
    struct qn_draw_state *state = &context->draw_state;
    const struct qn_rasterizer *rasterizer = context->rasterizer;
    state->raster = rasterizer->raster;
    state->raster.lines_cover_pixel =
        batch->pass.target.samples > 1 && !rasterizer->base.multisample;
    state->viewport = qn_viewport(context->viewport.translate, context->viewport.scale,
                                  rasterizer->base.clip_halfz);

    if (context->fragment.program->key.fragment.pattern >= QN_PATTERN_SMOOTH_LINE) {
        qn_widen_smooth_line(state, &context->fragment_values);
        context->fragment.dirty |= QN_STAGE_DIRTY_VALUES;
    }

    const struct pipe_scissor_state *scissor = &context->scissor;
    state->scissor_test = rasterizer->base.scissor;
    state->scissor =
        (struct qn_rectangle){scissor->minx, scissor->miny, scissor->maxx, scissor->maxy};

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
    context->attachments_drawn = (colours | depth_stencil->tested) & batch->pass.target.mask;
    context->attachments_written = (colours | depth_stencil->written) & batch->pass.target.mask;
}

static void update_stages(struct qn_context *context, struct qn_batch *batch)
{
    if (context->vertex.dirty) {
        struct qn_vertex_values values;
        if (context->vertex.dirty & QN_STAGE_DIRTY_VALUES) {
            memset(&values, 0, context->vertex.program->info.resources.stage_values_size_B);
            qn_bind_vertex_values(batch, &values);
        }
        uint32_t launch = qn_bind_stage(batch, &context->vertex, &values);
        context->draw_state.vertex = qn_vertex_stage(context->vertex.program, launch);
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
            qn_bind_occlusion(batch);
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
        struct qn_bo *bo = qn_resource(info->index.resource)->bo;
        qn_batch_read(batch, bo);
        draw->index_address = bo->address + offset_B;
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
        struct qn_bo *arguments = qn_resource(indirect->buffer)->bo;
        qn_batch_read(batch, arguments);
        draw.indirect_address = arguments->address + indirect->offset;
    }
    qn_batch_count_vertices(batch, &draw, indirect);
    return draw;
}

static void rasterise(struct qn_context *context, const struct pipe_draw_info *info,
                      const struct pipe_draw_indirect_info *indirect,
                      const struct pipe_draw_start_count_bias *range)
{
    /* Vertex shaders have no other effect, so a discarded draw need not run. */
    if (context->rasterizer->base.rasterizer_discard)
        return;
    for (bool is_retry = false;; is_retry = true) {
        struct qn_batch *batch = qn_batch_for_draw(context);
        if (!batch)
            return;
        const uint32_t draw_count = qn_render_draw_count(batch->pass.render);
        struct qn_draw draw = qn_describe_draw(batch, info, indirect, range);
        qn_rasterise(batch, info->mode, &draw);
        if (is_retry || !qn_batch_recover(batch, draw_count))
            return;
    }
}

static bool is_native(enum mesa_prim mode)
{
    return qn_topology_is_native((struct qn_topology){.primitive = mode});
}

#define MAX_CONVERTED_VERTICES (1u << 20) /* which bounds the memory for their indices */

/* Legacy programs make many small draws of quads, which the CPU splits more cheaply. */
static bool converts_on_cpu(const struct qn_context *context, enum mesa_prim mode, uint32_t count)
{
    const struct qn_source *fragment = context->fragment.source;
    return mode <= MESA_PRIM_POLYGON && count <= MAX_CONVERTED_VERTICES &&
           !(fragment && fragment->summary.reads_primitive_id);
}

static bool needs_no_kernels(const struct qn_context *context, enum mesa_prim mode)
{
    return !qn_geometry_is_active(context) && !qn_draw_is_outlined(context, mode) &&
           !(context->rasterizer->base.line_stipple_enable &&
             u_reduced_prim(mode) == MESA_PRIM_LINES);
}

static void draw_range(struct qn_context *context, const struct pipe_draw_info *info,
                       struct pipe_draw_start_count_bias range)
{
    bool restarts = info->index_size && info->primitive_restart;
    if (!range.count || (!restarts && !u_trim_pipe_prim(info->mode, &range.count)))
        return;

    bool is_plain = needs_no_kernels(context, info->mode);
    /* The runtime makes a list of a fan that needs it. */
    bool is_small_fan =
        info->mode == MESA_PRIM_TRIANGLE_FAN && range.count <= MAX_CONVERTED_VERTICES;
    if (likely(is_plain && (is_native(info->mode) || is_small_fan))) {
        rasterise(context, info, NULL, &range);
    } else if (is_plain && converts_on_cpu(context, info->mode, range.count)) {
        util_primconvert_save_rasterizer_state(context->primitive_converter,
                                               &context->rasterizer->base);
        util_primconvert_draw_vbo(context->primitive_converter, info, 0, NULL, &range, 1);
    } else {
        qn_draw_with_geometry(context, info, NULL, &range);
    }
}

static void draw_indirect(struct qn_context *context, const struct pipe_draw_info *info,
                          const struct pipe_draw_indirect_info *indirect)
{
    const struct pipe_draw_start_count_bias whole = {0};
    if (indirect->buffer && needs_no_kernels(context, info->mode) && is_native(info->mode))
        rasterise(context, info, indirect, &whole);
    else
        qn_draw_with_geometry(context, info, indirect, &whole);
}

static void draw_ranges(struct qn_context *context, const struct pipe_draw_info *info,
                        const struct pipe_draw_indirect_info *indirect,
                        const struct pipe_draw_start_count_bias *ranges, unsigned count)
{
    if (!info->instance_count || !context->vertex.source || !context->vertex_layout)
        return;
    if (context->condition_failed && !context->blitter->running)
        return;
    if (indirect) {
        draw_indirect(context, info, indirect);
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        struct pipe_draw_start_count_bias range = ranges[i];
        range.index_bias = ranges[info->index_bias_varies ? i : 0].index_bias;
        draw_range(context, info, range);
    }
}

static void draw_vbo(struct pipe_context *pipe, const struct pipe_draw_info *info,
                     UNUSED unsigned first_draw_id, const struct pipe_draw_indirect_info *indirect,
                     const struct pipe_draw_start_count_bias *ranges, unsigned count)
{
    /* The helpers that draw again must not release the index buffer too. */
    struct pipe_draw_info borrowed = *info;
    borrowed.take_index_buffer_ownership = false;
    draw_ranges(qn_context(pipe), &borrowed, indirect, ranges, count);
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
