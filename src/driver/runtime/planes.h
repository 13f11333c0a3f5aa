/* The planes of an image. The GPU keeps stencil apart from depth, so a format with both has two. */
#pragma once

#include "driver/layout/layout.h"
#include "driver/runtime/formats.h"

struct qn_plane {
    struct qn_layout layout;
    uint64_t offset_B; /* from the image's address */
};

struct qn_planes {
    struct qn_plane main;    /* colour or depth; a lone stencil too */
    struct qn_plane stencil; /* of any format with stencil */
};

/* Ignores the shape's channels. Returns the image's size, or 0 if the GPU has no such image. */
uint64_t qn_planes_lay_out(struct qn_planes *planes, enum pipe_format format,
                           struct qn_image_shape shape);

static inline uint64_t qn_planes_size_B(const struct qn_planes *planes)
{
    return planes->stencil.offset_B + planes->stencil.layout.size_B;
}

/*
 * Lays out, as a 2D image of `format`, the blocks of one level and layer of a compressed image.
 * Returns its offset. If the image's sizes are not powers of two, the GPU may cut a later level
 * into other tiles than it would such an image. The result is then larger than the level: whole
 * tiles.
 */
uint64_t qn_planes_view_blocks(struct qn_planes *out, const struct qn_planes *compressed,
                               enum pipe_format format, unsigned level, unsigned layer);

/* If not, only the GPU's tiled layout can hold it. */
static inline bool qn_2d_image_can_be_linear(enum pipe_format format, unsigned levels,
                                             unsigned samples)
{
    return levels == 1 && samples == 1 && !util_format_is_depth_or_stencil(format) &&
           !util_format_is_compressed(format);
}

/* What the image's address must be a multiple of. Depth and stencil buffers and arrays are known to
 * work only when they start on a page. */
static inline uint32_t qn_planes_alignment_B(const struct qn_planes *planes,
                                             enum pipe_format format)
{
    return util_format_is_depth_or_stencil(format) || planes->main.layout.page_aligned_layers
               ? QN_HW_PAGE_TILE_B
               : QN_HW_LEVEL_ALIGN_B;
}

/* The plane that a view in this format reads. */
static inline const struct qn_plane *qn_viewed_plane(const struct qn_planes *planes,
                                                     enum pipe_format format)
{
    return qn_format_has_stencil(format) && !qn_format_has_depth(format) ? &planes->stencil
                                                                         : &planes->main;
}
