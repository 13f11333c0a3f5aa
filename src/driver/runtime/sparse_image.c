/* Finds the pages of the blocks of sparse images. */
#include "driver/runtime/sparse_image.h"

#include "hw/platform.h"

#define PAGE_B ((uint64_t)QN_HW_PAGE_SIZE_B)
#define BLOCK_EDGE 2    /* in tiles */
#define TWIN_BLOCK_PX 4 /* the only compressed blocks that a twin has */

static_assert(QN_SPARSE_BLOCK_B == BLOCK_EDGE * BLOCK_EDGE * QN_HW_PAGE_TILE_B, "whole tiles");

static void measure_block(const struct qn_layout *layout, uint32_t *width_px, uint32_t *height_px)
{
    const struct qn_hw_page_tile_info *tile = qn_hw_page_tile_info(layout->element_B);
    *width_px = BLOCK_EDGE * tile->width_el * layout->block_width_px;
    *height_px = BLOCK_EDGE * tile->height_el * layout->block_height_px;
}

/* Depth and stencil are loaded and stored at one address, so their holes could not read as zeros.
 */
bool qn_sparse_block_size(enum pipe_format format, uint32_t *width_px, uint32_t *height_px)
{
    const struct qn_image_shape texel = {
        .width_px = 1, .height_px = 1, .layers = 1, .levels = 1, .samples = 1};
    struct qn_planes planes;
    const struct qn_layout *layout = &planes.main.layout;

    if (util_format_is_depth_or_stencil(format) || !qn_planes_lay_out(&planes, format, texel) ||
        layout->block_width_px != layout->block_height_px ||
        (layout->block_width_px != 1 && layout->block_width_px != TWIN_BLOCK_PX))
        return false;
    measure_block(layout, width_px, height_px);
    return true;
}

/* Of one array layer at a level. */
static uint32_t count_slices(const struct qn_layout *layout, unsigned level)
{
    return layout->shape.is_3d ? qn_minify(layout->shape.layers, level) : 1;
}

struct grid {
    uint32_t columns, rows;
};

static struct grid count_cells(const struct qn_layout *layout, unsigned level, uint32_t width_px,
                               uint32_t height_px)
{
    return (struct grid){DIV_ROUND_UP(qn_minify(layout->shape.width_px, level), width_px),
                         DIV_ROUND_UP(qn_minify(layout->shape.height_px, level), height_px)};
}

static uint32_t count_blocks(const struct qn_sparse_blocks *blocks, unsigned level)
{
    const struct grid grid =
        count_cells(blocks->layout, level, blocks->width_px, blocks->height_px);
    return grid.columns * grid.rows * count_slices(blocks->layout, level);
}

/* The levels before the tail are whole pages, so it starts on one. */
static uint64_t slice_tail_B(const struct qn_sparse_blocks *blocks)
{
    return align64(blocks->layout->layer_stride_B, PAGE_B) -
           blocks->layout->levels[blocks->tail_level].offset_B;
}

struct qn_sparse_blocks qn_sparse_cut(const struct qn_layout *layout, unsigned levels)
{
    const struct qn_image_shape *shape = &layout->shape;
    struct qn_sparse_blocks blocks = {.layout = layout};

    assert(!shape->linear && shape->samples == 1);
    measure_block(layout, &blocks.width_px, &blocks.height_px);
    while (blocks.tail_level < levels &&
           qn_minify(shape->width_px, blocks.tail_level) >= blocks.width_px &&
           qn_minify(shape->height_px, blocks.tail_level) >= blocks.height_px)
        blocks.tail_offset_B +=
            (uint64_t)count_blocks(&blocks, blocks.tail_level++) * QN_SPARSE_BLOCK_B;
    if (blocks.tail_level < levels)
        blocks.tail_size_B = align64(
            slice_tail_B(&blocks) * count_slices(layout, blocks.tail_level), QN_SPARSE_BLOCK_B);
    blocks.layer_B = blocks.tail_offset_B + blocks.tail_size_B;
    blocks.size_B = blocks.layer_B * (shape->is_3d ? 1 : shape->layers);
    return blocks;
}

/* A block at the edge of a level may lack tiles. It leaves their memory unused. */
uint64_t qn_sparse_bind_region(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                               const struct qn_sparse_blocks *blocks,
                               const struct qn_image_region *region, const struct qn_bo *bo,
                               uint64_t bo_offset_B)
{
    const struct qn_layout *layout = blocks->layout;
    const uint32_t tile_width_px = blocks->width_px / BLOCK_EDGE;
    const uint32_t tile_height_px = blocks->height_px / BLOCK_EDGE;
    const struct grid tiles = count_cells(layout, region->level, tile_width_px, tile_height_px);
    const struct grid bound = {DIV_ROUND_UP(region->width_px, blocks->width_px),
                               DIV_ROUND_UP(region->height_px, blocks->height_px)};
    const uint32_t left = region->x_px / tile_width_px, top = region->y_px / tile_height_px;
    const uint64_t level_B = qn_layout_offset_B(layout, region->level, region->layer);

    assert(region->level < blocks->tail_level);
    for (uint32_t y = 0; y < bound.rows * BLOCK_EDGE && top + y < tiles.rows; y++) {
        for (uint32_t x = 0; x < bound.columns * BLOCK_EDGE && left + x < tiles.columns; x++) {
            const uint64_t block = (uint64_t)(y / BLOCK_EDGE) * bound.columns + x / BLOCK_EDGE;
            const uint32_t in_block = y % BLOCK_EDGE * BLOCK_EDGE + x % BLOCK_EDGE;
            const uint32_t tile =
                (top + y) * layout->levels[region->level].tiles_per_row + left + x;
            qn_sparse_bind(binder, sparse, level_B + tile * PAGE_B, PAGE_B, bo,
                           bo_offset_B + block * QN_SPARSE_BLOCK_B + in_block * PAGE_B);
        }
    }
    return bo_offset_B + (uint64_t)bound.columns * bound.rows * QN_SPARSE_BLOCK_B;
}

static struct qn_image_region find_block(const struct qn_sparse_blocks *blocks, uint32_t layer,
                                         uint32_t index)
{
    unsigned level = 0;
    for (; index >= count_blocks(blocks, level); level++)
        index -= count_blocks(blocks, level);
    const struct grid grid =
        count_cells(blocks->layout, level, blocks->width_px, blocks->height_px);
    return (struct qn_image_region){
        .level = level,
        .layer = layer + index / grid.columns / grid.rows,
        .x_px = index % grid.columns * blocks->width_px,
        .y_px = index / grid.columns % grid.rows * blocks->height_px,
        .width_px = blocks->width_px,
        .height_px = blocks->height_px,
    };
}

static void bind_tail_block(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                            const struct qn_sparse_blocks *blocks, uint32_t layer,
                            uint64_t in_tail_B, const struct qn_bo *bo, uint64_t bo_offset_B)
{
    const uint64_t slice_B = slice_tail_B(blocks);
    const uint64_t used_B = slice_B * count_slices(blocks->layout, blocks->tail_level);
    for (uint64_t at_B = in_tail_B; at_B < MIN2(in_tail_B + QN_SPARSE_BLOCK_B, used_B);
         at_B += PAGE_B) {
        const uint64_t tail_B =
            qn_layout_offset_B(blocks->layout, blocks->tail_level, layer + at_B / slice_B);
        qn_sparse_bind(binder, sparse, tail_B + at_B % slice_B, PAGE_B, bo,
                       bo_offset_B + at_B - in_tail_B);
    }
}

void qn_sparse_bind_opaque(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                           const struct qn_sparse_blocks *blocks, uint64_t offset_B,
                           uint64_t size_B, const struct qn_bo *bo, uint64_t bo_offset_B)
{
    for (uint64_t done_B = 0; done_B < size_B; done_B += QN_SPARSE_BLOCK_B) {
        const uint32_t layer = (offset_B + done_B) / blocks->layer_B;
        const uint64_t in_layer_B = (offset_B + done_B) % blocks->layer_B;
        if (in_layer_B < blocks->tail_offset_B) {
            const struct qn_image_region block =
                find_block(blocks, layer, in_layer_B / QN_SPARSE_BLOCK_B);
            qn_sparse_bind_region(binder, sparse, blocks, &block, bo, bo_offset_B + done_B);
        } else {
            bind_tail_block(binder, sparse, blocks, layer, in_layer_B - blocks->tail_offset_B, bo,
                            bo_offset_B + done_B);
        }
    }
}
