/* The buffers of transform feedback. How far each is filled only the GPU knows. */
#include "driver/gallium/geometry.h"
#include "driver/gallium/resource.h"
#include "util/u_inlines.h"

struct qn_xfb_target {
    struct pipe_stream_output_target base;
    struct qn_bo *counter;
    uint32_t start_B;  /* of the next draw, or QN_XFB_RESUMES */
    uint32_t stride_B; /* of the last draw */
};

static struct qn_xfb_target *xfb_target(const struct qn_context *context, unsigned index)
{
    return (struct qn_xfb_target *)context->xfb_targets[index];
}

static struct pipe_stream_output_target *create_target(struct pipe_context *pipe,
                                                       struct pipe_resource *buffer,
                                                       unsigned offset_B, unsigned size_B)
{
    struct qn_xfb_target *target = calloc(1, sizeof(*target));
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
    qn_bo_unref(((struct qn_xfb_target *)target)->counter);
    pipe_resource_reference(&target->buffer, NULL);
    free(target);
}

static void set_targets(struct pipe_context *pipe, unsigned count,
                        struct pipe_stream_output_target **targets, const unsigned *offsets_B,
                        enum mesa_prim primitive)
{
    const unsigned append = UINT_MAX;
    struct qn_context *context = qn_context(pipe);
    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++) {
        struct pipe_stream_output_target *target = i < count ? targets[i] : NULL;
        pipe_so_target_reference(&context->xfb_targets[i], target);
        if (target && offsets_B[i] != append)
            xfb_target(context, i)->start_B = MIN2(offsets_B[i], target->buffer_size);
    }
    context->xfb_target_count = count;
    context->xfb_primitive = primitive;
}

void qn_prepare_xfb(struct qn_context *context)
{
    for (unsigned i = 0; i < context->xfb_target_count; i++) {
        if (!context->xfb_targets[i])
            continue;
        const struct qn_bo *bo = qn_resource(context->xfb_targets[i]->buffer)->bo;
        qn_batches_flush(context, qn_bo_batches(context, bo, QN_PASS_USERS),
                         "transform feedback writes what it uses");
    }
}

/* The address of a buffer that only dispatches use. */
static uint64_t use_ahead(struct qn_batch *batch, struct qn_bo *bo)
{
    qn_batch_write_ahead(batch, bo);
    return bo->address;
}

static struct qn_xfb_buffer bind_target(struct qn_batch *batch, struct qn_xfb_target *target,
                                        uint32_t stride_B)
{
    if (!target || !stride_B)
        return (struct qn_xfb_buffer){.stride_B = stride_B};

    struct qn_resource *buffer = qn_resource(target->base.buffer);
    const uint32_t offset_B = target->base.buffer_offset;
    const struct qn_xfb_buffer bound = {
        .address = use_ahead(batch, buffer->bo) + buffer->offset_B + offset_B,
        .counter_address = use_ahead(batch, target->counter),
        .size_B = target->base.buffer_size,
        .stride_B = stride_B,
        .start_B = target->start_B,
    };
    util_range_add(&buffer->base, &buffer->defined_range, offset_B, offset_B + bound.size_B);
    target->start_B = QN_XFB_RESUMES;
    target->stride_B = stride_B;
    return bound;
}

void qn_bind_xfb(struct qn_batch *batch, struct qn_xfb_buffer buffers[QN_MAX_XFB_BUFFERS])
{
    for (unsigned i = 0; i < QN_MAX_XFB_BUFFERS; i++)
        buffers[i] = bind_target(batch, xfb_target(batch->context, i), buffers[i].stride_B);
}

uint32_t qn_xfb_vertex_limit(const struct pipe_stream_output_target *base)
{
    const struct qn_xfb_target *target = (const struct qn_xfb_target *)base;
    return target->start_B == QN_XFB_RESUMES ? base->buffer_size / target->stride_B : 0;
}

uint32_t qn_read_xfb_vertices(struct qn_context *context,
                              const struct pipe_stream_output_target *base)
{
    const struct qn_xfb_target *target = (const struct qn_xfb_target *)base;
    qn_bo_wait(context, target->counter, QN_WRITERS, "a draw may be too large for the heap");
    return *(const uint32_t *)target->counter->map / target->stride_B;
}

struct qn_xfb_buffer qn_bind_xfb_source(struct qn_batch *batch,
                                        const struct pipe_stream_output_target *base)
{
    const struct qn_xfb_target *target = (const struct qn_xfb_target *)base;
    return (struct qn_xfb_buffer){
        .counter_address = use_ahead(batch, target->counter),
        .stride_B = target->stride_B,
    };
}

void qn_context_init_xfb(struct pipe_context *pipe)
{
    pipe->create_stream_output_target = create_target;
    pipe->stream_output_target_destroy = destroy_target;
    pipe->set_stream_output_targets = set_targets;
}
