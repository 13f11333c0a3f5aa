/* Makes float division of the hardware's reciprocal.
 *
 * The reciprocal is within one ulp, and a product with it rounds once more, so a * rcp(b) misses
 * even quotients that a float holds exactly: a / 2a comes out just under a half for some a. The
 * shading languages allow that, but programs round or floor such quotients and expect the exact
 * one. A fused multiply-add gives the remainder, and one step with it removes the error.
 *
 * The hardware flushes denormals, so the step is lost for dividends under about 2^-100, and a
 * divisor over 2^126 gives 0.
 */
#include <math.h>

#include "driver/compiler/passes/passes.h"

/* A relative error of up to this is always rounded away. */
#define HARMLESS_ERROR 0x1p-25

static nir_def *divide_with_remainder(nir_builder *b, nir_def *dividend, nir_def *divisor)
{
    nir_def *reciprocal = nir_frcp(b, divisor);
    nir_def *estimate = nir_fmul(b, dividend, reciprocal);
    nir_def *remainder = nir_ffma(b, estimate, nir_fneg(b, divisor), dividend);
    nir_def *quotient = nir_ffma(b, remainder, reciprocal, estimate);

    /* The step makes NaN of a zero or infinite divisor and of an infinite quotient, and may change
     * the sign of a zero. The estimate is right for all of these. */
    return nir_bcsel(b, nir_flt(b, nir_imm_float(b, 0), nir_fabs(b, quotient)), quotient, estimate);
}

/* The reciprocal is a sum of two floats. They have one sign, so zeros and infinities pass. */
static nir_def *divide_by_constant(nir_builder *b, nir_def *dividend, double divisor)
{
    double reciprocal = 1 / divisor;
    float high = (float)reciprocal;

    if (!isnormal(high) || fabs(high * divisor - 1) <= HARMLESS_ERROR)
        return nir_fmul_imm(b, dividend, high);
    if (fabsf(high) > fabs(reciprocal))
        high = nextafterf(high, 0);

    float low = (float)(reciprocal - high);

    if (!isnormal(low))
        return divide_with_remainder(b, dividend, nir_imm_float(b, (float)divisor));
    return nir_ffma(b, dividend, nir_imm_float(b, high), nir_fmul_imm(b, dividend, low));
}

/* There is no exact quotient to keep, and the reciprocal merges into the function. */
static bool is_approximate(nir_scalar divisor)
{
    nir_op op = nir_scalar_is_alu(divisor) ? nir_scalar_alu_op(divisor) : nir_op_mov;

    return op == nir_op_fsqrt || op == nir_op_frsq || op == nir_op_fexp2;
}

static nir_def *divide(nir_builder *b, nir_def *dividend, nir_scalar divisor)
{
    nir_def *value = nir_channel(b, divisor.def, divisor.comp);

    if (is_approximate(divisor))
        return nir_fmul(b, dividend, nir_frcp(b, value));

    b->exact = true;
    return nir_scalar_is_const(divisor)
               ? divide_by_constant(b, dividend, nir_scalar_as_float(divisor))
               : divide_with_remainder(b, dividend, value);
}

static bool lower_alu(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
    nir_def *quotients[NIR_MAX_VEC_COMPONENTS];

    if (alu->op != nir_op_fdiv || alu->def.bit_size != 32)
        return false;
    b->cursor = nir_before_instr(&alu->instr);
    b->fp_fast_math = alu->fp_fast_math;
    for (unsigned c = 0; c < alu->def.num_components; c++) {
        b->exact = alu->exact;
        quotients[c] = divide(b, nir_channel(b, alu->src[0].src.ssa, alu->src[0].swizzle[c]),
                              nir_scalar_resolved(alu->src[1].src.ssa, alu->src[1].swizzle[c]));
    }
    nir_def_replace(&alu->def, nir_vec(b, quotients, alu->def.num_components));
    return true;
}

bool qn_nir_lower_division(nir_shader *nir)
{
    return nir_shader_alu_pass(nir, lower_alu, nir_metadata_control_flow, NULL);
}
