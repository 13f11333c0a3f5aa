/* Picks the fastest kernel that can run a binding, and fills the tables that the kernels read. */
#include "sim/image/cube.h"
#include "sim/image/sampling.h"

static void fill_level_tables(const struct qn_sampling *sampling, struct qn_level_tables *tables)
{
    const struct qn_sim_image_view *view = &sampling->view;
    const int texel_shift = __builtin_ctz(sampling->texels->format.info->element_B);

    for (unsigned level = view->first_level, i = 0; level <= view->last_level; level++, i++) {
        const struct qn_surface *surface = &sampling->texels->levels[level];
        tables->size_px[0][i] = (int32_t)surface->width_px;
        tables->size_px[1][i] = (int32_t)surface->height_px;
        tables->size_px[2][i] = (int32_t)qn_view_depth(view, level);
        tables->first_index[i] = (int32_t)(surface->offset_B >> texel_shift);
        tables->tile_shift[i] = (int32_t)surface->tile_shift;
        tables->tile_row[i] = (int32_t)(surface->tile_row_B >> texel_shift);
    }
}

/* Follows a point that is a little way along the seam, and far beyond it. */
static int32_t describe_seam(unsigned face, unsigned axis, bool is_high)
{
    const float along = 1, distance = 2, beyond = 3;
    const unsigned next = qn_adjacent_face(face, axis, is_high);
    float point[3] = {along, along, distance};

    point[axis] = is_high ? beyond : -beyond;
    qn_change_face(face, next, point);
    const bool in_y = point[1] == along || point[1] == -along;
    return (int32_t)next | (in_y ? QN_SEAM_RUNS_IN_Y : 0) |
           (point[in_y] < 0 ? QN_SEAM_IS_REVERSED : 0) | (point[!in_y] > 0 ? QN_SEAM_IS_AT_END : 0);
}

static void fill_seams(struct qn_level_tables *tables)
{
    for (unsigned axis = 0; axis < 2; axis++) {
        for (unsigned i = 0; i < 2 * QN_CUBE_FACES; i++)
            tables->seams[axis][i] = describe_seam(i / 2, axis, i % 2);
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
        const struct qn_surface *surface = &sampling->texels->levels[level];
        const uint32_t edge = 1u << surface->tile_shift;
        tables->subtexels[0][i] = (float)(surface->width_px * QN_SUBTEXELS);
        tables->subtexels[1][i] = (float)(surface->height_px * QN_SUBTEXELS);
        tables->first_index[i] = (int32_t)(surface->offset_B / surface->element_B);
        tables->size[i] = halves(surface->width_px, surface->height_px);
        tables->tile_mask[i] = halves(edge - 1, edge - 1);
        tables->strides[i] = halves(edge, pitch_el(surface));
        tables->scattered[i] = !sampling->texels->tiled ||
                               (edge < 4 && QN_MAX(surface->width_px, surface->height_px) > edge);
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

static bool wraps_with(const struct qn_sampling *sampling, enum qn_hw_wrap wrap)
{
    const enum qn_hw_wrap *wraps = sampling->sampler.wrap;
    return wraps[0] == wrap || wraps[1] == wrap ||
           (wraps[2] == wrap && sampling->mode.target == QN_TEX_TARGET_3D);
}

static bool suits_rgba8_kernels(const struct qn_sampling *sampling)
{
    const struct qn_sim_image_view *texels = sampling->texels;
    const struct qn_texel_format *format = &texels->format;
    const struct qn_tex_mode_info *mode = &sampling->mode;

    return texels->memory.host && format->info->element_B == 4 && format->bits[0] == 8 &&
           format->number == QN_HW_NUMBER_UNORM && !format->srgb_count &&
           pitch_el(texels->levels) <= INT16_MAX &&
           (mode->target == QN_TEX_TARGET_2D || mode->target == QN_TEX_TARGET_2D_ARRAY) &&
           sampling->site.plain && !sampling->anisotropic && !mode->offset &&
           !sampling->has_border && !wraps_with(sampling, QN_HW_WRAP_MIRRORED_REPEAT) &&
           !wraps_with(sampling, QN_HW_WRAP_MIRRORED_EDGE);
}

qn_texture_kernel *qn_choose_kernel(struct qn_sampling *sampling, enum qn_vector_unit unit)
{
    const struct qn_hw_sampler *sampler = &sampling->sampler;
    const struct qn_sim_image_view *texels = sampling->texels =
        sampling->decoded ? &sampling->decoded->view : &sampling->view;
    const int texel_shift = __builtin_ctz(texels->format.info->element_B);

    if (texels->size_B >> texel_shift > INT32_MAX || texels->format.decode_block)
        return qn_sample_general;

    sampling->layer_stride = (int32_t)(texels->layer_stride_B >> texel_shift);
    sampling->has_border =
        wraps_with(sampling, QN_HW_WRAP_BORDER) || wraps_with(sampling, QN_HW_WRAP_GL_CLAMP);
    sampling->one_level = sampler->minify == sampler->magnify && !sampling->anisotropic &&
                          (sampler->mip_filter == QN_HW_MIP_FILTER_NONE || !sampling->last_lod);
    if (suits_rgba8_kernels(sampling) && route_channels(sampling, &sampling->rgba8)) {
        fill_rgba8_tables(sampling, &sampling->rgba8);
        return QN_PICK_VECTORISED(qn_choose_rgba8_kernel, unit)(sampling);
    }
    fill_level_tables(sampling, &sampling->tables);
    if (sampling->seamless)
        fill_seams(&sampling->tables);
    return QN_PICK_VECTORISED(qn_choose_plain_kernel, unit)(sampling);
}
