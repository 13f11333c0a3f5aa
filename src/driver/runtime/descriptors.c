/* Packs what shaders read of textures, samplers and images. */
#include "driver/runtime/descriptors.h"

#include <math.h>

#include "driver/compiler/compiler.h"
#include "driver/layout/morton.h"

static struct qn_image_view describe_view(const struct qn_layout *layout,
                                          const struct qn_view_range *range)
{
    enum qn_hw_swizzle swizzle[4];
    for (unsigned i = 0; i < 4; i++)
        swizzle[i] = qn_swizzle_from_pipe(range->swizzle[i]);
    struct qn_format format = {0};
    qn_format_from_pipe(range->format, &format);

    struct qn_image_view view = {
        .layout = layout,
        .format = qn_format_swizzled(&format, swizzle),
        .dimension = range->dimension,
        .first_level = range->first_level,
        .last_level = range->last_level,
        .first_layer = range->first_layer,
        .layer_count = range->layer_count,
    };
    if (view.dimension == QN_HW_DIMENSION_3D) {
        view.first_layer = 0;
        view.layer_count = layout->shape.layers;
    } else if (layout->shape.samples > 1) {
        view.dimension = view.dimension == QN_HW_DIMENSION_2D ? QN_HW_DIMENSION_2D_MS
                                                              : QN_HW_DIMENSION_2D_MS_ARRAY;
    }
    return view;
}

static uint32_t view_depth(const struct qn_image_view *view)
{
    if (view->dimension == QN_HW_DIMENSION_3D)
        return qn_minify(view->layer_count, view->first_level);
    return qn_dimension_has_faces(view->dimension) ? view->layer_count / QN_CUBE_FACES
                                                   : view->layer_count;
}

static uint32_t constant_ones(const struct qn_format *format)
{
    uint32_t ones = 0;
    for (unsigned c = 0; c < 4; c++)
        ones |= format->swizzle[c] == QN_HW_SWIZZLE_ONE ? BITFIELD_BIT(c) : 0;
    return ones;
}

void qn_texture_init(struct qn_texture *texture, const struct qn_planes *planes,
                     const struct qn_view_range *range)
{
    const struct qn_plane *plane = qn_viewed_plane(planes, range->format);
    const struct qn_image_shape *shape = &plane->layout.shape;
    const bool is_depth24 = qn_format_is_depth24(range->format);

    texture->view = describe_view(&plane->layout, range);
    texture->plane_offset_B = plane->offset_B;
    texture->values = (struct qn_texture_values){
        .width_px = qn_minify(shape->width_px, range->first_level),
        .height_px = qn_minify(shape->height_px, range->first_level),
        .depth = view_depth(&texture->view),
        .levels = shape->samples > 1 ? shape->samples : range->last_level - range->first_level + 1,
        .max_reference = is_depth24 ? 1 : INFINITY,
        .ones = constant_ones(&texture->view.format),
    };
}

void qn_texture_crop(struct qn_texture *texture, uint32_t width_px, uint32_t height_px)
{
    struct qn_texture_values *values = &texture->values;
    if (values->width_px == width_px && values->height_px == height_px)
        return;
    values->padded_size_px[0] = values->width_px;
    values->padded_size_px[1] = values->height_px;
    values->width_px = width_px;
    values->height_px = height_px;
}

struct qn_array_twin qn_texture_array_twin(const struct qn_texture *cube,
                                           const struct qn_format *format)
{
    struct qn_image_view faces = cube->view;
    faces.dimension = QN_HW_DIMENSION_2D_ARRAY;
    faces.format = *format;
    struct qn_array_twin twin = {qn_texture_descriptor(&faces), cube->values};
    twin.values.depth = faces.layer_count;
    return twin;
}

struct qn_image_values qn_level_values(const struct qn_plane *plane, uint64_t address,
                                       unsigned level, unsigned first_layer)
{
    const struct qn_layout *layout = &plane->layout;
    const struct qn_level_layout *tiles = &layout->levels[level];
    /* A tile twice as wide as high is two square ones. */
    uint32_t tile_row_el = tiles->tiles_per_row << qn_log2_tile_el(tiles);
    return (struct qn_image_values){
        .address = address + plane->offset_B + qn_layout_offset_B(layout, level, first_layer),
        .width_px = qn_minify(layout->shape.width_px, level),
        .height_px = qn_minify(layout->shape.height_px, level),
        .layers = 1,
        .element_B = layout->element_B,
        .tile_shift = tiles->log2_tile_height_el,
        .row_stride_el =
            layout->shape.linear ? layout->shape.stride_B / layout->element_B : tile_row_el,
        .layer_stride_el = (uint32_t)(layout->layer_stride_B / layout->element_B),
    };
}

struct qn_image_values qn_storage_image_values(const struct qn_plane *plane, uint64_t address,
                                               enum pipe_format format, unsigned level,
                                               unsigned first_layer, unsigned layer_count)
{
    struct qn_image_values values = qn_level_values(plane, address, level, first_layer);
    values.layers = layer_count;
    values.element_B /= plane->layout.shape.samples;
    values.tile_shift |= util_logbase2(plane->layout.shape.samples) << QN_TILE_SHIFT_BITS;
    bool suits = qn_describe_texel_format(format, &values.format) &&
                 util_format_get_blocksize(format) == values.element_B;
    return suits ? values : (struct qn_image_values){0};
}

struct qn_image_values qn_buffer_view_values(uint64_t address, uint64_t size_B,
                                             enum pipe_format format)
{
    struct qn_image_values values = {.address = address, .height_px = 1, .layers = 1};
    if (!qn_describe_texel_format(format, &values.format))
        return (struct qn_image_values){0};
    values.element_B = util_format_get_blocksize(format);
    values.width_px = MIN2(size_B / values.element_B, UINT32_MAX);
    return values;
}
