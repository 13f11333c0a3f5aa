/* Lowers the execution mask and the jumps, and carries the variables across them. */
#include "sim/shader/lower.h"

#include <stdlib.h>
#include <string.h>

#define EFFECT(...) qn_ir_append(&l->builder, (struct qn_sim_node){__VA_ARGS__})

/* ---- Variables ---- */

static bool holds_mask(unsigned variable)
{
    return (variable >= QN_FIRST_PREDICATE_WORD && variable <= QN_VAR_ACTIVE) ||
           variable >= QN_VAR_WAKE;
}

static qn_value zero_for(struct qn_sim_lowering *l, unsigned variable)
{
    return qn_ir_const(&l->builder, 0, holds_mask(variable));
}

static qn_value launched(struct qn_sim_lowering *l)
{
    return qn_lower_input(l, QN_IR_LOAD_MASK, QN_BASE_EXEC, offsetof(struct qn_exec, launched));
}

qn_value qn_lower_get(struct qn_sim_lowering *l, unsigned variable)
{
    if (!l->values[variable])
        l->values[variable] =
            EFFECT(.op = QN_IR_GET, .is_mask = holds_mask(variable), .imm = variable);
    return l->values[variable];
}

void qn_lower_set(struct qn_sim_lowering *l, unsigned variable, qn_value value)
{
    l->values[variable] = value;
    l->dirty[variable] = true;
}

qn_value qn_lower_active(struct qn_sim_lowering *l)
{
    return qn_flow_is_divergent(&l->flow, l->index) ? qn_lower_get(l, QN_VAR_ACTIVE) : launched(l);
}

static bool is_needed(const struct qn_sim_lowering *l, uint32_t index, unsigned variable)
{
    return variable >= QN_REGISTER_WORDS || qn_flow_is_needed(&l->flow, index, variable);
}

/* Sets the variables that instruction `index` may need. */
static void flush(struct qn_sim_lowering *l, uint32_t index)
{
    for (unsigned i = 0; i < l->builder.ir.variable_count; i++) {
        if (l->dirty[i] && is_needed(l, index, i)) {
            EFFECT(.op = QN_IR_SET, .src = {l->values[i]}, .imm = i);
            l->dirty[i] = false;
        }
    }
}

/* Goes on from flushed variables, with the values in `known` if there are any. */
static void resume(struct qn_sim_lowering *l, uint32_t index, const qn_value *known)
{
    qn_value zeros[] = {INT(0), TRUTH(false)};
    for (unsigned i = 0; i < l->builder.ir.variable_count; i++) {
        l->values[i] = !is_needed(l, index, i) ? zeros[holds_mask(i)] : known ? known[i] : 0;
        l->dirty[i] = false;
    }
    l->reachable = true;
}

/* ---- Labels and jumps ---- */

static void use_label(struct qn_sim_lowering *l, uint32_t index, bool backward)
{
    struct qn_lower_label *label = &l->labels[index];
    if (!label->used)
        label->number = l->builder.ir.label_count++;
    label->used = true;
    label->backward |= backward;
}

bool qn_lower_find_labels(struct qn_sim_lowering *l)
{
    const struct qn_isa_program *code = &l->program->code;
    unsigned count = l->builder.ir.variable_count = QN_VAR_WAKE + l->flow.wake_mask_count;
    l->values = calloc(count, sizeof(*l->values));
    l->dirty = calloc(count, sizeof(*l->dirty));
    l->labels = calloc(code->count, sizeof(*l->labels));
    if (!l->values || !l->dirty || !l->labels)
        return false;

    for (uint32_t i = 0; i < code->count; i++) {
        enum qn_op op = code->instrs[i].op;
        if (qn_op_is_jump(op))
            use_label(l, code->targets[i], code->targets[i] <= i);
        if (op == QN_OP_CALL)
            use_label(l, i + 1, true);
    }
    for (unsigned i = 0; i < count; i++)
        l->values[i] = zero_for(l, i);
    qn_lower_set(l, QN_VAR_ACTIVE, launched(l));
    return true;
}

/* Prepares to go to an instruction's label. */
static void leave_for(struct qn_sim_lowering *l, uint32_t index)
{
    struct qn_lower_label *label = &l->labels[index];
    unsigned count = l->builder.ir.variable_count;
    flush(l, index);
    if (label->backward)
        return;

    if (label->values) {
        for (unsigned i = 0; i < count; i++)
            label->values[i] = label->values[i] == l->values[i] ? l->values[i] : 0;
    } else if ((label->values = malloc(count * sizeof(qn_value)))) {
        memcpy(label->values, l->values, count * sizeof(qn_value));
    } else {
        l->builder.failed = true;
    }
}

void qn_lower_label(struct qn_sim_lowering *l)
{
    struct qn_lower_label *label = &l->labels[l->index];
    if (!label->used)
        return;
    if (l->reachable)
        leave_for(l, l->index);
    else if (!label->backward && !label->values)
        return;

    EFFECT(.op = QN_IR_LABEL, .imm = label->number);
    resume(l, l->index, label->values);
    free(label->values);
    label->values = NULL;
}

/* The watchdog counts a loop's text on each pass, and a callee's on each call. */
static uint32_t jump_cost(const struct qn_sim_lowering *l, uint32_t target)
{
    const struct qn_isa_program *code = &l->program->code;
    uint32_t last = target;
    if (l->instr->op != QN_OP_CALL)
        return l->instr->op != QN_OP_RET && target <= l->index ? l->index - target + 1 : 0;
    while (last + 1 < code->count && code->instrs[last].op != QN_OP_RET)
        last++;
    return last - target + 1;
}

static void jump(struct qn_sim_lowering *l, enum qn_ir_op op, qn_value mask, uint32_t target)
{
    uint32_t cost = jump_cost(l, target);
    leave_for(l, target);
    if (cost)
        EFFECT(.op = QN_IR_SPEND, .imm = l->index, .cost = cost);
    EFFECT(.op = op, .src = {mask}, .imm = l->labels[target].number);
    l->reachable = op != QN_IR_JUMP;
}

void qn_lower_yield(struct qn_sim_lowering *l)
{
    uint32_t label = l->builder.ir.label_count++;
    flush(l, l->index);
    EFFECT(.op = QN_IR_YIELD, .imm = label);
    EFFECT(.op = QN_IR_LABEL, .imm = label);
    resume(l, l->index, NULL);
    l->builder.ir.yields = true;
}

/* The hazard checker has proved that calls do not nest, and that a return has its call. */
static void lower_call(struct qn_sim_lowering *l)
{
    qn_lower_set(l, QN_VAR_RETURN, INT(l->index));
    jump(l, QN_IR_JUMP, 0, l->program->code.targets[l->index]);
}

static void lower_return(struct qn_sim_lowering *l)
{
    const struct qn_isa_program *code = &l->program->code;
    for (uint32_t i = 0; i < code->count; i++) {
        if (code->instrs[i].op == QN_OP_CALL)
            jump(l, QN_IR_JUMP_ANY, OP2(EQ, qn_lower_get(l, QN_VAR_RETURN), INT(i)), i + 1);
    }
}

static void lower_branch(struct qn_sim_lowering *l)
{
    const struct qn_isa_program *code = &l->program->code;
    int64_t to_B = code->offsets_B[l->index] + l->instr->displacement_B;
    if (to_B < 0 || to_B >= code->size_B)
        qn_lower_call(l, QN_CALL_LATCH);
    else
        jump(l, l->instr->op == QN_OP_JMP_ANY ? QN_IR_JUMP_ANY : QN_IR_JUMP_NONE,
             qn_lower_active(l), code->targets[l->index]);
}

static void lower_stop(struct qn_sim_lowering *l)
{
    EFFECT(.op = QN_IR_STOP);
    l->reachable = false;
}

/* ---- The execution mask ---- */

/* The lanes that the instruction stops, if they are active. */
static qn_value stopping_lanes(struct qn_sim_lowering *l)
{
    const struct qn_instr *instr = l->instr;
    if (instr->op == QN_OP_ELSE || instr->op == QN_OP_POP)
        return TRUTH(instr->op == QN_OP_ELSE);
    qn_value holds = OP2(XOR, qn_lower_read_predicate(l), TRUTH(instr->invert));
    return instr->op == QN_OP_BREAK ? holds : NOT(holds);
}

/* The model of the hardware: a counter for each lane, which is 0 while it is active. */
static void step_counters(struct qn_sim_lowering *l)
{
    enum qn_op op = l->instr->op;
    qn_value counter = qn_lower_get(l, QN_VAR_COUNTER), levels = INT(l->instr->levels);
    qn_value asleep = counter;
    if (op == QN_OP_IF)
        asleep = OP2(ADD, counter, levels);
    else if (op == QN_OP_ELSE)
        asleep = OP3(SELECT, OP2(EQ, counter, INT(1)), INT(0), counter);
    else if (op == QN_OP_POP)
        asleep = OP3(SELECT, OP2(ULT, counter, levels), INT(0), OP2(SUB, counter, levels));

    qn_value stopped = op == QN_OP_IF || op == QN_OP_ELSE ? INT(1) : levels;
    qn_value awake = OP3(SELECT, stopping_lanes(l), stopped, INT(0));
    counter = OP3(SELECT, OP2(EQ, counter, INT(0)), awake, asleep);
    qn_lower_set(l, QN_VAR_COUNTER, counter);
    qn_lower_set(l, QN_VAR_ACTIVE, OP2(AND, launched(l), OP2(EQ, counter, INT(0))));
}

/* The same for regular flow: sleepers wait in the mask of the instruction that will wake them. */
static void step_masks(struct qn_sim_lowering *l)
{
    const struct qn_flow_step *step = &l->flow.steps[l->index];
    qn_value active = qn_lower_active(l), stopping = stopping_lanes(l), woken = TRUTH(false);
    if (step->wake_mask != QN_NO_WAKE) {
        woken = qn_lower_get(l, QN_VAR_WAKE + step->wake_mask);
        qn_lower_set(l, QN_VAR_WAKE + step->wake_mask, TRUTH(false));
    }
    if (step->sends_to != QN_NO_WAKE) {
        unsigned variable = QN_VAR_WAKE + l->flow.steps[step->sends_to].wake_mask;
        qn_value earlier = step->joins ? qn_lower_get(l, variable) : TRUTH(false);
        qn_lower_set(l, variable, OP2(OR, earlier, OP2(AND, active, stopping)));
    }
    qn_lower_set(l, QN_VAR_ACTIVE, OP2(OR, OP2(AND, active, NOT(stopping)), woken));
}

bool qn_lower_control(struct qn_sim_lowering *l)
{
    switch (l->instr->op) {
    case QN_OP_IF:
    case QN_OP_ELSE:
    case QN_OP_WHILE:
    case QN_OP_BREAK:
    case QN_OP_POP:
        if (l->flow.irregular)
            step_counters(l);
        else if (l->flow.steps)
            step_masks(l);
        return true;
    case QN_OP_JMP_ANY:
    case QN_OP_JMP_NONE:
        lower_branch(l);
        return true;
    case QN_OP_CALL:
        lower_call(l);
        return true;
    case QN_OP_RET:
        lower_return(l);
        lower_stop(l);
        return true;
    case QN_OP_STOP:
        lower_stop(l);
        return true;
    case QN_OP_ALLOC:
    case QN_OP_TARGET:
    case QN_OP_FRAME:
        qn_lower_call(l, QN_CALL_LATCH);
        return true;
    default:
        /* Every result is ready at once; the hazard checker has proved that the waits are there. */
        return l->instr->op == QN_OP_WAIT;
    }
}
