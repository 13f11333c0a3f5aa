/* Binds vertex, uniform and storage buffers, and writes the tables through which shaders find them.
 */
#include "driver/gallium/context.h"
#include "driver/gallium/resource.h"
#include "util/u_inlines.h"

static enum qn_attribute_step attribute_step(unsigned divisor)
{
    if (divisor == 0)
        return QN_STEP_VERTEX;
    return divisor == 1 ? QN_STEP_INSTANCE : QN_STEP_DIVIDED;
}

static void *create_vertex_layout(UNUSED struct pipe_context *pipe, unsigned count,
                                  const struct pipe_vertex_element *elements)
{
    struct qn_vertex_layout *layout = calloc(1, sizeof(*layout));
    if (!layout)
        return NULL;
    layout->count = MIN2(count, QN_MAX_ATTRIBUTES);
    for (unsigned i = 0; i < layout->count; i++) {
        layout->elements[i] = (struct qn_vertex_element){
            .key.format = elements[i].src_format,
            .key.step = attribute_step(elements[i].instance_divisor),
            .offset_B = elements[i].src_offset,
            .stride_B = elements[i].src_stride,
            .divisor = elements[i].instance_divisor,
            .buffer = elements[i].vertex_buffer_index,
            .size_B = util_format_get_blocksize(elements[i].src_format),
        };
        layout->steps_by_instance |= elements[i].instance_divisor != 0;
    }
    return layout;
}

static void mark_attributes_dirty(struct qn_context *context)
{
    context->dirty |= QN_DIRTY_VERTEX_KEY;
    context->vertex.dirty |= QN_STAGE_DIRTY_VALUES;
}

static void bind_vertex_layout(struct pipe_context *pipe, void *layout)
{
    qn_context(pipe)->vertex_layout = layout;
    mark_attributes_dirty(qn_context(pipe));
}

/* Takes the caller's references over. */
static void set_vertex_buffers(struct pipe_context *pipe, unsigned count,
                               const struct pipe_vertex_buffer *buffers)
{
    struct qn_context *context = qn_context(pipe);
    for (unsigned i = 0; i < context->vertex_buffer_count; i++)
        pipe_vertex_buffer_unreference(&context->vertex_buffers[i]);
    for (unsigned i = 0; i < count; i++)
        context->vertex_buffers[i] = buffers[i];
    context->vertex_buffer_count = count;
    mark_attributes_dirty(context);
}

static void set_constant_buffer(struct pipe_context *pipe, enum pipe_shader_type type,
                                unsigned index, bool take_ownership,
                                const struct pipe_constant_buffer *buffer)
{
    struct qn_stage_state *stage = qn_context_stage(pipe, type);
    util_copy_constant_buffer(&stage->buffers[index], buffer, take_ownership);
    stage->dirty |= QN_STAGE_DIRTY_BUFFERS;
}

static void set_storage_buffers(struct pipe_context *pipe, enum pipe_shader_type type,
                                unsigned first, unsigned count,
                                const struct pipe_shader_buffer *buffers, unsigned writable)
{
    struct qn_stage_state *stage = qn_context_stage(pipe, type);
    assert(first + count <= QN_MAX_STORAGE_BUFFERS);
    for (unsigned i = 0; i < count; i++)
        util_copy_shader_buffer(&stage->storage_buffers[first + i], buffers ? &buffers[i] : NULL);
    stage->writable_storage_buffers &= ~BITFIELD_RANGE(first, count);
    stage->writable_storage_buffers |= (writable & BITFIELD_MASK(count)) << first;
    stage->dirty |= QN_STAGE_DIRTY_BUFFERS;
}

uint64_t qn_attribute_offset_B(const struct qn_context *context,
                               const struct qn_vertex_element *element)
{
    return (uint64_t)context->vertex_buffers[element->buffer].buffer_offset + element->offset_B;
}

static struct qn_attribute_values bind_attribute(struct qn_batch *batch,
                                                 const struct qn_vertex_element *element)
{
    const struct qn_context *context = batch->context;
    struct pipe_resource *buffer = context->vertex_buffers[element->buffer].buffer.resource;
    if (buffer)
        qn_batch_read_resource(batch, qn_resource(buffer));
    return qn_attribute_values(batch->job->runtime,
                               buffer ? qn_resource_address(qn_resource(buffer)) : 0,
                               buffer ? buffer->width0 : 0, qn_attribute_offset_B(context, element),
                               element->size_B, element->stride_B);
}

void qn_bind_vertex_values(struct qn_batch *batch, const struct qn_source *source,
                           struct qn_vertex_values *values)
{
    const struct qn_context *context = batch->context;
    const struct qn_vertex_layout *layout = context->vertex_layout;
    values->draw = context->draw_parameters;
    values->last_viewport = QN_MAX_VIEWPORTS - 1;
    values->last_layer = context->draws_views ? 0 : MAX2(batch->pass.target.layers, 1) - 1;
    values->first_layer = context->view;
    values->point_size = context->rasterizer->base.point_size;
    u_foreach_bit (i, source->summary.attribute_mask & BITFIELD_MASK(layout->count)) {
        values->attributes[i] = bind_attribute(batch, &layout->elements[i]);
        values->divisors[i] = layout->elements[i].divisor;
    }
}

static struct qn_buffer_range bind_range(struct qn_batch *batch, struct pipe_resource *base,
                                         uint32_t offset_B, uint32_t size_B, bool written)
{
    if (!base || offset_B >= base->width0)
        return (struct qn_buffer_range){.address = batch->context->screen->runtime->zeros->address};

    struct qn_resource *buffer = qn_resource(base);
    size_B = MIN2(size_B, base->width0 - offset_B);
    if (written) {
        qn_batch_write_resource(batch, buffer);
        util_range_add(base, &buffer->defined_range, offset_B, offset_B + size_B);
    } else {
        qn_batch_read_resource(batch, buffer);
    }
    return (struct qn_buffer_range){.address = qn_resource_address(buffer) + offset_B,
                                    .size_B = size_B};
}

static struct qn_buffer_range bind_uniform_buffer(struct qn_batch *batch,
                                                  const struct pipe_constant_buffer *binding)
{
    if (!binding->user_buffer)
        return bind_range(batch, binding->buffer, binding->buffer_offset, binding->buffer_size,
                          false);
    return (struct qn_buffer_range){
        .address = qn_job_upload(batch->job, binding->user_buffer, binding->buffer_size),
        .size_B = binding->buffer_size,
    };
}

static uint64_t bind_buffers(struct qn_batch *batch, const struct qn_stage_state *stage)
{
    const struct qn_binding_layout *layout = qn_stage_layout(stage);
    uint32_t written =
        stage->program->info.resources.writes_memory ? stage->writable_storage_buffers : 0;
    struct qn_buffer_range ranges[QN_MAX_UNIFORM_BUFFERS + QN_MAX_STORAGE_BUFFERS];
    unsigned count = 0;
    for (unsigned i = 0; i < layout->uniform_buffer_count; i++)
        ranges[count++] = bind_uniform_buffer(batch, &stage->buffers[i]);
    for (unsigned i = 0; i < layout->storage_buffer_count; i++) {
        const struct pipe_shader_buffer *binding = &stage->storage_buffers[i];
        ranges[count++] = bind_range(batch, binding->buffer, binding->buffer_offset,
                                     binding->buffer_size, written & BITFIELD_BIT(i));
    }
    return count ? qn_job_upload(batch->job, ranges, count * sizeof(ranges[0])) : 0;
}

uint32_t qn_bind_stage(struct qn_batch *batch, struct qn_stage_state *stage, const void *values)
{
    unsigned values_B = stage->program->info.resources.stage_values_size_B;
    if (stage->dirty & QN_STAGE_DIRTY_PROGRAM)
        stage->roots[QN_ROOT_SHARED_MEMORY] = qn_shared_memory_root(stage->program);
    if (stage->dirty & QN_STAGE_DIRTY_BUFFERS)
        stage->roots[QN_ROOT_BUFFERS] = bind_buffers(batch, stage);
    if (stage->dirty & QN_STAGE_DIRTY_TEXTURES)
        qn_bind_textures(batch, stage);
    if (stage->dirty & QN_STAGE_DIRTY_VALUES)
        stage->roots[QN_ROOT_STAGE_VALUES] =
            values_B ? qn_job_upload(batch->job, values, values_B) : 0;
    stage->numbers.view = batch->context->view;
    stage->roots[QN_ROOT_NUMBERS] = stage->numbers.root;
    stage->dirty = 0;
    return qn_job_launch(batch->job, stage->program, stage->roots, batch->pass.tile_size);
}

void qn_context_init_bindings(struct pipe_context *pipe)
{
    pipe->create_vertex_elements_state = create_vertex_layout;
    pipe->bind_vertex_elements_state = bind_vertex_layout;
    pipe->set_vertex_buffers = set_vertex_buffers;
    pipe->set_constant_buffer = set_constant_buffer;
    pipe->set_shader_buffers = set_storage_buffers;
}
