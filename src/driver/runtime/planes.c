/* Lays an image's planes out. */
#include "driver/runtime/planes.h"

#include "hw/platform.h"

uint64_t qn_planes_lay_out(struct qn_planes *planes, enum pipe_format format,
                           struct qn_image_shape shape)
{
    struct qn_format stored;
    if (!qn_format_from_pipe(format, &stored))
        return 0;
    shape.channels = stored.channels;
    planes->main.offset_B = 0;
    if (qn_layout_init(&planes->main.layout, &shape))
        return 0;

    planes->stencil = planes->main;
    if (util_format_is_depth_and_stencil(format)) {
        shape.channels = QN_HW_CHANNELS_8;
        planes->stencil.offset_B = align64(planes->main.layout.size_B, QN_HW_PAGE_SIZE_B);
        if (qn_layout_init(&planes->stencil.layout, &shape))
            return 0;
    }
    return qn_planes_size_B(planes);
}

static bool same_corners(const struct qn_layout *view, const struct qn_layout *whole,
                         unsigned level)
{
    for (unsigned corner = 1; corner < 4; corner++) {
        const uint32_t x_el = corner & 1 ? view->shape.width_px - 1 : 0;
        const uint32_t y_el = corner & 2 ? view->shape.height_px - 1 : 0;
        if (qn_layout_element_offset_B(view, 0, x_el, y_el) !=
            qn_layout_element_offset_B(whole, level, x_el, y_el))
            return false;
    }
    return true;
}

uint64_t qn_planes_view_blocks(struct qn_planes *out, const struct qn_planes *compressed,
                               enum pipe_format format, unsigned level, unsigned layer)
{
    const struct qn_layout *layout = &compressed->main.layout;
    struct qn_image_shape shape = layout->shape;
    shape.width_px = DIV_ROUND_UP(qn_minify(shape.width_px, level), layout->block_width_px);
    shape.height_px = DIV_ROUND_UP(qn_minify(shape.height_px, level), layout->block_height_px);
    shape.levels = 1;
    qn_planes_lay_out(out, format, shape);
    if (!same_corners(&out->main.layout, layout, level)) {
        const struct qn_level_layout *tiles = &layout->levels[level];
        shape.width_px = tiles->tiles_per_row << tiles->log2_tile_width_el;
        shape.height_px = align(shape.height_px, 1u << tiles->log2_tile_height_el);
        qn_planes_lay_out(out, format, shape);
    }
    return qn_layout_offset_B(layout, level, layer);
}
