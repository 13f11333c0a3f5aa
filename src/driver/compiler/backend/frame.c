/* Lays out the private frame: the word through which atomics return, then spilled values, which a
 * fill reaches only near the start, then arrays. Spill slots that never overlap share a word. */
#include "driver/compiler/backend/passes.h"

#define FILL_REACH_WORDS 1024
#define LARGEST_FRAME_WORDS 8192

/* Positions count from 1 in the order of the text. */
struct slot {
    unsigned first, last;
    unsigned word;
    bool placed;
};

static bool is_spill_access(const struct qn_ir_instr *instr)
{
    return instr->op == QN_OP_SAVE || instr->op == QN_OP_FILL;
}

static void measure_slots(struct qn_ir *ir, struct slot *slots)
{
    unsigned *block_starts = QN_IR_ARRAY(ir, unsigned, ir->block_count);
    unsigned position = 1;

    qn_foreach_block(block, ir) {
        block_starts[block->index] = position++;
        qn_foreach_instr(instr, block) {
            if (!is_spill_access(instr))
                continue;

            struct slot *slot = &slots[instr->spill_slot];

            slot->first = slot->first ? slot->first : position;
            slot->last = position++;
        }
    }
    /* What enters a loop from outside must last through every pass. */
    qn_foreach_block(block, ir) {
        for (unsigned i = 0; i < ir->spill_slots && block->exit == QN_EXIT_LOOP; i++) {
            unsigned top = block_starts[block->index + 1];

            if (slots[i].first < top && slots[i].last > top)
                slots[i].last = MAX2(slots[i].last, block_starts[block->merge_index]);
        }
    }
}

static void place_spills(struct qn_ir *ir)
{
    struct slot *slots = QN_IR_ARRAY(ir, struct slot, ir->spill_slots);
    unsigned *taken_until = QN_IR_ARRAY(ir, unsigned, ir->spill_slots + 1);
    unsigned first_word = ir->frame_words;

    measure_slots(ir, slots);
    qn_foreach_instr_in(instr, ir) {
        if (!is_spill_access(instr))
            continue;

        struct slot *slot = &slots[instr->spill_slot];

        if (!slot->placed) {
            while (taken_until[slot->word] >= slot->first)
                slot->word++;
            taken_until[slot->word] = slot->last;
            slot->placed = true;
            ir->frame_words = MAX2(ir->frame_words, first_word + slot->word + 1);
        }
        (instr->op == QN_OP_SAVE ? instr->dest : instr->src)->value = first_word + slot->word;
    }
    if (ir->frame_words > FILL_REACH_WORDS)
        qn_ir_fail(ir, "more than %u values are spilled at once", FILL_REACH_WORDS);
}

void qn_lay_out_frame(struct qn_ir *ir)
{
    qn_foreach_instr_in(instr, ir) {
        if (instr->op == QN_OP_ATOM && instr->dest_count)
            ir->frame_words = 1;
    }
    if (ir->spill_slots)
        place_spills(ir);
    if (!ir->scratch_words)
        return;

    qn_foreach_instr_in(instr, ir) {
        if (instr->op == QN_OP_PLD || instr->op == QN_OP_PST)
            instr->hw.offset += (int32_t)ir->frame_words;
    }
    ir->frame_words += ir->scratch_words;
    if (ir->frame_words > LARGEST_FRAME_WORDS) {
        qn_ir_fail(ir, "arrays and spilled values take %u bytes, and the limit is %u",
                   4 * ir->frame_words, 4 * LARGEST_FRAME_WORDS);
    }
}
