/* Writes the tables through which a stage finds its textures, samplers and images. */
#include "driver/gallium/images.h"
#include "driver/gallium/samplers.h"
#include "driver/gallium/textures.h"
#include "driver/runtime/formats.h"
#include "util/format_rgb9e5.h"
#include "util/u_resource.h"

static struct qn_descriptor bind_view(struct qn_batch *batch, struct qn_texture_view *view)
{
    struct qn_bo *bo = qn_resource(view->base.texture)->bo;
    qn_batch_read(batch, bo);
    if (view->view.address != bo->address + view->plane->offset_B) {
        view->view.address = bo->address + view->plane->offset_B;
        view->descriptor = qn_texture_descriptor(&view->view);
    }
    return view->descriptor;
}

static struct qn_descriptor bind_slot(struct qn_batch *batch, const struct qn_stage_state *stage,
                                      unsigned slot)
{
    const struct qn_shader_resources *resources = &stage->program->info.resources;
    struct qn_texture_view *view = (struct qn_texture_view *)stage->views[slot];
    uint64_t zeros = batch->context->screen->runtime->zeros->address;
    if (!(resources->described_textures & BITFIELD_BIT(slot)))
        return qn_null_texture_descriptor(zeros, QN_HW_DIMENSION_2D);
    /* What Mesa binds for an incomplete multisampled texture has only one sample. */
    if (!view || view->view.dimension != resources->texture_dimensions[slot])
        return qn_null_texture_descriptor(zeros, resources->texture_dimensions[slot]);

    const struct qn_descriptor descriptor = bind_view(batch, view);
    if (likely(!(resources->unswizzled_textures & BITFIELD_BIT(slot))))
        return descriptor;
    struct qn_image_view unswizzled = view->view;
    qn_format_from_pipe(view->base.format, &unswizzled.format);
    return qn_texture_descriptor(&unswizzled);
}

static uint64_t upload_textures(struct qn_batch *batch, const struct qn_stage_state *stage,
                                unsigned count)
{
    struct qn_descriptor table[QN_MAX_SAMPLERS];
    for (unsigned i = 0; i < count; i++)
        table[i] = bind_slot(batch, stage, i);
    return qn_job_upload(batch->job, table, count * sizeof(table[0]));
}

static uint64_t upload_samplers(struct qn_batch *batch, const struct qn_stage_state *stage)
{
    const struct qn_shader_resources *resources = &stage->program->info.resources;
    struct qn_descriptor table[QN_MAX_SAMPLER_SLOTS];
    unsigned count = resources->sampler_count;
    for (unsigned i = 0; i < count; i++) {
        enum pipe_format format = stage->views[i] ? stage->views[i]->format : PIPE_FORMAT_NONE;
        table[i] = stage->samplers[i] ? qn_sampler_descriptor_for(stage->samplers[i], format)
                                      : qn_fetch_sampler_descriptor();
    }
    if (resources->uses_fetch_sampler)
        table[count++] = qn_fetch_sampler_descriptor();
    u_foreach_bit (i, resources->white_borders) {
        table[count++] =
            stage->samplers[i] ? qn_sampler_white_border_descriptor(stage->samplers[i]) : table[i];
    }
    return count ? qn_job_upload(batch->job, table, count * sizeof(table[0])) : 0;
}

static void measure_view(const struct pipe_sampler_view *view, struct qn_texture_values *values)
{
    const struct pipe_resource *image = view->texture;
    unsigned level = view->u.tex.first_level;
    values->width_px = qn_minify(image->width0, level);
    values->height_px = qn_minify(image->height0, level);
    values->depth = util_texture_is_array(view->target)
                        ? view->u.tex.last_layer - view->u.tex.first_layer + 1u
                        : qn_minify(image->depth0, level);
    values->levels = image->nr_samples > 1 ? image->nr_samples : view->u.tex.last_level - level + 1;
}

/* Both kinds of format that a shader swizzles for read as their own R, G and B, and then 1. */
static void describe_swizzle(const struct pipe_sampler_view *view, const struct qn_sampler *sampler,
                             struct qn_texture_values *values)
{
    const uint8_t swizzle[4] = {view->swizzle_r, view->swizzle_g, view->swizzle_b, view->swizzle_a};
    for (unsigned i = 0; i < 4; i++) {
        if (swizzle[i] <= PIPE_SWIZZLE_Z) {
            values->compared_channels |= BITFIELD_BIT(i);
            values->border[i] = CLAMP(sampler->base.border_color.f[swizzle[i]], 0, MAX_RGB9E5);
        } else if (swizzle[i] != PIPE_SWIZZLE_0) {
            values->one_channels |= BITFIELD_BIT(i);
        }
    }
}

static struct qn_texture_values texture_values(const struct pipe_sampler_view *view,
                                               const struct qn_sampler *sampler)
{
    static const enum qn_mip_mode mip_modes[] = {
        [PIPE_TEX_MIPFILTER_NONE] = QN_MIP_MODE_NONE,
        [PIPE_TEX_MIPFILTER_NEAREST] = QN_MIP_MODE_NEAREST,
        [PIPE_TEX_MIPFILTER_LINEAR] = QN_MIP_MODE_LINEAR,
    };
    struct qn_texture_values values = {.height_px = 1, .depth = 1, .levels = 1};
    if (view)
        measure_view(view, &values);
    if (view && sampler) {
        describe_swizzle(view, sampler, &values);
        values.lod_bias = sampler->base.lod_bias;
        values.min_lod = sampler->base.min_lod;
        values.max_lod = sampler->base.max_lod;
        values.mip_mode = mip_modes[sampler->base.min_mip_filter];
    }
    return values;
}

static uint64_t upload_values(struct qn_batch *batch, const struct qn_stage_state *stage,
                              unsigned texture_count)
{
    uint8_t table[QN_MAX_SAMPLERS * sizeof(struct qn_texture_values) +
                  QN_MAX_IMAGES * sizeof(struct qn_image_values)];
    size_t size_B = 0;
    for (unsigned i = 0; i < texture_count; i++) {
        struct qn_texture_values values;
        if (qn_is_buffer_view(stage->views[i])) {
            values = qn_bind_buffer_texture(batch, stage->views[i]);
        } else {
            values = texture_values(stage->views[i], stage->samplers[i]);
            values.buffer_address = batch->context->screen->runtime->zeros->address;
        }
        memcpy(table + size_B, &values, sizeof(values));
        size_B += sizeof(values);
    }
    for (unsigned i = 0; i < stage->program->info.resources.image_count; i++) {
        const struct qn_image_values values = qn_bind_image(batch, stage, i);
        memcpy(table + size_B, &values, sizeof(values));
        size_B += sizeof(values);
    }
    return qn_job_upload(batch->job, table, size_B);
}

void qn_bind_textures(struct qn_batch *batch, struct qn_stage_state *stage)
{
    const struct qn_shader_resources *resources = &stage->program->info.resources;
    unsigned count = MIN2(resources->texture_count, QN_MAX_SAMPLERS);
    bool reads_values = resources->root_mask & BITFIELD_BIT(QN_ROOT_TEXTURE_VALUES);
    stage->roots[QN_ROOT_TEXTURES] = count ? upload_textures(batch, stage, count) : 0;
    stage->roots[QN_ROOT_SAMPLERS] = upload_samplers(batch, stage);
    stage->roots[QN_ROOT_TEXTURE_VALUES] = reads_values ? upload_values(batch, stage, count) : 0;
}
