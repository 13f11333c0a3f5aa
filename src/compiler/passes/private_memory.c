/* Puts large indexed arrays in the private frame, and keeps frame and shared accesses in bounds:
 * what the hardware does outside them is unknown. */
#include "compiler/passes/passes.h"

/* Up to this size, choosing among registers is cheaper than going to memory. */
#define LARGEST_REGISTER_ARRAY_B 64

static bool is_private_store(const nir_instr *instr, UNUSED const void *data)
{
    nir_intrinsic_op op = nir_instr_as_intrinsic(instr)->intrinsic;

    return op == nir_intrinsic_store_scratch || op == nir_intrinsic_store_shared;
}

static bool clamp_offset(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
    unsigned size_B = b->shader->info.shared_size, shift = 0;

    switch (intr->intrinsic) {
    case nir_intrinsic_load_scratch:
    case nir_intrinsic_store_scratch:
        size_B = b->shader->scratch_size;
        shift = 2;
        break;
    case nir_intrinsic_load_shared:
    case nir_intrinsic_store_shared:
    case nir_intrinsic_shared_atomic:
    case nir_intrinsic_shared_atomic_swap:
        break;
    default:
        return false;
    }

    nir_src *source = nir_get_io_offset_src(intr);
    nir_def *offset = source->ssa;
    unsigned last_B = size_B - 4 * MAX2(intr->num_components, 1);

    b->cursor = nir_before_instr(&intr->instr);
    if (nir_intrinsic_has_base(intr)) {
        offset = nir_iadd_imm(b, offset, nir_intrinsic_base(intr));
        nir_intrinsic_set_base(intr, 0);
    }
    nir_src_rewrite(source, nir_umin_imm(b, nir_ushr_imm(b, offset, shift), last_B >> shift));
    return true;
}

bool qn_nir_lower_private_memory(nir_shader *nir)
{
    bool progress = false;

    NIR_PASS(progress, nir, nir_lower_vars_to_scratch, nir_var_function_temp,
             LARGEST_REGISTER_ARRAY_B, glsl_get_natural_size_align_bytes,
             glsl_get_natural_size_align_bytes);
    NIR_PASS(progress, nir, nir_lower_indirect_derefs, nir_var_function_temp, UINT32_MAX);
    if (nir->scratch_size || nir->info.shared_size) {
        NIR_PASS(progress, nir, nir_lower_wrmasks, is_private_store, NULL);
        progress |= nir_shader_intrinsics_pass(nir, clamp_offset, nir_metadata_control_flow, NULL);
    }
    return progress;
}
