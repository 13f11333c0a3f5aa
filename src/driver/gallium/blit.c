/* Blits and resolves, drawn by Mesa's blitter. Mesa makes mipmaps with these too. */
#include "base/loss.h"
#include "driver/gallium/context.h"
#include "driver/gallium/resource.h"
#include "util/u_blitter.h"
#include "util/u_draw.h"
#include "util/u_surface.h"
#include "util/u_upload_mgr.h"

void qn_blitter_save(struct qn_context *context)
{
    struct blitter_context *blitter = context->blitter;
    util_blitter_save_vertex_buffers(blitter, context->vertex_buffers,
                                     context->vertex_buffer_count);
    util_blitter_save_vertex_elements(blitter, context->vertex_layout);
    util_blitter_save_vertex_shader(blitter, context->vertex.source);
    util_blitter_save_tessctrl_shader(blitter, context->control.source);
    util_blitter_save_tesseval_shader(blitter, context->evaluation.source);
    util_blitter_save_geometry_shader(blitter, context->geometry.source);
    util_blitter_save_so_targets(blitter, context->xfb_target_count, context->xfb_targets,
                                 context->xfb_primitive);
    util_blitter_save_rasterizer(blitter, context->rasterizer);
    util_blitter_save_viewport(blitter, context->viewports);
    util_blitter_save_scissor(blitter, context->scissors);
    util_blitter_save_fragment_shader(blitter, context->fragment.source);
    util_blitter_save_blend(blitter, context->blend);
    util_blitter_save_depth_stencil_alpha(blitter, context->depth_stencil);
    util_blitter_save_stencil_ref(blitter, &context->stencil_reference);
    util_blitter_save_sample_mask(blitter, context->fragment_values.sample_mask,
                                  context->least_shaded_samples);
}

static struct pipe_viewport_state rectangle_viewport(int x1, int y1, int x2, int y2,
                                                     float min_depth, float max_depth)
{
    const float half[3] = {0.5f * (float)(x2 - x1), 0.5f * (float)(y2 - y1),
                           0.5f * (max_depth - min_depth)};
    return (struct pipe_viewport_state){
        .scale = {half[0], half[1], half[2]},
        .translate = {(float)x1 + half[0], (float)y1 + half[1], min_depth + half[2]},
    };
}

static void add_texture_coordinates(float vertices[3][2][4], enum blitter_attrib_type type,
                                    const union blitter_attrib *source)
{
    for (unsigned i = 0; i < 3; i++) {
        float *coordinates = vertices[i][1];
        coordinates[0] =
            i == 1 ? 2 * source->texcoord.x2 - source->texcoord.x1 : source->texcoord.x1;
        coordinates[1] =
            i == 2 ? 2 * source->texcoord.y2 - source->texcoord.y1 : source->texcoord.y1;
        if (type == UTIL_BLITTER_ATTRIB_TEXCOORD_XYZW) {
            coordinates[2] = source->texcoord.z;
            coordinates[3] = source->texcoord.w;
        }
    }
}

/* Cuts one axis of a blit to the framebuffer, since a viewport of any size would lose precision. */
static void cut_to_size(int *start, int *end, unsigned size, float *source_start, float *source_end)
{
    const double length = (double)*end - *start, first = *source_start, last = *source_end;
    const int cut[2] = {CLAMP(*start, 0, (int)size), CLAMP(*end, 0, (int)size)};
    if (cut[0] != *start && length > 0)
        *source_start = (float)(first + (last - first) * (((double)cut[0] - *start) / length));
    if (cut[1] != *end && length > 0)
        *source_end = (float)(first + (last - first) * (((double)cut[1] - *start) / length));
    *start = cut[0];
    *end = cut[1];
}

/* Draws one triangle, cut by the viewport. Two would round their texture coordinates differently,
 * and leave a seam. A clear's depth comes from the viewport too, which keeps it exact. */
static void draw_rectangle(struct blitter_context *blitter, void *vertex_layout,
                           blitter_get_vs_func get_vertex_shader, int x1, int y1, int x2, int y2,
                           float depth, unsigned instances, enum blitter_attrib_type type,
                           const union blitter_attrib *source)
{
    struct pipe_context *pipe = blitter->pipe;
    const struct pipe_scissor_state *scissor = qn_context(pipe)->clear_scissor;
    bool samples = type >= UTIL_BLITTER_ATTRIB_TEXCOORD_XY;
    union blitter_attrib cut = {0};
    if (samples) {
        const struct pipe_framebuffer_state *framebuffer = &qn_context(pipe)->framebuffer;
        cut = *source;
        cut_to_size(&x1, &x2, framebuffer->width, &cut.texcoord.x1, &cut.texcoord.x2);
        cut_to_size(&y1, &y2, framebuffer->height, &cut.texcoord.y1, &cut.texcoord.y2);
    }
    const struct pipe_viewport_state viewport =
        scissor ? rectangle_viewport(scissor->minx, scissor->miny, scissor->maxx, scissor->maxy,
                                     depth, depth)
                : rectangle_viewport(x1, y1, x2, y2, depth, samples ? 1 : depth);

    float vertices[3][2][4] = {{{-1, -1, 0, 1}}, {{3, -1, 0, 1}}, {{-1, 3, 0, 1}}};
    if (samples)
        add_texture_coordinates(vertices, type, &cut);
    struct pipe_vertex_buffer buffer = {0};
    u_upload_data(pipe->stream_uploader, 0, sizeof(vertices), sizeof(float), vertices,
                  &buffer.buffer_offset, &buffer.buffer.resource);
    pipe->set_vertex_buffers(pipe, 1, &buffer);
    pipe->bind_vertex_elements_state(pipe, vertex_layout);
    pipe->bind_vs_state(pipe, get_vertex_shader(blitter));
    pipe->set_viewport_states(pipe, 0, 1, &viewport);
    util_draw_arrays_instanced(pipe, MESA_PRIM_TRIANGLES, 0, 3, 0, instances);
}

static bool replaces_whole_level(const struct pipe_blit_info *info)
{
    const struct pipe_box *box = &info->dst.box;
    unsigned channels = util_format_get_mask(info->dst.resource->format);
    return !info->scissor_enable && !info->alpha_blend && (info->mask & channels) == channels &&
           util_texrange_covers_whole_level(info->dst.resource, info->dst.level, box->x, box->y,
                                            box->z, box->width, box->height, box->depth);
}

static void draw_blit(struct qn_context *context, const struct pipe_blit_info *info)
{
    struct blitter_context *blitter = context->blitter;
    if (context->condition.has_failed)
        return;
    if ((info->mask & PIPE_MASK_RGBA) && !util_blitter_is_blit_supported(blitter, info)) {
        qn_report_loss(QN_LOSS_WORK_DROPPED, "cannot blit from %s to %s",
                       util_format_short_name(info->src.format),
                       util_format_short_name(info->dst.format));
        return;
    }

    /* The source may be the very target of the batch that the blit would join. */
    struct qn_resource *source = qn_resource(info->src.resource);
    struct qn_resource *destination = qn_resource(info->dst.resource);
    qn_batches_flush(context, qn_bo_batches(context, source->bo, QN_WRITERS), NULL);
    if (replaces_whole_level(info) && !context->condition.result &&
        !qn_bo_batches(context, destination->bo, QN_WRITERS))
        destination->defined_levels &= ~BITFIELD_BIT(info->dst.level);

    qn_blitter_save(context);
    util_blitter_save_framebuffer(blitter, &context->framebuffer);
    util_blitter_save_fragment_sampler_states(blitter, QN_MAX_SAMPLERS,
                                              (void **)context->fragment.samplers);
    util_blitter_save_fragment_sampler_views(blitter, QN_MAX_SAMPLERS, context->fragment.views);
    util_blitter_blit(blitter, info, NULL);
}

static void blit(struct pipe_context *pipe, const struct pipe_blit_info *info)
{
    struct qn_context *context = qn_context(pipe);
    const struct qn_condition condition =
        info->render_condition_enable ? context->condition : qn_suspend_condition(context);
    draw_blit(context, info);
    context->condition = condition;
}

bool qn_context_init_blits(struct pipe_context *pipe)
{
    pipe->blit = blit;
    pipe->flush_resource = qn_resource_flush;

    struct blitter_context *blitter = qn_context(pipe)->blitter = util_blitter_create(pipe);
    if (!blitter)
        return false;
    blitter->draw_rectangle = draw_rectangle;
    util_blitter_set_texture_multisample(blitter, true);
    return true;
}
