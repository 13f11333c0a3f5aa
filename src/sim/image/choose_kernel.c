/* Picks the fastest kernel that can run a binding, and fills the tables that the kernels read. */
#include "sim/image/blocks/blocks.h"
#include "sim/image/sampling.h"

static void fill_level_tables(const struct qn_sim_image_view *view, struct qn_level_tables *tables)
{
    for (unsigned level = view->first_level, i = 0; level <= view->last_level; level++, i++) {
        const struct qn_surface *surface = &view->levels[level];
        tables->size_px[0][i] = (int32_t)surface->width_px;
        tables->size_px[1][i] = (int32_t)surface->height_px;
        tables->size_px[2][i] = (int32_t)qn_view_depth(view, level);
        tables->offset_B[i] = (int32_t)surface->offset_B;
        tables->tile_shift[i] = (int32_t)surface->tile_shift;
        tables->tile_mask[i] = (int32_t)qn_low_bits(surface->tile_shift);
        tables->tile_row_B[i] = (int32_t)surface->tile_row_B;
    }
}

static int32_t halves(uint32_t x, uint32_t y)
{
    return (int32_t)(x | y << 16);
}

static uint32_t pitch_el(const struct qn_surface *surface)
{
    return (surface->tile_row_B >> surface->tile_shift) / surface->element_B;
}

static void fill_rgba8_tables(const struct qn_sampling *sampling, struct qn_rgba8_tables *tables)
{
    const struct qn_sim_image_view *view = &sampling->view;
    const enum qn_hw_wrap *wraps = sampling->sampler.wrap;

    tables->repeats = halves(wraps[0] == QN_HW_WRAP_REPEAT ? UINT16_MAX : 0,
                             wraps[1] == QN_HW_WRAP_REPEAT ? UINT16_MAX : 0);
    for (unsigned level = view->first_level, i = 0; level <= view->last_level; level++, i++) {
        const struct qn_surface *surface = &view->levels[level];
        const uint32_t edge = 1u << surface->tile_shift;
        tables->subtexels[0][i] = (float)(surface->width_px * QN_SUBTEXELS);
        tables->subtexels[1][i] = (float)(surface->height_px * QN_SUBTEXELS);
        tables->first_index[i] = (int32_t)(surface->offset_B / surface->element_B);
        tables->size[i] = halves(surface->width_px, surface->height_px);
        tables->tile_mask[i] = halves(edge - 1, edge - 1);
        tables->strides[i] = halves(edge, pitch_el(surface));
        tables->scattered[i] =
            !view->tiled || (edge < 4 && QN_MAX(surface->width_px, surface->height_px) > edge);
    }
}

/* Fails if a memory channel is wanted twice. */
static bool route_channels(const struct qn_sampling *sampling, struct qn_rgba8_tables *tables)
{
    unsigned routed = 0;

    tables->constant_components = 0;
    QN_FOR_EACH_LANE(c, sampling->site.channels)
    {
        const unsigned channel = sampling->swizzle[c];
        if (channel > QN_HW_SWIZZLE_W) {
            tables->constant_components |= 1u << c;
            continue;
        }
        if (routed >> channel & 1)
            return false;
        tables->component[channel] = c;
        routed |= 1u << channel;
    }
    return true;
}

static bool vectors_decode(const struct qn_texel_format *format)
{
    return !format->decode_block || format->decode_block == qn_decode_etc2 ||
           format->decode_block == qn_decode_eac;
}

static bool wraps_with(const struct qn_sampling *sampling, enum qn_hw_wrap wrap)
{
    const enum qn_hw_wrap *wraps = sampling->sampler.wrap;
    return wraps[0] == wrap || wraps[1] == wrap ||
           (wraps[2] == wrap && sampling->mode.target == QN_TEX_TARGET_3D);
}

static bool suits_rgba8_kernels(const struct qn_sampling *sampling)
{
    const struct qn_texel_format *format = &sampling->view.format;
    const struct qn_tex_mode_info *mode = &sampling->mode;

    return sampling->view.memory.host && format->channels == QN_HW_CHANNELS_8_8_8_8 &&
           format->number == QN_HW_NUMBER_UNORM && !format->srgb_count &&
           pitch_el(sampling->view.levels) <= INT16_MAX &&
           (mode->target == QN_TEX_TARGET_2D || mode->target == QN_TEX_TARGET_2D_ARRAY) &&
           !sampling->anisotropic && !mode->compare && !mode->offset && !mode->min_lod &&
           mode->lod != QN_TEX_LOD_GRADIENT && !wraps_with(sampling, QN_HW_WRAP_BORDER) &&
           !wraps_with(sampling, QN_HW_WRAP_MIRRORED_REPEAT);
}

qn_texture_kernel *qn_choose_kernel(struct qn_sampling *sampling, enum qn_vector_unit unit)
{
    const struct qn_hw_sampler *sampler = &sampling->sampler;
    const bool fetch = sampling->mode.lod == QN_TEX_LOD_FETCH;

    /* Gathers take signed 32-bit offsets. */
    if (sampling->view.size_B > INT32_MAX || !vectors_decode(&sampling->view.format))
        return qn_sample_general;
    if (!fetch && (sampling->site.gather || sampling->site.query ||
                   wraps_with(sampling, QN_HW_WRAP_GL_CLAMP) ||
                   wraps_with(sampling, QN_HW_WRAP_MIRRORED_EDGE)))
        return qn_sample_general;

    sampling->one_level = sampler->minify == sampler->magnify && !sampling->anisotropic &&
                          (sampler->mip_filter == QN_HW_MIP_FILTER_NONE || !sampling->last_lod);
    if (!fetch && suits_rgba8_kernels(sampling) && route_channels(sampling, &sampling->rgba8)) {
        fill_rgba8_tables(sampling, &sampling->rgba8);
        return QN_PICK_VECTORISED(qn_choose_rgba8_kernel, unit)(sampling);
    }
    fill_level_tables(&sampling->view, &sampling->tables);
    return QN_PICK_VECTORISED(qn_choose_plain_kernel, unit)(sampling);
}
