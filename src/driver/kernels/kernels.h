/* The kernels that the runtime runs. Each takes one struct of arguments.h. To add one, write
 * NAME.comp and list it here, in kernels.c and in meson.build. */
#pragma once

#include "driver/kernels/arguments.h"
#include "driver/kernels/kernel.h"

extern const struct qn_own_kernel qn_kernel_copy_blocks, qn_kernel_copy_bytes, qn_kernel_copy_cells,
    qn_kernel_copy_image, qn_kernel_copy_slots, qn_kernel_count_invocations,
    qn_kernel_filter_records, qn_kernel_nothing, qn_kernel_sum_counters, qn_kernel_zero_counters,
    qn_kernel_fill, qn_kernel_query_result, qn_kernel_rewrite_indices;
