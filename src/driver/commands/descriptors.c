/* Packs texture, export and sampler descriptors. */
#include "driver/commands/descriptors.h"

#include <math.h>

#define LOG2_MAX_ANISOTROPY 7

static enum qn_hw_layout layout_code(const struct qn_layout *layout)
{
    return layout->shape.linear ? QN_HW_LAYOUT_LINEAR : QN_HW_LAYOUT_TILED;
}

/* Descriptors have no first layer: the address moves instead. */
static uint64_t first_layer_address(const struct qn_image_view *view)
{
    return view->address + qn_layout_offset_B(view->layout, 0, view->first_layer);
}

static uint32_t layers_field(const struct qn_image_view *view)
{
    switch (view->dimension) {
    case QN_HW_DIMENSION_3D:
        return view->layout->shape.layers;
    case QN_HW_DIMENSION_CUBE_ARRAY:
        return view->layer_count / QN_CUBE_FACES;
    case QN_HW_DIMENSION_1D_ARRAY:
    case QN_HW_DIMENSION_2D_ARRAY:
    case QN_HW_DIMENSION_2D_MS_ARRAY:
        return view->layer_count;
    default:
        return 1;
    }
}

/* The fields that texture and export descriptors both have, though at different bits. */
#define IMAGE_FIELDS(view, shape)                                                                  \
    .dimension = (view)->dimension, .layout = layout_code((view)->layout),                         \
    .channels = (view)->format.channels, .number = (view)->format.number,                          \
    .width_px = (shape)->width_px, .height_px = (shape)->height_px,                                \
    .four_samples = (shape)->samples == 4, .mipmapped = (shape)->levels > 1,                       \
    .extended = (shape)->levels > 1, .address = first_layer_address(view),                         \
    .layers = layers_field(view), .stride_B = (shape)->stride_B

struct qn_descriptor qn_texture_descriptor(const struct qn_image_view *view)
{
    const struct qn_image_shape *shape = &view->layout->shape;
    struct qn_hw_texture texture = {
        IMAGE_FIELDS(view, shape),
        .srgb = view->format.srgb,
        .srgb_two_channels = view->format.srgb && view->format.channels == QN_HW_CHANNELS_8_8,
        .page_aligned_layers = view->layout->page_aligned_layers,
        .first_level = view->first_level,
        .last_level = view->last_level,
    };
    memcpy(texture.swizzle, view->format.swizzle, sizeof(texture.swizzle));

    struct qn_descriptor descriptor;
    qn_hw_texture_pack(descriptor.words, &texture);
    return descriptor;
}

struct qn_descriptor qn_null_texture_descriptor(uint64_t zeros_address,
                                                enum qn_hw_dimension dimension)
{
    const struct qn_hw_texture texture = {
        .dimension = dimension,
        .layout = QN_HW_LAYOUT_TILED,
        .channels = QN_HW_CHANNELS_8,
        .swizzle = {QN_HW_SWIZZLE_ZERO, QN_HW_SWIZZLE_ZERO, QN_HW_SWIZZLE_ZERO, QN_HW_SWIZZLE_ONE},
        .width_px = 1,
        .height_px = 1,
        .layers = 1,
        .address = zeros_address,
    };
    struct qn_descriptor descriptor;
    qn_hw_texture_pack(descriptor.words, &texture);
    return descriptor;
}

struct qn_descriptor qn_export_descriptor(const struct qn_image_view *view)
{
    const struct qn_image_shape *shape = &view->layout->shape;
    bool layered =
        view->dimension != QN_HW_DIMENSION_2D && view->dimension != QN_HW_DIMENSION_2D_MS;
    struct qn_hw_pbe pbe = {
        IMAGE_FIELDS(view, shape),
        .page_aligned_layers = layered && view->layout->page_aligned_layers,
        .level = view->first_level,
        .levels = shape->levels,
    };
    qn_format_stored_components(&view->format, pbe.component);

    struct qn_descriptor descriptor;
    qn_hw_pbe_pack(descriptor.words, &pbe);
    return descriptor;
}

/* Truncates, as Apple does. NaN gives 0. */
static uint32_t lod_field(float lod)
{
    return (uint32_t)(fminf(fmaxf(lod, 0), QN_HW_MAX_LOD) * QN_HW_LOD_STEPS);
}

int32_t qn_lod_bias_64ths(float bias)
{
    const float limit = QN_HW_LOD_BIAS_LIMIT * QN_HW_LOD_STEPS;
    return isnan(bias) ? 0 : (int32_t)rintf(CLAMP(bias * QN_HW_LOD_STEPS, -limit, limit - 1));
}

struct qn_descriptor qn_sampler_descriptor(const struct qn_sampler_state *state)
{
    struct qn_hw_sampler sampler = {
        .min_lod_64ths = lod_field(state->min_lod),
        .max_lod_64ths = MAX2(lod_field(state->min_lod), lod_field(state->max_lod)),
        /* A positive minimum means that nothing is magnified, even if it is encoded as 0. */
        .magnify =
            state->min_lod > 0 && !lod_field(state->min_lod) ? state->minify : state->magnify,
        .minify = state->minify,
        .mip_filter = state->mip_filter,
        .wrap = {state->wrap[0], state->wrap[1], state->wrap[2]},
        .compare = state->compares ? state->compare : QN_HW_SHADOW_COMPARE_NEVER,
        .allow_compare = true,
        .lod_bias_64ths = qn_lod_bias_64ths(state->lod_bias),
        .border = state->border,
        .non_seamless_cube = state->non_seamless_cube,
    };
    while (sampler.log2_anisotropy < LOG2_MAX_ANISOTROPY &&
           2u << sampler.log2_anisotropy <= state->max_anisotropy)
        sampler.log2_anisotropy++;
    if (state->border == QN_HW_BORDER_CUSTOM)
        memcpy(sampler.custom_border, state->custom_border, sizeof(sampler.custom_border));

    struct qn_descriptor descriptor;
    qn_hw_sampler_pack(descriptor.words, &sampler);
    return descriptor;
}

struct qn_descriptor qn_fetch_sampler_descriptor(void)
{
    return qn_sampler_descriptor(&(struct qn_sampler_state){
        .mip_filter = QN_HW_MIP_FILTER_NEAREST,
        .wrap = {QN_HW_WRAP_BORDER, QN_HW_WRAP_BORDER, QN_HW_WRAP_BORDER},
        .max_lod = QN_HW_MAX_LOD,
    });
}
