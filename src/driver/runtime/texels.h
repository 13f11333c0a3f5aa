/* Copies between an image and rows of texels in the format that the API gave it. */
#pragma once

#include "driver/runtime/job.h"
#include "driver/runtime/planes.h"
#include "util/box.h"

/* An image, and where the CPU and the GPU find it. */
struct qn_placed_image {
    const struct qn_planes *planes;
    enum pipe_format format;
    void *map;
    uint64_t address;
};

/* A box of one level, and how its rows lie in the caller's memory. */
struct qn_texels {
    unsigned level;
    struct pipe_box box;
    size_t stride_B, layer_stride_B;
};

/* Both return false if memory ran out. The GPU writes the texels as part of `job`, or the CPU at
 * once if that is NULL. */
bool qn_texels_read(struct qn_placed_image image, const struct qn_texels *texels, void *rows);
bool qn_texels_write(struct qn_placed_image image, const struct qn_texels *texels, const void *rows,
                     struct qn_job *job);
