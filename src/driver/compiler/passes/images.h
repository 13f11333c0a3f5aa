/* Reading and writing texels with plain memory instructions. */
#pragma once

#include "driver/compiler/passes/passes.h"

/* A struct qn_image_values, as a shader has loaded it. */
struct qn_image {
    nir_def *address;
    nir_def *size; /* Width, height and layers. */
    nir_def *element_B;
    nir_def *tile_shift, *row_stride_el, *layer_stride_el;
};

/* Loads the values that lie `offset_B` bytes after `base`. */
struct qn_image qn_load_image(nir_builder *b, nir_def *base, nir_def *offset_B);

/* How many elements lie before one, which must be inside the image. Absent axes are NULL. */
nir_def *qn_nir_image_index(nir_builder *b, const struct qn_image *image, nir_def *x, nir_def *y,
                            nir_def *layer);

/* Texel `index` of those at `address`. Colours are vec4s of floats, or of integers. */
nir_def *qn_nir_load_texel(nir_builder *b, enum pipe_format format, nir_def *address,
                           nir_def *index, enum gl_access_qualifier access);
void qn_nir_store_texel(nir_builder *b, enum pipe_format format, nir_def *address, nir_def *index,
                        enum gl_access_qualifier access, nir_def *rgba);

/* What a texel of the format reads as if all its bits are 0, or it is out of range. */
nir_def *qn_nir_zero_texel(nir_builder *b, enum pipe_format format);
