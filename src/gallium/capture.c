/* Transform feedback. The GPU has none, so a variant of the vertex shader stores its outputs.
 *
 * Each captured draw is a job of its own, without attachments. The usual tracking then orders it
 * against whatever reads or writes its buffers, and the application's render pass stays open. */
#include "gallium/context.h"
#include "gallium/resource.h"
#include "util/u_inlines.h"
#include "util/u_prim.h"

struct qn_capture_target {
    struct pipe_stream_output_target base;
    uint32_t written_B;
    uint32_t stride_B; /* of the last capture */
};

static struct qn_capture_target *capture_target(const struct qn_context *context, unsigned index)
{
    return (struct qn_capture_target *)context->capture_targets[index];
}

static struct pipe_stream_output_target *create_target(struct pipe_context *pipe,
                                                       struct pipe_resource *buffer,
                                                       unsigned offset_B, unsigned size_B)
{
    struct qn_capture_target *target = calloc(1, sizeof(*target));
    if (!target)
        return NULL;
    pipe_reference_init(&target->base.reference, 1);
    pipe_resource_reference(&target->base.buffer, buffer);
    target->base.context = pipe;
    target->base.buffer_offset = MIN2(offset_B, buffer->width0);
    target->base.buffer_size = MIN2(size_B, buffer->width0 - target->base.buffer_offset);
    return &target->base;
}

static void destroy_target(UNUSED struct pipe_context *pipe,
                           struct pipe_stream_output_target *target)
{
    pipe_resource_reference(&target->buffer, NULL);
    free(target);
}

static void set_targets(struct pipe_context *pipe, unsigned count,
                        struct pipe_stream_output_target **targets, const unsigned *offsets_B,
                        enum mesa_prim primitive)
{
    const unsigned append = UINT_MAX;
    struct qn_context *context = qn_context(pipe);
    for (unsigned i = 0; i < QN_MAX_CAPTURE_BUFFERS; i++) {
        struct pipe_stream_output_target *target = i < count ? targets[i] : NULL;
        pipe_so_target_reference(&context->capture_targets[i], target);
        if (target && offsets_B[i] != append)
            capture_target(context, i)->written_B = MIN2(offsets_B[i], target->buffer_size);
    }
    context->capture_target_count = count;
    context->capture_primitive = primitive;
}

uint32_t qn_captured_vertex_count(const struct pipe_stream_output_target *base)
{
    const struct qn_capture_target *target = (const struct qn_capture_target *)base;
    return target->stride_B ? target->written_B / target->stride_B : 0;
}

/* How many of the records fit in every buffer that the shader writes. */
static uint32_t records_that_fit(const struct qn_context *context, uint64_t records)
{
    const uint16_t *strides_B = context->vertex.source->summary.capture_strides_B;
    bool writes_any = false;
    for (unsigned i = 0; i < QN_MAX_CAPTURE_BUFFERS; i++) {
        const struct qn_capture_target *target = capture_target(context, i);
        if (!strides_B[i])
            continue;
        uint32_t room_B = target ? target->base.buffer_size - target->written_B : 0;
        records = MIN2(records, room_B / strides_B[i]);
        writes_any = true;
    }
    return writes_any ? records : 0;
}

static void claim_records(struct qn_batch *batch, struct qn_capture_values *values)
{
    const struct qn_context *context = batch->context;
    for (unsigned i = 0; i < QN_MAX_CAPTURE_BUFFERS; i++) {
        struct qn_capture_target *target = capture_target(context, i);
        uint32_t stride_B = context->vertex.source->summary.capture_strides_B[i];
        if (!stride_B)
            continue;
        struct qn_resource *buffer = qn_resource(target->base.buffer);
        uint32_t start_B = target->base.buffer_offset + target->written_B;
        uint32_t size_B = values->record_limit * stride_B;
        qn_batch_write(batch, buffer->bo);
        util_range_add(&buffer->base, &buffer->defined_range, start_B, start_B + size_B);
        values->addresses[i] = buffer->bo->address + start_B;
        target->written_B += size_B;
        target->stride_B = stride_B;
    }
}

static struct qn_program *find_program(struct qn_context *context,
                                       const struct pipe_draw_info *info)
{
    struct qn_program_key key;
    qn_vertex_key_init(context, &key);
    key.vertex.point_size = QN_POINT_SIZE_SHADER;
    key.vertex.capture = (struct qn_capture_key){
        .enabled = true,
        .primitive = info->mode,
        .index_size_B = info->index_size,
        .first_vertex_provokes = context->rasterizer->base.flatshade_first,
    };
    return qn_source_program(context->screen, context->vertex.source, &key);
}

static void record_capture(struct qn_batch *batch, struct qn_program *program,
                           struct qn_vertex_values *values)
{
    qn_bind_vertex_values(batch, values);
    claim_records(batch, &values->capture);

    /* A copy, so that what the context knows of its last draw stays true. */
    struct qn_stage_state stage = batch->context->vertex;
    stage.program = program;
    stage.dirty = QN_STAGE_DIRTY_ALL;
    const struct qn_vertex_stage vertex =
        qn_vertex_stage(program, qn_bind_stage(batch, &stage, values));

    const struct qn_capture_values *capture = &values->capture;
    const struct qn_draw draw = {
        .primitive = QN_HW_PRIMITIVE_POINTS,
        .count = MIN2(capture->vertices_per_instance, capture->record_limit),
        .instances = DIV_ROUND_UP(capture->record_limit, capture->vertices_per_instance),
    };
    qn_batch_draw_discarded(batch, &vertex, &draw);
}

void qn_capture_draw(struct qn_context *context, const struct pipe_draw_info *info,
                     const struct pipe_draw_start_count_bias *range)
{
    uint32_t corners = mesa_vertices_per_prim(u_reduced_prim(info->mode));
    uint32_t vertices = u_decomposed_prims_for_vertices(info->mode, (int)range->count) * corners;
    uint32_t primitives =
        records_that_fit(context, (uint64_t)vertices * info->instance_count) / corners;
    struct qn_program *program = primitives ? find_program(context, info) : NULL;
    struct qn_batch *batch = program ? qn_batch_without_target(context) : NULL;
    if (!batch)
        return;

    struct qn_vertex_values values = {
        .first_vertex = range->start,
        .capture.draw_vertex_count = range->count,
        .capture.vertices_per_instance = vertices,
        .capture.record_limit = primitives * corners,
    };
    if (info->index_size) {
        struct qn_draw indexed;
        qn_bind_indices(batch, info, range, &indexed);
        values.first_vertex = indexed.first_vertex;
        values.capture.index_address = indexed.index_address;
        values.capture.last_index = indexed.index_limit_B / info->index_size - 1;
    }
    record_capture(batch, program, &values);
    qn_batches_flush(context, batch->bit, NULL);
    context->primitives_captured += primitives;
}

void qn_context_init_capture(struct pipe_context *pipe)
{
    pipe->create_stream_output_target = create_target;
    pipe->stream_output_target_destroy = destroy_target;
    pipe->set_stream_output_targets = set_targets;
}
