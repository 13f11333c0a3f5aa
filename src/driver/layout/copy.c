/* Copies between images and plain rows on the CPU. The loops are compiled once for each element
 * size and direction, and move the four adjacent elements of a 2x2 quad at a time. */
#include "driver/layout/morton.h"

struct copy {
    const struct qn_level_layout *tiles;
    uint8_t *level; /* the first byte of the level in its layer */
    uint8_t *rows;
    size_t row_stride_B;
    uint32_t x_el, y_el, width_el, height_el;
};

static ALWAYS_INLINE void move(uint8_t *image, uint8_t *plain, size_t size_B, bool to_image)
{
    if (to_image)
        memcpy(image, plain, size_B);
    else
        memcpy(plain, image, size_B);
}

/* Copies one row, or with `pair` an even row and the next, which then share their quads. */
static ALWAYS_INLINE void copy_rows(const struct copy *copy, uint32_t row, bool pair,
                                    size_t element_B, bool to_image)
{
    const size_t stride_B = copy->row_stride_B;
    const size_t mask = qn_column_mask(copy->tiles);
    uint8_t *image = copy->level + qn_row_index(copy->tiles, copy->y_el + row) * element_B;
    uint8_t *plain = copy->rows + row * stride_B;
    size_t column = qn_column_index(copy->tiles, copy->x_el);

    for (uint32_t left = copy->width_el; left > 0;) {
        for (; left >= 2 && column % 2 == 0; left -= 2, plain += 2 * element_B) {
            move(image + column * element_B, plain, 2 * element_B, to_image);
            if (pair)
                move(image + (column + 2) * element_B, plain + stride_B, 2 * element_B, to_image);
            column = qn_next_column(column + 1, mask);
        }
        if (left == 0)
            break;
        move(image + column * element_B, plain, element_B, to_image);
        if (pair)
            move(image + (column + 2) * element_B, plain + stride_B, element_B, to_image);
        column = qn_next_column(column, mask);
        plain += element_B;
        left--;
    }
}

static ALWAYS_INLINE void copy_sized(const struct copy *copy, size_t element_B, bool to_image)
{
    bool has_quads = copy->tiles->log2_tile_height_el > 0;

    for (uint32_t row = 0; row < copy->height_el; row++) {
        if (has_quads && (copy->y_el + row) % 2 == 0 && row + 1 < copy->height_el)
            copy_rows(copy, row++, true, element_B, to_image);
        else
            copy_rows(copy, row, false, element_B, to_image);
    }
}

static ALWAYS_INLINE void copy_tiled(const struct copy *copy, size_t element_B, bool to_image)
{
    if (element_B == 1)
        copy_sized(copy, 1, to_image);
    else if (element_B == 2)
        copy_sized(copy, 2, to_image);
    else if (element_B == 4)
        copy_sized(copy, 4, to_image);
    else if (element_B == 8)
        copy_sized(copy, 8, to_image);
    else if (element_B == 16)
        copy_sized(copy, 16, to_image);
    else
        copy_sized(copy, element_B, to_image);
}

static ALWAYS_INLINE void copy_region(const struct qn_layout *layout, uint8_t *image,
                                      const struct qn_image_region *region, uint8_t *rows,
                                      size_t row_stride_B, bool to_image)
{
    assert(region->level < layout->shape.levels && region->layer < layout->shape.layers);
    const struct copy copy = {
        .tiles = &layout->levels[region->level],
        .level = image + qn_layout_offset_B(layout, region->level, region->layer),
        .rows = rows,
        .row_stride_B = row_stride_B,
        .x_el = region->x_px / layout->block_width_px,
        .y_el = region->y_px / layout->block_height_px,
        .width_el = DIV_ROUND_UP(region->width_px, layout->block_width_px),
        .height_el = DIV_ROUND_UP(region->height_px, layout->block_height_px),
    };

    if (!layout->shape.linear) {
        copy_tiled(&copy, layout->element_B, to_image);
        return;
    }
    for (uint32_t row = 0; row < copy.height_el; row++) {
        move(image + qn_layout_element_offset_B(layout, 0, copy.x_el, copy.y_el + row),
             rows + row * row_stride_B, (size_t)copy.width_el * layout->element_B, to_image);
    }
}

void qn_image_write(const struct qn_layout *layout, void *image,
                    const struct qn_image_region *region, const void *rows, size_t row_stride_B)
{
    copy_region(layout, image, region, (uint8_t *)rows, row_stride_B, true);
}

void qn_image_read(const struct qn_layout *layout, const void *image,
                   const struct qn_image_region *region, void *rows, size_t row_stride_B)
{
    copy_region(layout, (uint8_t *)image, region, rows, row_stride_B, false);
}
