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

uint64_t qn_planes_view_blocks(struct qn_planes *out, const struct qn_planes *compressed,
                               enum pipe_format format, unsigned level, unsigned layer)
{
    const struct qn_layout *layout = &compressed->main.layout;
    struct qn_image_shape shape = layout->shape;
    shape.width_px = DIV_ROUND_UP(qn_minify(shape.width_px, level), layout->block_width_px);
    shape.height_px = DIV_ROUND_UP(qn_minify(shape.height_px, level), layout->block_height_px);
    shape.levels = 1;
    qn_planes_lay_out(out, format, shape);
    return qn_layout_offset_B(layout, level, layer);
}
