/* The matrix unit: D = A x B + C, on 8 x 8 matrices of floats that are spread over the 32 lanes.
 *
 * A lane has two neighbours of one row. Bits 1, 2 and 4 of its number are the row, and bits 0 and 3
 * are the upper two of the column. How silicon rounds is not known. Here each element of C takes
 * its eight products in order, by fused multiply-adds in FP32. */
#include "sim/shader/program.h"
#include "sim/simd/simd.h"

#define EDGE 8
#define ROW_BITS 0x16
#define COLUMN_BITS 0x09

/* Two arguments hold each matrix. */
enum {
    FIRST_OF_A = 0,
    FIRST_OF_B = 2,
    FIRST_OF_C = 4
};

QN_VECTOR_INLINE int lane_of_row(int row)
{
    return (row & 3) << 1 | (row & 4) << 2;
}

QN_VECTOR_INLINE int lane_of_column(int column)
{
    return (column >> 1 & 1) | (column & 4) << 1;
}

QN_VECTOR_INLINE qn_vf multiply_add(qn_vf a, qn_vf b, qn_vf c, bool is_careful)
{
    qn_vf sum;
    for (int i = 0; i < QN_VECTOR_LANES; i++)
        sum[i] = is_careful ? qn_flushing_fma(a[i], b[i], c[i]) : fmaf(a[i], b[i], c[i]);
    return sum;
}

/* False if some sum was the least normal number, which needs care. */
QN_VECTOR_INLINE bool multiply(struct qn_exec *exec, bool is_careful)
{
    const union qn_lanes *args = exec->args;
    qn_vi at_the_edge = {0};

    QN_FOR_EACH_PART(part) {
        const qn_vi own = (qn_vi)qn_numbers_of_part(part);
        qn_vf sums[2] = {((const qn_vf *)&args[FIRST_OF_C])[part],
                         ((const qn_vf *)&args[FIRST_OF_C + 1])[part]};
#pragma GCC unroll 8
        for (int k = 0; k < EDGE; k++) {
            const qn_vi a =
                qn_read_lanes(&args[FIRST_OF_A + k % 2], (own & ROW_BITS) | lane_of_column(k));
#pragma GCC unroll 2
            for (int i = 0; i < 2; i++) {
                const qn_vi b =
                    qn_read_lanes(&args[FIRST_OF_B + i], (own & COLUMN_BITS) | lane_of_row(k));
                sums[i] = multiply_add((qn_vf)a, (qn_vf)b, sums[i], is_careful);
                at_the_edge |= ((qn_vi)sums[i] & INT32_MAX) == (int32_t)qn_float_bits(FLT_MIN);
            }
        }
        for (int i = 0; i < 2; i++)
            ((qn_vf *)&exec->results[i])[part] = sums[i];
    }
    return !qn_negative_lanes(at_the_edge);
}

static __attribute__((cold, noinline)) void multiply_carefully(struct qn_exec *exec)
{
    multiply(exec, true);
}

bool QN_VECTORISED(qn_call_matrix)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    if (lanes != QN_ALL_LANES)
        return qn_exec_fail(
            exec, index, "partial-matrix",
            "lane %d is not active, and what the matrix unit then does is not known",
            __builtin_ctz(~lanes));
    if (!multiply(exec, false))
        multiply_carefully(exec);
    return true;
}
