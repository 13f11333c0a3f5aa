/* Makes and binds texture views and samplers. */
#include "driver/gallium/textures.h"

#include "driver/gallium/context.h"
#include "driver/gallium/samplers.h"
#include "driver/runtime/formats.h"
#include "util/u_inlines.h"
#include "util/u_resource.h"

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
    if (qn_is_buffer_view(template))
        return &view->base;

    view->plane = qn_viewed_plane(&qn_resource(image)->planes, template->format);
    view->view = describe_view(&view->base, view->plane);
    return &view->base;
}

static void destroy_view(UNUSED struct pipe_context *pipe, struct pipe_sampler_view *view)
{
    pipe_resource_reference(&view->texture, NULL);
    FREE_CL(view);
}

static void set_bit(uint32_t *mask, unsigned slot, bool value)
{
    *mask = (*mask & ~BITFIELD_BIT(slot)) | (uint32_t)value << slot;
}

/* Notes a change in the views or samplers of some slots. */
static void update_slots(struct qn_context *context, struct qn_stage_state *stage, unsigned first,
                         unsigned count)
{
    struct qn_sampling_key key = stage->sampling;
    for (unsigned i = first; i < MIN2(first + count, QN_MAX_SAMPLERS); i++) {
        const struct pipe_sampler_view *view = stage->views[i];
        const struct qn_sampler *sampler = stage->samplers[i];
        enum pipe_format format = view ? view->format : PIPE_FORMAT_NONE;
        set_bit(&key.biased, i, sampler && sampler->base.lod_bias != 0);
        set_bit(&key.clamped_reference, i, qn_format_is_depth24(format));
        set_bit(&key.added_border, i, sampler && qn_sampler_needs_added_border(sampler, format));
        key.buffer_formats[i] = qn_is_buffer_view(view) ? format : PIPE_FORMAT_NONE;
    }
    if (memcmp(&key, &stage->sampling, sizeof(key)) != 0)
        context->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FRAGMENT_KEY;
    stage->sampling = key;
    stage->dirty |= QN_STAGE_DIRTY_TEXTURES;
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
    }
    update_slots(qn_context(pipe), stage, first, count + unbind_count);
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
    for (unsigned i = 0; i < count && first + i < QN_MAX_SAMPLERS; i++)
        stage->samplers[first + i] = samplers ? samplers[i] : NULL;
    update_slots(qn_context(pipe), stage, first, count);
}

/* Mesa may delete a sampler that it left in a slot past those in use. */
static void delete_sampler(struct pipe_context *pipe, void *sampler)
{
    for (unsigned i = 0; i < QN_CONTEXT_STAGES; i++) {
        struct qn_sampler **bound = qn_context(pipe)->stages[i].samplers;
        for (unsigned slot = 0; slot < QN_MAX_SAMPLERS; slot++)
            bound[slot] = bound[slot] == sampler ? NULL : bound[slot];
    }
    free(sampler);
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
