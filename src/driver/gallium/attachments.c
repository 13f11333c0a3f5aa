/* Turns the bound framebuffer into a batch's target.
 *
 * A texture of one sample can be rendered to with several. The pass then draws to hidden samples,
 * which stay in the tile: its first draw fills them from the texture, and its last resolves them.
 * Their memory serves only partial renders, and depth, which is never resolved. */
#include "driver/gallium/attachments.h"

#include "driver/gallium/resource.h"
#include "driver/runtime/formats.h"
#include "driver/runtime/resolve.h"
#include "util/u_blitter.h"
#include "util/u_framebuffer.h"
#include "util/u_inlines.h"

struct attached_surface {
    struct pipe_surface base;
    struct pipe_resource *hidden_samples; /* or NULL */
};

static struct pipe_resource *create_hidden_samples(const struct pipe_surface *surface)
{
    const struct pipe_resource template = {
        .target = PIPE_TEXTURE_2D_ARRAY,
        .format = surface->texture->format,
        .width0 = surface->width,
        .height0 = surface->height,
        .depth0 = 1,
        .array_size = qn_surface_layers(surface),
        .nr_samples = surface->nr_samples,
    };
    struct pipe_resource *samples = qn_resource_create(surface->texture->screen, &template, false);
    if (samples) {
        pipe_resource_reference(&qn_resource(samples)->shown, surface->texture);
        qn_resource(samples)->shown_level = surface->u.tex.level;
        qn_resource(samples)->shown_layer = surface->u.tex.first_layer;
    }
    return samples;
}

static void destroy_surface(UNUSED struct pipe_context *pipe, struct pipe_surface *surface)
{
    pipe_resource_reference(&((struct attached_surface *)surface)->hidden_samples, NULL);
    pipe_resource_reference(&surface->texture, NULL);
    free(surface);
}

static struct pipe_surface *create_surface(struct pipe_context *pipe, struct pipe_resource *image,
                                           const struct pipe_surface *template)
{
    struct attached_surface *surface = calloc(1, sizeof(*surface));
    if (!surface)
        return NULL;
    struct pipe_surface *base = &surface->base;
    pipe_reference_init(&base->reference, 1);
    pipe_resource_reference(&base->texture, image);
    base->context = pipe;
    base->format = template->format;
    base->nr_samples = template->nr_samples;
    base->u = template->u;
    base->width = u_minify(image->width0, template->u.tex.level);
    base->height = u_minify(image->height0, template->u.tex.level);
    if (base->nr_samples <= 1 || image->nr_samples > 1 ||
        (surface->hidden_samples = create_hidden_samples(base)))
        return base;
    destroy_surface(pipe, base);
    return NULL;
}

static void add_attachment(struct qn_target *target, unsigned index,
                           const struct pipe_surface *surface)
{
    struct pipe_resource *hidden = ((const struct attached_surface *)surface)->hidden_samples;
    struct qn_resource *resource = qn_resource(hidden ? hidden : surface->texture);
    target->mask |= BITFIELD_BIT(index);
    target->layers = MIN2(target->layers, qn_surface_layers(surface));
    target->attachments[index] = (struct qn_attachment){
        .planes = &resource->planes,
        .address = qn_resource_address(resource),
        .format = surface->format,
        .level = hidden ? 0 : surface->u.tex.level,
        .layer = hidden ? 0 : surface->u.tex.first_layer,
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

static void draw_over_hidden_samples(struct qn_batch *batch, uint32_t attachments,
                                     void (*draw)(struct qn_pass *, const struct qn_resolve *))
{
    const struct qn_target *target = &batch->pass.target;
    u_foreach_bit (i, attachments) {
        const struct qn_resource *hidden = qn_attached_resource(batch, i);
        const struct qn_resource *shown = qn_shown_resource(batch, i);
        const struct qn_attachment texture = {&shown->planes, batch->shown_addresses[i],
                                              target->attachments[i].format, hidden->shown_level,
                                              hidden->shown_layer};
        draw(&batch->pass, &(struct qn_resolve){
                               .attachment = i,
                               .to = &texture,
                               .averages = !util_format_is_pure_integer(texture.format),
                               .area = {0, 0, target->width_px, target->height_px},
                           });
    }
}

void qn_batch_fill_hidden_samples(struct qn_batch *batch)
{
    draw_over_hidden_samples(batch, batch->unfilled, qn_pass_unresolve);
    batch->drawn |= batch->unfilled;
    batch->unfilled = 0;
}

void qn_batch_resolve_hidden_samples(struct qn_batch *batch)
{
    draw_over_hidden_samples(batch, batch->resolved & batch->pass.stored, qn_pass_resolve);
    batch->pass.stored &= ~batch->resolved;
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
    pipe->create_surface = create_surface;
    pipe->surface_destroy = destroy_surface;
    pipe->get_sample_position = get_sample_position;
}
