/*
 * The blocks of a sparse image.
 *
 * A large level is rows of tiles of one page each, and the APIs' standard 2D block is always two
 * such tiles by two. A 3D image is a stack of 2D ones to this GPU, so its blocks are one slice
 * deep. The levels that are narrower or lower than a block are the mip tail.
 *
 * The APIs also number an image's memory opaquely. For each array layer, that is the blocks of its
 * levels in order, and then the pages of its tail, slice by slice.
 */
#pragma once

#include "driver/runtime/sparse.h"

struct qn_sparse_blocks {
    const struct qn_layout *layout;
    uint32_t width_px, height_px; /* of a block */
    uint32_t tail_level;          /* the count of levels if there is no tail */

    /* Opaque, and whole blocks. The tail is the first layer's. */
    uint64_t tail_offset_B, tail_size_B, layer_B, size_B;
};

/* The size of the blocks of a single-sampled image in this format, or false if it can have no
 * holes.
 */
bool qn_sparse_block_size(enum pipe_format format, uint32_t *width_px, uint32_t *height_px);

/* `levels` is the API's count. The layout must last as long as the result. */
struct qn_sparse_blocks qn_sparse_cut(const struct qn_layout *layout, unsigned levels);

/* Binds the blocks that a region touches, row by row, to memory that follows from `bo_offset_B`.
 * Returns the offset after it. */
uint64_t qn_sparse_bind_region(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                               const struct qn_sparse_blocks *blocks,
                               const struct qn_image_region *region, const struct qn_bo *bo,
                               uint64_t bo_offset_B);

void qn_sparse_bind_opaque(struct qn_sparse_binder *binder, const struct qn_sparse *sparse,
                           const struct qn_sparse_blocks *blocks, uint64_t offset_B,
                           uint64_t size_B, const struct qn_bo *bo, uint64_t bo_offset_B);
