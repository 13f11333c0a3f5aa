/* Binds storage images and buffer textures. */
#include "driver/gallium/images.h"

#include "driver/gallium/textures.h"
#include "util/u_inlines.h"

static void set_shader_images(struct pipe_context *pipe, enum pipe_shader_type type, unsigned first,
                              unsigned count, unsigned unbind_count,
                              const struct pipe_image_view *views)
{
    struct qn_stage_state *stage = qn_context_stage(pipe, type);
    for (unsigned i = 0; i < count + unbind_count && first + i < QN_MAX_IMAGES; i++)
        util_copy_image_view(&stage->images[first + i], views && i < count ? &views[i] : NULL);
    stage->dirty |= QN_STAGE_DIRTY_TEXTURES;
}

/* A buffer may have shrunk since a range of it was named. */
static struct qn_image_values buffer_values(const struct qn_resource *buffer,
                                            enum pipe_format format, uint32_t offset_B,
                                            uint32_t size_B)
{
    offset_B = MIN2(offset_B, buffer->base.width0);
    size_B = MIN2(size_B, QN_MAX_BUFFER_TEXELS * util_format_get_blocksize(format));
    return qn_buffer_view_values(qn_resource_address(buffer) + offset_B,
                                 MIN2(size_B, buffer->base.width0 - offset_B), format);
}

static void note_write(struct qn_batch *batch, const struct pipe_image_view *view)
{
    struct qn_resource *resource = qn_resource(view->resource);
    qn_batch_write_resource(batch, resource);
    if (resource->base.target == PIPE_BUFFER) {
        util_range_add(&resource->base, &resource->defined_range, view->u.buf.offset,
                       MIN2(view->u.buf.offset + view->u.buf.size, resource->base.width0));
    } else {
        resource->defined_levels |= BITFIELD_BIT(view->u.tex.level);
    }
}

struct qn_image_values qn_bind_image(struct qn_batch *batch, const struct pipe_image_view *view,
                                     bool is_written)
{
    if (!view->resource)
        return (struct qn_image_values){0};

    struct qn_resource *resource = qn_resource(view->resource);
    if (is_written)
        note_write(batch, view);
    else
        qn_batch_read_resource(batch, resource);
    if (resource->base.target == PIPE_BUFFER)
        return buffer_values(resource, view->format, view->u.buf.offset, view->u.buf.size);
    return qn_storage_image_values(&resource->planes.main, qn_resource_address(resource),
                                   view->format, view->u.tex.level, view->u.tex.first_layer,
                                   view->u.tex.last_layer - view->u.tex.first_layer + 1);
}

struct qn_image_values qn_bind_buffer_texture(struct qn_batch *batch,
                                              const struct pipe_sampler_view *view)
{
    if (!qn_is_buffer_view(view))
        return (struct qn_image_values){0};

    struct qn_resource *buffer = qn_resource(view->texture);
    qn_batch_read_resource(batch, buffer);
    return buffer_values(buffer, view->format, view->u.buf.offset, view->u.buf.size);
}

void qn_context_init_images(struct pipe_context *pipe)
{
    pipe->set_shader_images = set_shader_images;
}
