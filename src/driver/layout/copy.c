/* Copies between images and plain rows on the CPU. The loops are compiled once for each element
 * size and direction, and move as many adjacent elements at a time as they can. */
#include <stdlib.h>

#include "driver/layout/morton.h"

#define SQUARE_EL 4u
#define MAX_ELEMENT_B 16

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

/* Copies four rows, in squares that lie together in the image. Their pairs of elements lie there
 * in this order:   0 2
 *                  1 3
 *                  4 6
 *                  5 7 */
static ALWAYS_INLINE void copy_squares(const struct copy *copy, uint32_t row, size_t element_B,
                                       bool to_image)
{
    const size_t stride_B = copy->row_stride_B, pair_B = 2 * element_B;
    const size_t mask = qn_column_mask(copy->tiles), last_column = qn_spread_bits(SQUARE_EL - 1);
    uint8_t *image = copy->level + qn_row_index(copy->tiles, copy->y_el + row) * element_B;
    uint8_t *plain = copy->rows + row * stride_B;
    size_t column = qn_column_index(copy->tiles, copy->x_el);

    for (uint32_t left = copy->width_el; left; left -= SQUARE_EL, plain += 2 * pair_B) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            uint8_t both[4 * MAX_ELEMENT_B], *square = image + column * element_B;
            uint8_t *const whole = to_image ? square + 2 * i * pair_B : plain + i * stride_B;
            const uint8_t *const first = to_image ? plain + (i & 2) * stride_B + (i & 1) * pair_B
                                                  : square + (2 * (i & 2) + (i & 1)) * pair_B;
            memcpy(both, first, pair_B);
            memcpy(both + pair_B, first + (to_image ? stride_B : 2 * pair_B), pair_B);
            memcpy(whole, both, 2 * pair_B);
        }
        column = qn_next_column(column + last_column, mask);
    }
}

static ALWAYS_INLINE void copy_sized(const struct copy *copy, size_t element_B, bool to_image)
{
    bool has_quads = copy->tiles->log2_tile_height_el > 0;
    const bool has_squares = element_B <= MAX_ELEMENT_B &&
                             (copy->x_el | copy->width_el) % SQUARE_EL == 0 &&
                             1u << copy->tiles->log2_tile_height_el >= SQUARE_EL &&
                             1u << copy->tiles->log2_tile_width_el >= SQUARE_EL;

    for (uint32_t row = 0; row < copy->height_el; row++) {
        if (has_squares && (copy->y_el + row) % SQUARE_EL == 0 &&
            row + SQUARE_EL <= copy->height_el) {
            copy_squares(copy, row, element_B, to_image);
            row += SQUARE_EL - 1;
        } else if (has_quads && (copy->y_el + row) % 2 == 0 && row + 1 < copy->height_el) {
            copy_rows(copy, row++, true, element_B, to_image);
        } else {
            copy_rows(copy, row, false, element_B, to_image);
        }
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

static bool is_whole_level(const struct qn_layout *layout, const struct qn_image_region *region)
{
    return !layout->shape.linear && !region->x_px && !region->y_px &&
           region->width_px == u_minify(layout->shape.width_px, region->level) &&
           region->height_px == u_minify(layout->shape.height_px, region->level);
}

static bool have_same_tiles(const struct qn_level_layout *a, const struct qn_level_layout *b)
{
    return a->size_B == b->size_B && a->tiles_per_row == b->tiles_per_row &&
           a->log2_tile_width_el == b->log2_tile_width_el &&
           a->log2_tile_height_el == b->log2_tile_height_el;
}

bool qn_image_copy(const struct qn_layout *to, void *to_image, struct qn_image_region to_region,
                   const struct qn_layout *from, const void *from_image,
                   struct qn_image_region region)
{
    const uint32_t width_el = DIV_ROUND_UP(region.width_px, from->block_width_px);
    const uint32_t height_el = DIV_ROUND_UP(region.height_px, from->block_height_px);
    assert(to->element_B == from->element_B);

    to_region.width_px = region.width_px;
    to_region.height_px = region.height_px;
    if (is_whole_level(to, &to_region) && is_whole_level(from, &region) &&
        to->block_width_px == from->block_width_px &&
        to->block_height_px == from->block_height_px &&
        have_same_tiles(&to->levels[to_region.level], &from->levels[region.level])) {
        memmove((uint8_t *)to_image + qn_layout_offset_B(to, to_region.level, to_region.layer),
                (const uint8_t *)from_image + qn_layout_offset_B(from, region.level, region.layer),
                qn_layout_level_size_B(from, region.level));
        return true;
    }

    /* A few rows at a time stay in the cache. */
    const size_t row_B = (size_t)width_el * from->element_B;
    void *rows = malloc(SQUARE_EL * row_B);
    to_region.width_px = width_el * to->block_width_px;
    for (uint32_t left = height_el, count; rows && left; left -= count) {
        count = MIN2(left, SQUARE_EL);
        region.height_px = count * from->block_height_px;
        to_region.height_px = count * to->block_height_px;
        qn_image_read(from, from_image, &region, rows, row_B);
        qn_image_write(to, to_image, &to_region, rows, row_B);
        region.y_px += region.height_px;
        to_region.y_px += to_region.height_px;
    }
    const bool copied = rows;
    free(rows);
    return copied;
}
