/* Clears and invalidation: both change what a render pass loads and stores. */
#include "gallium/context.h"
#include "gallium/resource.h"
#include "util/u_blitter.h"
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

static void clear_as_tiles_start(struct qn_batch *batch, uint32_t attachments,
                                 const union pipe_color_union *colour, double depth,
                                 unsigned stencil)
{
    u_foreach_bit (i, attachments & QN_COLOUR_ATTACHMENTS)
        qn_tile_pack_clear(&batch->clear_colours, &batch->tile_format, i, colour->ui);
    if (attachments & QN_DEPTH_BIT)
        batch->clear_depth = (float)depth;
    if (attachments & QN_STENCIL_BIT)
        batch->clear_stencil = stencil;
    batch->cleared |= attachments;
    batch->loaded &= ~attachments;
    qn_batch_store(batch, attachments);
}

static void clear(struct pipe_context *pipe, unsigned buffers,
                  const struct pipe_scissor_state *scissor, const union pipe_color_union *colour,
                  double depth, unsigned stencil)
{
    struct qn_context *context = qn_context(pipe);
    struct qn_batch *batch = context->condition_failed ? NULL : qn_batch_current(context);
    if (!batch)
        return;

    uint32_t attachments = attachments_of(buffers) & batch->target.mask;
    uint32_t untouched = scissor ? 0 : attachments & ~batch->drawn;
    clear_as_tiles_start(batch, untouched, colour, depth, stencil);
    if (attachments == untouched)
        return;

    qn_blitter_save(context);
    util_blitter_save_fragment_constant_buffer_slot(context->blitter, context->fragment.buffers);
    context->clear_scissor = scissor;
    util_blitter_clear(context->blitter, batch->target.width_px, batch->target.height_px, 1,
                       buffers_of(attachments & ~untouched), colour, depth, stencil,
                       batch->target.samples > 1);
    context->clear_scissor = NULL;
}

static void invalidate_image(struct qn_context *context, struct qn_resource *image)
{
    if (image->pinned)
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
    } else if (!resource->pinned) {
        qn_resource_prepare_for_cpu(context, resource,
                                    PIPE_MAP_WRITE | PIPE_MAP_DISCARD_WHOLE_RESOURCE);
    }
}

void qn_context_init_clears(struct pipe_context *pipe)
{
    pipe->clear = clear;
    pipe->clear_texture = util_clear_texture_sw;
    pipe->invalidate_resource = invalidate_resource;
}
