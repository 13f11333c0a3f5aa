/* Turns the bound framebuffer into a batch's target. */
#include "driver/gallium/attachments.h"

#include "driver/gallium/resource.h"
#include "driver/runtime/formats.h"
#include "util/u_blitter.h"
#include "util/u_framebuffer.h"

static void add_attachment(struct qn_target *target, unsigned index,
                           const struct pipe_surface *surface)
{
    struct qn_resource *resource = qn_resource(surface->texture);
    target->mask |= BITFIELD_BIT(index);
    target->layers = MIN2(target->layers, qn_surface_layers(surface));
    target->attachments[index] = (struct qn_attachment){
        .planes = &resource->planes,
        .address = qn_resource_address(resource),
        .format = surface->format,
        .level = surface->u.tex.level,
        .layer = surface->u.tex.first_layer,
    };
}

struct qn_target qn_describe_target(const struct pipe_framebuffer_state *framebuffer)
{
    struct qn_target target = {
        .width_px = MAX2(framebuffer->width, 1),
        .height_px = MAX2(framebuffer->height, 1),
        .samples = util_framebuffer_get_num_samples(framebuffer),
        .layers = QN_HW_MAX_IMAGE_LAYERS,
    };
    for (unsigned i = 0; i < framebuffer->nr_cbufs; i++) {
        if (framebuffer->cbufs[i])
            add_attachment(&target, i, framebuffer->cbufs[i]);
    }
    const struct pipe_surface *depth_stencil = framebuffer->zsbuf;
    if (depth_stencil && qn_format_has_depth(depth_stencil->format))
        add_attachment(&target, QN_ATTACHMENT_DEPTH, depth_stencil);
    if (depth_stencil && qn_format_has_stencil(depth_stencil->format))
        add_attachment(&target, QN_ATTACHMENT_STENCIL, depth_stencil);
    if (!target.mask) /* Nothing could tell its layers apart. */
        target.layers = 1;
    return target;
}

/* With multisampling off, every sample is at the pixel's centre. The blitter's rectangles cover
 * whole pixels, wherever the samples are. */
bool qn_batch_place_samples(struct qn_batch *batch)
{
    const struct qn_context *context = batch->context;
    return context->blitter->running ||
           qn_pass_place_samples(&batch->pass, context->rasterizer->base.multisample
                                                   ? QN_SAMPLES_SPREAD
                                                   : QN_SAMPLES_CENTRED);
}

static void get_sample_position(UNUSED struct pipe_context *pipe, unsigned count, unsigned sample,
                                float *xy)
{
    qn_sample_position(count, sample, xy);
}

void qn_context_init_attachments(struct pipe_context *pipe)
{
    pipe->get_sample_position = get_sample_position;
}
