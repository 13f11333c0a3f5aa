/* Reductions, scans, shuffles and ballots. */
#include <string.h>

#include "sim/alter.h"
#include "sim/shader/program.h"

/* A whole-group shuffle from lane 32 and up reads this part of the number. */
#define WILD_SHUFFLE_MASK (QN_LANES - QN_QUAD_LANES)

static uint32_t lanes_below(unsigned lane)
{
    return qn_first_lanes(lane);
}

static bool is_float(enum qn_reduction reduction)
{
    return reduction >= QN_REDUCE_FMIN;
}

static uint32_t identity(enum qn_reduction reduction, unsigned bits)
{
    switch (reduction) {
    case QN_REDUCE_AND:
    case QN_REDUCE_UMIN:
        return UINT32_MAX;
    case QN_REDUCE_SMIN:
        return bits == 16 ? INT16_MAX : INT32_MAX;
    case QN_REDUCE_SMAX:
        return bits == 16 ? INT16_MIN : INT32_MIN;
    case QN_REDUCE_FMUL:
        return qn_float_bits(1);
    case QN_REDUCE_FMIN:
        return qn_float_bits(INFINITY);
    case QN_REDUCE_FMAX:
        return qn_float_bits(-INFINITY);
    default:
        return 0;
    }
}

static uint32_t round_float(uint32_t value, unsigned bits)
{
    value = qn_ir_CANON(value, 0, 0);
    return bits == 16 ? qn_half_to_float_bits(qn_float_bits_to_half(value)) : value;
}

static uint32_t combine(enum qn_reduction reduction, uint32_t a, uint32_t b, unsigned bits)
{
    float fa = qn_bits_float(a), fb = qn_bits_float(b);
    switch (reduction) {
    case QN_REDUCE_AND:
        return a & b;
    case QN_REDUCE_OR:
        return a | b;
    case QN_REDUCE_XOR:
        return a ^ b;
    case QN_REDUCE_SMIN:
        return QN_MIN((int32_t)a, (int32_t)b);
    case QN_REDUCE_SMAX:
        return QN_MAX((int32_t)a, (int32_t)b);
    case QN_REDUCE_UMIN:
        return QN_MIN(a, b);
    case QN_REDUCE_UMAX:
        return QN_MAX(a, b);
    case QN_REDUCE_FMIN:
        return fa < fb || (isnan(fb) && !isnan(fa)) ? a : b;
    case QN_REDUCE_FMAX:
        return fa > fb || (isnan(fb) && !isnan(fa)) ? a : b;
    case QN_REDUCE_FADD:
        return round_float(qn_float_bits(fa + fb), bits);
    case QN_REDUCE_FMUL:
        return round_float(qn_float_bits(fa * fb), bits);
    default:
        return a + b;
    }
}

/* A 16-bit source as 32 bits of the type that the operation combines. */
static uint32_t widen(enum qn_reduction reduction, uint32_t half)
{
    if (is_float(reduction))
        return qn_half_to_float_bits(half);
    bool is_signed = reduction == QN_REDUCE_SMIN || reduction == QN_REDUCE_SMAX;
    return is_signed ? (uint32_t)(int16_t)half : half;
}

/* Combines the lanes in their order. */
static void reduce_set(struct qn_exec *exec, const struct qn_instr *instr, uint32_t lanes)
{
    enum qn_reduction reduction = instr->reduction;
    unsigned bits = instr->src[0].bits;
    uint32_t *results = exec->results[0].u, total = identity(reduction, bits);
    QN_FOR_EACH_LANE(lane, lanes)
    {
        uint32_t value = exec->args[0].u[lane];
        if (bits == 16)
            value = widen(reduction, value);
        results[lane] = total;
        total = lanes & lanes_below(lane) ? combine(reduction, total, value, bits) : value;
    }
    QN_FOR_EACH_LANE(lane, lanes)
    {
        uint32_t value = instr->scan ? results[lane] : total;
        results[lane] = bits == 16 && is_float(reduction) ? qn_float_bits_to_half(value) : value;
    }
}

static void reduce(struct qn_exec *exec, const struct qn_instr *instr, uint32_t lanes)
{
    unsigned size = instr->quad ? QN_QUAD_LANES : QN_LANES;
    for (unsigned first = 0; first < QN_LANES; first += size)
        reduce_set(exec, instr, lanes & qn_first_lanes(size) << first);
}

/* Past either end, a shuffle up or down keeps the lane's own value; what silicon does is unknown.
 */
static uint32_t shuffle(const struct qn_exec *exec, const struct qn_instr *instr, unsigned lane)
{
    uint32_t size = instr->quad ? QN_QUAD_LANES : QN_LANES, own = lane % size;
    uint32_t b = exec->args[1].u[lane];
    uint32_t from = instr->shuffle == QN_SHUFFLE_INDEX ? b
                    : instr->shuffle == QN_SHUFFLE_XOR ? own ^ b
                    : instr->shuffle == QN_SHUFFLE_UP  ? own - b
                                                       : own + b;
    const uint32_t *values = &exec->args[0].u[lane - own];
    if (from < size)
        return values[from];
    if (instr->op == QN_OP_SHUFFLE_FILL)
        return exec->args[2].u[from % QN_LANES];
    if (instr->shuffle == QN_SHUFFLE_UP || instr->shuffle == QN_SHUFFLE_DOWN)
        return values[qn_altered(QN_ALTER_LANE_ORDER) ? from % size : own];
    return instr->shuffle == QN_SHUFFLE_INDEX && !instr->quad ? values[b & WILD_SHUFFLE_MASK] : 0;
}

static uint32_t ballot(const struct qn_exec *exec, const struct qn_instr *instr, uint32_t lanes)
{
    uint32_t votes = 0;
    QN_FOR_EACH_LANE(lane, lanes)
    {
        int32_t a = exec->args[0].i[lane], b = exec->args[1].i[lane];
        bool holds = instr->ballot_cond == QN_BALLOT_SGT ? a > b : a == b;
        votes |= (uint32_t)(holds != instr->invert) << lane;
    }
    return votes;
}

bool qn_call_subgroup(struct qn_exec *exec, uint32_t index, uint32_t lanes)
{
    const struct qn_instr *instr = qn_exec_instr(exec, index);
    uint32_t *results = exec->results[0].u;
    memset(results, 0, sizeof(exec->results[0]));
    if (instr->op == QN_OP_REDUCE) {
        reduce(exec, instr, lanes);
        return true;
    }

    uint32_t votes = instr->op == QN_OP_BALLOT ? ballot(exec, instr, lanes) : 0;
    QN_FOR_EACH_LANE(lane, lanes)
    {
        if (instr->op == QN_OP_GETSR)
            results[lane] = __builtin_popcount(
                instr->sr == QN_SR_ACTIVE_RANK ? lanes & lanes_below(lane) : lanes);
        else
            results[lane] = instr->op == QN_OP_BALLOT ? votes : shuffle(exec, instr, lane);
    }
    return true;
}
