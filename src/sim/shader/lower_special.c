/* Lowers the special functions. The hardware's tables are unknown, so these are approximations of
 * our own within its measured error. They use only correctly rounded steps, and so give the same
 * bits on every host. The polynomials interpolate at Chebyshev nodes. */
#include "sim/shader/lower.h"

#define POLYNOMIAL(x, coefficients) polynomial(l, x, coefficients, QN_ARRAY_SIZE(coefficients))

static qn_value polynomial(struct qn_sim_lowering *l, qn_value x, const float *coefficients,
                           unsigned count)
{
    qn_value sum = FLOAT(coefficients[count - 1]);
    for (unsigned i = count - 1; i-- > 0;)
        sum = OP3(FMA, sum, x, FLOAT(coefficients[i]));
    return sum;
}

/* One Newton step removes the error of rounding twice. For 0 and infinity the residual is NaN,
 * which FMIN turns into a step that changes nothing. */
static qn_value reciprocal_root(struct qn_sim_lowering *l, qn_value x)
{
    qn_value y = OP2(FDIV, FLOAT(1), OP1(FSQRT, x)), minus_y = OP1(FNEG, y);
    qn_value root = OP2(FMUL, x, y), root_error = OP3(FMA, x, y, OP1(FNEG, root));
    qn_value residual = OP3(FMA, root_error, minus_y, OP3(FMA, root, minus_y, FLOAT(1)));
    return OP3(FMA, OP2(FMUL, y, FLOAT(0.5f)), OP2(FMIN, residual, FLOAT(1)), y);
}

static qn_value root_factor(struct qn_sim_lowering *l, qn_value x)
{
    qn_value own_root = OP2(OR, OP2(FEQ, x, FLOAT(0)), OP2(FEQ, x, FLOAT(INFINITY)));
    return OP3(SELECT, own_root, FLOAT(1), reciprocal_root(l, x));
}

static qn_value sine_factor(struct qn_sim_lowering *l, qn_value x)
{
    /* In x squared; the first is what pi / 2 loses in FP32. */
    static const float terms[] = {-4.371139e-08f,  -0.645964086f,   0.0796926245f,
                                  -0.00468171109f, 0.000160319731f, -3.45920921e-06f};
    qn_value value = OP2(FADD, POLYNOMIAL(OP2(FMUL, x, x), terms), FLOAT((float)M_PI_2));
    return OP3(SELECT, OP2(FLE, OP1(FABS, x), FLOAT(1)), value, FLOAT(NAN));
}

static qn_value power_of_two(struct qn_sim_lowering *l, qn_value exponent)
{
    return OP2(SHL, OP2(ADD, exponent, INT(QN_F32_BIAS)), INT(QN_F32_FRACTION_BITS));
}

static qn_value exponential(struct qn_sim_lowering *l, qn_value x)
{
    static const float terms[] = {1,
                                  0.693147182f,
                                  0.240226507f,
                                  0.0555035695f,
                                  0.00961808302f,
                                  0.00133908633f,
                                  0.000154531634f};
    const float rounder = 1.5f * (1 << QN_F32_FRACTION_BITS), limit = 200;

    /* In this order of operands a NaN passes through. */
    x = OP2(FMIN, FLOAT(limit), OP2(FMAX, FLOAT(-limit), x));
    qn_value shifted = OP2(FADD, x, FLOAT(rounder));
    qn_value fraction = OP2(FADD, x, OP2(FADD, OP1(FNEG, shifted), FLOAT(rounder)));
    qn_value value = POLYNOMIAL(fraction, terms);

    /* Scaling in two steps leaves overflow and flushing to the multiplication. */
    qn_value whole = OP2(SUB, shifted, FLOAT(rounder)), part = OP2(SAR, whole, INT(1));
    value = OP2(FMUL, value, power_of_two(l, part));
    return OP2(FMUL, value, power_of_two(l, OP2(SUB, whole, part)));
}

static qn_value logarithm(struct qn_sim_lowering *l, qn_value x)
{
    /* (log2(1 + f) - f * (float)M_LOG2E) / f */
    static const float terms[] = {1.92596299e-08f, -0.721347511f, 0.480898291f, -0.360685021f,
                                  0.288556814f,    -0.239871785f, 0.204932749f, -0.1893906f,
                                  0.183549374f,    -0.110707246f};

    /* x is 2^exponent * (1 + f), with 1 + f between the roots of a half and of two. */
    qn_value lowest = FLOAT((float)M_SQRT1_2), above = OP2(SUB, x, lowest);
    qn_value exponent = OP1(I2F, OP2(SAR, above, INT(QN_F32_FRACTION_BITS)));
    qn_value f = OP2(FADD, OP2(ADD, OP2(AND, above, INT(QN_F32_FRACTION)), lowest), FLOAT(-1));
    qn_value value = OP3(FMA, f, FLOAT((float)M_LOG2E), OP2(FMUL, f, POLYNOMIAL(f, terms)));
    value = OP2(FADD, value, exponent);

    value = OP3(SELECT, OP2(FEQ, x, FLOAT(INFINITY)), x, value);
    value = OP3(SELECT, OP2(FLT, FLOAT(0), x), value, FLOAT(NAN));
    return OP3(SELECT, OP2(FEQ, x, FLOAT(0)), FLOAT(-INFINITY), value);
}

static qn_value reciprocal(struct qn_sim_lowering *l, qn_value x)
{
    return OP2(FDIV, FLOAT(1), x);
}

bool qn_lower_special_function(struct qn_sim_lowering *l)
{
    static qn_value (*const functions[QN_NUM_OPS])(struct qn_sim_lowering *, qn_value) = {
        [QN_OP_RCP] = reciprocal,      [QN_OP_RSQRT] = reciprocal_root,
        [QN_OP_SQRTFAC] = root_factor, [QN_OP_SINFAC] = sine_factor,
        [QN_OP_EXP2] = exponential,    [QN_OP_LOG2] = logarithm,
    };
    if (!functions[l->instr->op])
        return false;
    qn_lower_write_float(l, functions[l->instr->op](l, qn_lower_read_float(l, 0)));
    return true;
}
