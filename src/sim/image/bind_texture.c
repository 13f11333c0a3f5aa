/* Binds a texture instruction: checks it against its texture and sampler, and picks its kernel. */
#include <inttypes.h>

#include "sim/alter.h"
#include "sim/image/cache.h"
#include "sim/image/sampling.h"

static const char *site_problem(const struct qn_texture_site *site,
                                const struct qn_tex_mode_info *mode)
{
    if (!mode || !mode->words)
        return "its parameters are not known";
    const bool fetch = mode->lod == QN_TEX_LOD_FETCH;
    const bool simple = mode->lod == QN_TEX_LOD_IMPLICIT || mode->lod == QN_TEX_LOD_BIAS;

    if (!mode->offset && (site->offset_el[0] | site->offset_el[1] | site->offset_el[2]))
        return "it takes no texel offset";
    if (site->plain == (fetch || site->gather || site->query || mode->compare))
        return "the plain bit must be set for an ordinary sample, and for nothing else";
    if (site->gather && (site->query || mode->target == QN_TEX_TARGET_3D ||
                         (mode->lod != QN_TEX_LOD_IMPLICIT && mode->lod != QN_TEX_LOD_EXPLICIT)))
        return "it cannot gather";
    if (site->gather && __builtin_popcount(site->channels) != 1)
        return "a gather takes one channel";
    if (site->query && (!simple || mode->compare || site->channels >> 2))
        return "a query of the level of detail cannot use this mode, and gives only R and G";
    return NULL;
}

static bool is_fetch_sampler(const struct qn_hw_sampler *sampler)
{
    return sampler->magnify == QN_HW_FILTER_NEAREST && sampler->minify == QN_HW_FILTER_NEAREST &&
           sampler->mip_filter == QN_HW_MIP_FILTER_NEAREST && sampler->min_lod_64ths == 0 &&
           !sampler->lod_bias_64ths && sampler->max_lod_64ths == QN_HW_MAX_LOD * QN_HW_LOD_STEPS &&
           sampler->wrap[0] == QN_HW_WRAP_BORDER && sampler->wrap[1] == QN_HW_WRAP_BORDER &&
           sampler->wrap[2] == QN_HW_WRAP_BORDER;
}

static bool blends(const struct qn_sampling *sampling)
{
    const struct qn_hw_sampler *sampler = &sampling->sampler;
    return !sampling->site.gather && !sampling->site.query &&
           (sampler->magnify == QN_HW_FILTER_LINEAR || sampler->minify == QN_HW_FILTER_LINEAR ||
            sampler->mip_filter == QN_HW_MIP_FILTER_LINEAR);
}

static bool check_sampler(const struct qn_sampling *sampling, struct qn_report *report)
{
    const struct qn_hw_sampler *sampler = &sampling->sampler;

    if (sampler->max_lod_64ths > QN_HW_MAX_LOD * QN_HW_LOD_STEPS ||
        sampler->min_lod_64ths > sampler->max_lod_64ths)
        return qn_report_fail(report, "sampler-lod",
                              "the LOD range, %u/64 to %u/64, is not an ordered part of 0 to 14",
                              sampler->min_lod_64ths, sampler->max_lod_64ths);
    if (sampler->unnormalized)
        return qn_report_fail(report, "sampler-unnormalized",
                              "the rules of unnormalised coordinates are not known");
    if (sampling->mode.compare && !sampler->allow_compare)
        return qn_report_fail(report, "sampler-compare", "the sampler allows no comparison");
    if (sampling->mode.lod == QN_TEX_LOD_FETCH && !is_fetch_sampler(sampler))
        return qn_report_fail(
            report, "sampler-fetch",
            "a fetch needs nearest filters, nearest levels, LODs 0 to 14, no bias and a "
            "border on every axis");
    return true;
}

static enum qn_hw_dimension dimension_of(enum qn_tex_target target)
{
    static const enum qn_hw_dimension dimensions[] = {
        [QN_TEX_TARGET_2D] = QN_HW_DIMENSION_2D,
        [QN_TEX_TARGET_2D_ARRAY] = QN_HW_DIMENSION_2D_ARRAY,
        [QN_TEX_TARGET_3D] = QN_HW_DIMENSION_3D,
        [QN_TEX_TARGET_CUBE] = QN_HW_DIMENSION_CUBE,
        [QN_TEX_TARGET_CUBE_ARRAY] = QN_HW_DIMENSION_CUBE_ARRAY,
        [QN_TEX_TARGET_2D_MS] = QN_HW_DIMENSION_2D_MS,
        [QN_TEX_TARGET_2D_MS_ARRAY] = QN_HW_DIMENSION_2D_MS_ARRAY,
    };
    return dimensions[target];
}

static bool check_texture(const struct qn_sampling *sampling, struct qn_report *report)
{
    const struct qn_texel_format *format = &sampling->view.format;
    const enum qn_hw_dimension expected = dimension_of(sampling->mode.target);

    if (sampling->view.dimension != expected)
        return qn_report_fail(
            report, "texture-target", "the instruction reads a %s image, but the texture is %s",
            qn_hw_dimension_name(expected), qn_hw_dimension_name(sampling->view.dimension));
    for (unsigned c = 0; c < 4; c++) {
        if (sampling->swizzle[c] <= QN_HW_SWIZZLE_W && sampling->swizzle[c] >= format->info->count)
            return qn_report_fail(report, "texture-swizzle", "%s has no channel %s",
                                  qn_hw_channels_name(format->channels),
                                  qn_hw_swizzle_name(sampling->swizzle[c]));
    }
    if (qn_format_is_integer(format) && blends(sampling))
        return qn_report_fail(report, "sampler-integer-filter",
                              "the result of filtering an integer format is not known");
    if (sampling->sampler.border == QN_HW_BORDER_CUSTOM &&
        format->channels == QN_HW_CHANNELS_9_9_9_E5)
        return qn_report_fail(report, "sampler-border",
                              "the form of a custom border for RGB9E5 is not known");
    return true;
}

/* Without a linear filter the legacy clamp is a clamp to the edge, which has faster kernels. */
static void simplify_wraps(struct qn_sampling *sampling)
{
    for (unsigned axis = 0; axis < 3; axis++) {
        if (sampling->sampler.wrap[axis] == QN_HW_WRAP_GL_CLAMP && !sampling->site.gather &&
            sampling->sampler.magnify == QN_HW_FILTER_NEAREST &&
            sampling->sampler.minify == QN_HW_FILTER_NEAREST)
            sampling->sampler.wrap[axis] = QN_HW_WRAP_EDGE;
    }
}

/* Works out once what every run would otherwise derive. */
static void prepare(struct qn_sampling *sampling)
{
    const struct qn_sim_image_view *view = &sampling->view;
    const bool integer = qn_format_is_integer(&view->format);

    for (unsigned axis = 0; axis < 3; axis++)
        sampling->base_size_px[axis] = (float)qn_view_size_px(view, view->first_level, axis);
    for (unsigned c = 0; c < 4; c++) {
        if (sampling->site.channels >> c & 1 && sampling->swizzle[c] <= QN_HW_SWIZZLE_W)
            sampling->channels_read |= 1u << sampling->swizzle[c];
    }
    sampling->one = integer && !sampling->mode.compare ? 1 : qn_float_bits(1);
    sampling->last_lod = (int32_t)(view->last_level - view->first_level) * QN_LOD_STEPS;
    sampling->lod_bias = sampling->sampler.lod_bias_64ths * QN_LOD_FIELD_STEPS;
    sampling->min_lod = (int32_t)sampling->sampler.min_lod_64ths * QN_LOD_FIELD_STEPS;
    sampling->max_lod = (int32_t)sampling->sampler.max_lod_64ths * QN_LOD_FIELD_STEPS;
    if (sampling->sampler.mip_filter == QN_HW_MIP_FILTER_NEAREST)
        sampling->log2_lift = QN_NEAREST_LOG2_LIFT;
    if (qn_altered(QN_ALTER_LOD_ROUNDING))
        sampling->lod_rounding = QN_LOD_ROUNDING_UP;
    sampling->border = qn_texel_from_border(&view->format, &sampling->sampler);
    sampling->anisotropic =
        sampling->sampler.log2_anisotropy && !integer &&
        sampling->mode.lod != QN_TEX_LOD_EXPLICIT && sampling->mode.lod != QN_TEX_LOD_FETCH &&
        (view->dimension == QN_HW_DIMENSION_2D || view->dimension == QN_HW_DIMENSION_2D_ARRAY);
    simplify_wraps(sampling);
    if (qn_dimension_is_cube(view->dimension)) {
        sampling->seamless = !sampling->sampler.non_seamless_cube;
        sampling->sampler.wrap[0] = sampling->sampler.wrap[1] = QN_HW_WRAP_EDGE;
    }
}

/* The descriptor that stands for an unbound texture of any kind. */
static bool is_null(const struct qn_hw_texture *texture)
{
    for (unsigned c = 0; c < 4; c++) {
        if (texture->swizzle[c] != QN_HW_SWIZZLE_ZERO)
            return false;
    }
    return texture->dimension == QN_HW_DIMENSION_1D && texture->layout == QN_HW_LAYOUT_TWIDDLED &&
           texture->channels == QN_HW_CHANNELS_8 && texture->width_px == 1 &&
           texture->height_px == 1 && !texture->mipmapped && !texture->compressed;
}

static uint32_t sample_null(const void *state, const union qn_lanes *parameters,
                            union qn_lanes results[4], uint32_t active)
{
    (void)state, (void)parameters, (void)active;
    memset(results, 0, 4 * sizeof(results[0]));
    return 0;
}

static bool build(const struct qn_image_cache *cache, const struct qn_binding_key *key,
                  void *binding, struct qn_report *report)
{
    struct qn_sampling *sampling = binding;
    struct qn_hw_texture texture;
    const struct qn_tex_mode_info *mode = qn_tex_mode_info((enum qn_tex_mode)key->site.mode);
    const char *problem = site_problem(&key->site, mode);

    if (problem)
        return qn_report_fail(report, "texture-mode", "mode 0x%04x: %s", key->site.mode, problem);
    problem = qn_hw_texture_unpack(&texture, key->image);
    if (!problem)
        problem = qn_hw_sampler_unpack(&sampling->sampler, key->sampler);
    if (problem)
        return qn_report_fail(report, "descriptor-bits", "%s", problem);

    sampling->site = key->site;
    sampling->mode = *mode;
    memcpy(sampling->swizzle, texture.swizzle, sizeof(sampling->swizzle));
    if (!check_sampler(sampling, report))
        return false;
    if (is_null(&texture)) {
        sampling->kernel = sample_null;
        return qn_map_image(cache->space, texture.address, 1, QN_ACCESS_READ,
                            &sampling->view.memory, report);
    }
    if (!qn_view_from_texture(cache->space, &texture, &sampling->view, report) ||
        !check_texture(sampling, report))
        return false;

    prepare(sampling);
    if (sampling->view.format.decode_block)
        sampling->decoded = qn_find_decoded(cache->store, &sampling->view);
    sampling->kernel = qn_choose_kernel(sampling, cache->unit);
    return true;
}

bool qn_texture_bind(struct qn_image_cache *cache, uint64_t texture_address,
                     uint64_t sampler_address, const struct qn_texture_site *site,
                     struct qn_texture_binding *out, struct qn_report *report)
{
    struct qn_binding_key key = {.padding = {0}, .kind = QN_BINDING_TEXTURE};
    const struct qn_sampling *sampling = NULL;

    key.site = *site;
    key.site.texture = key.site.sampler = 0;
    if (qn_read_descriptor(cache, texture_address, key.image, report) &&
        qn_read_descriptor(cache, sampler_address, key.sampler, report))
        sampling = qn_cached_binding(cache, &key, sizeof(*sampling), build, report);
    if (!sampling)
        return qn_report_locate(report, "texture at 0x%" PRIx64 " with sampler at 0x%" PRIx64,
                                texture_address, sampler_address);

    *out = (struct qn_texture_binding){sampling->kernel, sampling};
    return true;
}
