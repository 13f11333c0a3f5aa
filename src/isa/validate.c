/* Values that an instruction's fields can hold, but that the hardware is not known to accept. */
#include "isa/forms.h"

#define MAX_TILE_B 128
#define MAX_SHARED_B 32768

static const char *operand_problem(const struct qn_operand *operand)
{
    uint64_t end = (uint64_t)operand->value + qn_operand_halves(operand);
    if (operand->file == QN_FILE_NONE || operand->file == QN_FILE_IMM)
        return NULL;
    if (operand->file == QN_FILE_GPR && end > 2 * QN_NUM_GPRS)
        return "there is no register above r95";
    if (operand->file == QN_FILE_UNIFORM && end > 2 * QN_NUM_UNIFORMS)
        return "there is no uniform above u255";
    if (operand->file == QN_FILE_PUB && end > 2 * QN_NUM_PUB_WORDS)
        return "there is no publication word above p127";
    if (operand->bits > 16 && operand->value % 2)
        return "a 32-bit operand starts in a high half";
    return NULL;
}

static const char *texture_problem(const struct qn_instr *instr)
{
    const struct qn_tex_mode_info *mode = qn_tex_mode_info(instr->tex_mode);
    if (!mode)
        return "the texture mode is reserved";
    if (instr->src[QN_SRC_PARAMS].value / 2 % (mode->words > 2 ? 4 : 2))
        return "the parameters must start at a multiple of 4 words, or of 2 if there are two";
    if (!mode->offset && (instr->texel_offset[0] | instr->texel_offset[1] | instr->texel_offset[2]))
        return "a texel offset needs an offset mode";
    if (instr->gather && (__builtin_popcount(instr->channels) != 1 || instr->query))
        return "a gather takes one channel";
    if (instr->lod_quarters && !mode->constant)
        return "a level in the instruction needs a constant mode";
    if (instr->query && (mode->lod > QN_TEX_LOD_BIAS || mode->compare))
        return "a query needs an implicit or bias mode without comparison";
    if (instr->plain != qn_tex_is_plain(instr))
        return "the bit that marks an ordinary sample disagrees with the mode";
    return NULL;
}

static const char *control_problem(const struct qn_instr *instr)
{
    switch (instr->op) {
    case QN_OP_ELSE:
        if (instr->levels != 1 || instr->predicate != QN_PREDICATE_TRUE || instr->invert)
            return "else is known only with n=1 p=6";
        return NULL;
    case QN_OP_BREAK:
        return instr->levels < 2 ? "break needs n=2 or more" : NULL;
    default:
        return instr->levels == 0 || instr->levels > 2 ? "n must be 1 or 2" : NULL;
    }
}

static const char *unless(bool valid, const char *problem)
{
    return valid ? NULL : problem;
}

static const char *member_problem(const struct qn_instr *instr)
{
    switch (instr->op) {
    case QN_OP_F2I:
        return unless((instr->int_type == QN_INT_U32 || instr->int_type == QN_INT_S32) ==
                          (instr->dst.bits == 32),
                      "the integer type disagrees with the destination's size");
    case QN_OP_UNPACKN:
        return unless(!instr->two || qn_norm_format_is_16_bit(instr->norm_format) ==
                                         (instr->src[0].bits == 32),
                      "the format disagrees with the source's size");
    case QN_OP_PCMP:
        return unless(instr->predicate < QN_NUM_PREDICATES, "only p=0 to p=5 can be written");
    case QN_OP_IF:
    case QN_OP_ELSE:
    case QN_OP_WHILE:
    case QN_OP_BREAK:
    case QN_OP_POP:
        return control_problem(instr);
    case QN_OP_JMP_ANY:
    case QN_OP_JMP_NONE:
    case QN_OP_CALL:
        return unless(instr->displacement_B % 2 == 0, "a displacement must be even");
    case QN_OP_TGATOM:
        return unless(instr->atomic != QN_ATOMIC_FADD, "threadgroup memory has no float add");
    case QN_OP_TEX:
        return texture_problem(instr);
    case QN_OP_TLD:
    case QN_OP_TST:
        return unless(instr->tile_word + qn_tile_words_moved(instr) <=
                          MAX_TILE_B / sizeof(uint32_t),
                      "a sample has at most 32 tile words");
    case QN_OP_VARY:
        return unless(instr->output < QN_MAX_VERTEX_OUTPUTS, "there is no output above 137");
    case QN_OP_ALLOC:
        if (!instr->shared_B && qn_forms[instr->form].members >> QN_MEMBER_SHARED_B & 1)
            return "the threadgroup allocation is empty";
        if (instr->shared_B & (instr->shared_B - 1) || instr->shared_B > MAX_SHARED_B)
            return "threadgroup memory must be a power of two, at most 32768 bytes";
        return unless(instr->tile_B <= MAX_TILE_B, "a sample has at most 128 tile bytes");
    default:
        return NULL;
    }
}

const char *qn_instr_problem(const struct qn_instr *instr)
{
    for (unsigned position = 0; position <= qn_operations[instr->op].info.num_srcs; position++) {
        const char *problem = operand_problem(qn_const_operand_of(instr, position));
        if (problem)
            return problem;
    }
    return member_problem(instr);
}
