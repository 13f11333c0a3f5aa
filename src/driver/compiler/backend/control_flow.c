/* Turns the blocks into one run of instructions that steer the execution mask. */
#include "base/debug.h"
#include "driver/compiler/backend/passes.h"

#define IF_PREDICATE 0
#define BREAK_PREDICATE 1 /* The only one that a break is known to read. */

/* Jumping over code that no lane runs pays from this cost up. */
#define COST_WORTH_SKIPPING 8

struct lowering {
    struct qn_ir *ir;
    struct qn_cursor out;
    unsigned *costs; /* Of all the blocks before each. */
};

/* The innermost loop. */
struct loop {
    unsigned mask_depth; /* Of its body. */
};

static void lower_blocks(struct lowering *l, unsigned first, unsigned end, const struct loop *loop);

static struct qn_ir_instr *add(struct lowering *l, unsigned op)
{
    return qn_build(l->out, op, 0, 0, NULL);
}

static struct qn_ir_instr *add_mask_op(struct lowering *l, enum qn_op op, unsigned levels,
                                       unsigned predicate)
{
    struct qn_ir_instr *instr = add(l, op);

    instr->hw.levels = (uint8_t)levels;
    instr->hw.predicate = (uint8_t)predicate;
    return instr;
}

static bool is_worth_skipping(const struct lowering *l, unsigned first, unsigned end)
{
    return l->costs[end] - l->costs[first] >= COST_WORTH_SKIPPING;
}

/* Whether the blocks are one with no instructions that ends as `exit` says. */
static bool is_bare(const struct lowering *l, unsigned first, unsigned end, enum qn_exit exit)
{
    return end == first + 1 && l->costs[end] == l->costs[first] &&
           l->ir->blocks[first]->exit == exit;
}

static void add_break(struct lowering *l, const struct qn_block *block, const struct loop *loop)
{
    add_mask_op(l, QN_OP_BREAK, QN_LOOP_LEVELS + block->mask_depth - loop->mask_depth,
                BREAK_PREDICATE);
}

/* A break always reads its predicate. Any register that holds something equals itself. */
static void lower_break(struct lowering *l, const struct qn_block *block, const struct loop *loop)
{
    struct qn_ref any = qn_ref_to(QN_FILE_GPR, QN_NO_VALUE), zero = qn_const(0);

    if (block->live_out_regs)
        any.reg = (uint8_t)qn_first_reg(block->live_out_regs);
    else
        qn_build_to(l->out, QN_OP_MOV, any, 1, &zero);

    struct qn_ir_instr *always = QN_BUILD(l->out, QN_OP_PCMP, 0, any, any);

    always->hw.cc = QN_CC_IEQ;
    always->hw.predicate = BREAK_PREDICATE;
    add_break(l, block, loop);
}

/* An if that only breaks is the break's own condition, which has run but in no conformance run.
 * No jump from here out of the loop has, so the last round goes on to its end with no lane. */
static bool lower_conditional_break(struct lowering *l, const struct qn_block *header,
                                    const struct loop *loop)
{
    unsigned then_index = header->index + 1;
    struct qn_ir_instr *test = qn_last_instr(l->out.block);
    bool in_then = is_bare(l, then_index, header->else_index, QN_EXIT_BREAK);

    if (!loop || (!in_then && !is_bare(l, header->else_index, header->merge_index, QN_EXIT_BREAK)))
        return false;

    unsigned other = in_then ? header->else_index : then_index;
    unsigned other_end = in_then ? header->merge_index : header->else_index;

    test->hw.predicate = BREAK_PREDICATE;
    test->hw.invert ^= !in_then;
    add_break(l, header, loop);

    for (unsigned b = other; b < other_end; b++)
        l->ir->blocks[b]->mask_depth -= QN_IF_LEVELS;
    lower_blocks(l, other, other_end, loop);
    return true;
}

static void lower_arm(struct lowering *l, unsigned first, unsigned end, const struct loop *loop)
{
    struct qn_ir_instr *skip = is_worth_skipping(l, first, end) ? add(l, QN_OP_JMP_NONE) : NULL;

    lower_blocks(l, first, end, loop);
    if (skip)
        skip->target = add(l, QN_IR_LABEL);
}

static void lower_if(struct lowering *l, const struct qn_block *header, const struct loop *loop)
{
    bool has_then = !is_bare(l, header->index + 1, header->else_index, QN_EXIT_ONWARD);
    bool has_else = !is_bare(l, header->else_index, header->merge_index, QN_EXIT_ONWARD);

    if (!has_then && !has_else) {
        list_del(&qn_last_instr(l->out.block)->link);
        return;
    }
    if (!qn_debug(QN_DEBUG_PROVEN) && lower_conditional_break(l, header, loop))
        return;

    add_mask_op(l, QN_OP_IF, QN_IF_LEVELS, IF_PREDICATE)->hw.invert = !has_then;
    if (has_then)
        lower_arm(l, header->index + 1, header->else_index, loop);
    if (has_then && has_else)
        add_mask_op(l, QN_OP_ELSE, QN_IF_LEVELS, QN_PREDICATE_TRUE);
    if (has_else)
        lower_arm(l, header->else_index, header->merge_index, loop);
    add_mask_op(l, QN_OP_POP, QN_IF_LEVELS, 0);
}

static void lower_loop(struct lowering *l, const struct qn_block *before)
{
    const struct loop loop = {.mask_depth = before->mask_depth + QN_LOOP_LEVELS};

    /* Lanes that are already inactive must stay so through the closing pop. */
    if (before->mask_depth)
        add_mask_op(l, QN_OP_IF, QN_LOOP_LEVELS, QN_PREDICATE_TRUE);

    struct qn_ir_instr *top = add(l, QN_IR_LOOP_LABEL);

    lower_blocks(l, before->index + 1, before->merge_index, &loop);
    add(l, QN_OP_JMP_ANY)->target = top;
    add_mask_op(l, QN_OP_POP, QN_LOOP_LEVELS, 0);
}

/* The sequence that has run on silicon. */
static void lower_call(struct lowering *l, const struct qn_callee *callee)
{
    add_mask_op(l, QN_OP_IF, QN_CALL_LEVELS, QN_PREDICATE_TRUE);
    add(l, QN_OP_CALL)->callee = callee;
    add_mask_op(l, QN_OP_POP, QN_CALL_LEVELS, 0);
}

static void lower_blocks(struct lowering *l, unsigned first, unsigned end, const struct loop *loop)
{
    for (unsigned b = first; b < end;) {
        struct qn_block *block = l->ir->blocks[b];

        qn_foreach_instr(instr, block) {
            if (instr->op == QN_IR_CALL)
                lower_call(l, instr->callee);
            else
                qn_move_instr(l->out, instr);
        }
        if (block->exit == QN_EXIT_IF)
            lower_if(l, block, loop);
        else if (block->exit == QN_EXIT_LOOP)
            lower_loop(l, block);
        else if (block->exit == QN_EXIT_BREAK && loop)
            lower_break(l, block, loop);
        b = block->merge_index ? block->merge_index : b + 1;
    }
}

static unsigned block_cost(const struct qn_block *block)
{
    unsigned cost = block->exit == QN_EXIT_LOOP ? COST_WORTH_SKIPPING : 0;

    qn_foreach_instr(instr, block)
        cost += instr->op == QN_OP_TEX || instr->op == QN_OP_LD || instr->op == QN_IR_CALL
                    ? COST_WORTH_SKIPPING
                    : 1;
    return cost;
}

void qn_lower_control_flow(struct qn_ir *ir)
{
    struct qn_block *flat = QN_IR_ARRAY(ir, struct qn_block, 1);
    struct lowering l = {ir, qn_at_end(ir, flat), QN_IR_ARRAY(ir, unsigned, ir->block_count + 1)};

    list_inithead(&flat->instrs);
    qn_foreach_block(block, ir)
        l.costs[block->index + 1] = l.costs[block->index] + block_cost(block);
    lower_blocks(&l, 0, ir->block_count, NULL);
    add(&l, ir->calls.is_callee ? QN_OP_RET : QN_OP_STOP);
    ir->blocks[0] = flat;
    ir->block_count = 1;
}
