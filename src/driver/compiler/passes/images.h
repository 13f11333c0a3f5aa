/* Reading and writing texels with plain memory instructions. */
#pragma once

#include "driver/compiler/passes/passes.h"

/* A struct qn_image_values, as a shader has loaded it. */
struct qn_image {
    nir_def *address;
    nir_def *size; /* Width, height and layers. */
    nir_def *element_B;
    nir_def *tile_shift, *sample_shift, *row_stride_el, *layer_stride_el;
    nir_def *twin_pages;
    nir_def *format; /* The three words that start its qn_format_values. */
    nir_def *steps;
};

/* Loads the values at an offset of the stage's, or those that a handle names. */
struct qn_image qn_load_stage_image(nir_builder *b, struct qn_lowering *state, unsigned offset_B);
struct qn_image qn_load_image(nir_builder *b, nir_def *handle);

/* How many elements lie before one, which must be inside the image. Absent axes are NULL. */
nir_def *qn_nir_image_index(nir_builder *b, const struct qn_image *image, nir_def *x, nir_def *y,
                            nir_def *layer);

/* Where element `index` is, among those of `size_B` bytes at `address`. */
struct qn_memory_access qn_texel_access(nir_builder *b, unsigned size_B, nir_def *address,
                                        nir_def *index, enum gl_access_qualifier access);

/* Texel `index` of those at `address`. Colours are vec4s of floats, or of integers. */
nir_def *qn_nir_load_texel(nir_builder *b, enum pipe_format format, nir_def *address,
                           nir_def *index, enum gl_access_qualifier access);
void qn_nir_store_texel(nir_builder *b, enum pipe_format format, nir_def *address, nir_def *index,
                        enum gl_access_qualifier access, nir_def *rgba);

/* Follows the colour of texel `index` with its residency code. */
nir_def *qn_nir_add_residency(nir_builder *b, const struct qn_image *image, nir_def *inside,
                              nir_def *index, nir_def *colour);

/* What a texel of the format reads as if all its bits are 0, or it is out of range. */
nir_def *qn_nir_zero_texel(nir_builder *b, enum pipe_format format);

/* The same for a format that is known only as the shader runs. `type` is that of the shader's
 * colours. Where `inside` is false nothing is accessed, and a load gives the zero texel. */
nir_def *qn_nir_load_any_texel(nir_builder *b, const struct qn_image *image, nir_def *inside,
                               nir_def *index, enum gl_access_qualifier access, nir_alu_type type);
void qn_nir_store_any_texel(nir_builder *b, const struct qn_image *image, nir_def *inside,
                            nir_def *index, enum gl_access_qualifier access, nir_alu_type type,
                            nir_def *rgba);
