/* Makes and binds texture views and samplers. */
#include "driver/gallium/textures.h"

#include "driver/gallium/context.h"
#include "util/u_inlines.h"
#include "util/u_resource.h"

static enum qn_hw_dimension dimension(enum pipe_texture_target target)
{
    if (target == PIPE_TEXTURE_3D)
        return QN_HW_DIMENSION_3D;
    if (target == PIPE_TEXTURE_CUBE)
        return QN_HW_DIMENSION_CUBE;
    if (target == PIPE_TEXTURE_CUBE_ARRAY)
        return QN_HW_DIMENSION_CUBE_ARRAY;
    return util_texture_is_array(target) ? QN_HW_DIMENSION_2D_ARRAY : QN_HW_DIMENSION_2D;
}

static void describe_view(struct qn_texture_view *view)
{
    const struct pipe_sampler_view *base = &view->base;
    const bool has_layers =
        base->target == PIPE_TEXTURE_CUBE || util_texture_is_array(base->target);
    const struct qn_view_range range = {
        .format = base->format,
        .swizzle = {base->swizzle_r, base->swizzle_g, base->swizzle_b, base->swizzle_a},
        .dimension = dimension(base->target),
        .first_level = base->u.tex.first_level,
        .last_level = base->u.tex.last_level,
        .first_layer = base->u.tex.first_layer,
        .layer_count = has_layers ? base->u.tex.last_layer - base->u.tex.first_layer + 1 : 1,
    };
    qn_texture_init(&view->texture, &qn_resource(base->texture)->planes, &range);

    /* A comparison reads as its result in R, G and B, and then 1. */
    for (unsigned i = 0; i < 4; i++) {
        if (range.swizzle[i] != PIPE_SWIZZLE_0) {
            view->texture.values
                .api[range.swizzle[i] <= PIPE_SWIZZLE_Z ? QN_COMPARED_CHANNELS : QN_ONE_CHANNELS] |=
                BITFIELD_BIT(i);
        }
    }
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
    if (!qn_is_buffer_view(template))
        describe_view(view);
    return &view->base;
}

static void destroy_view(UNUSED struct pipe_context *pipe, struct pipe_sampler_view *view)
{
    pipe_resource_reference(&view->texture, NULL);
    FREE_CL(view);
}

/* Notes a change in the views or samplers of some slots. */
static void update_slots(struct qn_context *context, struct qn_stage_state *stage, unsigned first,
                         unsigned count)
{
    const bool emulated_edges = stage->emulated_edges;
    for (unsigned i = first; i < MIN2(first + count, QN_MAX_SAMPLERS); i++) {
        stage->emulated_edges &= ~BITFIELD_BIT(i);
        const struct qn_texture_view *view = (struct qn_texture_view *)stage->views[i];
        const struct qn_sampler *sampler = stage->samplers[i];
        if (view && sampler &&
            (qn_sampler_needs_added_border(sampler, view->base.format) ||
             qn_sampler_needs_array_twin(sampler, view->texture.view.dimension)))
            stage->emulated_edges |= BITFIELD_BIT(i);
    }
    if (emulated_edges != (stage->emulated_edges != 0))
        context->dirty |= QN_DIRTY_VERTEX_KEY | QN_DIRTY_FRAGMENT_KEY;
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

static enum qn_hw_wrap wrap_mode(enum pipe_tex_wrap wrap)
{
    switch (wrap) {
    case PIPE_TEX_WRAP_REPEAT:
        return QN_HW_WRAP_REPEAT;
    case PIPE_TEX_WRAP_CLAMP:
        return QN_HW_WRAP_GL_CLAMP;
    case PIPE_TEX_WRAP_CLAMP_TO_EDGE:
        return QN_HW_WRAP_EDGE;
    case PIPE_TEX_WRAP_CLAMP_TO_BORDER:
        return QN_HW_WRAP_BORDER;
    case PIPE_TEX_WRAP_MIRROR_REPEAT:
        return QN_HW_WRAP_MIRRORED_REPEAT;
    default:
        return QN_HW_WRAP_MIRRORED_EDGE;
    }
}

static enum qn_hw_filter filter(enum pipe_tex_filter pipe)
{
    return pipe == PIPE_TEX_FILTER_LINEAR ? QN_HW_FILTER_LINEAR : QN_HW_FILTER_NEAREST;
}

/* Gallium's field has five bits, so a patch of Mesa has 17, 18 and 19 stand for 32, 64 and 128. */
static uint32_t anisotropy(unsigned code)
{
    return code > 16 ? 16u << (code - 16) : code;
}

void qn_translate_sampler(struct qn_sampler *sampler, const struct pipe_sampler_state *state)
{
    static const enum qn_hw_mip_filter mip_filters[] = {
        [PIPE_TEX_MIPFILTER_NONE] = QN_HW_MIP_FILTER_NONE,
        [PIPE_TEX_MIPFILTER_NEAREST] = QN_HW_MIP_FILTER_NEAREST,
        [PIPE_TEX_MIPFILTER_LINEAR] = QN_HW_MIP_FILTER_LINEAR,
    };
    const struct qn_sampler_state translated = {
        .magnify = filter(state->mag_img_filter),
        .minify = filter(state->min_img_filter),
        .mip_filter = mip_filters[state->min_mip_filter],
        .wrap = {wrap_mode(state->wrap_s), wrap_mode(state->wrap_t), wrap_mode(state->wrap_r)},
        .min_lod = state->min_lod,
        .max_lod = state->max_lod,
        .lod_bias = state->lod_bias,
        .max_anisotropy = anisotropy(state->max_anisotropy),
        .compares = state->compare_mode != PIPE_TEX_COMPARE_NONE,
        .compare = qn_shadow_compare((enum compare_func)state->compare_func),
        .non_seamless_cube = !state->seamless_cube_map,
    };
    qn_sampler_init(sampler, &translated, state->border_color.ui);
}

static void *create_sampler(UNUSED struct pipe_context *pipe,
                            const struct pipe_sampler_state *state)
{
    struct qn_sampler *sampler = malloc(sizeof(*sampler));
    if (sampler)
        qn_translate_sampler(sampler, state);
    return sampler;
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
