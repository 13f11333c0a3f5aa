/* Judges an instruction as a whole. hw/isa/combinations.toml says which kinds of operand have run
 * together; the rules here add the limits on modifiers and values, and only ever weaken that. */
#include "isa/forms.h"

#define PROVEN_SAMPLERS 17
#define SHORT_FMA_B 6
#define SHORT_FMA_UNIFORMS 64
#define MAX_MOVED_IMM 127
#define MOVED_IMM_GPRS 16
#define MAX_SHIFT 31

static bool is_imm(const struct qn_operand *operand)
{
    return operand->file == QN_FILE_IMM;
}

static bool is_zero(const struct qn_operand *operand)
{
    return is_imm(operand) && operand->value == 0;
}

static bool is_half(const struct qn_operand *operand)
{
    return operand->bits == 16 && !is_imm(operand);
}

static bool is_modified(const struct qn_operand *operand)
{
    return operand->abs || operand->neg;
}

static bool imm_is_at_most(const struct qn_operand *operand, unsigned most)
{
    return !is_imm(operand) || operand->value <= most;
}

/* Only those with an even mantissa have been through a conformance run. */
static bool float_imms_are_proven(const struct qn_instr *instr)
{
    for (unsigned i = 0; i < QN_MAX_SRCS; i++) {
        if (is_imm(&instr->src[i]) && qn_src_is_float(instr, i) && instr->op != QN_OP_PACKF &&
            qn_minifloat_code(instr->src[i].value & INT32_MAX) % 2)
            return false;
    }
    return true;
}

static bool move_is_proven(const struct qn_instr *instr, const struct qn_form *form)
{
    const struct qn_operand *a = &instr->src[0];
    bool takes_registers_too = form->operands[1].of_file[QN_FILE_GPR];
    if (!is_imm(a) || !takes_registers_too)
        return true;
    return a->value <= MAX_MOVED_IMM && instr->dst.value < 2 * MOVED_IMM_GPRS;
}

static bool float_add_is_proven(const struct qn_instr *instr)
{
    const struct qn_operand *b = &instr->src[1];
    return !is_imm(b) || (b->value == qn_float_bits(-0.0f) && !is_modified(b));
}

static bool fma_is_proven(const struct qn_instr *instr, const struct qn_form *form)
{
    const struct qn_operand *b = &instr->src[1], *c = &instr->src[2];
    if (form->length_B == SHORT_FMA_B && b->file == QN_FILE_UNIFORM &&
        b->value >= 2 * SHORT_FMA_UNIFORMS)
        return false;
    return imm_is_at_most(b, INT32_MAX) && imm_is_at_most(c, INT32_MAX);
}

static bool function_is_proven(const struct qn_instr *instr)
{
    const struct qn_operand *a = &instr->src[0];
    return !is_half(a) || (!is_modified(a) && !instr->sat);
}

static bool add_is_proven(const struct qn_instr *instr)
{
    const struct qn_operand *a = &instr->src[0], *b = &instr->src[1];
    return !instr->sat || a->sext == b->sext;
}

static bool multiply_is_proven(const struct qn_instr *instr)
{
    const struct qn_operand *a = &instr->src[0], *b = &instr->src[1];
    if (instr->dst.bits != 64)
        return !(is_half(b) && b->sext);
    return a->sext == b->sext && is_zero(&instr->src[2]);
}

static bool shift_is_proven(const struct qn_instr *instr)
{
    const struct qn_operand *amount = &instr->src[1];
    if (!imm_is_at_most(amount, MAX_SHIFT) || (instr->width && !is_imm(amount)))
        return false;
    if (instr->op == QN_OP_ASR)
        return instr->src[0].sext;
    return instr->op == QN_OP_EXTR || is_zero(&instr->src[2]);
}

static bool comparison_is_proven(const struct qn_instr *instr)
{
    const struct qn_operand *a = &instr->src[0], *b = &instr->src[1];
    bool floats = qn_src_is_float(instr, 0);
    bool nan_aware = instr->cc == QN_CC_FGTN || instr->cc == QN_CC_FLTN;
    if ((is_half(a) && (!floats || is_modified(b))) || a->sext || b->sext)
        return false;
    if (instr->op == QN_OP_MINMAX) {
        /* Only with `int_select` clear is the chosen value a float, modifiers and all. */
        bool needs_floats = floats && (is_modified(b) || is_imm(b));
        return floats == nan_aware && instr->int_select != needs_floats;
    }
    const struct qn_operand *x = &instr->src[2], *y = &instr->src[3];
    return !nan_aware && !x->sext && !y->sext && (floats || !(is_modified(x) || is_modified(y)));
}

static bool control_is_proven(const struct qn_instr *instr)
{
    switch (instr->op) {
    case QN_OP_IF:
        return instr->levels == 1 || (instr->predicate == QN_PREDICATE_TRUE && !instr->invert);
    case QN_OP_WHILE:
        return instr->levels == 2;
    default:
        return instr->predicate == 1;
    }
}

static bool shuffle_is_proven(const struct qn_instr *instr)
{
    return imm_is_at_most(&instr->src[1], QN_SIMD_WIDTH - 1) &&
           !(instr->quad && (instr->shuffle == QN_SHUFFLE_UP || instr->shuffle == QN_SHUFFLE_DOWN));
}

/* Threadgroup accesses pair a format with the step of its own size, or 16 bytes for three words. */
static bool shared_access_is_proven(const struct qn_instr *instr, const struct qn_operand *data)
{
    unsigned size_B = instr->mem_format == QN_MEM_I8 ? 1 : 2 * qn_operand_halves(data);
    return instr->step_B == (instr->mem_format == QN_MEM_I32X3 ? 16 : size_B);
}

static bool caching_is_proven(const struct qn_instr *instr)
{
    return !instr->coherent || instr->mem_format != QN_MEM_I32X3;
}

static bool tile_access_is_proven(const struct qn_instr *instr)
{
    bool loads = instr->op == QN_OP_TLD;
    const struct qn_operand *mask = &instr->src[loads ? 0 : 1];
    if (loads && instr->src[1].file != QN_FILE_NONE)
        return instr->wait == QN_WAIT(1);
    return (!is_imm(mask) || mask->value == 1) && !(loads && instr->wait);
}

static bool io_is_proven(const struct qn_instr *instr)
{
    switch (instr->op) {
    case QN_OP_LD:
    case QN_OP_ST:
        return caching_is_proven(instr);
    case QN_OP_TGLD:
        return shared_access_is_proven(instr, &instr->dst);
    case QN_OP_TGST:
        return shared_access_is_proven(instr, &instr->src[QN_SRC_DATA]);
    case QN_OP_ATOM:
        return !instr->wait || instr->atomic != QN_ATOMIC_CMPXCHG;
    case QN_OP_FENCE:
        return qn_fence_is_image_drain(instr->fence) || (!instr->wait && !instr->fence_variant);
    case QN_OP_TEX:
        return imm_is_at_most(&instr->src[QN_SRC_SAMPLER], PROVEN_SAMPLERS - 1) &&
               (!instr->query || qn_tex_mode_info(instr->tex_mode)->lod == QN_TEX_LOD_BIAS);
    case QN_OP_IMGW:
        return instr->wait == QN_WAIT(1) && instr->wide && !instr->layered;
    case QN_OP_BLKST:
    case QN_OP_ZS:
        return instr->wait == QN_WAIT(1);
    case QN_OP_REL:
        return !instr->wait || (instr->wait == QN_WAIT(1) && instr->rel == QN_REL_EXPORT);
    case QN_OP_TLD:
    case QN_OP_TST:
        return tile_access_is_proven(instr);
    default:
        return true;
    }
}

static bool is_proven(const struct qn_instr *instr, const struct qn_form *form)
{
    switch (instr->op) {
    case QN_OP_MOV:
        return move_is_proven(instr, form);
    case QN_OP_GETSR:
        return qn_sr_is_half(instr->sr) == is_half(&instr->dst);
    case QN_OP_FADD:
        return float_add_is_proven(instr);
    case QN_OP_FFMA:
        return fma_is_proven(instr, form);
    case QN_OP_ROUND:
    case QN_OP_RCP:
    case QN_OP_RSQRT:
    case QN_OP_SQRTFAC:
    case QN_OP_EXP2:
    case QN_OP_LOG2:
        return function_is_proven(instr);
    case QN_OP_UNPACKN:
        return instr->two && instr->dst.value % 4 == 0;
    case QN_OP_IADD:
    case QN_OP_ISUB:
        return add_is_proven(instr);
    case QN_OP_IMAD:
        return multiply_is_proven(instr);
    case QN_OP_BITOP:
        return !instr->lane_major || instr->truth_table == QN_TT_A;
    case QN_OP_BFI:
    case QN_OP_BFE:
    case QN_OP_EXTR:
    case QN_OP_ASR:
        return shift_is_proven(instr);
    case QN_OP_MINMAX:
    case QN_OP_CSEL:
    case QN_OP_PCMP:
        return comparison_is_proven(instr);
    case QN_OP_IF:
    case QN_OP_WHILE:
    case QN_OP_BREAK:
        return control_is_proven(instr);
    case QN_OP_SHUFFLE:
    case QN_OP_SHUFFLE_FILL:
        return shuffle_is_proven(instr);
    case QN_OP_BALLOT:
        return instr->invert && instr->src[0].release;
    default:
        return io_is_proven(instr);
    }
}

static bool fits(const struct qn_combination *row, const struct qn_instr *instr,
                 const uint8_t kinds[QN_NUM_OPERANDS])
{
    for (unsigned i = 0; i < QN_NUM_OPERANDS; i++) {
        if (!(row->kinds[i] >> kinds[i] & 1))
            return false;
    }
    for (unsigned i = 0; i < row->num_conditions; i++) {
        if (!(row->conditions[i].values >> qn_member_get(instr, row->conditions[i].member) & 1))
            return false;
    }
    return true;
}

enum qn_isa_evidence qn_combination_evidence(const struct qn_instr *instr,
                                             const struct qn_form *form,
                                             const uint8_t kinds[QN_NUM_OPERANDS])
{
    const struct qn_combination *row = NULL;
    for (unsigned i = 0; i < form->num_combinations && !row; i++)
        row = fits(&form->combinations[i], instr, kinds) ? &form->combinations[i] : NULL;
    if (!row)
        return QN_ISA_EVIDENCE_I;
    /* The rules say what drivers do, so what only Apple's code shows keeps its mark. */
    if (!qn_isa_evidence_is_proven(row->evidence))
        return row->evidence;
    if (form->one_wait && __builtin_popcount(instr->wait) > 1)
        return QN_ISA_EVIDENCE_O;
    return float_imms_are_proven(instr) && is_proven(instr, form) ? row->evidence
                                                                  : QN_ISA_EVIDENCE_I;
}
