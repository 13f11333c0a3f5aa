/* Lays out linear images and tiled mip trees. The GPU derives every offset from level 0's size, so
 * these rules are the hardware's and leave no choice. */
#include "driver/layout/layout.h"

#include "driver/layout/morton.h"

static unsigned floor_log2(uint32_t value)
{
    return 31 - (unsigned)__builtin_clz(value);
}

static unsigned ceil_log2(uint32_t value)
{
    return value <= 1 ? 0 : floor_log2(value - 1) + 1;
}

static uint32_t next_power_of_two(uint32_t value)
{
    return 1u << ceil_log2(value);
}

static unsigned chain_levels(const struct qn_image_shape *shape)
{
    uint32_t size = MAX2(shape->width_px, shape->height_px);
    return floor_log2(shape->is_3d ? MAX2(size, shape->layers) : size) + 1;
}

static const char *check_shape(const struct qn_image_shape *shape)
{
    const struct qn_hw_channels_info *info = qn_hw_channels_info(shape->channels);
    uint32_t max_px = shape->is_3d ? QN_HW_MAX_IMAGE_LAYERS : QN_HW_MAX_IMAGE_SIZE_PX;

    if (!info)
        return "the channel code is unknown";
    if (!shape->width_px || !shape->height_px || !shape->layers || !shape->levels)
        return "the image is empty";
    if (shape->width_px > max_px || shape->height_px > max_px)
        return "the image is too wide or too high";
    if (shape->layers > QN_HW_MAX_IMAGE_LAYERS)
        return "the image has too many layers";
    if (shape->levels > chain_levels(shape))
        return "the image has more levels than its size allows";
    if (shape->samples != 1 && shape->samples != 2 && shape->samples != 4)
        return "an image has 1, 2 or 4 samples";

    bool is_plain = shape->levels == 1 && !shape->is_3d && info->block_height_px == 1;
    if (shape->samples > 1 && !is_plain)
        return "a multisampled image cannot be mipmapped, 3D or of a block format";
    if (shape->linear && (!is_plain || shape->layers > 1 || shape->samples > 1))
        return "a linear image has one level, layer and sample, and no block format";
    return NULL;
}

static uint32_t level_width_el(const struct qn_layout *layout, unsigned level)
{
    return DIV_ROUND_UP(qn_minify(layout->shape.width_px, level), layout->block_width_px);
}

static const char *init_linear(struct qn_layout *layout)
{
    struct qn_image_shape *shape = &layout->shape;
    uint32_t row_B = level_width_el(layout, 0) * layout->element_B;

    if (!shape->stride_B)
        shape->stride_B = (uint32_t)align64(row_B, QN_HW_LEVEL_ALIGN_B);
    if (shape->stride_B < row_B || shape->stride_B > QN_HW_MAX_LINEAR_STRIDE_B)
        return "the stride is shorter than a row, or too long";
    if (shape->stride_B % QN_HW_LINEAR_ALIGN_B)
        return "the stride is not a multiple of 16";
    layout->layer_stride_B = (uint64_t)shape->stride_B * shape->height_px;
    layout->size_B = layout->levels[0].size_B = layout->layer_stride_B;
    return NULL;
}

/* Level 0 in elements, and how it is cut. */
struct tree {
    uint32_t width_el, height_el;
    const struct qn_hw_page_tile_info *page_tile;
    bool has_blocks;
    unsigned first_small_level;
};

static uint32_t minify_blocks(uint32_t size_el, uint32_t block_px, unsigned level)
{
    return DIV_ROUND_UP(qn_minify(size_el * block_px, level), block_px);
}

static struct tree measure_tree(const struct qn_layout *layout)
{
    struct tree tree = {
        .width_el = level_width_el(layout, 0),
        .height_el = DIV_ROUND_UP(layout->shape.height_px, layout->block_height_px),
        .page_tile = qn_hw_page_tile_info(layout->element_B),
        .has_blocks = layout->block_height_px > 1,
    };
    unsigned level = 0;
    while (
        minify_blocks(tree.width_el, layout->block_width_px, level) >= tree.page_tile->width_el &&
        minify_blocks(tree.height_el, layout->block_height_px, level) >= tree.page_tile->height_el)
        level++;
    tree.first_small_level = level;
    return tree;
}

/* Both of these fill in the level's tiles and return its size. */
static uint64_t cut_large_level(struct qn_layout *layout, const struct tree *tree, unsigned level)
{
    uint32_t columns = DIV_ROUND_UP(tree->width_el, tree->page_tile->width_el);
    uint32_t rows = DIV_ROUND_UP(tree->height_el, tree->page_tile->height_el);
    uint32_t extra_column = columns % (1u << level) != 0;
    uint32_t extra_row = rows % (1u << level) != 0;
    uint32_t pitch_el = level_width_el(layout, level) + (tree->has_blocks ? extra_column : 0);

    struct qn_level_layout *out = &layout->levels[level];
    out->log2_tile_width_el = (uint8_t)floor_log2(tree->page_tile->width_el);
    out->log2_tile_height_el = (uint8_t)floor_log2(tree->page_tile->height_el);
    out->tiles_per_row = DIV_ROUND_UP(pitch_el, tree->page_tile->width_el);

    uint32_t tiles = (columns * rows >> 2 * level) + extra_column * (rows >> level) +
                     extra_row * (columns >> level) + extra_column * extra_row;
    return (uint64_t)tiles * QN_HW_PAGE_TILE_B;
}

static uint64_t cut_small_level(struct qn_layout *layout, const struct tree *tree, unsigned level)
{
    unsigned rounded_at = tree->has_blocks ? 0 : tree->first_small_level;
    uint32_t width_el =
        qn_minify(next_power_of_two(qn_minify(tree->width_el, rounded_at)), level - rounded_at);
    uint32_t height_el =
        qn_minify(next_power_of_two(qn_minify(tree->height_el, rounded_at)), level - rounded_at);
    uint32_t shorter_el = tree->has_blocks
                              ? MIN2(width_el, height_el)
                              : qn_minify(MIN2(tree->width_el, tree->height_el), level);

    struct qn_level_layout *out = &layout->levels[level];
    out->log2_tile_width_el = out->log2_tile_height_el = (uint8_t)ceil_log2(shorter_el);
    out->tiles_per_row = DIV_ROUND_UP(level_width_el(layout, level), next_power_of_two(shorter_el));
    return align64((uint64_t)width_el * height_el * layout->element_B, QN_HW_LEVEL_ALIGN_B);
}

static void init_tiled(struct qn_layout *layout)
{
    struct qn_image_shape *shape = &layout->shape;
    struct tree tree = measure_tree(layout);
    uint64_t offset_B = 0;

    /* No descriptor holds the layer stride: the GPU assumes the whole chain. */
    if (shape->levels > 1)
        shape->levels = chain_levels(shape);
    for (unsigned level = 0; level < shape->levels; level++) {
        layout->levels[level].offset_B = offset_B;
        layout->levels[level].size_B = level < tree.first_small_level
                                           ? cut_large_level(layout, &tree, level)
                                           : cut_small_level(layout, &tree, level);
        offset_B += layout->levels[level].size_B;
    }

    shape->stride_B = 0;
    layout->page_aligned_layers = shape->layers > 1 && !shape->packed_layers;
    layout->layer_stride_B =
        layout->page_aligned_layers ? align64(offset_B, QN_HW_PAGE_TILE_B) : offset_B;
    layout->size_B = layout->layer_stride_B * shape->layers;
}

const char *qn_layout_init(struct qn_layout *layout, const struct qn_image_shape *shape)
{
    const char *refusal = check_shape(shape);
    if (refusal)
        return refusal;

    const struct qn_hw_channels_info *info = qn_hw_channels_info(shape->channels);
    *layout = (struct qn_layout){
        .shape = *shape,
        .element_B = info->element_B * shape->samples,
        .block_width_px = info->block_width_px,
        .block_height_px = info->block_height_px,
    };
    if (layout->shape.linear)
        return init_linear(layout);
    init_tiled(layout);
    return NULL;
}

uint64_t qn_layout_row_stride_B(const struct qn_layout *layout, unsigned level)
{
    const struct qn_level_layout *tiles = &layout->levels[level];
    return layout->shape.linear
               ? layout->shape.stride_B
               : ((uint64_t)tiles->tiles_per_row << tiles->log2_tile_width_el) * layout->element_B;
}

uint64_t qn_layout_element_offset_B(const struct qn_layout *layout, unsigned level, uint32_t x_el,
                                    uint32_t y_el)
{
    if (layout->shape.linear)
        return (uint64_t)y_el * layout->shape.stride_B + (uint64_t)x_el * layout->element_B;
    const struct qn_level_layout *tiles = &layout->levels[level];
    return (uint64_t)(qn_row_index(tiles, y_el) + qn_column_index(tiles, x_el)) * layout->element_B;
}
