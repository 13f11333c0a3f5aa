/* Binds texture views and samplers, and writes their tables. */
#include "gallium/context.h"
#include "gallium/formats.h"
#include "gallium/resource.h"
#include "gallium/samplers.h"
#include "util/u_inlines.h"
#include "util/u_resource.h"

struct qn_texture_view {
    struct pipe_sampler_view base;
    const struct qn_plane *plane;
    struct qn_image_view view;
    struct qn_descriptor descriptor; /* for `view.address`, which changes if the image moves */
};

static enum qn_hw_dimension dimension(enum pipe_texture_target target, bool multisampled)
{
    switch (target) {
    case PIPE_TEXTURE_3D:
        return QN_HW_DIMENSION_3D;
    case PIPE_TEXTURE_CUBE:
        return QN_HW_DIMENSION_CUBE;
    case PIPE_TEXTURE_1D_ARRAY:
    case PIPE_TEXTURE_2D_ARRAY:
        return multisampled ? QN_HW_DIMENSION_2D_MS_ARRAY : QN_HW_DIMENSION_2D_ARRAY;
    default:
        return multisampled ? QN_HW_DIMENSION_2D_MS : QN_HW_DIMENSION_2D;
    }
}

static struct qn_image_view describe_view(const struct pipe_sampler_view *base,
                                          const struct qn_plane *plane)
{
    const enum qn_hw_swizzle swizzle[4] = {
        qn_swizzle_from_pipe(base->swizzle_r),
        qn_swizzle_from_pipe(base->swizzle_g),
        qn_swizzle_from_pipe(base->swizzle_b),
        qn_swizzle_from_pipe(base->swizzle_a),
    };
    struct qn_format format = {0};
    qn_format_from_pipe(base->format, &format);
    struct qn_image_view view = {
        .layout = &plane->layout,
        .format = qn_format_swizzled(&format, swizzle),
        .dimension = dimension(base->target, base->texture->nr_samples > 1),
        .first_level = base->u.tex.first_level,
        .last_level = base->u.tex.last_level,
        .first_layer = base->u.tex.first_layer,
        .layer_count = base->u.tex.last_layer - base->u.tex.first_layer + 1,
    };
    if (base->target == PIPE_TEXTURE_3D) {
        view.first_layer = 0;
        view.layer_count = base->texture->depth0;
    } else if (base->target != PIPE_TEXTURE_CUBE && !util_texture_is_array(base->target)) {
        view.layer_count = 1;
    }
    return view;
}

static struct pipe_sampler_view *create_view(struct pipe_context *pipe, struct pipe_resource *image,
                                             const struct pipe_sampler_view *template)
{
    struct qn_texture_view *view = CALLOC_STRUCT_CL(qn_texture_view);
    if (!view)
        return NULL;
    view->base = *template;
    view->base.context = pipe;
    view->base.texture = NULL;
    pipe_reference_init(&view->base.reference, 1);
    pipe_resource_reference(&view->base.texture, image);

    bool stencil =
        qn_format_has_stencil(template->format) && !qn_format_has_depth(template->format);
    view->plane = stencil ? &qn_resource(image)->stencil : &qn_resource(image)->main;
    view->view = describe_view(&view->base, view->plane);
    return &view->base;
}

static void destroy_view(UNUSED struct pipe_context *pipe, struct pipe_sampler_view *view)
{
    pipe_resource_reference(&view->texture, NULL);
    FREE_CL(view);
}

static void set_key_bit(struct pipe_context *pipe, uint32_t *mask, unsigned slot, bool value)
{
    if (((*mask >> slot) & 1) == value)
        return;
    *mask ^= BITFIELD_BIT(slot);
    qn_context(pipe)->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FRAGMENT_KEY;
}

static void set_sampler_views(struct pipe_context *pipe, enum pipe_shader_type type, unsigned first,
                              unsigned count, unsigned unbind_count, bool take_ownership,
                              struct pipe_sampler_view **views)
{
    struct qn_stage_state *stage = qn_context_stage(pipe, type);
    for (unsigned i = 0; i < count + unbind_count && first + i < QN_MAX_SAMPLERS; i++) {
        struct pipe_sampler_view *view = views && i < count ? views[i] : NULL;
        pipe_sampler_view_reference(&stage->views[first + i], take_ownership ? NULL : view);
        stage->views[first + i] = view;
        set_key_bit(pipe, &stage->sampling.clamped_reference, first + i,
                    view && qn_format_is_depth24(view->format));
    }
    stage->dirty |= QN_STAGE_DIRTY_TEXTURES;
}

static void *create_sampler(UNUSED struct pipe_context *pipe,
                            const struct pipe_sampler_state *state)
{
    return qn_sampler_create(state);
}

static void bind_samplers(struct pipe_context *pipe, enum pipe_shader_type type, unsigned first,
                          unsigned count, void **samplers)
{
    struct qn_stage_state *stage = qn_context_stage(pipe, type);
    for (unsigned i = 0; i < count && first + i < QN_MAX_SAMPLERS; i++) {
        struct qn_sampler *sampler = samplers ? samplers[i] : NULL;
        stage->samplers[first + i] = sampler;
        set_key_bit(pipe, &stage->sampling.biased, first + i,
                    sampler && sampler->base.lod_bias != 0);
    }
    stage->dirty |= QN_STAGE_DIRTY_TEXTURES;
}

/* Mesa may delete a sampler that it left in a slot past those in use. */
static void delete_sampler(struct pipe_context *pipe, void *sampler)
{
    struct qn_context *context = qn_context(pipe);
    for (unsigned i = 0; i < QN_MAX_SAMPLERS; i++) {
        if (context->vertex.samplers[i] == sampler)
            context->vertex.samplers[i] = NULL;
        if (context->fragment.samplers[i] == sampler)
            context->fragment.samplers[i] = NULL;
    }
    free(sampler);
}

static struct qn_descriptor bind_view(struct qn_batch *batch, struct pipe_sampler_view *base)
{
    if (!base)
        return qn_null_texture_descriptor(batch->context->screen->zeros->address, true);

    struct qn_texture_view *view = (struct qn_texture_view *)base;
    struct qn_bo *bo = qn_resource(base->texture)->bo;
    qn_batch_read(batch, bo);
    if (view->view.address != bo->address + view->plane->offset_B) {
        view->view.address = bo->address + view->plane->offset_B;
        view->descriptor = qn_texture_descriptor(&view->view);
    }
    return view->descriptor;
}

static uint64_t upload_textures(struct qn_batch *batch, const struct qn_stage_state *stage,
                                unsigned count)
{
    struct qn_descriptor table[QN_MAX_SAMPLERS];
    for (unsigned i = 0; i < count; i++)
        table[i] = bind_view(batch, stage->views[i]);
    return qn_batch_upload(batch, table, count * sizeof(table[0]));
}

static uint64_t upload_samplers(struct qn_batch *batch, const struct qn_stage_state *stage)
{
    const struct qn_shader_resources *resources = &stage->program->info.resources;
    struct qn_descriptor table[QN_MAX_SAMPLERS + 1];
    unsigned count = resources->sampler_count;
    for (unsigned i = 0; i < count; i++) {
        enum pipe_format format = stage->views[i] ? stage->views[i]->format : PIPE_FORMAT_NONE;
        table[i] = stage->samplers[i] ? qn_sampler_descriptor_for(stage->samplers[i], format)
                                      : qn_fetch_sampler_descriptor();
    }
    if (resources->uses_fetch_sampler)
        table[count++] = qn_fetch_sampler_descriptor();
    return qn_batch_upload(batch, table, count * sizeof(table[0]));
}

static struct qn_texture_values texture_values(const struct pipe_sampler_view *view,
                                               const struct qn_sampler *sampler)
{
    static const enum qn_mip_mode mip_modes[] = {
        [PIPE_TEX_MIPFILTER_NONE] = QN_MIP_MODE_NONE,
        [PIPE_TEX_MIPFILTER_NEAREST] = QN_MIP_MODE_NEAREST,
        [PIPE_TEX_MIPFILTER_LINEAR] = QN_MIP_MODE_LINEAR,
    };
    struct qn_texture_values values = {.width_px = 1, .height_px = 1, .depth = 1, .levels = 1};
    if (view) {
        const struct pipe_resource *image = view->texture;
        unsigned level = view->u.tex.first_level;
        values.width_px = qn_minify(image->width0, level);
        values.height_px = qn_minify(image->height0, level);
        values.depth = util_texture_is_array(view->target)
                           ? view->u.tex.last_layer - view->u.tex.first_layer + 1u
                           : qn_minify(image->depth0, level);
        values.levels =
            image->nr_samples > 1 ? image->nr_samples : view->u.tex.last_level - level + 1;
    }
    if (sampler) {
        values.lod_bias = sampler->base.lod_bias;
        values.min_lod = sampler->base.min_lod;
        values.max_lod = sampler->base.max_lod;
        values.mip_mode = mip_modes[sampler->base.min_mip_filter];
    }
    return values;
}

static uint64_t upload_values(struct qn_batch *batch, const struct qn_stage_state *stage,
                              unsigned count)
{
    struct qn_texture_values table[QN_MAX_SAMPLERS];
    for (unsigned i = 0; i < count; i++)
        table[i] = texture_values(stage->views[i], stage->samplers[i]);
    return qn_batch_upload(batch, table, count * sizeof(table[0]));
}

void qn_bind_textures(struct qn_batch *batch, struct qn_stage_state *stage)
{
    const struct qn_shader_resources *resources = &stage->program->info.resources;
    unsigned count = MIN2(resources->texture_count, QN_MAX_SAMPLERS);
    bool reads_values = resources->root_mask & BITFIELD_BIT(QN_ROOT_TEXTURE_VALUES);
    stage->roots[QN_ROOT_TEXTURES] = count ? upload_textures(batch, stage, count) : 0;
    stage->roots[QN_ROOT_SAMPLERS] = count ? upload_samplers(batch, stage) : 0;
    stage->roots[QN_ROOT_TEXTURE_VALUES] = reads_values ? upload_values(batch, stage, count) : 0;
}

void qn_context_init_textures(struct pipe_context *pipe)
{
    pipe->create_sampler_view = create_view;
    pipe->sampler_view_destroy = destroy_view;
    pipe->set_sampler_views = set_sampler_views;
    pipe->create_sampler_state = create_sampler;
    pipe->bind_sampler_states = bind_samplers;
    pipe->delete_sampler_state = delete_sampler;
}
