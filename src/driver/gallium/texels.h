/* Copies between an image and rows of texels in its Gallium format. */
#pragma once

#include "driver/gallium/resource.h"

/* A box of one level, and how its rows lie in the caller's memory. */
struct qn_texels {
    unsigned level;
    struct pipe_box box;
    size_t stride_B, layer_stride_B;
};

static inline uint64_t qn_box_size_B(const struct qn_resource *image, const struct pipe_box *box)
{
    enum pipe_format format = image->base.format;
    return util_format_get_2d_size(format, util_format_get_stride(format, box->width),
                                   box->height) *
           (uint64_t)box->depth;
}

/* Both return false if memory ran out. The GPU writes the texels as part of `job`, or the CPU at
 * once if that is NULL. */
bool qn_texels_read(const struct qn_resource *image, const struct qn_texels *texels, void *rows);
bool qn_texels_write(const struct qn_resource *image, const struct qn_texels *texels,
                     const void *rows, struct qn_job *job);
