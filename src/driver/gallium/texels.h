/* Copies between an image and rows of texels in its Gallium format. */
#pragma once

#include "driver/gallium/resource.h"

/* A box of one level, and how its rows lie in the caller's memory. */
struct qn_texels {
    unsigned level;
    struct pipe_box box;
    size_t stride_B, layer_stride_B;
};

/* Both return false if memory ran out. */
bool qn_texels_read(const struct qn_resource *image, const struct qn_texels *texels, void *rows);
bool qn_texels_write(const struct qn_resource *image, const struct qn_texels *texels,
                     const void *rows);
