/* Turns what stood for one whole-register result into the machine instructions that make it. */
#include "driver/compiler/backend/machine.h"
#include "driver/compiler/backend/passes.h"

static struct qn_ir_instr *add_piece(struct qn_cursor at, const struct qn_ir_instr *whole,
                                     enum qn_op op, struct qn_ref dest, struct qn_ref a,
                                     struct qn_ref b)
{
    struct qn_ir_instr *piece =
        qn_build_to(at, op, dest, b.file == QN_FILE_NONE ? 1 : 2, (struct qn_ref[]){a, b});

    piece->live_after = whole->live_after;
    return piece;
}

/* The short move reaches only low registers, and no publication word. Float arithmetic is no copy:
 * it flushes. */
static void expand_move(struct qn_ir *ir, struct qn_ir_instr *move)
{
    struct qn_cursor at = qn_before(ir, move);
    struct qn_ref src = move->src[0];

    if (src.file == QN_FILE_IMM || (move->dest[0].file != QN_FILE_PUB && qn_encoded_size_B(move)))
        return;
    if (src.file == QN_FILE_GPR)
        add_piece(at, move, QN_OP_BITOP, move->dest[0], src, src)->hw.truth_table =
            QN_TT_A | QN_TT_B;
    else
        qn_build_to(at, QN_OP_BFE, move->dest[0], 3,
                    (struct qn_ref[]){src, qn_const(0), qn_const(0)})
            ->live_after = move->live_after;
    list_del(&move->link);
}

static void expand_pack(struct qn_ir *ir, struct qn_ir_instr *pack)
{
    unsigned per_half = pack->src_count / 2;

    /* The second half may read the same register again. */
    for (unsigned i = 0; i < per_half; i++) {
        for (unsigned j = per_half; j < pack->src_count; j++)
            pack->src[i].last &= pack->src[i].reg != pack->src[j].reg;
    }
    for (size_t half = 0; half < 2; half++) {
        struct qn_ref dest = qn_part_of(pack->dest[0], half ? QN_HIGH_HALF : QN_LOW_HALF);
        const struct qn_ref *src = &pack->src[half * per_half];

        if (pack->op == QN_IR_PACK_HALVES)
            add_piece(qn_before(ir, pack), pack, QN_OP_FADD, dest, src[0], qn_const_float(-0.0f));
        else
            add_piece(qn_before(ir, pack), pack, QN_OP_PACKN, dest, src[0], src[1])->hw = pack->hw;
    }
    list_del(&pack->link);
}

static void clear(struct qn_cursor at, const struct qn_ir_instr *instr, struct qn_ref dest)
{
    add_piece(at, instr, QN_OP_MOV, dest, qn_const(0), (struct qn_ref){0});
}

/* Whether the register that an instruction writes may be read as more than its low half. */
static bool is_read_whole(const struct qn_ir_instr *writer)
{
    qn_regs written = qn_reg_bit(writer->dest[0].reg);

    for (const struct qn_ir_instr *instr = writer; instr->live_after & written;) {
        if (instr == qn_last_instr(instr->block))
            return true;
        instr = list_entry(instr->link.next, struct qn_ir_instr, link);
        qn_foreach_value_src(src, instr) {
            if (src->reg == writer->dest[0].reg && src->part != QN_LOW_HALF)
                return true;
        }
        if (instr->dest[0].file == QN_FILE_GPR &&
            (written & qn_reg_range(instr->dest[0].reg, instr->dest_count)))
            break;
    }
    return false;
}

void qn_expand(struct qn_ir *ir)
{
    qn_foreach_instr_in(instr, ir) {
        switch (instr->op) {
        case QN_OP_MOV:
            expand_move(ir, instr);
            break;
        case QN_IR_PACK_HALVES:
        case QN_IR_PACK_BYTES:
            expand_pack(ir, instr);
            break;
        case QN_IR_RECEIVE:
        case QN_IR_RESULT:
        case QN_IR_SEND:
            list_del(&instr->link);
            break;
        case QN_OP_GETSR:
        case QN_OP_LD:
        case QN_OP_TGLD:
            if (instr->dest[0].part == QN_LOW_HALF)
                clear(qn_before(ir, instr), instr, qn_part_of(instr->dest[0], QN_WHOLE));
            break;
        case QN_OP_FADD:
        case QN_OP_HADD:
        case QN_OP_HMUL:
        case QN_OP_HFMA:
            if (instr->dest[0].part == QN_LOW_HALF && is_read_whole(instr))
                clear(qn_after(ir, instr), instr, qn_part_of(instr->dest[0], QN_HIGH_HALF));
            break;
        case QN_OP_CUBE:
            if (instr->hw.cube == QN_CUBE_MAJOR)
                clear(qn_after(ir, instr), instr, qn_part_of(instr->dest[1], QN_HIGH_HALF));
            break;
        default:
            break;
        }
    }
}
