/* Orders the passes for kernels, and lowers their arguments, IDs, minima and maxima. */
#include "driver/compiler/passes/passes.h"
#include "driver/opencl/kernel.h"
#include "nir_search_helpers.h"

static nir_def *load_argument(nir_builder *b, nir_intrinsic_instr *intr)
{
    nir_def *offset_B = nir_iadd_imm(b, nir_u2u32(b, intr->src[0].ssa), nir_intrinsic_base(intr));
    return nir_build_load_global_constant(
        b, intr->def.num_components, intr->def.bit_size,
        nir_iadd(b, qn_load_root(b, QN_CL_ROOT_ARGUMENTS), nir_u2u64(b, offset_B)),
        .access = nir_src_is_const(intr->src[0]) ? ACCESS_CAN_SPECULATE : 0,
        .align_mul = nir_intrinsic_align_mul(intr),
        .align_offset = nir_intrinsic_align_offset(intr));
}

static void add_to_id(nir_builder *b, nir_def *id, nir_def *first)
{
    nir_def *sum = nir_iadd(b, id, nir_trim_vector(b, first, id->num_components));
    nir_def_rewrite_uses_after(id, sum, sum->parent_instr);
}

static bool lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, void *layout)
{
    b->cursor = nir_after_instr(&intr->instr);
    switch (intr->intrinsic) {
    case nir_intrinsic_load_kernel_input:
        ((struct qn_cl_layout *)layout)->has_arguments = true;
        nir_def_replace(&intr->def, load_argument(b, intr));
        return true;
    case nir_intrinsic_load_workgroup_id:
        add_to_id(b, &intr->def, QN_CL_PIECE_VALUE(b, first_workgroup));
        return true;
    case nir_intrinsic_load_global_invocation_id:
        add_to_id(b, &intr->def, QN_CL_PIECE_VALUE(b, first_thread));
        return true;
    case nir_intrinsic_load_workgroup_size: /* From memory, the preamble can compute with it. */
        nir_def_replace(&intr->def, nir_trim_vector(b, QN_CL_PIECE_VALUE(b, workgroup_size),
                                                    intr->def.num_components));
        return true;
    default:
        return false;
    }
}

/* The hardware compares denormals as zeros, but gives back the operand that it chose. That is
 * neither the right one nor zero, unless what reads it flushes it. */
static bool flush_extremum(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    if ((alu->op != nir_op_fmin && alu->op != nir_op_fmax) || alu->def.bit_size != 32 ||
        is_only_used_as_float(alu))
        return false;
    b->cursor = nir_after_instr(&alu->instr);
    b->exact = true;

    nir_def *flushed = nir_fadd(b, &alu->def, nir_imm_float(b, -0.0f));
    nir_def_rewrite_uses_after(&alu->def, flushed, flushed->parent_instr);
    return true;
}

const void *qn_cl_lower_kernel(nir_shader *nir)
{
    struct qn_cl_layout *layout = rzalloc(nir, struct qn_cl_layout);
    NIR_PASS(_, nir, qn_cl_narrow_offsets);
    NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_intrinsic, nir_metadata_control_flow,
             layout);
    NIR_PASS(_, nir, nir_shader_alu_pass, flush_extremum, nir_metadata_control_flow, NULL);
    NIR_PASS(_, nir, qn_cl_move_private_arrays);
    NIR_PASS(_, nir, qn_cl_lower_images, layout);
    qn_nir_sweep(nir);
    /* Clang has moved nothing out of loops. */
    NIR_PASS(_, nir, nir_opt_gcm, false);
    return layout;
}
