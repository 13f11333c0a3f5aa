/* Holds the kernels' SPIR-V, and turns it into NIR with Mesa's translator. */
#include "driver/kernels/kernels.h"

#include "compiler/spirv/nir_spirv.h"
#include "driver/compiler/passes/passes.h"

#include "copy_blocks.spv.h"
#include "copy_bytes.spv.h"
#include "copy_image.spv.h"
#include "copy_slots.spv.h"
#include "fill.spv.h"
#include "filter_records.spv.h"
#include "nothing.spv.h"
#include "query_result.spv.h"
#include "rewrite_indices.spv.h"
#include "sum_counters.spv.h"

#define KERNEL(file)                                                                               \
    const struct qn_builtin qn_kernel_##file = {                                                   \
        .name = #file, .spirv = qn_spirv_##file, .spirv_words = ARRAY_SIZE(qn_spirv_##file)}

KERNEL(copy_blocks);
KERNEL(copy_bytes);
KERNEL(copy_image);
KERNEL(fill);
KERNEL(copy_slots);
KERNEL(filter_records);
KERNEL(nothing);
KERNEL(sum_counters);
KERNEL(query_result);
KERNEL(rewrite_indices);

nir_shader *qn_kernel_to_nir(const struct qn_builtin *kernel)
{
    static const struct spirv_to_nir_options options = {
        .environment = NIR_SPIRV_VULKAN,
        .phys_ssbo_addr_format = nir_address_format_64bit_global,
        .push_const_addr_format = nir_address_format_logical,
        .shared_addr_format = nir_address_format_32bit_offset,
    };
    nir_shader *nir = spirv_to_nir(kernel->spirv, kernel->spirv_words, NULL, 0, MESA_SHADER_COMPUTE,
                                   "main", &options, qn_nir_options());
    assert(nir);
    nir->info.name = ralloc_strdup(nir, kernel->name);
    nir->info.internal = true;

    NIR_PASS(_, nir, nir_lower_variable_initializers, nir_var_function_temp);
    NIR_PASS(_, nir, nir_lower_returns);
    NIR_PASS(_, nir, nir_inline_functions);
    nir_remove_non_entrypoints(nir);
    NIR_PASS(_, nir, nir_copy_prop);
    NIR_PASS(_, nir, nir_opt_deref);
    NIR_PASS(_, nir, nir_split_var_copies);
    NIR_PASS(_, nir, nir_lower_var_copies);
    NIR_PASS(_, nir, nir_lower_vars_to_ssa);
    NIR_PASS(_, nir, nir_opt_dce);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_push_const,
             nir_address_format_32bit_offset);
    NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_global, nir_address_format_64bit_global);
    /* The compiler reads push constants as words. */
    const nir_lower_mem_access_bit_sizes_options words = {.callback = qn_fit_access,
                                                          .modes = nir_var_mem_push_const};
    NIR_PASS(_, nir, nir_lower_mem_access_bit_sizes, &words);
    nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
    return nir;
}
