/* Clears and invalidation: both change what a render pass loads and stores. */
#include "driver/gallium/attachments.h"
#include "driver/gallium/resource.h"
#include "driver/runtime/formats.h"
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
    struct qn_clear_values values = {.depth = (float)clear->depth, .stencil = clear->stencil};
    if (attachments & QN_COLOUR_ATTACHMENTS)
        memcpy(values.colour, clear->colour, sizeof(values.colour));
    qn_pass_clear(&batch->pass, attachments, &values);
    batch->unfilled &= ~attachments;
    qn_batch_store(batch, attachments);
}

static void draw_clear(struct qn_context *context, const struct qn_target *target,
                       uint32_t attachments, const struct clear *clear)
{
    qn_blitter_save(context);
    util_blitter_save_fragment_constant_buffer_slot(context->blitter, context->fragment.buffers);
    context->clear_scissor = clear->scissor;
    util_blitter_clear(context->blitter, target->width_px, target->height_px, target->layers,
                       buffers_of(attachments), clear->colour, clear->depth, clear->stencil,
                       target->samples > 1);
    context->clear_scissor = NULL;
}

static void draw_srgb_clear(struct qn_context *context, const struct qn_target *target,
                            uint32_t attachments, struct clear clear)
{
    union pipe_color_union rounded = *clear.colour;
    qn_round_to_srgb_codes(rounded.f);
    clear.colour = &rounded;
    draw_clear(context, target, attachments, &clear);
}

static void clear_target(struct qn_context *context, uint32_t attachments,
                         const struct clear *clear)
{
    struct qn_batch *batch = qn_batch_current(context);
    if (!batch)
        return;

    const struct qn_target target = batch->pass.target; /* A draw may end the batch. */
    attachments &= target.mask;
    uint32_t drawn = clear->scissor || context->condition.result
                         ? attachments
                         : attachments & (batch->drawn | ~qn_pass_clearable(&batch->pass));
    clear_as_tiles_start(batch, attachments & ~drawn, clear);

    uint32_t srgb = 0;
    u_foreach_bit (i, drawn)
        srgb |= util_format_is_srgb(target.attachments[i].format) ? BITFIELD_BIT(i) : 0;
    if (srgb)
        draw_srgb_clear(context, &target, srgb, *clear);
    if (drawn & ~srgb)
        draw_clear(context, &target, drawn & ~srgb, clear);
}

/* Clears one layer of an image, in a pass of its own. */
static void clear_layer(struct qn_context *context, const struct pipe_surface *view, unsigned layer,
                        uint32_t attachments, const struct clear *clear)
{
    struct pipe_context *pipe = &context->base;
    struct pipe_surface template = *view;
    template.u.tex.first_layer = template.u.tex.last_layer = layer;
    struct pipe_surface *single = pipe->create_surface(pipe, view->texture, &template);
    if (!single)
        return;

    bool is_colour = attachments & QN_COLOUR_ATTACHMENTS;
    const struct pipe_framebuffer_state alone = {
        .width = view->width,
        .height = view->height,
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
    const struct qn_target target = qn_describe_target(&context->framebuffer);
    struct pipe_surface view = *surface;
    view.width = target.width_px;
    view.height = target.height_px;
    for (unsigned i = target.layers; i < qn_surface_layers(surface); i++)
        clear_layer(context, &view, surface->u.tex.first_layer + i, attachments, clear);
}

/* The CPU cannot map a multisampled image. `texel` is in the image's format. */
static void clear_texture(struct pipe_context *pipe, struct pipe_resource *image, unsigned level,
                          const struct pipe_box *box, const void *texel)
{
    if (image->nr_samples <= 1) {
        util_clear_texture_sw(pipe, image, level, box, texel);
        return;
    }

    const struct pipe_surface view = {
        .texture = image,
        .format = util_format_linear(image->format),
        .width = image->width0,
        .height = image->height0,
    };
    bool is_colour = !util_format_is_depth_or_stencil(view.format);
    union pipe_color_union colour = {0};
    float depth = 0;
    uint8_t stencil = 0;
    if (is_colour)
        util_format_unpack_rgba(view.format, colour.ui, texel, 1);
    if (qn_format_has_depth(view.format))
        util_format_unpack_z_float(view.format, &depth, texel, 1);
    if (qn_format_has_stencil(view.format))
        util_format_unpack_s_8uint(view.format, &stencil, texel, 1);

    const struct pipe_scissor_state scissor = {box->x, box->y, box->x + box->width,
                                               box->y + box->height};
    const struct clear clear = {&scissor, &colour, depth, stencil};
    uint32_t attachments = is_colour ? BITFIELD_BIT(0) : QN_DEPTH_BIT | QN_STENCIL_BIT;
    const struct qn_condition condition = qn_suspend_condition(qn_context(pipe));
    for (int layer = box->z; layer < box->z + box->depth; layer++)
        clear_layer(qn_context(pipe), &view, layer, attachments, &clear);
    qn_context(pipe)->condition = condition;
}

static void clear_buffers(struct pipe_context *pipe, unsigned buffers,
                          const struct pipe_scissor_state *scissor,
                          const union pipe_color_union *colour, double depth, unsigned stencil)
{
    struct qn_context *context = qn_context(pipe);
    if (context->condition.has_failed)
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
        u_foreach_bit (index, batch->pass.target.mask) {
            if (qn_shown_resource(batch, index) != image)
                continue;
            qn_attached_resource(batch, index)->defined_levels = 0;
            batch->unfilled &= ~BITFIELD_BIT(index);
            batch->pass.stored &= ~BITFIELD_BIT(index);
            batch->pass.loaded &= batch->drawn | ~BITFIELD_BIT(index);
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
    pipe->clear_texture = clear_texture;
    pipe->invalidate_resource = invalidate_resource;
}
