/* Finds each register's last read on every path of a lane, where it may be released. Phis have
 * become copies on the edges by now, and go. */
#include "driver/compiler/backend/passes.h"

static qn_regs walk_back(struct qn_block *block)
{
    qn_regs live = block->live_out_regs;

    qn_foreach_instr_reverse(instr, block) {
        if (instr->op == QN_IR_PHI) {
            list_del(&instr->link);
            continue;
        }
        instr->live_after = live;
        qn_foreach_value_dest(dest, instr)
            live &= ~qn_reg_bit(dest->reg);
        qn_foreach_value_src(src, instr)
            src->last = !(live & qn_reg_bit(src->reg));
        qn_foreach_value_src(src, instr)
            live |= qn_reg_bit(src->reg);
    }
    return live;
}

void qn_mark_releases(struct qn_ir *ir)
{
    for (bool again = true; again;) {
        again = false;
        for (unsigned b = ir->block_count; b-- > 0;) {
            struct qn_block *block = ir->blocks[b];
            qn_regs live_in = walk_back(block);

            for (unsigned p = 0; p < block->predecessor_count; p++) {
                struct qn_block *predecessor = block->predecessors[p];

                again |= predecessor->index >= b && (live_in & ~predecessor->live_out_regs);
                predecessor->live_out_regs |= live_in;
            }
        }
    }
}
