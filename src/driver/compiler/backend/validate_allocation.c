/* Checks register and frame allocation, with none of the allocator's own data.
 *
 * It works out what each register and spill word holds on every path, and demands that each
 * operand finds there the value that it names.
 */
#include <string.h>

#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

/* A state lists the registers' values and then, for each frame word, its spill slot plus 1. */
struct checker {
    struct qn_ir *ir;
    unsigned places;
    uint32_t **entries; /* NULL for a block that has not been reached. */
    uint32_t *state;
    bool reporting;
};

static void check_place(struct qn_ir *ir, const struct qn_ref *refs, unsigned count,
                        struct qn_constraint constraint)
{
    if (refs->file != QN_FILE_GPR)
        return;
    for (unsigned w = 0; w < count; w++) {
        if (refs[w].reg != refs->reg + w)
            qn_ir_fail(ir, "the tuple that starts with %%%u is not in a row", refs->value);
    }
    if (refs->reg + count > MIN2(ir->register_limit, constraint.low ? QN_LOW_GPRS : QN_NUM_GPRS))
        qn_ir_fail(ir, "%%%u is out of reach in r%u", refs->value, refs->reg);
    if (constraint.even && refs->reg % 2)
        qn_ir_fail(ir, "%%%u needs an even register", refs->value);
}

static void check_constraints(struct qn_ir *ir, struct qn_ir_instr *instr)
{
    struct qn_constraint constraint = qn_dest_constraint(instr);

    check_place(ir, instr->dest, instr->dest_count, constraint);
    for (unsigned i = 0; i < instr->src_count && instr->op != QN_IR_PHI;
         i += qn_tuple_size(instr, i)) {
        check_place(ir, &instr->src[i], qn_tuple_size(instr, i),
                    qn_src_constraint(instr, instr->src[i].operand));
    }
    qn_foreach_value_src(src, instr) {
        if (constraint.apart && src->reg == instr->dest[0].reg)
            qn_ir_fail(ir, "%%%u overwrites a source too early", instr->dest[0].value);
    }
}

static void expect(struct checker *c, const struct qn_ir_instr *instr, unsigned reg, uint32_t value)
{
    if (c->reporting && c->state[reg] != value) {
        qn_ir_fail(c->ir, "%s in block %u does not find %%%u in r%u", qn_ir_op_name(instr->op),
                   instr->block->index, value, reg);
    }
}

static void run_instr(struct checker *c, struct qn_ir_instr *instr)
{
    uint32_t *frame = c->state + QN_NUM_GPRS;

    qn_foreach_value_src(src, instr)
        expect(c, instr, src->reg, src->value);
    if (instr->op == QN_OP_FILL && c->reporting &&
        frame[instr->src->value] != instr->spill_slot + 1)
        qn_ir_fail(c->ir, "frame word %u has lost its spilled value", instr->src->value);

    qn_foreach_value_src(src, instr) {
        if (qn_src_constraint(instr, src->operand).destroyed)
            c->state[src->reg] = QN_NO_VALUE;
    }
    if (instr->op == QN_IR_CALL)
        memset(c->state, QN_NO_VALUE, instr->callee->registers * sizeof(*c->state));
    qn_foreach_value_dest(dest, instr)
        c->state[dest->reg] = dest->value;
    if (instr->op == QN_OP_SAVE)
        frame[instr->dest->value] = instr->spill_slot + 1;
}

/* Returns whether less is now known at the successor's entry. */
static bool follow_edge(struct checker *c, const struct qn_block *block, struct qn_block *successor)
{
    uint32_t **entry = &c->entries[successor->index];
    bool changed = !*entry;

    qn_foreach_phi(phi, successor)
        expect(c, phi, phi->dest[0].reg, phi->src[qn_predecessor_index(successor, block)].value);
    if (!*entry) {
        *entry = QN_IR_ARRAY(c->ir, uint32_t, c->places);
        memcpy(*entry, c->state, c->places * sizeof(uint32_t));
    }
    for (unsigned i = 0; i < c->places; i++) {
        if ((*entry)[i] != c->state[i] && (*entry)[i] != QN_NO_VALUE) {
            (*entry)[i] = QN_NO_VALUE;
            changed = true;
        }
    }
    return changed;
}

static bool run_blocks(struct checker *c)
{
    bool changed = false;

    qn_foreach_block(block, c->ir) {
        if (!c->entries[block->index])
            continue;
        memcpy(c->state, c->entries[block->index], c->places * sizeof(uint32_t));
        qn_foreach_instr(instr, block) {
            if (instr->op == QN_IR_PHI)
                c->state[instr->dest[0].reg] = instr->dest[0].value;
            else
                run_instr(c, instr);
        }
        for (unsigned s = 0; s < 2 && block->successors[s]; s++)
            changed |= follow_edge(c, block, block->successors[s]);
    }
    return changed;
}

void qn_validate_allocation(struct qn_ir *ir)
{
    struct checker c = {
        .ir = ir,
        .places = QN_NUM_GPRS + ir->frame_words - ir->scratch_words,
        .entries = QN_IR_ARRAY(ir, uint32_t *, ir->block_count),
    };

    qn_foreach_instr_in(instr, ir)
        check_constraints(ir, instr);
    if (ir->error)
        return;

    c.state = QN_IR_ARRAY(ir, uint32_t, c.places);
    c.entries[0] = QN_IR_ARRAY(ir, uint32_t, c.places);
    while (run_blocks(&c))
        continue;
    c.reporting = true;
    run_blocks(&c);
}
