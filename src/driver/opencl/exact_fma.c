/* Makes fma() round correctly next to zero.
 *
 * The hardware flushes before it rounds, so it gives zero for an exact result just under the least
 * normal number, where rounding would give that number. OpenCL allows the flush only of results
 * that are denormal once rounded. So a zero is checked, by the sign of a * b + c - threshold. */
#include <float.h>

#include "driver/opencl/kernel.h"
#include "nir_builder.h"

#define SCALE 0x1p100 /* at which nothing that matters is denormal */
#define LEAST_THAT_ROUNDS_UP (0x1p-126 - 0x1p-150)

/* A result this small has a small factor and a small addend. With any others, a step overflows, the
 * test meets a NaN, and the zero stays. */
static nir_def *settle_zero(nir_builder *b, nir_def *zero, nir_def *x, nir_def *y, nir_def *addend)
{
    nir_def *x_is_less = nir_flt(b, nir_fabs(b, x), nir_fabs(b, y));
    nir_def *small = nir_fmul_imm(b, nir_bcsel(b, x_is_less, x, y), SCALE);
    nir_def *first = nir_fmul_imm(b, addend, SCALE);
    nir_def *second = nir_ixor(b, zero, nir_imm_float(b, (float)(-LEAST_THAT_ROUNDS_UP * SCALE)));

    /* Knuth's two-sum: high + low is exactly first + second. */
    nir_def *high = nir_fadd(b, first, second), *part = nir_fsub(b, high, first);
    nir_def *low =
        nir_fadd(b, nir_fsub(b, first, nir_fsub(b, high, part)), nir_fsub(b, second, part));

    nir_def *excess = nir_fadd(b, nir_ffma(b, small, nir_bcsel(b, x_is_less, y, x), high), low);
    return nir_bcsel(b, nir_fge_imm(b, nir_ixor(b, excess, zero), 0),
                     nir_ior_imm(b, zero, fui(FLT_MIN)), zero);
}

/* A patch to Mesa marks the operations that come from fma(). */
static bool repair(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    if (alu->op != nir_op_ffma || alu->def.bit_size != 32 || !alu->no_signed_wrap)
        return false;
    b->cursor = nir_before_instr(&alu->instr);
    b->exact = true;

    nir_def *x = nir_ssa_for_alu_src(b, alu, 0), *y = nir_ssa_for_alu_src(b, alu, 1);
    nir_def *addend = nir_ssa_for_alu_src(b, alu, 2), *sum = nir_ffma(b, x, y, addend);
    nir_push_if(b, nir_bany(b, nir_feq_imm(b, sum, 0)));
    nir_def *settled = nir_bcsel(b, nir_feq_imm(b, sum, 0), settle_zero(b, sum, x, y, addend), sum);
    nir_pop_if(b, NULL);
    nir_def_replace(&alu->def, nir_if_phi(b, settled, sum));
    return true;
}

bool qn_cl_repair_fma(nir_shader *nir)
{
    return nir_shader_alu_pass(nir, repair, nir_metadata_none, NULL);
}
