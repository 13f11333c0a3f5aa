/* The call whose results depend on other lanes: reductions, scans, shuffles and ballots. */
#include "sim/alter.h"
#include "sim/shader/program.h"
#include "sim/simd/simd.h"

/* A whole-group shuffle from lane 32 and up reads this part of the number. */
#define WILD_SHUFFLE_MASK (QN_LANES - QN_QUAD_LANES)

#define PART(lanes) ((qn_vi *)(lanes).u)[part]

/* ---- Reductions and scans ---- */

static bool is_float(enum qn_reduction reduction)
{
    return reduction >= QN_REDUCE_FMIN;
}

/* What stands in for an inactive lane, because it changes no value. */
static uint32_t neutral(enum qn_reduction reduction, unsigned bits)
{
    switch (reduction) {
    case QN_REDUCE_AND:
    case QN_REDUCE_UMIN:
        return UINT32_MAX;
    case QN_REDUCE_SMIN:
        return bits == 16 ? INT16_MAX : INT32_MAX;
    case QN_REDUCE_SMAX:
        return bits == 16 ? INT16_MIN : INT32_MIN;
    case QN_REDUCE_FADD:
        return qn_float_bits(-0.0f);
    case QN_REDUCE_FMUL:
        return qn_float_bits(1);
    case QN_REDUCE_FMIN:
    case QN_REDUCE_FMAX:
        return QN_F32_NAN;
    default:
        return 0;
    }
}

QN_VECTOR_INLINE qn_vi is_nan(qn_vi bits)
{
    return (bits & INT32_MAX) > (int32_t)qn_float_bits(INFINITY);
}

QN_VECTOR_INLINE qn_vi combine(enum qn_reduction reduction, qn_vi a, qn_vi b)
{
    switch (reduction) {
    case QN_REDUCE_AND:
        return a & b;
    case QN_REDUCE_OR:
        return a | b;
    case QN_REDUCE_XOR:
        return a ^ b;
    case QN_REDUCE_SMIN:
        return qn_min_int(a, b);
    case QN_REDUCE_SMAX:
        return qn_max_int(a, b);
    case QN_REDUCE_UMIN:
        return qn_min_uint(a, b);
    case QN_REDUCE_UMAX:
        return qn_max_uint(a, b);
    case QN_REDUCE_FMIN:
        return qn_select(((qn_vf)a < (qn_vf)b) | (is_nan(b) & ~is_nan(a)), a, b);
    case QN_REDUCE_FMAX:
        return qn_select(((qn_vf)a > (qn_vf)b) | (is_nan(b) & ~is_nan(a)), a, b);
    default:
        return (qn_vi)((qn_vu)a + (qn_vu)b);
    }
}

/* The 16-bit forms, which only Apple's code uses, are done in 32 bits between these two. */
static void widen(union qn_lanes *values, enum qn_reduction reduction)
{
    bool is_signed = reduction == QN_REDUCE_SMIN || reduction == QN_REDUCE_SMAX;
    for (unsigned lane = 0; lane < QN_LANES; lane++) {
        if (is_float(reduction))
            values->u[lane] = qn_half_to_float_bits(values->u[lane]);
        else if (is_signed)
            values->i[lane] = (int16_t)values->u[lane];
    }
}

static void narrow(union qn_lanes *values, enum qn_reduction reduction)
{
    for (unsigned lane = 0; lane < QN_LANES && is_float(reduction); lane++)
        values->u[lane] = qn_float_bits_to_half(values->u[lane]);
}

/* Float sums and products round, so their order shows. It is assumed to be that of the lanes. */
QN_VECTOR_INLINE void scan_in_order(union qn_lanes *totals, bool multiplies, bool is_half, int size)
{
    const union qn_lanes terms = *totals;
    float total = 0;
#pragma GCC unroll 32
    for (int lane = 0; lane < QN_LANES; lane++) {
        const float term = terms.f[lane];
        total = !(lane & (size - 1)) ? term : multiplies ? total * term : total + term;
        if (is_half)
            total =
                qn_bits_float(qn_half_to_float_bits(qn_float_bits_to_half(qn_float_bits(total))));
        totals->f[lane] = total;
    }
    QN_FOR_EACH_PART(part) {
        const qn_vi is_computed = ((qn_vi)qn_numbers_of_part(part) & (size - 1)) != 0;
        PART(*totals) =
            qn_select(is_nan(PART(*totals)) & is_computed, qn_splat(QN_F32_NAN), PART(*totals));
    }
}

/* For the rest any order will do: each lane takes in those below it, twice as many at each step. */
QN_VECTOR_INLINE void scan_by_doubling(union qn_lanes *totals, enum qn_reduction reduction,
                                       int size)
{
#pragma GCC unroll 5
    for (int distance = 1; distance < size; distance *= 2) {
        union qn_lanes before;
        QN_FOR_EACH_PART(part)
            PART(before) = PART(*totals);
        QN_FOR_EACH_PART(part) {
            qn_vi own = (qn_vi)qn_numbers_of_part(part);
            qn_vi both = combine(reduction, qn_read_lanes(&before, own - distance), PART(before));
            PART(*totals) = qn_select((own & (size - 1)) >= distance, both, PART(before));
        }
    }
}

QN_VECTOR_INLINE void reduce_as(struct qn_exec *exec, const struct qn_instr *instr, uint32_t lanes,
                                enum qn_reduction reduction, int size, unsigned bits)
{
    const qn_vi absent = qn_splat((int32_t)neutral(reduction, bits));
    const qn_vi identity = reduction == QN_REDUCE_FADD ? qn_splat(0) : absent;
    union qn_lanes totals = exec->args[0];

    if (bits == 16)
        widen(&totals, reduction);
    QN_FOR_EACH_PART(part)
        PART(totals) = qn_select(qn_mask_of_part(lanes, part), PART(totals), absent);
    if (reduction == QN_REDUCE_FADD || reduction == QN_REDUCE_FMUL)
        scan_in_order(&totals, reduction == QN_REDUCE_FMUL, bits == 16, size);
    else
        scan_by_doubling(&totals, reduction, size);
    QN_FOR_EACH_PART(part) {
        qn_vi own = (qn_vi)qn_numbers_of_part(part);
        qn_vu below = (1u << (qn_vu)own) - (1u << (qn_vu)(own & -size));
        PART(exec->results[0]) =
            instr->scan ? qn_select((below & lanes) != 0, qn_read_lanes(&totals, own - 1), identity)
                        : qn_read_lanes(&totals, own | (size - 1));
    }
    if (bits == 16)
        narrow(&exec->results[0], reduction);
}

/* The commonest forms are compiled on their own. */
static void reduce(struct qn_exec *exec, const struct qn_instr *instr, uint32_t lanes)
{
    const bool is_plain = !instr->quad && instr->src[0].bits == 32;
    if (is_plain && instr->reduction == QN_REDUCE_FADD)
        reduce_as(exec, instr, lanes, QN_REDUCE_FADD, QN_LANES, 32);
    else if (is_plain && instr->reduction == QN_REDUCE_IADD)
        reduce_as(exec, instr, lanes, QN_REDUCE_IADD, QN_LANES, 32);
    else
        reduce_as(exec, instr, lanes, instr->reduction, instr->quad ? QN_QUAD_LANES : QN_LANES,
                  instr->src[0].bits);
}

/* ---- Shuffles and ballots ---- */

/* Past either end, a shuffle up or down keeps the lane's own value; what silicon does is unknown.
 */
QN_VECTOR_INLINE qn_vi shuffle_part(const struct qn_exec *exec, const struct qn_instr *instr,
                                    unsigned part)
{
    const int size = instr->quad ? QN_QUAD_LANES : QN_LANES;
    const union qn_lanes *values = &exec->args[0];
    qn_vi first = (qn_vi)qn_numbers_of_part(part) & -size;
    qn_vi own = (qn_vi)qn_numbers_of_part(part) - first, b = PART(exec->args[1]) & UINT16_MAX;
    qn_vi from = b;

    if (instr->shuffle == QN_SHUFFLE_XOR)
        from = own ^ b;
    else if (instr->shuffle != QN_SHUFFLE_INDEX)
        from = own + (instr->shuffle == QN_SHUFFLE_UP ? -b : b);

    qn_vi wrapped = qn_read_lanes(values, first + (from & (size - 1))), beyond = {0};

    if (instr->op == QN_OP_SHUFFLE_FILL)
        beyond = qn_read_lanes(&exec->args[2], from);
    else if (instr->shuffle == QN_SHUFFLE_UP || instr->shuffle == QN_SHUFFLE_DOWN)
        beyond = qn_altered(QN_ALTER_LANE_ORDER) ? wrapped : PART(*values);
    else if (instr->shuffle == QN_SHUFFLE_INDEX && !instr->quad)
        beyond = qn_read_lanes(values, b & WILD_SHUFFLE_MASK);
    return qn_select((from & -size) == 0, wrapped, beyond);
}

static uint32_t ballot(const struct qn_exec *exec, const struct qn_instr *instr)
{
    uint32_t votes = 0;
    QN_FOR_EACH_PART(part) {
        qn_vi a = PART(exec->args[0]), b = PART(exec->args[1]);
        votes |= qn_negative_lanes(instr->ballot_cond == QN_BALLOT_SGT ? a > b : a == b)
                 << part * QN_VECTOR_LANES;
    }
    return instr->invert ? ~votes : votes;
}

bool QN_VECTORISED(qn_call_subgroup)(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    if (instr->op == QN_OP_REDUCE) {
        reduce(exec, instr, lanes);
    } else if (instr->op == QN_OP_GETSR) {
        for (unsigned lane = 0; lane < QN_LANES; lane++)
            exec->results[0].u[lane] = __builtin_popcount(
                instr->sr == QN_SR_ACTIVE_RANK ? lanes & qn_first_lanes(lane) : lanes);
    } else {
        const uint32_t votes = instr->op == QN_OP_BALLOT ? ballot(exec, instr) & lanes : 0;
        QN_FOR_EACH_PART(part)
            PART(exec->results[0]) = instr->op == QN_OP_BALLOT ? qn_splat((int32_t)votes)
                                                               : shuffle_part(exec, instr, part);
    }
    return true;
}
