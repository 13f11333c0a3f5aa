/* Finds which SSA values one lane may still read, at the edges of blocks and at each operand. */
#include <string.h>

#include "compiler/backend/ir.h"

static void gather_live_out(struct qn_block *block, unsigned words)
{
    for (unsigned s = 0; s < 2 && block->successors[s]; s++) {
        struct qn_block *successor = block->successors[s];
        unsigned edge = qn_predecessor_index(successor, block);

        for (unsigned w = 0; w < words; w++)
            block->live_out[w] |= successor->live_in[w];
        qn_foreach_phi(phi, successor) {
            if (phi->src[edge].file == QN_FILE_GPR)
                BITSET_SET(block->live_out, phi->src[edge].value);
        }
    }
}

static void step_back(struct qn_ir_instr *instr, BITSET_WORD *live)
{
    qn_foreach_value_dest(dest, instr) {
        dest->last = !BITSET_TEST(live, dest->value);
        BITSET_CLEAR(live, dest->value);
    }
    if (instr->op == QN_IR_PHI)
        return;
    qn_foreach_value_src(src, instr)
        src->last = !BITSET_TEST(live, src->value);
    qn_foreach_value_src(src, instr)
        BITSET_SET(live, src->value);
}

void qn_compute_liveness(struct qn_ir *ir)
{
    unsigned words = BITSET_WORDS(ir->value_count);
    size_t size_B = words * sizeof(BITSET_WORD);
    BITSET_WORD *live = QN_IR_ARRAY(ir, BITSET_WORD, words);

    qn_foreach_block(block, ir) {
        block->live_in = QN_IR_ARRAY(ir, BITSET_WORD, words);
        block->live_out = QN_IR_ARRAY(ir, BITSET_WORD, words);
    }
    /* One sweep settles everything but loops. */
    for (bool again = true; again;) {
        again = false;
        for (unsigned b = ir->block_count; b-- > 0;) {
            struct qn_block *block = ir->blocks[b];

            gather_live_out(block, words);
            memcpy(live, block->live_out, size_B);
            qn_foreach_instr_reverse(instr, block)
                step_back(instr, live);
            again |= b > 0 && ir->blocks[b - 1]->exit == QN_EXIT_LOOP &&
                     memcmp(live, block->live_in, size_B) != 0;
            memcpy(block->live_in, live, size_B);
        }
    }
}
