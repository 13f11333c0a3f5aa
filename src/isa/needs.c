/* What a program needs of its launch and pipeline state, and whether it gets that. */
#include "isa/check.h"
#include "isa/forms.h"
#include "isa/lane.h"

#define WORD_B 4

static void extend(struct qn_isa_extent *extent, uint32_t size, uint32_t index)
{
    if (size > extent->size)
        *extent = (struct qn_isa_extent){size, index};
}

static void note_operand(struct qn_isa_program_needs *needs, const struct qn_operand *operand,
                         uint32_t index)
{
    uint32_t words = QN_DIV_ROUND_UP(operand->value + qn_operand_halves(operand), 2);
    if (operand->file == QN_FILE_GPR)
        extend(&needs->gprs, words, index);
    else if (operand->file == QN_FILE_UNIFORM)
        extend(&needs->uniforms, words, index);
    else if (operand->file == QN_FILE_PUB)
        extend(&needs->pub_words, words, index);
    else if (operand->file == QN_FILE_FRAME)
        extend(&needs->frame_B, WORD_B * words, index);
}

static uint64_t table_entry(const struct qn_operand *operand)
{
    return operand->file == QN_FILE_IMM && operand->value < 64 ? UINT64_C(1) << operand->value : 0;
}

bool qn_tex_uses_quads(const struct qn_instr *instr)
{
    enum qn_tex_lod lod = qn_tex_mode_info(instr->tex_mode)->lod;
    return !instr->gather && (lod == QN_TEX_LOD_IMPLICIT || lod == QN_TEX_LOD_BIAS);
}

static void note_graphics(struct qn_isa_program_needs *needs, const struct qn_instr *instr,
                          uint32_t index)
{
    switch (instr->op) {
    case QN_OP_TEX:
        needs->textures |= table_entry(&instr->src[QN_SRC_TEXTURE]);
        needs->samplers |= table_entry(&instr->src[QN_SRC_SAMPLER]);
        needs->uses_quads |= qn_tex_uses_quads(instr);
        break;
    case QN_OP_BLKST:
        needs->textures |= table_entry(&instr->src[QN_SRC_TEXTURE]);
        break;
    case QN_OP_DDX:
    case QN_OP_DDY:
        needs->uses_quads = true;
        break;
    case QN_OP_VARY:
        extend(&needs->outputs, instr->output + 1u, index);
        needs->outputs_written[instr->output / 64] |= UINT64_C(1) << instr->output % 64;
        break;
    case QN_OP_ITER:
    case QN_OP_LDCF:
    case QN_OP_FMULPROJ:
        extend(&needs->coefficients, instr->coefficient + 1u, index);
        break;
    case QN_OP_TLD:
        needs->loads_tile = true;
        extend(&needs->tile_words, instr->tile_word + qn_tile_words_moved(instr), index);
        break;
    case QN_OP_TST:
        needs->tile_words_written |= ((1u << qn_tile_words_moved(instr)) - 1) << instr->tile_word;
        extend(&needs->tile_words, instr->tile_word + qn_tile_words_moved(instr), index);
        break;
    case QN_OP_ZS:
        needs->writes_depth |= instr->zs_mode != QN_ZS_STENCIL;
        needs->writes_stencil |= instr->zs_mode != QN_ZS_DEPTH;
        __attribute__((fallthrough));
    case QN_OP_COV:
        needs->tests_samples = true;
        break;
    default:
        break;
    }
}

static void note_operation(struct qn_isa_program_needs *needs, const struct qn_instr *instr,
                           uint32_t index)
{
    switch (instr->op) {
    case QN_OP_PLD:
    case QN_OP_PST:
        extend(&needs->frame_B, WORD_B * ((uint32_t)instr->offset + 1), index);
        break;
    case QN_OP_REDUCE:
    case QN_OP_SHUFFLE:
    case QN_OP_SHUFFLE_FILL:
    case QN_OP_BALLOT:
    case QN_OP_MMA:
        needs->crosses_lanes = true;
        break;
    case QN_OP_ST:
    case QN_OP_ATOM:
    case QN_OP_IMGW:
        needs->writes_memory = true;
        break;
    case QN_OP_TGLD:
    case QN_OP_TGST:
    case QN_OP_TGATOM:
        needs->uses_shared = true;
        break;
    case QN_OP_FENCE:
        needs->has_barrier |= qn_fence_is_barrier(instr->fence);
        break;
    default:
        note_graphics(needs, instr, index);
    }
}

void qn_find_needs(const struct qn_isa_program *program, struct qn_isa_program_needs *needs)
{
    *needs = (struct qn_isa_program_needs){0};
    for (uint32_t i = 0; i < program->count; i++) {
        const struct qn_instr *instr = &program->instrs[i];
        for (unsigned position = 0; position < QN_NUM_OPERANDS; position++)
            note_operand(needs, qn_const_operand_of(instr, position), i);
        note_operation(needs, instr, i);
    }
}

static bool fits(struct qn_site site, struct qn_isa_extent extent, uint32_t limit,
                 enum qn_rule rule, const char *unit)
{
    site.index = extent.instr;
    return extent.size <= limit ||
           qn_report(&site, rule, "the program needs %u %s, but is launched with %u", extent.size,
                     unit, limit);
}

static bool writes_every_output(const struct qn_site *site,
                                const struct qn_isa_program_needs *needs, uint32_t outputs)
{
    uint32_t missing = 0;
    for (unsigned i = 0; i < QN_ARRAY_SIZE(needs->outputs_written) && missing == 64 * i; i++)
        missing += ~needs->outputs_written[i] ? __builtin_ctzll(~needs->outputs_written[i]) : 64;
    return missing >= outputs ||
           qn_report(site, QN_RULE_VERTEX_OUTPUT,
                     "the pipeline state counts %u output words, but word %u is never written",
                     outputs, missing);
}

bool qn_check_limits(const struct qn_isa_program *program, const struct qn_isa_program_needs *needs,
                     const struct qn_isa_program_limits *limits, struct qn_hazard *hazard)
{
    struct qn_site end = {program, program->count - 1, hazard};
    return fits(end, needs->pub_words, limits->pub_words, QN_RULE_PUBLICATION_RANGE,
                "publication words") &&
           fits(end, needs->frame_B, limits->frame_B, QN_RULE_FRAME_RANGE, "frame bytes") &&
           fits(end, needs->outputs, limits->outputs, QN_RULE_VERTEX_OUTPUT, "output words") &&
           fits(end, needs->coefficients, limits->coefficients, QN_RULE_COEFFICIENT_RANGE,
                "coefficients") &&
           (program->kind != QN_ISA_PROGRAM_VERTEX || program->continues ||
            writes_every_output(&end, needs, limits->outputs));
}
