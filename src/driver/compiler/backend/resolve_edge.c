/* Turns the copies that must all happen at once on an edge into a sequence of moves. */
#include "driver/compiler/backend/allocate.h"

struct copies {
    struct qn_cursor at;
    const uint32_t *value; /* By destination. */
    uint8_t from[QN_NUM_GPRS];
    uint8_t readers[QN_NUM_GPRS];
    qn_regs pending;
};

/* Makes the copy to `reg` if nothing still reads that, and then those that this frees. */
static void copy_chain(struct copies *c, unsigned reg)
{
    while ((c->pending & qn_reg_bit(reg)) && !c->readers[reg]) {
        qn_build_copy(c->at, c->value[reg], reg, c->from[reg]);
        c->pending &= ~qn_reg_bit(reg);
        reg = c->from[reg];
        c->readers[reg]--;
    }
}

static unsigned reader_of(const struct copies *c, unsigned reg)
{
    qn_regs rest = c->pending;

    while (c->from[qn_first_reg(rest)] != reg)
        rest &= rest - 1;
    return qn_first_reg(rest);
}

/* Only cycles are left. The spiller has kept a register spare to open them. */
static void break_cycle(struct copies *c, unsigned spare)
{
    unsigned reg = qn_first_reg(c->pending), reader = reader_of(c, reg);

    qn_build_copy(c->at, c->value[reader], spare, reg);
    c->from[reader] = (uint8_t)spare;
    c->readers[spare] = 1;
    c->readers[reg] = 0;
    copy_chain(c, reg);
}

void qn_copy_at_once(struct qn_cursor at, const struct qn_assignment *from,
                     const struct qn_assignment *to)
{
    const struct qn_ir *ir = at.ir;
    struct copies c = {.at = at, .value = to->held};
    qn_regs spare = 0;

    for (unsigned reg = 0; reg < ir->register_limit; reg++) {
        if (!c.value[reg]) {
            spare |= qn_reg_bit(reg);
        } else if (from->held[reg] != c.value[reg]) {
            c.from[reg] = (uint8_t)qn_find_register(from, c.value[reg]);
            c.readers[c.from[reg]]++;
            c.pending |= qn_reg_bit(reg);
        }
    }
    for (qn_regs rest = c.pending; rest; rest &= rest - 1)
        copy_chain(&c, qn_first_reg(rest));
    while (c.pending)
        break_cycle(&c, qn_first_reg(spare));
}

void qn_resolve_edge(struct qn_ir *ir, struct qn_block *block, const struct qn_assignment *from,
                     const struct qn_assignment *to)
{
    struct qn_block *successor = block->successors[0];
    unsigned edge = qn_predecessor_index(successor, block);
    struct qn_assignment wanted = *to;

    qn_foreach_phi(phi, successor) {
        phi->src[edge].reg = phi->dest[0].reg;
        wanted.held[phi->dest[0].reg] = phi->src[edge].value;
    }
    qn_copy_at_once(qn_at_end(ir, block), from, &wanted);
}
