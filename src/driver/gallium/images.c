/* Binds storage images and buffer textures. */
#include "driver/gallium/images.h"

#include "driver/gallium/resource.h"
#include "driver/runtime/descriptors.h"
#include "util/u_inlines.h"

static void set_shader_images(struct pipe_context *pipe, enum pipe_shader_type type, unsigned first,
                              unsigned count, unsigned unbind_count,
                              const struct pipe_image_view *views)
{
    struct qn_stage_state *stage = qn_context_stage(pipe, type);
    for (unsigned i = 0; i < count + unbind_count && first + i < QN_MAX_IMAGES; i++)
        util_copy_image_view(&stage->images[first + i], views && i < count ? &views[i] : NULL);
    stage->dirty |= QN_STAGE_DIRTY_TEXTURES;
    qn_context(pipe)->dirty |= QN_DIRTY_FRAGMENT_KEY;
}

/* A buffer may have shrunk since a range of it was named. */
static struct qn_image_values buffer_values(const struct qn_resource *buffer,
                                            enum pipe_format format, uint32_t offset_B,
                                            uint32_t size_B)
{
    uint32_t element_B = util_format_get_blocksize(format);
    offset_B = MIN2(offset_B, buffer->base.width0);
    size_B = MIN2(size_B, buffer->base.width0 - offset_B);
    return (struct qn_image_values){
        .address = buffer->bo->address + (size_B ? offset_B : 0),
        .width_px = MIN2(size_B / element_B, QN_MAX_BUFFER_TEXELS),
        .height_px = 1,
        .layers = 1,
        .element_B = element_B,
    };
}

static void note_write(struct qn_batch *batch, const struct pipe_image_view *view)
{
    struct qn_resource *resource = qn_resource(view->resource);
    qn_batch_write(batch, resource->bo);
    if (resource->base.target == PIPE_BUFFER) {
        util_range_add(&resource->base, &resource->defined_range, view->u.buf.offset,
                       MIN2(view->u.buf.offset + view->u.buf.size, resource->base.width0));
    } else {
        resource->defined_levels |= BITFIELD_BIT(view->u.tex.level);
    }
}

struct qn_image_values qn_bind_image(struct qn_batch *batch, const struct qn_stage_state *stage,
                                     unsigned slot)
{
    const struct pipe_image_view *view = &stage->images[slot];
    if (!view->resource)
        return (struct qn_image_values){0};

    struct qn_resource *resource = qn_resource(view->resource);
    if (stage->program->info.resources.written_images & BITFIELD_BIT(slot))
        note_write(batch, view);
    else
        qn_batch_read(batch, resource->bo);
    if (resource->base.target == PIPE_BUFFER)
        return buffer_values(resource, view->format, view->u.buf.offset, view->u.buf.size);

    struct qn_image_values values =
        qn_level_values(&resource->planes.main, qn_resource_address(resource), view->u.tex.level,
                        view->u.tex.first_layer);
    values.layers = view->u.tex.last_layer - view->u.tex.first_layer + 1;
    return values;
}

struct qn_texture_values qn_bind_buffer_texture(struct qn_batch *batch,
                                                const struct pipe_sampler_view *view)
{
    struct qn_resource *buffer = qn_resource(view->texture);
    const struct qn_image_values values =
        buffer_values(buffer, view->format, view->u.buf.offset, view->u.buf.size);
    qn_batch_read(batch, buffer->bo);
    return (struct qn_texture_values){.width_px = values.width_px,
                                      .buffer_address = values.address};
}

void qn_context_init_images(struct pipe_context *pipe)
{
    pipe->set_shader_images = set_shader_images;
}
