/* Keeps some values in the private frame, so that the rest fit in the registers.
 *
 * A spilled value is saved where it is defined, is in no register at the edge of a block, and is
 * filled into a new value before a use; so the program stays in SSA form with no new phis. Within
 * a block, the value that is needed last gives way (Belady's rule). A first walk only decides what
 * is spilled. The second can then always make room among those values, and rewrites the code.
 * Constants and uniforms are copied again instead of saved.
 */
#include <limits.h>

#include "driver/compiler/backend/hw_ops.h"
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

/* A save destroys its source and so needs a copy, perhaps of a value just filled. */
#define SPARE_REGISTERS 2
/* Past a fill's reach an access needs an index too, and both must be copied to low registers. */
#define FAR_SPARE_REGISTERS 5
#define NOT_IN_BLOCK (UINT_MAX / 2)
#define DEEPEST_WEIGHED_LOOP 6

struct value {
    struct qn_ir_instr *def;
    bool spilled;
    unsigned weight;   /* Its uses, those in loops counting more. */
    unsigned next_use; /* In this block. */
    uint32_t name;     /* What holds it in a register now, or QN_NO_VALUE. */
    unsigned slot;
    unsigned incoming_slot; /* Of a phi: where its predecessors put it. */
};

struct spiller {
    struct qn_ir *ir;
    struct value *values;
    unsigned value_count, budget;
    bool rewriting;
    uint32_t *resident;
    unsigned resident_count;
    unsigned *later_uses, later_use_count; /* For each operand, from the block's end up. */
};

static bool is_recopied(const struct value *value)
{
    return value->def->op == QN_OP_MOV && value->def->src[0].file != QN_FILE_GPR;
}

static void admit(struct spiller *s, uint32_t id, uint32_t name)
{
    s->values[id].name = name;
    s->resident[s->resident_count++] = id;
}

static void dismiss(struct spiller *s, uint32_t id)
{
    for (unsigned i = 0; i < s->resident_count; i++) {
        if (s->resident[i] == id) {
            s->resident[i] = s->resident[--s->resident_count];
            s->values[id].name = QN_NO_VALUE;
            return;
        }
    }
}

static uint64_t eviction_score(const struct value *value)
{
    bool is_free = value->spilled || is_recopied(value);

    if (value->next_use == NOT_IN_BLOCK)
        return (uint64_t)NOT_IN_BLOCK * 4 + (is_free ? UINT_MAX : UINT_MAX - value->weight);
    return (uint64_t)value->next_use << is_recopied(value);
}

/* Evicts values, other than those that are read at `position`, until `needed` more fit. */
static void make_room(struct spiller *s, unsigned needed, unsigned position)
{
    while (s->resident_count + needed > s->budget) {
        uint32_t victim = QN_NO_VALUE;

        for (unsigned i = 0; i < s->resident_count; i++) {
            const struct value *value = &s->values[s->resident[i]];

            if (value->next_use != position && (value->spilled || !s->rewriting) &&
                (!victim || eviction_score(value) > eviction_score(&s->values[victim])))
                victim = s->resident[i];
        }
        if (!victim) {
            qn_ir_fail(s->ir, "an instruction needs more than %u registers", s->budget);
            return;
        }
        s->values[victim].spilled = true;
        dismiss(s, victim);
    }
}

static void save(struct qn_cursor at, unsigned slot, uint32_t name)
{
    struct qn_ref value = qn_ref_to(QN_FILE_GPR, name);

    qn_build_to(at, QN_OP_SAVE, qn_ref_to(QN_FILE_FRAME, 0), 1, &value)->spill_slot = slot;
}

static uint32_t fill(struct qn_cursor at, unsigned slot)
{
    struct qn_ir_instr *instr = QN_BUILD(at, QN_OP_FILL, 1, qn_ref_to(QN_FILE_FRAME, 0));

    instr->spill_slot = slot;
    return instr->dest[0].value;
}

/* The name of a register that holds the value at the cursor. */
static uint32_t reload(struct spiller *s, struct qn_cursor at, uint32_t id)
{
    const struct value *value = &s->values[id];

    if (value->name)
        return value->name;
    if (!s->rewriting)
        return id;
    if (is_recopied(value))
        return QN_BUILD(at, QN_OP_MOV, 1, value->def->src[0])->dest[0].value;
    return fill(at, value->slot);
}

/* Numbers the instructions from 1, and finds when each operand is next read. */
static void find_uses(struct spiller *s, struct qn_block *block)
{
    unsigned position = (unsigned)list_length(&block->instrs);

    s->later_use_count = 0;
    qn_foreach_live(id, block->live_out)
        s->values[*id].next_use = NOT_IN_BLOCK;
    qn_foreach_instr_reverse(instr, block) {
        instr->index = position--;
        if (instr->op == QN_IR_PHI)
            continue;
        for (unsigned i = instr->src_count; i-- > 0;) {
            if (instr->src[i].file == QN_FILE_GPR)
                s->later_uses[s->later_use_count++] = s->values[instr->src[i].value].next_use;
        }
        qn_foreach_value_src(src, instr)
            s->values[src->value].next_use = instr->index;
    }
}

static void enter_block(struct spiller *s, struct qn_block *block)
{
    while (s->resident_count)
        s->values[s->resident[--s->resident_count]].name = QN_NO_VALUE;
    find_uses(s, block);
    qn_foreach_live(id, block->live_in) {
        if (!s->values[*id].spilled)
            admit(s, *id, *id);
    }
    qn_foreach_phi(phi, block) {
        if (!s->values[phi->dest[0].value].spilled)
            admit(s, phi->dest[0].value, phi->dest[0].value);
    }
    make_room(s, 0, 0);
}

static void visit(struct spiller *s, struct qn_ir_instr *instr)
{
    struct qn_cursor after = qn_after(s->ir, instr);

    qn_foreach_value_src(src, instr) {
        if (!s->values[src->value].name) {
            make_room(s, 1, instr->index);
            admit(s, src->value, reload(s, qn_before(s->ir, instr), src->value));
        }
    }
    make_room(s, qn_extra_registers(instr), instr->index);

    uint32_t ids[QN_MAX_PASSED_WORDS];
    unsigned count = 0;

    qn_foreach_value_src(src, instr) {
        ids[count++] = src->last ? src->value : QN_NO_VALUE;
        s->values[src->value].next_use = s->later_uses[--s->later_use_count];
        src->value = s->values[src->value].name;
    }
    while (count)
        dismiss(s, ids[--count]);

    qn_foreach_value_dest(dest, instr) {
        const struct value *value = &s->values[dest->value];

        if (!dest->last)
            admit(s, dest->value, dest->value);
        if (s->rewriting && value->spilled && !is_recopied(value))
            save(after, value->slot, dest->value);
    }
}

/* Stores the sources of spilled phis, and then fills those of the others. */
static void leave_block(struct spiller *s, struct qn_block *block)
{
    struct qn_block *successor = block->successors[0];
    unsigned edge = qn_predecessor_index(successor, block);
    struct qn_cursor end = qn_at_end(s->ir, block);

    qn_foreach_phi(phi, successor) {
        const struct value *value = &s->values[phi->dest[0].value];

        if (value->spilled && phi->src[edge].value != phi->dest[0].value)
            save(end, value->incoming_slot, reload(s, end, phi->src[edge].value));
    }
    qn_foreach_phi(phi, successor) {
        if (!s->values[phi->dest[0].value].spilled)
            phi->src[edge].value = reload(s, end, phi->src[edge].value);
    }
}

static void walk(struct spiller *s)
{
    qn_foreach_block(block, s->ir) {
        enter_block(s, block);
        qn_foreach_instr(instr, block) {
            if (instr->op != QN_IR_PHI && !s->ir->error)
                visit(s, instr);
        }
        if (s->rewriting && block->successors[0])
            leave_block(s, block);
    }
}

static void assign_slots(struct spiller *s)
{
    s->ir->spill_slots = 0;
    for (unsigned id = 0; id < s->value_count; id++) {
        struct value *value = &s->values[id];

        if (value->spilled && !is_recopied(value))
            value->slot = value->incoming_slot = s->ir->spill_slots++;
    }
    /* A phi that another one reads on the same edge must not be overwritten on that edge. */
    qn_foreach_block(block, s->ir) {
        qn_foreach_phi(phi, block) {
            qn_foreach_src(src, phi) {
                struct value *read = &s->values[src->value];

                if (read->spilled && read->def != phi && read->def->op == QN_IR_PHI &&
                    read->def->block == block && read->incoming_slot == read->slot)
                    read->incoming_slot = s->ir->spill_slots++;
            }
        }
    }
}

static void remove_spilled_phis(struct spiller *s, struct qn_block *block)
{
    struct qn_cursor top = qn_after_phis(s->ir, block);

    qn_foreach_phi(phi, block) {
        const struct value *value = &s->values[phi->dest[0].value];

        if (!value->spilled)
            continue;
        if (value->incoming_slot != value->slot)
            save(top, value->slot, fill(top, value->incoming_slot));
        list_del(&phi->link);
    }
}

/* The copies on the edges into a block may need one register more than is live. */
static unsigned block_demand(struct qn_block *block)
{
    unsigned live = block->live_in.count, most = live + 1;

    qn_foreach_instr(instr, block) {
        bool is_phi = instr->op == QN_IR_PHI;

        most = MAX2(most, live + (is_phi ? 2 : qn_extra_registers(instr)));
        qn_foreach_value_dest(dest, instr)
            live += is_phi || !dest->last;
        for (unsigned i = 0; i < instr->src_count && !is_phi; i++) {
            const struct qn_ref *src = &instr->src[i];
            bool dies = src->file == QN_FILE_GPR && src->last;

            for (unsigned j = 0; j < i && dies; j++)
                dies = instr->src[j].file != QN_FILE_GPR || instr->src[j].value != src->value;
            live -= dies;
        }
    }
    return most;
}

static bool fits(struct qn_ir *ir)
{
    qn_foreach_block(block, ir) {
        if (block_demand(block) > ir->register_limit)
            return false;
    }
    return true;
}

/* Returns the number of sources in the program. */
static unsigned weigh_values(struct spiller *s)
{
    unsigned sources = 0;

    qn_foreach_instr_in(instr, s->ir) {
        qn_foreach_value_dest(dest, instr)
            s->values[dest->value].def = instr;
        qn_foreach_value_src(src, instr)
            s->values[src->value].weight +=
                1u << 2 * MIN2(instr->block->loop_depth, DEEPEST_WEIGHED_LOOP);
        sources += instr->src_count;
    }
    return sources;
}

/* Leaves liveness up to date, for the allocator. */
void qn_spill(struct qn_ir *ir)
{
    qn_compute_liveness(ir);
    if (fits(ir))
        return;

    struct spiller s = {
        .ir = ir,
        .values = QN_IR_ARRAY(ir, struct value, ir->value_count),
        .value_count = ir->value_count,
        .budget = ir->register_limit - SPARE_REGISTERS,
        .resident = QN_IR_ARRAY(ir, uint32_t, ir->value_count),
    };

    s.later_uses = QN_IR_ARRAY(ir, unsigned, weigh_values(&s));
    walk(&s);
    assign_slots(&s);
    if (qn_first_spill_word(ir) + ir->spill_slots > QN_FILL_REACH_WORDS) {
        s.budget = ir->register_limit - FAR_SPARE_REGISTERS;
        walk(&s);
        assign_slots(&s);
    }
    s.rewriting = true;
    walk(&s);
    if (ir->error)
        return;
    qn_foreach_block(block, ir)
        remove_spilled_phis(&s, block);
    qn_remove_dead_code(ir);
    qn_compute_liveness(ir);
}
