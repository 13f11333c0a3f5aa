/* An experiment's images and their descriptors. */
#include "tools/check/rig.h"

struct qn_format qn_rig_format(enum qn_hw_channels channels, enum qn_hw_number number)
{
    struct qn_format format = {.channels = channels, .number = number};
    for (unsigned i = 0; i < QN_ARRAY_SIZE(format.swizzle); i++)
        format.swizzle[i] =
            i < qn_hw_channels_info(channels)->count ? QN_HW_SWIZZLE_X + i : QN_HW_SWIZZLE_ZERO;
    return format;
}

struct qn_rig_image qn_rig_image(struct qn_rig *rig, struct qn_image_shape shape)
{
    shape.layers = QN_MAX(shape.layers, 1);
    shape.levels = QN_MAX(shape.levels, 1);
    shape.samples = QN_MAX(shape.samples, 1);

    struct qn_rig_image image;
    const char *problem = qn_layout_init(&image.layout, &shape);
    if (problem)
        qn_rig_stop(rig, "its image is unfit: %s", problem);
    image.bo = qn_rig_buffer(rig, image.layout.size_B);
    return image;
}

void *qn_rig_element(const struct qn_rig_image *image, unsigned level, unsigned layer,
                     uint32_t x_el, uint32_t y_el)
{
    return (uint8_t *)image->bo->map + qn_layout_offset_B(&image->layout, level, layer) +
           qn_layout_element_offset_B(&image->layout, level, x_el, y_el);
}

void qn_rig_fill(const struct qn_rig_image *image, unsigned level, unsigned layer,
                 const void *element)
{
    const struct qn_layout *layout = &image->layout;
    const uint32_t width_px = qn_minify(layout->shape.width_px, level);
    const uint32_t height_px = qn_minify(layout->shape.height_px, level);
    for (uint32_t y = 0; y * layout->block_height_px < height_px; y++) {
        for (uint32_t x = 0; x * layout->block_width_px < width_px; x++)
            memcpy(qn_rig_element(image, level, layer, x, y), element, layout->element_B);
    }
}

struct qn_image_view qn_rig_view(const struct qn_rig_image *image, struct qn_format format)
{
    const struct qn_image_shape *shape = &image->layout.shape;
    return (struct qn_image_view){
        .layout = &image->layout,
        .address = image->bo->address,
        .format = format,
        .dimension = shape->samples > 1  ? QN_HW_DIMENSION_2D_MS
                     : shape->layers > 1 ? QN_HW_DIMENSION_2D_ARRAY
                                         : QN_HW_DIMENSION_2D,
        .last_level = shape->levels - 1,
        .layer_count = shape->layers,
    };
}

uint64_t qn_rig_table(struct qn_rig *rig, struct qn_descriptor descriptor)
{
    return qn_rig_upload(rig, &rig->pools.general, &descriptor, sizeof(descriptor));
}

void qn_rig_bind(struct qn_rig *rig, const struct qn_image_view *view,
                 const struct qn_sampler_state *sampler)
{
    rig->roots[QN_ROOT_TEXTURES] = qn_rig_table(rig, qn_texture_descriptor(view));
    rig->roots[QN_ROOT_SAMPLERS] = qn_rig_table(rig, qn_sampler_descriptor(sampler));
}
