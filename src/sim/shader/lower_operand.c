/* Reads and writes the operands of instructions, and passes them to calls. */
#include "sim/shader/lower.h"
#include "sim/tolerance.h"

/* How far to look through selects for a NaN that need not be fixed. */
#define MAX_FLOAT_DEPTH 4

static qn_value load(struct qn_sim_lowering *l, enum qn_ir_op op, enum qn_base base,
                     size_t offset_B, qn_value (*add)(struct qn_ir_builder *, struct qn_sim_node))
{
    return add(&l->builder, (struct qn_sim_node){.op = op,
                                                 .kind = base,
                                                 .is_mask = op == QN_IR_LOAD_MASK,
                                                 .invariant = op == QN_IR_LOAD_WORD,
                                                 .imm = offset_B});
}

qn_value qn_lower_input(struct qn_sim_lowering *l, enum qn_ir_op op, enum qn_base base,
                        size_t offset_B)
{
    return load(l, op, base, offset_B, qn_ir_share);
}

qn_value qn_lower_load(struct qn_sim_lowering *l, enum qn_ir_op op, enum qn_base base,
                       size_t offset_B)
{
    return load(l, op, base, offset_B, qn_ir_append);
}

qn_value qn_lower_lane(struct qn_sim_lowering *l)
{
    return qn_ir_share(&l->builder,
                       (struct qn_sim_node){.op = QN_IR_LANE, .possible = QN_LANES - 1});
}

static void store(struct qn_sim_lowering *l, enum qn_ir_op op, enum qn_base base, size_t offset_B,
                  qn_value value)
{
    qn_ir_append(&l->builder,
                 (struct qn_sim_node){.op = op, .kind = base, .src = {value}, .imm = offset_B});
}

static void store_active(struct qn_sim_lowering *l, bool one_word, enum qn_base base,
                         size_t offset_B, qn_value value)
{
    if (qn_flow_is_divergent(&l->flow, l->index)) {
        qn_value old = qn_lower_load(l, one_word ? QN_IR_LOAD_WORD : QN_IR_LOAD, base, offset_B);
        value = OP3(SELECT, qn_lower_active(l), value, old);
    }
    store(l, one_word ? QN_IR_STORE_WORD : QN_IR_STORE, base, offset_B, value);
}

void qn_lower_store_lanes(struct qn_sim_lowering *l, enum qn_base base, unsigned word,
                          qn_value value)
{
    store_active(l, false, base, word * sizeof(union qn_lanes), value);
}

/* ---- Registers ---- */

/* If a value was merged under the present mask, what the active or the other lanes got. */
static qn_value unmerge(struct qn_sim_lowering *l, qn_value value, bool active)
{
    struct qn_sim_node node = NODE(value);
    if (node.op != QN_IR_SELECT || !qn_flow_is_divergent(&l->flow, l->index) ||
        node.src[0] != qn_lower_active(l))
        return value;
    return node.src[active ? 1 : 2];
}

static qn_value merge(struct qn_sim_lowering *l, qn_value value, qn_value old)
{
    return OP3(SELECT, qn_lower_active(l), value, unmerge(l, old, false));
}

static qn_value half_of(struct qn_sim_lowering *l, qn_value word, unsigned half)
{
    return half % 2 ? OP2(SHR, word, INT(16)) : OP2(AND, word, INT(UINT16_MAX));
}

static qn_value with_half(struct qn_sim_lowering *l, qn_value word, unsigned half, qn_value value)
{
    qn_value other = half_of(l, word, half ^ 1);
    return half % 2 ? OP2(PACK, other, value) : OP2(PACK, value, other);
}

static qn_value read_word(struct qn_sim_lowering *l, const struct qn_operand *operand,
                          unsigned word)
{
    unsigned number = operand->value / 2 + word;
    switch (operand->file) {
    case QN_FILE_GPR:
    case QN_FILE_PUB:
        return unmerge(l, qn_lower_get(l, qn_flow_half(operand) / 2 + word), true);
    case QN_FILE_FRAME:
        return qn_lower_load(l, QN_IR_LOAD, QN_BASE_FRAME, number * sizeof(union qn_lanes));
    default:
        if (l->program->use.kind == QN_ISA_PROGRAM_LAUNCH)
            return qn_lower_load(l, QN_IR_LOAD_WORD, QN_BASE_UNIFORMS, number * sizeof(uint32_t));
        l->program->info.uniform_count = QN_MAX(l->program->info.uniform_count, number + 1);
        return qn_ir_share(&l->builder, (struct qn_sim_node){
                                            .op = QN_IR_UNIFORM, .invariant = true, .imm = number});
    }
}

/* Whether the word is the operand's last, and holds only one half of it. */
static bool is_half(const struct qn_operand *operand, unsigned word)
{
    return qn_operand_halves(operand) == 2 * word + 1;
}

qn_value qn_lower_read(struct qn_sim_lowering *l, const struct qn_operand *operand, unsigned word)
{
    if (operand->file == QN_FILE_NONE || operand->file == QN_FILE_IMM)
        return INT(operand->file == QN_FILE_IMM && !word ? operand->value : 0);
    qn_value value = read_word(l, operand, word);
    return is_half(operand, word) ? unmerge(l, half_of(l, value, operand->value), true) : value;
}

qn_value qn_lower_read_int(struct qn_sim_lowering *l, unsigned src)
{
    const struct qn_operand *operand = &l->instr->src[src];
    qn_value value = qn_lower_read(l, operand, 0);
    return operand->sext && operand->bits == 16 ? OP2(SAR, OP2(SHL, value, INT(16)), INT(16))
                                                : value;
}

/* A value that is the same to float arithmetic. Fixing the bits of a NaN costs more than making it,
 * so it is left to those readers that can tell the difference. */
static qn_value any_nan(struct qn_sim_lowering *l, qn_value value, unsigned depth)
{
    struct qn_sim_node node = NODE(value);
    if (node.op == QN_IR_CANON)
        return node.src[0];
    if (node.op != QN_IR_SELECT || depth == MAX_FLOAT_DEPTH)
        return value;
    qn_value then = any_nan(l, node.src[1], depth + 1), other = any_nan(l, node.src[2], depth + 1);
    bool same = then == node.src[1] && other == node.src[2];
    return same ? value : OP3(SELECT, node.src[0], then, other);
}

static qn_value widen_half(struct qn_sim_lowering *l, qn_value half)
{
    struct qn_sim_node node = NODE(half);
    return OP1(H2F, node.op == QN_IR_F2H ? OP1(F2H, any_nan(l, node.src[0], 0)) : half);
}

qn_value qn_lower_read_float(struct qn_sim_lowering *l, unsigned src)
{
    const struct qn_operand *operand = &l->instr->src[src];
    qn_value value = qn_lower_read(l, operand, 0);
    if (operand->bits == 16)
        value = operand->bfloat ? OP2(SHL, value, INT(16)) : widen_half(l, value);
    else
        value = any_nan(l, value, 0);
    if (operand->abs)
        value = OP1(FABS, value);
    return operand->neg ? OP1(FNEG, value) : value;
}

qn_value qn_lower_read_predicate(struct qn_sim_lowering *l)
{
    unsigned predicate = l->instr->predicate;
    if (predicate >= QN_NUM_PREDICATES)
        return TRUTH(predicate == QN_PREDICATE_TRUE);
    return unmerge(l, qn_lower_get(l, QN_FIRST_PREDICATE_WORD + predicate), true);
}

static void write_register(struct qn_sim_lowering *l, unsigned half, unsigned count, qn_value value)
{
    unsigned variable = half / 2;
    bool shielded = qn_flow_is_shielded(&l->flow, l->index, half, count);
    if (count == 1) {
        qn_value old = qn_lower_get(l, variable);
        value = with_half(l, old, half, shielded ? merge(l, value, half_of(l, old, half)) : value);
    } else if (shielded) {
        value = merge(l, value, qn_lower_get(l, variable));
    }
    qn_lower_set(l, variable, value);
}

void qn_lower_write(struct qn_sim_lowering *l, const struct qn_operand *operand, unsigned word,
                    qn_value value)
{
    if (operand->file == QN_FILE_GPR || operand->file == QN_FILE_PUB) {
        write_register(l, qn_flow_half(operand) + 2 * word, is_half(operand, word) ? 1 : 2, value);
        return;
    }

    unsigned number = operand->value / 2 + word;
    if (is_half(operand, word))
        value = with_half(l, read_word(l, operand, word), operand->value, value);
    if (operand->file == QN_FILE_FRAME) {
        qn_lower_store_lanes(l, QN_BASE_FRAME, number, value);
    } else {
        store_active(l, true, QN_BASE_UNIFORMS, number * sizeof(uint32_t), value);
        l->program->uniforms_written[number / 64] |= UINT64_C(1) << number % 64;
    }
}

void qn_lower_write_predicate(struct qn_sim_lowering *l, qn_value mask)
{
    write_register(l, 2 * (QN_FIRST_PREDICATE_WORD + l->instr->predicate), 2, mask);
}

static qn_value saturate(struct qn_sim_lowering *l, qn_value value)
{
    return OP2(FMIN, OP2(FMAX, value, FLOAT(0)), FLOAT(1));
}

/* Takes a step back wherever rounding to nearest went away from zero. */
static qn_value truncate_to_half(struct qn_sim_lowering *l, qn_value value)
{
    qn_value nearest = OP1(F2H, value);
    qn_value grew = OP2(FLT, OP1(FABS, value), OP1(FABS, OP1(H2F, nearest)));
    return OP3(SELECT, grew, OP2(SUB, nearest, INT(1)), nearest);
}

qn_value qn_lower_to_format(struct qn_sim_lowering *l, qn_value value)
{
    const struct qn_operand *dst = &l->instr->dst;
    if (l->instr->toward_zero && (dst->bits != 16 || dst->bfloat))
        qn_lower_refuse(l, "reserved-value", "rtz is known only with an FP16 destination");
    if (l->instr->toward_zero)
        return truncate_to_half(l, value);
    if (dst->bits != 16)
        return value;
    if (!dst->bfloat)
        return OP1(F2H, value);
    qn_value odd = OP2(AND, OP2(SHR, value, INT(16)), INT(1));
    return OP2(SHR, OP2(ADD, OP2(ADD, value, INT(INT16_MAX)), odd), INT(16));
}

void qn_lower_write_float(struct qn_sim_lowering *l, qn_value value)
{
    bool saturates = l->instr->sat && l->instr->op != QN_OP_ROUND;
    value = saturates ? saturate(l, value) : OP1(CANON, value);
    qn_lower_write(l, &l->instr->dst, 0, qn_lower_to_format(l, value));
}

/* ---- Calls ---- */

void qn_lower_argument(struct qn_sim_lowering *l, unsigned number, qn_value value)
{
    store(l, QN_IR_STORE, QN_BASE_EXEC,
          offsetof(struct qn_exec, args) + number * sizeof(union qn_lanes), value);
}

qn_value qn_lower_result(struct qn_sim_lowering *l, unsigned number)
{
    return qn_lower_load(l, QN_IR_LOAD, QN_BASE_EXEC,
                         offsetof(struct qn_exec, results) + number * sizeof(union qn_lanes));
}

static void call_for(struct qn_sim_lowering *l, enum qn_ir_op op, enum qn_call call, qn_value lanes)
{
    if (NODE(lanes).possible)
        qn_ir_append(&l->builder,
                     (struct qn_sim_node){.op = op, .kind = call, .src = {lanes}, .imm = l->index});
}

void qn_lower_call(struct qn_sim_lowering *l, enum qn_call call)
{
    call_for(l, QN_IR_CALL, call, qn_lower_active(l));
}

void qn_lower_check(struct qn_sim_lowering *l, qn_value mask, enum qn_call call)
{
    /* Host code does not come back from a check, as it must from a tolerated hazard. */
    call_for(l, qn_tolerates_hazards() ? QN_IR_CALL : QN_IR_CHECK, call,
             OP2(AND, mask, qn_lower_active(l)));
}

void qn_lower_by_call(struct qn_sim_lowering *l, enum qn_call call)
{
    const struct qn_instr *instr = l->instr;
    unsigned count = 0;
    for (unsigned src = 0; src < QN_MAX_SRCS; src++) {
        unsigned words = qn_operand_words(&instr->src[src]);
        for (unsigned word = 0; word < words; word++) {
            qn_value value = word ? qn_lower_read(l, &instr->src[src], word)
                             : qn_src_is_float(instr, src) ? OP1(CANON, qn_lower_read_float(l, src))
                                                           : qn_lower_read_int(l, src);
            qn_lower_argument(l, count++, value);
        }
    }
    qn_lower_call(l, call);
    for (unsigned word = 0; word < qn_operand_words(&instr->dst); word++)
        qn_lower_write(l, &instr->dst, word, qn_lower_result(l, word));
}
