/* The buffers of transform feedback. How far each is filled only the GPU knows. */
#include "driver/gallium/geometry.h"
#include "driver/gallium/resource.h"
#include "util/u_inlines.h"

struct qn_capture_target {
    struct pipe_stream_output_target base;
    struct qn_bo *counter;
    uint32_t start_B;  /* of the next capture, or QN_CAPTURE_RESUMES */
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
    target->counter = qn_bo_create(qn_screen(pipe->screen)->device, sizeof(uint32_t),
                                   QN_WINDOW_GENERAL, QN_BO_ZEROED);
    if (!target->counter) {
        free(target);
        return NULL;
    }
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
    qn_bo_unref(((struct qn_capture_target *)target)->counter);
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
            capture_target(context, i)->start_B = MIN2(offsets_B[i], target->buffer_size);
    }
    context->capture_target_count = count;
    context->capture_primitive = primitive;
}

void qn_prepare_capture(struct qn_context *context)
{
    for (unsigned i = 0; i < context->capture_target_count; i++) {
        if (!context->capture_targets[i])
            continue;
        const struct qn_bo *bo = qn_resource(context->capture_targets[i]->buffer)->bo;
        qn_batches_flush(context, qn_bo_batches(context, bo, QN_PASS_USERS),
                         "transform feedback writes what it uses");
    }
}

/* The address of a buffer that only dispatches use, or 0 for none. */
static uint64_t use_ahead(struct qn_batch *batch, struct qn_bo *bo)
{
    if (!bo)
        return 0;
    qn_batch_write_ahead(batch, bo);
    return bo->address;
}

static struct qn_capture_buffer bind_target(struct qn_batch *batch,
                                            struct qn_capture_target *target, uint32_t stride_B)
{
    if (!target || !stride_B)
        return (struct qn_capture_buffer){.stride_B = stride_B};

    struct qn_resource *buffer = qn_resource(target->base.buffer);
    const uint32_t offset_B = target->base.buffer_offset;
    const struct qn_capture_buffer bound = {
        .address = use_ahead(batch, buffer->bo) + offset_B,
        .counter_address = use_ahead(batch, target->counter),
        .size_B = target->base.buffer_size,
        .stride_B = stride_B,
        .start_B = target->start_B,
    };
    util_range_add(&buffer->base, &buffer->defined_range, offset_B, offset_B + bound.size_B);
    target->start_B = QN_CAPTURE_RESUMES;
    target->stride_B = stride_B;
    return bound;
}

struct qn_capture qn_bind_capture(struct qn_batch *batch, const struct qn_source *source)
{
    const struct qn_context *context = batch->context;
    struct qn_capture capture = {0};
    for (unsigned i = 0; context->capture_target_count && i < QN_MAX_CAPTURE_BUFFERS; i++) {
        capture.buffers[i] =
            bind_target(batch, capture_target(context, i), source->summary.capture_strides_B[i]);
    }
    if (!context->queries_paused) {
        capture.generated_address = use_ahead(batch, context->generated_count);
        capture.written_address = use_ahead(batch, context->written_count);
    }
    return capture;
}

uint32_t qn_captured_vertex_limit(const struct pipe_stream_output_target *base)
{
    const struct qn_capture_target *target = (const struct qn_capture_target *)base;
    return target->start_B == QN_CAPTURE_RESUMES ? base->buffer_size / target->stride_B : 0;
}

uint32_t qn_read_captured_vertices(struct qn_context *context,
                                   const struct pipe_stream_output_target *base)
{
    const struct qn_capture_target *target = (const struct qn_capture_target *)base;
    qn_bo_wait(context, target->counter, QN_WRITERS, "a draw may be too large for the heap");
    return *(const uint32_t *)target->counter->map / target->stride_B;
}

struct qn_capture_buffer qn_bind_captured(struct qn_batch *batch,
                                          const struct pipe_stream_output_target *base)
{
    const struct qn_capture_target *target = (const struct qn_capture_target *)base;
    return (struct qn_capture_buffer){
        .counter_address = use_ahead(batch, target->counter),
        .stride_B = target->stride_B,
    };
}

void qn_context_init_capture(struct pipe_context *pipe)
{
    pipe->create_stream_output_target = create_target;
    pipe->stream_output_target_destroy = destroy_target;
    pipe->set_stream_output_targets = set_targets;
}
