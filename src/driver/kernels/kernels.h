/* The driver's own GPU code: compute shaders in GLSL, which the build compiles to SPIR-V.
 *
 * A kernel takes one struct of arguments.h as its push constants, and reaches memory through the
 * addresses in it. Nothing checks its bounds: the grid must have exactly the threads it needs.
 * To add one, write NAME.comp and list it here, in kernels.c and in meson.build. */
#pragma once

#include "driver/compiler/builtin.h"
#include "driver/kernels/arguments.h"

extern const struct qn_builtin qn_kernel_copy_blocks, qn_kernel_copy_bytes, qn_kernel_copy_image,
    qn_kernel_copy_slots, qn_kernel_filter_records, qn_kernel_nothing, qn_kernel_sum_counters,
    qn_kernel_fill, qn_kernel_query_result, qn_kernel_rewrite_indices;

/* A kernel that has SPIR-V, ready for qn_preprocess_shader. */
nir_shader *qn_kernel_to_nir(const struct qn_builtin *kernel);
