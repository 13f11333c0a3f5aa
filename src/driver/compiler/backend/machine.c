/* The hardware's demands on operands and ordering, and the way to the encoder. */
#include "driver/compiler/backend/machine.h"

#include "base/debug.h"

/* Stand-ins for registers that are yet to be allocated: each operand gets a run of its own. */
#define PROBE_STRIDE QN_MAX_DESTS

struct qn_constraint qn_src_constraint(const struct qn_ir_instr *instr, unsigned operand)
{
    switch (instr->op) {
    case QN_OP_FMULPROJ:
    case QN_OP_PLD:
        return (struct qn_constraint){.low = true};
    case QN_OP_PST:
        return (struct qn_constraint){.low = true, .destroyed = operand == QN_SRC_DATA};
    case QN_OP_TGST:
        return (struct qn_constraint){.destroyed = operand == QN_SRC_DATA};
    case QN_OP_ATOM:
    case QN_OP_TGATOM:
    case QN_OP_SAVE:
    case QN_OP_BALLOT:
        return (struct qn_constraint){.destroyed = true};
    case QN_OP_SHUFFLE:
        return (struct qn_constraint){.low = operand == 1};
    case QN_OP_ISUB:
        return (struct qn_constraint){.even = instr->dest_count > 1};
    case QN_OP_IPOS:
        return (struct qn_constraint){.even = true, .destroyed = true};
    default:
        return (struct qn_constraint){0};
    }
}

struct qn_constraint qn_dest_constraint(const struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_MOV:
        return (struct qn_constraint){.low = instr->src[0].file == QN_FILE_IMM};
    case QN_OP_GETSR:
    case QN_OP_FMULPROJ:
    case QN_OP_TEX:
    case QN_OP_PLD:
        return (struct qn_constraint){.low = true};
    case QN_OP_CUBE:
        return (struct qn_constraint){.low = instr->dest_count > 1};
    case QN_OP_FADD:
    case QN_OP_HADD:
    case QN_OP_HMUL:
    case QN_OP_HFMA:
        return (struct qn_constraint){.low = instr->dest[0].part != QN_WHOLE};
    case QN_OP_LD:
    case QN_OP_TGLD: {
        bool cleared_first = instr->dest[0].part != QN_WHOLE;

        return (struct qn_constraint){.low = cleared_first, .apart = cleared_first};
    }
    case QN_OP_IMAD:
    case QN_OP_ISUB:
    case QN_OP_UNPACKN:
        return (struct qn_constraint){.even = instr->dest_count > 1};
    case QN_OP_TLD:
    case QN_OP_TGATOM:
    case QN_IR_PACK_HALVES:
    case QN_IR_PACK_BYTES:
        return (struct qn_constraint){.apart = true};
    default:
        return (struct qn_constraint){0};
    }
}

unsigned qn_tuple_size(const struct qn_ir_instr *instr, unsigned first)
{
    unsigned end = first + 1;

    while (end < instr->src_count && instr->src[end].operand == instr->src[first].operand)
        end++;
    return end - first;
}

bool qn_needs_placing(const struct qn_ir_instr *instr, unsigned first)
{
    if (instr->src[first].file != QN_FILE_GPR)
        return false;

    struct qn_constraint constraint = qn_src_constraint(instr, instr->src[first].operand);

    return constraint.low || constraint.even || constraint.destroyed ||
           qn_tuple_size(instr, first) > 1;
}

unsigned qn_extra_registers(const struct qn_ir_instr *instr)
{
    /* One more opens a cycle of copies. */
    if (instr->op == QN_IR_CALL)
        return instr->callee->registers + 1;

    unsigned extra = instr->dest[0].file == QN_FILE_GPR ? instr->dest_count : 0;

    for (unsigned i = 0; i < instr->src_count; i += qn_tuple_size(instr, i)) {
        if (qn_needs_placing(instr, i))
            extra += qn_tuple_size(instr, i);
    }
    return extra;
}

bool qn_has_side_effects(const struct qn_ir_instr *instr)
{
    return instr->dest[0].file != QN_FILE_GPR || instr->op == QN_OP_ATOM ||
           instr->op == QN_OP_TGATOM;
}

bool qn_is_ordered(const struct qn_ir_instr *instr)
{
    switch (instr->op) {
    case QN_OP_LD:
        return !instr->reorderable;
    case QN_OP_GETSR:
        return instr->hw.sr == QN_SR_HELPER; /* Kills and tests change it. */
    case QN_OP_TGLD:
    case QN_OP_PLD:
    case QN_OP_TLD:
    case QN_IR_RESULT:
        return true;
    case QN_OP_VARY:
        return false;
    default:
        return qn_has_side_effects(instr) && instr->dest[0].file != QN_FILE_UNIFORM;
    }
}

bool qn_is_asynchronous(const struct qn_ir_instr *instr)
{
    if (instr->dest[0].file == QN_FILE_PUB)
        return true;
    if (instr->op == QN_OP_ATOM || instr->op == QN_OP_TGATOM)
        return instr->dest_count > 0;
    return instr->op < QN_NUM_OPS && qn_op_info((enum qn_op)instr->op)->asynchronous;
}

/* An operand of `words` words from `ref` on, which is in `reg` if it is a register. */
static struct qn_operand to_operand(const struct qn_ref *ref, unsigned reg, unsigned words,
                                    bool is_64_bit)
{
    enum qn_file file = ref->promote ? QN_FILE_GPR : ref->file;
    struct qn_operand operand = {.file = (uint8_t)file, .bits = 32, .count = 1};

    if (file == QN_FILE_NONE)
        return (struct qn_operand){0};
    operand.abs = ref->abs;
    operand.neg = ref->neg;
    operand.sext = ref->sext;
    if (file == QN_FILE_IMM) {
        operand.value = ref->value;
        return operand;
    }
    operand.value = 2 * (file == QN_FILE_GPR ? reg : ref->value) + (ref->part == QN_HIGH_HALF);
    if (ref->part != QN_WHOLE)
        operand.bits = 16;
    else if (is_64_bit && words == 2)
        operand.bits = 64;
    else
        operand.count = (uint8_t)words;
    return operand;
}

static unsigned probe_register(struct qn_constraint constraint, unsigned position)
{
    return (constraint.low ? QN_LOW_GPRS / 2 : QN_LOW_GPRS) + PROBE_STRIDE * position;
}

static struct qn_instr convert(const struct qn_ir_instr *instr, bool probing)
{
    struct qn_instr hw = instr->hw;

    const bool subtracts_pairs = instr->op == QN_OP_ISUB && instr->dest_count == 2;

    hw.op = (enum qn_op)instr->op;
    if (instr->dest_count) {
        unsigned reg =
            probing ? probe_register(qn_dest_constraint(instr), QN_MAX_SRCS) : instr->dest[0].reg;

        hw.dst = to_operand(instr->dest, reg, instr->dest_count,
                            instr->op == QN_OP_IMAD || subtracts_pairs);
    }
    for (unsigned i = 0, words; i < instr->src_count; i += words) {
        const struct qn_ref *src = &instr->src[i];
        struct qn_constraint constraint = qn_src_constraint(instr, src->operand);
        struct qn_operand *operand = &hw.src[src->operand];

        words = qn_tuple_size(instr, i);
        *operand =
            to_operand(src, probing ? probe_register(constraint, src->operand) : src->reg, words,
                       subtracts_pairs || (src->operand == QN_SRC_BASE &&
                                           src->file != QN_FILE_PUB && instr->op != QN_OP_MMA));
        if (operand->file != QN_FILE_GPR)
            continue;
        operand->release = true;
        for (unsigned w = 0; w < words && !constraint.destroyed; w++)
            operand->release &= src[w].last;
        operand->hint = !operand->release;
    }
    return hw;
}

struct qn_instr qn_to_machine(const struct qn_ir_instr *instr)
{
    return convert(instr, false);
}

static unsigned preferred_forms(void)
{
    return qn_debug(QN_DEBUG_PROVEN) ? QN_ENCODE_CONFORMANT : QN_ENCODE_PROVEN;
}

unsigned qn_encode_best(const struct qn_instr *hw, uint8_t bytes[QN_MAX_INSTR_B])
{
    unsigned size_B = qn_encode(hw, preferred_forms(), bytes);

    return size_B ? size_B : qn_encode(hw, QN_ENCODE_PROVEN, bytes);
}

static unsigned size_B(const struct qn_ir_instr *instr, bool probing, unsigned forms)
{
    struct qn_instr hw = convert(instr, probing);
    uint8_t bytes[QN_MAX_INSTR_B];

    if (probing && qn_is_asynchronous(instr))
        hw.slot = QN_PUBLICATION_SLOT;
    /* The registers that a returning atomic writes are those of the instruction after it. */
    if (instr->op == QN_OP_ATOM && instr->dest_count)
        hw.dst = qn_operand_at(QN_FILE_FRAME, 0, 32);
    return qn_encode(&hw, forms, bytes);
}

unsigned qn_encoded_size_B(const struct qn_ir_instr *instr)
{
    return size_B(instr, false, preferred_forms());
}

bool qn_is_encodable(const struct qn_ir_instr *instr)
{
    return size_B(instr, true, preferred_forms()) != 0;
}

bool qn_is_encodable_at_all(const struct qn_ir_instr *instr)
{
    return size_B(instr, true, QN_ENCODE_PROVEN) != 0;
}
