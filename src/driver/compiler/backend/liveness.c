/* Finds which SSA values one lane may still read, at the edges of blocks and at each operand.
 *
 * Each value is followed up from its uses to its definition, so the work is in proportion to the
 * live sets themselves, and not to the blocks times the values.
 */
#include "driver/compiler/backend/ir.h"

/* A read outside the block of the definition, or by a phi at the end of any block. */
struct use {
    struct qn_block *block;
    bool at_end;
    struct use *next;
};

struct value {
    const struct qn_block *home;
    struct use *uses;
    const struct qn_block *live_in_walk; /* The block in whose backward walk it is now live. */
};

struct liveness {
    struct qn_ir *ir;
    struct value *values;
    struct qn_block **stack;
    unsigned depth;
};

/* Values come in rising order, so only the last can be a repeat. Returns whether it is new. */
static bool add_live(struct qn_ir *ir, struct qn_live_set *set, uint32_t id)
{
    if (set->count && set->values[set->count - 1] == id)
        return false;
    set->values = qn_ir_grow(ir, set->values, set->count, sizeof(*set->values));
    set->values[set->count++] = id;
    return true;
}

static void live_at_entry(struct liveness *l, struct qn_block *block, uint32_t id)
{
    if (add_live(l->ir, &block->live_in, id))
        l->stack[l->depth++] = block;
}

static void live_at_end(struct liveness *l, struct qn_block *block, uint32_t id)
{
    if (add_live(l->ir, &block->live_out, id) && l->values[id].home != block)
        live_at_entry(l, block, id);
}

static void follow_value(struct liveness *l, uint32_t id)
{
    for (const struct use *use = l->values[id].uses; use; use = use->next) {
        if (use->at_end)
            live_at_end(l, use->block, id);
        else
            live_at_entry(l, use->block, id);
    }
    while (l->depth) {
        const struct qn_block *block = l->stack[--l->depth];

        for (unsigned p = 0; p < block->predecessor_count; p++)
            live_at_end(l, block->predecessors[p], id);
    }
}

static void note_operands(struct liveness *l, struct qn_ir_instr *instr)
{
    bool is_phi = instr->op == QN_IR_PHI;

    qn_foreach_value_src(src, instr) {
        struct value *value = &l->values[src->value];

        if (!is_phi && value->home == instr->block)
            continue;

        struct use *use = QN_IR_ARRAY(l->ir, struct use, 1);

        *use = (struct use){is_phi ? instr->block->predecessors[src - instr->src] : instr->block,
                            is_phi, value->uses};
        value->uses = use;
    }
    qn_foreach_value_dest(dest, instr)
        l->values[dest->value].home = instr->block;
}

static void mark_last_uses(struct value *values, struct qn_block *block)
{
    qn_foreach_live(id, block->live_out)
        values[*id].live_in_walk = block;
    qn_foreach_instr_reverse(instr, block) {
        qn_foreach_value_dest(dest, instr)
            dest->last = values[dest->value].live_in_walk != block;
        if (instr->op == QN_IR_PHI)
            continue;
        qn_foreach_value_src(src, instr)
            src->last = values[src->value].live_in_walk != block;
        qn_foreach_value_src(src, instr)
            values[src->value].live_in_walk = block;
    }
}

void qn_compute_liveness(struct qn_ir *ir)
{
    struct liveness l = {
        .ir = ir,
        .values = QN_IR_ARRAY(ir, struct value, ir->value_count),
        .stack = QN_IR_ARRAY(ir, struct qn_block *, ir->block_count),
    };

    qn_foreach_block(block, ir) {
        block->live_in = block->live_out = (struct qn_live_set){0};
        qn_foreach_instr(instr, block)
            note_operands(&l, instr);
    }
    for (uint32_t id = 0; id < ir->value_count; id++)
        follow_value(&l, id);
    qn_foreach_block(block, ir)
        mark_last_uses(l.values, block);
}
