/* Puts large indexed arrays in the private frame, and keeps its accesses in bounds: what the
 * hardware does outside it is unknown. */
#include "driver/compiler/passes/passes.h"

/* Up to this size, choosing among registers is cheaper than going to memory. */
#define LARGEST_REGISTER_ARRAY_B 64

static bool is_private_store(const nir_instr *instr, UNUSED const void *data)
{
    return nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_store_scratch;
}

/* The back end counts these offsets in words. */
static bool clamp_offset(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    if (intr->intrinsic != nir_intrinsic_load_scratch &&
        intr->intrinsic != nir_intrinsic_store_scratch)
        return false;

    nir_src *offset_B = nir_get_io_offset_src(intr);
    unsigned last_word = b->shader->scratch_size / 4 - intr->num_components;

    b->cursor = nir_before_instr(&intr->instr);
    nir_src_rewrite(offset_B, nir_umin_imm(b, nir_ushr_imm(b, offset_B->ssa, 2), last_word));
    return true;
}

bool qn_nir_lower_private_memory(nir_shader *nir)
{
    bool progress = false;

    NIR_PASS(progress, nir, nir_lower_vars_to_scratch, nir_var_function_temp,
             LARGEST_REGISTER_ARRAY_B, glsl_get_natural_size_align_bytes,
             glsl_get_natural_size_align_bytes);
    NIR_PASS(progress, nir, nir_lower_indirect_derefs, nir_var_function_temp, UINT32_MAX);
    if (nir->scratch_size) {
        NIR_PASS(progress, nir, nir_lower_wrmasks, is_private_store, NULL);
        progress |= nir_shader_intrinsics_pass(nir, clamp_offset, nir_metadata_control_flow, NULL);
    }
    return progress;
}
