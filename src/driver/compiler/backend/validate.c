/* Checks the shape of the program while it is in SSA form, and the machine code at the end. */
#include "driver/compiler/backend/passes.h"
#include "isa/check.h"

static void check_edges(struct qn_ir *ir, const struct qn_block *block)
{
    if ((block->successors[1] != NULL) != (block->exit == QN_EXIT_IF))
        qn_ir_fail(ir, "block %u has the wrong number of successors", block->index);
    for (unsigned s = 0; s < 2 && block->successors[s]; s++) {
        const struct qn_block *successor = block->successors[s];

        if (qn_predecessor_index(successor, block) == successor->predecessor_count)
            qn_ir_fail(ir, "block %u does not know its predecessor", successor->index);
        if (block->successors[1] && successor->predecessor_count > 1)
            qn_ir_fail(ir, "the edge from block %u has no room for copies", block->index);
    }
}

static void check_places(struct qn_ir *ir, const struct qn_block *block)
{
    const struct qn_ir_instr *last = qn_last_instr(block);
    bool past_phis = false;

    if (block->exit == QN_EXIT_IF && (!last || last->op != QN_OP_PCMP))
        qn_ir_fail(ir, "block %u branches without a comparison at its end", block->index);
    qn_foreach_instr(instr, block) {
        if (instr->block != block)
            qn_ir_fail(ir, "an instruction in block %u names another block", block->index);
        if (instr->op != QN_IR_PHI)
            past_phis = true;
        else if (past_phis)
            qn_ir_fail(ir, "a phi is not at the top of block %u", block->index);
        else if (instr->src_count != block->predecessor_count)
            qn_ir_fail(ir, "a phi in block %u lacks one source for each edge", block->index);
    }
}

static void check_values(struct qn_ir *ir)
{
    bool *defined = QN_IR_ARRAY(ir, bool, ir->value_count);

    qn_foreach_instr_in(instr, ir) {
        qn_foreach_value_src(src, instr) {
            if (src->value >= ir->value_count)
                qn_ir_fail(ir, "%%%u does not exist", src->value);
        }
        qn_foreach_value_dest(dest, instr) {
            if (dest->value >= ir->value_count)
                qn_ir_fail(ir, "%%%u does not exist", dest->value);
            else if (defined[dest->value])
                qn_ir_fail(ir, "%%%u is defined twice", dest->value);
            else
                defined[dest->value] = true;
        }
    }
}

void qn_validate_ssa(struct qn_ir *ir)
{
    qn_foreach_block(block, ir) {
        check_edges(ir, block);
        check_places(ir, block);
    }
    check_values(ir);
    if (ir->error)
        return;

    /* A definition dominates its uses just if the value is not live at the entry. */
    qn_compute_liveness(ir);
    qn_foreach_live(id, ir->blocks[0]->live_in)
        qn_ir_fail(ir, "%%%u can be read before it is defined", *id);
}

static void check_evidence(struct qn_ir *ir, const struct qn_machine_code *code)
{
    struct qn_instr instr;
    char text[QN_INSTR_TEXT_SIZE];

    for (unsigned at_B = 0; at_B < code->size_B && !ir->error; at_B += instr.length_B) {
        qn_decode(code->bytes + at_B, code->size_B - at_B, ir->kind == QN_ISA_PROGRAM_LAUNCH,
                  &instr);
        if (!qn_isa_evidence_is_proven(qn_instr_evidence(&instr))) {
            qn_instr_format(&instr, text);
            qn_ir_fail(ir, "`%s` has not run on silicon", text);
        }
    }
}

void qn_validate_code(struct qn_ir *ir, const struct qn_machine_code *code)
{
    struct qn_isa_program_needs needs;
    struct qn_hazard hazard;
    char text[QN_HAZARD_TEXT_SIZE];

    check_evidence(ir, code);

    /* A part makes sense only with the others, so the linker checks it. */
    if (ir->options.place != QN_WHOLE_SHADER && ir->kind != QN_ISA_PROGRAM_LAUNCH)
        return;
    if (!qn_check_own_code(ir->kind, code->bytes, code->size_B, &needs, &hazard)) {
        qn_hazard_format(&hazard, text);
        qn_ir_fail(ir, "%s", text);
    } else if (needs.pub_words.size > ir->publication_words) {
        qn_ir_fail(ir, "the code uses more publication words than it declares");
    } else if (needs.frame_B.size > 4 * ir->frame_words) {
        qn_ir_fail(ir, "the code uses more of the frame than it declares");
    }
}
