/* Where an image's levels, layers and elements lie in memory.
 *
 * An element (`_el`) is a pixel with all its samples, or a block of a compressed format. Array
 * layers, cube faces (6 * cube + face) and 3D slices are all layers. */
#pragma once

#include "driver/layout/format.h"

#define QN_CUBE_FACES 6

struct qn_image_shape {
    enum qn_hw_channels channels;
    uint32_t width_px, height_px;
    uint32_t layers;  /* of a 3D image, the depth of level 0 */
    uint32_t levels;  /* at least 1; any more allocates the whole chain */
    uint32_t samples; /* 1, 2 or 4 */
    bool is_3d;
    bool linear;       /* one level, layer and sample, and no block format; never for depth */
    uint32_t stride_B; /* of a linear image, or 0 for the default */
    /* Do not align layers to pages. The GPU can then only sample the image. */
    bool packed_layers;
};

struct qn_level_layout {
    uint64_t offset_B; /* from the start of a layer */
    uint64_t size_B;
    uint32_t tiles_per_row;
    uint8_t log2_tile_width_el, log2_tile_height_el;
};

struct qn_layout {
    struct qn_image_shape shape; /* with `levels` as allocated and `stride_B` filled in */
    uint32_t element_B;
    uint32_t block_width_px, block_height_px;
    bool page_aligned_layers;
    uint64_t layer_stride_B;
    uint64_t size_B; /* the address must be a multiple of QN_HW_LEVEL_ALIGN_B (16 if linear) */
    struct qn_level_layout levels[QN_HW_MAX_IMAGE_LEVELS];
};

/* Returns NULL, or else a constant text that says why the GPU has no such image. */
const char *qn_layout_init(struct qn_layout *layout, const struct qn_image_shape *shape);

static inline uint32_t qn_minify(uint32_t size, unsigned level)
{
    return MAX2(size >> level, 1u);
}

static inline uint64_t qn_layout_offset_B(const struct qn_layout *layout, unsigned level,
                                          unsigned layer)
{
    return layer * layout->layer_stride_B + layout->levels[level].offset_B;
}

/* Of one layer of a level, with its padding. */
static inline uint64_t qn_layout_level_size_B(const struct qn_layout *layout, unsigned level)
{
    return layout->levels[level].size_B;
}

/* Of a tiled level, this is the width of its tiles together. */
uint64_t qn_layout_row_stride_B(const struct qn_layout *layout, unsigned level);

/* Offset of an element from the start of its level. */
uint64_t qn_layout_element_offset_B(const struct qn_layout *layout, unsigned level, uint32_t x_el,
                                    uint32_t y_el);

/* A rectangle of one level and layer. It starts on a block, and may end inside one. */
struct qn_image_region {
    uint32_t level, layer;
    uint32_t x_px, y_px, width_px, height_px;
};

/* Copy between an image of either layout and rows of elements, `row_stride_B` apart, that hold just
 * the region. `image` is the start of the whole image. */
void qn_image_write(const struct qn_layout *layout, void *image,
                    const struct qn_image_region *region, const void *rows, size_t row_stride_B);
void qn_image_read(const struct qn_layout *layout, const void *image,
                   const struct qn_image_region *region, void *rows, size_t row_stride_B);

/* Copies between images of one sample whose elements have the same size. `region` gives the size.
 * False if there is no memory. */
bool qn_image_copy(const struct qn_layout *to, void *to_image, struct qn_image_region to_region,
                   const struct qn_layout *from, const void *from_image,
                   struct qn_image_region region);
