/* Lays out the private frame: the word through which atomics return, then spilled values, then
 * arrays. Spill slots that never overlap share a word. A fill reaches only the start of the frame,
 * so slots beyond that are accessed as arrays are.
 *
 * With calls, all functions must agree on where the arrays are before any knows what it spills. So
 * the arrays come second, then the spills of the callees, which share words, then the caller's. */
#include "driver/compiler/backend/passes.h"

#define ATOMIC_WORDS 1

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
}

static void access_far_spill(struct qn_ir *ir, struct qn_ir_instr *spill)
{
    bool saves = spill->op == QN_OP_SAVE;
    uint32_t word = (saves ? spill->dest : spill->src)->value;

    if (word < QN_FILL_REACH_WORDS)
        return;

    struct qn_cursor at = qn_before(ir, spill);
    struct qn_ref index = QN_BUILD(at, QN_OP_MOV, 1, qn_const(0))->dest[0];
    struct qn_ir_instr *access = saves ? QN_BUILD(at, QN_OP_PST, 0, index, spill->src[0])
                                       : qn_build_to(at, QN_OP_PLD, spill->dest[0], 1, &index);

    qn_foreach_src(src, access)
        src->operand += QN_SRC_INDEX;
    access->hw.offset = (int32_t)word;
    list_del(&spill->link);
}

unsigned qn_first_spill_word(const struct qn_ir *ir)
{
    return MAX2(ir->frame_words, ATOMIC_WORDS + ir->calls.array_words);
}

void qn_lay_out_frame(struct qn_ir *ir)
{
    bool arrays_are_first = ir->calls.callees;

    if (arrays_are_first && (ir->scratch_words || ir->spill_slots)) {
        ir->frame_words = qn_first_spill_word(ir);
        ir->scratch_words = 0;
    }
    qn_foreach_instr_in(instr, ir) {
        if (instr->op == QN_OP_ATOM && instr->dest_count)
            ir->frame_words = MAX2(ir->frame_words, ATOMIC_WORDS);
    }
    if (ir->spill_slots)
        place_spills(ir);
    if (ir->frame_words + ir->scratch_words > QN_MAX_FRAME_WORDS) {
        qn_ir_fail(ir, "local variables and arrays take %u bytes at once, and the limit is %u",
                   4 * (ir->frame_words + ir->scratch_words), 4 * QN_MAX_FRAME_WORDS);
        return;
    }
    if (!arrays_are_first && !ir->scratch_words && ir->frame_words <= QN_FILL_REACH_WORDS)
        return;

    qn_foreach_instr_in(instr, ir) {
        if (instr->op == QN_OP_PLD || instr->op == QN_OP_PST)
            instr->hw.offset += arrays_are_first ? ATOMIC_WORDS : (int32_t)ir->frame_words;
        else if (is_spill_access(instr))
            access_far_spill(ir, instr);
    }
    if (ir->frame_words > QN_FILL_REACH_WORDS)
        qn_compute_liveness(ir);
    ir->frame_words += ir->scratch_words;
}
