/* Clears and invalidation: both change what a render pass loads and stores. */
#include "gallium/attachments.h"
#include "gallium/resource.h"
#include "util/u_blitter.h"
#include "util/u_framebuffer.h"
#include "util/u_inlines.h"
#include "util/u_surface.h"

static uint32_t attachments_of(unsigned buffers)
{
    return ((buffers / PIPE_CLEAR_COLOR0) & QN_COLOUR_ATTACHMENTS) |
           (buffers & PIPE_CLEAR_DEPTH ? QN_DEPTH_BIT : 0) |
           (buffers & PIPE_CLEAR_STENCIL ? QN_STENCIL_BIT : 0);
}

static unsigned buffers_of(uint32_t attachments)
{
    return (attachments & QN_COLOUR_ATTACHMENTS) * PIPE_CLEAR_COLOR0 |
           (attachments & QN_DEPTH_BIT ? PIPE_CLEAR_DEPTH : 0) |
           (attachments & QN_STENCIL_BIT ? PIPE_CLEAR_STENCIL : 0);
}

struct clear {
    const struct pipe_scissor_state *scissor;
    const union pipe_color_union *colour;
    double depth;
    unsigned stencil;
};

static void clear_as_tiles_start(struct qn_batch *batch, uint32_t attachments,
                                 const struct clear *clear)
{
    u_foreach_bit (i, attachments & QN_COLOUR_ATTACHMENTS)
        qn_tile_pack_clear(&batch->clear_colours, &batch->tile_format, i, clear->colour->ui);
    if (attachments & QN_DEPTH_BIT)
        batch->clear_depth = (float)clear->depth;
    if (attachments & QN_STENCIL_BIT)
        batch->clear_stencil = clear->stencil;
    batch->cleared |= attachments;
    batch->loaded &= ~attachments;
    qn_batch_store(batch, attachments);
}

static void clear_target(struct qn_context *context, uint32_t attachments,
                         const struct clear *clear)
{
    struct qn_batch *batch = qn_batch_current(context);
    if (!batch)
        return;

    const struct qn_target *target = &batch->target;
    attachments &= target->mask;
    uint32_t drawn =
        clear->scissor ? attachments : attachments & (batch->drawn | batch->tile_format.spilled);
    clear_as_tiles_start(batch, attachments & ~drawn, clear);
    if (!drawn)
        return;

    qn_blitter_save(context);
    util_blitter_save_fragment_constant_buffer_slot(context->blitter, context->fragment.buffers);
    context->clear_scissor = clear->scissor;
    util_blitter_clear(context->blitter, target->width_px, target->height_px, target->layers,
                       buffers_of(drawn), clear->colour, clear->depth, clear->stencil,
                       target->samples > 1);
    context->clear_scissor = NULL;
}

/* Clears one layer of one attachment, in a pass of its own. */
static void clear_layer(struct qn_context *context, const struct pipe_surface *surface,
                        unsigned layer, uint32_t attachments, const struct clear *clear)
{
    struct pipe_context *pipe = &context->base;
    struct pipe_surface template = *surface;
    template.u.tex.first_layer = template.u.tex.last_layer = surface->u.tex.first_layer + layer;
    struct pipe_surface *single = pipe->create_surface(pipe, surface->texture, &template);
    if (!single)
        return;

    bool is_colour = attachments & QN_COLOUR_ATTACHMENTS;
    const struct pipe_framebuffer_state alone = {
        .width = context->framebuffer.width,
        .height = context->framebuffer.height,
        .nr_cbufs = is_colour,
        .cbufs = {is_colour ? single : NULL},
        .zsbuf = is_colour ? NULL : single,
    };
    struct pipe_framebuffer_state bound = {0};
    util_copy_framebuffer_state(&bound, &context->framebuffer);
    pipe->set_framebuffer_state(pipe, &alone);
    clear_target(context, is_colour ? BITFIELD_BIT(0) : attachments, clear);
    pipe->set_framebuffer_state(pipe, &bound);
    util_unreference_framebuffer_state(&bound);
    pipe_surface_reference(&single, NULL);
}

/* A clear also reaches the layers that only some attachments have. */
static void clear_surplus_layers(struct qn_context *context, const struct pipe_surface *surface,
                                 uint32_t attachments, const struct clear *clear)
{
    if (!surface || !attachments || qn_surface_layers(surface) == 1)
        return;
    for (unsigned layer = qn_describe_target(&context->framebuffer).layers;
         layer < qn_surface_layers(surface); layer++)
        clear_layer(context, surface, layer, attachments, clear);
}

static void clear_buffers(struct pipe_context *pipe, unsigned buffers,
                          const struct pipe_scissor_state *scissor,
                          const union pipe_color_union *colour, double depth, unsigned stencil)
{
    struct qn_context *context = qn_context(pipe);
    if (context->condition_failed)
        return;

    const struct clear clear = {scissor, colour, depth, stencil};
    const struct pipe_framebuffer_state *framebuffer = &context->framebuffer;
    uint32_t attachments = attachments_of(buffers);
    for (unsigned i = 0; i < framebuffer->nr_cbufs; i++)
        clear_surplus_layers(context, framebuffer->cbufs[i], attachments & BITFIELD_BIT(i), &clear);
    clear_surplus_layers(context, framebuffer->zsbuf, attachments & ~QN_COLOUR_ATTACHMENTS, &clear);
    clear_target(context, attachments, &clear);
}

static void invalidate_image(struct qn_context *context, struct qn_resource *image)
{
    if (image->pins)
        return;
    image->defined_levels = 0;
    u_foreach_bit (i, qn_bo_batches(context, image->bo, QN_WRITERS)) {
        struct qn_batch *batch = &context->batches[i];
        u_foreach_bit (index, batch->target.mask) {
            if (batch->target.attachments[index].resource != image)
                continue;
            batch->stored &= ~BITFIELD_BIT(index);
            batch->loaded &= batch->drawn | ~BITFIELD_BIT(index);
        }
    }
}

static void invalidate_resource(struct pipe_context *pipe, struct pipe_resource *base)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_resource *resource = qn_resource(base);
    if (base->target != PIPE_BUFFER) {
        invalidate_image(context, resource);
    } else if (!resource->pins) {
        qn_resource_prepare_for_cpu(context, resource,
                                    PIPE_MAP_WRITE | PIPE_MAP_DISCARD_WHOLE_RESOURCE);
    }
}

void qn_context_init_clears(struct pipe_context *pipe)
{
    pipe->clear = clear_buffers;
    pipe->clear_texture = util_clear_texture_sw;
    pipe->invalidate_resource = invalidate_resource;
}
