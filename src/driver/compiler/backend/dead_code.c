/* Removes instructions on which no side effect depends, cycles of phis included. */
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

/* Returns whether a phi made one more value needed, which may be defined further down. */
static bool mark_needed(struct qn_ir *ir, bool *needed)
{
    bool again = false;

    for (unsigned b = ir->block_count; b-- > 0;) {
        qn_foreach_instr_reverse(instr, ir->blocks[b]) {
            instr->index = qn_has_side_effects(instr);
            qn_foreach_value_dest(dest, instr)
                instr->index |= needed[dest->value];
            if (!instr->index)
                continue;
            qn_foreach_value_src(src, instr) {
                again |= instr->op == QN_IR_PHI && instr->block->loop_depth && !needed[src->value];
                needed[src->value] = true;
            }
        }
    }
    return again;
}

void qn_remove_dead_code(struct qn_ir *ir)
{
    bool *needed = QN_IR_ARRAY(ir, bool, ir->value_count);

    while (mark_needed(ir, needed))
        continue;
    qn_foreach_instr_in(instr, ir) {
        if (!instr->index)
            list_del(&instr->link);
    }
}
