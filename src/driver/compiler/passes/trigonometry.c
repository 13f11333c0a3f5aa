/* Reduces the angles of sine and cosine to the hardware's range: one quarter turn either way. */
#include <math.h>

#include "driver/compiler/passes/passes.h"

static bool lower_alu(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    if (alu->op != nir_op_fsin && alu->op != nir_op_fcos)
        return false;

    /* Fusing the product into the subtraction could push the result out of range. */
    b->cursor = nir_before_instr(&alu->instr);
    b->exact = true;

    nir_def *turns = nir_fmul_imm(b, nir_ssa_for_alu_src(b, alu, 0), 0.5 / M_PI);
    nir_def *quarters = nir_fmul_imm(b, nir_fsub(b, turns, nir_fround_even(b, turns)), 4.0);
    nir_def *folded;

    if (alu->op == nir_op_fcos) {
        folded = nir_fsub_imm(b, 1.0, nir_fabs(b, quarters));
    } else {
        folded = nir_fmin(b, quarters, nir_fsub_imm(b, 2.0, quarters));
        folded = nir_fmax(b, folded, nir_fsub_imm(b, -2.0, quarters));
    }

    /* The hardware's error would otherwise take a peak just past 1. A clamp would lose a NaN. */
    nir_def *sine = nir_fsin_quince(b, folded);

    nir_def_replace(
        &alu->def, nir_bcsel(b, nir_fgt_imm(b, nir_fabs(b, sine), 1.0), nir_ftrunc(b, sine), sine));
    return true;
}

bool qn_nir_lower_trigonometry(nir_shader *nir)
{
    return nir_shader_alu_pass(nir, lower_alu, nir_metadata_control_flow, NULL);
}
