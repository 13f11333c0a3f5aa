/* Encodes the instructions and resolves jumps. */
#include <string.h>

#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"
#include "isa/text.h"

struct emitter {
    struct qn_ir *ir;
    struct qn_machine_code *code;
};

static unsigned encode(struct qn_ir *ir, const struct qn_instr *hw, uint8_t *out)
{
    uint8_t bytes[QN_MAX_INSTR_B];
    unsigned size_B = qn_encode_best(hw, bytes);

    if (!size_B) {
        char text[QN_INSTR_TEXT_SIZE];

        qn_instr_format(hw, text);
        qn_ir_fail(ir, "no form that has run on silicon holds `%s`", text);
    }
    memcpy(out, bytes, size_B);
    return size_B;
}

static void append(struct emitter *e, const struct qn_instr *hw)
{
    e->code->size_B += encode(e->ir, hw, e->code->bytes + e->code->size_B);
    e->code->stats.instructions++;
}

/* The old value comes through the frame, to an instruction that must follow at once. */
static void append_returning_atomic(struct emitter *e, struct qn_instr atomic)
{
    struct qn_instr result = {
        .op = QN_OP_ATOMRES,
        .dst = atomic.dst,
        .src = {qn_operand_at(QN_FILE_FRAME, 0, 32)},
        .slot = atomic.slot,
        .wait = QN_WAIT(QN_PUBLICATION_SLOT),
    };

    atomic.dst = result.src[0];
    atomic.slot = QN_PUBLICATION_SLOT;
    append(e, &atomic);
    append(e, &result);
}

static void append_export(struct emitter *e, struct qn_instr export)
{
    export.slot = QN_PUBLICATION_SLOT;
    append(e, &export);
    append(e, &(struct qn_instr){
                  .op = QN_OP_REL, .rel = QN_REL_EXPORT, .wait = QN_WAIT(QN_PUBLICATION_SLOT)});
}

static void count(struct qn_code_stats *stats, struct qn_ir_instr *instr)
{
    stats->spills += instr->op == QN_OP_SAVE;
    stats->fills += instr->op == QN_OP_FILL;
    stats->loops += instr->op == QN_IR_LOOP_LABEL;
    qn_foreach_value_dest(dest, instr)
        stats->registers = MAX2(stats->registers, dest->reg + 1u);
}

/* Every load but the last in the text says that another follows. */
static void mark_loads(struct qn_block *block)
{
    bool another = false;

    qn_foreach_instr_reverse(instr, block) {
        if (instr->op == QN_OP_LD) {
            instr->hw.more = another;
            another = true;
        }
    }
}

void qn_emit(struct qn_ir *ir, void *mem_ctx, struct qn_machine_code *code)
{
    struct qn_block *block = ir->blocks[0];
    struct emitter e = {ir, code};

    /* No instruction becomes more than two. */
    *code = (struct qn_machine_code){
        .bytes = qn_ir_alloc(ir, (size_t)list_length(&block->instrs), (size_t)2 * QN_MAX_INSTR_B)};
    mark_loads(block);
    qn_foreach_instr(instr, block) {
        instr->index = code->size_B;
        count(&code->stats, instr);
        if (instr->op >= QN_NUM_OPS)
            continue;

        struct qn_instr hw = qn_to_machine(instr);

        if (instr->op == QN_OP_CALL)
            hw.displacement_B =
                (int64_t)instr->callee->offset_B - ir->calls.offset_B - code->size_B;
        if (instr->op == QN_OP_ATOM && instr->dest_count)
            append_returning_atomic(&e, hw);
        else if (instr->op == QN_OP_BLKST)
            append_export(&e, hw);
        else
            append(&e, &hw);
    }
    qn_foreach_instr(instr, block) {
        if (!instr->target)
            continue;

        struct qn_instr jump = qn_to_machine(instr);

        jump.displacement_B = (int64_t)instr->target->index - instr->index;
        encode(ir, &jump, code->bytes + instr->index);
    }
    code->bytes = ralloc_memdup(mem_ctx, code->bytes, code->size_B);
}
