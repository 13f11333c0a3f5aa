/* Turns the bound framebuffer into a batch's target. */
#include "driver/gallium/attachments.h"

#include "driver/gallium/formats.h"
#include "driver/gallium/images.h"
#include "driver/gallium/resource.h"
#include "util/u_blitter.h"
#include "util/u_framebuffer.h"

#define SAMPLE_GRID 16.0f

static void add_attachment(struct qn_target *target, unsigned index,
                           const struct pipe_surface *surface)
{
    struct qn_resource *resource = qn_resource(surface->texture);
    target->mask |= BITFIELD_BIT(index);
    target->layers = MIN2(target->layers, qn_surface_layers(surface));
    target->attachments[index] = (struct qn_attachment){
        .resource = resource,
        .bo = resource->bo,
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

void qn_batch_lay_out_tile(struct qn_batch *batch)
{
    struct qn_tile_format *tile = &batch->tile_format;
    tile->samples = batch->target.samples;
    for (unsigned i = 0; i < QN_MAX_RENDER_TARGETS; i++)
        tile->formats[i] = batch->target.attachments[i].format;
    if (qn_debug(QN_DEBUG_TILE_SPILL))
        tile->spilled = batch->target.mask & QN_COLOUR_ATTACHMENTS;
    qn_tile_spill_to_fit(tile);
    if (tile->spilled)
        qn_perf_warning("%u render targets spill to memory", util_bitcount(tile->spilled));

    struct qn_tile_layout layout;
    qn_tile_layout_init(&layout, tile);
    batch->tile_size = (struct qn_tile_size){batch->target.samples, layout.sample_size_B};
}

void qn_bind_spilled_attachments(struct qn_batch *batch)
{
    u_foreach_bit (i, batch->tile_format.spilled) {
        const struct qn_attachment *attachment = &batch->target.attachments[i];
        batch->context->fragment_values.spilled[i] =
            qn_level_values(attachment->resource, attachment->level, attachment->layer);
    }
}

/* With multisampling off, every sample is at the pixel's centre. The blitter's rectangles cover
 * whole pixels, wherever the samples are. */
bool qn_batch_place_samples(struct qn_batch *batch)
{
    const struct qn_context *context = batch->context;
    if (batch->target.samples == 1 || context->blitter->running)
        return true;

    enum qn_sample_places wanted =
        context->rasterizer->base.multisample ? QN_SAMPLES_SPREAD : QN_SAMPLES_CENTRED;
    if (batch->sample_places == QN_SAMPLES_ANYWHERE)
        batch->sample_places = wanted;
    return batch->sample_places == wanted;
}

static void get_sample_position(UNUSED struct pipe_context *pipe, unsigned count, unsigned sample,
                                float *xy)
{
    const struct qn_hw_samples_info *info = qn_hw_samples_info(count);
    const uint64_t word = (info ? info : qn_hw_samples_info(1))->positions;
    struct qn_hw_sample_positions positions;
    qn_hw_sample_positions_unpack(&positions, &word);
    sample %= ARRAY_SIZE(positions.x);
    xy[0] = (float)positions.x[sample] / SAMPLE_GRID;
    xy[1] = (float)positions.y[sample] / SAMPLE_GRID;
}

void qn_context_init_attachments(struct pipe_context *pipe)
{
    pipe->get_sample_position = get_sample_position;
}
