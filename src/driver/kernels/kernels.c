/* Holds the SPIR-V of the kernels that the runtime runs. */
#include "driver/kernels/kernels.h"

#include "copy_blocks.spv.h"
#include "copy_bytes.spv.h"
#include "copy_cells.spv.h"
#include "copy_image.spv.h"
#include "copy_slots.spv.h"
#include "count_invocations.spv.h"
#include "fill.spv.h"
#include "filter_records.spv.h"
#include "nothing.spv.h"
#include "query_result.spv.h"
#include "rewrite_indices.spv.h"
#include "sum_counters.spv.h"

#define KERNEL(file) const struct qn_own_kernel qn_kernel_##file = QN_KERNEL(file)

KERNEL(copy_blocks);
KERNEL(copy_bytes);
KERNEL(copy_cells);
KERNEL(copy_image);
KERNEL(fill);
KERNEL(copy_slots);
KERNEL(filter_records);
KERNEL(nothing);
KERNEL(sum_counters);
const struct qn_own_kernel qn_kernel_zero_counters = QN_FUNCTION(sum_counters, "zero");
KERNEL(query_result);
KERNEL(rewrite_indices);
KERNEL(count_invocations);
